"""`exactstat errata`."""

from __future__ import annotations

import textwrap
from typing import Any

import click

import exactstat as xs
from exactstat.cli.output import WIDTH, Style, echo_json, styled, value_json


def _text(erratum: Any, found: Any, digits: int) -> str:
    parts = {
        "As printed:": erratum.printed,
        "Correction:": erratum.corrected,
        "Witness:": found.case,
    }
    indent = " " * 14
    lines = [f"{erratum.name}: {'confirmed' if found else 'NOT CONFIRMED'}"]
    for label, text in parts.items():
        lines += textwrap.wrap(
            text, WIDTH, initial_indent=f"  {label:12}", subsequent_indent=indent
        )
    return "\n".join(lines + [f"{indent}  {line}" for line in found.lines(digits)])


def _json(erratum: Any, found: Any, digits: int) -> dict[str, Any]:
    texts = {
        key: getattr(erratum, key) for key in ("name", "source", "formula", "printed", "corrected")
    }
    values = {label: value_json(value, digits) for label, value in found.values.items()}
    return {**texts, "case": found.case, "values": values, "confirmed": bool(found)}


@click.command(short_help="Show the errata of the two works, and compute their witnesses.")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--markdown", is_flag=True, help="Print them all as a page of Markdown.")
@styled(default_digits=6)
def errata(names: tuple[str, ...], markdown: bool, style: Style) -> None:
    """Where the two works differ from what computation shows: all such places, or those named.

    Each witness is computed now. The exit status is 1 if one does not bear out its erratum.
    """
    from exactstat.catalogue import document

    if markdown and (names or style.form != "text"):
        raise click.UsageError("--markdown takes no NAME, --latex or --json")
    entries = [xs.errata[name] for name in names or xs.errata]
    results = [(erratum, erratum.witness) for erratum in entries]
    confirmed = sum(bool(found) for _, found in results)
    if markdown:
        click.echo(document.errata_page(), nl=False)
    elif style.form == "json":
        echo_json({"errata": [_json(*result, style.digits) for result in results]})
    elif style.form == "latex":
        click.echo("\n\n".join(document.erratum_section(x, style.digits) for x in entries))
    else:
        preface = [textwrap.fill(document.ERRATA_PREFACE, WIDTH)] * (not names)
        texts = [_text(*result, style.digits) for result in results]
        click.echo("\n\n".join([*preface, *texts, f"{confirmed} of {len(entries)} confirmed."]))
    if confirmed < len(entries):
        click.get_current_context().exit(1)
