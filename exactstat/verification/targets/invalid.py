"""Cases that an implementation must refuse, by NaN or an error."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from exactstat.arith.reading.domains import Domain
from exactstat.verification.cases import Case, named, tidied
from exactstat.verification.target import Target

_ORDINARY_CASES = 2
_GAPS = (1, 3, 0.5, 1e-10)


def outside(domains: Mapping[str, Domain | None], *, zero: bool = False) -> dict[str, list[float]]:
    """Values past each end of each domain. An open end itself is among them only with `zero`.

    R takes most shapes of 0 as limits, and Boost takes a chance of 0 and a count that is not whole.
    """
    values: dict[str, list[float]] = {name: [] for name in domains}
    for name, domain in domains.items():
        for end, side in ((domain.low, -1), (domain.high, 1)) if domain else ():
            if domain and end is not None:
                values[name] += [end + side * gap for gap in _GAPS[: 2 if domain.whole else None]]
                values[name] += [end] * (zero and side < 0 and domain.open_low)
    return values


def invalid_cases(target: Target, values: Mapping[str, Sequence[float]]) -> list[Case]:
    """The first cases, with each of these values in turn in place of one argument."""
    cases = [
        named(f"invalid-{name}", (*case.arguments[:i], tidied(x), *case.arguments[i + 1 :]))
        for case in target.cases()[:_ORDINARY_CASES]
        for i, name in enumerate(target.arguments)
        for x in values.get(name, ())
    ]
    return list(dict.fromkeys(cases))
