"""The command that locates the mutations and runs them."""

import sys
import time

import click

from tests.mutations.matcher import NotLocated, Source
from tests.mutations.rows import ROWS
from tests.mutations.runner import ROOT, run_tests, workers


def files(folder, pattern):
    return sorted(path.relative_to(ROOT).as_posix() for path in (ROOT / folder).rglob(pattern))


def located(source):
    """Each row with its place and its test files. An error lists every row that lacks either."""
    paths = {name: files("tests", name) for name in {name for row in ROWS for name in row.tests}}
    problems = [f"no test file is called {name}" for name in paths if not paths[name]]
    found = []
    for row in ROWS:
        try:
            place, _ = source.locate(row.mutation)
        except NotLocated as error:
            problems.append(f"rows/{row.topic}.py, {error}")
        else:
            found.append((row, place, [path for name in row.tests for path in paths[name]]))
    if problems:
        raise click.ClickException("\n".join(problems))
    return found


def count_survivors(source, chosen, jobs):
    rows, places, tests = zip(*chosen, strict=True)
    survivors = 0
    with workers(jobs) as pool:
        for outcome in pool.map(run_tests, [[path] for path in sorted(set().union(*tests))]):
            if outcome.code:
                raise click.ClickException(f"with no mutation:\n{outcome.log}")
        outcomes = pool.map(run_tests, tests, (source.mutated(row.mutation) for row in rows))
        for row, place, outcome in zip(rows, places, outcomes, strict=True):
            click.echo(f"{'killed  ' if outcome.is_killed else 'SURVIVED'} {place} {row.mutation}")
            if not outcome.is_killed:
                survivors += 1
                click.echo(outcome.log)
    return survivors


@click.command()
@click.argument("filters", nargs=-1)
@click.option("--check", is_flag=True, help="Only locate the mutations, and run no test.")
@click.option("--jobs", default=1, type=click.IntRange(1), help="How many to run at once.")
def main(filters, check, jobs):
    """Weaken each error bound in turn, and expect a test to fail.

    With FILTERS, take the mutations whose topic, file or function contains one of them.
    """
    start = time.monotonic()
    source = Source({file: (ROOT / file).read_text("utf-8") for file in files("exactstat", "*.py")})
    chosen = [
        (row, place, tests)
        for row, place, tests in located(source)
        if any(word in f"{row.topic} {place} {place.function}" for word in filters or [""])
    ]
    if not chosen:
        raise click.UsageError(f"no mutation matches {' or '.join(filters)}")
    if check:
        click.echo(f"Each of {len(chosen)} mutations has one place.")
        return
    survivors = count_survivors(source, chosen, jobs)
    seconds = time.monotonic() - start
    click.echo(f"{survivors} of {len(chosen)} mutations survived, in {seconds:.0f} s")
    sys.exit(bool(survivors))


if __name__ == "__main__":
    main()
