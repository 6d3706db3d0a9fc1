"""Other functions that an implementation may be computing rightly: conventions and errata."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import combinations
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.arrays import is_array
from exactstat.arith.tree.functions import gamma_ratio, series
from exactstat.arith.tree.value import Value
from exactstat.verification.cases import mapped
from exactstat.verification.catalogue import BuiltIn
from exactstat.verification.derivative import Derivative
from exactstat.verification.diagnosis.evidence import replaced
from exactstat.verification.diagnosis.substitutions import Substitution, parametrisations
from exactstat.verification.target import Formula, Target
from exactstat.verification.targets import references

_SHAPES = ("alpha", "beta", "a", "b", "c", "d")
_OTHER_TAIL = {"cdf": "sf", "sf": "cdf", "ppf": "isf", "isf": "ppf"}
_TRIALS = "It counts trials, the r successes included, where the target counts failures."


class Convention(NamedTuple):
    name: str
    text: str
    formula: Formula
    family: str = "convention"
    argument: str = ""


def _after(f: Formula, change: Callable[[Value], Any]) -> Formula:
    def formula(*arguments: Any) -> Any:
        result = f(*arguments)
        return [change(Value(x)) for x in result] if is_array(result) else change(Value(result))

    return formula


def _before(f: Formula, places: list[int], change: Callable[[Any], Any]) -> Formula:
    return lambda *xs: f(*[mapped(change, x) if i in places else x for i, x in enumerate(xs)])


def _swapped(f: Formula, i: int, j: int) -> Formula:
    return lambda *xs: f(*[xs[j] if n == i else xs[i] if n == j else x for n, x in enumerate(xs)])


def _of_distribution(target: BuiltIn) -> Iterator[Convention]:
    f, name, names = target._formula, target._method, target.arguments
    bare, is_quantile = name.removeprefix("log"), target._scale == "quantile"
    if "r" in names:
        r = names.index("r")
        if "k" in names:
            yield Convention("trials", _TRIALS, lambda *xs: f(xs[0] - xs[r], *xs[1:]))
        elif name == "mean" or is_quantile:
            yield Convention("trials", _TRIALS, lambda *xs: f(*xs) + xs[r])
    if "p" in names:
        text = "It takes p as the chance of a failure: it needs 1 - p."
        yield Convention("p-for-1-p", text, _before(f, [names.index("p")], lambda p: 1 - p))
    elif "alpha" in names and "beta" in names:
        text = "It has alpha and beta swapped, as if Beta(alpha, beta) were the law of 1 - p."
        yield Convention("p-for-1-p", text, _swapped(f, names.index("alpha"), names.index("beta")))
    if bare in _OTHER_TAIL:
        text = "It puts k in the upper tail: P(X >= k) for P(X > k), or P(X < k) for P(X <= k)."
        if is_quantile:
            yield Convention("inclusive-tail", text, _after(f, lambda k: k + 1))
        elif "k" in names:
            yield Convention("inclusive-tail", text, _before(f, [0], lambda k: k - 1))
        other = BuiltIn(target.name.removesuffix(bare) + _OTHER_TAIL[bare])
        text = f"It takes the other tail: it is {other.name}."
        yield Convention("other-tail", text, other._formula)
    if name == "isf" and not is_quantile:
        text = (
            "It works from 1 - q in doubles, which loses a small q. Invert the upper tail itself."
        )
        rounded = _before(f, [0], lambda q: 1 - mpq(1 - float(q)))
        yield Convention("one-minus-cdf", text, rounded, "numerical", "q")
    if name == "std":
        yield Convention("var-for-std", "It is the variance.", _after(f, lambda x: x * x))
    if "marked" in names:
        text = "It takes the marked and the unmarked, as R does, for the total and the marked."
        yield Convention(
            "parametrisation", text, lambda *xs: f(*xs[:-3], xs[-3] + xs[-2], xs[-3], xs[-1])
        )
    if name == "var":
        yield Convention("std-for-var", "It is the standard deviation.", _after(f, Value.sqrt))
    if name == "kurtosis":
        text = "It is the kurtosis itself, 3 more than the excess."
        yield Convention("not-excess", text, _after(f, lambda x: x + 3))


def _misprinted_gamma(a: mpq, b: mpq, c: mpq) -> Value:
    return gamma_ratio([a + b + 2], [a + c + 2])


def _falling_series(a: mpq, b: mpq, c: mpq, d: mpq) -> Value:
    """Oh's series with falling factorials. It diverges unless it ends, as it does for a whole a."""
    if not (a.is_integer() and c.is_integer() and d.is_integer() and min(c, d) >= 0):
        raise DomainError("the series as printed does not end")
    head = gamma_ratio([a + c + 2, d + 1], [a + c + d + 3]) / (a + 1)
    return head * series([-a - 1, b, -a - c - 2], [-a - 2, -a - c - d - 3, 1], -1, a + 2)


def _of_kinv(f: Formula) -> Iterator[Convention]:
    gamma = "has Gamma(a+b+2) before the series, as printed, where Gamma(a+c+2) is right"
    falling = "takes (a)_k as the falling factorial, as printed, where the rising one is right"
    yield Convention(
        "reciprocal", "It is K, not its inverse, the integral.", _after(f, lambda x: 1 / x)
    )
    yield Convention(
        "normalised",
        "It is P(U < V): the integral divided by the two Beta functions.",
        lambda *xs: references.less(*[x + 1 for x in xs]),
    )
    yield Convention(
        "order-direction",
        "It integrates over u >= v, as the paper's introduction has it. The order is u <= v.",
        lambda a, b, c, d: f(c, d, a, b),
        "erratum",
    )
    yield Convention(
        "kinv-prefactor",
        f"It {gamma}.",
        lambda a, b, c, d: f(a, b, c, d) * _misprinted_gamma(a, b, c),
        "erratum",
    )
    yield Convention("kinv-pochhammer", f"It {falling}.", _falling_series, "erratum")
    yield Convention(
        "kinv-prefactor and kinv-pochhammer",
        f"It {gamma}, and {falling}.",
        lambda a, b, c, d: _falling_series(a, b, c, d) * _misprinted_gamma(a, b, c),
        "erratum",
    )


