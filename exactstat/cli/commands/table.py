"""`exactstat table`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from exactstat.cli.commands.selecting import (
    EXISTING_FILE,
    FILE,
    chosen,
    named_target,
    selects_cases,
    selects_target,
    tolerance_options,
)


@click.command(short_help="Reference values, or a ready test file, for other software.")
@click.argument("target", required=False)
@click.option("-o", "--output", type=FILE, help="Write a .csv, .json, .py, .R or .cpp file.")
@click.option(
    "--format",
    type=click.Choice(["csv", "json", "pytest", "testthat", "cpp"]),
    help="If the suffix of --output does not say [csv].",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option(
    "--digits",
    type=click.IntRange(min=1),
    default=40,
    metavar="N",
    help="Digits of each reference [40].",
)
@click.option(
    "--function",
    metavar="NAME",
    help="What a test file calls: module:name, or its name in R or C++.",
)
@click.option("--header", metavar="PATH", help="What a test in C++ includes for the function.")
@click.option("--baseline", type=EXISTING_FILE, help="Known failures, which a test file expects.")
@selects_target
@tolerance_options
@click.option("--atol", metavar="X", help="An absolute error that also passes [0].")
@click.option("--invalid", is_flag=True, help="Add arguments that must give NaN or an error.")
@selects_cases
def table(
    target: str | None,
    output: Path | None,
    format: str | None,
    as_json: bool,
    digits: int,
    invalid: bool,
    **options: Any,
) -> None:
    """The cases of TARGET with their true results. With no TARGET, list the targets.

    TARGET may also be a formula or your own Target, as in `exactstat verify`. The same command
    always writes the same bytes. A test file runs without exactstat.

    \b
    exactstat table bnb_sf --output cases.csv
    exactstat table kinv --output test_kinv.py --function mypackage:kinv --rtol 1e-10
    exactstat table nb_pmf --output test-nb.R --function dnbinom --baseline known.json
    exactstat table erfc --output test_erfc.cpp --header cmath --function std::erfc
    """
    from exactstat.verification.catalogue import targets
    from exactstat.verification.tables import reference_table

    if target is None:
        click.echo("\n".join(f"{x.name}({', '.join(x.arguments)})" for x in targets.values()))
        return
    if as_json and format not in (None, "json"):
        raise click.UsageError(f"--json and --format {format} cannot be used together")
    format = "json" if as_json else format
    goal = named_target(target, options.pop("domain"), options.pop("wrt"))
    passed_on = "function", "header", "rtol", "ulps", "atol", "baseline"
    for_a_test = {name: options.pop(name) for name in passed_on}
    result = reference_table(goal, digits, invalid=invalid, **chosen(goal, **options))
    if output is None:
        text = result.text(format or "csv", **for_a_test)
        click.echo(text.encode(), nl=False)  # as bytes, so that no platform changes the line ends
    else:
        result.write(output, format, **for_a_test)
        click.echo(f"Wrote {len(result):,} cases of {goal.name} to {output}.", err=True)
