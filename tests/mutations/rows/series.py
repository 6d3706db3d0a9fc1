"""Hypergeometric series and Beta integrals."""

from tests.mutations.matcher import Mutation

KILLED_BY = {
    ("beta/test_kinv.py",): [
        Mutation(
            "sum_positive",
            "return Enclosure(low, low + (1 << error_bits), -point)",
            "return Enclosure(low, low + (1 << stop_bits), -point)",
            beside=["summator(parameters, z, 0, point, stop_bits, {}, maxterms=most_terms)"],
        ),
    ],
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
        Mutation(
            "sum_geometric", "term * p // q, abs(error * p // q) + 2", "term * p // q, mpz(2)"
        ),
        Mutation(
            "sum_geometric",
            "errors += tail_factor * (error + (3 << stop_bits))",
            "errors += error + (3 << stop_bits)",
            beside=["errors << bits > size"],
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
            "_enclose_by_parts.tail_factor",
            "(a + n) / slope if slope > 0 else None",
            "mpq(0) if slope > 0 else None",
        ),
        Mutation(
            "_enclose_quickly",
            "sum_in_fixed_point(steps, int(1 / (1 - largest)) + 1, most, bits)",
            "sum_in_fixed_point(steps, 0, most, bits)",
        ),
        Mutation(
            "IncompleteBeta.enclose",
            "(False, True, True)",
            "(True, True, True)",
            beside=["_enclose(a, b, x, bits)"],
        ),
        Mutation(
            "OrderedBeta.enclose",
            "rises = (False, self.normalised, self.normalised, False)",
            "rises = (False, False, False, False)",
            beside=["partial(self._enclose_at, bits)"],
        ),
    ],
    ("test_bounds.py", "beta/test_kinv.py"): [
        Mutation(
            "_small_side",
            "int(size) + 4, min(current_limits().terms, _MOST_TERMS)",
            "0, min(current_limits().terms, _MOST_TERMS)",
        ),
        Mutation(
            "_at_a_quarter",
            "sum_in_fixed_point(steps, int(size) + 2 * lead + 4, most, bits)",
            "sum_in_fixed_point(steps, 0, most, bits)",
        ),
    ],
}
