"""python -m benchmarks.workers [CASES]: one long sweep on more workers, by --jobs and by Dask."""

import os
import subprocess
import sys
import time

from benchmarks import report
from benchmarks.harness import Row

_ON_DASK = """
import sys
import dask
from dask.distributed import Client
from scipy.stats import nbinom
import exactstat as xs

dask.config.set({"distributed.admin.low-level-log-length": 10})
count, workers = map(int, sys.argv[1:])
with Client(n_workers=workers, threads_per_worker=1, dashboard_address=None) as client:
    cases, executor = xs.targets["nb_cdf"].random_cases(count, 1), client.get_executor(pure=False)
    print(xs.verify(nbinom.cdf, "nb_cdf", vectorized=True, cases=cases, executor=executor))
"""
_COMMAND = "-m exactstat verify nb_cdf scipy.stats:nbinom.cdf --vectorized --seed 1 --random"


def _run(*arguments):
    """The seconds, the peak memory of the largest process, and the report's line of counts."""
    start = time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([sys.executable, *map(str, arguments)], **pipes) as process:
        counts = process.stdout.read().splitlines()[1]
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - start, usage.ru_maxrss * 1024, counts


def rows(count):
    ways = {"`--jobs`": lambda n, k: [*_COMMAND.split(), n, "--jobs", k]}
    ways["Dask"] = lambda n, k: ["-c", _ON_DASK, n, k]
    cores, reports = os.cpu_count(), {}
    for name, arguments in ways.items():
        for size, workers in (count // 10, cores), (count, 1), (count, cores):
            seconds, memory, counts = _run(*arguments(size, workers))
            assert reports.setdefault(size, counts) == counts
            yield Row(f"{name}, workers: {workers}", seconds, size=size, memory=memory, note=counts)


if __name__ == "__main__":
    print(report.table(list(rows(int(sys.argv[1]) if sys.argv[1:] else 10**7))))
