"""A proof that has been checked, and its LaTeX."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import Any

import sympy

from exactstat.identities.checker import Certificate, check
from exactstat.identities.domain import Domain
from exactstat.identities.reading import Reader
from exactstat.identities.search import find_certificate
from exactstat.identities.shifts import RULES, reduced, reductions
from exactstat.symbolic.functions import Kinv
from exactstat.symbolic.sums.terms import (
    Factors,
    NoProof,
    Polynomial,
    Term,
    by_kernel,
    cancels,
    is_whole,
    split,
)
from exactstat.typesetting.displays import Row, Symbols, display, one_line
from exactstat.typesetting.entry import latex
from exactstat.typesetting.grids import refuse_labels

_KINV = (
    r"Write $J = J(s_1, s_2, s_3, s_4)$ for $K^{-1}(s_1 - 1, s_2 - 1, s_3 - 1, s_4 - 1)$, which is "
    r"\[ \iint_{0<u<v<1} u^{s_1-1} (1-u)^{s_2-1} \, v^{s_3-1} (1-v)^{s_4-1} \, du \, dv. \] "
    "Each rule below is derived for positive $s_i$. We take as known that $J$ continues to a "
    "meromorphic function, with poles only where $s_1$, $s_4$, $s_1 + s_3$ or $s_2 + s_4$ is "
    r"$0, -1, -2, \dots$. So each rule holds wherever its sides are finite."
)
_SHIFT = r"$\Gamma(x+1) = x\,\Gamma(x)$"
_MORE_GAMMA = r" and the reflection and duplication formulas of $\Gamma$"


class Proof:
    """The proof of an identity. `xs.latex` writes it as paragraphs for a paper."""

    def __init__(self, sides: tuple[Any, Any], domain: Domain, certificate: Certificate) -> None:
        self._sides, self._domain, self._certificate = sides, domain, certificate

    def check(self) -> bool:
        """Check the certificate, the boundary terms and the initial values again.

        Returns
        -------
        bool

        Examples
        --------
        >>> xs.check_identity("Sum(binomial(n, k), (k, 0, n))", "2^n").proof.check()
        True
        """
        try:
            check(self._sides, self._domain, self._certificate)
        except NoProof:
            return False
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        # SymPy's rings do not pickle, so the certificate is found and checked anew.
        return prove, (self._sides, self._domain)

    def __repr__(self) -> str:
        name, order = self._certificate.variable, len(self._certificate.operator) - 1
        return (
            f"<Proof by {f'a recurrence of order {order} in {name}' if name else 'cancellation'}>"
        )


def prove(sides: tuple[Any, Any], domain: Domain) -> Proof:
    """A proof that the sides are equal. NoProof says why there is none."""
    return Proof(sides, domain, find_certificate(sides, domain))


def _factored(polynomial: Polynomial) -> Any:
    scale, factors = polynomial.factor_list()
    return sympy.Mul(*[x.as_expr() ** e for x, e in factors], polynomial.ring(scale).as_expr())


def _rational(top: Polynomial, upper: Factors, term: Term) -> Any:
    """A kernel · top · Π upper, over a term with the same kernel."""
    _, bottom, lower = split(term)
    factors = [_factored(x) ** (upper.get(x, 0) - lower.get(x, 0)) for x in {*upper, *lower}]
    if not (top and bottom):
        return sympy.S.Zero
    return sympy.factor(sympy.Mul(_factored(top), *factors, 1 / _factored(bottom)))


def _kinv(shapes: Iterable[Polynomial]) -> Any:
    return Kinv(*[x.as_expr() - 1 for x in shapes], evaluate=False)


def _written(terms: Iterable[Term]) -> Any:
    """Their sum, with like terms gathered, and no Γ whose ratio to another is rational."""
    total = []
    for term, polynomial, common in by_kernel(terms):
        above, below = [], list(term.below)
        for x in term.above:
            if like := [y for y in below if (x - y).is_ground and is_whole(x - y)]:
                below.remove(like[0])
            else:
                above.append(x)
        bare = Term(polynomial.ring.one, tuple(above), tuple(below), term.powers)
        factors = [sympy.gamma(x.as_expr()) for x in above]
        factors += [1 / sympy.gamma(x.as_expr()) for x in below]
        factors += [base.as_expr() ** line.as_expr() for base, line in term.powers]
        factors += [_kinv(term.shapes)] if term.shapes else []
        total.append(sympy.Mul(_rational(polynomial, common, bare), *factors))
    return sympy.Add(*total)


def _rules(groups: list[list[Term]], symbols: Symbols) -> list[str]:
    """The rules for K⁻¹ that these groups of terms need, each derived, and what they give."""
    rows, used = [], set[str]()
    for table, rules in map(reductions, groups):
        rows += [Row(_kinv(shapes), "=", _written(value)) for shapes, value in table.items()]
        used |= rules
    rows = [row for row in dict.fromkeys(rows) if row.left != row.right]
    if not used:
        return []
    items = [rf"\item ${rule}$. {why}" for name, (rule, why) in RULES.items() if name in used]
    listed = r"\begin{itemize}\raggedright", *items, r"\end{itemize}"
    return [_KINV, *listed, "These give", *[display([row], "align*", symbols) for row in rows]]


def _by_gamma(groups: Iterable[list[Term]]) -> str:
    """The facts about Γ by which each group of terms cancels."""
    plain = all(cancels(reduced(terms)) for terms in groups)
    return f"By {_SHIFT}{'' if plain else _MORE_GAMMA},"


def _cancellation(proof: Proof, symbols: Symbols) -> list[str]:
    reader = Reader(proof._domain, None)
    terms, text = reader.difference(proof._sides), []
    if reader.divisor:
        text.append(f"Multiply both sides by ${one_line(_kinv(reader.divisor), symbols)}$.")
    text += _rules([terms], symbols)
    return [
        *text,
        rf"Write each side in terms of $\Gamma$. {_by_gamma([terms])} their difference is a sum of "
        "products with rational coefficients, and each coefficient is 0.",
    ]


def _induction(proof: Proof, symbols: Symbols) -> list[str]:
    certificate = proof._certificate
    start, groups = check(proof._sides, proof._domain, certificate)
    reader = Reader(proof._domain, certificate.variable, certificate.offset)
    terms, operator = reader.difference(proof._sides), list(enumerate(certificate.operator))
    sums = [term for term in terms if term.last is not None]
    closed = [term for term in terms if term.last is None]
    shifted = [x.at(reader.n, reader.n + i).scaled(a) for x in closed for i, a in operator]
    order, margin = len(operator) - 1, certificate.margin
    values = range(certificate.first, start + order)
    initial = [reader.difference(proof._sides, value) for value in values]
    k, n = (one_line(x.as_expr(), symbols) for x in (reader.k, reader.n))
    # These letters give way to the identity's own.
    taken = {*proof._domain.names, *map(str, reader.ring.symbols)}
    d, c, s, f, r, g, e = (rf"\tilde{{{x}}}" if x in taken else x for x in "DCSFRGE")
    a = next((x for x in "acqwh" if x not in taken), r"\tilde{a}")

    def applied(name: str, more: str = "") -> str:
        if len(operator) == 1 and operator[0][1] == 1:
            return f"{name}({n}{more})"
        return " + ".join(f"{a}_{i} {name}({n}{f'+{i}' * bool(i)}{more})" for i, _ in operator)

    text = _rules([shifted, *initial], symbols)
    if certificate.offset != 0:
        name, value = sympy.Symbol(certificate.variable), reader.n.as_expr() + certificate.offset
        text.append(f"Put ${one_line(name, symbols)} = {one_line(value, symbols)}$.")
    generic = ", with the parameters generic" * (len(proof._domain.names) > 1)
    text.append(f"Let ${d}({n})$ be the left side less the right{generic}.")
    if sums:
        marks = [f"_{{{j + 1}}}" * (len(sums) > 1) for j in range(len(sums))]
        each = "_j" * (len(sums) > 1)
        parts, rows, edges, ends = [], [], [], []
        for j, term, mate, rest in zip(marks, sums, certificate.mates, groups[1:], strict=True):
            last = one_line(term.last.as_expr(), symbols)
            parts.append(rf"${s}{j}({n}) = \sum_{{{k}=0}}^{{{last}}} {f}{j}({n},{k})$")
            rows.append(Row(f"{f}{j}({n},{k})", "=", _written([term])))
            rows.append(Row(f"{r}{j}({n},{k})", "=", _rational(*split(mate)[1:], term)))
            for edge in (reader.ring(margin), term.last - margin + 1):
                place = f"{g}{j}({n},{one_line(edge.as_expr(), symbols)})"
                edges.append(Row(place, "=", _written([mate.at(reader.k, edge)])))
            ends.append(Row(f"{e}{j}({n})", "=", _written(rest)))
        if applied(d) != f"{d}({n})":
            rows += [Row(f"{a}_{i}", "=", _factored(x)) for i, x in operator]
        if outside := _written(closed):
            parts.append(f"${c}({n})$")
            rows.append(Row(f"{c}({n})", "=", outside))
        is_plain = not any(row.right for row in ends)
        inner = f", but for {margin} at each end" if margin else ""
        added = (
            "Add the terms of the sums that lie outside those indices, one by one. This gives"
            if margin or order
            else "So"
        )
        text += [
            "With each sum counted from one of its ends, it is",
            f"{' plus '.join(parts)}, where",
            display(rows, "align*", symbols),
            rf"Let ${g}{each} = {r}{each} {f}{each}$, with its removable poles cancelled against "
            r"$\Gamma$. Then",
            rf"\[ {applied(f + each, f',{k}')} = {g}{each}({n},{k}+1) - {g}{each}({n},{k}), \]",
            rf"which is an identity of rational functions once divided by ${f}{each}$. For "
            rf"${n} \geq {start}$, no term of it has a pole at the indices of "
            f"${s}{each}({n})${inner}. Summed over those indices, its right side leaves the "
            "difference of",
            display(edges, "align*", symbols),
            f"{added} ${applied(s + each)} = " + ("0$." if is_plain else f"{e}{each}({n})$, with"),
            *([] if is_plain else [display(ends, "align*", symbols)]),
        ]
    how = _by_gamma([[*chain(*groups)], *initial])
    if any(x.shapes for x in closed):
        how = f"Put in those values of $K^{{-1}}$. {how}"
    if not sums:
        text.append(f"{how} the terms cancel, so")
    elif outside:
        total = "is 0" if is_plain else "cancels what is left of the sums"
        text.append(f"{how} ${applied(c)}$ {total}, so")
    else:
        text.append("That is," if is_plain else f"{how} these add up to 0, so")
    text.append(rf"\[ {applied(d)} = 0 \qquad ({n} \geq {start}). \]")
    if applied(d) != f"{d}({n})":
        text.append(f"The coefficient ${a}_{order}$ is not 0 there.")
    if first := list(map(str, values)):
        listed = ", ".join(first if len(first) < 6 else [first[0], r"\dots", first[-1]])
        text.append(f"Written out, ${d}({n}) = 0$ at ${n} = {listed}$.")
    if not values and applied(d) == f"{d}({n})":
        return text
    return [*text, rf"Hence ${d}({n}) = 0$ for all ${n} \geq {certificate.first}$."]


def _has_fixed_exponent(proof: Proof) -> bool:
    """Whether a base that may be negative, as in (-1)ᵐ, has a parameter in its exponent."""
    reader = Reader(proof._domain, proof._certificate.variable, proof._certificate.offset)
    powers = [pair for term in reader.difference(proof._sides) for pair in term.powers]
    return any(not is_whole(line) and not reader.is_positive(base) for base, line in powers)


@latex.register(Proof)
def _proof_latex(
    proof: Proof,
    digits: int | None = None,
    env: str | None = None,
    symbols: Symbols = None,
    *,
    headings: Any = None,
    labels: Any = None,
) -> str:
    refuse_labels(headings, labels)
    domain, (left, right) = proof._domain, proof._sides
    facts = []
    for names, field in ((domain.integers, "Z"), (set(domain.names) - domain.integers, "R")):
        if letters := [one_line(sympy.Symbol(name), symbols) for name in sorted(names)]:
            facts.append(rf"${', '.join(letters)} \in \mathbb{{{field}}}$")
    facts += [f"${one_line(x, symbols)}$" for x in domain.conditions]
    text = [
        rf"\noindent\textbf{{Identity.}} {'For ' + ', '.join(facts) + ', w' if facts else 'W'}"
        "herever both sides have a value,",
        display([Row(left, "=", right)], "align*", symbols),
        r"\emph{Proof.}",
        *(_induction if proof._certificate.variable else _cancellation)(proof, symbols),
    ]
    if len(domain.names) > bool(proof._certificate.variable):
        text.append(
            "Both sides are continuous in the parameters wherever they have a value, so the "
            "identity holds at the special values of the parameters too."
        )
    if _has_fixed_exponent(proof):
        text.append("In that limit, an integer parameter in an exponent keeps its value.")
    return "\n".join([*text, r"\hfill$\square$"])
