"""`exactstat mnb`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import exactstat as xs
from exactstat.arith.limits import check_limit
from exactstat.arith.reading.domains import read_int
from exactstat.cli.letters import Named, as_formula, echo_formulas, has_letters, with_letters
from exactstat.cli.output import Block, Cell, Grid, Note, Style, rendered, styled
from exactstat.cli.plots import plot_option, saved_figure
from exactstat.distributions.mixing.law import MixingLaw
from exactstat.mnb.distribution import COUNTS

_COST_OF_A_ROW, _COST_OF_A_FORMULA = 10, 10_000
_DEFAULT_ROWS = 10
_DEFAULT_LEVELS = ("0.05", "0.25", "0.5", "0.75", "0.95")


def _law(beta: Sequence[str] | None, p: str | None, atoms: Sequence[Sequence[str]]) -> MixingLaw:
    if [beta is not None, p is not None, bool(atoms)].count(True) != 1:
        raise click.UsageError("give the mixing law with one of --beta, --p and --atom")
    if beta is not None:
        return xs.Beta(*map(with_letters, beta))
    if p is not None:
        return xs.PointMass(with_letters(p))
    return xs.Discrete([tuple(map(with_letters, atom)) for atom in atoms])


def _positions(words: Sequence[str]) -> list[int]:
    positions: list[int] = []
    for word in words:
        start, dots, stop = word.partition("..")
        first, last = read_int("--at", start), read_int("--at", stop if dots else start)
        if last < first:
            raise click.UsageError(f"--at {word} must run upward, as in 1..20")
        check_limit("entries", _COST_OF_A_ROW * (len(positions) + last - first + 1), "this table")
        positions += range(first, last + 1)
    return positions


def _probabilities(d: xs.MNB, ys: list[int], logarithms: bool) -> Grid:
    prefix = "log" if logarithms else ""
    events = {"pmf": "P(Y = y)", "cdf": "P(Y <= y)", "sf": "P(Y > y)"}
    columns = {prefix + name: f"{prefix} {event}".strip() for name, event in events.items()}
    tables = [getattr(d, name)(ys) for name in columns]
    rows = list(zip(ys, *tables, strict=True))
    return Grid("probabilities", "Probabilities", {"y": "y", **columns}, rows)


def _moments(d: xs.MNB) -> Grid:
    columns = {"mean": "mean", "var": "variance", "std": "std. deviation"}
    if d.var():
        columns |= {"skewness": "skewness", "kurtosis": "excess kurtosis"}
    return Grid("moments", "Moments", columns, [[getattr(d, name)() for name in columns]])


def _quantiles(d: xs.MNB, levels: Sequence[str]) -> Grid:
    ys: list[Cell] = [int(y.rational()) if y.is_finite else float(y) for y in d.ppf(levels)]
    columns = {"q": "q", "y": "least y with P(Y <= y) >= q"}
    return Grid("quantiles", "QuantileSearch", columns, list(zip(levels, ys, strict=True)))


def _formulas(d: xs.MNB, at: Sequence[str], logarithms: bool) -> list[Named]:
    """The pmf at each place. With no place, the mean, the variance, and the pmf at a letter."""
    results = []
    if not at:
        results += [Named("mean", "E[Y]", r"\mathrm{E}[Y]", d.mean())]
        results += [Named("var", "Var(Y)", r"\mathrm{Var}(Y)", d.var())]
        taken = set(re.findall(r"\w+", repr(d)))
        at = [next(y for y in (f"y{i or ''}" for i in range(len(taken) + 1)) if y not in taken)]
    places: list[Any] = []
    for word in at:
        places += [with_letters(word)] if has_letters(word) else _positions([word])
    check_limit("entries", _COST_OF_A_FORMULA * len(places), "this list of formulas")
    method, text, tex = ("logpmf", "log ", r"\log ") if logarithms else ("pmf", "", "")
    for y in map(as_formula, places):
        name = f"{tex}P(Y = {xs.latex(y)})"
        formula = getattr(d, method)(y)
        results.append(Named(f"{method}({y})", f"{text}P(Y = {y})", name, formula))
    return results


@click.command(short_help="Probabilities, moments and quantiles of an MNB law.")
@click.option("-r", "--r", default="1", metavar="R", help="Successes waited for [1].")
@click.option("--beta", nargs=2, metavar="ALPHA BETA", help="A Beta mixing law.")
@click.option("--p", metavar="P", help="One fixed chance: the negative binomial.")
@click.option("--atom", nargs=2, multiple=True, metavar="P WEIGHT", help="An atom; repeat it.")
@click.option(
    "--count", type=click.Choice(COUNTS), default="trials", help="What Y counts [trials]."
)
@click.option(
    "--at", multiple=True, metavar="Y", help="A value, or a range such as 1..20; repeat it."
)
@click.option("--quantile", multiple=True, metavar="Q", help="A level; repeat it.")
@click.option("--log", is_flag=True, help="Print the logarithms of the probabilities.")
@plot_option
@styled(default_digits=10)
def mnb(
    r: str,
    beta: tuple[str, str] | None,
    p: str | None,
    atom: tuple[tuple[str, str], ...],
    count: str,
    at: tuple[str, ...],
    quantile: tuple[str, ...],
    log: bool,
    plot: Path | None,
    style: Style,
) -> None:
    """The trials Y up to the r-th success, when the chance of success has a mixing law.

    With neither --at nor --quantile, it prints the moments, the first ten probabilities and five
    quantiles. With letters for parameters or for --at, it prints formulas.

    \b
    exactstat mnb -r 3 --beta 2 3
    exactstat mnb -r 5/2 --p 0.1 --count failures --at 1e12 --log
    exactstat mnb --atom 0.2 2 --atom 0.6 1 --quantile 0.999 --plot law.png
    exactstat mnb -r r --beta alpha beta
    """
    d = xs.MNB(with_letters(r), _law(beta, p, atom), count)
    if d._symbolic or any(map(has_letters, at)):
        if quantile or plot:
            raise click.UsageError("--quantile and --plot need numbers, not letters")
        echo_formulas(_formulas(d, at, log), style)
        return
    overview = not (at or quantile)
    blocks: list[Block] = [Note(f"Y counts the {count} of {d!r}.")]
    if overview:
        first = int(d._least)
        blocks += [_moments(d), _probabilities(d, list(range(first, first + _DEFAULT_ROWS)), log)]
    if at:
        blocks.append(_probabilities(d, _positions(at), log))
    if quantile or overview:
        blocks.append(_quantiles(d, quantile or _DEFAULT_LEVELS))
    text = rendered(blocks, style)
    if plot:
        with saved_figure(plot, 6.4, 4) as figure:
            d.plot(figure.subplots())
    click.echo(text)
