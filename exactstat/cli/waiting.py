"""`exactstat waiting`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
from gmpy2 import mpq

from exactstat.arith.errors import TooLarge, Undecided
from exactstat.arith.value import Value
from exactstat.cli.columns import Columns, Source, reads_file
from exactstat.cli.fits import described_fits, plot_fits
from exactstat.cli.output import Block, Grid, Note, Section, Style, rendered, styled
from exactstat.cli.plots import plot_option
from exactstat.mnb.waiting import WaitingTimes

_DEFAULT_MOMENTS = 6
_DEFAULT_ORDER = 4


def _groups(
    columns: Columns, value: str, count: str | None, event: str | None, group: str | None, r: int
) -> dict[str, WaitingTimes]:
    values = columns.wholes(value)
    counts = columns.wholes(count) if count else [1] * len(values)
    events = columns.events(event) if event else [True] * len(values)
    labels = columns.labels(group) if group else [""] * len(values)
    rows: dict[str, list[tuple[int, int, bool]]] = {}
    table = labels, values, counts, events
    for row, repeats in Counter(zip(*table, strict=True)).items():
        label, y, n, seen = row
        if seen and n and y < r:
            rule = f"must be at least r = {r}: a value counts trials, the successes included"
            raise columns.refusal(value, list(zip(*table, strict=True)).index(row), rule)
        rows.setdefault(label, []).append((y, n * repeats, seen))
    samples = {}
    for label, own in rows.items():
        ys, ns, seens = map(list, zip(*own, strict=True))
        if count and not any(ns):
            raise columns.refusal(
                count, labels.index(label), "starts a group whose counts are all 0"
            )
        samples[label] = WaitingTimes(ys, r, ns, seens)
    return samples


def _outside(estimates: list[Value], name: str) -> Iterator[Note]:
    if not all(0 <= estimate <= 1 for estimate in estimates):
        yield Note(
            f"{name} outside [0, 1] is no error: the unbiased sum alternates, and magnifies noise."
        )


def _moments(sample: WaitingTimes, last: int | None, as_printed: bool) -> Iterator[Note | Grid]:
    if last is None:
        last = sample.r + _DEFAULT_MOMENTS - 1
    if sample.follow_up is not None and last > sample.follow_up:
        last = sample.follow_up
        yield Note(f"Follow-up ends at {last}, so no higher moment can be estimated.")
    orders = range(sample.r, last + 1)
    if orders:
        estimates = list(sample.mixing_moment(orders, as_printed))
        errors = sample.mixing_moment_stderr(orders, as_printed)
        yield Grid(
            "moments",
            "Unbiased moments of the chance of success",
            {"t": "t", "estimate": "lambda_t", "stderr": "std. error"},
            list(zip(orders, estimates, errors, strict=True)),
        )
        yield from _outside(estimates, "A lambda_t")


def _mixing_cdf(sample: WaitingTimes, order: int, as_printed: bool) -> Iterator[Note | Grid]:
    thetas = [mpq(k, order) for k in range(order)]
    estimates = list(sample.mixing_cdf(thetas, order, as_printed))
    errors = sample.mixing_cdf_stderr(thetas, order, as_printed)
    yield Grid(
        "mixing_cdf",
        f"Its distribution function, by Feller's inversion of order {order}",
        {"theta": "theta", "estimate": "F(theta)", "stderr": "std. error"},
        list(zip(map(str, thetas), estimates, errors, strict=True)),
    )
    yield from _outside(estimates, "An F")


def _size(sample: WaitingTimes) -> Note:
    censored = sum(sample.tally.censored)
    return Note(f"{sample.n} waiting times, {censored} of them censored, for r = {sample.r}.")


def _estimates(
    sample: WaitingTimes, moments: int | None, order: int | None, as_printed: bool
) -> Iterator[Note | Grid]:
    yield from _moments(sample, moments, as_printed)
    if order is None and sample.r == 1:
        reach = _DEFAULT_ORDER if sample.follow_up is None else sample.follow_up
        order = min(_DEFAULT_ORDER, reach)
    if order:
        yield from _mixing_cdf(sample, order, as_printed)


@click.command(short_help="Estimate a mixing law from waiting times.")
@click.option("--value", metavar="COLUMN", help="The waiting times, in trials.")
@click.option("--count", metavar="COLUMN", help="How many subjects each row stands for.")
@click.option("--event", metavar="COLUMN", help="1 if the wait ended there, 0 if it went on.")
@click.option("--group", metavar="COLUMN", help="Analyse each group by itself.")
@click.option("-r", "--r", type=click.IntRange(min=1), default=1, help="Successes waited for [1].")
@click.option("--moments", type=click.IntRange(1, 10_000), metavar="T", help="The last t [r + 5].")
@click.option("--order", type=click.IntRange(1, 1000), metavar="M", help="The order of F [4].")
@click.option("--as-printed", is_flag=True, help="Use the talk's formulas without corrections.")
@plot_option
@reads_file
@styled(default_digits=6)
def waiting(
    source: Source,
    value: str | None,
    count: str | None,
    event: str | None,
    group: str | None,
    r: int,
    moments: int | None,
    order: int | None,
    as_printed: bool,
    plot: Path | None,
    style: Style,
) -> None:
    """Estimate how the chance of success varies, from the trials until the r-th success.

    It fits the best of all mixing laws (the NPMLE) and the best Beta law, compares both with the
    data, and gives the unbiased estimates of the law's moments and distribution function.

    FILE is CSV, TSV or xlsx, or - for standard input. A file of one column needs no --value.

    \b
    exactstat waiting examples/waiting.csv --value cycles --count couples --event conceived
    """
    if value is None and (count or event or group):
        raise click.UsageError("name the column of waiting times with --value")
    if moments is not None and moments < r:
        raise click.UsageError(f"--moments {moments} must be at least r = {r}")
    columns = Columns(source, [value, count, event, group])
    blocks: list[Block] = [*columns.notes]
    fitted = {}
    for label, sample in _groups(columns, value or "value", count, event, group, r).items():
        estimates = list(_estimates(sample, moments, order, as_printed))
        try:
            fitted[label] = sample.npmle(), sample.fit_beta()
            fits = list(described_fits(*fitted[label]))
        except (TooLarge, Undecided) as error:
            if plot:
                raise
            fits = [Note(f"The mixing law was not fitted: {error}.")]
        report = [_size(sample), *fits, *estimates]
        blocks += [Section(label, report)] if group else report
    text = rendered(blocks, style)
    if plot:
        plot_fits(fitted, plot)
    click.echo(text)
