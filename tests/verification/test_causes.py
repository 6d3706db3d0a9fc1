"""The cause that is named, the argument that is blamed, and targets of one's own."""

import math
from itertools import product

import numpy as np
import pytest
from scipy import special

import exactstat as xs
from benchmarks.planted.measure import planted, target

t_logpdf = planted("t_logpdf")


def causes(function, target, **options):
    return [(x.name, x.argument) for x in xs.verify(function, target, **options).causes]


def by_log_gammas(k, r, p, log_factorial=lambda k: math.lgamma(k + 1)):
    ways = math.lgamma(k + r) - math.lgamma(r) - log_factorial(k)
    return ways + r * math.log(p) + special.xlog1py(k, -p)


@pytest.mark.parametrize(
    ("where", "argument", "words"),
    [
        (None, "r", "grows with r and with k:"),
        (lambda k: k < 2000, "r", "grows with r:"),
        (lambda r: r < 100, "k", "grows with k:"),
    ],
)
def test_log_gammas_blame_the_argument_that_is_large(where, argument, words):
    (cause,) = xs.verify(by_log_gammas, "nb_logpmf", where=where, budget=0).causes
    assert (cause.name, cause.argument) == ("log-gamma", argument) and words in cause.text


@pytest.mark.parametrize("arguments", [["x", "y"], ["y", "x"]])
def test_a_target_of_ones_own_blames_the_argument_that_cancels(arguments):
    def ordered(function):
        return lambda *numbers: function(**dict(zip(arguments, numbers, strict=True)))

    cases = [{"x": 0.6**n, "y": 1.1 + 7 * n % 13} for n in range(60)]
    own = xs.Target("own", arguments, ordered(lambda x, y: y * (xs.Value(x).exp() - 1) / x), cases)
    assert causes(ordered(lambda x, y: y * (math.exp(x) - 1) / x), own) == [("cancellation", "x")]


def test_a_formula_gets_its_causes_and_its_own_heading():
    report = xs.verify(lambda x: math.log(1 + math.exp(x)), target("softplus"))
    assert {x.name for x in report.causes} == {"log-near-one", "overflow"}
    assert "about x = 71" in report.diagnosis or "about x = 709" in report.diagnosis
    assert str(report).startswith("FAILED: f as f(x) = log(1+exp(x)), at")


def test_a_variance_for_a_standard_deviation_in_a_formula():
    def logpdf(x, mu, variance):
        return -((x - mu) * (x - mu) / variance + math.log(2 * math.pi * variance)) / 2

    cases = product([-1.5, 0.3, 7], [0, 2.5], [0.1, 1, 3])
    (cause,) = xs.verify(logpdf, target("normal_logpdf"), cases=cases, budget=0).causes
    assert (cause.name, cause.argument) == ("parametrisation", "sigma")
    assert "sqrt(sigma) where the target has sigma" in cause.text


@pytest.mark.parametrize(
    ("name", "function", "argument", "words"),
    [
        ("nb_mean", lambda r, mean: mean, "p", "r/(r + p) where the target has p"),
        ("poisson_var", lambda scale: 1 / scale, "", "1 over the target"),
        ("nb2_var", lambda mu, alpha: mu + alpha * mu * mu, "phi", "1/phi where"),
    ],
)
def test_another_parametrisation(name, function, argument, words):
    (cause,) = xs.verify(function, name, budget=0).causes
    assert (cause.family, cause.argument) == ("convention", argument) and words in cause.text


@pytest.mark.parametrize(
    ("format", "words"), [("g", "6 significant digits"), (".10f", "10 decimal places")]
)
def test_too_few_printed_digits(format, words):
    report = xs.verify(lambda *x: float(f"{t_logpdf(*x):{format}}"), "t_logpdf", budget=0)
    assert [x.name for x in report.causes] == ["printed-digits"] and words in report.diagnosis


