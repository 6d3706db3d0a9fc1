"""Tables in LaTeX."""

from __future__ import annotations

from collections.abc import Sequence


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
