"""K⁻¹ at whole shifts, reduced to one base point by its recurrences, mirror and complement.

With shapes (α, β, γ, δ), K⁻¹ continues to a meromorphic function whose poles have α, δ, α + γ or
β + δ among 0, -1, -2, …, and the relations hold wherever it is finite. `RULES`
derives each of them, and a printed proof holds those that it uses.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from exactstat.symbolic.sums.terms import NoProof, Polynomial, Term, constant, is_whole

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


def _steps(shapes: Shapes, target: Shapes) -> list[int] | None:
    """How far each shape is from the target's, if that is a whole number for all."""
    gaps = [y - x for x, y in zip(shapes, target, strict=True)]
    whole = all(gap.is_ground and is_whole(gap) for gap in gaps)
    return [int(constant(gap)) for gap in gaps] if whole else None


def _targets(shapes: Shapes, bases: list[Shapes]) -> Iterator[tuple[Shapes, list[Term], list[str]]]:
    """Points where K⁻¹ is elementary or known from a base, with its value there and the rules."""
    one = shapes[0].ring.one
    for mirror in ([], ["mirror"]):
        order = -1 if mirror else 1
        alpha, beta, gamma, delta = shapes[::order]
        if beta.is_ground and constant(beta) > 0:
            value = [_beta(alpha + gamma, delta).over(alpha)]
            yield (alpha, one, gamma, delta)[::order], value, [*mirror, "second is 1"]
        if alpha.is_ground and constant(alpha) > 0 and beta:
            value = [_beta(gamma, delta), _beta(gamma, beta + delta).scaled(-1)]
            value = [term.over(beta) for term in value]
            yield (one, beta, gamma, delta)[::order], value, [*mirror, "first is 1"]
        # Here the complement is K⁻¹ itself, or its mirror image.
        pairs = ((alpha, beta), (gamma, delta)) if mirror else ((alpha, gamma), (beta, delta))
        x, y = (max(pair, key=constant) for pair in pairs)
        even = (x, x, y, y) if mirror else (x, y, x, y)
        yield (
            even[::order],
            [(_beta(*even[:2]) * _beta(*even[2:])).over(2 * one)],
            [*mirror, "complement"],
        )
        for base in bases:
            own = Term(one, shapes=base) * _finite(base)
            yield base[::order], [own], mirror
            value = [_beta(*base[:2]) * _beta(*base[2:]), own.scaled(-1)]
            yield (base[2:] + base[:2])[::order], value, [*mirror, "complement"]


def _moved(start: Shapes, steps: list[int], value: list[Term]) -> list[Term]:
    """K⁻¹ at `start`, from its value so many steps away."""
    if sum(map(abs, steps)) > _MOST_STEPS:
        raise NoProof(f"Kinv is shifted by more than {_MOST_STEPS} steps")
    shapes, weight, terms = list(start), _finite(start), []
    # Steps up come first, so that the path stays clear of the poles.
    for i in sorted(range(4), key=lambda i: -steps[i]):
        for _ in range(abs(steps[i])):
            # x I(x) = ±H + (x + its partner) I(x + 1), for the shape x in place i.
            lower = [x - 1 if j == i and steps[i] < 0 else x for j, x in enumerate(shapes)]
            x, pair = lower[i], lower[i] + lower[i ^ 1]
            h = _beta(lower[0] + lower[2], lower[1] + lower[3]).scaled(1 if i in (0, 3) else -1)
            if steps[i] < 0:
                terms.append((weight * h).over(pair).scaled(-1))
                weight, shapes[i] = weight.over(pair).scaled(x), x
            else:
                terms.append((weight * h).over(x))
                weight, shapes[i] = weight.over(x).scaled(pair), x + 1
            weight *= _finite(tuple(shapes))
    return terms + [weight * term for term in value]


def reductions(terms: Iterable[Term]) -> tuple[dict[Shapes, list[Term]], set[str]]:
    """Each K⁻¹ of the terms, from the first that is related to it, and the `RULES` used."""
    bases: list[Shapes] = []
    table, used = {}, set[str]()
    for shapes in dict.fromkeys(term.shapes for term in terms if term.shapes):
        ways = [
            (steps, value, rules)
            for target, value, rules in _targets(shapes, bases)
            if (steps := _steps(shapes, target)) is not None
        ]
        if not ways:
            bases.append(shapes)
            ways = [([0] * 4, [Term(shapes[0].ring.one, shapes=shapes)], [])]
        steps, value, rules = min(ways, key=lambda way: sum(map(abs, way[0])))
        table[shapes] = _moved(shapes, steps, value)
        used.update(rules, [f"step {i}" for i in range(4) if steps[i]])
    return table, used


def reduced(terms: list[Term]) -> list[Term]:
    """The same sum, with no two K⁻¹ in it that the rules relate."""
    table, _ = reductions(terms)
    moved = [replace(x, shapes=()) * y for x in terms if x.shapes for y in table[x.shapes]]
    return [term for term in terms if not term.shapes] + moved
