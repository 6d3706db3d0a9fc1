"""The order in which numerical faults are looked for. Each is named only by its own mark."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from exactstat.verification.diagnosis import complements, domains, noise, precision, ranges
from exactstat.verification.diagnosis.cancellations import cancellation, cancellations
from exactstat.verification.diagnosis.evidence import Evidence, Fault
from exactstat.verification.diagnosis.experiments import Experiments
from exactstat.verification.diagnosis.offsets import dropped_constant, dropped_term
from exactstat.verification.diagnosis.search import Search
from exactstat.verification.target import Target

Finder = Callable[[Evidence], Fault | None]


def _finders(target: Target, experiments: Experiments) -> Iterator[Finder]:
    places = range(len(target.arguments))
    yield lambda seen: ranges.integer_overflow(experiments, seen.failures)
    yield from (partial(domains.whole_only, place=i) for i in places)
    yield from (domains.divergence, domains.nan_for_infinity, domains.clamped)
    usual = list(cancellations(target))
    # An alternating sum also leaves multiples of 2^-53, so it is looked for first.
    yield from (partial(cancellation, formula=x) for x in usual if x.name != "log-gamma")
    if target._scale == "quantile":
        yield from [complements.complemented_level] * (target._method == "isf")
    elif target._scale == "log":
        yield from (complements.complement_in_logarithms, complements.logarithm_near_one)
    else:
        yield complements.complement
        yield from [complements.logarithm_near_one] * (not target._method)
    yield lambda seen: dropped_term(experiments, seen.failures)
    # Log-gammas that have lost every digit can look like an overflow, and a true overflow can hide
    # their pattern. So they are looked for before it and after it.
    log_gammas: list[Finder] = [
        partial(cancellation, formula=x) for x in usual if x.name == "log-gamma"
    ]
    yield from log_gammas
    yield from [lambda seen: ranges.breakdown(experiments, seen.failures)] * 2  # once for each end
    yield from (ranges.logarithm_after_underflow, ranges.overflow)
    yield from log_gammas
    yield lambda seen: noise.texture(experiments, seen.failures) or noise.growing_noise(seen)
    yield from (partial(domains.edge, place=i) for i in places)


def _found(finder: Finder, seen: Evidence) -> Fault | None:
    """The marks are measured in floats, which an absurd answer or argument can overflow."""
    with suppress(OverflowError):
        return finder(seen)
    return None


def faults(seen: Evidence, search: Search | None) -> list[Fault]:
    """The failures that one fault explains are not offered to the next."""
    # Each of these touches every answer, so what else fails is no evidence of another fault.
    if whole := (
        precision.printed_digits(seen) or precision.single_precision(seen) or dropped_constant(seen)
    ):
        return [whole]
    found: dict[str, Fault] = {}
    for finder in _finders(seen.target, Experiments(seen, search)):
        if seen.failures and (fault := _found(finder, seen)) and fault.failures:
            explained = set(map(id, fault.failures))
            seen = seen._replace(results=[x for x in seen.results if id(x) not in explained])
            if earlier := found.get(fault.name):
                fault = earlier._replace(failures=earlier.failures + fault.failures)
            found[fault.name] = fault
    return list(found.values())
