from fractions import Fraction

from hypothesis import strategies as st


def fractions(low, high, denominator=12):
    return st.fractions(Fraction(low), Fraction(high), max_denominator=denominator)


def spread(low, high):
    """Positive numbers with full 53-bit mantissas, spread evenly over powers of two."""
    return st.builds(
        lambda mantissa, exponent: Fraction(mantissa, 2**52) * Fraction(2) ** exponent,
        st.integers(2**52, 2**53 - 1),
        st.integers(low, high),
    )


# Whole numbers and halves have routes of their own, so they must come up often.
shapes = st.one_of(
    st.integers(1, 25).map(Fraction),
    st.integers(0, 20).map(lambda n: n + Fraction(1, 2)),
    fractions("1/12", 25),
    spread(-12, 4),
)
