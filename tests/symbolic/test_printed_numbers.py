"""The text of an expression never says another number, and a cheap value has a cheap one."""

import math
import re
from fractions import Fraction as F

import pytest
import sympy
from hypothesis import assume, given
from hypothesis import strategies as st

import exactstat as xs
from exactstat import MNB, Beta, PointMass, Value

# Positive numbers near 1, which between them need each of the stand-ins for SymPy's functions.
LEAVES = [
    Value(3) ** 0.1,
    Value("1/40") ** F(1, 10**12),
    Value("1.000000001") ** 10**9,
    Value(2).sqrt(),
    Value("2/3"),
    Value("1.0001").log() * 10**4,
    (Value("1e-50").exp() - 1) * 10**50,
    xs.evaluate("gamma(30.5)/gamma(30.25)"),
    xs.evaluate("hyper([1/2, 1/3], [25], 3/4)"),
    (1 + Value(12).log() / 10**12).exp(),
]
numbers = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.one_of(
        st.builds(lambda x, y: x + y, inner, inner),
        st.builds(lambda x, y: x * y, inner, inner),
        st.builds(lambda x, y: x / y, inner, inner),
        st.builds(lambda x, y: x ** (1 / (1 + y)), inner, inner),
        st.builds(lambda x, y: x**y, inner, st.sampled_from([2, -1, F(-3, 2), 0.1, LEAVES[3]])),
        inner.map(lambda x: (-x).exp()),
        inner.map(lambda x: (1 + x).log()),
    ),
    max_leaves=4,
)


def read_latex(text):
    """A formula in text for the little LaTeX that these numbers need."""
    text = re.sub(r"\{\}_\{\d\}F_\{\d\}\\left\(\\genfrac\{\}\{\}\{0pt\}\{\}", r"\\hyper", text)
    tokens = re.findall(r"\\[a-zA-Z]+|\d+|\S", re.sub(r"\\(left|right|,|cdot)", " ", text))[::-1]

    def group():
        token = tokens.pop()
        if token in "{([":
            inner = run()
            tokens.pop()
            return f"({inner})"
        if token == r"\frac":
            return f"({group()}/{group()})"
        if token == r"\sqrt":
            degree = group() if tokens[-1] == "[" else 2
            return f"({group()}^(1/{degree}))"
        if token == r"\hyper":
            rows = f"[{group()[1:-1]}], [{group()[1:-1]}]"
            tokens[-1] = "("
            return f"hyper({rows}, {group()})"
        if token in (r"\log", r"\Gamma"):
            power = tokens.pop() + group() if tokens[-1] == "^" else ""
            return f"({token[1:].lower()}{group()}{power})"
        return {"e": "E", r"\pi": "pi"}.get(token, token)

    def run():
        text = ""
        while tokens and tokens[-1] not in "})]":
            if tokens[-1] in "+-/,":
                text += tokens.pop()
                continue
            text += "*" * (text[-1:] not in "+-/,") + group()
            if tokens and tokens[-1] == "^":
                text += tokens.pop() + group()
                assert tokens[-1:] != ["^"], "a double superscript"
        return text

    return run()


@given(numbers)
def test_str_reads_back_as_the_same_number(x):
    assume(all(abs(r.p) + r.q < 10**1000 for r in x.expr.atoms(sympy.Rational)))
    assert xs.evaluate(str(x.expr)).digits(15) == x.digits(15)


@given(numbers)
def test_latex_reads_back_as_the_same_number(x):
    for text in (sympy.latex(x.expr), x.latex()):
        if "aligned" not in text and "matrix" not in text and "underbrace" not in text:
            assert xs.evaluate(read_latex(text)).digits(15) == x.digits(15)


def test_a_power_of_a_held_power():
    text = str(((Value(3) ** 0.1) ** Value(2).sqrt()).expr)
    assert float(xs.evaluate(text)) == pytest.approx(3 ** (0.1 * 2**0.5))


def test_two_numbers_never_share_a_letter():
    one, other = (xs.hellinger(MNB(1, Beta(2, 3)), MNB(1, Beta(2, b))) for b in (4, 5))
    text = (one / other).latex()
    assert r"\frac{h_{1}}{h_{2}}" in text
    assert rf"h_{{1}} \approx {one.digits(10)}" in text
    assert one.latex() == "h"
    for text in (
        str(one.expr / other.expr),
        sympy.latex(one.expr - other.expr),
        xs.Values([one, other]).latex(),
        xs.latex(one.expr * sympy.Symbol("h"), env="inline").partition("with")[0],
    ):
        assert len(set(re.findall(r"h(?:_\{?\d)?", text))) == 2


@pytest.mark.parametrize(
    "value",
    [
        MNB("1e-12", PointMass("0.025"), "failures").pmf(0),
        (1 + Value(3).log() * 10**12).exp(),
        (1 + Value(40).log() / -(10**12)).exp(),
        math.prod(Value(12 * k) ** F(k, k + 96) for k in range(1, 9)),
        MNB(3, Beta(0.3, 0.7)).pmf(300_000),
        xs.kinv(10**6, 10**6, 10**6, 10**6 + 1),
    ],
)
def test_a_cheap_value_has_a_short_expression(value):
    assert all(abs(x.p) + x.q < 10**100 for x in value.expr.atoms(sympy.Rational))
    assert len(value.latex()) < 2000
    assert Value(value.expr).digits(20) == value.digits(20)
