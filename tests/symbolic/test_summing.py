"""The sums that `closed_form` closes, against their terms added up in fractions."""

import itertools
import math
import random
from fractions import Fraction as F

import pytest
import sympy

import exactstat as xs
from exactstat.identities import summing


def rf(x, k):
    return math.prod([F(x) + i for i in range(k)], start=F(1))


def binomial(x, k):
    return rf(x - k + 1, k) / math.factorial(k) if k >= 0 else F(0)


def brute_force(term, low, high, point):
    """The same text as Python, or None where a term divides by 0."""
    names = {"rf": rf, "binomial": binomial, "factorial": lambda k: rf(1, k), **point}
    low, high = (eval(end, names) for end in (low, high))
    code = term.replace("^", "**").replace("(-1)", "F(-1)").replace("2**", "F(2)**")
    try:
        terms = (eval(f"F(1) * {code}", {**names, "F": F, "k": k}) for k in range(low, high + 1))
        return sum(terms, F(0))
    except ZeroDivisionError:
        return None


def compared(term, low, high, points):
    """How many values agree, and how many of those came from the closed form."""
    formula, count, closed = xs.closed_form(f"Sum({term}, (k, {low}, {high}))"), 0, 0
    for point in points:
        if (truth := brute_force(term, low, high, point)) is not None:
            assert xs.evaluate(formula, **point) == truth, (term, formula, point)
            count += 1
            closed += not formula.is_Piecewise or formula.args[0].cond.subs(point) == True  # noqa: E712
    return count, closed


BINOMIAL = "binomial(n, k) * a^k * (1 - a)^(n - k)"
HYPERGEOMETRIC = "binomial(a, k) * binomial(b - a, n - k) / binomial(b, n)"
BETA_BINOMIAL = "binomial(n, k) * rf(a, k) * rf(b, n - k) / rf(a + b, n)"
CLASSICAL = [
    ("binomial(a, k) * binomial(b, n - k)", "binomial(a + b, n)"),
    ("rf(-n, k) * rf(a, k) / (rf(c, k) * factorial(k))", "rf(c - a, n) / rf(c, n)"),
    (
        "rf(a, k) * rf(b, k) * rf(-n, k) / (factorial(k) * rf(c, k) * rf(1 + a + b - c - n, k))",
        "rf(c - a, n) * rf(c - b, n) / (rf(c, n) * rf(c - a - b, n))",
    ),
    ("binomial(n, k)^2", "binomial(2*n, n)"),
    ("binomial(n + k, k) / 2^k", "2^n"),
    ("binomial(n, k) / (k + 1)", "(2^(n + 1) - 1) / (n + 1)"),
    ("(-1)^k * binomial(n, k)", "0"),
    ("binomial(n, 2*k)", "2^(n - 1)"),
    ("a^k", "(a^(n + 1) - 1) / (a - 1)"),
    (f"k * {BINOMIAL}", "n * a"),
    (f"(k - n*a)^2 * {BINOMIAL}", "n * a * (1 - a)"),
    (f"k^2 * {BINOMIAL}", "n * a * (n*a - a + 1)"),
    (f"k * {HYPERGEOMETRIC}", "n * a / b"),
    (f"k * (k - 1) * {HYPERGEOMETRIC}", "n * (n - 1) * a * (a - 1) / (b * (b - 1))"),
    (f"k * {BETA_BINOMIAL}", "n * a / (a + b)"),
    (
        f"(k - n*a/(a + b))^2 * {BETA_BINOMIAL}",
        "n * a * b * (a + b + n) / ((a + b)^2 * (a + b + 1))",
    ),
]
NUMBERS = [F(x) for x in (-2, -1, 0, 1, 2, 5, "1/2", "-7/3")]


def points(rng, count):
    for n in itertools.islice(itertools.cycle([0, 1, 2, 3, 6]), count):
        yield {"n": n, **{name: rng.choice(NUMBERS) for name in "abc"}}


