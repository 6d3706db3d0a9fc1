"""Identities: what is proven is true, and near misses and bad certificates are not proven."""

import json
import math
import pickle
import random
import re
from dataclasses import replace
from pathlib import Path

import pytest
import sympy

import exactstat as xs
from exactstat.identities.proof import _rational, _written
from exactstat.identities.reading import Reader
from exactstat.identities.search import find_certificate
from exactstat.identities.shifts import RULES
from exactstat.symbolic.sums.elimination import coprime
from exactstat.symbolic.sums.terms import split
from tests import near_misses
from tests.known_identities import IDENTITIES
from tests.near_misses import KNOWN, SUMS, is_proven, posed
from tests.tex import compiled, needs_tex


@pytest.mark.parametrize("name", KNOWN)
def test_a_known_identity_is_proven_and_refuted_when_spoiled(name):
    left, right, where = KNOWN[name]
    result = xs.check_identity(left, right, where)
    assert result.status == "proven" and result and result.proof.check()
    spoiled = xs.check_identity(left, f"{right} + 1e-50", where)
    assert spoiled.status == "refuted" and not spoiled
    assert (spoiled.values[1] - spoiled.values[0]).digits(3) == "1.00e-50"
    assert not is_proven(left, f"{right} + 1e-50", where)


@pytest.mark.parametrize(
    ("kind", "count", "least_false", "least_proven"),
    [
        (near_misses.late_error, 12, 10, 0),
        (near_misses.misprint, 30, 20, 0),
        (near_misses.other_range, 30, 15, 1),
        (near_misses.singular_sum, 40, 5, 5),
        (near_misses.rule_of_thumb, 60, 5, 10),
        (near_misses.rule_of_kinv, 15, 3, 3),
    ],
)
def test_no_near_miss_is_proven(kind, count, least_false, least_proven):
    tally, faults = near_misses.run_claims(kind, count, seed=0)
    assert not faults
    assert tally["false"] >= least_false and tally["proven"] >= least_proven


@pytest.mark.parametrize(
    "identity",
    [
        ("Sum((-1)^k*binomial(n,k), (k,0,n))", "0"),
        ("Sum((-1)^k*binomial(n,k)*k^5, (k,0,n))", "0"),
        ("Sum((-1)^k*binomial(n,k)*k^5, (k,0,n))", "0", "n >= 5"),
        ("Sum(binomial(n,k), (k,0,n))", "2^n", "n >= -1"),
        ("Sum(binomial(n,k), (k,0,n-1))", "2^n"),
        ("Sum(binomial(n,2*k), (k,0,n))", "2^(n-1)"),
        ("binomial(x,y)", "binomial(x,x-y)"),
        ("binomial(n,m)", "binomial(n,n-m)", "integer(n, m) and m >= 0"),
        ("binomial(n-1,n)", "0", "integer(n) and n >= 0"),
        ("binomial(x,x)", "1"),
        ("(x^2)^(1/2)", "x"),
        ("(x*y)^a", "x^a*y^a*(-1)^(2*a)", "x > 0 and y > 0"),
        ("0^n", "0", "integer(n) and n >= 0"),
        ("1/gamma(1-n)", "0", "integer(n) and n >= 0"),
        ("1/gamma(1-n)", "0", "n >= 1"),
        ("(-1)^m", "1", "integer(m)"),
        ("x^m", "(-x)^m", "integer(m)"),
        ("(x^2)^(m/2)", "x^m", "integer(m)"),
        ("exp(x*y)", "exp(x)*exp(y)"),
        ("binomial(x,-1)", "1/(x+1)"),
        ("Sum(binomial(n,k), (k,0,n))", "2^n", "n + 1 >= 0"),
        ("Sum(binomial(n,k), (k,0,n))", "2^n", "Abs(n) < 4"),
        ("Sum(binomial(n,k), (k,0,n))", "2^n", "n == -1 or n > 0"),
        ("Sum(binomial(n,k), (k,0,n))", "2^n", "n >= m >= -1"),
        ("1/Kinv(a,b,c,d)", "1/Kinv(c,d,a,b)"),
        ("Kinv(a,b,c,d)", "Kinv(c,d,a,b)"),
        ("Kinv(a,b,c,d)", "Kinv(b,a,d,c)"),
        ("Kinv(a,b,a+1,b)", "beta(a+1,b+1)*beta(a+2,b+1)/2"),
    ],
)
def test_a_trap_is_not_proven(identity):
    assert not is_proven(*identity)
    assert xs.check_identity(*identity).status == "refuted"


