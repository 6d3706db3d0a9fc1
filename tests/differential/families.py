"""Each family draws one case, extremes above all, and yields (label, our Value, the truth)."""

import operator
from fractions import Fraction
from itertools import accumulate
from math import comb

import numpy as np
import sympy
from flint import acb, arb, ctx

import exactstat as xs
from tests.differential import derivatives, formulas, mixing, narrow, orders, special, standard
from tests.differential.draws import chance, positive
from tests.mnb.test_waiting import feller_by_differences, moment_by_sum, shares
from tests.reference import ball, beta_ball, cdf_ball, kinv_ball, kinv_fraction, middle


def arithmetic(rng):
    pool = [
        (xs.Value(x), ball(x)) for x in (positive(rng, -1000, 1000), -positive(rng), chance(rng))
    ]
    pool.append((xs.Value(sympy.pi), arb.pi()))
    shape = positive(rng, -10, 10)
    pool.append(
        (
            xs.Beta(shape, "1/3").moment("1/7"),
            beta_ball(ball(shape + Fraction(1, 7)), ball("1/3"))
            / beta_ball(ball(shape), ball("1/3")),
        )
    )
    for _ in range(8):
        (a, x), (b, y) = rng.sample(pool, 2)
        step = rng.choice(["add", "sub", "mul", "truediv", "pow", "log", "exp", "sqrt"])
        if step in ("log", "sqrt"):
            pair = getattr(abs(a), step)(), getattr(abs(x), step)()
        elif step in ("exp", "pow") and not (abs(x) < 1e9 and abs(y) < 1e9):
            continue
        elif step == "exp":
            pair = a.exp(), x.exp()
        elif step == "pow":
            pair = abs(a) ** b, abs(x) ** y
        else:
            pair = getattr(operator, step)(a, b), getattr(operator, step)(x, y)
        if pair[1].rel_accuracy_bits() > 400 and pair[1] != 0:
            pool.append(pair)
            yield step, *pair


def kinv_anywhere(rng):
    beta, gamma = (positive(rng, -60, 4) * rng.choice([1, 1, -1]) for _ in "bc")
    alpha, delta = (positive(rng, -60, 4) - min(x, 0) for x in (gamma, beta))
    point = alpha - 1, beta - 1, gamma - 1, delta - 1
    # Taylor series at 1/2, cut where the rest is far below this.
    truth = kinv_ball(*point, bits=400) * arb(1, 2.0**-300)
    for method in ("auto", "mpmath", "series"):
        yield (point, method), xs.kinv(*point, method=method), truth


def kinv_whole(rng):
    point = [int(2 ** rng.uniform(0, 7.5)) - 1 for _ in range(4)]
    truth = kinv_fraction(*point)
    for method in ("auto", "alternating", "positive"):
        yield (point, method), xs.kinv(*point, method=method), truth


def kinv_lopsided(rng):
    """With a whole γ the truth is a finite sum, whatever the size of the other shapes."""
    alpha, beta, delta = (positive(rng, -60, rng.choice([12, 60])) for _ in "abd")
    gamma = int(2 ** rng.uniform(0, 8))
    a, b, d = map(ball, (alpha, beta, delta))
    ratios = [(a + i) * (d + i) / ((i + 1) * (a + b + d + i)) for i in range(gamma - 1)]
    p = sum(accumulate(ratios, operator.mul, initial=beta_ball(a, b + d) / beta_ball(a, b)))
    shapes = alpha, beta, gamma, delta
    value = xs.prob_less(xs.Beta(alpha, beta), xs.Beta(gamma, delta))
    yield shapes, value, p
    yield (shapes, "1 - p"), 1 - value, 1 - p
    yield (shapes, "log"), value.log(), p.log()
    method = rng.choice(["auto", "mpmath", "series"])
    truth = p * beta_ball(a, b) * beta_ball(arb(gamma), d)
    yield (shapes, method), xs.kinv(*(x - 1 for x in shapes), method=method), truth


def _distribution(rng, r):
    """An MNB that counts failures, with its pmf and the joint moments of its law in Arb."""
    parts = [
        (
            positive(rng, -40, 0),
            (positive(rng), positive(rng)) if rng.random() < 0.6 else (chance(rng),),
        )
        for _ in range(rng.choice([1, 1, 1, 2, 3]))
    ]
    laws = [(w, xs.Beta(*shapes) if shapes[1:] else xs.PointMass(*shapes)) for w, shapes in parts]

    def of_part(j, k, a, b=None):
        if b is None:
            return ball(a) ** ball(j) * ball(1 - a) ** k
        return beta_ball(ball(a + j), ball(b + k)) / beta_ball(ball(a), ball(b))

    def joint(j, k):
        total = sum(weight for weight, _ in parts)
        return sum(ball(weight / total) * of_part(j, k, *shapes) for weight, shapes in parts)

    def pmf(k):
        return joint(r, k) / (ball(r + k) * beta_ball(ball(r), arb(k + 1)))

    return xs.MNB(r, laws[0][1] if len(laws) == 1 else xs.Mixture(laws), "failures"), pmf, joint


