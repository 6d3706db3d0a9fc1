"""Numerical faults. Each is named only by a mark that it leaves in the answers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from exactstat.verification.cases import entries, size
from exactstat.verification.diagnosis.cancellations import Cancellation, cancellations
from exactstat.verification.diagnosis.evidence import LEAST_EVIDENCE, most, trends
from exactstat.verification.judging import NO_REFERENCE, Result
from exactstat.verification.running.tolerance import FORMATS, Tolerance
from exactstat.verification.target import Target

# An error fits a prediction within the first factor, and most errors within the second.
_FIT, _TYPICAL_FIT = 1000, 30


class Fault(NamedTuple):
    name: str
    text: str
    failures: list[Result]
    family: str = "numerical"


def _truth(result: Result) -> float:
    return float(result.reference)


def _answer(result: Result) -> float:
    return math.nan if result.answer is None else result.answer


class Examination:
    """Looks for one fault after another. Failures that one explains are not offered to the next."""

    def __init__(self, target: Target, tolerance: Tolerance, results: Sequence[Result]) -> None:
        self._target, self._tolerance, self._unit = target, tolerance, tolerance.format.unit
        self._left = list(results)

    @property
    def _failures(self) -> list[Result]:
        return [x for x in self._left if x.failed]

    def faults(self) -> Iterator[Fault]:
        for fault in self._candidates():
            if fault and fault.failures:
                explained = set(map(id, fault.failures))
                self._left = [x for x in self._left if id(x) not in explained]
                yield fault

    def _candidates(self) -> Iterator[Fault | None]:
        target = self._target
        yield from map(self._whole_only, range(len(target.arguments)))
        yield self._divergence()
        yield self._single_precision()
        usual = list(cancellations(target))
        # An alternating sum also leaves multiples of 2^-53, so it is looked for first.
        yield from (self._cancellation(x) for x in usual if x.name != "log-gamma")
        if target._scale == "log":
            yield self._complement_in_logarithms()
            yield self._logarithm_near_one()
            yield self._logarithm_after_underflow()
        elif target._scale == "quantile" and target._method == "isf":
            yield self._complemented_level()
        elif target._scale != "quantile":
            yield self._complement()
        yield self._overflow()
        yield from (self._cancellation(x) for x in usual if x.name == "log-gamma")
        yield self._growing_noise()

    def _whole_only(self, place: int) -> Fault | None:
        sides: tuple[list[Result], list[Result]] = [], []
        for x in self._left:
            sides[all([y == int(y) for y in entries(x.arguments[place])])].append(x)
        real, whole = ([x.status in ("nan", "raised") for x in side] for side in sides)
        if min(sum(real), len(whole)) < LEAST_EVIDENCE or not most(real, 0.95) or most(whole, 0.5):
            return None
        name = self._target.arguments[place]
        text = f"It takes only a whole {name}. If that is meant, restrict the cases to integers."
        refused = [x for x in sides[0] if x.status in ("nan", "raised")]
        return Fault("whole-only", text, refused, "domain")

    def _divergence(self) -> Fault | None:
        found = [x for x in self._failures if x.reference == "inf" and math.isfinite(_answer(x))]
        text = "It gives a finite number where the truth is infinite: a formula outside its domain."
        passes = most([not x.failed for x in self._left], 0.5)
        return Fault("divergence", text, found, "domain") if passes and len(found) > 1 else None

    def _single_precision(self) -> Fault | None:
        single = FORMATS["float32"]
        if self._tolerance.format == single or self._target._scale == "quantile":
            return None
        wrong = [x for x in self._failures if 0 < abs(_answer(x)) < math.inf]
        found = [x for x in wrong if single.nearest(x.answer) == x.answer]
        # What 1 - cdf leaves in doubles has few bits too, but is small and on the grid of 2^-53.
        telling = {
            x.answer
            for x in found
            if x.error < _FIT * single.unit
            and (abs(_answer(x)) > _FIT * single.unit or _answer(x) % self._unit)
        }
        if len(telling) < max(LEAST_EVIDENCE, len(found) / 10) or len(found) < 0.95 * len(wrong):
            return None
        lost = [x for x in self._failures if x.answer == single.nearest(_truth(x)) in (0, math.inf)]
        text = (
            "It works in single precision: the answers are float32 numbers. If that is meant, "
            "check it with the dtype float32."
        )
        return Fault("single-precision", text, found + lost)

    def _on_grid(
        self, small: Callable[[float], float], back: Callable[[float], float], lost: list[Result]
    ) -> list[Result]:
        """The failures whose `small` part is a multiple of the spacing below 1, and the `lost`.

        A number that is small and was never near 1 has further bits. So only a subtraction from
        1 leaves many small answers on that grid. An answer that was cut to fewer bits is on
        it too, but on a coarser one as well.
        """
        unit, marked, telling, fine = self._unit, [], [], 0
        for x in self._failures:
            answer = _answer(x)
            if math.isfinite(answer) and abs(answer) < 700 and 0 < abs(small(answer)) < 2**-6:
                point = round(small(answer) / unit) * unit
                blur = 0 if small is back else 4 * unit * abs(answer)
                on_grid = bool(point) and abs(back(point) - answer) <= blur
                marked += [x] * on_grid
                if not point or 50 * blur < abs(back(point + math.copysign(unit, point)) - answer):
                    telling.append(on_grid)
                    fine += on_grid and bool(point % (16 * unit))
        return marked + lost if fine >= LEAST_EVIDENCE and fine >= 0.4 * len(telling) else []

    def _complement(self) -> Fault:
        lost = [x for x in self._failures if x.answer == 0 and abs(_truth(x)) < self._unit**0.5]
        name = "one-minus-cdf" if self._target._scale == "probability" else "cancellation"
        text = (
            "A small result is taken as a difference of large ones, as in 1 - cdf: the answers are "
            f"multiples of 2^-{self._tolerance.format.bits}. Sum the small side itself."
        )
        return Fault(name, text, self._on_grid(float, float, lost))

    def _complement_in_logarithms(self) -> Fault:
        lost = [
            x
            for x in self._failures
            if not math.isfinite(_answer(x)) and _truth(x) < math.log(self._unit) / 2
        ]
        text = "It takes the logarithm of a tail found as 1 - cdf. Sum the small side itself."
        return Fault("one-minus-cdf", text, self._on_grid(math.exp, math.log, lost))

    def _logarithm_near_one(self) -> Fault:
        lost = [x for x in self._failures if x.answer == 0 and -_truth(x) < self._unit**0.5]
        text = "It takes the logarithm of a probability rounded near 1. Use log1p of the rest."
        return Fault("log-near-one", text, self._on_grid(math.expm1, math.log1p, lost))

    def _logarithm_after_underflow(self) -> Fault | None:
        edge = math.log(self._tolerance.format.normal)
        below = [x for x in self._left if -math.inf < _truth(x) < edge]
        above = [math.isfinite(_answer(x)) for x in self._left if _truth(x) >= edge]
        lost = [x for x in below if x.answer == -math.inf or x.note.startswith("ValueError")]
        if len(lost) < 2 or len(lost) < len(below) / 2 or not above or not most(above, 0.8):
            return None
        subnormal = [x for x in below if x.failed and abs(_answer(x) - _truth(x)) < 1]
        text = "It takes the logarithm after the probability has underflowed. Work in logarithms."
        return Fault("log-after-underflow", text, lost + subnormal)

    def _complemented_level(self) -> Fault | None:
        """Failures just where 1 - q cannot tell q from the nearest step, or from 0.

        A relative error in q would fail there too. So cases that are as near to a step, relative
        to a larger q, must pass.
        """
        blurred, clear = [], []
        for x in self._left:
            q, k = size(x.arguments[0]), _truth(x)
            if q and math.isfinite(k):
                with suppress(*NO_REFERENCE):
                    steps = [float(self._target._step(int(k) - i, x.arguments)) for i in (0, 1)]
                    gap = min(abs(step - q) for step in steps)
                    if gap >= _FIT * self._unit:
                        clear.append((x, gap / q))
                    elif x.failed and q <= self._unit**0.4:
                        blurred.append((x, gap / q))
        found = [x for x, _ in blurred]
        if len(found) < max(LEAST_EVIDENCE, len(self._failures) / 2):
            return None
        widest = max(share for _, share in blurred)
        controls = [not x.failed for x, share in clear if share <= widest]
        if len(controls) < LEAST_EVIDENCE or not most(controls, 0.9):
            return None
        text = "It fails where 1 - q is too coarse: it works from 1 - q, or from 1 - cdf."
        return Fault("one-minus-cdf", text, found)

    def _overflow(self) -> Fault | None:
        def total(x: Result) -> float:
            return sum(abs(size(argument)) for argument in x.arguments)

        said = [x for x in self._failures if x.note.startswith("OverflowError")]
        broken = [x for x in self._failures if not x.answer or not math.isfinite(x.answer)]
        if len(said) < 2:
            # Unless it says so, it must break down about where a factorial leaves the format.
            factorial = 171 if self._tolerance.format.bits > 24 else 35
            said = [x for x in broken if x.status != "raised" and total(x) > 0.9 * factorial]
            large = [x.failed for x in self._left if total(x) > 2 * factorial and _truth(x)]
            infinite = [x for x in said if x.answer]
            early = len(broken) - len(said)
            if len(infinite) < LEAST_EVIDENCE or early > len(said) / 10 or not most(large, 0.8):
                return None
        if not any([not x.failed for x in self._left]):
            return None
        text = (
            f"A step overflows, first where the arguments add up to {min(map(total, said)):.3g}. "
            "Work in logarithms, or with the ratios of terms."
        )
        return Fault("overflow", text, said)

    def _cancellation(self, formula: Cancellation) -> Fault | None:
        """The errors must be about what the formula's conditioning predicts, large and small."""
        pairs = []
        for x in self._left:
            if x.status in ("ok", "inaccurate") and 0 < abs(truth := _truth(x)) < math.inf:
                with suppress(OverflowError, ValueError, ZeroDivisionError):
                    if absolute := formula.absolute(truth, *x.arguments):
                        pairs.append((x, self._unit * absolute / abs(truth)))

        def bounded(x: Result, predicted: float) -> bool:
            return x.error <= _FIT * predicted or predicted > 0.1

        def reached(x: Result, predicted: float) -> bool:
            return x.error >= min(predicted, 1) / _FIT

        visible = _FIT * max(self._tolerance.relative / 10, self._unit)
        found = [x for x, p in pairs if x.failed and bounded(x, p) and reached(x, p)]
        ratios = [x.error / min(p, 1) for x, p in pairs if x.failed and bounded(x, p)]
        if (
            len(found) < LEAST_EVIDENCE
            or max(x.error for x in found) < 100 * min(x.error for x in found)
            or not most([ratio > 1 / _TYPICAL_FIT for ratio in ratios], 0.5)
            or not most([bounded(*pair) for pair in pairs], 0.85)
            or not most([reached(*pair) for pair in pairs if pair[1] > visible], 0.6)
        ):
            return None
        trend = trends(self._target.arguments, [x for x, _ in pairs])
        text = (
            f"Cancellation that grows with {max(trend, key=trend.__getitem__)}: the errors are "
            f"those of {formula.text}."
        )
        return Fault(formula.name, text, found)

    def _growing_noise(self) -> Fault | None:
        """Errors of both signs that rise with one argument, from the rounding error up."""
        finite = [x for x in self._left if x.error < math.inf]
        found = [x for x in finite if x.failed]
        high = sum(_answer(x) > _truth(x) for x in found)
        if (
            min(high, len(found) - high) < max(len(found) / 8, 2)
            or self._target._scale == "quantile"
        ):
            return None
        name, trend = max(trends(self._target.arguments, finite).items(), key=lambda x: abs(x[1]))
        errors = sorted(x.error for x in finite)
        if abs(trend) < 0.8 or errors[0] > 100 * self._unit or errors[-1] < 1e4 * self._unit:
            return None
        change = "grows" if trend > 0 else "nears 0"
        text = f"Rounding errors of both signs are magnified as {name} {change}."
        return Fault("cancellation", text, found)
