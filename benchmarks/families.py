"""Each family's functions and quantiles, one call at a time, beside mpmath and Arb."""

import time
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import mpmath
from flint import arb, ctx, fmpq
from mpmath import mp

import exactstat as xs
from benchmarks.harness import Row, right_digits

# A peer works with these digits to spare, as its own rounding would cost it the last ones.
SPARE = 3
FORMS = {"double": 16, "50 digits": 50}


class Library(NamedTuple):
    """A peer's own functions. The tails are regularised, and take their point last."""

    number: Any
    exp: Any
    log: Any
    sqrt: Any
    log_gamma: Any
    erfc: Any
    beta_cdf: Any
    gamma_sf: Any
    pi: Any


MPMATH = Library(
    lambda x: mp.mpf(x.numerator) / x.denominator,
    *(mp.exp, mp.log, mp.sqrt, mp.loggamma, mp.erfc),
    lambda a, b, x: mp.betainc(a, b, 0, x, regularized=True),
    lambda a, x: mp.gammainc(a, x, regularized=True),
    lambda: +mp.pi,
)
ARB = Library(
    lambda x: arb(fmpq(x.numerator, x.denominator)),
    *(arb.exp, arb.log, arb.sqrt, arb.lgamma, arb.erfc),
    lambda a, b, x: x.beta_lower(a, b, regularized=True),
    lambda a, x: x.gamma_upper(a, regularized=1),
    arb.pi,
)


def log_beta(m, a, b):
    return m.log_gamma(a) + m.log_gamma(b) - m.log_gamma(a + b)


def log_choose(m, n, k):
    return m.log_gamma(n + 1) - m.log_gamma(k + 1) - m.log_gamma(n - k + 1)


def gamma_density(m, x, a):
    return m.exp((a - 1) * m.log(x) - x - m.log_gamma(a))


def beta_density(m, x, a, b):
    return m.exp((a - 1) * m.log(x) + (b - 1) * m.log(1 - x) - log_beta(m, a, b))


def hypergeometric_mass(m, k, total, marked, drawn):
    ways = log_choose(m, marked, k) + log_choose(m, total - marked, drawn - k)
    return m.exp(ways - log_choose(m, total, drawn))


def beta_binomial_mass(m, k, n, a, b):
    return m.exp(log_choose(m, n, k) + log_beta(m, a + k, b + n - k) - log_beta(m, a, b))


def by_recurrence(first, step, start, stop):
    term = result = first
    for k in range(start, stop):
        term *= step(k)
        result += term
    return result


def whole(x):
    return int(float(x))


class Family(NamedTuple):
    """A point and parameters, and a peer's density or pmf and upper tail at them."""

    build: Any
    arguments: tuple
    density: Any
    sf: Any
    # Whether the peer's tail is smooth in its point, so that a root finder can invert it.
    is_smooth: bool = True


FAMILIES = {
    "Beta": Family(
        xs.Beta, (0.52, 12.3, 17.6), beta_density, lambda m, x, a, b: m.beta_cdf(b, a, 1 - x)
    ),
    "Gamma": Family(xs.Gamma, (11.4, 7.3), gamma_density, lambda m, x, a: m.gamma_sf(a, x)),
    "ChiSquared": Family(
        xs.ChiSquared,
        (52.6, 37),
        lambda m, x, df: gamma_density(m, x / 2, df / 2) / 2,
        lambda m, x, df: m.gamma_sf(df / 2, x / 2),
    ),
    "Normal": Family(
        xs.Normal,
        (2.3, 0.4, 1.1),
        lambda m, x, mean, sd: m.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * m.sqrt(2 * m.pi())),
        lambda m, x, mean, sd: m.erfc((x - mean) / m.sqrt(2 * sd * sd)) / 2,
    ),
    "StudentT": Family(
        xs.StudentT,
        (2.1, 17.4),
        lambda m, x, df: (
            m.exp(-(df + 1) / 2 * m.log(1 + x * x / df) - log_beta(m, df / 2, df / df / 2))
            / m.sqrt(df)
        ),
        lambda m, x, df: m.beta_cdf(df / 2, df / df / 2, df / (df + x * x)) / 2,
    ),
    "FisherF": Family(
        xs.FisherF,
        (2.6, 5, 37),
        lambda m, x, a, b: (
            beta_density(m, a * x / (a * x + b), a / 2, b / 2) * a * b / (a * x + b) ** 2
        ),
        lambda m, x, a, b: m.beta_cdf(b / 2, a / 2, b / (a * x + b)),
    ),
    "Binomial": Family(
        xs.Binomial,
        (330, 1000, 0.31),
        lambda m, k, n, p: beta_density(m, p, k + 1, n - k + 1) / (n + 1),
        lambda m, k, n, p: m.beta_cdf(k + 1, n - k, p),
    ),
    "Binomial with Beta": Family(
        lambda n, a, b: xs.Binomial(n, xs.Beta(a, b)),
        (130, 200, 2.3, 4.7),
        beta_binomial_mass,
        lambda m, k, n, a, b: by_recurrence(
            beta_binomial_mass(m, k + 1, n, a, b),
            lambda j: (n - j) * (a + j) / ((j + 1) * (b + (n - j - 1))),
            whole(k) + 1,
            whole(n),
        ),
        is_smooth=False,
    ),
    "NegativeBinomial": Family(
        xs.NegativeBinomial,
        (60, 7.3, 0.17),
        lambda m, k, r, p: beta_density(m, p, r, k + 1) * p / (r + k),
        lambda m, k, r, p: m.beta_cdf(k + 1, r, 1 - p),
    ),
    "Poisson": Family(
        xs.Poisson,
        (140, 123.4),
        lambda m, k, mean: gamma_density(m, mean, k + 1),
        lambda m, k, mean: 1 - m.gamma_sf(k + 1, mean),
    ),
    "Hypergeometric": Family(
        xs.Hypergeometric,
        (75, 1000, 300, 220),
        hypergeometric_mass,
        lambda m, k, total, marked, drawn: by_recurrence(
            hypergeometric_mass(m, k + 1, total, marked, drawn),
            lambda j: (marked - j) * (drawn - j) / ((j + 1) * (total - marked - drawn + (j + 1))),
            whole(k) + 1,
            whole(drawn),
        ),
        is_smooth=False,
    ),
}


