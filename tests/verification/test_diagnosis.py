"""Right code passes. Planted faults are caught and named, and faults of no known kind are not."""

import math
import random
from functools import partial

import mpmath
import numpy as np
import pytest
from scipy import special

import exactstat as xs
from benchmarks import oh
from tests.verification import implementations as right
from tests.verification.test_targets import HAND_MADE

WHOLE_KINV = {"integers": True, "where": lambda a, b, c, d: 0 <= min(b, c) <= max(a, b, c, d) < 50}
SMALL_ARMS = {"integers": True, "where": lambda alphas, betas: sum(alphas + betas) < 150}
SMALL_SAMPLES = {"where": lambda shorter: len(shorter) < 100}
SHORT_SUM = {"integers": ["alpha2"], "where": lambda *xs: xs[2] < 2500 and max(xs) < 1e30}
WHOLE_R = {"integers": ["r"]}
OPTIONS = {
    "kinv": {"where": lambda a, b, c, d: max(a, b, c, d) < (700 if type(a) is int else 25)},
    "prob_less": SHORT_SUM,
    "prob_best": SMALL_ARMS,
    "pointwise_cdf": SMALL_SAMPLES,
}


@pytest.mark.parametrize("name", [x for x in HAND_MADE if not x.endswith("_std")])
def test_a_right_implementation_passes(name):
    function = getattr(right, name, None) or getattr(right, name.partition("_")[2])
    report = xs.assert_accurate(function, name, ulps=1, **OPTIONS.get(name, {}))
    assert report.counts["ok"] >= 15 and not report.counts["skipped"] and not report.diagnosis


def lgamma_pmf(k, r, alpha, beta):
    ways = math.lgamma(k + r) - math.lgamma(r) - math.lgamma(k + 1)
    return math.exp(ways + special.betaln(alpha + r, beta + k) - special.betaln(alpha, beta))


def gamma_pmf(k, r, p, gamma):
    with np.errstate(all="ignore"):
        return gamma(k + r) / (gamma(r) * gamma(k + 1)) * p**r * (1 - p) ** k


def pmf_from_moments(k, r, p):
    return special.binom(k + r - 1, k) * sum(
        (-1) ** j * math.comb(k, j) * p ** (r + j) for j in range(k + 1)
    )


def isf_by_loop(q, r, p):
    k, term = 0, p**r
    total = term
    while 1 - total > q:
        term *= (r + k) / (k + 1) * (1 - p)
        k, total = k + 1, total + term
    return k


def var_from_raw_moments(r, p):
    mean = r * (1 - p) / p
    return (r * (r + 1) * ((1 - p) / p) ** 2 + mean) - mean**2


def printed_series(a, b, c, d, prefactor=True, falling=True):
    mp, step = right.mp, right.mp.ff if falling else right.mp.rf
    terms = (
        step(a + 1, k) * step(-b, k) * step(a + c + 2, k)
        / (step(a + 2, k) * step(a + c + d + 3, k) * mp.factorial(k))
        for k in range(a + 2 if falling else b + 1)
    )  # fmt: skip
    head = mp.gamma(a + (b if prefactor else c) + 2) * mp.gamma(d + 1) / mp.gamma(a + c + d + 3)
    return float(head / (a + 1) * sum(terms))


def log(x):
    return math.log(x) if x > 0 else -math.inf