@pytest.mark.parametrize(("term", "wanted"), CLASSICAL)
def test_a_classical_sum_has_its_known_form_and_keeps_its_edges(term, wanted):
    difference = xs.first_case(xs.closed_form(f"Sum({term}, (k, 0, n))")) - sympy.sympify(wanted)
    assert difference == 0 or (difference.is_rational_function() and difference.factor() == 0)
    assert compared(term, "0", "n", points(random.Random(term), 40))[1] >= 5


def test_dixon():
    term = "(-1)^k * binomial(2*n, k)^3"
    wanted = sympy.sympify("(-1)^n * factorial(3*n) / factorial(n)^3")
    assert xs.first_case(xs.closed_form(f"Sum({term}, (k, 0, 2*n))")) == wanted
    assert compared(term, "0", "2*n", [{"n": n} for n in range(5)]) == (5, 5)
    term = "(-1)^k * binomial(n + b, n + k) * binomial(b + c, b + k) * binomial(c + n, c + k)"
    wanted = sympy.sympify("factorial(n + b + c) / (factorial(n) * factorial(b) * factorial(c))")
    assert xs.first_case(xs.closed_form(f"Sum({term}, (k, -n, n))")) == wanted
    grid = [dict(zip("nbc", z, strict=True)) for z in itertools.product([0, 1, 3], repeat=3)]
    assert compared(term, "-n", "n", grid) == (27, 27)


def test_the_beta_binomial_mean_in_beta_functions():
    total = "Sum(k * binomial(n, k) * beta(a + k, b + n - k) / beta(a, b), (k, 0, n))"
    assert xs.first_case(xs.closed_form(total)) == sympy.sympify("n * a / (a + b)")


FACTORS = [
    *["binomial(n, k)", "binomial(n, k)", "(-1)^k", "a^k", "k", "(k + a)", "(k - 2)", "(n - k)"],
    *["rf(a, k)", "rf(-n, k)", "binomial(a, k)", "binomial(b, n - k)", "binomial(k + a, k)"],
    *["binomial(2*k, k)", "binomial(2*n, k)", "(k + 1)", "(n - 2)", "2^k", "(a - 1)"],
]


def test_random_sums_keep_their_values(seed=0, count=90):
    rng, closed = random.Random(seed), 0
    for _ in range(count):
        factors = rng.choices(FACTORS, k=rng.randint(1, 3))
        term = "1" + "".join(rng.choice("**/") + x for x in factors)
        low, high = rng.choice([("0", "n"), ("0", "n"), ("1", "n"), ("0", "n - 1"), ("n", "2*n")])
        if not xs.first_case(xs.closed_form(f"Sum({term}, (k, {low}, {high}))")).has(sympy.Sum):
            closed += compared(term, low, high, points(rng, 15))[1]
    assert closed > 2 * count


def test_an_empty_sum_is_0_though_its_term_has_no_value():
    for term in ("log(a)", "k/a", "k * gamma(a)", "sqrt(a - 1)"):
        assert xs.evaluate(xs.closed_form(f"Sum({term}, (k, 1, n))"), a=0, n=0) == 0
    assert xs.evaluate(xs.closed_form("Sum(log(a), (k, 1, n))"), a=-1, n=0) == 0
    assert xs.evaluate(xs.closed_form("a/0^n"), a=3, n=0) == 3


@pytest.mark.parametrize("term", ["binomial(n, k)^3", "1/(k + 1)", "sin(k)", "k^k", "2^(k^2)"])
def test_a_sum_with_no_closed_form_stays(term):
    assert isinstance(xs.closed_form(f"Sum({term}, (k, 0, n))"), sympy.Sum)


def test_a_wrong_guess_is_not_used(monkeypatch):
    monkeypatch.setattr(summing, "guessed", lambda loop, n, *_: 2**n + sympy.binomial(n, 40))
    assert isinstance(xs.closed_form("Sum(binomial(n, k), (k, 0, n))"), sympy.Sum)
