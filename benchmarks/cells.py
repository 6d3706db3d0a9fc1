"""python -m benchmarks.cells [--trials N] [--seed N]

The error of the default cells, by seeded simulation. The shorter-lived group has the cumulative
hazard (ratio · H), the other has H, and censoring is uniform on (0, 4). The error is the root
mean square over both curves, the times 0.1, 0.2, …, 1.5, and the trials. A fit ends at its last
cut, so a time after that is given the value at the cut.
"""

import math

import click
import numpy as np

import exactstat as xs

TIMES = np.arange(1, 16) / 10
SIZES = (30, 200, 1000)
# H and its inverse. With a cure, H stops at 0.7, and the rest never have the event.
HAZARDS = {
    "constant": (lambda t: t, lambda h: h),
    "falling": (np.sqrt, np.square),
    "rising": (np.square, np.sqrt),
    "cure": (
        lambda t: -0.7 * np.expm1(-2 * t),
        lambda h: -np.log(np.maximum(1 - h / 0.7, 1e-9)) / 2,
    ),
}
RULES = ("Kaplan–Meier", "⌈events^(1/3)⌉ quantiles", "default")


def trial(rng, hazard, ratio, n):
    """Times, groups and events, for n subjects in each group."""
    groups = np.repeat([0, 1], n)
    lives = HAZARDS[hazard][1](rng.exponential(size=2 * n) / np.where(groups, 1, ratio))
    ends = rng.uniform(0, 4, 2 * n)
    return np.minimum(lives, ends), groups, lives <= ends


def quantile_cuts(event_times):
    cells = math.ceil(len(event_times) ** (1 / 3))
    return np.unique(np.quantile(event_times, np.arange(1, cells + 1) / cells, method="higher"))


def _curves(fit):
    times = np.minimum(TIMES, float(fit.cuts[-1]))
    return [fit.survival(group, times).floats() for group in (0, 1)]


def errors(rng, hazard, ratio, n, trials):
    """The error of each of RULES, on the same trials."""
    truth = np.exp(-np.outer([ratio, 1], HAZARDS[hazard][0](TIMES)))
    squares = []
    for _ in range(trials):
        times, groups, events = trial(rng, hazard, ratio, n)
        fit = xs.ordered_survival(times, groups, "0 < 1", events)
        other = xs.ordered_survival(
            times, groups, "0 < 1", events, cuts=quantile_cuts(times[events])
        )
        steps = [fit.kaplan_meier(group, TIMES).floats() for group in (0, 1)]
        squares.append((np.array([steps, _curves(other), _curves(fit)]) - truth) ** 2)
    return np.sqrt(np.mean(squares, axis=(0, 2, 3)))


@click.command()
@click.option("--trials", default=100, help="Simulated trials for each entry.")
@click.option("--seed", default=1, help="The trials are drawn from this seed.")
def main(trials, seed):
    """Print the error at n = 30 / 200 / 1000 a group, as a Markdown table."""
    rng = np.random.default_rng(seed)
    click.echo(f"| Hazard | Ratio | {' | '.join(RULES)} |\n|---|--:|---|---|---|")
    for hazard in HAZARDS:
        for ratio in (2, 1):
            table = np.array([errors(rng, hazard, ratio, n, trials) for n in SIZES])
            cells = [f"{a:.3f} / {b:.3f} / {c:.4f}" for a, b, c in table.T]
            click.echo(f"| {hazard} | {ratio} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