PLANTED = [
    ("trials", "bnb_pmf", lambda k, r, a, b: right.pmf(k - r, r, a, b), WHOLE_R),
    ("trials", "nb_sf", lambda k, r, p: right.sf(k - r, r, p), WHOLE_R),
    ("trials", "nb_mean", lambda r, p: r / p, {}),
    ("trials", "nb_ppf", lambda q, r, p: right.ppf(q, r, p) + r, {"max_k": 50}),
    ("p-for-1-p", "nb_pmf", lambda k, r, p: right.pmf(k, r, 1 - p), {}),
    ("p-for-1-p", "nb_mean", lambda r, p: r * p / (1 - p), {}),
    ("p-for-1-p", "bnb_cdf", lambda k, r, a, b: right.cdf(k, r, b, a), {"max_k": 100}),
    ("inclusive-tail", "bnb_sf", lambda k, *law: right.sf(k - 1, *law), {}),
    ("inclusive-tail", "nb_logcdf", lambda k, *law: right.logcdf(k - 1, *law), {}),
    ("other-tail", "nb_sf", right.cdf, {}),
    ("other-tail", "prob_less", lambda *xs: 1 - right.prob_less(*xs), SHORT_SUM),
    ("other-tail", "prob_best", lambda a, b: right.prob_best(b, a), SMALL_ARMS),
    ("exponents-for-shapes", "bnb_pmf", lambda k, r, a, b: right.pmf(k, r, a + 1, b + 1), {}),
    ("shapes-for-exponents", "kinv", lambda *xs: right.kinv(*[x - 1 for x in xs]), WHOLE_KINV),
    ("swapped", "kinv", lambda a, b, c, d: right.kinv(a, c, b, d), WHOLE_KINV),
    ("swapped", "bnb_pmf", lambda k, r, a, b: right.pmf(k, a, r, b), {}),
    ("reciprocal", "kinv", lambda *xs: 1 / right.kinv(*xs), WHOLE_KINV),
    ("std-for-var", "nb_var", lambda r, p: math.sqrt(r * (1 - p)) / p, {}),
    ("not-excess", "bnb_kurtosis", lambda *law: right.kurtosis(*law) + 3, {}),
    ("no-logarithm", "nb_logpmf", right.pmf, {}),
    ("kinv-prefactor", "kinv", partial(printed_series, falling=False), WHOLE_KINV),
    ("kinv-pochhammer", "kinv", partial(printed_series, prefactor=False), WHOLE_KINV),
    ("kinv-prefactor and kinv-pochhammer", "kinv", printed_series, WHOLE_KINV),
    ("order-direction", "kinv", lambda a, b, c, d: right.kinv(c, d, a, b), WHOLE_KINV),
    (
        "order-direction",
        "pointwise_cdf",
        lambda x, y, t: right.pointwise_cdf(y, x, t)[::-1],
        SMALL_SAMPLES,
    ),
    (
        "inclusive-tail",
        "pointwise_cdf",
        lambda x, y, t: right.pointwise_cdf(x, y, t - 1e-9),
        SMALL_SAMPLES,
    ),
    (
        "moment-truncation",
        "mixing_moment",
        lambda ys, r, t: 0 if t > max(ys) else right.mixing_moment(ys, r, t),
        {},
    ),
    ("mixing-cdf-first-term", "mixing_cdf", partial(right.mixing_cdf, first=1), {}),
    ("one-minus-cdf", "bnb_sf", lambda *xs: 1 - right.cdf(*xs), {}),
    ("one-minus-cdf", "nb_cdf", lambda *xs: 1 - right.sf(*xs), {}),
    ("one-minus-cdf", "bnb_logsf", lambda *xs: math.log1p(-right.cdf(*xs)), {}),
    ("one-minus-cdf", "nb_isf", isf_by_loop, {"where": lambda r: r < 20}),
    (
        "one-minus-cdf",
        "nb_sf",
        lambda *xs: np.float32(1) - np.float32(right.cdf(*xs)),
        {"dtype": "float32"},
    ),
    ("log-after-underflow", "nb_logpmf", lambda *xs: log(right.pmf(*xs)), {}),
    ("log-after-underflow", "bnb_logpmf", lambda *xs: math.log(right.pmf(*xs)), {}),
    ("single-precision", "nb_pmf", lambda *xs: float(np.float32(right.pmf(*xs))), {}),
    ("single-precision", "bnb_logsf", lambda *xs: float(np.float32(right.logsf(*xs))), {}),
    ("single-precision", "bnb_var", lambda *xs: np.float32(right.var(*xs)), {}),
    ("rounded-constant", "nb_logcdf", lambda *xs: right.logcdf(*xs) * (1 + 1e-9), {}),
    ("printed-digits", "nb_logcdf", lambda *xs: float(f"{right.logcdf(*xs):g}"), {}),
    ("log-near-one", "nb_logcdf", lambda *xs: log(right.cdf(*xs)), {}),
    ("overflow", "nb_pmf", partial(gamma_pmf, gamma=math.gamma), {}),
    ("overflow", "nb_pmf", partial(gamma_pmf, gamma=special.gamma), {}),
    ("log-gamma", "bnb_pmf", lgamma_pmf, {}),
    ("alternating-sum", "kinv", oh.sum_in_floats, WHOLE_KINV),
    ("alternating-sum", "nb_pmf", pmf_from_moments, {"max_k": 100, "where": lambda r: r < 20}),
    ("alternating-sum", "mixing_cdf", partial(right.mixing_cdf, number=float), {}),
    ("alternating-sum", "mixing_moment", partial(right.mixing_moment, number=float), {}),
    (
        "alternating-sum",
        "pointwise_cdf",
        partial(right.pointwise_cdf, integral=oh.sum_in_floats),
        SMALL_SAMPLES,
    ),
    ("raw-moments", "nb_var", var_from_raw_moments, {"where": lambda p: p > 1e-100}),
    ("whole-only", "nb_pmf", lambda k, r, p: right.pmf(k, r, p) if r % 1 == 0 else math.nan, {}),
    ("divergence", "bnb_mean", lambda r, a, b: r * b / (a - 1), {}),
]


