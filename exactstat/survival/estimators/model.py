"""What stands behind a fit: its cells and posterior, and what is worked out for each group."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal

from gmpy2 import mpq

from exactstat.arith.arrays.tables import Table
from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.errors import DomainError
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.conditions import Condition
from exactstat.arith.tree.functions import Real, is_symbolic
from exactstat.arith.tree.value import Value
from exactstat.survival.dirichlet import RestrictedDirichlet
from exactstat.survival.estimators.priors import prior_weights, weighs_time_zero
from exactstat.survival.estimators.timescale import Calendar, Clock, Fitted
from exactstat.survival.moments import MomentsAt, Place
from exactstat.survival.sample import Sample
from exactstat.survival.times import as_text, read_cuts, read_time

if TYPE_CHECKING:
    from exactstat.survival.credible.intervals import CredibleIntervals
    from exactstat.survival.estimators.curves import Curve
    from exactstat.survival.inference.beta_product import BetaProduct

Estimator = Literal["isotonic", "posterior", "kaplan_meier"]


class IsotonicTable(Table):
    """exp(-H), where H is the cumulative hazard some fraction of the way through a cell."""

    def __init__(self, hazards: Sequence[mpq], places: list[tuple[int, Real]]) -> None:
        earlier = [mpq(0), *accumulate(hazards)]
        totals = [earlier[j] + fraction * hazards[j] for j, fraction in places]
        super().__init__(len(totals), lambda i: Value(-totals[i]).exp())

    def known_enclosure(self, i: int, bits: int, demand: int = 1) -> Enclosure:
        return self.entry(i).node.enclosure(bits)


class Model:
    """Groups go by their indices here. `stored` is what a pickle holds of a default fit."""

    def __init__(self, sample: Sample, cuts: Any, prior: Any, stored: Any) -> None:
        self.sample, self.has_given_cuts = sample, cuts is not None and stored is None
        if cuts is None:
            from exactstat.survival.estimators.selection import default_fit

            self.cuts, fitted = default_fit(sample, zero_allowed=weighs_time_zero(prior))
            self._fitted = fitted if prior is None else fitted._replace(hazards=[])
        else:
            self.cuts, self._fitted = read_cuts(cuts), Fitted(*stored or ([], [], []))
        # Cuts or a prior ask for Oh's posterior mean.
        self.is_bayesian = not self._fitted.hazards
        self.cells = Calendar(sample, self.cuts)
        if self._fitted.readings:
            self.cells = Clock(sample, self.cuts, self._fitted)
        self.weights = prior_weights(prior, sample.labels, self.cuts)
        self.symbolic = any(is_symbolic(*row) for row in self.weights.values())
        self._curves: dict[tuple[int, str], Curve] = {}
        self._beta_products: dict[int, BetaProduct] = {}

    def stored(self) -> tuple[Any, ...] | None:
        readings, *others = self._fitted
        return None if self.has_given_cuts else ([list(map(int, x)) for x in readings], *others)

    @cached_property
    def posterior(self) -> RestrictedDirichlet:
        return self.cells.posterior(self.weights)

    @property
    def formula_domain(self) -> Condition | None:
        return self.posterior._domain if self.symbolic else None

    @cached_property
    def pooled_hazards(self) -> tuple[Any, Any]:
        """The events and the numbers at risk that give the maximum likelihood estimate."""
        from exactstat.survival.isotonic import pooled

        # Hazards are compared by cross-multiplying, which must not overflow.
        sample, kind = self.sample, object if sum(self.sample.sizes) >= 2**31 else int
        return pooled(sample.events.astype(kind), sample.at_risk.astype(kind), sample.order)

    def estimator(self, i: int) -> Estimator:
        if self.is_bayesian:
            return "posterior"
        return "isotonic" if i in self.sample.order.mentioned else "kaplan_meier"

    def time(self, given: Any) -> Real:
        t = read_time("t", given)
        if t > self.cuts[-1]:
            end = "the model" if self.has_given_cuts else "follow-up"
            rule = f"must be at most the last cut, {as_text(self.cuts[-1])}: {end} ends there"
            raise refusal("t", given, rule)
        return t

    def locate(self, i: int, t: Real) -> tuple[int, Real]:
        """The cell that holds a time, and the fraction of it that has passed."""
        j = bisect_left(self.cuts, t)
        fraction = self.cells.fraction(i, j, t)
        return (j - 1, mpq(1)) if j and type(fraction) is mpq and not fraction else (j, fraction)

    def moments(self, i: int, times: list[Real], n: int) -> MomentsAt:
        """The posterior's E[S_i^n] at each time."""
        places: list[Place] = [
            (j + 1, mpq(0), 0) if type(fraction) is mpq and fraction == 1 else (j, fraction, 0)
            for j, fraction in map(partial(self.locate, i), times)
        ]
        return MomentsAt(self.posterior._survival_moments(i, n), places)

    def estimates(self, i: int, times: list[Real]) -> Table:
        """The curve at each time, for a group whose curve is not Kaplan and Meier's."""
        if self.is_bayesian:
            return self.moments(i, times, 1)
        return IsotonicTable(self._fitted.hazards[i], [self.locate(i, t) for t in times])

    def beta_product(self, i: int) -> BetaProduct:
        from exactstat.survival.inference.beta_product import BetaProduct

        if i not in self._beta_products:
            self._beta_products[i] = BetaProduct(self.sample, i)
        return self._beta_products[i]

    def curve(self, i: int, estimator: Estimator | None = None) -> Curve:
        """A group's whole curve, by its own estimator unless another is named."""
        from exactstat.survival.estimators import curves

        key = i, estimator or self.estimator(i)
        if key in self._curves:
            return self._curves[key]
        if key[1] == "kaplan_meier":
            curve = curves.kaplan_meier_curve(self.sample, i)
        elif key[1] == "isotonic":
            curve = curves.isotonic_curve(self.cells, self._fitted.hazards[i], i)
        elif self.symbolic:
            raise DomainError("the prior has symbols: this needs numbers in their place")
        else:
            curve = curves.posterior_curve(self.cells, self.posterior, i)
        return self._curves.setdefault(key, curve)

    @cached_property
    def credible(self) -> CredibleIntervals:
        from exactstat.survival.credible.intervals import CredibleIntervals

        return CredibleIntervals(self.posterior._cells)
