"""Planting a fault, and scoring what the verifier and random cases make of it."""

import inspect
import math
import random
from functools import cache
from typing import NamedTuple

import numpy as np

import exactstat as xs
from benchmarks.planted import practice, sound

# These are sorts of cancellation. To say only that much of them is neither right nor wrong.
ROUNDING = {"absorption", "log-gamma", "raw-moments"}
_REAL, _POSITIVE = (-math.inf, math.inf), (0, math.inf)
FORMULAS = {
    "softplus": ("log(1 + exp(x))", {"x": _REAL}),
    "normal_logpdf": (
        "-((x - mu)/sigma)^2/2 - log(sigma) - log(2*pi)/2",
        {"x": _REAL, "mu": _REAL, "sigma": _POSITIVE},
    ),
}


class Outcome(NamedTuple):
    """`by_chance` is the share of the seeds at which random cases caught the fault."""

    target: str
    edit: str
    labels: list[str]
    caught: bool
    named: list[str]
    by_chance: float

    def _is_labelled(self, cause):
        return cause in self.labels or cause.partition(":")[0] in self.labels

    @property
    def is_wrong(self):
        """Whether any cause that was named is not among the labels, or blames another argument."""
        names = [x.partition(":")[0] for x in self.labels]
        is_rounding = bool(ROUNDING & set(names))
        return not all(
            self._is_labelled(x) or x in names or (is_rounding and x.startswith("cancellation"))
            for x in self.named
        )

    @property
    def is_right(self):
        return any(map(self._is_labelled, self.named)) and not self.is_wrong

    def __str__(self):
        verdict = "missed" if not self.caught else "WRONG" if self.is_wrong else "unnamed"
        return f"{verdict}: {self.target}: {self.edit!r} is {self.labels}, named {self.named}"


@cache
def target(name):
    if name in FORMULAS:
        formula, domains = FORMULAS[name]
        return xs.Target.from_formula(formula, **domains)
    return xs.targets[name]


def planted(name, old="", new=""):
    """A function of `sound.py` after an edit. As in C, it overflows and divides by 0 in silence."""
    source = inspect.getsource(sound)
    assert not old or source.count(old) == 1, old
    scope = {}
    exec(source.replace(old, new), scope)
    return np.errstate(all="ignore")(lambda *x: float(scope[name](*map(np.float64, x))))


def false_alarms(name):
    """How many default cases the correctly rounded function fails."""
    report = xs.verify(lambda *x: float(target(name).reference(*x)), target(name), progress=False)
    return len(report.failures) + len(report.problems)


def outcomes(faults, seeds):
    """A case that the sound code fails is left out on both sides, so it catches no fault."""
    for name, pieces in faults.items():
        unedited = planted(name)
        report = xs.verify(unedited, target(name), budget=0, progress=False)
        too_hard = {x.arguments for x in report.failures}
        samples = [practice.drawn(name, len(report.results), random.Random(x)) for x in seeds]
        samples = [[x for x in cases if practice.passes(unedited, *x)] for cases in samples]
        for old, rows in pieces.items():
            for new, labels in rows:
                function = planted(name, old, new)
                report = xs.verify(
                    function,
                    target(name),
                    where=lambda *case, too_hard=too_hard: case not in too_hard,
                    progress=False,
                )
                named = [f"{x.name}:{x.argument}".rstrip(":") for x in report.causes]
                hits = [not all(practice.passes(function, *x) for x in cases) for cases in samples]
                caught, by_chance = bool(report.failures), sum(hits) / len(hits)
                yield Outcome(name, new or old, labels.split(), caught, named, by_chance)


def summary(found, alarms):
    def share(count):
        return f"{round(count, 1):g} ({count / len(found):.0%})"

    return {
        "Faults": str(len(found)),
        "Caught by default settings": share(sum(x.caught for x in found)),
        "Caught by as many random cases": share(sum(x.by_chance for x in found)),
        "Named rightly": share(sum(x.is_right for x in found)),
        "Named wrongly": share(sum(x.is_wrong for x in found)),
        "False alarms on correctly rounded code": str(alarms),
    }
