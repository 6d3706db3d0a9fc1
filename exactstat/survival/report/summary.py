"""A fit in words. It leads with the evidence on each link, as ordered curves hide a wrong order."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from exactstat.arith.tree.value import Value
from exactstat.survival.inference.results import Estimate, Evidence
from exactstat.survival.sample import Sample
from exactstat.survival.times import as_text

if TYPE_CHECKING:
    from exactstat.survival.fit import SurvivalFit

_WIDTH = 96
# One event among fewer than this takes a fifth or more off a curve.
_FEW_AT_RISK = 6


def link_text(link: Evidence) -> str:
    return f"{link.shorter} < {link.longer}"


def number_text(x: float) -> str:
    return format(x, ".0f" if 999 < abs(x) < 1e12 else ".4g")


def p_text(p: float) -> str:
    return f"p = {p:.2g}" if p > 1e-15 else "p < 1e-15"


def verdicts(links: list[Evidence]) -> Iterator[str]:
    """What the evidence means for whoever reads the curves."""
    for link in links:
        if link.span:
            start, end = map(number_text, link.span)
            yield (
                f"THE DATA CONTRADICT {link_text(link)}: from {start} to {end}, {link.longer} has "
                f"the larger hazard ({p_text(link.p_against)})."
            )
    if any(link.span for link in links):
        yield (
            "'a < b' says that a is the shorter-lived at all times. The curves obey the order "
            "regardless, so use Kaplan-Meier's, or leave that link out."
        )
    if open_links := [link_text(link) for link in links if link.verdict == "inconclusive"]:
        yield (
            f"The data neither support nor contradict {', '.join(open_links)}. The gap between "
            "such curves is assumed, and is no finding."
        )
    if links and all(link.verdict == "supported" for link in links):
        yield f"The data support {'every link of ' * (len(links) > 1)}the order."


def remarks(sample: Sample) -> Iterator[str]:
    """What else a reader must know of the groups and of their entry."""
    free = [str(x) for i, x in enumerate(sample.labels) if i not in sample.order.mentioned]
    if free and len(sample.labels) > 1:
        yield f"Free of any order: {', '.join(free)}."
    if sample.origin:
        yield f"Survival is that of subjects who are alive at {as_text(sample.origin)}."
    if sample.entered is None:
        return
    for i, label in enumerate(sample.labels):
        early = slice(int(sample.at_risk[i].argmax()))
        thin = (sample.at_risk[i, early] < _FEW_AT_RISK) & sample.linked_events(i)[early]
        if thin.any():
            time = as_text(sample.times[int(thin.nonzero()[0][-1])])
            yield (
                f"Few of {label} had entered by the events up to {time}, which leaves all of that "
                f"curve in doubt. To start later, pass after={time} (in the command, --after)."
            )


def _median_text(median: Estimate) -> str:
    middle, low, high = ("not reached" if math.isinf(x) else number_text(x) for x in median)
    return f", median {middle} (95%: {low} to {high})"


def summary(fit: SurvivalFit) -> str:
    links, model = fit.evidence(), fit._model
    lines = [f"{link_text(x)}: {x.verdict} (log-rank {p_text(x.pvalue)})" for x in links]
    lines += [*verdicts(links), *remarks(model.sample)]
    groups = zip(fit.labels, model.sample.sizes, model.sample.events.sum(axis=1), strict=True)
    for label, size, events in groups:
        median = "" if model.symbolic else _median_text(fit.median(label))
        lines.append(f"{label}: subjects {size:,}, events {events:,}{median}")
    if model.is_bayesian:
        lines.append(f"Cuts: {', '.join(map(as_text, fit.cuts))}")
    if links and model.has_given_cuts:
        text = "a formula, which .bayes_factor() gives"
        if isinstance(factor := fit.bayes_factor(), Value):
            text = f"{factor:.4g}"
        lines.append(f"Bayes factor for the order, in these cells: {text}")
    return "\n".join(textwrap.fill(line, _WIDTH, break_on_hyphens=False) for line in lines)
