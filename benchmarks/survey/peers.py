"""Other ways to the same answers. The code of a job may use any name here.

A function of `M` runs in Arb or in mpmath. It has the best formula that we know, often the one that
exactstat uses, so it is a harder peer than what most people write.
"""

import math
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import accumulate
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import mpmath
import numpy as np
import pandas as pd
from click.testing import CliRunner
from flint import arb, ctx, fmpq, fmpz, fmpz_poly
from scipy import integrate, optimize, special, stats

import exactstat as xs
from benchmarks import engine, fits
from benchmarks.formulas import term_by_term
from benchmarks.harness import timed
from benchmarks.mnb import by_quadrature as less_by_quad
from benchmarks.survival import by_lifelines  # noqa: F401
from exactstat.cli.main import main

NO_CONVERGENCE = (ValueError, mpmath.libmp.NoConvergence)
RSS_UNIT = 1 if sys.platform == "darwin" else 1024
betanbinom, nbinom = stats.betanbinom, stats.nbinom


class Reported(NamedTuple):
    """What another process measured."""

    seconds: float
    memory: int = 0
    note: str = ""


# A child's peak memory starts at its parent's, so commands are started from a small process.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
silence = (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[silence])
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(status != 0)
"""


def shell(*words):
    command = [sys.executable, "-S", "-c", _LAUNCHER, *words]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    seconds, peak = done.stdout.split()
    return Reported(float(seconds), int(peak) * RSS_UNIT)


def python(code, *arguments):
    """Bytecode is kept, as it is in any installation, but in the folder of the run."""
    return shell(sys.executable, "-E", "-X", "pycache_prefix=bytecode", "-c", code, *arguments)


def exactstat(line):
    """As the installed script does, and with the package that is being timed."""
    root = str(Path(xs.__file__).parent.parent)
    code = f"import sys; sys.path.insert(0, {root!r}); from exactstat.cli.main import main; main()"
    return python(code, *shlex.split(line))


def exactstat_here(line):
    """With no new process, for quick runs."""
    done = CliRunner().invoke(main, line, catch_exceptions=False)
    assert done.exit_code == 0, done.output


def csv(table):
    pd.DataFrame(table).to_csv("data.csv", index=False)
    return "data.csv"


def _each(function, answer):
    return list(map(function, answer)) if isinstance(answer, list) else function(answer)


def _in_arb(call, digits):
    """Raise the precision until the balls are narrow enough."""
    bits = math.ceil(digits * 3.33)
    for guard in (40 << i for i in range(0, 10, 2)):
        with ctx.workprec(bits + guard):
            answer = call()
        if np.min(_each(arb.rel_accuracy_bits, answer)) >= bits:
            break
    show = float if digits == 16 else partial(arb.str, n=digits, radius=False, more=True)
    return _each(show, answer)


def _in_mpmath(call, digits):
    with mpmath.workdps(digits + 10):
        return _each(partial(mpmath.nstr, n=digits), call())


ARB = SimpleNamespace(
    number=lambda x: arb(fmpq(x.numerator, x.denominator) if isinstance(x, Fraction) else x),
    gamma=arb.gamma,
    log=arb.log,
    exp=arb.exp,
    hyper=lambda tops, bottoms, z: arb(z).hypgeom(tops, bottoms),
    hyp2f1=lambda a, b, c, z: z.hypgeom_2f1(a, b, c),
    betainc=lambda a, b, x: x.beta_lower(a, b, regularized=True),
)
MPMATH = SimpleNamespace(
    number=mpmath.mpmathify,
    gamma=mpmath.gamma,
    log=mpmath.log,
    exp=mpmath.exp,
    hyper=partial(mpmath.hyper, maxterms=10**7),
    hyp2f1=mpmath.hyp2f1,
    betainc=lambda a, b, x: mpmath.betainc(a, b, 0, x, regularized=True),
)


class Kind(NamedTuple):
    """The target is 1 for unproven doubles. An `external` peer is left out of quick runs."""

    name: str
    forms: tuple[str, ...]
    target: float | None
    run: Callable = lambda call, digits: call()
    numbers: Any = None
    external: bool = False


_MANY = ("50 digits", "1,000 digits")
KINDS = {
    "scipy": Kind("SciPy", ("double", "result"), 1),
    "lifelines": Kind("lifelines", ("double", "result"), 1),
    "arb": Kind("Arb", ("double", *_MANY), 2, _in_arb, ARB),
    "mpmath": Kind("mpmath", _MANY[:1], 2, _in_mpmath, MPMATH),
    "flint": Kind("FLINT", ("fraction",), 2),
    "fractions": Kind("`fractions`", ("fraction",), 1),
    "shift": Kind("FLINT Taylor shift", ("result",), 1 / 3),
    "sympy": Kind("SymPy", ("fraction", "formula"), 2),
    "mixsqp": Kind("R mixsqp", ("result",), 2, external=True),
    "r": Kind("R", ("shell",), 1, external=True),
    "start": Kind("`import sympy`", ("shell",), 2, external=True),
}

oh_in_flint = partial(engine.oh_sum, fmpq, fmpz.fac_ui)
oh_in_fractions = partial(engine.oh_sum, Fraction, math.factorial)


def _beta(M, a, b):
    return M.gamma(a) * M.gamma(b) / M.gamma(a + b)


def _integral(M, a, b, c, d):
    """K⁻¹ of four shapes, by the two series at 1/4."""
    if float(a * d) < float(b * c):
        return _beta(M, a, b) * _beta(M, c, d) - _integral(M, c, d, a, b)
    half, common = (a + b + c + d) / 2, [c + d, b + d, 1]
    first = M.hyper([a + b, a + c, *common], [a + 1, d, half, half + 0.5], 0.25)
    second = M.hyper([a + b + 1, a + c + 1, *common], [a + 1, d + 1, half + 1, half + 0.5], 0.25)
    return _beta(M, a + c, b + d) / a * (first + (a + b) * (a + c) / (2 * d * half) * second)


def kinv_by(M, *exponents):
    return _integral(M, *(M.number(x) + 1 for x in exponents))


def less_by(M, *shapes):
    a, b, c, d = map(M.number, shapes)
    return _integral(M, a, b, c, d) / (_beta(M, a, b) * _beta(M, c, d))


def kinv_by_quad(a, b, c, d):
    scale = special.betaln(a + 1, b + 1) + special.betaln(c + 1, d + 1)
    return less_by_quad(a + 1, b + 1, c + 1, d + 1) * math.exp(scale)


def best_by_quad(shapes):
    """One `quad` for each arm, over twelve of its standard deviations."""

    def chance(a, b, alphas, betas):
        mean, scale = a / (a + b), special.betaln(a, b)
        reach = 12 * math.sqrt(mean * (1 - mean) / (a + b + 1))

        def integrand(u):
            density = math.exp((a - 1) * math.log(u) + (b - 1) * math.log1p(-u) - scale)
            return density * math.prod(special.betainc(alphas, betas, u).tolist())

        ends = max(mean - reach, 0), min(mean + reach, 1)
        return integrate.quad(integrand, *ends, epsabs=0, epsrel=1e-11, full_output=True)[0]

    table = np.array(shapes, dtype=float)
    return [chance(*law, *np.delete(table, i, 0).T.copy()) for i, law in enumerate(shapes)]


def pmf_by(M, k, *parameters):
    r, a, b = map(M.number, parameters)
    scale = M.gamma(a + r) / (_beta(M, a, b) * M.gamma(r))
    k = k.tolist() if isinstance(k, np.ndarray) else k
    return _each(
        lambda k: (
            scale
            * M.gamma(r + k)
            * M.gamma(b + k)
            / (M.gamma(M.number(k + 1)) * M.gamma(a + b + r + k))
        ),
        k,
    )


def nb_pmf_by(M, k, *parameters):
    r, p = map(M.number, parameters)
    return M.gamma(r + k) / (M.gamma(r) * M.gamma(M.number(k + 1))) * p**r * (1 - p) ** k


def masses(first, size, r, a, b):
    """The probabilities of 0, 1, … failures, each from the last."""
    terms = [first]
    for k in range(size - 1):
        terms.append(terms[-1] * ((r + k) * (b + k) / ((a + b + r + k) * (k + 1))))
    return terms


def masses_by(M, size, *parameters):
    return masses(pmf_by(M, 0, *parameters), size, *map(M.number, parameters))


def masses_in_flint(size, r, *shapes):
    a, b = (fmpq(x.numerator, x.denominator) for x in shapes)
    return masses(math.prod((a + j) / (a + b + j) for j in range(r)), size, r, a, b)


def sums(terms):
    return list(accumulate(terms))


def sf_by(M, k, r, *shapes):
    """Fewer than r successes in k + r trials: r terms, for a whole r."""
    a, b = map(M.number, shapes)
    scale = _beta(M, a, b)

    def tail(k):
        terms = [_beta(M, a, b + k + r) / scale]
        for j in range(r - 1):
            terms.append(terms[-1] * (a + j) * (k + r - j) / ((b + (k + r - j - 1)) * (j + 1)))
        return sum(terms)

    return _each(tail, k.tolist() if isinstance(k, np.ndarray) else k)


def mgf_by(M, t, *parameters):
    r, a, b = map(M.number, parameters)
    return pmf_by(M, 0, *parameters) * M.hyp2f1(r, b, a + b + r, M.exp(M.number(t)))


def taylor_shift(values, last):
    """A binomial transform of the same integers as λ̂. Only the shift itself is timed."""
    counts = Counter(values)
    polynomial = fmpz_poly([(-1) ** (y - 1) * counts[y] for y in range(last, 0, -1)])
    seconds, _ = timed(lambda: polynomial(fmpz_poly([1, 1])), seconds=0.04)
    return Reported(seconds)


def beta_by_scipy(values):
    y, counts = np.unique(values, return_counts=True)

    def loss(logs):
        a, b = np.exp(logs)
        return counts @ (special.betaln(a, b) - special.betaln(a + 1, b + y - 1)) / len(values)

    return optimize.minimize(loss, [0, 0], method="L-BFGS-B")


def wasserstein_by_quad(first, second):
    def gap(u):
        return abs(special.betainc(*first, u) - special.betainc(*second, u))

    return integrate.quad(gap, 0, 1, epsabs=0, epsrel=1e-12, limit=200, full_output=True)[0]


def by_mixsqp(values):
    """The smallest geometric grid that comes within 0.1 of the best log-likelihood."""
    waits = xs.WaitingTimes(values)
    size, seconds, _ = fits.mixsqp(waits, float(waits.npmle().loglik), 0.1)[-1]
    return Reported(seconds, note=f"{size:.0f} points; within 0.1, and no proof")


def by_subs(formula, point):
    return term_by_term(formula.subs(point))


def survfit(path):
    fit = f"survival::survfit(survival::Surv(time, event) ~ group, read.csv('{path}'))"
    return shell("Rscript", "-e", f"summary({fit}, times = 1:8 / 4)")
