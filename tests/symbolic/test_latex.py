import re
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactstat as xs
from exactstat.symbolic.parsing import parse_formula
from exactstat.typesetting.printer import integer_latex
from exactstat.typesetting.widths import width
from tests.symbolic.test_evaluate import CLOSED
from tests.tex import compiled, needs_tex

a, b, c, d, r, u, y = sympy.symbols("a b c d r u y")
LABEL = "Lev+5FU & 50%_a"
LONG = sum(sympy.gamma(a + m) * b**m / (c + m) for m in range(30))
WAITS = xs.WaitingTimes([1, 2, 3, 4, 5, 9, 30], counts=[29, 16, 17, 4, 3, 9, 6])


def expressions():
    routes = ("alternating", "positive", "mpmath")
    return [
        *[sympy.Eq(xs.Kinv(a, b, c, d), xs.kinv(a, b, c, d, method)) for method in routes],
        xs.MNB(r, xs.Beta(a, b)).var(),
        xs.MNB(r, xs.Beta(a, b)).kurtosis(),
        xs.MNB(r, xs.Moments([1, "1/2"])).sf(y),
        sympy.Eq(LONG, 1 / LONG),
        sympy.exp(LONG) + sympy.sqrt(LONG) * sympy.gamma(LONG),
        -sympy.Mul(*[(a + m) / (b + m) ** 2 for m in range(25)]),
        sympy.Sum(LONG, (b, 0, y), (c, 1, r)),
        sympy.Piecewise((LONG, a > 1), (sympy.oo, True)),
        sympy.Add(*map(sympy.Symbol, [LABEL, r"\input{x}", "a_b_", "$", "θ_1", r"\hat{p}_y", "≤"])),
        xs.prob_best([xs.Beta(a + m, b) for m in range(9)])[0],
        parse_formula("Piecewise((1, 0 < 0), (x, True))^-3 / Sum(k, (k, 0, x))^2"),
        parse_formula("9^9^9^9 - Sum(lambda[k] * ff(x + 1, k)^2, (k, 0, 1e70))"),
    ]


def objects():
    atoms = xs.Discrete({Fraction(1, m): m for m in range(1, 25)})
    laws = [
        xs.Beta(0.1, 10**70),
        xs.Beta(a + b, sympy.pi),
        xs.PointMass("1/4"),
        atoms,
        xs.Density(sympy.Piecewise((4 * u, u < sympy.S.Half), (4 - 4 * u, True))),
        xs.Moments(lambda k: 2 / (k + sympy.S(2))),
        xs.Moments([Fraction(1, k + 1) for k in range(40)]),
        xs.Mixture([(1, xs.Beta(2, 3)), (3, xs.Mixture([(a, atoms), (1, xs.PointMass(1))]))]),
    ]
    distributions = [xs.MNB(3, law) for law in laws] + [xs.MNB(r, xs.Beta(a, y), "failures")]
    return [*distributions, WAITS.npmle(), WAITS.fit_beta(), xs.WaitingTimes([1, 1]).fit_beta()]


def survival():
    labels = [LABEL, r"\\ $x^2$ ≥ 5 ~ #1", "a label that goes on and on, " * 3]
    times = [m * (1 + m % 3) / 4 for m in range(1, 61)]
    order = [(labels[0], labels[1]), (labels[0], labels[2])]
    fits = [
        xs.ordered_survival(times, labels * 20, order, events=[1, 1, 1, 0] * 15, cuts=[2.5, 10]),
        xs.ordered_survival(times, labels[:2] * 30, order[:1], cuts=range(1, 45)),
    ]
    return [*fits, *[fit.posterior for fit in fits]]


def gallery():
    pmf = xs.MNB(2, xs.Beta(1, 2)).pmf
    wide = pmf([range(2 + m, 32 + m) for m in range(3)])
    tables = [pmf([[2, 3], [4, 5]]), pmf(range(2, 120)), wide, xs.Values([])]
    values = [*CLOSED.values(), xs.Value(10**59 + 1) / 7**70, xs.Value(-(3**125))]
    numbers = [*values, *tables, xs.Values(values[:3])]
    shown = [xs.latex(x, env="align*") for x in [*expressions(), *objects(), *numbers]]
    shown += [xs.latex(x, env="equation") for x in [*expressions()[:4], *values]]
    shown += [xs.latex(x, digits=20, env="align") for x in [*objects()[-4:], *tables]]
    shown += [xs.latex(x, env="tabular") for x in [*tables, *objects()[-3:]]]
    shown += [xs.latex(x, env=env) for x in survival() for env in ("align*", "tabular")]
    return "\n\n".join([*shown, xs.latex(xs.Value(2).sqrt() / 10**9, 3000, "align*")])


@needs_tex
def test_everything_compiles_and_fits_the_page(tmp_path):
    assert not re.findall("Overfull.*", compiled(tmp_path, gallery()))


@needs_tex
def test_widths_are_not_below_those_of_tex(tmp_path):
    lines = [
        line.replace("&", "").removesuffix(r"\\").replace(r"\displaybreak[0]", "")
        for x in expressions()
        for line in xs.latex(x, env="align*").splitlines()[1:-1]
        if "cases" not in line
    ]
    boxes = [rf"\setbox0\hbox{{$\displaystyle {line}$}}\typeout{{W=\the\wd0}}" for line in lines]
    measured = map(float, re.findall(r"W=([\d.]+)pt", compiled(tmp_path, "\n".join(boxes))))
    for line, truth in zip(lines, measured, strict=True):
        assert 0.97 * truth - 5 < width(line) < 1.5 * truth + 10, line


