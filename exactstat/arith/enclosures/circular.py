"""The circular and hyperbolic functions: MPFR's, and identities where its exponents run out."""

from __future__ import annotations

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import ONE, Enclosure, Imprecise, total, within
from exactstat.arith.limits import check_limit

# Up to 2^this, e^x is well within MPFR's range.
_MODERATE = 20


def _doubled(x: Enclosure, times: int = 1) -> Enclosure:
    return x._replace(exponent=x.exponent + times)


def _circular(function: str, x: Enclosure, bits: int) -> Enclosure:
    if x.low > 0 or x.high < 0:
        # To know the angle at all, x is needed down to its units.
        size = x.exponent + min(x.low.bit_length(), x.high.bit_length())
        check_limit("guard_digits", size * 3 // 10, "an angle so large")
    elif x.magnitude > 0:
        raise Imprecise
    return via_mpfr.with_slope(function, x, 0, bits)


def sin(x: Enclosure, bits: int) -> Enclosure:
    return via_mpfr.near_identity("sin", x, bits) if x.magnitude < 0 else _circular("sin", x, bits)


def cos(x: Enclosure, bits: int) -> Enclosure:
    if x.magnitude < -bits:
        return total([ONE, within(2 * x.magnitude)], bits)
    return _circular("cos", x, bits)


def tan(x: Enclosure, bits: int) -> Enclosure:
    if x.magnitude <= 0:
        return via_mpfr.near_identity("tan", x, bits)
    return sin(x, bits).times(cos(x, bits).reciprocal(bits), bits)


def quarter_turn_less(angle: Enclosure, bits: int) -> Enclosure:
    """π/2 - angle."""
    return total([_doubled(via_mpfr.pi(bits), -1), angle.negated()], bits)


def asin(x: Enclosure, bits: int) -> Enclosure:
    """For x well inside (-1, 1)."""
    if x.magnitude > 0:
        raise Imprecise
    return via_mpfr.near_identity("asin", x, bits)


def acos_near_one(gap: Enclosure, bits: int) -> Enclosure:
    """acos(1 - gap) = 2 asin √(gap/2)."""
    return _doubled(asin(_doubled(gap, -1).square_root(bits), bits))


def atan(x: Enclosure, bits: int) -> Enclosure:
    if x.magnitude <= _MODERATE:
        return via_mpfr.near_identity("atan", x, bits)
    if x.high < 0:
        return atan(x.negated(), bits).negated()
    inverse = x.reciprocal(bits)
    if inverse.magnitude > _MODERATE:
        raise Imprecise
    return quarter_turn_less(atan(inverse, bits), bits)


def expm1(x: Enclosure, bits: int) -> Enclosure:
    if x.magnitude <= _MODERATE:
        return via_mpfr.near_identity("expm1", x, bits)
    return total([via_mpfr.exp(x, bits), ONE.negated()], bits)


def sinh(x: Enclosure, bits: int) -> Enclosure:
    if x.magnitude <= _MODERATE:
        return via_mpfr.near_identity("sinh", x, bits)
    rise = via_mpfr.exp(x, bits)
    return _doubled(total([rise, rise.reciprocal(bits).negated()], bits), -1)


def cosh(x: Enclosure, bits: int) -> Enclosure:
    rise = via_mpfr.exp(x, bits)
    return _doubled(total([rise, rise.reciprocal(bits)], bits), -1)


def tanh(x: Enclosure, bits: int) -> Enclosure:
    if x.magnitude <= _MODERATE:
        return via_mpfr.near_identity("tanh", x, bits)
    if x.high < 0:
        return tanh(x.negated(), bits).negated()
    if not x.is_tight(0):
        raise Imprecise
    return total([ONE, within(-(1 << min(x.magnitude - 2, 60)))], bits)  # 1 - tanh x < 2^-x


def asinh(x: Enclosure, bits: int) -> Enclosure:
    if x.magnitude <= max(bits, _MODERATE):
        return via_mpfr.near_identity("asinh", x, bits)
    if x.high < 0:
        return asinh(x.negated(), bits).negated()
    # It lies between log 2x and log 2x + 1/x².
    error = within(2 * x.reciprocal(bits).magnitude)
    return total([via_mpfr.log(_doubled(x), bits), error], bits)


def acosh(gap: Enclosure, bits: int) -> Enclosure:
    """acosh(1 + gap) = 2 asinh √(gap/2)."""
    return _doubled(asinh(_doubled(gap, -1).square_root(bits), bits))


def atanh(x: Enclosure, gap: Enclosure, bits: int) -> Enclosure:
    """log(1 + 2x/gap)/2, for gap = 1 - x."""
    return _doubled(via_mpfr.log1p(_doubled(x).times(gap.reciprocal(bits), bits), bits), -1)
