"""Values: a sequence of Value that is worked out as one table."""

from __future__ import annotations

import operator
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeVar, overload

from exactstat.arith import bridge
from exactstat.arith.arrays.tables import Listed, Table, check_table
from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, total
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError, ExactStatError
from exactstat.arith.limits import at_most, bits_for
from exactstat.arith.reading.arrays import as_array, broadcast, entry_name, is_array
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.storage import Stored
from exactstat.arith.tree.deferred import Deferred
from exactstat.arith.tree.functions import add_all
from exactstat.arith.tree.value import Value, read_digit_count

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_LONGEST_SHOWN = 8
_LONGEST_TYPESET = 40

T = TypeVar("T")
Operator = Callable[["Values", Any], "Values"]


@default_environment()
def _elementwise(operation: Callable[[Value, Value], Value], left: Any, right: Any) -> Values:
    arrays = broadcast({"the left operand": left, "the right operand": right})
    results: list[Value] = []
    try:
        for x, y in zip(*[array.flat for array in arrays], strict=True):
            results.append(operation(Value(x), Value(y)))
    except DomainError as error:
        raise type(error)(f"{error}, at {entry_name('', len(results), arrays[0].shape)}") from None
    return Values.shaped(Listed(results), arrays[0].shape)


def _both_sides(operation: Callable[[Value, Value], Value]) -> tuple[Operator, Operator]:
    def side(is_left: bool) -> Operator:
        def apply(self: Values, other: Any) -> Any:
            # As for one Value, text is no operand.
            if isinstance(other, str) or other is None:
                return NotImplemented
            return _elementwise(operation, *((self, other) if is_left else (other, self)))

        return apply

    return side(True), side(False)


def _sum_of(table: Table, picks: Any) -> Value:
    """Each distinct entry is worked out once, and from the table's enclosures where it has them."""
    counts = Counter(picks.tolist())

    def plainly(_: None) -> Value:
        return add_all(count * table.value(i) for i, count in counts.items())

    def quickly(_: None, bits: int) -> Enclosure | None:
        known, terms = list(table._known_at(list(counts), bits)), []
        if not any(known):
            return None
        for (i, count), x in zip(counts.items(), known, strict=True):
            if x is None and not table.value(i).is_finite:
                return None
            try:
                low, high, exponent = x or table.value(i).node.enclosure(bits)
            except Imprecise:
                return None
            terms.append(Enclosure(low * count, high * count, exponent))
        return total(terms, bits + len(terms).bit_length())

    return Deferred(plainly, quickly, None) if counts else Value(0)


