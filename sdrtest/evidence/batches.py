"""Run resamples in batches of bounded memory, with the same numbers for any n_jobs."""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from sdrtest.arrays import Array, blocks
from sdrtest.errors import InputError
from sdrtest.inputs.sample import Sample
from sdrtest.moments.moments import Moments
from sdrtest.moments.slicing import Slicing

T = TypeVar("T")
PROGRESS_AFTER_SECONDS = 2


def run_all(tasks: Sequence[Callable[[], T]], n_jobs: int, label: str) -> list[T]:
    if not isinstance(n_jobs, int | np.integer) or not n_jobs:
        raise InputError(
            f"n_jobs must be a number of workers, or -1 for all cores, not {n_jobs!r}."
        )
    results: Iterable[T]
    if n_jobs == 1:
        results = (task() for task in tasks)
    else:
        from joblib import Parallel, delayed

        results = Parallel(n_jobs, return_as="generator")(delayed(task)() for task in tasks)
    if sys.stderr and (sys.stderr.isatty() or "ipykernel" in sys.modules) and len(tasks) > 1:
        from tqdm import tqdm

        results = tqdm(results, label, len(tasks), leave=False, delay=PROGRESS_AFTER_SECONDS)
    return list(results)


def resample(
    work: Callable[[np.random.Generator, int], Array],
    count: int,
    width: int,
    seed: int,
    n_jobs: int,
    label: str,
) -> Array:
    """Stack `work(rng, size)` over batches. A batch's random stream depends only on its place."""
    tasks = [
        partial(work, np.random.default_rng([seed, batch.start]), batch.stop - batch.start)
        for batch in blocks(count, width)
    ]
    return np.concatenate(run_all(tasks, n_jobs, label))


class Resampler:
    """A whitened sample in order of y, from which batches of moments are drawn."""

    def __init__(self, sample: Sample, slicing: Slicing) -> None:
        self.z = sample.whitened(sample.response_order)
        self.response, self.slicing = sample.response, slicing
        self.n, self.p = sample.n, sample.p

    def width(self) -> int:
        """The numbers held for one resample."""
        return self.p * max(self.n, self.p * self.slicing.most(self.response))

    def bootstrap_rows(self, rng: np.random.Generator, count: int) -> Array:
        return np.sort(rng.integers(self.n, size=(count, self.n)))

    def permuted_rows(self, rng: np.random.Generator, count: int) -> Array:
        return np.argsort(rng.random((count, self.n)))

    def moments(self, x: Array, rows: Array | None = None) -> Moments:
        """x goes with the responses of these sorted rows, or with all the responses."""
        y = self.response.sorted
        return Moments(x, y if rows is None else y[rows], self.response, self.slicing)

    def at(self, rows: Array) -> Moments:
        return self.moments(self.z.take(rows, axis=0), rows)
