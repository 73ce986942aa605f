"""Agreement with R's dr and Rfit, and with the figures of the two papers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sdrtest

LBM = "lbm ~ ht + wt + rcc"


@pytest.fixture(params=["ais_logs", "ais_female", "ais_male", "ethanol"])
def dr(request, reference, athletes, women, men, ethanol):
    expected = reference["dr"][request.param]
    frames = {"ais_logs": athletes, "ais_female": women, "ais_male": men, "ethanol": ethanol}
    frame = frames[request.param]
    x = frame[expected["predictors"]]
    x = np.log(x) if request.param == "ais_logs" else x
    return (
        expected,
        x,
        frame[expected["response"]],
        {"n_slices": expected["n_slices"], "slicing": "arc"},
    )


@pytest.mark.parametrize("name", ["sir", "save", "phd", "phd_y"])
def test_tests_match_dr(dr, name):
    expected, x, y, slicing = dr
    if name.startswith("phd"):
        result = sdrtest.phd_test(x, y, kind="residual" if name == "phd" else "response")
    else:
        result = getattr(sdrtest, f"{name}_test")(x, y, **slicing)
        assert result.settings["n_slices"] == len(expected["slice_sizes"])
    figures = dict(expected[name])
    assert_allclose(result.eigenvalues, figures.pop("eigenvalues"), atol=1e-6, rtol=0)
    figures.pop("first_direction", None)
    for column, values in figures.items():
        ours = result.table["pvalue_normal" if column == "pvalue" else column]
        assert_allclose(ours.iloc[:4], values, atol=1e-6, rtol=0)


def test_first_sir_direction_matches_dr(dr):
    expected, x, y, slicing = dr
    ours = sdrtest.fit(x, y, **slicing).basis.iloc[:, 0]
    theirs = np.array(expected["sir"]["first_direction"])
    assert_allclose(ours / np.linalg.norm(ours) * np.sign(ours @ theirs), theirs, atol=1e-6)


def test_coordinate_tests_match_dr(dr):
    expected, x, y, slicing = dr
    if "sir_drop_one" not in expected:
        pytest.skip("dr's output has no coordinate tests for these data")
    table = sdrtest.predictor_test(x, y, **slicing).table
    assert_allclose(table["statistic"], expected["sir_drop_one"]["statistic"], atol=1e-6)
    # With fewer than H - 1 predictors, dr's p-values leave out the weights that equal 1.
    if x.shape[1] >= expected["n_slices"] - 1:
        assert_allclose(table["pvalue_normal"], expected["sir_drop_one"]["pvalue"], atol=1e-6)


@pytest.fixture
def five_samples(ethanol, women, men):
    return [
        ("NOx ~ C + E", ethanol),
        (LBM, women),
        (LBM, women.drop(women.lbm.idxmax())),
        (LBM, men),
        (LBM, men.drop(men.lbm.nlargest(2).index)),
    ]


def test_the_five_published_sir_pvalues(five_samples):
    ours = [sdrtest.sir_test(*data, slicing="arc").table.pvalue_normal[1] for data in five_samples]
    assert np.round(ours, 3).tolist() == [0.345, 0.026, 0.229, 0.017, 0.173]


def test_the_published_log_ratio_conclusions(five_samples):
    quadrant = [
        sdrtest.quadrant_test(*data, n_resamples=19).nominal_pvalue for data in five_samples
    ]
    runs = [sdrtest.runs_test(*data, n_resamples=19).nominal_pvalue for data in five_samples]
    assert [p < 0.05 for p in quadrant] == [True, False, False, False, False]
    assert [p < 0.05 for p in runs] == [True, True, True, False, False]
    assert quadrant[0] < 1e-4
    assert (round(runs[0], 4), round(quadrant[3], 3)) == (0.0003, 0.950)


@pytest.mark.parametrize(("sex", "name"), [("f", "ais_female"), ("m", "ais_male")])
def test_rank_regression_matches_rfit(reference, athletes, sex, name):
    expected = reference["rfit"][name]
    result = sdrtest.rank_regression("lbm ~ (ht + wt + rcc)**2", athletes[athletes.sex == sex])
    e = result.resid.to_numpy()
    assert np.abs(e[:, None] - e).sum() / 2 <= expected["wilcoxon_pair_sum"]
    assert_allclose(result.objective, np.abs(e[:, None] - e).sum() / 2)
    assert_allclose(result.tvalues, expected["t"], rtol=0.05)
    assert list(result.params.index[1:]) == expected["terms"][1:]


@pytest.mark.parametrize(
    ("model", "method", "published"),
    [
        ("3", "save|sir", 0.949),
        ("3", "cuve|cume", 0.968),
        ("3", "phd|ols", 0.465),
        ("2*", "phd|ols", 0.968),
        ("2*", "cuve|cume", 0.898),
    ],
)
def test_shaker_and_prendergasts_table_2(model, method, published):
    draws = (sdrtest.simulate.model(model, 400, p=15, rng=seed) for seed in range(100))
    found = [
        sdrtest.canonical_correlations(sdrtest.fit(x, y, method=method), basis)
        for x, y, basis in draws
    ]
    assert np.mean(found) == pytest.approx(published, abs=0.03)
