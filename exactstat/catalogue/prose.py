"""Sentences with a little mathematics in them, written once for the terminal and for LaTeX."""

from __future__ import annotations

import re

from exactstat.typesetting.text import text_latex

_NAMES = [
    "α",
    "alpha",
    "β",
    "beta",
    "γ",
    "gamma",
    "δ",
    "delta",
    "θ",
    "theta",
    "λ",
    "lambda",
    "π",
    "pi",
    "σ",
    "sigma",
    "Γ",
    "Gamma",
    "Δ",
    "Delta",
    "Σ",
    "sum",
    "ℓ",
    "ell",
    "∞",
    "infty",
    "≤",
    "le",
    "≥",
    "ge",
    "…",
    "ldots",
    "∖",
    "setminus",
]
_LATEX = str.maketrans(
    {
        **{letter: rf"\{name} " for letter, name in zip(_NAMES[::2], _NAMES[1::2], strict=True)},
        "−": "-",
        "²": "^2",
    }
)


def _mathematics(text: str) -> str:
    text = re.sub("(.)\N{COMBINING CIRCUMFLEX ACCENT}", r"\\hat{\1}", text)
    text = text.replace("Ĝ", r"\hat{G}").replace("Ŝ", r"\hat{S}").replace("⁻¹", "^{-1}")
    return "$" + re.sub("Var|Cov", r"\\operatorname{\g<0>}", text).translate(_LATEX) + "$"


def unbraced(text: str) -> str:
    """Without LaTeX's braces. A compound exponent keeps brackets in their place."""
    return re.sub("[{}]", "", re.sub(r"\^\{(.*?)\}", lambda x: _exponent(x[1]), text))


def _exponent(text: str) -> str:
    return f"^{text}" if text.isdigit() else f"^({text})"


class Prose(str):
    """Plain text, made from text that has its mathematics between backticks."""

    marked: str

    def __new__(cls, marked: str) -> Prose:
        prose = super().__new__(cls, unbraced(marked).replace("`", ""))
        prose.marked = marked
        return prose

    def latex(self) -> str:
        # A stand-in keeps the spaces around each piece of mathematics.
        """The text in LaTeX, with its mathematics between dollar signs.

        Returns
        -------
        str

        Examples
        --------
        >>> print(xs.errata["monotone-sign"].corrected.latex())  # doctest: +ELLIPSIS
        The condition is $(-1)^l \\Delta ...$.
        """
        pieces = iter(self.marked.split("`")[1::2])
        text = text_latex("@".join(self.marked.split("`")[::2]))
        return re.sub("@", lambda _: _mathematics(next(pieces)), text)
