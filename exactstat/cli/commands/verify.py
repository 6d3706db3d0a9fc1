"""`exactstat verify`."""

from __future__ import annotations

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import click

from exactstat.cli.commands.selecting import (
    EXISTING_FILE,
    FILE,
    Reading,
    chosen,
    named_target,
    selects_cases,
    selects_target,
    tolerance_options,
)
from exactstat.cli.plots import plot_option, saved_figure

_FAILED = 1
# ProcessPoolExecutor refuses more there.
_MOST_JOBS_ON_WINDOWS = 61


@click.command(short_help="Check other software against certified references.")
@click.argument("target")
@click.argument("function", required=False, metavar="[MODULE:FUNCTION]")
@click.option("--results", type=click.File("rb"), help="A table of answers: id and value.")
@click.option("--command", metavar="TEXT", help="A program that reads cases and prints answers.")
@click.option("--column", default="value", metavar="NAME", help="The column of answers [value].")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 1e6, min_open=True),
    default=60,
    metavar="SECONDS",
    help="For each call, or each start of the command [60].",
)
@selects_target
@tolerance_options
@click.option("--atol", default="0", metavar="X", help="An absolute error that also passes [0].")
@click.option("--vectorized", is_flag=True, help="Call the function on whole arrays.")
@click.option("--invalid", is_flag=True, help="Invalid arguments must give NaN or an error.")
@selects_cases
@click.option("--baseline", type=EXISTING_FILE, help="Known failures, which do not count.")
@click.option("--write-baseline", type=FILE, help="Record the failures of this run.")
@click.option(
    "--budget",
    type=click.IntRange(min=0),
    default=200,
    metavar="N",
    help="Cases for the search [200].",
)
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Use N processes.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option("--junit", type=FILE, help="Also write JUnit XML.")
@click.option("--html", type=FILE, help="Also write a page with plots.")
@plot_option
def verify(
    target: str,
    function: str | None,
    results: BinaryIO | None,
    command: str | None,
    column: str,
    timeout: float,
    write_baseline: Path | None,
    jobs: int | None,
    as_json: bool,
    junit: Path | None,
    html: Path | None,
    plot: Path | None,
    **options: Any,
) -> None:
    """Check an implementation of TARGET, and say where it is wrong and why.

    TARGET is a name that `exactstat table` lists, a formula with a --domain for each variable, or
    your own Target as module:name. A command gets the cases as CSV on standard input, and prints
    CSV with the columns id and value. The exit status is 1 if the check fails.

    \b
    exactstat verify bnb_sf scipy.stats:betanbinom.sf --html report.html
    exactstat verify nb_sf --command "Rscript examples/nb_sf.R"
    exactstat verify kinv --results answers.csv --rtol 1e-10
    exactstat verify "log(1 + exp(x))" mine:softplus --domain x=-inf..inf
    exactstat verify nb_logpmf mine:score --wrt r
    """
    from concurrent.futures import ProcessPoolExecutor

    from exactstat.cli.files.programs import ExternalCommand, ResultsFile
    from exactstat.verification.running.isolation import Isolated
    from exactstat.verification.running.selection import Selection
    from exactstat.verification.running.tolerance import FORMATS
    from exactstat.verification.verify import verify as check

    if [function, results, command].count(None) != 2:
        raise click.UsageError("give one of MODULE:FUNCTION, --results and --command")
    for path in filter(None, [write_baseline, junit, html, plot]):
        if not path.parent.is_dir():  # better known before a long run than after it
            raise click.UsageError(f"cannot write {path}: there is no folder {path.parent}")
    goal, format = (
        named_target(target, options.pop("domain"), options.pop("wrt")),
        FORMATS[options["dtype"]],
    )
    passed_on = "rtol", "ulps", "atol", "vectorized", "invalid", "baseline", "budget"
    settings = {name: options.pop(name) for name in passed_on}
    settings |= chosen(goal, **options)
    reading = Reading(options["encoding"], options["sheet"])
    subject: Any
    with ExitStack() as stack:
        if results is not None:
            ours = [*goal.cases(), *goal._long_cases(), *goal._invalid_cases()]
            selection = Selection(goal, None, False, None, format.name)
            spare = {case.id for case in map(selection.admitted, ours) if case}
            subject = ResultsFile(results, reading, column, format, spare)
        elif command is not None:
            subject = ExternalCommand(command, timeout, goal, column, format, reading.encoding)
        else:
            subject = stack.enter_context(Isolated(function or "", timeout))
        if jobs and sys.platform == "win32":
            jobs = min(jobs, _MOST_JOBS_ON_WINDOWS)
        executor = stack.enter_context(ProcessPoolExecutor(jobs)) if jobs else None
        report = check(subject, goal, executor=executor, **settings)
    click.echo(report.to_json() if as_json else f"{report}\n", nl=False)
    if junit:
        report.to_junit(junit)
    if html:
        report.to_html(html)
    if plot:
        with saved_figure(plot, 6.4, 4.2) as figure:
            report.plot(figure.subplots())
    if write_baseline:
        report.to_baseline(write_baseline)
    if not report.passed:
        raise click.exceptions.Exit(_FAILED)