def test_shifts_of_kinv_that_are_proven_hold_at_integers():
    """u + (1 - u) = 1 under the integral, at random shifts. Any other sign is false."""
    draw = random.Random(3)
    for _ in range(4):
        a, b, c, d = (f"{draw.choice([x, x, 'a', '2'])}+{draw.randint(-1, 1)}" for x in "abcd")
        left, first = f"Kinv({a},{b},{c},{d})", f"Kinv({d},{c},{b},{a}+1)"
        second = f"Kinv({a},{b}+1,{c},{d})"
        assert is_proven(left, f"{first} + {second}")
        assert not is_proven(left, f"{first} - {second}")
    # The closed forms, against the integral of a polynomial.
    u, v = sympy.symbols("u v")
    for a, b, c, d in [(0, 0, 0, 0), (2, 1, 0, 3), (1, 2, 3, 1)]:
        exact = sympy.integrate(u**a * (1 - u) ** b * v**c * (1 - v) ** d, (u, 0, v), (v, 0, 1))
        assert is_proven(f"Kinv({a},{b},{c},{d})", str(exact))


def test_a_relation_between_many_shifts_of_kinv_is_proven():
    """(u + 1 - u)⁴ (v + 1 - v)⁴ is 1, expanded under the integral."""
    term = "binomial(4,i)*binomial(4,j)*Kinv(a+i,b+4-i,c+j,d+4-j)"
    assert is_proven("Kinv(a,b,c,d)", f"Sum({term}, (i,0,4), (j,0,4))")


def test_a_denominator_that_is_slow_to_factorise_is_only_tested():
    result = xs.check_identity("1/(x^50*y^50-1)", "-1/(1-x^50*y^50)")
    assert result.status == "tested" and "too large to factorise" in result.reason


@pytest.mark.parametrize("name", SUMS)
def test_a_corrupted_certificate_is_rejected(name):
    sides, domain = posed(*SUMS[name])
    good = find_certificate(sides, domain)
    assert near_misses.is_accepted(sides, domain, good)
    for certificate in near_misses.corruptions(good, random.Random(0)):
        assert not near_misses.is_accepted(sides, domain, certificate), certificate


def test_a_true_certificate_does_not_prove_a_false_identity():
    assert not near_misses.run_certificates(near_misses.borrowed, 10, seed=0)


def test_a_late_counterexample_has_both_values():
    result = xs.check_identity("Sum(binomial(n,k), (k,0,n))", "2^n + binomial(n,40)")
    n = result.counterexample["n"]
    assert n >= 40 and result.values == (2**n, 2**n + math.comb(n, 40))


@pytest.mark.parametrize(
    ("error", "least"),
    [("binomial(n,1000)", 1000), ("1/gamma(n-777)", 778), ("binomial(0,3*n-1203)", 401)],
)
def test_the_constants_of_a_formula_show_where_to_look(error, least):
    result = xs.check_identity("Sum(binomial(n,k), (k,0,n))", f"2^n + {error}")
    assert result.counterexample["n"] == least


def test_a_counterexample_is_small():
    """The misprint y - 1 for y - r shows from r = 2."""
    left, right, where = IDENTITIES["Beta mixture"]
    result = xs.check_identity(left, right.replace("b+y-r", "b+y-1"), where)
    assert result.counterexample == {"a": 1, "b": 1, "r": 2, "y": 2}


