"""False claims, each aimed at one thing that the checker requires."""

import pytest
import sympy

import exactstat as xs
from exactstat.identities.checker import Certificate, check
from exactstat.identities.reading import Reader
from exactstat.symbolic.sums.terms import NoProof, Term
from tests.near_misses import is_proven, posed

WHOLE_N = "integer(n) and n >= 0"


@pytest.mark.parametrize(
    ("left", "right", "where", "point"),
    [
        ("Sum(binomial(n,k), (k,0,n))", "2^n + n", None, {"n": 1}),
        ("Sum((-1)^k*binomial(n,k), (k,0,n))", "0", None, {"n": 0}),
        ("Sum(binomial(n,k), (k,0,n))", "2^n", "n > -2", {"n": -1}),
        ("Sum(1, (k,3,0))", "0", None, {}),
        ("1/gamma(3-n)", "0", WHOLE_N, {"n": 2}),
        ("binomial(n-4,n-4)", "1", WHOLE_N, {"n": 0}),
        ("binomial(x,y)", "binomial(x,x-y)", None, {"x": -1, "y": 0}),
        ("binomial(x,x)", "1", "x >= -1", {"x": -1}),
        ("binomial(x,x)", "1", "x + y > -1 and y > 0", {"x": -1, "y": 1}),
        ("binomial(2*x,2*x)", "1", "x > -1", {"x": "-1/2"}),
        ("Sum(binomial(x-k,x-k), (k,0,n))", "n + 1", "x > 0", {"x": 1, "n": 2}),
        ("(x^2)^(1/2)", "x", None, {"x": -1}),
        ("(x^2)^(1/2)", "x", "x < 0", {"x": -1}),
        ("(-2)^n", "2^n", WHOLE_N, {"n": 1}),
        ("Sum(k^n - k^n/2^n, (k,1,1))", "0", WHOLE_N, {"n": 1}),
    ],
)
def test_a_false_claim_is_not_proven(left, right, where, point):
    assert xs.evaluate(left, **point) != xs.evaluate(right, **point)
    assert not is_proven(left, right, where)


def refuses(left, right, where, certificate, message):
    """`certificate` takes k and n, and gives the first n, the operator and the mates."""
    sides, domain = posed(left, right, where)
    reader = Reader(domain, "n")
    with pytest.raises(NoProof, match=message):
        check(sides, domain, Certificate("n", sympy.S.Zero, *certificate(reader.k, reader.n)))


def test_a_root_of_the_leading_coefficient_needs_an_initial_value():
    """C(n, 40) obeys (n - 39) D(n + 1) = (n + 1) D(n), and is 0 until n = 40."""
    refuses("binomial(n,40)", "0", WHOLE_N, lambda k, n: (0, (-n - 1, n - 39)), "at n = 40")


def test_a_pole_of_the_summand_is_not_stepped_over():
    """C(k - 3, k) is Γ(k - 2)/(k! Γ(-2)), which looks like 0. Yet it is 1 at k = 0."""

    def nothing(k, n):
        return 0, (n**0,), (Term(0 * n),)

    refuses("Sum(binomial(k-3,k), (k,0,n))", "0", None, nothing, "pole within")


def test_a_pole_at_the_upper_end_is_not_stepped_over():
    """The summand is 1 at k = n, for the same reason. Γ(k + 1)/k! keeps its direction."""

    def nothing(k, n):
        return 0, (n**0,), (Term(0 * n),)

    left = "Sum(binomial(n-k-1,n-k)*gamma(k+1)^2/factorial(k), (k,0,n))"
    refuses(left, "0", None, nothing, "pole within")


def test_the_induction_starts_where_the_domain_does():
    refuses("binomial(0,n)", "0", WHOLE_N, lambda k, n: (1, (n**0,)), "starts before")


def test_the_certificate_must_telescope():
    refuses("Sum(k, (k,0,n))", "0", None, lambda k, n: (0, (n**0,), (Term(0 * n),)), "telescope")


def test_the_recurrence_may_not_depend_on_the_index():
    """Times n (k + 1), the summand telescopes to 0. The sum is 1/(n + 1)."""

    def weighted(k, n):
        return 1, (n * (k + 1),), (Term(-k, (n + 1,), (k + 1, n - k + 1), ((-(k**0), k),)),)

    left = "Sum((-1)^k*binomial(n,k)/(k+1), (k,0,n))"
    refuses(left, "0", "n >= 1", weighted, "depends on the index")
