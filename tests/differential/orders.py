"""The families for orders and for survival."""

import math
from fractions import Fraction
from itertools import accumulate, combinations, permutations

from flint import arb, arb_poly

import exactstat as xs
from tests.beta.test_orders import by_arb
from tests.differential.draws import positive
from tests.reference import ball, beta_ball

X = arb_poly([0, 1])


def _integral(shapes, pairs):
    """The integral over an order, for any α and whole β, ranking by ranking.

    Each partial integral is x^exponent times a polynomial.
    """
    result = arb(0)
    for ranking in permutations(range(len(shapes))):
        if all(ranking.index(i) < ranking.index(j) for i, j in pairs):
            inner, exponent = arb_poly([1]), arb(0)
            for alpha, beta in (shapes[i] for i in ranking):
                exponent += ball(alpha)
                product = (inner * (1 - X) ** (int(beta) - 1)).coeffs()
                inner = arb_poly([c / (exponent + n) for n, c in enumerate(product)])
            result += inner(arb(1))
    return result


def _chance(shapes, pairs):
    return _integral(shapes, pairs) / math.prod(beta_ball(ball(a), ball(b)) for a, b in shapes)


def _moment(shapes, pairs, i, j, k=0):
    """E[u_i^j (1 - u_i)^k] under the order."""
    raised = [(a + j, b + k) if n == i else (a, b) for n, (a, b) in enumerate(shapes)]
    return _integral(raised, pairs) / _integral(shapes, pairs)


def _shapes(rng, size):
    """Laws that overlap, or that lie far apart."""
    scale, apart = positive(rng, -30, 30), rng.random() < 0.5
    alphas = [positive(rng, -30, 16) if apart else scale * rng.randint(5, 9) for _ in range(size)]
    return [(alpha, int(2 ** rng.uniform(0, 4.5))) for alpha in alphas]


def _pairs(rng, size):
    """A partial order that names every variable."""
    names = rng.sample(range(size), size)
    pairs = {(names[rng.randrange(j)], names[j]) for j in range(1, size)}
    return sorted(pairs | {pair for pair in combinations(names, 2) if rng.random() < 0.3})


def best_arm(rng):
    shapes = _shapes(rng, rng.choice([3, 3, 4, 5]))
    arms = range(len(shapes))
    side = rng.choice([1, -1])  # in the mirror, the largest is the least
    for arm, value in enumerate(xs.prob_best([xs.Beta(*law[::side]) for law in shapes])):
        truth = _chance(shapes, [(i, arm)[::side] for i in arms if i != arm])
        yield (shapes, side, arm), value, truth
        yield (shapes, side, arm, "1 - p"), 1 - value, 1 - truth


def partial_orders(rng):
    shapes = _shapes(rng, rng.choice([3, 3, 4, 5]))
    pairs, side = _pairs(rng, len(shapes)), rng.choice([1, -1])
    laws = [xs.Beta(*law[::side]) for law in shapes]
    value, truth = xs.prob_ordered(laws, [pair[::side] for pair in pairs]), _chance(shapes, pairs)
    yield (shapes, pairs, side), value, truth
    yield (shapes, pairs, side, "1 - p"), 1 - value, 1 - truth
    yield (shapes, pairs, side, "log"), value.log(), truth.log()


def real_orders(rng):
    shapes = [(positive(rng, -20, 3), positive(rng, -20, 3)) for _ in "abc"]
    order = rng.choice(["a < b < c", "a < c, b < c", "b < a, b < c"])
    laws = {label: xs.Beta(*law) for label, law in zip("abc", shapes, strict=True)}
    yield (shapes, order), xs.prob_ordered(laws, order), by_arb(shapes, order) * arb(1, 2.0**-200)


