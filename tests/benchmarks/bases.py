"""Mean canonical correlation with the truth of decide's basis and of the three iterative fits."""

import numpy as np
from harness import options, show, tabulate

import sdrtest


def score(case):
    model, n, seed = case
    x, y, truth = sdrtest.simulate.model(model, n, rng=np.random.default_rng(seed))
    fits = {
        m.upper().replace("|", r"\|"): sdrtest.fit(x, y, method=m)
        for m in ("phd|ols", "save|sir", "cuve|cume")
    }
    decision = sdrtest.decide(x, y)
    fits |= {"decide": decision, "refine, k = 2": sdrtest.refine(x, y, k=2)}
    # A direction that decide misses counts as a correlation of 0.
    row = {name: sdrtest.canonical_correlations(fit, truth).sum() / 2 for name, fit in fits.items()}
    return [{"model": model, "n": n, **row, "K = 2": decision.k == 2}]


if __name__ == "__main__":
    args = options(__doc__, reps=200)
    cases = [
        (model, n, [args.seed, rep])
        for n in (400, 200)
        for model in sdrtest.simulate.MODELS
        for rep in range(args.reps)
    ]
    show(
        __doc__,
        tabulate(score, cases, args.n_jobs).groupby(["n", "model"], sort=False).mean(),
        "{:.3f}",
    )
