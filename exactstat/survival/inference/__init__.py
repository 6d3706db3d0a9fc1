"""Confidence intervals and tests. They impose no order, and use neither cells nor a prior."""
