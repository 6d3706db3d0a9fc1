"""Whether a finite sequence is the start of the moments of some law on [0, 1]."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.environment import default_environment
from exactstat.arith.limits import check_terms
from exactstat.arith.reading.arguments import numeric
from exactstat.arith.reading.arrays import listed
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.reading.results import held
from exactstat.arith.reading.types import Numbers
from exactstat.arith.storage import Stored
from exactstat.arith.tree.functions import Real, as_value, plain
from exactstat.arith.tree.value import Value
from exactstat.distributions.mixing.moments import read_moment

Polynomial = list[Real]

_ZERO, _ONE = mpq(0), mpq(1)
# By the parity of the last order: every polynomial that is not negative on [0, 1] is a sum of
# these times squares (Lukács).
_FACTORS: tuple[list[Polynomial], list[Polynomial]] = (
    [[_ONE], [_ZERO, _ONE, -_ONE]],
    [[_ZERO, _ONE], [_ONE, -_ONE]],
)


class Witness(NamedTuple):
    """A polynomial that is nowhere negative on [0, 1], to which the sequence gives a negative mean.

    Its coefficients start at u^0. If λ_0 is not 1, it is the constant 1, and its mean is λ_0.

    Examples
    --------
    >>> xs.check_moments([1, "1/2", "1/5"]).witness.mean
    mpq(-1,20)
    """

    coefficients: list[mpq | Value]
    mean: mpq | Value


class MomentCheck(Stored, tag="MomentCheck"):
    """What `check_moments` found. It is true if some law has the moments.

    Attributes
    ----------
    witness : Witness or None
        The proof that no law has them.

    Examples
    --------
    >>> xs.check_moments([1, "1/2", "1/3"])
    <MomentCheck: some law has these moments>
    """

    def __init__(self, witness: Sequence[Any] | None) -> None:
        self.witness = None if witness is None else Witness(*witness)

    def _arguments(self) -> tuple[Any, ...]:
        return (self.witness and tuple(self.witness),)

    def __bool__(self) -> bool:
        return self.witness is None

    def __repr__(self) -> str:
        if self.witness is None:
            return "<MomentCheck: some law has these moments>"
        degree, mean = len(self.witness.coefficients) - 1, as_value(self.witness.mean)
        return f"<MomentCheck: no law; a polynomial >= 0 of degree {degree} has the mean {mean}>"


def _mean(polynomial: Polynomial, moments: Sequence[Real], shift: int = 0) -> Real:
    return plain(
        sum([c * moments[i + shift] for i, c in enumerate(polynomial) if c is not _ZERO], _ZERO)
    )


def _combined(*terms: tuple[Real, Polynomial]) -> Polynomial:
    scaled = [[factor * c for c in polynomial] for factor, polynomial in terms]
    return [plain(sum(column, _ZERO)) for column in zip_longest(*scaled, fillvalue=_ZERO)]


def _raised(polynomial: Polynomial, n: int) -> Polynomial:
    return [*[_ZERO] * n, *polynomial]


def _times(a: Polynomial, b: Polynomial) -> Polynomial:
    return _combined(*[(c, _raised(b, i)) for i, c in enumerate(a)])


def _negative_square(moments: Sequence[Real]) -> Polynomial | None:
    """A polynomial whose square has a negative mean, if the Hankel matrix of `moments` has one.

    The orthogonal polynomials diagonalise that matrix, each from the two before it.
    """
    m = len(moments) // 2
    before: Polynomial = []
    current: Polynomial = [_ONE]
    last_norm: Real = _ONE
    for k in range(m + 1 if moments else 0):
        norm = _mean(current, moments, k)
        if norm < 0:
            return current
        if not norm:
            return _past_a_zero(current, moments)
        if k < m:
            centre = _mean(current, moments, k + 1) / norm + (current[-2] if k else 0)
            terms = (_ONE, _raised(current, 1)), (-centre, current), (-norm / last_norm, before)
            before, current, last_norm = current, _combined(*terms), norm
    return None


def _past_a_zero(null: Polynomial, moments: Sequence[Real]) -> Polynomial | None:
    """`null` squared has the mean 0. So must its multiples, but for a last one that is positive."""
    m, k = len(moments) // 2, len(null) - 1
    for j in range(k + 1, 2 * m - k + 1):
        if mean := _mean(null, moments, j):
            if j == 2 * m - k:
                return _raised(null, m - k) if mean < 0 else None
            low = min(j, m)
            factor = -(moments[2 * low] + 1) / (2 * mean)
            return _combined((factor, _raised(null, j - low)), (_ONE, _raised([_ONE], low)))
    return None


@default_environment()
def check_moments(sequence: Numbers) -> MomentCheck:
    """Decide, by the Hankel conditions, whether some law on [0, 1] has the given moments.

    Parameters
    ----------
    sequence : list of exact numbers
        λ_0, λ_1, …, λ_n.

    Returns
    -------
    MomentCheck
        It is true if there is such a law. Otherwise its `witness` proves that there is none.

    Examples
    --------
    >>> bool(xs.check_moments([1, "1/2", "1/3"]))
    True
    >>> xs.check_moments([1, "1/2", "1/5"]).witness  # the mean of (u - 1/2)²
    Witness(coefficients=[mpq(1,4), mpq(-1,1), mpq(1,1)], mean=mpq(-1,20))
    """
    given = listed("sequence", sequence)
    if not given:
        raise refusal("sequence", sequence, "must hold the moments λ_0, λ_1, …")
    check_terms(len(given) ** 2, 40 * len(given), "this check")
    moments = [
        numeric(f"sequence[{k}]", read_moment(f"sequence[{k}]", x)) for k, x in enumerate(given)
    ]
    if math.inf in moments or -math.inf in moments:
        raise refusal("sequence", given, "must hold finite numbers")
    if moments[0] != 1:
        return MomentCheck(([_ONE], held(moments[0])))
    for factor in _FACTORS[1 - len(moments) % 2]:
        weighted = [_mean(factor, moments, i) for i in range(len(moments) - len(factor) + 1)]
        if root := _negative_square(weighted):
            witness = _times(factor, _times(root, root))
            return MomentCheck((list(map(held, witness)), held(_mean(witness, moments))))
    return MomentCheck(None)
