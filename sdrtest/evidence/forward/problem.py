"""The rows, response scores and per-predictor curves on which the forward fit works."""

from dataclasses import dataclass

import numpy as np

from sdrtest.arrays import Array, evenly, tie_edges, unit_ranks
from sdrtest.inputs.response import Response
from sdrtest.inputs.sample import Sample, require_rows

MAX_ROWS = 20_000
POLYNOMIALS = 4
WAVES = np.arange(2, 8)


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows are in canonical order, and lie along the last axis."""

    sample: Sample
    z: Array  # (p, n)
    scores: Array  # (m, n) functions of y with mean 0
    ordered: bool

    @classmethod
    def of(cls, sample: Sample) -> "Problem":
        require_rows(sample.n, sample.p, rows_needed(sample.p), sample.origin)
        order = sample.canonical_order
        response = sample.response.take(order)
        z = np.ascontiguousarray(sample.whitened(order).T)
        scores = rank_scores(response) if response.has_order else class_scores(response)
        return cls(sample, z, scores, response.has_order)

    @property
    def has_spread(self) -> bool:
        """Whether y takes enough values for its spread to say more than its scores do."""
        return self.ordered and len(self.scores) == POLYNOMIALS

    def waves(self) -> Array:
        """(p, 6, n): orthonormal cosines of each predictor's ranks, as far as its ties allow."""
        columns = self.sample.columns[self.sample.canonical_order]
        ranks = np.stack([unit_ranks(column) for column in columns.T]).astype(np.float32)
        waves = np.cos(ranks[:, None] * (np.pi * WAVES[:, None]).astype(np.float32))
        waves -= waves.mean(axis=-1, keepdims=True)
        values, vectors = np.linalg.eigh(waves @ waves.mT / len(columns))
        whitened: Array = (vectors / np.sqrt(np.maximum(values, 0.25))[:, None]).mT @ waves
        return whitened


def rows_needed(p: int) -> int:
    return 2 * p + 16


def rank_scores(response: Response) -> Array:
    """Orthonormal polynomials of the ranks: location, spread, skewness and modes."""
    degree = min(POLYNOMIALS, response.n_distinct - 1)
    powers = np.vander(2 * unit_ranks(response.values) - 1, degree + 1, increasing=True)
    q, r = np.linalg.qr(powers)
    scores: Array = np.ascontiguousarray((q * np.sign(r.diagonal()))[:, 1:].T) * np.sqrt(len(q))
    return scores


def class_scores(response: Response) -> Array:
    """One indicator for each class, scaled so that a rare class cannot drown the others."""
    indicators = response.values == np.unique(response.values)[:, None]
    shares = indicators.mean(axis=1, keepdims=True)
    scores: Array = (indicators - shares) / np.sqrt(
        np.maximum(shares, 0.5 / len(shares)) * (1 - shares)
    )
    return scores


def thinned(sample: Sample, most: int | None = None) -> Array:
    """The positions of up to `most` rows, spread evenly over leverage. Rare classes stay whole.

    Choosing rows by X alone, or by y alone, leaves the central subspace as it is.
    """
    response = sample.response
    if most is None:
        width = 5 if response.has_order else response.n_distinct
        most = min(MAX_ROWS, 15_000_000 // (width * sample.p), 400_000_000 // sample.p**2)
        most = max(most, 4 * rows_needed(sample.p))
    if sample.n <= most:
        return np.arange(sample.n)
    order = sample.canonical_order
    values = response.values[order]
    if not response.is_classes:
        # A response that is mostly one value has two classes: that value and the rest.
        values = values == response.sorted[sample.n // 2]
        if values.mean() < 0.5:
            return order[evenly(sample.n, most)]
    by_class = np.argsort(values, kind="stable")
    classes = sorted(np.split(order[by_class], tie_edges(values[by_class])[1:-1]), key=len)
    chosen = []
    for left, rows in zip(range(len(classes), 0, -1), classes, strict=True):
        chosen.append(rows[evenly(len(rows), most // left)])
        most -= len(chosen[-1])
    return np.concatenate(chosen)


def removable(sample: Sample, rows: Array, outliers: Array) -> Array:
    """The outliers, farthest first, that these rows can spare and still support a forward fit."""
    spared = outliers[np.cumsum(np.isin(outliers, rows)) <= len(rows) - rows_needed(sample.p)]
    left = sample.response.values[rows[~np.isin(rows, spared)]]
    # If the response is constant without them, the far rows are all that there is to explain.
    return spared if np.ptp(left) else spared[:0]


def screened(sample: Sample, outliers: Array, most: int | None = None) -> Sample:
    rows = thinned(sample, most)
    return sample.take(rows[~np.isin(rows, removable(sample, rows, outliers))])
