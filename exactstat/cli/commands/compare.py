"""`exactstat compare`."""

from __future__ import annotations

import string
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
from gmpy2 import mpq

import exactstat as xs
from exactstat.arith.interval import read_level
from exactstat.arith.limits import at_most, current_limits
from exactstat.arith.reading.domains import read_int, read_positive
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import Real, as_value
from exactstat.beta.orders import read_order
from exactstat.cli.commands.kinv import NumbersCommand
from exactstat.cli.files.columns import READING_OPTIONS, Columns, Source
from exactstat.cli.output import Block, Cell, Grid, Note, Style, rendered, styled, together
from exactstat.cli.plots import plot_option, saved_figure
from exactstat.distributions.quantiles.ratio import ratio_interval

_PRIORS = {"uniform": "1,1", "jeffreys": "1/2,1/2"}
# A second prior is shown if it moves some arm's chance of being the best by this much.
_NOTABLE_CHANGE = 0.1
# The losses and the lifts take work for each arm, and are left out past these.
_MOST_ARMS, _MOST_DIGITS, _MOST_TERMS = 30, 50, 2_000_000
_MOST_PLOTTED = 100


class Arm(NamedTuple):
    label: str
    successes: int
    trials: int


def _read_arm(text: str, default_label: str) -> Arm:
    label, _, counts = text.rpartition("=")
    if counts.count("/") != 1:
        raise refusal("arm", text, "must be SUCCESSES/TRIALS, such as 40/1000 or control=40/1000")
    above, below = counts.split("/")
    successes = read_int(f"the successes of {text!r}", above)
    trials = read_int(f"the trials of {text!r}", below)
    if successes > trials:
        raise refusal("arm", text, "must not have more successes than trials")
    return Arm(label.strip() or default_label, successes, trials)


def _read_arms(texts: tuple[str, ...]) -> list[Arm]:
    letters = string.ascii_uppercase
    names = letters if len(texts) <= len(letters) else [str(i + 1) for i in range(len(texts))]
    arms = [_read_arm(text.strip(), name) for text, name in zip(texts, names, strict=False)]
    ((label, count),) = Counter(arm.label for arm in arms).most_common(1)
    if count > 1:
        raise refusal("label", label, "must not name more than one arm")
    return arms


def _read_prior(text: str) -> tuple[Real, Real]:
    shapes = _PRIORS.get(text.strip().lower(), text).split(",")
    if len(shapes) != 2:
        raise refusal("--prior", text, "must be uniform, jeffreys, or two shapes such as 2,48")
    return read_positive("the prior's alpha", shapes[0]), read_positive(
        "the prior's beta", shapes[1]
    )


def _read_file(
    columns: Columns, group: str, event: str | None, successes: str | None, trials: str | None
) -> list[Arm]:
    """The arms in the order of their first rows. Rows with one label are added up."""
    labels = columns.labels(group)
    ns = columns.wholes(trials) if trials else [1] * len(labels)
    if successes:
        ks = columns.wholes(successes)
        for place, (k, n) in enumerate(zip(ks, ns, strict=True)):
            if k > n:
                raise columns.refusal(successes, place, f"is more than the row's {n} trials")
    else:
        ks = [n * seen for n, seen in zip(ns, columns.events(str(event)), strict=True)]
    totals: dict[str, tuple[int, int]] = {}
    for (label, k, n), repeats in Counter(zip(labels, ks, ns, strict=True)).items():
        won, tried = totals.get(label, (0, 0))
        totals[label] = won + k * repeats, tried + n * repeats
    if len(totals) < 2:
        raise columns.refusal(group, 0, "is the only arm: a comparison needs at least two")
    return [Arm(label, *counts) for label, counts in totals.items()]


