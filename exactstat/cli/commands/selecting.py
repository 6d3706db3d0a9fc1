"""The options that `table` and `verify` share: which target, which cases, and to what tolerance."""

from __future__ import annotations

import math
import operator
import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import click

from exactstat.arith.enclosures.rounding import exact_double
from exactstat.arith.errors import DomainError
from exactstat.arith.reading.numbers import refusal
from exactstat.cli.files.columns import Columns, Source
from exactstat.cli.output import together

if TYPE_CHECKING:
    from exactstat.verification.cases import Argument, Number
    from exactstat.verification.target import Target

FILE = click.Path(dir_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

_RELATIONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
_CONDITION = re.compile(rf"\s*(\w+)\s*({'|'.join(_RELATIONS)})\s*(\S+)\s*")
_DOMAIN = re.compile(r"\s*(\w+)\s*=\s*((?i:whole)\s*:)?([^=]*?[^.])\.\.([^.].*)")
_IMPORTED = re.compile(r".+:[\w.]+")
_WORD = re.compile(r"[\w.-]*")


tolerance_options = together(
    click.option("--rtol", metavar="X", help="The relative error allowed [1e-12; float32 1e-5]."),
    click.option("--ulps", metavar="N", help="Or the error allowed in units in the last place."),
)


selects_target = together(
    click.option(
        "--domain",
        multiple=True,
        metavar="X=LOW..HIGH",
        help="Of each variable of a formula, in order: x=0..inf, or n=whole:1..100.",
    ),
    click.option("--wrt", metavar="NAME", help="The partial derivative in this argument."),
)


def _end(text: str) -> float:
    above, slash, below = text.replace("oo", "inf").partition("/")
    return float(above) / float(below if slash else 1)


def _whole_numbers(text: str, low: float, high: float) -> range:
    from exactstat.verification.cases import LARGEST_INT

    low, high = (math.copysign(LARGEST_INT, x) if math.isinf(x) else x for x in (low, high))
    if math.ceil(low) > high or max(-low, high) >= 2**53:
        rule = f"must hold whole numbers, none past 2**53 - 1, and inf means {LARGEST_INT} here"
        raise refusal("--domain", text, rule)
    return range(math.ceil(low), math.floor(high) + 1)


def _domains(texts: Sequence[str]) -> dict[str, Any]:
    domains: dict[str, Any] = {}
    for text in texts:
        rule = "must be as in x=0..inf, or for whole numbers n=whole:1..100"
        if not (match := _DOMAIN.fullmatch(text.replace("\N{MINUS SIGN}", "-"))):
            raise refusal("--domain", text, rule)
        name, whole, *ends = match.groups()
        try:
            low, high = map(_end, ends)
        except (ValueError, ZeroDivisionError):
            raise refusal("--domain", text, rule) from None
        if name in domains or not low < high:
            raise refusal("--domain", text, "must come once for a name, with the lower end first")
        domains[name] = _whole_numbers(text, low, high) if whole else (low, high)
    return domains


def _imported(text: str) -> Any:
    from exactstat.verification.running.isolation import _load
    from exactstat.verification.target import Target, reason

    try:
        with redirect_stdout(sys.stderr):  # what a module prints is no part of a table
            found = _load(*text.rsplit(":", 1))
    except (Exception, SystemExit) as error:
        why = reason(error) if isinstance(error, Exception) else "it exits on import"
        raise refusal("TARGET", text, f"cannot be imported: {why}") from None
    if not isinstance(found, Target):
        raise refusal("TARGET", text, f"must be an exactstat.Target, not a {type(found).__name__}")
    return found


def named_target(text: str, domain: Sequence[str], wrt: str | None) -> Target:
    """A built-in target, a formula, or a user's own as module:name."""
    from exactstat.verification.catalogue import read_target, targets
    from exactstat.verification.formula import NAME
    from exactstat.verification.target import WRT, Target

    is_imported = bool(_IMPORTED.fullmatch(text))
    if domain and (is_imported or text in targets):
        raise click.UsageError(f"--domain is for a formula, which {text} is not")
    target: Target
    if is_imported:
        target = _imported(text)
    elif not domain and (_WORD.fullmatch(text.partition(WRT)[0]) or NAME.fullmatch(text)):
        target = read_target(text)
    elif not domain:
        raise click.UsageError("a formula needs a --domain for each variable, as in x=-inf..inf")
    else:
        target = Target.from_formula(text, **_domains(domain))
    return target if wrt is None else target._derivative(wrt)


def _largest_k(context: click.Context, option: click.Parameter, k: float | None) -> float | None:
    if k is not None and not k >= 0:
        raise click.BadParameter(f"{k} must be at least 0")
    return int(k) if k is not None and k.is_integer() else k


def _encoding(context: click.Context, option: click.Parameter, name: str) -> str:
    try:
        b"?".decode(name, errors="replace")
    except (LookupError, UnicodeError):
        raise click.BadParameter(f"{name!r} is not a text encoding, as cp1252 is") from None
    return name


selects_cases = together(
    click.option(
        "--dtype", type=click.Choice(["float64", "float32"]), default="float64", help="[float64]"
    ),
    click.option("--cases", type=EXISTING_FILE, help="Your own cases, a column for each argument."),
    click.option("--random", type=click.IntRange(min=1), metavar="N", help="Draw N fresh cases."),
    click.option(
        "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="For --random."
    ),
    click.option("--where", multiple=True, metavar="TEST", help="As in 'alpha >= 1'; repeat it."),
    click.option("--integers", is_flag=True, help="Only cases whose shapes are all whole."),
    click.option("--integer", multiple=True, metavar="NAME", help="Only cases where it is whole."),
    click.option(
        "--max-k",
        type=float,
        callback=_largest_k,
        metavar="K",
        help="The largest k or quantile. Above 2000, or inf, it adds cases.",
    ),
    click.option("--drop-missing", is_flag=True, help="Leave out rows of --cases with a gap."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark of --cases."),
    click.option(
        "--encoding",
        default="utf-8",
        callback=_encoding,
        metavar="NAME",
        help="Of the tables that are read, if not UTF-8.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, if several fit."),
)


class _Table(Columns):
    def arguments(self, name: str) -> list[Argument]:
        """Ints, doubles and lists of them, of either sign."""
        from exactstat.verification.running.numerals import list_words, respelled

        unsigned, _ = self._number_reader(name)

        def number(word: str) -> Number:
            word = respelled(word)
            size = unsigned(re.sub(r"^-(?![-+])", "", word))
            exact = -size if word.startswith("-") else size
            # 3 and 3,000 are ints, and 3.0 and 3e3 are floats.
            if word.lstrip("+-").isdigit() or re.sub(r"[-+.,'’ ]", "", word) == str(size):
                return int(exact)
            if math.isinf(double := exact_double(exact)):
                raise DomainError("is too large for a double")
            return double

        def argument(cell: str) -> Argument:
            words = list_words(cell)
            return number(cell) if words is None else tuple(map(number, words))

        return self.parsed(name, argument)


class Reading(NamedTuple):
    """The options that settle how a table is read."""

    encoding: str = "utf-8"
    sheet: str | None = None
    decimal: str | None = None
    drop_missing: bool = False

    def columns(self, file: BinaryIO, names: Sequence[str]) -> _Table:
        source = Source(file, event_value=(), censored_value=(), label_case=None, **self._asdict())
        return _Table(source, names)


def _where(target: Target, conditions: Sequence[str]) -> Callable[..., bool]:
    from exactstat.verification.cases import read_cell

    tests = []
    for condition in conditions:
        match = _CONDITION.fullmatch(condition)
        if not match or match[1] not in target.arguments:
            rule = (
                f"must compare one of {', '.join(target.arguments)} with a number, as in 'r <= 10'"
            )
            raise refusal("--where", condition, rule)
        bound = read_cell("the number in --where", match[3].strip("[]"))
        tests.append((match[1], _RELATIONS[match[2]], bound))

    def holds(**given: Any) -> bool:
        lists = {name: x if isinstance(x, list) else [x] for name, x in given.items()}
        return all(relation(x, bound) for name, relation, bound in tests for x in lists[name])

    return holds


def _own_cases(target: Target, path: Path, reading: Reading) -> list[dict[str, Any]]:
    with path.open("rb") as file:
        columns = reading.columns(file, target.arguments)
    if reading.drop_missing:
        for note in columns.notes:
            click.echo(note.text, err=True)
    table: dict[str, list[Any]] = {name: columns.arguments(name) for name in target.arguments}
    for name in filter(columns.has, ("id", "kind")):
        table[name] = columns.cells(name, as_labels=name == "kind")
    for id, count in Counter(table.get("id", ())).items():
        if count > 1:
            raise columns.refusal("id", table["id"].index(id), "is given to several cases")
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def chosen(
    target: Target,
    dtype: str,
    cases: Path | None,
    random: int | None,
    seed: int,
    where: Sequence[str],
    integers: bool,
    integer: Sequence[str],
    max_k: float | None,
    **reading: Any,
) -> dict[str, Any]:
    """The options of `selects_cases`, as the library takes them."""
    if seed and not random:
        raise click.UsageError("--seed needs --random: the default cases are always the same")
    if cases and random:
        raise click.UsageError("--cases and --random cannot be used together")
    whole = [*integer, *[x for x in target.arguments if integers and x not in target._fractional]]
    return {
        "dtype": dtype,
        "cases": _own_cases(target, cases, Reading(**reading))
        if cases
        else random and target.random_cases(random, seed),
        "where": _where(target, where) if where else None,
        "integers": whole,
        "max_k": max_k,
    }
