"""Other routes to what the survival package computes."""

from fractions import Fraction

import numpy as np
import sympy

x = sympy.Symbol("x")


def chain_density(shapes, i):
    """The unnormalised density of u_i under u_0 <= u_1 <= …, for whole shapes, as a Poly."""
    kernels = [sympy.Poly(x ** (a - 1) * (1 - x) ** (b - 1), x) for a, b in shapes]
    below = above = sympy.Poly(1, x)
    for kernel in kernels[:i]:
        below = (below * kernel).integrate()
    for kernel in kernels[:i:-1]:
        primitive = (above * kernel).integrate()
        above = primitive.eval(1) - primitive
    return below * kernels[i] * above


def chain_mean(shapes, i, of=x):
    density = chain_density(shapes, i)
    mean = (density * sympy.Poly(of, x)).integrate().eval(1) / density.integrate().eval(1)
    return Fraction(int(mean.p), int(mean.q))


def dirichlet_rejection(weights, pairs, tries, rng):
    """Whole Dirichlet vectors, kept where each ratio S_longer/S_shorter never falls."""
    p = {label: rng.dirichlet(row, tries) for label, row in weights.items()}
    tails = {label: draws[:, ::-1].cumsum(axis=1)[:, ::-1] for label, draws in p.items()}
    kept = np.all([(np.diff(tails[b] / tails[a]) >= 0).all(axis=1) for a, b in pairs], axis=0)
    return {label: draws[kept] for label, draws in p.items()}


def life_table_draws(times, groups, events, cuts, pairs, tries, rng):
    """For each cell, each group's u by plain rejection, and the share kept. The prior is 1/k."""
    k, cells = len(cuts) + 1, []
    for j, (start, end) in enumerate(zip([0, *cuts], cuts, strict=False)):
        u = {}
        for label in dict.fromkeys(groups):
            t, seen = times[groups == label], events[groups == label]
            inside = ((t > start) | (j == 0)) & (t <= end)
            partly = ((t[inside & ~seen] - start) / (end - start)).sum()
            alpha = (k - 1 - j) / k + (t > end).sum() + partly
            u[label] = rng.beta(alpha, 1 / k + (inside & seen).sum(), tries)
        kept = np.all([u[a] <= u[b] for a, b in pairs], axis=0)
        cells.append(({label: draws[kept] for label, draws in u.items()}, kept.mean()))
    return cells


def agrees(draws, mean):
    """Whether a mean is within 4.5 standard errors of that of the draws."""
    error = 4.5 * draws.std(axis=0) / len(draws) ** 0.5
    return bool(np.all(np.abs(draws.mean(axis=0) - mean) <= error))
