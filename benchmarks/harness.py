"""Timing two ways of doing one job, side by side."""

import sys
import time
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

_SECONDS_PER_SIDE = 0.6
_MOST_ROUNDS = 300


class Row(NamedTuple):
    """`target` is the least ratio aimed for. A `note` may say how many digits the peer got."""

    job: str
    ours: float
    peer_name: str
    peer: float
    target: float | None
    note: str = ""


def clear_caches() -> None:
    """Empty every cache of results. The unbounded ones hold only code and constants."""
    for name, module in list(sys.modules.items()):
        if name.startswith("exactstat"):
            for function in list(vars(module).values()):
                if hasattr(function, "cache_parameters") and function.cache_parameters()["maxsize"]:
                    function.cache_clear()
    if "sympy" in sys.modules:
        sys.modules["sympy"].core.cache.clear_cache()


def timed(call: Callable[[], Any], quick: bool = False) -> tuple[float, Any]:
    """The best time in seconds, with caches cleared before each call, and the result."""
    times: list[float] = []
    while True:
        clear_caches()
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        # A first call may pay for an import, so it never stands alone unless it is very long.
        enough = sum(times) > _SECONDS_PER_SIDE and (len(times) > 2 or times[-1] > 3)
        if quick or enough or len(times) == _MOST_ROUNDS:
            return min(times), result


def right_digits(answer: Any, truth: str) -> int:
    """How many leading digits of an answer agree with a longer decimal."""
    exact = Decimal(truth)
    error = abs((Decimal(str(answer)) - exact) / exact)
    if not error.is_finite():
        return 0
    return max(-error.adjusted() - 1, 0) if error else len(exact.as_tuple().digits)


def _duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


HEADER = (
    "| Job | exactstat | Peer | Its time | Ratio | Target | Note |\n|---|--:|---|--:|--:|--:|---|"
)


def markdown(row: Row) -> str:
    ratio = row.peer / row.ours
    target = (
        ""
        if row.target is None
        else f"{row.target:.3g}×{'' if ratio >= row.target else ', missed'}"
    )
    shown = f"{float(format(ratio, '.3g')):,g}×"
    cells = [row.job, _duration(row.ours), row.peer_name, _duration(row.peer), shown, target]
    return f"| {' | '.join([*cells, row.note])} |"