def mnb_points(rng):
    d, pmf, _ = _distribution(rng, positive(rng))
    for _ in range(3):
        k = int(2 ** rng.uniform(0, rng.choice([5, 100]))) - 1
        truth = pmf(k)
        yield (d, k), d.pmf(k), truth
        yield (d, k, "log"), d.logpmf(k), truth.log()


def _tails(d, k, cdf, sf):
    for name, truth in (("cdf", cdf), ("sf", sf), ("logcdf", cdf.log()), ("logsf", sf.log())):
        yield (d, name, k), getattr(d, name)(k), truth


def _sf(joint, r, k):
    """For a whole r, P(Y > y) is the chance of fewer than r successes in y trials."""
    return sum(comb(k + r, j) * joint(j, k + r - j) for j in range(r))


def mnb_far_tails(rng):
    r, k = rng.randint(1, 6), int(2 ** rng.uniform(0, rng.choice([12, 200])))
    d, _, joint = _distribution(rng, r)
    sf = _sf(joint, r, k)
    yield from _tails(d, k, 1 - sf, sf)


def mnb_tables(rng):
    d, pmf, _ = _distribution(rng, positive(rng))
    masses = [pmf(k) for k in range(rng.randint(5, 40))]
    sums, ks = list(accumulate(masses)), range(rng.randint(0, 4), len(masses))
    name, logarithm = rng.choice(["pmf", "cdf", "sf"]), rng.choice(["", "log"])
    truths = {"pmf": masses, "cdf": sums, "sf": [1 - s for s in sums]}[name]
    table = getattr(d, logarithm + name)(ks)
    n = rng.randint(1, 40)
    assert table.digits(n) == [getattr(d, logarithm + name)(k).digits(n) for k in ks]
    for k, value, double in zip(ks, table, table.floats(), strict=True):
        assert double == float(value)
        yield (d, logarithm + name, k), value, truths[k].log() if logarithm else truths[k]
    k = rng.choice(ks)
    yield from _tails(d, k, sums[k], 1 - sums[k])
    if sums[0] < ball(0.5) < sums[-1]:
        median = next(k for k, s in enumerate(sums) if not s < ball(0.5))
        if sums[median] > ball(0.5):
            yield (d, "median"), d.ppf(0.5), Fraction(median)


def mnb_sparse(rng):
    """Scattered positions take Stirling's series in doubles."""
    d, pmf, _ = _distribution(rng, positive(rng, -20, 20))
    top, name = rng.choice([12, 30, 55]), rng.choice(["pmf", "logpmf"])
    ks = [int(2 ** rng.uniform(0, top)) - 1 for _ in range(200)]
    table = getattr(d, name)(np.array(ks))
    for k, value, double in rng.sample(list(zip(ks, table, table.floats(), strict=True)), 12):
        yield (d, name, k), value, pmf(k) if name == "pmf" else pmf(k).log()
        assert double == float(value)


def mnb_sparse_tails(rng):
    r, top = rng.choice([1, 2, 3, 9]), rng.choice([12, 30, 55])
    d, _, joint = _distribution(rng, r)
    ks, name = [int(2 ** rng.uniform(0, top)) - 1 for _ in range(40)], rng.choice(["cdf", "sf"])
    table = getattr(d, name)(np.array(ks))
    for k, value, double in rng.sample(list(zip(ks, table, table.floats(), strict=True)), 8):
        sf = _sf(joint, r, k)
        yield (d, name, k), value, sf if name == "sf" else 1 - sf
        assert double == float(value)


def mnb_quantiles(rng):
    """The level is put between two neighbouring tails, so its quantile is known."""
    r = rng.randint(1, 4)
    d, _, joint = _distribution(rng, r)
    ks = [int(2 ** rng.uniform(0, rng.choice([6, 12, 80]))) for _ in range(3)]
    known = []
    for k in ks:
        before, at = (_sf(joint, r, n) for n in (k - 1, k))
        level = at + (before - at) * ball(chance(rng))
        if level > arb(2) ** -5000 and at < (level := level.mid()) < before:
            known.append((k, middle(level)))
    for k, level in known:
        yield (d, "isf", level), d.isf(level), Fraction(k)
    for (k, level), value in zip(known, d.ppf([1 - level for _, level in known]), strict=True):
        yield (d, "ppf", 1 - level), value, Fraction(k)


