"""The errors that exactstat raises."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from exactstat.arith.enclosures.enclosure import Enclosure


class ExactStatError(Exception):
    """The base of every error that exactstat raises.

    Examples
    --------
    >>> try:
    ...     xs.Beta(0, 1)
    ... except xs.ExactStatError as error:
    ...     print(error)
    alpha = 0: must be greater than 0
    """


class DomainError(ExactStatError, ValueError):
    """An argument is not a number, or lies outside its domain.

    It is also a ValueError. The message names the argument, its value and the rule.

    Examples
    --------
    >>> xs.Beta(2, -3)
    Traceback (most recent call last):
    exactstat.arith.errors.DomainError: beta = -3: must be greater than 0
    """


class DivisionByZero(DomainError, ZeroDivisionError):
    """A divisor is exactly zero."""


class FloatingPointModeError(ExactStatError):
    """The processor is in a mode that would change digits, and it cannot be turned off.

    Such a mode is flush-to-zero, or rounding other than to nearest. On Linux, macOS and Windows
    each call sets it aside instead.
    """


class NotRational(ExactStatError):
    """A fraction was asked for, and no rational form is known.

    Examples
    --------
    >>> xs.Value(2).sqrt().rational()  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    exactstat.arith.errors.NotRational: no rational form is known for ~1.414...
    """


class TooLarge(ExactStatError):
    """The predicted cost is past a cap. The message names it, and `limits` can raise it.

    Examples
    --------
    >>> xs.Value("1/3").digits(200_000)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    exactstat.arith.errors.TooLarge: this request needs about 200,000 digits, past the limit ...
    """


class Undecided(ExactStatError):
    """The answer cannot be proven, as when two sides of a comparison tie with different forms.

    Attributes
    ----------
    enclosure : Enclosure or None
        The tightest one reached. Its `bounds()` are two fractions that enclose the number. For a
        comparison, that number is the difference.

    Examples
    --------
    >>> try:
    ...     xs.Value(8).log() == 3 * xs.Value(2).log()
    ... except xs.Undecided as error:
    ...     low, high = error.enclosure.bounds()
    >>> max(-low, high) < xs.Value("1e-10000")
    True
    """

    def __init__(self, message: str, enclosure: Enclosure | None = None) -> None:
        super().__init__(message)
        self.enclosure = enclosure
