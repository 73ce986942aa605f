"""Which rows a forward fit uses: no copies, no gross outliers, and not too many."""

import numpy as np

from sdrtest.arrays import Array, evenly, tie_edges
from sdrtest.inputs.sample import Sample

MAX_ROWS = 20_000


def rows_needed(p: int) -> int:
    return 2 * p + 16


def originals(sample: Sample) -> Array:
    """The canonical order less exact copies of rows, whose agreement would pass for structure.

    Equal rows are copies if equal predictors never have another response, or if the response
    hardly ties otherwise. Either way, dropping them leaves the law of y given X as it is.
    """
    order, y = sample.canonical_order, sample.response
    key = sample.leverage[order].astype(np.float32)
    repeats = 1 + np.flatnonzero(key[1:] == key[:-1])
    repeats = repeats[(sample.columns[order[repeats]] == sample.columns[order[repeats - 1]]).all(1)]
    copies = repeats[y.values[order[repeats]] == y.values[order[repeats - 1]]]
    left = sample.n - len(copies)
    evident = len(copies) == len(repeats) or y.n_distinct >= 0.9 * left
    enough = left >= max(rows_needed(sample.p), sample.n / 10)
    return np.delete(order, copies) if evident and enough else order


def thinned(sample: Sample, most: int | None = None) -> Array:
    """The positions of up to `most` rows, spread evenly over leverage. Rare classes stay whole.

    Choosing rows by X alone, or by y alone, leaves the central subspace as it is.
    """
    response = sample.response
    if most is None:
        width = 5 if response.has_order else response.n_distinct
        most = min(MAX_ROWS, 15_000_000 // (width * sample.p), 400_000_000 // sample.p**2)
        most = max(most, 4 * rows_needed(sample.p))
    order = originals(sample)
    if len(order) <= most:
        return np.sort(order)
    values = response.values[order]
    if not response.is_classes:
        # A response that is mostly one value has two classes: that value and the rest.
        values = values == response.sorted[sample.n // 2]
        if values.mean() < 0.5:
            return order[evenly(len(order), most)]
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
