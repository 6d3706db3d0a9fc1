"""Derivatives, against published values, identities, and mpmath's differences at high precision."""

import mpmath as mp
import pytest
import sympy
from gmpy2 import mpq

import exactstat as xs

a, b, c, d, x = sympy.symbols("a b c d x")


def agrees(value, reference, digits=30):
    return abs(mp.mpf(value.digits(digits + 2)) - reference) <= abs(reference) * 10**-digits


def number(text):
    return mp.mpf(mpq(text).numerator) / int(mpq(text).denominator)


def test_the_derivative_of_kinv_at_whole_numbers_is_a_fraction():
    found = xs.evaluate(sympy.diff(xs.Kinv(a, b, c, d), a), a=2, b=3, c=4, d=5)
    assert found.rational() == mpq(-137276173, 15583119552000)


def test_published_derivatives():
    found = xs.evaluate("diff(Kinv(3/2, b, 1/2, 13/4), b)", b="5/2")
    assert found.digits(24) == "-0.000293309986999253324808357"
    score = sympy.diff(xs.NegativeBinomial(a, b).logpmf(3), a)
    assert xs.evaluate(score, a="5/2", b="1/4").digits(24) == "-0.478357853183382682326528"


PEERS = {
    "gamma(a)": (mp.gamma, ["-5/2"]),
    "loggamma(a)": (mp.loggamma, ["7/3"]),
    "beta(a, b)": (mp.beta, ["1/3", "7/2"]),
    "binomial(a, b)": (mp.binomial, ["15/2", "7/3"]),
    "rf(a, b)": (mp.rf, ["15/2", "7/3"]),
    "digamma(a)": (mp.digamma, ["2/7"]),
    "erf(a) * erfinv(b)": (lambda a, b: mp.erf(a) * mp.erfinv(b), ["2/7", "9/10"]),
    "atan(a) * cosh(b) + a**b": (lambda a, b: mp.atan(a) * mp.cosh(b) + a**b, ["2/7", "3"]),
    "lowergamma(a, b)": (lambda a, b: mp.gammainc(a, 0, b), ["5/2", "3/4"]),
    "lowergamma(a, 9*b)": (lambda a, b: mp.gammainc(a, 0, 9 * b), ["1/9", "3"]),
    "uppergamma(a, b)": (mp.gammainc, ["3", "1"]),
    "uppergamma(a, b**2)": (lambda a, b: mp.gammainc(a, b**2), ["7/3", "20"]),
    "betainc(a, b, 0, c)": (lambda a, b, c: mp.betainc(a, b, 0, c), ["1/2", "7/3", "1/3"]),
    "betainc_regularized(a, b, 0, c)": (
        lambda a, b, c: mp.betainc(a, b, 0, c, regularized=True),
        ["5", "17/2", "9/10"],
    ),
    "hyper([a], [b], c)": (mp.hyp1f1, ["-5/3", "7/2", "-3"]),
    "hyper([a, 1/3], [b], c)": (
        lambda a, b, c: mp.hyp2f1(a, number("1/3"), b, c),
        ["2", "7/2", "-3"],
    ),
    "hyp2f1(a, 1, b, -1)": (lambda a, b: mp.hyp2f1(a, 1, b, -1), ["1", "2"]),
    "harmonic(3, a)": (lambda a: 1 + 2**-a + 3**-a, ["1"]),
    "Sum(a^k/k^2, (k, 1, oo))": (lambda a: mp.polylog(2, a), ["1/3"]),
    "Sum(a^k/factorial(k), (k, 0, oo))": (mp.exp, ["7/3"]),
    "Sum(binomial(2*k, k)*a^k, (k, 0, oo))": (lambda a: 1 / mp.sqrt(1 - 4 * a), ["-1/5"]),
    "Sum(j*a^(-k), (k, -oo, 0), (j, 1, 2))": (lambda a: 3 / (1 - a), ["1/3"]),
    "Sum(1/(k + a)^2, (k, 0, oo))": (lambda a: mp.zeta(2, a), ["7/3"]),
    "Sum(a^k, (k, 0, 3))": (lambda a: 1 + a + a**2 + a**3, ["0"]),
    "zeta(a)": (mp.zeta, ["3"]),
    "zeta(a/2)": (lambda a: mp.zeta(a / 2), ["1"]),
    "zeta(a - 3)": (lambda a: mp.zeta(a - 3), ["1"]),
    "zeta(a, b)": (mp.zeta, ["-1/3", "2/7"]),
    "harmonic(a, b)": (lambda a, b: mp.zeta(b) - mp.zeta(b, a + 1), ["7/2", "5/2"]),
}


