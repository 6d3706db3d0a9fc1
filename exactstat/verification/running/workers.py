"""Judging chunks of cases, in this thread or on the workers of an executor."""

from __future__ import annotations

import pickle
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from importlib import import_module

from exactstat.arith.errors import DomainError
from exactstat.verification.judging import Result
from exactstat.verification.running.judge import Chunk, Judge, Judged
from exactstat.verification.running.modes import Mode, ModeGuard

_CHUNKS_IN_FLIGHT = 128


class Workers:
    """With no executor, the caller's thread is the one worker."""

    def __init__(self, executor: Executor | None, judge: Judge, guard: ModeGuard) -> None:
        if executor is not None and not isinstance(executor, Executor):
            hint = "; for Dask, pass client.get_executor()" * hasattr(executor, "get_executor")
            rule = f"must be a concurrent.futures.Executor{hint}"
            raise DomainError(f"executor = {executor!r}: {rule}")
        self._executor, self.judge, self._shield = executor, judge, guard
        self._sent = _packed(judge, executor)

    def judged(self, chunks: Iterable[Chunk]) -> Iterator[Result | int]:
        """The results in the order of the cases, whichever chunk ends first."""
        if self._executor is None:
            for chunk in chunks:
                with self._shield.lifted():
                    results = self.judge(chunk)
                yield from results
            return
        waiting: deque[Future[Judged]] = deque()
        try:
            for chunk in chunks:
                # Dask would take a tuple apart, so each chunk goes inside its task.
                task = _Task(self._sent, self._shield.callers_mode, chunk)
                waiting.append(self._executor.submit(task))
                if len(waiting) == _CHUNKS_IN_FLIGHT:
                    yield from _results(waiting.popleft())
            while waiting:
                yield from _results(waiting.popleft())
        finally:
            for future in waiting:
                future.cancel()


def _packed(judge: Judge, executor: Executor | None) -> Judge | bytes:
    """Bytes for the task to open: an executor that fails to open them blames something else."""
    if isinstance(executor, ProcessPoolExecutor):
        dumps = pickle.dumps
    elif type(executor).__module__.startswith("distributed."):
        dumps = import_module("cloudpickle").dumps  # Dask's own, which also takes a lambda
    else:
        return judge
    try:
        return dumps(judge)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise DomainError(
            f"other processes cannot get the function ({error}): define it, and the "
            "reference, at the top level of a module"
        ) from None


def _results(future: Future[Judged]) -> Judged:
    """Dask gives up on a task that has killed several workers, with an error of its own."""
    killed = getattr(sys.modules.get("distributed"), "KilledWorker", ())
    if isinstance(future.exception(), killed):
        raise BrokenExecutor("Dask lost every worker that it gave the next cases to.")
    return future.result()


class _Task:
    def __init__(self, judge: Judge | bytes, mode: Mode, chunk: Chunk) -> None:
        self._judge, self._mode, self._chunk = judge, mode, chunk

    def __call__(self) -> Judged:
        try:
            judge = pickle.loads(self._judge) if isinstance(self._judge, bytes) else self._judge
        except (Exception, SystemExit) as error:
            raise DomainError(
                f"a worker cannot import the function or the reference ({type(error).__name__}: "
                f"{error}): define them at the top level of a module that every worker can import"
            ) from None
        with self._mode.adopted():
            return judge(self._chunk)
