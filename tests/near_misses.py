"""Claims that are nearly true, and certificates that are nearly right, for the prover alone.

The search for counterexamples is off. Whether a claim is false is settled by `evaluate`, which
shares nothing with the prover, at small points where poles and jumps are. The suite draws a few of
each kind, and `python -m tests.near_misses` draws thousands.
"""

import random
import re
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import click
from tabulate import tabulate

import exactstat as xs
from exactstat.identities.checker import Certificate, check
from exactstat.identities.domain import Domain
from exactstat.identities.search import find_certificate
from exactstat.symbolic.parsing import parse_formula
from exactstat.symbolic.sums.terms import NoProof, Term
from tests.known_identities import IDENTITIES, STATISTICAL

KNOWN = IDENTITIES | STATISTICAL
SUMS = {name: x for name, x in KNOWN.items() if re.search(r"\(k,(0|1|-n),n\)", x[0])}
WHOLE = [*map(Fraction, range(-3, 6))]
REAL = [*WHOLE, Fraction(1, 2), Fraction(-3, 2), Fraction(1, 3)]


class Claim(NamedTuple):
    """`suspect` is a value of n that the small points would miss."""

    left: str
    right: str
    where: object = None
    suspect: int | None = None


def posed(left, right, where=None):
    sides = parse_formula(left), parse_formula(right)
    return sides, Domain(sides, where)


def is_proven(*identity):
    try:
        find_certificate(*posed(*identity))
    except NoProof:
        return False
    return True


def counterexample(claim, draw, count):
    """A point where the sides differ, among so many of the domain, or None."""
    sides, domain = posed(*claim[:3])
    pools = {name: WHOLE if name in domain.integers else REAL for name in domain.names}
    if claim.suspect is not None:
        pools["n"] = [Fraction(claim.suspect)]
    points = {tuple(map(draw.choice, pools.values())): None for _ in range(20 * count)}
    for point in (dict(zip(pools, x, strict=True)) for x in points):
        with suppress(xs.DomainError, xs.Undecided):
            if point in domain:
                if (count := count - 1) < 0:
                    break
                left, right = (xs.evaluate(side, **point) for side in sides)
                low, high = (left - right + 1).bounds(90)
                if not low <= 1 <= high:
                    return point
    return None


def late_error(draw, name=None):
    """A true sum, plus an error that starts late, holds at one n alone, or is tiny.

    Many of these errors obey the same recurrence as the sum.
    """
    left, right, where = SUMS[name or draw.choice([*SUMS])]
    m = draw.choice([1, 2, 3, 4, 5, 7, 12, 40, 62, 64, 65, 90])
    size = "1" if right == "0" or "Sum" in right else right
    error = draw.choice(
        [
            f"binomial(n,{m})",
            f"binomial(0,n-{m})",
            f"binomial({m},n)",
            f"1/(factorial(n-{m})*factorial({m}-n))",
            f"ff(n,{m})",
            f"rf(-n,{m})",
            f"1/gamma(n-{m}+1)",
            f"binomial(n-1,{m}-1)*(-1)^n",
            f"binomial(n-{m}-1,n-{m})",
            f"Sum((-1)^j*binomial(n,j)*binomial(j,{m}), (j,0,n))",
            f"Sum(binomial(0,j-{m}), (j,0,n))",
            f"Sum(binomial(0,2*j-n)*binomial(0,n-{2 * m}), (j,0,n))",
        ]
    )
    factor = draw.choice(["1", "1e-50", size, f"({size})/(n+{m})"])
    return Claim(left, f"{right} + ({factor})*{error}", where, 2 * m if "2*j" in error else m)


def misprint(draw):
    """One number, sign or letter of a true identity or its conditions is changed."""
    left, right, where = KNOWN[draw.choice([*KNOWN])]
    while True:
        texts = [left, right, where]
        place = draw.choice([0, 0, 1, 1, 2 * bool(where)])
        found = draw.choice([*re.finditer(r"\d+|\b[a-z]\b|[+-]", texts[place])])
        changed = f"({found[0]}{draw.choice(['+1', '-1', '-2'])})"
        changed = {"+": "-", "-": "+"}.get(found[0], changed)
        texts[place] = texts[place][: found.start()] + changed + texts[place][found.end() :]
        with suppress(xs.DomainError):  # such as integer((n+1))
            posed(*texts)
            return Claim(*texts)


