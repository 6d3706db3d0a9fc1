"""The order in which a person writes the terms of a sum. SymPy's own is alphabetical."""

from __future__ import annotations

from typing import Any

import sympy
from sympy.printing.str import StrPrinter


def is_linear(terms: Any) -> bool:
    letters = (sympy.Symbol, sympy.floor)
    return all(x.is_Rational or isinstance(x.as_coeff_Mul()[1], letters) for x in terms)


class NaturalOrder:
    """For SymPy's printers: y - r, β + y - r and 1 - (1 - p) eᵗ, with what is taken away last."""

    order: str | None

    def _as_ordered_terms(self, x: Any, order: str | None = None) -> list[Any]:
        terms = list(super()._as_ordered_terms(x, order))  # type: ignore[misc]
        if (order or self.order) == "none":
            return terms
        if is_linear(terms):
            terms.sort(key=lambda term: (term.is_number, term.could_extract_minus_sign()))
        elif len(terms) == 2 and all(sympy.denom(term).free_symbols for term in terms):
            terms.sort(key=sympy.count_ops)
        first = next((i for i, term in enumerate(terms) if not term.could_extract_minus_sign()), 0)
        terms.insert(0, terms.pop(first))
        return terms


class _Text(NaturalOrder, StrPrinter):  # type: ignore[misc]
    pass


def natural_text(x: Any) -> str:
    """As `str`, and as fit to be read back."""
    return str(_Text().doprint(x))