@pytest.mark.parametrize(
    ("cause", "target", "function", "options"), PLANTED, ids=[f"{x[1]} {x[0]}" for x in PLANTED]
)
@np.errstate(over="ignore")
def test_a_planted_fault_is_named(cause, target, function, options):
    report = xs.verify(function, target, budget=0, **options)
    names = [x.name for x in report.causes]
    assert not report.passed and cause in report.diagnosis
    # The logarithm of a cdf has both faults, and so has the logarithm of its complement.
    also = {
        "log-near-one": ["log-after-underflow"],
        "log-after-underflow": ["log-near-one"],
        "one-minus-cdf": ["log-near-one"],
    }
    assert set(names) - set(also.get(cause, []) if "log" in target else []) == {cause}


def noise(*arguments):
    return random.Random(repr(arguments)).uniform(-1, 1)


NAMELESS = {
    "even noise": lambda f, *xs: f(*xs) * (1 + 1e-8 * noise(*xs)),
    "a bias that grows": lambda f, *xs: f(*xs) * (1 + 1e-11 * xs[0]),
    "twelve bits": lambda f, *xs: float(mpmath.fadd(f(*xs), 0, prec=12)),
    "thirty bits": lambda f, *xs: float(mpmath.fadd(f(*xs), 0, prec=30)),
    "always 0": lambda f, *xs: 0.0,
    "always a half": lambda f, *xs: 0.5,
    "always NaN": lambda f, *xs: math.nan,
    "always -inf": lambda f, *xs: -math.inf,
    "NaN far out": lambda f, *xs: math.nan if xs[0] > 200 else f(*xs),
    "flushed to 0": lambda f, *xs: f(*xs) * (abs(f(*xs)) > 1e-100),
    "one wrong case": lambda f, *xs: f(*xs) + (xs[:2] == (0, 1)),
}


@pytest.mark.parametrize("target", ["bnb_sf", "nb_logcdf"])
@pytest.mark.parametrize("fault", NAMELESS)
def test_no_cause_is_named_without_evidence(fault, target):
    function = partial(NAMELESS[fault], getattr(right, target.partition("_")[2]))
    report = xs.verify(function, target, budget=0)
    assert not report.passed and report.causes == [] and "No known cause" in str(report)


@pytest.mark.parametrize("target", ["nb_ppf", "bnb_ppf", "nb_isf", "bnb_isf"])
@pytest.mark.parametrize(
    "moved", [lambda q: q * (1 - 1e-7), lambda q: q * (1 + 1e-9), lambda q: float(np.float32(q))]
)
def test_a_quantile_at_a_slightly_wrong_level_fails_and_has_no_cause(target, moved):
    function = getattr(right, target[-3:])
    below_1 = {"where": lambda q: moved(q) < 1, "budget": 0}
    report = xs.verify(lambda q, *law: function(moved(q), *law), target, **below_1)
    assert any(x.kind.endswith("a-step") for x in report.failures) and not report.causes


@pytest.mark.parametrize("target", ["nb_ppf", "bnb_ppf"])
def test_a_sum_from_an_underflowing_start_ends_and_fails(target):
    def ppf(q, r, *law):
        term = total = right.pmf(0, r, *law)
        for k in range(3000):
            if total >= q:
                return k
            term *= right._ratio(k, r, *law)
            total += term
        return math.nan

    failures = xs.verify(ppf, target, budget=0).failures
    assert {(x.kind, x.status) for x in failures} == {("subnormal-start", "inaccurate")}


def test_one_lucky_pass_is_no_evidence():
    report = xs.verify(lambda *_: 2.0, "bnb_mean", budget=0)
    assert report.counts["ok"] and not report.causes


def test_cancellation_in_a_target_of_ones_own():
    def slope(x):
        return (xs.Value(x).exp() - 1) / x

    target = xs.Target("slope", ["x"], slope, [0.6**n for n in range(60)])
    report = xs.verify(lambda x: (math.exp(x) - 1) / x, target)
    assert [x.name for x in report.causes] == ["cancellation"] and "x nears 0" in report.diagnosis
    assert xs.verify(lambda x: math.expm1(x) / x, target).passed
