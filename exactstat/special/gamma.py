"""Γ, and the functions that are products of it. The nodes that enclose it are in `arith`.

A pole above the line is an error, and one below it gives 0, as in SymPy.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

import gmpy2
from gmpy2 import mpq

from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.reading.domains import POSITIVE, REAL
from exactstat.arith.tree import reals
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import (
    Real,
    add_all,
    as_value,
    gamma_ratio,
    is_whole,
    plain,
    power,
)
from exactstat.special.polygamma import digamma
from exactstat.special.record import Function, Show, call_latex

if TYPE_CHECKING:
    from exactstat.arith.arrays.estimates import Estimate

_ONE = mpq(1)


class _OfGammas(Function):
    def derivative(self, which: int, *numbers: Real) -> Real:
        """Each Γ(x)^n adds n ψ(x) times the slope of x to the logarithmic derivative."""
        moved = [x + _ONE if i == which else x for i, x in enumerate(numbers)]
        here, there = (cast(Description, self.description(*xs)) for xs in (numbers, moved))
        pairs = zip(here.all_gammas(), there.all_gammas(), strict=True)
        terms = [n * slope * digamma(x) for (x, n), (y, _) in pairs if (slope := plain(y - x))]
        return self(*numbers) * add_all(terms)


class Gamma(_OfGammas, name="gamma"):
    arguments, is_one_gamma = {"x": REAL}, True

    def description(self, x: Any) -> Description:
        return Description([(x, 1)])


class Factorial(_OfGammas, name="factorial"):
    arguments, is_one_gamma = {"n": REAL}, True

    def description(self, n: Any) -> Description:
        return Description([(n + 1, 1)])


class LogGamma(Function, name="loggamma"):
    arguments, target = {"x": POSITIVE}, "gammaln"

    def value(self, x: Real) -> Real:
        return plain(as_value(reals.gamma(x)).log())

    def estimate(self, x: Estimate) -> Estimate:
        return x.gamma().log()

    def derivative(self, which: int, x: Real) -> Real:
        return digamma(x)

    def second_routes(self, x: mpq) -> dict[str, Real]:
        """Legendre's duplication formula, which takes Γ at other arguments."""
        halves = gamma_ratio([x / 2, (x + 1) / 2], [mpq(1, 2)]) * power(2, x - 1)
        return {"duplication": halves.log()}


class Beta(_OfGammas, name="beta"):
    # SymPy writes B(a, a) with one argument.
    arguments, optional = {"a": REAL, "b": REAL}, 1

    def description(self, a: Any, b: Any = None) -> Description:
        b = a if b is None else b
        return Description([(a, 1), (b, 1), (a + b, -1)])

    def latex(self, show: Show, *shapes: Any) -> str:
        return call_latex("B", show, shapes[0], shapes[-1])


class RisingFactorial(_OfGammas, name="RisingFactorial"):
    arguments, spellings = {"x": REAL, "k": REAL}, ("rf", "RisingFactorial")

    def description(self, x: Any, k: Any) -> Description:
        return Description(risings=[(x, k, 1)])

    def latex(self, show: Show, x: Any, k: Any) -> str:
        return rf"\left({show(x)}\right)_{{{show(k)}}}"


class FallingFactorial(_OfGammas, name="FallingFactorial"):
    arguments, spellings = {"x": REAL, "k": REAL}, ("ff", "FallingFactorial")
    needs_brackets = True

    def description(self, x: Any, k: Any) -> Description:
        return Description(risings=[(x - k + 1, k, 1)])

    def latex(self, show: Show, x: Any, k: Any) -> str:
        return rf"{{{show(x, True)}}}^{{\underline{{{show(k)}}}}}"


class Binomial(_OfGammas, name="binomial"):
    """n(n - 1)…(n - k + 1)/k! for a whole k, 0 for k = -1, -2, …, and else a ratio of Γ."""

    arguments = {"n": REAL, "k": REAL}

    def description(self, n: Any, k: Any) -> Description:
        return Description([(k + 1, -1)], [(n - k + 1, k, 1)])

    def value(self, n: Real, k: Real) -> Real:
        if is_whole(k := reals.settled(k)):
            if k < 0:
                return mpq(0)
            if is_whole(n) and k * height(n) <= 4 * reals.EAGER_BITS:
                return mpq(gmpy2.comb(n.numerator, k.numerator))
        return super().value(n, k)

    def on_columns(self, tops: list[mpq], bottoms: list[mpq]) -> list[mpq] | None:
        if not all(map(mpq.is_integer, tops + bottoms)) or min(bottoms) < 0:
            return None
        n, k = ([x.numerator for x in column] for column in (tops, bottoms))
        if max(k) * (max(map(abs, n)).bit_length() + 1) > reals.EAGER_BITS:
            return None
        return list(map(mpq, map(gmpy2.comb, n, k)))
