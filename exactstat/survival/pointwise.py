"""Oh's own estimator, which treats each time by itself."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, overload

from gmpy2 import mpq

from exactstat.arith.arrays.values import Values
from exactstat.arith.environment import default_environment
from exactstat.arith.reading.arguments import required
from exactstat.arith.reading.arrays import is_array, listed
from exactstat.arith.reading.domains import read_positive
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.reading.results import elementwise
from exactstat.arith.reading.types import Number, Numbers
from exactstat.arith.tree.conditions import domain_of, restricted
from exactstat.arith.tree.functions import Real, is_symbolic
from exactstat.arith.tree.value import Value
from exactstat.beta.integral import ordered_integral
from exactstat.beta.shapes import Shapes
from exactstat.survival.cell import Pair, pair_mean
from exactstat.survival.measure import BaseMeasure
from exactstat.survival.times import read_time, read_times

_PRIOR_RULE = "must be two pairs of weights, such as ((1, 1), (1, 1)), or BaseMeasures"


def _two(name: str, given: Any) -> list[Any]:
    if len(entries := listed(name, given)) != 2:
        raise refusal(name, given, _PRIOR_RULE)
    return entries


def _shapes_at(name: str, sample: Any, prior_name: str, prior: Any) -> Callable[[Real], Pair]:
    """One group's α and β as a function of t: its weight after t, and up to t."""
    import numpy as np

    times, places = read_times(name, sample)
    running = np.bincount(places + 1, minlength=1).cumsum()
    fixed = None
    if not isinstance(prior, BaseMeasure):
        weights = enumerate(_two(prior_name, prior))
        fixed = [read_positive(f"{prior_name}[{j}]", weight) for j, weight in weights]

    def shapes(t: Real) -> Pair:
        before, after = fixed or prior._of_cells([t])
        ended = int(running[times.count_up_to(t)])
        domain = domain_of(before, after)
        return required(after + (len(places) - ended), domain), required(before + ended, domain)

    return shapes


def _estimate(shapes: Shapes, which: int) -> Real:
    """F̂ for `which` = 0, and Ĝ for 1."""
    alpha, beta, gamma, delta = shapes
    # With no weight after t, u is 0. With none up to t, v is 1. The other is then unrestricted.
    if any(isinstance(x, mpq) and not x for x in (alpha, delta)):
        return delta / (gamma + delta) if which else beta / (alpha + beta)
    integral = ordered_integral(shapes)
    if is_symbolic(*shapes):
        return ordered_integral(shapes.moved(2 * which + 1, mpq(1))) / integral
    return 1 - pair_mean(shapes, which, integral)


@overload
def pointwise_cdf(
    shorter: Numbers, longer: Numbers, t: Number, prior: Any = ...
) -> tuple[Value, Value]: ...
@overload
def pointwise_cdf(
    shorter: Numbers, longer: Numbers, t: Numbers, prior: Any = ...
) -> tuple[Values, Values]: ...
@default_environment()
def pointwise_cdf(shorter: Numbers, longer: Numbers, t: Any, prior: Any = ((1, 1), (1, 1))) -> Any:
    """Oh's (F̂(t), Ĝ(t)): the posterior means of two distribution functions, given F(t) >= G(t).

    As functions of t they need not obey the uniform order. The curves of `ordered_survival` do.

    Parameters
    ----------
    shorter, longer : array
        Two uncensored samples.
    t : number or array
    prior : two pairs, BaseMeasure, or two BaseMeasures
        Each group's weights up to t and after it.

    Returns
    -------
    two Values, or for an array two arrays of Values

    Examples
    --------
    >>> xs.pointwise_cdf([], [], 1)
    (Value(2/3), Value(1/3))
    >>> xs.pointwise_cdf([1, 2, 4], [3, 5], [2, 4])[0]
    Values([39/62, 5/6])
    """
    priors = [prior] * 2 if isinstance(prior, BaseMeasure) else _two("prior", prior)
    first = _shapes_at("shorter", shorter, "prior[0]", priors[0])
    second = _shapes_at("longer", longer, "prior[1]", priors[1])
    if is_array(t) and iter(t) is t:
        t = listed("t", t)  # it is read twice

    def at(which: int, given: Any) -> Real:
        time = read_time("t", given)
        shapes = Shapes(*first(time), *second(time))
        return restricted(_estimate(shapes, which), domain_of(*shapes))

    return tuple(elementwise(partial(at, which), t=t) for which in (0, 1))
