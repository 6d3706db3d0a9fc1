"""Report: the findings of a verification, as users get them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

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

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Report(Findings, Stored, tag="Report"):
    """What `verify` found. It is true if it passed, and prints as a summary.

    Attributes
    ----------
    target, arguments, implementation, dtype, rtol, ulps, atol, vectorized
        What was checked, how, and to what tolerance.
    has_second_route : bool
        False if the run failed, and the target has no other algorithm to confirm its reference.
    counts : dict
        The cases of each status, with "known" and "fixed" for the baseline.
    problems : list of str
        Faults of the run as a whole, such as a crash.
    causes : list of Cause
    results : list of Result
        All the cases, or of a large sweep the first ones and the worst.
    smallest, found : Result or None
        From the search: the simplest failure, and a finite error larger than any among the cases.

    Examples
    --------
    >>> report = xs.verify(lambda r, p: r / p, "nb_mean", cases=[(3, 0.25)], budget=0)
    >>> bool(report), report.counts["inaccurate"]
    (False, 1)
    """

    def __init__(self, document: dict[str, Any]) -> None:
        check_version("report", document["version"])
        super().__init__(**fields_of(document))

    @classmethod
    @default_environment()
    def read(cls, path: PathLike) -> Report:
        """A report that `to_json` wrote, in this release or an earlier one.

        Parameters
        ----------
        path : path

        Returns
        -------
        Report

        Examples
        --------
        >>> report = xs.verify(lambda r, p: r / p, "nb_mean", cases=[(3, 0.25)], budget=0)
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = report.to_json(path := pathlib.Path(folder, "report.json"))
        ...     xs.Report.read(path) == report
        True
        """
        with reading("report", path) as text:
            return cls(read_document("report", text))

    def _arguments(self) -> tuple[Any, ...]:
        return (self._document(),)

    @default_environment()
    def __eq__(self, other: object) -> bool:
        # The documents spell NaN as text, which equals itself.
        return (
            self._document() == other._document() if isinstance(other, Report) else NotImplemented
        )

    def __bool__(self) -> bool:
        return self.passed

    @default_environment()
    def __repr__(self) -> str:
        return wording.summary(self)

    @default_environment()
    def plot(
        self, ax: Axes | None = None, argument: str | None = None, kind: str | None = None
    ) -> Axes:
        """Draw where the failures lie, or the error against an argument or the condition number.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            By default, those of a new figure.
        argument : str, optional
            The one to draw the error against. By default, the one that the error follows most.
        kind : {"map", "error", "condition"}, optional
            By default the map, if no argument is given, the target has several, and some cases
            passed and some failed. Otherwise the error.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> xs.verify(lambda r, p: r / p, "nb_mean").plot(argument="p").get_xlabel()
        'p'
        """
        return cast("Axes", plot(self, ax, argument, kind))

    @default_environment()
    def to_json(self, path: PathLike | None = None) -> str:
        """The report as JSON, which `Report.read` opens.

        Parameters
        ----------
        path : path, optional
            A file to which the text is also written.

        Returns
        -------
        str

        Examples
        --------
        >>> report = xs.verify(lambda r, p: r / p, "nb_mean", cases=[(3, 0.25)], budget=0)
        >>> import json
        >>> json.loads(report.to_json())["passed"]
        False
        """
        document = self._document()
        results = document.pop("results")
        return saved("".join(json_pieces(document, "results", results)), path)

    @default_environment()
    def to_junit(self, path: PathLike | None = None) -> str:
        """The report as JUnit XML, with a test for each case.

        Parameters
        ----------
        path : path, optional
            A file to which the text is also written.

        Returns
        -------
        str

        Examples
        --------
        >>> report = xs.verify(lambda r, p: r / p, "nb_mean", cases=[(3, 0.25)], budget=0)
        >>> 'failures="1"' in report.to_junit()
        True
        """
        return saved(wording.junit(self), path)

    @default_environment()
    def to_html(self, path: PathLike | None = None) -> str:
        """The report as one page, which has no script and loads nothing.

        Parameters
        ----------
        path : path, optional
            A file to which the text is also written.

        Returns
        -------
        str

        Examples
        --------
        >>> report = xs.verify(lambda r, p: r / p, "nb_mean", cases=[(3, 0.25)], budget=0)
        >>> "FAILED" in report.to_html()
        True
        """
        return saved(page(self), path)

    @default_environment()
    def to_baseline(self, path: PathLike | None = None) -> str:
        """Record every failure of this run, old and new, for `baseline=`.

        Parameters
        ----------
        path : path, optional
            A file to which the text is also written.

        Returns
        -------
        str

        Examples
        --------
        >>> report = xs.verify(lambda r, p: r / p, "nb_mean", cases=[(3, 0.25)], budget=0)
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = report.to_baseline(path := pathlib.Path(folder, "known.json"))
        ...     xs.verify(lambda r, p: r / p, "nb_mean", cases=[(3, 0.25)], baseline=path).passed
        True
        """
        if problems := wording.problems(self):
            raise ExactStatError(f"a broken run cannot be a baseline: {problems[0]}")
        failures = [x for x in self.results if x.failed]
        if len(failures) < self.checked - self.counts["ok"]:
            raise ExactStatError(
                f"only {len(failures):,} failures were kept: a baseline needs a smaller sweep"
            )
        return saved(baseline_text(self.target, failures), path)