def _read_counts(
    words: tuple[str, ...],
    group: str | None,
    event: str | None,
    successes: str | None,
    trials: str | None,
    **reading: Any,
) -> tuple[list[Arm], list[Note]]:
    """The arms, from the command line or a file, and what the reader of the file has to say."""
    if len(words) > 1 and not (group or event or successes or trials):
        return _read_arms(words), []
    if len(words) != 1 or not group or bool(event) == bool(successes) or (successes and not trials):
        raise click.UsageError(
            "give at least two arms, such as 40/1000 55/1000, or one FILE with --group and either "
            "--event or both --successes and --trials"
        )
    file: Any = click.File("rb").convert(words[0], None, click.get_current_context())
    columns = Columns(Source(file, **reading), [group, event, successes, trials])
    return _read_file(columns, group, event, successes, trials), columns.notes


def _control_first(arms: list[Arm], control: str) -> list[Arm]:
    labels = [arm.label for arm in arms]
    if control not in labels:
        raise refusal("--control", control, f"must be one of the arms: {', '.join(labels[:20])}")
    return sorted(arms, key=lambda arm: arm.label != control)


def _posteriors(arms: list[Arm], alpha: Real, beta: Real) -> list[xs.Beta]:
    return [xs.Beta(alpha + k, beta + n - k) for _, k, n in arms]


def _scores(laws: list[xs.Beta], lowest: bool) -> list[xs.Beta]:
    """Laws of which the highest is the best."""
    return [xs.Beta(law.beta, law.alpha) for law in laws] if lowest else laws


def _affordable(work: Callable[[], Sequence[xs.Value]], digits: int) -> list[xs.Value] | None:
    """Values whose digits are settled, or None, so that no further result costs the main one."""
    try:
        with at_most(terms=min(current_limits().terms, _MOST_TERMS)):
            values = list(work())
            for value in values:
                value.digits(digits)
    except (xs.TooLarge, xs.Undecided):
        return None
    return values


def _prior_check(
    arms: list[Arm], prior: tuple[Real, Real], chances: xs.Values, lowest: bool, digits: int
) -> Iterator[Block]:
    """The chances under a prior of the same weight about the pooled rate, if they differ much."""
    alpha, weight = prior[0], prior[0] + prior[1]
    pooled = as_value(alpha + sum(arm.successes for arm in arms))
    pooled /= weight + sum(arm.trials for arm in arms)
    # Two digits keep the shapes short, and near 1 it is the distance from there that has them.
    rarer = xs.Value(min(pooled, 1 - pooled).digits(2))
    centre = rarer if 2 * pooled <= 1 else 1 - rarer
    laws = _posteriors(arms, weight * centre, weight * (1 - centre))
    others = _affordable(lambda: xs.prob_best(_scores(laws, lowest)), digits)
    if others is None:
        yield Note("The effect of the prior is not checked, as that would take too long.")
        return
    changes = [float(new) - float(old) for old, new in zip(chances, others, strict=True)]
    if max(map(abs, changes)) < _NOTABLE_CHANGE:
        return
    best = "lowest" if lowest else "highest"
    columns = {"arm": "arm", "prob_best": "given prior", "prob_best_pooled": "pooled prior"}
    rows = list(zip([arm.label for arm in arms], chances, others, strict=True))
    yield Grid("prior_check", f"P({best}) under two priors", columns, rows)
    label, old, new = rows[changes.index(min(changes))]
    yield Note(
        f"The prior drives this result. P({best}) of {label} is {old.digits(2)} under the given "
        f"prior, whose mean is {as_value(alpha / weight).digits(2)}, but {new.digits(2)} under one "
        f"of the same weight whose mean is the pooled rate, {float(centre):.12g}. Gather more "
        "trials, or state what you know with --prior."
    )


def _quantiles(law: xs.Beta, levels: list[mpq]) -> list[xs.Value]:
    return [law.ppf(q) for q in levels]


def _lift(first: xs.Beta, law: xs.Beta, level: mpq) -> list[xs.Value]:
    return [x - 1 for x in (law.mean() / first.mean(), *ratio_interval(first, law, level))]


