"""A fit in words. It leads with the Bayes factor, as ordered curves hide a wrong order."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

from exactstat.arith.value import Value
from exactstat.survival.times import as_text

if TYPE_CHECKING:
    from exactstat.survival.fit import SurvivalFit

# Kass and Raftery's grades of evidence start at these factors.
_WORTH_A_MENTION, _STRONG = 3, 20
_WIDTH = 96


def doubts_order(factor: Value) -> bool:
    return factor * _WORTH_A_MENTION <= 1


def verdict(factor: Value) -> str:
    """What a Bayes factor for the order means."""
    odds, likelier, other = factor, "with the order", "without it"
    if factor < 1:
        odds, likelier, other = 1 / factor, "without the order", "with it"
    meaning = f"They are {odds:.3g} times as likely {likelier} as {other}."
    if odds < _WORTH_A_MENTION:
        return f"The data say little for or against the order. {meaning}"
    strongly = "strongly " * (odds >= _STRONG)
    if not doubts_order(factor):
        return f"The data {strongly}support the order. {meaning}"
    return (
        f"THE DATA {strongly.upper()}SPEAK AGAINST THE ORDER. {meaning} The groups may be alike, "
        "cross, or lie the other way round: 'a < b' says that a is the shorter-lived. The "
        "curves obey the order regardless, so compare them with Kaplan-Meier before using them."
    )


def summary(fit: SurvivalFit) -> str:
    factor = fit.bayes_factor()
    lines = [f"Bayes factor for {fit.order}: a formula, which .bayes_factor() gives"]
    if isinstance(factor, Value):
        lines = [f"Bayes factor for {fit.order}: {factor:.4g}", verdict(factor)]
    groups = zip(fit.labels, fit.sample.sizes, fit.sample.events.sum(axis=1), strict=True)
    lines += [f"{label}: subjects {size:,}, events {events:,}" for label, size, events in groups]
    lines.append(f"Cuts: {', '.join(map(as_text, fit.cuts))}")
    return "\n".join(textwrap.fill(line, _WIDTH, break_on_hyphens=False) for line in lines)
