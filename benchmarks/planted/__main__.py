"""python -m benchmarks.planted [--only REGEX] [--each]"""

import re

import click

from benchmarks.planted.faults import FAULTS
from benchmarks.planted.measure import false_alarms, outcomes, summary

SETS = {"Tuned on": FAULTS}


@click.command()
@click.option("--only", default="", help="Run just the targets that match this regex.")
@click.option("--each", is_flag=True, help="List each fault that was missed or not named rightly.")
def main(only, each):
    """Plant numerical faults in sound code, and count those that the verifier catches and names."""
    columns = {}
    for title, faults in SETS.items():
        chosen = {name: rows for name, rows in faults.items() if re.search(only, name)}
        found = []
        for outcome in outcomes(chosen):
            found.append(outcome)
            if each and not outcome.is_right:
                click.echo(outcome)
        if found:
            columns[title] = summary(found, sum(map(false_alarms, chosen)))
    click.echo(f"| | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for row in next(iter(columns.values()), ()):
        click.echo(f"| {row} | {' | '.join(x[row] for x in columns.values())} |")


if __name__ == "__main__":
    main()
