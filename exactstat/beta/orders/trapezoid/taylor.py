"""A Beta law's density f and distribution function F along an even grid in t = logit u.

Each step sums a Taylor series, so its cost does not depend on the size of the shapes.
`docs/proofs-orders.md` derives the precisions and the error of a step, under "The trapezoid rule".
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple, cast

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures.enclosure import ONE, Enclosure, Imprecise, total
from exactstat.arith.enclosures.hypergeometric import log2
from exactstat.arith.tree.functions import beta_function
from exactstat.beta.orders.estimates import dyadic_odds, level_crossing, logit_betas
from exactstat.beta.orders.laws import kernel
from exactstat.beta.orders.series import Scaled, added, sum_below
from exactstat.special.incomplete_beta import beta_cdf

# Where the log density moves by more than this in half a step, f and F are worked out directly.
_STEEPEST = 24
# With more bits, GMP's products are quicker than Python's.
_LONG_INTEGERS = 200


class Grid:
    """The points with the odds first·(1 + step)^k, for k < size. The step is at most 1/8.

    `x` holds, in units of 2^-fine, the middle of each step, from the one before the first point.
    """

    def __init__(self, first: mpq, step: mpq, size: int, largest: mpq, bits: int) -> None:
        self.step, self.size, self.bits = step, size, bits
        # In these units an error in x, even times α + β, is below the units of any Taylor series.
        self.fine = fine = (
            _taylor_bits(bits, _STEEPEST) + int(64 * size * (largest + 1)).bit_length()
        )
        middle = first * (1 + step / 2) / (1 + step)
        exponent = middle.numerator.bit_length() - middle.denominator.bit_length() - fine - 2
        odds = int(middle / mpq(2) ** exponent)
        above, below = int(step.numerator + step.denominator), int(step.denominator)
        self.odds: list[Scaled] = []
        self.x: list[int] = []
        for _ in range(size + 1):
            self.odds.append((odds, exponent))
            one = 1 << min(max(-exponent, 0), 3 * fine)
            self.x.append((odds << fine) // (odds + one))
            odds = odds * above // below
            if odds >> fine + 4:
                odds, exponent = odds >> 1, exponent + 1

    def point(self, k: int) -> mpq:
        """A short x, at which any f and F are within a relative 2^-bits of those at point k."""
        odds, exponent = self.odds[k + 1]
        spare = _taylor_bits(self.bits, _STEEPEST) - self.bits
        short = (odds >> spare) * mpq(2) ** (exponent + spare) / (1 + self.step / 2)
        return short / (1 + short)


def _taylor_bits(bits: int, steepness: int) -> int:
    return bits + 6 * steepness + 12 + bits.bit_length()


def _taylor(u: int, du: int, v: int, dv: int, work: int, small: int) -> tuple[int, int, int]:
    """φ(-1), φ(1) and the mean of φ between them.

    φ(z) = Σ c_n z^n, where c_0 = 1 and (n+1) c_{n+1} = (u - n du) c_n - (v + n dv) c_{n-1}.
    """
    if work > _LONG_INTEGERS:
        u, du, v, dv = cast(list[int], [mpz(x) for x in (u, du, v, dv)])
    even = evens = mean = 1 << work
    odd, odds, n, least = 0, 0, 1, -small
    while not (least < even < small and least < odd < small):
        odd = (u * even - v * odd >> work) // n
        u -= du
        v += dv
        even = (u * odd - v * even >> work) // (n + 1)
        u -= du
        v += dv
        n += 2
        odds += odd
        evens += even
        mean += even // n
    return int(evens - odds), int(evens + odds), int(mean)


class Tabulation(NamedTuple):
    """f and F at each point, within a relative error·2^-bits. f stops where F has reached 1."""

    density: list[Scaled]
    mass: list[Scaled]
    error: int


def enclose_scaled(x: Scaled, error: int, bits: int) -> Enclosure:
    """The numbers whose logarithm is within ε = error·2^-bits of x's. For ε < 1/4, e^ε < 1 + 2ε."""
    if error >> bits - 2:
        raise Imprecise
    radius = (2 * x[0] * error >> bits) + 1
    return Enclosure(mpz(x[0] - radius), mpz(x[0] + radius), x[1])


