"""`exactstat waiting`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click
from gmpy2 import mpq

from exactstat.arith.errors import DomainError, TooLarge, Undecided
from exactstat.arith.interval import read_level
from exactstat.arith.reading.domains import read_positive
from exactstat.arith.tree.value import Value
from exactstat.cli.commands.fits import Fits, compared, plot_fits
from exactstat.cli.files.columns import Columns, Source, reads_file
from exactstat.cli.files.waiting_files import from_survivors, from_waits
from exactstat.cli.output import Block, Grid, Note, Section, Style, rendered, styled
from exactstat.cli.plots import plot_option
from exactstat.mnb.fits.fitting import whole_r
from exactstat.mnb.fits.plots import MOST_GROUPS
from exactstat.mnb.waiting import WaitingTimes

_DEFAULT_MOMENTS = 6
_LONGEST_WAIT = 10**15


def _outside(estimates: list[Value], name: str, misfit: bool) -> Iterator[Note]:
    if not all(0 <= estimate <= 1 for estimate in estimates):
        yield Note(
            f"{name} outside [0, 1] belongs to no mixing law. Here that may be more than noise, as "
            "the data speak against every mixture."
            if misfit
            else f"{name} outside [0, 1] is no error: the unbiased sum alternates, and magnifies "
            "noise."
        )


def _moments(
    sample: WaitingTimes, last: int | None, as_printed: bool, misfit: bool
) -> Iterator[Note | Grid]:
    if last is None:
        last = sample.r + _DEFAULT_MOMENTS - 1
    successes = sample.r if sample.count == "failures" else 0
    if sample.follow_up is not None and last > sample.follow_up + successes:
        last = sample.follow_up + successes
        yield Note(f"Follow-up ends at {last} trials, so no higher moment can be estimated.")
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
        yield from _outside(estimates, "A lambda_t", misfit)


def _mixing_cdf(
    sample: WaitingTimes, order: int, as_printed: bool, misfit: bool
) -> Iterator[Note | Grid]:
    thetas = [mpq(k, order) for k in range(order)]
    estimates = list(sample.mixing_cdf(thetas, order, as_printed))
    errors = sample.mixing_cdf_stderr(thetas, order, as_printed)
    yield Grid(
        "mixing_cdf",
        f"Its distribution function, by Feller's inversion of order {order}",
        {"theta": "theta", "estimate": "F(theta)", "stderr": "std. error"},
        list(zip(map(str, thetas), estimates, errors, strict=True)),
    )
    yield from _outside(estimates, "An F", misfit)


def _size(sample: WaitingTimes) -> Note:
    what = "waiting times" if sample.count == "trials" else "counts of failures"
    r = "with r estimated" if sample.r is None else f"for r = {sample.r}"
    return Note(f"{sample.n} {what}, {sum(sample._tally.censored)} of them censored, {r}.")


def _horizons(sample: WaitingTimes, asked: Sequence[int]) -> list[int]:
    """Those asked for, or else the end of follow-up and twice that, if some are still waiting."""
    if asked or not sample.follow_up:
        return sorted(set(asked))
    return sorted({sample.follow_up, min(2 * sample.follow_up, _LONGEST_WAIT)})


def _read_r(given: str, failures: bool) -> Any:
    r: Any = None if given.casefold() in ("estimate", "none") else read_positive("r", given)
    if r is not None and r.is_integer():
        return int(r)
    if not failures:
        raise click.UsageError(f"-r {given} needs --failures: only a whole r gives whole trials")
    return r


def _samples(
    source: Source,
    value: str | None,
    count: str | None,
    event: str | None,
    group: str | None,
    survivors: str | None,
    r: Any,
    failures: bool,
) -> tuple[Columns, dict[str, WaitingTimes]]:
    if survivors is None:
        if value is None and (count or event or group):
            raise click.UsageError("name the column of waiting times with --value")
        columns = Columns(source, [value, count, event, group])
        return columns, from_waits(
            columns, value or "value", count, event, group, r, failures=failures
        )
    if count or event or failures:
        raise click.UsageError("--survivors COLUMN cannot go with --count, --event or --failures")
    # With no column of its own, --survivors says that the values are the survivors.
    left, trial = (survivors, value) if survivors else (value, None)
    if left is None and group:
        raise click.UsageError("name the column of survivors, as in --survivors COLUMN")
    columns = Columns(source, [left, trial, group])
    return columns, from_survivors(columns, left or "value", trial, group, r)


def _comparison(samples: dict[str, WaitingTimes], *, by_fits: bool) -> list[Note | Grid]:
    try:
        return list(compared(WaitingTimes.compare(samples), by_fits=by_fits))
    except TooLarge as error:
        return [Note(f"The groups were not compared: {error}.")]


@click.command(short_help="Estimate a mixing law from waiting times.")
@click.option("--value", metavar="COLUMN", help="The waiting times, in trials.")
@click.option("--count", metavar="COLUMN", help="How many subjects each row stands for.")
@click.option("--event", metavar="COLUMN", help="1 if the wait ended there, 0 if it went on.")
@click.option("--group", metavar="COLUMN", help="Fit each group, and compare them.")
@click.option(
    "--survivors",
    is_flag=False,
    flag_value="",
    metavar="[COLUMN]",
    help="Read how many were still waiting after 0, 1, 2, ... trials.",
)
@click.option("--failures", is_flag=True, help="The values count the failures alone.")
@click.option(
    "-r",
    "--r",
    "successes",
    default="1",
    metavar="R",
    help="Successes waited for [1]. With --failures, any R > 0, or 'estimate'.",
)
@click.option(
    "--forecast",
    type=click.IntRange(0, _LONGEST_WAIT),
    multiple=True,
    metavar="Y",
    help="Give P(Y > y) with intervals. It may be repeated.",
)
@click.option("--level", default="0.95", metavar="P", help="The intervals' coverage [0.95].")
@click.option(
    "--posterior",
    type=click.IntRange(0, _LONGEST_WAIT),
    multiple=True,
    metavar="Y",
    help="Give one subject's chance after waiting y. It may be repeated.",
)
@click.option("--moments", type=click.IntRange(1, 10_000), metavar="T", help="The last t [r + 5].")
@click.option(
    "--order", type=click.IntRange(1, 1000), metavar="M", help="Add Feller's table of this order."
)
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
    survivors: str | None,
    failures: bool,
    successes: str,
    forecast: tuple[int, ...],
    level: str,
    posterior: tuple[int, ...],
    moments: int | None,
    order: int | None,
    as_printed: bool,
    plot: Path | None,
    style: Style,
) -> None:
    """Estimate how the chance of success varies, from the trials until the r-th success.

    It fits the best of all mixing laws (the NPMLE) and the best Beta law, tests both against the
    data, forecasts the share still waiting, and gives unbiased estimates of the law's moments.

    FILE is CSV, TSV or xlsx, or - for standard input. A file of one column needs no --value.

    \b
    exactstat waiting examples/waiting.csv --value cycles --count couples --event conceived
    exactstat waiting examples/subscribers.csv --survivors active --value month --group plan
    """
    r, share = _read_r(successes, failures), read_level(level)
    if moments is not None and moments < whole_r(r, "--moments"):
        raise click.UsageError(f"--moments {moments} must be at least r = {r}")
    if order is not None:
        whole_r(r, "--order")
    columns, samples = _samples(source, value, count, event, group, survivors, r, failures)
    if plot and len(samples) > MOST_GROUPS:
        raise DomainError(f"--plot takes at most {MOST_GROUPS} groups, not {len(samples)}")
    fitted: dict[str, Fits] = {}
    reports: list[Block] = []
    for label, sample in samples.items():
        report: list[Note | Grid] = [_size(sample)]
        try:
            fits = Fits(sample)
            report += list(fits.described())
            if horizons := _horizons(sample, forecast):
                report += list(fits.forecasts(horizons, share))
            if posterior:
                report.append(fits.posteriors(posterior))
            fitted[label] = fits
        except (DomainError, TooLarge, Undecided) as error:
            # What was asked for by name must not be left out, and a real r has nothing else.
            if plot or forecast or posterior or not isinstance(r, int):
                raise type(error)(f"group {label!r}: {error}" if group else str(error)) from None
            report.append(Note(f"The mixing law was not fitted: {error}."))
        misfit = label in fitted and fitted[label].model_in_doubt
        if isinstance(r, int):
            report += _moments(sample, moments, as_printed, misfit)
        if order:
            report += _mixing_cdf(sample, order, as_printed, misfit)
        reports += [Section(label, report)] if group else report
    blocks: list[Block] = [*columns.notes]
    if len(samples) > 1:
        blocks += _comparison(samples, by_fits=len(fitted) == len(samples))
    text = rendered(blocks + reports, style)
    if plot:
        last = max([sample._tally.values[-1] for sample in samples.values()])
        plot_fits(fitted, plot, max(*forecast, last) if forecast else None, share)
    click.echo(text)
