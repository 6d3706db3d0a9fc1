"""python -m benchmarks [SUITE ...] [--seed N] [--quick]"""

import random
from importlib import import_module

import click

from benchmarks.harness import HEADER, markdown

# Each is a module here, whose `rows(rng, quick)` yields the rows of one table.
SUITES = ["engine", "mnb", "fits", "orders", "survival", "formulas", "verifier"]


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
@click.option("--seed", default=1, help="The inputs are drawn from this seed.")
@click.option(
    "--quick", is_flag=True, help="Small inputs, timed once: it only shows that all runs."
)
def main(suites: tuple[str, ...], seed: int, quick: bool) -> None:
    """Time exactstat beside its peers, check their answers, and print Markdown tables."""
    for suite in suites or SUITES:
        click.echo(f"\n## {suite}\n\n{HEADER}")
        for row in import_module(f"benchmarks.{suite}").rows(random.Random(seed), quick):
            click.echo(markdown(row))


if __name__ == "__main__":
    main()
