"""The NPMLE and the Beta fit, against published fits, Arb and exact arithmetic."""

import csv
import math
import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import optimize, stats

import exactstat as xs
from exactstat.arith.arrays.ball import double_double
from exactstat.mnb.fits import observed_and_expected
from exactstat.mnb.fits.fitting import fit_beta, npmle
from exactstat.mnb.fits.powers import UNIT, logs_of
from exactstat.mnb.fits.proof import prove
from exactstat.mnb.fits.rows import Rows
from exactstat.mnb.fits.sums import summation_rule
from exactstat.mnb.sample import Tally, tally
from tests.reference import assert_digits, ball, beta_ball, fraction


@pytest.fixture(autouse=True)
def precise():
    with ctx.workprec(256):
        yield


def simulated(r, alpha, beta, n, cut=None):
    rng = np.random.default_rng(n + r)
    y = r + rng.negative_binomial(r, rng.beta(alpha, beta, n))
    if cut is None:
        return tally(y, r, None, None)
    follow_up = rng.integers(0, cut, n)
    return tally(np.minimum(y, follow_up), r, None, y <= follow_up)


def real(shared_data, name, group):
    with shared_data(name).open() as file:
        rows = [list(map(int, row[1:])) for row in csv.reader(file) if row[0] == group]
    values, counts, events = zip(*rows, strict=True)
    return tally(values, 1, counts, events)


def likelihoods(data, r, moment):
    """Each count, with its probability in Arb from a function for m(j, k)."""
    for y, ended, waiting in zip(*data, strict=True):
        if ended:
            yield ended, math.comb(y - 1, r - 1) * moment(r, y - r)
        if waiting:
            yield waiting, sum(math.comb(y, j) * moment(j, y - j) for j in range(min(r, y + 1)))


def moments_of(law):
    if isinstance(law, xs.Beta):
        a, b = ball(law.alpha), ball(law.beta)
        base = beta_ball(a, b)
        return lambda j, k: beta_ball(a + j, b + k) / base
    atoms = [(ball(w), ball(part.p)) for w, part in law._parts()]
    return lambda j, k: sum(w * u**j * (1 - u) ** k for w, u in atoms)


def loglik(data, r, law):
    return sum(count * f.log() for count, f in likelihoods(data, r, moments_of(law)))


def largest_gradient(data, r, law, points=300):
    """max D, by a scan in logit u and a climb from each peak and atom. D itself is from Arb."""
    fitted = list(likelihoods(data, r, moments_of(law)))

    def at(u):
        own = likelihoods(data, r, lambda j, k: u**j * (1 - u) ** k)
        return float(sum(n * (g / f - 1) for (n, f), (_, g) in zip(fitted, own, strict=True)))

    def minus_d(t):
        return -at(1 / (1 + arb(-t).exp()))

    grid = np.linspace(-math.log(data.values[-1]) - 6, 8 + math.log(r), points)
    d = -np.array([minus_d(t) for t in grid])
    starts = grid[1:-1][(d[1:-1] > d[:-2]) & (d[1:-1] >= d[2:])].tolist()
    step = grid[1] - grid[0]
    climbs = [
        optimize.minimize_scalar(
            lambda x, t=t: minus_d(t + x), bounds=(-step, step), options={"xatol": 1e-9}
        )
        for t in starts
    ]
    atoms = [at(ball(u)) for u in [0, 1, *law.atoms]]
    return max(*d, *atoms, *[-climb.fun for climb in climbs])


@pytest.mark.parametrize(
    ("name", "group", "alpha", "beta", "best"),
    [
        ("fecundability.csv", "smokers", 3.018959918, 7.942154658, "-218.7718561"),
        ("fecundability.csv", "nonsmokers", 2.987963408, 4.333987051, "-890.3917497"),
        ("retention.csv", "High End", 0.6680883511, 3.806094964, "-1611.158147"),
        ("retention.csv", "Regular", 0.7040772985, 1.182043026, "-1680.265188"),
    ],
)
def test_the_known_beta_geometric_fits(shared_data, name, group, alpha, beta, best):
    fit = fit_beta(real(shared_data, name, group), 1)
    shapes = [float(fit.mixing.alpha), float(fit.mixing.beta)]
    assert shapes == pytest.approx([alpha, beta], rel=5e-10)
    assert fit.loglik.digits(10) == best and not fit.note


