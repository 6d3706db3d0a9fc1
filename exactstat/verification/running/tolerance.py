"""The two floating-point formats, and how far an answer may lie from the truth."""

from __future__ import annotations

import math
import struct
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.enclosures.rounding import exact_double
from exactstat.arith.reading.arguments import read_choice, read_real
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import Real
from exactstat.arith.tree.value import Value

_TWO = mpq(2)
# Vector and scalar routines for one elementary function may each be about two units off.
_ULPS_BETWEEN_ROUTINES = mpq(4)


def _size(x: Real) -> Real:
    return -x if x < 0 else x


def double(x: Real | float) -> float:
    return float(x) if isinstance(x, Value) else exact_double(x)


class Format(NamedTuple):
    """`least` is the smallest subnormal number, and `overflow` the first that rounds to inf."""

    name: str
    bits: int
    least: mpq
    normal: mpq
    overflow: mpq
    default_rtol: float

    @property
    def unit(self) -> float:
        """The spacing just below 1."""
        return math.ldexp(1, -self.bits)

    def nearest(self, x: Any) -> Any:
        """An int or a double, rounded to this format."""
        if self.name == "float64":
            return x
        if abs(x) >= float(self.overflow):
            return math.inf if x > 0 else -math.inf
        return type(x)(struct.unpack("f", struct.pack("f", x))[0])

    def spacing(self, x: Real) -> Real:
        """One unit in the last place at x."""
        if _size(x) < self.normal:
            return self.least
        if isinstance(x, Value):
            return Value(2) ** (math.floor(abs(x).log() / Value(2).log()) + 1 - self.bits)
        exponent = x.numerator.bit_length() - x.denominator.bit_length()
        return _TWO ** (exponent + (abs(x) >= _TWO**exponent) - self.bits)


def _format(name: str, bits: int, top: int, default_rtol: float) -> Format:
    normal = _TWO ** (2 - top)
    overflow = _TWO**top - _TWO ** (top - bits - 1)
    return Format(name, bits, normal * _TWO ** (1 - bits), normal, overflow, default_rtol)


FORMATS = {
    x.name: x for x in (_format("float64", 53, 1024, 1e-12), _format("float32", 24, 128, 1e-5))
}


def read_format(dtype: Any) -> Format:
    name = "float64" if dtype is float else getattr(dtype, "__name__", str(dtype))
    return FORMATS[read_choice("dtype", name, list(FORMATS))]


class Tolerance(NamedTuple):
    """A relative error of `limit`, or with `in_ulps` that many units in the last place.

    An answer that fails by that measure still passes within a distance of `atol`.
    """

    format: Format
    limit: mpq
    in_ulps: bool
    atol: mpq = mpq(0)

    @property
    def relative(self) -> float:
        """About the relative error that it allows."""
        return float(self.limit) * (2 * self.format.unit if self.in_ulps else 1)

    @property
    def digits(self) -> int:
        """Enough digits of the truth that the verdict is seldom in doubt."""
        return max(22, 8 + self.limit.denominator.num_digits() - self.limit.numerator.num_digits())

    def allowed(self, truth: Real, near: Real) -> Real:
        """The largest distance from the truth, which is about `near`."""
        return self.limit * (self.format.spacing(near) if self.in_ulps else _size(truth))

    def _is_subnormal(self, answer: Real, near: Real) -> bool:
        """Whether the answer has only the few bits that the format has at so small a truth."""
        if isinstance(answer, Value) or _size(near) >= self.format.normal:
            return False
        return (answer / self.format.least).is_integer()

    def accepts(self, answer: Real, truth: Real, near: Real) -> bool:
        format = self.format
        if answer * near <= 0:
            return not answer and _size(truth) < format.least
        if isinstance(near, Value) and self._is_subnormal(answer, near):
            # Beside the answer this truth is all but 0, and to subtract it would look like a tie.
            return _size(answer) <= format.least * (self.limit if self.in_ulps else 1)
        # The sign of the gap is never asked for: no enclosure settles it where the gap is 0.
        gap, allowed = answer - truth, self.allowed(truth, near)
        if self._is_subnormal(answer, near):
            if not self.in_ulps:
                return -allowed < gap + format.least and gap - format.least < allowed
        elif self.in_ulps and _size(near) < format.normal:
            # A number from a wider format gets no share of the subnormals' coarseness.
            allowed = allowed * _size(truth) / format.normal
        return -allowed <= gap <= allowed

    def is_within_atol(self, answer: Real, truth: Real) -> bool:
        # Beside the answer the truth may be all but 0, and to subtract it would look like a tie.
        return bool(self.atol) and answer - self.atol <= truth <= answer + self.atol

    def are_alike(self, one: Real | float, other: Real | float) -> bool:
        """Whether two answers differ by no more than the tolerance, or in their last bits."""
        if isinstance(one, float) or isinstance(other, float):  # NaN or an infinity
            return repr(one) == repr(other)
        last_bits = Tolerance(self.format, _ULPS_BETWEEN_ROUTINES, True)
        return (
            one == other
            or any(x.accepts(one, other, other) for x in (self, last_bits))
            or self.is_within_atol(one, other)
        )

    def errors(self, answer: Real, near: Real) -> tuple[Real | float, Real | float]:
        """The relative error and the error in ulps, which may be past the range of doubles."""
        if isinstance(near, Value) and answer and self._is_subnormal(answer, near):
            units = _size(answer) / self.format.least
            return 0.0 if units == 1 and answer * near > 0 else _size(answer / near - 1), units
        gap = _size(answer - near)
        if not near:
            return (math.inf, math.inf) if gap else (0.0, 0.0)
        rounded = self._is_subnormal(answer, near) and gap < self.format.least
        return 0.0 if rounded else gap / _size(near), gap / self.format.spacing(near)

    def covers_quantile(self, k: int) -> bool:
        """Whether a quantile is so large that rounding errors alone move it by many steps."""
        return k >= round(1 / self.format.default_rtol)


def read_tolerance(rtol: Any, ulps: Any, dtype: Any, atol: Any = 0) -> Tolerance:
    format = read_format(dtype)
    if ulps is not None and rtol is not None:
        raise refusal("ulps", ulps, "cannot be given together with rtol")
    name, given = ("ulps", ulps) if ulps is not None else ("rtol", rtol)
    limit = read_real(name, format.default_rtol if given is None else given, position=True)
    top = 1 if ulps is None else 2 ** (format.bits - 1)
    if not isinstance(limit, mpq) or not 0 <= limit < top:
        raise refusal(name, given, f"must be at least 0 and below {top:,}")
    distance = read_real("atol", 0 if atol is None else atol, position=True)
    if not isinstance(distance, mpq) or not 0 <= distance < format.overflow:
        raise refusal("atol", atol, f"must be at least 0, and in the range of {format.name}")
    return Tolerance(format, limit, ulps is not None, distance)
