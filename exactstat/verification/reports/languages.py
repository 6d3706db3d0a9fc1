"""The text of a test file in each language: how it spells a number, and the code that it runs."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from string import Template
from typing import NamedTuple

from exactstat.arith.enclosures.rounding import exact_double
from exactstat.arith.reading.numbers import refusal
from exactstat.verification.cases import Argument, Number, entries


class Language(NamedTuple):
    """`case` and `known` are the lines of the two tables in `file`.

    `function` matches what the file may call, and `example` is such a name.
    """

    comment: str
    function: re.Pattern[str]
    example: str
    literal: Callable[[Argument], str]
    case: str
    known: str
    file: Template


def _double(x: Number) -> float:
    if exact_double(x) != x:
        raise refusal("argument", x, "must be a number that a double holds, for R or C++")
    return float(x)


def _python(x: Argument) -> str:
    return repr(list(x) if isinstance(x, tuple) else x)


def _r_number(x: Number) -> str:
    """R may misread a long decimal by one unit, and never a hexadecimal float."""
    if math.isinf(x := _double(x)):
        return "Inf" if x > 0 else "-Inf"
    if x == int(x) and abs(x) < 2**53:
        return str(int(x))
    mantissa, exponent = math.frexp(x)
    # R reads a subnormal in hexadecimal as 0, and scales one exactly.
    return x.hex() if exponent > -960 else f"{mantissa.hex()} * 2^-200 * 2^{exponent + 200}"


def _r(x: Argument) -> str:
    if not isinstance(x, tuple):
        return _r_number(x)
    return f"c({', '.join(map(_r_number, x))})" if x else "numeric(0)"


def _cpp(x: Argument) -> str:
    """A single number is a list of one. Python's spelling of infinity is the file's too."""
    return "{" + ", ".join([re.sub(r"\.?0*p", "p", _double(y).hex()) for y in entries(x)]) + "}"


_PYTEST = """\
from math import inf, isnan

import pytest

from $module import $name as subject

WHOLE = $Whole

CASES = [$cases
]

KNOWN = {$known
}

FATAL = [$fatal]


def fits(answers, lows, highs):
    if not lows:
        return not answers or any(map(isnan, answers))
    return len(answers) == len(lows) and all(a <= x <= b for x, a, b in zip(answers, lows, highs))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_accuracy(case):
    name, arguments, lows, highs, truth = case
    if name in FATAL:
        pytest.skip("known to crash or hang")
    try:
        result = subject$attributes(*arguments)
        answers = [float(x) for x in $results]
        assert not lows or len(answers) == len(lows)
    except Exception:
        if lows and name not in KNOWN:
            raise
        answers = []
    passes = fits(answers, lows, highs)
    if passes and WHOLE and lows != highs:
        passes = answers[0].is_integer()
    outcome = f"got {answers or 'an error'}; the true value is {truth}"
    if name in KNOWN:
        assert not passes, "fixed: take it out of KNOWN"
        assert fits(answers, *KNOWN[name]), f"not the known failure: {outcome}"
        pytest.xfail("a known failure")
    assert passes, outcome
"""

_TESTTHAT = """\
subject <- $function
whole <- $WHOLE
cases <- list()
known <- list()
fatal <- c($fatal)
$cases
$known

fits <- function(answer, low, high) {
  if (!length(low)) return(!length(answer) || anyNA(answer))
  length(answer) == length(low) && isTRUE(all(low <= answer & answer <= high))
}

for (id in names(cases)) {
  testthat::test_that(paste($target, id), {
    testthat::skip_if(id %in% fatal, "known to crash or hang")
    case <- cases[[id]]
    bounds <- known[[id]]
    run <- function() as.numeric(do.call(subject, case[[1]]))
    may_fail <- !is.null(bounds) || !length(case[[2]])
    answer <- if (may_fail) tryCatch(suppressWarnings(run()), error = function(e) NULL) else run()
    if (length(case[[2]]) && length(answer) != length(case[[2]])) answer <- NULL
    passes <- fits(answer, case[[2]], case[[3]]) &&
      (!whole || all(answer == floor(answer), na.rm = TRUE))
    got <- if (length(answer)) toString(sprintf("%.17g", answer)) else "an error or a wrong length"
    outcome <- paste0("got ", got, "; the true value is ", case[[4]])
    if (is.null(bounds)) {
      testthat::expect(passes, outcome)
    } else if (passes) {
      testthat::fail("fixed: take it out of known")
    } else {
      testthat::skip_if(fits(answer, bounds[[1]], bounds[[2]]), "a known failure")
      testthat::fail(paste("not the known failure:", outcome))
    }
  })
}
"""

_CPP = """\
// It needs C++17. Its exit status is 0 if it passes, and otherwise 1.
// With --answers, it prints its answers for `exactstat verify --results`, and judges none.

#include "$header"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <initializer_list>
#include <limits>
#include <string_view>
#include <vector>

