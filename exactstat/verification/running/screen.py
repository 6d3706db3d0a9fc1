"""Passing most cases of a long run at once, from balls about their references.

A case is passed here only if it is sure to pass the exact rule, and sure not to be the worst pass
of its chunk. A report shows nothing of such a case but its count, so the screen changes no report.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from exactstat.arith.arrays.ball import ROUNDING, Ball
from exactstat.arith.enclosures.enclosure import Imprecise
from exactstat.arith.errors import DomainError
from exactstat.verification.blocks import columns_of
from exactstat.verification.cases import Arguments, Case, size
from exactstat.verification.running.tolerance import Tolerance
from exactstat.verification.target import Target

# The exact rule measures an error from 22 digits of the truth. This covers their last place.
_LAST_PLACE = 1e-21
# It covers the roundings of a bound, and of the comparisons here.
_SLACK = 1 + 2.0**-16
_WIDEST = 2.0**-20


class Screen(NamedTuple):
    """The references of a chunk. Where `bounded` is false, a case may have none."""

    references: Ball
    bounded: Any

    @classmethod
    @np.errstate(all="ignore")
    def of(
        cls, target: Target, cases: Sequence[Case], watched: Collection[Arguments]
    ) -> Screen | None:
        if (columns := columns_of(cases)) is None:
            return None
        try:
            found = target._estimate(columns)
        except (Imprecise, DomainError):
            return None
        if found is None:
            return None
        balls = found.filled()
        bounded = (balls.error <= _WIDEST * abs(balls.high)) | (balls.nearest() == 0)
        # This also holds back a case whose arguments are each those of another watched one.
        known = [list(map(size, row)) for row in zip(*watched, strict=True)]
        return cls(balls, bounded & ~np.all(list(map(np.isin, columns, known)) or False, axis=0))

    @np.errstate(all="ignore")
    def left(self, given: Any, tolerance: Tolerance) -> list[int]:
        """The places of the cases that it cannot pass. An answer that is no double is NaN here."""
        answers = np.asarray(given)
        high, low, error, exponent = self.references
        format, scale = tolerance.format, abs(high)
        # In the units of each ball. A relative error is then between `least` and `most`.
        scaled = Ball(answers).in_units(exponent).high
        gap = abs((scaled - high) - low) / scale
        width = error / scale
        doubt = _SLACK * (width + 2 * ROUNDING * (gap + ROUNDING)) + _LAST_PLACE
        least, most = (gap - doubt) * (1 - 2 * width), (gap + doubt) * (1 + 2 * width)
        # A unit in the last place is at least this share of a normal number.
        allowed = float(tolerance.limit) * (format.unit if tolerance.in_ulps else 1)
        is_normal = (abs(answers) > 4 * float(format.normal)) & (scale > 2.0**-900)
        is_narrow = self.bounded & (width <= _WIDEST)
        passed = is_narrow & is_normal & (most * _SLACK < min(allowed, 0.5))
        # The pass rule counts an answer of 0 as exact where the truth rounds to the double 0.
        is_zero = self.bounded & (answers == 0) & (self.references.nearest() == 0)
        worst = least[passed].max(initial=0)
        is_passed = (passed & (most * _SLACK < worst)) | (is_zero & (worst > 0))
        places: list[int] = np.flatnonzero(~is_passed).tolist()
        return places
