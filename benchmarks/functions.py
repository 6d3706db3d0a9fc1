"""Special functions, slow series and integrals through `evaluate`, beside mpmath and Arb.

Each time is that of one call in a loop over several points, so a formula's text is read once.
"""

from decimal import Decimal

import mpmath
from flint import arb, ctx

import exactstat as xs
from benchmarks.harness import Row, right_digits, timed

mp = mpmath.mp.clone()
DIGITS = {"double": 15, "50 digits": 50}


def named(name, low, high, in_arb=None):
    """A function of one argument that has one name in all three."""
    return f"{name}(x)", low, high, getattr(mp, name), getattr(arb, in_arb or name)


# The formula, the range of x, and the same in mpmath and in Arb, where that has it.
JOBS = [
    *[named(name, 0.1, 3) for name in ("erf", "erfc", "expm1", "log1p", "sin", "cos", "tan")],
    *[named(name, 0.1, 3) for name in ("atan", "sinh", "cosh", "tanh", "asinh")],
    *[named(name, 0.1, 0.99) for name in ("asin", "acos", "atanh", "erfinv")],
    named("acosh", 1.1, 9),
    named("erfc", 1e4, 1e5),
    ("erfcinv(x)", 1e-9, 1e-3, lambda x: mp.erfinv(mp.fsub(1, x, exact=True)), arb.erfcinv),
    named("digamma", 0.1, 30),
    named("digamma", -1e12, -1e11),
    ("polygamma(1, x)", 0.1, 30, lambda x: mp.psi(1, x), lambda x: arb(2).zeta(x)),
    ("polygamma(2, x)", -2e3, -1e3, lambda x: mp.psi(2, x), None),
    ("harmonic(x)", 0.1, 1e3, mp.harmonic, lambda x: (x + 1).digamma() + arb.const_euler()),
    named("zeta", 1.1, 9),
    named("zeta", -5, 0.9),
    ("zeta(x, 1/4)", 1.1, 9, lambda x: mp.zeta(x, 0.25), lambda x: x.zeta(arb(0.25))),
    *[
        (
            f"hyp2f1({a}, {b}, {c}, x)",
            low,
            high,
            lambda x, a=a, b=b, c=c: mp.hyp2f1(a, b, c, x),
            lambda x, a=a, b=b, c=c: x.hypgeom_2f1(a, b, c),
        )
        for a, b, c, low, high in [
            (0.25, 1.625, 2.5, -3, -1),
            (0.25, 1.625, 2.5, -1e9, -1e3),
            (0.25, 1.25, 2.5, -1e9, -1e3),
            (0.25, 1.25, 2.5, 0.999, 0.99999),
        ]
    ],
    (
        "hyper([x, 1/2, 1/4], [3, 7/4], 1)",
        0.1,
        3,
        lambda x: mp.hyp3f2(x, 0.5, 0.25, 3, 1.75, 1),
        None,
    ),
    (
        "hyper([x, 1/2, 1/4], [3, 7/4], -1)",
        0.1,
        3,
        lambda x: mp.hyp3f2(x, 0.5, 0.25, 3, 1.75, -1),
        None,
    ),
    ("Sum(x^k/k, (k, 1, oo))", 0.99999, 0.999999, lambda x: x * mp.hyp2f1(1, 1, 2, x), None),
    ("Sum(x^k/k^3, (k, 1, oo))", 0.99999, 0.999999, lambda x: mp.polylog(3, x).real, None),
    (
        "Sum(1/(k + x)^3, (k, 1, oo))",
        0.1,
        3,
        lambda x: mp.nsum(lambda k: (k + x) ** -3, [1, mp.inf]),
        None,
    ),
    (
        "Sum((-1)^k/(k + x), (k, 1, oo))",
        0.1,
        3,
        lambda x: mp.nsum(lambda k: (-1) ** k / (k + x), [1, mp.inf]),
        None,
    ),
    (
        "Sum(1/(k^2 + x), (k, 1, oo))",
        0.1,
        3,
        lambda x: mp.nsum(lambda k: 1 / (k * k + x), [1, mp.inf]),
        None,
    ),
    (
        "Integral(u^x*(1 - u)^2.5*(1 + u)^2, (u, 0, 3/4))",
        0.1,
        3,
        lambda x: mp.quad(lambda u: u**x * (1 - u) ** 2.5 * (1 + u) ** 2, [0, 0.75]),
        None,
    ),
]


def compared(job, form, points, quick):
    text, low, high, by_mpmath, by_arb = job
    digits = DIGITS[form]
    mp.prec = 53 if form == "double" else 170

    def each(call):
        seconds, answers = timed(lambda: [call(x) for x in points], quick, 0.1)
        return seconds / len(points), answers

    def ours(x):
        value = xs.evaluate(text, x=x)
        return float(value) if form == "double" else value.digits(digits)

    def theirs(x):
        answer = by_mpmath(mp.mpf(x))
        return float(answer) if form == "double" else mp.nstr(answer, digits)

    def proven(x):
        for bits in (mp.prec + 20 << doublings for doublings in range(8)):
            with ctx.workprec(bits):
                if (ball := by_arb(arb(x))).rel_accuracy_bits() > mp.prec + 4:
                    return ball.str(digits + 1, radius=False)
        raise AssertionError(f"Arb has no digits for {text}")

    truths = [xs.evaluate(text, x=x).digits(digits + 10) for x in points]
    # A double may be 0 where the number is not.
    truths = [x if form != "double" or abs(Decimal(x)) > 1e-300 else "0" for x in truths]
    (time, _), (peer, answers) = each(ours), each(theirs)
    right = min(
        right_digits(*pair) if pair[1] != "0" else digits
        for pair in zip(answers, truths, strict=True)
    )
    notes = [] if right >= digits - 2 else [f"{right} digits right"]
    target = None if quick or notes else 2
    if by_arb:
        seconds, balls = each(proven)
        assert all(
            y == "0" or right_digits(x, y) >= digits - 1 for x, y in zip(balls, truths, strict=True)
        )
        notes.append(f"Arb {seconds * 1e6:,.0f} µs")
    return Row(
        f"`{text}`, {low:g} < x < {high:g}, {form}", time, "mpmath", peer, target, "; ".join(notes)
    )


def rows(rng, quick):
    for job in JOBS:
        text, low, high = job[:3]
        count = 1 if quick else 3 if text.startswith(("Sum", "Integral", "hyper")) else 20
        for form in list(DIGITS)[: 1 if quick else 2]:
            yield compared(job, form, [rng.uniform(low, high) for _ in range(count)], quick)
