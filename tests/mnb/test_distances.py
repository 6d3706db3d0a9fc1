"""Both distances, against plain sums in Arb, quadrature and hand calculation."""

import math
import pickle
from decimal import Decimal
from itertools import accumulate

import mpmath
import pytest
import sympy
from flint import arb, ctx
from gmpy2 import mpq, mpz
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sympy.abc import u

import exactstat as xs
from exactstat import MNB, Beta, Discrete, Mixture, PointMass, hellinger, wasserstein
from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.enclosures.hypergeometric import Ratio
from exactstat.mnb.distances import between_mixing_laws, between_waits, crossing, gauss
from exactstat.mnb.distances.far_tail import FarTail
from exactstat.mnb.distances.pmf import Pmf, scaled_terms
from exactstat.mnb.distances.power_tail import PowerTail
from tests.reference import assert_digits, assert_encloses, ball

STEP = xs.Density(sympy.Piecewise((2, u > sympy.S.Half), (0, True)))


def pmf(d, y, number, log_gamma, exp):
    """P(Y = y) in any arithmetic, for a y that need not be whole."""
    r, k, moment = number(d.r), y - int(d._least), 0
    for weight, part in d.mixing._parts():
        if isinstance(part, Beta):
            a, b = number(part.alpha), number(part.beta)
            above = log_gamma(a + r) + log_gamma(b + k) + log_gamma(a + b)
            term = exp(above - log_gamma(a) - log_gamma(b) - log_gamma(a + b + r + k))
        else:
            term = number(part.p) ** r * number(1 - part.p) ** k if part.p else 0
        moment += number(weight) * term
    return moment * exp(log_gamma(r + k) - log_gamma(r) - log_gamma(r * 0 + k + 1))


@pytest.mark.parametrize(
    ("d1", "d2"),
    [
        (MNB(1, Beta(2, 3)), MNB(1, Discrete({"1/50": 1, "1/9": 5, "1/2": 9, 1: 1}))),
        (MNB(3, Beta("1/2", 2)), MNB(2, PointMass("1/40"))),
        (MNB(4, Discrete({0: 1, "1/40": 1, "1/3": 1})), MNB(4, Discrete({0: 2, "1/30": 1}))),
        (
            MNB("5/2", PointMass("1/40"), "failures"),
            MNB(1, Mixture([(1, Beta(1, 1)), (2, PointMass("1/30"))])),
        ),
        (MNB("1/2", PointMass("1/40"), "failures"), MNB("1/2", PointMass("1/7"), "failures")),
        (MNB(2, Discrete({0: 1, 1: 3})), MNB(1, Discrete({0: 1, "1/3": 1}))),
    ],
)
def test_hellinger_against_a_plain_sum(d1, d2):
    with ctx.workprec(200):
        start = int(max(d1._least, d2._least))
        terms = [
            math.prod(pmf(d, y, ball, arb.lgamma, arb.exp) for d in (d1, d2)).sqrt()
            for y in range(start, 11_000)
        ]
        never = ball(d1.mixing._mass_at_zero() * d2.mixing._mass_at_zero()).sqrt()
        truth = (1 - sum(terms) - never).sqrt()
        assert_encloses(hellinger(d1, d2).node.enclosure(40), truth, 30)
        assert_digits(hellinger(d1, d2), truth)


