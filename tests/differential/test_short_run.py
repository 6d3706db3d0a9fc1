import random
from fractions import Fraction

import pytest
from flint import arb, ctx

import exactstat as xs
from tests.differential.families import FAMILIES
from tests.differential.runner import compare, run


@pytest.mark.parametrize("name", FAMILIES)
def test_a_short_run(name):
    count = run(seed=0, comparisons=1500 // FAMILIES[name][1] + 10, names=[name])[name]
    assert count["refused"] < count["cases"] / 2


def test_a_wrong_double_is_caught():
    with ctx.workprec(400), pytest.raises(AssertionError):
        compare(xs.Value(2).sqrt() + Fraction(1, 2**51), arb(2).sqrt(), random.Random(0))
