"""Letters in place of numbers on the command line, and the formulas that come of them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import click

import exactstat as xs
from exactstat.cli.output import Style, echo_json

# The start of a name. The e of 1e6 is none, and the reader of numbers judges inf and nan.
_LETTER = re.compile(r"(?<![\w.])(?!(?:inf|infinity|nan)\b)[^\W\d]", re.IGNORECASE)


class Named(NamedTuple):
    """A result, with its key in JSON, and its name in text and in LaTeX."""

    key: str
    text: str
    latex: str
    formula: Any


def has_letters(word: str) -> bool:
    return bool(_LETTER.search(word))


def with_letters(word: str) -> Any:
    """The formula that a word spells, which is parsed and never run. A number stays as typed."""
    if not has_letters(word):
        return word
    from exactstat.symbolic.closed.entry import rebuilt
    from exactstat.symbolic.parsing import parse_formula

    return rebuilt(parse_formula(word))


def as_formula(x: Any) -> Any:
    return x if hasattr(x, "free_symbols") else xs.Value(x).expr


def _lines(result: Named) -> Iterator[str]:
    from exactstat.symbolic import cases
    from exactstat.symbolic.ordering import natural_text

    def said(conditions: Sequence[Any]) -> str:
        shown = [(x, cases.whole_number_in(x)) for x in conditions if not cases.is_finiteness(x)]
        return ", ".join(str(x) if n is None else f"{n} is whole" for x, n in shown)

    formula, domain = cases.split_domain(as_formula(result.formula))
    name, pieces = result.text, cases.listed_cases(formula)
    for value, conditions in pieces:
        rule = f"  if {said(conditions)}" if said(conditions) else "  otherwise" * (len(pieces) > 1)
        yield f"{name} = {natural_text(value)}{rule}"
        name = " " * len(name)
    if rule := said(cases.conjuncts(domain)):
        yield f"{name}   where {rule}"


def echo_formulas(results: Sequence[Named], style: Style) -> None:
    """Text leaves out that the letters are finite. JSON has each formula whole, as SymPy's text."""
    if style.form == "json":
        echo_json({x.key: str(as_formula(x.formula)) for x in results})
    elif style.form == "latex":
        click.echo("\n\n".join(f"{x.latex} = {xs.latex(as_formula(x.formula))}" for x in results))
    else:
        click.echo("\n\n".join("\n".join(_lines(x)) for x in results))
