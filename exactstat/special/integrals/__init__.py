"""Integrals of Beta and Gamma kernels times polynomials."""
