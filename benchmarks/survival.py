"""Ordered survival curves."""

import csv
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from lifelines import KaplanMeierFitter

import exactstat as xs
from benchmarks.cells import trial
from benchmarks.harness import Row, timed

REMISSION = Path(__file__).parent.parent / "examples" / "remission.csv"


def curves_at_cuts(times, groups, order, events, cuts=None):
    fit = xs.ordered_survival(times, groups, order, events, cuts=cuts)
    return fit, np.array([fit.survival(group, fit.cuts).floats() for group in fit.labels])


def by_lifelines(times, groups, events, cuts):
    masks = (groups == group for group in (0, 1))
    fits = [KaplanMeierFitter().fit(times[own], events[own]) for own in masks]
    return np.array([fit.survival_function_at_times(cuts).to_numpy() for fit in fits])


def _peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def many_rows(rng, quick):
    size = 10**4 if quick else 10**6
    for ratio, kind in ((2, "distinct times"), (2, "whole days"), (1.1, "whole days")):
        column, groups, events = trial(rng, "constant", ratio, size // 2)
        column = np.ceil(365 * column) if kind == "whole days" else column
        job = partial(curves_at_cuts, column, groups, "0 < 1", events)
        ours, (fit, curves) = timed(job, quick)
        cuts = list(map(float, fit.cuts))
        theirs, steps = timed(partial(by_lifelines, column, groups, events, cuts), quick)
        assert np.allclose(steps, [fit.kaplan_meier(g, cuts).floats() for g in (0, 1)], atol=1e-9)
        assert np.abs(steps - curves).max() < 5 / size**0.5
        tenth = partial(curves_at_cuts, column[::10], groups[::10], "0 < 1", events[::10])
        memory = f"{_peak_bytes(job) / size:.0f} bytes a row; {_peak_bytes(tenth) * 10 / size:.0f}"
        name = f"Two groups, {size:,} rows of {kind}, hazard ratio {ratio}, curves at the cuts"
        yield Row(name, ours, "lifelines, two fits", theirs, 2, f"{memory} at a tenth of the rows")


def one_interval(rng, quick):
    size = 50 if quick else 1000
    groups, lives = np.repeat(range(8), size), rng.exponential(size=8 * size)
    ends, order = rng.uniform(0, 4, 8 * size), [(0, arm) for arm in range(1, 8)]

    def interval(kind, cuts):
        fit = xs.ordered_survival(np.minimum(lives, ends), groups, order, lives <= ends, cuts=cuts)
        return fit.interval(1, 2, kind=kind)

    for kind, cuts in (("confidence", None), ("credible", np.arange(1, 13) / 6)):
        ours, (low, high, _) = timed(partial(interval, kind, cuts), quick)
        assert 0 < low < high < 0.5
        cells = "" if cuts is None else f" over {len(cuts)} given cells"
        yield Row(
            f"A control and seven arms of {size:,}: the fit and a {kind} interval{cells}", ours
        )


def by_sampling(rng, shapes, error):
    """Draw by rejection, cell by cell, until each curve's standard error is below `error`.

    The cells are independent, so the curves are products of the cells' own means.
    """
    sums = np.zeros((3, len(shapes), 2))
    while True:
        for j, (first, second) in enumerate(shapes):
            u, v = rng.beta(*first, 50_000), rng.beta(*second, 50_000)
            for i, kept in enumerate((u[u <= v], v[u <= v])):
                sums[:, j, i] += len(kept), kept.sum(), kept @ kept
        count, mean, square = sums[0], sums[1] / sums[0], sums[2] / sums[0]
        curves = mean.cumprod(axis=0)
        variances = curves**2 * ((square / mean**2 - 1) / count).cumsum(axis=0)
        if variances.max() < error**2:
            return curves.T


def remission(rng, quick):
    lines = [line for line in REMISSION.read_text().splitlines() if not line.startswith("#")]
    data = [(int(x["weeks"]), x["arm"], int(x["relapsed"])) for x in csv.DictReader(lines)]
    times, groups, events = map(list, zip(*data, strict=True))
    job = partial(curves_at_cuts, times, groups, "placebo < 6-MP", events, [16, 35])
    ours, (fit, curves) = timed(job)
    shapes = np.array([cell.shapes for cell in fit.posterior._cells], dtype=float)
    places = 2 if quick else 4
    error = 10**-places / 2
    theirs, sampled = timed(partial(by_sampling, rng, shapes, error), quick)
    assert np.abs(sampled - curves).max() < 5 * error
    note = f"until one standard error is half a unit in decimal place {places}"
    yield Row("The 6-MP trial, given two cuts", ours, "NumPy sampler", theirs, 100, note)


def rows(rng, quick):
    generator = np.random.default_rng(rng.getrandbits(32))
    yield from many_rows(generator, quick)
    yield from one_interval(generator, quick)
    yield from remission(generator, quick)
