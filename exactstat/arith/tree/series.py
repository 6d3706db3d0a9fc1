"""The nodes for hypergeometric sums."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import count

from gmpy2 import mpq

from exactstat.arith.enclosures.enclosure import ONE, Enclosure, enclose_fraction, total
from exactstat.arith.enclosures.hypergeometric import (
    Ratio,
    check_it_stops,
    enclose_sum,
    exact_sum,
    negligible_rest,
)
from exactstat.arith.enclosures.sums import HypergeometricSum
from exactstat.arith.errors import TooLarge
from exactstat.arith.limits import check_terms, current_limits
from exactstat.arith.tree.algebra import Constant, constant, is_positive
from exactstat.arith.tree.node import Node

INFINITE = 0


class Series(Node, tag="series"):
    """Σ_n z^n Π(upper)_n / Π(lower)_n over n < terms, with no n! unless `lower` holds a 1.

    The data is (number of upper parameters, terms), with INFINITE for a whole series. The
    children are z and the parameters. No lower parameter reaches 0 within the sum.
    """

    __slots__ = ()

    @property
    def terms(self) -> int | None:
        return self.data[1] or None

    @property
    def _parts(self) -> tuple[Sequence[Node], Sequence[Node], Node]:
        """upper, lower and z."""
        cut = self.data[0] + 1
        return self.children[1:cut], self.children[cut:], self.children[0]

    def ratio(self) -> Ratio | None:
        """The ratio of the terms, if it is rational."""
        numbers = [child.number for child in self.children if type(child) is Constant]
        return self._as_ratio(numbers) if len(numbers) == len(self.children) else None

    def _as_ratio(self, numbers: Sequence[mpq]) -> Ratio:
        cut = self.data[0] + 1
        return Ratio(tuple(numbers[1:cut]), tuple(numbers[cut:]), numbers[0])

    def is_plainly_positive(self) -> bool:
        return all(map(is_positive, self.children))

    def enclose(self, bits: int) -> Enclosure:
        ratio = self.ratio()
        if ratio is None:
            return self._enclose_irrational(bits)
        if not self.terms:
            return HypergeometricSum((ratio,)).enclose(bits)
        enclosure = enclose_sum(ratio, self.terms, bits)
        if not enclosure.is_tight(bits - 8):
            # The terms cancel, which in rationals costs nothing.
            with suppress(TooLarge):
                return self.reduced().enclosure(bits)
        return enclosure

    def _enclose_irrational(self, bits: int) -> Enclosure:
        """Term by term, in enclosures."""
        # On this grid, a z too small to write as a fraction is bounded by one that is not.
        enclosures = [child.enclosure(bits) for child in self.children]
        ends = [x.on_grid(max(x.exponent, -8 * bits)).bounds() for x in enclosures]
        lows = self._as_ratio([low for low, _ in ends])
        highs = self._as_ratio([high for _, high in ends])
        largest = Ratio(highs.upper, lows.lower, max(abs(lows.z), abs(highs.z)))
        most = min(self.terms or current_limits().terms, current_limits().terms)
        slowness = 10 * len(self.children)
        check_terms(slowness * min(largest.predict_terms(bits, most), most), bits)

        def tail_factor(n: int) -> mpq | None:
            if lows[:2] == highs[:2]:
                return largest.tail_factor(n, self.terms)
            return largest.tail_factor(n) if all(a + n > 0 for a in lows.upper) else None

        check_it_stops(tail_factor, self.terms, bits, slowness)

        def plus(node: Node, n: int) -> Enclosure:
            return total([node.enclosure(bits), enclose_fraction(mpq(n), bits)], bits)

        upper, lower, z = self._parts
        term = partial_sum = ONE
        for n in range(self.terms - 1) if self.terms else count():
            term = term.times(z.enclosure(bits), bits)
            for a in upper:
                term = term.times(plus(a, n), bits)
            for b in lower:
                term = term.times(plus(b, n).reciprocal(bits), bits)
            partial_sum = total([partial_sum, term], bits)
            if rest := negligible_rest(term, partial_sum, n + 1, bits, tail_factor):
                return total([partial_sum, rest], bits)
            check_terms(slowness * n, bits)
        return partial_sum

    def reduce(self, children: Sequence[Node]) -> Node:
        node = Series(self.data[:2], tuple(children))
        ratio = node.ratio()
        if ratio is None or self.terms is None:
            return self.over(children)
        return Constant((exact_sum(ratio, self.terms),))


class BoundedSeries(Series, tag="bounded-series"):
    """A whole series of positive terms with t_n + t_{n+1} + … <= K t_n for every n >= 1.

    Its data also has the integer K, and whether mpmath sums it (then z is a power of two).
    """

    __slots__ = ()

    def enclose(self, bits: int) -> Enclosure:
        ratio = self.ratio()
        _, _, tail_factor, by_mpmath = self.data
        if ratio is None:
            return super().enclose(bits)
        if not by_mpmath:
            return enclose_sum(ratio, None, bits, lambda _: mpq(tail_factor))
        from exactstat.arith.enclosures import (
            via_mpmath,  # only this route pays for importing mpmath
        )

        most = current_limits().terms
        # Each tail is at most 1 - 1/K of the last, so only a large K can make the series long.
        if tail_factor * bits * (1 + bits // 1000) > most:
            # The loop runs until K times its term is negligible.
            work = bits + tail_factor.bit_length()
            check_terms(ratio.predict_terms(work, most), max(work, 8 * ratio.step_bits(bits)))
        return via_mpmath.sum_positive(ratio, tail_factor, most, bits)


class OpenSeries(Node, tag="open-series"):
    """A Series with a symbolic number of terms, which is one more child at the end."""

    __slots__ = ()


def series_node(
    upper: Sequence[Node],
    lower: Sequence[Node],
    z: Node,
    terms: int | None = None,
    bound: tuple[int, bool] | None = None,
) -> Node:
    """A Series, cut short where an upper parameter ends it; with `bound`, a BoundedSeries."""
    if type(z) is Constant and not z.number:
        terms = min(terms, 1) if terms is not None else 1
    for a in upper:
        if not a.positive and type(a) is Constant and a.number.is_integer():
            terms = 1 - int(a.number) if terms is None else min(terms, 1 - int(a.number))
    if terms is not None and terms <= 1:
        return constant(max(terms, 0))
    children = (z, *upper, *lower)
    if terms is None and bound:
        return BoundedSeries((len(upper), INFINITE, *bound), children)
    return Series((len(upper), terms or INFINITE), children)