def test_a_proof_names_a_point_where_one_side_has_no_value():
    result = xs.check_identity("Sum(x^k, (k,0,n))", "(1 - x^(n+1))/(1 - x)")
    assert result.gap == ("right", {"n": 0, "x": 1}) and "right side has none" in repr(result)
    assert xs.check_identity("(x^2 - 169)/(x - 13)", "x + 13").gap == ("left", {"x": 13})
    assert xs.check_identity("(x^2 - 169)/(x - 13)", "x + 13", "x != 13").gap is None


@pytest.mark.parametrize("where", ["n < 9", "n != 4", "m + n >= 1", "m <= n"])
def test_a_condition_that_gives_no_start_leaves_the_start_at_0(where):
    result = xs.check_identity("Sum(binomial(n,k), (k,0,n))", "2^n", where)
    assert result.status == "proven" and result.domain.endswith("n >= 0")


def test_sympy_assumptions_give_the_domain():
    m, n, r, k = sympy.symbols("m n r k", integer=True, nonnegative=True)
    total = sympy.Sum(sympy.binomial(m, k) * sympy.binomial(n, r - k), (k, 0, r))
    assert xs.check_identity(total, sympy.binomial(m + n, r))
    i = sympy.Symbol("i", integer=True)
    total = sympy.Sum(sympy.binomial(i, k), (k, 0, i))
    assert xs.check_identity(total, 2**i).counterexample == {"i": -1}
    assert xs.check_identity(total, 2**i, where=i >= 0)


