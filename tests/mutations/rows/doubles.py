"""Double-double arithmetic."""

from tests.mutations.matcher import Mutation

KILLED_BY = {
    ("test_bounds.py", "test_doubles.py"): [
        Mutation(
            "Doubles.nearest", "2 * (self.error + ROUNDING * np.abs(self.low))", "0 * self.error"
        ),
        Mutation(
            "Doubles.nearest",
            "np.where(units % 1 == 0.5, np.nan, np.rint(units))",
            "np.rint(units)",
        ),
        Mutation(
            "Doubles.in_units",
            "return high, low, error + _UNDERFLOW",
            "return high, low, error",
            beside=["high, low, error = (np.ldexp(part, shift) for part in self[:3])"],
        ),
        Mutation(
            "single",
            "float(upper - lower) * INFLATION + abs(low) * ROUNDING",
            "abs(low) * ROUNDING",
        ),
        Mutation(
            "_block",
            "2.0**-78 + largest * (2.0**-39 + largest) + 2 * anchor.error[0] / anchor.high[0]",
            "2 * anchor.error[0] / anchor.high[0]",
        ),
        Mutation("_block", "2 * anchor.error[0] / anchor.high[0]", "0"),
        Mutation(
            "_running_sums",
            "error + ROUNDING * (np.abs(low) + np.abs(small_sums))",
            "ROUNDING * (np.abs(low) + np.abs(small_sums))",
        ),
        Mutation("_running_sums", "error + ROUNDING * (np.abs(low) + np.abs(small_sums))", "error"),
        Mutation(
            "added",
            "a_error + b_error + 2 * ROUNDING * (np.abs(a_low) + np.abs(b_low) + np.abs(lost))",
            "a_error + 2 * ROUNDING * (np.abs(a_low) + np.abs(b_low) + np.abs(lost))",
        ),
        Mutation(
            "added",
            "2 * ROUNDING * (np.abs(a_low) + np.abs(b_low) + np.abs(lost))",
            "0 * ROUNDING * (np.abs(a_low) + np.abs(b_low) + np.abs(lost))",
        ),
        Mutation(
            "multiplied",
            "x.error * (y_size + y.error) + y.error * x_size",
            "x.error * y_size + y.error * x_size",
        ),
        Mutation(
            "multiplied", "2 * ROUNDING * sum(map(np.abs, cross))", "0 * sum(map(np.abs, cross))"
        ),
        Mutation(
            "_from_table",
            "2 * relative + 4 * ROUNDING * np.abs(cubic)",
            "4 * ROUNDING * np.abs(cubic)",
        ),
        Mutation("_from_table", "2 * relative + 4 * ROUNDING * np.abs(cubic)", "2 * relative + 0"),
        Mutation("_from_table", "2.0**-98 * (np.abs(count) + 1)", "0"),
        Mutation(
            "_near_one",
            "rest.error * 1.01 + 4 * ROUNDING * (np.abs(whole * size) + np.abs(rest.low))",
            "4 * ROUNDING * (np.abs(whole * size) + np.abs(rest.low))",
        ),
        Mutation("_near_one", "4 * ROUNDING * (np.abs(whole * size) + np.abs(rest.low))", "0"),
        Mutation(
            "Ball.plus",
            "self.error + other.error + _SECOND_ORDER * (abs(a) + abs(b))",
            "self.error + _SECOND_ORDER * (abs(a) + abs(b))",
        ),
        Mutation(
            "Ball.plus",
            "self.error + other.error + _SECOND_ORDER * (abs(a) + abs(b))",
            "self.error + other.error + 0",
        ),
        Mutation(
            "Ball.times",
            "self.error * (abs(b) + other.error) + other.error * abs(a)",
            "self.error * abs(b)",
        ),
        Mutation(
            "Ball.times",
            "normal(high, low, error + _SECOND_ORDER * abs(high))",
            "normal(high, low, error)",
        ),
        Mutation(
            "Ball.reciprocal",
            "(2 * self.error * size + _SECOND_ORDER) * size",
            "_SECOND_ORDER * size",
        ),
        Mutation(
            "Ball.reciprocal",
            "(2 * self.error * size + _SECOND_ORDER) * size",
            "(2 * self.error * size) * size",
        ),
        Mutation("ball_of", "float(upper - lower) + abs(low) * ROUNDING", "float(upper - lower)"),
        Mutation("ball_of", "float(upper - lower) + abs(low) * ROUNDING", "abs(low) * ROUNDING"),
        Mutation(
            "Ball.exp",
            "normal(u, rest + u_low * (1 + u), 2 * error + 2.0**-73)",
            "normal(u, rest + u_low * (1 + u), 2.0**-73)",
        ),
        Mutation(
            "Ball.exp",
            "normal(u, rest + u_low * (1 + u), 2 * error + 2.0**-73)",
            "normal(u, rest + u_low * (1 + u), 2 * error)",
        ),
        Mutation(
            "_stirling_rest",
            "2 * first.error + 2.0**-78 - 2.0**-49 * later",
            "2.0**-78 - 2.0**-49 * later",
        ),
        Mutation(
            "_stirling_rest",
            "2 * first.error + 2.0**-78 - 2.0**-49 * later",
            "2 * first.error + 2.0**-78",
        ),
        Mutation("_log_ratios", "2 * step.error + np.abs(rest) * 2.0**-49", "2 * step.error + 0"),
    ],
    ("test_bounds.py",): [
        Mutation("power_series", "2 * float(factor) * (high[-1] + error[-1])", "0"),
        Mutation(
            "power_series",
            "2 * float(factor) * (high[-1] + error[-1]) + rounding[exact:].max(initial=0)",
            "2 * float(factor) * (high[-1] + error[-1]) + 0",
        ),
        Mutation(
            "power_series",
            "2.0**-100 * exact**2 + 2 * size * y_error / y",
            "2.0**-100 * exact**2 + 0",
        ),
        Mutation(
            "", "_MARGIN = 2.0**-40", "_MARGIN = 0.0", beside=["step - 2 * distance < _MARGIN"]
        ),
        Mutation("as_printed", "Ball(x, low, 2 * ROUNDING * np.abs(low))", "Ball(x, low, 0 * low)"),
    ],
    ("test_bounds.py", "test_incomplete.py"): [
        Mutation("_small_side", "[1, 0, float(a + b + 2)]", "[1, 0, 1]"),
        Mutation(
            "estimate_cdf",
            "np.abs(thetas - edge) > 4 * ROUNDING * edge",
            "np.abs(thetas - edge) >= 0",
        ),
    ],
    ("test_evaluate_arrays.py",): [
        Mutation("_ranged", "(size < 2.0**_RANGE) & (size > 2.0**-_RANGE)", "size < 2.0**_RANGE"),
        Mutation(
            "_gamma", "np.atleast_1d(np.where(high > 0, high, np.nan))", "np.atleast_1d(high)"
        ),
    ],
}
