"""What a command does while it works for long: show that it is alive, and stop when asked."""

from __future__ import annotations

import io
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import click

from exactstat.arith.progress import Progress


@contextmanager
def on_interrupt(handler: Any) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _count_seconds(done: threading.Event) -> None:
    start, progress = time.monotonic(), Progress()
    while not done.wait(0.25):
        progress.show(f"Working for {time.monotonic() - start:.0f} s. Ctrl-C stops it.")
    progress.close()


@contextmanager
def working() -> Iterator[None]:
    """Count the seconds on a terminal, and print the output only once all of it is there.

    Python cannot act on Ctrl-C inside a long call to GMP, so meanwhile it ends the process.
    """
    done, output, ending = threading.Event(), io.StringIO(), None
    counter = threading.Thread(target=_count_seconds, args=(done,), daemon=True)
    if sys.stderr.isatty():
        counter.start()
    try:
        with on_interrupt(signal.SIG_DFL), redirect_stdout(output):
            try:
                yield
            except click.exceptions.Exit as request:
                ending = request  # a failed check still has its report to print
    finally:
        done.set()
        if counter.ident is not None:
            counter.join()
    click.echo(output.getvalue(), nl=False)
    if ending:
        raise ending
