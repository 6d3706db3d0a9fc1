"""Which of the cases a run or a table takes."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.arrays import is_array
from exactstat.arith.reading.numbers import refusal
from exactstat.verification.cases import (
    LONGEST_LOOP,
    Arguments,
    Case,
    as_passed,
    entries,
    is_ours,
    mapped,
    read_argument,
)
from exactstat.verification.running.tolerance import Format, read_format
from exactstat.verification.target import Target


class Selection:
    """Which cases an implementation is meant to handle, and in which format it gets them."""

    def __init__(
        self, target: Target, where: Any, integers: Any, max_k: float | None, dtype: Any
    ) -> None:
        self.target, self.max_k = target, max_k
        self.format: Format = read_format(dtype)
        self._where = None if where is None else _by_name_or_place(where, target.arguments)
        if isinstance(integers, bool):
            integers = [x for x in target.arguments if integers and x not in target._fractional]
        names = list(integers) if is_array(integers) else [integers]
        if any([name not in target.arguments for name in names]):
            rule = f"must be True, or some of {', '.join(target.arguments)}"
            raise refusal("integers", integers, rule)
        self._whole = {target.arguments.index(name) for name in names}
        if max_k is not None and "k" not in target.arguments and target._scale != "quantile":
            raise refusal("max_k", max_k, f"needs a target with a k, which {target.name} is not")
        is_limit = max_k is not None and not (isinstance(max_k, float) and max_k == math.inf)
        if is_limit and not isinstance(read_argument("max_k", max_k), (int, float)):
            raise refusal("max_k", max_k, "must be a number")

    def _loses_its_value(self, given: Arguments, rounded: Arguments) -> bool:
        return bool(self.target._refusal(rounded)) and not self.target._refusal(given)

    def admitted(self, case: Case) -> Case | None:
        """The case as the implementation gets it, or None if it is left out."""
        arguments = case.arguments
        if self.format.name != "float64":
            arguments = tuple([mapped(self.format.nearest, x) for x in arguments])
            before, after = (
                [x for y in z for x in entries(y)] for z in (case.arguments, arguments)
            )
            # A number that the format turns into 0, 1 or infinity is another kind of case.
            # Ours are left out then, and where they are rounded onto a pole or past an edge.
            # A user's own is checked as the implementation gets it.
            pairs = zip(before, after, strict=True)
            is_changed = any([x != y and (y in (0, 1) or y - y) for x, y in pairs])
            may_go = before != after and is_ours(case)
            if may_go and (is_changed or self._loses_its_value(case.arguments, arguments)):
                return None
            if is_changed and any([y - y for y in after]):
                raise DomainError(f"case {case.id} is past the range of {self.format.name}")
        if self._whole:
            if any([x != int(x) for i in self._whole for x in entries(arguments[i])]):
                return None
            arguments = tuple(
                [mapped(int, x) if i in self._whole else x for i, x in enumerate(arguments)]
            )
        if self._where and not self._where(*as_passed(arguments)):
            return None
        if self.max_k is not None and self.target._count(arguments) > self.max_k:
            return None
        if arguments is case.arguments:
            return case
        if arguments == case.arguments:
            return Case(case.id, case.kind, arguments)
        return Case(f"{case.id}-{self.format.name}", case.kind, arguments)

    def of(self, cases: Any) -> Iterator[Case]:
        """The user's cases, or with None the target's, as a stream."""
        target = self.target
        stream = target._default_cases() if cases is None else target._read_cases(cases)
        if cases is None and (self.max_k or 0) > LONGEST_LOOP:
            stream = chain(stream, target._long_cases())
        return filter(None, map(self.admitted, stream))


def _by_name_or_place(where: Any, names: Sequence[str]) -> Callable[..., Any]:
    """`lambda k: …` gets k alone. A function with other names gets all arguments, in order."""
    if not callable(where):
        raise refusal("where", where, "must be a function, such as lambda k: k < 100")
    signature = inspect.signature(where)
    wanted = [x.name for x in signature.parameters.values() if x.kind != x.VAR_KEYWORD]
    if set(wanted) <= set(names):
        keys = wanted if len(wanted) == len(signature.parameters) else names
        return lambda *arguments: where(**{key: arguments[names.index(key)] for key in keys})
    try:
        signature.bind(*names)
    except TypeError:
        raise refusal("where", signature, f"must take some of {', '.join(names)}") from None
    return where  # type: ignore[no-any-return]
