"""The NPMLE beside R's mixsqp."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import exactstat as xs
from benchmarks.harness import Row, timed

SCRIPT = Path(__file__).with_name("mixsqp.R")
SHORTFALL = 0.1


def has_mixsqp():
    command = ["Rscript", "-e", "library(mixsqp)"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


def mixsqp(waits, loglik, seconds):
    """Points, seconds and log-likelihood on the even grid, then on the geometric one."""
    job = [waits.r, loglik - SHORTFALL, *waits.tally.values, *waits.tally.events]
    line = " ".join(map(str, job)) + "\n"
    command = ["Rscript", SCRIPT, str(seconds)]
    done = subprocess.run(command, input=line, capture_output=True, text=True, check=True)
    return [tuple(map(float, answer.split())) for answer in done.stdout.splitlines()]


def rows(rng, quick):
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
        answers = mixsqp(waits, loglik, 0 if quick else 0.6)
        for spacing, (size, seconds, reached) in zip(("even", "geometric"), answers, strict=True):
            assert reached <= loglik + fit.gap + 1e-13 * abs(loglik), "mixsqp beat the bound"
            job = f"`npmle()`, r = {r}, Beta({alpha}, {beta}), n = {n:,}"
            still = "still " * (loglik - reached > SHORTFALL)
            note = f"{size:.0f} points, {still}{loglik - reached:.2g} short; our gap {fit.gap:.2g}"
            yield Row(job, ours, f"mixsqp, {spacing} grid", seconds, 2, note)
