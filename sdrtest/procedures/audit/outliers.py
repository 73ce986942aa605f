"""Rows that are outliers in their own right, whatever they do to a test."""

from dataclasses import dataclass

import numpy as np

from sdrtest.arrays import Array
from sdrtest.evidence.forward.problem import rows_needed
from sdrtest.evidence.screen import screen
from sdrtest.evidence.wild_responses import response_outlyingness
from sdrtest.inputs.sample import Sample
from sdrtest.procedures.confirm import confirm


@dataclass(frozen=True, eq=False)
class Outliers:
    outlyingness: Array  # the larger of that in X and that in y; 1 at the cutoff
    reasons: dict[int, str]  # by position, the farthest first
    order: Array  # every row, outliers first

    @classmethod
    def of(cls, sample: Sample) -> "Outliers":
        in_y = np.zeros(sample.n)
        if sample.n < rows_needed(sample.p):
            in_x = screen(sample)
        else:
            found = confirm(sample, max_k=3, suspects=1)
            in_x, loadings = found.screening, found.used.whitener @ found.search.basis
            loadings = (
                np.eye(found.kept.p)[:, [found.kept.names.index(name) for name in found.used.names]]
                @ loadings
            )
            in_y[sample.positions_of(found.kept)] = response_outlyingness(found.kept, loadings)
        reasons = {
            int(
                row
            ): f"{sample.response.name} = {sample.response.values[row]:.6g} is far from what the predictors imply"
            for row in np.flatnonzero(in_y > 1)
        } | dict(zip(in_x.rows.tolist(), in_x.reasons, strict=True))
        outlyingness = np.maximum(in_x.outlyingness, in_y)
        flagged = np.isin(sample.canonical_order, list(reasons))
        order = sample.canonical_order[
            np.lexsort((-outlyingness[sample.canonical_order].astype(np.float32), ~flagged))
        ]
        return cls(
            outlyingness, {row: reasons[row] for row in order[: len(reasons)].tolist()}, order
        )
