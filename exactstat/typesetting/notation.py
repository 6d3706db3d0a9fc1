"""Laws, distributions and fits, in the notation of the two works."""

from __future__ import annotations

from collections.abc import Iterator
from functools import singledispatch
from textwrap import wrap
from typing import Any

import sympy

from exactstat.arith.reading.arguments import read_real
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.reading.results import held
from exactstat.arith.tree.functions import as_value, is_symbolic, is_whole
from exactstat.arith.tree.value import Value
from exactstat.distributions.families.beta import Beta
from exactstat.distributions.mixing.density import Density
from exactstat.distributions.mixing.discrete import Discrete
from exactstat.distributions.mixing.law import MixingLaw
from exactstat.distributions.mixing.mixture import Composite, Mixture
from exactstat.distributions.mixing.moments import Moments
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.mnb.distribution import MNB
from exactstat.mnb.fits.results import NPMLE, BetaFit, Fit
from exactstat.mnb.posterior import Posterior, PosteriorMoments
from exactstat.symbolic.cases import first_case
from exactstat.typesetting.displays import (
    Row,
    Symbols,
    decimal_latex,
    display,
    number_latex,
    one_line,
)
from exactstat.typesetting.grids import booktabs, refuse_labels
from exactstat.typesetting.printer import Printer
from exactstat.typesetting.text import text_latex
from exactstat.typesetting.widths import width

Table = tuple[list[str], list[list[str]]]

KINDS: list[type] = [MixingLaw, MNB, Fit]
# An estimate is shown as a decimal, of this many digits unless others are asked for.
FIT_DIGITS = 6
_WIDEST_PARAMETER = 180.0
_LETTERS_A_LINE = 45


class Style:
    """How numbers and letters are written."""

    def __init__(self, digits: int | None, symbols: Symbols) -> None:
        self.digits, self.symbols, self.name = digits, symbols, Printer(symbols).name
        self.equals = "=" if digits is None else r"\approx"

    def for_estimates(self) -> Style:
        return Style(FIT_DIGITS if self.digits is None else self.digits, self.symbols)

    def number(self, given: Any) -> str:
        """A parameter. A whole number stays one, and a fraction too wide for a line is rounded."""
        x = read_real("a parameter", given, infinite=True)
        text = one_line(number_latex(held(x), None if is_whole(x) else self.digits), self.symbols)
        if width(text) > _WIDEST_PARAMETER and not is_symbolic(x):
            return rf"({{\approx}}{decimal_latex(as_value(x).digits(FIT_DIGITS * 3))})"
        return text

    def weighted(self, terms: list[tuple[Any, str]]) -> str:
        def factor(weight: Any) -> str:
            text = self.number(weight)
            return rf"\left({text}\right)" if " + " in text or "- " in text else text

        return " + ".join(rf"{factor(weight)}\,{name}" for weight, name in terms)


@singledispatch
def statements(thing: Any, style: Style) -> Iterator[Row]:
    """What a display says of an object."""
    return _law(thing, style, style.name("Q"))


@singledispatch
def table(thing: Any, style: Style) -> Table:
    """The headings and rows of an object's table."""
    raise refusal("env", "tabular", f"is for tables and fits, and not for a {type(thing).__name__}")


def object_latex(
    thing: Any,
    digits: int | None = None,
    env: str | None = None,
    symbols: Symbols = None,
    *,
    headings: Any = None,
    labels: Any = None,
) -> str:
    refuse_labels(headings, labels)
    style = Style(digits, symbols)
    if env == "tabular":
        return booktabs(*table(thing, style))
    return display(statements(thing, style), env, symbols)


def _law(law: Any, style: Style, q: str) -> Iterator[Row]:
    number = style.number
    if isinstance(law, Beta):
        shapes = rf"\mathrm{{Beta}}\left({number(law.alpha)}, {number(law.beta)}\right)"
        yield Row(q, style.equals, shapes)
    elif isinstance(law, PointMass):
        yield Row(q, style.equals, rf"\delta\left({number(law.p)}\right)")
    elif isinstance(law, Discrete):
        masses = [rf"\delta\left({number(atom)}\right)" for atom in law.atoms]
        yield Row(q, style.equals, style.weighted(list(zip(law.weights, masses, strict=True))))
    elif isinstance(law, Density):
        yield Row(rf"\frac{{d{q}}}{{d{style.name(law._variable.name)}}}", "=", law._expression)
    elif isinstance(law, Mixture):
        names = [f"{{{q}}}_{{{i + 1}}}" for i in range(len(law._components))]
        parts = list(zip(law._components, names, strict=True))
        yield Row(q, style.equals, style.weighted([(w, name) for (w, _), name in parts]))
        for (_, part), name in parts:
            yield from _law(part, style, name)
    elif isinstance(law, Posterior | PosteriorMoments):
        prior, seen, u = f"{{{q}}}_{{0}}", law._seen, style.name("u")
        outcome = rf"\text{{failures}} {'=' if seen.event else '>'} {number(held(seen.k))}"
        given = rf"{u}, {style.name('r')} = {number(held(seen.r))}"
        yield Row(f"d{q}({u})", r"\propto", rf"P({outcome} \mid {given}) \, d{prior}({u})")
        yield from _law(law._prior, style, prior)
    elif isinstance(law, Moments):
        yield _moments(law, style, "" if q == style.name("Q") else f"({q})")
    else:
        raise refusal("thing", law, "has no notation")