def beta_cdf(rng):
    a, b, x = positive(rng, -60, 9), positive(rng, -60, 9), chance(rng)
    value = xs.Beta(a, b).cdf(x)
    if x * (a + b) > a:
        a, b, x, value = b, a, 1 - x, 1 - value
    # Arb's incomplete Beta function is slow at the run's own precision.
    with ctx.workprec(700):
        truth = cdf_ball(a, b, x)
    yield (a, b, x), value, truth
    yield (a, b, x, "rest"), 1 - value, 1 - truth


def beta_cdf_arrays(rng):
    a, b = positive(rng, -60, 9), positive(rng, -60, 9)
    thetas = [rng.choice([rng.random(), float(chance(rng))]) for _ in range(150)]
    table = xs.Beta(a, b).cdf(thetas)
    for x, value, double in rng.sample(list(zip(thetas, table, table.floats(), strict=True)), 9):
        yield (a, b, x), value, _beta_tails(a, b, Fraction(repr(x)))[0]
        assert double == float(value)


def _beta_tails(a, b, x):
    """Both tails, from the one that is the smaller."""
    with ctx.workprec(700):
        if x * (a + b) > a:
            return 1 - (sf := cdf_ball(b, a, 1 - x)), sf
        return (cdf := cdf_ball(a, b, x)), 1 - cdf


def _beta_functions(a, b, x):
    cdf, sf = _beta_tails(a, b, x)
    pdf = ball(x) ** ball(a - 1) * ball(1 - x) ** ball(b - 1) / beta_ball(ball(a), ball(b))
    logcdf, logsf = ((-q).log1p() if q < p else p.log() for p, q in ((cdf, sf), (sf, cdf)))
    return {"pdf": pdf, "logpdf": pdf.log(), "sf": sf, "logcdf": logcdf, "logsf": logsf}


def beta_points(rng):
    a, b, x = positive(rng, -60, 9), positive(rng, -60, 9), chance(rng)
    for name, truth in _beta_functions(a, b, x).items():
        yield (a, b, name, x), getattr(xs.Beta(a, b), name)(x), truth


def beta_arrays(rng):
    a, b = positive(rng, -60, 9), positive(rng, -60, 9)
    name = rng.choice(["pdf", "sf", "logcdf", "logsf"])
    points = [rng.choice([rng.random(), float(chance(rng))]) for _ in range(150)]
    points = [x for x in points if x < 1]
    table = getattr(xs.Beta(a, b), name)(points)
    for x, value, double in rng.sample(list(zip(points, table, table.floats(), strict=True)), 9):
        yield (a, b, name, x), value, _beta_functions(a, b, Fraction(repr(x)))[name]
        assert repr(float(double)) == repr(float(value))


def beta_quantiles(rng):
    """The level is a tail at a known point, cut so finely that its quantile is next to that."""
    a, b, x = positive(rng, -8, 9), positive(rng, -8, 9), chance(rng) * Fraction(3**200 - 1, 3**200)
    cdf, sf = _beta_tails(a, b, x)
    name, tail = ("ppf", cdf) if cdf < sf else ("isf", sf)
    if tail > arb(2) ** -5000:
        level = middle(tail)
        # Half the density at x bounds that over so short a step.
        step = 2 * abs(tail - ball(level)) / _beta_functions(a, b, x)["pdf"]
        if step < ball(min(x, 1 - x)) * 2.0**-200:
            value, truth = getattr(xs.Beta(a, b), name)(level), arb(ball(x), step.upper())
            yield (a, b, name, level), value, truth
            yield (a, b, name, level, "rest"), 1 - value, 1 - truth


def polygamma(rng):
    n = rng.choice([0, 0, 1, 2, rng.randint(3, 60)])
    x = rng.choice([positive(rng, -200, 200), -positive(rng, -60, 10)])
    if x > 0 or x.denominator > 1:
        with ctx.workprec(700):
            plain, at_root = (acb(y).polygamma(n).real for y in (ball(x), ball(x) * arb(2).sqrt()))
        yield (n, x), xs.evaluate("polygamma(n, x)", n=n, x=x), plain
        yield (n, x, "√2"), xs.evaluate("polygamma(n, x * sqrt(2))", n=n, x=x), at_root


def mnb_summaries(rng):
    r, a, b = positive(rng), positive(rng) + 4, positive(rng)
    d = xs.MNB(r, xs.Beta(a, b), "failures")
    # The factorial moments of the failures, which exactstat does not use.
    ratios = [(r + i) * (b + i) / (a - 1 - i) for i in range(4)]
    mean, f2, f3, f4 = accumulate(ratios, operator.mul)
    m2, m3, m4 = f2 + mean, f3 + 3 * f2 + mean, f4 + 6 * f3 + 7 * f2 + mean
    var = m2 - mean**2
    yield (d, "mean"), d.mean(), mean
    yield (d, "var"), d.var(), var
    yield (d, "skewness"), d.skewness(), ball(m3 - 3 * mean * var - mean**3) / ball(var) ** 1.5
    fourth = m4 - 4 * mean * m3 + 6 * mean**2 * m2 - 3 * mean**4
    yield (d, "kurtosis"), d.kurtosis(), fourth / var**2 - 3


