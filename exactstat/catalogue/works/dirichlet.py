"""Oh's restricted Dirichlet law for two groups, and the estimates that it gives."""

from __future__ import annotations

from fractions import Fraction
from functools import partial
from typing import Any

import sympy
from sympy import IndexedBase, Product, Sum

from exactstat.catalogue.formula import Formula, Step, formulas
from exactstat.catalogue.notation import ForEach, i, j, k, l, notation, quantity, t, whole
from exactstat.catalogue.proving import equals
from exactstat.catalogue.registry import OH, OURS
from exactstat.catalogue.works import routes
from exactstat.catalogue.works.integral import ordered
from exactstat.survival.dirichlet import RestrictedDirichlet
from exactstat.symbolic.cases import first_case
from exactstat.symbolic.functions import Kinv

entry = formulas.section("The restricted Dirichlet process")

a, b, p, q, u, x, y = map(IndexedBase, "abpquxy")
F, G = IndexedBase("F"), IndexedBase("G")
TWO_CELLS = a1, a2, b1, b2 = sympy.symbols("a1 a2 b1 b2")


def _later(cells: Any, j: Any) -> Any:
    return Sum(cells[l], (l, j + 1, k))


A = notation("A_{#1}", "A[#1]", (j,), lambda j: Sum(a[l] + 1, (l, j + 1, k)) - 1)
B = notation("B_{#1}", "B[#1]", (j,), lambda j: Sum(b[l] + 1, (l, j + 1, k)) - 1)
X = notation("X_{#1}", "X[#1]", (j,), partial(_later, x))
Y = notation("Y_{#1}", "Y[#1]", (j,), partial(_later, y))
CELL = Kinv(A(j), a[j], B(j), b[j])
CELLS = [*whole(k, least=1), k >= 2]
WEIGHTS = [*CELLS, ForEach(a[j] > -1, k), ForEach(b[j] > -1, k)]
REGION = _later(p, j) / _later(p, j - 1) <= _later(q, j) / _later(q, j - 1)
IN_REGION = [
    *WEIGHTS,
    *[ForEach(z[j] > 0, k) for z in (p, q)],
    *[sympy.Eq(_later(z, 0), 1) for z in (p, q)],
    ForEach(REGION, k - 1),
]
INSIDE = [*whole(j, k, least=1), j < k]
LETTERS = (
    "Time is cut into `k` cells. Group 1, the shorter-lived, has the cell probabilities `p_j`, "
    "and group 2 has `q_j`. "
)
EXPONENTS = "Each exponent `a_j` or `b_j` is a cell's weight less 1."


def _cells(**rows: Any) -> dict[str, Any]:
    """Each row by the numbers of its cells, which start at 1."""
    return {name: dict(enumerate(map(Fraction, row), 1)) for name, row in rows.items()}


def _law(a: Any, b: Any) -> RestrictedDirichlet:
    return RestrictedDirichlet(
        {1: [z + 1 for z in a.values()], 2: [z + 1 for z in b.values()]}, [(1, 2)]
    )


def _row(cells: Any) -> list[Any]:
    return list(cells.values())


PRIORS = [{"k": 3, **_cells(a=[1, 0, 2], b=[0, 2, 1])}, {"k": 2, **_cells(a=[2, 1], b=[1, 3])}]
POINTS = [
    _cells(p=["1/2", "3/10", "1/5"], q=["1/7", "2/7", "4/7"]),
    _cells(p=["3/5", "2/5"], q=["1/4", "3/4"]),
]
AT_POINTS = [prior | point for prior, point in zip(PRIORS, POINTS, strict=True)]
FRACTIONAL = {"k": 3, **_cells(a=["1/2", "-1/3", 2], b=[0, "5/2", "1/4"])}


@entry
def uniform_order(name: str) -> Formula:
    def hazards_are_ordered(F: Any, G: Any, j: int) -> bool:
        return bool((F[j] - F[j - 1]) / (1 - F[j - 1]) >= (G[j] - G[j - 1]) / (1 - G[j - 1]))

    curves = _cells(F=["1/10", "2/5", "1/2", "3/4"], G=["1/20", "1/5", "2/5", "7/10"])
    return Formula(
        name,
        "The uniform stochastic order",
        OH,
        None,
        (1 - G[j - 1]) / (1 - F[j - 1]) <= (1 - G[j]) / (1 - F[j]),
        whole(j, least=1),
        hazards_are_ordered,
        [{**curves, "j": j} for j in (2, 3, 4)],
        remark="`F_j` and `G_j` are the distribution functions of groups 1 and 2 at successive "
        "times. "
        "The order holds if this is true for every `j`: group 1 then has the larger hazard "
        "throughout.",
    )


