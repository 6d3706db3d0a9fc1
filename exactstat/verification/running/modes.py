"""The floating-point mode of the code under test, which is part of what is being checked.

The verifier computes in the default environment. The code under test runs in the one that its
user, its import or its last call left, in this thread and in a worker alike.
"""

from __future__ import annotations

import platform
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import NamedTuple

from exactstat.arith.environment import current_mode, default_environment, set_mode, unusual_mode
from exactstat.arith.errors import FloatingPointModeError


def _numpy_errors() -> dict[str, str] | None:
    return sys.modules["numpy"].geterr() if "numpy" in sys.modules else None


class Mode(NamedTuple):
    """How a thread departs from the default environment. What is None does not."""

    name: str | None
    control: bytes | None
    machine: tuple[str, str]
    numpy_errors: dict[str, str] | None

    @classmethod
    def current(cls) -> Mode:
        name, errors = unusual_mode(), _numpy_errors()
        with default_environment():
            errors = None if errors == _numpy_errors() else errors
        return cls(
            name, current_mode() if name else None, (sys.platform, platform.machine()), errors
        )

    @contextmanager
    def adopted(self) -> Iterator[None]:
        """For a worker. A mode belongs to one thread, so an import may not have set it here."""
        with ExitStack() as undo:
            if self.control:
                if self.machine != (sys.platform, platform.machine()):
                    raise FloatingPointModeError(
                        f"the code under test runs with {self.name}, and a worker on another "
                        "kind of machine cannot take that mode over: verify without the executor"
                    )
                undo.callback(set_mode, current_mode())
                set_mode(self.control)
            if self.numpy_errors:
                undo.enter_context(import_module("numpy").errstate(**self.numpy_errors))
            yield


class ModeGuard:
    """The default environment for a whole run, but for where it is lifted.

    A mode that is set while it is lifted stays set, for the next lift and after the run. A library
    sets its mode only when it is loaded, so to undo that would let a second run pass.
    """

    def __init__(self) -> None:
        self.callers_mode = Mode.current()
        self._guard = default_environment()

    def __enter__(self) -> ModeGuard:
        self._guard.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._guard.__exit__()

    @contextmanager
    def lifted(self) -> Iterator[None]:
        self._guard.__exit__()
        try:
            yield
        finally:
            self._guard.__enter__()
