"""Tables with headings and labels, and formulas as a paper prints them."""

import pickle
import re
from decimal import Decimal
from fractions import Fraction
from math import comb

import numpy as np
import pytest
import sympy

import exactstat as xs
from exactstat.typesetting.cancelling import cancelled
from tests.tex import compiled, needs_tex

pd = pytest.importorskip("pandas")

alpha, beta, p, t = sympy.symbols("alpha beta p t", positive=True)
r, y = sympy.symbols("r y", positive=True, integer=True)
HOSTILE = r"\input{x} 5% & $_"
ESCAPED = r"\text{\textbackslash{}input\{x\} 5\% \& \$\_}"
COIN = xs.Binomial(3, "1/2")


def cells(thing, **options):
    text = xs.latex(thing, env="tabular", **options).replace(r"\rule[-1.2ex]{0pt}{3.8ex}", "")
    lines = [line.removesuffix(r" \\") for line in text.splitlines() if line.endswith(r" \\")]
    return [[cell.strip()[1:-1] for cell in re.split(r"(?<!\\)&", line)] for line in lines]


def frac(x):
    return rf"\frac{{{x.numerator}}}{{{x.denominator}}}"


@pytest.mark.parametrize("ys", [[3, 1, 2], range(4), np.array([2.0, 0.0]), [1, 900, 2]])
def test_values_are_labelled_by_their_arguments(ys):
    rows = [[str(int(k)), frac(Fraction(comb(3, int(k)), 8)) if k < 4 else "0"] for k in ys]
    assert cells(COIN.pmf(ys)) == [["y", "P(Y = y)"], *rows]
    assert cells(COIN.pmf(ys)[::-1])[1:] == rows[::-1]


def test_each_route_keeps_its_arguments():
    points = np.arange(1, 301) / 400
    for values, heading in [
        (xs.Beta(1, 1).cdf(points), [r"\theta", r"P(u \leq \theta)"]),
        (xs.Beta(1, 1).ppf(points), ["q", r"\text{Quantile}"]),
        (xs.evaluate("c * x", x=points, c=1), ["x", r"\text{Value}"]),
    ]:
        assert cells(values[[99, 199]], digits=2) == [heading, ["0.25", "0.25"], ["0.5", "0.50"]]
    assert cells(COIN.ppf([0.1, 0.9]))[1:] == [["0.1", "0"], ["0.9", "3"]]
    assert cells(xs.Normal().cdf([0])) == [["x", r"P(X \leq x)"], ["0", r"\frac{1}{2}"]]
    assert cells(COIN.sf(["1/2", 3]))[1:] == [[r"\frac{1}{2}", r"\frac{7}{8}"], ["3", "0"]]
    curve = xs.ordered_survival([1, 2, 3, 4]).kaplan_meier("all", iter([2.5]))
    assert cells(curve) == [["t", r"\text{Value}"], ["2.5", r"\frac{1}{2}"]]


def test_two_arguments_make_a_grid():
    grid = xs.kinv([[0], [1]], 0, [0, 1, 2], 0)
    rows = [
        [str(a), *[frac(Fraction(1, (a + 1) * (a + c + 2))) for c in range(3)]] for a in range(2)
    ]
    assert cells(grid) == [["a", "c = 0", "c = 1", "c = 2"], *rows]
    assert cells(list(grid)[1])[1] == ["0", rows[1][1]]
    assert cells(xs.kinv([0, 1], 0, [2, 0], 0))[1:] == [
        ["0", "2", rows[0][3]],
        ["1", "0", rows[1][1]],
    ]
    laws = cells(xs.Beta([1, 2], 1).cdf([[0.5], [0.25]]))
    assert laws[0] == [r"\theta", r"\alpha = 1", r"\alpha = 2"]
    assert laws[2] == ["0.25", r"\frac{1}{4}", r"\frac{1}{16}"]


def test_labels_are_never_stale():
    ys = np.array([0, 1])
    values = COIN.pmf(ys)
    ys[:] = 7
    assert [row[0] for row in cells(values)] == ["y", "0", "1"]
    for other in (1 - values, pickle.loads(pickle.dumps(values))):
        assert cells(other)[0] == ["i", "x_{i}"]


def test_a_dict_gives_its_labels():
    chances = xs.prob_best({"old": xs.Beta(1, 1), HOSTILE: xs.Beta(2, 1)})
    assert cells(chances)[1:] == [[r"\text{old}", r"\frac{1}{3}"], [ESCAPED, r"\frac{2}{3}"]]
    assert cells({"n": [1, 2], "mean": COIN.pmf([0, 9])}, digits=2) == [
        ["n", r"\text{mean}"],
        ["1", "0.12"],
        ["2", "0"],
    ]


def frame():
    columns = {
        "n": pd.array([123456, None], dtype="Int64"),
        HOSTILE: [HOSTILE, None],
        "rate": np.array([0.1, 2.5e-7], dtype=np.float32),
        "P(Y <= y)": [xs.Value("1/3"), Decimal("0.50")],
    }
    return pd.DataFrame(columns, index=pd.Index(["a_1", "b"], name="arm"))


def test_a_data_frame():
    assert cells(frame()) == [
        [r"\text{arm}", "n", ESCAPED, r"\text{rate}", r"P(Y \leq y)"],
        [r"\text{a\_1}", "123456", ESCAPED, "0.1", r"\frac{1}{3}"],
        [r"\text{b}", r"\text{--}", r"\text{--}", r"2.5 \times 10^{-7}", "0.50"],
    ]
    assert cells(frame(), digits=2)[1][1::2] == ["123456", "0.10"]
    assert r"\begin{tabular}{lrlrr}" in xs.latex(frame())
    assert cells(pd.Series([4, 5], name="k")) == [["k"], ["4"], ["5"]]


