"""verify and assert_accurate, as users call them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import suppress
from functools import partial
from typing import Any

from exactstat.arith.limits import current_limits
from exactstat.arith.reading.domains import read_int
from exactstat.arith.reading.numbers import refusal
from exactstat.verification.cases import Case
from exactstat.verification.catalogue import read_target
from exactstat.verification.diagnosis import Cause, diagnose
from exactstat.verification.diagnosis.search import Search, complexity, fails_like, is_degenerate
from exactstat.verification.judging import Judge, Result
from exactstat.verification.reports.baseline import Baseline
from exactstat.verification.reports.files import PathLike
from exactstat.verification.reports.findings import Findings
from exactstat.verification.reports.report import Report
from exactstat.verification.running.answers import DIED, Program
from exactstat.verification.running.modes import Shield
from exactstat.verification.running.sweep import Progress, Record, sweep
from exactstat.verification.running.tolerance import Tolerance, read_tolerance
from exactstat.verification.running.workers import Workers
from exactstat.verification.target import Selection, Target

DEFAULT_BUDGET = 200


def _name_of(function: Any) -> str:
    """SciPy's distributions say their names, and their methods do not."""
    function = function.func if isinstance(function, partial) else function
    name = getattr(function, "__name__", type(function).__name__)
    owner = getattr(getattr(function, "__self__", None), "name", None)
    return f"{owner}.{name}" if isinstance(owner, str) else "f" if name == "<lambda>" else str(name)


def _simplest(failures: Sequence[Result], causes: Sequence[Cause]) -> Result:
    """The simplest failure that is as plain to see as the worst one of the leading cause."""
    shown = set(causes[0].cases) if causes else set()
    among = [x for x in failures if x.id in shown] or failures
    worst = max(among, key=lambda x: (not is_degenerate(x), x.severity))
    return min([x for x in among if fails_like(x, worst)], key=lambda x: complexity(x.arguments))


def _examined(
    record: Record,
    tolerance: Tolerance,
    selection: Selection,
    workers: Workers,
    program: Program | None,
    budget: int,
) -> tuple[list[Cause], Result | None, Result | None]:
    """The causes of the new failures, a worse failure, and the simplest."""

    def run(batch: list[Case]) -> list[Result]:
        return list(workers.judged([(batch, program.answers(batch) if program else None)]))

    results = record.kept()
    if not (failures := [x for x in results if x.failed and not x.known]):
        return [], None, None
    causes = diagnose(selection.target, tolerance, results)
    found, smallest = None, _simplest(failures, causes)
    hangs = any([x.note.startswith(("TimeoutError", DIED)) for x in results])
    if not hangs and not record.problems and (not program or program.live):
        search = Search(selection, run, results, budget)
        with suppress(BrokenExecutor):  # the verdict stands without the search
            found = search.worsen(failures)
            smallest = search.shrink(smallest)
    return causes, found, smallest


def verify(
    function: Callable[..., Any] | Program,
    target: str | Target,
    rtol: Any = None,
    *,
    ulps: Any = None,
    dtype: Any = "float64",
    cases: Iterable[Any] | None = None,
    where: Callable[..., Any] | None = None,
    integers: bool | Sequence[str] = False,
    max_k: int | None = None,
    baseline: PathLike | None = None,
    budget: int = DEFAULT_BUDGET,
    executor: Executor | None = None,
    progress: bool = True,
    name: str | None = None,
) -> Report:
    """Check `function` against a target's certified references, and say where and why it is wrong.

    - `rtol`, `ulps`: the tolerance, one or the other: by default 1e-12, or 1e-5 in float32
    - `dtype`: "float64" or "float32", to which the arguments are rounded
    - `cases`: tuples or mappings of arguments, in place of the target's own; any iterable.
      One that has no reference fails the run, unless `where` leaves it out
    - `where`: keeps the cases for which it is true, as in `lambda k: k < 100`
    - `integers`: keeps the cases in which all shapes, or the named arguments, are whole
    - `max_k`: keeps the cases in which k, or the quantile, is at most this
    - `baseline`: a file from `Report.to_baseline`, whose failures do not count
    - `budget`: further calls, after a failure, to find a worse one and a simpler one
    - `executor`: any `concurrent.futures.Executor`; the report does not depend on it
    - `progress`: whether a run of more than a few seconds counts on standard error
    - `name`: what the report calls the function

    >>> import exactstat as xs
    >>> report = xs.verify(lambda r, p: r / p, "nb_mean")
    >>> report.passed, report.causes[0].name
    (False, 'trials')
    """
    with Shield() as shield:
        target, tolerance = read_target(target), read_tolerance(rtol, ulps, dtype)
        program = function if isinstance(function, Program) else None
        if not program and not callable(function):
            raise refusal("function", function, "must be a function")
        budget = read_int("budget", budget)
        selection = Selection(target, where, integers, max_k, dtype)
        judge = Judge(target, tolerance, function if callable(function) else None, current_limits())
        workers = Workers(executor, judge, shield)
        record = Record(Baseline(baseline, target.name))
        sweep(workers, selection.of(cases), program, record, Progress(target.name, progress))
        causes, found, smallest = _examined(record, tolerance, selection, workers, program, budget)
        limit = float(tolerance.limit)
        findings = Findings(
            target=target.name,
            arguments=list(target.arguments),
            implementation=str(name or (program.name if program else _name_of(function))),
            dtype=tolerance.format.name,
            rtol=None if tolerance.in_ulps else limit,
            ulps=limit if tolerance.in_ulps else None,
            counts={**record.counts, "known": record.known, "fixed": record.fixed},
            problems=record.problems,
            causes=causes,
            found=found,
            smallest=smallest,
            results=record.kept(),
        )
        return Report(findings.document())


def assert_accurate(
    function: Callable[..., Any], target: str | Target, rtol: Any = None, **options: Any
) -> Report:
    """`verify`, for a test: it raises an AssertionError with the summary unless the run passes."""
    __tracebackhide__ = True  # pytest then points at the caller
    report = verify(function, target, rtol, **options)
    if not report.passed:
        raise AssertionError(str(report))
    return report
