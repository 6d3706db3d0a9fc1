"""ψ = Γ'/Γ and its derivatives."""

from __future__ import annotations

import math
from typing import Any

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import ONE, Enclosure, Imprecise, total, within
from exactstat.arith.enclosures.hypergeometric import height
from exactstat.arith.enclosures.rational_gammas import stirling_coefficients
from exactstat.arith.limits import check_fraction, check_terms
from exactstat.arith.reading.domains import NO_POLE, WHOLE
from exactstat.arith.tree.functions import Real, as_node, as_real, floor
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.special.record import FUNCTIONS, Function, Show, call_latex

# So many whole steps are written out in a closed form, so that ψ(x + 1) - ψ(x) is seen to be 1/x.
_SHORT_REACH = 1000


def _by_stirling(n: int, x: Enclosure, bits: int) -> Enclosure:
    """ψ^(n)(x), from the (n + 1)-th derivative of Stirling's series for log Γ.

    That series is a Laplace transform of a function whose Taylor remainders have one sign and are
    below the next term. So for x > 0 each derivative, too, is off by less than its next term.
    A small x is first moved up, by ψ^(n)(x) = ψ^(n)(x + 1) - (-1)^n n!/x^(n+1).
    """
    # Beyond ±2^64 the steps are none or too many, and x may be too long to write out.
    unit = max(x.magnitude - 64, 0)
    steps = max(bits // 2 + n + 2 - int(x.on_grid(unit).low), 0)
    check_terms(20 * (steps + bits) * (n + 1).bit_length() + (bits // 12) ** 2, bits, "ψ")
    terms, whole = [], math.factorial(n)
    for _ in range(steps):
        terms.append(x.power(-n - 1, bits).scaled(mpz(whole), mpz(1), bits))
        x = total([x, ONE], bits)
    inverse = x.reciprocal(bits)
    square, scale = inverse.times(inverse, bits), inverse.power(n, bits) if n else ONE
    if n:
        terms.append(scale.scaled(mpz(whole), mpz(n), bits))
    else:
        terms.append(via_mpfr.log(x, bits).negated())
    terms.append(scale.times(inverse, bits).scaled(mpz(whole), mpz(2), bits))
    least = terms[-1].magnitude - bits
    for k, (above, below) in enumerate(stirling_coefficients(), 1):
        scale = scale.times(square, bits)
        term = scale.scaled(above * math.perm(2 * k + n - 1, n + 1), below, bits)
        if term.magnitude < least or k > bits:
            break
        terms.append(term)
    result = total([*terms, within(term.magnitude)], bits)
    return result if n % 2 else result.negated()


class Polygamma(Function, name="polygamma"):
    """ψ^(n)(x). SymPy writes ψ(x) as polygamma(0, x)."""

    arguments = {"n": WHOLE, "x": NO_POLE}

    def enclose(self, bits: int, n: Node, x: Node) -> Enclosure:
        order, around = int(as_real(n)), x.enclosure(bits + 16)
        if order or abs(around.magnitude) > 10**6:
            check_terms(order**2, what="ψ of this order")
            return _by_stirling(order, around, bits + 16)
        # ψ rises between its poles.
        low, high = around.bounds()
        if low <= 0 and math.ceil(low) <= high:
            raise Imprecise
        return via_mpfr.monotone("digamma", around, bits)

    def closed_form(self, n: mpq, x: Real) -> Real | None:
        """At the x in (0, 1] that is whole steps away."""
        if not isinstance(x, mpq) or not 0 < abs(steps := -floor(-x) - 1) <= _SHORT_REACH:
            return None
        check_fraction(abs(steps) * int(n + 1) * height(abs(x) + 1))
        start = x - steps
        between = sum([(start + i) ** -int(n + 1) for i in range(min(steps, 0), max(steps, 0))])
        sign = (-1) ** int(n) * (1 if steps > 0 else -1)
        return self.call(n, start) + mpq(sign * math.factorial(int(n)) * between)

    def derivative(self, which: int, n: Real, x: Real) -> Real | None:
        return self(n + 1, x) if which else None

    def latex(self, show: Show, n: Any, x: Any) -> str:
        return call_latex(r"\psi" if n == 0 else rf"\psi^{{({show(n)})}}", show, x)


class Digamma(Function, name="digamma"):
    arguments, target = {"x": NO_POLE}, "digamma"

    def value(self, x: Real) -> Real:
        return FUNCTIONS["polygamma"].call(0, x)

    def derivative(self, which: int, x: Real) -> Real:
        return FUNCTIONS["polygamma"](mpq(1), x)

    def latex(self, show: Show, x: Any) -> str:
        return call_latex(r"\psi", show, x)

    def second_routes(self, x: mpq) -> dict[str, Real]:
        return {"Stirling's series": Value(_ByStirling((), (as_node(x),)))}


class _ByStirling(Node, tag="digamma-by-stirling"):
    __slots__ = ()

    def enclose(self, bits: int) -> Enclosure:
        return _by_stirling(0, self.children[0].enclosure(bits), bits)


digamma = FUNCTIONS["digamma"]
