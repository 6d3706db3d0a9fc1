"""Derivatives and integrals in a SymPy formula."""