def _low_end(x: Enclosure, bits: int) -> tuple[Scaled, int]:
    """The lower end, and the relative width in units of 2^-bits, plus 1 for `Grid.point`."""
    if x.low <= 0:
        raise Imprecise
    return (int(x.low), x.exponent), int((x.high - x.low << bits) // x.low) + 2


def _mass_by_steps(alpha: mpq, beta: mpq, x: mpq, bits: int) -> Enclosure | None:
    """F(x) below the mean, by steps up from a point where F is too small to matter."""
    (law,), odds, steps = logit_betas([(alpha, beta)]), x / (1 - x), bits // 3 + 8
    t = log2(odds) * math.log(2)
    length = t - level_crossing(law.log_drop, t, -law.laplace_sd, (bits + 8) * math.log(2))
    if not 0 < length < steps / 9:
        return None
    step = dyadic_odds(math.log(math.expm1(length / steps)), 6)
    first = odds / (1 + step) ** steps
    grid = Grid(first, step, steps + 1, alpha + beta, bits + (4 * steps).bit_length())
    # The steps start from a bound on F, which is then taken off again.
    bound = tail_above(beta, alpha, 1 - grid.point(0))
    _, masses, error = tabulate(alpha, beta, grid, grid.size, (int(bound.high), bound.exponent))
    excess = Enclosure(-bound.high, mpz(0), bound.exponent)
    return total([enclose_scaled(masses[-1], error, grid.bits), excess], bits)


def _mass(alpha: mpq, beta: mpq, x: mpq, density: Enclosure, bits: int) -> Enclosure:
    if (below := sum_below(alpha, beta, x, bits)) is not None:
        return density.times(below, bits)
    if (alpha + beta) * x > alpha:
        return total([ONE, _mass(beta, alpha, 1 - x, density, bits).negated()], bits)
    return _mass_by_steps(alpha, beta, x, bits) or beta_cdf(alpha, beta, x).node.enclosure(bits)


@lru_cache(maxsize=64)
def _scale(alpha: mpq, beta: mpq, bits: int) -> Enclosure:
    return beta_function(alpha, beta).node.enclosure(bits).reciprocal(bits)


def _density(alpha: mpq, beta: mpq, x: mpq, bits: int) -> Enclosure:
    return kernel(alpha, beta, x, bits).times(_scale(alpha, beta, bits), bits)


def tail_above(alpha: mpq, beta: mpq, x: mpq) -> Enclosure:
    """Twice f/|(log f)'|, which bounds 1 - F at x, and at the point that x stands for."""
    gradient = (alpha + beta) * x - alpha
    if gradient <= 0:
        raise Imprecise
    return _density(alpha, beta, x, 20).scaled(2 * gradient.denominator, gradient.numerator, 20)


def tabulate(
    alpha: mpq, beta: mpq, grid: Grid, needed: int, start: Scaled | None = None
) -> Tabulation:
    """f is given at the first `needed` points at least. F may be given another `start`."""
    bits, fine, step = grid.bits, grid.fine, grid.step
    epsilon = step / (2 + step)
    # The factors of the recurrence, in fixed point: ε(α - 1), ε(α + β), ε, ε²β and ε².
    eps_alpha, eps_total, eps, eps2_beta, eps2 = (
        int(epsilon * c * (1 << fine))
        for c in (alpha - 1, alpha + beta, 1, epsilon * beta, epsilon)
    )
    top, halvings = int(step.numerator), step.denominator.bit_length() - 1
    ratio = top + (1 << halvings)
    densities: list[Scaled] = []
    masses: list[Scaled] = []
    restart, error, last = True, 0, None
    u = eps_alpha - (eps_total * grid.x[0] >> fine)
    for k, x in enumerate(grid.x[1:]):
        if restart:
            point = grid.point(k)
            density = _density(alpha, beta, point, bits + 4)
            (f, exponent), own = _low_end(density, bits)
        if k >= needed:
            # What lies above is at most f/|(log f)'|, and ε (log f)' is below u + ε.
            falling = (-u - eps >> fine - bits) - 1
            if falling > 0 and exponent + f.bit_length() + 2 * bits < falling.bit_length():
                masses += [(1, 0)] * (grid.size - k)
                return Tabulation(densities, masses, error + 1)
        if start is not None and restart:
            if k:
                raise Imprecise
            mass, error = start, own
        elif restart:
            mass, other = _low_end(_mass(alpha, beta, point, density, bits + 4), bits)
            error = max(error, own, other)
        densities.append((f, exponent))
        masses.append(mass)
        u, v = eps_alpha - (eps_total * x >> fine), eps2_beta * x >> fine
        steepness = (abs(u) + v >> fine) + 1
        restart = steepness > _STEEPEST
        if restart:
            continue
        work = _taylor_bits(bits, steepness)
        cut = fine - work
        recurrence = (
            u >> cut,
            eps + (eps * x >> fine) >> cut,
            v >> cut,
            eps2 * x >> fine + cut,
        )
        if recurrence != last:  # far out in a long tail, every step is the same
            last = recurrence
            begin, end, mean = _taylor(*recurrence, work, 1 << work - bits - 4 * steepness - 6)
        room = work + 2 * steepness + 4
        f, exponent = (f << room) // begin, exponent - room - halvings
        mass = added(mass, (f * mean * top, exponent), bits)
        f *= end * ratio
        excess = f.bit_length() - bits - 2
        f, exponent, error = f >> excess, exponent + excess, error + 3
    return Tabulation(densities, masses, error)