class Values(Stored, Sequence[Any], tag="Values"):
    """A read-only array of Value. It is indexed and sliced as a NumPy array is.

    Its arithmetic, + - * / and **, is exact and elementwise, and broadcasts as NumPy's does.

    Parameters
    ----------
    numbers : array
        Anything that Value reads, in a list, nested lists or an array.
    shape : tuple of int, optional
        Another shape for them.

    Examples
    --------
    >>> table = xs.MNB(1, xs.Beta(2, 3)).pmf([1, 2, 3])
    >>> table, table[2].digits(5)
    (Values([2/5, 1/5, 4/35]), '0.11429')
    """

    __slots__ = ("_given", "_picks", "_table", "_title")
    # An array's operators then defer to ours, and never compare the entries as doubles.
    __array_priority__ = 10_000
    __pandas_priority__ = 10_000

    def __init__(self, numbers: Iterable[Any], shape: tuple[int, ...] | None = None) -> None:
        import numpy as np

        if not is_array(numbers):
            raise refusal("numbers", numbers, "must be a list or an array")
        array = as_array("numbers", numbers)
        self._table: Table = Listed([Value(x) for x in array.flat])
        self._picks: Any = np.arange(array.size).reshape(shape or array.shape)
        self._given: dict[str, Any] = {}
        self._title = ""

    @classmethod
    def of(cls, table: Table, picks: Any) -> Values:
        """The entries of a table at `picks`, an array of indices."""
        values = cls.__new__(cls)
        values._table, values._picks = table, picks
        values._given, values._title = {}, ""
        return values

    @classmethod
    def shaped(cls, table: Table, shape: tuple[int, ...]) -> Values:
        """All of a table."""
        import numpy as np

        return cls.of(table, np.arange(table.size).reshape(shape))

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return tuple(self._picks.shape)

    def __len__(self) -> int:
        return len(self._picks)

    # The types take whole numbers to pick one entry. A row of a table is `table[i, :]` to them.
    @overload
    def __getitem__(self, index: int | tuple[int, ...]) -> Value: ...
    @overload
    def __getitem__(self, index: slice | Iterable[Any]) -> Values: ...
    def __getitem__(self, index: Any) -> Any:
        picks = self._picks[index]
        if not picks.ndim:
            return self._table.value(int(picks))
        import numpy as np

        part = Values.of(self._table, picks)
        part._given = {k: np.broadcast_to(x, self.shape)[index] for k, x in self._given.items()}
        part._title = self._title
        return part

    def __iter__(self) -> Iterator[Any]:
        if self._picks.ndim > 1:
            return map(self.__getitem__, range(len(self)))
        return self._flat()

    def _flat(self) -> Iterator[Value]:
        return map(self._table.value, self._picks.ravel().tolist())

    def _nested(self, flat: list[Any]) -> list[Any]:
        if self._picks.ndim == 1:
            return flat
        import numpy as np

        nested: list[Any] = np.array(flat, dtype=object).reshape(self.shape).tolist()
        return nested

    def tolist(self) -> list[Any]:
        """Each Value, in lists nested to the same shape.

        Returns
        -------
        list of Value

        Examples
        --------
        >>> xs.Values([["1/2", 2], [3, 4]]).tolist()
        [[Value(1/2), Value(2)], [Value(3), Value(4)]]
        """
        return self._nested(list(self._flat()))

    @default_environment()
    def floats(self) -> NDArray[np.float64]:
        """The nearest doubles.

        Returns
        -------
        numpy.ndarray
            Of the same shape.

        Examples
        --------
        >>> xs.Values(["1/4", "1e-400"]).floats()
        array([0.25, 0.  ])
        """
        flat: NDArray[np.float64] = self._table.floats(self._picks.ravel())
        return flat.reshape(self.shape)

    @default_environment()
    def rationals(self) -> list[Any]:
        """The exact fractions, in lists nested to the same shape.

        Returns
        -------
        list of gmpy2.mpq

        Raises
        ------
        NotRational
            If an entry has no known rational form.

        Examples
        --------
        >>> xs.kinv(0, 0, 0, [0, 1]).rationals()
        [mpq(1,2), mpq(1,6)]
        """
        return self._nested(self._table.exact(self._picks.ravel().tolist()))

    @default_environment()
    def digits(self, n: int) -> list[Any]:
        """The first n significant digits of each entry, correctly rounded.

        Parameters
        ----------
        n : int
            At least 1.

        Returns
        -------
        list of str
            Nested to the same shape.

        Examples
        --------
        >>> xs.Values(["1/3", "2/3"]).digits(4)
        ['0.3333', '0.6667']
        """
        check_table(self._picks.size, 4 * bits_for(n := read_digit_count(n)))
        return self._nested(self._table.digits(self._picks.ravel().tolist(), n))

    def latex(self, digits: int | None = None) -> str:
        """The closed forms as a LaTeX array, beside the arguments that they were worked out at.

        Parameters
        ----------
        digits : int, optional
            Write the decimals instead, to so many significant digits.

        Returns
        -------
        str

        Examples
        --------
        >>> print(xs.Values(["1/3", "2/3"]).latex(2))  # doctest: +ELLIPSIS
        \\...0.33...0.67...
        """
        return bridge.to_latex(self, digits)

    @overload
    def sum(self, axis: None = None, **options: Any) -> Value: ...
    @overload
    def sum(self, axis: int, **options: Any) -> Value | Values: ...
    @default_environment()
    def sum(self, axis: Any = None, **options: Any) -> Any:
        """The exact sum of all the entries, or along one axis.

        Parameters
        ----------
        axis : int, optional
        **options
            What else `numpy.sum` passes on. With any of them, it is NumPy's sum of `floats()`.

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.Poisson(2).logpmf([0, 1, 1, 5]).sum().digits(20)
        '-7.9354614788624288283'
        """
        import numpy as np

        if any(option is not None for option in options.values()):
            return self.floats().sum(axis, **options)
        if axis is None:
            return _sum_of(self._table, self._picks.ravel())
        try:
            axes = np.atleast_1d(axis).tolist()
            rows = np.moveaxis(self._picks, axes, range(-len(axes), 0))
        except (TypeError, ValueError):
            raise refusal("axis", axis, f"must be an axis of the shape {self.shape}") from None
        shape = rows.shape[: -len(axes)]
        sums = [_sum_of(self._table, rows[index].ravel()) for index in np.ndindex(shape)]
        return Values.shaped(Listed(sums), shape) if shape else sums[0]

    __add__, __radd__ = _both_sides(operator.add)
    __sub__, __rsub__ = _both_sides(operator.sub)
    __mul__, __rmul__ = _both_sides(operator.mul)
    __truediv__, __rtruediv__ = _both_sides(operator.truediv)
    __pow__, _as_exponent = _both_sides(operator.pow)

    def __rpow__(self, base: Any) -> Values:
        # Up to Python 3.12, Fraction.__pow__ rounds its base to a float before it defers to us.
        caller = sys._getframe().f_back
        if caller is not None and caller.f_code is Fraction.__pow__.__code__:
            base = caller.f_locals[caller.f_code.co_varnames[0]]
        return self._as_exponent(base)

    def __neg__(self) -> Values:
        return 0 - self

    def __abs__(self) -> Values:
        return _elementwise(lambda x, _: abs(x), self, 0)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy as np

        if dtype is not None and np.dtype(dtype) == object:
            return np.array(self.tolist(), dtype=object)
        return np.asarray(self.floats(), dtype=dtype)

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, (Values, list, tuple)):
            if not getattr(other, "ndim", 0):
                return NotImplemented
            other = other.tolist()
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    __hash__ = None  # type: ignore[assignment]

    def __str__(self) -> str:
        if len(self) <= _LONGEST_SHOWN:
            return f"[{', '.join(map(str, self))}]"
        return f"{str(self[:3])[:-1]}, …, {str(self[-3:])[1:]}"

    def __repr__(self) -> str:
        return f"Values({self})"

    def _repr_latex_(self) -> str | None:
        if self._picks.size <= _LONGEST_TYPESET:
            with suppress(ExactStatError), at_most(fraction_digits=100_000):
                return f"${self.latex()}$"
        return None

    def _arguments(self) -> tuple[Any, ...]:
        return list(self._flat()), self.shape


def labelled(result: T, arguments: Mapping[str, Any]) -> T:
    """Let new Values remember the arrays that they were worked out at, to label their table."""
    if isinstance(result, Values):
        # Copies, as the caller may change them, but of one entry along an axis that only repeats.
        result._given = {
            name: x[tuple(slice(None if step else 1) for step in x.strides)].copy()
            for name, x in arguments.items()
        }
    return result


def titled(result: T, title: str) -> T:
    """Let new Values remember what they are, such as "P(Y <= y)", to head their table."""
    if isinstance(result, Values):
        result._title = title
    return result
