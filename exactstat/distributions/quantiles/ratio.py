"""A quantile of V/U, for independent Beta variables. Enclosed tails on its two sides prove it.

The search is by secants, in t = log x and the logarithm of the tail. It starts from the cumulants
of log V - log U, so large shapes, whose tails cost the most, need the fewest steps.
"""

from __future__ import annotations

import math
from contextlib import suppress
from fractions import Fraction
from statistics import NormalDist

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, enclose_fraction, hull
from exactstat.arith.errors import TooLarge
from exactstat.arith.tree.algebra import constant
from exactstat.arith.tree.functions import Real, as_node, as_real, as_value, is_whole
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.beta.shifted import shifted_order
from exactstat.distributions.families.beta import Beta

_SPARE_BITS, _MOST_STEPS = 12, 200
# The panels of a tail at e^t grow in number as t does.
_FARTHEST = 700
_LEAST_SHAPE, _MOST_SHAPE = 1e-20, 1e24
# A quantile is recognised as a fraction if it is this short, and the shapes' sum this small.
_RECOGNISED_BITS, _RECOGNISED_SHAPES = 24, 200


def _rounded(x: Real, bits: int) -> mpq:
    return as_node(x).enclosure(bits).bounds()[0]


class RatioQuantile(Node, tag="ratio-quantile"):
    """The x with P(V/U <= x) = q. The children are U's shapes, V's shapes, and q <= 1/2."""

    __slots__ = ()

    def is_plainly_positive(self) -> bool:
        return True

    def notation(self) -> str:
        return "x_q"

    def _excess(self, x: mpq) -> Value:
        """P(V/U <= x)/q."""
        alpha, beta, gamma, delta, q = map(as_real, self.children)
        return as_value(shifted_order(gamma, delta, alpha, beta, 1 / x, mpq(0))) / q

    def _guess(self) -> tuple[float, float]:
        """t by the Cornish-Fisher expansion, and the slope there of the tail's logarithm."""
        from scipy.special import polygamma

        a, b, c, d, q = (float(Value(x)) for x in self.children)
        if not all(_LEAST_SHAPE < x < _MOST_SHAPE for x in (a, b, c, d)):
            raise TooLarge("the shapes are too extreme for a quantile of a ratio")
        mean, variance, third, fourth = (
            float(polygamma(n, c) - polygamma(n, c + d))
            - (-1) ** n * float(polygamma(n, a) - polygamma(n, a + b))
            for n in range(4)
        )
        # Where both rates are very near 1, the differences above lose their digits.
        variance = max(variance, b / (a * (a + b)) + d / (c * (c + d)))
        normal, spread = NormalDist(), math.sqrt(variance)
        z, skewness, kurtosis = normal.inv_cdf(q), third / spread**3, fourth / variance**2
        shift = skewness * (z * z - 1) / 6
        shift += kurtosis * (z**3 - 3 * z) / 24 - skewness**2 * (2 * z**3 - 5 * z) / 36
        return mean + spread * (z + min(max(shift, -2), 2)), normal.pdf(z) / (q * spread)

    def enclose(self, bits: int) -> Enclosure:
        work, nudge = bits + _SPARE_BITS, mpq(1, 2**bits)
        t, slope = map(mpq, self._guess())
        # The nearest t and x that are proven to be below the quantile (False) and above it (True).
        ends: dict[bool, tuple[mpq, mpq]] = {}
        last: tuple[mpq, mpq] | None = None
        for _ in range(_MOST_STEPS):
            if abs(t) > _FARTHEST:
                raise TooLarge(f"this quantile of a ratio is beyond e^±{_FARTHEST}")
            x = _rounded(Value(t).exp(), work)
            low, high = self._excess(x).log().node.enclosure(work).bounds()
            if low <= 0 <= high:
                if high - low > slope * nudge:
                    work += work // 2
                t += nudge if False in ends else -nudge
                continue
            is_above = low > 0
            ends[is_above] = t, x
            if len(ends) == 2 and ends[True][0] - ends[False][0] <= 4 * nudge:
                return hull([enclose_fraction(end, work) for _, end in ends.values()], work)
            if (
                last is not None
                and t != last[0]
                and (secant := (low - last[1]) / (t - last[0])) > 0
            ):
                slope = secant
            last, reach = (t, low), 4 + abs(t)
            # It aims just past the root, so that the last two points lie on its two sides.
            t += min(max(-low / slope, -reach), reach) + (-nudge if is_above else nudge)
            t = _rounded(t, work + _SPARE_BITS)
            if len(ends) == 2 and not ends[False][0] < t < ends[True][0]:
                t = (ends[False][0] + ends[True][0]) / 2
        raise TooLarge(f"this quantile of a ratio is not found in {_MOST_STEPS} steps")

    def definition(self) -> Node | None:
        """The simplest fraction near it, if its tail is exactly q."""
        shapes = [as_real(x) for x in self.children[:4]]
        if not all(map(is_whole, shapes)) or sum(shapes) > _RECOGNISED_SHAPES:
            return None
        with suppress(Imprecise):
            low, high = self.enclosure(3 * _RECOGNISED_BITS).bounds()
            near = Fraction(int(low.numerator), int(low.denominator))
            x = mpq(*near.limit_denominator(2**_RECOGNISED_BITS).as_integer_ratio())
            if low <= x <= high and self._excess(x).rational() == 1:
                return constant(x)
        return None


def ratio_interval(first: Beta, second: Beta, level: mpq) -> tuple[Value, Value]:
    """The equal-tailed interval of V/U. Its upper end is the reciprocal of U/V's lower one."""
    low, inverse = (
        Value(RatioQuantile((), tuple(map(as_node, (*u._shapes, *v._shapes, (1 - level) / 2)))))
        for u, v in ((first, second), (second, first))
    )
    return low, 1 / inverse
