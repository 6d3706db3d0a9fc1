"""Enclosures, which are intervals with integer ends, and the sums and functions on them."""
