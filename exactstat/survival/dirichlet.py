"""Dirichlet laws of several groups' cell probabilities, given a uniform stochastic order."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any, cast

from gmpy2 import mpq

from exactstat.arith.arrays.tables import Table
from exactstat.arith.arrays.values import Values
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError
from exactstat.arith.reading.arguments import may_exceed, read_real, required
from exactstat.arith.reading.columns import read_column
from exactstat.arith.reading.domains import read_positive, read_probability
from exactstat.arith.reading.draws import read_rng, read_size
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.arith.reading.results import deliver, deliver_all, held
from exactstat.arith.reading.types import Numbers
from exactstat.arith.storage import Stored
from exactstat.arith.tree.conditions import (
    all_of,
    any_of,
    at_least,
    cases,
    domain_of,
    equal,
    finite_if,
    greater,
)
from exactstat.arith.tree.functions import INFINITY, Real, is_symbolic, plain, power
from exactstat.arith.tree.value import Value
from exactstat.distributions.law import described
from exactstat.survival.cell import Cell
from exactstat.survival.groups import as_pairs, for_each_group, place_of, read_group_order
from exactstat.survival.moments import Dispersion, MomentsAt, Place, SurvivalMoments, delivered

if TYPE_CHECKING:
    from numpy.typing import NDArray

ByGroup = Mapping[Any, Numbers]
Rows = list[list[Real]]


def _read_amount(name: str, given: Any) -> Real:
    x = read_real(name, given)
    if not may_exceed(x, 0, or_equal=True):
        raise refusal(name, given, "must not be negative")
    return required(x, at_least(x, 0))


def _power(x: Real, n: Real) -> Real:
    return INFINITY if not is_symbolic(x, n) and n < 0 and not x else power(x, n)


def _tails(row: Sequence[Real]) -> list[Real]:
    """Each entry's sum with all that follow it."""
    return [plain(x) for x in accumulate(reversed(row))][::-1]


