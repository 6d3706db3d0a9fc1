"""The arguments of the jobs. Each function draws those of size n, and its name describes them."""

import math
from fractions import Fraction

import numpy as np
import sympy

import exactstat as xs
from benchmarks import cells, orders
from benchmarks.formulas import ALTERNATING


def _generator(rng):
    return np.random.default_rng(rng.getrandbits(32))


def _exponents(values):
    return dict(zip("abcd", values, strict=True))


def nothing(rng, n):
    return {}


def whole_exponents(rng, n):
    return _exponents(n + round(rng.uniform(-1, 1) * math.sqrt(n)) for _ in range(4))


def float_exponents(rng, n):
    return _exponents(n + rng.uniform(-1, 1) * math.sqrt(n) for _ in range(4))


def lopsided_exponents(rng, n):
    return _exponents(size * rng.uniform(0.9, 1.1) for size in (40, n, 50, n))


def tiny_shapes(rng, n):
    return _exponents(rng.uniform(1, 9) / n - 1 for _ in range(4))


def half_integers(rng, n):
    return _exponents(x + Fraction(1, 2) for x in whole_exponents(rng, n).values())


def arrays_of_exponents(rng, n):
    return _exponents(_generator(rng).uniform(1, 50, (4, n)))


def symbols(rng, n):
    return {name: sympy.Symbol(name, positive=True) for name in [*"abcdrk", "alpha", "beta"]}


def sums_of_n_terms(rng, n):
    point = {**whole_exponents(rng, n), "b": n}
    return {"point": point, "alternating": ALTERNATING, "x": rng.uniform(-50, -1)}


def random_cases(rng, n):
    return {"seed": rng.randrange(10**6), "points": [(rng.uniform(-9, 9),) for _ in range(n)]}


def _arms(shapes):
    laws = [xs.Beta(*pair) for pair in shapes]
    chain = [(i, i + 1) for i in range(len(laws) - 1)]
    return {"shapes": shapes, "laws": laws, "chain": chain}


def _trial(rng, arms, trials, rate, prior):
    error = math.sqrt(trials * rate * (1 - rate))
    hits = [max(round(trials * rate + rng.uniform(-2, 2) * error), 0) for _ in range(arms)]
    counts = " ".join(f"{k}/{trials}" for k in hits)
    return {**_arms([(k + prior, trials - k + prior) for k in hits]), "counts": counts}


def four_arms_of_n_trials(rng, n):
    return _trial(rng, 4, n, 0.1, 1)


def four_arms_with_a_float_prior(rng, n):
    return _trial(rng, 4, n, 0.3, rng.uniform(0.3, 0.7))


def four_arms_with_rare_events(rng, n):
    return _trial(rng, 4, n, 20 / n, 0.5)


def n_arms(rng, n):
    return _trial(rng, n, orders.TRIALS, 0.05, 1)


def three_arms_with_tiny_shapes(rng, n):
    return _arms([(rng.uniform(1, 9) / n, rng.uniform(1, 9) / n) for _ in range(3)])


def _bnb(r, alpha, beta, k, **more):
    """`d()` is a new law each time, so that no call gains from the last."""

    def d():
        return xs.MNB(r, xs.Beta(alpha, beta), "failures")

    return {"r": r, "alpha": alpha, "beta": beta, "k": k, "d": d, **more}


def _floats(rng):
    return rng.randint(2, 6), rng.uniform(4.5, 6), rng.uniform(2, 9)


def _short(rng):
    return (
        rng.randint(2, 6),
        Fraction(rng.randrange(32, 46, 7), 7),
        Fraction(rng.randrange(7, 27, 3), 3),
    )


def float_shapes(rng, n):
    return _bnb(*_floats(rng), n, theta=rng.uniform(0.2, 0.8), p=rng.uniform(1, 2) / (n + 2))


def rational_shapes(rng, n):
    return _bnb(*_short(rng), n)


