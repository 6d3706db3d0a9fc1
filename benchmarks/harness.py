"""Timing two ways of doing one job, side by side."""

import math
import sys
import time
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

_SECONDS_PER_SIDE = 0.6
_MOST_ROUNDS = 300


class Growth(NamedTuple):
    """The factors by which time and memory rose from a tenth of the size, and the most allowed."""

    time: float
    memory: float
    most_time: float
    most_memory: float

    @property
    def excess(self) -> float:
        return max(self.time / self.most_time, self.memory / self.most_memory)


class Row(NamedTuple):
    """`target` is the least ratio aimed for. A `note` may say how many digits the peer got.

    Rows that share a `title` make one panel of the plot, which has the time of each of `peers`.
    """

    job: str
    ours: float
    peer_name: str = ""
    peer: float | None = None
    target: float | None = None
    note: str = ""
    size: int | None = None
    memory: int | None = None
    growth: Growth | None = None
    title: str = ""
    peers: tuple[tuple[str, float], ...] = ()

    @property
    def ratio(self) -> float:
        return math.inf if self.peer is None else self.peer / self.ours


@cache
def _caches(module_count: int) -> set[Any]:
    modules = [module for name, module in sys.modules.items() if name.startswith("exactstat")]
    members = [member for module in modules for member in vars(module).values()]
    return {
        f for f in members if hasattr(f, "cache_parameters") and f.cache_parameters()["maxsize"]
    }


def clear_caches() -> None:
    """Empty every cache of results. The unbounded ones hold only code and constants."""
    for function in _caches(len(sys.modules)):
        function.cache_clear()
    if "sympy" in sys.modules:
        sys.modules["sympy"].core.cache.clear_cache()


def timed(
    call: Callable[[], Any], quick: bool = False, seconds: float = _SECONDS_PER_SIDE
) -> tuple[float, Any]:
    """The best time in seconds, with caches cleared before each call, and the result."""
    times: list[float] = []
    while True:
        clear_caches()
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        # A first call may pay for an import, so it never stands alone unless it is very long.
        enough = sum(times) > seconds and (len(times) > 2 or times[-1] > 5 * seconds)
        if quick or enough or len(times) == _MOST_ROUNDS:
            return min(times), result


def right_digits(answer: Any, truth: str) -> int:
    """How many leading digits of an answer agree with a longer decimal."""
    exact = Decimal(truth)
    if not exact:
        return 0 if Decimal(str(answer)) else len(truth)
    error = abs((Decimal(str(answer)) - exact) / exact)
    if not error.is_finite():
        return 0
    return max(-error.adjusted() - 1, 0) if error else len(exact.as_tuple().digits)
