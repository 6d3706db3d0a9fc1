"""Calling the code under test, reading its answers, and measuring their errors."""
