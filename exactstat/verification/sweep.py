"""Streaming cases through an executor, and keeping a bounded record of them."""

from __future__ import annotations

import heapq
import pickle
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from itertools import islice

from exactstat.arith.errors import DomainError
from exactstat.verification.answers import DIED, Answer, Program
from exactstat.verification.baseline import Baseline
from exactstat.verification.cases import Case
from exactstat.verification.judging import DISAGREEMENT, STATUSES, UNSETTLED, Judge, Result

FIRST_KEPT = 2000
FAILURES_KEPT = 10_000

_LARGEST_CHUNK = 256
_CHUNKS_IN_FLIGHT = 128
# A program is started once for this many cases.
_BATCH = 20_000
_QUIET_SECONDS = 3
# Each costs a new process, and perhaps a whole time-out.
_MOST_DEATHS = 4

Chunk = tuple[list[Case], list[Answer] | None]


def _chunks(cases: Iterator[Case], program: Program | None) -> Iterator[Chunk]:
    """Chunks start small, so that a short run is shared out too."""
    answers: deque[Answer] = deque()
    done = 0
    while batch := list(islice(cases, _BATCH if program else _LARGEST_CHUNK)):
        if program:
            answers.extend(program.answers(batch))
        rest = iter(batch)
        while chunk := list(islice(rest, min(4 + done // 32, _LARGEST_CHUNK))):
            done += len(chunk)
            yield chunk, [answers.popleft() for _ in chunk] if program else None
    if program:
        program.finish()


def judged(judge: Judge, chunks: Iterable[Chunk], executor: Executor | None) -> Iterator[Result]:
    """The results in the order of the cases, whichever chunk ends first."""
    if executor is None:
        for chunk in chunks:
            yield from judge(*chunk)
        return
    waiting: deque[Future[list[Result]]] = deque()
    try:
        for chunk in chunks:
            # Dask would take a tuple apart, so each chunk goes inside its task.
            waiting.append(executor.submit(_Task(judge, chunk)))
            if len(waiting) == _CHUNKS_IN_FLIGHT:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()


class _Task:
    def __init__(self, judge: Judge, chunk: Chunk) -> None:
        self._judge, self._chunk = judge, chunk

    def __call__(self) -> list[Result]:
        return self._judge(*self._chunk)


def check_executor(executor: object, judge: Judge) -> None:
    if executor is not None and not isinstance(executor, Executor):
        hint = "; for Dask, pass client.get_executor()" * hasattr(executor, "get_executor")
        raise DomainError(f"executor = {executor!r}: must be a concurrent.futures.Executor{hint}")
    if isinstance(executor, ProcessPoolExecutor):
        try:
            pickle.dumps(judge)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise DomainError(
                f"other processes cannot get the function ({error}): define it, and the "
                "reference, at the top level of a module"
            ) from None


class Progress:
    """A count on standard error, once a run has taken a few seconds."""

    def __init__(self, label: str, shown: bool) -> None:
        self._label, self._started = label, False
        self._due = time.monotonic() + _QUIET_SECONDS if shown else float("inf")

    def tick(self, done: int, failed: int) -> None:
        if (now := time.monotonic()) >= self._due:
            live = self._started = sys.stderr.isatty()
            line = f"{self._label}: {done:,} cases, {failed:,} failed"
            print(
                f"\r{line}" if live else line, end="" if live else "\n", file=sys.stderr, flush=True
            )
            self._due = now + (0.2 if live else 10)

    def close(self) -> None:
        if self._started:
            print(file=sys.stderr)


class Record:
    """Counts of all results, with the first of them, the worst failures and the worst pass."""

    def __init__(self, baseline: Baseline) -> None:
        self.counts = dict.fromkeys(STATUSES, 0)
        self.total = self.failed = self.known = self.fixed = self.deaths = 0
        self.problems: list[str] = []
        self._baseline = baseline
        self._first: list[Result] = []
        self._failures: list[tuple[tuple[object, ...], int, Result]] = []
        self._worst_pass: Result | None = None

    def add(self, result: Result) -> None:
        self.counts[result.status] += 1
        self.total += 1
        if result.failed:
            self.failed += 1
            self.deaths += result.note.startswith(DIED)
            if self._baseline.covers(result):
                self.known += 1
                result = result._replace(known=True)
        elif result.status == "ok":
            self.fixed += self._baseline.has(result)
        elif result.note.startswith((DISAGREEMENT, UNSETTLED)) and not self.problems:
            self.problems.append(f"At case {result.id}, {result.note}.")
        if self.total <= FIRST_KEPT:
            self._first.append(result)
        elif result.failed:
            keep = heapq.heappush if len(self._failures) < FAILURES_KEPT else heapq.heappushpop
            keep(self._failures, (result.severity, -self.total, result))
        elif result.status == "ok" and not (
            self._worst_pass and self._worst_pass.error >= result.error
        ):
            self._worst_pass = result

    def kept(self) -> list[Result]:
        later = [result for *_, result in sorted(self._failures, reverse=True)]
        return self._first + later + ([self._worst_pass] if self._worst_pass else [])


def sweep(
    judge: Judge,
    cases: Iterator[Case],
    program: Program | None,
    executor: Executor | None,
    record: Record,
    progress: Progress,
) -> None:
    try:
        for result in judged(judge, _chunks(cases, program), executor):
            record.add(result)
            progress.tick(record.total, record.failed)
            if record.deaths == _MOST_DEATHS:
                record.problems.append(
                    f"The run was given up after {_MOST_DEATHS} calls that never returned."
                )
                break
    except BrokenExecutor as error:
        record.problems.append(f"A worker crashed after {record.total:,} cases: {error}")
    finally:
        progress.close()
    if program:
        record.problems += program.problems
