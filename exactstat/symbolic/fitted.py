"""Log-likelihoods and distances in SymPy."""

from __future__ import annotations

from typing import Any

import sympy

from exactstat.arith.node import Node
from exactstat.arith.value import Value
from exactstat.mnb.distances.between_mixing_laws import Wasserstein
from exactstat.mnb.distances.between_waits import Hellinger
from exactstat.mnb.fits.likelihood import LogLikelihood

# The name of each kind, and its LaTeX.
NAMES: dict[type[Node], tuple[str, str]] = {
    Hellinger: ("hellinger", "h"),
    Wasserstein: ("wasserstein", "W_{1}"),
    LogLikelihood: ("loglik", r"\ell"),
}


class NamedNumber(sympy.AtomicExpr):  # type: ignore[misc]
    """A number with no closed form of a usable size. Its `evalf` gives proven digits."""

    is_number = is_real = is_commutative = True

    def __new__(cls, value: Value) -> Any:
        self = super().__new__(cls)
        self.value = value
        return self

    def __getnewargs__(self) -> tuple[Value]:
        return (self.value,)

    def _hashable_content(self) -> tuple[Any, ...]:
        return (repr(self.value.node.data), self.value.node.digest)

    def _eval_evalf(self, prec: int) -> Any:
        return sympy.Float(self.value._mpmath_(prec, "n"), precision=prec)

    def _sympystr(self, printer: Any) -> str:
        node = self.value.node
        laws = node.data[1:2] if isinstance(node, LogLikelihood) else node.data
        return f"{NAMES[type(node)][0]}({', '.join(map(repr, laws))})"

    def _latex(self, printer: Any) -> str:
        return NAMES[type(self.value.node)][1]