def test_a_log_density_without_its_factorial():
    report = xs.verify(lambda *x: by_log_gammas(*x, lambda k: 0), "nb_logpmf", budget=0)
    assert [x.name for x in report.causes] == ["dropped-constant"]
    assert "the target plus log(k!)" in report.diagnosis


def test_a_complement_in_one_branch():
    def sf(k, r, p):
        return special.betaincc(r, k + 1, p) if k else 1 - p**r

    assert causes(sf, "nb_sf", where=lambda k: k < 100) == [("one-minus-cdf", "")]


def test_a_log_density_without_its_constant():
    report = xs.verify(lambda x: -x / 2 * x, "norm_logpdf", budget=0)
    assert "plus log(sqrt(2 pi))" in report.diagnosis


def test_a_constant_that_depends_on_the_parameters_is_found_by_experiment():
    report = xs.verify(lambda *x: t_logpdf(*x) - t_logpdf(0, x[1]), "t_logpdf")
    assert "a term that does not depend on x," in report.diagnosis


@np.errstate(all="ignore")
def test_integers_that_overflow():
    def variance(a, b):
        a, b = np.array(a), np.array(b)
        return a * b / ((a + b) ** 2 * (a + b + 1))

    moderate = {"where": lambda alpha, beta: 1e-50 < min(alpha, beta) <= max(alpha, beta) < 1e50}
    assert causes(variance, "beta_var", **moderate) == [("integer-arithmetic", "")]
    assert xs.verify(lambda *x: variance(*map(float, x)), "beta_var", **moderate).passed


def test_nan_for_a_moment_that_diverges_is_no_refusal_of_real_shapes():
    def variance(df):
        return df / (df - 2) if df > 2 else math.nan

    assert causes(variance, "t_var") == [("nan-for-infinity", "")]


def test_a_tail_that_is_flushed_before_its_logarithm_is_no_overflow():
    def logcdf(x):
        tail = special.ndtr(x)
        return special.log_ndtr(x) if tail > 1e-305 else -math.inf

    assert causes(logcdf, "norm_logcdf") == [("log-after-underflow", "")]


def test_a_square_that_is_absorbed_is_no_poor_formula():
    found = causes(lambda n, p: n * (p - p * p), "binom_var")
    assert "approximation" not in [name for name, _ in found]


@pytest.mark.parametrize("answer", [0.123456, -1e308, 5e-324])
@pytest.mark.parametrize("name", ["binom_pmf", "poisson_logcdf", "betaln"])
def test_an_absurd_answer_has_no_cause(name, answer):
    report = xs.verify(lambda *_: answer, name, cases=xs.targets[name].cases()[::2], budget=60)
    assert not report.passed and not report.causes and report.to_html()


def test_arguments_past_the_range_of_doubles():
    own = xs.Target("log", ["n"], lambda n: xs.Value(n).log(), [10**j for j in range(1, 500, 20)])
    report = xs.verify(lambda n: math.log(n) if n < 10**100 else 1.5, own)
    assert report.failed == 20 and report.smallest.failed and report.to_html()


@pytest.mark.parametrize(
    ("function", "name"),
    [(lambda x: x / (1 + x * x), "overflow"), (lambda x: x * x / x / (1 + x * x), "underflow")],
)
def test_which_end_of_the_range_a_square_leaves(function, name):
    sign = 1 if name == "overflow" else -1
    cases = [1.7 * 10.0 ** (sign * n) for n in range(0, 300, 7)]
    own = xs.Target("t", ["x"], lambda x: x / (1 + x * x), cases)
    assert causes(function, own) == [(name, "x")]


def test_experiments_keep_whole_what_the_code_takes_only_whole():
    cases = [(1000 * i + 1000 + 0.5 * (i % 4 == 3), 0.6**i) for i in range(60)]
    own = xs.Target("own", ["n", "x"], lambda n, x: n * (xs.Value(x).exp() - 1) / x, cases)
    found = causes(lambda n, x: math.nan if n % 1 else n * (math.exp(x) - 1) / x, own)
    assert [name for name, _ in found] == ["cancellation", "whole-only"]
