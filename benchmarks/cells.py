"""python -m benchmarks.cells [--runs N] [--seed N] [--only TEXT]

What `ordered_survival` does under its defaults, by seeded simulation of the product's own code.

The longest-lived group has the cumulative hazard H. Each other group has a ratio to that hazard,
which may change once, where H is 0.4. Censoring is uniform on (0, 4) unless a setting says
otherwise. Curves are judged at the times where H is 0.01, 0.05, 0.2, 0.4, 0.6, 1 and 1.5.
"""

import math
import time
import zlib
from collections import Counter
from typing import NamedTuple

import click
import numpy as np
from scipy import integrate, stats

import exactstat as xs

SIZES = (50, 1000, 10_000)
LEVELS = np.array([0.01, 0.05, 0.2, 0.4, 0.6, 1, 1.5])
CHANGE = 0.4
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
CHAIN, TREE = "0 < 1 < 2 < 3", "0 < 1, 0 < 2, 0 < 3"
STAR = ", ".join(f"0 < {arm}" for arm in range(1, 8))
MOST_ERROR, LEAST_COVERAGE, LEAST_STD = 1.15, 0.9, 0.8
MOST_CONTRADICTED, MOST_SUPPORTED, LEAST_POWER = 0.05, 0.06, 0.7


class Setting(NamedTuple):
    """`ratios` has a number or an (early, late) pair for each group.

    With a `grain`, times are rounded up to its multiples. With `entry`, half of the subjects are
    seen only if they outlive a time that is uniform on (0, 1). Group i has n·`sizes[i]` subjects.
    """

    name: str
    ratios: tuple
    hazard: str = "constant"
    order: str | None = "0 < 1"
    grain: float = 0
    censored: bool = True
    entry: bool = False
    sizes: tuple | int = 1

    def pair(self, group):
        return np.broadcast_to(self.ratios[group], 2)

    def survival(self, group, t):
        if self.grain:
            t = np.floor(t / self.grain) * self.grain
        h, (early, late) = HAZARDS[self.hazard][0](t), self.pair(group)
        return np.exp(-early * np.minimum(h, CHANGE) - late * np.maximum(h - CHANGE, 0))

    def _rounded(self, t):
        return np.ceil(t / self.grain) * self.grain if self.grain else t

    def life(self, group, total):
        """The time at which a group's cumulative hazard reaches `total`."""
        early, late = self.pair(group)
        h = np.minimum(total / early, CHANGE) + np.maximum(total - early * CHANGE, 0) / late
        return self._rounded(HAZARDS[self.hazard][1](h))

    def times(self):
        times = np.unique(self._rounded(HAZARDS[self.hazard][1](LEVELS)))
        return times[times < 3].round(6)

    def area(self, group, t):
        steps = np.arange(0, t, self.grain) if self.grain else None
        return integrate.quad(lambda x: self.survival(group, x), 0, t, points=steps)[0]

    def fit(self, rng, n):
        sizes = [round(n * x) for x in np.broadcast_to(self.sizes, len(self.ratios))]
        lives = np.concatenate([self.life(i, rng.exponential(size=m)) for i, m in enumerate(sizes)])
        groups, size = np.repeat(range(len(sizes)), sizes), len(lives)
        entry = rng.uniform(-1, 1, size).clip(0) * self.entry
        ends = entry + self._rounded(rng.uniform(0, 4, size)) if self.censored else np.inf
        seen = lives > entry
        times, events = np.minimum(lives, ends)[seen], (lives <= ends)[seen]
        entry = entry[seen] if self.entry else None
        return xs.ordered_survival(times, groups[seen], self.order, events, entry=entry)


