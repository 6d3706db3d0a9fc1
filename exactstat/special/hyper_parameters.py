"""ₚFq as a function of its parameters, for its derivatives in them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from gmpy2 import mpq

from exactstat.arith.limits import check_terms, current_limits
from exactstat.arith.reading.domains import REAL, WHOLE
from exactstat.arith.tree.functions import Operand, Real, add_all, floor, plain, power
from exactstat.arith.tree.value import Value
from exactstat.special.record import FUNCTIONS, Function

_LONGEST_HEAD = 100


def hyper_rows(numbers: Sequence[Any]) -> tuple[list[Any], list[Any], Any]:
    """The upper parameters, the lower ones and z, from the arguments of the record below."""
    count, *parameters, z = numbers
    return parameters[: int(count)], parameters[int(count) :], z


def flat_hyper(upper: Sequence[Operand], lower: Sequence[Operand], z: Operand) -> Real:
    numbers = map(plain, (len(upper), *upper, *lower, z))
    return FUNCTIONS["hyper_of_parameters"](*numbers)


def with_one_lower(*numbers: Real) -> Real:
    """₁F₁(a; b; z) or ₂F₁(a, b; c; z)."""
    return flat_hyper(numbers[:-2], numbers[-2:-1], numbers[-1])


def _by_pfaff(*numbers: Any) -> Real:
    """₂F₁ at z < 0, from one at z/(z - 1), which lies between 0 and 1."""
    (a, b), (c,), z = hyper_rows(numbers)
    return power(1 - z, -a) * flat_hyper([a, c - b], [c], z / (z - 1))


@cache
def _with_a_head(length: int) -> Callable[..., Real]:
    """The first terms written out, and then a series whose parameters are that much larger."""

    def formula(*numbers: Any) -> Real:
        upper, lower, z = hyper_rows(numbers)
        terms: list[Real] = [mpq(1)]
        for n in range(length):
            above, below = (math.prod([x + n for x in row], start=mpq(1)) for row in (upper, lower))
            terms.append(terms[-1] * z * above / (below * (n + 1)))
        upper, lower = ([x + length for x in row] for row in (upper, lower))
        return add_all([*terms[:-1], terms[-1] * flat_hyper([*upper, 1], [*lower, length + 1], z)])

    return formula


class HyperOfParameters(Function, name="hyper_of_parameters"):
    """Its arguments are p, the p upper parameters, the lower ones, and z.

    With positive parameters and z, each term is a polynomial with positive coefficients in an upper
    parameter, and a product of factors 1/(b + i) in a lower one. So the derivatives have fixed
    signs, and for z < 0 the series at |z| is a majorant.
    """

    arguments = {"p": WHOLE, "parameter": REAL}
    repeats, spellings, has_monotone_partials = True, (), True

    def value(self, *numbers: Real) -> Real:
        return FUNCTIONS["hyper"](*hyper_rows(numbers))

    def written_as(self, *arguments: Any) -> tuple[str, tuple[Any, ...]]:
        return "hyper", hyper_rows(arguments)

    def derivative(self, which: int, *numbers: Any) -> Real | None:
        upper, lower, z = hyper_rows(numbers)
        if which < len(numbers) - 1:
            return None
        factor = math.prod(upper, start=Value(1)) / math.prod(lower, start=Value(1))
        return factor * flat_hyper([a + 1 for a in upper], [b + 1 for b in lower], z)

    def local_formula(self, *numbers: Real) -> Callable[..., Real] | None:
        upper, lower, z = hyper_rows(numbers)
        if len(upper) == 2 and len(lower) == 1 and z < mpq(-1, 2):
            return _by_pfaff
        if (length := floor(-min([*upper, *lower], default=mpq(1))) + 1) <= 0:
            return None
        check_terms(length * current_limits().terms // _LONGEST_HEAD, what="this derivative")
        return _with_a_head(length)

    def growth(self, which: int, *numbers: mpq) -> int:
        return 1 if which <= numbers[0] else -1

    def majorant(self, *numbers: mpq) -> tuple[mpq, ...] | None:
        return (*numbers[:-1], -numbers[-1]) if numbers[-1] < 0 else None
