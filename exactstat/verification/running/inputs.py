"""The cases of a run or a table, with each argument in the type that the code under test gets."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from exactstat.arith.enclosures.rounding import exact_double
from exactstat.arith.errors import DomainError
from exactstat.arith.reading.numbers import refusal
from exactstat.verification.blocks import Block, Blocks, blocks_of
from exactstat.verification.cases import Case
from exactstat.verification.derivative import Derivative
from exactstat.verification.running.selection import Selection
from exactstat.verification.target import Target


class Inputs(Selection):
    """A selection of the cases of `target`, or of its derivative by `wrt`.

    `dtypes` are those of the arrays, where the function is `vectorized`.
    """

    def __init__(
        self, target: Target, *selection: Any, wrt: Any, invalid: Any, vectorized: Any = False
    ) -> None:
        for name, given in ("invalid", invalid), ("vectorized", vectorized):
            if given not in (True, False):
                raise refusal(name, given, "must be True or False")
        super().__init__(target if wrt is None else target._derivative(wrt), *selection)
        self.invalid = bool(invalid)
        # Automatic differentiation refuses an int, or takes it for a constant.
        self._varied = self.target._places if isinstance(self.target, Derivative) else []
        self.dtypes = tuple(
            "int64" if i in self._whole and i not in self._varied else self.format.name
            for i in range(len(target.arguments) if vectorized else 0)
        )

    def admitted(self, case: Case) -> Case | None:
        if (kept := super().admitted(case)) is None or not (self._varied or self.dtypes):
            return kept
        arguments = list(kept.arguments)
        for i, x in enumerate(arguments):
            if not self.dtypes and i not in self._varied:
                continue
            name = f"{self.target.arguments[i]} of case {case.id}"
            if isinstance(x, tuple):
                raise refusal(name, list(x), "must be one number, for vectorized or wrt")
            if self.dtypes and self.dtypes[i] == "int64":
                if not -(2**63) <= x < 2**63:
                    return None
            elif isinstance(x, int):
                arguments[i] = exact_double(x)
                if arguments[i] != x:
                    raise refusal(name, x, "is passed as a float here, so a float must hold it")
        return kept._replace(arguments=tuple(arguments))

    def of(self, cases: Any) -> Iterator[Case]:
        if self.invalid:
            return self._with_invalid(cases)
        is_choosy = self._where or self._whole or self.max_k is not None
        is_plain = self.dtypes and not is_choosy and self.format.name == "float64"
        if is_plain and (blocks := blocks_of(cases, len(self.dtypes))) is not None:
            return Blocks(map(Block.as_floats, blocks))
        return super().of(cases)

    def _with_invalid(self, cases: Any) -> Iterator[Case]:
        invalid = list(self.target._invalid_cases())
        if cases is None and not invalid:
            raise DomainError(
                f"invalid = True: {self.target.name} has no invalid cases, so give some in cases"
            )
        waiting = {x.id: x for x in filter(None, map(self.admitted, invalid))}
        for case in super().of(cases):
            waiting.pop(case.id, None)  # the cases may come from a table that has them
            yield case
        yield from waiting.values()
