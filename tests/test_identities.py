"""Identities: what is proven is true, and near misses and bad certificates are not proven."""

import json
import math
import os
import pickle
import random
import shutil
import subprocess
from dataclasses import replace
from fractions import Fraction
from itertools import product

import pytest
import sympy

import exactstat as xs
from exactstat.identities.checker import Certificate, check
from exactstat.identities.domain import Domain
from exactstat.identities.reading import Reader
from exactstat.identities.search import find_certificate
from exactstat.symbolic.parsing import parse_formula
from exactstat.symbolic.sums.terms import NoProof, Term
from tests.known_identities import IDENTITIES

# EXACTSTAT_ROUNDS=30 makes thousands of cases.
ROUNDS = int(os.environ.get("EXACTSTAT_ROUNDS", "1"))
SUMS = {name: x for name, x in IDENTITIES.items() if "Sum" in x[0] and ",n))" in x[0]}


def posed(left, right, where=None):
    sides = parse_formula(left), parse_formula(right)
    return sides, Domain(sides, where)


def is_proven(*identity):
    """By the prover alone, with no search for a counterexample."""
    try:
        find_certificate(*posed(*identity))
    except NoProof:
        return False
    return True


@pytest.mark.parametrize("name", IDENTITIES)
def test_a_known_identity_is_proven_and_refuted_when_spoiled(name):
    left, right, where = IDENTITIES[name]
    result = xs.check_identity(left, right, where)
    assert result.status == "proven" and result and result.proof.check()
    spoiled = xs.check_identity(left, f"{right} + 1e-50", where)
    assert spoiled.status == "refuted" and not spoiled
    assert (spoiled.values[1] - spoiled.values[0]).digits(3) == "1.00e-50"
    assert not is_proven(left, f"{right} + 1e-50", where)


def test_near_misses_are_not_proven():
    """Each error is not 0 at some n >= 1, and many obey the same recurrence as the sum."""
    draw = random.Random(1)
    for _, (left, right, where) in product(range(3 * ROUNDS), SUMS.values()):
        m = draw.choice([1, 2, 3, 4, 5, 7, 12, 40, 90])
        size = "1" if right == "0" or "Sum" in right else right
        error = draw.choice(
            [
                f"binomial(n,{m})",
                f"binomial(0,n-{m})",
                f"binomial({m},n)",
                f"1/(factorial(n-{m})*factorial({m}-n))",
                f"ff(n,{m})",
                f"rf(-n,{m})",
                f"binomial(n-1,{m}-1)*(-1)^n",
                f"Sum((-1)^j*binomial(n,j)*binomial(j,{m}), (j,0,n))",
                f"Sum(binomial(0,j-{m}), (j,0,n))",
            ]
        )
        factor = draw.choice(["1", "1e-50", size, f"({size})/(n+{m})"])
        assert not is_proven(left, f"{right} + ({factor})*{error}", where), (left, factor, error)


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
        ("Kinv(a,b,c,d)", "Kinv(c,d,a,b)"),
        ("Kinv(a,b,c,d)", "Kinv(b,a,d,c)"),
        ("Kinv(a,b,a+1,b)", "beta(a+1,b+1)*beta(a+2,b+1)/2"),
    ],
)
def test_a_trap_is_not_proven(identity):
    assert not is_proven(*identity)
    assert xs.check_identity(*identity).status == "refuted"


def test_whatever_is_proven_holds_at_degenerate_points():
    """Telescoping sums of random terms, which poles and jumps often make false."""
    draw, proven = random.Random(2), 0

    def line():
        parts = draw.choice(["k", "-k", "n-k", "n+k", "2*k-n", "n", "-n", "a+k", "a", "a-n", "0"])
        return f"({parts}+{draw.randint(-2, 2)})"

    def factor():
        kind = draw.choice(["binomial({},{})", "rf({},{})", "ff({},{})", "gamma({})", "{}", "2^{}"])
        return draw.choice("**/") + kind.format(line(), line())

    for _ in range(40 * ROUNDS):
        term = "1" + "".join(factor() for _ in range(draw.randint(1, 2)))
        after, end, start = (term.replace("k", x) for x in ("(k+1)", "(n+1)", "0"))
        # Most sums are rewritten by an identity of Γ that fails at some integers.
        x, y = line(), line()
        rewritten = [f"binomial({x},{x}-{y})", f"binomial({x}-1,{y}-1)*{x}/{y}", "0"]
        left = f"Sum({term}*binomial({x},{y}), (k,0,n))"
        right = f"Sum({term}*{draw.choice(rewritten)}, (k,0,n))"
        if draw.random() < 0.4:
            left, right = f"Sum({after} - {term}, (k,0,n))", f"{end} - {start}"
        if is_proven(left, right):
            proven += 1
            for n, a in product(range(6), [-3, -2, -1, 0, 1, 2, Fraction(1, 2)]):
                try:
                    gap = xs.evaluate(f"1 + {left} - ({right})", n=n, a=a)
                except xs.DomainError:
                    continue
                assert abs(gap - 1) < 1e-40, (left, right, n, a)
    assert proven >= 5


