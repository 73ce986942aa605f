"""Level and power of diagnose, of the two log-ratio tests, and of the suggested terms."""

import suite
from harness import options, show, tabulate

import sdrtest


def score(case):
    diagnosis = sdrtest.diagnose(case.x, case.y)
    pvalues = {"diagnose": diagnosis.pvalue}
    for name, test in (("quadrant", sdrtest.quadrant_test), ("runs", sdrtest.runs_test)):
        result = test(case.x, case.y, n_resamples=199)
        if result.pvalue is not None:
            pvalues |= {name: result.pvalue, f"{name}, nominal": result.nominal_pvalue}
    rows = [(f"{name} at 0.05", pvalue <= 0.05) for name, pvalue in pvalues.items()]
    rows.insert(1, ("diagnose at 0.01", not diagnosis.single_index))
    if case.link == "linear":
        rows.append(("any term suggested for a linear model", len(diagnosis.suggestions) > 0))
    return [
        {"test": test, "family": case.family, "link": case.link, "k": case.k, "rejects": r}
        for test, r in rows
    ]


if __name__ == "__main__":
    args = options(__doc__, reps=100)
    for k, reps, title in ((1, args.reps, "False rejections"), (2, args.reps // 2, "Power")):
        links = {name: link for name, link in suite.LINKS.items() if link[0] == k}
        table = tabulate(score, suite.cases(reps, args.seed, links), args.n_jobs)
        cases = reps * len(links) * len(suite.SIZES)
        show(
            f"{title}, K = {k} ({cases} cases a family)",
            table.pivot_table("rejects", "test", "family", sort=False),
        )
        show(
            "By link",
            table[table["test"].str.startswith("diagnose")].pivot_table("rejects", "test", "link"),
        )