def _moments(law: Moments, style: Style, owner: str) -> Row:
    letter, given = style.name("lambda"), law._given
    if callable(given):
        formula = sympy.sympify(law.moment(sympy.Symbol("k", integer=True, nonnegative=True)))
        if not formula.has(sympy.Indexed):
            return Row(f"{letter}_{{{style.name('k')}}}{owner}", "=", formula)
    listed = map(style.number, law.moment(range(5)) if callable(given) else given)
    sequence = ", ".join([*listed, *[r"\ldots"] * callable(given)])
    return Row(f"{letter}{owner}", style.equals, rf"\left({sequence}\right)")


@statements.register
def _distribution(d: MNB, style: Style) -> Iterator[Row]:
    trials = d.count == "trials"
    taken = set(map(str, d._mass(read_real("k", sympy.Dummy())).expr.free_symbols))
    letter = next(x for x in "ynmxlz" if x not in taken)
    y, r = sympy.Symbol(letter, integer=True), as_value(d._r).expr
    failures = y - r if trials else y
    u, q = style.name("u"), style.name("Q")
    upper, lower, first, second = (
        one_line(x, style.symbols) for x in (failures + r - 1, r - 1 if trials else y, r, failures)
    )
    power = u if r == 1 else f"{u}^{{{first}}}"
    integral = rf"\int_0^1 {power} (1 - {u})^{{{second}}} \, d{q}({u})"
    choices = "" if r == 1 else rf"\binom{{{upper}}}{{{lower}}} "
    event = f"P({style.name('Y')} = {style.name(letter)})"
    yield Row(event, "=", choices + integral)
    if style.digits is None and not isinstance(d.mixing, Composite):
        yield Row("", "=", first_case(d.pmf(y)))
    support = r"\text{for } " + one_line(y >= (r if trials else 0), style.symbols)
    yield Row("", "", rf"\quad {support}")
    yield from _law(d.mixing, style, q)


def _float_latex(x: float, digits: int) -> str:
    return decimal_latex(Value(x).digits(digits))


def _estimates(fit: BetaFit, style: Style) -> list[list[str]]:
    return [
        [rf"\hat{{{style.name(name)}}}", style.number(x), _float_latex(error, 3)]
        for name, x, error in fit._estimates()
    ]


@statements.register
def _fit(fit: Fit, style: Style) -> Iterator[Row]:
    style = style.for_estimates()
    q = style.name("Q")
    estimate = rf"\hat{{{q}}}"
    yield from _law(fit.mixing, style, estimate)
    r = style.name("r")
    if fit._r_is_estimated:
        yield Row(rf"\hat{{{r}}}", r"\approx", number_latex(fit.r, style.digits))
    if isinstance(fit, BetaFit):
        for name, _, error in _estimates(fit, style):
            yield Row(rf"\operatorname{{se}}({name})", r"\approx", error)
    if not fit._r_is_estimated:
        yield Row(r, "=", Style(None, style.symbols).number(fit.r))
    yield Row(rf"\ell({estimate})", r"\approx", number_latex(fit.loglik, style.digits))
    if isinstance(fit, NPMLE):
        # The gap's own decimal is the bound, so it is not rounded again.
        gap = decimal_latex(repr(fit.gap).replace("e-0", "e-"))
        yield Row(rf"\max_{{{q}}} \ell({q})", r"\leq", rf"\ell({estimate}) + {gap}")
    for line in wrap(getattr(fit, "note", ""), _LETTERS_A_LINE):
        yield Row("", "", rf"\text{{{text_latex(line)}}}")


@table.register
def _atoms(law: Discrete, style: Style) -> Table:
    rows = [list(map(style.number, row)) for row in zip(law.atoms, law.weights, strict=True)]
    return [r"\text{Atom}", r"\text{Weight}"], rows


@table.register
def _fit_table(fit: Fit, style: Style) -> Table:
    style, law = style.for_estimates(), fit.mixing
    if isinstance(fit, BetaFit) and (rows := _estimates(fit, style)):
        if isinstance(law, PointMass):
            rows.insert(0, [rf"\hat{{{style.name('p')}}}", style.number(law.p), ""])
        return ["", r"\text{Estimate}", r"\text{Standard error}"], rows
    return table(Discrete({law.p: 1}) if isinstance(law, PointMass) else law, style)
