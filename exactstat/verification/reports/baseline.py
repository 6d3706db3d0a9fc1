"""Known failures, so that a run fails on new ones alone."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from exactstat.arith.reading.numbers import refusal
from exactstat.verification.cases import Arguments, read_arguments
from exactstat.verification.judging import Result
from exactstat.verification.reports.files import header, json_pieces, read_document, reading
from exactstat.verification.running.answers import DIED

# Rounding differs between platforms, so a known error may grow this much before it is new.
_SLACK = 10


class Known(NamedTuple):
    """A failure in a baseline. It is `fatal` if the call crashed or hung."""

    status: str
    largest_error: float
    fatal: bool


def baseline_text(target: str, failures: Iterable[Result]) -> str:
    rows = [
        {"id": x.id, "arguments": x.arguments, "status": x.status, "error": f"{x.error:.2e}"}
        | ({"fatal": True} if x.note.startswith(DIED) else {})
        for x in failures
    ]
    return "".join(json_pieces({**header("baseline"), "target": target}, "failures", rows))


class Baseline:
    """Failures by their arguments, which outlast a change of ids. `path` may be None."""

    def __init__(self, path: Any, target: str) -> None:
        self.known: dict[Arguments, Known] = {}
        if path is None:
            return
        if not isinstance(path, (str, os.PathLike)):
            raise refusal("baseline", path, "must be the path of a file from Report.to_baseline")
        with reading("baseline", path) as text:
            document = read_document("baseline", text)
            recorded = document["target"]
            for row in document["failures"]:
                known = Known(row["status"], _SLACK * float(row["error"]), "fatal" in row)
                self.known[read_arguments(row["arguments"])] = known
        if recorded != target:
            raise refusal("baseline", path, f"was recorded for {recorded!r}, not for {target!r}")

    def has(self, result: Result) -> bool:
        return result.arguments in self.known

    def covers(self, result: Result) -> bool:
        """Whether the case failed before, in the same way and about as badly."""
        if (known := self.known.get(result.arguments)) is None:
            return False
        return result.status == known.status and result.error <= known.largest_error
