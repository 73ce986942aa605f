"""The public names. Use them as `sdrtest.decide` and so on."""

from sdrtest import datasets, simulate
from sdrtest.errors import InputError
from sdrtest.evidence.classical import phd_test, save_test, sir_test
from sdrtest.evidence.criteria import bic
from sdrtest.evidence.fit import canonical_correlations, fit
from sdrtest.evidence.logratio_tests import quadrant_test, runs_test
from sdrtest.evidence.order import augmentation, ladle
from sdrtest.evidence.predictors import predictor_test
from sdrtest.evidence.rank_regression import rank_regression
from sdrtest.evidence.resampling import bootstrap_test, permutation_test
from sdrtest.evidence.variability import loading_intervals, variability
from sdrtest.procedures.audit.audit import audit
from sdrtest.procedures.compare import compare
from sdrtest.procedures.decide import decide
from sdrtest.procedures.diagnose import diagnose
from sdrtest.procedures.refine import refine

__all__ = [
    "InputError",
    "audit",
    "augmentation",
    "bic",
    "bootstrap_test",
    "canonical_correlations",
    "compare",
    "datasets",
    "decide",
    "diagnose",
    "fit",
    "ladle",
    "loading_intervals",
    "permutation_test",
    "phd_test",
    "predictor_test",
    "quadrant_test",
    "rank_regression",
    "refine",
    "runs_test",
    "save_test",
    "simulate",
    "sir_test",
    "variability",
]
