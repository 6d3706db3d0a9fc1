"""The targets in Arb, from their definitions, to confirm each reference that a library fails."""

import math
import operator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import accumulate

import flint
from flint import acb, arb, ctx

import exactstat as xs
from benchmarks.audit.serving import serve
from tests.differential import narrow, standard
from tests.differential.standard import CONTINUOUS
from tests.reference import ball, kinv_ball
from tests.test_conformance import FAMILIES, log_beta

_PRECISIONS, _RIGHT_BITS, _DIGITS = (256, 520, 1500, 6000, 24_000), 90, 25
_UNSETTLED = arb("nan")


def _fraction(x):
    mantissa, exponent = x.man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def _beta_series(a, b, x):
    """I_x(a, b) as a sum of positive terms, whose ratios move one way towards x."""
    term, total, small = arb(1), arb(0), arb(2) ** -ctx.prec
    for n in range(20_000):
        ratio = (a + b + n) * x / (a + 1 + n)
        total, term = total + term, term * ratio
        if ratio < 1 and term < small:
            total += arb(0, (term / (1 - ratio.max(x))).upper())
            return total * (a * x.log() + b * (-x).log1p() - log_beta(a, b)).exp() / a
    return _UNSETTLED


def _at_huge_shapes(shapes, x):
    """Both tails of a Gamma or Beta law, where Arb's own functions would take hours, or None."""
    if min(shapes) >= 1:
        with suppress(AssertionError):  # the law is not narrow enough there for the quadrature
            return narrow.tails(shapes, x, ctx.prec)
    if len(shapes) == 2:
        side = 1 if x < Fraction(1, 2) else -1
        own = _beta_series(*map(ball, shapes[::side]), ball(min(x, 1 - x)))
        if not own < 0.5 and min(x, 1 - x) > 0.01:
            own, side = _beta_series(*map(ball, shapes[::-side]), ball(max(x, 1 - x))), -side
        return None if own.is_nan() else (own, 1 - own)[::side]
    return None


def tails(family, x, *shapes):
    """Of a continuous law, with x inside its support."""
    if family == "norm":
        with ctx.workprec(2 * ctx.prec + 10):  # far out, Arb needs an exact argument
            square = x * x / 2
        outer = square.gamma_upper(arb(0.5), regularized=1) / 2
        return (outer, 1 - outer) if x < 0 else (1 - outer, outer)
    found = None
    if shapes and max(shapes) > 1e5 and x > 0 and all(y.is_exact() for y in (x, *shapes)):
        point, *exact = map(_fraction, (x, *shapes))
        if family == "f":
            point = exact[0] * point / (exact[0] * point + exact[1])
        if family in ("f", "chi2"):
            point, exact = point / (2 if family == "chi2" else 1), [y / 2 for y in exact]
        found = _at_huge_shapes(exact, point)
    return found or standard.tails(family, x, *shapes)


def _of_successes(family, *shapes):
    """A negative binomial's r, p and 1 - p."""
    if family == "nb2":
        mu, r = shapes
        return r, r / (r + mu), mu / (r + mu)
    r, x = shapes
    return (r, x, 1 - x) if family == "nb" else (r, 1 / (1 + (-x).exp()), 1 / (1 + x.exp()))


def _support(family, *shapes):
    if family == "hypergeom":
        total, marked, drawn = shapes
        return max(marked + drawn - total, arb(0)), min(marked, drawn)
    low = -math.inf if family in ("norm", "t") else arb(0)
    return low, shapes[0] if family in (
        "binom",
        "betabinom",
    ) else 1 if family == "beta" else math.inf


def _density(family, x, *shapes):
    low, high = _support(family, *shapes)
    if x < low or x > high or (family not in CONTINUOUS and not x.is_integer()):
        return arb(0)
    if family not in CONTINUOUS and low == high:
        return arb(1)
    if family == "f":  # in a form that holds at 0
        m, n = shapes
        rest = (m / n) ** (m / 2) * (1 + m * x / n) ** (-(m + n) / 2)
        return x ** (m / 2 - 1) * rest / log_beta(m / 2, n / 2).exp()
    return FAMILIES[family].density(x, *shapes)