@pytest.mark.parametrize(
    ("group", "atoms", "weight", "best"),
    [
        ("smokers", [0.17151, 0.54377], 0.68121, "-218.4606260"),
        ("nonsmokers", [0.19705, 0.53621], 0.37400, "-889.7040192"),
    ],
)
def test_the_known_npmles(shared_data, group, atoms, weight, best):
    fit = npmle(real(shared_data, "fecundability.csv", group), 1)
    found = [*fit.mixing.atoms, fit.mixing.weights[0]]
    assert list(map(float, found)) == pytest.approx([*atoms, weight], abs=5e-6)
    assert fit.loglik.digits(10) == best


def test_customers_who_never_leave(shared_data):
    law = npmle(real(shared_data, "retention.csv", "High End"), 1).mixing
    assert law.atoms[0] == 0 and float(law.weights[0]) == pytest.approx(0.412, abs=5e-4)


CASES = {
    "plain": (1, simulated(1, 2, 3, 1000)),
    "a million": (1, simulated(1, 3, 3, 10**6)),
    "censored, r = 3": (3, simulated(3, 1, 4, 5000, cut=30)),
    "censored, r = 25": (25, simulated(25, 9, 2, 300, cut=45)),
    "r = 1000": (1000, simulated(1000, 300, 300, 30)),
    "a billion": (1, Tally([1, 2, 5, 10**4, 10**9], [500_000, 300_000, 199_990, 9, 1], [0] * 5)),
    "an atom at 0": (2, Tally([2, 3, 4, 10**9], [40, 30, 9, 0], [0, 0, 0, 21])),
    "an atom at 1": (1, Tally([1, 8, 9], [90, 5, 5], [0, 0, 0])),
    "many are best": (1, Tally([1, 2], [371119, 231115], [0, 397766])),
    "a rare early event": (
        1,
        Tally([1, 2, 23, 24, 33, 104], [5783, 0, 2748574, 0, 3, 5], [0, 3, 0, 373375, 0, 0]),
    ),
    "nearly all censored": (2, Tally([20, 296, 648], [0, 0, 2], [1, 3158, 0])),
    "an atom next to 1": (20, Tally([20, 21, 24, 26], [6694170, 3424, 3, 1], [1, 0, 0, 0])),
    "three events in millions": (2, Tally([4, 7, 8], [0, 3, 0], [1, 0, 7448546])),
    "censoring that links far atoms": (
        1,
        Tally([1, 2, 4, 5], [1002, 2, 0, 1], [61, 0, 3015100, 2]),
    ),
    "the largest value": (2, Tally([7, 10**15], [3, 1], [0, 0])),
}


@pytest.mark.parametrize("case", CASES)
def test_the_gap_bounds_the_gradient(case):
    r, data = CASES[case]
    fit = npmle(data, r)
    assert largest_gradient(data, r, fit.mixing) <= fit.gap <= 1e-6
    assert_digits(fit.loglik, loglik(data, r, fit.mixing))
    assert all(x.denominator < 10**35 for x in fit.mixing.atoms + fit.mixing.weights)


@pytest.mark.parametrize(
    "case", [case for case in CASES if case not in ("a million", "an atom next to 1")]
)
@pytest.mark.parametrize("push", [mpq(1, 10**8), mpq(1, 10**3)])
def test_the_proof_is_sharp_for_a_law_that_is_not_best(case, push):
    r, data = CASES[case]
    best = npmle(data, r).mixing
    law = xs.Discrete({u * (1 - push): w for u, w in zip(best.atoms, best.weights, strict=True)})
    truth, rows = largest_gradient(data, r, law, 150), Rows(r, *np.array(data, dtype=float))
    assert prove(rows, law.atoms, law.weights, truth * (1 - 1e-9)).bound is None
    assert prove(rows, law.atoms, law.weights, truth * 1.001 + 1e-12 * rows.n).bound >= truth


