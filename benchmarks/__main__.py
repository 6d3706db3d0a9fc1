"""python -m benchmarks [SUITE ...] [--seed N] [--quick] [--only REGEX] [--page FILE.md]"""

import random
from importlib import import_module
from pathlib import Path

import click

from benchmarks import report

# Each is a module here, whose `rows(rng, quick)` yields the rows of one table.
SUITES = [
    "survey",
    "engine",
    "families",
    "huge",
    "mnb",
    "fits",
    "distances",
    "orders",
    "survival",
    "formulas",
    "functions",
    "derivatives",
    "identities",
    "verifier",
    "bulk",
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
@click.option(
    "--page",
    type=_FILE,
    callback=_in_a_folder,
    help="Run just the headline jobs, and write this Markdown page, with a PNG beside it.",
)
def main(suites, seed, quick, only, page):
    """Time exactstat beside its peers, check their answers, and print Markdown tables."""
    if page:
        if suites or only:
            raise click.UsageError("--page runs its own jobs, so it takes no suite and no --only")
        write_page(page, seed, quick)
        return
    rows = []
    for suite in suites or SUITES:
        options = {"only": only} if suite == "survey" else {}
        module = import_module(f"benchmarks.{suite}")
        own = list(module.rows(random.Random(seed), quick, **options))
        click.echo(report.sections({suite: own}), nl=False)
        rows += own
    click.echo(report.sections(report.gaps(rows)), nl=False)


def write_page(path, seed, quick):
    from benchmarks.headlines import measured

    rows, surveyed = measured(seed, quick)
    plot = path.with_suffix(".png")
    report.plot(surveyed, plot)
    command = f"python -m benchmarks --seed {seed}{' --quick' * quick} --page {path.as_posix()}"
    path.write_text(report.page(rows, command, plot.name), encoding="utf-8")


if __name__ == "__main__":
    main()
