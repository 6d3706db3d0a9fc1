"""Double-double arithmetic."""

from tests.mutations.matcher import Mutation

KILLED_BY = {
    ("test_bounds.py", "test_doubles.py"): [
        Mutation(
            "Ball.nearest", "2 * (self.error + ROUNDING * np.abs(self.low))", "0 * self.error"
        ),
        Mutation(
            "Ball.nearest",
            "np.where(units % 1 == 0.5, np.nan, np.rint(units))",
            "np.rint(units)",
        ),
        Mutation(
            "log",
            "2 * relative + 4 * ROUNDING * np.abs(cubic)",
            "4 * ROUNDING * np.abs(cubic)",
        ),
        Mutation("log", "2 * relative + 4 * ROUNDING * np.abs(cubic)", "2 * relative + 0"),
        Mutation("log", "2.0**-98 * (np.abs(count) + 1)", "0"),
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
            "Ball.reciprocal",
            "(relative / np.maximum(0.999999 - relative, 0) + _SECOND_ORDER) * size",
            "_SECOND_ORDER * size",
        ),
        Mutation(
            "Ball.reciprocal",
            "(relative / np.maximum(0.999999 - relative, 0) + _SECOND_ORDER) * size",
            "relative / np.maximum(0.999999 - relative, 0) * size",
        ),
        Mutation("ball_of", "float(upper - lower) + abs(low) * ROUNDING", "float(upper - lower)"),
        Mutation("ball_of", "float(upper - lower) + abs(low) * ROUNDING", "abs(low) * ROUNDING"),
        Mutation(
            "exp",
            "renormalised(v, rest + v_low * (1 + v), 2 * error + 2.0**-73)",
            "renormalised(v, rest + v_low * (1 + v), 2.0**-73)",
        ),
        Mutation(
            "exp",
            "renormalised(v, rest + v_low * (1 + v), 2 * error + 2.0**-73)",
            "renormalised(v, rest + v_low * (1 + v), 2 * error)",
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
        Mutation(
            "Ball.in_units",
            "Ball(high, low, error + UNDERFLOW)",
            "Ball(high, low, error)",
            beside=["high, low, error = (np.ldexp(part, shift) for part in self[:3])"],
        ),
        Mutation("Ball.times", "error + _SECOND_ORDER * abs(high)", "error"),
        Mutation("Ball.times", "self.error * (abs(b) + other.error)", "self.error * abs(b)"),
        Mutation(
            "Ball.times",
            "renormalised(high, low, error + UNDERFLOW, self.exponent + other.exponent)",
            "renormalised(high, low, error, self.exponent + other.exponent)",
        ),
        Mutation(
            "Ball.cumsum",
            "self.error + ROUNDING * (np.abs(low) + np.abs(lows))",
            "ROUNDING * (np.abs(low) + np.abs(lows))",
        ),
        Mutation(
            "Ball.cumsum", "self.error + ROUNDING * (np.abs(low) + np.abs(lows))", "self.error"
        ),
        Mutation(
            "Ball.enclosure",
            "Enclosure(high + low - error - 3, high + low + error + 3, int(self.exponent) - shift)",
            "Enclosure(high + low - error, high + low + error, int(self.exponent) - shift)",
        ),
        Mutation(
            "Ball.enclosure",
            "self.high, self.low, self.error * INFLATION",
            "self.high, self.low, self.error / 2",
        ),
        Mutation("Ball.nearest", "np.ldexp(size, shift) < 0.25", "np.ldexp(size, shift) < 1"),
        Mutation(
            "Ball.nearest", "np.copysign(0.0, tiny.high + 0.0)", "np.copysign(0.0, tiny.high)"
        ),
        Mutation(
            "cumulative_terms",
            "size * ROUNDING * (errors**2 * ROUNDING + largest) + largest**2",
            "0 * largest",
        ),
        Mutation(
            "cumulative_terms",
            "size * ROUNDING * (errors**2 * ROUNDING + largest) + largest**2",
            "size * ROUNDING * (errors**2 * ROUNDING)",
        ),
        Mutation("cumulative_terms", "relative += 2 * first.error / first.high", "pass"),
        Mutation("_side", "length + own > 53", "length + own > 60"),
        Mutation("_side", "low or own > 53", "low"),
        Mutation(
            "_error_of",
            "_short_product_error if bits <= 26 else two_product_error",
            "_short_product_error if bits <= 40 else two_product_error",
        ),
        Mutation(
            "_log_near_one",
            "rest.error * 1.01 + 4 * ROUNDING * (np.abs(rest.high * size) + np.abs(rest.low))",
            "4 * ROUNDING * (np.abs(rest.high * size) + np.abs(rest.low))",
        ),
        Mutation(
            "_log_near_one",
            "rest.error * 1.01 + 4 * ROUNDING * (np.abs(rest.high * size) + np.abs(rest.low))",
            "rest.error * 1.01",
        ),
    ],
    ("test_bounds.py",): [
        Mutation(
            "", "_MARGIN = 2.0**-40", "_MARGIN = 0.0", beside=["step - 2 * distance < _MARGIN"]
        ),
        Mutation(
            "as_printed",
            "Ball(sign * x, sign * low, 2 * ROUNDING * np.abs(low))",
            "Ball(sign * x, sign * low, 0 * low)",
        ),
        Mutation("_product", "product._replace(error=product.error + UNDERFLOW)", "product"),
    ],
    ("test_arrays_of_laws.py",): [
        Mutation("Ball.reciprocal", "relative / np.maximum(0.999999 - relative, 0)", "relative"),
        Mutation("_between", "(high - low) / 2 + ROUNDING * high", "(high - low) / 4"),
        Mutation(
            "_run", "slope * later.error * (1 + relative) + total * relative", "total * relative"
        ),
        Mutation(
            "_run", "slope * later.error * (1 + relative) + total * relative", "slope * later.error"
        ),
        Mutation("_geometric", "2 / rest", "0.7 / rest"),
        Mutation(
            "_gauss_fraction",
            "2 + 2 * even.in_doubles(plan.start)",
            "1 + even.in_doubles(plan.start) / 100",
        ),
        Mutation("_gauss_fraction", "even.rounding + 2 * ROUNDING", "-ROUNDING / 2"),
        Mutation("in_range", "(size < 2.0**_RANGE) & (size > 2.0**-_RANGE)", "size > 0"),
        Mutation("_small_side", "2 * (size + 4)", "1.01"),
        Mutation("Tails.by_side", "[Estimate.of(x).is_positive() for x in arguments]", "[True]"),
        Mutation("Ratios.in_doubles", "result * ((x.high + n) + x.low)", "result * (x.high + n)"),
        Mutation("Estimate.__add__", "(x.low == 0) & (y.low == 0)", "y.low == 0"),
        Mutation("exp", "x.high + 2 * x.error < _FAR", "x.high < _FAR"),
        Mutation("IntervalLaw._estimate", "2 * x.plain().error", "0"),
        Mutation("Estimate.is_within", "abs(x) >= 2**53", "False"),
    ],
    ("test_screen.py",): [
        Mutation("Screen.left", "width + 2 * ROUNDING * (gap + ROUNDING)", "0 * width"),
        Mutation("Screen.left", "min(allowed, 0.5)", "2 * allowed"),
        Mutation("Screen.left", "most * _SLACK < worst", "most >= 0"),
    ],
    ("test_evaluate_arrays.py",): [
        Mutation("_gamma_product", "x.only(x.near > 0).plain()", "x.plain()"),
    ],
}
