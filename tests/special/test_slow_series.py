"""₂F₁ for z < 1, series at ±1, and sums of rational terms."""

import pickle
from fractions import Fraction as F

import pytest
import sympy
from flint import acb, arb, ctx
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import exactstat as xs
from exactstat.arith.enclosures.slow_series import SlowSeries
from exactstat.arith.polynomials import with_offsets
from exactstat.arith.tree.functions import as_node, as_value
from exactstat.special.record import FUNCTIONS
from exactstat.special.sums.gauss import _LogarithmicSeries
from tests.differential.special import dixon, gauss_ball
from tests.reference import assert_digits, assert_encloses, ball

PARAMETERS = st.fractions(-12, 12, max_denominator=12).filter(lambda x: x > 0 or x % 1)
POSITIVE = st.fractions(0, 12, max_denominator=12).filter(bool)
BELOW_ONE = st.sampled_from(
    [F(-(10**40)), F(-1000), F(-7), F(-1), F(-4, 5), F(9, 10), F(999, 1000), 1 - F(1, 10**30)]
)


def test_published_values():
    value = xs.evaluate("hyper([253, 502], [254], -1)")
    assert value.digits(24) == "1.88597400780330273776099e-150"
    assert (
        xs.evaluate("hyper([1/3, 1/2, 1/5], [3, 7/4], 1)").digits(24) == "1.00729631985910900654934"
    )


@given(PARAMETERS, PARAMETERS, PARAMETERS, st.integers(-4, 4), st.integers(0, 3), BELOW_ONE)
def test_gauss_against_arb(a, b, c, steps, kind, z):
    b = a + steps if kind & 1 else b
    c = a + b - steps if kind & 2 else c
    if c <= 0 and c.denominator == 1:
        return
    with ctx.workprec(1200):
        truth = gauss_ball(a, b, c, z)
        if truth.contains(0):
            return
        value = xs.evaluate("hyp2f1(a, b, c, z)", a=a, b=b, c=c, z=z)
        assert_encloses(value.node.enclosure(300), truth)
        assert_digits(value, truth)
        (other,) = FUNCTIONS["hyp2f1"].second_routes(*map(mpq, (a, b, c, z))).values()
        assert_digits(as_value(other), truth)


def test_gauss_at_irrational_arguments():
    with ctx.workprec(600):
        root = arb(2).sqrt()
        truth = (-1000 * arb.pi()).hypgeom_2f1(root, root + 1, arb.pi(), ab=True)
        value = xs.evaluate("hyper([sqrt(2), sqrt(2) + 1], [pi], -1000*pi)")
        assert_digits(value, truth)
        assert_digits(xs.Value(value.expr), truth)
        assert_digits(
            xs.evaluate("hyp1f1(1/3, 5/2, -10^5)"), arb(-(10**5)).hypgeom_1f1(ball("1/3"), 2.5)
        )


@pytest.mark.parametrize(
    "a, b, y, bits",
    [("1/3", "61/2", "1/8", 64), ("-81/2", "1/3", "1/99", 64), ("-201/2", 2000, "1/4", 12)],
)
def test_the_logarithmic_series(a, b, y, bits):
    """In the last case its terms all but vanish, and then recover."""
    node = _LogarithmicSeries((), tuple(as_node(mpq(x)) for x in (a, b, 2, y, "1/5")))
    with ctx.workprec(400):
        a, b, y, weight, term, truth = *map(ball, (a, b, y, "1/5")), arb(1), arb(0)
        for n in range(3000):
            truth += term * weight
            term *= (a + n) * (b + n) / (n + 2) / (n + 1) * y
            weight += 1 / (a + n) + 1 / (b + n) - 1 / arb(n + 2) - 1 / arb(n + 1)
        assert_encloses(node.enclose(bits), truth)


