"""Numerical faults. Each is named only by a mark that it leaves in the answers."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal

from exactstat.arith.errors import ExactStatError
from exactstat.verification.cases import entries, size
from exactstat.verification.diagnosis.cancellations import Cancellation, cancellations
from exactstat.verification.diagnosis.evidence import (
    LEAST_EVIDENCE,
    Fault,
    answer_of,
    is_regular,
    most,
    rounded,
    trends,
    truth_of,
)
from exactstat.verification.diagnosis.experiments import LOG_AFTER_UNDERFLOW, Experiments, magnified
from exactstat.verification.diagnosis.offsets import dropped_constant
from exactstat.verification.diagnosis.search import Search
from exactstat.verification.judging import Result
from exactstat.verification.running.tolerance import FORMATS, Tolerance
from exactstat.verification.target import Target

# An error fits a prediction within the first factor, and most errors within the second.
_FIT, _TYPICAL_FIT = 1000, 30


class Examination:
    """Looks for one fault after another. Failures that one explains are not offered to the next."""

    def __init__(
        self, target: Target, tolerance: Tolerance, results: Sequence[Result], search: Search | None
    ) -> None:
        self._target, self._tolerance, self._unit = target, tolerance, tolerance.format.unit
        self._left = list(results)
        self._experiments = Experiments(target, tolerance.format, results, search)

    @property
    def _failures(self) -> list[Result]:
        return [x for x in self._left if x.failed]

    def faults(self) -> Iterator[Fault]:
        # Each of these touches every answer, so what else fails is no evidence of another fault.
        whole = (
            self._printed_digits()
            or self._single_precision()
            or dropped_constant(self._target.arguments, self._failures, self._unit)
        )
        for fault in [whole] if whole else self._candidates():
            if fault and fault.failures:
                explained = set(map(id, fault.failures))
                self._left = [x for x in self._left if id(x) not in explained]
                yield fault

    def _candidates(self) -> Iterator[Fault | None]:
        target, experiments = self._target, self._experiments
        yield from map(self._whole_only, range(len(target.arguments)))
        yield self._divergence()
        yield self._clamped()
        usual = list(cancellations(target))
        # An alternating sum also leaves multiples of 2^-53, so it is looked for first.
        yield from (self._cancellation(x) for x in usual if x.name != "log-gamma")
        if target._scale == "quantile":
            yield self._complemented_level() if target._method == "isf" else None
        elif target._scale == "log":
            yield self._complement_in_logarithms()
            yield self._logarithm_near_one()
        else:
            yield self._complement()
            yield None if target._method else self._logarithm_near_one()
        yield experiments.dropped_term(self._failures)
        if breakdown := experiments.breakdown(self._failures):
            yield breakdown
        else:
            yield self._logarithm_after_underflow()
            yield self._overflow()
        yield from (self._cancellation(x) for x in usual if x.name == "log-gamma")
        yield experiments.texture(self._failures) or self._growing_noise()
        yield from map(self._edge, range(len(target.arguments)))

    def _whole_only(self, place: int) -> Fault | None:
        sides: tuple[list[Result], list[Result]] = [], []
        for x in self._left:
            if x.failed or truth_of(x) not in (0, 1, -math.inf):  # which need no formula
                sides[all([y == int(y) for y in entries(x.arguments[place])])].append(x)
        real, whole = ([x.status in ("nan", "raised") for x in side] for side in sides)
        if min(sum(real), len(whole)) < LEAST_EVIDENCE or not most(real, 0.95) or most(whole, 0.5):
            return None
        name = self._target.arguments[place]
        text = f"It takes only a whole {name}. If that is meant, restrict the cases to integers."
        refused = [x for x in sides[0] if x.status in ("nan", "raised")]
        return Fault("whole-only", text, refused, "domain", name)

    def _edge(self, place: int) -> Fault | None:
        """All that is left is NaN or an exception, at an end where the truth needs no formula."""
        failures, name = self._failures, self._target.arguments[place]
        ends, others = (
            {x.arguments[place] for x in failures},
            [size(x.arguments[place]) for x in self._left],
        )
        plain = [
            x.status in ("nan", "raised") and abs(truth_of(x)) in (0, 1, math.inf) for x in failures
        ]
        if not failures or not all(plain) or not ends <= {0, 1} & {min(others), max(others)}:
            return None
        if len(failures) > len(self._left) / 2:
            return None
        where = " and ".join(f"{name} = {size(x):g}" for x in sorted(ends, key=size))
        text = f"It has no answer at {where}, as with 0 log 0. Treat the end of the domain apart."
        return Fault("edge", text, failures, "domain", name)

    def _printed_digits(self) -> Fault | None:
        """Nearly every wrong answer is the truth to a few decimal digits, or to a few places."""
        wrong = [x for x in self._failures if is_regular(x)]
        if len({x.answer for x in wrong}) < LEAST_EVIDENCE or self._target._scale == "quantile":
            return None
        texts = [Decimal(repr(x.answer)).normalize() for x in wrong]
        lengths = [len(x.as_tuple().digits) for x in texts]
        for kind, starts in (
            ("significant digits", [x.adjusted() + 1 for x in texts]),
            ("decimal places", [0] * len(texts)),
        ):
            needs = [
                n - x.adjusted() - 1 + i for n, x, i in zip(lengths, texts, starts, strict=True)
            ]
            count = sorted(needs)[len(needs) * 3 // 4]
            found = [
                x
                for x, need, length, start in zip(wrong, needs, lengths, starts, strict=True)
                if need <= count
                and length < 15
                and abs(answer_of(x) - truth_of(x)) <= 1.1 * 10.0 ** min(start - count, 308)
            ]
            if len(found) >= 0.85 * len(wrong) and count > 1:
                text = (
                    f"The answers are right to {count} {kind}, and have no more. Print them in "
                    "full, as with %.17g."
                )
                return Fault("printed-digits", text, found)
        return None

    def _clamped(self) -> Fault | None:
        """One answer stands for many truths, all on one side of it, where no answer is right."""
        wrong = [x for x in self._failures if is_regular(x)]
        [(bound, count)] = Counter(map(answer_of, wrong)).most_common(1) or [(0, 0)]
        found = [x for x in self._failures if x.answer == bound]
        sides = {truth_of(x) > bound for x in found}
        truths = {rounded(truth_of(x), 2) for x in found}
        if count < 0.6 * len(wrong) or len(truths) < LEAST_EVIDENCE or len(sides) > 1:
            return None
        passes = [x for x in self._left if not x.failed and is_regular(x) and x.answer != bound]
        beyond = [(truth_of(x) > bound) in sides for x in passes]
        if len(passes) < LEAST_EVIDENCE or most(beyond, 0.1):
            return None
        text = f"The answers stop at {bound:.6g}: a bound holds the result, or a step before it."
        # A small number that is added as a guard also bends the answers beside it.
        bent = [
            x for x in wrong if x.answer != bound and abs(answer_of(x) - truth_of(x)) < abs(bound)
        ]
        return Fault("clamped", text, found + bent)

    def _divergence(self) -> Fault | None:
        found = [x for x in self._failures if x.reference == "inf" and math.isfinite(answer_of(x))]
        text = "It gives a finite number where the truth is infinite: a formula outside its domain."
        passes = most([not x.failed for x in self._left], 0.5)
        return Fault("divergence", text, found, "domain") if passes and len(found) > 1 else None

    def _single_precision(self) -> Fault | None:
        single = FORMATS["float32"]
        if self._tolerance.format == single or self._target._scale == "quantile":
            return None
        wrong = [x for x in self._failures if 0 < abs(answer_of(x)) < math.inf]
        found = [x for x in wrong if single.nearest(x.answer) == x.answer]
        if len(found) < len(wrong) / 2:
            return self._single_precision_logarithm(wrong)
        # What 1 - cdf leaves in doubles has few bits too, but is small and on the grid of 2^-53.
        telling = {
            x.answer
            for x in found
            if x.error < _FIT * single.unit
            and (abs(answer_of(x)) > _FIT * single.unit or answer_of(x) % self._unit)
        }
        if len(telling) < max(LEAST_EVIDENCE, len(found) / 10) or len(found) < 0.95 * len(wrong):
            return None
        lost = [
            x for x in self._failures if x.answer == single.nearest(truth_of(x)) in (0, math.inf)
        ]
        text = (
            "It works in single precision: the answers are float32 numbers. If that is meant, "
            "check it with the dtype float32."
        )
        return Fault("single-precision", text, found + lost)

    def _single_precision_logarithm(self, wrong: Sequence[Result]) -> Fault | None:
        def is_single(y: float) -> bool:
            return bool(abs(FORMATS["float32"].nearest(y) - y) < 8 * self._unit * max(abs(y), 1))

        telling = [x for x in wrong if 1e-300 < answer_of(x) < 0.99 and x.error < 1e-4]
        found = [x for x in telling if is_single(math.log(answer_of(x)))]
        if len({x.answer for x in found}) < max(LEAST_EVIDENCE, len(wrong) / 3):
            return None
        text = "It works in single precision: the logarithms of the answers are float32 numbers."
        return Fault("single-precision", text, found)

    def _on_grid(
        self, small: Callable[[float], float], back: Callable[[float], float], lost: list[Result]
    ) -> list[Result]:
        """The failures whose `small` part is a multiple of the spacing below 1, and the `lost`.

        A number that is small and was never near 1 has further bits. So only a subtraction from
        1 leaves many small answers on that grid. An answer that was cut to fewer bits is on
        it too, but on a coarser one as well.
        """
        unit, marked, telling, fine = self._unit, [], set(), set()
        for x in self._failures:
            answer = answer_of(x)
            if math.isfinite(answer) and abs(answer) < 700 and 0 < abs(small(answer)) < 2**-6:
                point = round(small(answer) / unit) * unit
                blur = 0 if small is back else 4 * unit * abs(answer)
                on_grid = bool(point) and abs(back(point) - answer) <= blur
                marked += [x] * on_grid
                if not point or 50 * blur < abs(back(point + math.copysign(unit, point)) - answer):
                    telling.add(answer)
                    fine |= {point} if on_grid and point % (16 * unit) else set()
        return marked + lost if len(fine) >= max(LEAST_EVIDENCE, 0.4 * len(telling)) else []

    def _complement(self) -> Fault:
        lost = [x for x in self._failures if x.answer == 0 and abs(truth_of(x)) < self._unit**0.5]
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
            if not math.isfinite(answer_of(x)) and truth_of(x) < math.log(self._unit) / 2
        ]
        text = "It takes the logarithm of a tail found as 1 - cdf. Sum the small side itself."
        return Fault("one-minus-cdf", text, self._on_grid(math.exp, math.log, lost))

    def _logarithm_near_one(self) -> Fault:
        lost = [x for x in self._failures if x.answer == 0 and abs(truth_of(x)) < self._unit**0.5]
        text = "It takes the logarithm of a number rounded near 1. Use log1p of the rest."
        return Fault("log-near-one", text, self._on_grid(math.expm1, math.log1p, lost))

    def _logarithm_after_underflow(self) -> Fault | None:
        edge = math.log(self._tolerance.format.normal)
        below = [x for x in self._left if -math.inf < truth_of(x) < edge]
        above = [math.isfinite(answer_of(x)) for x in self._left if truth_of(x) >= edge]
        lost = [x for x in below if x.answer == -math.inf or x.note.startswith("ValueError")]
        if len(lost) < 2 or len(lost) < len(below) * 0.8 or not above or not most(above, 0.97):
            return None
        subnormal = [x for x in below if x.failed and abs(answer_of(x) - truth_of(x)) < 1]
        return Fault("log-after-underflow", LOG_AFTER_UNDERFLOW, lost + subnormal)

    def _complemented_level(self) -> Fault | None:
        """Failures just where 1 - q cannot tell q from the nearest step, or from 0.

        A relative error in q would fail there too. So cases that are as near to a step, relative
        to a larger q, must pass.
        """
        blurred, clear = [], []
        for x in self._left:
            q, k = size(x.arguments[0]), truth_of(x)
            if q and math.isfinite(k):
                with suppress(ExactStatError):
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
            large = [x.failed for x in self._left if total(x) > 2 * factorial and truth_of(x)]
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
            if x.status in ("ok", "inaccurate") and 0 < abs(truth := truth_of(x)) < math.inf:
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
        names = self._target.arguments
        if formula.name == "log-gamma":
            # The largest log-gamma sets the error, so each failure blames its largest argument.
            votes = Counter(
                max(zip(map(abs, map(size, x.arguments)), names, strict=True))[1] for x in found
            )
            blamed = [name for name, count in votes.most_common(2) if count >= len(found) / 4]
        else:
            trend = trends(names, [x for x, _ in pairs])
            blamed = [max(trend, key=trend.__getitem__)]
        growth = f" that grows with {' and with '.join(blamed)}" * bool(blamed)
        text = f"Cancellation{growth}: the errors are those of {formula.text}."
        return Fault(formula.name, text, found, argument="".join(blamed[:1]))

    def _growing_noise(self) -> Fault | None:
        """Errors of both signs that rise with one argument, from the rounding error up."""
        finite = [x for x in self._left if x.error < math.inf]
        found = [x for x in finite if x.failed]
        high = sum(answer_of(x) > truth_of(x) for x in found)
        if (
            min(high, len(found) - high) < max(len(found) / 8, 2)
            or self._target._scale == "quantile"
        ):
            return None
        name, trend = max(trends(self._target.arguments, finite).items(), key=lambda x: abs(x[1]))
        errors = sorted(x.error for x in finite)
        if abs(trend) < 0.8 or errors[0] > 100 * self._unit or errors[-1] < 1e4 * self._unit:
            return None
        return magnified(found, name, "grows" if trend > 0 else "nears 0")
