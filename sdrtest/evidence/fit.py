"""Estimate a basis by one kernel or by an iterative chain."""

from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
import pandas as pd

from sdrtest.arrays import Array
from sdrtest.errors import InputError
from sdrtest.evidence.groups import pooled_within_groups
from sdrtest.inputs import options as check
from sdrtest.inputs.encoding import as_table
from sdrtest.inputs.sample import Sample
from sdrtest.moments.methods import Method, MethodOptions, parse_method
from sdrtest.moments.moments import Moments
from sdrtest.moments.subspaces import cosines
from sdrtest.results import INTERNAL, Result, directions


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Reduction(Result):
    """A result with a basis. Its reduced predictors have mean 0 and covariance I on `fitted`."""

    k: int
    basis: pd.DataFrame
    fitted: Sample = field(metadata=INTERNAL)

    def transform(self, X: Any) -> Any:
        """The reduced predictors, as a frame for pandas input. An incomplete row gives NaN."""
        encoder = self.fitted.origin.encoder
        columns = encoder(X)
        if columns.shape[1] > self.fitted.p:
            columns = columns[:, [list(encoder.terms).index(name) for name in self.fitted.names]]
        if np.isinf(columns).any():
            raise InputError("The new rows hold an infinite value. Correct it or set it to NaN.")
        reduced = (columns - self.fitted.centre) @ self.basis.to_numpy()
        if isinstance(X, pd.DataFrame | pd.Series):
            return pd.DataFrame(reduced, X.index, self.basis.columns)
        return reduced

    def reduced(self) -> pd.DataFrame:
        """The reduced predictors of every complete row of the data."""
        kept = [self.sample.names.index(name) for name in self.fitted.names]
        values = (self.sample.columns[:, kept] - self.fitted.centre) @ self.basis.to_numpy()
        return pd.DataFrame(values, self.sample.labels(), self.basis.columns)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Fit(Reduction):
    method: str
    eigenvalues: Array
    sources: tuple[str, ...]

    @property
    def verdict(self) -> str:
        return f"{self.method.upper()}: {directions(self.k)} in {self.sample.p} predictors."


def fit(
    X: Any,
    y: Any = None,
    *,
    method: str = "sir",
    k: int | None = None,
    groups: Any = None,
    **options: Unpack[MethodOptions],
) -> Fit:
    """Estimate k directions by a kernel such as "sir", or by a chain such as "save|sir".

    A chain is read from the right. Each step gives one direction and the last gives the rest,
    unless `directions` says otherwise. k defaults to one for each step. With `groups`, SIR
    becomes partial SIR.
    """
    spec = parse_method(method, **options)
    sample = spec.prepare(X, y, groups)
    fitted = pooled_within_groups(sample, spec) if sample.groups else sample
    k = chosen_k(spec, k, fitted.p)
    moments = spec.moments(fitted)
    spectrum = spec.spectrum(moments)
    counts = (*spec.counts, k - spec.fixed)
    sources = tuple(np.repeat(spec.steps, counts).tolist())
    return Fit(
        sample=sample,
        fitted=fitted,
        settings=method_settings(spec, moments),
        notes=tuple(
            f"Direction {j + 1} is arbitrary: the {sources[j].upper()} kernel is zero there."
            for j in np.flatnonzero(spectrum.strengths[:k] < 1e-12)
        ),
        k=k,
        basis=basis_frame(fitted, spectrum.vectors[:, :k]),
        method=spec.name,
        eigenvalues=spectrum.values,
        sources=sources,
    )


def chosen_k(spec: Method, k: int | None, p: int) -> int:
    if k is not None and spec.k not in (None, k):
        raise InputError(f"directions adds up to {spec.k}, but k is {k}. Give only one of them.")
    k = next(given for given in (k, spec.k, spec.fixed + 1) if given is not None)
    return check.whole(f"k for {spec.name.upper()} on {p} predictors", k, max(spec.fixed, 1), p)


def method_settings(spec: Method, moments: Moments) -> dict[str, Any]:
    settings: dict[str, Any] = {"method": spec.name}
    if spec.sliced:
        settings |= {"n_slices": len(moments.shares), "slicing": spec.slicing.rule}
    if any("+" in step or step == "sir2" for step in spec.steps):
        settings["weight"] = spec.weight
    if spec.counts:
        settings["directions"] = dict(zip(spec.steps, spec.counts, strict=False))
    return settings


def basis_frame(sample: Sample, vectors: Array) -> pd.DataFrame:
    """Loadings by predictor. Each direction's largest standardised loading is positive."""
    loadings = sample.whitener @ vectors
    leading = np.abs(loadings * spreads(sample)[:, None]).argmax(axis=0)
    loadings *= np.sign(loadings[leading, np.arange(len(leading))])
    names = [f"direction_{j + 1}" for j in range(len(leading))]
    return pd.DataFrame(loadings, pd.Index(sample.names, name="predictor"), names)


def spreads(sample: Sample) -> Array:
    """The predictors' standard deviations."""
    deviations: Array = np.hypot.reduce(np.linalg.inv(sample.whitener), axis=0, initial=0)
    return deviations


def canonical_correlations(a: Any, b: Any, X: Any = None) -> Array:
    """The canonical correlations between X a and X b, largest first.

    a and b are p x k bases, or results that have one. X defaults to such a result's data;
    with no data at all, these are the cosines of the principal angles between a and b.
    """
    results = [item for item in (a, b) if isinstance(item, Reduction)]
    bases = [item.basis if isinstance(item, Reduction) else item for item in (a, b)]
    if X is None and results:
        X = pd.DataFrame(results[0].fitted.columns, columns=results[0].fitted.names)
    named = [basis for basis in bases if isinstance(basis, pd.DataFrame | pd.Series)]
    if named and all(set(basis.index) == set(named[0].index) for basis in named):
        names = named[0].index
        bases = [basis.loc[names] if hasattr(basis, "loc") else basis for basis in bases]
        if isinstance(X, pd.DataFrame) and names.isin(X.columns).all():
            X = X[names]
    elif named:
        raise InputError("The two bases name different predictors. Fit both on the same ones.")
    first, second = (_finite_matrix(basis, "A basis") for basis in bases)
    x = np.eye(len(first)) if X is None else _finite_matrix(X, "X")
    if not len(first) == len(second) == x.shape[1]:
        raise InputError(
            f"The bases have {len(first)} and {len(second)} rows, but each needs one for each of "
            f"the {x.shape[1]} predictors."
        )
    x = x if X is None else x - x.mean(axis=0)
    spans = [x @ first, x @ second]
    for span in spans:
        lengths = np.linalg.norm(span, axis=0)
        if not lengths.all() or (
            span.size and np.linalg.matrix_rank(span / lengths) < len(lengths)
        ):
            raise InputError("The columns of a basis are linearly dependent. Drop the spare ones.")
    return cosines(*spans)


def _finite_matrix(data: Any, name: str) -> Array:
    table = pd.DataFrame(as_table(data))
    if any(dtype.kind not in "biuf" for dtype in table.dtypes) or not np.isfinite(table).all(
        axis=None
    ):
        raise InputError(f"{name} must hold only finite numbers. Remove text and missing values.")
    return table.to_numpy(float)
