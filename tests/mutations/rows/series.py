"""Hypergeometric series and Beta integrals."""

from tests.mutations.matcher import Mutation

KILLED_BY = {
    ("test_bounds.py", "test_sums.py"): [
        Mutation(
            "Ratio._kummer_tail",
            "slope * shift if all(map(ge, left, right)) else None",
            "slope * shift / 4 if all(map(ge, left, right)) else None",
        ),
        Mutation(
            "Ratio._kummer_tail",
            "slope * shift if all(map(ge, left, right)) else None",
            "slope * shift if left else None",
        ),
        Mutation(
            "Ratio.geometric_tail",
            "max(upper[i], b) / b if i < len(upper) else 1 / b",
            "upper[i] / b if i < len(upper) else 1 / b",
        ),
        Mutation(
            "_geometric_sum",
            "bound / (1 - bound) if bound < 1 else None",
            "bound if bound < 1 else None",
        ),
        Mutation("_rest", "term.magnitude + (int(factor) + 1).bit_length()", "term.magnitude"),
        Mutation(
            "sum_in_fixed_point",
            "return Enclosure(partial_sum, partial_sum + (1 << error_bits), -bits - error_bits)",
            "return Enclosure(partial_sum, partial_sum + stop, -bits - error_bits)",
            beside=["stop = mpz(1) << stop_bits"],
        ),
    ],
    ("test_long_sums.py",): [
        Mutation(
            "Ratio._finite_tail",
            "(n, last)",
            "(n,)",
            beside=[
                "abs(mpq(1 if a is None else a + m) / (1 if b is None else b + m))",
                "any((b + n) * (b + last) <= 0 for b in self.lower)",
            ],
        ),
        Mutation(
            "Ratio._finite_tail",
            "(n, last)",
            "(last,)",
            beside=[
                "abs(mpq(1 if a is None else a + m) / (1 if b is None else b + m))",
                "any((b + n) * (b + last) <= 0 for b in self.lower)",
            ],
        ),
        Mutation(
            "Ratio._finite_tail",
            "any((b + n) * (b + last) <= 0 for b in self.lower)",
            "any((b + n) * (b + last) == 0 for b in self.lower)",
        ),
        Mutation(
            "Ratio._finite_tail",
            "bound = abs(self.z)",
            "bound = self.z",
            beside=["any((b + n) * (b + last) <= 0 for b in self.lower)"],
        ),
        Mutation(
            "Ratio.tail_factor",
            "terms and self._finite_tail(n, terms - 2)",
            "terms and self._finite_tail(n, terms - 3)",
        ),
    ],
    ("test_bounds.py",): [
        Mutation(
            "sum_positive",
            "return Enclosure(low, low + (1 << error_bits), -point)",
            "return Enclosure(low, low + (1 << stop_bits), -point)",
            beside=["summator(parameters, z, 0, point, stop_bits, {}, maxterms=most_terms)"],
        ),
        Mutation(
            "Series._enclose_irrational.tail_factor",
            "return largest.tail_factor(n, self.terms)",
            "return mpq(0)",
            beside=["lows[:2] == highs[:2]"],
        ),
        Mutation(
            "Series._enclose_irrational.tail_factor",
            "largest.tail_factor(n) if all(a + n > 0 for a in lows.upper) else None",
            "mpq(0) if all(a + n > 0 for a in lows.upper) else None",
        ),
        Mutation(
            "BoundedSeries.enclose",
            "return enclose_sum(ratio, None, bits, lambda _: mpq(tail_factor))",
            "return enclose_sum(ratio, None, bits, lambda _: mpq(0))",
        ),
        Mutation(
            "by_parts.remainder",
            "(a + n) / slope if slope > 0 else None",
            "mpq(0) if slope > 0 else None",
        ),
        Mutation(
            "IncompleteBeta.enclose",
            "(False, True, True)",
            "(True, True, True)",
            beside=["partial(_enclose, bits=bits)"],
        ),
        Mutation(
            "OrderedBeta.enclose",
            "rises = (False, self.normalised, self.normalised, False)",
            "rises = (False, False, False, False)",
            beside=["partial(self._enclose_at, bits)"],
        ),
        Mutation(
            "HypergeometricSum._geometric_bound",
            "Bound(int(factor) + 2, 0, most)",
            "Bound(0, 0, most)",
        ),
        Mutation(
            "HypergeometricSum._geometric_bound",
            "len(self.ratios) > 1",
            "False",
            beside=["factor = ratio.geometric_tail(1)"],
        ),
        Mutation("HypergeometricSum._geometric_bound", "min([z, *upper, *lower]) <= 0", "False"),
        Mutation(
            "HypergeometricSum.enclose_quickly",
            "most if bound.steps is None else min(most, bound.steps)",
            "most",
        ),
        Mutation(
            "HypergeometricSum.enclose_quickly",
            "ONE.scaled(below + partial_sum - last, below, bits)",
            "ONE.scaled(below + partial_sum, below, bits)",
        ),
        Mutation(
            "Description.value",
            "known and not known.head and known.steps is None",
            "known and known.steps is None",
        ),
        Mutation(
            "Description.value",
            "known and not known.head and known.steps is None",
            "known and not known.head",
        ),
        Mutation(
            "_Search.enclose", "not first <= (self.rest if is_upper else self.q) <= second", "False"
        ),
        Mutation(
            "_Search.enclose",
            "hull([as_node(x).enclosure(bits + 8) for x in ends], bits + 8)",
            "as_node(ends[0]).enclosure(bits + 8)",
        ),
        Mutation(
            "Quantile.definition",
            "low <= x <= high and as_value(self.data[0]._tail(x, False)).rational() == q",
            "low <= x <= high",
        ),
    ],
    ("test_bounds.py", "beta/test_kinv.py"): [
        Mutation(
            "altham_sum",
            "Bound(_tail_factor(shapes), steps=int(least) if is_whole(least) else int(least) - 2)",
            "Bound(0, steps=int(least) if is_whole(least) else int(least) - 2)",
        ),
        Mutation(
            "quarter_series",
            "Bound(_tail_factor(shapes) + 2 * lead, 2 * lead)",
            "Bound(0, 2 * lead)",
        ),
    ],
}