SETTINGS = [
    *[Setting(f"constant, ratio {r}", (r, 1)) for r in (1, 1.1, 1.25, 2)],
    *[
        Setting(f"{hazard}, ratio {r}", (r, 1), hazard)
        for hazard, other in (("falling", 1.1), ("rising", 1.25), ("cure", 1.25))
        for r in (1, other, 2)
    ],
    *[Setting(f"early effect of {r}", ((r, 1), 1)) for r in (1.25, 2)],
    *[Setting(f"delayed effect of {r}", ((1, r), 1)) for r in (1.25, 2)],
    *[Setting(f"tied times, ratio {r}", (r, 1), grain=0.25) for r in (1, 2)],
    Setting("coarsely tied times, ratio 2", (2, 1), grain=0.5),
    *[Setting(f"no censoring, ratio {r}", (r, 1), censored=False) for r in (1, 5)],
    *[Setting(f"delayed entry, ratio {r}", (r, 1), entry=True) for r in (1, 2)],
    Setting("sizes 5 to 1, ratio 1", (1, 1), sizes=(1, 0.2)),
    Setting("one group", (1,), order=None),
    Setting("chain of four, equal", (1, 1, 1, 1), order=CHAIN),
    Setting("chain of four, steps of 1.25", (1.25**3, 1.25**2, 1.25, 1), "falling", CHAIN),
    Setting("tree of four, equal", (1, 1, 1, 1), order=TREE),
    Setting("tree of four, mixed", (2, 2, (2, 1), 1), "rising", TREE),
    Setting("hazards 10, 1, 1", (10, 1, 1), order="0 < 1 < 2"),
    Setting("chain, sizes 10 to 0.3, 0.3, 0.3", (1,) * 4, order=CHAIN, sizes=(10, 0.3, 0.3, 0.3)),
    Setting("chain, a tiny short-lived group", (8, 2, 1.3, 1), order=CHAIN, sizes=(0.02, 1, 2, 1)),
    Setting("control and seven arms, equal", (1,) * 8, order=STAR),
    Setting("control and seven arms, one late gain", (*[1] * 7, (1, 0.75)), order=STAR),
]
# For the verdicts alone: each setting, its size, and what is asked of it.
VERDICTS = [
    *[(Setting("equal", (1, 1)), n, "equal") for n in (15, *SIZES)],
    (Setting("equal, cure", (1, 1), "cure"), 50, "equal"),
    (Setting("equal, tied times", (1, 1), grain=0.25), 200, "equal"),
    (Setting("equal, delayed entry", (1, 1), entry=True), 200, "equal"),
    *[(Setting(f"equal, sizes 1 to {x}", (1, 1), sizes=(1, x)), 200, "equal") for x in (0.05, 10)],
    *[(Setting(f"reversed, ratio 2, {x}", (1, 2), x), 50, "wrong") for x in HAZARDS],
    *[
        (Setting(f"crossing, ratio {a} then {b}", ((a, b), 1)), n, kind)
        for a, b in ((2, 0.5), (0.5, 2))
        for n, kind in ((200, "no target"), (1000, "wrong"))
    ],
]


def trial(rng, hazard, ratio, n):
    """Times, groups and events, for n subjects in each of two groups."""
    groups = np.repeat([0, 1], n)
    lives = HAZARDS[hazard][1](rng.exponential(size=2 * n) / np.where(groups, 1, ratio))
    ends = rng.uniform(0, 4, 2 * n)
    return np.minimum(lives, ends), groups, lives <= ends


def generator(seed, setting, n):
    """Each setting has its own stream, so that it can be run again alone, or for longer."""
    return np.random.default_rng([seed, zlib.crc32(setting.name.encode()), n])


class Result(NamedTuple):
    """The error over Kaplan–Meier's: of all curves, and of the worst with its standard error.

    `worst_point` is the same for the worst curve at its worst time.
    `std` is the least ratio, over times and groups, of the standard deviation shown to the true
    error. `coverage` has the least share of intervals that cover, for each kind of quantity.
    """

    error: float
    worst_curve: float
    worst_curve_se: float
    worst_point: float
    std: float
    coverage: dict
    contradicted: float
    disorders: int


def _report(setting, fit, horizon, links):
    """Each kind of quantity, its Estimate and its true value. One link stands for all."""
    shorter, longer = links[0] if links else (0, 0)
    areas = {group: setting.area(group, horizon) for group in (shorter, longer)}
    for group, area in areas.items():
        median = setting.life(group, math.log(2))
        yield ("median", group), fit.median(group), median
        yield ("mean", group), fit.restricted_mean(group, horizon), area
    if links:
        contrast = fit.contrasts(horizon)[0]
        gap = setting.survival(longer, horizon) - setting.survival(shorter, horizon)
        yield ("difference", 0), contrast.survival_difference, gap
        yield ("difference", 1), contrast.restricted_mean_difference, areas[longer] - areas[shorter]
        early, late = setting.pair(longer) / setting.pair(shorter)
        if early == late:
            yield ("ratio", 0), contrast.hazard_ratio, early


