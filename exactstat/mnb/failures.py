"""X, the failures before the r-th success, with the moments that any mixing law gives it."""

from __future__ import annotations

from exactstat.arith.tree.conditions import Condition
from exactstat.arith.tree.functions import Real, is_symbolic
from exactstat.distributions.base import tidied
from exactstat.distributions.mixing.law import MixingLaw
from exactstat.distributions.waits import Wait
from exactstat.mnb import moments


class Failures(Wait):
    # The two works write a tail as a sum.
    _names_tails = False

    def _under(self, law: MixingLaw) -> Failures:
        return Failures(self._r, law, whole_r=self._whole_r)

    def _has_moment(self, order: Real) -> Condition:
        return moments.converges(self, order)

    def _moment_about(self, centre: Real, order: int) -> Real:
        return moments.about(self, centre, order)

    def _central_moments(self, *orders: int) -> list[Real]:
        if self._symbolic and self._parts:
            # A mixture's moments have no short factors, and a formula reads best in the raw ones.
            return [moments.central_by_raw(self, order) for order in orders]
        return list(map(tidied, moments.central(self, orders)))

    def _raw_moment(self, order: Real) -> Real:
        if is_symbolic(order):
            return moments.of_symbolic_order(self, order)
        return super()._raw_moment(order)