@st.composite
def samples(draw):
    r = draw(st.integers(1, 4))
    failures = st.integers(0, 12) | st.integers(0, 10**10)
    rows = draw(
        st.lists(st.tuples(failures, st.integers(1, 10**5), st.booleans()), min_size=1, max_size=6)
    )
    k, counts, events = zip(*rows, strict=True)
    return r, tally([r + x for x in k], r, counts, events)


@given(samples())
@settings(max_examples=40)
def test_any_small_table(sample):
    r, data = sample
    fit, beta = npmle(data, r), fit_beta(data, r)
    assert largest_gradient(data, r, fit.mixing, 100) <= fit.gap + 1e-60 and fit.gap <= 1e-6
    assert float(loglik(data, r, beta.mixing) - loglik(data, r, fit.mixing)) <= fit.gap + 1e-60
    assert float(beta.loglik) == pytest.approx(float(loglik(data, r, beta.mixing)), rel=1e-15)


@given(st.floats(1e-17, 1) | st.floats(1e-17, 1e-6), st.integers(0, 1000), st.floats(0, 300))
def test_powers_are_within_their_bound(u, j, decay):
    k = min(round(decay / u), 10**15) if u < 1 else 0
    truth = arb(u) ** j * (1 - arb(u)) ** k
    shift = np.array([-float(round(float(truth.log() / arb(2).log())))])
    logs = logs_of(np.array([u]))
    found = logs.powers(np.array([float(j)]), np.array([float(k)]), shift)[0, 0]
    assert abs(arb(found) / (truth * arb(2) ** int(shift[0])) - 1) < logs.units(shift[0]) * UNIT


def test_logarithms_of_fractions_are_within_their_bound():
    points = [mpq(i, 997) for i in range(1, 997)] + [mpq(1, 3**n) for n in range(1, 60)]
    for u in points + [1 - u for u in points[-59:]]:
        logs = logs_of(*np.array([double_double(u)]).T)
        for x, high, low in zip((u, 1 - u), *logs.ball[:2], strict=True):
            assert abs((arb(high[0]) + low[0]) * arb(2).log() / ball(x).log() - 1) < logs.error
        assert logs.error < 12 * UNIT


@given(
    st.dictionaries(
        st.integers(0, 300) | st.integers(0, 10**15), st.integers(1, 10**6), min_size=1
    ),
    st.floats(1e-3, 1e12),
)
def test_the_summation_rule_against_the_digamma_function(counts, shift):
    points, weights = summation_rule(*np.array(sorted(counts.items()), dtype=float).T)
    truth = sum(n * ((arb(shift) + k).digamma() - arb(shift).digamma()) for k, n in counts.items())
    assert weights @ (1 / (points + shift)) == pytest.approx(float(truth), rel=1e-13, abs=1e-50)


