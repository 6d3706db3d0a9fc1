"""What stands behind a fit: its cells and posterior, and what is worked out for each group."""

from __future__ import annotations

from bisect import bisect_left
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import Real
from exactstat.survival.moments import MomentsAt, Place
from exactstat.survival.priors import prior_weights, weighs_time_zero
from exactstat.survival.sample import Sample
from exactstat.survival.times import as_text, read_cuts, read_time
from exactstat.survival.timescale import Calendar, Clock

if TYPE_CHECKING:
    from exactstat.survival.credible.intervals import Bands
    from exactstat.survival.curves import Curve
    from exactstat.survival.inference.beta_product import BetaProduct


class Model:
    """Groups go by their indices here. `clock` is what a pickle holds of the default cells."""

    def __init__(self, sample: Sample, cuts: Any, prior: Any, clock: Any) -> None:
        self.sample = sample
        self.has_prior = prior is not None
        self.cells: Calendar
        if cuts is None:
            from exactstat.survival.selection import default_cells

            self.cells = default_cells(sample, zero_allowed=weighs_time_zero(prior))
        elif clock is None:
            self.cells = Calendar(sample, read_cuts(cuts))
        else:
            readings, survivors, self.has_prior = clock
            self.cells = Clock(sample, read_cuts(cuts), readings, survivors)
        self.has_given_cuts = not isinstance(self.cells, Clock)
        self.cuts = self.cells.cuts
        self.weights = prior_weights(prior, sample.labels, self.cuts)
        self.posterior = self.cells.posterior(self.weights)
        self._curves: dict[tuple[int, bool], Curve] = {}
        self._beta_products: dict[int, BetaProduct] = {}

    def stored_clock(self) -> tuple[Any, ...] | None:
        return (*self.cells.stored(), self.has_prior) if isinstance(self.cells, Clock) else None

    def is_product_limit(self, i: int) -> bool:
        """With no order, cuts or prior to draw on, a group's curve is Kaplan and Meier's."""
        return not (self.has_given_cuts or self.has_prior or i in self.sample.order.mentioned)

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
        places: list[Place] = [
            (j + 1, mpq(0), 0) if type(fraction) is mpq and fraction == 1 else (j, fraction, 0)
            for j, fraction in map(partial(self.locate, i), times)
        ]
        return MomentsAt(self.posterior.survival_moments(i, n), places)

    def beta_product(self, i: int) -> BetaProduct:
        from exactstat.survival.inference.beta_product import BetaProduct

        if i not in self._beta_products:
            self._beta_products[i] = BetaProduct(self.sample, i)
        return self._beta_products[i]

    def curve(self, i: int, ordered: bool = True) -> Curve:
        from exactstat.survival.curves import kaplan_meier_curve, posterior_curve

        key = i, ordered and not self.is_product_limit(i)
        if key[1] and self.posterior.symbolic:
            raise DomainError("the prior has symbols: this needs numbers in their place")
        if key not in self._curves:
            self._curves[key] = (
                posterior_curve(self.cells, self.posterior, i)
                if key[1]
                else kaplan_meier_curve(self.sample, i)
            )
        return self._curves[key]

    @cached_property
    def bands(self) -> Bands:
        from exactstat.survival.credible.intervals import Bands

        return Bands(self.posterior.cells)
