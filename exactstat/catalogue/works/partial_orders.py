"""The integral over any partial order."""

from __future__ import annotations

import sympy
from sympy import IndexedBase, Sum

from exactstat.catalogue.formula import Formula, formulas
from exactstat.catalogue.notation import (
    g,
    i,
    j,
    whole,
)
from exactstat.catalogue.registry import OURS
from exactstat.catalogue.works import routes

entry = formulas.section("Any partial order")


@entry
def order_series(name: str) -> Formula:
    e, f = IndexedBase("e"), IndexedBase("f")
    A, B = sympy.symbols("A B")
    written = ((A + B + j - 1) * e[j - 1] + Sum(f[i], (i, 1, g))) / (A + j)
    shapes = {0: (2, 1), 1: (1, 3), 2: (2, 2)}
    own = routes.down_set_coefficients(shapes, 4)
    less = {
        i: routes.down_set_coefficients({0: shapes[0], 3 - i: shapes[3 - i]}, 4) for i in (1, 2)
    }
    cases = [
        {
            "A": 5,
            "B": 6,
            "g": 2,
            "j": j,
            "e": {j - 1: own[j - 1]},
            "f": {i: less[i][j] for i in less},
        }
        for j in (1, 3)
    ]
    remark = (
        "A down-set `S` of Beta variables has shapes that add up to `A` and `B`. Its integral, "
        "with every variable below `x`, is `x^A (1 − x)^B Σ_j e_j x^j`. It has `g` maximal "
        "members, and `f_i` is the `e_j` of `S` without member `i`."
    )
    title, conditions = "The series for any partial order", [A > 0, *whole(j, g, least=1)]
    return Formula(
        name, title, OURS, e[j], written, conditions, lambda j, **_: own[j], cases, remark=remark
    )
