"""The NPMLE beside R's mixsqp, and Hellinger's distance beside SciPy and mpmath."""

import math
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import mpmath
import numpy as np
from scipy import integrate, special

import exactstat as xs
from benchmarks.harness import Row, right_digits, timed

SCRIPT = Path(__file__).with_name("mixsqp.R")
SHORTFALL = 0.1


def has_mixsqp():
    command = ["Rscript", "-e", "library(mixsqp)"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


def rows(rng, quick):
    yield from npmle_rows(rng, quick)
    yield from hellinger_rows(rng, quick)


def hellinger_by_scipy(laws, head=2000):
    """For r = 1 and (weight, α, β) parts: a plain sum, and an integral for its tail."""

    def term(k):
        first, second = (
            sum(w * np.exp(special.betaln(a + 1, b + k) - special.betaln(a, b)) for w, a, b in law)
            for law in laws
        )
        return np.sqrt(first * second)

    terms = term(np.arange(head + 1.0))
    ends = math.log(head - 0.5), 150
    tail = integrate.quad(lambda t: term(k := math.exp(t)) * k, *ends, epsabs=1e-13, epsrel=0)[0]
    return math.sqrt(1 - terms[:-1].sum() - (terms[-1] - terms[-2]) / 24 - tail)


def hellinger_by_mpmath(laws, digits):
    """The same by Euler and Maclaurin. The other methods of `nsum` miss such tails."""
    mp = mpmath.mp.clone()
    mp.dps, head = digits + 3, digits**2 // 2
    laws = [[(w / mp.beta(a, b), mp.mpf(a) + 1, mp.mpf(b)) for w, a, b in law] for law in laws]

    def term(k):
        return mp.sqrt(mp.fprod(mp.fsum(w * mp.beta(a, b + k) for w, a, b in law) for law in laws))

    def on_logs(t):
        with mp.extraprec(int(1.5 * t)):
            return term(k := mp.exp(t)) * k

    last = 2.4 * mp.dps / (sum(min(a for _, a, _ in law) - 1 for law in laws) / 2) + 10
    tail = mp.sumem(term, [head, mp.inf], integral=mp.quad(on_logs, [mp.log(head), last]))
    return mp.sqrt(1 - mp.fsum(map(term, range(head))) - tail)


def hellinger_rows(rng, quick):
    def part(weight, size):
        return weight, size * rng.uniform(1, 1.5), rng.uniform(2, 3)

    for parts, size in [(1, 2)] if quick else [(1, 0.5), (1, 2), (2, 0.5), (2, 2), (2, 20)]:
        laws = [[part(1, size)], [part(1 / parts, size * (1 + i)) for i in range(parts)]]

        def distance(laws=laws):
            mixtures = [xs.Mixture([(w, xs.Beta(a, b)) for w, a, b in law]) for law in laws]
            return xs.hellinger(*[xs.MNB(1, mixture) for mixture in mixtures])

        truth = distance().digits(60)
        job = f"`hellinger`, a Beta law against {['another', 'two'][parts - 1]}, α near {size}"
        peers = [
            ("double", float, "SciPy", partial(hellinger_by_scipy, laws), 1),
            ("double", float, "mpmath", partial(hellinger_by_mpmath, laws, 16), 100),
            (
                "50 digits",
                lambda x: x.digits(50),
                "mpmath",
                partial(hellinger_by_mpmath, laws, 50),
                100,
            ),
        ]
        for form, ask, name, peer, target in peers[: 1 if quick else None]:
            ours, _ = timed(lambda ask=ask, distance=distance: ask(distance()), quick, 0.2)
            seconds, answer = timed(peer, quick or name == "mpmath", 0.2)
            digits = right_digits(answer, truth)
            assert digits >= 8, f"{name} disagrees"
            yield Row(f"{job}, {form}", ours, name, seconds, target, f"{digits} digits right")


def npmle_rows(rng, quick):
    """The proof is included. Both sides start from the distinct values and counts."""
    if not has_mixsqp():
        print("fits: the NPMLE is skipped, as it needs R and its package mixsqp", file=sys.stderr)
        return
    laws = [(1, 2, 3), (3, 2, 3), (1, 0.8, 2)]
    jobs = [(*law, 10**e) for law in laws for e in (3, 4, 5, 6)]
    if quick:
        jobs = [(1, 5, 3, 300)]
    for r, alpha, beta, n in jobs:
        draws = np.random.default_rng(rng.getrandbits(32))
        waits = xs.WaitingTimes(r + draws.negative_binomial(r, draws.beta(alpha, beta, n)), r)
        ours, fit = timed(waits.npmle, quick)
        loglik = float(fit.loglik)
        line = " ".join(map(str, [r, loglik - SHORTFALL, *waits.tally.values, *waits.tally.events]))
        command = ["Rscript", SCRIPT, "0" if quick else "0.6"]
        done = subprocess.run(
            command, input=line + "\n", capture_output=True, text=True, check=True
        )
        for spacing, answer in zip(("even", "geometric"), done.stdout.splitlines(), strict=True):
            size, seconds, reached = map(float, answer.split())
            assert reached <= loglik + fit.gap + 1e-13 * abs(loglik), "mixsqp beat the bound"
            job = f"`npmle()`, r = {r}, Beta({alpha}, {beta}), n = {n:,}"
            still = "still " * (loglik - reached > SHORTFALL)
            note = f"{size:.0f} points, {still}{loglik - reached:.2g} short; our gap {fit.gap:.2g}"
            yield Row(job, ours, f"mixsqp, {spacing} grid", seconds, 2, note)
