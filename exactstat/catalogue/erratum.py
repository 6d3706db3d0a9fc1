"""A slip in one of the two works, with the computation that shows it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from exactstat.arith.tree.value import Value
from exactstat.catalogue.prose import Prose
from exactstat.catalogue.registry import Catalogue

SHOWN_DIGITS = 6
_LONGEST_FRACTION = 12


def short_fraction(value: Value) -> str | None:
    """The value as a fraction, if that can be read at a glance."""
    exact = value.rational_within(1000)
    return str(exact) if exact is not None and len(str(exact)) <= _LONGEST_FRACTION else None


class Witness(NamedTuple):
    """Numbers for one case. They refute the printed form, and bear out the correction."""

    case: Prose
    values: dict[Prose, Value]
    printed_fails: bool
    correction_holds: bool

    def __bool__(self) -> bool:
        return self.printed_fails and self.correction_holds

    def lines(self, digits: int = SHOWN_DIGITS) -> list[str]:
        """Each value behind its label, as a short fraction or else a decimal.

        Parameters
        ----------
        digits : int
            The significant digits of a decimal.

        Returns
        -------
        list of str

        Examples
        --------
        >>> xs.errata["monotone-sign"].witness.lines()
        ['as printed: -1/2', 'corrected: 1/2']
        """
        return [
            f"{label}: {short_fraction(value) or value.digits(digits)}"
            for label, value in self.values.items()
        ]

    def __str__(self) -> str:
        return "\n  ".join([self.case, *self.lines()])


def witness(case: str, values: Mapping[str, Any], fails: Any, holds: Any) -> Witness:
    numbers = {Prose(label): Value(number) for label, number in values.items()}
    return Witness(Prose(case), numbers, bool(fails), bool(holds))


@dataclass(frozen=True, eq=False, repr=False)
class Erratum:
    """A slip in one of the two works, as `exactstat.errata` holds it.

    Attributes
    ----------
    name, source, formula : str
        Its key in `errata`, where it is printed, and the name of the formula that it concerns.
    printed, corrected : str
        What the work says, and what is right.
    compute : callable
        It gives the witness, and takes another case by keyword.

    Examples
    --------
    >>> erratum = xs.errata["monotone-sign"]
    >>> erratum.corrected, erratum.check()
    ('The condition is (−1)^l Δ^l λ_k ≥ 0.', True)
    """

    name: str
    source: str
    formula: str
    printed: Prose
    corrected: Prose
    compute: Callable[..., Witness]

    @cached_property
    def witness(self) -> Witness:
        """The `case` that shows the slip, and its `values` by their labels."""
        return self.compute()

    def check(self) -> bool:
        """Whether the printed form fails at the witness, and the correction holds there.

        Returns
        -------
        bool

        Examples
        --------
        >>> xs.errata["monotone-sign"].check()
        True
        """
        return bool(self.witness)

    def __str__(self) -> str:
        return f"As printed: {self.printed}\nCorrection: {self.corrected}\nWitness: {self.witness}"

    def __repr__(self) -> str:
        return f"<Erratum {self.name}. As printed: {self.printed} Correction: {self.corrected}>"

    def _repr_markdown_(self) -> str:
        from exactstat.catalogue.document import erratum_markdown

        return erratum_markdown(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (errata, self.name)


errata: Catalogue[Erratum] = Catalogue("errata")
"""Each Erratum by its name: a read-only mapping."""


def erratum(source: str, formula: str, printed: str, corrected: str) -> Callable[[Any], Any]:
    """Enter the function that computes a witness, as the erratum of its name."""

    def enter(compute: Callable[..., Witness]) -> Callable[..., Witness]:
        def build(name: str) -> Erratum:
            return Erratum(name, source, formula, Prose(printed), Prose(corrected), compute)

        build.__name__ = compute.__name__
        errata.section(source)(build)
        return compute

    return enter
