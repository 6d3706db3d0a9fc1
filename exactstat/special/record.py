"""One record a function.

The parser, `evaluate`, the SymPy converter, the printer and the verifier read these records, and
hold no list of functions of their own. `polygamma.py` is a model of a new one.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from exactstat.arith.enclosures.enclosure import Enclosure
from exactstat.arith.reading.domains import EXTENDED, Domain
from exactstat.arith.tree import reals
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import Operand, Real, as_node, as_real, is_symbolic
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value

if TYPE_CHECKING:
    from exactstat.arith.arrays.estimates import Estimate

FUNCTIONS: dict[str, Function] = {}
# An argument that is a row of numbers, as the parameters of a hypergeometric series are.
ROW = None
# It gives the LaTeX of an argument; with `True`, in brackets unless that is a single symbol.
Show = Callable[..., str]


class Function:
    """What exactstat knows of a function. A subclass gives its `name` in SymPy, and is its record.

    It must have `arguments`, and one of `value`, `description` and `enclose`. The rest is optional.
    """

    name: ClassVar[str]
    arguments: ClassVar[Mapping[str, Domain | None]]
    # How many of the last arguments may be left out, and whether the last may be repeated.
    optional: ClassVar[int] = 0
    repeats: ClassVar[bool] = False
    # Where SymPy keeps its class. A record with no arguments is one of SymPy's constants.
    sympy_module: ClassVar[str] = "sympy"
    # Its names in a typed formula, if they are not just `name`.
    spellings: ClassVar[tuple[str, ...] | None] = None
    # Whether a result may have far more digits than the arguments, so SymPy must not work it out.
    grows: ClassVar[bool] = True
    # Whether it is one Γ factor of one argument, so that its reciprocal is 0 at a pole.
    is_one_gamma: ClassVar[bool] = False
    # Whether its derivatives that have no formula are monotone in every argument: see partials.py.
    has_monotone_partials: ClassVar[bool] = False
    # Its name as a target of the verifier, which is SciPy's.
    target: ClassVar[str | None] = None
    # Whether its LaTeX needs brackets before an exponent.
    needs_brackets: ClassVar[bool] = False

    def __init_subclass__(cls, name: str = "") -> None:
        if name:
            cls.name = name
            FUNCTIONS[name] = cls()

    def takes(self, count: int) -> bool:
        least, most = len(self.arguments) - self.optional, len(self.arguments)
        return least <= count and (self.repeats or count <= most)

    def check(self, *numbers: Any) -> None:
        """Refuse numbers outside the domain."""
        for (name, domain), x in zip(self.arguments.items(), numbers, strict=False):
            if domain is not None and domain is not EXTENDED:
                domain.check(name, x)

    def __call__(self, *numbers: Any) -> Real:
        """The function at numbers, or its formula if there are symbols among them."""
        if is_symbolic(*numbers):
            return self.call(*numbers)
        self.check(*numbers)
        return self.value(*numbers)

    def call(self, *numbers: Operand) -> Value:
        """The node that stands for this function at these arguments."""
        return Value(Call((self.name,), tuple(map(as_node, numbers))))

    def value(self, *numbers: Any) -> Real:
        """At numbers in the domain: a fraction where that is quick, and otherwise a tree."""
        formula = self.description(*numbers)
        return self.call(*numbers) if formula is None else reals.with_poles(formula)

    def by_route(self, route: str, *numbers: Any) -> Real:
        """The value or formula by one named algorithm, for a function that has several."""
        raise NotImplementedError

    def description(self, *numbers: Any) -> Description | None:
        """The function as Γ factors. It then has a term ratio in a sum, and doubles for arrays."""
        return None

    def enclose(self, bits: int, *arguments: Any, **_: Any) -> Enclosure:
        """An enclosure of a `call`, which must be right, and tighten as `bits` grows."""
        raise NotImplementedError

    def closed_form(self, *numbers: Any) -> Real | None:
        """A `call` in simpler terms, for its fraction, its ties and its formula."""
        return None

    def is_positive(self, *arguments: Node) -> bool:
        """Whether a `call` is plainly positive."""
        return False

    def estimate(self, *arrays: Any, **_: Any) -> Estimate | None:
        """The function at many points at once, or None if they must be taken one by one."""
        from exactstat.arith.arrays.estimates import estimate

        formula = self.description(*arrays)
        return formula and estimate(formula)

    def on_columns(self, *columns: Any) -> list[Any] | None:
        """The function at lists of fractions, where that is quicker than `value` for each."""
        return None

    def derivative(self, which: int, *numbers: Any) -> Real | None:
        """The derivative in one argument, at numbers or symbols, or None if it has no formula."""
        return None

    def step_partial(self, wrt: tuple[int, ...], *numbers: Any) -> Real | None:
        """For a function that is linear between its kinks, a derivative at numbers."""
        return None

    def local_formula(self, *numbers: Any) -> Callable[..., Real] | None:
        """The function near these numbers, in others whose derivatives are known."""
        return None

    def finite_formula(self, wrt: tuple[int, ...], *numbers: Any) -> Callable[..., Real] | None:
        """The same in elementary terms, as the arguments `wrt` vary, for an exact derivative."""
        return None

    def growth(self, which: int, *numbers: Any) -> int:
        """With `has_monotone_partials`, the direction of one argument in which they all grow."""
        return -1

    def majorant(self, *numbers: Any) -> tuple[Any, ...] | None:
        """If they are not monotone here, a point where they are, and bound these term by term."""
        return None

    def written_as(self, *arguments: Any) -> tuple[str, tuple[Any, ...]]:
        """The function and the arguments by which a formula writes a call of this one."""
        return self.name, arguments

    def latex(self, show: Show, *arguments: Any) -> str | None:
        """Its LaTeX, where that is not SymPy's."""
        return None

    def second_routes(self, *numbers: Any) -> dict[str, Real]:
        """The value at fractions by other algorithms than that of `value`, each by its name."""
        return {}


class Call(Node, tag="call"):
    """The function that the data names, at the children."""

    __slots__ = ()

    @property
    def record(self) -> Function:
        return FUNCTIONS[self.data[0]]

    def is_plainly_positive(self) -> bool:
        return self.record.is_positive(*self.children)

    def enclose(self, bits: int) -> Enclosure:
        return self.record.enclose(bits, *self.children)

    def reduce(self, children: Sequence[Node]) -> Node:
        closed = None if self.symbolic else self.record.closed_form(*map(as_real, children))
        same = self.over(children)
        return same if closed is None or as_node(closed) == same else as_node(closed).reduced()


def call_latex(name: str, show: Show, *arguments: Any) -> str:
    return rf"{name}\left({', '.join(map(show, arguments))}\right)"
