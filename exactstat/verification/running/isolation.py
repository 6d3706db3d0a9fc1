"""A function in a process of its own, where it can neither end the run nor write into it."""

from __future__ import annotations

import math
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import resolve_name
from threading import Event, Timer
from typing import Any

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.numbers import refusal
from exactstat.verification.running.answers import DIED, Answer, Proxy, T

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_IMPORT_SECONDS = 60
_GRACE_SECONDS = 5


def ending(status: int) -> str:
    if status >= 0:
        return f"{'crashed' if status else 'ended early'}, with exit status {status}"
    return f"crashed, on signal {-status} ({signal.strsignal(-status)})"


def timed_out(seconds: float) -> str:
    return f"timed out, and was stopped after {seconds:g} s (see --timeout)"


def stop(process: subprocess.Popen[bytes]) -> None:
    """End a process that has its own session, and whatever it started."""
    if sys.platform != "win32":
        # macOS answers EPERM for a group whose members have all ended.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _load(module: str, function: str) -> Any:
    path = Path(module).absolute()
    sys.path.insert(0, str(path.parent if path.suffix == ".py" else Path.cwd()))
    if path.suffix != ".py":
        return resolve_name(f"{module}:{function}")
    # A file called numbers.py must not take the place of the module of that name.
    spec = spec_from_file_location(path.stem + "_" * (path.stem in sys.modules), path)
    assert spec and spec.loader
    sys.modules[spec.name] = loaded = module_from_spec(spec)
    spec.loader.exec_module(loaded)
    return reduce(getattr, function.split("."), loaded)


def _alarm(seconds: int) -> None:
    """This ends the child if a call hangs and the parent is gone. 0 cancels it."""
    if sys.platform != "win32":
        signal.alarm(seconds)


def serve() -> None:
    """The child: import the function, and then answer calls until the parent closes the pipe."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    del sys.argv[1:]
    function = None
    with suppress(EOFError, BrokenPipeError):
        while True:
            arguments, seconds = pickle.load(requests)
            _alarm(math.ceil(seconds) + _GRACE_SECONDS)
            if function is not None:
                caller, *rest = arguments
                answer = caller(function, *rest)
            else:
                try:
                    function = _load(*arguments)
                    answer = Answer((), None if callable(function) else "it is not a function")
                except (Exception, SystemExit) as error:
                    answer = Answer((), f"{type(error).__name__}: {error}")
            _alarm(0)
            pickle.dump(answer, replies)
            replies.flush()
    _alarm(_GRACE_SECONDS)


class _Child:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-u", "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )

    def ask(self, arguments: Any, seconds: float) -> Any:
        process, overdue = self.process, Event()
        assert process.stdin and process.stdout

        def ring() -> None:
            overdue.set()
            stop(process)

        timer = Timer(seconds, ring)
        timer.start()
        try:
            pickle.dump((arguments, seconds), process.stdin)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            status = process.wait()
            how = timed_out(seconds) if overdue.is_set() else ending(status)
            answer = Answer((), f"{DIED} {how}")
        except BaseException:
            stop(process)
            raise
        finally:
            timer.cancel()
            timer.join()
        return answer

    def close(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=_GRACE_SECONDS)
        stop(self.process)


# By the id of the parent, so that each worker of a pool starts its own and keeps it.
_children: dict[int, _Child] = {}


class Isolated(Proxy):
    """module:function, or file.py:function. A crash or a hang is the answer to that one call."""

    def __init__(self, given: str, timeout: float) -> None:
        module, colon, function = given.rpartition(":")
        if not colon:
            raise refusal("FUNCTION", given, "must be module:function, as in scipy.stats:nbinom.sf")
        self._place, self._timeout = (module, function), timeout
        self.__name__ = f"{Path(module).stem if module.endswith('.py') else module}.{function}"

    def __enter__(self) -> Isolated:
        _children[os.getpid()] = child = _Child()
        if fault := child.ask(self._place, max(self._timeout, _IMPORT_SECONDS)).message:
            self.__exit__()
            raise DomainError(f"cannot import {':'.join(self._place)}: {fault}")
        return self

    def __exit__(self, *exception: object) -> None:
        if child := _children.pop(os.getpid(), None):
            child.close()

    def __call__(self, caller: Callable[..., T], *arguments: Any) -> T | Answer:
        if os.getpid() not in _children:
            self.__enter__()
        child = _children[os.getpid()]
        answer: T | Answer = child.ask((caller, *arguments), self._timeout)
        if child.process.returncode is not None:
            self.__exit__()
        return answer