def mnb_mgf(rng):
    r, a, b, t = *(positive(rng, -20, 5) for _ in "rab"), -positive(rng, -60, 7)
    whole = {"abc": a.denominator == 1}
    series = acb(ball(t).exp()).hypgeom_2f1(ball(r), ball(b), ball(a + b + r), **whole).real
    truth = beta_ball(ball(a + r), ball(b)) / beta_ball(ball(a), ball(b)) * series
    yield (r, a, b, t), xs.MNB(r, xs.Beta(a, b), "failures").mgf(t), truth


def estimators(rng):
    r = rng.choice([1, 1, 2, 5])
    values = [r + int(rng.paretovariate(0.7)) - 1 for _ in range(rng.randint(1, 30))]
    w, masses, orders = xs.WaitingTimes(values, r), shares(values), range(r, r + rng.randint(1, 50))
    for t, value in list(zip(orders, w.mixing_moment(orders), strict=True))[::5]:
        yield (values, r, t), value, Fraction(moment_by_sum(masses, r, t))
    squares = sum(
        Fraction(comb(t - r, y - r), comb(y - 1, r - 1)) ** 2 * p for y, p in masses.items()
    )
    variance = (squares - moment_by_sum(masses, r, t) ** 2) / len(values)
    yield (
        (values, r, t, "stderr"),
        w.mixing_moment_stderr(t),
        ball(variance).sqrt() if variance else variance,
    )
    if r == 1:
        m, theta = rng.randint(1, 12), Fraction(rng.randint(0, 10), 10)
        truth = feller_by_differences(lambda t: moment_by_sum(masses, 1, t), theta, m)
        yield (values, theta, m), w.mixing_cdf(theta, m), Fraction(truth)


# Each with the rough cost of a case, in milliseconds.
FAMILIES = {
    "arithmetic": (arithmetic, 3),
    "kinv": (kinv_anywhere, 30),
    "kinv whole": (kinv_whole, 4),
    "kinv lopsided": (kinv_lopsided, 8),
    "beta cdf": (beta_cdf, 3),
    "beta cdf arrays": (beta_cdf_arrays, 30),
    "beta points": (beta_points, 8),
    "beta arrays": (beta_arrays, 50),
    "beta quantiles": (beta_quantiles, 60),
    "polygamma": (polygamma, 15),
    "mnb points": (mnb_points, 6),
    "mnb far tails": (mnb_far_tails, 12),
    "mnb tables": (mnb_tables, 30),
    "mnb moments": (mnb_summaries, 2),
    "mnb mgf": (mnb_mgf, 20),
    "mnb sparse": (mnb_sparse, 25),
    "mnb far arrays": (mnb_sparse_tails, 25),
    "mnb quantiles": (mnb_quantiles, 25),
    "estimators": (estimators, 3),
    "densities": (mixing.densities, 25),
    "moment laws": (mixing.moment_laws, 6),
    "theory": (mixing.theory, 4),
    "likelihoods": (mixing.likelihoods, 20),
    "hellinger": (mixing.hellinger, 80),
    "wasserstein": (mixing.wasserstein, 100),
    "best arm": (orders.best_arm, 80),
    "orders": (orders.partial_orders, 30),
    "real orders": (orders.real_orders, 15),
    "dirichlet": (orders.dirichlet, 10),
    "pointwise": (orders.pointwise, 4),
    "survival": (orders.survival, 30),
    "expressions": (formulas.expressions, 5),
    "formula arrays": (formulas.arrays, 15),
    "finite sums": (formulas.finite_sums, 3),
    "series": (formulas.series, 2),
    "incomplete gamma": (standard.incomplete_gamma, 5),
    "continuous laws": (standard.continuous, 8),
    "continuous quantiles": (standard.continuous_quantiles, 25),
    "discrete laws": (standard.discrete, 12),
    "family arrays": (standard.arrays, 25),
    "huge shapes": (narrow.huge_shapes, 25),
    "huge comparisons": (narrow.huge_comparisons, 25),
    "one argument": (special.one_argument, 6),
    "zeta": (special.zetas, 30),
    "2F1 and 1F1": (special.gauss, 20),
    "series at ±1": (special.at_the_edge, 40),
    "rational sums": (special.rational_sums, 30),
    "integrals": (special.integrals, 30),
    "derivatives": (derivatives.in_a_shape, 80),
}