def other_range(draw):
    """A true sum with its ends moved or its domain widened, so that it may be empty or reversed."""
    left, right, where = SUMS[draw.choice([*SUMS])]
    low, high = (draw.choice([0, 0, 0, 1, -1, 2, -2]) for _ in range(2))
    left = re.sub(r"\(k,(0|1|-n),n\)", rf"(k,\1+{low},n+{high})", left)
    where = re.sub(r"\bn >= 1", "n >= -3", where or "True")
    return Claim(left, right, [where, f"n >= {draw.randint(-3, 1)}"])


def _line(draw, parts, reach=1):
    return f"({draw.choice(parts)}+{draw.randint(-reach, reach)})"


def singular_sum(draw):
    """A sum of random terms that telescopes, or is rewritten by a rule that fails at poles."""
    parts = ["k", "-k", "n-k", "n+k", "2*k-n", "n", "-n", "a+k", "a", "a-n", "0"]
    kinds = ["binomial({},{})", "rf({},{})", "ff({},{})", "gamma({})", "{}", "2^{}", "a^{}"]

    def line():
        return _line(draw, parts, 2)

    count = draw.randint(1, 2)
    term = "1" + "".join(
        draw.choice("**/") + draw.choice(kinds).format(line(), line()) for _ in range(count)
    )
    if draw.random() < 0.4:
        after, end, start = (term.replace("k", x) for x in ("(k+1)", "(n+1)", "0"))
        return Claim(f"Sum({after} - {term}, (k,0,n))", f"{end} - {start}")
    x, y = line(), line()
    rewritten = draw.choice([f"binomial({x},{x}-{y})", f"binomial({x}-1,{y}-1)*{x}/{y}", "0"])
    return Claim(f"Sum({term}*binomial({x},{y}), (k,0,n))", f"Sum({term}*{rewritten}, (k,0,n))")


RULES_OF_THUMB = [
    ("binomial(X,Y)", "binomial(X,X-Y)"),
    ("binomial(X,Y)", "(-1)^Y*binomial(Y-X-1,Y)"),
    ("binomial(X,Y)", "binomial(X-1,Y) + binomial(X-1,Y-1)"),
    ("binomial(X,Y)", "ff(X,Y)/factorial(Y)"),
    ("binomial(X,Y)*binomial(Y,2)", "binomial(X,2)*binomial(X-2,Y-2)"),
    ("binomial(X,X)", "1"),
    ("binomial(X,X+1)", "0"),
    ("binomial(-1,Y)", "(-1)^Y"),
    ("rf(X,Y)", "(-1)^Y*ff(-X,Y)"),
    ("rf(X,Y)*rf(X+Y,-Y)", "1"),
    ("rf(0,Y)", "0"),
    ("rf(2*X,2*Y)", "4^Y*rf(X,Y)*rf(X+1/2,Y)"),
    ("1/gamma(X)", "X/gamma(X+1)"),
    ("1/(gamma(X)*gamma(1-X))", "0"),
    ("1/gamma(X)/gamma(1-X)", "0"),
    ("(-1)^Y/gamma(X)/gamma(1-X)", "1/gamma(X+Y)/gamma(1-X-Y)"),
    ("1/gamma(2*X)", "2^(1-2*X)*sqrt(pi)/gamma(X)/gamma(X+1/2)"),
    ("1/beta(X,Y)", "Y*binomial(X+Y-1,Y)"),
    ("(-1)^(2*Y)", "1"),
    ("(a*a)^Y", "a^(2*Y)"),
    ("(a*a)^(Y/2)", "a^Y"),
    ("(a*a)^(Y+1/2)", "a^(2*Y+1)"),
    ("(-a)^Y", "(-1)^Y*a^Y"),
    ("a*a^Y", "a^(Y+1)"),
    ("(a-a)^Y", "0"),
    ("X^Y/gamma(X)", "X^(Y+1)/gamma(X+1)"),
    ("exp(a*Y)*exp(X)", "exp(a)^Y*E^X"),
    ("harmonic(X+1) - harmonic(X)", "1/(X+1)"),
    ("Sum(1, (j,X,Y))", "Y-X+1"),
    ("Sum(binomial(X,j), (j,0,X))", "2^X"),
    ("Sum((-1)^j*binomial(X,j), (j,0,Y))", "(-1)^Y*binomial(X-1,Y)"),
    ("Sum(binomial(j,Y), (j,Y,X))", "binomial(X+1,Y+1)"),
    ("Sum(binomial(X,j)*a^j*(1-a)^(X-j)*j, (j,0,X))", "X*a"),
]