@entry
def dirichlet_region(name: str) -> Formula:
    def has_density(p: Any, q: Any, k: int, j: int) -> bool:
        # Cell j and what follows it, given that it is reached.
        rows = [[z[j] / sum(_row(z)[j - 1 :])] for z in (p, q)]
        return bool(_law({1: 0, 2: 0}, {1: 0, 2: 0}).pdf(dict(enumerate(rows, 1))) > 0)

    point = _cells(p=["4/10", "1/10", "2/10", "3/10"], q=["1/8", "2/8", "2/8", "3/8"])
    return Formula(
        name,
        "The region of the restricted law",
        OH,
        None,
        REGION,
        INSIDE,
        has_density,
        [{**point, "k": 4, "j": j} for j in (1, 2, 3)],
        remark=LETTERS + "The region is where this holds for every `j < k`.",
    )


@entry
def dirichlet_density(name: str) -> Formula:
    written = Product(p[j] ** a[j] * q[j] ** b[j], (j, 1, k)) / Product(CELL, (j, 1, k - 1))
    return Formula(
        name,
        "The restricted Dirichlet density",
        OH,
        quantity("f(p, q)", "f(p, q)"),
        written,
        IN_REGION,
        lambda k, a, b, p, q: _law(a, b).pdf({1: _row(p), 2: _row(q)}),
        AT_POINTS,
        [FRACTIONAL | POINTS[0]],
        remark=LETTERS + EXPONENTS + " Outside the ordered region the density is 0.",
    )


@entry
def dirichlet_variables(name: str) -> Formula:
    cells = [Fraction(z, 15) for z in (4, 1, 2, 3, 5)]
    survives = _cells(u=[sum(cells[z + 1 :]) / sum(cells[z:]) for z in range(4)])
    return Formula(
        name,
        "The change of variables",
        OH,
        p[j],
        (1 - u[j]) * Product(u[l], (l, 1, j - 1)),
        whole(j, least=1),
        lambda j, u: cells[j - 1],
        [{**survives, "j": j} for j in (1, 3, 4)],
        remark="`u_j` is the chance that group 1 survives cell `j` once it is there, and `v_j` is "
        "that of group 2. The last cell has the rest. The region becomes `u_j ≤ v_j` for `j < k`.",
    )


@entry
def dirichlet_jacobian(name: str) -> Formula:
    def determinant(k: int, u: Any) -> Any:
        variables, _, jacobian = routes.stick_breaking(k)
        return jacobian.subs(dict(zip(variables, _row(u), strict=False)))

    lhs = quantity(
        r"\left| \frac{\partial (p_1, \ldots, p_{k-1})}{\partial (u_1, \ldots, u_{k-1})} \right|",
        "|dp/du|",
    )
    point = _cells(u=["2/3", "1/5", "3/7", "5/11"])
    return Formula(
        name,
        "The Jacobian of the change of variables",
        OH,
        lhs,
        Product(u[j] ** (k - j - 1), (j, 1, k - 1)),
        CELLS,
        determinant,
        [{**point, "k": k} for k in (3, 5)],
    )


@entry
def kinv_product(name: str) -> Formula:
    integral = ordered(A(j), a[j], B(j), b[j])
    reason = "the density, Jacobian and region factorise in `u_j` and `v_j`"
    return Formula(
        name,
        "The normalising constant as a product",
        OH,
        quantity("K^{-1}", "Kinv"),
        Product(CELL, (j, 1, k - 1)),
        WEIGHTS,
        lambda k, a, b: routes.ordered_dirichlet([*map(int, _row(a))], [*map(int, _row(b))]),
        PRIORS,
        remark="`K⁻¹` is the integral of the product of all `p_j^{a_j} q_j^{b_j}` over the "
        "ordered region. " + EXPONENTS,
        steps=[Step(Product(integral, (j, 1, k - 1)), reason)],
    )


