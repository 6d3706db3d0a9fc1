"""A seeded comparison of every kind of answer with Arb and with exact sums.

python -m tests.differential --comparisons 1000000 --seed 1
"""