@pytest.mark.parametrize("text", PEERS)
def test_first_and_second_derivatives_in_every_argument(text):
    peer, point = PEERS[text]
    names = "abc"[: len(point)]
    for wrt in [*names, *[u + v for u in names for v in names if u <= v]]:
        found = xs.evaluate(
            f"diff({text}, {', '.join(wrt)})", **dict(zip(names, point, strict=True))
        )
        with mp.workdps(45):
            wanted = mp.diff(peer, tuple(map(number, point)), tuple(map(wrt.count, names)))
            assert agrees(found, wanted), wrt


def test_the_derivative_of_zeta_at_zero_is_lerchs():
    with mp.workdps(45):
        assert agrees(xs.evaluate("diff(zeta(a), a)", a=0), -mp.log(2 * mp.pi) / 2)
        assert agrees(xs.evaluate("diff(zeta(a), a, 2)", a=0), mp.zeta(0, derivative=2))


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(
    ("formula", "at"),
    [
        (lambda t: xs.Beta(t, "7/2").logcdf("1/5"), "3/2"),
        (lambda t: xs.Beta("7/2", t).logsf("1/5"), "40"),
        (lambda t: xs.Beta(t, 2).logpdf("1/5"), "3/2"),
        (lambda t: xs.Gamma(t, 2).logcdf(3), "5/2"),
        (lambda t: xs.Gamma(t, 2).logsf(3), "2"),
        (lambda t: xs.Gamma(t, 2).logcdf(3), "1"),
        (lambda t: xs.Gamma("5/2", t).logsf(3), "2"),
        (lambda t: xs.ChiSquared(t).logsf(30), "7"),
        (lambda t: xs.StudentT(t).logcdf(-2), "7"),
        (lambda t: xs.StudentT(5).logcdf(t), "0"),
        (lambda t: xs.FisherF(t, 9).logsf(4), "3"),
        (lambda t: xs.Normal(t, 2).logcdf(-3), "1/3"),
        (lambda t: xs.Normal(1, t).logpdf(-3), "1/3"),
        (lambda t: xs.Poisson(t).logcdf(3), "7/2"),
        (lambda t: xs.Poisson(t).logpmf(3), "7/2"),
        (lambda t: xs.Binomial(9, t).logcdf(3), "2/7"),
        (lambda t: xs.Binomial(9, xs.Beta(t, 3)).logcdf(3), "2/7"),
        (lambda t: xs.NegativeBinomial(t, "1/4").logcdf(3), "5/2"),
        (lambda t: xs.MNB(2, xs.Beta(t, "5/2")).logpmf(7), "3"),
        (lambda t: xs.MNB(t, xs.Beta(3, "5/2"), count="failures").logcdf(7), "3/2"),
        (lambda t: xs.kinv("1/2", "3/2", t, "5/3"), "7/3"),
    ],
)
def test_a_formula_is_differentiated_by_sympy_and_then_evaluated(formula, at, order):
    """The other route is a central difference of the values themselves."""
    found = xs.evaluate(sympy.diff(formula(a), a, order), a=at)
    h = mpq(1, 10**20)
    with mp.workdps(90):
        low, middle, high = (mp.mpf(formula(mpq(at) + i * h).digits(85)) for i in (-1, 0, 1))
        step = number(h)
        wanted = (high - low) / (2 * step) if order == 1 else (high - 2 * middle + low) / step**2
        assert agrees(found, wanted)


@pytest.mark.parametrize("bits", [10, 20, 53])
@pytest.mark.parametrize(
    ("text", "peer"),
    [
        ("uppergamma(a, 3)", lambda t: mp.gammainc(t, 3)),
        ("betainc(a, 3/2, 0, 1/1000)", lambda t: mp.betainc(t, 1.5, 0, number("1/1000"))),
        ("hyper([a], [3/2], -9)", lambda t: mp.hyp1f1(t, 1.5, -9)),
    ],
)
def test_the_bracket_of_a_derivative_holds_it(text, peer, bits):
    for order in (1, 2):
        node = xs.evaluate(f"diff({text}, a, {order})", a="1/300").node
        low, high = node.enclosure(bits).bounds()
        with mp.workdps(50):
            assert number(low) <= mp.diff(peer, number("1/300"), order) <= number(high)


