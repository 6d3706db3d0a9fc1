"""erf, erfc and their inverses, against Arb."""

import math
from fractions import Fraction as F

import pytest
from flint import arb, ctx
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import exactstat as xs
from exactstat.arith.enclosures import error_function
from exactstat.arith.enclosures.enclosure import enclose_fraction
from exactstat.arith.enclosures.error_function import erfc_by_continued_fraction
from exactstat.arith.tree.functions import as_value
from exactstat.special.record import FUNCTIONS
from tests.reference import assert_digits, assert_encloses, ball

SIZES = st.builds(
    # Arb loses all digits far out in the tail, unless its argument is exact.
    lambda x, n: x * F(10) ** n if n < 5 else F(int(x * 10**n)),
    st.fractions(-10, 10, max_denominator=999).filter(bool),
    st.sampled_from([-400, -30, -7, -1, 0, 0, 0, 1, 1, 2, 5]),
)
BITS = st.sampled_from([24, 72, 200, 500])


@given(st.sampled_from(["erf", "erfc"]), SIZES, BITS)
def test_enclosures(name, x, bits):
    with ctx.workprec(4000):
        node = FUNCTIONS[name].call(mpq(x)).node
        assert_encloses(node.enclosure(bits), getattr(ball(x), name)(), bits - 14)
        assert_digits(xs.evaluate(f"{name}(x)", x=x), getattr(ball(x), name)())


@given(SIZES.filter(lambda y: abs(y) < 1), BITS)
def test_enclosures_of_the_inverses(y, bits):
    with ctx.workprec(4000):
        for name, x in ("erfinv", y), ("erfcinv", y % 2), ("erfinv", 1 - abs(y)):
            node = FUNCTIONS[name].call(mpq(x)).node
            assert_encloses(node.enclosure(bits), getattr(ball(x), name)(), bits - 8)


@pytest.mark.parametrize("x", [27_000, 28_000, 10**6, 10**8])
def test_erfc_and_its_inverse_beyond_the_exponents_of_mpfr(x):
    with ctx.workprec(400):
        assert_digits(xs.evaluate("erfc(x)", x=x), arb(x).erfc())
        assert_digits(xs.evaluate("1 - erf(x)", x=x), arb(x).erfc())
        assert_digits(xs.evaluate("log(erfc(x^3))", x=x), (arb(x) ** 3).erfc().log())
        root = arb(xs.evaluate("erfcinv(exp(-x^2))", x=x).digits(60))
        assert abs(root.erfc().log() + x * x) < 1e-40


@given(SIZES)
def test_the_second_route_of_erfc(x):
    (other,) = FUNCTIONS["erfc"].second_routes(mpq(x)).values()
    with ctx.workprec(4000):
        assert_encloses(as_value(other).node.enclosure(100), ball(x).erfc())
        assert_digits(as_value(other), ball(x).erfc())


@pytest.mark.parametrize("x", ["1/3", "-1/3", 5, -40])
def test_ties_are_decided(x):
    for zero in (
        "erf(x) + erfc(x) - 1",
        "erfc(x) + erfc(-x) - 2",
        "erfinv(erf(x)) - x",
        "erfcinv(erfc(x)) - x",
        "erf(erfinv(x/41)) - x/41",
        "erfc(erfcinv(1 + x/41)) - 1 - x/41",
        "erfc(erfcinv(10^-30)) - 10^-30",
    ):
        assert xs.evaluate(zero, x=x) == 0, zero


def test_the_ends_of_the_domains():
    ends = {
        "erf(oo)": 1, "erf(-oo)": -1, "erfc(oo)": 0, "erfc(-oo)": 2, "erfc(0)": 1, "erfcinv(1)": 0,
        "erfinv(-1)": -math.inf, "erfcinv(0)": math.inf, "erfcinv(2)": -math.inf,
    }  # fmt: skip
    for text, truth in ends.items():
        assert xs.evaluate(text) == truth, text
    assert float(xs.evaluate("erf(exp(10^9))")) == 1
    with pytest.raises(xs.DomainError, match="y = 3/2: must lie between -1 and 1"):
        xs.evaluate("erfinv(3/2)")


@pytest.mark.parametrize("depth", [1, 2, 5, 6])
def test_a_continued_fraction_that_is_cut_short(depth):
    with ctx.workprec(200):
        result = erfc_by_continued_fraction(enclose_fraction(mpq(3), 64), 64, depth)
        assert_encloses(result, arb(3).erfc(), depth)


@pytest.mark.parametrize("bits", [2, 3, 5, 9, 16])
def test_low_precisions_at_the_edges_between_forms(bits):
    """Both ends of a wide argument must be held. At erf(1), the root passes a power of two."""
    step = F(1, 2**bits)
    forward = [step / 2, step, F(1, 2), 1, *[F(math.sqrt(bits + k)) for k in (0, 1, 8, 9, 20)]]
    cases = [(name, sign * x) for name in ("erf", "erfc") for x in forward for sign in (1, -1)]
    cases += [("erfinv", y) for y in (step / 4, F(1, 2**18), F(-1, 2**19), F(3, 4))]
    cases += [("erfcinv", q) for q in (F(3, 4), F(math.erfc(1)), F(1, 2**1000), F(1, 2**1002))]
    with ctx.workprec(1500):
        for name, x in cases:
            for known in (bits + 8, 200):
                around = enclose_fraction(mpq(x) * (1 - mpq(1, 3**200)), known)
                found = getattr(error_function, name)(around, bits)
                for end in around.bounds():
                    assert_encloses(found, getattr(ball(end), name)())


@pytest.mark.parametrize("name", ["erf", "erfc"])
@pytest.mark.parametrize("bits, known", [(16, 51), (16, 78), (72, 208)])
def test_where_two_terms_of_the_series_cancel(name, bits, known):
    """MPFR alone does not return from these."""
    x = enclose_fraction(mpq(math.isqrt(3 << 600), 2**300), known)
    with ctx.workprec(300):
        found = getattr(error_function, name)(x, bits)
        assert_encloses(found, getattr(arb(3).sqrt(), name)(), bits - 3)
