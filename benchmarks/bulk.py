"""Arrays in which every argument varies, and the verifier's sweeps, beside Arb's loop."""

from functools import partial

import numpy as np
from flint import arb, ctx
from scipy import special, stats

import exactstat as xs
from benchmarks.harness import Row, timed
from benchmarks.survey.peers import ARB, kinv_by

# Arb's loop is timed on so many of the entries, and scaled up.
_SAMPLE = 4000
_MOST_BITS = 1300
_LARGEST = 10**4


def _beta_cdf(x, a, b):
    """On the small side, where Arb needs the fewest bits. Its `beta_lower` takes a fifth longer."""
    if x * (a + b) > a:
        return 1 - _beta_cdf(1 - x, b, a)
    logarithm = a * x.log() + b * (-x).log1p() + (a + b).lgamma() - b.lgamma() - (a + 1).lgamma()
    return logarithm.exp() * x.hypgeom_2f1(a + b, 1, a + 1)


def _gamma_cdf(x, a):
    """Near the mean, Arb's upper tail is some fifty times quicker than its lower one."""
    if 4 * x < a:
        return x.gamma_lower(a, regularized=True)
    return 1 - x.gamma_upper(a, regularized=True)


def _nb_logpmf(k, r, p):
    return (k + r).lgamma() - r.lgamma() - (k + 1).lgamma() + r * p.log() + k * (-p).log1p()


def _beta_logpdf(x, a, b):
    return (a + b).lgamma() - a.lgamma() - b.lgamma() + (a - 1) * x.log() + (b - 1) * (-x).log1p()


def in_arb(function, rows, bits):
    """Doubles right to so many bits, by doubling the precision. NaN is where Arb gave up."""
    found, before = [], ctx.prec
    for row in rows:
        ctx.prec = bits + 27
        while (y := function(*map(arb, row))).rel_accuracy_bits() < bits and ctx.prec < _MOST_BITS:
            ctx.prec *= 2
        found.append(float(y) if y.rel_accuracy_bits() >= bits else np.nan)
    ctx.prec = before
    return np.array(found)


def _arbs_time(function, columns, bits, expected, quick):
    rows = np.column_stack(columns)[:_SAMPLE].tolist()
    seconds, found = timed(partial(in_arb, function, rows, bits), quick)
    done = np.isfinite(found)
    assert np.allclose(found[done], expected[: len(rows)][done], rtol=1e-10, atol=1e-300)
    note = "" if done.all() else f"Arb gave up on {1 - done.mean():.1%}"
    return seconds * len(columns[0]) / len(rows), note


def _shapes(rng, count, size):
    """Log-uniform from 0.5 to 500."""
    return list(0.5 * 1000 ** rng.random((count, size)))


def arrays(rng, quick, size):
    a, b, c, d = _shapes(rng, 4, size)
    x, y = rng.beta(a, b), rng.gamma(a)
    beta, gamma = "betainc_regularized(a, b, 0, x)", "lowergamma(a, x)/gamma(a)"
    jobs = [
        ("`Beta(a, b).cdf(x)`", lambda: xs.Beta(a, b).cdf(x), _beta_cdf, [x, a, b]),
        (f"`evaluate` of `{beta}`", lambda: xs.evaluate(beta, a=a, b=b, x=x), _beta_cdf, [x, a, b]),
        ("`Gamma(a).cdf(x)`", lambda: xs.Gamma(a).cdf(y), _gamma_cdf, [y, a]),
        (f"`evaluate` of `{gamma}`", lambda: xs.evaluate(gamma, a=a, x=y), _gamma_cdf, [y, a]),
        ("`kinv(a, b, c, d)`", lambda: xs.kinv(a, b, c, d), partial(kinv_by, ARB), [a, b, c, d]),
    ]
    for name, ours, peer, columns in jobs:
        seconds, found = timed(lambda ours=ours: ours().floats(), quick)
        theirs, note = _arbs_time(peer, columns, 53, found, quick)
        yield Row(
            f"{name}: {size:,} doubles, all arguments varying",
            seconds,
            "Arb's loop",
            theirs,
            2,
            note,
        )


def _moderate(name, seed, size):
    """Shapes from 0.5 to 500, at points that are drawn from the law."""
    rng = np.random.default_rng(seed)
    a, b = _shapes(rng, 2, size)
    if name.startswith("nb"):
        return np.column_stack([rng.negative_binomial(a, a / (a + b)), a, a / (a + b)])
    if name == "gammainc":
        return np.column_stack([a, rng.gamma(a)])
    x = rng.beta(a, b).clip(1e-300, 1 - 1e-15)
    return np.column_stack([a, b, x] if name == "betainc" else [x, a, b])


# The code under test, and Arb's reference.
SWEEPS = {
    "betainc": (special.betainc, lambda a, b, x: _beta_cdf(x, a, b)),
    "nb_cdf": (stats.nbinom.cdf, lambda k, r, p: _beta_cdf(p, r, k + 1)),
    "gammainc": (special.gammainc, lambda a, x: _gamma_cdf(x, a)),
    "beta_logpdf": (stats.beta.logpdf, _beta_logpdf),
    "nb_logpmf": (stats.nbinom.logpmf, _nb_logpmf),
}


def _hard(name, seed, size):
    """The target's own random cases, less those with an argument on which Arb may take minutes."""
    parts = []
    for block in xs.targets[name].random_cases(3 * size, seed).rest():
        parts.append(block.doubles[:, block.doubles.max(axis=0) <= _LARGEST])
        if sum(x.shape[1] for x in parts) >= size:
            break
    return np.hstack(parts).T[:size]


def _sweep(name, draw):
    """The seconds that it takes, with the drawing, the calls and the report, and that report."""
    verify = partial(xs.verify, SWEEPS[name][0], name, vectorized=True, progress=False)
    with np.errstate(all="ignore"):
        return timed(lambda: verify(cases=draw()), True)


def _failed(report):
    return f"{sum(report.counts[x] for x in ('inaccurate', 'nan', 'raised')):,} fail"


def sweeps(rng, quick, size):
    """Arb makes the references alone, to 45 bits."""
    seed = int(rng.integers(10**6))
    jobs = [(name, "moderate", partial(_moderate, name, seed, size)) for name in SWEEPS]
    jobs += [(name, "hard", partial(_hard, name, seed, size)) for name in list(SWEEPS)[:3]]
    for name, kind, draw in jobs:
        seconds, report = _sweep(name, draw)
        first = report.results[:2000]
        columns = list(np.array([x.arguments for x in first], dtype=float).T)
        truths = np.array([float(x.reference) for x in first])
        theirs, note = _arbs_time(SWEEPS[name][1], columns, 45, truths, quick)
        job = f"`verify` of SciPy as `{name}`: {size:,} {kind} cases"
        notes = "; ".join(filter(None, [_failed(report), note]))
        yield Row(job, seconds, "Arb's loop", theirs * size / len(first), 5, notes)
    for name, count in ("betainc", size), ("nb_logpmf", size // 10):
        seconds, report = _sweep(name, partial(xs.targets[name].random_cases, count, seed))
        yield Row(f"The same as `{name}`: `random_cases({count:_})`", seconds, note=_failed(report))


def array_rows(rng, quick):
    return arrays(np.random.default_rng(rng.randrange(10**6)), quick, 60 if quick else 10**5)


def sweep_rows(rng, quick):
    return sweeps(np.random.default_rng(rng.randrange(10**6)), quick, 20 if quick else 10**6)


def rows(rng, quick):
    yield from array_rows(rng, quick)
    yield from sweep_rows(rng, quick)
