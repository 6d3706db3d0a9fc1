"""The families: each one's name and parameters, its density or pmf, and its support."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import sympy

from exactstat.arith.reading.arguments import read_real
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import as_value
from exactstat.distributions.broadcasting import LawArray
from exactstat.distributions.discrete import DiscreteDistribution
from exactstat.distributions.families.binomial import Binomial
from exactstat.distributions.families.fisher_f import FisherF
from exactstat.distributions.families.gamma import Gamma
from exactstat.distributions.families.hypergeometric import Hypergeometric
from exactstat.distributions.families.negative_binomial import NegativeBinomial
from exactstat.distributions.families.normal import Normal
from exactstat.distributions.families.poisson import Poisson
from exactstat.distributions.families.student_t import StudentT
from exactstat.distributions.mixing.law import MixingLaw
from exactstat.special.with_exp import tree
from exactstat.typesetting.displays import Row
from exactstat.typesetting.notation import Style, statements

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
_MOST_LAWS = 20


def _heading(law: Any, style: Style, variable: str) -> Iterator[Row]:
    family, parts, mixing = type(law).__name__, [], None
    for name, given in law.parameters.items():
        if isinstance(given, MixingLaw):
            parts.append(style.name("Q"))
            mixing = given
        else:
            parts.append(
                rf"\mathrm{{{name}}} = " * ((family, name) in _NAMED) + style.number(given)
            )
    name = _NAMES.get(family, rf"\mathrm{{{family}}}")
    yield Row(variable, r"\sim", rf"{name}\left({', '.join(parts)}\right)")
    if mixing is not None:
        yield from statements(mixing, style)


def _is_readable(given: Any) -> bool:
    if isinstance(given, MixingLaw):
        return bool(given._values) and all(map(_is_readable, given._arguments()))
    numbers = as_value(read_real("a parameter", given)).expr.atoms(sympy.Rational)
    return all(abs(x) <= _LARGEST_WRITTEN and x.q <= 1000 for x in numbers)


def _family(law: Any, style: Style) -> Iterator[Row]:
    is_discrete = isinstance(law, DiscreteDistribution)
    variable = style.name("Y" if is_discrete else "X")
    yield from _heading(law, style, variable)
    if style.digits is not None or not all(map(_is_readable, law.parameters.values())):
        return
    low, high = (as_value(end) for end in law._support())

    def formula(symbol: Any) -> Any:
        x = read_real("x", symbol, infinite=True)
        return (law._mass(x - low) if is_discrete else tree(law._density(x))).expr

    taken = set(map(str, formula(sympy.Dummy()).free_symbols))
    letter = next(x for x in ("ykmj" if is_discrete else "xtsw") + "z" if x not in taken)
    point = style.name(letter)
    left = f"P({variable} = {point})" if is_discrete else f"f({point})"
    yield Row(left, "=", formula(sympy.Symbol(letter)))
    if low.is_finite:
        ends = [style.number(low), point, *[style.number(high) for _ in range(high.is_finite)]]
        yield Row("", "", r"\quad \text{for } " + r" \leq ".join(ends))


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
