"""Answers that are off by one term or one factor: a constant that is dropped, or cut short."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from exactstat.verification.cases import Arguments, size
from exactstat.verification.diagnosis.evidence import (
    LEAST_EVIDENCE,
    SLIGHT,
    Evidence,
    Fault,
    answer_of,
    is_regular,
    most,
    spread,
    truth_of,
)
from exactstat.verification.diagnosis.experiments import Experiments, simplest_first
from exactstat.verification.judging import Result

# Numbers that turn up as factors, or whose logarithms turn up as terms.
_USUAL = {
    "2": 2,
    "sqrt(2)": math.sqrt(2),
    "pi": math.pi,
    "2 pi": 2 * math.pi,
    "sqrt(pi)": math.sqrt(math.pi),
    "sqrt(2 pi)": math.sqrt(2 * math.pi),
    "log(2)": math.log(2),
    "log(10)": math.log(10),
    "100": 100,
}
# A constant that is off by less than this was cut short, and not dropped.
_CUT_SHORT = 1e-3
_SHARE = 0.8


class Offset(NamedTuple):
    """How far an answer is too high, and how much of that its rounding errors leave in doubt."""

    size: float
    doubt: float

    def agrees_with(self, other: Offset) -> bool:
        return abs(self.size - other.size) <= self.doubt + other.doubt


def offset(result: Result, unit: float, as_factor: bool) -> Offset:
    """A factor is given as its logarithm. One that is not positive raises a ValueError."""
    answer, truth = answer_of(result), truth_of(result)
    gap = math.log(answer / truth) if as_factor else answer - truth
    scale = 1 if as_factor else abs(answer) + abs(truth)
    return Offset(gap, 200 * unit * scale + unit**0.6 * abs(gap))


def _terms(names: Sequence[str]) -> Iterator[tuple[str, Callable[[Arguments], float]]]:
    """The factors of a density that one argument decides, each with its logarithm."""

    def of(place: int, logarithm: Callable[[float], float]) -> Callable[[Arguments], float]:
        return lambda xs: logarithm(size(xs[place]))

    yield "", lambda xs: 0.0
    for i, name in enumerate(names):
        yield f"{name}!", of(i, lambda x: math.lgamma(x + 1))
        yield f"Gamma({name})", of(i, math.lgamma)
        yield name, of(i, math.log)


def _term(factor: str, sign: float, as_factor: bool) -> str:
    if as_factor:
        return f"{'times' if sign > 0 else 'over'} {factor}"
    return f"{'plus' if sign > 0 else 'minus'} log({factor})"


def _constant(rest: Offset, as_factor: bool) -> str:
    """In words, and by its name where it has one."""
    if abs(rest.size) <= rest.doubt:
        return ""
    for text, x in _USUAL.items():
        if abs(abs(math.log(x)) - abs(rest.size)) < rest.doubt:
            return _term(text, rest.size * math.log(x), as_factor)
    sign = "plus" if rest.size > 0 else "minus"
    if abs(rest.size) < _CUT_SHORT:
        return f"{sign} about {abs(rest.size):.2g}{' of itself' * as_factor}"
    return f"times {math.exp(rest.size):.4g}" if as_factor else f"{sign} {abs(rest.size):.4g}"


def _are_varied(results: Sequence[Result]) -> bool:
    """An offset that is the same only because an argument is the same is no constant."""
    columns = zip(*[x.arguments for x in results], strict=True)
    counts = [len(set(map(side, results))) for side in (answer_of, truth_of)]
    return min(counts) >= LEAST_EVIDENCE and all([len(set(x)) > 1 for x in columns])


def dropped_constant(seen: Evidence) -> Fault | None:
    if seen.target._scale == "quantile":  # which any slight error moves by 1
        return None
    regular, unit = list(filter(is_regular, seen.failures)), seen.unit
    for factor, logarithm in _terms(seen.target.arguments):
        for as_factor, sign in [(x, y) for x in (False, True) for y in (1, -1)[: 1 + bool(factor)]]:
            rests = []
            for x in regular:
                with suppress(ValueError, OverflowError):
                    gap, doubt = offset(x, unit, as_factor)
                    if doubt < abs(gap) < math.inf:
                        rests.append((x, Offset(gap - sign * logarithm(x.arguments), doubt)))
            if len(rests) < max(LEAST_EVIDENCE, len(regular) / 2):
                continue
            # Of the surer half, the middle one stands for all.
            surer = sorted([y for _, y in rests], key=lambda y: y.doubt)[: len(rests) // 2 + 1]
            rest = sorted(surer)[len(surer) // 2]
            found = [x for x, y in rests if y.agrees_with(rest)]
            if len(found) < _SHARE * len(rests) or not _are_varied(found):
                continue
            parts = [factor and _term(factor, sign, as_factor), _constant(rest, as_factor)]
            text = f"It is the target {' '.join(filter(None, parts))}: a constant "
            if not factor and abs(rest.size) < _CUT_SHORT:
                return Fault("rounded-constant", text + "has too few digits.", found)
            name = "constant-factor" if as_factor and not factor else "dropped-constant"
            return Fault(name, text + "is left out, or is one too many.", found, "convention")
    return None


def dropped_term(experiments: Experiments, failures: Sequence[Result]) -> Fault | None:
    """The answers are off by a term, or a density by a factor, that some arguments leave be."""
    method, names, unit = (
        experiments.target._method,
        experiments.target.arguments,
        experiments.format.unit,
    )
    gross = simplest_first([x for x in failures if is_regular(x) and x.error > SLIGHT])
    simple = [x.failed for x in experiments.simple]
    if not most(simple, 0.5) or (method and not method.endswith(("pdf", "pmf"))):
        return None
    as_factor, free = method in ("pdf", "pmf"), set(experiments.ordinary)
    starts = spread(gross[: len(gross) // 2], 3)
    for start in starts:
        sizes = {i: size(start.arguments[i]) for i in free}
        moves = [
            {i: x + 2 if i in experiments.counts else 0.7 * x or 0.3} for i, x in sizes.items()
        ]
        free = set()
        for x in experiments.probe(start, moves):
            with suppress(ValueError):
                gap = offset(start, unit, as_factor)
                # The offset of a vast answer, which the truth cannot move, is the same everywhere.
                has_moved = is_regular(x) and x.answer != start.answer
                if has_moved and offset(x, unit, as_factor).agrees_with(gap):
                    free |= {i for i in sizes if x.arguments[i] != start.arguments[i]}
    if len(starts) < 3 or not free:
        return None
    text = (
        f"It is off by a {'factor' if as_factor else 'term'} that does not depend on "
        f"{' or '.join(names[i] for i in sorted(free))}, such as a normalising constant."
    )
    return Fault("dropped-constant", text, list(failures), "convention")
