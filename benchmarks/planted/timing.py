"""The CPU time of a default run on each of SciPy's functions: python -m benchmarks.planted.timing

Each run is in a fresh process that has imported the packages. It includes making the cases and the
summary, and leaves out the time spent inside SciPy.
"""

import multiprocessing
import re
import signal
import statistics
import time
import warnings

import click

import exactstat as xs
from benchmarks.audit.in_scipy import FUNCTIONS

# SciPy never returns from some cases, and a call into C cannot be interrupted.
_MOST_SECONDS_OF_A_CALL = 1


def _run(name, sender):
    warnings.simplefilter("ignore")
    inside = 0

    def function(*arguments):
        nonlocal inside
        start = time.thread_time()
        signal.setitimer(signal.ITIMER_PROF, _MOST_SECONDS_OF_A_CALL)  # it ends the process
        try:
            return FUNCTIONS[name](*arguments)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            inside += time.thread_time() - start

    start = time.thread_time()
    report = xs.verify(function, name, progress=False)
    str(report)
    sender.send((time.thread_time() - start - inside, report.passed))


def timed(name):
    """The seconds and the verdict, or None if SciPy hangs or crashes."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_run, args=(name, sender))
    process.start()
    process.join()
    if process.exitcode > 0:
        raise click.ClickException(f"the run of {name} raised an error")
    return None if process.exitcode else receiver.recv()


@click.command()
@click.option("--only", default="", help="Run just the targets that match this regex.")
def main(only):
    """Time a default run, diagnosis included, on each function of SciPy that has a target."""
    xs.verify(lambda r, p: r / p, "nb_mean")  # for the imports
    runs = {name: timed(name) for name in FUNCTIONS if re.search(only, name)}
    click.echo("| Runs | Count | Median | Slowest |\n|---|--:|--:|---|")
    for label, verdict in ("Passed", True), ("Failed", False):
        if times := {name: x[0] for name, x in runs.items() if x and x[1] == verdict}:
            slowest, median = max(times, key=times.get), statistics.median(times.values())
            cells = len(times), f"{median:.2f} s", f"{times[slowest]:.2f} s, `{slowest}`"
            click.echo(f"| {label} | {' | '.join(map(str, cells))} |")
    if lost := [name for name, x in runs.items() if not x]:
        click.echo(f"\nA call of SciPy takes too long, or crashes, in {', '.join(lost)}.")


if __name__ == "__main__":
    main()
