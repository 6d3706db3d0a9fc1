"""Weaken each error bound in turn, and see a test fail: `python -m tests.mutations --help`."""
