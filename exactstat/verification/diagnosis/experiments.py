"""Faults that show when the code is called again beside a failure."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from statistics import median_low

from exactstat.verification.cases import size
from exactstat.verification.diagnosis.evidence import (
    Fault,
    answer_of,
    is_regular,
    most,
    rounded,
    spread,
    truth_of,
)
from exactstat.verification.diagnosis.offsets import offset
from exactstat.verification.diagnosis.search import Search, complexity
from exactstat.verification.judging import Result
from exactstat.verification.running.tolerance import FORMATS, Format
from exactstat.verification.target import Target

LOG_AFTER_UNDERFLOW = (
    "It takes the logarithm after the probability has underflowed. Work in logarithms."
)
# A boundary is narrowed down to this relative width.
_WIDTH = 0.004
# Up to this error, the cases beside a failure still have much the same truth.
_SLIGHT = 1e-3
_STARTS = 5


def magnified(failures: list[Result], argument: str, change: str) -> Fault:
    where = f" as {argument} {change}" * bool(argument)
    text = f"Rounding errors of both signs are magnified{where}."
    return Fault("cancellation", text, failures, argument=argument)


def _simplest_first(results: Sequence[Result]) -> list[Result]:
    return sorted(results, key=lambda x: complexity(x.arguments))


def _round_between(place: int, ends: Sequence[Result]) -> float | None:
    """A number of one digit between two cases, which the code is likely to have been given."""
    low, high = sorted([size(x.arguments[place]) for x in ends])
    return rounded(low, 1) if low <= rounded(low, 1) <= high else None


class Experiments:
    """Each finds nothing where there is no search, or its budget is spent."""

    def __init__(
        self, target: Target, format: Format, results: Sequence[Result], search: Search | None
    ) -> None:
        self._target, self._format, self._results = target, format, results
        # A discrete quantile moves in steps, so its neighbours tell nothing.
        self._search = None if target._scale == "quantile" else search
        regular = [x for x in results if 0 < abs(truth_of(x)) < math.inf]
        self._simple = _simplest_first(regular)[: len(regular) // 3 + 1]
        # For each argument that is one number: an ordinary size, and whether it is a count.
        self._ordinary: dict[int, float] = {}
        self._counts: set[int] = set()
        for i in range(len(target.arguments)) if regular else ():
            if not isinstance(regular[0].arguments[i], tuple):
                sizes = [abs(size(x.arguments[i])) for x in self._simple if x.arguments[i]]
                self._ordinary[i] = median_low(sizes or [1])
                if most([size(x.arguments[i]).is_integer() for x in regular], 0.9):
                    self._counts.add(i)

    def _at(self, start: Result, change: dict[int, float]) -> Result | None:
        return next(iter(self._probe(start, [change])), None)

    def _probe(self, start: Result, changes: Sequence[dict[int, float]]) -> list[Result]:
        whole = [{i: round(x) if i in self._counts else x for i, x in y.items()} for y in changes]
        return self._search.probe(start, whole) if self._search else []

    def _cures(self, start: Result, is_bad: Callable[[Result], bool]) -> list[tuple[int, Result]]:
        """The arguments that end a failure when each alone is ordinary, the most extreme first."""
        sizes = {i: x for i in self._ordinary if (x := size(start.arguments[i]))}
        changes = [{i: math.copysign(self._ordinary[i], x)} for i, x in sizes.items()]
        cured = [x for x in self._probe(start, changes) if not is_bad(x) and is_regular(x)]
        pairs = [(i, x) for x in cured for i in sizes if x.arguments[i] != start.arguments[i]]

        def distance(place: int) -> float:
            x = abs(sizes[place])
            x = 1 - x if 0.99 < x < 1 else x
            return abs(math.log(x) - math.log(self._ordinary[place]))

        return sorted(pairs, key=lambda pair: -distance(pair[0]))

    def _boundary(
        self, place: int, good: Result, bad: Result, is_bad: Callable[[Result], bool]
    ) -> tuple[Result, Result] | None:
        """Two cases close together in one argument, between a good one and a bad one."""
        sign = math.copysign(1, size(bad.arguments[place]))

        def position(x: Result) -> float:
            return math.log(abs(size(x.arguments[place])))

        while abs(width := position(bad) - position(good)) > _WIDTH:
            inner = [{place: sign * math.exp(position(good) + width * n / 4)} for n in (1, 2, 3)]
            ends = good.arguments, bad.arguments
            if not (between := [x for x in self._probe(bad, inner) if x.arguments not in ends]):
                gap = abs(size(bad.arguments[place]) - size(good.arguments[place]))
                return (good, bad) if gap == 1 else None
            origin = position(good)
            for x in sorted(between, key=lambda x: abs(position(x) - origin)):
                if is_bad(x):
                    bad = x
                    break
                good = x
        return good, bad

    def breakdown(self, failures: Sequence[Result]) -> Fault | None:
        """Right answers give way at once to 0, infinity or NaN, at no round number.

        Where digits cancel instead, the answers are poor long before they are lost.
        """
        least, top = float(self._format.normal), float(self._format.overflow / 2)

        def is_lost(x: Result) -> bool:
            return x.failed and not is_regular(x) and least < abs(truth_of(x)) < top

        lost = _simplest_first(list(filter(is_lost, failures)))
        for start in spread(lost, 3):
            for place, cured in self._cures(start, is_lost)[:1]:
                if not (ends := self._boundary(place, cured, start, is_lost)):
                    return None
                inside, outside = (size(x.arguments[place]) for x in ends)
                if abs(math.log(abs(outside))) < 3:
                    continue
                if _round_between(place, ends):
                    return None
                before = self._at(start, {place: math.copysign(abs(inside) ** 0.9, inside)})
                if not before or before.error > 1e4 * self._format.unit**0.85:
                    return None
                # Subnormal numbers spoil the last answers before the boundary.
                low, high = sorted([abs(inside) ** 0.9, abs(inside)])
                near = [x for x in failures if low < abs(size(x.arguments[place])) < high]
                return self._past_the_range(
                    place, ends[1], lost + [x for x in near if x not in lost]
                )
        return None

    def _past_the_range(self, place: int, first: Result, failures: list[Result]) -> Fault:
        name = self._target.arguments[place]
        is_logarithm = first.answer == -math.inf or first.note.startswith("ValueError")
        if is_logarithm and abs(truth_of(first) / math.log(self._format.least) - 1) < 0.02:
            edge = math.log(self._format.normal)
            below = [x for x in self._results if x.failed and truth_of(x) < edge]
            return Fault("log-after-underflow", LOG_AFTER_UNDERFLOW, below)
        others = [
            f"{key} = {size(x):g}"
            for key, x in zip(self._target.arguments, first.arguments, strict=True)
            if key != name
        ]
        text = (
            f"A step leaves the range of {self._format.name}: right answers end at once at about "
            f"{name} = {size(first.arguments[place]):.3g}{' for ' * bool(others)}"
            f"{', '.join(others)}. Work in logarithms, or with the ratios of terms."
        )
        return Fault(
            "underflow" if first.answer == 0 else "overflow", text, failures, argument=name
        )

    def dropped_term(self, failures: Sequence[Result]) -> Fault | None:
        """The answers are off by a term, or a density by a factor, that some arguments leave be."""
        method, names, unit = self._target._method, self._target.arguments, self._format.unit
        gross = _simplest_first([x for x in failures if is_regular(x) and x.error > _SLIGHT])
        simple = [x.failed for x in self._simple]
        if not most(simple, 0.5) or (method and not method.endswith(("pdf", "pmf"))):
            return None
        as_factor, free = method in ("pdf", "pmf"), set(self._ordinary)
        starts = spread(gross[: len(gross) // 2], 3)
        for start in starts:
            sizes = {i: size(start.arguments[i]) for i in free}
            moves = [{i: x + 2 if i in self._counts else 0.7 * x or 0.3} for i, x in sizes.items()]
            free = set()
            for x in self._probe(start, moves):
                with suppress(ValueError):
                    same = offset(x, unit, as_factor).agrees_with(offset(start, unit, as_factor))
                    if same and is_regular(x):
                        free |= {i for i in sizes if x.arguments[i] != start.arguments[i]}
        if len(starts) < 3 or not free:
            return None
        text = (
            f"It is off by a {'factor' if as_factor else 'term'} that does not depend on "
            f"{' or '.join(names[i] for i in sorted(free))}, such as a normalising constant."
        )
        return Fault("dropped-constant", text, list(failures), "convention")

    def _is_noisy(self, start: Result) -> bool | None:
        """Whether the error jumps about over four short steps, or None if that is not plain.

        The steps move the truth by many times the error, so whatever was rounded is rounded anew.
        """
        unit = self._format.unit
        share = min(max(unit**0.45, 1017 * start.error), 0.03) / max(start.condition or 1, 1)
        steps = {}
        for i in self._ordinary:
            x = size(start.arguments[i])
            step = (1 - x if 0.99 < x <= 1 else x) * share * (1 + i / 7)
            if i in self._counts:
                step = round(step)
            elif step:
                step = math.copysign(max(abs(step), 14 * unit * abs(x)), step)
            steps[i] = x, step
        moves = [{i: x - n * step for i, (x, step) in steps.items() if step} for n in range(1, 5)]
        row = self._probe(start, moves)  # the start itself is often just where the code branches
        if len({x.arguments for x in row}) < 4 or not all(map(is_regular, row)):
            return None
        errors = [math.copysign(x.error, answer_of(x) - truth_of(x)) for x in row]
        bend = max(abs(errors[i] - 2 * errors[i + 1] + errors[i + 2]) for i in (0, 1))
        # A step into another branch of the code would pass for noise.
        if min(map(abs, errors)) < start.error / 300:
            return None
        return True if bend > 0.2 * start.error else False if bend < 0.03 * start.error else None

    def _blame(self, starts: Sequence[Result]) -> tuple[str, str]:
        """The argument without whose extreme size nearly every failure ends, and where it heads."""
        votes = []
        for start in starts:
            cures = self._cures(start, lambda x, y=start: x.failed and x.error > y.error / 100)  # type: ignore[misc]
            votes += [(place, size(start.arguments[place])) for place, _ in cures[:1]]
        if len({place for place, _ in votes}) != 1 or len(votes) < len(starts) / 2:
            return "", ""
        place = votes[0][0]

        def heading(x: float) -> str:
            if 0.2 < abs(x) / self._ordinary[place] < 5:
                return f"nears {x:.3g}"
            return "grows" if abs(x) > self._ordinary[place] else "nears 0"

        headings = {heading(x) for _, x in votes}
        return (self._target.arguments[place], headings.pop()) if len(headings) == 1 else ("", "")

    def _onset(self, start: Result) -> tuple[int, tuple[Result, Result]] | None:
        """The argument along which a gross failure sets in, and the cases on both sides of that."""

        def is_bad(x: Result) -> bool:
            return x.failed and x.error > self._format.unit**0.5

        for place, cured in self._cures(start, is_bad)[:1]:
            if ends := self._boundary(place, cured, start, is_bad):
                return place, ends
        return None

    def texture(self, failures: Sequence[Result]) -> Fault | None:
        """Rounding errors jump from one case to the next, and those of a formula do not."""
        found = [x for x in failures if x.status == "inaccurate"]
        # A subnormal number has few digits in any code.
        usable = [x for x in found if is_regular(x) and abs(truth_of(x)) > self._format.normal]
        # Beside another fault, a few stray failures are likely to be its doing.
        everything = sum(x.failed for x in self._results)
        if not usable or (len(failures) < everything and len(usable) < max(3, everything / 4)):
            return None
        slight = [x for x in usable if x.error < _SLIGHT]
        starts = spread(sorted(slight, key=lambda x: -x.error), _STARTS)
        if not starts and (onset := self._onset(_simplest_first(usable)[0])):
            place, (good, bad) = onset
            if bad.error < _SLIGHT:
                starts = [bad]
            elif not good.failed and (switch := _round_between(place, (good, bad))):
                name = self._target.arguments[place]
                text = f"It is right up to {name} = {switch:g}, and there turns to a poor formula."
                return Fault("approximation", text, found, argument=name)
        verdicts = [(x, self._is_noisy(x)) for x in starts]
        noisy, smooth = ([x for x, y in verdicts if y is side] for side in (True, False))
        if len(noisy) > len(smooth) and self._are_magnified(slight):
            return magnified(found, *self._blame(noisy[:3]))
        # A formula that is far out at ordinary arguments approximates nothing.
        if noisy or not smooth or most([x.error > 0.1 for x in self._simple], 0.05):
            return None
        argument, change = self._blame(smooth[:3])
        where = f", and show as {argument} {change}" * bool(argument)
        text = (
            f"The errors are smooth, so they are not from rounding{where}: a series stops too "
            "soon, a limit stands in for the function, or a coefficient is off."
        )
        return Fault("approximation", text, found, argument=argument)

    def _are_magnified(self, slight: Sequence[Result]) -> bool:
        """Whether most simple cases are right, and the errors are not just those of float32."""
        single = FORMATS["float32"].unit
        plateau = [single / 100 < x.error < 4 * single for x in slight]
        if len(slight) > _STARTS and most(plateau, 0.5) and self._format.unit < single:
            return False
        return most([x.error < 1000 * self._format.unit for x in self._simple], 0.5)
