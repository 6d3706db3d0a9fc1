"""`exactstat formula`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import click

import exactstat as xs
from exactstat.cli.output import (
    Grid,
    Note,
    Style,
    echo_json,
    rendered,
    replacing,
    short_fraction,
    styled,
    value_json,
)

# Words joined by hyphens are a mistyped name, though they would parse as a difference.
_LIKE_A_NAME = re.compile(r"[A-Za-z]{3,}(-[A-Za-z]*)*")


def _list(style: Style) -> None:
    rows = [[name, formula.title] for name, formula in xs.formulas.items()]
    grid = Grid("formulas", "Formulas", {"name": "name", "title": "what it is"}, rows)
    click.echo(rendered([grid], style))


def _show(formula: Any, style: Style) -> None:
    if style.form == "latex":
        click.echo(xs.latex(formula, env="align*"))
    elif style.form == "json":
        keys = ("name", "title", "source", "note", "expr", "status")
        texts = {key: str(getattr(formula, key)) for key in keys}
        conditions = [str(condition) for condition in formula.conditions]
        more = {
            "variables": formula.variables,
            "conditions": conditions,
            "latex": xs.latex(formula),
        }
        echo_json({**texts, **more})
    else:
        notes = [
            formula.note,
            f"Source: {formula.source}. It is {formula.status}.",
            f"To evaluate it, give {formula.needs}.",
        ]
        click.echo(f"{formula.title}\n\n{formula}\n")
        click.echo(rendered([Note(text) for text in notes if text], style))


def _show_value(result: Any, style: Style) -> None:
    if isinstance(result, bool):
        if style.form == "json":
            echo_json({"holds": result})
        else:
            click.echo(rf"\text{{{result}}}" if style.form == "latex" else result)
    elif style.form == "json":
        echo_json(value_json(result, style.digits))
    elif style.form == "latex":
        left = "" if short_fraction(result) is None else f"{result.latex()} "
        click.echo(rf"{left}\approx {result.latex(style.digits)}")
    else:
        exact = short_fraction(result)
        above = "" if exact is None else f"= {exact}\n"
        click.echo(f"{above}~ {result.digits(style.digits)}")


def _own(text: str, assignments: tuple[str, ...], style: Style) -> None:
    from exactstat.catalogue.typed import read_assignments
    from exactstat.symbolic.parsing import parse_formula

    expr = parse_formula(text)
    if style.form == "latex" and not assignments and expr.free_symbols:
        click.echo(xs.latex(expr, env="align*"))
    else:
        _show_value(xs.evaluate(expr, **read_assignments(assignments, expr, has_law=False)), style)


def _write(path: Path) -> None:
    from exactstat.catalogue.document import document

    with replacing(path) as scratch:
        scratch.write_text(document(), "utf-8")
    click.echo(f"Wrote {len(xs.formulas)} formulas and {len(xs.errata)} errata to {path}")


@click.command(short_help="List, print and evaluate formulas.")
@click.argument("name", required=False, metavar="[NAME | FORMULA]")
@click.argument("assignments", nargs=-1, metavar="[LETTER=VALUE]...")
@click.option("--derivation", is_flag=True, help="Print the checked steps of NAME, as LaTeX.")
@click.option("--check", is_flag=True, help="Hold NAME, or every formula, to an independent route.")
@click.option(
    "--document",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write all formulas and errata as one LaTeX file, whose name ends in .tex.",
)
@styled(default_digits=20)
def formula(
    name: str | None,
    assignments: tuple[str, ...],
    derivation: bool,
    check: bool,
    document: Path | None,
    style: Style,
) -> None:
    """List the formulas of the two works, print one, or evaluate it or a FORMULA of your own.

    A VALUE is read exactly. Indexed data are index:value pairs, or a formula in the index. Q is a
    mixing law, as atom:weight pairs. What you type is parsed, never run. Put -- before a FORMULA
    that starts with a minus sign.

    \b
    exactstat formula
    exactstat formula kinv-alternating --latex
    exactstat formula kinv-alternating a=2 b=1000 c=4 d=5
    exactstat formula moment-estimate A=1:29,2:16,3:17 n=100 r=1 t=3
    exactstat formula mnb-pmf-alternating "lambda=1/(k+1)" r=1 y=60
    exactstat formula "Sum((-1)^k * binomial(n, k) / (k + 2), (k, 0, n))" n=59
    exactstat formula --document formulas.tex
    """
    if sum(map(bool, (assignments, derivation, check, document))) > 1:
        raise click.UsageError("give only one of values, --derivation, --check and --document")
    if document:
        if name or document.suffix.lower() != ".tex":
            raise click.UsageError("--document takes a FILE that ends in .tex, and no NAME")
        _write(document)
    elif check:
        passed = {key: xs.formulas[key].check() for key in ([name] if name else xs.formulas)}
        rows = [[key, "agrees" if agrees else "FAILS"] for key, agrees in passed.items()]
        grid = Grid(
            "checks", "Against an independent route", {"name": "name", "result": "result"}, rows
        )
        click.echo(rendered([grid], style))
        if not all(passed.values()):
            click.get_current_context().exit(1)
    elif derivation:
        if name is None or style.form == "json":
            raise click.UsageError("--derivation needs a NAME, and prints LaTeX")
        click.echo(xs.formulas[name].derivation())
    elif name is None:
        _list(style)
    elif name not in xs.formulas and not _LIKE_A_NAME.fullmatch(name):
        _own(name, assignments, style)
    elif assignments:
        from exactstat.catalogue.typed import read_assignments

        entry = xs.formulas[name]
        _show_value(
            entry.evaluate(**read_assignments(assignments, entry.expr, has_law=True)), style
        )
    else:
        _show(xs.formulas[name], style)
