"""Comparisons of independent Beta variables, as users call them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any, cast, overload

from gmpy2 import mpq

from exactstat.arith import bridge
from exactstat.arith.arrays.values import Values, titled
from exactstat.arith.environment import default_environment
from exactstat.arith.reading.arguments import read_real
from exactstat.arith.reading.arrays import listed
from exactstat.arith.reading.domains import read_positive
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.reading.results import deliver, deliver_all
from exactstat.arith.reading.types import Expression, Number
from exactstat.arith.tree.conditions import Condition, all_of, greater
from exactstat.arith.tree.functions import Operand
from exactstat.arith.tree.value import Value
from exactstat.beta.orders.best import best_probabilities
from exactstat.beta.orders.integral import probability_of_order
from exactstat.beta.orders.laws import Laws
from exactstat.beta.orders.losses import expected_losses
from exactstat.beta.orders.reading import read_order
from exactstat.beta.shifted import shifted_order
from exactstat.distributions.families.beta import Beta, read_beta


class LabelledValues(Values, tag="LabelledValues"):
    """Values with a label for each entry, as `prob_best` and `expected_loss` give for a dict.

    An index that is a label picks its entry. But an integer is always a position, so labels that
    are integers are reached through `to_dict`. Slices and arithmetic give plain Values.

    Examples
    --------
    >>> chances = xs.prob_best({"old": xs.Beta(2, 3), "new": xs.Beta(3, 2)})
    >>> chances.labels, chances["new"], chances[0]
    (('old', 'new'), Value(53/70), Value(17/70))
    """

    __slots__ = ("_places",)

    def __init__(self, numbers: Iterable[Any], labels: Iterable[Hashable]) -> None:
        super().__init__(numbers)
        self._places = {label: place for place, label in enumerate(labels)}

    @property
    def labels(self) -> tuple[Any, ...]:
        """The labels, in the order of the entries."""
        return tuple(self._places)

    def to_dict(self) -> dict[Any, Value]:
        """Each entry under its label.

        Returns
        -------
        dict

        Examples
        --------
        >>> xs.prob_best({10: xs.Beta(2, 3), 20: xs.Beta(3, 2)}).to_dict()
        {10: Value(17/70), 20: Value(53/70)}
        """
        return dict(zip(self._places, self, strict=True))

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, Integral):
            with suppress(KeyError, TypeError):
                index = self._places[index]
        if isinstance(index, str):
            raise KeyError(f"{index!r} is not among the labels {self.labels}")
        return super().__getitem__(index)

    def _arguments(self) -> tuple[Any, ...]:
        return list(self), self.labels


def _read_laws(laws: Any) -> tuple[list[Hashable], Laws, Condition]:
    """The labels, the shapes and their domain. The labels of a list are its indices."""
    items = list(laws.items() if hasattr(laws, "items") else enumerate(listed("laws", laws)))
    if not items:
        raise refusal("laws", laws, "must be a list or a dict of one or more Beta laws")
    shapes = [read_beta(f"laws[{label!r}]", law)._shapes for label, law in items]
    return [label for label, _ in items], shapes, all_of([law._domain for _, law in items])


def _for_each_law(laws: Any, function: Callable[[Laws], Sequence[Operand]], title: str) -> Values:
    labels, shapes, domain = _read_laws(laws)
    results = bridge.closed(deliver_all(function(shapes), (len(shapes),), domain))
    # A pandas Series may repeat a label, which then names no one entry.
    if hasattr(laws, "items") and isinstance(results, Values) and len(set(labels)) == len(labels):
        return titled(LabelledValues(list(results), labels), title)
    return cast(Values, results)


@overload
def prob_best(laws: Mapping[Any, Beta]) -> LabelledValues: ...
@overload
def prob_best(laws: Iterable[Beta]) -> Values: ...
@default_environment()
def prob_best(laws: Mapping[Any, Beta] | Iterable[Beta]) -> Values:
    """For independent variables with these Beta laws, the probability that each is the largest.

    Parameters
    ----------
    laws : list or dict of Beta

    Returns
    -------
    Values
        In the order of `laws`, and for a dict also by its labels. With symbols among the shapes, a
        list of SymPy expressions.

    Examples
    --------
    >>> xs.prob_best([xs.Beta(1, 2), xs.Beta(3, 4), xs.Beta(5, 6)])[2]
    Value(365/884)
    """
    return _for_each_law(laws, best_probabilities, "P(best)")


@overload
def expected_loss(laws: Mapping[Any, Beta]) -> LabelledValues: ...
@overload
def expected_loss(laws: Iterable[Beta]) -> Values: ...
@default_environment()
def expected_loss(laws: Mapping[Any, Beta] | Iterable[Beta]) -> Values:
    """For independent u_i with these Beta laws, E[max u - u_i]: what choosing arm i gives up.

    Parameters
    ----------
    laws : list or dict of Beta

    Returns
    -------
    Values
        In the order of `laws`, and for a dict also by its labels. With symbols among the shapes, a
        list of SymPy expressions.

    Examples
    --------
    >>> xs.expected_loss([xs.Beta(2, 3), xs.Beta(3, 2)])
    Values([17/70, 3/70])
    """
    return _for_each_law(laws, expected_losses, "Expected loss")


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
    chance = probability_of_order(shapes, read_order(order, labels))
    return cast(Value, bridge.closed(deliver(chance, domain)))


@default_environment()
def prob_less(
    first: Beta, second: Beta, margin: Number | Expression = 0, ratio: Number | Expression = 1
) -> Value:
    """P(ratio · U + margin < V), for independent variables U and V with Beta laws.

    Parameters
    ----------
    first, second : Beta
        The laws of U and of V.
    margin : number, default 0
        By how much V must be ahead. A negative one lets it be behind, as in non-inferiority.
    ratio : number, default 1
        Greater than 0. With 1.1, V must be more than 10% above U.

    Returns
    -------
    Value
        With symbols among the arguments, a SymPy expression.

    Examples
    --------
    >>> xs.prob_less(xs.Beta(2, 3), xs.Beta(3, 2))
    Value(53/70)
    >>> xs.prob_less(xs.Beta(2, 3), xs.Beta(3, 2), ratio=2)
    Value(397/1120)
    """
    first, second = read_beta("first", first), read_beta("second", second)
    shift, scale = read_real("margin", margin), read_positive("ratio", ratio)
    domain = all_of([first._domain, second._domain, greater(scale, 0)])
    if type(shift) is type(scale) is mpq and shift == 0 and scale == 1:
        return cast(Value, bridge.closed(deliver(second._exceeds(*first._shapes), domain)))
    return cast(
        Value, deliver(shifted_order(*first._shapes, *second._shapes, scale, shift), domain)
    )
