"""Hellinger's distance beside SciPy and mpmath."""

import math
from functools import partial

import mpmath
import numpy as np
from scipy import integrate, special

import exactstat as xs
from benchmarks.harness import Row, right_digits, timed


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


def rows(rng, quick):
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
