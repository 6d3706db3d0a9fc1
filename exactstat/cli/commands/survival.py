"""`exactstat survival`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import click
from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.extras import plot_text
from exactstat.arith.interval import read_level
from exactstat.cli.files.columns import Columns, Source, reads_file
from exactstat.cli.files.dates import DAYS_IN, ORDERS, elapsed
from exactstat.cli.output import Block, Cell, Grid, Note, Section, Style, rendered, styled
from exactstat.cli.plots import plot_option, saved_figure
from exactstat.survival.fit import Row, SurvivalFit, ordered_survival
from exactstat.survival.report.curves import KINDS, Kind
from exactstat.survival.report.summary import remarks, verdicts
from exactstat.survival.times import as_text, read_time

_MOST_PLACES = 12
_MOST_LISTED = 20
_ESTIMATE = {"estimate": "estimate", "low": "low", "high": "high"}
_LINK = {"shorter": "shorter-lived", "longer": "longer-lived"}


class Timing(NamedTuple):
    """The columns that give each row's times, and the options for reading them."""

    time: str | None
    start: str | None
    end: str | None
    entry: str | None
    date_order: str | None
    unit: str | None

    def check(self) -> None:
        if bool(self.start) != bool(self.end) or bool(self.time) == bool(self.start):
            raise click.UsageError("give either --time, or both --start and --end")
        if self.time and (self.unit or self.date_order):
            raise click.UsageError("--unit and --date-order are for dates, in --start and --end")

    def read(self, columns: Columns) -> tuple[Any, Any]:
        """Each row's time, and its entry if there is such a column."""
        if self.time:
            return columns.times(self.time), columns.times(self.entry) if self.entry else None
        names = list(filter(None, [self.end, self.entry]))
        ends, *entries = elapsed(
            columns, str(self.start), names, self.date_order, self.unit or "days"
        )
        # Whoever was under observation before the start was so from the time 0.
        return ends, entries[0].clip(0) if entries else None


def _possible_rows(columns: Columns, timing: Timing, data: dict[str, Any], drop: bool) -> None:
    """Refuse the rows that end before they begin, or with `drop` take them out of `data`."""
    import numpy as np

    times, entry = np.asarray(data["times"]), data["entry"]
    entry = np.zeros(len(times)) if entry is None else np.asarray(entry)
    if object in (times.dtype, entry.dtype):
        times, entry = (np.array([mpq(str(x)) for x in y], dtype=object) for y in (times, entry))
    seen = True if data["events"] is None else np.asarray(data["events"])
    impossible = (times < entry) | ((times == entry) & (entry > 0) & seen)
    rows = impossible.nonzero()[0].tolist()
    if rows and not drop:
        first, name = rows[0], timing.start if times[rows[0]] < 0 else timing.entry
        fault = "comes before" if times[first] < entry[first] else "is an event at the very time of"
        rule = f"{fault} its {name!r}: mend the row, or pass --drop-impossible"
        raise columns.refusal(str(timing.time or timing.end), first, rule)
    if len(rows) == len(times):
        raise DomainError("every row ends before it begins")
    if rows:
        which = ", ".join(str(columns.row_number(n)) for n in rows[:_MOST_LISTED])
        which += ", ..." * (len(rows) > _MOST_LISTED)
        columns.notes.append(Note(f"Rows left out as impossible: {len(rows)} ({which})."))
        for key, column in data.items():
            data[key] = None if column is None else np.asarray(column)[~impossible]


def _ends(row: Row, style: Style) -> list[Cell]:
    """The interval. Text has few places, so it is rounded outward to them, and the slack grows."""
    if style.form == "json":
        return [row.low, row.high, row.slack]
    places = min(style.digits, _MOST_PLACES)
    low, high, slack = (mpq(x) * 10**places for x in (row.low, row.high, row.slack))
    below, above = math.floor(low), math.ceil(high)
    units = below, above, math.ceil(slack + max(low - below, above - high))
    return [f"{int(n) / 10**places:.{places}f}" for n in units]


