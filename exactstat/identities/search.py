"""The search for a certificate that the checker accepts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy
from sympy.polys.polyerrors import HeuristicGCDFailed

from exactstat.identities.checker import Certificate, PoleInRange, check
from exactstat.identities.domain import Domain
from exactstat.identities.reading import Reader
from exactstat.symbolic.sums.telescoping import telescope
from exactstat.symbolic.sums.terms import NoProof

HIGHEST_ORDER = 4
_WIDEST_MARGIN = 3


def _inductions(sides: tuple[Any, Any], domain: Domain) -> Iterator[tuple[str, Any]]:
    """The symbols to try, with their offsets. A sum from r to y goes by y = n + r."""
    plain, lengths = Reader(domain, None), []
    for loop in sorted({x for side in sides for x in side.atoms(sympy.Sum)}, key=str):
        with suppress(NoProof):
            _, low, high = loop.args[-1]
            lengths.append(plain.line(high, {}) - plain.line(low, {}))
    lengths = [x - x.coeff(1) for x in lengths if not x.is_ground]
    for name in sorted(domain.integers):
        x = plain.symbols[name]
        if not lengths or lengths[0] == x * lengths[0].coeff(x):
            yield name, sympy.S.Zero
        elif lengths[0].coeff(x) == 1:
            yield name, (x - lengths[0]).as_expr()


def _by_induction(sides: tuple[Any, Any], domain: Domain, name: str, offset: Any) -> Certificate:
    reader = Reader(domain, name, offset)
    sums = [term for term in reader.difference(sides) if term.last is not None]
    first = -20
    if not reader.is_positive(reader.n - first + 1):
        raise NoProof(f"{sympy.Symbol(name) - offset} has no lower bound in the domain")
    for step in (64, 32, 16, 8, 4, 2, 1):
        first += step * reader.is_positive(reader.n - (first + step) + 1)
    for order in range(HIGHEST_ORDER + 1):
        if found := telescope(sums, order, reader.ring):
            break
    else:
        raise NoProof(f"the sums have no recurrence of order {HIGHEST_ORDER} or less")
    certificate = Certificate(name, offset, first, *found)
    for margin in range(1, _WIDEST_MARGIN + 1):
        with suppress(PoleInRange):
            check(sides, domain, certificate)
            return certificate
        certificate = replace(certificate, margin=margin)
    check(sides, domain, certificate)
    return certificate


def find_certificate(sides: tuple[Any, Any], domain: Domain) -> Certificate:
    """A certificate that has been checked. NoProof says why there is none."""
    try:
        check(sides, domain, Certificate())
    except NoProof as fault:
        reason = str(fault)
    else:
        return Certificate()
    for name, offset in _inductions(sides, domain):
        try:
            return _by_induction(sides, domain, name, offset)
        except (NoProof, HeuristicGCDFailed) as fault:
            reason = str(fault)
    raise NoProof(reason)
