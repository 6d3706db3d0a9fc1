"""Users' formulas, and LaTeX."""

from functools import partial

import sympy
from gmpy2 import mpq

import exactstat as xs
from benchmarks.harness import Row, timed

a, b, c, d, r, t, n, i, y = sympy.symbols("a b c d r t n i y")
A = sympy.IndexedBase("A")

ALTERNATING = sympy.Sum(
    (-1) ** (b - i)
    * sympy.binomial(b, i)
    / (a + b - i + 1)
    * sympy.gamma(a + b + c - i + 2)
    * sympy.gamma(d + 1)
    / sympy.gamma(a + b + c + d - i + 3),
    (i, 0, b),
)
MOMENT = sympy.Sum(
    (-1) ** (y - r) * sympy.binomial(t - r, y - r) / sympy.binomial(y - 1, r - 1) * A[y] / n,
    (y, r, t),
)


def whole(formula):
    return formula.doit()


def term_by_term(formula):
    ((index, low, high),) = formula.limits
    return sympy.Add(*[formula.function.subs(index, k) for k in range(low, high + 1)])


PEERS = {whole: "SymPy `subs`, `doit`", term_by_term: "SymPy `subs`, term by term"}


def compared(job, formula, values, data, peer, target, quick):
    def by_sympy():
        written = peer(formula.subs({sympy.Symbol(name): x for name, x in values.items()}))
        # `subs` would try each entry of the data on each term.
        return written.xreplace({A[key]: sympy.Integer(x) for key, x in data.items()})

    ours, value = timed(lambda: xs.evaluate(formula, A=data, **values).rational(), quick)
    theirs, answer = timed(by_sympy, quick)
    assert (answer.p, answer.q) == value.as_integer_ratio()
    return Row(job, ours, PEERS[peer], theirs, None if quick else target)


def typeset(job, make, quick):
    def fraction():
        value = make()
        value.rational()
        return value

    theirs, value = timed(fraction, quick)
    ours, text = timed(partial(xs.latex, value), quick)
    digits = value.rational().denominator.digits()
    assert rf"{digits[:12]}\ldots{digits[-12:]}}}_{{{len(digits)}\text" in text
    job = f"LaTeX for {job}, {len(digits):,} digits"
    return Row(job, ours, "the value itself", theirs, None if quick else 1)


def rows(rng, quick):
    xs.evaluate(a, a=1)
    # At b = 1,000, `doit` gives no answer in three minutes, so SymPy is handed each term.
    for size, peer, target in [(40, whole, None), (1000, term_by_term, 100)][: 1 if quick else 2]:
        point = {name: rng.randint(size // 2, size) for name in "acd"} | {"b": size}
        job = f"Oh's alternating sum, b = {size:,}"
        yield compared(job, ALTERNATING, point, {}, peer, target, quick)
    order = 40 if quick else 400
    for least, peer, target in [(1, whole, 100), (3, whole, 100), (3, term_by_term, None)]:
        data = {key: rng.randint(0, 1000) for key in range(least, order + 1)}
        values = {"r": least, "t": order, "n": sum(data.values())}
        job = f"λ̂_{order} from its formula, r = {least}"
        yield compared(job, MOMENT, values, data, peer, target, quick)
    exponent = rng.randint(2_100_000, 2_200_000) // (100 if quick else 1)
    yield typeset("a power of 2/3", lambda: xs.Value(mpq(2, 3)) ** exponent, quick)
    point = [exponent // 3 + rng.randint(0, 999) for _ in range(4)]
    yield typeset("K⁻¹", partial(xs.kinv, *point), quick)
