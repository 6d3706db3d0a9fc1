"""A named formula: its expression, its conditions, its check and its derivation."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import sympy
from gmpy2 import mpq

from exactstat.arith.errors import DomainError, ExactStatError
from exactstat.arith.reading.arguments import read_real
from exactstat.arith.reading.arrays import is_array
from exactstat.arith.reading.domains import read_int
from exactstat.arith.reading.numbers import refusal, shown
from exactstat.arith.tree.value import Value
from exactstat.catalogue.notation import LOWEST, abbreviations, spelled_out
from exactstat.catalogue.ordering import as_text
from exactstat.catalogue.prose import Prose
from exactstat.catalogue.proving import Reduction, proof_of
from exactstat.catalogue.registry import Catalogue
from exactstat.catalogue.values import SPELLINGS, Given, indexed_names, lowest, names_in, value_at
from exactstat.identities.proof import Proof
from exactstat.symbolic.sums.terms import NoProof
from exactstat.typesetting.displays import Symbols
from exactstat.typesetting.entry import latex

CHECKED_DIGITS = 30
_FROM_A_LAW = {"lambda", "m", "pi"}


def agree(first: Any, second: Any) -> bool:
    """Whether two truths are the same, or two numbers are proven to share 30 digits."""
    if isinstance(first, bool) or isinstance(second, bool):
        return first is second
    ends = [end for x in (first, second) for end in Value(x).bounds(CHECKED_DIGITS + 2)]
    return max(ends) - min(ends) <= min(map(abs, ends)) * mpq(1, 10**CHECKED_DIGITS)


class Step(NamedTuple):
    """One line of a derivation. It equals the line before it, for the reason given."""

    expr: Any
    reason: str


class Comparison(NamedTuple):
    """What a formula gives at one point, and what the independent route gives."""

    case: Given
    value: Any
    expected: Any

    @property
    def agrees(self) -> bool:
        """Whether the two are proven to share 30 digits, or are the same truth."""
        return agree(self.value, self.expected)


class Display(str):
    """LaTeX that a notebook typesets."""

    def _repr_latex_(self) -> str:
        return str(self)


@dataclass(frozen=True, eq=False, repr=False)
class Formula:
    """A formula of `exactstat.formulas`: `lhs` = `expr` under the `conditions`.

    With no `lhs`, `expr` is a statement. Each formula is held to an independent route: a way to
    compute the left side that shares nothing with the right.

    Attributes
    ----------
    name, title, source : str
        Its key in `formulas`, what it says, and where it is printed.
    lhs, written : sympy.Basic
        The left side, and the right side as it is printed, with abbreviations.
    conditions : tuple of sympy.Basic
    steps : sequence of Step
        Its derivation.
    reduction : Reduction or None
        Why it follows from the identities in its `proof`.

    Examples
    --------
    >>> formula = xs.formulas["kinv-alternating"]
    >>> formula.evaluate(a=2, b=3, c=4, d=5), formula.check()
    (Value(157/21621600), True)
    """

    name: str
    title: str
    source: str
    lhs: Any
    written: Any
    conditions: Sequence[Any]
    # The formula and its steps must match the route at `cases`, and the formula at `further` too.
    route: Callable[..., Any]
    cases: Sequence[Given]
    further: Sequence[Given] = ()
    remark: str = ""
    steps: Sequence[Step] = ()
    reduction: Reduction | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "conditions", tuple(self.conditions))

    @cached_property
    def expr(self) -> Any:
        """The right side, with every abbreviation spelled out.

        Returns
        -------
        sympy.Basic
        """
        return spelled_out(self.written)

    @property
    def note(self) -> Prose:
        """What the letters stand for."""
        return Prose(self.remark)

    @property
    def where(self) -> list[tuple[Any, Any]]:
        """The abbreviations in `written`, each with its meaning."""
        return abbreviations(self.written)

    @property
    def where_in_steps(self) -> list[tuple[Any, Any]]:
        """The abbreviations in `written` and in the steps, each with its meaning."""
        return abbreviations(self.written, *[step.expr for step in self.steps])

    @cached_property
    def variables(self) -> list[str]:
        """The names that `evaluate` needs values for."""
        return sorted(names_in(self.expr), key=lambda name: (name.lower(), name))

    @cached_property
    def _proofs(self) -> list[Proof]:
        claims = self.reduction.claims(self.written) if self.reduction else ()
        try:
            return [proof_of(claim, self.conditions) for claim in claims]
        except NoProof:
            return []

    @property
    def status(self) -> str:
        """Either "proven", as `proof` shows, or "tested", as `check` tests."""
        return "proven" if self._proofs else "tested"

    def proof(self, symbols: Symbols = None) -> str:
        """Why the formula follows from some identities, and the checked proof of each.

        Parameters
        ----------
        symbols : mapping, optional
            The LaTeX for its letters, as for `latex`.

        Returns
        -------
        str
            Paragraphs of LaTeX.

        Raises
        ------
        DomainError
            If its `status` is "tested".

        Examples
        --------
        >>> print(xs.formulas["beta-pmf"].proof())  # doctest: +ELLIPSIS
        The probabilities are an alternating sum of the moments, ...
        """
        if not (self.reduction and self._proofs):
            raise DomainError(f"{self.name} is tested, and has no proof")
        proofs = [latex(proof, symbols=symbols) for proof in self._proofs]
        return "\n\n".join([Prose(self.reduction.reason.strip()).latex(), *proofs]).lstrip()

    @property
    def needs(self) -> str:
        """The variables, in words."""
        indexed = indexed_names(self.expr)
        names = ", ".join(name + "[...]" * (name in indexed) for name in self.variables)
        from_law = " and ".join(sorted(indexed & _FROM_A_LAW))
        return names + f", or Q in place of {from_law}" * bool(from_law)

    def _read(self, values: Given) -> dict[str, Any]:
        given = {SPELLINGS.get(name, name): x for name, x in values.items()}
        indexed = indexed_names(self.expr)
        supplied = indexed & _FROM_A_LAW if "Q" in given else set()
        needed = [name for name in self.variables if name not in supplied]
        takes = f"{self.name} takes {self.needs}"
        if unknown := [name for name in given if name not in needed + ["Q"] * bool(supplied)]:
            raise DomainError(f"{shown(unknown[0])} is a value too many: {takes}")
        if missing := [name for name in needed if name not in given]:
            raise DomainError(f"{', '.join(missing)} must be given: {takes}")
        for name in filter(lambda name: is_array(given[name]) and name != "Q", needed):
            if name not in indexed:
                raise refusal(name, given[name], "must be one number; xs.evaluate takes arrays")
            # A list starts at index 0, so data that start at 1 or at r would be misread.
            if name != "lambda":
                raise refusal(name, given[name], "must map each index to its value, not be a list")
            given[name] = list(given[name])
            if not given[name] or read_real("lambda[0]", given[name][0]) != 1:
                raise refusal(name, given[name], "must start at λ_0, which is 1")
        if "Q" in given:
            given[LOWEST.name] = lowest(given["Q"])
        if "A" in indexed and isinstance(counts := given["A"], Mapping):
            given["A"] = lambda y: read_int(f"A[{y}]", counts.get(y, 0))
        for name in set(needed) - indexed - {"Q"}:
            given[name] = read_real(name, given[name], position=name == "theta")
        return given

    def evaluate(self, **values: object) -> Value | bool:
        """The right side, at values that meet the conditions.

        Parameters
        ----------
        **values : number, mapping, function or mixing law
            One for each of `variables`. Indexed data are mappings or functions, and `lambda_` may
            be a list from λ_0 on. A mixing law `Q` stands in for its λ, m and π.

        Returns
        -------
        Value or bool
            A statement gives its truth.

        Examples
        --------
        >>> xs.formulas["kinv-alternating"].evaluate(a=2, b=3, c=4, d=5)
        Value(157/21621600)
        """
        given = self._read(values)
        for condition in self.conditions:
            if not value_at(condition, given):
                names = sorted(names_in(condition) & set(given) - indexed_names(condition))
                at = ", ".join(f"{name} = {shown(given[name])}" for name in names)
                raise DomainError(
                    f"{at}: " * bool(at) + f"{self.name} needs {condition_text(condition)}"
                )
        return cast("Value | bool", value_at(self.expr, given))

    def comparisons(self) -> list[Comparison]:
        """The formula beside the independent route, at each point of its check.

        Returns
        -------
        list of Comparison
            Each has the `case`, the formula's `value`, the `expected` one, and `agrees`.

        Examples
        --------
        >>> row = xs.formulas["kinv-alternating"].comparisons()[0]
        >>> sorted(row.case), row.agrees
        (['a', 'b', 'c', 'd'], True)
        """
        cases = [*self.cases, *self.further]
        return [Comparison(case, self.evaluate(**case), self.route(**case)) for case in cases]

    def wrong_steps(self) -> list[Step]:
        """The steps of the derivation that differ from the independent route.

        Returns
        -------
        list of Step
            Each has its `expr` and its `reason`.

        Examples
        --------
        >>> xs.formulas["kinv-alternating"].wrong_steps()
        []
        """
        points = [(self._read(case), self.route(**case)) for case in self.cases if self.steps]
        return [
            step
            for step in self.steps
            if not all(agree(value_at(spelled_out(step.expr), at), x) for at, x in points)
        ]

    def check(self) -> bool:
        """Whether the formula, and each step that derives it, agrees with an independent route.

        They must be proven to share 30 digits at each point of the check.

        Returns
        -------
        bool

        Examples
        --------
        >>> xs.formulas["kinv-alternating"].check()
        True
        """
        return all(row.agrees for row in self.comparisons()) and not self.wrong_steps()

    def derivation(self, symbols: Symbols = None) -> Display:
        """The steps as an `align*`, once each has been checked. A definition has one line.

        Parameters
        ----------
        symbols : mapping, optional
            The LaTeX for its letters, as for `latex`.

        Returns
        -------
        str
            LaTeX, which a notebook typesets.

        Examples
        --------
        >>> print(xs.formulas["kinv-alternating"].derivation().splitlines()[0])
        \\begin{align*}
        """
        from exactstat.catalogue.document import derivation_latex

        if not self.check():
            raise ExactStatError(f"{self.name} fails its check, so it has no derivation")
        return Display(derivation_latex(self, symbols))

    def __str__(self) -> str:
        lines = [("" if self.lhs is None else f"{as_text(self.lhs)} = ") + as_text(self.written)]
        lines += [f"  where {name} = {as_text(meaning)}" for name, meaning in self.where]
        if self.conditions:
            lines.append(f"  for {', '.join(map(condition_text, self.conditions))}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Formula {self.name}: {self.title}>"

    def _repr_latex_(self) -> str:
        return f"$${latex(self)}$$"

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (formulas, self.name)


def condition_text(condition: Any) -> str:
    if isinstance(condition, sympy.Contains):
        letter, numbers = condition.args
        return f"{letter} in {{{numbers.inf}, {numbers.inf + 1}, ...}}"
    return as_text(condition)


formulas: Catalogue[Formula] = Catalogue("formulas")
"""Each Formula by its name: a read-only mapping."""
