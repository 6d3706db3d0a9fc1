"""Report: the findings of a verification, as users get them."""

from __future__ import annotations

from typing import Any

from exactstat.arith.environment import default_environment
from exactstat.arith.errors import ExactStatError
from exactstat.arith.storage import Stored
from exactstat.verification.reports import wording
from exactstat.verification.reports.baseline import baseline_text
from exactstat.verification.reports.files import (
    PathLike,
    check_version,
    json_pieces,
    read_document,
    reading,
    saved,
)
from exactstat.verification.reports.findings import Findings, fields_of
from exactstat.verification.reports.page import page
from exactstat.verification.reports.plots import plot


class Report(Findings, Stored, tag="Report"):
    """What `verify` found. It is true if it passed, and prints as a summary.

    Each `to_` method returns its text, and writes it to `path` if there is one.
    """

    def __init__(self, document: dict[str, Any]) -> None:
        check_version("report", document["version"])
        super().__init__(**fields_of(document))

    @classmethod
    @default_environment()
    def read(cls, path: PathLike) -> Report:
        """A report that `to_json` wrote, in this release or an earlier one."""
        with reading("report", path) as text:
            return cls(read_document("report", text))

    def _arguments(self) -> tuple[Any, ...]:
        return (self.document(),)

    @default_environment()
    def __eq__(self, other: object) -> bool:
        # The documents spell NaN as text, which equals itself.
        return self.document() == other.document() if isinstance(other, Report) else NotImplemented

    def __bool__(self) -> bool:
        return self.passed

    @default_environment()
    def __repr__(self) -> str:
        return wording.summary(self)

    @default_environment()
    def plot(self, ax: Any = None, argument: str | None = None) -> Any:
        """Draw the error against an argument, by default the one that it follows most."""
        return plot(self, ax, argument)

    @default_environment()
    def to_json(self, path: PathLike | None = None) -> str:
        """The report as JSON, which `Report.read` opens. It is also written to `path`, if given."""
        document = self.document()
        results = document.pop("results")
        return saved("".join(json_pieces(document, "results", results)), path)

    @default_environment()
    def to_junit(self, path: PathLike | None = None) -> str:
        """The report as JUnit XML. It is also written to `path`, if given."""
        return saved(wording.junit(self), path)

    @default_environment()
    def to_html(self, path: PathLike | None = None) -> str:
        """The report as one self-contained page. It is also written to `path`, if given."""
        return saved(page(self), path)

    @default_environment()
    def to_baseline(self, path: PathLike | None = None) -> str:
        """Record every failure of this run, old and new, for `baseline=`."""
        if problems := wording.problems(self):
            raise ExactStatError(f"a broken run cannot be a baseline: {problems[0]}")
        failures = [x for x in self.results if x.failed]
        if len(failures) < self.checked - self.counts["ok"]:
            raise ExactStatError(
                f"only {len(failures):,} failures were kept: a baseline needs a smaller sweep"
            )
        return saved(baseline_text(self.target, failures), path)
