"""Text and tables in LaTeX. What users wrote stays text."""

from __future__ import annotations

import re
from collections.abc import Sequence

GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        re.findall(
            r"\w+",
            "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma "
            "tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega",
        ),
        strict=True,
    )
)
# pdflatex stops at these, though labels often hold them.
_SIGNS = {"≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∞": "infty", **GREEK}
_ESCAPES = str.maketrans(
    {
        **{sign: rf"\ensuremath{{\{name}}}" for sign, name in _SIGNS.items()},
        "\N{MINUS SIGN}": r"\ensuremath{-}",
        **{special: "\\" + special for special in "#$%&_{}"},
        # After the \\ of a row, a bare [ or * would be read as its option.
        **{special: "{" + special + "}" for special in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def text_latex(text: str) -> str:
    """LaTeX that prints `text` as it is, on one line."""
    printable = "".join(c if c.isprintable() else " " for c in text)
    return " ".join(printable.split()).translate(_ESCAPES)


def tabular(headers: Sequence[str], rows: Sequence[Sequence[str]], alignment: str) -> str:
    """A booktabs table of cells that are LaTeX already."""
    header, *lines = [" & ".join(row) + r" \\" for row in (headers, *rows)]
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            header,
            r"\midrule",
            *lines,
            r"\bottomrule",
            r"\end{tabular}",
        ]
    )
