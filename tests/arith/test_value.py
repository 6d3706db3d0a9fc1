import copy
import math
import numbers
import operator
import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import gmpy2
import mpmath
import numpy as np
import pytest
import sympy
from flint import arb, ctx
from gmpy2 import mpq
from hypothesis import example, given, settings
from hypothesis import strategies as st

import exactstat as xs
from exactstat import Value
from tests.reference import assert_digits, ball, fraction, nearest_double, rounded
from tests.strategies import fractions, spread

ROOT2 = Value(2).sqrt()
PI = Value(sympy.pi)


def disguised(x):
    """The fraction x, in a tree that only enclosures or exact arithmetic can see through."""
    return Value(x) * (xs.kinv(2, 3, 4, 5) / Fraction(157, 21621600))


@given(st.fractions(), st.integers(-400, 400), st.integers(1, 60))
def test_digits_match_decimal_division(x, tens, n):
    x *= Fraction(10) ** tens
    assert Decimal(Value(x).digits(n)) == Decimal(disguised(x).digits(n)) == rounded(x, n)


@pytest.mark.parametrize(
    ("number", "n", "text"),
    [
        ("0.125", 2, "0.12"),
        ("0.135", 2, "0.14"),
        ("-0.15", 1, "-0.2"),
        ("9.995", 3, "10.0"),
        ("999.5", 3, "1.00e+3"),
        ("1/2", 5, "0.50000"),
        ("0.00001", 2, "1.0e-5"),
        ("0", 9, "0"),
    ],
)
def test_ties_go_to_even(number, n, text):
    assert Value(number).digits(n) == disguised(number).digits(n) == text


@given(st.integers(-(2**56), 2**56), st.integers(-1140, 975))
def test_float_is_nearest_with_ties_subnormals_and_overflow(mantissa, exponent):
    x = mantissa * Fraction(2) ** exponent
    expected = float(
        Decimal(mantissa * 5**1200 * 2 ** (exponent + 1200)).__format__("f") + "e-1200"
    )
    assert float(Value(x)) == float(disguised(x)) == expected


def test_exponents_are_unbounded():
    with ctx.workprec(400):
        assert_digits(Value("2/3") ** 10**15, ball("2/3") ** 10**15)
        assert_digits(Value(-(10**12)).exp(), arb(-(10**12)).exp())
        assert_digits(Value("-5/4") ** (10**9 + 1), ball("-5/4") ** (10**9 + 1))
    assert float(Value(3) ** 10**12) == math.inf
    assert float(Value(3) ** -(10**12)) == 0


@given(fractions("1/12", 50), fractions(-9, 9), fractions("1/12", 9))
def test_arithmetic_against_arb(x, y, z):
    value = (Value(x) ** y + ROOT2 * z).log() * Value(y).exp() - PI ** (ROOT2 * y) / Value(
        z
    ).sqrt() / 7
    with ctx.workprec(600):
        a, b, c, root = ball(x), ball(y), ball(z), arb(2).sqrt()
        truth = (a**b + root * c).log() * b.exp() - arb.pi() ** (root * b) / c.sqrt() / 7
        assert_digits(value, truth, 60)
        assert float(value) == nearest_double(truth)
        low, high = value.bounds(40)
        assert ball(low) < truth < ball(high)
        assert high - low <= abs(low) / 10**40


@given(st.fractions(), st.fractions().filter(bool), st.integers(-3, 3))
def test_real_number_protocol_matches_fraction(x, y, places):
    value = disguised(x)
    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod"):
        operation = getattr(operator, name)
        assert fraction(operation(value, y).rational()) == operation(x, y)
        assert fraction(operation(x, disguised(y)).rational()) == operation(x, y)
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        assert getattr(operator, name)(value, y) == getattr(operator, name)(x, y)
    for function in (math.floor, math.ceil, math.trunc, round, int, bool, abs):
        assert function(value) == function(x)
    assert round(value, places) == round(x, places)