def rule_of_thumb(draw):
    """A rule with exceptions, in a domain that may hold them, alone or in a sum."""
    summed = draw.random() < 0.3
    parts = ["n", "-n", "m", "n-m", "m+n", "a", "a-n", "0", "1/2"] + ["k", "n-k", "m-k"] * summed
    x, y = _line(draw, parts), _line(draw, parts)
    rule = draw.choice(RULES_OF_THUMB)
    sides = [side.replace("X", x).replace("Y", y) + "+0*(a+m+n)" for side in rule]
    sides = [f"Sum({side}, (k,0,n))" if summed else side for side in sides]
    bounds = [f"n >= {draw.randint(-2, 1)}", draw.choice(["m >= 0", "m <= n", "m >= -2", "m > 0"])]
    sign = draw.choice(["a > 0", "a < 0", "a > -9", "a >= 0", "a > -1", "a > 0 or a < 0"])
    return Claim(*sides, ["integer(m, n)", *bounds, sign])


RULES_OF_KINV = [
    ("Kinv(A,B,C,D)", "Kinv(A+1,B,C,D) + Kinv(D,C,B+1,A)"),
    ("Kinv(A,B,C,D) + Kinv(C,D,A,B)", "beta(A+1,B+1)*beta(C+1,D+1)"),
    ("(B+1)*Kinv(A,B,C,D)", "(A+B+2)*Kinv(A,B+1,C,D) - beta(A+C+2,B+D+2)"),
    ("(D+1)*Kinv(A,B,C,D)", "(C+D+2)*Kinv(A,B,C,D+1) + beta(A+C+2,B+D+2)"),
    ("Kinv(A,0,C,D)", "beta(A+C+2,D+1)/(A+1)"),
    ("Kinv(A,A,C,C)", "beta(A+1,A+1)*beta(C+1,C+1)/2"),
    ("Kinv(A,B,C+1,D)/Kinv(A,B,C,D)", "1 - Kinv(A,B,C,D+1)/Kinv(A,B,C,D)"),
]


def rule_of_kinv(draw):
    """At shapes that may be numbers, equal or near a pole. In half, one of them is misprinted."""
    left, right = draw.choice(RULES_OF_KINV)
    if draw.random() < 0.5:
        at = draw.choice([*re.finditer("[A-D]", left)]).end()
        left = left[:at] + draw.choice(["+1", "-1"]) + left[at:]
    lines = {x: _line(draw, [x.lower(), x.lower(), "a", "0", "n", "1/2"]) for x in "ABCD"}
    sides = [re.sub("[A-D]", lambda x: lines[x[0]], side) + "+0*n" for side in (left, right)]
    return Claim(*sides, f"integer(n) and n >= {draw.randint(-1, 1)}")


CLAIMS = [late_error, misprint, other_range, singular_sum, rule_of_thumb, rule_of_kinv]


def run_claims(kind, count, seed):
    """How many are false and how many proven, and those that are both."""
    draw, tally, faults = random.Random(seed), Counter(), []
    for _ in range(count):
        claim = kind(draw)
        proven = is_proven(*claim[:3])
        point = counterexample(claim, draw, 30 if proven else 8)
        tally.update(false=point is not None, proven=proven)
        if proven and point is not None:
            faults.append((claim, point))
    return tally, faults


