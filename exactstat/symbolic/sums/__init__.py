"""Sums that are read as a whole, where taking their terms one by one would be too slow."""
