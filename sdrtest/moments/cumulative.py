"""Moments of cumulative slices (Zhu, Zhu and Feng 2010), in O(n p^2) time and bounded memory.

With t running over the observed responses, F(t) = P(y <= t), m(t) = E[Z 1(y <= t)],
S(t) = E[Z Z' 1(y <= t)] and A(t) = S(t) - F(t) I. Sums over t are turned into sums over the
sorted rows, each weighted by the thresholds at or after it.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from sdrtest.arrays import Array, blocks, outer, squares

# Running sums use a triangular product within each group of rows, and a carry between groups.
GROUP = 16
THROUGH = np.tri(GROUP)
EARLIER = np.tri(GROUP, k=-1)

SortedRows = Callable[[slice], Array]


class Thresholds:
    """The weight of each sorted row as a threshold t, and F(t). A tie counts at its last row."""

    def __init__(self, y: Array) -> None:
        self.n = n = y.shape[-1]
        last = np.ones(y.shape, bool)
        last[..., :-1] = y[..., 1:] != y[..., :-1]
        reached = np.maximum.accumulate(last * np.arange(1, n + 1), axis=-1)
        self.weights = np.diff(reached, axis=-1, prepend=0) / n
        self.f = np.arange(1, n + 1) / n

    def later(self, values: Array | float) -> Array:
        """For each row, the weighted sum of the values at the thresholds from it on."""
        return np.cumsum((self.weights * values)[..., ::-1], axis=-1)[..., ::-1]


class SecondOrder(NamedTuple):
    """Means over t, named by their factors: `amm` is E[A m m']."""

    ff: Array
    mm: Array
    mmmm: Array
    aa: Array
    fa: Array
    amm: Array
    cross: Array  # E[A m] u' + E[A u m'], with u = E[F m]


def mean_products(z_of: SortedRows, t: Thresholds) -> Array:
    """E[m m']."""
    total = np.zeros(())
    for rows, _, c in _running_totals(z_of, t.n):
        total = total + (c * t.weights[..., rows, None]).mT @ c
    return total / t.n**2


def second_order(z_of: SortedRows, t: Thresholds, u: Array, identity: Array) -> SecondOrder:
    """All that CUVE and CUDR need, in one pass. Here c = n m, and s = n S."""
    n = t.n
    later, later_f = t.later(1.0), t.later(t.f)
    cc = fcc = cccc = ss = fs = scc = sc_mean = suc = np.zeros(())
    running_s, running_sc, running_su = RunningGram(), RunningSum(), RunningSum()
    for rows, z, c in _running_totals(z_of, n):
        w = t.weights[..., rows, None]
        wc, sz = w * c, running_s.before(z)
        cc = cc + wc.mT @ c
        fcc = fcc + wc.mT @ (t.f[rows, None] * c)
        cccc = cccc + wc.mT @ (squares(c)[..., None] * c)
        # A row adds (s z) z' + z (s z)' + |z|^2 z z' to the square of s.
        ss = ss + (later[..., rows, None] * z).mT @ (sz + squares(z)[..., None] / 2 * z)
        fs = fs + (later_f[..., rows, None] * z).mT @ z
        sc = running_sc.add(sz + np.einsum("...i,...i->...", z, c)[..., None] * z)
        scc, sc_mean = scc + sc.mT @ wc, sc_mean + (w.mT @ sc)[..., 0, :]
        suc = suc + running_su.add(z @ u[..., None] * z).mT @ wc
    ff = (t.weights @ t.f**2)[..., None, None]
    return SecondOrder(
        ff=ff,
        mm=cc / n**2,
        mmmm=cccc / n**4,
        aa=(ss + ss.mT) / n**2 - 2 * fs / n + ff * identity,
        fa=fs / n - ff * identity,
        amm=scc / n**3 - fcc / n**2,
        cross=outer(sc_mean / n**2 - 2 * u, u) + suc / n**2,
    )


def _running_totals(z_of: SortedRows, n: int) -> Iterator[tuple[slice, Array, Array]]:
    running = RunningSum()
    for rows in blocks(n, 1, GROUP * 32):
        z = z_of(rows)
        yield rows, z, running.add(z)


class RunningSum:
    """Cumulative sums of rows that arrive in blocks."""

    def __init__(self) -> None:
        self.carried = np.zeros(())

    def add(self, block: Array) -> Array:
        sums = THROUGH @ _grouped(block)
        sums += self.preceding(sums[..., -1, :])[..., None, :]
        return _ungrouped(sums, block)

    def preceding(self, items: Array) -> Array:
        """The sum of everything before each of these rows."""
        before: Array = np.tri(items.shape[-2], k=-1) @ items
        before += self.carried
        self.carried = before[..., -1:, :] + items[..., -1:, :]
        return before


class RunningGram(RunningSum):
    def before(self, z: Array) -> Array:
        """For each row j, the sum of z_i z_i' z_j over the rows i before it."""
        groups = _grouped(z)
        columns = np.ascontiguousarray(groups.mT)
        grams = columns @ groups
        product = groups @ self.preceding(grams.reshape(*grams.shape[:-2], -1)).reshape(grams.shape)
        product += (groups @ columns * EARLIER) @ groups
        return _ungrouped(product, z)


def _grouped(block: Array) -> Array:
    *batch, n, p = block.shape
    if n % GROUP:
        block = np.concatenate([block, np.zeros((*batch, -n % GROUP, p))], axis=-2)
    return block.reshape(*batch, -1, GROUP, p)


def _ungrouped(groups: Array, block: Array) -> Array:
    *batch, n, p = block.shape
    return groups.reshape(*batch, -1, p)[..., :n, :]