@pytest.mark.parametrize(
    ("d1", "d2"),
    [
        (MNB(1, Beta("1/2", 2)), MNB(1, Beta("7/10", 3))),
        (MNB(3, Beta(2, 3)), MNB(2, Beta(1, 30))),
        (MNB(2, Mixture([(1, Beta(1, 2)), (9, Beta(3, 200))])), MNB(1, Beta(3, 2))),
        (
            MNB(
                "3/2",
                Mixture([(10**6, Beta(4, 2)), (1, Beta(1, 3)), (1, Beta("11/10", 1))]),
                "failures",
            ),
            MNB(2, Mixture([(1, Beta("3/4", 2)), (1, PointMass("1/500")), (1, PointMass(1))])),
        ),
        (
            MNB(1, Beta("1/2", 2)),
            MNB(1, Discrete({"1e-9": 1, "1e-5": 30, "1/100": 300, "1/2": 700})),
        ),
    ],
)
def test_hellinger_with_heavy_tails_against_euler_maclaurin(d1, d2):
    mp = mpmath.mp.clone()
    mp.dps = 60

    def number(x):
        return mp.mpf(int(x.numerator)) / int(x.denominator)

    def f(y):
        return mp.sqrt(math.prod(pmf(d, y, number, mp.loggamma, mp.exp) for d in (d1, d2)))

    total = mp.fsum(map(f, range(int(max(d1._least, d2._least)), 1000))) + f(1000) / 2
    total += -mp.diff(f, 1000) / 12 + mp.diff(f, 1000, 3) / 720
    cuts = [*mp.linspace(mp.log(1000), 26, 50), *range(28, 76, 4)]
    total += mp.quad(lambda t: f(mp.exp(t)) * mp.exp(t), cuts, method="gauss-legendre", maxdegree=3)
    assert float(hellinger(d1, d2)) == pytest.approx(float(mp.sqrt(1 - total)), rel=1e-15, abs=0)


shapes = st.fractions("1/20", 40, max_denominator=50)


