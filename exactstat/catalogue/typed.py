"""Values as users type them after a formula: name=value."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.domains import read_int
from exactstat.arith.reading.numbers import read_text, refusal, shown
from exactstat.arith.tree.value import Value
from exactstat.catalogue.values import SPELLINGS, indexed_names, names_in
from exactstat.symbolic.evaluation import evaluate
from exactstat.symbolic.parsing import parse_formula


def _number(name: str, text: str) -> Any:
    if (number := read_text(text)) is not None:
        return number
    try:
        return evaluate(parse_formula(text))
    except DomainError as error:
        raise refusal(name, text, f"must be a number, but {error}") from None


def _items(text: str) -> list[str]:
    """The text, split at the commas that are outside brackets."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == "," and not depth:
            items.append("")
        else:
            items[-1] += character
    return items


def _pairs(name: str, text: str, read_key: Callable[[str, str], Any]) -> dict[Any, Any]:
    pairs = {}
    for item in _items(text):
        key, colon, value = item.partition(":")
        if not colon:
            raise refusal(name, text, "must be pairs, such as 1:29,2:16")
        if (place := read_key(f"a key of {name}", key.strip())) in pairs:
            raise refusal(name, text, f"has the key {shown(place)} twice")
        pairs[place] = _number(f"{name}[{key}]", value)
    return pairs


def _data(name: str, text: str) -> Any:
    """Pairs of an index and a value, a list from index 0, or a formula in one letter."""
    if ":" in text:
        return _pairs(name, text, lambda what, key: read_int(what, key, None))
    if len(items := _items(text)) > 1:
        return [_number(f"{name}[{i}]", item) for i, item in enumerate(items)]
    formula = parse_formula(text)
    if len(letters := names_in(formula)) > 1:
        raise refusal(name, text, "must be a formula in one letter, which stands for the index")

    def entry(*indices: Any) -> Any:
        if len(indices) > 1:
            raise refusal(name, text, "has several indices, so it cannot be typed here")
        return evaluate(formula, **dict.fromkeys(letters, *indices))

    return entry


def read_assignments(words: Iterable[str], expr: Any, *, has_law: bool) -> dict[str, Any]:
    """The values for `expr`. With `has_law`, Q is a mixing law, typed as atom:weight pairs."""
    values: dict[str, Any] = {}
    for word in words:
        name, equals, text = map(str.strip, word.partition("="))
        if not (name and equals and text):
            raise DomainError(f"{shown(word)} must have the form name=value")
        name = name if name in names_in(expr) else SPELLINGS.get(name, name)
        if name in values:
            raise DomainError(f"{shown(name)} is given twice")
        if name == "Q" and has_law:
            values[name] = _pairs(name, text, lambda what, key: Value(_number(what, key)).expr)
        elif name in names_in(expr):
            values[name] = (_data if name in indexed_names(expr) else _number)(name, text)
        else:
            names = ", ".join(sorted(names_in(expr))) or "no letters"
            raise DomainError(f"{shown(name)} is not in the formula, which has {names}")
    return values
