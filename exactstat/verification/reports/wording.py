"""Findings in words: the summary for a terminal, and JUnit XML."""

from __future__ import annotations

import math
import textwrap
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gmpy2 import mpq

from exactstat.arith.tree.functions import Real
from exactstat.arith.tree.value import Value
from exactstat.verification.cases import as_passed, entries
from exactstat.verification.diagnosis import Cause
from exactstat.verification.diagnosis.conditioning import is_exact
from exactstat.verification.judging import IN_FULL, STATUSES, Result, not_skipped
from exactstat.verification.reports.findings import Findings, measured
from exactstat.verification.reports.maps import failure_map
from exactstat.verification.running.numerals import decimal
from exactstat.verification.running.tolerance import read_tolerance
from exactstat.verification.target import signature

NO_CAUSE = "No known cause fits the evidence."
_WIDTH, _BANDS = 100, 5
# A few hard cases of the user's own may all raise in code that is called rightly.
_ENOUGH_CALLS = 20


def printable(text: str) -> str:
    """Text from the code under test sends no codes to a terminal, and breaks no XML."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def in_full(result: Result) -> str:
    """The digits of an answer that is past the range of doubles. For any other, it is empty."""
    return result.note.partition(IN_FULL)[2].partition(",")[0]


def error_size(findings: Findings, result: Result, digits: int = 2) -> str:
    """The error in the run's measure. Past the doubles, it is worked out again from the texts."""
    in_ulps = findings.ulps is not None
    size: Real | float = result.ulps if in_ulps else result.error
    if size == math.inf and result.status == "inaccurate":
        with suppress(ValueError):  # an infinite answer or truth
            answer = decimal(in_full(result) or repr(result.answer))
            truth = decimal(result.reference)
            size = read_tolerance(None, None, findings.dtype).errors(answer, truth)[in_ulps]
            size = Value(size) * (1 + mpq(1, 3**50))  # or 1.25e+9000 - 1 looks like a tie
    return format(size if isinstance(size, float) else Value(size), f".{digits}g")


def error_text(findings: Findings, result: Result) -> str:
    """Empty, where the error is infinite."""
    size = error_size(findings, result, 2 if findings.ulps is None else 3)
    text = f"relative error {size}" if findings.ulps is None else f"{size} ulps"
    return "" if size == "inf" else text


def _is_unrounded(result: Result) -> bool:
    """Whether the condition number is 0 only because it leaves out whole arguments."""
    return result.condition == 0 and all(
        [is_exact(x) for y in result.arguments for x in entries(y)]
    )


def condition_text(result: Result) -> str:
    if result.condition == 0:
        return "exact arguments" if _is_unrounded(result) else "about 0"
    return "" if result.condition is None else f"{result.condition:.2g}"


def line(findings: Findings, result: Result) -> str:
    """One case, in a form to paste into a bug report."""
    arguments = ", ".join(map(repr, as_passed(result.arguments)))
    call = f"{findings.implementation}({arguments})"
    entry = "" if result.entry is None else f"[{result.entry}]"
    if result.status == "skipped":
        return printable(f"{call} was skipped: {result.note}")
    if result.status == "raised":
        got = f"fails with {result.note!r}"
        return printable(f"{call} {got}; the true value{entry} is {result.reference}")
    condition = f"condition number {condition_text(result)}" * result._is_ill_conditioned
    remarks = [error_text(findings, result), condition, result.note]
    aside = f" ({', '.join(filter(None, remarks))})" if any(remarks) else ""
    truth = f"the true value is {result.reference}"
    return printable(f"{call}{entry} gives {result.answer!r}; {truth}{aside}")


def headline(findings: Findings) -> str:
    verdict = "PASSED" if findings.passed else "FAILED"
    target = signature(findings.target, findings.arguments)
    manner = findings.tolerance + ", on arrays" * findings.vectorized
    return printable(f"{verdict}: {findings.implementation} as {target}, at {manner}")


def tally(findings: Findings) -> str:
    counts = findings.counts
    parts = [f"{counts[x]:,} {'NaN' if x == 'nan' else x}" for x in STATUSES if counts[x]]
    total = findings.checked + counts["skipped"]
    text = f"{total:,} case{'s' * (total != 1)}{': ' * bool(parts)}{', '.join(parts)}."
    if counts["known"] or counts["fixed"]:
        text += (
            f" Against the baseline: {findings.failed:,} new, {counts['known']:,} known, "
            f"{counts['fixed']:,} fixed."
        )
    return text


def problems(findings: Findings) -> list[str]:
    return list(map(printable, findings.problems)) + ["No case was checked."] * (
        not findings.checked
    )


def cause_text(cause: Cause) -> str:
    return f"{cause.text} Evidence: {len(cause.cases):,} case{'s' * (len(cause.cases) > 1)}."


def highlights(findings: Findings) -> Iterator[tuple[str, Result]]:
    skipped = next((x for x in findings.results if x.status == "skipped"), None)
    worst = findings.worst
    if worst and not worst.failed and not measured([worst]):
        worst = None
    for label, result in (
        ("Simplest", findings.smallest),
        ("Worst" if worst and worst.failed else "Worst pass", worst),
        ("Found by search", findings.found),
        ("First skipped", skipped),
    ):
        if result and not result.known and not (result is worst and result == findings.smallest):
            yield label, result