def real_r(rng, n):
    return _bnb(rng.uniform(2, 6), *_floats(rng)[1:], n, p=rng.uniform(1, 2) / (n + 2))


def heavy_tail(rng, n):
    return _bnb(rng.randint(2, 6), rng.uniform(0.9, 1.1), rng.uniform(2, 9), n, q=1 - 1 / n)


def tiny_mixing_shapes(rng, n):
    return _bnb(2, rng.uniform(1, 9) * 1e-6, rng.uniform(1, 9) * 1e-6, n)


def lopsided_mixing_shapes(rng, n):
    return _bnb(3, rng.uniform(20, 30), n * rng.uniform(1, 2), n // 5)


def dense_array(rng, n):
    return _bnb(*_floats(rng), np.arange(n), p=rng.uniform(3, 6) / n)


def dense_array_with_rational_shapes(rng, n):
    return _bnb(*_short(rng), np.arange(n))


def sparse_unsorted_array(rng, n):
    return _bnb(*_floats(rng), (10 ** _generator(rng).uniform(0, 7, n)).astype(int))


def unsorted_draws(rng, n):
    (r, alpha, beta), draws = _floats(rng), _generator(rng)
    k = draws.negative_binomial(r, draws.beta(alpha, beta, n))
    return _bnb(r, alpha, beta, k, q=draws.random(n))


def other_laws(rng, n):
    u, power = sympy.Symbol("u"), rng.randint(2, 5)
    return {
        "atoms": {Fraction(rng.randrange(1, 1000), 1000): rng.randint(1, 9) for _ in range(10)},
        "density": (power + 1) * u**power / 2 + sympy.Rational(1, 2),
        "moment": lambda k: Fraction(power, k + power),
    }


def two_pairs_of_shapes(rng, n):
    first, second = ([n * rng.uniform(1, 1.5) for _ in range(2)] for _ in range(2))
    atoms = {rng.uniform(0.2, 1) / n**i: rng.random() for i in (0, 0.5, 1)}
    return {"first": first, "second": second, "atoms": atoms}


def laws_that_cross(rng, n):
    first = [n * rng.uniform(1, 1.5) for _ in range(2)]
    return {"first": first, "second": [x * rng.uniform(2, 2.5) for x in first]}


def _waits(values, events=None):
    table = {"value": values} if events is None else {"value": values, "event": events}
    return {"values": values, "events": events, "table": table}


def dense_waits(rng, n):
    return _waits([rng.randint(1, n) for _ in range(n)])


def heavy_tailed_waits(rng, n):
    draws = _generator(rng)
    return _waits(draws.geometric(draws.beta(0.8, 2, n).clip(1e-12)))


def light_tailed_waits(rng, n):
    draws = _generator(rng)
    return _waits(draws.geometric(draws.beta(2, 3, n)))


def censored_waits(rng, n):
    values, ends = light_tailed_waits(rng, n)["values"], _generator(rng).integers(1, 60, n)
    return _waits(np.minimum(values, ends), (values <= ends).astype(int))


def two_groups(rng, n):
    times, groups, events = cells.trial(_generator(rng), "constant", 1.5, n // 2)
    table = {"time": times, "group": groups, "event": events.astype(int)}
    data = times, groups, "0 < 1", events
    return {"times": times, "groups": groups, "events": events, "table": table, "data": data}


def four_groups_in_whole_days(rng, n):
    draws, groups = _generator(rng), np.arange(n) % 4
    lives, ends = draws.exponential(300 + 40 * groups), draws.uniform(0, 1500, n)
    return {"data": (np.ceil(np.minimum(lives, ends)), groups, "0 < 1 < 2 < 3", lives <= ends)}


def n_cells(rng, n):
    weights = {group: [rng.randint(1, 5) for _ in range(n)] for group in "ab"}
    rising = [Fraction(2 * i, n * (n + 1)) for i in range(1, n + 1)]
    return {"weights": weights, "point": {"a": rising[::-1], "b": rising}}
