"""P(X = k), P(X <= k) and P(X > k) for X, the failures before the r-th success."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from gmpy2 import mpq

from exactstat.arith.deferred import Deferred
from exactstat.arith.enclosure import Enclosure
from exactstat.arith.functions import (
    SHORT_PRODUCT,
    Real,
    add_all,
    as_value,
    binomial,
    is_symbolic,
    is_whole,
    plain,
)
from exactstat.arith.hypergeometric import Ratio, exact_sum
from exactstat.arith.recurrences import Combination, NestedSums, RunningSums, Spike, Terms, combined
from exactstat.arith.summation import summation
from exactstat.arith.tables import Exact, Table
from exactstat.arith.transforms import choose
from exactstat.arith.value import Value
from exactstat.beta.unit_law import UnitLaw
from exactstat.mnb import quick
from exactstat.mnb.laws.moments import Moments
from exactstat.mnb.laws.point_mass import PointMass

_MOST_SUCCESSES, _MOST_PARTS = 200, 40
# Up to this many trials, the exact fraction is the quickest way to a tail.
_SHORT_WAIT = 24
_FEW_TERMS = 10
_NEVER, _ALWAYS = PointMass(0), PointMass(1)
_Quickly = Callable[[mpq, UnitLaw, mpq, int], "Enclosure | None"]


class Failures:
    """The law of X. Each k is a whole number from 0 up, or a formula.

    `whole_r` says that r is a whole number, which a symbol does not show by itself.
    """

    def __init__(self, r: Real, law: UnitLaw, *, whole_r: bool = False) -> None:
        self.r, self.law = r, law
        self.whole_r = whole_r or is_whole(r)
        self.symbolic = law.symbolic or is_symbolic(r)
        parts = law.parts()
        self.parts = [
            (weight, Failures(r, part, whole_r=whole_r))
            for weight, part in parts
            if part is not law
        ]

    def pmf(self, k: Real) -> Value:
        return self._deferred(self._pmf, quick.enclose_mass, k, SHORT_PRODUCT)

    def cdf(self, k: Real) -> Value:
        return self._tail(0, quick.enclose_lower_tail, k)

    def sf(self, k: Real) -> Value:
        return self._tail(1, quick.enclose_upper_tail, k)

    def _pmf(self, k: Real) -> Value:
        return binomial(self.r + k - 1, self.r - 1) * self.law.expectation(self.r, k)

    def _tail(self, side: int, quickly: _Quickly, k: Real) -> Value:
        if not is_whole(self.r) or self.r > _FEW_TERMS:
            return self.tails(k)[side]
        return self._deferred(lambda k: self.tails(k)[side], quickly, k, _SHORT_WAIT)

    def _deferred(
        self, plainly: Callable[[Real], Value], quickly: _Quickly, k: Real, short: int
    ) -> Value:
        """Up to `short` trials, the fraction is the quicker."""
        r = self.r
        if type(r) is not mpq or not is_whole(k) or (r.is_integer() and r + k <= short):
            return plainly(k)
        if not self.law.has_gamma_form:
            return plainly(k)
        return Deferred(plainly, partial(quickly, r, self.law), k)

    def tails(self, k: Real) -> tuple[Value, Value]:
        """Both tails. The larger is held as the rest of the smaller, so both have every digit."""
        formula = self.symbolic or is_symbolic(k)
        if self.parts and not formula:
            tails = [(weight, part.tails(k)) for weight, part in self.parts]
            upper = add_all(weight * sf for weight, (_, sf) in tails)
            if float(upper) < 0.5:
                return 1 - upper, upper
            lower = add_all(weight * cdf for weight, (cdf, _) in tails)
            return lower, 1 - lower
        is_short = not formula and is_whole(self.r) and self.r + k <= _SHORT_WAIT
        ratio = self.pmf_ratio() if is_short else None
        if ratio and isinstance(first := plain(self.pmf(mpq(0))), mpq):
            fraction = first * exact_sum(ratio, int(k) + 1)
            return as_value(fraction), as_value(1 - fraction)
        if not formula and (below := self.law.exceeds(self.r, k + 1)) is not None:
            return below, 1 - below
        mass = 1 if self.parts else self.law.expectation(mpq(0), mpq(0))
        if self.whole_r and (is_symbolic(k) or (not is_symbolic(self.r) and self.r <= k + 1)):
            y = plain(self.r + k)
            upper = summation(lambda j: binomial(y, j) * self.law.expectation(j, y - j), self.r)
            return mass - upper, upper
        lower = summation(self.pmf, k + 1)
        return lower, mass - lower

    def pmf_table(self, span: range) -> Table | None:
        """P(X = k) for a range of k, where a table beats one entry at a time."""
        entry, r = _entry(self.pmf, span), self.r
        if not isinstance(r, mpq):
            return None
        if self.parts:
            tables = [
                (as_value(weight), part.pmf_table(span) or Table(len(span), _entry(part.pmf, span)))
                for weight, part in self.parts
            ]
            return Combination(entry, tables)
        if isinstance(self.law, Moments):
            return Exact(len(span), entry, partial(self._from_moments, self.law, span))
        if not self.symbolic and self.law in (_NEVER, _ALWAYS):
            return Spike(len(span), entry(0).rational())
        ratio = self.pmf_ratio()
        return None if ratio is None else Terms(len(span), entry, ratio.shifted(span.start))

    def pmf_ratio(self) -> Ratio | None:
        """P(X = k + 1)/P(X = k), where it is a positive rational function of k."""
        r = self.r
        if not isinstance(r, mpq) or (step := self.law.step_ratio(r)) is None:
            return None
        return Ratio((r, *step.upper), (mpq(1), *step.lower), step.z) if r != 1 else step

    def _from_moments(self, law: Moments, span: range) -> list[mpq]:
        transform = law.differences(self.r, span.stop)
        if transform is None or not is_whole(self.r):
            return [self.pmf(mpq(k)).rational() for k in span]
        return [
            choose(int(self.r) + k - 1, k) * law.checked(self.r, k, difference).rational()
            for k, difference in zip(span, transform.over(span), strict=True)
        ]

    def tail_table(self, span: range, *, upper: bool) -> Table | None:
        steps = self.pmf_table(span[1:]) if len(span) > 1 else None
        entry = _entry(self.sf if upper else self.cdf, span)
        direct = partial(self._by_successes, span, upper)
        return None if steps is None else RunningSums(entry, steps, direct, falling=upper)

    def _by_successes(self, span: range, upper: bool) -> Table | None:
        """A tail from P(X > k) = Σ_{i<r} C(k + i, i) m(i, k + 1), whose terms are positive."""
        r, parts = self.r, self.law.parts()
        if not is_whole(r) or r > _MOST_SUCCESSES or len(parts) > _MOST_PARTS:
            return None
        columns: list[tuple[Value, Table]] = []
        if not upper:
            columns.append((Value(1), Terms(len(span), lambda _: Value(1), Ratio((), (), mpq(1)))))
        after = range(span.start + 1, span.stop + 1)
        for weight, law in parts:
            if (step := law.step_ratio(mpq(0))) is None:
                return None
            none = _entry(partial(law.expectation, mpq(0)), after)
            first = Terms(len(span), none, step.shifted(after.start))
            ratios = [
                quick.one_more_success(law, i).shifted(after.start) for i in range(int(r) - 1)
            ]
            sums = NestedSums(_entry(Failures(r, law).sf, span), first, ratios)
            columns.append((as_value(weight if upper else -weight), sums))
        return combined(_entry(self.sf if upper else self.cdf, span), columns)


def _entry(function: Callable[[Real], Value], span: range) -> Callable[[int], Value]:
    return lambda i: function(mpq(span.start + i))
