"""What the benchmark scripts share: options, parallel runs and Markdown tables."""

import argparse

import pandas as pd
from joblib import Parallel, delayed


def options(description, reps, **extra):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--reps", type=int, default=reps)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--n-jobs", type=int, default=-1)
    for name, settings in extra.items():
        parser.add_argument(f"--{name.replace('_', '-')}", **settings)
    return parser.parse_args()


def tabulate(work, cases, n_jobs):
    """A frame of the rows that `work` returns for each case."""
    results = Parallel(n_jobs)(delayed(work)(case) for case in cases)
    return pd.DataFrame([row for rows in results for row in rows])


def show(title, table, style="{:.1%}"):
    def cell(value):
        return (
            ""
            if pd.isna(value)
            else style.format(value)
            if isinstance(value, float)
            else str(value)
        )

    table = table.reset_index().astype(object)
    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    print(
        f"\n{title}\n", *(f"| {' | '.join(map(cell, row))} |" for row in rows), sep="\n", flush=True
    )
