"""`exactstat survival`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path

import click
from gmpy2 import mpq

from exactstat.arith.extras import plot_text
from exactstat.arith.interval import read_level
from exactstat.cli.columns import Columns, Source, reads_file
from exactstat.cli.output import Block, Cell, Grid, Note, Section, Style, rendered, styled
from exactstat.cli.plots import plot_option, saved_figure
from exactstat.survival.fit import Row, SurvivalFit, ordered_survival
from exactstat.survival.summary import verdict
from exactstat.survival.times import as_text

_MOST_PLACES = 12


def _ends(row: Row, style: Style) -> list[Cell]:
    """The interval. Text has few places, so it is rounded outward to them, and the slack grows."""
    if style.form == "json":
        return [row.low, row.high, row.slack]
    places = min(style.digits, _MOST_PLACES)
    low, high, slack = (mpq(x) * 10**places for x in (row.low, row.high, row.slack))
    below, above = math.floor(low), math.ceil(high)
    units = below, above, math.ceil(slack + max(low - below, above - high))
    return [f"{int(n) / 10**places:.{places}f}" for n in units]


def _report(fit: SurvivalFit, at: list[str] | None, level: str, style: Style) -> Iterator[Block]:
    factor = fit.bayes_factor()
    yield Grid(
        "evidence",
        "Evidence for the order, against no restriction",
        {"order": "order (shorter-lived first)", "bayes_factor": "Bayes factor"},
        [(str(fit.order), factor)],
    )
    yield Note(verdict(factor))
    sample = fit.sample
    yield Grid(
        "sample",
        "Sample",
        {"group": "group", "n": "subjects", "events": "events", "last": "last time"},
        [
            (
                str(label),
                sample.sizes[i],
                int(sample.events[i].sum()),
                as_text(sample.times[sample.last_seen(i)]),
            )
            for i, label in enumerate(fit.labels)
        ],
    )
    yield Note(f"Cuts: {', '.join(map(as_text, fit.cuts))}.")
    rows = list(fit.rows(at, level))
    title = f"Posterior survival, with {as_text(100 * read_level(level))}% credible intervals"
    headings = {
        "time": "time",
        "at_risk": "at risk",
        "survival": "survival",
        "std": "s.d.",
        "low": "low",
        "high": "high",
        "slack": "slack",
        "kaplan_meier": "KM",
        "mle": "MLE",
    }
    for label in fit.labels:
        own = [
            (as_text(x.time), x.at_risk, x.survival, x.std, *_ends(x, style), x.kaplan_meier, x.mle)
            for x in rows
            if x.group == label
        ]
        yield Section(str(label), [Grid("curve", title, headings, own)])
    yield Note(
        "KM is Kaplan-Meier. MLE is the maximum likelihood estimate under the order: unless most "
        "times are tied, it overstates the gap between the groups."
    )
    if any(not row.at_risk for row in rows):
        yield Note("Where nobody is at risk, a curve rests on the prior and the order alone.")


def _listed(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else text.replace(",", " ").split() or [text]


@click.command(short_help="Estimate survival curves that obey an order.")
@click.option(
    "--time", required=True, metavar="COLUMN", help="The time of the event or of censoring."
)
@click.option("--group", required=True, metavar="COLUMN", help="Each subject's group.")
@click.option("--order", required=True, metavar="ORDER", help="'a < b' says a is shorter-lived.")
@click.option("--event", metavar="COLUMN", help="1 if the event was seen, 0 if it came later.")
@click.option("--count", metavar="COLUMN", help="How many subjects each row stands for.")
@click.option("--at", callback=_listed, metavar="T,T,...", help="The times to report [the cuts].")
@click.option(
    "--cuts", callback=_listed, metavar="T,T,...", help="Where cells end [from the data]."
)
@click.option(
    "--prior",
    callback=_listed,
    metavar="W[,W,...]",
    help="The weight of each of the k cells [1/k].",
)
@click.option("--level", default="0.95", metavar="P", help="The level of the intervals [0.95].")
@plot_option
@reads_file
@styled(default_digits=4)
def survival(
    source: Source,
    time: str,
    group: str,
    order: str,
    event: str | None,
    count: str | None,
    at: list[str] | None,
    cuts: list[str] | None,
    prior: list[str] | None,
    level: str,
    plot: Path | None,
    style: Style,
) -> None:
    """Estimate each group's survival, given that their hazards are in a known order.

    FILE is CSV, TSV or xlsx, or - for standard input. ORDER names every group, as in
    "IV < III < II < I" or "control < a, control < b". Without --event, every time is an event.

    \b
    exactstat survival examples/remission.csv --time weeks --event relapsed --group arm \\
        --order "placebo < 6-MP"
    """
    read_level(level)
    columns = Columns(source, [time, group, event, count])
    data = (
        columns.times(time),
        columns.labels(group),
        order,
        columns.events(event) if event else None,
        columns.wholes(count) if count else None,
    )
    notes = columns.notes + [Note("With no --event, every time counts as an event.")] * (not event)
    del columns  # the text of a large file takes more memory than all that follows
    fit = ordered_survival(*data, cuts, prior[0] if prior and len(prior) == 1 else prior)
    blocks = list(_report(fit, at, level, style))
    blocks[2:2] = notes
    output = rendered(blocks, style)
    if plot:
        with saved_figure(plot, 6.4, 4.4) as figure:
            fit.plot(figure.subplots(), level).set_xlabel(plot_text(time))
    click.echo(output)