@cache
def _certified(name):
    sides, domain = posed(*SUMS[name])
    return sides, domain, find_certificate(sides, domain)


def corruptions(good, draw):
    """Certificates that are each wrong in one way."""
    mate, *others = good.mates
    ring = mate.coefficient.ring
    k, n = ring.gens[:2]
    j = draw.randint(4, 30)
    noise = k * draw.choice(ring.gens) ** draw.randint(0, 2) * draw.choice([1, -1, j]) / 10**j
    mates = [
        mate.scaled(1 + ring.one / j),
        mate.scaled(0),
        mate.at(k, k + draw.choice([-1, 1, 2])),
        replace(mate, coefficient=mate.coefficient + noise),
        replace(mate, above=(*mate.above, k + j)),
        replace(mate, powers=(*mate.powers, (ring(draw.choice([-1, j])), k))),
        # These are equal to the true one but for a pole, inside the range or out of sight.
        mate.scaled(2 * k - n).over(2 * k - n),
        mate.scaled(k - j).over(k - j),
        mate.scaled(n - k - j).over(n - k - j),
        mate.scaled(k - n / 2).over(k - n / 2),
        mate.scaled(k - j) * Term(ring.one, powers=((k - j, -ring.one),)),
    ]
    return [replace(good, mates=(x, *others)) for x in mates] + [
        replace(good, operator=(good.operator[0] + j, *good.operator[1:])),
        replace(good, operator=(*good.operator, n + j)),
        replace(good, operator=(0 * n,), mates=tuple(x.scaled(0) for x in good.mates)),
        replace(good, mates=good.mates[1:]),
        replace(good, first=good.first + draw.choice([1, j])),
        replace(good, margin=-draw.choice([1, j])),
        Certificate(),
    ]


def is_accepted(sides, domain, certificate):
    try:
        check(sides, domain, certificate)
    except NoProof:
        return False
    return True


def corrupted(draw):
    """A true identity, with a wrong certificate."""
    sides, domain, good = _certified(draw.choice([*SUMS]))
    return sides, domain, draw.choice(corruptions(good, draw))


def borrowed(draw):
    """A false identity, with the certificate of the true one, times a factor that may vanish."""
    while True:
        claim = late_error(draw, name := draw.choice([*SUMS]))
        if counterexample(claim, draw, 8) is not None:
            break
    good = _certified(name)[2]
    n = good.operator[0].ring.gens[1]
    factor = draw.choice([n**0, n - claim.suspect, (n - claim.suspect) * (n + 1 - claim.suspect)])
    operator = tuple(x * factor for x in good.operator)
    mates = tuple(x.scaled(factor) for x in good.mates)
    forged = replace(good, operator=operator, mates=mates, margin=draw.randint(0, 3))
    return *posed(*claim[:3]), forged


CERTIFICATES = [corrupted, borrowed]


def run_certificates(kind, count, seed):
    """Those that the checker accepts."""
    draw = random.Random(seed)
    return [case for case in (kind(draw) for _ in range(count)) if is_accepted(*case)]


@click.command()
@click.option("--each", default=1000, type=click.IntRange(1), help="How many of each kind.")
@click.option("--seed", default=1)
def main(each, seed):
    """Give the prover false claims and wrong certificates. It exits with 1 if one passes."""
    rows, wrong = [], []
    for kind in CLAIMS + CERTIFICATES:
        if kind in CLAIMS:
            tally, faults = run_claims(kind, each, seed)
        else:
            faults = run_certificates(kind, each, seed)
            tally = Counter(false=each, proven=len(faults))
        rows.append([kind.__name__, each, tally["false"], tally["proven"], len(faults)])
        wrong += faults
        click.echo(f"{kind.__name__} is done", err=True)
    click.echo(tabulate(rows, ["Kind", "Drawn", "Seen to be wrong", "Accepted", "Both"]))
    for fault in wrong:
        click.echo(fault)
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
