"""`exactstat kinv`."""

from __future__ import annotations

import click

import exactstat as xs
from exactstat.beta.integral import ROUTES
from exactstat.cli.letters import Named, as_formula, echo_formulas, with_letters
from exactstat.cli.output import Style, echo_json, short_fraction, styled, value_json


class NumbersCommand(click.Command):
    """A command whose arguments may be negative numbers, such as -9/10."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # The reader of numbers ignores the space, and click then sees no option.
        spaced = [f" {x}" if x[:1] == "-" and x[1:2] in list("0123456789.") else x for x in args]
        return super().parse_args(ctx, spaced)


@click.command(cls=NumbersCommand, short_help="The ordered-Beta integral.")
@click.argument("exponents", nargs=4, metavar="A B C D")
@click.option("--method", type=click.Choice(ROUTES), default="auto", help="The route to take.")
@click.option("--fraction", is_flag=True, help="Print only the exact fraction, however long.")
@styled(default_digits=20)
def kinv(exponents: tuple[str, ...], method: str, fraction: bool, style: Style) -> None:
    """The integral of u^A (1-u)^B v^C (1-v)^D over 0 <= u <= v <= 1.

    Each exponent is read exactly: 2, -9/10, 1000.3 or 1e6. The integral is finite when A > -1,
    D > -1, A + C > -2 and B + D > -2. With letters, such as a or a+1, it prints a formula.

    \b
    exactstat kinv 2 3 4 5
    exactstat kinv 1/2 3/2 5/2 1/2 --latex
    exactstat kinv -9/10 -1/2 1/3 -7/10 --digits 50
    exactstat kinv a 0 c 0
    """
    a, b, c, d = map(str.strip, exponents)
    given = list(map(with_letters, (a, b, c, d)))
    value = xs.kinv(given[0], given[1], given[2], given[3], method=method)
    if not isinstance(value, xs.Value):
        if fraction:
            raise click.UsageError("--fraction needs numbers, not letters")
        name = xs.Kinv(*map(as_formula, given))
        echo_formulas([Named("formula", str(name), xs.latex(name), value)], style)
        return
    if style.form == "json":
        result = value_json(value, style.digits)
        if fraction:
            result["fraction"] = str(value.rational())
        echo_json({"a": a, "b": b, "c": c, "d": d, "method": method, **result})
    elif style.form == "latex":
        from exactstat.typesetting.entry import latex

        name, closed = latex(xs.Kinv(*map(as_formula, given))), value.latex()
        equation = name if closed == name else f"{name} = {closed}"
        click.echo(rf"{equation} \approx {value.latex(style.digits)}")
    elif fraction:
        click.echo(str(value.rational()))
    else:
        name, decimal = f"Kinv({a}, {b}, {c}, {d})", value.digits(style.digits)
        if (exact := short_fraction(value)) is not None:
            click.echo(f"{name} = {exact}")
            name = " " * len(name)
        click.echo(f"{name} ~ {decimal}")
