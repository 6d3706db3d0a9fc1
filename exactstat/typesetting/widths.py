"""How wide TeX sets mathematics in 10-point type: an estimate in points, which errs high."""

from __future__ import annotations

import re

from exactstat.typesetting.text import inked

_TOKEN = re.compile(r"\\begin\{\w+\}|\\end\{\w+\}|\\[A-Za-z]+|\\.|\S")
_WIDTHS = {
    **dict.fromkeys("0123456789/", 5.0),
    **dict.fromkeys("ABCDEFGHIJKLOPQRSTUVXYZw", 8.4),
    **dict.fromkeys("mMNW", 10.8),
    **dict.fromkeys(".!|'", 2.8),
    **dict.fromkeys("()[]ijlt", 4.2),
    **dict.fromkeys(",;", 4.5),
    **dict.fromkeys(["+", "-", r"\times", r"\cdot", r"\wedge", r"\vee"], 12.3),
    **dict.fromkeys(["=", "<", ">", r"\leq", r"\geq", r"\neq", r"\sim", r"\approx"], 13.4),
    **dict.fromkeys([r"\ldots", r"\cdots", r"\log", r"\exp", r"\min", r"\max"], 20.0),
    **dict.fromkeys([r"\Bigl", r"\Bigr", r"\Biggl", r"\Biggr"], 4.0),
    **dict.fromkeys([r"\mathrm", r"\text", r"\operatorname", r"\hat", r"\underline"], 0.0),
    **dict.fromkeys([r"\quad", r"\infty", r"\sqrt", "&"], 10.0),
    r"\displaystyle": 0.0,
    r"\qquad": 20.0,
    r"\mapsto": 16.0,
    r"\bmod": 26.0,
    r"\underbrace": 2.0,
}
_LETTER = 6.4
_SCRIPT = 0.8
_FRACTION, _BINOMIAL, _OPERATOR, _TALL_BRACKETS, _CASES = 2.4, 15.0, 14.5, 8.0, 12.0
_TALL = {r"\frac", r"\dfrac", r"\binom", r"\genfrac", r"\sum", r"\prod", r"\int", "^"}


def width(latex: str) -> float:
    return _Ruler(latex).until("")


class _Ruler:
    def __init__(self, latex: str) -> None:
        self.tokens = _TOKEN.findall(inked(latex))[::-1]
        self.tall = 0

    def until(self, end: str) -> float:
        """The widest line before the token `end`. Cells count as wide as their columns."""
        columns, column, run = [0.0], 0, 0.0
        while self.tokens and (token := self.tokens.pop()) != end:
            if token in ("&", "\\\\"):
                columns[column], run = max(columns[column], run), 0.0
                column = column + 1 if token == "&" else 0
                columns += [0.0] * (column == len(columns))
            else:
                run += self.item(token)
        columns[column] = max(columns[column], run)
        return sum(columns) + _WIDTHS["&"] * (len(columns) - 1)

    def next(self) -> float:
        return self.item(self.tokens.pop()) if self.tokens else 0.0

    def scripts(self) -> float:
        widths = [0.0]
        while self.tokens and self.tokens[-1] in ("^", "_"):
            self.tall += self.tokens.pop() == "^"
            widths.append(_SCRIPT * self.next() + 0.5)
        return max(widths)

    def item(self, token: str) -> float:
        self.tall += token in _TALL
        if token == "{":
            return self.until("}")
        if token in ("^", "_"):
            self.tokens.append(token)
            return self.scripts()
        if token == r"\left":
            before = self.tall
            inside = self.until(r"\right")
            return inside + (_TALL_BRACKETS + 2 if self.tall > before else 2)
        if token == r"\genfrac":
            for _ in range(4):
                self.next()
        if token in (r"\frac", r"\dfrac", r"\genfrac", r"\binom"):
            return max(self.next(), self.next()) + (_BINOMIAL if token == r"\binom" else _FRACTION)
        if token in (r"\sum", r"\prod"):
            return max(_OPERATOR, self.scripts()) + 3.4
        if token == r"\underbrace":
            return max(self.next(), self.scripts()) + 3.4
        if token.startswith(r"\begin"):
            self.tall += 1
            return self.until(token.replace("begin", "end")) + _CASES
        return _WIDTHS.get(token, _LETTER)
