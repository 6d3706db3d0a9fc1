from decimal import Decimal
from fractions import Fraction

import gmpy2
import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactstat as xs
from exactstat.arith.reading.arguments import read_real
from exactstat.arith.reading.numbers import read_text
from tests.reference import fraction


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (Fraction(3, 2), "3/2"),
        (Decimal("0.1"), "1/10"),
        (gmpy2.mpz(7), "7"),
        (np.uint8(200), "200"),
        (np.array(4), "4"),
        (sympy.Rational(-2, 7), "-2/7"),
        (" 3 / 2 ", "3/2"),
        ("−1.5E+2", "-150"),
        ("1e-30", f"1/{10**30}"),
        (".5", "1/2"),
        ("0e99999999999", "0"),
        (xs.kinv(0, 0, 0, 0), "1/2"),
    ],
)
def test_exact_numbers_are_themselves(number, expected):
    for position in (False, True):
        assert fraction(read_real("x", number, position=position)) == Fraction(expected)


@pytest.mark.parametrize("kind", [float, np.float64, mpmath.mpf, gmpy2.mpfr, sympy.Float])
def test_a_float_is_binary_as_a_parameter_and_decimal_as_a_position(kind):
    assert fraction(read_real("x", kind(0.3))) == Fraction(0.3)
    assert fraction(read_real("x", kind(0.3), position=True)) == Fraction(3, 10)


def test_single_precision_floats():
    assert fraction(read_real("x", np.float32(0.3))) == Fraction(5033165, 2**24)
    assert fraction(read_real("x", np.float32(0.3), position=True)) == Fraction(3, 10)


@pytest.mark.parametrize(
    "bad",
    [
        float("nan"),
        Decimal("nan"),
        mpmath.mpf("nan"),
        gmpy2.mpfr("nan"),
        sympy.nan,
        float("inf"),
        1j,
        sympy.I,
        sympy.sqrt(-2),
        None,
        "",
        "two",
        "1/0",
        "1,5",
        "2**3",
        "__import__('os')",
        b"1",
        {1: 2},
    ],
    ids=repr,
)
def test_what_is_no_real_number_is_refused_by_name(bad):
    with pytest.raises(xs.DomainError, match=r"^b = .*: must be"):
        xs.kinv(1, bad, 1, 1)


@given(st.text("0123456789+-./eE _", max_size=7))
def test_text_reads_as_fraction_does_or_not_at_all(text):
    try:
        expected = Fraction(text) if "_" not in text else None
    except (ValueError, ZeroDivisionError):
        expected = None
    if expected is not None:
        assert fraction(read_text(text)) == expected
    elif "/" not in text:
        assert read_text(text) is None


def test_numpy_integers_do_not_overflow():
    forty = np.int64(40)
    assert xs.kinv(forty, forty, forty, forty).rational() == xs.kinv(40, 40, 40, 40).rational()
    assert xs.Value(Fraction(np.int64(2**62), np.int64(3))) * 12 == 2**64


def test_a_message_about_a_huge_number_is_short():
    with pytest.raises(xs.DomainError) as caught:
        xs.kinv(-(10**100_000), 1, 1, 1)
    assert len(str(caught.value)) < 200
