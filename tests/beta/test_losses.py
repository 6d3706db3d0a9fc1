"""expected_loss, the labels of results, and the interval of a ratio."""

import math
import pickle

import pytest
from gmpy2 import mpq

import exactstat as xs
from exactstat.distributions.quantiles.ratio import ratio_interval
from tests.beta.test_shifted import by_polynomials, density


def losses_by_polynomials(shapes):
    """E[max] is the integral of 1 less the product of the cdfs."""
    largest = 1 - mpq(str(math.prod(density(*law).integral() for law in shapes).integral()(1)))
    return [largest - mpq(a, a + b) for a, b in shapes]


@pytest.mark.parametrize(
    "shapes",
    [
        [(2, 3)],
        [(2, 3), (3, 2)],
        [(1, 1)] * 5,
        [(3, 9), (4, 9), (3, 9), (4, 9), (1, 2)],
        [(10, 300), (300, 10), (40, 300)],
    ],
)
def test_losses(shapes):
    laws, expected = [xs.Beta(*law) for law in shapes], losses_by_polynomials(shapes)
    assert xs.expected_loss(laws).digits(30) == xs.Values(expected).digits(30)
    assert xs.expected_loss(laws).rationals() == expected


def test_losses_with_real_shapes():
    """The largest of Beta(α_i, 1) variables is Beta(Σα_i, 1)."""
    alphas = [mpq(1, 3), mpq(5, 2), mpq(7, 10)]
    expected = [sum(alphas) / (sum(alphas) + 1) - a / (a + 1) for a in alphas]
    assert xs.expected_loss([xs.Beta(a, 1) for a in alphas]) == expected


def test_labels():
    laws = {"old": xs.Beta(2, 3), ("new", 2): xs.Beta(3, 2)}
    for result in (xs.prob_best(laws), pickle.loads(pickle.dumps(xs.prob_best(laws)))):
        assert result.labels == tuple(laws)
        assert result["old"] == result[0] == mpq(17, 70)
        assert result["new", 2] == result[-1] == mpq(53, 70)
        assert result[::-1] == result[[1, 0]] == [mpq(53, 70), mpq(17, 70)]
        with pytest.raises(KeyError, match="'older' is not among"):
            result["older"]


def test_an_integer_is_a_position():
    result = xs.expected_loss({1: xs.Beta(2, 3), 0: xs.Beta(3, 2)})
    assert result[0] == mpq(17, 70)
    assert result.to_dict() == {1: mpq(17, 70), 0: mpq(3, 70)}


@pytest.mark.parametrize("level", [mpq(19, 20), mpq(1, 100), 1 - mpq(1, 10**20)])
@pytest.mark.parametrize("shapes", [(1, 1, 1, 1), (4, 48, 16, 36), (90, 1, 80, 1), (1, 99, 60, 2)])
def test_the_interval_of_a_ratio(shapes, level):
    ends = ratio_interval(xs.Beta(*shapes[:2]), xs.Beta(*shapes[2:]), level)
    for end, tail in zip(ends, [(1 + level) / 2, (1 - level) / 2], strict=True):
        low, high = end.node.enclosure(60).bounds()
        assert by_polynomials(*shapes, high, 0) <= tail <= by_polynomials(*shapes, low, 0)
        assert high - low < low / 2**50
