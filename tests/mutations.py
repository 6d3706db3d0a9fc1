"""Weaken each error bound in turn, and see a test fail.

    python -m tests.mutations [FILE...]

Each row makes one bound false in a temporary copy of the package, and runs the tests that should
notice. A bound has slack, so most rows take a whole term away. The run needs `os.fork`.
"""

import importlib
import os
import re
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

import click
import pytest

ROOT = Path(__file__).parent.parent
SECONDS = 120
# Imported once, before any fork. exactstat is not among them, as each child needs its own copy.
LIBRARIES = ["flint", "hypothesis", "matplotlib.pyplot", "pandas", "scipy.stats", "sympy"]

BOUNDS, ENCLOSURE, DOUBLES = "test_bounds.py", "arith/test_enclosure.py", "arith/test_doubles.py"
GAMMAS, ARRAYS = "arith/test_gammas.py", "symbolic/test_evaluate_arrays.py"
DISTANCES = "mnb/test_distances.py"


def _rows(file, tests, *changes):
    return [(file, text, weakened, tests) for text, weakened in changes]


# (file in exactstat/, exact text, weakened text, pytest's selections in tests/)
MUTATIONS = [
    *_rows(
        "arith/enclosure.py",
        [BOUNDS, ENCLOSURE],
        ("-(-high >> shift), exponent)", "high >> shift, exponent)"),
        ("min(corners), max(corners)", "a * c, b * d"),
        ("-(-high // denominator)", "high // denominator"),
        ("-(-high >> -shift)", "high >> -shift"),
        ("low * p // q, top + 1", "low * p // q, top"),
        ("high + (above >> shift) + 1", "high + (above >> shift)"),
        ("low + 1 if rest else low", "low"),
        ("isqrt(high - 1) + 1 if", "isqrt(high) if"),
        ("-(-one // low)", "one // low"),
        ("-(-high >> excess)", "high >> excess"),
        ("mpz(-1), mpz(1), magnitude", "mpz(-1), mpz(1), magnitude - 4"),
    ),
    *_rows(
        "arith/via_mpfr.py",
        [ENCLOSURE, GAMMAS],
        ("mantissa - 1, mantissa + 1", "mantissa, mantissa"),
        ("(stop - start) >> -grid - 1", "(stop - start) >> -grid"),
        ("total([x, within(2 * x.magnitude)], bits)", "x"),
        ("result.high + rise", "result.high"),
        ("x.exponent + x.low.bit_length() - 1, bits", "x.exponent + x.low.bit_length() + 1, bits"),
        ('"log1p", x, -1, bits', '"log1p", x, 0, bits'),
        ("spare = (size * (", "spare = (1 * ("),
        ("mantissa - 1, mantissa + 2", "mantissa, mantissa"),
        ("work = bits + largest + (", "work = bits + ("),
        ("Enclosure(low - 1, high + 1, -bits)", "Enclosure(low, high, -bits)"),
        ("width * log_size, exponent", "width, exponent"),
        ("drift -= -(width << bits) // low", "pass"),
    ),
    *_rows(
        "arith/via_mpmath.py",
        ["beta/test_kinv.py::test_the_bound_on_mpmath_holds_against_exact_partial_sums"],
        ("low + (1 << error_bits)", "low + (1 << stop_bits)"),
    ),
    *_rows("arith/functions.py", [BOUNDS], ("for top in (False, True)", "for top in (False,)")),
    *_rows(
        "arith/hypergeometric.py",
        [
            BOUNDS,
            "arith/test_sums.py::test_the_tail_factor_at_1_against_gauss",
            "arith/test_sums.py::test_whole_series_against_arb",
        ],
        ("return slope * shift if", "return slope * shift / 4 if"),
        ("if all(map(ge, left, right)) else", "if left else"),
        ("max(upper[i], b) / b if", "upper[i] / b if"),
        ("return bound / (1 - bound) if", "return bound if"),
        ("term.magnitude + (int(factor) + 1).bit_length()", "term.magnitude"),
    ),
    *_rows(
        "arith/fixed_point.py",
        [BOUNDS, "arith/test_sums.py"],
        ("partial_sum + (1 << error_bits)", "partial_sum + stop"),
        ("abs(error * p // q) + 2", "mpz(2)"),
        ("tail_factor * (error + (3 << stop_bits))", "error + (3 << stop_bits)"),
    ),
    *_rows(
        "arith/short_gammas.py",
        [GAMMAS],
        ("point = bits + 10 +", "point = bits - 10 +"),
        ("abs(term) <= 1 << twos * k", "abs(term) <= 1 << twos * k + 30"),
        ("abs(terms[-1]) >> k:", "abs(terms[-1]) >> k + 30:"),
    ),
    *_rows(
        "arith/formatting.py",
        [ENCLOSURE],
        ("x[0] * scale - 1 >>", "x[0] * scale >>"),
        (" and halves == x[1] * scale >> ~twos", ""),
        ("least <= halves < most", "least <= halves <= most"),
    ),
    *_rows(
        "arith/series.py",
        [BOUNDS],
        ("return largest.tail_factor(n) if", "return mpq(0) if"),
        ("lambda _: mpq(tail_factor)", "lambda _: mpq(0)"),
    ),
    *_rows("arith/gamma.py", [BOUNDS], ("bits * 7 // 10 + 1", "bits * 6 // 10")),
    *_rows(
        "arith/interval.py",
        [BOUNDS, "mnb/test_theory.py::test_the_interval_is_rounded_outward"],
        ("math.nextafter(near, math.inf) if x > near else near", "near"),
        ("max(low[1] - mpq(below), mpq(above) - high[0])", "mpq(above) - high[0]"),
    ),
    *_rows(
        "arith/doubles.py",
        [BOUNDS, DOUBLES],
        ("reach = 2 * (self.error + ROUNDING * np.abs(self.low))", "reach = 0 * self.error"),
        ("np.where(units % 1 == 0.5, np.nan, np.rint(units))", "np.rint(units)"),
        ("error + _UNDERFLOW\n", "error\n"),
        ("float(upper - lower) * INFLATION + abs(low) * ROUNDING", "abs(low) * ROUNDING"),
        ("2.0**-78 + largest * (2.0**-39 + largest) + 2", "2"),
        (" + 2 * anchor.error[0] / anchor.high[0]", " + 0"),
        ("np.cumsum(error + ROUNDING", "np.cumsum(ROUNDING"),
        ("error + ROUNDING * (np.abs(low) + np.abs(small_sums))", "error"),
        ("error = a_error + b_error + 2", "error = a_error + 2"),
        ("b_error + 2 * ROUNDING", "b_error + 0 * ROUNDING"),
        ("x.error * (y_size + y.error) + y.error * x_size", "x.error * y_size + y.error * x_size"),
        ("error += 2 * ROUNDING * sum", "error += 0 * sum"),
    ),
    *_rows(
        "arith/double_logs.py",
        [BOUNDS, DOUBLES],
        ("error = 2 * relative + 4", "error = 4"),
        ("4 * ROUNDING * np.abs(cubic)", "0"),
        ("2.0**-98 * (np.abs(count) + 1)", "0"),
        ("rest.error * 1.01 + 4", "4"),
        ("4 * ROUNDING * (np.abs(whole * size) + np.abs(rest.low))", "0"),
    ),
    *_rows(
        "arith/balls.py",
        [BOUNDS, DOUBLES],
        ("self.error + other.error + _SECOND", "self.error + _SECOND"),
        ("_SECOND_ORDER * (abs(a) + abs(b))", "0"),
        ("self.error * (abs(b) + other.error) + other.error * abs(a)", "self.error * abs(b)"),
        ("error + _SECOND_ORDER * abs(high)", "error"),
        ("(2 * self.error * size + _SECOND_ORDER)", "_SECOND_ORDER"),
        ("size + _SECOND_ORDER)", "size)"),
        ("float(upper - lower) + abs(low) * ROUNDING", "float(upper - lower)"),
        ("float(upper - lower) + abs(low)", "abs(low)"),
        ("2 * error + 2.0**-73", "2.0**-73"),
        ("error + 2.0**-73", "error"),
    ),
    *_rows(
        "arith/double_gammas.py",
        [BOUNDS, DOUBLES],
        ("2 * first.error + 2.0**-78", "2.0**-78"),
        (" - 2.0**-49 * later", ""),
        ("np.abs(rest) * 2.0**-49", "0"),
    ),
    *_rows(
        "arith/double_series.py",
        [BOUNDS],
        ("2 * float(factor) * (high[-1] + error[-1])", "0"),
        ("rounding[exact:].max(initial=0)", "0"),
        ("2 * size * y_error / y", "0"),
    ),
    *_rows(
        "beta/incomplete_doubles.py",
        [BOUNDS, "beta/test_incomplete.py"],
        ("[1, 0, float(a + b + 2)]", "[1, 0, 1]"),
        (" > 4 * ROUNDING * edge", " >= 0"),
    ),
    *_rows(
        "symbolic/estimates.py",
        [ARRAYS],
        ("(size < 2.0**_RANGE) & (size > 2.0**-_RANGE) &", "(size < 2.0**_RANGE) &"),
        ("np.where(high > 0, high, np.nan)", "high"),
    ),
    *_rows(
        "beta/incomplete.py",
        [BOUNDS],
        ("return (a + n) / slope if", "return mpq(0) if"),
        ("int(1 / (1 - largest)) + 1", "0"),
        ("(False, True, True), bits", "(True, True, True), bits"),
    ),
    *_rows(
        "beta/quick.py",
        [BOUNDS, "beta/test_kinv.py::test_the_quick_path_encloses_what_the_plain_one_does"],
        ("int(size) + 4, min", "0, min"),
        ("int(size) + 2 * lead + 4", "0"),
    ),
    *_rows(
        "beta/integral.py",
        [BOUNDS],
        ("(False, self.normalised, self.normalised, False)", "(False, False, False, False)"),
    ),
    *_rows("beta/orders/best.py", [BOUNDS], ("(k // 2 == arm) != k % 2", "False")),
    *_rows(
        "beta/orders/laws.py", [BOUNDS], (".enclosure(20)._replace(low=mpz(0))", ".enclosure(20)")
    ),
    *_rows(
        "beta/orders/integral.py", [BOUNDS], ("total([kept, failures.negated()], bits)", "kept")
    ),
    *_rows(
        "beta/orders/series.py",
        [BOUNDS, "beta/test_orders.py::test_whole_shapes_against_iterated_integrals"],
        ("mpz(2 * t * top * (a + b + (j - 1) * unit))", "mpz(0)"),
        ("high * bottom * unit, own", "mpz(0), own"),
        ("s + (s >> accuracy) +", "s +"),
        ("(s * roundings >> self.bits) + 2", "0"),
        (
            "slope.denominator, slope.numerator, bits",
            "slope.denominator, 4 * slope.numerator, bits",
        ),
    ),
    *_rows(
        "beta/orders/curves.py",
        [BOUNDS],
        ("(2 * x[0] * error >> bits) + 1", "1"),
        ("2 * slope.denominator, slope.numerator", "slope.denominator, 4 * slope.numerator"),
        ("exponent + excess, error + 3", "exponent + excess, error"),
        ("f.bit_length() + 2 * bits <", "f.bit_length() + bits + 16 <"),
        ("1 << work - bits - 4 * steepness - 6", "1 << work - bits // 2"),
        (
            "total([around(masses[-1], error, grid.bits), excess], bits)",
            "around(masses[-1], error, grid.bits)",
        ),
    ),
    *_rows(
        "beta/orders/layout.py",
        [BOUNDS],
        ("depth = (bits + 2) * _ABOVE_LOG_TWO", "depth = (bits + 2) * _ABOVE_LOG_TWO / 2"),
    ),
    *_rows(
        "beta/orders/trapezoid.py",
        [BOUNDS],
        ("tail._replace(low=-tail.high)", "tail._replace(low=0 * tail.low, high=0 * tail.low)"),
        ("if tails.magnitude > -accuracy:", "if False:"),
        ("radius = whole.high * 5 * len(parts)", "radius = whole.high * 0"),
    ),
    *_rows(
        "beta/orders/links.py",
        ["beta/test_order_mixture.py"],
        ("(a + b + alpha + beta + m - 1) / margin", "(a + b + alpha + beta + m - 1) / margin / 4"),
    ),
    *_rows(
        "beta/orders/mixture.py",
        ["beta/test_order_mixture.py"],
        ("own = 2 * size + 4 + int(tail)", "own = 2 * size + 4"),
        ("own = 2 * size + 4 + int(tail)", "own = int(tail)"),
        ("error + own + (error * own >> bits)", "own"),
    ),
    *_rows(
        "beta/orders/rows.py",
        ["beta/test_order_mixture.py"],
        ("size * (2.0**-98 + ROUNDING * largest) + 2 * largest**2", "2.0**-106"),
        ("errors = c_error * w + terms", "errors = terms"),
        ("errors[-1] += float(", "errors[-1] += 0 * float("),
        ("errors.cumsum(out=error)", "error[:-1], error[-1] = 0, errors.sum()"),
    ),
    *_rows(
        "beta/orders/limbs.py",
        ["beta/test_order_samples.py"],
        ("return n / 3 + 1", "return 0.5"),
    ),
    *_rows(
        "beta/orders/sinc.py",
        ["beta/test_order_samples.py"],
        ("error = 2 * n + 12 + 0.7 * (limbs.product_error(n) + 4)", "error = 0.1"),
        ("if end > -60 or ", "if "),
        ("gap + aliasing + 8 * self.tail + rounding", "gap + 8 * self.tail + rounding"),
        ("gap + aliasing + 8 * self.tail + rounding", "aliasing + rounding"),
        ("gap + aliasing + 8 * self.tail + rounding", "aliasing"),
    ),
    *_rows(
        "beta/orders/sampled.py",
        ["beta/test_order_samples.py"],
        ("radius += abs(middle) >> grid.rule_bits - 2", "pass"),
        ("2 * error + math.ldexp(first, LIMB * grid.limbs)", "2 * error"),
        ("len(shapes) * (error + 2 * product) + grid.size", "grid.size"),
        ("inherited[parent] + each, whole_error", "each, 0"),
    ),
    *_rows(
        "mnb/generating.py",
        [BOUNDS],
        ("for a in {alpha - step, alpha + step}", "for a in {alpha - 1024 * step}"),
        ("total([result, within(rest.node.enclosure(bits).magnitude)], bits)", "result"),
        ("(False, True, False), bits", "(True, True, False), bits"),
        ("rise := log_size * (high - low)", "rise := (high - low) / 4"),
    ),
    *_rows(
        "mnb/normal.py",
        [BOUNDS],
        ("(high):\n            return low, high", "(high):\n            return low, low"),
        ("middle)\n    return low, high", "middle)\n    return low, low"),
    ),
    *_rows(
        "mnb/quantiles.py",
        [
            "mnb/test_distribution.py::test_cases_that_other_software_gets_wrong",
            "mnb/test_distribution.py::test_many_quantiles_are_what_each_is_alone",
        ],
        ("if apart else last.cdf >= q", "if apart else False"),
        ("settled = (left == right) &", "settled ="),
    ),
    *_rows(
        "mnb/distances/between_mixing_laws.py",
        [BOUNDS],
        ("Enclosure(mpz(0), slack, -grid)", "Enclosure(mpz(0), mpz(0), -grid)"),
    ),
    *_rows(
        "mnb/distances/between_waits.py",
        [BOUNDS],
        ("hull([ZERO, root(first.times(second, ROUGH), ROUGH)], ROUGH)", "ZERO"),
        ("either_way(times(top, rule.error, ROUGH))", "ZERO"),
    ),
    *_rows(
        "mnb/distances/between_waits.py",
        [DISTANCES],
        ("isqrt(largest[0] * other + largest[1] * one + one * other) + 2", "2"),
    ),
    *_rows(
        "mnb/distances/side.py",
        [BOUNDS, DISTANCES],
        ("spread * radius < 2 * (k - 1)", "True"),
        ("not is_outweighed()", "False"),
        ("return total(margin, bits).low > 0", "return True"),
        ("error = (high - low) * top + ", "error = "),
        (" + abs(low) * count * ((top >> bits) + 1)", ""),
    ),
    *_rows(
        "mnb/distances/gauss.py",
        [DISTANCES],
        ("3 * worst + ", ""),
        (" + mpq(25 * (one + size), 12 * mpz(25) ** n)", " + mpq(0)"),
    ),
    *_rows(
        "mnb/distances/far_tail.py",
        [DISTANCES],
        ("(rule.error + self.unseen) * width", "self.unseen * width"),
        ("            either_way(error),\n", ""),
        ("either_way(rest), ", ""),
        (", either_way(others)", ""),
        ("max(above - low, high - below) * height > 1", "False"),
        ("for end in (parts, rights[side])", "for end in (parts,)"),
    ),
    *_rows(
        "mnb/distances/crossing.py",
        [DISTANCES],
        ("height * height // least + 1", "mpz(0)"),
        ("> least * least", "< 0"),
    ),
    *_rows("mnb/fits/powers.py", ["mnb/test_fits.py"], ("ROUGH_ERROR = 14", "ROUGH_ERROR = 3")),
    *_rows("mnb/fits/bernstein.py", [BOUNDS], (" + errors[:, None]", "")),
    *_rows("mnb/distances/power_tail.py", [BOUNDS], ("total([ONE, within(error)], bits)", "ONE")),
    *_rows(
        "mnb/fits/powers.py",
        [BOUNDS],
        ("return 5 + (self.error", "return (self.error"),
        ("(self.error + 2.0**-100) *", "0 *"),
    ),
    *_rows(
        "mnb/fits/proof.py",
        [BOUNDS],
        ("(major[:, -1] + rounding", "(rounding"),
        ("rounding + dropped + later", "dropped"),
    ),
    *_rows("survival/cell.py", [BOUNDS], ("total([ONE, within(doubt)], bits)", "ONE")),
    *_rows(
        "arith/decimals.py",
        [BOUNDS],
        ("_MARGIN = 2.0**-40", "_MARGIN = 0.0"),
        ("2 * ROUNDING * np.abs(low)", "0 * low"),
    ),
    *_rows("survival/grid.py", [BOUNDS], ("_FAR = 50", "_FAR = 1")),
    *_rows(
        "survival/margins.py",
        [BOUNDS],
        ("_ROUNDING = 2.0**-47", "_ROUNDING = 0.0"),
        (
            "_line_integrals(low[:-1], low[1:], widths), above]",
            "_line_integrals(low[:-1], low[1:], widths)] * 2",
        ),
        ("density[1, 0] + np.log(width / rise) if", "density[1, 0] - 50 if"),
        ("np.floor(low * WHOLE) - 1", "np.ceil(low * WHOLE)"),
        ("np.ceil(high * WHOLE) + 1", "np.floor(high * WHOLE)"),
    ),
    *_rows(
        "survival/intervals.py",
        [BOUNDS],
        ("np.append(low[:-1],", "np.append(low[1:],"),
        ("np.append(high[1:],", "np.append(high[:-1],"),
        ("bins - count, WHOLE", "bins - count, high[-1]"),
        ("bins - count, low[-1]", "bins - count, WHOLE"),
        ("y.leak + _STRAY", "y.leak"),
        ("int(high[0]) if offset else 0", "0"),
        ("y.high, up=True)", "y.high, up=False)"),
    ),
    *_rows(
        "survival/convolution.py",
        ["survival/test_intervals.py"],
        ("sums += error if up else -error", "pass"),
        ("np.ceil if up else np.floor", "np.floor if up else np.ceil"),
        (" + up * (WHOLE - 1)", ""),
    ),
]


