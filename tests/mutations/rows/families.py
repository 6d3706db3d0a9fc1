"""The incomplete Gamma functions, and continuous quantiles."""

from tests.mutations.matcher import Mutation

KILLED_BY = {
    ("test_incomplete_gamma.py",): [
        Mutation("_most_of_r", "x / (x - max(a - 1, _ZERO))", "x / x"),
        Mutation("_enclose_lower", "int((a + 1) / (a + 1 - x)) + 1", "1"),
        Mutation("_enclose_lower", "1 << min(max(lost, 0), 8 * bits)", "1"),
        Mutation("_enclose_r", "factor = int(_most_of_r(a, x)) + 1", "factor = 1"),
        Mutation("_enclose_r", "lambda n: _most_of_r(a - n, x)", "None"),
        Mutation("_ByContinuedFraction.enclose", "between(x, x + depth + 1)", "between(x, x)"),
        Mutation(
            "_ByContinuedFraction.enclose",
            "r = between(_ONE, _most_of_r(least, x))",
            "r = between(_ONE, _ONE)",
        ),
    ],
    ("test_quantile_bounds.py",): [
        Mutation(
            "from_guess", "2 * (abs(excess) + (high - low) + error)", "2 * (abs(excess) + error)"
        ),
        Mutation("from_guess", "2 * (abs(excess) + (high - low) + error)", "2 * (high - low)"),
        Mutation(
            "from_guess",
            "-2 - max(linear, -(-square // 2))",
            "20 - max(linear, -(-square // 2))",
        ),
        Mutation(
            "_Search.enclose", "not first <= (self.rest if is_upper else self.q) <= second", "False"
        ),
    ],
}
