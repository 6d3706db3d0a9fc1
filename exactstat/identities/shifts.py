"""K⁻¹ at whole shifts, reduced to one base point by its recurrences, mirror and complement.

With shapes (α, β, γ, δ), K⁻¹ continues to a meromorphic function whose poles have α, δ, α + γ or
β + δ among 0, -1, -2, …, and the relations hold wherever it is finite.
"""

from __future__ import annotations

from dataclasses import replace

from exactstat.symbolic.sums.terms import NoProof, Polynomial, Term, constant, floor

Shapes = tuple[Polynomial, ...]
_MOST_STEPS = 24


def _beta(x: Polynomial, y: Polynomial) -> Term:
    return Term(x.ring.one, (x, y), (x + y,))


def _finite(shapes: Shapes) -> Term:
    """1, written so that the checker must show K⁻¹ to be finite at these shapes."""
    alpha, beta, gamma, delta = shapes
    margins = (alpha, delta, alpha + gamma, beta + delta)
    return Term(alpha.ring.one, margins, margins)


def _at_base(shapes: Shapes) -> list[Term]:
    for alpha, beta, gamma, delta in (shapes, shapes[::-1]):
        if beta == 1:
            return [_beta(alpha + gamma, delta).over(alpha)]
    for alpha, beta, gamma, delta in (shapes, shapes[::-1]):
        if alpha == 1:
            return [
                _beta(gamma, delta).over(beta),
                _beta(gamma, beta + delta).over(beta).scaled(-1),
            ]
    swapped = shapes[2:] + shapes[:2]
    own, other = (min(x, x[::-1], key=str) for x in (shapes, swapped))
    both, one = _beta(*shapes[:2]) * _beta(*shapes[2:]), shapes[0].ring.one
    if own == other:
        return [both.over(2 * one)]
    if str(own) < str(other):
        return [Term(one, shapes=own)]
    return [both, Term(-one, shapes=other) * _finite(other)]


def reduced(term: Term) -> list[Term]:
    """The same term, with K⁻¹ only at shapes whose constant parts lie in (0, 1]."""
    if not term.shapes:
        return [term]
    shapes, terms = list(term.shapes), []
    steps = [-floor(-constant(x)) - 1 for x in shapes]
    if sum(map(abs, steps)) > _MOST_STEPS:
        raise NoProof(f"Kinv is shifted by more than {_MOST_STEPS} steps")
    weight = replace(term, shapes=()) * _finite(term.shapes)
    # Steps up come first, so that the path stays clear of the poles.
    for i in sorted(range(4), key=steps.__getitem__):
        for _ in range(abs(steps[i])):
            # x I(x) = ±H + (x + its partner) I(x + 1), for the shape x in place i.
            lower = [x - 1 if j == i and steps[i] > 0 else x for j, x in enumerate(shapes)]
            x, pair = lower[i], lower[i] + lower[i ^ 1]
            h = _beta(lower[0] + lower[2], lower[1] + lower[3]).scaled(1 if i in (0, 3) else -1)
            if steps[i] > 0:
                terms.append((weight * h).over(pair).scaled(-1))
                weight, shapes[i] = weight.over(pair).scaled(x), x
            else:
                terms.append((weight * h).over(x))
                weight, shapes[i] = weight.over(x).scaled(pair), x + 1
            weight *= _finite(tuple(shapes))
    return terms + [weight * x for x in _at_base(tuple(shapes))]
