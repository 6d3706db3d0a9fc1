"""python -m benchmarks [SUITE ...] [--seed N] [--quick] [--output FILE.md] [--plot FILE.png]"""

import random
from importlib import import_module
from pathlib import Path

import click

from benchmarks import report

# Each is a module here, whose `rows(rng, quick)` yields the rows of one table.
SUITES = [
    "survey",
    "engine",
    "mnb",
    "fits",
    "distances",
    "orders",
    "survival",
    "formulas",
    "verifier",
]
_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


def _in_a_folder(context, option, path):
    """A mistyped folder must not cost the whole run."""
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}")
    return path


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
@click.option("--seed", default=1, help="The inputs are drawn from this seed.")
@click.option(
    "--quick", is_flag=True, help="Small inputs, timed once: it only shows that all runs."
)
@click.option("--only", default="", help="Run just the jobs of the survey that match this regex.")
@click.option("--output", type=_FILE, callback=_in_a_folder, help="Also write a Markdown page.")
@click.option("--plot", type=_FILE, callback=_in_a_folder, help="Plot the survey's main jobs.")
def main(suites, seed, quick, only, output, plot):
    """Time exactstat beside its peers, check their answers, and print Markdown tables."""
    tables = {}
    for suite in suites or SUITES:
        options = {"only": only} if suite == "survey" else {}
        module = import_module(f"benchmarks.{suite}")
        tables[suite] = list(module.rows(random.Random(seed), quick, **options))
        click.echo(report.sections({suite: tables[suite]}), nl=False)
    rows = [row for own in tables.values() for row in own]
    gaps = report.sections(report.gaps(rows))
    click.echo(gaps, nl=False)
    if plot:
        report.plot(rows, plot)
    if output:
        flags = ["--quick"] * quick + [f"--only '{only}'"] * bool(only)
        flags += [f"--output {output}"] + [f"--plot {plot}"] * bool(plot)
        command = " ".join(["python -m benchmarks", *suites, f"--seed {seed}", *flags])
        output.write_text(report.page(tables, command, plot), encoding="utf-8")


if __name__ == "__main__":
    main()
