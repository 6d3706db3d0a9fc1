"""Ready test files, for pytest, testthat and C++.

Each case carries the least and the greatest number that the pass rule accepts, so the file holds
no second copy of the rule. A known failure carries such bounds too.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from exactstat.arith.reading.numbers import refusal
from exactstat.arith.tree.value import Value
from exactstat.verification.cases import Case, read_name
from exactstat.verification.judging import (
    NO_VALUE,
    quantile_range,
    reference_text,
    tolerance_for,
    verdict,
)
from exactstat.verification.reports.baseline import Baseline, Known
from exactstat.verification.reports.files import VERSIONS
from exactstat.verification.reports.languages import LANGUAGES, Language
from exactstat.verification.running.answers import Entry
from exactstat.verification.running.tolerance import Tolerance
from exactstat.verification.target import Target, listed, signature

if TYPE_CHECKING:
    from exactstat.verification.tables import Row

_HEADER = re.compile(r"[\w./+-]+", re.ASCII)
_LEGEND = [
    f"Written by exactstat, table format {VERSIONS['table']}. It does not need exactstat.",
    "Each case: id, arguments, least and greatest answers that pass, true value.",
    "Each known failure: id, least and greatest answers that count as the same failure.",
    "Where there are no bounds, the answer must be NaN or an error. A fatal case is not run.",
]

Bounds = list[tuple[float, float]]


def accepted(target: Target, case: Case, truth: Value, tolerance: Tolerance) -> tuple[float, float]:
    """The least and the greatest number of the format that pass. With none, the ends cross."""
    whole = target._scale == "quantile"
    nearest = tolerance.format.nearest(float(truth))
    if math.isinf(nearest):
        return nearest, nearest
    if whole and not tolerance.covers_quantile(int(truth)):
        ks = quantile_range(target, case.arguments, int(truth), tolerance)
        return float(ks[0]), float(ks[-1])
    text = truth.digits(tolerance.digits)

    def rounded(x: float) -> float:
        return float(tolerance.format.nearest(round(x, 0) if whole else x))

    def passes(x: float) -> bool:
        return (
            math.isfinite(x)
            and verdict(target, tolerance, case, Entry(mpq(x)), truth, text).status == "ok"
        )

    def edge(side: int) -> float:
        """By bisection, from the nearest number, which passes, out to one that fails."""
        unit = max(float(tolerance.format.spacing(mpq(nearest))), whole)
        reach = 2 * float(tolerance.allowed(mpq(nearest), mpq(nearest))) + 3 * unit
        reach += 2 * float(tolerance.atol)
        inside, outside = nearest, nearest + side * reach
        outside = math.nextafter(outside, 0) if math.isinf(outside) else outside
        while (middle := inside + (outside - inside) / 2) not in (inside, outside):
            inside, outside = (middle, outside) if passes(rounded(middle)) else (inside, middle)
        return rounded(inside)

    return (edge(-1), edge(1)) if passes(nearest) else (math.inf, -math.inf)


def _as_known(target: Target, known: Known, truths: Sequence[Value]) -> Bounds:
    """The answers that are the same failure. A file does not tell NaN from an error."""
    if known.status != "inaccurate":
        return []

    def around(truth: Value) -> tuple[float, float]:
        if math.isinf(middle := float(truth)) or math.isinf(known.largest_error):
            return -math.inf, math.inf
        size = max(truth, Value(1)) if target._scale == "quantile" else abs(truth)
        reach = float(size * mpq(known.largest_error))
        return math.nextafter(middle - reach, -math.inf), math.nextafter(middle + reach, math.inf)

    return list(map(around, truths)) or [(-math.inf, math.inf)]


def _spelled(language: Language, bounds: Bounds) -> dict[str, str]:
    lows, highs = (language.literal(tuple([x[side] for x in bounds])) for side in (0, 1))
    return {"lows": lows, "highs": highs}


def _heading(language: Language, target: Target, tolerance: Tolerance) -> str:
    limit = f"{float(tolerance.limit):g}"
    limit = f"{limit} ulps" if tolerance.in_ulps else f"a relative error of {limit}"
    if tolerance.atol:
        limit += f", or an absolute one of {float(tolerance.atol):g}"
    title = f"{signature(target.name, target.arguments)} in {tolerance.format.name}"
    lines = [f"{ascii(title)[1:-1]}, to {limit}.", *_LEGEND]
    return "".join([f"{language.comment} {line}\n" for line in lines])


def _callee(format: str, target: Target, function: Any, header: Any) -> dict[str, str]:
    """The names by which a file finds the function. Only a name can get in, and never code."""
    language = LANGUAGES[format]
    if function is None:
        name = re.sub(r"\W", "_", target.name.partition("(")[0])
        function = f"implementation:{name}" if format == "pytest" else name
    if not (match := isinstance(function, str) and language.function.fullmatch(function)):
        raise refusal("function", function, f"must be a function's name, as in {language.example}")
    if header is not None and format != "cpp":
        raise refusal("header", header, "applies only to a test file in C++")
    header = "implementation.hpp" if header is None else header
    if not isinstance(header, str) or not _HEADER.fullmatch(header):
        raise refusal("header", header, "must be a path to include, as in mylib/special.hpp")
    return {"function": function, "header": header, **match.groupdict()}


def _cpp_arguments(row: Row, dtype: str) -> str:
    real = "double" if dtype == "float64" else "float"
    return ", ".join(
        f"std::vector<{real}>(arguments_[{i}].begin(), arguments_[{i}].end())"
        if isinstance(x, tuple)
        else f"{real}(*arguments_[{i}].begin())"
        for i, x in enumerate(row.arguments)
    )


def suite(
    format: str,
    target: Target,
    rows: Sequence[Row],
    dtype: str,
    *,
    function: Any,
    header: Any,
    rtol: Any,
    ulps: Any,
    atol: Any,
    baseline: Any,
) -> str:
    language, tolerance = LANGUAGES[format], tolerance_for(target, rtol, ulps, dtype, atol)
    callee, failures = _callee(format, target, function, header), Baseline(baseline, target.name)
    cases, known, fatal = [], [], []
    for row in rows:
        # A table may have been read from a file that someone edited.
        case, id = Case(*row[:3]), f'"{read_name("id", row.id)}"'
        is_invalid = row.reference == NO_VALUE
        truths = [] if is_invalid else listed(target._evaluate(target._formula, case.arguments))
        text = " ".join([reference_text(target, x, 20) for x in truths]) or NO_VALUE
        bounds = _spelled(language, [accepted(target, case, x, tolerance) for x in truths])
        arguments = ", ".join(map(language.literal, case.arguments))
        cases.append(language.case.format(id=id, arguments=arguments, truth=f'"{text}"', **bounds))
        if (failure := failures.known.get(case.arguments)) and failure.fatal:
            fatal.append(id)
        elif failure:
            bounds = _spelled(language, _as_known(target, failure, truths))
            known.append(language.known.format(id=id, **bounds))
    whole = str(target._scale == "quantile")
    gives_list = any([isinstance(row.reference, tuple) for row in rows])
    body = language.file.substitute(
        callee,
        target=json.dumps(target.name),
        cases="".join([f"\n{line}" for line in cases]),
        known="".join([f"\n{line}" for line in known]),
        fatal=", ".join(fatal),
        whole=whole.lower(),
        Whole=whole,
        WHOLE=whole.upper(),
        results="result" if gives_list else "[result]",
        numbers="(std::begin(result), std::end(result))" if gives_list else "{double(result)}",
        arguments=_cpp_arguments(rows[0], dtype),
    )
    return _heading(language, target, tolerance) + "\n" * (format != "cpp") + body