class RestrictedDirichlet(Stored, tag="RestrictedDirichlet"):
    """The law with a density proportional to Π p_ij^(w_ij - 1), where the groups obey `order`.

    Parameters
    ----------
    weights : dict
        Each group's k positive weights. With a symbol among them, each result is a formula.
    order : str or list of pairs
        "a < b" says that a has the larger hazard in every cell. A group not named is free.
    censored : dict, optional
        Each group's numbers last seen alive at the k - 1 cuts. Each subject multiplies the
        density by the chance of surviving to that cut.
    entered : dict, optional
        The numbers first seen at each cut. Each subject divides the density by that chance.

    Examples
    --------
    >>> prior = xs.RestrictedDirichlet({"a": [1, 1, 1], "b": [1, 1, 1]}, "a < b")
    >>> prior.labels, prior.k, prior.cdf("a")
    (('a', 'b'), 3, Values([7/15, 37/45, 1]))
    """

    @default_environment()
    def __init__(
        self, weights: ByGroup, order: Any, censored: Any = None, entered: Any = None
    ) -> None:
        if not isinstance(weights, Mapping) or not weights:
            raise refusal("weights", weights, "must be a dict with a list for each of the groups")
        self.labels: tuple[Hashable, ...] = tuple(weights)
        self._order = read_group_order(order, self.labels)
        self._weights = self._rows("weights", weights, read_positive)
        self.k = k = len(self._weights[0])
        self._censored = self._at_cuts("censored", censored)
        self._entered = self._at_cuts("entered", entered)
        self._lost = [
            [plain(x - y) for x, y in zip(*rows, strict=True)]
            for rows in zip(self._censored, self._entered, strict=True)
        ]
        shapes = [
            [
                (plain(later + lost), weight)
                for weight, later, lost in zip(own, _tails(own)[1:], _tails(gone), strict=False)
            ]
            for own, gone in zip(self._weights, self._lost, strict=True)
        ]
        for label, own in zip(self.labels, shapes, strict=True):
            if entered is not None and not all(may_exceed(alpha, 0) for alpha, _ in own):
                raise DomainError(
                    f"entered[{shown(label)}] is too large: those who enter must later have an "
                    "event or be censored"
                )
        self._cells = [Cell([own[j] for own in shapes], self._order) for j in range(k - 1)]
        self._products: dict[tuple[int, int], SurvivalMoments] = {}
        self._symbolic = any(is_symbolic(*row) for row in (*self._weights, *self._lost))
        rows = *self._weights, *self._censored, *self._entered
        conditions = [domain_of(*row) for row in rows]
        if any(is_symbolic(x) or x for row in self._entered for x in row):
            conditions += [greater(alpha, 0) for own in shapes for alpha, _ in own]
        self._domain = all_of(conditions)

    def _rows(
        self, name: str, given: Any, read: Callable[[str, Any], Real], size: int | None = None
    ) -> Rows:
        rows = []
        for label, row in zip(self.labels, for_each_group(name, given, self.labels), strict=True):
            own = f"{name}[{shown(label)}]"
            entries = read_column(own, row)
            size = size or max(len(entries), 2)
            if len(entries) != size:
                raise DomainError(f"{own} has {len(entries)} entries: it must have {size}")
            rows.append([read(f"{own}[{j}]", x) for j, x in enumerate(entries)])
        return rows

    def _at_cuts(self, name: str, given: Any) -> Rows:
        if given is None:
            return [[mpq(0)] * (self.k - 1) for _ in self.labels]
        return self._rows(name, given, _read_amount, self.k - 1)

    def _by_label(self, rows: Rows) -> dict[Hashable, list[Any]]:
        return {label: list(map(held, row)) for label, row in zip(self.labels, rows, strict=True)}

    @property
    def weights(self) -> dict[Hashable, list[Real]]:
        """Each group's k weights.

        Examples
        --------
        >>> print(*xs.RestrictedDirichlet({"a": [1, 2]}, None).weights["a"])
        1 2
        """
        return self._by_label(self._weights)

    @property
    def censored(self) -> dict[Hashable, list[Real]]:
        """Each group's numbers last seen alive at the k - 1 cuts.

        Examples
        --------
        >>> print(*xs.RestrictedDirichlet({"a": [1, 2]}, None, {"a": [3]}).censored["a"])
        3
        """
        return self._by_label(self._censored)

    @property
    def entered(self) -> dict[Hashable, list[Real]]:
        """Each group's numbers first seen at the k - 1 cuts.

        Examples
        --------
        >>> print(*xs.RestrictedDirichlet({"a": [1, 2]}, None, entered={"a": [1]}).entered["a"])
        1
        """
        return self._by_label(self._entered)

    def _arguments(self) -> tuple[Any, ...]:
        return self.weights, as_pairs(self._order), self.censored, self.entered

    def __repr__(self) -> str:
        others = "".join(
            f", {name}={described(self._by_label(rows))}"
            for name, rows in (("censored", self._censored), ("entered", self._entered))
            if any(is_symbolic(x) or x for row in rows for x in row)
        )
        return f"RestrictedDirichlet({described(self.weights)}, {str(self._order)!r}{others})"

    @default_environment()
    def update(
        self, counts: ByGroup, censored: ByGroup | None = None, entered: ByGroup | None = None
    ) -> RestrictedDirichlet:
        """The posterior, after more data.

        Parameters
        ----------
        counts : dict
            Each group's events in the k cells.
        censored, entered : dict, optional
            Each group's numbers last seen and first seen at the k - 1 cuts.

        Returns
        -------
        RestrictedDirichlet

        Examples
        --------
        >>> prior = xs.RestrictedDirichlet({"a": [1, 1], "b": [1, 1]}, "a < b")
        >>> prior.update({"a": [1, 0], "b": [0, 1]}).mean("a")
        Values([18/25, 7/25])
        """

        def added(old: Rows, new: Rows) -> dict[Hashable, list[Any]]:
            return {
                label: [required(x + y, domain_of(x, y)) for x, y in zip(*rows, strict=True)]
                for label, *rows in zip(self.labels, old, new, strict=True)
            }

        return RestrictedDirichlet(
            added(self._weights, self._rows("counts", counts, _read_amount, self.k)),
            self._order,
            added(self._censored, self._at_cuts("censored", censored)),
            added(self._entered, self._at_cuts("entered", entered)),
        )

    @default_environment()
    def kinv(self) -> Value:
        """K⁻¹, the integral of the unnormalised density.

        Returns
        -------
        Value

        Examples
        --------
        >>> xs.RestrictedDirichlet({"a": [1, 1], "b": [1, 1]}, "a < b").kinv()
        Value(1/2)
        """
        return cast(Value, deliver(self._normaliser(), self._domain))

    def _normaliser(self) -> Value:
        return math.prod((cell.integral for cell in self._cells), start=Value(1))

    def _survival_moments(self, i: int, n: int) -> SurvivalMoments:
        """E[S_i^n] at the start of each cell."""
        if (i, n) not in self._products:
            self._products[i, n] = SurvivalMoments(self._cells, i, n)
        return self._products[i, n]

    def _by_cell(self, table: Table) -> Values:
        return cast(Values, delivered(table, (self.k,), self._domain if self._symbolic else None))

    def _cell_moments(self, group: Any, n: int) -> MomentsAt:
        places: list[Place] = [(j, mpq(0), int(j < self.k - 1)) for j in range(self.k)]
        return MomentsAt(self._survival_moments(place_of(self.labels, group), n), places)

    @default_environment()
    def mean(self, group: Hashable) -> Values:
        """The means of a group's k cell probabilities.

        Parameters
        ----------
        group : label

        Returns
        -------
        Values

        Examples
        --------
        >>> xs.RestrictedDirichlet({"a": [1, 1], "b": [1, 1]}, "a < b").mean("a")
        Values([2/3, 1/3])
        """
        return self._by_cell(self._cell_moments(group, 1))

    @default_environment()
    def var(self, group: Hashable) -> Values:
        """The variances of a group's k cell probabilities.

        Parameters
        ----------
        group : label

        Returns
        -------
        Values

        Examples
        --------
        >>> xs.RestrictedDirichlet({"a": [1, 1], "b": [1, 1]}, "a < b").var("a")
        Values([1/18, 1/18])
        """
        first, second = (self._cell_moments(group, n) for n in (1, 2))
        return self._by_cell(Dispersion(first, second, root=False))

    @default_environment()
    def cdf(self, group: Hashable) -> Values:
        """The running sums of `mean`: the estimate of F at the end of each cell.

        Parameters
        ----------
        group : label

        Returns
        -------
        Values

        Examples
        --------
        >>> xs.RestrictedDirichlet({"a": [1, 1], "b": [1, 1]}, "a < b").cdf("a")
        Values([2/3, 1])
        """
        survival = self._survival_moments(place_of(self.labels, group), 1)
        entries = [*[1 - survival.entry(j) for j in range(1, self.k)], Value(1)]
        return cast(Values, deliver_all(entries, (self.k,), self._domain))

    def _read_point(self, name: str, given: Any) -> list[Real]:
        entries = read_column(name, given)
        p = [read_probability(f"{name}[{j}]", x, position=True) for j, x in enumerate(entries)]
        if len(p) not in (self.k - 1, self.k):
            raise DomainError(f"{name} has {len(p)} entries: it must have {self.k} or one fewer")
        rest = plain(1 - sum(p, mpq(0)))
        if len(p) < self.k and may_exceed(rest, 0, or_equal=True):
            return [*p, required(rest, at_least(rest, 0))]
        if is_symbolic(rest) or rest == 0:
            return [required(x, equal(rest, 0)) for x in p]
        # Each float is within about 2^-53 of what was meant. This allows eight times as much.
        has_floats = any(isinstance(x, float) for x in entries)
        if len(p) == self.k and has_floats and -self.k <= rest * 2**50 <= self.k:
            return [x / (1 - rest) for x in p]
        raise DomainError(f"{name} sums to {shown(1 - rest)}: a group's probabilities sum to 1")

    @default_environment()
    def pdf(self, p: ByGroup) -> Value:
        """The density, in the first k - 1 cell probabilities of each group.

        Parameters
        ----------
        p : dict
            Each group's cell probabilities, of which the last may be left out. Floats that miss
            a sum of 1 by rounding are divided by their sum.

        Returns
        -------
        Value

        Examples
        --------
        >>> prior = xs.RestrictedDirichlet({"a": [1, 1], "b": [1, 1]}, "a < b")
        >>> prior.pdf({"a": [0.5], "b": [0.2]})
        Value(2)
        """
        given = zip(self.labels, for_each_group("p", p, self.labels), strict=True)
        rows = [self._read_point(f"p[{shown(label)}]", row) for label, row in given]
        tails = [_tails(row) for row in rows]
        obeyed = [
            at_least(tails[b][j + 1] * tails[a][j], tails[a][j + 1] * tails[b][j])
            for a, b in self._order.pairs
            for j in range(self.k - 1)
        ]
        domain = all_of([self._domain, *[domain_of(*row) for row in rows]])
        if (is_ordered := all_of(obeyed)) is False:
            return cast(Value, deliver(0, domain))
        bases = [x for row, later in zip(rows, tails, strict=True) for x in (*row, *later[1:])]
        exponents = [
            n
            for own, gone in zip(self._weights, self._lost, strict=True)
            for n in (*[w - 1 for w in own], *gone)
        ]
        pairs = zip(bases, exponents, strict=True)
        converges = all_of(any_of([greater(x, 0), at_least(n, 0)]) for x, n in pairs)
        kernel = math.prod(map(_power, bases, exponents), start=Value(1))
        density = finite_if(kernel / self._normaliser(), converges)
        return cast(Value, deliver(cases((density, is_ordered), (0, True)), domain))

    @default_environment()
    def rvs(self, size: Any = None, rng: Any = None) -> dict[Hashable, NDArray[Any]]:
        """Independent draws. They are exact, with no Markov chain, however unlikely the order is.

        Parameters
        ----------
        size : int or tuple, optional
        rng : int or numpy.random.Generator, optional

        Returns
        -------
        dict
            For each group, an array of the shape (*size, k).

        Examples
        --------
        >>> xs.RestrictedDirichlet({"a": [1, 1], "b": [1, 1]}, "a < b").rvs(5, rng=0)["a"].shape
        (5, 2)
        """
        import numpy as np

        from exactstat.survival.credible.grid import log_survivals
        from exactstat.survival.credible.sampling import draw_logits

        shape, generator = read_size(size, self.k), read_rng(rng)
        count = math.prod(shape)
        logs = np.zeros((len(self.labels), count, self.k))
        for j, cell in enumerate(self._cells):
            logits = draw_logits(cell, count, generator)
            logs[:, :, j + 1] = logs[:, :, j] + log_survivals(logits)
            logs[:, :, j] += log_survivals(-logits)
        return dict(zip(self.labels, np.exp(logs).reshape(len(logs), *shape, self.k), strict=True))