def test_headings_and_labels():
    table = cells([[1, 2]], headings=[alpha**2, "se"], labels=[HOSTILE], symbols={"se": r"\sigma"})
    assert table == [["", r"\alpha^{2}", r"\sigma"], [ESCAPED, "1", "2"]]
    assert cells(COIN.pmf([0]), headings=["Heads", "θ"])[0] == [r"\text{Heads}", r"\theta"]
    assert cells(COIN.pmf([0]), headings=["Chance"])[0] == ["y", r"\text{Chance}"]
    for thing, options, message in [
        ([1, 2], {"labels": ["a"]}, "each of 2 rows"),
        ([1, 2], {"labels": "ab"}, "each of 2 rows"),
        ([1, 2], {"headings": ["a", "b"]}, "must list 1"),
        ([[1, 2], [3]], {"headings": ["a", "b"]}, "rows of one length"),
        ({"a": [1], "b": [1, 2]}, {}, "as long as the others"),
        (pd.DataFrame(), {}, "no columns"),
        (1, {"headings": ["a"]}, "is for Values"),
        (COIN, {"labels": ["a"]}, "is for Values"),
    ]:
        with pytest.raises(xs.DomainError, match=message):
            xs.latex(thing, **options)


def test_integers_stay_integers():
    assert xs.latex(5, digits=3) == xs.latex(xs.Binomial(10, "1/2").mean(), digits=3) == "5"
    assert xs.latex(123456, digits=3) == "123456"
    assert xs.latex(5 + Fraction(1, 10**30), digits=3) == "5.00"
    assert xs.latex(10**40, digits=3) == r"1.00 \times 10^{40}"
    assert xs.latex(sympy.Eq(y, 5), digits=3) == "y = 5"


def test_the_command_writes_probabilities_as_mathematics(run):
    text = run("dist", "binom", 2, "1/3", "--cdf", 2, "--ppf", "1/2", "--latex").output
    assert r"$P(X \leq x)$" in text
    assert r"least $x$ with $P(X \leq x) \geq q$" in text
    assert r"2 & $1$ \\" in text


def scores():
    d = xs.MNB(r, xs.Beta(alpha, beta))
    logs = [sympy.log(xs.first_case(d.pmf(y))), sympy.log(d.pmf(y)), d.logpmf(y)]
    return [x.diff(shape) for x in logs for shape in (alpha, beta)]


def test_the_score_of_the_beta_mixture_takes_one_line():
    for score in scores():
        text = xs.latex(score, env="align*")
        assert [line.count(r"\psi") for line in text.splitlines() if "psi" in line] == [4]
        assert "Gamma" not in text
    # With r = y = 1 the pmf is α/(α + β).
    at = {alpha: 2, beta: 3, r: 1, y: 1}
    expected = [sympy.Rational(3, 10), sympy.Rational(-1, 5)] * 3
    assert [sympy.expand_func(cancelled(score).subs(at)) for score in scores()] == expected


def test_formulas_read_as_a_person_writes_them():
    pmf = sympy.binomial(y, r) * p**r * (1 - p) ** (y - r)
    assert xs.latex(pmf) == r"{\binom{y}{r}} p^{r} \left(1 - p\right)^{y - r}"
    assert xs.latex(1 - (1 - p) * sympy.exp(t)) == r"1 - \left(1 - p\right) e^{t}"
    assert xs.latex(sympy.digamma(alpha)) == r"\psi\left(\alpha\right)"
    assert xs.latex(3 / sympy.sqrt(2 * sympy.pi)) == r"\frac{3}{\sqrt{2 \pi}}"
    assert xs.latex(sympy.betainc_regularized(r, y, 0, p)) == r"I_{p}\left(r, y\right)"
    assert xs.latex(sympy.Derivative(t * p**t, t)).endswith(r"\left[p^{t} t\right]")
    assert re.search(r"y!.*y = 0, 1, \\ldots", xs.latex(xs.Poisson(t)), re.S)


def gallery():
    laws = [xs.Gamma(alpha, beta), xs.Normal(alpha, beta), xs.StudentT(t), xs.FisherF(r, y)]
    laws += [xs.ChiSquared(3), xs.Poisson(t), xs.Binomial(10, p), xs.NegativeBinomial(r, p)]
    laws += [xs.Binomial(5, xs.Beta(2, 3)), xs.Hypergeometric(20, 7, 5)]
    texts = ["diff(uppergamma(a, 2), a)", "zeta(a) + polygamma(2, a)", "erfinv(1/a) + erfc(a)"]
    texts += ["hyp2f1(a, 1/3, 1/5, 1/7)", "diff(betainc(a, 1/3, 0, 1/2), a)"]
    formulas = [*scores()[::2], xs.Beta(alpha, beta).cdf(t), xs.Kinv(alpha, beta, p, t).diff(p)]
    formulas += [xs.evaluate(text, a="7/2") for text in texts]
    tables = [
        COIN.cdf(range(4)),
        xs.StudentT([[1], [5], [30]]).ppf([0.9, 0.975]),
        xs.kinv([[0], [1]], 0, range(12), 0),
        xs.Poisson(2).pmf(range(24)),
        xs.prob_best({"[old]": xs.Beta(2, 3), HOSTILE: xs.Beta(3, 2)}),
        frame(),
    ]
    shown = [xs.latex(x, env="align*") for x in [*laws, *formulas, *tables]]
    return "\n\n\\medskip\n".join([*shown, *[xs.latex(x, 4, "tabular") for x in tables]])


@needs_tex
def test_the_gallery_compiles_and_fits_the_page(tmp_path):
    assert not re.findall("Overfull.*", compiled(tmp_path, gallery()))