def _tails(family, x, *shapes):
    """P(X <= x) and P(X > x)."""
    low, high = _support(family, *shapes)
    if x < low or x >= high:
        return arb(int(x >= high)), arb(int(x < low))
    if family == "t":
        df = shapes[0]
        outer = tails("f", x * x, arb(1), df)[1] / 2
        return (outer, 1 - outer) if x < 0 else (1 - outer, outer)
    if family in CONTINUOUS:
        return tails(family, x, *shapes)
    k = x.floor()
    if family == "poisson":
        return tails("gamma", shapes[0], k + 1)[::-1]
    if k - low > 3000 and family == "binom":
        return tails("beta", shapes[1], k + 1, shapes[0] - k)[::-1]
    if k > 3000 and family.startswith("nb"):
        r, p, _ = _of_successes(family, *shapes)
        return tails("beta", p, r, k + 1)
    if family == "bnb":
        r, a, b = shapes
        ratios = ((r + i) * (b + i) / (i + 1) / (r + a + b + i) for i in range(int(float(k))))
        lower = sum(accumulate(ratios, operator.mul, initial=_density(family, low, *shapes)))
        return lower, 1 - lower

    def total(first, last):
        count = int((last - first).unique_fmpz()) + 1
        return sum(_density(family, first + i, *shapes) for i in range(count))

    if high - k < 3000:
        return total(low, k) if k - low < 3000 else 1 - total(k + 1, high), total(k + 1, high)
    return (lower := total(low, k)), 1 - lower


def _log_tail(side, family, x, *shapes):
    own, other = _tails(family, x, *shapes)[:: 1 - 2 * side]
    return arb.neg_inf() if own.is_zero() else (-other).log1p() if other < 0.5 else own.log()


def _quantile(side, family, q, *shapes):
    """exactstat's quantile, if Arb's tails on either side of it enclose q."""
    target = xs.targets[f"{family}_{'isf' if side else 'ppf'}"]
    guess = target.reference(*map(float, (q, *shapes)))
    x = arb(guess.digits(60)).mid() if family in CONTINUOUS else arb(int(guess))
    step = abs(x) * arb(2) ** -_RIGHT_BITS
    ends = [(x - step).mid(), (x + step).mid()] if family in CONTINUOUS else [x - 1, x]
    gaps = [(1 - 2 * side) * (_tails(family, y, *shapes)[side] - q) for y in ends]
    if gaps[0] > 0 or gaps[1] < 0:
        raise ArithmeticError("Arb's quantile lies elsewhere")
    # No ball proves that q is exactly on a step.
    on_the_step = ctx.prec == _PRECISIONS[-1] and gaps[1].rad() < q * arb(2) ** -5000
    return x if gaps[0] <= 0 and (gaps[1] >= 0 or on_the_step) else _UNSETTLED