@given(
    st.floats(allow_nan=False).filter(bool),
    st.sampled_from(["", "+", " ", "*>", "_^+", "<", "=", "0", "#"]),
    st.sampled_from(["", "12", "27"]),
    st.sampled_from(["", ",", "_"]),
    st.sampled_from(["", ".0", ".3", ".30"]),
    st.sampled_from("eEfgG"),
)
def test_format_matches_float(x, flags, width, grouping, precision, kind):
    spec = flags + width + grouping + precision + kind
    assert format(Value(x), spec) == format(x, spec)


def test_format_and_repr_of_extreme_values():
    tiny = Value(10) ** -1658630
    assert format(tiny * 3, ".3e") == "3.000e-1658630"
    assert format(tiny, ".5f") == "0.00000"
    assert (format(-tiny, ".2f"), format(-tiny, "z.2f")) == ("-0.00", "0.00")
    assert format(Value("1/8"), ".1%") == "12.5%"
    assert repr(Value(mpq(10**1_000_000 + 1, 3))) == "Value(~3.3333333333333333e+999999)"
    assert repr(xs.kinv(2, 3, 4, 5)) == "Value(157/21621600)"
    assert "not settled" in repr(Value(8).log() - 3 * Value(2).log())
    assert "not settled" in repr(Value(10**6).exp().exp())


def test_everyday_ties_are_exact():
    x = xs.kinv("1/3", "2/7", "5/3", "1/9")
    assert x - x == 0 and x / x == 1 and (x + 1) * 2 - 2 * x == 2
    assert ROOT2 * ROOT2 == 2 and Value("9/4").sqrt() == Fraction(3, 2)
    assert x.log().exp() == x and x.exp().log() == x
    assert ((-x) ** 2).sqrt().digits(30) == x.digits(30)


def test_an_unrecognised_tie_is_undecided_and_carries_its_enclosure():
    with xs.limits(guard_digits=100), pytest.raises(xs.Undecided) as caught:
        operator.eq(Value(8).log(), 3 * Value(2).log())
    low, high = caught.value.enclosure.bounds()
    assert -mpq(1, 10**100) < low < 0 < high < mpq(1, 10**100)


def test_a_near_tie_is_settled():
    assert ROOT2 + Value(10) ** -3000 * PI > ROOT2
    assert Value(8).log() + Value("1e-3000") > 3 * Value(2).log()


def test_complements_near_one_need_no_extra_precision():
    p = xs.prob_less(xs.Beta(40001, 60001), xs.Beta(60001, 40001))
    with xs.limits(guard_digits=10):
        assert (1 - p).digits(24) == "5.23066723398863582046614e-1752"
        assert p.log().digits(24) == "-5.23066723398863582046614e-1752"
        assert p < 1 and float(p) == 1


def test_infinities():
    inf = Value(math.inf)
    assert inf + ROOT2 == inf > 10**400 and -inf < 0 and 1 / inf == 0 and inf * -2 == -math.inf
    assert Value(0).log() == -inf and (-inf).exp() == 0 and inf.sqrt() == inf
    assert (inf.digits(5), inf.expr, format(-inf, ".3f")) == ("inf", sympy.oo, "-inf")
    for undefined in (lambda: inf - inf, lambda: inf * 0, lambda: inf / inf):
        with pytest.raises(xs.DomainError):
            undefined()
    with pytest.raises(xs.NotRational):
        inf.rational()


def test_undefined_operations_are_refused():
    with pytest.raises(ZeroDivisionError):
        ROOT2 / (disguised(1) - 1)
    with pytest.raises(xs.DomainError, match="negative"):
        (1 - ROOT2).log()
    with pytest.raises(xs.DomainError, match="negative"):
        (1 - ROOT2).sqrt()
    with pytest.raises(xs.NotRational):
        ROOT2.rational()
    with pytest.raises(TypeError):
        ROOT2 + "1"
    with pytest.raises(TypeError):
        hash(ROOT2)
    assert math.nan != ROOT2 and not math.nan > ROOT2 and ROOT2 != "x"