def test_the_usual_fits_import_no_scipy():
    code = (
        "import sys, exactstat as xs; w = xs.WaitingTimes([2, 3, 4, 90], 1, events=[1, 1, 0, 1]);"
        "w.npmle(), w.fit_beta(); assert 'scipy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_other_gaps():
    r, data = CASES["plain"]
    fit = npmle(data, r, "1e-10")
    assert largest_gradient(data, r, fit.mixing) <= fit.gap <= 1e-10
    assert npmle(data, r, 5).gap <= 5
    with pytest.raises(xs.Undecided, match="gap = 1e-20"):
        npmle(data, r, 1e-20)
    with pytest.raises(xs.DomainError, match="gap"):
        npmle(data, r, 0)
    with pytest.raises(xs.TooLarge, match="a value"):
        npmle(Tally([10**400], [1], [0]), 1)


def test_a_hundred_million_observations():
    y = np.arange(1, 3000)
    chances = 1 / ((y + 2.0) * (y + 3) * (y + 4))
    data = tally(y, 1, np.random.default_rng(5).multinomial(10**8, chances / chances.sum()), None)
    assert npmle(data, 1).gap <= 1e-6


def test_many_distinct_values():
    data = simulated(1, 0.6, 2, 10**6)
    fit, beta = npmle(data, 1), fit_beta(data, 1)
    assert len(data.values) > 10**4 and data.values[-1] > 10**9 and fit.gap <= 1e-6
    for one in (fit, beta):
        assert_digits(one.loglik, loglik(data, 1, one.mixing), 20)
    assert abs(beta.mixing.alpha - 0.6) < 4 * beta.stderr.alpha


@pytest.mark.parametrize(
    ("r", "data"),
    [CASES[case] for case in ("plain", "censored, r = 3", "r = 1000", "a billion", "an atom at 0")]
    + [
        (2, simulated(2, 3, 10**7, 60)),
        (1, Tally([1, 2, 3], [501_000, 249_000, 0], [0, 250_000, 0])),
    ],
)
def test_the_beta_fit_is_stationary_with_the_observed_information(r, data):
    fit = fit_beta(data, r)
    shapes, h = (fit.mixing.alpha, fit.mixing.beta), mpq(1, 10**20)

    def at(i, j):
        return loglik(data, r, xs.Beta(shapes[0] + i * h, shapes[1] + j * h))

    slopes = [at(1, 0) - at(-1, 0), at(0, 1) - at(0, -1)]
    aa, bb = 2 * at(0, 0) - at(1, 0) - at(-1, 0), 2 * at(0, 0) - at(0, 1) - at(0, -1)
    ab = (at(1, -1) + at(-1, 1) - at(1, 1) - at(-1, -1)) / 4
    errors = [float((x / (aa * bb - ab * ab)).sqrt() * ball(h)) for x in (bb, aa)]
    assert fit.stderr == pytest.approx(errors, rel=1e-6)
    for slope, shape in zip(slopes, shapes, strict=True):
        assert abs(float(slope / ball(2 * h) * ball(shape))) < 1e-5
    assert_digits(fit.loglik, at(0, 0))


@pytest.mark.parametrize(
    ("r", "data", "law", "why"),
    [
        (1, Tally([2, 3], [5, 5], [0, 0]), xs.PointMass("2/5"), "too little spread"),
        (1, Tally([21947387], [1], [0]), xs.PointMass("1/21947387"), "too little spread"),
        (1, Tally([1, 2], [2, 1], [0, 1]), xs.PointMass("1/2"), "too little spread"),
        (3, Tally([3], [7], [0]), xs.PointMass(1), "at once"),
        (3, Tally([1, 3], [0, 7], [2, 0]), xs.PointMass(1), "at once"),
        (2, Tally([1, 9], [0, 0], [2, 3]), xs.PointMass(0), "no event"),
        (1, Tally([1, 9], [3, 0], [0, 1]), xs.Discrete({0: 1, 1: 3}), "0 and 1"),
    ],
)
def test_where_no_beta_law_is_best(r, data, law, why):
    fit = fit_beta(data, r)
    assert fit.mixing == law and why in fit.note and fit.note in repr(fit)
    assert all(map(math.isnan, fit.stderr))
    assert float(fit.loglik) == pytest.approx(float(loglik(data, r, law)), rel=1e-15)
    assert 0 <= float(npmle(data, r).loglik) - float(fit.loglik) + 1e-6 < 2e-6


def test_the_limit_under_censoring_is_the_best_negative_binomial():
    fit = fit_beta(Tally([5, 6, 7], [4, 4, 0], [0, 1, 2]), 3)

    def minus_loglik(p):
        law = stats.nbinom(3, p, loc=3)
        return -4 * law.logpmf([5, 6]).sum() - law.logsf(6) - 2 * law.logsf(7)

    best = optimize.minimize_scalar(minus_loglik, bounds=(0.1, 0.9), options={"xatol": 1e-10})
    assert float(fit.mixing.p) == pytest.approx(best.x, rel=1e-6)


def test_pickles_and_closed_forms():
    data = Tally([1, 2, 9], [9, 2, 2], [0, 1, 1])
    for fit in (npmle(data, 1), fit_beta(data, 1)):
        copy = pickle.loads(pickle.dumps(fit))
        assert repr(copy) == repr(fit) and copy.loglik == pickle.loads(pickle.dumps(fit.loglik))
        assert float(fit.loglik.expr.evalf(30)) == float(loglik(data, 1, fit.mixing))


def test_observed_counts_under_censoring():
    data = Tally([1, 2, 4], [4, 2, 1], [2, 0, 1])
    fit = fit_beta(data, 1)
    bins = observed_and_expected([fit])
    assert [b.label for b in bins] == ["1", "2", "3", "4", "5+"]
    assert [b.observed for b in bins] == [4, 3, 0, 1.5, 1.5] and type(bins[0].observed) is int
    assert bins[1].expected == (float(10 * fraction(fit.distribution.pmf(2).rational())),)
    with pytest.raises(xs.DomainError, match="same waiting times"):
        observed_and_expected([fit, fit_beta(CASES["plain"][1], 1)])


@pytest.mark.parametrize("case", CASES)
def test_bins_cover_every_waiting_time(case):
    r, data = CASES[case]
    bins, n = observed_and_expected([npmle(data, r)]), sum(data.events) + sum(data.censored)
    assert 2 <= len(bins) <= 15 and bins[-1].high is None
    assert [b.low for b in bins] == [r] + [b.high + 1 for b in bins[:-1]]
    assert sum(b.expected[0] for b in bins) == pytest.approx(n)
    assert sum(Fraction(b.observed) for b in bins) == pytest.approx(n)
    if not any(data.censored):
        for b in bins[:-1]:
            assert b.observed == sum(
                c for y, c, _ in zip(*data, strict=True) if b.low <= y <= b.high
            )


@pytest.mark.parametrize("case", ["censored, r = 3", "a billion"])
def test_two_fits_share_one_plot(case):
    r, data = CASES[case]
    left, right = Figure().subplots(1, 2)
    for fit in (npmle(data, r), fit_beta(data, r)):
        assert fit.plot(left) is left and fit.plot_mixing(right) is right
    labels = [line.get_label()[:4] for line in left.lines]
    assert labels == ["Data", "NPML", "Beta"] and len(right.get_legend().get_texts()) == 2
    y, drawn = left.lines[-1].get_data()
    assert drawn[5] == pytest.approx(
        stats.betanbinom.sf(y[5] - r, r, float(fit.mixing.alpha), float(fit.mixing.beta))
    )


def test_an_atom_that_slides_to_zero_does_not_stop_the_search():
    counts = [659, 196, 74, 39, 12, 3, 3, 4, 3, 1, 2, 1, 1, 2]
    sample = xs.WaitingTimes([*range(1, 11), 12, 16, 18, 20], counts=counts)
    fit = sample.npmle()
    assert fit.gap <= 1e-6 and fit.loglik > sample.fit_beta().loglik


def test_a_best_point_next_to_1_is_not_rounded_to_it():
    waits = xs.WaitingTimes([1000, 1001, 1000], r=1000, counts=[10**10, 1, 1], events=[1, 1, 0])
    fit = waits.fit_beta()
    with ctx.workprec(200):
        p = ball(fit.mixing.p)
        truth = (10**10 + 1) * 1000 * p.log() + (1000 * (1 - p)).log() + (1 - p**1000).log()
        assert_digits(fit.loglik, truth, 15)
    assert float(1 - fit.mixing.p) == pytest.approx(2e-13, rel=1e-6)
    assert type(fit)(fit._data, 1000, xs.PointMass(1)).loglik == -math.inf
