"""Comparisons of independent Beta variables, as users call them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, cast

from exactstat.arith.arrays.values import Values
from exactstat.arith.environment import default_environment
from exactstat.arith.reading.arrays import listed
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.reading.results import deliver, deliver_all
from exactstat.arith.tree.conditions import Condition, all_of
from exactstat.arith.tree.value import Value
from exactstat.beta.orders.best import best_probabilities
from exactstat.beta.orders.integral import probability_of_order
from exactstat.beta.orders.laws import Laws
from exactstat.beta.orders.reading import read_order
from exactstat.distributions.beta import Beta, read_beta


def _read_laws(laws: Any) -> tuple[list[Hashable], Laws, Condition]:
    """The labels, the shapes and their domain. The labels of a list are its indices."""
    items = list(laws.items() if hasattr(laws, "items") else enumerate(listed("laws", laws)))
    if not items:
        raise refusal("laws", laws, "must be a list or a dict of one or more Beta laws")
    shapes = [read_beta(f"laws[{label!r}]", law)._shapes for label, law in items]
    return [label for label, _ in items], shapes, all_of([law._domain for _, law in items])


@default_environment()
def prob_best(laws: Mapping[Any, Beta] | Iterable[Beta]) -> Values:
    """For independent variables with these Beta laws, the probability that each is the largest.

    Parameters
    ----------
    laws : list or dict of Beta

    Returns
    -------
    Values
        In the order of `laws`. With symbols among the shapes, a list of SymPy expressions.

    Examples
    --------
    >>> xs.prob_best([xs.Beta(1, 2), xs.Beta(3, 4), xs.Beta(5, 6)])[2]
    Value(365/884)
    """
    _, shapes, domain = _read_laws(laws)
    return cast(Values, deliver_all(best_probabilities(shapes), (len(shapes),), domain))


@default_environment()
def prob_ordered(
    laws: Mapping[Any, Beta] | Iterable[Beta], order: str | Iterable[Iterable[Hashable]]
) -> Value:
    """The probability that independent variables with these Beta laws obey a partial order.

    Parameters
    ----------
    laws : dict or list of Beta
        The laws by their labels. The labels of a list are its indices.
    order : str or list of pairs
        A text such as "a < b < c" or "a < b, a < c", or (lower, higher) pairs of labels. A law that
        it does not name is left free.

    Returns
    -------
    Value
        With symbols among the shapes, a SymPy expression.

    Examples
    --------
    >>> xs.prob_ordered({"a": xs.Beta(1, 2), "b": xs.Beta(1, 1), "c": xs.Beta(2, 1)}, "a < b < c")
    Value(11/30)
    """
    labels, shapes, domain = _read_laws(laws)
    return cast(Value, deliver(probability_of_order(shapes, read_order(order, labels)), domain))


@default_environment()
def prob_less(first: Beta, second: Beta) -> Value:
    """P(U < V), for independent variables U and V with Beta laws.

    Parameters
    ----------
    first, second : Beta
        The laws of U and of V.

    Returns
    -------
    Value
        With symbols among the shapes, a SymPy expression.

    Examples
    --------
    >>> xs.prob_less(xs.Beta(2, 3), xs.Beta(3, 2))
    Value(53/70)
    """
    first, second = read_beta("first", first), read_beta("second", second)
    domain = all_of([first._domain, second._domain])
    return cast(Value, deliver(second._exceeds(*first._shapes), domain))
