import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from types import ModuleType

import pytest

import exactstat as xs
from exactstat.verification.running import sweep, workers


def variance(r, p):
    mean = r * (1 - p) / p
    return (r * (r + 1) * ((1 - p) / p) ** 2 + mean) - mean**2


def check(function=variance, count=600, **options):
    cases = xs.targets["nb_var"].random_cases(count, seed=1)
    return xs.verify(function, "nb_var", cases=cases, name="variance", **options)


@pytest.mark.parametrize(
    "pool",
    [
        ThreadPoolExecutor,
        partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("spawn")),
    ],
    ids=["threads", "processes"],
)
def test_the_report_does_not_depend_on_the_executor(pool):
    with pool(2) as executor:
        assert check(executor=executor).to_json() == check().to_json()
        with xs.limits(digits=5):
            assert check(count=9, executor=executor).counts["skipped"] == 9


def test_cases_stream_and_the_record_is_bounded(monkeypatch):
    everything = check(count=3000, budget=0)
    for name, size in ("FIRST_KEPT", 10), ("FAILURES_KEPT", 20):
        monkeypatch.setattr(sweep, name, size)
    monkeypatch.setattr(workers, "_CHUNKS_IN_FLIGHT", 2)
    monkeypatch.setattr(sweep, "_LARGEST_CHUNK", 256)
    drawn, leads = [], []

    def cases():
        for case in xs.targets["nb_var"].random_cases(3000, seed=1):
            drawn.append(case.id)
            yield case

    def function(r, p):
        leads.append(len(drawn) - len(leads))
        return variance(r, p)

    with ThreadPoolExecutor(1) as executor:
        report = xs.verify(function, "nb_var", cases=cases(), executor=executor, budget=0)
    assert max(leads) < 600 and len(report.results) <= 31
    assert report.counts == everything.counts and report.failures[:20] == everything.failures[:20]
    with pytest.raises(xs.ExactStatError, match="smaller sweep"):
        report.to_baseline()


def crashes(r, p):
    os._exit(1)


def test_faults_of_a_process_pool_are_reported():
    with ProcessPoolExecutor(1) as executor:
        with pytest.raises(xs.DomainError, match="top level of a module"):
            check(lambda r, p: 0, executor=executor)
        report = check(crashes, executor=executor)
    assert not report.passed and "worker crashed" in report.problems[0]


def test_a_long_run_shows_progress(monkeypatch, capsys):
    check(count=5)
    monkeypatch.setattr("exactstat.arith.progress.QUIET_SECONDS", 0)
    check(count=5, progress=False)
    assert not capsys.readouterr().err
    check(count=5)
    assert capsys.readouterr().err.startswith("1 checked, 0 failed")


def dies_once(marker, fatal, r, p):
    if (r, p) == fatal and not os.path.exists(marker):
        os.mkdir(marker)
        os._exit(1)
    return variance(r, p)


@contextmanager
def dask_executor(folder, workers=1, **scheduler):
    if sys.platform == "win32":
        pytest.skip("workers are ended as Unix processes")
    distributed = pytest.importorskip("distributed", reason="Dask is not installed")
    with (
        distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0", **scheduler},
            local_directory=str(folder),
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        with pytest.raises(xs.DomainError, match="get_executor"):
            check(executor=client)
        yield client.get_executor(pure=False)


def test_a_dask_cluster_that_loses_a_worker(tmp_path):
    alone = check()
    function = partial(dies_once, str(tmp_path / "died"), alone.results[300].arguments)
    with dask_executor(tmp_path, 2) as executor:
        report = check(function, executor=executor)
    assert (tmp_path / "died").exists() and report == alone


@pytest.fixture
def known_here_alone(monkeypatch):
    """A function of a module that no other process can import."""
    module = ModuleType("known_here_alone")
    exec("def variance(r, p): return r * (1 - p) / p**2", vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    return module.variance


CANNOT_IMPORT = "a worker cannot import.*No module named 'known_here_alone'"


def test_a_function_that_a_process_cannot_import(known_here_alone):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        with pytest.raises(xs.DomainError, match=CANNOT_IMPORT):
            check(known_here_alone, executor=executor)
        assert check(count=9, executor=executor) == check(count=9)


def test_faults_of_a_dask_cluster_are_reported(tmp_path, known_here_alone):
    with dask_executor(tmp_path, allowed_failures=0) as executor:
        with pytest.raises(xs.DomainError, match=CANNOT_IMPORT):
            check(known_here_alone, 4, executor=executor)
        assert check(lambda r, p: r * (1 - p) / p**2, 4, executor=executor).passed
        report = check(crashes, 4, executor=executor)
    assert not report.passed and "worker crashed" in report.problems[0]
