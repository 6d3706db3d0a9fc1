"""A continuous quantile's enclosure holds the point, from any guess and far out."""

from fractions import Fraction as F

import pytest
from flint import arb, ctx
from gmpy2 import mpq

import exactstat as xs
from exactstat.distributions.quantiles import continuous, expansion
from exactstat.distributions.quantiles.expansion import from_guess
from tests.differential.standard import tails
from tests.reference import ball, ends, middle
from tests.test_conformance import ours

LAWS = [
    ("beta", (F(7, 3), 40)),
    ("gamma", (F(1, 3),)),
    ("gamma", (900,)),
    ("t", (F(7, 3),)),
    ("f", (3, 10)),
]


def assert_brackets(name, given, enclosure, q, upper):
    shapes = list(map(ball, given))
    first, second = sorted((tails(name, x, *shapes)[upper] for x in ends(enclosure)), key=arb.mid)
    assert first < ball(q) < second


@pytest.mark.parametrize(("name", "given"), LAWS, ids=str)
@pytest.mark.parametrize("upper", [False, True])
def test_a_guess_is_corrected(name, given, upper):
    law, q = ours(name, given), mpq(1, 30)
    x = mpq((law.isf if upper else law.ppf)(q).bounds(30)[0])
    with ctx.workprec(1500):
        for off in (mpq(1, 10**5), -mpq(1, 10**5), mpq(1, 10**15)):
            for bits in (72, 300):
                found = from_guess(law, x * (1 + off), q, upper, bits)
                assert found.is_tight(bits - 16)
                assert_brackets(name, given, found, q, upper)
    assert from_guess(law, x / 2, q, upper, 72) is None


def test_a_search_that_stops_short_proves_nothing(monkeypatch):
    monkeypatch.setattr(continuous._Search, "refine", lambda *_: None)
    with xs.limits(guard_digits=50), pytest.raises(xs.Undecided):
        float(xs.Gamma(3).ppf("1e-200"))


@pytest.mark.parametrize(
    ("name", "given", "q"),
    [
        *[(name, given, "1e-300") for name, given in LAWS],
        ("gamma", (F(7, 3),), "1e-30000"),
        ("gamma", (F(1, 10**10),), "0.4"),
        ("beta", (F(1, 10**10), 2), "0.3"),
        ("t", (F(1, 10**10),), "0.1"),
        ("t", (10**30,), "0.1"),
        ("f", (F(1, 10**5), F(1, 10**5)), "0.1"),
    ],
    ids=lambda x: str(x)[:30],
)
def test_far_levels_and_tiny_shapes(name, given, q):
    law = ours(name, given)
    with ctx.workprec(1500):
        for upper in (False, True)[: 1 if name == "beta" else 2]:
            x = (law.isf if upper else law.ppf)(q)
            float(x)
            enclosure = x.node.enclosure(150)
            assert enclosure.is_tight(80)
            assert_brackets(name, given, enclosure, mpq(q), upper)


def test_a_quantile_next_to_1_keeps_its_distance():
    """P(X > x) = (1 - x)^β for α = 1."""
    gap = 1 - xs.Beta(1, F(1, 10**10)).ppf("1/2")
    with ctx.workprec(300):
        assert gap.log().digits(25) == xs.Value(middle(-(10**10) * arb(2).log())).digits(25)


def test_the_rounding_of_the_correction_is_covered(monkeypatch):
    """With a tail and a density that are all but exact, only the fixed point is left."""
    law = xs.Beta(2, 1)
    monkeypatch.setattr(expansion, "_SPARE_BITS", -30)
    monkeypatch.setattr(expansion, "_USUAL_GAIN", 0)
    for i in range(1, 100):
        x = mpq(i, 211)
        low, high = from_guess(law, x * (1 + mpq(1, 30_000)), x * x, False, 100).bounds()
        assert low < x < high
