"""verify and assert_accurate, as users call them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import suppress
from functools import partial
from typing import Any

from exactstat.arith.limits import current_limits
from exactstat.arith.progress import Progress
from exactstat.arith.reading.domains import read_int
from exactstat.arith.reading.numbers import refusal
from exactstat.verification.cases import Case
from exactstat.verification.catalogue import read_target
from exactstat.verification.diagnosis import Cause, diagnose, has_second_route
from exactstat.verification.diagnosis.conditioning import conditioned
from exactstat.verification.diagnosis.search import Search, complexity, fails_like, is_degenerate
from exactstat.verification.judging import WITHIN_ATOL, Result, tolerance_for
from exactstat.verification.reports.baseline import Baseline
from exactstat.verification.reports.files import PathLike
from exactstat.verification.reports.findings import Findings
from exactstat.verification.reports.report import Report
from exactstat.verification.running.answers import DIED, Program
from exactstat.verification.running.inputs import Inputs
from exactstat.verification.running.judge import Chunk, Judge
from exactstat.verification.running.modes import ModeGuard
from exactstat.verification.running.sweep import Tally, sweep
from exactstat.verification.running.tolerance import Tolerance
from exactstat.verification.running.workers import Workers
from exactstat.verification.target import Target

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
    worst = max(among, key=lambda x: (not is_degenerate(x), x._severity))
    return min([x for x in among if fails_like(x, worst)], key=lambda x: complexity(x.arguments))


def _plain_causes(failures: Sequence[Result]) -> list[Cause]:
    """The causes that each case shows by itself, with no pattern to look for."""
    differing = tuple([x.id for x in failures if x._differs])
    invalid = tuple([x.id for x in failures if x._is_invalid and not x._differs])
    causes = [
        Cause(
            "array-dependent",
            "numerical",
            "An entry of an array is not what the same call gives alone, and one of the two is "
            "wrong. Look for a branch, a scale or a stopping rule that all entries share.",
            differing,
        ),
        Cause(
            "accepts-invalid", "domain", "Invalid arguments do not give NaN or an error.", invalid
        ),
    ]
    return [cause for cause in causes if cause.cases]


def _examined(
    kept: list[Result],
    problems: list[str],
    tolerance: Tolerance,
    inputs: Inputs,
    workers: Workers,
    program: Program | None,
    budget: int,
) -> tuple[list[Cause], Result | None, Result | None]:
    """The causes of the new failures, a worse failure, and the simplest."""

    def run(batch: list[Case]) -> list[Result]:
        if inputs.dtypes:  # what the search finds must fail by itself
            chunks = [Chunk([case]) for case in batch]
        else:
            chunks = [Chunk(batch, program.answers(batch) if program else None)]
        return [x for x in workers.judged(chunks) if isinstance(x, Result)]

    new = [x for x in kept if x.failed and not x.known]
    plain = _plain_causes(new)
    # Only in these is the error a measure of the algorithm at the case's own arguments.
    results = [x for x in kept if not (x._is_invalid or x._differs or x.note == WITHIN_ATOL)]
    if not (failures := [x for x in results if x.failed and not x.known]):
        return plain, None, _simplest(new, plain) if new else None
    hangs = any([x.note.startswith(("TimeoutError", DIED)) for x in kept])
    can_search = not hangs and not problems and (not program or program.live)
    search = Search(inputs, run, results, budget) if can_search else None
    causes = diagnose(inputs.target, tolerance, results, search)
    found, smallest = None, _simplest(failures, causes)
    if search:
        with suppress(BrokenExecutor):  # the verdict stands without the search
            found = search.worsen(failures)
            smallest = search.shrink(smallest)
    return causes + plain, found, smallest


def verify(
    function: Callable[..., Any] | Program,
    target: str | Target,
    rtol: Any = None,
    *,
    ulps: Any = None,
    atol: Any = 0,
    wrt: str | None = None,
    vectorized: bool = False,
    invalid: bool = False,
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
    """Check a function against a target's certified references, and say where and why it is wrong.

    Parameters
    ----------
    function : callable
        It gets the target's arguments by position, as ints, floats and lists of them.
    target : str or Target
        A name in `xs.targets`, or a target of your own.
    rtol, ulps : number, optional
        The tolerance, as a relative error or in units in the last place. Give one at most. The
        default is a relative error of 1e-12, or 1e-5 in float32.
    atol : number
        An answer this close to the truth passes too. It is for a value at its zero, such as a
        gradient at a maximum, where no relative error can be kept.
    wrt : str, optional
        An argument's name. The function is then the partial derivative of the target by that
        argument, which it always gets as a float.
    vectorized : bool
        Whether to call the function on NumPy arrays of `dtype`, or of int64 for `integers`, with
        the cases in shuffled order. An entry that differs from the call alone is reported as such.
    invalid : bool
        Whether to add cases outside the domain, at which the function must give NaN or an error.
    dtype : {"float64", "float32"}
        The format, to which the arguments are rounded.
    cases : iterable, optional
        Tuples or mappings of arguments, in place of the target's own. One that has no
        reference fails the run, unless `where` leaves it out.
    where : callable, optional
        Keeps the cases for which it is true, as in `lambda k: k < 100`.
    integers : bool or list of str
        Keeps the cases in which all shapes, or the named arguments, are whole.
    max_k : int, optional
        Keeps the cases in which k, or a discrete quantile, is at most this.
    baseline : path, optional
        A file from `Report.to_baseline`, whose failures do not count.
    budget : int
        Further calls, after a failure, to find a worse one and a simpler one.
    executor : concurrent.futures.Executor, optional
        It shares out the cases. The report does not depend on it.
    progress : bool
        Whether a run of more than two seconds counts its cases on standard error.
    name : str, optional
        What the report calls the function.

    Returns
    -------
    Report

    Examples
    --------
    >>> report = xs.verify(lambda r, p: r / p, "nb_mean")
    >>> report.passed, report.causes[0].name
    (False, 'trials')
    """
    with ModeGuard() as guard:
        selection = where, integers, max_k, dtype
        inputs = Inputs(
            read_target(target), *selection, wrt=wrt, invalid=invalid, vectorized=vectorized
        )
        target = inputs.target
        tolerance = tolerance_for(target, rtol, ulps, dtype, atol)
        program = function if isinstance(function, Program) else None
        if not program and not callable(function):
            raise refusal("function", function, "must be a function")
        if program and vectorized:
            raise refusal("vectorized", vectorized, "needs a Python function")
        budget = read_int("budget", budget)
        subject = function if callable(function) else None
        known = Baseline(baseline, target.name)
        manner = inputs.dtypes, inputs.invalid, list(known.known)
        workers = Workers(
            executor, Judge(target, tolerance, subject, current_limits(), *manner), guard
        )
        tally = Tally(known)
        sweep(workers, inputs.of(cases), program, tally, Progress(progress), vectorized)
        results = conditioned(target, tally.kept())
        causes, found, smallest = _examined(
            results, tally.problems, tolerance, inputs, workers, program, budget
        )
        limit = float(tolerance.limit)
        findings = Findings(
            target=target.name,
            arguments=list(target.arguments),
            implementation=str(name or (program.name if program else _name_of(function))),
            dtype=tolerance.format.name,
            rtol=None if tolerance.in_ulps else limit,
            ulps=limit if tolerance.in_ulps else None,
            atol=float(tolerance.atol),
            vectorized=bool(vectorized),
            counts={**tally.counts, "known": tally.known, "fixed": tally.fixed},
            problems=tally.problems,
            causes=causes,
            found=found,
            smallest=smallest,
            results=results,
            has_second_route=has_second_route(target, results),
        )
        return Report(findings._document())


def assert_accurate(
    function: Callable[..., Any], target: str | Target, rtol: Any = None, **options: Any
) -> Report:
    """`verify`, for a test: it raises an AssertionError with the summary unless the run passes.

    Parameters
    ----------
    function, target, rtol, **options
        As in `verify`.

    Returns
    -------
    Report

    Examples
    --------
    >>> xs.assert_accurate(lambda r, p: r * (1 - p) / p, "nb_mean", ulps=3).passed
    True
    """
    __tracebackhide__ = True  # pytest then points at the caller
    report = verify(function, target, rtol, **options)
    if not report.passed:
        raise AssertionError(str(report))
    return report
