"""The verifier's references beside mpmath's, and a default run beside `import scipy.stats`."""

import re
import subprocess
import sys
from functools import partial
from itertools import count

import mpmath

import exactstat as xs
from benchmarks import oh
from benchmarks.harness import Row, right_digits, timed

DIGITS = 40
WORKING_DIGITS = 50


def pmf(k, r, *law):
    ways = mpmath.binomial(k + r - 1, k)
    if len(law) == 1:
        return ways * law[0] ** r * (1 - law[0]) ** k
    return ways * mpmath.beta(law[0] + r, law[1] + k) / mpmath.beta(*law)


def running_cdf(r, *law):
    term = total = pmf(0, r, *law)
    for k in count():
        yield total
        rest = 1 - law[0] if len(law) == 1 else (law[1] + k) / (law[0] + law[1] + r + k)
        term *= (r + k) / (k + 1) * rest
        total += term


def bnb_sf(k, r, alpha, beta):
    """The shorter of two finite sums: r terms of the tail itself, or 1 less k + 1 terms."""
    if r != int(r) or r > k:
        return 1 - next(x for j, x in enumerate(running_cdf(r, alpha, beta)) if j == k)
    trials = k + r
    term = total = mpmath.beta(alpha, beta + trials) / mpmath.beta(alpha, beta)
    for j in range(int(r) - 1):
        term *= (trials - j) * (alpha + j) / ((j + 1) * (beta + trials - j - 1))
        total += term
    return total


def ppf(q, *parameters):
    return next(k for k, total in enumerate(running_cdf(*parameters)) if total >= q)


def kinv(a, b, c, d):
    if b == int(b) and b >= 0:
        return oh.sum_in_mpmath(a, int(b), c, d, WORKING_DIGITS)
    return oh.series_in_mpmath(a, b, c, d, WORKING_DIGITS)


def prob_less(a, b, c, d):
    return kinv(a - 1, b - 1, c - 1, d - 1) / (mpmath.beta(a, b) * mpmath.beta(c, d))


def bnb_var(r, alpha, beta):
    return r * beta * (r + alpha - 1) * (beta + alpha - 1) / ((alpha - 2) * (alpha - 1) ** 2)


# Each has the kinds to leave out: at those, mpmath takes minutes.
PEERS = {
    "kinv": (kinv, ("narrow-peak", "underflow", "overflow", "edge")),
    "prob_less": (prob_less, ("narrow-peak", "underflow", "overflow", "edge", "far-lower-tail")),
    "bnb_sf": (bnb_sf, ()),
    "nb_sf": (lambda k, r, p: mpmath.betainc(k + 1, r, 0, 1 - p, regularized=True), ("large-r",)),
    "bnb_pmf": (pmf, ()),
    "nb_pmf": (pmf, ()),
    "bnb_ppf": (ppf, ()),
    "nb_ppf": (ppf, ()),
    "bnb_var": (bnb_var, ()),
}


def in_mpmath(peer, cases):
    with mpmath.workdps(WORKING_DIGITS):
        return [mpmath.nstr(peer(*map(mpmath.mpf, x.arguments)), DIGITS + 5) for x in cases]


def references(rng, quick):
    for name, (peer, left_out) in PEERS.items():
        drawn = xs.targets[name].random_cases(2 if quick else 40, rng.randrange(10**6))
        cases = [case for case in drawn if case.kind not in left_out]
        ours, table = timed(partial(xs.reference_table, name, DIGITS, cases=cases), quick)
        theirs, answers = timed(partial(in_mpmath, peer, cases), quick)
        right = sum(
            row.reference == answer or right_digits(answer, row.reference) >= DIGITS - 2
            for row, answer in zip(table, answers, strict=True)
        )
        assert right
        job = f"`{name}`: {len(cases)} references to {DIGITS} digits"
        yield Row(job, ours, "mpmath, 50 digits", theirs, 20, f"mpmath has {right} right")


def _python(script):
    return partial(subprocess.run, [sys.executable, "-c", script], check=True)


def default_runs(quick):
    """A new process, with code that fails every case: each is then confirmed and searched from."""
    theirs, _ = timed(_python("import scipy.stats"), quick)
    times = {}
    # The other methods of a family cost about what one of these does, or less.
    alike = re.compile(r".*_(log(pmf|pdf|cdf|sf)|sf|isf|mean|var|std|skewness)")
    for name in ["kinv"] if quick else [x for x in xs.targets if not alike.fullmatch(x)]:
        answer = "[0.3] * len(x[0])" if name == "prob_best" else "0.3"
        answer = "0.3, 0.3" if name == "pointwise_cdf" else answer
        script = f"import exactstat as xs; xs.verify(lambda *x: ({answer}), {name!r})"
        times[name], _ = timed(_python(script), quick=True)
    ranked = sorted(times, key=times.get)
    for label, name in ("slowest", ranked[-1]), ("median", ranked[len(ranked) // 2]):
        job = f"A failing default run, from the start of Python: the {label}, `{name}`"
        yield Row(job, times[name], "`import scipy.stats`", theirs, 1 / 3)


def rows(rng, quick):
    yield from references(rng, quick)
    yield from default_runs(quick)
