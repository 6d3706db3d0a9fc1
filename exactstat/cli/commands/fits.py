"""The fitted mixing laws in `exactstat waiting`: their tests, forecasts and plots."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path

from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.tree.value import Value
from exactstat.cli.output import Cell, Grid, Note
from exactstat.cli.plots import saved_figure
from exactstat.mnb.fits import NPMLE, BetaFit, Fit, observed_and_expected, plots
from exactstat.mnb.inference.groups import Comparison
from exactstat.mnb.inference.results import (
    SIGNIFICANCE,
    STRONG_SIGNIFICANCE,
    GoodnessOfFit,
    pvalue_text,
)
from exactstat.mnb.waiting import WaitingTimes

_TEST_COLUMNS = {"statistic": "chi-squared", "df": "df", "pvalue": "p-value"}


class Fits:
    """The Beta fit of a sample and, if its r is a known whole number, its NPMLE."""

    def __init__(self, sample: WaitingTimes) -> None:
        self.best: NPMLE | None = sample.npmle() if isinstance(sample.r, int) else None
        self.beta: BetaFit = sample.fit_beta()
        self.all: list[Fit] = [self.best, self.beta] if self.best else [self.beta]
        self.tests: list[GoodnessOfFit] = [fit.goodness_of_fit() for fit in self.all]
        self.model_in_doubt = bool(self.best) and self.tests[0].pvalue < SIGNIFICANCE

    def verdict(self) -> Note:
        """That of the widest family that is in doubt, with what follows from it."""
        widest, beta = self.tests[0], self.tests[-1]
        if widest.pvalue < SIGNIFICANCE:
            model = (
                " In a mixture, each subject's chance of success stays the same from trial to "
                "trial, however it varies between subjects."
            )
            return Note(widest.verdict + model * bool(self.best) + _advice(widest, "the estimates"))
        if beta.pvalue < SIGNIFICANCE:
            other = f" Another mixing law may fit ({pvalue_text(widest.pvalue)})." * bool(widest.df)
            return Note(beta.verdict + other + _advice(beta, "the Beta fit"))
        return Note(beta.verdict)

    def described(self) -> Iterator[Note | Grid]:
        yield self.verdict()
        yield Grid(
            "goodness_of_fit",
            "Goodness of fit",
            {"fit": "fit", **_TEST_COLUMNS},
            [
                (fit.name, *_test_cells(*test[:3]))
                for fit, test in zip(self.all, self.tests, strict=True)
            ],
        )
        if self.best:
            yield _atoms(self.best)
        yield from _beta(self.beta)
        yield self._likelihoods()
        names = {"npmle": "NPMLE", "beta": "Beta fit"} if self.best else {"beta": "Beta fit"}
        yield Grid(
            "counts",
            "Observed and expected counts",
            {self.beta.count: self.beta.count, "observed": "observed", **names},
            [(row.label, row.observed, *row.expected) for row in observed_and_expected(self.all)],
        )

    def _likelihoods(self) -> Grid:
        best, beta = self.best, self.beta
        columns = {"fit": "fit", "mean": "mean chance", "loglik": "log-likelihood"}
        rows: list[list[Cell]] = [[fit.name, fit.mixing.moment(1), fit.loglik] for fit in self.all]
        if best:
            columns |= {"behind": "behind NPMLE", "gap": "proven gap"}
            rows[0] += [None, best.gap]
            rows[1] += [float(best.loglik) - float(beta.loglik), None]
        return Grid("fits", "The two fits" if best else "The fit", columns, rows)

    def forecasts(self, ys: Sequence[int], level: mpq) -> Iterator[Note | Grid]:
        found = [fit.forecast(ys, level) for fit in self.all]
        yield Grid(
            "forecasts",
            f"Still waiting after y {self.beta.count}, with {float(100 * level):g}% intervals",
            {"y": "y", "fit": "fit", "estimate": "P(Y > y)", "low": "low", "high": "high"},
            [
                (y, fit.name, *own[i])
                for i, y in enumerate(ys)
                for fit, own in zip(self.all, found, strict=True)
            ],
        )
        if max(ys) > (last := self.beta._data.values[-1]):
            wider = " The NPMLE's allows for every mixing law." * bool(self.best)
            yield Note(
                f"Past {last}, where the data end, the Beta fit's interval trusts its shape."
                + wider
            )

    def posteriors(self, ys: Sequence[int]) -> Grid:
        outcomes = {"ended at y": True, "still waiting": False}
        return Grid(
            "posteriors",
            f"One subject's chance of success after y {self.beta.count}, if the fit is the truth",
            {"y": "y", "outcome": "wait", "fit": "fit", "mean": "mean", "std": "std. dev."},
            [
                (y, outcome, fit.name, *_posterior(fit, y, event))
                for y in ys
                for outcome, event in outcomes.items()
                for fit in self.all
            ],
        )


def _test_cells(statistic: float, df: int, pvalue: float) -> list[Cell]:
    """What was not tested stays blank."""
    return [statistic, df, pvalue] if df else [None, None, None if math.isnan(pvalue) else pvalue]


def _advice(test: GoodnessOfFit, what: str) -> str:
    is_strong = test.pvalue < STRONG_SIGNIFICANCE
    return f" Do not rely on {what} below." if is_strong else f" Read {what} below with care."


def _posterior(fit: Fit, y: int, event: bool) -> tuple[Cell, Cell]:
    """The mean and standard deviation, or blanks for a wait that the fit makes impossible."""
    try:
        law = fit.distribution.posterior(y, event)
    except DomainError:
        return None, None
    mean = law.moment(1)
    return mean, (law.moment(2) - mean * mean).sqrt()


def _atoms(fit: NPMLE) -> Grid:
    atoms = zip(fit.mixing.atoms, fit.mixing.weights, strict=True)
    return Grid(
        "npmle",
        "Best of all mixing laws (NPMLE)",
        {"atom": "chance of success", "weight": "share of subjects"},
        [(Value(atom), Value(weight)) for atom, weight in atoms],
    )


def _beta(fit: BetaFit) -> Iterator[Note | Grid]:
    if fit.note:
        yield Note(f"{fit.note} Below, that limit stands for the Beta fit.")
    if estimates := fit._estimates():
        yield Grid(
            "beta",
            "Best negative binomial" if fit.note else "Best Beta mixing law",
            {"shape": "shape", "estimate": "estimate", "stderr": "std. error"},
            [(name, Value(x), error) for name, x, error in estimates],
        )
    if not fit.note:
        names = [name for name, _, _ in estimates]
        yield Grid(
            "covariance",
            "Covariance of the estimates",
            {"shape": "shape", **{name: name for name in names}},
            [
                (name, *row[: len(names)])
                for name, row in zip(names, fit.cov.tolist(), strict=False)
            ],
        )
        if fit._r_is_estimated:
            yield Note("The counts have the same law with r and beta exchanged. r is the smaller.")


def compared(comparison: Comparison, *, by_fits: bool) -> Iterator[Note | Grid]:
    yield Note(comparison.verdict)
    yield Grid(
        "group_events",
        "Events in each group, and those expected if the groups were alike",
        {"group": "group", "observed": "observed", "expected": "expected"},
        [(str(label), n, comparison.expected[label]) for label, n in comparison.observed.items()],
    )
    tests = [("log-rank", *_test_cells(comparison.statistic, comparison.df, comparison.pvalue))]
    if by_fits:
        tests.append(("one Beta law for all", *_test_cells(*comparison.likelihood_ratio)))
    yield Grid("comparison", "Are the groups alike?", {"test": "test", **_TEST_COLUMNS}, tests)


def plot_fits(fitted: Mapping[str, Fits], path: Path, until: int | None, level: mpq) -> None:
    """The data against the fits, and the mixing laws. Groups share both Axes."""
    groups: dict[Hashable, list[Fit]] = {label: fits.all for label, fits in fitted.items()}
    with saved_figure(path, 11, 4.4) as figure:
        left, right = figure.subplots(1, 2, width_ratios=[3, 2])
        if len(groups) > 1:
            plots.plot_groups(groups, left, until, level)
            plots.plot_groups_mixing(groups, right)
        else:
            for fit in next(iter(groups.values())):
                fit.plot(left, until, level)
                fit.plot_mixing(right)