def _evidence(fit: SurvivalFit) -> Iterator[Block]:
    if links := fit.evidence():
        yield Grid(
            "links",
            "Evidence on each link of the order",
            {**_LINK, "verdict": "verdict", "pvalue": "log-rank p", "p_against": "p against"},
            [(str(x.shorter), str(x.longer), x.verdict, x.pvalue, x.p_against) for x in links],
        )
    yield from map(Note, [*verdicts(links), *remarks(fit._model.sample)])


def _sample(fit: SurvivalFit) -> Iterator[Block]:
    sample = fit._model.sample
    yield Grid(
        "sample",
        "Sample",
        {"group": "group", "n": "subjects", "events": "events", "last": "last time"},
        [
            (str(label), sample.sizes[i], int(sample.events[i].sum()), as_text(sample.last_time(i)))
            for i, label in enumerate(fit.labels)
        ],
    )
    if fit._model.is_bayesian:
        yield Note(f"Cuts: {', '.join(map(as_text, fit.cuts))}.")
    if sample.order.covers and fit._model.has_given_cuts:
        yield Grid(
            "evidence",
            "The order against no restriction, in these cells",
            {"order": "order (shorter-lived first)", "bayes_factor": "Bayes factor"},
            [(str(sample.order), fit.bayes_factor())],
        )


def _summaries(fit: SurvivalFit, time: Any, level: str, style: Style) -> Iterator[Block]:
    def worded(numbers: Iterable[float], infinite: str = "infinite") -> list[Cell]:
        words = {} if style.form == "json" else {"inf": infinite, "nan": "unknown"}
        return [words.get(str(x), x) for x in numbers]

    def median(label: Any) -> list[Cell]:
        unordered = fit.median(label, ordered=False).estimate
        return worded([*fit.median(label, level), unordered], "not reached")

    intervals = f"with {as_text(100 * read_level(level))}% confidence intervals"
    headings = {"group": "group", **_ESTIMATE, "kaplan_meier": "KM"}
    medians = [(str(x), *median(x)) for x in fit.labels]
    yield Grid("median", f"Median survival time, {intervals}", headings, medians)
    means = [
        (
            str(x),
            *fit.restricted_mean(x, time, level),
            fit.restricted_mean(x, time, ordered=False).estimate,
        )
        for x in fit.labels
    ]
    title = f"Mean survival time up to {as_text(time)}, {intervals}"
    yield Grid("restricted_mean", title, headings, means)
    contrasts = fit.contrasts(time, level)
    for key, title in {
        "hazard_ratio": "Hazard ratio, longer-lived over shorter-lived",
        "survival_difference": f"Gain of the longer-lived in survival at {as_text(time)}",
        "restricted_mean_difference": f"Gain of the longer-lived in the mean up to {as_text(time)}",
    }.items():
        if rows := [(str(x.shorter), str(x.longer), *worded(getattr(x, key))) for x in contrasts]:
            yield Grid(key, f"{title}, {intervals}", {**_LINK, **_ESTIMATE}, rows)
    if contrasts:
        yield Note("Ratios and gains impose no order: they are Cox's, and from Kaplan-Meier (KM).")


def _curves(
    fit: SurvivalFit, at: list[str] | None, level: str, kind: Kind, style: Style
) -> Iterator[Block]:
    rows = list(fit.rows(at, level, kind))
    title = f"Survival, with {as_text(100 * read_level(level))}% {kind} intervals"
    ends = ["low", "high", "slack"][: 3 if kind == "credible" or style.form == "json" else 2]
    spread = "posterior s.d." if fit._model.has_given_cuts or kind == "credible" else "s.d."
    headings = {"time": "time", "at_risk": "at risk", "survival": "survival", "std": spread}
    headings |= {**dict(zip(ends, ends, strict=True)), "kaplan_meier": "KM"}

    def line(x: Row) -> list[Cell]:
        interval = _ends(x, style)[: len(ends)]
        return [as_text(x.time), x.at_risk, x.survival, x.std, *interval, x.kaplan_meier]

    for label in fit.labels:
        own = [line(x) for x in rows if x.group == label]
        yield Section(str(label), [Grid("curve", title, headings, own)])
    if any(not row.at_risk for row in rows):
        yield Note("Where nobody is at risk, a curve rests on no data of its own group.")
    if kind == "credible" and not fit._model.has_given_cuts:
        yield Note("Credible intervals take the fitted cells as known, and so are too narrow.")