def dirichlet(rng):
    groups, k = rng.choice([2, 2, 3]), rng.randint(2, 4)
    top = 30 if groups == 2 else 10  # three groups of very different sizes are slow
    rows = [
        [*[rng.randint(1, 9) for _ in range(k - 1)], positive(rng, -30, top)] for _ in range(groups)
    ]
    pairs, i = _pairs(rng, groups), rng.randrange(groups)
    law = xs.RestrictedDirichlet(dict(enumerate(rows)), pairs)
    cells = [[(sum(row[j + 1 :]), row[j]) for row in rows] for j in range(k - 1)]
    yield (law, "kinv"), law.kinv(), math.prod(_integral(cell, pairs) for cell in cells)

    def moments(n):
        reached, result = arb(1), []
        for cell in cells:
            result.append(reached * _moment(cell, pairs, i, 0, n))
            reached *= _moment(cell, pairs, i, n)
        return [*result, reached]

    means = moments(1)
    truths = {
        "mean": means,
        "var": [square - mean**2 for square, mean in zip(moments(2), means, strict=True)],
        "cdf": [*accumulate(means[:-1]), Fraction(1)],
    }
    for name, row in truths.items():
        for value, truth in zip(getattr(law, name)(i), row, strict=True):
            yield (law, name, i), value, truth


def pointwise(rng):
    samples = [[rng.randint(1, 9) for _ in range(rng.randint(0, 30))] for _ in "fg"]
    prior = [(rng.randint(1, 5), positive(rng, -30, 30)) for _ in "fg"]
    times = [rng.randint(0, 10) for _ in range(2)]
    for i, values in enumerate(xs.pointwise_cdf(*samples, times, prior)):
        for t, value in zip(times, values, strict=True):
            shapes = [
                (after + sum(x > t for x in sample), before + sum(x <= t for x in sample))
                for sample, (before, after) in zip(samples, prior, strict=True)
            ]
            yield (samples, prior, t, i), value, _moment(shapes, [(0, 1)], i, 0, 1)


def survival(rng):
    groups, cuts = rng.choice([2, 2, 3]), sorted(rng.sample(range(1, 12), rng.randint(1, 3)))
    rows = []
    for n in range(rng.randint(groups, 25)):
        seen = rng.random() < 0.6
        count = (
            1 if seen else int(2 ** rng.uniform(0, rng.choice([1, 1, 30 if groups == 2 else 10])))
        )
        rows.append((Fraction(rng.randint(1, 39), 3), n % groups, seen, count))
    weights = [*[rng.randint(1, 3) for _ in cuts], positive(rng, -30, 10)]
    pairs, (times, labels, events, counts) = _pairs(rng, groups), zip(*rows, strict=True)
    fit = xs.ordered_survival(times, labels, pairs, events, counts, cuts, weights)
    spans = list(zip([0, *cuts], cuts, strict=False))

    def cell(j, rows):
        (start, end), shapes = (
            spans[j],
            [[sum(weights[j + 1 :]), weights[j]] for _ in range(groups)],
        )
        for t, i, seen, count in rows:
            if seen and start < t <= end:
                shapes[i][1] += count
            elif t > start:
                shapes[i][0] += count * min((t - start) / (end - start), 1)
        return shapes

    cells, label = [cell(j, rows) for j in range(len(cuts))], (rows, pairs, cuts, weights)
    factors = [_chance(own, pairs) / _chance(cell(j, []), pairs) for j, own in enumerate(cells)]
    yield (label, "bayes factor"), fit.bayes_factor(), math.prod(factors)
    i, at = rng.randrange(groups), [*cuts, Fraction(rng.randint(1, 7 * cuts[-1]), 7)]
    for t, value in zip(at, fit.survival(i, at), strict=True):
        shares = [min(Fraction(t - start, end - start), 1) for start, end in spans if t > start]
        mean, square = (
            math.prod(_moment(c, pairs, i, n * f) for c, f in zip(cells, shares, strict=False))
            for n in (1, 2)
        )
        yield (label, i, t), value, mean
        yield (label, i, t, "std"), fit.std(i, t), (square - mean**2).sqrt()
