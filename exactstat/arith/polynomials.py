"""Polynomials as lists of coefficients, the constant first, of any numbers that can be added."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import zip_longest
from typing import Any

from gmpy2 import mpq

Polynomial = Sequence[Any]


def at(p: Polynomial, x: Any) -> Any:
    result = p[-1]
    for coefficient in p[-2::-1]:
        result = result * x + coefficient
    return result


def plus(p: Polynomial, q: Polynomial) -> list[Any]:
    return [a + b for a, b in zip_longest(p, q, fillvalue=0)]


def scaled(p: Polynomial, factor: Any) -> list[Any]:
    return [a * factor for a in p]


def times(p: Polynomial, q: Polynomial) -> list[Any]:
    result: list[Any] = [mpq(0)] * (len(p) + len(q) - 1)
    for i, a in enumerate(p):
        for j, b in enumerate(q):
            result[i + j] += a * b
    return result


def with_offsets(offsets: Iterable[Any]) -> list[Any]:
    """Π (n + offset)."""
    start: list[Any] = [mpq(1)]
    return reduce(times, [[x, mpq(1)] for x in offsets], start)


def in_newton_basis(p: Polynomial, first: Any, step: int) -> list[Any]:
    """The c_i in p(n) = Σ c_i (n - x_0)…(n - x_(i-1)), for the nodes x_i = first + i·step."""
    c = list(p)
    for i in range(len(c) - 1):
        for j in range(len(c) - 2, i - 1, -1):
            c[j] += c[j + 1] * first
        first += step
    return c


def shifted(p: Polynomial, by: Any) -> list[Any]:
    """p(n + by)."""
    return in_newton_basis(p, by, 0)


def divided(p: Polynomial, monic: Polynomial) -> tuple[list[Any], list[Any]]:
    """The quotient and the remainder. Either may be empty."""
    rest, quotient = list(p), []
    while len(rest) >= len(monic):
        quotient.append(lead := rest.pop())
        for i in range(1, len(monic)):
            rest[-i] -= lead * monic[-1 - i]
    return quotient[::-1], rest
