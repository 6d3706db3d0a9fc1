"""`exactstat identity`."""

from __future__ import annotations

import click

import exactstat as xs
from exactstat.cli.output import Style, echo_json, styled, value_json

_EXIT = {"proven": 0, "refuted": 1, "tested": 3}


# A formula may start with a minus sign.
@click.command(
    short_help="Prove or refute an identity.",
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]},
)
@click.argument("left")
@click.argument("right")
@click.option("--where", multiple=True, help="Conditions, such as 'n >= 1 and integer(m)'.")
@styled(default_digits=20)
def identity(left: str, right: str, where: tuple[str, ...], style: Style) -> None:
    """Whether LEFT equals RIGHT for all values of their symbols at which both have a value.

    The exit status is 0 if that is proven, 1 if it is refuted, and 3 if it is only tested.
    --latex prints the proof. With --json, --digits is for the two sides at a counterexample.

    \b
    exactstat identity "Sum(binomial(n, k)^2, (k, 0, n))" "binomial(2*n, n)"
    exactstat identity "Sum((-1)^k * binomial(n, k), (k, 0, n))" 0 --where "n >= 1"
    """
    result = xs.check_identity(left, right, where)
    if style.form == "json":
        keys = ("status", "domain", "points", "digits", "reason")
        document = {key: getattr(result, key) for key in keys}
        if result.values:
            document["counterexample"] = {
                k: str(x) for k, x in (result.counterexample or {}).items()
            }
            document["left"], document["right"] = (
                value_json(x, style.digits) for x in result.values
            )
        if result.gap:
            side, point = result.gap
            document["gap"] = {"side": side, "at": {k: str(x) for k, x in point.items()}}
        echo_json(document)
    elif style.form == "latex":
        click.echo(xs.latex(result.proof) if result.proof else f"% {result}")
    else:
        click.echo(str(result))
    click.get_current_context().exit(_EXIT[result.status])