def _moment(family, j, *shapes):
    """E[X^j], or for a discrete law E[X (X - 1) … (X - j + 1)]."""

    def falling(x):
        return (x - j + 1).rising(j)

    a, b, c = [*shapes, None, None][:3]
    if family.startswith("nb"):
        r, p, q = _of_successes(family, *shapes)
        return r.rising(j) * (q / p) ** j
    return {
        "beta": lambda: a.rising(j) / (a + b).rising(j),
        "gamma": lambda: a.rising(j),
        "chi2": lambda: 2**j * (a / 2).rising(j),
        "t": lambda: arb(0) if j % 2 else _moment("f", j // 2, arb(1), a),
        "f": lambda: (b / a) ** j * (a / 2).rising(j) / falling(b / 2 - 1),
        "binom": lambda: falling(a) * b**j,
        "betabinom": lambda: falling(a) * _moment("beta", j, b, c),
        "poisson": lambda: a**j,
        "hypergeom": lambda: falling(b) * falling(c) / falling(a) if a >= j else arb(0),
        "bnb": lambda: a.rising(j) * c.rising(j) / falling(b - 1),
    }[family]()


def _summary(method, family, *shapes):
    m1, m2, m3, m4 = [_moment(family, j, *shapes) for j in (1, 2, 3, 4)]
    if family not in CONTINUOUS:
        m2, m3, m4 = m2 + m1, m3 + 3 * m2 + m1, m4 + 6 * m3 + 7 * m2 + m1
    var = m2 - m1**2
    return {
        "mean": m1,
        "var": var,
        "std": var.sqrt(),
        "skewness": (m3 - 3 * m1 * m2 + 2 * m1**3) / var.sqrt() ** 3,
        "kurtosis": (m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4) / var**2 - 3,
    }[method]


def _log_density(*arguments):
    return arb.neg_inf() if (density := _density(*arguments)).is_zero() else density.log()


def _hyp2f1(a, b, c, z):
    if a.is_integer() and -100 < a <= 0:  # Arb's transformations are slow for a huge b
        powers = range(1 - int(a.unique_fmpz()))
        return sum(a.rising(n) * b.rising(n) / c.rising(n) * z**n / arb.fac_ui(n) for n in powers)
    return z.hypgeom_2f1(a, b, c)


def _kinv(a, b, c, d):
    """A power with a whole b or c is expanded. Otherwise it is by Taylor series, to 2^-bits."""
    if c.is_integer() and 0 <= c < 5000 and not (b.is_integer() and b >= 0):
        a, b, c, d = d, c, b, a
    if b.is_integer() and b >= 0:
        n = int(b.unique_fmpz())
        parts = (log_beta(a + j + c + 2, d + 1).exp() / (a + j + 1) for j in range(n + 1))
        return sum((-1) ** j * math.comb(n, j) * part for j, part in enumerate(parts))
    if a + b + c + d > 500:
        return _UNSETTLED
    exponents = [Fraction(float(x)) for x in (a, b, c, d)]
    return kinv_ball(*exponents, bits=ctx.prec) + arb(0, arb(2) ** -ctx.prec)


_METHODS = {
    **dict.fromkeys(["pdf", "pmf"], _density),
    **dict.fromkeys(["logpdf", "logpmf"], _log_density),
    "cdf": lambda *x: _tails(*x)[0],
    "sf": lambda *x: _tails(*x)[1],
    "logcdf": partial(_log_tail, 0),
    "logsf": partial(_log_tail, 1),
    "ppf": partial(_quantile, 0),
    "isf": partial(_quantile, 1),
    **{x: partial(_summary, x) for x in ("mean", "var", "std", "skewness", "kurtosis")},
}
_FUNCTIONS = {
    **{f"{x}_{name}": partial(method, x) for x in FAMILIES for name, method in _METHODS.items()},
    "kinv": _kinv,
    "erfc": arb.erfc,
    "digamma": arb.digamma,
    "gammaln": lambda x: acb(x).lgamma().real,
    "betaln": log_beta,
    "hyp2f1": _hyp2f1,
    "hyp1f1": lambda a, b, z: z.hypgeom_1f1(a, b),
    "log_ndtr": partial(_log_tail, 0, "norm"),
    "betainc": lambda a, b, x: _tails("beta", x, a, b)[0],
    "betaincc": lambda a, b, x: _tails("beta", x, a, b)[1],
    "betaincinv": lambda a, b, q: _quantile(0, "beta", q, a, b),
    "betainccinv": lambda a, b, q: _quantile(1, "beta", q, a, b),
    "gammainc": lambda a, x: _tails("gamma", x, a)[0],
    "gammaincc": lambda a, x: _tails("gamma", x, a)[1],
    "gammaincinv": lambda a, q: _quantile(0, "gamma", q, a),
    "gammainccinv": lambda a, q: _quantile(1, "gamma", q, a),
}


def _slope(function, place, *arguments):
    """A central difference. Its step is so short that its own error is far below the digits."""
    x = arguments[place]
    step = (abs(x) or arb(1)) * arb(2) ** -(ctx.prec // 3 + 60)
    above, below = (
        function(*arguments[:place], y.mid(), *arguments[place + 1 :]) for y in (x + step, x - step)
    )
    return (above - below) / ((x + step).mid() - (x - step).mid())


def _quantile_slope(side, family, q, *shapes):
    return (1 - 2 * side) / _density(family, _quantile(side, family, q, *shapes), *shapes)


def settled(function, *arguments):
    """At rising precision, until the ball is narrow."""
    for bits in _PRECISIONS:
        with ctx.workprec(bits):
            value = function(*map(arb, arguments))
            if value in (arb.neg_inf(), arb.pos_inf()):
                return repr(float(value))
            if not value.is_nan() and (value.is_exact() or value.rel_accuracy_bits() > _RIGHT_BITS):
                return value.str(_DIGITS, radius=False).replace("[", "").replace("]", "")
    raise ArithmeticError("Arb did not settle")


FUNCTIONS = {name: partial(settled, function) for name, function in _FUNCTIONS.items()}
FUNCTIONS |= {
    f"{name}@{wrt}": partial(settled, partial(_slope, function, place))
    for name, function in _FUNCTIONS.items()
    if name in xs.targets and not name.endswith(("ppf", "isf", "inv"))
    for place, wrt in enumerate(xs.targets[name].arguments)
}
FUNCTIONS |= {
    f"norm_{method}@q": partial(settled, partial(_quantile_slope, side, "norm"))
    for side, method in enumerate(["ppf", "isf"])
}

if __name__ == "__main__":
    serve(flint.__version__, FUNCTIONS, str)
