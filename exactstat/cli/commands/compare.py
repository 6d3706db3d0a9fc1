"""`exactstat compare`."""

from __future__ import annotations

import string
from collections import Counter
from typing import NamedTuple

import click

import exactstat as xs
from exactstat.arith.reading.domains import read_int, read_positive
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.functions import Real
from exactstat.beta.orders import read_order
from exactstat.cli.commands.kinv import NumbersCommand
from exactstat.cli.output import Block, Grid, Note, Style, rendered, styled

_PRIORS = {"uniform": "1,1", "jeffreys": "1/2,1/2"}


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
    if len(texts) < 2:
        raise click.UsageError("give at least two arms, such as 40/1000 55/1000")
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


@click.command(cls=NumbersCommand, short_help="Which of several rates is the best.")
@click.argument("arms", nargs=-1, metavar="[LABEL=]SUCCESSES/TRIALS...")
@click.option(
    "--prior",
    default="uniform",
    show_default=True,
    metavar="ALPHA,BETA",
    help="The Beta prior of every rate: two shapes, uniform (1,1) or jeffreys (1/2,1/2).",
)
@click.option("--lowest", is_flag=True, help="The lowest rate is the best, as for side effects.")
@click.option("--order", metavar="ORDER", help='Add the probability of an order: "A < B < C".')
@styled(default_digits=6)
def compare(
    arms: tuple[str, ...], prior: str, lowest: bool, order: str | None, style: Style
) -> None:
    """The posterior probability that each arm has the highest rate, and that it beats the first.

    Arms with no label are called A, B, C, and so on.

    \b
    exactstat compare 40/1000 55/1000 49/1000
    exactstat compare placebo=12/200 drug=4/210 --lowest --prior jeffreys
    exactstat compare none=3/50 low=7/50 high=15/50 --order "none < low < high"
    """
    counts, (alpha, beta) = _read_arms(arms), _read_prior(prior)
    laws = {label: xs.Beta(alpha + k, beta + n - k) for label, k, n in counts}
    scores = [xs.Beta(law.beta, law.alpha) if lowest else law for law in laws.values()]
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
        for arm, chance, beat in zip(counts, xs.prob_best(scores), beats, strict=True)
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
    blocks.append(Note(f"The rates have independent Beta({alpha}, {beta}) priors."))
    click.echo(rendered(blocks, style))
