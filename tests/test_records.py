"""Each function's record agrees with itself: its parser, derivative, doubles and second route."""

import itertools
import pickle
from fractions import Fraction as F

import numpy as np
import pytest
import sympy
from flint import arb, ctx
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import exactstat as xs
from exactstat.arith.tree.functions import as_value
from exactstat.special.record import FUNCTIONS
from tests.reference import assert_digits, ball

TRIED = [mpq(7, 3), mpq(3, 5), mpq(2), mpq(1, 4)]
# Those whose arguments are plain numbers, and that a typed formula may hold.
PLAIN = [
    name
    for name, record in FUNCTIONS.items()
    if record.arguments and all(record.arguments.values()) and record.spellings != ()
]


def usual_points(record):
    domains = list(record.arguments.values())[: len(record.arguments) - record.optional or None]
    columns = [
        [x for x in TRIED[i:] + TRIED[:i] if d.holds(x) and x != d.high]
        for i, d in enumerate(domains)
    ]
    points = itertools.islice(zip(*map(itertools.cycle, columns), strict=True), 4)
    allowed = [point for point in points if is_allowed(record, point)]
    assert allowed
    return allowed[:2]


def is_allowed(record, point):
    try:
        record.check(*point)
    except xs.DomainError:
        return False
    return True


@pytest.mark.parametrize("name", PLAIN)
def test_a_record_agrees_with_itself(name):
    record = FUNCTIONS[name]
    for point in usual_points(record):
        value = as_value(record(*point))
        names = [f"x{i}" for i in range(len(point))]
        text = f"{(record.spellings or [name])[0]}({', '.join(names)})"
        values = dict(zip(names, point, strict=True))
        assert xs.evaluate(text, **values).digits(30) == value.digits(30)
        assert xs.Value(pickle.loads(pickle.dumps(value.expr))).digits(30) == value.digits(30)
        for other in record.second_routes(*point).values():
            assert as_value(other).digits(30) == value.digits(30)
        for i, x in enumerate(point):
            if (slope := record.derivative(i, *point)) is not None and slope:
                h = mpq(1, 10**30)
                ends = [record(*point[:i], x + step, *point[i + 1 :]) for step in (-h, h)]
                assert float(as_value(ends[1] - ends[0]) / (2 * h) / slope) == pytest.approx(
                    1, rel=1e-15
                )
        if list(record.arguments.values())[len(point) - 1].whole is False:
            grid = float(point[-1]) * np.linspace(0.9, 1, 20)
            table = xs.evaluate(text, **values | {names[-1]: grid})
            singly = [float(xs.evaluate(text, **values | {names[-1]: x})) for x in grid]
            assert table.floats().tolist() == singly


@given(
    st.integers(0, 6), st.fractions(-30, 300, max_denominator=50).filter(lambda x: x > 0 or x % 1)
)
def test_polygamma_against_arb(n, x):
    with ctx.workprec(400):
        if n:
            # The Hurwitz zeta function, from a positive argument.
            steps = max(1 - int(x), 0)
            head = sum(ball(x + i) ** (-n - 1) for i in range(steps))
            truth = (-1) ** (n + 1) * arb.fac_ui(n) * (arb(n + 1).zeta(ball(x + steps)) + head)
        else:
            truth = ball(x).digamma()
        assert_digits(xs.evaluate("polygamma(n, x)", n=n, x=x), truth)


def test_digamma_in_every_reader():
    x = sympy.Symbol("x")
    with ctx.workprec(400):
        for text, at in (("1e-30", "1e-30"), ("1e300", "1e300"), ("sqrt(2)", arb(2).sqrt())):
            assert_digits(xs.evaluate(f"digamma({text})"), arb(at).digamma())
        slope = ball("7/3").gamma() * ball("7/3").digamma()
        assert_digits(xs.evaluate(sympy.gamma(x).diff(x), x="7/3"), slope)
    assert xs.evaluate("digamma(x + 1) - digamma(x)", x="1/3") == 3
    assert xs.evaluate("digamma(1/3)").latex() == r"\psi\left(\frac{1}{3}\right)"
    assert xs.evaluate("digamma(1/3)").expr.evalf(20) == sympy.digamma(sympy.S(1) / 3).evalf(20)
    with pytest.raises(xs.PartError, match="pole"):
        xs.evaluate("digamma(-2)")
    assert xs.evaluate("digamma(2) - digamma(1)").rational() == F(1)
