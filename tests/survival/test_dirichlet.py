import math
import pickle
from fractions import Fraction as F

import numpy as np
import pytest
import scipy.stats
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstat as xs
from tests.survival.routes import agrees, chain_density, chain_mean, dirichlet_rejection, x

UNIT = xs.RestrictedDirichlet({"a": [1, 1, 1], "b": [1, 1, 1]}, "a < b")


def test_the_witnesses_of_the_errata():
    assert xs.pointwise_cdf([], [], 1) == (F(2, 3), F(1, 3))
    assert (UNIT.cdf("a")[1], UNIT.cdf("b")[1]) == (F(37, 45), F(7, 15))
    assert xs.pointwise_cdf([], [], 1, ((2, 1), (2, 1))) == (F(4, 5), F(8, 15))
    first, second = xs.pointwise_cdf([1], [2], [1, 2])
    assert [(1 - g) / (1 - f) for f, g in zip(first, second, strict=True)] == [F(18, 7), F(7, 3)]


@settings(max_examples=20)
@given(st.lists(st.lists(st.integers(1, 4), min_size=3, max_size=3), min_size=2, max_size=3))
def test_moments_against_iterated_integrals(rows):
    groups = range(len(rows))
    law = xs.RestrictedDirichlet(dict(enumerate(rows)), " < ".join(map(str, groups)))
    first, second = ([(sum(row[j + 1 :]), row[j]) for row in rows] for j in (0, 1))
    sizes = [chain_density(cell, 0).integrate().eval(1) for cell in (first, second)]
    assert law.kinv() == math.prod(sizes)
    for i in groups:
        mean, square = (
            [
                chain_mean(first, i, (1 - x) ** n),
                chain_mean(first, i, x**n) * chain_mean(second, i, (1 - x) ** n),
                chain_mean(first, i, x**n) * chain_mean(second, i, x**n),
            ]
            for n in (1, 2)
        )
        assert law.mean(i).rationals() == mean
        assert law.var(i).rationals() == [s - m * m for s, m in zip(square, mean, strict=True)]
        assert law.cdf(i).rationals() == [mean[0], mean[0] + mean[1], 1]


@pytest.mark.parametrize("pairs", [["ba"], ["ab", "ac"], ["ab", "ac", "bd", "cd"], ["ab", "cd"]])
def test_means_and_draws_against_whole_dirichlet_vectors(pairs):
    rows = {"a": [2.5, 1.5, 0.7], "b": [1.2, 0.4, 2], "c": [1, 1.1, 1.5], "d": [0.3, 0.6, 3]}
    weights = {label: row for label, row in rows.items() if label in "".join(pairs)}
    law = xs.RestrictedDirichlet(weights, list(map(tuple, pairs)))
    plain = dirichlet_rejection(weights, pairs, 150_000, np.random.default_rng(1))
    ours = law.rvs(20_000, rng=2)
    for label in weights:
        mean = law.mean(label).floats()
        assert agrees(plain[label], mean) and agrees(ours[label], mean)
        assert agrees((plain[label] - mean) ** 2, law.var(label).floats())
        assert scipy.stats.ks_2samp(plain[label][:, 1], ours[label][:, 1]).pvalue > 1e-3


@pytest.mark.parametrize(
    "rows",
    [
        [[10, 300], [300, 10]],
        [[400_000, 600_000], [600_000, 400_000]],
        [[40, 10**9], [400, 10**9]],
        [[20, 200], ["1/10", "1/10"], [200, 20]],
        [["1/50", "1/50"], ["1/50", "1/50"]],
    ],
)
def test_draws_where_the_order_is_all_but_impossible(rows):
    groups = range(len(rows))
    law = xs.RestrictedDirichlet(dict(enumerate(rows)), " < ".join(map(str, groups)))
    draws = law.rvs(5000, rng=0)
    means = [law.mean(i)[0] for i in groups]
    assert all(agrees(draws[i][:, 0], float(means[i])) for i in groups)
    # The gap is far smaller than either variable's spread, and so a sharper test.
    gap = draws[0][:, 0] - draws[1][:, 0]
    assert gap.min() >= 0 and agrees(gap, float(means[0] - means[1]))


def test_the_shape_and_seed_of_draws():
    assert [UNIT.rvs(n, 0)["a"].shape for n in (None, 0, (2, 4))] == [(3,), (0, 3), (2, 4, 3)]
    assert (UNIT.rvs(5, 3)["b"] == UNIT.rvs(5, np.random.default_rng(3))["b"]).all()
    assert np.allclose(UNIT.rvs(5, 3)["b"].sum(axis=1), 1)


def test_the_density():
    law = xs.RestrictedDirichlet({"a": [2, 1, 3], "b": [1, 2, 2]}, "a < b")
    inside = {"a": [0.5, 0.3, 0.2], "b": [0.1, 0.2, 0.7]}
    assert law.pdf(inside) * law.kinv() == F(1, 2) * F(1, 25) * F(1, 5) * F(7, 10)
    assert law.pdf({"a": [0.5, 0.3], "b": [0.1, 0.2]}) == law.pdf(inside)
    # Here F_a >= F_b throughout, but b has the larger hazard in the second cell.
    assert law.pdf({"a": [0.5, 0.1, 0.4], "b": [0.1, 0.4, 0.5]}) == 0
    assert UNIT.pdf({"a": [1 / 3] * 3, "b": [1 / 3] * 3}) == 1 / UNIT.kinv()
    assert law.pdf(law.rvs(rng=0)) > 0
    spiked = xs.RestrictedDirichlet({"a": [1, 1], "b": ["1/2", 1]}, "a < b")
    assert spiked.pdf({"a": [0.5], "b": [0]}) == math.inf


