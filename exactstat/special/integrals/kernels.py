"""Beta and Gamma kernels times polynomials, and their integrals over an interval."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.limits import check_terms
from exactstat.arith.polynomials import scaled, times, with_offsets
from exactstat.arith.tree.functions import INFINITY, Real, as_node, as_real, is_whole, plain
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.reals import ONE, ZERO, add, divide, is_pole, multiply, power, settled
from exactstat.special.incomplete_beta import beta_integral
from exactstat.special.record import FUNCTIONS
from exactstat.special.unary import is_infinite

# What a term of an expansion costs, in terms of a series.
COST_OF_A_TERM = 1000
UNDER_A_ROOT = "under a power that is not whole, each factor must be positive between the limits"
DIVERGES = "the integral of one of its terms diverges"


class Line(NamedTuple):
    """sign · (u - root)."""

    root: Node
    sign: int

    def at(self, u: Real) -> Real:
        return multiply(mpq(self.sign), add(u, -as_real(self.root)))


class Kernel(NamedTuple):
    """Π line^exponent · e^(-rate·u). Its numbers are nodes, so that it can be a key.

    The `rooted` lines stood under a root, so each must be positive, whatever its exponent is now.
    """

    powers: frozenset[tuple[Line, Node]] = frozenset()
    rate: Node = as_node(0)
    rooted: frozenset[Line] = frozenset()

    @classmethod
    def of(cls, powers: Mapping[Line, Real], rate: Real = ZERO) -> Kernel:
        kept = [(line, as_node(x)) for line, x in powers.items() if not (is_whole(x) and not x)]
        return cls(frozenset(kept), as_node(rate))

    @property
    def exponents(self) -> dict[Line, Real]:
        ordered = sorted(self.powers, key=lambda item: (item[0].root.digest, item[0].sign))
        return {line: as_real(x) for line, x in ordered}

    def times(self, other: Kernel) -> Kernel:
        exponents = self.exponents
        for line, x in other.exponents.items():
            exponents[line] = add(exponents.get(line, ZERO), x)
        rate = add(as_real(self.rate), as_real(other.rate))
        return Kernel.of(exponents, rate)._replace(rooted=self.rooted | other.rooted)


def is_natural(x: Real) -> bool:
    return is_whole(x) and x >= 0


def exponential(x: Real) -> Real:
    return FUNCTIONS["exp"].value(x)


def oriented(kernel: Kernel, low: Real, high: Real) -> tuple[mpq, dict[Line, Real]]:
    """A sign and exponents, with each line positive between the limits unless its root is there."""
    if any(line.at(end) < 0 for line in kernel.rooted for end in (low, high)):
        raise DomainError(UNDER_A_ROOT)
    sign, exponents = ONE, dict[Line, Real]()
    for line, x in kernel.exponents.items():
        root, x = as_real(line.root), settled(x)
        side = 1 if root <= low else -1 if root >= high else 0
        if not side and x < 0:
            raise DomainError(f"it has a pole at {root}, between its limits")
        if side == -line.sign and is_whole(x):
            sign, line = sign * (-1) ** int(x % 2), Line(line.root, side)
        exponents[line] = add(exponents.get(line, ZERO), x)
    return sign, exponents


def expanded(exponents: Mapping[Line, Real], base: Line) -> Iterator[tuple[int, Real]]:
    """Natural powers of lines as a polynomial in the line `base`: each power, with its weight."""
    degree = int(add(*exponents.values()))
    check_terms(20 * degree * (degree + COST_OF_A_TERM), what="expanding this integrand")
    polynomial: list[Real] = [ONE]
    for line, x in exponents.items():
        sign = line.sign * base.sign
        factor = with_offsets([sign * line.at(as_real(base.root))] * int(x))
        polynomial = scaled(times(polynomial, factor), sign ** int(x))
    for n, weight in enumerate(map(plain, polynomial)):
        if not isinstance(weight, mpq) or weight:
            yield n, weight


def integral(kernel: Kernel, low: Real, high: Real) -> Real:
    """From low to high, either of which may be infinite."""
    if high <= low:
        return -integral(kernel, high, low) if high < low else ZERO
    sign, exponents = oriented(kernel, low, high)
    rate = as_real(kernel.rate)
    room = 1 if rate else 2
    kept = {line: x for line, x in exponents.items() if not is_natural(x)}
    if len(kept) > room:
        raise DomainError("its integrand is no Beta or Gamma kernel times a polynomial")
    if is_infinite(low) and is_infinite(high):
        raise DomainError(DIVERGES)
    # The highest powers stay whole too, so that few terms are left to cancel.
    for line, x in sorted(exponents.items(), key=lambda item: item[1], reverse=True):
        if len(kept) < room and not low < as_real(line.root) < high:
            kept[line] = x
    if not kept:
        kept[Line(as_node(high), -1) if is_infinite(low) else Line(as_node(low), 1)] = ZERO
    rest = {line: x for line, x in exponents.items() if line not in kept}
    (first, p), *others = kept.items()
    start, stop = sorted([first.at(low), first.at(high)])
    terms = []
    for n, weight in expanded(rest, first):
        if others:
            ((second, q),) = others
            gap = second.at(as_real(first.root))
            part = _of_two_lines(plain(p + n), q, gap, first.sign == second.sign, start, stop)
        else:
            part = _of_one_line(plain(p + n + 1), plain(first.sign * rate), start, stop)
        terms.append(multiply(weight, part))
    return multiply(sign, exponential(multiply(-rate, as_real(first.root))), add(*terms))


def _of_two_lines(p: Real, q: Real, gap: Real, alike: bool, start: Real, stop: Real) -> Real:
    """∫ t^p (gap - t)^q dt, or if the lines are `alike` ∫ t^p (gap + t)^q dt."""
    if alike and gap < 0:
        return _of_two_lines(q, p, -gap, alike, add(start, gap), add(stop, gap))
    if alike:
        # In w = t/(gap + t).
        ends = [ONE if is_infinite(t) else divide(t, add(gap, t)) for t in (start, stop)]
        shape = add(-p, -q, -ONE)
    else:
        ends, shape = [divide(t, gap) for t in (start, stop)], add(q, ONE)
    part = beta_integral(add(p, ONE), shape, *map(settled, ends))
    if not part.is_finite:
        raise DomainError(DIVERGES)
    return multiply(power(gap, add(p, q, ONE)), plain(part))


def _of_one_line(shape: Real, rate: Real, start: Real, stop: Real) -> Real:
    """∫ t^(shape-1) e^(-rate·t) dt."""
    grows = rate < 0 or (not rate and shape >= 0)
    if (not start and shape <= 0) or (stop == INFINITY and grows):
        raise DomainError(DIVERGES)
    if not rate and not shape:
        return FUNCTIONS["log"].value(divide(stop, start))
    if not rate:
        return divide(add(power(stop, shape), -power(start, shape)), shape)
    if rate > 0 and shape > 0:
        low, high = multiply(rate, start), multiply(rate, stop)
        if not start:
            name, ends = ("gamma", ()) if is_infinite(high) else ("lowergamma", (high,))
            part = FUNCTIONS[name](shape, *ends)
        else:
            upper = FUNCTIONS["uppergamma"]
            part = add(upper(shape, low), ZERO if is_infinite(high) else -upper(shape, high))
        return multiply(power(rate, -shape), part)
    if is_pole(shape):
        raise DomainError("it is an exponential integral, and no Gamma kernel")

    def from_zero(t: Real) -> Real:
        """Continued to a negative shape, which cancels between two limits."""
        if is_infinite(t):
            return multiply(power(rate, -shape), FUNCTIONS["gamma"](shape))
        series = FUNCTIONS["hyp1f1"].value(shape, add(shape, ONE), multiply(-rate, t))
        return divide(multiply(power(t, shape), series), shape)

    return add(from_zero(stop), -from_zero(start))