def _updated(expr: Any) -> Any:
    return expr.xreplace(
        {a[j]: a[j] + x[j], b[j]: b[j] + y[j], A(j): A(j) + X(j), B(j): B(j) + Y(j)}
    )


@entry
def dirichlet_posterior(name: str) -> Formula:
    def bayes(k: int, a: Any, b: Any, p: Any, q: Any, x: Any, y: Any) -> Any:
        after = [[int(z[j] + seen[j]) for j in z] for z, seen in ((a, x), (b, y))]
        before = [[*map(int, _row(z))] for z in (a, b)]
        likelihood = sympy.prod(p[j] ** x[j] * q[j] ** y[j] for j in p)
        evidence = routes.ordered_dirichlet(*after) / routes.ordered_dirichlet(*before)
        return _law(a, b).pdf({1: _row(p), 2: _row(q)}) * likelihood / evidence

    data = [_cells(x=[2, 1, 0], y=[1, 0, 1]), _cells(x=[3, 1], y=[1, 2])]
    lhs = quantity(r"f(p, q \mid x, y)", "f(p, q | x, y)")
    return Formula(
        name,
        "The posterior, which has the same form",
        OH,
        lhs,
        _updated(dirichlet_density().written),
        IN_REGION,
        bayes,
        [point | seen for point, seen in zip(AT_POINTS, data, strict=True)],
        remark="Cell `j` holds `x_j` observations of group 1 and `y_j` of group 2.",
    )


@entry
def survival_estimate(name: str) -> Formula:
    written = Product(Kinv(A(j) + 1, a[j], B(j), b[j]) / CELL, (j, 1, i))
    return Formula(
        name,
        "The estimate of a survival function from all cells",
        OURS,
        quantity(r"\hat{S}_1(t_{#1})", "S1_hat(t[#1])", i),
        written,
        [*WEIGHTS, *whole(i, least=1), i < k],
        lambda k, a, b, i: 1 - _law(a, b).cdf(1)[i - 1],
        [{**PRIORS[0], "i": 2}, {**PRIORS[1], "i": 1}],
        [{**FRACTIONAL, "i": 2}],
        remark="It is the posterior mean at the end of cell `i`, when `a_j` and `b_j` include "
        "the counts. "
        "For group 2, raise `B_j` by 1 in place of `A_j`.",
    )


def _pointwise(name: str, group: int, lhs: Any, title: str) -> Formula:
    def route(a1: int, a2: int, b1: int, b2: int) -> Fraction:
        raised = [a1 + (group == 1), a2], [b1 + (group == 2), b2]
        return routes.ordered_dirichlet(*raised) / routes.ordered_dirichlet([a1, a2], [b1, b2])

    written = first_case(_law({1: a1, 2: a2}, {1: b1, 2: b2}).mean(group)[0])
    cases = [dict(zip(map(str, TWO_CELLS), z, strict=True)) for z in ((2, 1, 0, 3), (1, 4, 3, 2))]
    reason = (
        f"the posterior mean of `1 − {'uv'[group - 1]}`, with `u ≤ v` the chances to outlive `t`"
    )
    return Formula(
        name,
        title,
        OH,
        lhs,
        written,
        [z > -1 for z in TWO_CELLS],
        route,
        cases,
        remark="Cell 1 ends at `t`, and cell 2 is the rest. "
        "`a_1` and `a_2` are group 1's prior weights "
        "plus its counts, less 1, and `b_1` and `b_2` are those of group 2.",
        steps=[Step(written.replace(Kinv, ordered), reason)],
        reduction=equals(
            1 - Kinv(a2 + int(group == 1), a1, b2 + int(group == 2), b1) / Kinv(a2, a1, b2, b1),
            f"The estimate is {reason}. A factor `{'uv'[group - 1]}` in the integrand raises one "
            "exponent by 1, which gives the left side of this identity.",
        ),
    )


@entry
def pointwise_f(name: str) -> Formula:
    return _pointwise(
        name,
        1,
        quantity(r"\hat{F}(#1)", "F_hat(#1)", t),
        "Oh's estimate for the shorter-lived group",
    )


@entry
def pointwise_g(name: str) -> Formula:
    return _pointwise(
        name,
        2,
        quantity(r"\hat{G}(#1)", "G_hat(#1)", t),
        "Oh's estimate for the longer-lived group",
    )