def test_shifts_of_kinv_that_are_proven_hold_at_integers():
    """u + (1 - u) = 1 under the integral, at random shifts. Any other sign is false."""
    draw = random.Random(3)
    for _ in range(4 * ROUNDS):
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


@pytest.mark.parametrize("name", SUMS)
def test_a_corrupted_certificate_is_rejected(name):
    sides, domain = posed(*SUMS[name])
    good = find_certificate(sides, domain)
    mate, *others = good.mates
    k, n = mate.coefficient.ring.gens[:2]
    mates = [
        mate.scaled(2),
        mate.scaled(0),
        mate.at(k, k + 1),
        replace(mate, coefficient=mate.coefficient + k),
        # These are equal to the true one but for a pole, inside the range or out of sight.
        mate.scaled(2 * k - n).over(2 * k - n),
        mate.scaled(k - n / 2).over(k - n / 2),
        mate.scaled(k - 5) * Term(k.ring.one, powers=((k - 5, -k.ring.one),)),
    ]
    bad = [replace(good, mates=(x, *others)) for x in mates] + [
        replace(good, operator=(good.operator[0] + 1, *good.operator[1:])),
        replace(good, operator=(0 * n,), mates=tuple(x.scaled(0) for x in good.mates)),
        replace(good, mates=()),
        replace(good, first=good.first + 1),
        replace(good, margin=-1),
        Certificate(),
    ]
    for certificate in bad:
        with pytest.raises(NoProof):
            check(sides, domain, certificate)


def test_a_root_of_the_leading_coefficient_needs_an_initial_value():
    """C(n, 40) obeys (n - 39) D(n + 1) = (n + 1) D(n), and is 0 until n = 40."""
    sides, domain = posed("binomial(n,40)", "0", "integer(n) and n >= 0")
    n = Reader(domain, "n").n
    with pytest.raises(NoProof, match="at n = 40"):
        check(sides, domain, Certificate("n", sympy.S.Zero, 0, (-n - 1, n - 39)))


def test_a_pole_of_the_summand_is_not_stepped_over():
    """C(k - 3, k) is Γ(k - 2)/(k! Γ(-2)), which looks like 0. Yet it is 1 at k = 0."""
    sides, domain = posed("Sum(binomial(k-3,k), (k,0,n))", "0")
    ring = Reader(domain, "n").ring
    with pytest.raises(NoProof, match="pole within"):
        check(sides, domain, Certificate("n", sympy.S.Zero, 0, (ring.one,), (Term(ring.zero),)))


def test_a_late_counterexample_has_both_values():
    result = xs.check_identity("Sum(binomial(n,k), (k,0,n))", "2^n + binomial(n,40)")
    n = result.counterexample["n"]
    assert n >= 40 and result.values == (2**n, 2**n + math.comb(n, 40))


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


def test_a_proof_survives_a_pickle():
    result = pickle.loads(pickle.dumps(xs.check_identity(*IDENTITIES["Dixon"])))
    assert result.status == "proven" and result.proof.check()


def test_a_formula_of_the_catalogue_is_proven_only_as_it_stands():
    formula = xs.formulas["kinv-recurrence-delta"]
    assert formula.status == "proven"
    assert replace(formula, written=2 * formula.written).status == "tested"


def test_the_command(run):
    assert run("identity", "-x*(1-x)", "x^2-x").exit_code == 0
    assert run("identity", "exp(x)^2", "exp(2*x)").exit_code == 3
    assert run("identity", "x +", "1").exit_code == 2
    result = run("identity", "x^2", "x", "--json")
    assert result.exit_code == 1 and json.loads(result.stdout)["counterexample"] == {"x": "2"}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_proofs_compile_and_fit_the_page(tmp_path):
    names = ["boundary", "Dixon", "Strehl", "complement", "Beta mixture", "Pascal"]
    body = "\n\n".join(xs.latex(xs.check_identity(*IDENTITIES[x]).proof) for x in names)
    head = r"\documentclass{article}\usepackage{amsmath,amssymb}\begin{document}"
    (tmp_path / "proofs.tex").write_text(f"{head}\n{body}\n\\end{{document}}", "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "proofs.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout
