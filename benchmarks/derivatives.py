"""Derivatives in a shape, beside the value itself and beside `mpmath.diff`."""

from mpmath import mp

import exactstat as xs
from benchmarks.harness import Row, right_digits, timed

# The formula, the range of x, and the same in mpmath.
JOBS = [
    ("loggamma(x)", 1, 50, mp.loggamma),
    ("lowergamma(x, 7/2)", 1, 20, lambda x: mp.gammainc(x, 0, 3.5)),
    ("uppergamma(x, 30)", 1, 20, lambda x: mp.gammainc(x, 30)),
    (
        "betainc_regularized(x, 7/2, 0, 1/4)",
        1,
        20,
        lambda x: mp.betainc(x, 3.5, 0, 0.25, regularized=True),
    ),
    ("hyper([x], [7/2], 5)", 1, 20, lambda x: mp.hyp1f1(x, 3.5, 5)),
    ("zeta(x)", 2, 9, mp.zeta),
    ("Kinv(x, 5/2, 1/2, 13/4)", 1, 20, None),
]
# A derivative should cost at most 8 times its value.
_TARGET = 1 / 8


def compared(text, peer, points, order, digits, quick):
    def each(call):
        seconds, answers = timed(lambda: [call(x) for x in points], quick, 0.1)
        return seconds / len(points), answers

    formula, job = f"diff({text}, x, {order})", f"derivative {order} of {text}, {digits} digits"
    ours, answers = each(lambda x: xs.evaluate(formula, x=x).digits(digits))
    value, _ = each(lambda x: xs.evaluate(text, x=x).digits(digits))
    yield Row(job, ours, "our own value", value, _TARGET)
    if peer:
        with mp.workdps(digits + 3):
            seconds, theirs = each(lambda x: mp.nstr(mp.diff(peer, x, order), digits))
        right = min(map(right_digits, theirs, answers))
        yield Row(job, ours, "mpmath.diff, unproven", seconds, 2, f"{right} digits right")


def rows(rng, quick):
    for text, low, high, peer in JOBS:
        points = [rng.uniform(low, high) for _ in range(1 if quick else 5)]
        for order, digits in [(1, 16)] if quick else [(1, 16), (1, 50), (2, 16), (2, 50)]:
            yield from compared(text, peer, points, order, digits, quick)
