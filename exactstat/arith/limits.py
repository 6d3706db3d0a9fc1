"""Caps on cost, which are checked against a prediction before the work starts."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Any, NamedTuple

from gmpy2 import mpz

from exactstat.arith.errors import DomainError, TooLarge

BITS_PER_DIGIT = math.log2(10)
# Around this precision the arithmetic on a term starts to outweigh the interpreter's share.
_BITS_OF_A_CHEAP_TERM = 4000
# GMP aborts the process on an integer of 2^37 bits, so no cap may come near that.
_HIGHEST_CAP = 10**10


class Limits(NamedTuple):
    """The caps in force, as `limits` describes them."""

    digits: int = 100_000
    guard_digits: int = 10_000
    fraction_digits: int = 30_000_000
    terms: int = 50_000_000
    entries: int = 10_000_000


_in_force = ContextVar("limits", default=Limits())  # noqa: B039 (a tuple is immutable)
current_limits = _in_force.get


@contextmanager
def limits(**caps: int) -> Iterator[Limits]:
    """Change the caps on cost for the length of a `with` block, in this thread alone.

    Work whose predicted cost is past a cap raises TooLarge before it starts.

    Parameters
    ----------
    **caps : int
        Each is from 1 to 10**10. `digits` caps the digits asked for (100,000 by default),
        `guard_digits` the extra ones tried before Undecided (10,000), `fraction_digits` those of
        the integers in an exact calculation (30,000,000), `terms` the steps of a sum (50,000,000),
        and `entries` the size of an array (10,000,000).

    Returns
    -------
    context manager
        It gives the caps in force, as a named tuple.

    Examples
    --------
    >>> with xs.limits(digits=200_000) as caps:
    ...     caps.digits, len(xs.Value("1/3").digits(200_000))
    (200000, 200002)
    """
    for name, cap in caps.items():
        if name not in Limits._fields:
            raise DomainError(f"{name} is not a limit: choose from {', '.join(Limits._fields)}")
        is_whole = isinstance(cap, numbers.Integral) and hasattr(cap, "__index__")
        if not is_whole or not 1 <= int(cap) <= _HIGHEST_CAP:
            raise DomainError(f"{name} = {cap!r}: must be an integer from 1 to 10**10")
    token = _in_force.set(current_limits()._replace(**{k: int(v) for k, v in caps.items()}))
    try:
        yield current_limits()
    finally:
        _in_force.reset(token)


class at_most:
    """Lower caps in a `with` block, so that work only worth doing when cheap raises TooLarge."""

    def __init__(self, **caps: int) -> None:
        self._caps = caps

    def __enter__(self) -> None:
        named = zip(Limits._fields, current_limits(), strict=True)
        self._token = _in_force.set(Limits(*[min(self._caps.get(k, cap), cap) for k, cap in named]))

    def __exit__(self, *exception: object) -> None:
        _in_force.reset(self._token)


@contextmanager
def one_of(steps: int, what: str) -> Iterator[None]:
    """Share the limit on terms among about so many like steps, so that `what` is refused early."""
    cap = current_limits().terms
    try:
        with at_most(terms=max(cap // steps, 1)):
            yield
    except TooLarge as error:
        if "terms=" not in str(error):
            raise
        raise TooLarge(
            f"{what} takes about {steps} sums, which together are past the limit of {cap:,} terms; "
            "exactstat.limits(terms=...) changes it"
        ) from None


def check_limit(name: str, needed: int | mpz, what: str) -> None:
    """Raise TooLarge if `needed` is past the cap called `name`."""
    cap = getattr(current_limits(), name)
    if needed > cap:
        size = f"{int(needed):,}" if needed < 10**15 else f"10^{mpz(needed).num_digits() - 1}"
        raise TooLarge(
            f"{what} needs about {size} {name.replace('_', ' ')}, past the limit of {cap:,}; "
            f"exactstat.limits({name}=...) changes it"
        )


def check_fraction(bits: int | mpz, what: str = "the exact fraction") -> None:
    """Refuse exact arithmetic on integers of `bits` bits in all."""
    if bits > current_limits().fraction_digits:
        check_limit("fraction_digits", bits * 30103 // 100000, what)


def check_terms(count: int | mpz, bits: int = 0, what: str = "the sum") -> None:
    """Refuse `count` steps at a precision of `bits`. A long term counts as several."""
    check_limit("terms", count * (1 + bits // _BITS_OF_A_CHEAP_TERM), what)


def affordable_terms(bits: int) -> int:
    """The most steps that `check_terms` lets pass."""
    return current_limits().terms // (1 + bits // _BITS_OF_A_CHEAP_TERM)


def range_length(span: range) -> int:
    """`len`, which for a range fails past a machine word."""
    return max(-((span.start - span.stop) // span.step), 0)


def counted(name: str, items: Iterable[Any]) -> list[Any]:
    """A list of the items, which are refused before they fill memory."""
    if isinstance(items, range):
        check_limit("entries", range_length(items), name)
    result = list(islice(items, current_limits().entries + 1))
    check_limit("entries", len(result), name)
    return result


def bits_for(digits: int) -> int:
    """Enough bits to hold `digits` decimal digits."""
    return math.ceil(digits * BITS_PER_DIGIT)
