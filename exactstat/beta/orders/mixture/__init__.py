"""Any order, as a mixture of Beta distribution functions with hypergeometric weights."""