@given(POSITIVE, PARAMETERS, POSITIVE, st.sampled_from([2, 8, 24, 64, 200]))
def test_the_tail_against_the_sums_of_gauss_and_kummer(a, b, excess, bits):
    with ctx.workprec(1500):
        for c, z in (a + b + excess, 1), (a + b + excess - 1, -1):
            if c > 0 or c % 1:
                rows = (with_offsets(map(mpq, row)) for row in ((a, b), (c, 1)))
                result = SlowSeries(*rows, [mpq(1)], mpq(z)).enclose(bits)
                if z == 1:
                    truth = ball(c).gamma() * ball(excess).gamma()
                    truth *= ball(c - a).rgamma() * ball(c - b).rgamma()
                assert_encloses(result, truth if z == 1 else gauss_ball(a, b, c, z))


def test_the_residual_is_bounded_where_the_terms_still_grow():
    """The terms of ₂F₁(a, a; c; 1) rise until n is near a²/excess."""
    a, c = mpq(201, 2), mpq(2021, 10)
    series = SlowSeries(with_offsets([a, a]), with_offsets([c, mpq(1)]), [mpq(1)], mpq(1))
    assert series._growth(100, 200) >= 200 * (200.5**2 / (302.1 * 101) - 1)
    with ctx.workprec(600):
        truth = ball(c).gamma() * ball(c - 2 * a).gamma() * ball(c - a).rgamma() ** 2
        assert_encloses(series.enclose(64), truth, 50)


@given(POSITIVE, POSITIVE, POSITIVE)
def test_dixons_sum(b, c, excess):
    text, truth = dixon(2 * (b + c - 1) + excess + 2, b, c)
    with ctx.workprec(600):
        assert_digits(xs.evaluate(text), truth(), 50)


def cotangent_sum(x):
    """Σ 1/(k² + x²) over k >= 1."""
    return (arb.pi() * x * (arb.pi() * x).coth() - 1) / (2 * x * x)


@pytest.mark.parametrize(
    "term, truth",
    [
        ("1/k^3", lambda: arb(3).zeta()),
        ("(-1)^k/k", lambda: -arb(2).log()),
        ("(-1)^k/(2*k + 1)", lambda: arb.pi() / 4 - 1),
        ("1/(k^2 + 1)", lambda: cotangent_sum(arb(1))),
        ("1/(k^2 + 10^6)", lambda: cotangent_sum(arb(1000))),
        ("1/(k^2 + pi^2)", lambda: cotangent_sum(arb.pi())),
        ("1/((k^2 + 1)*(k^2 + 4))", lambda: (cotangent_sum(arb(1)) - cotangent_sum(arb(2))) / 3),
        ("(-1)^k/(k^2 + 1)", lambda: (arb.pi() / arb.pi().sinh() - 1) / 2),
        ("k/(k^2 + 1) - 1/k", lambda: -acb(1, 1).digamma().real - arb.const_euler()),
        ("1/(k^2 - 2)", lambda: (1 - (x := arb.pi() * arb(2).sqrt()) * x.cot()) / 4),
        ("1/(k + sqrt(2))^3", lambda: arb(3).zeta(1 + arb(2).sqrt())),
        ("1/(k*sqrt(k))", lambda: arb(1.5).zeta()),
        ("(-1)^k/sqrt(k)", lambda: (arb(2).sqrt() - 1) * arb(0.5).zeta()),
        ("1/k^200", lambda: arb(200).zeta()),
        ("1/(k*(k + 10^12))", lambda: (arb(10**12 + 1).digamma() + arb.const_euler()) / 10**12),
        ("2^-k/(k^2 + 1)", lambda: sum(arb(2) ** -k / (k * k + 1) for k in range(1, 600))),
        ("1/((k^2 + k)*2^k)", lambda: 1 - arb(2).log()),
        ("1/((k^2 + k)*factorial(k - 1))", lambda: arb(1).exp() - 2),
        ("binomial(2*k, k)^2/16^k/(k + 1)", lambda: 4 / arb.pi() - 1),
        ("(-1)^k*(4*k + 1)*binomial(2*k, k)^3/64^k", lambda: 2 / arb.pi() - 1),
    ],
)
def test_whole_series(term, truth):
    value = xs.evaluate(f"Sum({term}, (k, 1, oo))")
    with ctx.workprec(600):
        assert_digits(pickle.loads(pickle.dumps(value)), truth(), 50)
        assert_digits(xs.Value(value.expr), truth())
    assert value.latex()


