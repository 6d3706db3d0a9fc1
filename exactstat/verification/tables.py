"""Reference tables: cases and their true results, for tests that do not depend on exactstat."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError, ExactStatError
from exactstat.arith.reading.arguments import read_choice
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.storage import Stored
from exactstat.arith.tree.value import read_digit_count
from exactstat.verification.cases import Arguments, Case, cell_text, read_arguments, read_cell
from exactstat.verification.catalogue import read_target
from exactstat.verification.judging import NO_VALUE, invalidity, reference_text
from exactstat.verification.reports.files import (
    VERSIONS,
    PathLike,
    check_version,
    header,
    json_pieces,
    read_document,
    reading,
    write_pieces,
)
from exactstat.verification.reports.languages import LANGUAGES
from exactstat.verification.reports.suites import suite
from exactstat.verification.running.inputs import Inputs
from exactstat.verification.target import Target, reason, signature

FORMS = {".csv": "csv", ".json": "json", ".py": "pytest", ".r": "testthat", ".cpp": "cpp"}
DEFAULT_DIGITS = 40


class Row(NamedTuple):
    """A case of a table, with its true result.

    Attributes
    ----------
    id, kind, arguments
        Those of the case.
    reference : str or tuple of str
        It is correctly rounded. A tuple stands for a result that is a list, and "nan" for
        invalid arguments.

    Examples
    --------
    >>> table = xs.reference_table("nb_mean", 3, cases=[(3, 0.25)])
    >>> table.rows[0]
    Row(id='case-1', kind='own', arguments=(3, 0.25), reference='9.00')
    """

    id: str
    kind: str
    arguments: Arguments
    reference: str | tuple[str, ...]


def case_lines(names: Sequence[str], cases: Iterable[Case | Row]) -> Iterator[str]:
    """The first columns of the CSV, without line ends. No cell can need quotes."""
    yield ",".join(["id", "kind", *names])
    yield from (",".join([x.id, x.kind, *map(cell_text, x.arguments)]) for x in cases)


class ReferenceTable(Stored, tag="ReferenceTable"):
    """Cases with their true results, as `reference_table` and `read` give them.

    Attributes
    ----------
    target : str
    arguments : tuple of str
    dtype : str
    rows : list of Row

    Examples
    --------
    >>> table = xs.reference_table("nb_mean", 3, cases=[(3, 0.25)])
    >>> table
    <ReferenceTable of nb_mean(r, p): 1 case>
    """

    def __init__(
        self,
        source: str | Target,
        arguments: Sequence[str],
        rows: Iterable[Sequence[Any]],
        dtype: str = "float64",
    ) -> None:
        self._source, self.arguments, self.dtype = source, tuple(arguments), dtype
        self.target = source if isinstance(source, str) else source.name
        self.rows = [Row(*row) for row in rows]

    def _arguments(self) -> tuple[Any, ...]:
        return self._source, self.arguments, list(map(tuple, self.rows)), self.dtype

    def __eq__(self, other: object) -> bool:
        return self.text() == other.text() if isinstance(other, ReferenceTable) else NotImplemented

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __repr__(self) -> str:
        count = f"{len(self)} case{'s' * (len(self) != 1)}"
        return f"<ReferenceTable of {signature(self.target, self.arguments)}: {count}>"

    def cases(self) -> list[Case]:
        """The cases alone, for `verify(..., cases=)`.

        Returns
        -------
        list of Case

        Examples
        --------
        >>> table = xs.reference_table("nb_mean", 3, cases=[(3, 0.25)])
        >>> table.cases()
        [Case(id='case-1', kind='own', arguments=(3, 0.25))]
        """
        return [Case(*row[:3]) for row in self.rows]

    def _csv(self) -> Iterator[str]:
        tail = f"{self.target},{self.dtype},{VERSIONS['table']}"
        references = (x.reference for x in self.rows)
        ends = (
            f"{x if isinstance(x, str) else '[' + ' '.join(x) + ']'},{tail}" for x in references
        )
        lines = zip(
            case_lines(self.arguments, self.rows),
            chain(["reference,target,dtype,format"], ends),
            strict=True,
        )
        return (f"{start},{end}\n" for start, end in lines)

    def _pieces(self, format: str, **options: Any) -> Iterable[str]:
        read_choice("format", format, list(FORMS.values()))
        if format in LANGUAGES:
            return [suite(format, read_target(self._source), self.rows, self.dtype, **options)]
        for name, given in options.items():
            if given is not None and (name, given) != ("atol", 0):
                raise refusal(
                    name, given, "applies only to a test file, for pytest, testthat or C++"
                )
        if format == "csv":
            return self._csv()
        head = {
            **header("table"),
            "target": self.target,
            "arguments": self.arguments,
            "dtype": self.dtype,
        }
        return json_pieces(head, "cases", (row._asdict() for row in self.rows))

    @default_environment()
    def text(
        self,
        format: str = "csv",
        *,
        function: str | None = None,
        header: str | None = None,
        rtol: Any = None,
        ulps: Any = None,
        atol: Any = 0,
        baseline: PathLike | None = None,
    ) -> str:
        """The table, or a test file that needs no exactstat.

        Parameters
        ----------
        format : {"csv", "json", "pytest", "testthat", "cpp"}
        function : str, optional
            What a test file calls: "module:name", or its name in R or C++.
        header : str, optional
            The file that a test in C++ includes for the function.
        rtol, ulps, atol : number, optional
            The tolerance of a test file, as in `verify`.
        baseline : path, optional
            A file from `Report.to_baseline`. A test file expects its failures, and flags one
            that is fixed.

        Returns
        -------
        str

        Examples
        --------
        >>> table = xs.reference_table("nb_mean", 3, cases=[(3, 0.25)])
        >>> table.text().splitlines()[1]
        'case-1,own,3,0.25,9.00,nb_mean,float64,1'
        """
        rule = {"rtol": rtol, "ulps": ulps, "atol": atol, "baseline": baseline}
        return "".join(self._pieces(format, function=function, header=header, **rule))

    @default_environment()
    def write(
        self,
        path: PathLike,
        format: str | None = None,
        *,
        function: str | None = None,
        header: str | None = None,
        rtol: Any = None,
        ulps: Any = None,
        atol: Any = 0,
        baseline: PathLike | None = None,
    ) -> None:
        """Write `text` to a file.

        Parameters
        ----------
        path : path
        format : str, optional
            By default, the one that the suffix names: .csv, .json, .py, .R or .cpp.
        function, header, rtol, ulps, atol, baseline
            For a test file, as in `text`.

        Examples
        --------
        >>> table = xs.reference_table("nb_mean", 3, cases=[(3, 0.25)])
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     table.write(path := pathlib.Path(folder, "table.csv"))
        ...     path.read_text() == table.text()
        True
        """
        format = format or FORMS.get(Path(path).suffix.lower())
        if format is None:
            endings = ".csv, .json, .py, .R or .cpp"
            raise refusal("path", path, f"must end in {endings}, or come with a format")
        rule = {"rtol": rtol, "ulps": ulps, "atol": atol, "baseline": baseline}
        write_pieces(path, self._pieces(format, function=function, header=header, **rule))

    @classmethod
    @default_environment()
    def read(cls, path: PathLike) -> ReferenceTable:
        """A CSV or JSON table that `write` made, in this release or an earlier one.

        Parameters
        ----------
        path : path

        Returns
        -------
        ReferenceTable

        Examples
        --------
        >>> table = xs.reference_table("nb_mean", 3, cases=[(3, 0.25)])
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     table.write(path := pathlib.Path(folder, "table.csv"))
        ...     xs.ReferenceTable.read(path) == table
        True
        """
        with reading("table", path) as text:
            return cls._from_json(text) if text.startswith("{") else cls._from_csv(text)

    @classmethod
    def _from_json(cls, text: str) -> ReferenceTable:
        document = read_document("table", text)
        rows = [
            (
                x["id"],
                x["kind"],
                read_arguments(x["arguments"]),
                x["reference"] if isinstance(x["reference"], str) else tuple(x["reference"]),
            )
            for x in document["cases"]
        ]
        return cls(document["target"], document["arguments"], rows, document["dtype"])

    @classmethod
    def _from_csv(cls, text: str) -> ReferenceTable:
        # The csv module refuses a long cell. None holds a comma, or a quote of its own.
        headings, *lines = [x.split(",") for x in text.replace('"', "").splitlines() if x]
        records = [dict(zip(headings, line, strict=True)) for line in lines]
        check_version("table", int(records[0]["format"]))
        names = list(records[0])[2:-4]
        rows = [
            (
                x["id"],
                x["kind"],
                tuple([read_cell(name, x[name]) for name in names]),
                tuple(cell[1:-1].split()) if (cell := x["reference"])[0] == "[" else cell,
            )
            for x in records
        ]
        return cls(records[0]["target"], names, rows, records[0]["dtype"])


def _row(target: Target, case: Case, digits: int, invalid: bool) -> Row:
    try:
        truth = target._evaluate(target._formula, case.arguments)
        if isinstance(truth, list):
            return Row(*case, tuple([x.digits(digits) for x in truth]))
        return Row(*case, reference_text(target, truth, digits))
    except Exception as error:
        if invalid and invalidity(target, case, error):
            return Row(*case, NO_VALUE)
        if isinstance(error, ExactStatError):
            raise type(error)(f"case {case.id}: {error}") from None
        kind = DomainError if isinstance(error, ValueError) else ExactStatError
        raise kind(f"case {case.id} has no reference: {reason(error)}") from error


@default_environment()
def reference_table(
    target: str | Target,
    digits: int = DEFAULT_DIGITS,
    *,
    wrt: str | None = None,
    invalid: bool = False,
    dtype: Any = "float64",
    cases: Iterable[Any] | None = None,
    where: Callable[..., Any] | None = None,
    integers: bool | Sequence[str] = False,
    max_k: int | None = None,
) -> ReferenceTable:
    """The true results of a target's cases.

    Parameters
    ----------
    target : str or Target
    digits : int
        The significant digits of each result.
    wrt : str, optional
        An argument's name, for a table of the partial derivative by it.
    invalid : bool
        Whether to add cases outside the domain, as in `verify`. Their reference is "nan".
    cases : iterable, optional
        Tuples or mappings of arguments, in place of the target's own.
    where, integers, max_k, dtype
        Which cases to keep, as in `verify`.

    Returns
    -------
    ReferenceTable

    Examples
    --------
    >>> print(xs.reference_table("kinv", digits=10, cases=[(2, 3, 4, 5)]).text(), end="")
    id,kind,a,b,c,d,reference,target,dtype,format
    case-1,own,2,3,4,5,7.261257261e-6,kinv,float64,1
    """
    target, digits = read_target(target), read_digit_count(digits)
    selection = Inputs(target, where, integers, max_k, dtype, wrt=wrt, invalid=invalid)
    target = selection.target
    rows: dict[str, Row] = {}
    for case in selection.of(cases):
        if case.id in rows:
            raise refusal("id", case.id, "is given to two cases")
        rows[case.id] = _row(target, case, digits, selection.invalid)
    if not rows:
        raise DomainError("no case is left for the table: loosen where, integers or max_k")
    return ReferenceTable(target, target.arguments, rows.values(), selection.format.name)
