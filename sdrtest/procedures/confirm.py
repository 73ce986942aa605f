"""Screen the rows and run the confirming search. decide, diagnose and audit all start here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sdrtest.arrays import Array
from sdrtest.errors import InputError
from sdrtest.evidence.forward.problem import Problem
from sdrtest.evidence.forward.rows import originals, removable, rows_needed, thinned
from sdrtest.evidence.forward.search import SUSPECTS, Search, search
from sdrtest.evidence.forward.starts import KernelPair
from sdrtest.evidence.screen import Screen, screen
from sdrtest.inputs.sample import Sample, require_rows
from sdrtest.results import counted

ALPHA = 0.01
LEAST_ALPHA = 1e-4
RESAMPLES = 199
# A p-value within this factor of alpha is borderline.
BORDERLINE = 2.5


@dataclass(frozen=True, eq=False)
class Confirmation:
    sample: Sample  # every complete row
    screening: Screen
    set_aside: Array  # positions in `sample`
    n_thinned: int  # the rows at hand before any were set aside
    problem: Problem  # on the rows that the search used
    pair: KernelPair
    search: Search
    alpha: float

    @property
    def used(self) -> Sample:
        return self.problem.sample

    @cached_property
    def borderline(self) -> Array:
        """For each step, whether its own p-value is close to alpha."""
        return np.array(
            [
                self.alpha / BORDERLINE < step.outcome.pvalue < self.alpha * BORDERLINE
                and not step.outcome.overwhelming
                for step in self.search.steps
            ]
        )

    def reasons(self) -> list[str]:
        return self.screening.reasons[: len(self.set_aside)]

    def notes(self) -> list[str]:
        notes = []
        if lost := [name for name in self.sample.names if name not in self.used.names]:
            notes += [
                f"In the rows used, {name} is {self.used.origin.dropped[name]}, so it is left out."
                for name in lost
            ]
        distinct = len(originals(self.sample))
        if copies := self.sample.n - distinct:
            notes.append(
                f"K, the basis and the evidence leave out {counted(copies, 'duplicate row')}. "
                "Exact copies would pass for a further direction."
            )
        if self.n_thinned < distinct:
            notes.append(
                f"K, the basis and the evidence come from {self.used.n:,} of the "
                f"{self.sample.n:,} rows, "
                "spread evenly over leverage and the same for every seed. max_rows raises that."
            )
        if self.screening.discrete.all():
            notes.append(
                "Every predictor takes only a few values. One index can then tell all their "
                "combinations apart, so K counts the directions that a smooth fit needs."
            )
        return notes


def confirm(
    sample: Sample,
    *,
    alpha: float = ALPHA,
    max_k: int,
    screened: bool = True,
    pair: str | None = None,
    seed: int = 0,
    resamples: int = RESAMPLES,
    max_rows: int | None = None,
    least_steps: int = 1,
    suspects: int = SUSPECTS,
) -> Confirmation:
    if alpha < LEAST_ALPHA:
        raise InputError(f"alpha must be at least {LEAST_ALPHA:g}, as the test resamples.")
    require_rows(sample.n, sample.p, rows_needed(sample.p), sample.origin)
    screening = screen(sample)
    rows = thinned(sample, max_rows)
    set_aside = removable(sample, rows, screening.rows) if screened else screening.rows[:0]
    problem = Problem.of(sample.take(rows[~np.isin(rows, set_aside)]))
    kernels = KernelPair(problem.sample, pair)
    found = search(
        problem,
        kernels,
        alpha=alpha,
        max_k=min(max_k, problem.sample.p),
        seed=seed,
        resamples=resamples,
        least_steps=least_steps,
        suspects=suspects,
    )
    return Confirmation(sample, screening, set_aside, len(rows), problem, kernels, found, alpha)
