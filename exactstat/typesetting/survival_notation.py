"""The restricted Dirichlet law and its fit, in Oh's notation."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from exactstat.arith.tree.value import Value
from exactstat.beta.orders import Order
from exactstat.survival.dirichlet import RestrictedDirichlet
from exactstat.survival.fit import SurvivalFit
from exactstat.survival.times import as_text
from exactstat.typesetting.cells import label_latex
from exactstat.typesetting.displays import Row
from exactstat.typesetting.grids import array
from exactstat.typesetting.notation import Style, Table, statements, table

KINDS: list[type] = [RestrictedDirichlet, SurvivalFit]


def _listed(entries: Any) -> str:
    return rf"\left({', '.join(entries)}\right)"


def _groups(order: Order) -> Iterator[Row]:
    """The groups by number, so that no label need stand in a subscript, and their order."""
    for i, label in enumerate(order.labels, 1):
        yield Row(rf"\text{{group }} {i}", ":", label_latex(label))
    chains = [" < ".join(str(i + 1) for i in chain) for chain in order.chains()]
    yield Row(r"\text{order}", ":", r", \quad ".join(chains) or r"\text{none}")


@statements.register
def _dirichlet(law: RestrictedDirichlet, style: Style) -> Iterator[Row]:
    p, w, c = map(style.name, "pwc")
    # Those who enter at a cut count against those who are censored there.
    lost = {
        label: [x - y for x, y in zip(row, law.entered[label], strict=True)]
        for label, row in law.censored.items()
    }
    censored = any(x != 0 for row in lost.values() for x in row)
    density = rf"\prod_{{i, j}} {{{p}}}_{{ij}}^{{{{{w}}}_{{ij}} - 1}}"
    if censored:
        density += rf" \Bigl(\sum_{{l > j}} {{{p}}}_{{il}}\Bigr)^{{{{{c}}}_{{ij}}}}"
    yield Row(f"f({p})", r"\propto", rf"{density} \quad \text{{where the order holds}}")
    yield from _groups(law._order)
    for letter, rows in [(w, law.weights), *[(c, lost)] * censored]:
        for i, row in enumerate(rows.values(), 1):
            yield Row(f"{{{letter}}}_{{{i}}}", style.equals, _listed(map(style.number, row)))


@table.register
def _weights(law: RestrictedDirichlet, style: Style) -> Table:
    cells = enumerate(zip(*law.weights.values(), strict=True), 1)
    rows = [[str(j), *map(style.number, cell)] for j, cell in cells]
    return [r"\text{Cell}", *map(label_latex, law.labels)], rows


def _time(t: Any, style: Style) -> str:
    """A time as it was typed, where that is a decimal."""
    text = as_text(t)
    exact = text.replace(".", "").isdigit() and Value(text) == t
    return text if exact else style.number(t)


@table.register
def _curves(fit: SurvivalFit, style: Style) -> Table:
    style = style.for_estimates()
    columns = [map(style.number, fit.survival(label, fit.times)) for label in fit.labels]
    rows = [[_time(t, style), *row] for t, *row in zip(fit.times, *columns, strict=True)]
    return [style.name("t"), *map(label_latex, fit.labels)], rows


@statements.register
def _fit(fit: SurvivalFit, style: Style) -> Iterator[Row]:
    style = style.for_estimates()
    order = fit._model.sample.order
    yield from _groups(order)
    (t, *_), rows = _curves(fit, style)
    curves = [rf"\hat{{{style.name('S')}}}_{{{i + 1}}}({t})" for i in range(len(fit.labels))]
    if whole := array([[t, *curves], *rows], room=240):
        yield Row("", "", [whole])
    else:
        times, *columns = zip(*rows, strict=True)
        yield Row(t, "=", _listed(times))
        for curve, column in zip(curves, columns, strict=True):
            yield Row(curve, style.equals, _listed(column))
    for (i, j), link in zip(order.covers, fit.evidence(), strict=True):
        yield Row(f"{i + 1} < {j + 1}", ":", rf"\text{{{link.verdict}}}")
    if fit._model.has_given_cuts and order.covers:
        yield Row(r"\text{Bayes factor}", style.equals, style.number(fit.bayes_factor()))