def test_an_update_multiplies_the_density_by_the_likelihood():
    after = UNIT.update({"a": [4, 2, 0], "b": [1, 3, 2]}, censored={"a": [1, 0], "b": [0, 2]})
    a, b = [F(1, 2), F(1, 3), F(1, 6)], [F(1, 5), F(1, 5), F(3, 5)]
    likelihood = a[0] ** 4 * a[1] ** 2 * (1 - a[0]) * b[0] * b[1] ** 3 * b[2] ** 4
    assert after.pdf({"a": a, "b": b}) * after.kinv() == likelihood
    cells = [(5, 5), (9, 2)], [(1, 3), (5, 4)]
    assert after.kinv() == math.prod(chain_density(c, 0).integrate().eval(1) for c in cells)
    assert pickle.loads(pickle.dumps(after)).mean("b") == after.mean("b")


def test_symbolic_weights_give_formulas():
    w = sympy.Symbol("w", positive=True)
    law = xs.RestrictedDirichlet({"a": [w, 2], "b": [1, w]}, "a < b")
    shapes = [(2, 3), (3, 1)]
    mean = chain_mean(shapes, 0, 1 - x)
    assert law.kinv() == xs.Kinv(1, w - 1, w - 1, 0)
    assert xs.Value(law.mean("a")[0].subs(w, 3)) == mean
    assert xs.Value(law.var("a")[0].subs(w, 3)) == chain_mean(shapes, 0, (1 - x) ** 2) - mean**2
    assert xs.Value(law.pdf({"a": [0.5], "b": [0.25]}).subs(w, 3) * law.kinv().subs(w, 3)) == F(
        9, 128
    )
    estimate = xs.pointwise_cdf([], [], 1, ((w, 2), (1, w)))[0]
    assert xs.Value(estimate.subs(w, 3)) == mean
    fit = xs.ordered_survival([1, 3], ["a", "b"], "a < b", cuts=[2], prior=w)
    assert xs.Value(fit.survival("a", 2).subs(w, 2)) == chain_mean([(2, 3), (3, 2)], 0)
    assert "a formula" in fit.summary()


@settings(max_examples=20)
@given(st.lists(st.integers(0, 5), max_size=6), st.lists(st.integers(0, 5), max_size=6))
def test_pointwise_estimates_against_iterated_integrals(shorter, longer):
    shapes = [(1 + sum(y > 2 for y in ys), 1 + sum(y <= 2 for y in ys)) for ys in (shorter, longer)]
    expected = tuple(1 - chain_mean(shapes, i) for i in (0, 1))
    assert xs.pointwise_cdf(shorter, longer, 2) == expected


def test_a_base_measure():
    rational = xs.BaseMeasure(6, lambda t: t / (1 + t))
    assert rational.weights([0.5, 2]) == [2, 2, 2]
    for cdf in (scipy.stats.expon(scale=2).cdf, lambda t: 1 - np.exp(-t / 2)):
        assert float(xs.BaseMeasure(3, cdf).weights([1])[1]) == pytest.approx(3 * math.exp(-0.5))
    assert xs.BaseMeasure(1, lambda t: 1 - sympy.exp(-t)).weights([1])[1] == xs.Value(-1).exp()
    assert xs.pointwise_cdf([1], [3], 2, rational) == xs.pointwise_cdf([1], [3], 2, [[4, 2]] * 2)
    uniform = xs.BaseMeasure(2, lambda t: min(t / 4, 1))
    assert xs.pointwise_cdf([1], [3], 0, uniform) == (0, 0)
    assert xs.pointwise_cdf([1], [3], 5, uniform) == (1, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: xs.RestrictedDirichlet({"a": [1, 0], "b": [1, 1]}, "a < b"),
            r"weights\['a'\]\[1\]",
        ),
        (lambda: xs.RestrictedDirichlet({"a": [1, 1], "b": [1] * 3}, "a < b"), "must have 2"),
        (lambda: xs.RestrictedDirichlet(dict.fromkeys("ab", (1, 1)), "a < c"), "names 'c'"),
        (lambda: xs.RestrictedDirichlet([[1, 1], [1, 1]], "0 < 1"), "must be a dict"),
        (lambda: UNIT.update({"a": [1, 1, 1]}), "no entry for the group 'b'"),
        (lambda: UNIT.update({"a": [1, 1, 1], "b": [1, -1, 1]}), "must not be negative"),
        (lambda: UNIT.mean("c"), "one of the groups 'a', 'b'"),
        (lambda: UNIT.pdf({"a": [0.5, 0.5, 0.5], "b": [0, 0, 1]}), "sums to 3/2"),
        (lambda: UNIT.rvs(3, rng="x"), "rng"),
        (lambda: xs.BaseMeasure(1, lambda t: 1 / t).weights([1, 2]), "cdf falls from 1 to 2"),
        (lambda: xs.BaseMeasure(1, lambda t: t).weights([2]), "between 0 and 1"),
        (lambda: xs.pointwise_cdf([1, -1], [2], 1), r"shorter\[1\]"),
        (lambda: xs.pointwise_cdf([1], [2], 1, (1, 1)), "two pairs"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(xs.DomainError, match=message):
        call()
