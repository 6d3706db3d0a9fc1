"""The incomplete Gamma functions and the standard families, against Arb."""

from fractions import Fraction
from itertools import accumulate

import numpy as np
from flint import arb

import exactstat as xs
from tests.differential.draws import chance, positive
from tests.reference import ball, middle, nearest_double
from tests.test_conformance import FAMILIES, density_of, ours

CONTINUOUS = ["beta", "gamma", "chi2", "norm", "t", "f"]


def _beta_tails(a, b, x, y):
    """From the nearer end, as Arb can take minutes from the other."""
    if x > 0.5:
        return _beta_tails(b, a, y, x)[::-1]
    lower = x.beta_lower(a, b, regularized=True)
    return lower, 1 - lower


def tails(name, x, *shapes):
    """P(X <= x) and P(X > x)."""
    if name in ("gamma", "chi2"):
        a, x = (shapes[0], x) if name == "gamma" else (shapes[0] / 2, x / 2)
        return x.gamma_lower(a, regularized=1), x.gamma_upper(a, regularized=1)
    if name == "beta":
        return _beta_tails(*shapes, x, 1 - x)
    if name == "f":
        m, n = shapes
        return _beta_tails(m / 2, n / 2, m * x / (m * x + n), n / (m * x + n))
    return FAMILIES[name].cdf(x, *shapes), FAMILIES[name].cdf(-x, *shapes)


def _continuous_law(rng, low, high):
    name = rng.choice(CONTINUOUS)
    given = [positive(rng, low, high) for _ in FAMILIES[name].parameters[0]]
    return name, ours(name, given), list(map(ball, given))


def _probabilities(law, x, density, lower, upper):
    truths = {density_of(law).__name__: density, "cdf": lower, "sf": upper}
    logs = {"cdf": (-upper).log1p() if upper < 0.5 else lower.log()}
    logs["sf"] = (-lower).log1p() if lower < 0.5 else upper.log()
    for method, truth in truths.items():
        yield (law, method, x), getattr(law, method)(x), truth
        yield (
            (law, "log", method, x),
            getattr(law, f"log{method}")(x),
            logs.get(method, truth.log()),
        )


def incomplete_gamma(rng):
    a = positive(rng, -200, 12)
    near = abs(a + Fraction(rng.gauss(0, 5)) * Fraction(float(a + 1) ** 0.5))
    x = rng.choice([near, positive(rng, -200, 200), positive(rng, 0, 9)])
    for name, truth in (("lowergamma", arb.gamma_lower), ("uppergamma", arb.gamma_upper)):
        yield (name, a, x), xs.evaluate(f"{name}(a, x)", a=a, x=x), truth(ball(x), ball(a))


def continuous(rng):
    name, law, shapes = _continuous_law(rng, -60, 12)
    x = chance(rng) if name == "beta" else positive(rng, -100, 100)
    x *= rng.choice([-1, 1]) if name in ("norm", "t") else 1
    density = FAMILIES[name].density(ball(x), *shapes)
    yield from _probabilities(law, x, density, *tails(name, ball(x), *shapes))


def continuous_quantiles(rng):
    """Arb's interval Newton method, from our own digits, encloses the root or fails to."""
    name, law, shapes = _continuous_law(rng, -4, 10)
    q, upper = min(odds := chance(rng), 1 - odds) * Fraction(99, 100), rng.random() < 0.5
    method = law.isf if upper else law.ppf
    x = arb(method(q).digits(390)).mid()
    around = x * arb(1, arb(10) ** -385)
    step = (tails(name, x, *shapes)[upper] - ball(q)) / FAMILIES[name].density(around, *shapes)
    root = x + step if upper else x - step
    assert not root.is_finite() or around.overlaps(root)
    yield (law, upper, q), method(q), root if around.contains(root) else arb.nan()


def _discrete_law(rng):
    """A family's name and parameters, and the first and last points that count."""
    n, name = int(2 ** rng.uniform(0, 9)), rng.choice(["binom", "betabinom", "hypergeom"])
    if rng.random() < 0.5:
        r = positive(rng, -40, 40)
        choices = {"poisson": [positive(rng, -60, 9)], "nb2": [positive(rng, -60, 9), r]}
        name, given = rng.choice([*choices.items(), ("nb_logit", [r, positive(rng, -9, 5) - 3])])
        return name, given, 0, n
    if name == "hypergeom":
        marked, drawn = rng.randint(1, n), rng.randint(1, n)
        return name, [n + 1, marked, drawn], max(marked + drawn - n - 1, 0), min(marked, drawn)
    return name, [n, chance(rng)] if name == "binom" else [n, positive(rng), positive(rng)], 0, n


def _masses(name, given, low, high):
    shapes = list(map(ball, given))
    return [FAMILIES[name].density(arb(k), *shapes) for k in range(low, high + 1)]


def discrete(rng):
    name, given, low, high = _discrete_law(rng)
    law, k = ours(name, given), rng.randrange(low, high)
    masses = _masses(name, given, low, k)
    lower = sum(masses)
    yield from _probabilities(law, k, masses[-1], lower, 1 - lower)
    if masses[-1] > arb(2) ** -1000:
        q = middle(lower - masses[-1] * rng.choice([1e-30, 0.5, 1 - 1e-15]))
        if lower - masses[-1] < ball(q) < lower:
            yield (law, "ppf", q), law.ppf(q), Fraction(k)


def arrays(rng):
    """The doubles of a whole array, which take other routes than single ones."""
    method = rng.choice(["density", "cdf", "sf"])
    if rng.random() < 0.5:
        name, given, low, high = _discrete_law(rng)
        law, at, truths = (
            ours(name, given),
            np.arange(low, high),
            _masses(name, given, low, high - 1),
        )
        if method != "density":
            truths = [x if method == "cdf" else 1 - x for x in accumulate(truths)]
    else:
        name, law, shapes = _continuous_law(rng, -3, 9)
        ends = law.ppf([10 ** -rng.uniform(1, 30), 1 - Fraction(10 ** -rng.uniform(1, 30))])
        at = np.linspace(*ends.floats(), 122)[1:-1]
        points = [ball(Fraction(repr(x))) for x in at.tolist()]
        truths = [
            FAMILIES[name].density(x, *shapes)
            if method == "density"
            else tails(name, x, *shapes)[method == "sf"]
            for x in points[:: rng.choice([5, 7])]
        ]
    function = density_of(law) if method == "density" else getattr(law, method)
    stride = 1 if len(truths) == len(at) else -(-len(at) // len(truths))
    for x, found, truth in zip(at[::stride], function(at).floats()[::stride], truths, strict=True):
        # A short fraction may lie on a tie, which Arb cannot settle.
        if truth.rel_accuracy_bits() > 200:
            sides = [(truth.mid() * (1 + sign * arb(2) ** -150)).mid() for sign in (-1, 1)]
            assert found in map(nearest_double, sides), (law, method, x)
    yield (law, method), function(at[0]), truths[0]
