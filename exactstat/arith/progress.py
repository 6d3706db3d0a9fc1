"""The one progress display, which the commands and the verifier share."""

from __future__ import annotations

import math
import sys
import time

QUIET_SECONDS = 2.0


class Progress:
    """A status on standard error, once the work has taken `QUIET_SECONDS`.

    A terminal gets one line, which is rewritten and at last erased. A log gets a line every 10 s.
    """

    def __init__(self, shown: bool = True) -> None:
        self._due = time.monotonic() + QUIET_SECONDS if shown else math.inf
        self._width = 0

    def show(self, status: str) -> None:
        if (now := time.monotonic()) < self._due:
            return
        if live := sys.stderr.isatty():
            self._width = max(self._width, len(status))
        text = f"\r{status:{self._width}}" if live else f"{status}\n"
        print(text, end="", file=sys.stderr, flush=True)
        self._due = now + (0.2 if live else 10)

    def close(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
