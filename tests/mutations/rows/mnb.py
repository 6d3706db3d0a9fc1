"""Mixtures of negative binomials: generating functions, quantiles and fits."""

from tests.mutations.matcher import Mutation

KILLED_BY = {
    ("test_bounds.py",): [
        Mutation(
            "_enclose",
            "[_about_one(r, a, beta, z, 2 * bits) for a in {alpha - step, alpha + step}]",
            "[_about_one(r, a, beta, z, 2 * bits) for a in {alpha - 1024 * step}]",
        ),
        Mutation(
            "PowerSeries.enclose",
            "total([result, within(rest.node.enclosure(bits).magnitude)], bits)",
            "result",
        ),
        Mutation(
            "BetaGenerating.enclose",
            "enclose_monotone(at, shapes, (False, True, False), bits) if low > 0 else ZERO",
            "enclose_monotone(at, shapes, (True, True, False), bits) if low > 0 else ZERO",
        ),
        Mutation(
            "BetaGenerating.enclose",
            "log_size * (high - low) / (low - low**2)",
            "(high - low) / 4 / (low - low**2)",
        ),
        Mutation(
            "two_sided_quantile",
            "if _mass_within(low) < level < _mass_within(high): return low, high",
            "if _mass_within(low) < level < _mass_within(high): return low, low",
        ),
        Mutation(
            "two_sided_quantile",
            "return low, high",
            "return low, low",
            beside=["if _mass_within(low) < level < _mass_within(high): return low, high"],
        ),
        Mutation(
            "raised",
            "coefficients.dot(_matrices()[0]) + errors[:, None]",
            "coefficients.dot(_matrices()[0])",
        ),
        Mutation(
            "Logs.units",
            "5 + (self.error + 2.0**-100) * (abs(shift) + CUT + 1) / UNIT",
            "(self.error + 2.0**-100) * (abs(shift) + CUT + 1) / UNIT",
        ),
        Mutation(
            "Logs.units",
            "(self.error + 2.0**-100) * (abs(shift) + CUT + 1)",
            "0 * (abs(shift) + CUT + 1)",
        ),
        Mutation(
            "_Gradient.polynomials", "major[:, -1] + rounding + dropped", "rounding + dropped"
        ),
        Mutation(
            "_Gradient.polynomials",
            "major[:, -1] + rounding + dropped + later",
            "major[:, -1] + dropped",
        ),
    ],
    ("test_distribution.py",): [
        Mutation(
            "QuantileSearch._by_search",
            "last.log_odds[0] > target[1] if apart else last.cdf >= q",
            "last.log_odds[0] > target[1] if apart else False",
        ),
        Mutation(
            "QuantileSearch.of_doubles",
            "(left == right) & (left < table.size) & ((left > 0) | (first == 0))",
            "(left < table.size) & ((left > 0) | (first == 0))",
        ),
    ],
    ("test_fits.py",): [
        Mutation(
            "logs_of",
            "np.array([2 * np.abs(low), np.abs(low) + np.abs(rest_low)]) * (2 * UNIT)",
            "np.array([0 * low, 0 * low])",
        ),
        Mutation(
            "logs_of",
            "float(np.where(zero | one, 0, error / np.abs(high)).max()) * INFLATION",
            "0.0",
        ),
    ],
}
