"""Formulas and errata in LaTeX, all of them as one document, and the errata as a page."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from textwrap import fill
from typing import Any

from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.value import Value
from exactstat.catalogue.erratum import SHOWN_DIGITS, Erratum, errata, short_fraction
from exactstat.catalogue.formula import Formula, formulas
from exactstat.catalogue.ordering import arranged
from exactstat.catalogue.prose import Prose, unbraced
from exactstat.catalogue.registry import OH, OURS, TALK
from exactstat.typesetting.displays import Row, Symbols, display, one_line
from exactstat.typesetting.entry import latex
from exactstat.typesetting.grids import refuse_labels
from exactstat.typesetting.text import text_latex

_RELATIONS = {"<=": r"\leq", ">=": r"\geq"}
_AUTHORS = {OH: "Oh", TALK: "Peng and Rayner", OURS: "exactstat"}
_PAGE_COLUMNS = 120
ERRATA_PREFACE = (
    "Both works are sound in the main. These are the places where the printed text differs from "
    "what computation shows. Each has a witness: a case in which the printed form fails and the "
    "correction holds."
)


def _statement(formula: Formula) -> Row:
    written = formula.written
    if formula.lhs is None:
        return Row(arranged(written.lhs), _RELATIONS[written.rel_op], arranged(written.rhs))
    return Row(arranged(formula.lhs), "=", arranged(written))


def _definitions(pairs: Iterable[tuple[Any, Any]], symbols: Symbols) -> list[Row]:
    rows: list[Row] = []
    for name, meaning in pairs:
        opening = rf"\quad \text{{{'and' if rows else 'where'} }} {one_line(name, symbols)} ="
        rows.append(Row("", opening, arranged(meaning)))
    return rows


@latex.register
def _formula(
    thing: Formula,
    digits: int | None = None,
    env: str | None = None,
    symbols: Symbols = None,
    *,
    headings: Any = None,
    labels: Any = None,
) -> str:
    refuse_labels(headings, labels)
    return display([_statement(thing), *_definitions(thing.where, symbols)], env, symbols)


def derivation_latex(formula: Formula, symbols: Symbols = None, *, explained: bool = True) -> str:
    """Each step with its reason below it, then the result and, if `explained`, its notation."""
    result, rows = _statement(formula), []
    for step in formula.steps:
        reason = rf"\qquad \text{{\footnotesize ({Prose(step.reason).latex()})}}"
        rows += [Row("", "=", arranged(step.expr)), Row("", "", reason)]
    rows.append(result._replace(left=""))
    rows[0] = rows[0]._replace(left=result.left)
    own = formula.where * (not explained)
    rows += _definitions([pair for pair in formula.where_in_steps if pair not in own], symbols)
    return display(rows, "align*", symbols)


def _number(value: Value, digits: int) -> str:
    return f"${short_fraction(value) or latex(value, digits)}$"


@latex.register
def _erratum(
    thing: Erratum,
    digits: int | None = None,
    env: str | None = None,
    symbols: Symbols = None,
    *,
    headings: Any = None,
    labels: Any = None,
) -> str:
    refuse_labels(headings, labels)
    for name, given in (("env", env), ("symbols", symbols)):
        if given is not None:
            raise refusal(name, given, "does not apply to an erratum, which is text")
    found = thing.witness
    rows = [
        rf"{label.latex()} & {_number(value, digits or SHOWN_DIGITS)} \\"
        for label, value in found.values.items()
    ]
    lines = [
        r"\begin{description}",
        rf"\item[As printed.] {thing.printed.latex()}",
        rf"\item[Correction.] {thing.corrected.latex()}",
        rf"\item[Witness.] {found.case.latex()} \\*[1ex]",
        r"\begin{tabular}{@{}ll}",
        *rows,
        r"\end{tabular}",
        r"\end{description}",
    ]
    return "\n".join(lines)


def _formula_section(formula: Formula) -> str:
    conditions = ", ".join(f"${one_line(arranged(x))}$" for x in formula.conditions)
    parts = [
        rf"\subsection{{{text_latex(formula.title)}}}",
        rf"\texttt{{{formula.name}}} \hfill \textit{{{_AUTHORS[formula.source]}}}\nopagebreak",
        latex(formula, env="align*").replace(r" \displaybreak[0]", ""),
        f"For {conditions}. It is {formula.status}.\n\n{formula.note.latex()}",
    ]
    if formula.steps:
        parts += [r"\paragraph{Derivation.}", derivation_latex(formula, explained=False)]
    return "\n".join(parts)


def erratum_section(erratum: Erratum, digits: int | None = None) -> str:
    title = rf"\texttt{{{erratum.name}}} ({_AUTHORS[erratum.source]})"
    return rf"\subsection*{{{title}}}" + "\n" + latex(erratum, digits)


def document() -> str:
    """One LaTeX file with every formula, derivation and erratum."""
    sources = [rf"{text_latex(source)}." for source in (OH, TALK)]
    parts = [
        "\\documentclass{article}\n\\usepackage{amsmath,amssymb}",
        "\\setlength{\\parindent}{0pt}\n\\raggedright\n\\raggedbottom",
        "\\title{The formulas of exactstat}\n\\author{}\n\\date{}",
        "\\begin{document}\n\\maketitle",
        "They come from two works, or add to them. "
        r"$\mathbb{N}$ starts at 1, and $\mathbb{N}_0$ at 0.",
        "\n".join([r"\begin{itemize}", *[rf"\item[--] {x}" for x in sources], r"\end{itemize}"]),
    ]
    for topic, names in groupby(formulas, formulas.topics.get):
        parts.append(rf"\section{{{topic}}}")
        parts += [_formula_section(formulas[name]) for name in names]
    parts += [r"\section{Errata}", ERRATA_PREFACE, *map(erratum_section, errata.values())]
    return "\n\n".join([*parts, r"\end{document}"]) + "\n"


def _markdown(prose: Prose) -> str:
    return unbraced(prose.marked)


def erratum_markdown(erratum: Erratum) -> str:
    found = erratum.witness
    items = {"As printed": erratum.printed, "Correction": erratum.corrected, "Witness": found.case}
    lines = [f"- **{name}.** {_markdown(text)}" for name, text in items.items()]
    for label, value in found.values.items():
        lines.append(
            f"    - {_markdown(label)}: {short_fraction(value) or value.digits(SHOWN_DIGITS)}"
        )
    return "\n".join(lines)


def errata_page() -> str:
    """`docs/errata.md`."""
    use = (
        "`exactstat errata` computes the witnesses, and `exactstat errata --markdown` writes this "
        "page. Fractions are exact, and decimals are correctly rounded. "
        "[Formulas](formulas.md) describes `xs.errata`."
    )
    parts = ["# Errata", fill(ERRATA_PREFACE, _PAGE_COLUMNS), fill(use, _PAGE_COLUMNS)]
    for source, entries in groupby(errata.values(), lambda erratum: erratum.source):
        parts.append(f"## {source}")
        for erratum in entries:
            related = f"- **See** the formula `{erratum.formula}`."
            parts += [f"### {erratum.name}", f"{erratum_markdown(erratum)}\n{related}"]
    return "\n\n".join(parts) + "\n"
