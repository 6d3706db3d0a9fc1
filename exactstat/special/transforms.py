"""The Laplace transforms inside the incomplete Gammas and ζ, whose derivatives have fixed signs.

Each is what is left of its function once the elementary factors are taken out, and so
`partials.py` can bracket its derivatives.
"""

from __future__ import annotations

from gmpy2 import mpq

from exactstat.arith.reading.domains import POSITIVE, REAL
from exactstat.arith.tree.functions import PI, Real, is_symbolic, plain, power
from exactstat.special.record import FUNCTIONS, Function

_ONE, _HALF = mpq(1), mpq(1, 2)


class ScaledLowerGamma(Function, name="scaled_lowergamma"):
    """γ(a, x)/x^a, the integral of u^(a-1) e^(-xu) from 0 to 1."""

    arguments = {"a": POSITIVE, "x": POSITIVE}
    spellings, has_monotone_partials = (), True
    unscaled = "lowergamma"

    def value(self, a: Real, x: Real) -> Real:
        return FUNCTIONS[self.unscaled](a, x) * power(x, -a)

    def derivative(self, which: int, a: Real, x: Real) -> Real | None:
        return -self(a + 1, x) if which else None

    def times_power(self, a: Real, x: Real) -> Real:
        return power(x, a) * self.call(a, x)


class ScaledUpperGamma(ScaledLowerGamma, name="scaled_uppergamma"):
    """Γ(a, x)/x^a, the same integral from 1 on."""

    unscaled = "uppergamma"

    def growth(self, which: int, *numbers: mpq) -> int:
        return -1 if which else 1


def _first_terms(s: Real, a: Real) -> Real:
    return power(a, 1 - s) / (s - 1) + power(a, -s) / 2


class ZetaRemainder(Function, name="zeta_remainder"):
    """The integral of w(t) (1 + t/a)^(-s-2) over t > 0, where 2w = {t} - {t}² is not negative.

    It is the remainder in the Euler-Maclaurin formula for ζ(s, a), for s > -1. Its derivatives in s
    are not monotone in a, which must therefore be rational.
    """

    arguments = {"s": REAL, "a": POSITIVE}
    spellings, has_monotone_partials = (), True

    def value(self, s: Real, a: Real) -> Real:
        if not (is_symbolic(s) or s):
            # Binet's function, by Lerch's formula for the derivative of ζ at 0.
            log = FUNCTIONS["log"]
            return a * a * (FUNCTIONS["loggamma"](a) - (a - _HALF) * log(a) + a - log(2 * PI) / 2)
        rest = FUNCTIONS["zeta"](s, a) - _first_terms(s, a)
        return plain(rest * power(a, s + 2) / (s * (s + 1)))


def zeta_by_its_remainder(s: Real, a: Real = _ONE) -> Real:
    remainder = FUNCTIONS["zeta_remainder"].call(s, a)
    return _first_terms(s, a) + s * (s + 1) * power(a, -s - 2) * remainder