def outcome(copy, selections):
    """pytest's exit code in the copy, from a child process."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    signal.alarm(SECONDS)
    os.chdir(copy)
    sys.path.insert(0, str(copy))
    for name in [name for name in sys.modules if name.partition(".")[0] == "tests"]:
        del sys.modules[name]
    os.dup2(os.open(copy / "log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
    options = ["-qx", "--tb=no", "--assert=plain", "--hypothesis-profile=unshrunk"]
    options += ["-k", "not test_each_mutation_still_has_one_place"]  # which any mutation fails
    code = pytest.main([*options, *[f"tests/{selection}" for selection in selections]])
    sys.stdout.flush()
    os._exit(code)


@click.command()
@click.argument("files", nargs=-1)
def main(files):
    """Run every mutation, or those whose file starts with one of FILES."""
    rows = [row for row in MUTATIONS if row[0].startswith(files or "")]
    os.environ.update(OPENBLAS_NUM_THREADS="1", MPLBACKEND="Agg", COLUMNS="200")
    for library in LIBRARIES:
        importlib.import_module(library)
    from hypothesis import HealthCheck, Phase, settings

    # As the seeded profile, but the first failing example is enough.
    settings.register_profile(
        "unshrunk",
        derandomize=True,
        max_examples=60,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.explicit, Phase.generate],
    )
    sys.dont_write_bytecode = True  # or a mutation of the same length could be missed
    survivors, start = 0, time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in ("exactstat", "tests", "examples"):
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", copy)
        if outcome(copy, sorted({test for row in rows for test in row[3]})) != pytest.ExitCode.OK:
            raise click.ClickException(f"with no mutation:\n{(copy / 'log').read_text()}")
        for file, text, weakened, tests in rows:
            path = copy / "exactstat" / file
            source = path.read_text("utf-8")
            path.write_text(source.replace(text, weakened), "utf-8")
            killed = outcome(copy, tests) == pytest.ExitCode.TESTS_FAILED
            # A weakened text that no longer runs shows nothing about the bound.
            killed &= not re.search("(Name|Type|Attribute)Error", (copy / "log").read_text())
            path.write_text(source, "utf-8")
            survivors += not killed
            click.echo(f"{'killed  ' if killed else 'SURVIVED'} {file}: {text!r}")
    seconds = time.monotonic() - start
    click.echo(f"{survivors} of {len(rows)} mutations survived, in {seconds:.0f} s")
    sys.exit(bool(survivors))


if __name__ == "__main__":
    main()