def side_by_side(calls, cases):
    """The mean time of each call over the same cases, at best of 3 rounds, and its answers.

    Each case is new to each call in every round, as mpmath keeps the Γ factors that it has seen.
    """
    times, answers = [[] for _ in calls], [None] * len(calls)
    for batch in (cases[0::3], cases[1::3], cases[2::3]):
        for i, call in enumerate(calls):
            start = time.perf_counter()
            answers[i] = [call(*case) for case in batch]
            times[i].append((time.perf_counter() - start) / len(batch))
    return list(map(min, times)), answers


def ours(family, method, form, x, *parameters):
    value = getattr(family.build(*parameters), method)(x)
    return float(value) if form == "double" else value.digits(FORMS[form])


def by_formula(library, formula, *case):
    return formula(library, *map(library.number, case))


def by_findroot(family, start, q, *parameters):
    """From the three digits of a table, by the secant method."""
    level, *numbers = map(MPMATH.number, (q, *parameters))
    guesses = mp.mpf(start), mp.mpf(start) * 1.001
    return mpmath.findroot(lambda x: family.sf(MPMATH, x, *numbers) - level, guesses, verify=False)


def drawn(rng, arguments, count):
    """Decimals of four digits near the given ones. A whole number stays one."""

    def near(x):
        return Fraction(
            x + rng.randint(0, x // 20) if type(x) is int else f"{x * rng.uniform(0.97, 1.03):.4g}"
        )

    return [tuple(map(near, arguments)) for _ in range(count)]


def checked(found, family, method, cases, is_whole=False):
    """How many digits mpmath has right, at worst."""
    truths = [getattr(family.build(*rest), method)(x) for x, *rest in cases[2::3]]
    if is_whole:
        assert [int(mp.ceil(x)) for x in found] == list(map(int, truths))
        return "it is right"
    right = min(
        map(right_digits, [mp.nstr(x, mp.dps) for x in found], [x.digits(60) for x in truths])
    )
    assert right > mp.dps - 8
    return f"it has {right} digits right"


def family_rows(name, family, form, cases):
    is_discrete = hasattr(family.build(*cases[0][1:]), "pmf")
    for method, formula in (("pmf" if is_discrete else "pdf", family.density), ("sf", family.sf)):
        peers = [partial(by_formula, library, formula) for library in (MPMATH, ARB)]
        times, answers = side_by_side([partial(ours, family, method, form), *peers], cases)
        assert all(abs(float(a) / float(b) - 1) < 1e-9 for a, b in zip(*answers[::2], strict=True))
        note = f"{checked(answers[1], family, method, cases)}; Arb {times[2] * 1e6:.0f} µs"
        yield Row(f"{name} `{method}`, {form}", times[0], "mpmath", times[1], 2, note)
    if family.is_smooth:
        levels = [(Fraction(25 + i, 1000), *case[1:]) for i, case in enumerate(cases[:30])]
        starts = {case: family.build(*case[1:]).isf(case[0]).digits(3) for case in levels}
        calls = [partial(ours, family, "isf", form), lambda *x: by_findroot(family, starts[x], *x)]
        times, answers = side_by_side(calls, levels)
        note = checked(answers[1], family, "isf", levels, is_discrete)
        yield Row(f"{name} `isf`, {form}", times[0], "`mpmath.findroot`", times[1], 20, note)


def rows(rng, quick):
    for name, family in FAMILIES.items():
        for form, digits in list(FORMS.items())[: 1 if quick else None]:
            cases = drawn(rng, family.arguments, 3 if quick else 90)
            with mp.workdps(digits + SPARE), ctx.workprec(mp.prec + 10):
                yield from list(family_rows(name, family, form, cases))