@given(st.integers(1, 5), shapes, shapes, st.integers(4, 60), st.integers(4, 40))
def test_the_power_tail_of_a_law_with_itself_is_its_survival_function(r, a, b, accuracy, far):
    a, b = mpq(a), mpq(b)
    tail = PowerTail([mpq(r), b] * 2, [mpq(1), r + a + b] * 2, accuracy)
    k = far * tail.radius
    with ctx.workprec(400):
        # P(at least k failures) = Σ_{j<r} C(k + r - 1, j) m(j, k + r - 1 - j), here over P(k).
        terms = [
            math.comb(k + r - 1, j) * ball(b + k).rising(r - 1 - j) / ball(a + j).rising(r - j)
            for j in range(r)
        ]
        truth = sum(terms) * ball(a + b + k + r - 1) / math.comb(k + r - 1, r - 1)
        if factor := tail.factor(k, 120):
            assert_encloses(factor, truth)
        assert tail.factor(2**40 * k, 120).is_tight(accuracy // 2)


@pytest.mark.parametrize("alpha", ["3/10", sympy.sqrt(2)])
def test_many_digits_of_hellinger_with_two_heavy_tails(alpha):
    mp = mpmath.mp.clone()
    mp.dps = 70
    a = mp.mpf(str(sympy.N(sympy.S(alpha), 80)))

    def f(y):
        first = mp.beta(a + 1, y + 1) / mp.beta(a, 2)
        return mp.sqrt(first * (y - 1) * mp.beta(2.5, y + 1) / mp.beta(0.5, 3))

    # Richardson's method, as the partial sums have a series in N^(-d - i).
    sums, d = list(accumulate(map(f, range(2, 1301)))), (a + 0.5) / 2
    rows = [[1, *[(mp.mpf(1000) / n) ** (d + i) for i in range(20)]] for n in range(300, 1301, 50)]
    total = mp.lu_solve(rows, [sums[n - 2] for n in range(300, 1301, 50)])[0]
    found = hellinger(MNB(1, Beta(alpha, 2)), MNB(2, Beta("1/2", 3))).digits(30)
    assert abs(mp.mpf(found) - mp.sqrt(1 - total)) < 5e-31


def test_densities():
    with ctx.workprec(200):
        # For the density 2 above 1/2, P(Y = y) = 2 (v^y/y - v^(y+1)/(y+1)) at v = 1/2.
        v = arb(0.5)
        terms = [(2 * v**y * (v**y / y - v ** (y + 1) / (y + 1))).sqrt() for y in range(1, 200)]
        assert_digits(hellinger(MNB(1, STEP), MNB(1, PointMass("1/2"))), (1 - sum(terms)).sqrt())
    assert wasserstein(STEP, PointMass("3/4")) == mpq(1, 8)
    assert wasserstein(STEP, Beta(1, 1)).digits(20) == "0.25000000000000000000"
    assert hellinger(MNB(2, xs.Density(2 * u)), MNB(2, Beta(2, 1))) == 0
    assert wasserstein(xs.Density(2 * u), Beta(2, 1)) == 0


def test_exact_cases():
    assert hellinger(MNB(2, PointMass("1/3")), MNB(2, Discrete({"1/3": 5}))).rational() == 0
    assert hellinger(MNB(2, PointMass(0)), MNB(2, Beta(1, 1))) == 1
    assert hellinger(MNB(2, PointMass(0)), MNB(3, PointMass(0))) == 0
    assert wasserstein(Beta(2, 3), Beta(2, 3)).rational() == 0
    assert wasserstein(Beta(2, 3), Beta(3, 2)).rational() == mpq(1, 5)
    assert wasserstein(Beta(1, 1), PointMass("1/2")).rational() == mpq(1, 4)


atoms = st.dictionaries(st.fractions(0, 1, max_denominator=20), st.integers(1, 9), min_size=1)


@given(atoms, atoms)
def test_wasserstein_between_atoms_is_rational(a, b):
    places, weights = (
        [list(map(float, part(x))) for x in (a, b)] for part in (dict.keys, dict.values)
    )
    expected = stats.wasserstein_distance(*places, *weights)
    assert float(wasserstein(Discrete(a), Discrete(b)).rational()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("q1", "q2", "pieces"),
    [
        (Beta(1, 1), Beta(2, 3), [(0, 1, u - (6 * u**2 - 8 * u**3 + 3 * u**4))]),
        (Beta(2, 3), Beta(1, 2), [(0, 1, 2 * u - u**2 - (6 * u**2 - 8 * u**3 + 3 * u**4))]),
        (
            Beta(2, 1),
            Discrete({0: 1, "9/10": 2}),
            [(0, "9/10", u**2 - sympy.Rational(1, 3)), ("9/10", 1, u**2 - 1)],
        ),
        (
            Mixture([(2, Beta(1, 3)), (1, Beta(4, 1))]),
            Beta(1, 1),
            [(0, 1, (2 - 2 * (1 - u) ** 3 + u**4) / 3 - u)],
        ),
    ],
)
def test_wasserstein_against_polynomials(q1, q2, pieces):
    truth = 0
    for start, stop, difference in pieces:
        a, b, poly = sympy.Rational(start), sympy.Rational(stop), sympy.Poly(difference, u)
        ends = [a, *[x for x in (root.evalf(60) for root in poly.real_roots()) if a < x < b], b]
        areas = [poly.integrate().as_expr().subs(u, x) for x in ends]
        truth += sum(abs(areas[i + 1] - areas[i]) for i in range(len(ends) - 1))
    found = Decimal(wasserstein(q1, q2).digits(27))
    assert abs(found - Decimal(str(sympy.N(truth, 40)))) <= Decimal("5e-28")


def test_they_behave_as_values():
    a, b = Beta(2, 3), Discrete({"1/4": 1, "1/2": 1})
    for distance, x, y in ((hellinger, MNB(1, a), MNB(1, b)), (wasserstein, a, b)):
        value = distance(x, y)
        assert value == distance(y, x) == pickle.loads(pickle.dumps(value))
        assert float((2 * value).expr.evalf(30)) == 2 * float(value) and value.latex()
        assert xs.Value(value.expr) == value


def test_refusals():
    with pytest.raises(xs.DomainError, match="d2"):
        hellinger(MNB(1, Beta(1, 1)), Beta(1, 1))
    with pytest.raises(xs.DomainError, match=r"q1.*formulas"):
        wasserstein(Beta(u, 1), Beta(1, 1))
    with pytest.raises(xs.DomainError, match="distribution function"):
        wasserstein(xs.Moments([1, "1/2"]), Beta(1, 1))
    with pytest.raises(xs.TooLarge, match="Hellinger"):
        hellinger(MNB(1, Beta(1, 1)), MNB(1, Beta(1, 2))).digits(2000)


def test_one_density_written_in_two_ways():
    uniform, halves = xs.Beta(1, 1), xs.Mixture([(1, xs.Beta(2, 1)), (1, xs.Beta(1, 2))])
    assert (
        xs.wasserstein(uniform, halves) == xs.hellinger(xs.MNB(1, uniform), xs.MNB(1, halves)) == 0
    )


@given(st.integers(1, 12), st.integers(4, 200), st.integers(0, 40), st.booleans())
@settings(max_examples=40)
def test_gauss_rules_at_a_pole_next_to_their_disc(pairs, spacing, twos, is_sum):
    n, pole = 2 * pairs, mpq(14, 5)
    count, bits = (n * spacing << twos) + 1, gauss.precision_for(n)
    rule = gauss.gauss_rule(n, count if is_sum else None)
    nodes = [mpq(t, 2**bits) for t in rule.nodes]
    # f(t) = 1/(14 - 5t) is at most 1 on the disc.
    found = sum(w * 2 * pole / (pole**2 - t * t) for t, w in zip(nodes, rule.weights, strict=True))
    with ctx.workprec(400):
        ends = [ball((pole + x) * count / 2 + mpq(1, 2)) for x in (1, -1)]
        truth = ends[0].digamma() - ends[1].digamma() if is_sum else (arb(19) / 9).log()
        assert abs(ball(found / 2**bits) - truth / 2) / 5 < ball(rule.error) < arb(5) / 25**n


def test_the_error_of_a_rule_is_checked_and_not_trusted():
    # Nodes at ±1/2 miss the mean of (5t/13)², which is at most 1 on the disc.
    assert gauss.checked([mpz(2**29)], [mpz(2**29)], None, 30).error > mpq(25, 169 * 12)
    # The true rule gives 1/9 for t⁴, and not 1/5.
    assert gauss.gauss_rule(2, None).error > mpq(5, 13) ** 4 * mpq(4, 45)


@given(st.integers(1, 9), st.fractions("1/99", "98/99", max_denominator=99), st.integers(-3, 3))
def test_a_run_of_terms_is_within_its_error(r, z, width):
    first = Enclosure(mpz(min(width, 0) - 999), mpz(max(width, 0) - 999), -10)
    terms, error = scaled_terms(first, Ratio((mpq(r),), (mpq(1),), mpq(z)), 60, 20)
    for k, term in enumerate(terms):
        assert abs(term - (width - 999) * 2**10 * math.comb(k + r - 1, k) * mpq(z) ** k) <= error


def test_a_run_of_roots_of_terms_that_underflow():
    laws = MNB(1, PointMass(mpq(1, 2**100))), MNB(1, PointMass("1/2"))
    with ctx.workprec(300):
        truth = sum((arb(2) ** (-101 - k) * (1 - arb(2) ** -100) ** k).sqrt() for k in range(9))
        assert_encloses(between_waits._Affinity(laws, 20).run(1, 9), truth)


def far_tail(law, target):
    return FarTail([Pmf(MNB(1, law), 300)] * 2, 1, target, 1)


@pytest.mark.parametrize("target", [1, 12, 30, 90])
@pytest.mark.parametrize(
    "law",
    [
        Beta("1/3", 1),
        Mixture([(1, Beta("1/2", 1)), (10**9, Beta(2, 3))]),
        Mixture([(1, Beta(1, 1)), (1, PointMass("1/400"))]),
        xs.Density(2 - 3 * u**2 + 2 * u**3 - u),
    ],
)
def test_the_far_tail_of_a_law_with_itself_is_its_survival_function(law, target):
    far = far_tail(law, target)
    y = 1 + 8 * far.least
    while not (found := far.sum_from(y)):
        y *= 2
    with ctx.workprec(400):
        truth = sum(
            ball(w) * ball(1 - q.p) ** (y - 1)
            if isinstance(q, PointMass)
            else ball(w)
            * ball(q.beta).rising(ball(q.alpha))
            / ball(q.beta + y - 1).rising(ball(q.alpha))
            for w, q in law._parts()
        )
        assert_encloses(found, truth)
    assert y < 10**6 and (found.high - found.low) * mpq(2) ** found.exponent < mpq(32, 2**target)


def test_each_piece_of_a_far_tail_has_its_error():
    # F(x) = 1/((x + 1)(x + 2)) here.
    far, x = far_tail(Beta(1, 1), 60), mpq(2**21 - 1, 2)

    def beyond(x):
        return (1 / (x + 1)).log1p()

    with ctx.workprec(400):
        panels, rest = far.panels(x)
        ends = [ball(x) * ball(left + width).exp() for left, width, _ in panels]
        assert_encloses(far.integral(x, panels[0], 6), beyond(ball(x)) - beyond(ends[0]))
        assert beyond(ends[-1]) < ball(rest.bounds()[1])
        far.target = 30
        correction = far.correction(2**20, mpq(1))
        assert_encloses(correction, 1 / arb(2**20 + 1) - beyond(ball(x)))
        far.target = 14
        correction = far.correction(64, mpq(1))
        assert_encloses(correction, 1 / arb(65) - beyond(arb(63.5)))


def test_a_box_with_a_zero_in_it_is_refused():
    # These two parts are equal near 2^20, and 2 powers apart: they cancel at an angle of π/2.
    far = far_tail(Mixture([(1, Beta(1, 1)), (2**36, Beta(3, 1))]), 30)
    for left, right, height, expected in (
        (2**17, 2**23, 2, False),
        (2**17, 2**23, "1/3", True),
        (2**23, 2**30, 2, True),
    ):
        assert far.has_no_zero(far._parts(mpq(left), 48)[0], mpq(right), mpq(height)) is expected


def test_the_area_from_a_point_that_is_not_the_crossing():
    laws = [(mpq(2), mpq(2)), (mpq(3), mpq(3))]
    for miss in ("1/1000", "-1/1000000"):
        assert_encloses(crossing.area_from(laws, 1, mpq(1, 2) + mpq(miss), 80)[0], arb(1) / 32)
    # Next to 0 the two are close, but they do not cross there.
    assert crossing.area_from(laws, 1, mpq(1, 1000), 80)[0] is None


@given(shapes, shapes, shapes, shapes, st.sampled_from([20, 72, 150]))
@settings(max_examples=25)
def test_one_crossing_agrees_with_boxes(a, b, c, d, bits):
    laws = Beta(a, b), Beta(a + c, b + d)
    quick = crossing.crossing_area([law._shapes for law in laws], 1, bits)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(between_mixing_laws, "crossing_area", lambda *_: None)
        low, high = between_mixing_laws.Wasserstein(laws).enclose(bits).bounds()
    if quick:
        assert quick.bounds()[0] <= high and low <= quick.bounds()[1] < low + mpq(4, 2**bits)


def test_laws_that_cross_with_shapes_beyond_floats():
    # As the shapes vanish, the laws become atoms at 0 and 1.
    tiny = mpq(1, 10**400)
    assert float(wasserstein(Beta(tiny, tiny), Beta(2 * tiny, 6 * tiny))) == 0.25


def test_an_irrational_r_far_out_lies_between_its_neighbours():
    def distance(r):
        laws = Beta(2, 3), Mixture([(1, Beta(2, 3)), (1, Beta(3, 3))])
        return hellinger(*[MNB(r, law, "failures") for law in laws]).digits(10)

    assert distance(sympy.sqrt(2)) == distance("1.414213562373095") == distance("1.414213562373096")


def test_irrational_shapes_with_a_whole_sum():
    root, other = sympy.sqrt(2), MNB(1, Beta(2, 3))
    found = hellinger(MNB(1, Beta(1 / (1 + root), root / (1 + root))), other)
    near = hellinger(MNB(1, Beta("0.414213562373095", "0.585786437626905")), other)
    assert found.digits(10) == near.digits(10)


def test_nearly_equal_laws_that_cross():
    # The distance is ε ∫|∂F/∂ε|, to first order in the step ε of the shapes.
    def slope(x):
        return mpmath.diff(lambda s: mpmath.betainc(2 * s, 3 * s, 0, x, regularized=True), 1)

    middle = mpmath.findroot(slope, 0.4)
    truth = sum(abs(mpmath.quad(slope, span)) for span in ([0, middle], [middle, 1])) * 1e-14
    found = wasserstein(Beta(2, 3), Beta("2.00000000000002", "3.00000000000003"))
    assert found.digits(3) == f"{float(truth):.2e}"
