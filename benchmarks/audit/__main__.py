"""python -m benchmarks.audit [WORD]: the tables of docs/audit.md, or those whose title has WORD."""

import shlex
import shutil
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path

import mpmath
import scipy.special
import scipy.stats

import exactstat as xs
from benchmarks import oh
from exactstat.cli.files.programs import ExternalCommand
from exactstat.verification.reports.wording import line
from exactstat.verification.running.tolerance import FORMATS

PROBABILITIES = ["pmf", "logpmf", "cdf", "logcdf", "sf", "logsf"]
QUANTILES = ["ppf", "isf"]
MOMENTS = {"mean": "m", "var": "v", "skewness": "s", "kurtosis": "k"}


def in_scipy(family, distribution, **options):
    for name in PROBABILITIES + QUANTILES:
        name = name if hasattr(distribution, "pmf") else name.replace("pmf", "pdf")
        yield xs.verify(getattr(distribution, name), f"{family}_{name}", **options)
    for name, letter in MOMENTS.items():
        moment = partial(distribution.stats, moments=letter)
        yield xs.verify(moment, f"{family}_{name}", name=f"stats[{letter}]", **options)


def in_r(family, names):
    for name in names:
        target = xs.targets[f"{family}_{name}"]
        command = shlex.join(["Rscript", str(Path(__file__).with_suffix(".R")), target.name])
        program = ExternalCommand(command, 60, target, "value", FORMATS["float64"])
        letter = "d" if name.endswith("pmf") else "q" if name in QUANTILES else "p"
        yield xs.verify(program, target, name=f"{letter}{family}inom")


def formulas():
    # The narrow peaks have exponents near 100,000, at which these take minutes.
    check = partial(xs.verify, target="kinv", budget=60, progress=False)
    for function in oh.sum_in_floats, oh.sum_in_mpmath:
        yield check(function, integers=["b"], where=lambda b: 0 <= b <= 1000)
    for function in oh.series_in_floats, oh.series_in_mpmath:
        yield check(function, where=lambda b: b <= 1000)


def r_says(expression):
    return subprocess.check_output(["Rscript", "-e", f"cat(format({expression}))"], text=True)


def audits():
    betanbinom = in_scipy("bnb", scipy.stats.betanbinom, integers=["r"])
    yield f"SciPy {scipy.__version__}, betanbinom", betanbinom
    yield f"SciPy {scipy.__version__}, nbinom", in_scipy("nb", scipy.stats.nbinom)
    yield f"SciPy {scipy.__version__}, beta", in_scipy("beta", scipy.stats.beta)
    special = (xs.verify(getattr(scipy.special, name), name) for name in ("digamma", "gammaln"))
    yield f"SciPy {scipy.__version__}, special", special
    if shutil.which("Rscript"):
        yield f"R {r_says('getRversion()')}, nbinom", in_r("nb", PROBABILITIES + QUANTILES)
        version = r_says("packageVersion('extraDistr')")
        yield f"extraDistr {version}, bnbinom", in_r("bnb", PROBABILITIES)
    else:
        print("R is not installed, so its functions are left out.", file=sys.stderr)
    yield f"Oh's formulas, with mpmath {mpmath.__version__}", formulas()


def row(report):
    assert report.checked and not report.problems, report
    causes = ", ".join(cause.name for cause in report.causes)
    example = f"`{line(report, report.smallest)}`" if report.smallest else ""
    name = report.implementation if report.target == "kinv" else report.target
    return f"| `{name}` | {report.failed} of {report.checked} | {causes} | {example} |"


def main(word=""):
    warnings.simplefilter("ignore", RuntimeWarning)
    for title, reports in audits():
        if word in title:
            print(f"\n### {title}\n")
            print("| Target | Fails | Causes | Simplest failure |\n|---|--:|---|---|")
            for report in reports:
                print(row(report), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
