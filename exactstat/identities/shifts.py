"""K⁻¹ at whole shifts, reduced to one base point by its recurrences, mirror and complement.

With shapes (α, β, γ, δ), K⁻¹ continues to a meromorphic function whose poles have α, δ, α + γ or
β + δ among 0, -1, -2, …, and the relations hold wherever it is finite. `RULES`
derives each of them, and a printed proof holds those that it uses.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import product

from exactstat.symbolic.sums.terms import NoProof, Polynomial, Term, constant, floor

Shapes = tuple[Polynomial, ...]
_MOST_STEPS = 24

_IN_U = r"u^{s_1} (1-u)^{s_2}", "0 < u < v", r"v^{s_1} (1-v)^{s_2}"
_IN_V = r"v^{s_3} (1-v)^{s_4}", "u < v < 1", r"-u^{s_3} (1-u)^{s_4}"


def _recurrence(place: int) -> tuple[str, str]:
    """The rule that raises the shape in this place, from 1 to 4."""
    letter, first, (power, limits, ends) = ("u", 1, _IN_U) if place < 3 else ("v", 3, _IN_V)
    pair = f"(s_{first} + s_{first + 1})"
    raised = ", ".join(f"s_{i}" + " + 1" * (i == place) for i in (1, 2, 3, 4))
    factor = f"s_{place} - {pair} {letter}" if place % 2 else f"{pair} (1-{letter}) - s_{place}"
    sign = "+" if place in (1, 4) else "-"
    return (
        rf"s_{place} J = {pair} J({raised}) {sign} B(s_1 + s_3, s_2 + s_4)",
        f"The derivative of ${power}$ is the integrand's factor in ${letter}$, times ${factor}$. "
        f"Its integral over ${limits}$ is ${ends}$, which leaves one Beta integral.",
    )


# Each is a statement about J = J(s₁, s₂, s₃, s₄), K⁻¹ at those shapes, and its derivation.
RULES = {
    **{f"step {i}": _recurrence(i + 1) for i in range(4)},
    "mirror": (
        "J = J(s_4, s_3, s_2, s_1)",
        "Substitute $1-v$ for $u$ and $1-u$ for $v$. The region stays the same.",
    ),
    "complement": (
        r"J + J(s_3, s_4, s_1, s_2) = B(s_1, s_2) B(s_3, s_4)",
        "Exchange $u$ and $v$ in the second integral. The two regions then fill the unit square.",
    ),
    "second is 1": (
        r"s_1 J(s_1, 1, s_3, s_4) = B(s_1 + s_3, s_4)",
        "The integral over $u$ is $v^{s_1}/s_1$.",
    ),
    "first is 1": (
        r"s_2 J(1, s_2, s_3, s_4) = B(s_3, s_4) - B(s_3, s_2 + s_4)",
        "The integral over $u$ is $(1 - (1-v)^{s_2})/s_2$.",
    ),
}


def _beta(x: Polynomial, y: Polynomial) -> Term:
    return Term(x.ring.one, (x, y), (x + y,))


def _finite(shapes: Shapes) -> Term:
    """1, written so that the checker must show K⁻¹ to be finite at these shapes."""
    alpha, beta, gamma, delta = shapes
    margins = (alpha, delta, alpha + gamma, beta + delta)
    return Term(alpha.ring.one, margins, margins)


def _at_base(shapes: Shapes, used: set[str]) -> list[Term]:
    def mirrored(either: Shapes, wanted: Shapes) -> Shapes:
        used.update(["mirror"] * (either != wanted))
        return wanted

    for place, side in product((1, 0), (shapes, shapes[::-1])):
        if side[place] == 1:
            alpha, beta, gamma, delta = mirrored(shapes, side)
            used.add("second is 1" if place else "first is 1")
            if place:
                return [_beta(alpha + gamma, delta).over(alpha)]
            return [
                _beta(gamma, delta).over(beta),
                _beta(gamma, beta + delta).over(beta).scaled(-1),
            ]
    swapped = shapes[2:] + shapes[:2]
    own, other = (min(x, x[::-1], key=str) for x in (shapes, swapped))
    both, one = _beta(*shapes[:2]) * _beta(*shapes[2:]), shapes[0].ring.one
    if str(own) < str(other):
        return [Term(one, shapes=mirrored(shapes, own))]
    used.add("complement")
    if own == other:
        mirrored(swapped, shapes)
        return [both.over(2 * one)]
    return [both, Term(-one, shapes=mirrored(swapped, other)) * _finite(other)]


def reduced(term: Term, used: set[str] | None = None) -> list[Term]:
    """The same term, with K⁻¹ only at shapes whose constant parts lie in (0, 1].

    The names of the `RULES` that this takes are added to `used`.
    """
    used = set() if used is None else used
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
            used.add(f"step {i}")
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
    return terms + [weight * x for x in _at_base(tuple(shapes), used)]
