"""Arrays of parameters. They give an array of laws, whose methods broadcast as SciPy's do."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, wraps
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from gmpy2 import mpq

from exactstat.arith.arrays.tables import FEWEST_ESTIMATED, Estimated, Joined
from exactstat.arith.arrays.values import Values, labelled, titled
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError
from exactstat.arith.reading.arguments import read_real
from exactstat.arith.reading.arrays import as_array, broadcast, is_array
from exactstat.arith.reading.draws import read_rng, read_size
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.reading.results import at_rows
from exactstat.arith.reading.rows import FEWEST_TOGETHER, Rows
from exactstat.arith.reading.types import Expression, Number, Numbers
from exactstat.arith.storage import Stored
from exactstat.arith.tree.functions import is_symbolic
from exactstat.arith.tree.value import Value
from exactstat.distributions.law import POINTWISE, QUANTILES, Law, are_levels, described
from exactstat.distributions.sources import Built, OnDemand

if TYPE_CHECKING:
    from typing_extensions import Self

Parameter: TypeAlias = Number | Numbers | Expression

_MOST_PLOTTED = 20
# With more points than this to a discrete law, its own table by a recurrence is the quicker.
_LONG_TABLE = 100


class Broadcasting(Law):
    """A law whose class gives a LawArray if an argument is an array."""

    def __new__(cls, *given: Any, **named: Any) -> Self:
        if not (any(map(is_array, given)) or (named and any(map(is_array, named.values())))):
            return object.__new__(cls)
        _, *arguments = inspect.signature(cls.__init__).bind(cls, *given, **named).arguments.items()
        return cast("Self", _laws(cls, dict(arguments)))


@default_environment()
def _laws(family: type[Law], arguments: Mapping[str, Any]) -> LawArray:
    inner = {name: x for name, x in arguments.items() if isinstance(x, LawArray)}
    arrays = broadcast({**arguments, **{name: x._picks for name, x in inner.items()}})
    shape, sources = arrays[0].shape, {name: x._source for name, x in inner.items()}

    def build(*row: Any) -> Any:
        given = dict(zip(arguments, row, strict=True))
        for name, entry in given.items():
            if is_array(entry):
                raise DomainError(f"{name} must have rows of one shape")
        return family(**given | {name: x.one(given[name]) for name, x in sources.items()})

    if arrays[0].size >= FEWEST_ESTIMATED and (rows := Rows.of(arguments, arrays)):
        source = OnDemand(family, rows, sources)
        if source.takes_every_row():  # if not, single laws say where and why
            return LawArray._of(family, source, _indices(shape))
    entries = zip(*[array.flat for array in arrays], strict=True)
    return LawArray(family._tag, at_rows(build, enumerate(entries), shape), shape)


def _has_levels(arguments: Mapping[str, Any]) -> bool:
    if is_array(q := arguments["q"]):
        return are_levels(q)
    return type(level := read_real("q", q, position=True)) is mpq and 0 < level < 1


def _indices(shape: tuple[int, ...]) -> Any:
    import numpy as np

    return np.arange(math.prod(shape)).reshape(shape)


def _boxed(items: Sequence[Any], shape: tuple[int, ...]) -> Any:
    import numpy as np

    return np.fromiter(items, object, len(items)).reshape(shape)


def _gathered(results: Sequence[Any], shape: tuple[int, ...]) -> Any:
    """One result for each entry, as users get them together."""
    if results and isinstance(results[0], Law):
        return LawArray(results[0]._tag, results, shape)
    if all(isinstance(x, (Value, mpq)) for x in results):
        return Values(_boxed(results, shape))
    return _boxed([x.expr if isinstance(x, Value) else x for x in results], shape).tolist()


class LawArray(Stored, tag="LawArray"):
    """The laws that arrays of parameters give. It is indexed as a NumPy array is.

    It has its family's methods, whose arguments broadcast with its `shape`. A family's class
    makes it, and users do not.

    Attributes
    ----------
    shape : tuple of int

    Examples
    --------
    >>> laws = xs.Beta([1, 2, 3], 1)
    >>> laws.cdf(0.5), laws[1]
    (Values([1/2, 1/4, 1/8]), Beta(2, 1))
    >>> laws.cdf([[0.25], [0.5]]).shape
    (2, 3)
    """

    def __init__(self, family: str, laws: Sequence[Any], shape: tuple[int, ...]) -> None:
        self._family, self._picks = Stored._by_tag[family], _indices(shape)
        self._source: Built | OnDemand = Built(laws)

    @classmethod
    def _of(cls, family: type[Stored], source: Built | OnDemand, picks: Any) -> LawArray:
        laws = cls.__new__(cls)
        laws._family, laws._source, laws._picks = family, source, picks
        return laws

    @cached_property
    @default_environment()
    def _laws(self) -> Any:
        return _boxed(list(map(self._source.one, self._picks.ravel().tolist())), self.shape)

    def _arguments(self) -> tuple[Any, ...]:
        return self._family._tag, list(self._laws.flat), self.shape

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape to which the parameters broadcast."""
        return tuple(self._picks.shape)

    def __len__(self) -> int:
        return len(self._picks)

    @default_environment()
    def __getitem__(self, index: Any) -> Any:
        if not (picks := self._picks[index]).ndim:
            return self._source.one(int(picks))
        return LawArray._of(self._family, self._source, picks)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self._laws.copy()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LawArray):
            return NotImplemented
        return self._arguments() == other._arguments()

    def __hash__(self) -> int:
        return hash(tuple(self._laws.flat))

    def __repr__(self) -> str:
        return f"LawArray({described(self._laws.tolist())})"

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *[x for x in dir(self._family) if x[0] != "_"]})

    def __getattr__(self, name: str) -> Any:
        if name[0] == "_":
            raise AttributeError(name)
        if not callable(method := getattr(self._family, name, None)):
            found = [getattr(law, name) for law in self._laws.flat]
            return _gathered(found, self.shape)
        if name in ("rvs", "plot"):
            return wraps(method)(lambda *x, **named: getattr(self, f"_{name}")(*x, **named))

        @wraps(method)
        def broadcast_method(*given: Any, **named: Any) -> Any:
            _, *arguments = inspect.signature(method).bind(self, *given, **named).arguments.items()
            return self._call(name, dict(arguments))

        return broadcast_method

    def _by_law(self, owners: Any) -> list[Any]:
        """For an array of flat indices of laws, the flat places that each law has in it."""
        import numpy as np

        order = np.argsort(owners, axis=None, kind="stable")
        return list(order.reshape(self._laws.size, -1)) if owners.size else []

    def _each(self, function: Callable[..., Any], items: Sequence[Any]) -> list[Any]:
        """`function` of each law and its item. An error names the law's place."""
        return at_rows(function, enumerate(zip(self._laws.flat, items, strict=False)), self.shape)

    def _together(self, method: str, arguments: Mapping[str, Any], owners: Any) -> Values | None:
        """A method at one point for each of `owners`, whose doubles are worked out all at once."""
        import numpy as np

        from exactstat.arith.arrays.estimates import Estimate

        source, ((name, given),) = self._source, arguments.items()
        has_tables = hasattr(self._family, "pmf") and owners.size > _LONG_TABLE * self._picks.size
        if owners.size < FEWEST_TOGETHER or isinstance(source, Built) or has_tables:
            return None
        fixed = None if is_array(given) else read_real(name, given, position=True, infinite=True)
        points = Rows.of(arguments, [np.broadcast_to(as_array(name, given), owners.shape)])
        if not points or (fixed is not None and is_symbolic(fixed)):
            return None
        laws = self._picks.ravel()[owners.ravel()]

        def estimate(picks: Any) -> Any:
            x = (
                Estimate.printed(points.columns[name][picks])
                if fixed is None
                else Estimate.of(fixed)
            )
            return source.many(laws[picks])._estimate(method, x)

        @default_environment()
        def entry(i: int) -> Any:
            return getattr(source.one(laws[i]), method)(**points.one(i))

        values = Values.shaped(Estimated(owners.size, entry, estimate), owners.shape)
        if owners.size == self._picks.size:
            return titled(values, method)
        # With several points to a law, the heading is that of a law's own table.
        return titled(values, getattr(source.one(laws[0]), method)([])._title)

    @default_environment()
    def _call(self, name: str, arguments: dict[str, Any]) -> Any:
        """Each law takes all of its own points in one call, so that it can fill a table."""
        import numpy as np

        varying = {key: as_array(key, x) for key, x in arguments.items() if is_array(x)}
        owners, *arrays = broadcast({"parameters": _indices(self.shape), **varying})
        is_quantile = name in QUANTILES and hasattr(self._family, "pdf")
        is_together = name in POINTWISE or (is_quantile and _has_levels(arguments | varying))
        if is_together and (together := self._together(name, arguments | varying, owners)):
            return labelled(together, self._source.columns(self._picks) | varying)
        flat = dict(zip(varying, map(np.ravel, arrays), strict=True))

        given = {"law": self._laws, **varying}

        def at(law: Law, own: Any) -> Any:
            return getattr(law, name)(**arguments | {key: x[own] for key, x in flat.items()})

        places, results = self._by_law(owners), []
        if owners.size > self._laws.size:
            # Single calls name the place of a wrong point, and serve a method that takes no array.
            with suppress(DomainError):
                results = list(map(at, self._laws.flat, places))
        if not results:
            rows = enumerate(zip(self._laws.flat[owners.ravel()], range(owners.size), strict=True))
            singly = _gathered(at_rows(at, rows, owners.shape), owners.shape)
            return titled(labelled(singly, given), name)
        back = np.argsort(np.concatenate(places))
        if not all(isinstance(x, Values) for x in results):
            entries = [x for own in results for x in own]
            return labelled(_gathered([entries[i] for i in back], owners.shape), given)
        starts = accumulate((x._table.size for x in results), initial=0)
        picks = np.concatenate([x._picks + n for x, n in zip(results, starts, strict=False)])
        values = Values.of(Joined([x._table for x in results]), picks[back].reshape(owners.shape))
        return titled(labelled(values, given), results[0]._title)

    @default_environment()
    def _rvs(self, size: Any = None, rng: Any = None) -> Any:
        import numpy as np

        shape, generator = self.shape if size is None else read_size(size), read_rng(rng)
        try:
            places = self._by_law(np.broadcast_to(_indices(self.shape), shape))
        except ValueError:
            rule = f"must be a shape to which the parameters, of shape {self.shape}, broadcast"
            raise refusal("size", size, rule) from None
        if not math.prod(shape):
            return np.empty(shape)
        draws = np.concatenate(self._each(lambda law, own: law.rvs(len(own), generator), places))
        return draws[np.argsort(np.concatenate(places))].reshape(shape)

    def _plot(self, ax: Any = None) -> Any:
        if not 0 < self._laws.size <= _MOST_PLOTTED:
            rule = f"one plot can show from 1 to {_MOST_PLOTTED}"
            raise refusal("the number of laws", self._laws.size, rule)
        for law in self._laws.flat:
            ax = law.plot(ax)
        # No law may be hidden behind the bars of another.
        for bar in ax.patches:
            bar.set_alpha(0.5)
        ax.legend(frameon=False, loc="upper right")
        return ax
