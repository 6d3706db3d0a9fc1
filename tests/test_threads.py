"""Eight threads, at different precisions and in hostile contexts, get a calm thread's answers."""

import decimal
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import gmpy2
import mpmath
import numpy as np
import sympy
from sympy.abc import u

import exactstat as xs

DIGITS = [3, 6, 9, 13, 17, 24, 31, 40]


def jobs():
    """Functions of the digits. Their objects are shared, and so are the caches inside them."""
    arms = [xs.Beta(41.5, 961.5), xs.Beta(56.5, 946.5), xs.Beta(50.5, 952.5)]
    d = xs.MNB(2.5, xs.Mixture([(1, xs.Beta(5.3, 3.1)), (2, xs.PointMass(0.3))]), "failures")
    step = xs.Density(sympy.Piecewise((2, u > sympy.S.Half), (0, True)))
    moments = xs.MNB(2, xs.Moments(lambda k: xs.Value(2) / (k + 2)))
    w = xs.WaitingTimes([1, 2, 3, 5, 9, 30], counts=[40, 20, 9, 7, 4, 2])
    law = xs.RestrictedDirichlet({"a": [1.5, 0.3, 2], "b": [1, 0.7, 2.5]}, "a < b")
    fit = xs.ordered_survival([1.5, 2, 3.1, 4, 5, 7.7], list("aabbab"), "a < b", [1, 1, 0, 1, 1, 1])
    values = {
        "arithmetic": (xs.Value(sympy.pi).sqrt() + 0.1).log() ** 0.3,
        "kinv": xs.kinv(0.3, 10.2, 5.7, 1.1),
        "kinv by mpmath": xs.kinv(0.3, 10.2, 5.7, 1.1, method="mpmath"),
        "prob_less": xs.prob_less(*arms[:2]),
        "prob_best": xs.prob_best(arms),
        "prob_ordered": xs.prob_ordered(arms, "0 < 2 < 1"),
        "Beta": arms[0].cdf(0.05),
        "pmf": d.pmf(range(60)),
        "sparse": d.logpmf([k**5 for k in range(200)]),
        "logsf": d.logsf(range(60)),
        "ppf": d.ppf(np.linspace(0.01, 0.99, 12)),
        "mgf": d.mgf(-0.2),
        "skewness": d.skewness(),
        "Density": xs.MNB(2, step).var(),
        "Moments": moments.sf(range(2, 20)),
        "stderr": w.mixing_moment_stderr([2, 5]),
        "hellinger": xs.hellinger(xs.MNB(1, xs.Beta(2, 3)), xs.MNB(1, xs.PointMass(0.6))),
        "wasserstein": xs.wasserstein(xs.Beta(2.2, 2), xs.PointMass(0.3)),
        "dirichlet": law.var("a"),
        "pointwise": xs.pointwise_cdf([1, 2.5], [3], 2, ((0.5, 0.3), (1.5, 1)))[0],
        "survival": fit.survival("a", [1, 2.2, 5]),
        "bayes factor": fit.bayes_factor(),
    }

    def shown(x):
        doubles = x.floats().tolist() if isinstance(x, xs.Values) else (float(x), f"{x:.7e}")
        return doubles, repr(x)

    result = {name: lambda n, x=x: (*shown(x), x.digits(n)) for name, x in values.items()}
    return result | {
        "reading": lambda n: [
            xs.Value(x).digits(n) for x in (0.1, "0.1234567", decimal.Decimal("1.234567e-50"))
        ],
        "npmle": lambda n: ((best := w.npmle()).loglik.digits(n), best.gap, repr(best)),
        "fit_beta": lambda n: ((best := w.fit_beta()).loglik.digits(n), best.stderr),
        "interval": lambda n: w.mixing_moment_interval(2, f"0.{n}"),
        "credible interval": lambda n: fit.interval("a", 1 + n % 5),
        "rvs": lambda n: (d.rvs(5, rng=n).tolist(), law.rvs(2, rng=n)["a"].tolist()),
        "check_moments": lambda n: repr(xs.check_moments([1, "1/2", "1/5"]).witness),
        "latex": lambda n: xs.kinv(0.5, 1.5, 2.5, n).latex(),
        "pickle": lambda n: pickle.loads(pickle.dumps(values["kinv"])).digits(n),
    }


def contexts():
    return repr(gmpy2.get_context()), repr(decimal.getcontext()), np.geterr(), mpmath.mp.prec


@contextmanager
def hostile(n):
    """Little precision, little range, and a trap on any rounding."""
    signals = ["underflow", "overflow", "inexact", "invalid", "erange", "divzero"]
    traps = {f"trap_{name}": True for name in signals}
    with (
        gmpy2.context(precision=2 + n // 10, round=gmpy2.RoundUp, emin=-9, emax=9, **traps),
        decimal.localcontext(
            decimal.Context(1, Emin=-2, Emax=2, traps=list(decimal.Context().traps))
        ),
        np.errstate(all="raise"),
    ):
        before = contexts()
        yield
        assert contexts() == before


def in_eight_threads():
    mpmath.mp.prec = 4
    work, barrier = jobs(), threading.Barrier(len(DIGITS))

    def answers(n):
        found = {}
        with hostile(n):
            for name, job in work.items():
                barrier.wait()
                try:
                    found[name] = job(n)
                except Exception as error:
                    found[name] = repr(error)
        return found

    sys.setswitchinterval(1e-4)
    with ThreadPoolExecutor(len(DIGITS)) as pool:
        return list(pool.map(answers, DIGITS))


def test_eight_hostile_threads_agree_with_a_calm_one():
    # A new process, so that the threads also race to fill each cache and to import each module.
    command = [sys.executable, "-m", "tests.test_threads"]
    child = subprocess.run(command, capture_output=True, cwd=Path(__file__).parent.parent)
    assert child.returncode == 0, child.stderr.decode()
    work = jobs()
    wrong = {
        name: (n, answer)
        for n, answers in zip(DIGITS, pickle.loads(child.stdout), strict=True)
        for name, answer in answers.items()
        if answer != work[name](n)
    }
    assert not wrong, wrong


if __name__ == "__main__":
    pickle.dump(in_eight_threads(), sys.stdout.buffer)
