"""Tests and intervals for waiting times. They rest on asymptotic arguments, and are in floats.

Throughout, k is a number of failures, and X is the failures before the r-th success.
"""
