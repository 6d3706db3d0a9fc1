"""A proof that has been checked, and its LaTeX."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy

from exactstat.identities.checker import Certificate, check
from exactstat.identities.domain import Domain
from exactstat.identities.reading import Reader
from exactstat.identities.search import find_certificate
from exactstat.symbolic.sums.terms import NoProof, Polynomial, Term, split
from exactstat.typesetting.displays import Row, Symbols, display, one_line
from exactstat.typesetting.entry import latex

_KINV = (
    r"Each $K^{-1}$ is first moved to one base point by its recurrences in each exponent, its "
    "mirror and its complement."
)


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


def _written(term: Term) -> Any:
    gammas = [sympy.gamma(x.as_expr()) for x in term.above]
    gammas += [1 / sympy.gamma(x.as_expr()) for x in term.below]
    powers = [base.as_expr() ** line.as_expr() for base, line in term.powers]
    return sympy.Mul(_factored(term.coefficient), *gammas, *powers)


def _ratio(mate: Term, term: Term) -> Any:
    (_, top, upper), (_, bottom, lower) = split(mate), split(term)
    factors = [_factored(x) ** (upper.get(x, 0) - lower.get(x, 0)) for x in {*upper, *lower}]
    return sympy.factor(sympy.Mul(_factored(top), *factors) / _factored(bottom)) if bottom else 0


def _induction(proof: Proof, symbols: Symbols) -> list[str]:
    certificate = proof._certificate
    start = check(proof._sides, proof._domain, certificate)
    reader = Reader(proof._domain, certificate.variable, certificate.offset)
    sums = [term for term in reader.difference(proof._sides) if term.last is not None]
    k, n = (one_line(x.as_expr(), symbols) for x in (reader.k, reader.n))
    order, margin = len(certificate.operator) - 1, certificate.margin
    shifts = [f"{n}+{i}" if i else n for i in range(order + 1)]
    text = []
    if certificate.offset != 0:
        name, value = sympy.Symbol(certificate.variable), reader.n.as_expr() + certificate.offset
        text.append(f"Put ${one_line(name, symbols)} = {one_line(value, symbols)}$.")
    text.append(f"Let $D({n})$ be the left side less the right, with any parameters generic.")
    if sums:
        text.append("Its sums, with their signs, are")
        rows = []
        for j, (term, mate) in enumerate(zip(sums, certificate.mates, strict=True), 1):
            last = one_line(term.last.as_expr(), symbols)
            text.append(rf"$\sum_{{{k}=0}}^{{{last}}} F_{{{j}}}({n},{k})$,")
            rows.append(Row(f"F_{{{j}}}({n},{k})", "=", _written(replace(term, last=None))))
            rows.append(Row(f"R_{{{j}}}({n},{k})", "=", sympy.S(_ratio(mate, term))))
        rows += [Row(f"a_{{{i}}}", "=", _factored(a)) for i, a in enumerate(certificate.operator)]
        applied = " + ".join(f"a_{{{i}}} F_j({x},{k})" for i, x in enumerate(shifts))
        ends = f"all but the first {margin} and the last {margin} of " if margin else ""
        text += [
            "with the summands, certificates and coefficients",
            display(rows, "align*", symbols),
            r"Let $G_j = R_j F_j$, with removable poles cancelled against $1/\Gamma$. Then",
            rf"\[ {applied} = G_j({n},{k}+1) - G_j({n},{k}), \]",
            rf"which is an identity of rational functions once divided by $F_j$. For ${n} \geq "
            f"{start}$, no term of it has a pole at {ends}the indices of the sum.",
            "Sum it over those indices, and add the remaining terms of $D$ one by one.",
        ]
    if any(term.shapes for term in reader.difference(proof._sides)):
        text.append(_KINV)
    recurrence = (
        " + ".join(f"a_{{{i}}} D({x})" for i, x in enumerate(shifts)) if sums else f"D({n})"
    )
    text += [
        r"By $\Gamma(x+1) = x\,\Gamma(x)$ all the terms cancel, so",
        rf"\[ {recurrence} = 0 \qquad ({n} \geq {start}). \]",
    ]
    if sums:
        text.append(f"The coefficient $a_{{{order}}}$ is not 0 there.")
    if initial := list(map(str, range(certificate.first, start + order))):
        listed = ", ".join(initial if len(initial) < 6 else [initial[0], r"\dots", initial[-1]])
        text.append(f"Written out, $D({n}) = 0$ at ${n} = {listed}$.")
    return [*text, rf"Hence $D({n}) = 0$ for all ${n} \geq {certificate.first}$."]


@latex.register(Proof)
def _proof_latex(
    proof: Proof, digits: int | None = None, env: str | None = None, symbols: Symbols = None
) -> str:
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
    ]
    if proof._certificate.variable:
        text += _induction(proof, symbols)
    else:
        text += [_KINV] * any(x.shapes for x in Reader(domain, None).difference(proof._sides))
        text.append(
            r"Write each function in terms of $\Gamma$, and shift the arguments by "
            r"$\Gamma(x+1) = x\,\Gamma(x)$ to one representative modulo 1. In the difference of "
            "the sides, the rational coefficient of each product that is left is 0."
        )
    if len(domain.names) > bool(proof._certificate.variable):
        text.append(
            "Both sides are continuous in the parameters wherever they have a value, so the "
            "identity holds for those that are not generic too."
        )
    return "\n".join([*text, r"\hfill$\square$"])
