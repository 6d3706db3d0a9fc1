"""The methods of a distribution that are targets."""

# With the tail that each inverts.
QUANTILES = {"ppf": "cdf", "isf": "sf"}
# With the order of the highest moment that each needs.
MOMENTS = {"mean": 1, "var": 2, "std": 2, "skewness": 3, "kurtosis": 4}


def methods(discrete: bool) -> list[str]:
    density = "pmf" if discrete else "pdf"
    return [density, f"log{density}", "cdf", "sf", "logcdf", "logsf", *QUANTILES, *MOMENTS]
