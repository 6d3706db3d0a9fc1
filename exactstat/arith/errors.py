"""The errors that exactstat raises."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from exactstat.arith.enclosures.enclosure import Enclosure


class ExactStatError(Exception):
    """The base of every error that exactstat raises."""


class DomainError(ExactStatError, ValueError):
    """An argument is not a number, or lies outside its domain."""


class DivisionByZero(DomainError, ZeroDivisionError):
    """A divisor is exactly zero."""


class FloatingPointModeError(ExactStatError):
    """The processor is in a mode that would change digits, and it cannot be turned off."""


class NotRational(ExactStatError):
    """A fraction was asked for, and no rational form is known."""


class TooLarge(ExactStatError):
    """The predicted cost is past a limit, which `limits` can raise."""


class Undecided(ExactStatError):
    """The answer cannot be proven.

    `enclosure` is the tightest one reached, or None if there is none. Its `.bounds()` are
    two fractions that enclose the number. For a comparison, that number is the difference.
    """

    def __init__(self, message: str, enclosure: Enclosure | None = None) -> None:
        super().__init__(message)
        self.enclosure = enclosure
