"""X, the failures before the r-th success. The MNB and both binomials share its probabilities."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

from gmpy2 import mpq

from exactstat.arith.arrays.recurrences import Combination, NestedSums, Spike, Terms, combined
from exactstat.arith.arrays.tables import Exact, Table
from exactstat.arith.enclosures.enclosure import ONE, Enclosure, total
from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.arith.enclosures.transforms import choose
from exactstat.arith.tree.deferred import Deferred
from exactstat.arith.tree.description import (
    Description,
    binomial_factor,
    positive_ratio,
    steps_in_a_parameter,
    summed,
)
from exactstat.arith.tree.functions import (
    INFINITY,
    SHORT_PRODUCT,
    Real,
    add_all,
    approximate,
    as_value,
    binomial,
    floor,
    is_symbolic,
    is_whole,
    plain,
)
from exactstat.arith.tree.summation import summation
from exactstat.arith.tree.value import Value
from exactstat.beta.integral import ordered_integral
from exactstat.beta.shapes import Shapes
from exactstat.distributions.discrete import DiscreteDistribution, entry_of
from exactstat.distributions.draws import log_gamma_draws, poisson_draws
from exactstat.distributions.families.beta import Beta
from exactstat.distributions.mixing.law import MixingLaw
from exactstat.distributions.mixing.moments import Moments, checked_difference
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.special.incomplete_beta import beta_cdf_by_odds, beta_cdf_by_series

if TYPE_CHECKING:
    from typing_extensions import Self

    from exactstat.arith.arrays.tails import Tails

_MOST_SUCCESSES, _MOST_PARTS = 200, 40
# Up to this many trials, the exact fraction is the quickest way to a tail.
_SHORT_WAIT = 24
_FEW_TERMS, _SPARE_BITS = 10, 16
# With more successes than this, the mass may be narrow and far out.
_MANY_SUCCESSES = 10**6
_ZERO, _ONE = mpq(0), mpq(1)
_NEVER, _ALWAYS = PointMass(0), PointMass(1)


class Wait(DiscreteDistribution):
    """The law of X + `least`. `whole_r` says that r is whole, which a symbol does not show."""

    # Whether the formula of a tail is an incomplete Beta or a K⁻¹ where it can be, and not a sum.
    _names_tails = True

    def __init__(
        self, r: Real, law: MixingLaw, least: Real = _ZERO, *, whole_r: bool = False
    ) -> None:
        self._r, self._law, self._least = r, law, least
        self._whole_r = whole_r or is_whole(r)
        self._symbolic = law._symbolic or is_symbolic(r)

    @cached_property
    def _parts(self) -> list[tuple[Real, Self]]:
        """For a mixing law that has parts, the law of X under each, with its weight."""
        parts = [(weight, part) for weight, part in self._law._parts() if part is not self._law]
        return [(w, self._under(part)) for w, part in parts]

    def _under(self, law: MixingLaw) -> Any:
        """The law of X under another mixing law."""
        return Wait(self._r, law, whole_r=self._whole_r)

    def _support(self) -> tuple[Real, Real]:
        return self._least, INFINITY

    def _mass_at_infinity(self) -> Real:
        return self._law._mass_at_zero()

    def _centre(self) -> int | None:
        if self._r <= _MANY_SUCCESSES:
            return None
        mean = approximate(self._law._expectation(_ONE, _ZERO))
        return int(approximate(self._r) * (1 - mean) / mean)

    def _ways(self, k: Real) -> Description:
        """The orders in which k failures can come before the last success."""
        return binomial_factor(self._r + k - 1, self._r - 1)

    def _mass_formula(self, k: Real) -> Description | None:
        moment = self._law._moment_formula(self._r, k)
        return moment and self._ways(k).times(moment)

    def _mass_tree(self, k: Real) -> Value:
        return self._ways(k).value() * self._law._expectation(self._r, k)

    def _mass(self, k: Real) -> Value:
        return self._deferred(self._mass_tree, self._enclose_mass, k, SHORT_PRODUCT)

    def _enclose_mass(self, k: mpq, bits: int) -> Enclosure:
        return cast(Description, self._mass_formula(k)).enclose(bits)

    def _successes(self, n: Real, i: Real) -> Description:
        """The chance of i successes before failure n. Summed over i < r, it is P(X >= n)."""
        moment = cast(Description, self._law._moment_formula(i, n))
        return binomial_factor(n + i - 1, i).times(moment)

    def _tail(self, k: Real, upper: bool) -> Value:
        if not is_whole(self._r) or self._r > _FEW_TERMS:
            return self._tails(k)[upper]
        quickly = partial(self._enclose_tail, upper)
        return self._deferred(lambda k: self._tails(k)[upper], quickly, k, _SHORT_WAIT)

    def _enclose_tail(self, upper: bool, k: mpq, bits: int) -> Enclosure:
        work = bits if upper else bits + _SPARE_BITS
        beyond = summed(partial(self._successes, k + 1), self._r).enclose(work)
        return beyond if upper else total([ONE, beyond.negated()], work)

    def _deferred(
        self,
        plainly: Callable[[Real], Value],
        quickly: Callable[..., Enclosure],
        k: Real,
        short: int,
    ) -> Value:
        """Up to `short` trials, the fraction is the quicker."""
        r = self._r
        if type(r) is not mpq or not is_whole(k) or (r.is_integer() and r + k <= short):
            return plainly(k)
        return Deferred(plainly, quickly, k) if self._law._is_plain else plainly(k)

    def _tails(self, k: Real) -> tuple[Value, Value]:
        r, law, is_formula = self._r, self._law, self._symbolic or is_symbolic(k)
        if not is_formula and not law._is_plain and self._parts:
            tails = [(weight, part._tails(k)) for weight, part in self._parts]
            upper = add_all(weight * sf for weight, (_, sf) in tails)
            if float(upper) < 0.5:
                return 1 - upper, upper
            lower = add_all(weight * cdf for weight, (cdf, _) in tails)
            return lower, 1 - lower
        if not is_formula and is_whole(r) and r + k <= _SHORT_WAIT and law._is_plain:
            fraction = summed(partial(self._successes, k + 1), r).fraction()
            return as_value(1 - fraction), as_value(fraction)
        may_be_named = self._names_tails or not is_formula
        if may_be_named and (below := law._exceeds(r, k + 1)) is not None:
            return below, 1 - below
        mass = 1 if self._parts else law._expectation(_ZERO, _ZERO)
        if self._whole_r and (is_symbolic(k) or (not is_symbolic(r) and r <= k + 1)):
            y = plain(r + k)
            upper = summation(lambda j: binomial(y, j) * law._expectation(j, y - j), r)
            return mass - upper, upper
        lower = summation(self._mass, k + 1)
        return lower, mass - lower

    def _estimated_tails(self, k: Any) -> Tails:
        return self._law._estimated_excess(self._r, k + 1)

    def _mass_table(self, span: range) -> Table | None:
        entry, law = entry_of(self._mass, span), self._law
        if not isinstance(self._r, mpq):
            return None
        if self._parts:
            tables = [
                (
                    as_value(w),
                    part._mass_table(span) or Table(len(span), entry_of(part._mass, span)),
                )
                for w, part in self._parts
            ]
            return Combination(entry, tables)
        if isinstance(law, Moments):
            return Exact(len(span), entry, partial(self._from_moments, law, span))
        if not self._symbolic and not law._is_plain and law in (_NEVER, _ALWAYS):
            return Spike(len(span), entry(0).rational())
        return super()._mass_table(span)

    def _from_moments(self, law: Moments, span: range) -> list[mpq]:
        r, transform = self._r, law._differences(self._r, span.stop)
        if transform is None or not is_whole(r):
            return [self._mass(mpq(k)).rational() for k in span]
        return [
            choose(int(r) + k - 1, k) * checked_difference(r, k, difference).rational()
            for k, difference in zip(span, transform.over(span), strict=True)
        ]

    def _scattered_tails(self, span: range, upper: bool) -> Table | None:
        """By the sum over the successes, whose terms are positive."""
        r, parts = self._r, self._parts or [(_ONE, self)]
        if not is_whole(r) or r > _MOST_SUCCESSES or len(parts) > _MOST_PARTS:
            return None
        if not all(part._law._is_plain for _, part in parts):
            return None
        columns: list[tuple[Value, Table]] = []
        if not upper:
            columns.append((Value(1), Terms(len(span), lambda _: Value(1), Ratio((), (), _ONE))))
        for weight, part in parts:
            sums = part._by_successes(range(span.start + 1, span.stop + 1))
            columns.append((as_value(weight if upper else -weight), sums))
        return combined(entry_of(partial(self._tail, upper=upper), span), columns)

    def _by_successes(self, span: range) -> Table:
        """P(X >= n) for each n of the span."""
        start = mpq(span.start)
        none = cast(Ratio, positive_ratio(lambda n: self._successes(start + n, _ZERO)))
        first = Terms(len(span), entry_of(partial(self._law._expectation, _ZERO), span), none)
        steps = steps_in_a_parameter(lambda n, i: self._successes(start + n, i), int(self._r) - 1)
        return NestedSums(entry_of(lambda n: self._tail(n - 1, True), span), first, steps)

    def _draws(self, count: int, rng: Any) -> Any:
        """Given u, the failures are Poisson with the rate Gamma(r)·(1 - u)/u."""
        if (log_odds := self._law._log_odds_against(count, rng)) is None:
            return super()._draws(count, rng)
        return poisson_draws(log_odds + log_gamma_draws(self._r, count, rng), rng, int(self._least))

    def _second_tails(self, x: mpq) -> dict[str, Value]:
        """The library may take either of these, so at least one is another algorithm."""
        r, n, law = cast(mpq, self._r), plain(floor(x) + 1 - self._least), self._law
        if isinstance(law, PointMass):
            if by_odds := beta_cdf_by_odds(r, cast(mpq, n), cast(mpq, law._point)):
                return by_odds
            by_series = beta_cdf_by_series(r, cast(mpq, n), cast(mpq, law._point))
        elif isinstance(law, Beta):
            shapes = Shapes(r, n, *law._shapes)
            is_small = shapes.is_small_side()
            side = ordered_integral(shapes if is_small else shapes.swapped(), "series")
            share = side / shapes.square().value()
            by_series = share if is_small else 1 - share
        else:
            return {}
        by_masses = summed(cast("Callable[[mpq], Description]", self._mass_formula), n).value()
        return {"series": by_series, "sum of masses": by_masses}
