"""Breaking an expression into lines that fit a page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import sympy

from exactstat.arith.errors import DomainError
from exactstat.symbolic.cases import split_domain
from exactstat.symbolic.functions import HeldPower
from exactstat.symbolic.parts import named
from exactstat.typesetting.printer import Printer, fraction_latex, shown
from exactstat.typesetting.widths import width

# What a sign or a bracket takes of a line.
_SIGN, _BRACKET = 14.0, 10.0
_NARROWEST = 170.0
_SHORT_INTEGER = 25
_TIMES = r"\times"
_NESTING = re.compile(r"\\begin|\\end|\\(?:left|right|Big+[lr])[()]|\\.|[{}() ]")
_SIZED = re.compile(r"\\(left|right)(?![a-z])")


class Breaker:
    """Sums and products break between their parts. A part of anything else is given a name.

    `named` lists those parts, for the caller to define.
    """

    def __init__(self, printer: Printer) -> None:
        self.printer = printer
        self.named: list[Any] = []

    def text(self, x: Any) -> str:
        try:
            return str(self.printer.doprint(x))
        except (ArithmeticError, RecursionError, TypeError, ValueError) as error:
            # Its printer works out some parts, which fails on one that has no value, as 1/(1/oo).
            raise DomainError(f"SymPy cannot typeset {named(x)}: {error}") from None

    def lines(self, x: Any, room: float) -> list[str]:
        """Lines of at most `room` points. Each but the first starts with its operator."""
        formula, condition = split_domain(x := shown(x))
        if condition is sympy.true:
            return self._lines(x, room)
        domain = self.printer.domain(condition)
        return packed([self._lines(formula, room), *self._stated(domain, room)], room)

    def _stated(self, words: str | None, room: float) -> list[list[str]]:
        return [reflowed(rf"\quad {words}", room)] if words else []

    def _lines(self, x: Any, room: float) -> list[str]:
        x = shown(x)
        if width(text := self.text(x)) <= room:
            return [text]
        if x.is_Rational:
            return [fraction_latex(x.p, x.q, _SHORT_INTEGER)]
        if room < _NARROWEST and x.args:
            return [self._name(x)]
        if x.is_Add:
            return self._sum(x, room)
        if x.is_Mul:
            return self._product(x, room)
        if isinstance(x, (sympy.Pow, HeldPower)) and not x.args[0].is_Atom:
            exponent = self.text(x.args[1])
            if width(exponent) < 30:
                return self._bracketed(x.args[0], room - width(exponent), f"^{{{exponent}}}")
        if isinstance(x, (sympy.Sum, sympy.Product)):
            return self._loop(x, room)
        if isinstance(x, sympy.hyper):
            rows = [", ".join(map(self.text, row)) or "-" for row in x.args[:2]]
            name = rf"{{}}_{{{len(x.ap)}}}F_{{{len(x.bq)}}}"
            text = rf"{name}\left({'; '.join([*rows, self.text(x.argument)])}\right)"
        lines, already_named = reflowed(text, room), len(self.named)
        for part in sorted(_parts(x), key=lambda part: -width(self.text(part))):
            if max(map(width, lines)) > room and width(self.text(part)) > 2 * _SIGN:
                self.printer.abbreviated[part] = self._name(part)
                lines = reflowed(self.text(x), room)
        self.printer.abbreviated.clear()
        if isinstance(x, sympy.Piecewise) and max(map(width, lines)) > room:
            del self.named[already_named:]
            return self._cases(x, room)
        return lines

    def _cases(self, x: Any, room: float) -> list[str]:
        """Cases whose conditions are too wide for a table, one after another."""
        lines = []
        for value, condition in (piece.args for piece in x.args):
            otherwise = condition is sympy.true
            words = r"\text{otherwise}" if otherwise else rf"\text{{if }} {self.text(condition)};"
            lines += packed([self._operand(value, room), *self._stated(words, room)], room)
        return lines

    def _name(self, part: Any) -> str:
        if part not in self.named:
            self.named.append(part)
        return name_of(self.named.index(part))

    def _bracketed(self, x: Any, room: float, after: str = "") -> list[str]:
        lines = self.lines(x, room - 2 * _BRACKET)
        lines[0] = rf"\Biggl( {lines[0]}"
        lines[-1] += rf" \Biggr){after}"
        return lines

    def _operand(self, x: Any, room: float) -> list[str]:
        """The lines of a factor or a summand, in brackets if it is a sum or has long cases."""
        is_open = isinstance(shown(x), sympy.Piecewise) and (
            len(shown(x).args) == 1 or width(self.text(x)) > room
        )
        return self._bracketed(x, room) if shown(x).is_Add or is_open else self._lines(x, room)

    def _sum(self, x: Any, room: float) -> list[str]:
        pieces: list[list[str]] = []
        for term in self.printer._as_ordered_terms(x):
            first, *rest = self._operand(term, room - _SIGN)
            signed = not pieces or first.startswith("-")
            pieces.append([first if signed else f"+ {first}", *rest])
        return packed(pieces, room)

    def _product(self, x: Any, room: float) -> list[str]:
        negative, above, below = _sides(x, self.printer)
        room -= _SIGN
        pieces: list[list[str]] = []
        while above or below:
            first, count = above[:1], len(above)
            top, bottom = self._fitting(above, room), self._fitting(below, room)
            if bottom:
                # A sum that is alone above the line needs no brackets.
                top = self.text(first[0]) if count - len(above) == 1 else top
                pieces.append([rf"\frac{{{top or 1}}}{{{bottom}}}"])
            elif top:
                pieces.append([top])
            elif not above:
                pieces.append(self._bracketed(below.pop(0), room - _SIGN, "^{-1}"))
            else:
                factor = above.pop(0)
                loop = isinstance(factor, (sympy.Sum, sympy.Product)) and (above or below)
                pieces.append((self._bracketed if loop else self._operand)(factor, room))
        pieces[0][0] = "- " * negative + pieces[0][0]
        for piece in pieces[1:]:
            piece[0] = f"{_TIMES} {piece[0]}"
        return packed(pieces, room + _SIGN)

    def _fitting(self, factors: list[Any], room: float) -> str:
        """Take from the start of `factors` as many as fit a line."""
        taken = ""
        while factors:
            text = self.text(factors[0])
            if self.printer._needs_mul_brackets(factors[0]):
                text = rf"\left({text}\right)"
            dot = r"\cdot " * bool(taken and text.startswith((*"0123456789", r"\underb", "{}_")))
            if width(longer := f"{taken} {dot}{text}".strip()) > room - 3:
                break
            taken = longer
            del factors[0]
        return taken

    def _loop(self, x: Any, room: float) -> list[str]:
        sign = r"\sum" if isinstance(x, sympy.Sum) else r"\prod"
        start = ""
        for index, *ends in reversed(x.limits):
            low, high = (
                text if width(text := self.text(end)) < 90 else self._name(end) for end in ends
            )
            start += f"{sign}_{{{self.text(index)}={low}}}^{{{high}}} "
        first, *rest = self._operand(x.function, room - width(start))
        return [start + first, *rest]


def name_of(place: int) -> str:
    return rf"\mathcal{{W}}_{{{place + 1}}}"


def reflowed(text: str, room: float) -> list[str]:
    """Finished LaTeX, broken outside braces: at ; or , or a sign, or else at any space."""
    if width(text) <= room:
        return [text]
    words, depth, brackets, start = [], 0, 0, 0
    for match in _NESTING.finditer(text):
        depth += {"{": 1, "}": -1, r"\begin": 1, r"\end": -1}.get(match[0], 0)
        brackets += 0 if depth else {"(": 1, ")": -1}.get(match[0], 0)
        if not depth and brackets <= 0 and match[0] == " ":
            words.append(text[start : match.start()])
            start = match.end()
    # A pair of \left and \right cannot span two lines.
    words = [_SIZED.sub(lambda m: rf"\Big{m[1][0]}", word) for word in [*words, text[start:]]]
    return _grouped(words, room, 0)


def _grouped(words: list[str], room: float, rank: int) -> list[str]:
    if len(words) == 1 or width(" ".join(words)) <= room:
        return [" ".join(words)]
    phrases = [words[:1]]
    for before, word in pairwise(words):
        if (before.endswith(";"), before.endswith((",", r",\,")), word in ("+", "-", "<"), True)[
            rank
        ]:
            phrases.append([])
        phrases[-1].append(word)
    return packed([_grouped(phrase, room, rank + 1) for phrase in phrases], room)


def packed(pieces: list[list[str]], room: float) -> list[str]:
    """Join pieces of one line each while they fit. Only a short one follows a longer piece."""
    lines: list[str] = []
    used = room
    for piece in pieces:
        needed = width(piece[0])
        if len(piece) == 1 and lines and used + needed <= room:
            lines[-1] += f" {piece[0]}"
            used += needed
        else:
            lines += piece
            used = needed if len(piece) == 1 else max(width(piece[-1]), room - 3 * _SIGN)
    return lines


def _sides(x: Any, printer: Printer) -> tuple[bool, list[Any], list[Any]]:
    """Whether a product is negated, and its factors above and below the line."""
    negative, above, below = False, [], []
    for factor in x.args if printer.order == "none" else x.as_ordered_factors():
        if factor.is_Rational:
            negative ^= factor.p < 0
            above += [sympy.Integer(abs(factor.p))] * (abs(factor.p) != 1)
            below += [sympy.Integer(factor.q)] * (factor.q != 1)
        elif factor.is_Pow and factor.exp.is_Rational and factor.exp.p < 0:
            base, exponent = factor.base, -factor.exp
            below.append(base if exponent == 1 else sympy.Pow(base, exponent, evaluate=False))
        else:
            above.append(factor)
    return negative, above, below


def _parts(x: Any) -> Iterator[Any]:
    """The numbers that x is made of, looking through lists and conditions."""
    for part in x.args:
        if isinstance(part, sympy.Expr):
            yield part
        else:
            yield from _parts(part)
