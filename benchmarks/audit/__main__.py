"""python -m benchmarks.audit: run the audit, and print or write the tables of docs/audit.md."""

import math
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import click

from benchmarks.audit import faults, page
from benchmarks.audit.libraries import LIBRARIES
from benchmarks.audit.running import Arb, outcomes


def _number(text):
    """NaN for an error."""
    try:
        return float.fromhex(text) if "0x" in text else float(text)
    except ValueError:
        return math.nan


def reproduced(library, folder, arb):
    """Each reproducer must give what the library gives at its case, and Arb must refute that."""
    known = faults.faults(library)
    printed = library.evaluate([x.reproducer for x in known], folder)
    with closing(library.start(folder)) as server:
        served = [server.ask(*x.call()) for x in known]
    for fault, answer, again in zip(known, printed, served, strict=True):
        numbers = _number(answer), _number(again)
        assert math.isclose(*numbers, rel_tol=1e-14) or all(map(math.isnan, numbers)), fault
        result = faults.judged(library, fault, again if answer == "an error" else answer)
        assert arb.confirms(library, *fault.call(), result.reference), fault
        yield fault, answer, result


def audited(library, folder, arb):
    audit = page.Audit(library, outcomes(library, folder), list(reproduced(library, folder, arb)))
    for check in audit.outcomes:
        for x, _ in audit.failures([check]):
            x["confirmed"] = arb.confirms(library, check, x["arguments"], x["reference"])
    return audit


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([x.name for x in LIBRARIES]))
@click.option("--page", "path", type=click.Path(exists=True, path_type=Path), help="Rewrite it.")
@click.option("--keep", type=click.Path(path_type=Path), help="A folder for results, to resume.")
def main(names, path, keep):
    """Audit the named libraries, or all. The status is 1 if a failure has no listed fault."""
    if path and names:
        raise click.UsageError("The page needs all the libraries.")
    with tempfile.TemporaryDirectory() as scratch:
        (folder := (keep or Path(scratch)).resolve()).mkdir(parents=True, exist_ok=True)
        with closing(Arb(folder)) as arb:
            audits = [audited(x, folder, arb) for x in LIBRARIES if x.name in names or not names]
    if path:
        preface = path.read_text("utf-8").partition(page.MARK)[0]
        path.write_text(f"{preface}{page.MARK}\n\n{page.text(audits)}", "utf-8")
    else:
        click.echo(page.text(audits))
    unlisted = [
        f"No listed fault covers {audit.library.name}'s {check} at {failure['arguments']}."
        for audit in audits
        for check in audit.outcomes
        for failure, fault in audit.failures([check])
        if fault is None
    ]
    sys.exit("\n".join(unlisted) or 0)


if __name__ == "__main__":
    main()
