"""python -m benchmarks.planted [--seed N] [--quick] [--only REGEX] [--each]"""

import re

import click

from benchmarks.planted.faults import FAULTS
from benchmarks.planted.fresh import FRESH
from benchmarks.planted.measure import false_alarms, outcomes, summary

SETS = {"Tuned on": FAULTS, "Fresh": FRESH}
_SAMPLES = 3
_QUICK_TARGETS = "norm_isf|digamma"


@click.command()
@click.option("--seed", default=0, help="The random cases are drawn from this seed and the next.")
@click.option("--quick", is_flag=True, help="Two targets: it only shows that all runs.")
@click.option("--only", default="", help="Run just the targets that match this regex.")
@click.option("--each", is_flag=True, help="List each fault that was missed or not named rightly.")
def main(seed, quick, only, each):
    """Plant numerical faults in sound code, and count those that the verifier catches and names."""
    pattern, columns = only or _QUICK_TARGETS * quick, {}
    for title, faults in SETS.items():
        chosen = {name: rows for name, rows in faults.items() if re.search(pattern, name)}
        if not chosen:
            raise click.BadParameter(f"must match one of {', '.join(faults)}", param_hint="--only")
        found = []
        for outcome in outcomes(chosen, range(seed, seed + _SAMPLES)):
            found.append(outcome)
            if each and not outcome.is_right:
                click.echo(f"{title}, {outcome}")
        columns[title] = summary(found, sum(map(false_alarms, chosen)))
    click.echo(f"| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in next(iter(columns.values())):
        click.echo(f"| {row} | {' | '.join(x[row] for x in columns.values())} |")


if __name__ == "__main__":
    main()