def _decisions(
    labels: list[str], laws: list[xs.Beta], lowest: bool, level: mpq, digits: int
) -> Iterator[Block]:
    """The intervals, the expected losses and the lifts. A cell that costs too much is empty."""
    tails = [(1 - level) / 2, (1 + level) / 2]
    ends = {"low": _percent(tails[0]), "high": _percent(tails[1])}
    if len(laws) > _MOST_ARMS or digits > _MOST_DIGITS:
        yield Note(
            f"Intervals, expected losses and lifts are given for at most {_MOST_ARMS} arms and "
            f"{_MOST_DIGITS} digits."
        )
        return

    def cells(work: Callable[[], Sequence[xs.Value]], count: int) -> Sequence[Cell]:
        return _affordable(work, digits) or [None] * count

    losses = cells(lambda: xs.expected_loss(_scores(laws, lowest)), len(laws))
    rates: list[list[Cell]] = [
        [label, *cells(partial(_quantiles, law, tails), 2), loss]
        for label, law, loss in zip(labels, laws, losses, strict=True)
    ]
    lift_of = {law: cells(partial(_lift, laws[0], law, level), 3) for law in set(laws[1:])}
    lifts: list[list[Cell]] = [
        [label, *lift_of[law]] for label, law in zip(labels[1:], laws[1:], strict=True)
    ]
    title = "Interval of each rate, and the rate that choosing the arm is expected to give up"
    yield Grid("rates", title, {"arm": "arm", **ends, "expected_loss": "expected loss"}, rates)
    title = (
        f"Lift over {labels[0]}: the ratio of the rates less 1, at their means, and its interval"
    )
    yield Grid("lifts", title, {"arm": "arm", "lift": "lift", **ends}, lifts)
    if any(cell is None for row in rates + lifts for cell in row):
        yield Note("The empty intervals, losses or lifts would take too long to prove.")


def _percent(share: mpq) -> str:
    return f"{float(100 * share):.12g}%"


def _plot(
    path: Path, labels: list[str], laws: list[xs.Beta], chances: xs.Values, best: str, level: mpq
) -> None:
    """Each rate's median and intervals, beside its chance of being the best, in floats."""
    from scipy.special import betaincinv

    tail = float(1 - level) / 2
    low, lower, median, upper, high = (
        [betaincinv(float(law.alpha), float(law.beta), q) for law in laws]
        for q in (tail, 0.25, 0.5, 0.75, 1 - tail)
    )
    places = range(len(laws))
    with saved_figure(path, 9, 1.6 + 0.35 * len(laws)) as figure:
        rates, bars = figure.subplots(1, 2, sharey=True, width_ratios=[5, 2])
        rates.hlines(places, low, high, linewidth=1.5, label=f"{_percent(level)} interval")
        rates.hlines(places, lower, upper, linewidth=6, label="50% interval")
        rates.plot(median, places, "o", color="black", markerfacecolor="white", label="median")
        rates.set_yticks(places, labels, parse_math=False)
        rates.set(xlabel="rate", ylim=(len(laws) - 0.5, -0.5))
        rates.grid(axis="x", alpha=0.3)
        bars.bar_label(bars.barh(places, chances.floats(), 0.5), fmt="%.3f", padding=3)
        bars.set(xlabel=f"P({best})", xlim=(0, 1.25), xticks=[0, 0.5, 1])
        figure.legend(loc="outside upper center", ncols=3, frameon=False)