def test_what_is_only_tested_has_no_truth_value():
    result = xs.check_identity("sin(x)^2 + cos(x)^2 - 1", 0)
    assert result.status == "tested" and result.points > 20 and result.proof is None
    with pytest.raises(xs.Undecided, match="neither proven nor refuted"):
        bool(result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("x", "x", "x > 1 and x < 0"), "no point"),
        (("1/(x-x)", "1"), "zero"),
        (("x", "x", "x + 1"), "where"),
        (("x", "x", "integer(z)"), "names no symbol"),
        (("A[1]", "1"), "indexed"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(xs.DomainError, match=message):
        xs.check_identity(*arguments)


@pytest.mark.parametrize("name", ["Dixon", "Strehl", "boundary", "Pfaff-Saalschutz", "Banach"])
def test_the_certificate_telescopes_as_it_is_printed(name):
    sides, domain = posed(*KNOWN[name])
    certificate = find_certificate(sides, domain)
    sums = [x for x in Reader(domain, "n").difference(sides) if x.last is not None]

    def at(expr, n, k):
        return xs.evaluate(expr, n=n, k=k, a="1/3", b="2/7", c="3/11")

    for term, mate in zip(sums, certificate.mates, strict=True):
        f, r = _written([term]), _rational(*split(mate)[1:], term)
        operator = enumerate(certificate.operator)
        left = sum(at(a.as_expr(), 9, 6) * at(f, 9 + i, 6) for i, a in operator)
        right = at(r * f, 9, 7) - at(r * f, 9, 6)
        assert left.digits(30) == right.digits(30) and left != 0


def test_a_proof_shows_its_boundary_terms():
    """G is -2k C(n + k, k)/(2ᵏ (n + 1)), which is not 0 at the upper end."""
    text = xs.latex(xs.check_identity(*IDENTITIES["boundary"]).proof)
    assert "G(n,0) &= 0" in text and r"G(n,n + 1) &= -" in text.replace("n+1", "n + 1")


def test_coprime_keeps_the_ratio_and_agrees_with_sympy():
    polynomials, *letters = sympy.ring("k n a b", sympy.QQ)
    draw = random.Random(6)

    def drawn():
        lines = [sum(x * draw.randint(-2, 2) for x in letters) + draw.randint(1, 9) for _ in "xy"]
        return (lines[0] * lines[1] + draw.choice([0, 0, 10**15])) / draw.randint(1, 6)

    for _ in range(30):
        common = draw.choice([polynomials.one, letters[1], drawn()])
        x, y = drawn() * common, drawn() * common
        u, v = coprime(x, y)
        assert u and u * y == v * x and u.gcd(v).is_ground


def test_a_proof_survives_a_pickle():
    result = pickle.loads(pickle.dumps(xs.check_identity(*IDENTITIES["Dixon"])))
    assert result.status == "proven" and result.proof.check()
    # The first release stored a domain without these.
    del result.proof._domain.has_exp, result.proof._domain.rates
    assert pickle.loads(pickle.dumps(result)).proof.check()


PROVEN = [name for name, formula in xs.formulas.items() if formula.reduction]


@pytest.mark.parametrize("name", PROVEN)
def test_a_formula_of_the_catalogue_is_proven_only_as_it_stands(name):
    formula = xs.formulas[name]
    assert formula.status == "proven"
    assert replace(formula, written=2 * formula.written).status == "tested"


def test_the_manual_lists_what_is_proven_and_why_the_rest_is_not():
    page = (Path(__file__).parents[1] / "docs" / "formulas.md").read_text("utf-8")
    for status in ("Proven", "Tested"):
        table = page.split(f"| {status} |")[1].split("\n\n")[0]
        listed = re.findall(r"`(.*?)`", " ".join(re.findall(r"^\|(.*?)\|", table, re.M)))
        wanted = [name for name, x in xs.formulas.items() if x.status == status.lower()]
        assert sorted(listed) == sorted(wanted)


def test_a_tested_formula_has_no_proof():
    with pytest.raises(xs.DomainError, match="kinv-series is tested"):
        xs.formulas["kinv-series"].proof()


@pytest.mark.parametrize(
    ("name", "derivation"),
    [
        ("kinv-mirror", "Substitute $1-v$"),
        ("kinv-complement", "fill the unit square"),
        ("kinv-recurrence-alpha", "The derivative of $u^{s_1}"),
        ("kinv-recurrence-delta", "The derivative of $v^{s_3}"),
    ],
)
def test_the_proof_of_a_rule_derives_it(name, derivation):
    assert derivation in xs.formulas[name].proof()


@pytest.mark.parametrize("name", RULES)
def test_each_printed_rule_is_true(name):
    text = RULES[name][0].replace("s_", "s").replace("B(", "beta(")
    text = re.sub(r"J(?!\()", "J(s1, s2, s3, s4)", text)
    text = re.sub(r"J\((.*?), (.*?), (.*?), (.*?)\)", r"Kinv(\1-1, \2-1, \3-1, \4-1)", text)
    sides = re.sub(r"([\d)]) (?=[Kb])", r"\1*", text).split("=")
    left, right = (xs.evaluate(side, s1=2, s2=3, s3=5, s4=7) for side in sides)
    assert left == right


def test_headings_are_refused_for_what_is_no_table():
    proof = xs.check_identity("x", "x").proof
    for thing in (proof, xs.formulas["beta-pmf"], xs.errata["monotone-sign"]):
        with pytest.raises(xs.DomainError, match="headings"):
            xs.latex(thing, headings=["a"])


def test_the_command(run):
    assert run("identity", "-x*(1-x)", "x^2-x").exit_code == 0
    assert run("identity", "sin(2*x)", "2*sin(x)*cos(x)").exit_code == 3
    assert run("identity", "x +", "1").exit_code == 2
    result = run("identity", "x^2", "x", "--json")
    assert result.exit_code == 1 and json.loads(result.stdout)["counterexample"] == {"x": "2"}
    gap = json.loads(run("identity", "x/x", "1", "--json").stdout)["gap"]
    assert gap == {"side": "left", "at": {"x": "0"}}


@needs_tex
def test_the_proofs_compile_and_fit_the_page(tmp_path):
    names = ["cubes", "Dixon", "Strehl", "Oh", "central", "binomial mgf"]
    proofs = [xs.latex(xs.check_identity(*KNOWN[name]).proof) for name in names]
    names = ["beta-pmf", "restricted-mean-u", "moment-covariance", "mixing-cdf-estimate"]
    proofs += [xs.formulas[name].proof() for name in names]
    assert "Overfull" not in compiled(tmp_path, "\n\n".join(proofs), "amsmath,amssymb")
