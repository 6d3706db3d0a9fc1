"""Random numbers for the families, extremes above all."""

from fractions import Fraction


def positive(rng, low=-60, high=60):
    """A number between 2^low and 2^high, of one of the kinds that take different routes."""
    size = 2 ** rng.uniform(*rng.choice([(low, high), (max(low, -3), min(high, 6))]))
    return rng.choice(
        [
            Fraction(size),
            Fraction(size),
            Fraction(round(size) + 1),
            round(size) + Fraction(1, 2),
            Fraction(f"{size:.2e}"),
            round(size) + 1 + rng.choice([-1, 1]) * Fraction(1, 2 ** rng.randint(20, 120)),
        ]
    )


def chance(rng):
    odds = positive(rng, -200, 200)
    return odds / (1 + odds)