@click.command(cls=NumbersCommand, short_help="Which of several rates is the best.")
@click.argument("arms", nargs=-1, metavar="[LABEL=]SUCCESSES/TRIALS... | FILE")
@click.option(
    "--prior",
    default="uniform",
    show_default=True,
    metavar="ALPHA,BETA",
    help="The Beta prior of every rate: two shapes, uniform (1,1) or jeffreys (1/2,1/2).",
)
@click.option("--lowest", is_flag=True, help="The lowest rate is the best, as for side effects.")
@click.option("--order", metavar="ORDER", help='Add the probability of an order: "A < B < C".')
@click.option("--control", metavar="LABEL", help="The arm to put first, and to compare with.")
@click.option("--level", default="0.95", metavar="P", help="The intervals' probability [0.95].")
@click.option("--group", metavar="COLUMN", help="In a FILE, the arms' labels.")
@click.option("--event", metavar="COLUMN", help="In a FILE of rows, 1 for a success and 0 if not.")
@click.option("--successes", metavar="COLUMN", help="In a FILE of counts, the successes.")
@click.option("--trials", metavar="COLUMN", help="In a FILE, the trials that a row stands for.")
@together(*READING_OPTIONS)
@plot_option
@styled(default_digits=6)
def compare(
    arms: tuple[str, ...],
    prior: str,
    lowest: bool,
    order: str | None,
    control: str | None,
    level: str,
    plot: Path | None,
    style: Style,
    **reading: Any,
) -> None:
    """The posterior probability that each arm has the highest rate, and that it beats the first.

    It also gives each arm's interval, its expected loss, and its lift over the first. Arms with no
    label are called A, B, C, and so on.

    \b
    exactstat compare 40/1000 55/1000 49/1000
    exactstat compare placebo=12/200 drug=4/210 --lowest --prior jeffreys
    exactstat compare none=3/50 low=7/50 high=15/50 --order "none < low < high"
    exactstat compare visits.csv --group page --event bought --control old
    exactstat compare days.csv --group page --successes sales --trials visits
    """
    (alpha, beta), share = _read_prior(prior), read_level(level)
    counts, notes = _read_counts(arms, **reading)
    if control is not None:
        counts = _control_first(counts, control.strip())
    if plot and len(counts) > _MOST_PLOTTED:
        raise xs.DomainError(f"--plot takes at most {_MOST_PLOTTED} arms, not {len(counts)}")
    labels, posteriors = [arm.label for arm in counts], _posteriors(counts, alpha, beta)
    laws, scores = dict(zip(labels, posteriors, strict=True)), _scores(posteriors, lowest)
    chances = xs.prob_best(scores)
    beats = [None, *[xs.prob_less(scores[0], score) for score in scores[1:]]]
    best, beyond = ("lowest", "below") if lowest else ("highest", "above")
    columns = {
        "arm": "arm",
        "successes": "successes",
        "trials": "trials",
        "mean": "mean rate",
        "prob_best": f"P({best})",
        "prob_beats_first": f"P({beyond} {counts[0].label})",
    }
    rows = [
        [*arm, laws[arm.label].moment(1), chance, beat]
        for arm, chance, beat in zip(counts, chances, beats, strict=True)
    ]
    blocks: list[Block] = [Grid("arms", "Posterior of each rate", columns, rows)]
    if order is not None:
        read = read_order(order, laws)
        flat = dict.fromkeys(laws, xs.Beta(alpha, beta))
        row: list[str | xs.Value] = [
            str(read),
            xs.prob_ordered(flat, read),
            xs.prob_ordered(laws, read),
        ]
        headings = {"order": "order", "prior": "prior", "posterior": "posterior"}
        blocks.append(Grid("order", "Probability of the order", headings, [row]))
    # The main result is settled first, so that its refusal comes at once.
    chances.digits(style.digits)
    blocks += _prior_check(counts, (alpha, beta), chances, lowest, style.digits)
    blocks += _decisions(labels, posteriors, lowest, share, style.digits)
    blocks += [Note(f"The rates have independent Beta({alpha}, {beta}) priors."), *notes]
    text = rendered(blocks, style)
    if plot:
        _plot(plot, labels, posteriors, chances, best, share)
    click.echo(text)
