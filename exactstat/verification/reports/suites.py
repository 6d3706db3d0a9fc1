"""Ready test files, for pytest and for testthat.

Each case carries the least and the greatest number that the pass rule accepts, so the file holds
no second copy of the rule.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from gmpy2 import mpq

from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.value import Value
from exactstat.verification.cases import Argument, Case, Number
from exactstat.verification.judging import quantile_range, reference_text, verdict
from exactstat.verification.reports.files import VERSIONS
from exactstat.verification.running.answers import Entry
from exactstat.verification.running.tolerance import Tolerance, read_tolerance
from exactstat.verification.target import Target, listed

_PYTHON_NAME = re.compile(r"([A-Za-z_][\w.]*):(([A-Za-z_]\w*)[\w.]*)", re.ASCII)
_R_NAME = re.compile(r"([A-Za-z][\w.]*:::?)?[A-Za-z.][\w.]*", re.ASCII)

_PYTEST = """
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_accuracy(case):
    _, arguments, lows, highs, truth = case
    result = {function}(*arguments)
    answers = [float(x) for x in {answers}]
    assert len(answers) == len(lows)
    for answer, low, high in zip(answers, lows, highs):
        assert low <= answer <= high{whole}, f"the true value is {{truth}}"
"""

_TESTTHAT = """
)

for (case in cases) {{
  testthat::test_that(paste("{target}", case[[1]]), {{
    answer <- as.numeric(do.call({function}, case[[2]]))
    inside <- length(answer) == length(case[[3]]) &&
      all(case[[3]] <= answer & answer <= case[[4]]{whole})
    got <- toString(sprintf("%.17g", answer))
    testthat::expect(isTRUE(inside), paste0("got ", got, "; the true value is ", case[[5]]))
  }})
}}
"""


def accepted(target: Target, case: Case, truth: Value, tolerance: Tolerance) -> tuple[float, float]:
    """The least and the greatest number of the format that pass. With none, the ends cross."""
    whole = target._scale == "quantile"
    nearest = tolerance.format.nearest(float(truth))
    if math.isinf(nearest):
        return nearest, nearest
    if whole and not tolerance.covers_quantile(int(truth)):
        ks = quantile_range(target, case.arguments, int(truth), tolerance)
        return float(ks[0]), float(ks[-1])

    def rounded(x: float) -> float:
        return float(tolerance.format.nearest(round(x, 0) if whole else x))

    def passes(x: float) -> bool:
        return (
            math.isfinite(x)
            and verdict(target, tolerance, case, Entry(mpq(x)), truth).status == "ok"
        )

    def edge(side: int) -> float:
        """By bisection, from the nearest number, which passes, out to one that fails."""
        unit = max(float(tolerance.format.spacing(mpq(nearest))), whole)
        reach = 2 * float(tolerance.allowed(mpq(nearest), mpq(nearest))) + 3 * unit
        inside, outside = nearest, nearest + side * reach
        outside = math.nextafter(outside, 0) if math.isinf(outside) else outside
        while (middle := inside + (outside - inside) / 2) not in (inside, outside):
            inside, outside = (middle, outside) if passes(rounded(middle)) else (inside, middle)
        return rounded(inside)

    return (edge(-1), edge(1)) if passes(nearest) else (math.inf, -math.inf)


def _python(x: Argument) -> str:
    return repr(list(x) if isinstance(x, tuple) else x)


def _r_number(x: Number) -> str:
    """R may misread a long decimal by one unit, and never a hexadecimal float."""
    if math.isinf(x):
        return "Inf" if x > 0 else "-Inf"
    if x == int(x) and abs(x) < 2**53:
        return str(int(x))
    mantissa, exponent = math.frexp(x)
    # R reads a subnormal in hexadecimal as 0, and scales one exactly.
    return float(x).hex() if exponent > -960 else f"{mantissa.hex()} * 2^-200 * 2^{exponent + 200}"


def _r(x: Argument) -> str:
    if not isinstance(x, tuple):
        return _r_number(x)
    return f"c({', '.join(map(_r_number, x))})" if x else "numeric(0)"


def suite(
    format: str,
    target: Target,
    cases: Sequence[Case],
    dtype: str,
    function: str | None,
    rtol: Any,
    ulps: Any,
) -> Iterator[str]:
    tolerance, python = read_tolerance(rtol, ulps, dtype), format == "pytest"
    name = re.sub(r"\W", "_", target.name)
    function = function or (f"implementation:{name}" if python else name)
    match = (_PYTHON_NAME if python else _R_NAME).fullmatch(function)
    if not match:
        example = "module:function" if python else "name or package::name"
        raise refusal("function", function, f"must be a function's name, as in {example}")
    limit = f"{float(tolerance.limit):g}"
    yield (
        f"# {target.name}({', '.join(target.arguments)}) in {dtype}, to "
        f"{f'{limit} ulps' if tolerance.in_ulps else f'a relative error of {limit}'}.\n"
        f"# Written by exactstat, table format {VERSIONS['table']}. It does not need exactstat.\n"
        "# Each case: id, arguments, least and greatest answers that pass, true value.\n\n"
    )
    if python:
        yield "from math import inf\n\nimport pytest\n\n"
        yield f"from {match[1]} import {match[3]}\n\nCASES = ["
    else:
        yield "cases <- list("
    write, truth = _python if python else _r, None
    for index, case in enumerate(cases):
        truth = target._evaluate(target._formula, case.arguments)
        ends = [accepted(target, case, x, tolerance) for x in listed(truth)]
        lows, highs = (write(side) for side in zip(*ends, strict=True))
        arguments = ", ".join(map(write, case.arguments))
        text = " ".join(reference_text(target, x, 20) for x in listed(truth))
        if python:
            yield f'\n    ("{case.id}", [{arguments}], {lows}, {highs}, "{text}"),'
        else:
            yield "," * bool(index)
            yield f'\n  list("{case.id}", list({arguments}), {lows}, {highs}, "{text}")'
    is_quantile = target._scale == "quantile"
    if python:
        answers = "result" if isinstance(truth, list) else "[result]"
        whole = " and (low == high or answer.is_integer())" * is_quantile
        yield _PYTEST.format(function=match[2], answers=answers, whole=whole)
    else:
        whole = " & answer == floor(answer)" * is_quantile
        yield _TESTTHAT.format(target=target.name, function=function, whole=whole)
