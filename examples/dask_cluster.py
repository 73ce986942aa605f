"""An audit and a simulation study on a local Dask cluster give the numbers of one process.

It needs `pip install "dask[distributed]"`; sdrtest itself does not depend on Dask.
"""

from dask.distributed import Client
from joblib import Parallel, delayed, parallel_config

import sdrtest


def chosen_k(seed):
    x, y, _ = sdrtest.simulate.model(1, rng=seed)
    return sdrtest.decide(x, y).k


def work(n_jobs):
    x, y, _ = sdrtest.simulate.model(2)
    audit = sdrtest.audit(x, y, test="ladle", method="dr", n_jobs=n_jobs)
    return audit.to_dict(), Parallel(n_jobs)(delayed(chosen_k)(seed) for seed in range(20))


if __name__ == "__main__":
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        with parallel_config(backend="dask"):
            spread = work(n_jobs=-1)
        tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    print("Tasks on each worker:", sorted(tasks.values()))
    print("The same as in one process:", spread == work(n_jobs=1))
