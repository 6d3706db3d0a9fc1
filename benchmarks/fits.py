"""The NPMLE beside R's mixsqp, the fit of r beside MASS, and the log-rank test beside survival."""

import math
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np

import exactstat as xs
from benchmarks.harness import Row, timed

SCRIPT = Path(__file__).with_name("mixsqp.R")
SHORTFALL = 0.1


@cache
def has_r_packages(*names):
    command = ["Rscript", "-e", "; ".join(f"library({name})" for name in names)]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


def has_mixsqp():
    return has_r_packages("mixsqp")


def mixsqp(waits, loglik, seconds):
    """Points, seconds and log-likelihood on the even grid, then on the geometric one."""
    job = [waits.r, loglik - SHORTFALL, *waits._tally.values, *waits._tally.events]
    line = " ".join(map(str, job)) + "\n"
    command = ["Rscript", SCRIPT, str(seconds)]
    done = subprocess.run(command, input=line, capture_output=True, text=True, check=True)
    return [tuple(map(float, answer.split())) for answer in done.stdout.splitlines()]


def rows(rng, quick):
    yield from npmle_rows(rng, quick)
    yield from inference_rows(rng, quick)


def inference_rows(rng, quick):
    """Both sides start from a row for each subject."""
    if not has_r_packages("survival", "MASS"):
        print("fits: r and the log-rank test are skipped, as they need R", file=sys.stderr)
        return
    for n in [300] if quick else [300, 10**4, 10**6]:
        draws = np.random.default_rng(rng.getrandbits(32))
        # A light tail, so that the best of all our laws is a negative binomial.
        k = draws.poisson(draws.uniform(0, 30, n))
        text = "k,group\n" + "".join(f"{x},{i % 2}\n" for i, x in enumerate(k.tolist()))
        command = ["Rscript", SCRIPT.with_name("waiting.R"), "0" if quick else "0.6"]
        answers = subprocess.check_output(command, input=text, text=True).splitlines()

        def fitted_r(k=k):
            return xs.WaitingTimes(k, None, count="failures").fit_beta().r

        def log_rank(k=k):
            groups = {i: xs.WaitingTimes(k[i::2], count="failures") for i in (0, 1)}
            return xs.WaitingTimes.compare(groups).statistic

        jobs = [
            ("`fit_beta()` with r unknown", fitted_r, "MASS `glm.nb`", "it fits the limit alone"),
            ("`compare()` of two groups", log_rank, "survival `survdiff`", ""),
        ]
        for (job, call, peer, note), answer in zip(jobs, answers, strict=True):
            (ours, found), (seconds, theirs) = timed(call, quick), map(float, answer.split())
            assert math.isclose(found, theirs, rel_tol=1e-4), f"{peer} disagrees"
            yield Row(f"{job}, n = {n:,}", ours, peer, seconds, 2, note)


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
        answers = mixsqp(waits, loglik, 0 if quick else 0.6)
        for spacing, (size, seconds, reached) in zip(("even", "geometric"), answers, strict=True):
            assert reached <= loglik + fit.gap + 1e-13 * abs(loglik), "mixsqp beat the bound"
            job = f"`npmle()`, r = {r}, Beta({alpha}, {beta}), n = {n:,}"
            still = "still " * (loglik - reached > SHORTFALL)
            note = f"{size:.0f} points, {still}{loglik - reached:.2g} short; our gap {fit.gap:.2g}"
            yield Row(job, ours, f"mixsqp, {spacing} grid", seconds, 2, note)
