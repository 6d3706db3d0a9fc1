"""Findings as one HTML page, which has no script and loads nothing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, partial
from html import escape

from exactstat.verification.cases import Argument, cell_text
from exactstat.verification.judging import Result, not_skipped
from exactstat.verification.reports import wording
from exactstat.verification.reports.charts import (
    COLOURS,
    MAP_BANDS,
    STABLE,
    chart,
    condition_chart,
    shade,
)
from exactstat.verification.reports.findings import Findings, measured
from exactstat.verification.reports.maps import Map, failure_map
from exactstat.verification.reports.svg import svg

_WORST_SHOWN = 25
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 72rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.3rem; border-left: 6px solid #d1495b; padding-left: .7rem }
h1.passed { border-color: #2e8b57 }
h2 { font-size: 1.1rem; margin-top: 2rem }
pre { background: #f4f4f4; padding: .6rem; margin: .2rem 0 .8rem; white-space: pre-wrap }
.table { overflow-x: auto }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .2rem .6rem; border-bottom: 1px solid #ddd;
         overflow-wrap: normal; vertical-align: top }
td > span { white-space: nowrap }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(27rem, 100%), 1fr)) }
svg text { font-size: 12px; fill: #444 }
circle { opacity: .7 }
.grid { stroke: #e4e4e4 } .axis { stroke: #666 } .limit { stroke: #666; stroke-dasharray: 5 4 }
.stable { stroke: #2e8b57; stroke-width: 1.5; fill: none }
.map td, .map th { text-align: center; border: 1px solid #fff; white-space: nowrap }
"""


def _tag(name: str, text: object) -> str:
    return f"<{name}>{escape(wording.printable(str(text)))}</{name}>"


def _cell(content: object) -> str:
    """A number must not break at the minus sign of its exponent."""
    return _tag("td", content) if " " in str(content) else f"<td>{_tag('span', content)}</td>"


def _argument_text(x: Argument) -> str:
    short = f"{x:g}" if isinstance(x, float) else ""
    return short if short and float(short) == x else cell_text(x)


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["".join(_tag("th", x) for x in headings)]
    lines += ["".join(map(_cell, row)) for row in rows]
    return f'<div class="table"><table>{"".join(f"<tr>{x}</tr>" for x in lines)}</table></div>'


def _row(findings: Findings, result: Result) -> list[object]:
    status = f"{result.status}{', known' * result.known}"
    answer = result.note if result.answer is None else wording.in_full(result) or result.answer
    return [
        result.id,
        *map(_argument_text, result.arguments),
        status,
        answer,
        result.reference,
        wording.error_size(findings, result) if result.status in ("ok", "inaccurate") else "",
        wording.condition_text(result),
    ]


def _map(grid: Map) -> str:
    across, up = grid.across, grid.up

    def cell(i: int, j: int) -> str:
        return f'<td style="background:{shade(grid, (i, j))}">{grid.text((i, j))}</td>'

    rows = [
        _tag("th", f"{up.name} {up.label(j)}") + "".join(cell(i, j) for i in across.bands)
        for j in reversed(up.bands)
    ]
    rows.append("".join(_tag("th", x) for x in (across.name, *map(across.label, across.bands))))
    lines = "".join(f"<tr>{x}</tr>" for x in rows)
    return f'{_tag("p", f"{grid.title}.")}<div class="table map"><table>{lines}</table></div>'


def _plots(findings: Findings) -> Iterable[str]:
    title = cache(partial(wording.line, findings))
    keys = [f'<span style="color:{colour}">●</span> {group}' for group, colour in COLOURS.items()]
    keys.append("Dashes mark the tolerance. Errors are clipped at both ends.")
    yield _tag("h2", "Error across each argument")
    yield f"<p>{' &emsp; '.join(keys)}</p>"
    plots = [svg(chart(findings, i), title) for i in range(len(findings.arguments))]
    yield f'<div class="plots">{"".join(plots)}</div>'
    if data := condition_chart(findings):
        yield _tag("h2", "Error against the condition number")
        yield _tag("p", f"The green line is {STABLE}. Above it, the algorithm is at fault.")
        yield f'<div class="plots">{svg(data, title)}</div>'


def _body(findings: Findings) -> Iterable[str]:
    verdict = "passed" if findings.passed else "failed"
    yield f'<h1 class="{verdict}">{escape(wording.headline(findings))}</h1>'
    yield _tag("p", wording.tally(findings))
    yield from (_tag("p", f"Problem: {x}") for x in wording.problems(findings))
    if findings.failed:
        yield _tag("h2", "Diagnosis")
        for cause in findings.causes:
            name = _tag("strong", f"{cause.name} ({cause.family}).")
            yield f"<p>{name} {_tag('span', wording.cause_text(cause))}</p>"
        yield from (_tag("p", x) for x in wording.remarks(findings))
    for label, result in wording.highlights(findings):
        yield _tag("div", label) + _tag("pre", wording.line(findings, result))
    if not findings.checked:
        return
    if grid := failure_map(findings, MAP_BANDS):
        yield _tag("h2", "Where it fails") + _map(grid)
    if measured(findings.results):
        yield from _plots(findings)
    yield _tag("h2", "The worst cases")
    checked = not_skipped(findings.results)
    worst = sorted(checked, key=lambda x: x._severity, reverse=True)[:_WORST_SHOWN]
    measure = "error" if findings.ulps is None else "ulps"
    headings = ["case", *findings.arguments, "status", "answer", "true value", measure, "condition"]
    yield _table(headings, [_row(findings, x) for x in worst])
    kept = len(checked) < findings.checked
    yield _tag("h2", "By kind" + f", among the {len(checked):,} cases kept" * kept)
    yield _table(["kind", "failed", "checked"], wording.by_kind(findings))


def page(findings: Findings) -> str:
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    head = [
        '<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        _tag("title", wording.headline(findings)),
        f"<style>{_STYLE}</style>",
    ]
    parts = ["<!DOCTYPE html>", '<html lang="en"><head>', *head, "</head><body>", *_body(findings)]
    return "\n".join([*parts, "</body></html>\n"])
