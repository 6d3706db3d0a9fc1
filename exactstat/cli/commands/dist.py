"""`exactstat dist`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

import exactstat as xs
from exactstat.arith.limits import check_limit
from exactstat.arith.reading.arguments import read_real
from exactstat.arith.reading.domains import read_int
from exactstat.arith.reading.numbers import read_text
from exactstat.cli.output import Block, Cell, Command, Grid, Note, Style, rendered, styled, together
from exactstat.cli.plots import plot_option, saved_figure

_COST_OF_A_ROW = 10
_DEFAULT_LEVELS = ("0.001", "0.025", "0.25", "0.5", "0.75", "0.975", "0.999")


class _Family(NamedTuple):
    """How to build it, the names of its parameters, and how many of the last may be left out."""

    build: Callable[..., Any]
    parameters: str
    optional: int = 0


_FAMILIES = {
    "beta": _Family(xs.Beta, "ALPHA BETA"),
    "gamma": _Family(xs.Gamma, "SHAPE RATE", 1),
    "chi2": _Family(xs.ChiSquared, "DF"),
    "norm": _Family(xs.Normal, "MEAN SD", 2),
    "t": _Family(xs.StudentT, "DF"),
    "f": _Family(xs.FisherF, "DF1 DF2"),
    "binom": _Family(xs.Binomial, "N P"),
    "betabinom": _Family(lambda n, *shapes: xs.Binomial(n, xs.Beta(*shapes)), "N ALPHA BETA"),
    "nbinom": _Family(xs.NegativeBinomial, "R P"),
    "nb2": _Family(lambda mean, r: xs.NegativeBinomial(r, mean=mean), "MEAN R"),
    "nb_logit": _Family(lambda r, logit: xs.NegativeBinomial(r, logit=logit), "R LOGIT"),
    "poisson": _Family(xs.Poisson, "MEAN"),
    "hypergeom": _Family(xs.Hypergeometric, "TOTAL MARKED DRAWN"),
}
# The names of the classes serve too.
_SPELLED_OUT = {
    "chisquared": "chi2",
    "normal": "norm",
    "studentt": "t",
    "fisherf": "f",
    "binomial": "binom",
    "betabinomial": "betabinom",
    "negativebinomial": "nbinom",
    "nblogit": "nb_logit",
    "hypergeometric": "hypergeom",
}
_HEADINGS = {
    "pdf": "density",
    "pmf": "P(X = x)",
    "cdf": "P(X <= x)",
    "sf": "P(X > x)",
    "ppf": "least x with P(X <= x) >= q",
    "isf": "least x with P(X > x) <= q",
}
_SUMMARIES = {
    "mean": "mean",
    "var": "variance",
    "std": "std. deviation",
    "skewness": "skewness",
    "kurtosis": "excess kurtosis",
}


def _usage(name: str) -> str:
    _, parameters, optional = _FAMILIES[name]
    words = parameters.split()
    cut = len(words) - optional
    return " ".join([name, *words[:cut], *[f"[{word}]" for word in words[cut:]]])


def _law(word: str, given: Sequence[str]) -> Any:
    key = word.lower().replace("-", "").replace("_", "")
    if (name := _SPELLED_OUT.get(key, key)) not in _FAMILIES:
        raise click.UsageError(f"there is no family {word!r}: choose from {', '.join(_FAMILIES)}")
    # Unknown options come here too, so that a parameter may be negative.
    if stray := [x for x in given if x.startswith("-") and read_text(x) is None]:
        raise click.NoSuchOption(stray[0])
    build, parameters, optional = _FAMILIES[name]
    if not 0 <= len(parameters.split()) - len(given) <= optional:
        raise click.UsageError(f"write {_usage(name)}, not {' '.join([word, *given])}")
    return build(*given)


def _points(option: str, words: Sequence[str]) -> list[str]:
    points: list[str] = []
    for word in words:
        start, dots, stop = word.partition("..")
        if not dots:
            read_real(option, word, infinite=True)
            points.append(word)
            continue
        first, last = read_int(option, start, None), read_int(option, stop, None)
        if last < first:
            raise click.UsageError(f"{option} {word} must run upward, as in 1..20")
        check_limit("entries", _COST_OF_A_ROW * (len(points) + last - first + 1), "this table")
        points += map(str, range(first, last + 1))
    return points


def _probabilities(law: Any, method: str, words: Sequence[str], log: bool) -> Grid:
    points = _points(f"--{method}", words)
    if not hasattr(law, method):
        other = "--pmf" if method == "pdf" else "--pdf"
        raise click.UsageError(f"{law!r} has no --{method}: use {other}")
    name, heading = "log" * log + method, "log " * log + _HEADINGS[method]
    rows = list(zip(points, getattr(law, name)(points), strict=True))
    title = "Density" if method == "pdf" else "Probabilities"
    return Grid(name, title, {"x": "x", "value": heading}, rows)


def _quantiles(law: Any, method: str, levels: Sequence[str]) -> Grid:
    found = [getattr(law, method)(level) for level in levels]
    is_whole = hasattr(law, "pmf")
    cells: list[Cell] = [int(x.rational()) if is_whole and x.is_finite else x for x in found]
    rows = list(zip(levels, cells, strict=True))
    return Grid(method, "Quantiles", {"q": "q", "value": _HEADINGS[method]}, rows)


def _or_undefined(moment: Callable[..., xs.Value], *order: int) -> Cell:
    try:
        return moment(*order)
    except xs.DomainError:
        return "undefined"


def _moments(law: Any, summaries: bool, orders: Sequence[str]) -> Iterator[Grid]:
    if summaries:
        row = [_or_undefined(getattr(law, name)) for name in _SUMMARIES]
        yield Grid("moments", "Moments", _SUMMARIES, [row])
    if orders:
        ks = [read_int("--moment", k) for k in _points("--moment", orders)]
        rows = [(k, _or_undefined(law.moment, k)) for k in ks]
        yield Grid("moment", "Raw moments", {"k": "k", "value": "E[X^k]"}, rows)


def _option(method: str) -> Callable[[Command], Command]:
    is_level = method in ("ppf", "isf")
    text = f"The {_HEADINGS[method]}" if is_level or method == "pdf" else _HEADINGS[method]
    return click.option(f"--{method}", multiple=True, metavar="XQ"[is_level], help=f"{text}.")


@click.command(
    short_help="Probabilities, quantiles and moments of a standard family.",
    context_settings={"ignore_unknown_options": True},
    epilog="\b\nThe families:\n" + "\n".join(f"  {_usage(name)}" for name in _FAMILIES),
)
@click.argument("family")
@click.argument("parameters", nargs=-1)
@together(*map(_option, _HEADINGS))
@click.option("--log", is_flag=True, help="Print the logarithms of --pdf, --pmf, --cdf and --sf.")
@click.option("--moments", is_flag=True, help="The mean, variance, skewness and kurtosis.")
@click.option("--moment", multiple=True, metavar="K", help="E[X^k].")
@plot_option
@styled(default_digits=17)
def dist(
    family: str,
    parameters: tuple[str, ...],
    log: bool,
    moments: bool,
    moment: tuple[str, ...],
    plot: Path | None,
    style: Style,
    **asked: tuple[str, ...],
) -> None:
    """A law X of a standard family, whose parameters are read exactly as they are typed.

    Each question may be repeated, and X or K may be a range such as 0..20. With none, it prints the
    moments and some quantiles.

    \b
    exactstat dist gamma 1/2 --sf 1e6
    exactstat dist t 10 --ppf 0.975 --digits 50
    exactstat dist betabinom 10 2 3 --pmf 0..10 --latex
    """
    law = _law(family, parameters)
    if not (moments or moment or any(asked.values())):
        moments, asked["ppf"] = True, _DEFAULT_LEVELS
    if log and not any(asked[method] for method in ("pdf", "pmf", "cdf", "sf")):
        raise click.UsageError("--log needs one of --pdf, --pmf, --cdf and --sf")
    blocks: list[Block] = [Note(f"X has the law {law!r}."), *_moments(law, moments, moment)]
    for method in filter(asked.get, _HEADINGS):
        if method in ("ppf", "isf"):
            blocks.append(_quantiles(law, method, asked[method]))
        else:
            blocks.append(_probabilities(law, method, asked[method], log))
    text = rendered(blocks, style)
    if plot:
        with saved_figure(plot, 6.4, 4) as figure:
            law.plot(figure.subplots())
    click.echo(text)
