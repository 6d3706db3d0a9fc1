"""The references of the built-in targets against Arb, with SciPy's order of the arguments.

The suite takes a sample of the default cases. `python -m tests.verification.test_references` takes
them all.
"""

from fractions import Fraction

import pytest
from flint import arb, ctx

import exactstat as xs
from exactstat.verification.cases import default_cases
from tests.differential.special import gauss_ball
from tests.differential.standard import CONTINUOUS, tails
from tests.reference import ball
from tests.test_conformance import FAMILIES, log_beta

DIGITS = 20
# Arb's series and our sums of masses take long past these.
LARGEST_SHAPE, LONGEST_SUM = 500, 300
POINTWISE = ("pdf", "pmf", "logpdf", "logpmf", "cdf", "sf", "logcdf", "logsf")

SPECIAL = {
    "erfc": lambda x: ball(x).erfc(),
    "digamma": lambda x: ball(x).digamma(),
    "gammaln": lambda x: ball(x).lgamma() if x > 0 else abs(ball(x).gamma()).log(),
    "betaln": lambda a, b: log_beta(ball(a), ball(b)),
    "hyp1f1": lambda a, b, x: ball(x).hypgeom_1f1(ball(a), ball(b)),
    "hyp2f1": lambda *numbers: gauss_ball(*map(Fraction, numbers)),
}
# These are methods of a family, with the point last.
TURNED = {
    "betainc": "beta_cdf",
    "betaincc": "beta_sf",
    "betaincinv": "beta_ppf",
    "betainccinv": "beta_isf",
    "gammainc": "gamma_cdf",
    "gammaincc": "gamma_sf",
    "gammaincinv": "gamma_ppf",
    "gammainccinv": "gamma_isf",
    "log_ndtr": "norm_logcdf",
}
METHODS = [x for x in xs.targets if x.rpartition("_")[0] in FAMILIES]
NAMES = [*SPECIAL, *TURNED, *[x for x in METHODS if x.endswith((*POINTWISE, "ppf", "isf"))]]


def both_tails(family, x, shapes):
    """NaN where Arb would be slow."""
    if family in CONTINUOUS:
        is_slow = max(shapes, default=0) > LARGEST_SHAPE
        return (arb.nan(),) * 2 if is_slow else tails(family, ball(x), *map(ball, shapes))
    first = max(shapes[1] + shapes[2] - shapes[0], 0) if family == "hypergeom" else 0
    if x - first > LONGEST_SUM:
        return arb.nan(), arb.nan()
    balls = list(map(ball, shapes))
    masses = [FAMILIES[family].density(arb(k), *balls) for k in range(int(first), int(x) + 1)]
    return (lower := sum(masses, arb(0))), 1 - lower


def at_a_point(family, method, x, shapes):
    if method in ("pdf", "pmf", "logpdf", "logpmf"):
        truth = FAMILIES[family].density(ball(x), *map(ball, shapes))
        return truth.log() if "log" in method else truth
    lower, upper = both_tails(family, x, shapes)
    truth, rest = (lower, upper) if "cdf" in method else (upper, lower)
    if "log" not in method:
        return truth
    return (-rest).log1p() if rest < 0.5 else truth.log()


def is_bracketed(family, method, x, q, shapes):
    """Whether the tail passes q within a step of the quantile x, or None if Arb cannot tell."""
    if not x.is_finite or not 0 < q < 1:
        return None
    x = Fraction(x.digits(DIGITS + 2))
    step = abs(x) / 10**DIGITS
    ends = (x - step, x + step) if family in CONTINUOUS else (x - 1, x)
    side = 1 if method == "ppf" else -1
    before, after = (side * (both_tails(family, y, shapes)[side < 0] - ball(q)) for y in ends)
    return True if before < 0 < after else False if before > 0 or after < 0 else None


def agrees(name, arguments):
    """None where Arb cannot tell, as at an end of the support."""
    reference, truth = xs.targets[name].reference(*arguments), SPECIAL.get(name)
    if name in TURNED:
        name, arguments = TURNED[name], (arguments[-1], *arguments[:-1])
    (family, _, method), (x, *shapes) = name.rpartition("_"), arguments
    if truth and name.startswith("hyp") and max(map(abs, arguments[:-1])) > LARGEST_SHAPE:
        return None
    for bits in 256, 1400:
        with ctx.workprec(bits):
            if method in ("ppf", "isf"):
                if (verdict := is_bracketed(family, method, reference, x, shapes)) is not None:
                    return verdict
                continue
            found = truth(*arguments) if truth else at_a_point(family, method, x, shapes)
            if found.is_finite() and found.rel_accuracy_bits() > 120:
                # A short fraction may lie on a tie, so the digits are not compared as text.
                ours = arb(reference.digits(DIGITS + 2))
                return bool(abs(ours - found) <= abs(found) * arb(10) ** -DIGITS)
    return None


def compared(name, cases):
    verdicts = {case: agrees(name, case.arguments) for case in cases}
    assert False not in verdicts.values(), [x for x in verdicts if verdicts[x] is False]
    return sum(map(bool, verdicts.values()))


@pytest.mark.parametrize("name", NAMES)
def test_the_references_agree_with_arb(name):
    """Another sample for each method, made without the cost of making every case."""
    ordinary, *others = xs.targets[name]._definition.kinds()
    step = 3 if name in SPECIAL else 11
    kinds = [ordinary._replace(drawn=3), *others[NAMES.index(name) % step :: step]]
    cases = default_cases([x._replace(drawn=min(x.drawn, 3)) for x in kinds])
    assert compared(name, cases) >= 3


if __name__ == "__main__":
    for name in NAMES:
        cases = xs.targets[name].cases()
        print(f"{name}: Arb confirms {compared(name, cases)} of {len(cases)}", flush=True)
