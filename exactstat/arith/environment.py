"""The floating-point environment that exactstat computes in, whatever its caller has set.

Our bounds assume IEEE 754's defaults: rounding to nearest, and gradual underflow. A library that
was built with -ffast-math turns on flush-to-zero for the whole thread as soon as it is loaded.
Even Python's own `repr` and `as_integer_ratio` then misread a double. So each public entry runs
under `default_environment`, which also sets `numpy.seterr` aside.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from typing import ParamSpec, TypeVar

from exactstat.arith.errors import FloatingPointModeError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# These are names, so that Python cannot work the probes out when it compiles them.
_LEAST_NORMAL, _ONE = sys.float_info.min, 1.0
_NUMPY_DEFAULTS = {"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"}
_ROOM_FOR_FENV_T = 256


def unusual_mode() -> str | None:
    """The name of a mode of this thread's processor that is not the default, if there is one."""
    if _LEAST_NORMAL / 2 * 2 != _LEAST_NORMAL:
        return "flush-to-zero, which a library built with -ffast-math turns on when it is loaded"
    if _ONE + _LEAST_NORMAL != _ONE - _LEAST_NORMAL:
        return "a rounding mode other than to nearest, which C's fesetround sets"
    return None


def _numpy_is_default() -> bool:
    geterr = getattr(sys.modules.get("numpy"), "geterr", None)
    return geterr is None or geterr() == _NUMPY_DEFAULTS


def current_mode() -> bytes:
    """The state of this thread's floating-point unit, as the C library saves it."""
    import ctypes

    if sys.platform == "win32":
        return bytes(ctypes.c_uint(ctypes.cdll.ucrtbase._controlfp(0, 0)))
    state = ctypes.create_string_buffer(_ROOM_FOR_FENV_T)
    ctypes.CDLL(None).fegetenv(state)
    return state.raw


def set_mode(state: bytes | None) -> None:
    """Bring back a saved state, or with None ask for the default, where we know how to."""
    import ctypes

    if sys.platform == "win32":
        word = ctypes.c_uint.from_buffer_copy(state) if state else 0
        ctypes.cdll.ucrtbase._controlfp(word, 0x03000300)  # _MCW_DN | _MCW_RC
    else:
        library = ctypes.CDLL(None)
        if state:
            library.fesetenv(state)
        elif sys.platform == "darwin":
            library.fesetenv(ctypes.byref(ctypes.c_char.in_dll(library, "_FE_DFL_ENV")))
        elif sys.platform == "linux":
            library.fesetenv(ctypes.c_void_p(-1))  # FE_DFL_ENV, in glibc and in musl


class default_environment:
    """Run a `with` block or a decorated function in the default environment.

    The caller's own comes back afterwards. Where the platform does not let us change the mode,
    this raises FloatingPointModeError. With `scipy`, `scipy.special.seterr` is set aside too,
    which costs too much to do for every call.
    """

    def __init__(self, *, scipy: bool = False) -> None:
        self._scipy = scipy

    def __enter__(self) -> None:
        with ExitStack() as undo:
            if unusual_mode():
                undo.callback(set_mode, current_mode())
                set_mode(None)
                if mode := unusual_mode():
                    raise FloatingPointModeError(
                        f"this thread computes with {mode}. That would change digits, and it "
                        "cannot be turned off here: run exactstat in a process without it"
                    )
            if not _numpy_is_default():
                undo.enter_context(sys.modules["numpy"].errstate(**_NUMPY_DEFAULTS))
            if self._scipy and "scipy.special" in sys.modules:
                undo.enter_context(sys.modules["scipy.special"].errstate(all="ignore"))
            self._undo = undo.pop_all()

    def __exit__(self, *exception: object) -> None:
        self._undo.close()

    def __call__(self, function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        scipy = self._scipy

        @wraps(function)
        def guarded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            if not (scipy or unusual_mode()) and _numpy_is_default():
                return function(*arguments, **keywords)
            with default_environment(scipy=scipy):
                return function(*arguments, **keywords)

        return guarded
