"""Proven arithmetic: trees of plain data, their enclosures, and the numbers that users see."""
