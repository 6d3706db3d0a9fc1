"""The families: each one's name and parameters, its density or pmf, and its support."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import sympy

from exactstat.arith.reading.arguments import read_real
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.algebra import Constant
from exactstat.arith.tree.functions import as_value
from exactstat.arith.tree.value import Value
from exactstat.distributions.broadcasting import LawArray
from exactstat.distributions.discrete import DiscreteDistribution
from exactstat.distributions.families.binomial import Binomial
from exactstat.distributions.families.chi_squared import ChiSquared
from exactstat.distributions.families.fisher_f import FisherF
from exactstat.distributions.families.gamma import Gamma
from exactstat.distributions.families.hypergeometric import Hypergeometric
from exactstat.distributions.families.negative_binomial import NegativeBinomial
from exactstat.distributions.families.normal import Normal
from exactstat.distributions.families.poisson import Poisson
from exactstat.distributions.families.student_t import StudentT
from exactstat.distributions.mixing.law import MixingLaw
from exactstat.distributions.quantiles.continuous import Quantile
from exactstat.symbolic.cases import first_case
from exactstat.typesetting.displays import Row
from exactstat.typesetting.notation import Style, statements
from exactstat.typesetting.printer import Printer, number_name, usual_number

_FAMILIES = [Binomial, FisherF, Gamma, Hypergeometric, NegativeBinomial, Normal, Poisson, StudentT]
KINDS: list[type] = [*_FAMILIES, LawArray]

_NAMES = {"ChiSquared": r"\chi^2", "FisherF": "F", "StudentT": "t"}
# Conventions differ on these parameters, so they are written with their names.
_NAMED = {
    ("Gamma", "rate"),
    ("Normal", "sd"),
    ("NegativeBinomial", "mean"),
    ("NegativeBinomial", "logit"),
}
# With a larger parameter, a closed form has factorials and powers that are too long to read.
_LARGEST_WRITTEN = 30
_MOST_LAWS, _LEVEL_DIGITS = 20, 12


def _name(law: Any, style: Style, subscript: str = "") -> str:
    family = type(law).__name__
    parts = [
        style.name("Q")
        if isinstance(given, MixingLaw)
        else rf"\mathrm{{{name}}} = " * ((family, name) in _NAMED) + style.number(given)
        for name, given in law.parameters.items()
    ]
    name = _NAMES.get(family, rf"\mathrm{{{family}}}")
    return rf"{name}{subscript}\left({', '.join(parts)}\right)"


def _heading(law: Any, style: Style, variable: str) -> Iterator[Row]:
    yield Row(variable, r"\sim", _name(law, style))
    for given in law.parameters.values():
        if isinstance(given, MixingLaw):
            yield from statements(given, style)


@number_name.register
def _quantile(node: Quantile, printer: Printer) -> str:
    """t_q(ν), with the q that is below it."""
    style, q = Style(None, printer.renamed), Value(node.children[0])
    decimal = q.digits(_LEVEL_DIGITS)
    is_decimal = type(q.node) is Constant and q == Value(decimal) and "e" not in decimal
    level = decimal.rstrip("0") if is_decimal else style.number(q)
    return _name(node.data[0], style, f"_{{{level}}}")


@usual_number.register
def _by_chi_squared(node: Quantile) -> Any | None:
    """Tables have the quantiles of χ², and not those of Gamma."""
    if type(law := node.data[0]) is not Gamma:
        return None
    shape, rate = law._shape_and_rate
    return (Value(Quantile((ChiSquared(2 * shape),), node.children)) / (2 * rate)).expr


def _is_readable(given: Any) -> bool:
    if isinstance(given, MixingLaw):
        return bool(given._values) and all(map(_is_readable, given._arguments()))
    numbers = as_value(read_real("a parameter", given)).expr.atoms(sympy.Rational)
    return all(abs(x) <= _LARGEST_WRITTEN and x.q <= 1000 for x in numbers)


def _support(point: str, low: Value, high: Value, is_discrete: bool, style: Style) -> str:
    first, last = style.number(low), style.number(high)
    if not is_discrete:
        return f"{first} < {point} < {last}" if high.is_finite else f"{point} > {first}"
    if high.is_finite:
        return f"{point} = {first}" + rf", \ldots, {last}" * (first != last)
    return rf"{point} = {first}, {style.number(low + 1)}, \ldots"


def _family(law: Any, style: Style) -> Iterator[Row]:
    is_discrete = isinstance(law, DiscreteDistribution)
    variable = style.name("Y" if is_discrete else "X")
    yield from _heading(law, style, variable)
    if style.digits is not None or not all(map(_is_readable, law.parameters.values())):
        return
    low, high = (as_value(end) for end in law._support())

    def formula(symbol: Any) -> Any:
        return first_case((law.pmf if is_discrete else law.pdf)(symbol))

    taken = set(map(str, formula(sympy.Dummy()).free_symbols))
    letter = next(x for x in ("ykmj" if is_discrete else "xtsw") + "z" if x not in taken)
    point = style.name(letter)
    left = f"P({variable} = {point})" if is_discrete else f"f({point})"
    yield Row(left, "=", formula(sympy.Symbol(letter)))
    if low.is_finite:
        yield Row("", "", r"\quad \text{for } " + _support(point, low, high, is_discrete, style))


for _kind in _FAMILIES:
    statements.register(_kind, _family)


@statements.register
def _array(laws: LawArray, style: Style) -> Iterator[Row]:
    flat = list(laws._laws.flat)
    if not 0 < len(flat) <= _MOST_LAWS:
        raise refusal("the number of laws", len(flat), f"a display holds from 1 to {_MOST_LAWS}")
    for i, law in enumerate(flat, 1):
        if isinstance(law, tuple(_FAMILIES)):
            letter = style.name("Y" if isinstance(law, DiscreteDistribution) else "X")
            yield from _heading(law, style, f"{{{letter}}}_{{{i}}}")
        else:
            yield from statements(law, style)