def _listed(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else text.replace(",", " ").split() or [text]


@click.command(short_help="Estimate survival curves that obey an order.")
@click.option("--time", metavar="COLUMN", help="The time of the event or of censoring.")
@click.option("--start", metavar="COLUMN", help="In place of --time: the date of the time 0.")
@click.option("--end", metavar="COLUMN", help="With --start: the date of the event or censoring.")
@click.option("--entry", metavar="COLUMN", help="When observation began: a time, or else a date.")
@click.option("--group", metavar="COLUMN", help="Each subject's group [one group].")
@click.option("--order", metavar="ORDER", help="'a < b' says a is shorter-lived [no order].")
@click.option("--event", metavar="COLUMN", help="1 if the event was seen, 0 if it came later.")
@click.option("--count", metavar="COLUMN", help="How many subjects each row stands for.")
@click.option("--at", callback=_listed, metavar="T,T,...", help="The times to report [round ones].")
@click.option("--horizon", metavar="T", help="The time of the restricted means and the gains.")
@click.option("--after", metavar="T", help="Estimate the survival of those who live past T.")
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
@click.option(
    "--kind", type=click.Choice(KINDS), default=KINDS[0], help="The curves' intervals [confidence]."
)
@click.option("--unit", type=click.Choice(list(DAYS_IN)), help="The unit of time for dates [days].")
@click.option(
    "--date-order", type=click.Choice(list(ORDERS)), help="How dates are written, if in doubt."
)
@click.option("--drop-impossible", is_flag=True, help="Leave out rows that end before they begin.")
@plot_option
@reads_file
@styled(default_digits=4)
def survival(
    source: Source,
    group: str | None,
    order: str | None,
    event: str | None,
    count: str | None,
    at: list[str] | None,
    horizon: str | None,
    after: str | None,
    cuts: list[str] | None,
    prior: list[str] | None,
    level: str,
    kind: Kind,
    drop_impossible: bool,
    plot: Path | None,
    style: Style,
    **times: str | None,
) -> None:
    """Estimate each group's survival, given that their hazards are in a known order.

    FILE is CSV, TSV or xlsx, or - for standard input. ORDER is such as "IV < III < II < I" or
    "control < a, control < b", and a group that it does not name is free. Without --event, every
    time is an event.

    \b
    exactstat survival examples/remission.csv --time weeks --event relapsed --group arm \\
        --order "placebo < 6-MP"
    """
    timing = Timing(**times)
    timing.check()
    if order and not group:
        raise click.UsageError("--order needs --group")
    read_level(level)
    columns = Columns(source, [*timing[:4], group, event, count])
    data: dict[str, Any] = dict(zip(("times", "entry"), timing.read(columns), strict=True))
    data["groups"] = columns.labels(group) if group else None
    data["events"] = columns.events(event) if event else None
    data["counts"] = columns.wholes(count) if count else None
    if timing.start or timing.entry:
        _possible_rows(columns, timing, data, drop_impossible)
    notes = columns.notes + [Note("With no --event, every time counts as an event.")] * (not event)
    del columns  # the text of a large file takes more memory than all that follows
    weights = prior[0] if prior and len(prior) == 1 else prior
    fit = ordered_survival(**data, order=order, cuts=cuts, prior=weights, after=after)
    end = fit.horizon if horizon is None else read_time("--horizon", horizon)
    blocks = [*_evidence(fit), *notes, *_sample(fit), *_summaries(fit, end, level, style)]
    output = rendered([*blocks, *_curves(fit, at, level, kind, style)], style)
    if plot:
        from exactstat.survival.report.plot import figure_size

        with saved_figure(plot, *figure_size(len(fit.labels))) as figure:
            name = timing.time or f"{timing.unit or 'days'} since {timing.start}"
            fit.plot(figure.subplots(), level, kind).set_xlabel(plot_text(name))
    click.echo(output)