def test_other_number_types_mix_from_either_side():
    for half in (mpq(1, 2), Fraction(1, 2), 0.5, np.float64(0.5), Decimal("0.5")):
        assert isinstance(half * ROOT2, Value) and half * ROOT2 == ROOT2 / 2
        assert half < ROOT2
    assert isinstance(ROOT2, numbers.Real)
    assert (
        sympy.Symbol("x") * ROOT2 == ROOT2 * sympy.Symbol("x") == sympy.sqrt(2) * sympy.Symbol("x")
    )
    assert sympy.sympify(ROOT2) == sympy.sqrt(2)
    with mpmath.workdps(80):
        assert mpmath.mpmathify(ROOT2) == mpmath.sqrt(2)
        assert mpmath.mpmathify(Value("1/3")) == mpmath.mpf(1) / 3


def test_a_deep_tree_evaluates_pickles_and_compares():
    def chain():
        value = ROOT2
        for _ in range(3000):
            value = (value + 1).sqrt()
        return value

    value = chain()
    assert value.digits(20) == "1.6180339887498948482"
    assert pickle.loads(pickle.dumps(value)) == chain() == copy.deepcopy(value)


def test_a_shared_subtree_is_evaluated_once():
    value = ROOT2
    for _ in range(200):
        value = (value.exp() * value.sqrt()).log() / value
    with ctx.workprec(3000):
        truth = arb(2).sqrt()
        for _ in range(200):
            truth = (truth.exp() * truth.sqrt()).log() / truth
        assert_digits(value, truth)


def test_long_sums_and_products():
    roots = [Value(n).sqrt() for n in range(1, 2001)]
    with ctx.workprec(300):
        assert_digits(sum(roots), sum(arb(n).sqrt() for n in range(1, 2001)))
        assert_digits(math.prod(roots), arb(2001).gamma().sqrt())
    assert sum(roots[:200]) == sum(reversed(roots[:200]))


def test_threads_at_different_precisions_under_a_hostile_context():
    shared = xs.kinv("3/2", "5/2", "1/2", "13/4").log()
    expected = {n: xs.kinv("3/2", "5/2", "1/2", "13/4").log().digits(n) for n in range(10, 330, 40)}

    def work(n):
        with gmpy2.context(precision=3, emax=9, emin=-9, trap_inexact=True):
            return shared.digits(n)

    with mpmath.workprec(5), ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, expected)) == list(expected.values())
        assert mpmath.mp.prec == 5


@given(spread(-30, 40), st.sampled_from([30, 400, 1300]))
def test_gamma_against_arb(x, digits):
    for argument in (x, -x if x.denominator > 1 else x + Fraction(1, 2)):
        value = Value(sympy.gamma(sympy.Rational(argument), evaluate=False))
        with ctx.workprec(5000):
            assert_digits(value, ball(argument).gamma(), digits)


def test_gamma_of_an_irrational_number():
    with ctx.workprec(400):
        assert_digits(Value(sympy.gamma(sympy.pi)), arb.pi().gamma())
        assert_digits(Value(sympy.gamma(-sympy.pi)), (-arb.pi()).gamma())


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(st.integers(0, 5), fractions(-3, 3, 3), st.booleans()), min_size=2, max_size=6
    )
)
@example([(0, Fraction(1, 2), False), (0, Fraction(1), False)])
def test_products_that_meet_the_same_factor_again(factors):
    gamma = Value(sympy.gamma(sympy.Rational(7, 3), evaluate=False))
    values = [gamma, gamma * PI, 3 * gamma, ROOT2 + 1, Value("4/9"), Value("2/3") ** 30_000]
    value, truth = Value(1), arb(1)
    with ctx.workprec(600):
        g = ball("7/3").gamma()
        truths = [g, g * arb.pi(), 3 * g, arb(2).sqrt() + 1, ball("4/9"), ball("2/3") ** 30_000]
        for which, exponent, of_all in factors:
            if of_all and exponent:
                value, truth = (
                    (value * values[which]) ** exponent,
                    (truth * truths[which]) ** ball(exponent),
                )
            else:
                value, truth = (
                    value * values[which] ** exponent,
                    truth * truths[which] ** ball(exponent),
                )
        assert_digits(value * PI.exp(), truth * arb.pi().exp())