def test_broken_lines_lose_nothing():
    terms = [f"{m} x_{{{m}}}" for m in range(2, 90)]
    text = xs.latex(sum((-1) ** m * m * sympy.Symbol(f"x{m}") for m in range(2, 90)), env="align*")
    assert text.count("\n") > 5
    found = re.findall(r"(-?) ?(\d+ x_\{\d+\})", text)
    assert sorted(found) == sorted(("-" * (m % 2), term) for m, term in enumerate(terms))
    text = xs.latex(sympy.Mul(*[(a + m) / (b + m) for m in range(1, 30)]))
    above, below = map("".join, zip(*re.findall(r"\\frac\{(.*?)\}\{(.*?)\}", text), strict=True))
    for side, letter in ((above, "a"), (below, "b")):
        assert re.findall(r"\((\w) \+ (\d+)", side) == [(letter, str(m)) for m in range(1, 30)]
    root = xs.Value(2).sqrt()
    assert re.sub(r"\[0\]|[^\d.]", "", xs.latex(root, 500, "align*")) == root.digits(500)


@given(st.integers(61, 3000), st.integers(1, 10**14), st.integers(-2, 2))
def test_the_ends_of_a_long_integer(length, head, offset):
    digits = str(head * 10**length + offset)
    ends = rf"\underbrace{{{digits[:12]}\ldots{digits[-12:]}}}_{{{len(digits)}\text{{ digits}}}}"
    assert integer_latex(int(digits)) == ends


def test_notation_and_renaming():
    moments = sympy.IndexedBase("lambda")
    formula = sympy.rf(a, r) * sympy.beta(a, b) * moments[r]
    assert xs.latex(formula) == r"\left(a\right)_{r} B\left(a, b\right) \lambda_{r}"
    renamed = xs.latex(formula, symbols={a: r"\alpha", "lambda": r"\mu", "r": y})
    assert renamed == r"\left(\alpha\right)_{y} B\left(\alpha, b\right) \mu_{y}"
    text = xs.latex(xs.MNB(3, xs.Beta(2, "1/2")), symbols={"Y": "T", "Q": "G"})
    assert r"P(T = y) &= \binom{y - 1}{2} \int_0^1 u^{3} (1 - u)^{y - 3} \, dG(u)" in text
    assert r"G &= \mathrm{Beta}\left(2, \frac{1}{2}\right)" in text
    assert xs.latex(sympy.Eq(a, sympy.pi), digits=3) == r"a \approx 3.14"
    assert xs.latex(Fraction(1, 3), env="inline") == r"$\frac{1}{3}$"


def test_labels_stay_text():
    assert xs.latex(sympy.Symbol(LABEL)) == r"\text{Lev+5FU \& 50\%\_a}"
    assert xs.latex(sympy.Function(r"\input{x}")(1)).startswith(r"\text{\textbackslash{}input\{")
    assert xs.latex(sympy.IndexedBase("a%")[1]) == r"\text{a\%}_{1}"


def test_a_survival_fit_shows_its_estimates():
    fit = xs.ordered_survival(
        [1, 3, 2, 5], [LABEL] * 2 + ["b"] * 2, [(LABEL, "b")], cuts=[2], prior=1
    )
    table = xs.latex(fit, digits=4, env="tabular")
    assert r"$t$ & $\text{Lev+5FU \& 50\%\_a}$ & $\text{b}$" in table
    assert f"$2$ & ${13 / 35:.4f}$ & ${22 / 35:.4f}$" in table
    assert "0.371429 & 0.628571" in fit._repr_latex_()
    assert r"{w}_{1} &= \left(2, 2\right)" in fit.posterior._repr_latex_()


def test_objects_render_in_notebooks():
    for thing in [xs.Beta(2, 3), xs.MNB(2, xs.PointMass("1/3")), WAITS.npmle(), WAITS.fit_beta()]:
        assert thing._repr_latex_() == f"${xs.latex(thing)}$"
    assert WAITS._repr_latex_() is None


def test_bad_arguments():
    for arguments, message in [
        ({"env": "document"}, "env = 'document'"),
        ({"env": "tabular"}, "env = 'tabular'"),
        ({"digits": 0}, "digits = 0"),
        ({"symbols": ["a"]}, "symbols"),
    ]:
        for thing in (xs.Value(2).sqrt(), xs.Beta("1/2", 1)):
            with pytest.raises(xs.DomainError, match=message):
                xs.latex(thing, **arguments)
    with pytest.raises(xs.DomainError, match="thing = None"):
        xs.latex(None)
    deep = xs.Value(2)
    for _ in range(400):
        deep = (deep + 1).log()
    with pytest.raises(xs.TooLarge, match="ask for digits"):
        xs.latex(deep)


def test_a_base_and_a_sign_are_kept():
    assert xs.latex(parse_formula("log(x, 2)")) == r"\log_{2}{\left(x \right)}"
    assert r"\left(a \bmod b\right)" in xs.latex(parse_formula("-Mod(a, b)"))
