"""A formula means what the call means: at any point both give one value, or both refuse."""

import itertools
import math
import random
from fractions import Fraction as F

import pytest
import sympy
from sympy import Piecewise
from sympy.abc import u

import exactstat as xs
from exactstat import MNB, Beta, Density, PointMass

INF = math.inf
# Each list has its usual values first, then its edges, and then what lies beyond them.
SHAPE = [F(5, 2), 3, F(1, 2), 1, 2, 4, 0, -1, F(-1, 2), INF]
UNIT = [F(1, 3), F(3, 4), F(1, 2), 0, 1, F(-1, 4), F(3, 2), INF]
WHOLE = [2, 3, 1, 0, F(3, 2), -1, INF]
PLACE = [5, 3, 2, 1, 0, F(7, 2), F(1, 2), -1, INF, -INF]
ORDER = [2, 1, F(1, 2), 0, -1, -2, F(-5, 2), -4, INF]
EXPONENT = [2, F(1, 2), 1, 0, F(-1, 2), -1, F(-3, 2), -3, INF]
POINTS = {
    **dict.fromkeys(["alpha", "beta", "gamma", "delta"], SHAPE),
    **dict.fromkeys(["p", "q", "theta"], UNIT),
    **dict.fromkeys(["r", "n", "s"], WHOLE),
    **dict.fromkeys("abcd", EXPONENT),
    **dict.fromkeys("jk", ORDER),
    "y": PLACE,
    "w": [F(1, 3), 1, 2, 0, -1, INF],
    "t": [-1, F(-1, 2), F(1, 10), 0, 1, 3, -INF, INF],
}
DRAWS = 14


def exact(x):
    return x if isinstance(x, sympy.Basic) else xs.Value(x).expr


NAMES = {name: getattr(xs, name) for name in xs.__all__} | {
    "u": u,
    "Piecewise": Piecewise,
    "S": exact,
    "F": F,
    "waits": xs.WaitingTimes([2, 2, 3, 5], r=2),
    "censored": xs.WaitingTimes([1, 2, 2, 3], events=[1, 1, 0, 0]),
}
LAWS = [
    "Beta(alpha, beta)",
    "Beta(3, 2)",
    "PointMass(p)",
    "PointMass(0)",
    "PointMass('1/2')",
    "Discrete([(p, w), (q, 1)])",
    "Mixture([(w, Beta(alpha, 2)), (1, PointMass('1/2'))])",
    "Mixture([(w, PointMass(0)), (1, Beta(5, 1))])",
    "Density(S(alpha) * u ** (S(alpha) - 1))",
    "Density(1 + S(a) * (2 * u - 1))",
    "Density(Piecewise((2, u > 0.5), (0, True)))",
    "Moments(lambda k: 3 / (S(k) + 3), finite_above=-3)",
    "Moments(lambda k: 1 / (S(k) + 1))",
]
OF_A_LAW = ["moment(k)", "moment(-2)", "joint_moment(j, k)", "joint_moment(2, 1)"]
OF_AN_MNB = [
    *[f"{name}(y)" for name in ("pmf", "cdf", "sf", "logpmf", "logcdf", "logsf")],
    *["pmf(2)", "sf(3)", "logcdf(2)", "cdf(float('inf'))", "mgf(t)", "mgf('1/10')", "moment(n)"],
    *["mean()", "var()", "std()", "skewness()", "kurtosis()", "sampling_cov(s, n)"],
]
DIRICHLET = "RestrictedDirichlet({'a': [alpha, 1], 'b': [2, beta]}, 'a < b')"
FIT = "ordered_survival([1, 3, 2, 4], list('aabb'), 'a < b', cuts=[2], prior=alpha)"
CALLS = [
    *[f"{law}.{call}" for law in LAWS for call in OF_A_LAW],
    *[f"{law}.cdf({x})" for law in LAWS if "Moments" not in law for x in ("theta", "'1/2'")],
    *[f"MNB(r, {law}).{call}" for law in LAWS for call in OF_AN_MNB],
    *[f"MNB(alpha, {law}, 'failures').{call}" for law in LAWS[1:3] for call in OF_AN_MNB],
    *[f"MNB(1, {law}).feller_{x}('1/2', 3)" for law in LAWS[:6] for x in ("cdf", "var")],
    *[f"kinv(a, b, c, d, {x!r})" for x in ("auto", "alternating", "positive", "mpmath", "series")],
    "kinv(1, '1/2', '-3/2', d, 'positive')",
    "kinv(a, 2, c, 1, 'positive')",
    "prob_less(Beta(alpha, beta), Beta(gamma, delta))",
    "prob_less(Beta(alpha, alpha), Beta(gamma, gamma))",
    "prob_best([Beta(alpha, 1), Beta(2, beta), Beta(1, 1)])[0]",
    "prob_ordered([Beta(alpha, 1), Beta(2, 2), Beta(1, beta), Beta(gamma, 1)], '0 < 1 < 2')",
    *[f"{x}.mixing_moment(y, {printed})" for x in ("waits", "censored") for printed in (0, 1)],
    *[f"{DIRICHLET}.{x}" for x in ("kinv()", "mean('a')[1]", "var('b')[0]", "cdf('a')[0]")],
    DIRICHLET + ".update({'a': [w, 1], 'b': [0, 2]}).mean('b')[0]",
    DIRICHLET + ".pdf({'a': [p], 'b': [q]})",
    "RestrictedDirichlet({'a': [2, 1], 'b': [1, 1]}, 'a < b').pdf({'a': [p, q], 'b': ['1/5']})",
    "RestrictedDirichlet({'a': [1, 1], 'b': [1, 1]}, 'a < b', None, {'a': [w], 'b': [0]}).kinv()",
    "BaseMeasure(alpha, lambda t: t / (t + 1)).weights([1, 2])[1]",
    "pointwise_cdf([1, 3], [2], 2, ((alpha, 1), (1, beta)))[0]",
    "pointwise_cdf([1, 3], [2], 2, BaseMeasure(alpha, lambda t: t / (t + 1)))[1]",
    *[f"{FIT}.{x}" for x in ("survival('a', 2)", "std('b', 2)", "bayes_factor()")],
    *[f"MNB(2, {law}).posterior(y).moment(1)" for law in LAWS[:7]],
    *[f"MNB(1, {law}).posterior(y, False).moment(1)" for law in LAWS[:7]],
    "Moments([1, p, q]).joint_moment(1, 1)",
    "Beta(alpha, 2).moment([1, k])[1]",
    "MNB(2, PointMass(Beta(alpha, 1).moment(1))).pmf(3)",
]
# These formulas are infinite sums whose terms have no rational ratio, which `evaluate` refuses.
UNSUMMED = ("Density(Piecewise", "Moments(")