def study(setting, n, runs, seed=1):
    rng, times, groups = generator(seed, setting, n), setting.times(), range(len(setting.ratios))
    truth = np.array([setting.survival(group, times) for group in groups])
    ours, steps, spreads, inside = ([] for _ in range(4))
    covered, contradicted, disorders = Counter(), Counter(), 0
    while len(ours) < runs:
        fit = setting.fit(rng, n)
        if fit.cuts[-1] < times[-1]:
            continue  # a fit says nothing past the end of follow-up
        table = fit.to_pandas(times).sort_values(["group", "time"])
        curves, km, std, low, high = (
            table[name].to_numpy().reshape(truth.shape)
            for name in ("survival", "kaplan_meier", "std", "low", "high")
        )
        ours.append((curves - truth) ** 2)
        steps.append((km - truth) ** 2)
        spreads.append(std**2)
        inside.append((low <= truth) & (truth <= high))
        evidence = fit.evidence()
        links = [(link.shorter, link.longer) for link in evidence]
        for link in evidence:
            contradicted[link.shorter, link.longer] += link.verdict == "contradicted"
            ratios = curves[link.shorter] / curves[link.longer]
            disorders += (np.diff(ratios, prepend=1) > 1e-14).any()
        for key, (_, start, end), value in _report(setting, fit, times[len(times) * 2 // 3], links):
            covered[key] += bool(start <= value <= end)
    ours, steps = np.array(ours), np.array(steps)
    by_curve = np.sqrt(ours.mean(axis=(0, 2)) / steps.mean(axis=(0, 2)))
    a, b = (x[:, by_curve.argmax()].mean(axis=1) for x in (ours, steps))
    # Where S is next to 0, Kaplan–Meier's is 0 in every run, and a ratio of errors says nothing.
    judged = truth > 0.05
    coverage = {"curve": np.mean(inside, axis=0).min()}
    for (kind, _), count in covered.items():
        coverage[kind] = min(coverage.get(kind, 1), count / runs)
    return Result(
        math.sqrt(ours.mean() / steps.mean()),
        by_curve.max(),
        by_curve.max() * np.std(a / a.mean() - b / b.mean()) / 2 / math.sqrt(runs),
        np.sqrt(ours.mean(axis=0) / steps.mean(axis=0))[judged].max(),
        np.sqrt(np.mean(spreads, axis=0) / ours.mean(axis=0)).min(),
        coverage,
        max(contradicted.values(), default=0) / runs,
        disorders,
    )


def verdicts(setting, n, runs, seed=1):
    """The share of runs with each verdict."""
    rng = generator(seed, setting, n)
    counts = Counter(setting.fit(rng, n).evidence()[0].verdict for _ in range(runs))
    return {name: counts[name] / runs for name in ("supported", "inconclusive", "contradicted")}


def _share(share, runs, *, most=1.0, least=0.0):
    """A percentage. One that misses its target gets ?, or ! if chance cannot explain that."""
    count = round(share * runs)
    p = min(stats.binom.sf(count - 1, runs, most), stats.binom.cdf(count, runs, least))
    mark = "" if least <= share <= most else "!" if p < 0.01 else "?"
    return f"{100 * share:.{int(runs > 500)}f}{mark}"


def _line(setting, results, runs):
    def column(show):
        return " / ".join(map(show, results))

    def error(x):
        is_sure = x.worst_curve - 2.33 * x.worst_curve_se > MOST_ERROR
        return f"{x.worst_curve:.2f}" + ("!" if is_sure else "?" * bool(x.worst_curve > MOST_ERROR))

    def covers(*kinds):
        return column(
            lambda x: _share(min(x.coverage.get(k, 1) for k in kinds), runs, least=LEAST_COVERAGE)
        )

    cells = [
        setting.name,
        column(lambda x: f"{x.error:.2f}"),
        column(error),
        column(lambda x: f"{x.worst_point:.2f}"),
        column(lambda x: f"{x.std:.2f}" + "?" * bool(x.std < LEAST_STD)),
        covers("curve"),
        covers("median", "mean"),
        covers("difference", "ratio") if setting.order else "",
        column(lambda x: _share(x.contradicted, runs, most=MOST_CONTRADICTED))
        * bool(setting.order),
    ]
    return f"| {' | '.join(cells)} |"


@click.command()
@click.option("--runs", default=200, help="Runs of each setting; the verdicts get ten times more.")
@click.option("--seed", default=1, help="The runs are drawn from this seed.")
@click.option("--only", default="", help="Only the settings whose names hold this text.")
def main(runs, seed, only):
    """Print two Markdown tables. In the first, each entry is for n = 50 / 1,000 / 10,000 a group.

    A figure that misses its target has a ?, or a ! if it does so at the 1% level.
    """
    click.echo(
        "| Setting | Error over KM's | Worst curve | Worst point | S.d. over error "
        "| Curves cover, % | Median, mean, % | Differences, ratio, % | Contradicted, % |"
        f"\n{'|---' * 9}|"
    )
    results = []
    for setting in (x for x in SETTINGS if only in x.name):
        results += [study(setting, n, runs, seed) for n in SIZES]
        click.echo(_line(setting, results[-len(SIZES) :], runs))
    click.echo("\n| Setting | n | Supported, % | Contradicted, % |\n|---|--:|--:|--:|")
    for setting, n, kind in (x for x in VERDICTS if only in x[0].name):
        shares, count = verdicts(setting, n, 10 * runs, seed), 10 * runs
        target = {"equal": {"most": MOST_CONTRADICTED}, "wrong": {"least": LEAST_POWER}}.get(
            kind, {}
        )
        supported = _share(
            shares["supported"], count, most=MOST_SUPPORTED if kind == "equal" else 1
        )
        against = _share(shares["contradicted"], count, **target)
        click.echo(f"| {setting.name} | {n:,} | {supported} | {against} |")
    noise = max((x.worst_curve_se for x in results), default=0)
    click.echo(
        f"\nCurves that broke the order: {sum(x.disorders for x in results)}. The largest "
        f"standard error of a worst curve: {noise:.3f}. CPU time: {time.process_time():.0f} s."
    )


if __name__ == "__main__":
    main()
