"""The scikit-learn transformer."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import sdrtest
from sdrtest import SDRTransformer


@pytest.mark.filterwarnings("ignore:.*too few for decide")
@parametrize_with_checks([SDRTransformer(), SDRTransformer(2, method="save|sir")])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_auto_is_decide_with_names(curved):
    x, y = pd.DataFrame(curved[0], columns=list("abcde")).assign(constant=1), curved[1]
    transformer = SDRTransformer().set_output(transform="pandas").fit(x, y)
    reduced = transformer.transform(x)
    assert list(reduced.columns) == ["sdrtransformer0", "sdrtransformer1"]
    assert list(transformer.feature_names_in_) == list(x.columns)
    assert_allclose(reduced, sdrtest.decide(x, y).transform(x), atol=1e-10)


def test_auto_with_a_named_method_and_with_no_signal(curved, rng):
    x, y = curved
    assert_allclose(
        SDRTransformer(method="cuve|cume").fit_transform(x, y),
        sdrtest.fit(x, y, method="cuve|cume").transform(x),
    )
    idle = SDRTransformer().fit(x, rng.standard_normal(len(y)))
    assert (idle.decision_.k, idle.n_components_) == (0, 1)


def test_a_grid_search_finds_the_two_directions():
    x, y, _ = sdrtest.simulate.model(4)
    grid = {"sdrtransformer__n_components": [1, 2], "sdrtransformer__method": ["sir", "save|sir"]}
    search = GridSearchCV(
        make_pipeline(SDRTransformer(), SVC()), grid, cv=3, error_score="raise"
    ).fit(x, y)
    assert search.best_params_ == {
        "sdrtransformer__n_components": 2,
        "sdrtransformer__method": "save|sir",
    }
