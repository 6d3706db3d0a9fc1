import click

from tests.differential.families import FAMILIES
from tests.differential.runner import run


@click.command()
@click.argument("families", nargs=-1, type=click.Choice(list(FAMILIES)))
@click.option("--comparisons", default=1_000_000)
@click.option("--seed", default=1)
def main(families, comparisons, seed):
    """Compare exactstat with Arb and with exact sums. Any wrong answer ends the run."""
    counts = run(seed, comparisons, families or FAMILIES)
    columns = ["cases", "compared", "refused", "no reference", "seconds"]
    click.echo(f"{'':16}" + "".join(f"{column:>14}" for column in columns))
    totals = {column: sum(count[column] for count in counts.values()) for column in columns}
    for name, count in {**counts, "all": totals}.items():
        click.echo(f"{name:16}" + "".join(f"{round(count[column]):>14,}" for column in columns))


main()