@pytest.mark.parametrize(
    "term, truth",
    [
        ("k/((k + 2)*(k + 4)*(k + 8))", F(4, 35)),
        ("1/(k^2 + k)", 1),
        ("1/k - 1/(k + 1)", 1),
        ("1/(4*k^2 - 1)", F(1, 2)),
        ("k/(k^4 + k^2 + 1)", F(1, 2)),
        ("(-1)^k*(2*k + 1)/(k^2 + k)", -1),
        ("(2*k + 1)/(k^2 + k)^2", 1),
        ("1/(k*(k + 3000))", sum(F(1, k) for k in range(1, 3001)) / 3000),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_what_telescopes_is_exact(term, truth):
    assert xs.evaluate(f"Sum({term}, (k, 1, oo))").rational() == truth


@pytest.mark.parametrize(
    "term",
    [
        "1/k",
        "(-1)^k*k^3/(k^2 + 1)",
        "1/((2*k - 101)^2*(k + 1))",
        "1/(k*(2502 - k))",
        "(-1)^k/(2503 - k)^2",
        "k/((k - 4000)^2 + 2)",
    ],
)
@pytest.mark.parametrize("last", [2500, 2501])
def test_long_sums_term_by_term(term, last):
    function = eval(f"lambda k: {term.replace('^', '**')}".replace("(-1)**k", "(-1)**int(k)"))
    truth = sum(function(mpq(k)) for k in range(1, last + 1))
    value = xs.evaluate(f"Sum({term}, (k, 1, {last}))")
    assert value.digits(40) == xs.Value(truth).digits(40)
    assert value.rational() == truth


def test_very_long_sums():
    n = 10**12
    assert xs.evaluate("Sum(1/(k^2 + k), (k, 1, n))", n=n).rational() == F(n, n + 1)
    with ctx.workprec(600):
        central = (arb(2 * n + 3).lgamma() - 2 * arb(n + 2).lgamma() - (n + 1) * arb(4).log()).exp()
        for term, truth in {
            "1/k": arb(n + 1).digamma() + arb.const_euler(),
            "1/sqrt(k)": arb(0.5).zeta() - arb(0.5).zeta(arb(n + 1)),
            "k/(k^2 + 1)": (acb(n + 1, 1).digamma() - acb(1, 1).digamma()).real,
            "2^-k/(k^2 + 1)": sum(arb(2) ** -k / (k * k + 1) for k in range(1, 600)),
            "binomial(2*k, k)^2/16^k/(k + 1)": 4 * (n + 1) * central**2 - 1,
        }.items():
            assert_digits(xs.evaluate(f"Sum({term}, (k, 1, n))", n=n), truth)


@pytest.mark.parametrize(
    "text, message",
    [
        ("Sum(k/(k^2 + 1), (k, 1, oo))", "diverges"),
        ("Sum((-1)^k*k/(k + 1), (k, 1, oo))", "diverges"),
        ("Sum(2^k/(k^2 + 1), (k, 1, oo))", "diverges"),
        ("Sum((-2)^k/k, (k, 1, oo))", "diverges"),
        ("Sum(1/sqrt(k), (k, 1, oo))", "diverges"),
        ("Sum(1/sqrt(k) - 1/sqrt(k + 1), (k, 1, oo))", "no bound on its tail"),
        ("Sum(1/(k^2 - 49), (k, 1, oo))", "divides by zero at k = 7"),
        ("Sum((k - 7)/(k - 7)/k^2, (k, 1, oo))", "divides by zero at k = 7"),
        ("Sum(1/(1 + 1/k)/(k^2 + 1), (k, 0, oo))", "divides by zero at k = 0"),
        ("hyper([1/2, 1/3], [2], 3)", "diverges"),
        ("hyper([1/2, 1/3, 1/4], [2, 3], -2)", "diverges"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(xs.PartError, match=message):
        xs.evaluate(text)


def test_in_sympy():
    k, z = sympy.symbols("k z")
    assert xs.Value(sympy.Sum(k**-2, (k, 1, sympy.oo))).expr == sympy.pi**2 / 6
    with ctx.workprec(400):
        assert_digits(xs.evaluate(sympy.hyper([1, 1], [2], z), z=-9), arb(10).log() / 9)
