"""Each selector's level and error rate on the usual tier of the recovery suite."""

import numpy as np
import suite
from harness import options, show, tabulate

import sdrtest

METHODS = [
    "sir",
    "save",
    "phd",
    "dr",
    "sir+save",
    "cume",
    "cuve",
    "cudr",
    "save|sir",
    "phd|ols",
    "cuve|cume",
]


def score(case):
    table = sdrtest.compare(case.x, case.y, methods=METHODS).table
    # For the choice of defaults: the same selectors with more resamples.
    more = {
        "permutation, 999": sdrtest.permutation_test(case.x, case.y),
        "ladle, 1000": sdrtest.ladle(case.x, case.y, n_resamples=1000),
        "augmentation, 200": sdrtest.augmentation(case.x, case.y, n_resamples=200),
    }
    rows = [
        (row["method"], row["criterion"], row["k"], row[f"pvalue_{case.k}"])
        for _, row in table.iterrows()
    ]
    rows += [
        ("sir", name, r.k, r.table.get("pvalue", {}).get(case.k, np.nan))
        for name, r in more.items()
    ]
    return [
        {
            "method": method.replace("|", r"\|"),
            "criterion": criterion,
            "family": case.family,
            "wrong": k != case.k,
            "level": np.nan if np.isnan(pvalue) else float(pvalue <= 0.05),
        }
        for method, criterion, k, pvalue in rows
    ]


def normal_and_all(table, column):
    def pivot(part):
        return part.pivot_table(column, "method", "criterion", sort=False).astype(float)

    normal, rest = pivot(table[table.family == "normal"]), pivot(table[table.family != "normal"])
    return (normal.map("{:.0%}".format) + " / " + rest.map("{:.0%}".format)).where(normal.notna())


if __name__ == "__main__":
    args = options(__doc__, reps=5)
    table = tabulate(score, suite.cases(args.reps, args.seed), args.n_jobs)
    apart = (table.method == "decide") | table.criterion.str.contains(",")
    for part in (table[~apart], table[apart]):
        show("Wrong K: normal predictors / the other families", normal_and_all(part, "wrong"))
        show(
            "Rejections of the true K at 0.05: normal / the other families",
            normal_and_all(part, "level"),
        )
