"""The families for `evaluate`."""

from fractions import Fraction
from math import comb, factorial

from flint import arb, ctx

import exactstat as xs
from tests.differential.draws import chance, positive
from tests.reference import ball, beta_ball, rising

# For arguments that are positive and modest.
FUNCTIONS = {
    "({0} + {1})": lambda x, y: x + y,
    "abs({0} - {1})": lambda x, y: abs(x - y),
    "({0} * {1})": lambda x, y: x * y,
    "({0} / {1})": lambda x, y: x / y,
    "({0})^(-{1})": lambda x, y: x**-y,
    "sqrt({0})": lambda x, _: x.sqrt(),
    "exp({0})": lambda x, _: x.exp(),
    "log(1 + {0})": lambda x, _: x.log1p(),
    "gamma({0})": lambda x, _: x.gamma(),
    "abs(1 / gamma(-{0}))": lambda x, _: abs((-x).rgamma()),
    "abs(loggamma({0}))": lambda x, _: abs(x.lgamma()),
    "beta({0}, {1})": beta_ball,
    "rf({0}, {1})": lambda x, y: (x + y).gamma() / x.gamma(),
    "binomial({0} + {1}, {1})": lambda x, y: 1 / ((x + y + 1) * beta_ball(x + 1, y + 1)),
}


def expressions(rng):
    values = {name: positive(rng, -40, 10) for name in "xyz"}
    pool = [("pi", arb.pi()), *[(name, ball(x)) for name, x in values.items()]]
    for _ in range(6):
        ((a, x), (b, y)), form = rng.sample(pool, 2), rng.choice(list(FUNCTIONS))
        text, truth = form.format(a, b), FUNCTIONS[form](x, y)
        if truth > 0 and truth.rel_accuracy_bits() > 400:
            yield (text, values), xs.evaluate(text, **values), truth
            if 1e-30 < truth < 1e4:
                pool.append((text, truth))


def arrays(rng):
    """The same formulas at 12 points, whose doubles are worked out together."""
    values = {name: [float(positive(rng, -40, 10)) for _ in range(12)] for name in "xyz"}
    pool = [("pi", [arb.pi()] * 12), *[(name, list(map(arb, x))) for name, x in values.items()]]
    for _ in range(4):
        (a, x), (b, y) = rng.sample(pool, 2)
        form = rng.choice([form for form in FUNCTIONS if "abs" not in form])
        text = form.format(a, b)
        with ctx.workprec(500):
            truths = list(map(FUNCTIONS[form], x, y))
        if not all(1e-300 < t < 1e300 and t.rel_accuracy_bits() > 300 for t in truths):
            continue
        table = xs.evaluate(f"x * {text}", **values)
        for i, (value, double) in enumerate(zip(table, table.floats(), strict=True)):
            yield (text, values, i), value, values["x"][i] * truths[i]
            assert double == float(value)
        if all(truth < 1e4 for truth in truths):
            pool.append((text, truths))


# The factors of a term, among them some that vanish or change sign inside the range.
FACTORS = {
    "(-1)^k": lambda k, n, x: (-1) ** k,
    "x^k": lambda k, n, x: x**k,
    "binomial(n, k)": lambda k, n, x: comb(n, k),
    "binomial(2*k, n)": lambda k, n, x: comb(2 * k, n),
    "binomial(-x, k)": lambda k, n, x: (-1) ** k * rising(x, k) / factorial(k),
    "binomial(n - k, 3)": lambda k, n, x: rising(n - k - 2, 3) / 6,
    "(1/factorial(n - k))": lambda k, n, x: Fraction(k <= n, factorial(abs(n - k))),
    "rf(x, k)": lambda k, n, x: rising(x, k),
    "rf(k - n, 2)": lambda k, n, x: (k - n) * (k - n + 1),
    "ff(n, k)": lambda k, n, x: rising(n - k + 1, k),
    "(2*k - n)": lambda k, n, x: 2 * k - n,
    "(1/(2*k - 2*n + 1))": lambda k, n, x: Fraction(1, 2 * k - 2 * n + 1),
    "(k^2 + x)": lambda k, n, x: k**2 + x,
    "beta(x, k + 1)": lambda k, n, x: factorial(k) / rising(x, k + 1),
}


def finite_sums(rng):
    factors = rng.choices(list(FACTORS), k=rng.randint(1, 4))
    n, x, first = rng.randint(0, 40), positive(rng, -30, 30), rng.randint(0, 5)
    last, truth = first + rng.randint(-1, 50), Fraction(0)
    for k in range(first, last + 1):
        term = Fraction(1)
        for factor in factors:
            term *= FACTORS[factor](k, n, x)
        truth += term
    text = f"Sum({' * '.join(factors)}, (k, {first}, {last}))"
    yield (text, n, x), xs.evaluate(text, n=n, x=x), truth


def series(rng):
    def parameter():
        x = positive(rng, -20, 4)
        return x if x.denominator == 1 else x * rng.choice([1, 1, -1])

    lower = [parameter() for _ in range(rng.randint(0, 3))]
    upper = [parameter() for _ in range(rng.randint(0, len(lower) + 1))]
    z = rng.choice([1, -1]) * (
        chance(rng) / 2 if len(upper) > len(lower) else positive(rng, -20, 6)
    )
    with ctx.workprec(700):
        truth = ball(z).hypgeom([*map(ball, upper)], [*map(ball, lower)])
    text = f"hyper([{', '.join(map(str, upper))}], [{', '.join(map(str, lower))}], z)"
    yield (text, z), xs.evaluate(text, z=z), truth