def _of_built_in(target: BuiltIn) -> Iterator[Convention]:
    f, name = target._formula, target.name
    if target._method:
        yield from _of_distribution(target)
    elif name == "kinv":
        yield from _of_kinv(f)
    elif name == "prob_less":
        yield Convention(
            "other-tail", "It is P(U > V): the laws are swapped.", _after(f, lambda p: 1 - p)
        )
    elif name == "prob_best":
        text = "It takes the smallest as the best, or has alphas and betas swapped."
        yield Convention("other-tail", text, _swapped(f, 0, 1))
    elif name == "pointwise_cdf":
        text = "It takes the first sample as the longer-lived, as the paper's introduction has it."
        yield Convention("order-direction", text, lambda x, y, t: list(f(y, x, t))[::-1], "erratum")
        text = "It counts a time equal to t as after t: >= for >."
        yield Convention("inclusive-tail", text, _before(f, [2], lambda t: t * (1 - mpq(1, 2**80))))
    elif name == "mixing_moment":
        text = "It is 0 above the largest observation, as printed. That rule makes it biased."
        yield Convention("moment-truncation", text, lambda *xs: f(*xs, as_printed=True), "erratum")
        text = "It takes the values as failures, where the target takes them as trials."
        yield Convention("trials", text, lambda ys, r, t: f([y + r for y in ys], r, t))
    elif name == "mixing_cdf":
        text = "It sums from s = 1, as printed, and so falls short by P(Y > m). Sum from s = 0."
        yield Convention(
            "mixing-cdf-first-term", text, lambda *xs: f(*xs, as_printed=True), "erratum"
        )
    if shapes := [i for i, x in enumerate(target.arguments) if x.rstrip("12s") in _SHAPES]:
        which = ", ".join(target.arguments[i] for i in shapes)
        text = f"It takes {which} one too high, as if Beta shapes were exponents."
        yield Convention("exponents-for-shapes", text, _before(f, shapes, lambda x: x + 1))
        text = f"It takes {which} one too low, as if exponents were Beta shapes."
        yield Convention("shapes-for-exponents", text, _before(f, shapes, lambda x: x - 1))


def substituted(target: Target, substitution: Substitution) -> Convention:
    name, text, change, argument, family = substitution

    def formula(*numbers: Any) -> Any:
        floats = tuple(
            [mapped(lambda x: x if isinstance(x, int) else float(x), y) for y in numbers]
        )
        return target._formula(*target._exact(change(floats)))

    return Convention(name, text, formula, family, argument)


def _differenced(f: Formula, place: int) -> Formula:
    """A central difference. Its step is long enough to bear the rounding in a substitution."""

    def formula(*xs: Any) -> Any:
        step = (mpq if isinstance(xs[place], mpq) else Fraction)(abs(float(xs[place])) or 1) / 2**18
        high, low = (Value(f(*replaced(xs, place, xs[place] + x))) for x in (step, -step))
        return (high - low) / (2 * step)

    return formula


def _of_derivative(target: Derivative) -> Iterator[Convention]:
    f, place, wrt = target._formula, target._place, target._wrt
    yield Convention("sign", "It is minus the target.", _after(f, lambda x: -x))
    text = "It is the derivative by {}, not by " + f"{wrt}."
    for scale, factor in ("log", lambda x: x), ("logit", lambda x: x * (1 - x)):
        yield Convention(
            "other-derivative",
            text.format(f"{scale}({wrt})"),
            lambda *xs, factor=factor: f(*xs) * factor(xs[place]),
        )
    for i, name in enumerate(target.arguments):
        if i != place:
            other = _differenced(target._of._formula, i)
            yield Convention("other-derivative", text.format(name), other)
    for x in conventions(target._of):
        text = f"It is the derivative of another function. That one{x.text.removeprefix('It')}"
        yield x._replace(text=text, formula=_differenced(x.formula, place))


def conventions(target: Target) -> Iterator[Convention]:
    """The most specific come first."""
    if isinstance(target, Derivative):
        yield from _of_derivative(target)
        return
    if isinstance(target, BuiltIn):
        yield from _of_built_in(target)
    f, names = target._formula, target.arguments
    for (i, first), (j, second) in combinations(enumerate(names), 2):
        yield Convention("swapped", f"It has {first} and {second} swapped.", _swapped(f, i, j))
    for turn in (1, -1) if len(names) > 2 else ():
        text = f"It takes the arguments in the order {', '.join(names[-turn:] + names[:-turn])}."
        yield Convention("swapped", text, lambda *xs, n=turn: f(*xs[n:], *xs[:n]))
    for name, text, change in (
        ("complement", "1 minus the target", lambda x: 1 - x),
        ("reciprocal", "1 over the target", lambda x: 1 / x),
        ("sign", "minus the target", lambda x: -x),
        ("logarithm", "the logarithm of the target", Value.log),
        ("no-logarithm", "the target without its logarithm", Value.exp),
    ):
        if name != "no-logarithm" or target._scale == "log" or not target._method:
            yield Convention(name, f"It is {text}.", _after(f, change))
    yield from (substituted(target, x) for x in parametrisations(target))
