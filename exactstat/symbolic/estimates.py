"""A formula at many points at once, in arrays of doubles with proven bounds.

NaN marks each point that is outside a function's domain, or that has no useful bound. It spreads
through every step, so at any other point the formula is sure to have a value.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import sympy

from exactstat.arith import doubles
from exactstat.arith.balls import ONE, Ball, ball_of, normal
from exactstat.arith.double_gammas import log_gamma
from exactstat.arith.doubles import Doubles
from exactstat.arith.enclosure import Imprecise
from exactstat.arith.errors import ExactStatError
from exactstat.arith.functions import Real, as_node, as_value
from exactstat.arith.tables import BLOCK
from exactstat.symbolic.functions import HeldPower
from exactstat.symbolic.parts import is_variable, upward
from exactstat.symbolic.trees import Walk

# The product of two numbers within 2^±this, and its rounding error, neither overflow nor underflow.
_RANGE = 400
_WHOLE_POWERS = range(1, 17)


class Estimate(NamedTuple):
    """factor·e^log, so that a ratio of Γ factors needs one exponential and cannot overflow."""

    factor: Ball = ONE
    log: Ball | None = None

    def doubles(self) -> Doubles:
        factor = self.factor.as_doubles()
        return factor if self.log is None else doubles.multiplied(self.log.exp(), factor)

    def plain(self) -> Ball:
        return self.factor if self.log is None else _ranged(normal(*self.doubles().in_units(0)))


def _ranged(x: Ball) -> Ball:
    """NaN unless the size is in range and the sign is sure, with many bits to spare."""
    size = np.abs(x.high)
    usable = (size < 2.0**_RANGE) & (size > 2.0**-_RANGE) & (x.error < size * 2.0**-40)
    return x if np.all(usable) else x.where(usable, Ball(np.nan))


def _add(*terms: Estimate) -> Estimate:
    return Estimate(_ranged(reduce(Ball.plus, map(Estimate.plain, terms))))


def _multiply(*factors: Estimate) -> Estimate:
    plain = [x.factor for x in factors if x.factor is not ONE] or [ONE]
    logs = [x.log for x in factors if x.log is not None]
    product = reduce(lambda x, y: _ranged(x.times(y)), plain)
    return Estimate(product, reduce(Ball.plus, logs) if logs else None)


def _inverse(x: Estimate) -> Estimate:
    return Estimate(ONE if x.factor is ONE else x.factor.reciprocal(), x.log and x.log.negated())


def _logarithm(x: Estimate) -> Ball:
    if x.factor is ONE and x.log is not None:
        return x.log
    of_factor = x.factor.log()
    return of_factor if x.log is None else of_factor.plus(x.log)


def _power(base: Estimate, exponent: Estimate) -> Estimate:
    y = exponent.plain()
    if isinstance(y.high, float) and not (y.low or y.error) and abs(y.high) in _WHOLE_POWERS:
        return _multiply(*[base if y.high > 0 else _inverse(base)] * int(abs(y.high)))
    return Estimate(ONE, _ranged(_logarithm(base)).times(y))


def _gamma(x: Estimate) -> Estimate:
    high, low, error = x.plain()
    log, divisor = log_gamma(Ball(np.atleast_1d(np.where(high > 0, high, np.nan)), low, error))
    return Estimate(ONE if divisor is ONE else _ranged(divisor.reciprocal()), log)


def _factorial(x: Estimate) -> Estimate:
    return _gamma(_add(x, Estimate()))


def _over(x: Estimate, *divisors: Estimate) -> Estimate:
    return _multiply(x, *map(_inverse, divisors))


def _binomial(n: Estimate, k: Estimate) -> Estimate:
    rest = Estimate(_ranged(n.plain().minus(k.plain()).plus(ONE)))
    return _over(_factorial(n), _factorial(k), _gamma(rest))


_OPERATIONS: dict[tuple[type, int], Callable[..., Estimate]] = {
    (sympy.Pow, 2): _power,
    (HeldPower, 2): _power,
    (sympy.exp, 1): lambda x: Estimate(ONE, x.plain()),
    (sympy.log, 1): lambda x: Estimate(_ranged(_logarithm(x))),
    (sympy.gamma, 1): _gamma,
    (sympy.loggamma, 1): lambda x: Estimate(_ranged(_logarithm(_gamma(x)))),
    (sympy.factorial, 1): _factorial,
    (sympy.beta, 2): lambda a, b: _over(_multiply(_gamma(a), _gamma(b)), _gamma(_add(a, b))),
    (sympy.binomial, 2): _binomial,
    (sympy.RisingFactorial, 2): lambda x, k: _over(_gamma(_add(x, k)), _gamma(x)),
}


def _constant(x: Real) -> Estimate | None:
    enclosure = as_node(x).enclosure(120) if as_value(x).is_finite else None
    if enclosure is None or abs(enclosure.magnitude) > _RANGE:
        return None
    return Estimate(_ranged(ball_of(enclosure)))


def _operation(x: Any) -> Callable[..., Estimate] | None:
    return _add if x.is_Add else _multiply if x.is_Mul else _OPERATIONS.get((type(x), len(x.args)))


@np.errstate(all="ignore")
def estimate(
    walk: Walk, root: Any, fixed: Mapping[Any, Real], arrays: Mapping[Any, Any]
) -> Doubles | None:
    """The formula where its symbols are `fixed` or have flat `arrays`; None if it cannot say."""

    def varies(x: Any) -> bool:
        return not walk.structure.free(x).isdisjoint(arrays)

    steps, done = [], {}
    for x, parts in upward(root, lambda x: x.args if varies(x) and _operation(x) else ()):
        if parts or (is_variable(x) and varies(x)):
            steps.append((x, parts))
            continue
        try:
            constant = None if varies(x) else _constant(walk.number(x, fixed))
        except (Imprecise, ExactStatError):
            return None
        if constant is None:
            return None
        done[id(x)] = constant
    blocks = []
    for start in range(0, len(next(iter(arrays.values()))), BLOCK):
        for x, parts in steps:
            if operation := _operation(x):
                done[id(x)] = operation(*[done[id(part)] for part in parts])
            else:
                done[id(x)] = Estimate(_ranged(Ball(arrays[x][start : start + BLOCK])))
        blocks.append(done[id(root)].doubles())
    return doubles.joined(blocks)
