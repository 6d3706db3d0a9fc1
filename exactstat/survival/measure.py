"""Oh's prior measure on the time axis."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, cast

from gmpy2 import mpq

from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError
from exactstat.arith.reading.arguments import may_exceed, required
from exactstat.arith.reading.domains import read_positive, read_probability
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.arith.reading.results import deliver, held
from exactstat.arith.reading.types import Expression, Number, Numbers
from exactstat.arith.storage import Stored
from exactstat.arith.tree.conditions import all_of, at_least, domain_of
from exactstat.arith.tree.functions import Real, plain
from exactstat.arith.tree.value import Value
from exactstat.survival.times import read_cuts


class BaseMeasure(Stored, tag="BaseMeasure"):
    """Oh's prior: a guess at the law of the lifetime, and how many subjects it is worth.

    Parameters
    ----------
    mass : number
        The number of subjects. It must be positive.
    cdf : callable
        The guess. It is called with a `Fraction`, or with a float if it takes no fractions. What
        it returns is taken exactly.

    Examples
    --------
    >>> guess = xs.BaseMeasure(6, lambda t: t / (1 + t))
    >>> xs.ordered_survival([1, 3], cuts=[2], prior=guess).survival("all", 2)
    Value(3/8)
    """

    @default_environment()
    def __init__(self, mass: Number | Expression, cdf: Callable[[Any], Any]) -> None:
        self._mass = read_positive("mass", mass)
        if not callable(cdf):
            raise refusal("cdf", cdf, "must be a function of time, such as lambda t: t / (1 + t)")
        self.cdf = cdf

    @property
    def mass(self) -> Real:
        """The number of subjects that the guess is worth.

        Examples
        --------
        >>> print(xs.BaseMeasure(6, lambda t: t / (1 + t)).mass)
        6
        """
        return cast(Real, held(self._mass))

    def _arguments(self) -> tuple[Any, ...]:
        return self.mass, self.cdf

    def __repr__(self) -> str:
        return f"BaseMeasure({shown(self.mass)}, {self.cdf!r})"

    def _share_up_to(self, t: Real) -> Real:
        try:
            share = self.cdf(
                Fraction(int(t.numerator), int(t.denominator)) if isinstance(t, mpq) else t
            )
        except TypeError:
            share = self.cdf(float(t))
        return read_probability(f"cdf({shown(t)})", share)

    def _of_cells(self, cuts: Sequence[Real]) -> list[Real]:
        """The measure of each cell, for cuts that are already read."""
        shares = [mpq(0), *map(self._share_up_to, cuts), mpq(1)]
        steps = [plain(after - before) for before, after in pairwise(shares)]
        for (start, end), step in zip(pairwise(cuts), steps[1:], strict=False):
            if not may_exceed(step, 0, or_equal=True):
                raise DomainError(f"cdf falls from {shown(start)} to {shown(end)}: it must not")
        domain = all_of([domain_of(self._mass, *shares), *[at_least(step, 0) for step in steps]])
        return [required(plain(self._mass * step), domain) for step in steps]

    @default_environment()
    def weights(self, cuts: Numbers) -> list[Value]:
        """The prior weight of each cell, which is `mass` times the rise of `cdf` in it.

        Parameters
        ----------
        cuts : array
            k - 1 increasing times, which make k cells.

        Returns
        -------
        list of Value

        Examples
        --------
        >>> xs.BaseMeasure(6, lambda t: t / (1 + t)).weights([1, 2])
        [Value(3), Value(1), Value(2)]
        """
        return [deliver(weight, domain_of(weight)) for weight in self._of_cells(read_cuts(cuts))]