def outcome(function):
    try:
        return xs.Value(function()).digits(25)
    except (xs.DomainError, xs.Undecided) as error:
        return error


def points_for(call, names):
    """Each value of each name beside usual ones for the rest, and then any with any."""
    rng = random.Random(call)
    for name in names:
        for value in POINTS[name][2:]:
            yield {x: rng.choice(POINTS[x][:2]) for x in names} | {name: value}
    for _ in range(DRAWS):
        yield {x: rng.choice(POINTS[x][: rng.choice([5, 99])]) for x in names}


def disagreements(call):
    names = sorted(POINTS.keys() & compile(call, "", "eval").co_names)
    try:
        formula = eval(call, NAMES | {name: sympy.Symbol(name) for name in names})
    except (xs.DomainError, xs.Undecided) as error:
        formula = error
    for point in points_for(call, names) if names else ():
        direct = outcome(lambda: eval(call, NAMES | point))  # noqa: B023
        if isinstance(formula, Exception):
            evaluated = formula
        else:
            evaluated = outcome(lambda: xs.evaluate(formula, **point))  # noqa: B023
        if "mgf" in call and any(x in call for x in UNSUMMED) and "tail" in str(evaluated):
            continue
        if direct != evaluated and str in (type(direct), type(evaluated)):
            yield f"{call} at {point} is {direct!r}, but its formula gives {evaluated!r}"


@pytest.mark.parametrize("share", range(8))
def test_a_formula_and_its_call_agree_or_both_refuse(share):
    wrong = [line for call in CALLS[share::8] for line in itertools.islice(disagreements(call), 2)]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("r", [1, 2])
def test_a_generating_function_has_no_value_past_its_pole(r):
    t = sympy.Symbol("t")
    formula = MNB(r, PointMass("1/2")).mgf(t)
    with pytest.raises(xs.DomainError, match=r"t = 1: the formula holds only where exp\(t\) < 2"):
        xs.evaluate(formula, t=1)
    assert formula.subs(t, 1) is sympy.nan
    assert formula.diff(t).subs(t, 0) == 2 * r


def test_a_moment_that_diverges_is_infinite():
    p = sympy.Symbol("p")
    assert xs.evaluate(MNB(2, PointMass(p)).kurtosis(), p=0) == INF


def test_declared_symbols_need_no_conditions():
    r = sympy.Symbol("r", integer=True, positive=True)
    alpha, beta = sympy.symbols("alpha beta", positive=True)
    assert MNB(r, Density(2 * u)).mean() == 2 * r
    assert Beta(alpha, beta).moment(1) == alpha / (alpha + beta)


def test_lambdify_keeps_the_conditions():
    p, y = sympy.symbols("p y")
    pmf = sympy.lambdify([p, y], MNB(2, PointMass(p)).pmf(y), "numpy")
    assert [pmf(0.5, y) for y in (3, 1, 2.5)] == [0.25, 0, 0]
    assert math.isnan(pmf(1.5, 3))
