"""K⁻¹ and the table of λ̂."""

import math
import subprocess
import sys
import tempfile
from collections import Counter
from fractions import Fraction
from functools import partial

import mpmath
from flint import acb, arb, ctx, fmpq, fmpz

import exactstat as xs
from benchmarks.harness import Row, right_digits, timed

DIGITS = 30


def oh_sum(number, factorial, a, b, c, d):
    """Oh's alternating sum, each term from the last."""
    first = number(factorial(a + c + 1) * factorial(d), factorial(a + c + d + 2) * (a + 1))
    term = total = number(1)
    for j in range(b):
        term *= number(
            (j - b) * (a + j + 1) * (a + c + j + 2), (j + 1) * (a + j + 2) * (a + c + d + j + 3)
        )
        total += term
    return first * total


def fractions(rng, quick):
    flint = partial(oh_sum, fmpq, fmpz.fac_ui)
    plain = partial(oh_sum, Fraction, math.factorial)
    jobs = [(100, flint, "FLINT `fmpq`", 2)]
    if not quick:
        jobs += [(n, flint, "FLINT `fmpq`", 20) for n in (1000, 10_000)]
        jobs += [(n, plain, "`fractions`", None) for n in (4, 100, 1000)]
    for size, peer, name, target in jobs:
        point = [round(size * rng.uniform(0.9, 1.1)) for _ in range(4)]
        ours, value = timed(lambda point=point: xs.kinv(*point).rational(), quick)
        theirs, answer = timed(partial(peer, *point), quick)
        assert (int(answer.numerator), int(answer.denominator)) == value.as_integer_ratio()
        yield Row(f"K⁻¹ as a fraction, exponents near {size:,}", ours, name, theirs, target)


def _window(a, b, c, d):
    """Where the integrand in v is within 10^-35 of its peak, and the log of its rough size."""
    a, b, c, d = map(float, (a, b, c, d))
    mode = a / (a + b)

    def log_size(v):
        u = min(v, mode)
        return a * math.log(u) + b * math.log1p(-u) + c * math.log(v) + d * math.log1p(-v)

    grid = [i / 400 for i in range(1, 400)]
    peak = max(grid, key=log_size)
    inside = [v for v in grid if log_size(v) > log_size(peak) - 82]
    return inside[0] - 1 / 400, peak, min(inside[-1] + 1 / 400, 1), log_size(peak)


def by_mpmath(point, window, method, pieces):
    low, peak, high, log_size = window
    with mpmath.workdps(DIGITS + 3):
        a, b, c, d = (mpmath.mpf(x.numerator) / x.denominator for x in point)
        scale = mpmath.exp(-log_size)

        def integrand(v):
            # A series of positive terms, where `betainc` would cancel.
            inner = mpmath.hyp2f1(a + b + 2, 1, a + 2, v) if v < 0.8 and a > 50 else None
            if inner is None:
                return scale * mpmath.betainc(a + 1, b + 1, 0, v) * v**c * (1 - v) ** d
            return scale * inner / (a + 1) * v ** (a + c + 1) * (1 - v) ** (b + d + 1)

        ends = [low, high] if pieces == 1 else [low, peak, high]
        return mpmath.nstr(mpmath.quad(integrand, ends, method=method) / scale, DIGITS + 3)


def by_arb(point, window, bits):
    low, _, high, log_size = window
    with ctx.workprec(bits):
        a, b, c, d = (arb(fmpq(x.numerator, x.denominator)) for x in point)
        scale = arb(-log_size).exp()

        def integrand(v, analytic):
            if not (v.real > 0 and v.real < 1):
                return acb("nan")
            return scale * v.beta_lower(a + 1, b + 1) * v**c * (1 - v) ** d

        edge = arb(2) ** int(-115 / (min(point) + 1) - 1)
        tolerance = arb(10) ** -(DIGITS + 3)
        ends = arb(low) + edge * (low == 0), arb(high) - edge * (high == 1)
        result = acb.integral(
            integrand, *ends, rel_tol=tolerance, abs_tol=tolerance, eval_limit=20_000
        )
        return (
            (result.real / scale).str(DIGITS + 3, radius=False, more=True)
            if result.is_finite()
            else "nan"
        )


def thirty_digits(rng, quick):
    for size in [35] if quick else [5, 35, 300, 2000]:
        point = [
            int(size * rng.uniform(0.9, 1)) + Fraction(rng.randrange(1, 97), 97) for _ in range(4)
        ]
        ours, _ = timed(lambda point=point: xs.kinv(*point).digits(DIGITS), quick)
        truth = xs.kinv(*point, method="series").digits(DIGITS + 10)
        window = _window(*point)
        peers = [
            ("`mpmath.quad`", partial(by_mpmath, point, window, method, pieces))
            for method in ("gauss-legendre", "tanh-sinh")[quick:]
            for pieces in (1, 2)[quick:]
        ]
        peers += [
            ("Arb `acb.integral`", partial(by_arb, point, window, bits)) for bits in (128, 256)
        ]
        results = [(*timed(peer, quick), name) for name, peer in peers]
        theirs, _, name = min(r for r in results if right_digits(r[1], truth) >= DIGITS - 1)
        yield Row(f"K⁻¹ to 30 digits, real exponents near {size:,}", ours, name, theirs, 100)


def growth(rng, quick):
    def near(size, kind):
        # Within a standard deviation of each other, where the series is slowest. The double
        # itself would be 0, so its logarithm is asked for.
        point = [size + kind(rng.random() * math.sqrt(size)) for _ in range(4)]
        return timed(lambda: float(xs.kinv(*point).log()), quick)[0]

    for name, kind in (("whole", int), ("real", float)):
        job = f"log K⁻¹ as a double, {name} exponents near 10⁶"
        yield Row(job, near(10**6, kind), "10× our time at 10⁴", 10 * near(10**4, kind), 1, "√N")


def moments_in_fractions(values, last):
    shares = sorted((y, Fraction(n, len(values))) for y, n in Counter(values).items())
    return [
        sum((-1) ** (y - 1) * math.comb(t - 1, y - 1) * share for y, share in shares if y <= t)
        for t in range(1, last + 1)
    ]


def moments(rng, quick):
    for size in [100] if quick else [400]:
        dense = [rng.randint(1, size) for _ in range(size)]
        heavy = [math.ceil(1 / rng.random()) for _ in range(size)]
        for kind, values in (("spread evenly", dense), ("heavy-tailed", heavy)):
            ours, table = timed(
                lambda v=values, n=size: (
                    xs.WaitingTimes(v).mixing_moment(range(1, n + 1)).rationals()
                ),
                quick,
            )
            theirs, answer = timed(partial(moments_in_fractions, values, size), quick)
            assert answer == table
            yield Row(
                f"λ̂_1 … λ̂_{size}, {size} observations, {kind}", ours, "`fractions`", theirs, 100
            )


def start_up(rng, quick):
    with tempfile.TemporaryDirectory() as folder:

        def python(*arguments):
            # Bytecode is kept, as it is in any installation.
            command = [sys.executable, "-E", "-X", f"pycache_prefix={folder}", *arguments]
            run = partial(subprocess.run, command, check=True, capture_output=True)
            return timed(run, quick)[0]

        ours = python("-m", "exactstat", "kinv", "2", "3", "4", "5")
        theirs = python("-c", "import sympy")
    yield Row("`exactstat kinv 2 3 4 5`", ours, "`import sympy`", theirs, 2)


def rows(rng, quick):
    for group in (fractions, thirty_digits, growth, moments, start_up):
        yield from group(rng, quick)
