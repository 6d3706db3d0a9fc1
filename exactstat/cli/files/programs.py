"""Answers that come to `exactstat verify` as a table: from a file, or from a command."""

from __future__ import annotations

import io
import os
import shlex
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, BinaryIO

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.numbers import refusal
from exactstat.cli.commands.selecting import Reading
from exactstat.verification.cases import Case
from exactstat.verification.running.answers import Answer, Program, read_answer
from exactstat.verification.running.isolation import ending, stop, timed_out
from exactstat.verification.running.tolerance import Format
from exactstat.verification.tables import case_lines
from exactstat.verification.target import Target

_LAST_WORDS = 400
# For each start of a command, which answers 20,000 cases at most.
_MOST_BYTES, _MOST_LINES = 100_000_000, 1_000_000
_FLOOD = f"printed more than {_MOST_BYTES // 10**6} MB or {_MOST_LINES:,} lines"
_SECONDS_BETWEEN_LOOKS = 0.02


def split_command(command: str) -> list[str]:
    """As a POSIX shell would, except that on Windows a backslash belongs to a path."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""
    return list(lexer)


def _some(ids: Collection[str]) -> str:
    return ", ".join(x[:40] for x in list(ids)[:3]) + ", …" * (len(ids) > 3)


class _Joined(Program):
    """Answers that come as rows, to be joined with the cases on the id."""

    def __init__(self, name: str, column: str, format: Format) -> None:
        self.name, self.problems = name, []
        self._column, self._format = column, format
        self._cells: dict[str, str] = {}
        self._missing: list[str] = []

    def _load(self, file: BinaryIO, reading: Reading) -> None:
        # A missing answer is NaN, so no row is ever dropped.
        columns = reading._replace(drop_missing=False).columns(file, ["id", self._column])
        ids = columns.cells("id")
        self._cells = dict(zip(ids, columns.cells(self._column), strict=True))
        if repeated := [id for id, count in Counter(ids).items() if count > 1]:
            self.problems.append(f"Ids with repeated rows: {len(repeated):,} ({_some(repeated)}).")

    def _take(self, cases: Sequence[Case], unanswered: Answer) -> list[Answer]:
        cells = [self._cells.pop(case.id, None) for case in cases]
        self._missing += [x.id for x, cell in zip(cases, cells, strict=True) if cell is None]
        return [unanswered if cell is None else read_answer(cell, self._format) for cell in cells]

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
        self, file: BinaryIO, reading: Reading, column: str, format: Format, spare: Collection[str]
    ) -> None:
        super().__init__(Path(getattr(file, "name", "results")).stem.strip("<>"), column, format)
        self._spare = spare
        self._load(file, reading)

    def answers(self, cases: Sequence[Case]) -> list[Answer]:
        return self._take(cases, Answer())

    def finish(self) -> None:
        self._account(self._spare)


class ExternalCommand(_Joined):
    """A program that reads cases as CSV and writes its answers. No shell is involved."""

    live = True

    def __init__(
        self,
        command: str,
        timeout: float,
        target: Target,
        column: str,
        format: Format,
        encoding: str = "utf-8",
    ) -> None:
        try:
            self._words = split_command(command)
        except ValueError as error:
            raise refusal("--command", command, str(error).lower()) from None
        if not self._words:
            raise refusal("--command", command, "must name a program")
        script = next((x for x in self._words[1:] if os.path.isfile(x)), self._words[0])
        super().__init__(Path(script).name, column, format)
        self._timeout, self._names, self._encoding = timeout, target.arguments, encoding

    def _wait(self, process: subprocess.Popen[bytes], *files: IO[bytes]) -> str | None:
        """What went wrong, if anything."""
        deadline = time.monotonic() + self._timeout
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(min(_SECONDS_BETWEEN_LOOKS, self._timeout))
            if sum([os.fstat(file.fileno()).st_size for file in files]) > _MOST_BYTES:
                return _FLOOD
            if process.returncode is not None:
                return ending(process.returncode) if process.returncode else None
            if time.monotonic() > deadline:
                return timed_out(self._timeout)

    def _run(self, text: str) -> tuple[bytes, str | None, str]:
        """Its output, fault and last words. Unlike a pipe, a file is not held open by a child."""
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
                fault = self._wait(process, output, errors)
            finally:
                if process.returncode is None:
                    stop(process)
            output.seek(0)
            errors.seek(max(errors.seek(0, os.SEEK_END) - _LAST_WORDS, 0))
            said = " ".join(errors.read().decode(errors="replace").split())
            printed = output.read(_MOST_BYTES)
            return printed, _FLOOD if printed.count(b"\n") > _MOST_LINES else fault, said

    def answers(self, cases: Sequence[Case]) -> list[Answer]:
        if self.problems:  # it has failed once, and another wait would tell no more
            return [Answer()] * len(cases)
        text = "".join(f"{x}\n" for x in case_lines(self._names, cases))
        printed, fault, said = self._run(text)
        output, unanswered = printed.decode(self._encoding, errors="replace"), Answer()
        if fault:
            self.problems.append(f"The command {fault}." + f" It said: {said}" * bool(said))
            output = output[: output.rfind("\n") + 1]  # the last line may be cut short
        if fault == _FLOOD:
            output = "\n".join(output.split("\n", len(cases) + 1)[:-1])
            unanswered = Answer((), f"the command {fault}")
        try:
            self._load(io.BytesIO(output.encode(errors="replace")), Reading())
        except DomainError as error:
            if not fault:
                self.problems.append(f"The command's output is no table of answers: {error}.")
            return [unanswered] * len(cases)
        answers = self._take(cases, unanswered)
        self._account()
        return answers
