"""The special functions of `evaluate`, and its slow series."""

from tests.mutations.matcher import Mutation

KILLED_BY = {
    ("test_error_function.py",): [
        Mutation(
            "erf",
            "return total([linear, within(3 * x.magnitude)], bits)",
            "return linear._replace(low=linear.high)",
        ),
        Mutation(
            "erf",
            "total([ONE, within(-bits)], bits) if _is_far(x, bits) else _from_mpfr('erf', x, bits)",
            "ONE if _is_far(x, bits) else _from_mpfr('erf', x, bits)",
        ),
        Mutation(
            "erfc",
            "series = total([*terms, within(term.magnitude)], work)",
            "series = total(terms[:-1], work)",
        ),
        Mutation(
            "erfc_by_continued_fraction", "below = hull([x, level(depth, x)], bits)", "below = x"
        ),
        Mutation(
            "_root",
            "error = within(2 * step.magnitude + size + 3)",
            "error = within(2 * step.magnitude - 60)",
        ),
    ],
    ("special/test_elementary.py",): [
        Mutation(
            "with_slope",
            "return total([start, within(x.exponent + (x.high - x.low).bit_length()"
            " + steepest)], bits)",
            "return start",
        ),
        Mutation(
            "near_identity",
            "return total([x, within(2 * x.magnitude)], bits)",
            "return x",
            beside=["return monotone(function, x, bits)"],
        ),
        Mutation("cos", "return total([ONE, within(2 * x.magnitude)], bits)", "return ONE"),
        Mutation(
            "tanh",
            "return total([ONE, within(-(1 << min(x.magnitude - 2, 60)))], bits)",
            "return ONE",
        ),
        Mutation("power_sum", "bits + (10 * size + count).bit_length() + 2", "bits + 2"),
    ],
    ("test_zeta.py",): [
        Mutation("_bernoulli_terms", "rest = 2 * max(-below, above)", "rest = 0"),
        Mutation(
            "_head",
            "return [Enclosure(low, low + steps, -point)]",
            "return [Enclosure(low, low + 1, -point)]",
        ),
        Mutation("Zeta.enclose", "2 * max(excess.reciprocal(8).magnitude, 0) + 1", "0"),
        Mutation(
            "_is_between_poles",
            "x._replace(low=x.high).on_grid(0).low < x._replace(high=x.low).on_grid(0).high",
            "True",
        ),
    ],
    ("test_near_one.py",): [
        Mutation("NearOne._tail", "total([ONE, within(error + 1)], bits)", "ONE"),
        Mutation(
            "factorial_series",
            "largest([1 / (partial_sum * first[0])])",
            "largest([1 / (partial_sum * first[0])]) - 20",
        ),
    ],
    ("test_slow_series.py",): [
        Mutation(
            "SlowSeries._tail",
            "return Enclosed(total([result.around, within(int(rest))], bits), bits)",
            "return result",
        ),
        Mutation(
            "residual_magnitude",
            "largest(residual) + (len(residual) * (start + k)).bit_length()",
            "largest(residual) - 8",
        ),
        Mutation("SlowSeries._growth", "return max(int(math.ceil(max(bounds))), 0)", "return 0"),
        Mutation(
            "_LogarithmicSeries.enclose",
            "rest < largest([result]) - bits and _halves(a + n, b + n, c + n, n + 1, y)",
            "rest < largest([result]) - bits",
        ),
    ],
}
