"""The size and power of the tests on waiting times, and the coverage of the intervals.

    python -m benchmarks.waiting_calibration [--runs N] [--seed N]

The samples are drawn by NumPy and the true probabilities come from SciPy, not from exactstat.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import click
import numpy as np
from scipy import integrate, stats
from tabulate import tabulate

import exactstat as xs

ALPHA, Z = 0.05, stats.norm.isf(0.025)
NEVER = 10**9


class BetaMixing(NamedTuple):
    alpha: float
    beta: float

    def failures(self, rng, r, n):
        return rng.negative_binomial(r, np.maximum(rng.beta(*self, n), 1e-12))

    def sf(self, r, k):
        law = stats.beta(*self)
        return integrate.quad(lambda q: stats.nbinom.sf(k, r, law.ppf(q)), 0, 1)[0]

    def moment(self, t):
        return stats.beta(*self).moment(t)


class Atoms(NamedTuple):
    atoms: tuple
    weights: tuple = (1,)

    def failures(self, rng, r, n):
        u = rng.choice(self.atoms, n, p=self.weights)
        return np.where(u > 0, rng.negative_binomial(r, np.where(u > 0, u, 1)), NEVER)

    def sf(self, r, k):
        return np.dot(self.weights, [stats.nbinom.sf(k, r, u) if u else 1 for u in self.atoms])

    def moment(self, t):
        return np.dot(self.weights, np.power(self.atoms, t))


class RisingHazard:
    """For r = 1 no mixture gives these waits: their hazard rises from 0.16 to 0.4."""

    def failures(self, rng, r, n):
        return rng.negative_binomial(2, 0.4, n)


class Setting(NamedTuple):
    """Follow-up ends at `last` failures, or for each subject at an even chance of up to that."""

    name: str
    law: object
    n: int
    last: int
    censoring: str = "fixed"
    r: float = 1
    r_is_known: bool = True

    def draw(self, rng):
        k, n = self.law.failures(rng, self.r, self.n), self.n
        ends = {"none": NEVER, "fixed": self.last, "staggered": rng.integers(0, self.last + 1, n)}
        end, r = ends[self.censoring], self.r if self.r_is_known else None
        return xs.WaitingTimes(np.minimum(k, end), r, events=k <= end, count="failures")

    @property
    def is_beta(self):
        """Whether the law is a Beta law, or a limit of them."""
        return isinstance(self.law, BetaMixing) or len(getattr(self.law, "atoms", ())) == 1

    @property
    def label(self):
        return f"{self.name}; n = {self.n}; {self.censoring}"


QUARTER = Atoms((0.25,))
SETTINGS = [
    Setting("Beta(3, 5)", BetaMixing(3, 5), 100, 11),
    Setting("Beta(0.7, 1.2)", BetaMixing(0.7, 1.2), 1000, 6),
    Setting("Beta(0.7, 3.8)", BetaMixing(0.7, 3.8), 300, 11, "staggered"),
    Setting("Beta(2, 60)", BetaMixing(2, 60), 500, 99, "staggered"),
    Setting("Beta(4, 4), r = 3", BetaMixing(4, 4), 300, 15, "staggered", 3),
    Setting("point 0.25", QUARTER, 40, 7),
    Setting("point 0.25", QUARTER, 300, 7, "none"),
    Setting("point 0.25", QUARTER, 10_000, 11, "staggered"),
    Setting("point 0.25, r = 5", QUARTER, 2000, 9, "fixed", 5),
    Setting("point 0.06, r = 1.1 unknown", Atoms((0.06,)), 150, 30, "none", 1.1, False),
    Setting("Beta(4, 9), r = 2.5 unknown", BetaMixing(4, 9), 1000, 20, "fixed", 2.5, False),
    Setting("point 0.001", Atoms((0.001,)), 1000, 19),
    Setting("point 0.2", Atoms((0.2,)), 20, 7, "none"),
    Setting("40% at 0, 60% at 0.25", Atoms((0, 0.25), (0.4, 0.6)), 1000, 11),
    Setting("half at 0.1, half at 0.6", Atoms((0.1, 0.6), (0.5, 0.5)), 1000, 19, "staggered"),
    Setting("rising hazard", RisingHazard(), 300, 11, "staggered"),
]

_BASE = Setting("", BetaMixing(3, 5), 200, 11)
_EDGE = _BASE._replace(law=QUARTER)
_COUNTS = Setting("", Atoms((0.06,)), 150, 30, "none", 1.1, False)
EQUAL_GROUPS = {
    "Beta(3, 5), fixed against staggered": [_BASE, _BASE._replace(censoring="staggered")],
    "Beta(3, 5), n = 30, 60, 200 and 200": [_BASE._replace(n=n) for n in (30, 60, 200, 200)],
    "point 0.25, fixed against staggered": [_EDGE, _EDGE._replace(censoring="staggered")],
    "point 0.06, r = 1.1 unknown, n = 150": [_COUNTS, _COUNTS],
}
UNEQUAL_GROUPS = {
    "Beta(3, 5) against Beta(3, 8)": [_BASE, _BASE._replace(law=BetaMixing(3, 8))],
    "point 0.25 against Beta(1, 2)": [_EDGE, _BASE._replace(law=BetaMixing(1, 2))],
}


def _covers(interval, truth):
    return interval.low <= truth <= interval.high


def fit_rates(setting, runs, rng):
    """How often each test rejects and each interval covers, where the truth is in its model."""
    is_mixture = not isinstance(setting.law, RisingHazard)
    horizons = {"within": setting.last // 2, "past": 3 * setting.last + 2}
    truths = [setting.law.sf(setting.r, k) for k in horizons.values() if is_mixture]
    outcomes = defaultdict(list)
    for _ in range(runs):
        sample = setting.draw(rng)
        fits = {"Beta": (beta := sample.fit_beta())}
        if setting.r_is_known:
            fits["NPMLE"] = sample.npmle()
        for name, fit in fits.items():
            outcomes[f"{name} rejected"].append(fit.goodness_of_fit().pvalue < ALPHA)
            if setting.is_beta or (is_mixture and name == "NPMLE"):
                found = fit.forecast(list(horizons.values()))
                for where, forecast, truth in zip(horizons, found, truths, strict=True):
                    outcomes[f"{name} {where}"].append(_covers(forecast, truth))
        if is_mixture and setting.r_is_known:
            for name, t in (("moment", setting.r + 1), ("high moment", setting.r + 5)):
                interval = sample.mixing_moment_interval(t)
                outcomes[name].append(_covers(interval, setting.law.moment(t)))
        if isinstance(setting.law, BetaMixing) and not beta.note:
            # The delta method for log(α/β), which needs the covariance of the two shapes.
            gradient = np.array([1 / beta.alpha, -1 / beta.beta])
            error = math.log(beta.alpha / beta.beta * setting.law.beta / setting.law.alpha)
            outcomes["cov"].append(error**2 <= Z**2 * (gradient @ beta.cov[:2, :2] @ gradient))
        if not setting.r_is_known:
            outcomes["r"].append(abs(math.log(beta.r / setting.r)) <= Z * beta.r_stderr / beta.r)
    return {name: float(np.mean(x)) for name, x in outcomes.items()}


def comparison_rates(settings, runs, rng):
    """How often each test says that the groups differ."""
    pvalues = []
    for _ in range(runs):
        found = xs.WaitingTimes.compare({i: x.draw(rng) for i, x in enumerate(settings)})
        pvalues.append((found.pvalue, found.likelihood_ratio.pvalue))
    rates = (np.array(pvalues) < ALPHA).mean(axis=0).tolist()
    return dict(zip(("log-rank", "likelihood ratio"), rates, strict=True))


def _table(heading, rates, columns):
    rows = [
        [label, *[f"{100 * own[x]:.1f}" if x in own else "" for x in columns]]
        for label, own in rates.items()
        if own.keys() & set(columns)
    ]
    return tabulate(rows, [heading, *columns], "github", disable_numparse=True) + "\n"


@click.command()
@click.option("--runs", default=1000, help="Samples in each setting.")
@click.option("--seed", default=1, help="The samples are drawn from this seed.")
def main(runs, seed):
    """Print the rates in percent, as Markdown tables."""
    rng = np.random.default_rng(seed)
    fits = {setting.label: fit_rates(setting, runs, rng) for setting in SETTINGS}
    click.echo(_table("Truth; size; censoring", fits, ["Beta rejected", "NPMLE rejected"]))
    forecasts = [f"{fit} {where}" for fit in ("Beta", "NPMLE") for where in ("within", "past")]
    click.echo(
        _table("Truth; size; censoring", fits, [*forecasts, "cov", "r", "moment", "high moment"])
    )
    groups = {**EQUAL_GROUPS, **UNEQUAL_GROUPS}
    compared = {label: comparison_rates(own, runs, rng) for label, own in groups.items()}
    click.echo(_table("Groups", compared, ["log-rank", "likelihood ratio"]))


if __name__ == "__main__":
    main()
