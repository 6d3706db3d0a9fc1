"""Streaming cases to the workers, and keeping a bounded record of them."""

from __future__ import annotations

import heapq
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from itertools import islice

from exactstat.arith.progress import Progress
from exactstat.verification.blocks import Blocks
from exactstat.verification.cases import Case
from exactstat.verification.judging import NO_ANSWER, NO_REFERENCE, STATUSES, Result
from exactstat.verification.reports.baseline import Baseline
from exactstat.verification.running.answers import DIED, MOST_DEATHS, Answer, Program
from exactstat.verification.running.judge import FIRST_KEPT, Chunk
from exactstat.verification.running.workers import Workers
from exactstat.verification.target import Target

FAILURES_KEPT = 10_000

_LARGEST_CHUNK = 2048
# A program is started once for this many cases.
_BATCH = 20_000
# A chunk has at most this share of the cases before it, so that the last ones are shared out too.
_SHARE = 16

_LEAVING_OUT = "To leave a case out on purpose, remove it, or use where= (in the command, --where)."


def _chunks(cases: Iterator[Case], program: Program | None) -> Iterator[Chunk]:
    """Chunks start small, so that a short run is shared out too."""
    answers: deque[Answer] = deque()
    done = 0
    while batch := list(islice(cases, _BATCH if program else _LARGEST_CHUNK)):
        if program:
            answers.extend(program.answers(batch))
        rest = iter(batch)
        while chunk := list(islice(rest, min(4 + done // _SHARE, _LARGEST_CHUNK))):
            yield Chunk(chunk, [answers.popleft() for _ in chunk] if program else None, done)
            done += len(chunk)
    if program:
        program.finish()


def _arrays(cases: Iterator[Case], target: Target) -> Iterator[Chunk]:
    """Arrays have one length, but for the last, since some libraries compile anew for each."""
    arrays: Iterator[Sequence[Case]] = iter(lambda: list(islice(cases, _LARGEST_CHUNK)), [])
    if isinstance(cases, Blocks) and target._has_estimates:
        arrays = cases.rest()
    done = 0
    for array in arrays:
        yield Chunk(array, None, done)
        done += len(array)


class Tally:
    """Counts of all results, with the first of them, the worst failures and the worst pass."""

    def __init__(self, baseline: Baseline) -> None:
        self.counts = dict.fromkeys(STATUSES, 0)
        self.total = self.failed = self.known = self.fixed = self.deaths = 0
        self.problems: list[str] = []
        self._baseline = baseline
        self._skipped: Counter[str] = Counter()
        self._first_skipped: dict[str, Result] = {}
        self._first: list[Result] = []
        self._failures: list[tuple[tuple[object, ...], int, Result]] = []
        self._worst_pass: Result | None = None

    def add(self, result: Result | int) -> None:
        if isinstance(result, int):
            self.counts["ok"] += result
            self.total += result
            return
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
        else:
            kind = result.note.partition(":")[0]
            self._skipped[kind] += 1
            self._first_skipped.setdefault(kind, result)
        if self.total <= FIRST_KEPT:
            self._first.append(result)
        elif result.failed:
            keep = heapq.heappush if len(self._failures) < FAILURES_KEPT else heapq.heappushpop
            keep(self._failures, (result._severity, -self.total, result))
        elif result.status == "ok" and not (
            self._worst_pass and self._worst_pass.error >= result.error
        ):
            self._worst_pass = result

    def account_for_skipped(self) -> None:
        """No run passes with a skipped case. A program has its own words for a lost answer."""
        explained = bool(self.problems)
        for kind, first in self._first_skipped.items():
            if kind == NO_ANSWER and explained:
                continue
            more = self._skipped[kind] - 1
            others = f" The same goes for {more:,} more case{'s' * (more > 1)}." * bool(more)
            advice = f" {_LEAVING_OUT}" * (kind == NO_REFERENCE)
            self.problems.append(f"At case {first.id}, {first.note}.{others}{advice}")

    def kept(self) -> list[Result]:
        later = [result for *_, result in sorted(self._failures, reverse=True)]
        return self._first + later + ([self._worst_pass] if self._worst_pass else [])


def sweep(
    workers: Workers,
    cases: Iterator[Case],
    program: Program | None,
    tally: Tally,
    progress: Progress,
    vectorized: bool,
) -> None:
    try:
        for result in workers.judged(
            _arrays(cases, workers.judge.target) if vectorized else _chunks(cases, program)
        ):
            tally.add(result)
            progress.show(f"{tally.total:,} checked, {tally.failed:,} failed")
            if tally.deaths == MOST_DEATHS:
                tally.problems.append(
                    f"The run was given up after {MOST_DEATHS} calls that never returned."
                )
                break
    except BrokenExecutor as error:
        tally.problems.append(f"A worker crashed after {tally.total:,} cases: {error}")
    finally:
        progress.close()
    if program:
        tally.problems += program.problems
    tally.account_for_skipped()
