"""Ordered survival curves."""

from tests.mutations.matcher import Mutation

KILLED_BY = {
    ("test_bounds.py",): [
        Mutation("", "_FAR = 50", "_FAR = 1", beside=["_FAR / min(alpha.min(), beta.min())"]),
        Mutation(
            "",
            "_ROUNDING = 2.0**-47",
            "_ROUNDING = 0.0",
            beside=["return x + side * (operations * _ROUNDING) * (np.abs(x) + _SIZE)"],
        ),
        Mutation(
            "_bin_masses",
            "[_line_integrals(low[:-1], low[1:], widths), above]",
            "[_line_integrals(low[:-1], low[1:], widths)] * 2",
        ),
        Mutation("_mass_up_to", "density[1, 0] + np.log(width / rise)", "density[1, 0] - 50"),
        Mutation(
            "Marginal.cdf",
            "np.maximum.accumulate(np.floor(low * WHOLE) - 1)",
            "np.maximum.accumulate(np.ceil(low * WHOLE))",
        ),
        Mutation(
            "Marginal.cdf", "(np.ceil(high * WHOLE) + 1)[::-1]", "(np.floor(high * WHOLE))[::-1]"
        ),
        Mutation(
            "_rounded",
            "np.append(low[:-1], np.full(bins - count, low[-1]))",
            "np.append(low[1:], np.full(bins - count, low[-1]))",
        ),
        Mutation(
            "_rounded",
            "np.append(high[1:], np.full(bins - count, WHOLE))",
            "np.append(high[:-1], np.full(bins - count, WHOLE))",
        ),
        Mutation(
            "_rounded",
            "np.append(high[1:], np.full(bins - count, WHOLE))",
            "np.append(high[1:], np.full(bins - count, high[-1]))",
        ),
        Mutation(
            "_rounded",
            "np.append(low[:-1], np.full(bins - count, low[-1]))",
            "np.append(low[:-1], np.full(bins - count, WHOLE))",
            beside=["np.full(bins - count, WHOLE)"],
        ),
        Mutation(
            "_added",
            "Rounded(x.offset + y.offset, low, high, x.leak + y.leak + _STRAY)",
            "Rounded(x.offset + y.offset, low, high, x.leak + y.leak)",
        ),
        Mutation("_rounded", "int(high[0]) if offset else 0", "0", beside=["high[1:]"]),
        Mutation(
            "_added",
            "convolved(x.low, y.low, up=False), convolved(x.high, y.high, up=True)",
            "convolved(x.low, y.low, up=False), convolved(x.high, y.high, up=False)",
        ),
    ],
    ("test_intervals.py",): [
        Mutation(
            "_others_in_a_star",
            "np.array([[above[i][0, 0]], [whole]])",
            "np.array([[above[i][0, 0]], [above[i][1, 0]]])",
        ),
        Mutation(
            "_others_in_a_star",
            "np.array([[above[i][0, 0]], [whole]])",
            "np.array([[whole], [whole]])",
        ),
        Mutation(
            "_by_fft",
            "sums += error if up else -error",
            "pass",
            beside=["error = WHOLE * (8 * FFT_ERROR * math.sqrt(count) + (count + 1) * 2.0**-52)"],
        ),
        Mutation(
            "_by_fft",
            "(np.ceil if up else np.floor)(sums, out=sums).clip",
            "(np.floor if up else np.ceil)(sums, out=sums).clip",
        ),
        Mutation(
            "_by_integers",
            "(digits.cumsum() + up * (WHOLE - 1)) // WHOLE",
            "(digits.cumsum()) // WHOLE",
        ),
    ],
}
