"""The three things that `exactstat verify` checks: a function, a file of results and a command."""

from __future__ import annotations

import io
import os
import shlex
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from exactstat.arith.errors import DomainError
from exactstat.arith.reading import refusal
from exactstat.cli.selecting import plain_columns
from exactstat.verification.answers import Answer, Program, read_answer
from exactstat.verification.cases import Case
from exactstat.verification.tables import case_lines
from exactstat.verification.target import Target
from exactstat.verification.tolerance import Format

_LAST_WORDS = 400


@cache
def _imported(name: str, folder: str) -> Any:
    if folder not in sys.path:
        sys.path.insert(0, folder)
    return resolve_name(name)


class _Overdue(BaseException):
    """Unlike a TimeoutError, this gets past the `except Exception` of the code under test."""


def _ring(number: int, frame: object) -> None:
    raise _Overdue


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    if sys.platform == "win32":  # it has no alarm
        yield
        return
    before = signal.signal(signal.SIGALRM, _ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _Overdue:
        raise TimeoutError(f"stopped after {seconds:g} s (see --timeout)") from None
    finally:
        signal.signal(signal.SIGALRM, before)


class Imported:
    """module:function, or file.py:function. It reaches other processes by name."""

    def __init__(self, given: str, timeout: float) -> None:
        module, colon, function = given.rpartition(":")
        if not colon:
            raise refusal("FUNCTION", given, "must be module:function, as in scipy.stats:nbinom.sf")
        path = Path(module).absolute()
        module, folder = (path.stem, path.parent) if path.suffix == ".py" else (module, Path.cwd())
        self._place = f"{module}:{function}", str(folder)
        self._timeout = timeout
        self.__name__ = f"{module}.{function}"
        try:
            with redirect_stdout(sys.stderr):
                found = _imported(*self._place)
        except (Exception, SystemExit) as error:
            raise DomainError(f"cannot import {given}: {type(error).__name__}: {error}") from None
        if not callable(found):
            raise refusal("FUNCTION", given, "is not a function")

    def __call__(self, *arguments: Any) -> Any:
        function = _imported(*self._place)
        # What it prints must not get into our JSON.
        with redirect_stdout(sys.stderr), _time_limit(self._timeout):
            return function(*arguments)


def _some(ids: Collection[str]) -> str:
    return ", ".join(x[:40] for x in list(ids)[:3]) + ", …" * (len(ids) > 3)


class _Joined(Program):
    """Answers that come as rows, to be joined with the cases on the id."""

    def __init__(self, name: str, column: str, format: Format) -> None:
        self.name, self.problems = name, []
        self._column, self._format = column, format
        self._cells: dict[str, str] = {}
        self._missing: list[str] = []

    def _load(self, file: BinaryIO, encoding: str = "utf-8") -> None:
        columns = plain_columns(file, ["id", self._column], encoding)
        ids = columns.cells("id")
        self._cells = dict(zip(ids, columns.cells(self._column), strict=True))
        if repeated := [id for id, count in Counter(ids).items() if count > 1]:
            self.problems.append(f"Ids with repeated rows: {len(repeated):,} ({_some(repeated)}).")

    def _take(self, cases: Sequence[Case]) -> list[Answer]:
        cells = [self._cells.pop(case.id, None) for case in cases]
        self._missing += [x.id for x, cell in zip(cases, cells, strict=True) if cell is None]
        return [Answer() if cell is None else read_answer(cell, self._format) for cell in cells]

    def _account(self, spare: Collection[str] = ()) -> None:
        if missing := self._missing:
            self.problems.append(f"Cases with missing rows: {len(missing):,} ({_some(missing)}).")
        if unknown := [id for id in self._cells if id not in spare]:
            self.problems.append(f"Rows with an unknown id: {len(unknown):,} ({_some(unknown)}).")
        self._cells, self._missing = {}, []


class ResultsFile(_Joined):
    """`spare` are the ids of cases that may have been left out on purpose."""

    live = False

    def __init__(
        self, file: BinaryIO, encoding: str, column: str, format: Format, spare: Collection[str]
    ) -> None:
        super().__init__(Path(getattr(file, "name", "results")).stem.strip("<>"), column, format)
        self._spare = spare
        self._load(file, encoding)

    def answers(self, cases: Sequence[Case]) -> list[Answer]:
        return self._take(cases)

    def finish(self) -> None:
        self._account(self._spare)


class ExternalCommand(_Joined):
    """A program that reads cases as CSV and writes its answers. No shell is involved."""

    live = True

    def __init__(
        self, command: str, timeout: float, target: Target, column: str, format: Format
    ) -> None:
        try:
            self._words = shlex.split(command)
        except ValueError as error:
            raise refusal("--command", command, str(error).lower()) from None
        if not self._words:
            raise refusal("--command", command, "must name a program")
        script = next((x for x in self._words[1:] if os.path.isfile(x)), self._words[0])
        super().__init__(Path(script).name, column, format)
        self._timeout, self._names = timeout, target.arguments

    def _run(self, text: str) -> tuple[bytes, str | None]:
        """Its output, and what went wrong. Unlike a pipe, a file is not held open by a child."""
        with TemporaryFile() as cases, TemporaryFile() as output, TemporaryFile() as errors:
            cases.write(text.encode())
            cases.seek(0)
            try:
                process = subprocess.Popen(
                    self._words, stdin=cases, stdout=output, stderr=errors, start_new_session=True
                )
            except OSError as error:
                raise DomainError(f"cannot run {self._words[0]!r}: {error.strerror}") from None
            try:
                status = process.wait(self._timeout)
                fault = _ending(status) if status else None
            except subprocess.TimeoutExpired:
                fault = f"timed out, and was stopped after {self._timeout:g} s (see --timeout)"
            finally:
                if process.returncode is None:
                    _stop(process)
            output.seek(0)
            errors.seek(max(errors.seek(0, os.SEEK_END) - _LAST_WORDS, 0))
            said = " ".join(errors.read().decode(errors="replace").split())
            return output.read(), fault and f"The command {fault}." + f" It said: {said}" * bool(
                said
            )

    def answers(self, cases: Sequence[Case]) -> list[Answer]:
        if self.problems:  # it has failed once, and another wait would tell no more
            return [Answer()] * len(cases)
        output, fault = self._run("".join(f"{x}\n" for x in case_lines(self._names, cases)))
        if fault:
            self.problems.append(fault)
            output = output[: output.rfind(b"\n") + 1]  # the last line may be cut short
        try:
            self._load(io.BytesIO(output.decode(errors="replace").encode()))
        except DomainError as error:
            if not fault:
                self.problems.append(f"The command's output is no table of answers: {error}.")
            return [Answer()] * len(cases)
        answers = self._take(cases)
        self._account()
        return answers


def _ending(status: int) -> str:
    if status > 0:
        return f"crashed, with exit status {status}"
    return f"crashed, on signal {-status} ({signal.strsignal(-status)})"


def _stop(process: subprocess.Popen[bytes]) -> None:
    """End the program, and whatever it started."""
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