def by_kind(findings: Findings) -> list[tuple[str, int, int]]:
    """Each kind, with its failures and its checked cases, among the results that were kept."""
    checked = Counter(x.kind for x in not_skipped(findings.results))
    failed = Counter(x.kind for x in findings.failures)
    return [(kind, failed[kind], total) for kind, total in checked.items()]


def confirmation(findings: Findings) -> str:
    """Empty, where no failure has a reference."""
    if not (failures := measured(findings.failures)):
        return ""
    if not findings.has_second_route:
        return "The target has no second route, so its reference rests on one algorithm."
    if not (confirmed := sum(x.confirmed for x in failures)):
        return (
            "No second route confirms the reference at these failures: it rests on one algorithm."
        )
    kept = " kept" * (len(findings.failures) < findings.failed)
    share = f"{confirmed:,} of {len(failures):,} failures{kept}"
    return f"A second route confirms the reference at {share}."


def conditioning(findings: Findings) -> str:
    """Whether the problem or the algorithm is at fault. It is empty if that is beside the point."""
    rated = [x for x in findings.failures if x.condition is not None]
    if not rated or any([x.family in ("convention", "erratum") for x in findings.causes]):
        return ""

    def told(results: list[Result]) -> tuple[str, str]:
        case = max(results, key=lambda x: (x.ulps < math.inf, x.ulps / max(x.condition or 1, 1)))
        count = f"{len(results):,} failure{'s' * (len(results) > 1)}"
        error = f"{case.ulps:.2g} ulps" if case.ulps < math.inf else "no right digit"
        at = "" if _is_unrounded(case) else "a condition number of "
        return count, f"{error} at {at}{condition_text(case)}"

    sentences = []
    if unstable := [x for x in rated if not x._is_ill_conditioned]:
        text = "The algorithm is at fault in {}: rounding the arguments would do far less ({})."
        sentences.append(text.format(*told(unstable)))
    if inherent := [x for x in rated if x._is_ill_conditioned]:
        text = "The problem is ill-conditioned at {}: rounding the arguments would do as much ({})."
        sentences.append(text.format(*told(inherent)))
    if unrated := findings.failed - len(rated):
        sentences.append(f"No condition number was found for {unrated:,} more.")
    return " ".join(sentences)


def remarks(findings: Findings) -> list[str]:
    """What follows the causes."""
    if not findings.causes and findings.counts["raised"] == findings.checked >= _ENOUGH_CALLS:
        # The call is more likely wrong than the numerics.
        given = f"({', '.join(findings.arguments)}){' as arrays' * findings.vectorized}"
        return [f"No call gave an answer. Check that the code takes {given}, and returns a result."]
    is_explained = findings.causes or all([x._is_ill_conditioned for x in findings.failures])
    texts = ["" if is_explained else NO_CAUSE, conditioning(findings), confirmation(findings)]
    return list(filter(None, texts))


def _map_lines(findings: Findings) -> list[str]:
    if not (grid := failure_map(findings, _BANDS)):
        return []
    rows = [
        [
            grid.up.label(j),
            *[
                grid.text((i, j)) if grid.failed[i, j] else "." * bool(grid.checked[i, j])
                for i in grid.across.bands
            ],
        ]
        for j in reversed(grid.up.bands)
    ]
    rows.append(["", *map(grid.across.label, grid.across.bands)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)).rstrip() for row in rows]
    return [printable(f"{grid.title}, with a dot where all passed:"), *[f"  {x}" for x in lines]]


def summary(findings: Findings) -> str:
    paragraphs = [tally(findings), *[f"Problem: {x}" for x in problems(findings)]]
    if findings.failed:
        paragraphs += [f"Cause, {x.name}: {cause_text(x)}" for x in findings.causes]
        paragraphs += remarks(findings)
        kinds = [f"{kind} {n}/{total}" for kind, n, total in by_kind(findings) if n]
        if len(findings.results) >= findings.checked:
            paragraphs.append(
                f"Failures by kind: {', '.join(kinds[:12])}{', …' * (len(kinds) > 12)}."
            )
    wrapped = [
        textwrap.fill(printable(text), _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        for text in paragraphs
    ]
    cases = [f"{label}:\n  {line(findings, result)}" for label, result in highlights(findings)]
    return "\n".join([headline(findings), *wrapped, *_map_lines(findings), *cases])


def junit(findings: Findings) -> str:
    """A test for each kept case, and one for the run as a whole."""
    root = Element("testsuites")
    name = printable(f"{findings.target}: {findings.implementation}")
    suite = SubElement(root, "testsuite", name=name)

    def add(name: str, outcome: str | None, message: str) -> None:
        case = SubElement(suite, "testcase", classname=f"exactstat.{findings.target}", name=name)
        if outcome:
            SubElement(case, outcome, message=message).text = message

    add("the run", "error" if problems(findings) else None, " ".join(problems(findings)))
    outcomes = {"ok": None, "skipped": "skipped", "raised": "error"}
    for result in findings.results:
        outcome = "skipped" if result.known else outcomes.get(result.status, "failure")
        add(result.id, outcome, "known failure: " * result.known + line(findings, result))
    suite.set("tests", str(len(suite)))
    for total, tag in ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
        suite.set(total, str(len(suite.findall(f"testcase/{tag}"))))
    SubElement(suite, "system-out").text = summary(findings)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'
