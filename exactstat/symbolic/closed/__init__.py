"""Formulas as a person writes them. Each step keeps the value wherever there is one."""