def test_the_bracket_spans_an_argument_that_is_known_only_roughly():
    rough = xs.evaluate("(sqrt(2) + 10**9) - 10**9 * (sin(1)**2 + cos(1)**2)")
    low, high = xs.evaluate("diff(Kinv(a, 1, 1, 1), a)", a=rough).node.enclosure(20).bounds()
    exact = xs.evaluate("diff(Kinv(a, 1, 1, 1), a)", a=xs.evaluate("sqrt(2)"))
    assert low <= exact <= high


def test_a_derivative_is_written_in_functions_that_readers_know():
    for text in ("zeta(a)", "uppergamma(a, 2)", "lowergamma(a, 2)"):
        found = xs.evaluate(f"diff({text}, a)", a="7/2")
        assert "scaled" not in found.latex()
        assert "remainder" not in found.latex()
        assert xs.Value(found.expr).digits(20) == found.digits(20)


def test_a_constant_harmonic_number_has_the_derivative_zero():
    assert xs.evaluate("diff(harmonic(1, a), a)", a="23/7").rational() == 0


def test_equal_arguments():
    h = mpq(1, 10**15)
    low, middle, high = (xs.kinv(t, t, t, 1) for t in (7 - h, 7, 7 + h))
    found = xs.evaluate("diff(Kinv(a, a, a, 1), a, 2)", a=7)
    assert found.digits(20) == ((low - 2 * middle + high) / h**2).digits(20)


def test_an_irrational_point():
    with mp.workdps(45):
        wanted = mp.diff(lambda t: mp.gammainc(t, mp.sqrt(2)), mp.pi)
        point = {"a": xs.evaluate("pi"), "b": xs.evaluate("sqrt(2)")}
        assert agrees(xs.evaluate("diff(uppergamma(a, b), a)", **point), wanted)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("diff(Abs(a), a)", "kink"),
        ("diff(floor(a), a)", "jump"),
        ("diff(Max(a, 0), a)", "kink"),
        ("diff(Piecewise((a, a >= 0), (0, True)), a)", "border of the case"),
        ("diff(Piecewise((1, sign(a) > 1/2), (0, True)), a)", "jump"),
        ("diff(acot(a), a)", "jump"),
        ("diff(atan2(a, -1), a)", "jump"),
        ("diff(sqrt(a^2), a, 2)", "cannot be evaluated"),
        ("diff((a^2)^(3/2), a, 4)", "cannot be evaluated"),
        # This sum is a + a³, though the derivative of each term is 0.
        ("diff(Sum(a^3/(1 + a^2)^k, (k, 0, oo)), a)", "edge of its convergence"),
        ("diff(Sum(a^2*(1 - a)^k, (k, 0, oo)), a)", "edge of its convergence"),
        ("diff(Sum(a^k*factorial(k), (k, 0, oo)), a)", "edge of its convergence|divides by zero"),
        ("diff(Sum(a^2*exp(-a*k), (k, 0, oo)), a)", "edge of its convergence|no bound"),
        # For a >= 0 this sum telescopes to a.
        ("diff(Sum(a^2/((1 + k*a)*(1 + k*a + a)), (k, 0, oo)), a)", "loses its degree"),
        ("diff(Sum(a^2/(1 + k^2*a^2), (k, 1, oo)), a)", "loses its degree"),
        ("diff(Sum(1/(k + a), (k, 1, oo)), a)", "diverge|infinite"),
        ("diff(Integral(1/t, (t, 0, a + 2)), a)", "diverge|infinite"),
        ("diff(sqrt(a - 1)^2, a)", "negative"),
        ("diff(a + gamma(0), a)", "pole"),
        ("diff(polygamma(a, 2), a)", "no derivative of polygamma in n"),
        ("diff(zeta(a - 3, 1/2), a)", "no derivative of zeta in s"),
    ],
)
def test_a_derivative_that_does_not_exist_or_is_not_known_is_refused(text, rule):
    with pytest.raises(xs.DomainError, match=rule):
        xs.evaluate(text, a=0).digits(5)
