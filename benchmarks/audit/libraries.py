"""The libraries: how each is started, which cases it is spared, and how it runs a reproducer."""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import exactstat as xs
from benchmarks.audit.serving import Server

HERE = Path(__file__).parent


def split(check):
    """A check is a target's name, perhaps with "@" and a variant or an argument."""
    target, _, variant = check.partition("@")
    return xs.targets[target], variant


class Library(NamedTuple):
    """`adapter` is a file in this folder, and `preamble` is what its reproducers need.

    `letter` starts the labels of its faults.
    `spared` maps a pattern of checks to a condition that their cases must meet.
    """

    name: str
    letter: str
    adapter: str
    preamble: str
    spared: dict
    seconds: float = 2
    gradients: bool = False

    def start(self, folder):
        path = HERE / self.adapter
        if path.suffix == ".py":
            return Server(sys.executable, "-m", f"{__package__}.{path.stem}", seconds=self.seconds)
        command = ["Rscript", path] if path.suffix == ".R" else [_compiled(path, folder)]
        return Server(*command, seconds=self.seconds, hexadecimal=True)

    def options(self, check):
        """Those of `verify`."""
        conditions = [x for pattern, x in self.spared.items() if re.fullmatch(pattern, check)]
        return {
            "wrt": split(check)[1] if self.gradients else None,
            "where": conditions[0] if conditions else None,
            "progress": False,
        }

    def evaluate(self, expressions, folder):
        """What each expression prints, in a program that has only the preamble before it."""
        suffix = Path(self.adapter).suffix
        start, line, end = _PRINTING[suffix]
        source = folder / f"reproducers_{self.adapter}"
        lines = [self.preamble, start, *[line.replace("$", x) for x in expressions], end]
        source.write_text("\n".join(lines), "utf-8")
        interpreter = {".py": sys.executable, ".R": "Rscript"}.get(suffix)
        command = [interpreter, source] if interpreter else [_compiled(source, folder)]
        printed = subprocess.check_output(command, text=True, cwd=HERE.parents[1])
        return re.findall(r"^= (.*)", printed, re.M)


def _compiled(source, folder):
    program = folder / source.stem
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        subprocess.run(["g++", "-O1", "-std=c++17", source, "-o", program], check=True)
    return program


_PRINTING = {
    ".py": (
        "import sys, numpy, warnings; warnings.simplefilter('ignore'); sys.path.append('.')",
        "try: print('=', numpy.asarray($, float).item())\nexcept Exception: print('= an error')",
        "",
    ),
    ".R": ("options(warn = -1)", r"cat(sprintf('= %.17g\n', $))", ""),
    ".cpp": (
        "#include <cstdio>\nint main() {",
        r'try { std::printf("= %.17g\n", double($)); } catch (...) { std::puts("= an error"); }',
        "}",
    ),
}

LIBRARIES = [
    Library(
        "SciPy",
        "S",
        "in_scipy.py",
        "from scipy import special, stats",
        {
            "bnb_.*": lambda r: r == int(r),
            "betabinom_(ppf|isf)": lambda n: n < 1e6,
            "hypergeom_(pmf|cdf|sf|ppf|isf)": lambda total: total < 1e7,
        },
    ),
    Library(
        "statsmodels",
        "M",
        "in_statsmodels.py",
        "from statsmodels.api import NegativeBinomial, Probit, families\n"
        "from statsmodels.miscmodels.tmodel import TLinearModel\n"
        "from numpy import array",
        {},
    ),
    Library("R", "R", "in_r.R", "library(extraDistr)", {}),
    Library(
        "Boost.Math",
        "B",
        "in_boost.cpp",
        "#include <boost/math/distributions.hpp>\n"
        "#include <boost/math/special_functions/hypergeometric_1F1.hpp>\n"
        "using namespace boost::math;",
        {
            "hypergeom_(ppf|isf)": lambda total: total < 1e7,
            "hypergeom_.*": lambda total: total < 2**32,
        },
    ),
    Library(
        "JAX",
        "J",
        "in_jax.py",
        "from jax import config, grad\n"
        "from jax.scipy import special, stats\n"
        "config.update('jax_enable_x64', True)",
        {
            "gamma_(log(cdf|sf)@x|(log)?(cdf|sf)@shape)": lambda shape: shape < 1e11,
            "chi2_(log(cdf|sf)@x|(log)?(cdf|sf)@df)": lambda df: df < 1e11,
        },
        seconds=10,
        gradients=True,
    ),
    Library(
        "Oh's formulas",
        "O",
        "in_oh.py",
        "from benchmarks import oh",
        {
            "kinv@sum.*": lambda b: b == int(b) and 0 <= b <= 1000,
            "kinv@series_in_floats": lambda b: b <= 1000,
            "kinv@series_in_mpmath": lambda a, b, c, d: max(a, b, c, d) <= 200,
        },
        seconds=10,
    ),
]