#if __FINITE_MATH_ONLY__
#error "This test looks for NaN, so compile it with -fno-finite-math-only."
#endif

// This comes first, so that no name of the test can hide the function.
static auto exactstat_call(const std::initializer_list<double>* arguments_) {
  return $function($arguments);
}

namespace exactstat_test {

using Numbers = std::initializer_list<double>;
struct Bounds { Numbers lows, highs; };
struct Case { const char* id; std::initializer_list<Numbers> x; Bounds bounds; const char* truth; };
struct Known { const char* id; Bounds bounds; };

[[maybe_unused]] constexpr double inf = std::numeric_limits<double>::infinity();
constexpr bool whole = $whole;

const Case cases[] = {$cases
};

const std::initializer_list<Known> known = {$known
};

const std::initializer_list<std::string_view> fatal = {$fatal};

// An exception, or a list of the wrong length, gives no numbers.
std::vector<double> answer_to(const Case& c) {
  try {
    const auto result = exactstat_call(c.x.begin());
    std::vector<double> answer$numbers;
    if (!c.bounds.lows.size() || answer.size() == c.bounds.lows.size()) return answer;
  } catch (...) {
  }
  return {};
}

bool fits(const std::vector<double>& answer, const Bounds& bounds) {
  if (!bounds.lows.size()) {
    const auto is_nan = [](double x) { return std::isnan(x); };
    return answer.empty() || std::any_of(answer.begin(), answer.end(), is_nan);
  }
  if (answer.size() != bounds.lows.size()) return false;
  for (std::size_t i = 0; i < answer.size(); ++i) {
    const double low = bounds.lows.begin()[i], high = bounds.highs.begin()[i];
    if (!(low <= answer[i] && answer[i] <= high)) return false;
  }
  return true;
}

void print(const std::vector<double>& answer, const char* format) {
  if (answer.empty()) std::printf(" an error");
  for (double x : answer) std::printf(format, x);
}

int run(bool answers_only) {
  int passed = 0, expected = 0, failed = 0;
  if (answers_only) std::printf("id,value\\n");
  for (const Case& c : cases) {
    const std::string_view id = c.id;
    if (std::count(fatal.begin(), fatal.end(), id)) {
      ++expected;
      continue;
    }
    const auto answer = answer_to(c);
    if (answers_only) {
      std::printf("%s,", c.id);
      print(answer, " %a");
      std::printf("\\n");
      continue;
    }
    const auto old = std::find_if(known.begin(), known.end(), [&](auto& k) { return id == k.id; });
    const bool is_known = old != known.end();
    const bool is_fraction = !answer.empty() && answer[0] > std::floor(answer[0]);
    const bool passes = fits(answer, c.bounds) && !(whole && is_fraction);
    if (passes && !is_known) {
      ++passed;
    } else if (!passes && is_known && fits(answer, old->bounds)) {
      ++expected;
    } else {
      ++failed;
      const char* verdict = passes     ? "fixed, so take it out of known"
                            : is_known ? "not the known failure"
                                       : "failed";
      std::printf("%s: %s: got", c.id, verdict);
      print(answer, " %.17g");
      std::printf("; the true value is %s\\n", c.truth);
    }
  }
  if (answers_only) return 0;
  std::printf("%s: %d passed, %d known, %d failed\\n", $target, passed, expected, failed);
  return failed ? 1 : 0;
}

}  // namespace exactstat_test

int main(int argc, char** argv) {
  return exactstat_test::run(argc > 1 && std::string_view(argv[1]) == "--answers");
}
"""

_WORD = r"[A-Za-z_]\w*"

LANGUAGES = {
    "pytest": Language(
        "#",
        re.compile(
            rf"(?P<module>{_WORD}(\.{_WORD})*):(?P<name>{_WORD})(?P<attributes>(\.{_WORD})*)",
            re.ASCII,
        ),
        "module:function",
        _python,
        "    ({id}, [{arguments}], {lows}, {highs}, {truth}),",
        "    {id}: ({lows}, {highs}),",
        Template(_PYTEST),
    ),
    "testthat": Language(
        "#",
        re.compile(r"([A-Za-z][\w.]*:::?)?[A-Za-z.][\w.]*", re.ASCII),
        "name or package::name",
        _r,
        "cases[[{id}]] <- list(list({arguments}), {lows}, {highs}, {truth})",
        "known[[{id}]] <- list({lows}, {highs})",
        Template(_TESTTHAT),
    ),
    "cpp": Language(
        "//",
        re.compile(rf"(::)?{_WORD}(::{_WORD})*(<[\w:, ]+>)?", re.ASCII),
        "name, space::name or name<double>",
        _cpp,
        "  {{{id}, {{{arguments}}}, {{{lows}, {highs}}}, {truth}}},",
        "  {{{id}, {{{lows}, {highs}}}}},",
        Template(_CPP),
    ),
}
