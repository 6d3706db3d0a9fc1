"""Descriptions that have a factor e^y, which they hold as a power of the base E."""

from __future__ import annotations

from gmpy2 import mpq

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure, enclose_fraction
from exactstat.arith.tree.deferred import Deferred
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import Real, as_value
from exactstat.arith.tree.value import Value

E = Value(1).exp()
_ZERO = mpq(0)


def _apart(formula: Description) -> tuple[Description, Real]:
    """The rest of a formula, and the exponent of its one E."""
    powers, exponent = [], _ZERO
    for x, y in formula.powers:
        if x is E:
            exponent = y
        elif type(y) is not mpq or y:
            powers.append((x, y))
    return formula._replace(powers=powers), exponent


def tree(formula: Description) -> Value:
    rest, exponent = _apart(formula)
    return rest.value() if exponent is _ZERO else rest.value() * as_value(exponent).exp()


def log_tree(formula: Description) -> Value:
    """The logarithm, in which the exponent stands as it is."""
    rest, exponent = _apart(formula)
    return rest.value().log() + exponent


def enclosed(formula: Description, bits: int) -> Enclosure:
    """For positive fractions."""
    rest, exponent = _apart(formula)
    if not exponent or not isinstance(exponent, mpq):
        return rest.enclose(bits)
    # An exponent is needed to so many places, whatever its size.
    fine = enclose_fraction(exponent, bits + 4 + int(exponent).bit_length())
    return rest.enclose(bits).times(via_mpfr.exp(fine, bits), bits)


def is_plain(formula: Description) -> bool:
    """Whether a formula with no sum can be `enclosed`."""
    for x, y in formula.powers:
        if type(y) is not mpq or not (x is E or (type(x) is mpq and x > 0)):
            return False
    points = formula.all_gammas()
    return type(formula.factor) is mpq and all([type(x) is mpq and x > 0 for x, _ in points])


def deferred(formula: Description) -> Value:
    """The value of a formula with no sum. Its tree is built only if an enclosure will not do."""
    return Deferred(tree, enclosed, formula) if is_plain(formula) else tree(formula)
