"""The searches for quantiles."""
