"""The families for the special functions, slow series and integrals of `evaluate`."""

from fractions import Fraction

from flint import acb, arb, ctx

import exactstat as xs
from tests.differential.draws import chance, positive
from tests.reference import ball, beta_ball

_DIRECT = "sin cos tan cot sec csc asin acos atan sinh cosh tanh coth sech csch asinh acosh atanh"
_OF_RECIPROCAL = {"acot": "atan", "asec": "acos", "acsc": "asin"}
_OF_RECIPROCAL |= {"acoth": "atanh", "asech": "acosh", "acsch": "asinh"}
ELEMENTARY = {name: getattr(arb, name) for name in [*_DIRECT.split(), "expm1", "log1p"]} | {
    name: lambda x, of=of: getattr(1 / x, of)() for name, of in _OF_RECIPROCAL.items()
}
ERROR_FUNCTIONS = {name: getattr(arb, name) for name in ("erf", "erfc", "erfinv", "erfcinv")}


def signed(rng, low=-60, high=60):
    return rng.choice([1, -1]) * positive(rng, low, high)


def no_pole(rng, high):
    x = signed(rng, -20, high)
    return abs(x) if x.denominator == 1 else x


def one_argument(rng):
    x = rng.choice([signed(rng, -200, 24), rng.choice([1, -1]) * chance(rng), 1 / chance(rng)])
    text, around = rng.choice([("x", ball(x)), ("x*sqrt(2)", ball(x) * arb(2).sqrt())])
    for name, function in rng.sample(list((ELEMENTARY | ERROR_FUNCTIONS).items()), 6):
        if abs(x) < 2**30 and (truth := function(around)).is_finite():
            yield (name, text, x), xs.evaluate(f"{name}({text})", x=x), truth
    y = signed(rng)
    yield ("atan2", y, x), xs.evaluate("atan2(y, x)", y=y, x=x), arb.atan2(ball(y), ball(x))


def zetas(rng):
    s, a, n, x = signed(rng, -40, 7), positive(rng), rng.randint(1, 40), no_pole(rng, 60)
    yield ("digamma", x), xs.evaluate("digamma(x)", x=x), ball(x).digamma()
    truth = (ball(x) + 1).digamma() + arb.const_euler()
    yield ("harmonic", x), xs.evaluate("harmonic(x)", x=x), truth
    if x > -300:
        truth = (-1) ** (n + 1) * arb.fac_ui(n) * acb(n + 1).zeta(acb(ball(x))).real
        yield ("polygamma", n, x), xs.evaluate("polygamma(n, x)", n=n, x=x), truth
    if s != 1 and not (s < 0 and s % 2 == 0):
        yield ("zeta", s), xs.evaluate("zeta(s)", s=s), ball(s).zeta()
        yield ("zeta", s, a), xs.evaluate("zeta(s, a)", s=s, a=a), ball(s).zeta(ball(a))
        truth = (ball(s) * arb.pi()).zeta(ball(a).sqrt())
        yield ("irrational", s, a), xs.evaluate("zeta(s*pi, sqrt(a))", s=s, a=a), truth


def gauss_ball(a, b, c, z):
    """Arb cannot see in balls that a difference of parameters is whole, so it is told."""
    differences = {"ab": a - b, "ac": a - c, "bc": b - c, "abc": a + b - c}
    flags = {name: x.denominator == 1 for name, x in differences.items()}
    return ball(z).hypgeom_2f1(ball(a), ball(b), ball(c), **flags)


def gauss(rng):
    a, b, c = (no_pole(rng, 6) for _ in range(3))
    b = rng.choice([b, b, a + rng.randint(0, 5)])
    c = rng.choice([c, c, a + b + rng.randint(-5, 5)])
    z = 1 - positive(rng, -100, 100)
    if c > 0 or c % 1:
        value = xs.evaluate("hyp2f1(a, b, c, z)", a=a, b=b, c=c, z=z)
        with ctx.workprec(800):
            yield (a, b, c, z), value, gauss_ball(a, b, c, z)
    a, b, z = no_pole(rng, 6), no_pole(rng, 6), signed(rng, -20, 12)
    truth = ball(z).hypgeom_1f1(ball(a), ball(b))
    yield (a, b, z), xs.evaluate("hyp1f1(a, b, z)", a=a, b=b, z=z), truth


def dixon(a, b, c):
    """The well-poised ₃F₂ at 1, and its sum."""

    def truth():
        result = arb(1)
        for x in 1 + a / 2, 1 + a - b, 1 + a - c, 1 + a / 2 - b - c:
            result *= ball(x).gamma()
        for x in 1 + a, 1 + a / 2 - b, 1 + a / 2 - c, 1 + a - b - c:
            result *= ball(x).rgamma()
        return result

    return f"hyper([{a}, {b}, {c}], [{1 + a - b}, {1 + a - c}], 1)", truth


def at_the_edge(rng):
    b, c, excess = positive(rng, -20, 5), positive(rng, -20, 5), positive(rng, -40, 5)
    a = max(2 * (b + c - 1), Fraction(0)) + excess
    text, truth = dixon(a, b, c)
    yield text, xs.evaluate(text), truth()
    # Whipple's well-poised ₄F₃ at -1.
    text = f"hyper([{a}, {1 + a / 2}, {b}, {c}], [{a / 2}, {1 + a - b}, {1 + a - c}], -1)"
    truth = ball(1 + a - b).gamma() * ball(1 + a - c).gamma()
    yield text, xs.evaluate(text), truth * ball(1 + a).rgamma() * ball(1 + a - b - c).rgamma()


def rational_sums(rng):
    """(p + qk)/((k + a)((k + b)² + c²)), whose poles give ψ at complex arguments."""
    a, b, c = no_pole(rng, 8), signed(rng, -8, 8), positive(rng, -8, 8)
    p, q, z = signed(rng, -8, 8), rng.randint(-3, 3), rng.choice([1, -1])
    count = rng.choice([None, None, rng.randint(2001, 5000), 10 ** rng.randint(5, 20) + 1])
    roots = [acb(-ball(a)), acb(-ball(b), ball(c)), acb(-ball(b), -ball(c))]

    def tail(x):
        return -x.digamma() if z == 1 else (((x + 1) / 2).digamma() - (x / 2).digamma()) / 2

    truth = acb(0)
    for i, root in enumerate(roots):
        residue = (ball(p) + q * root) / (root - roots[i - 1]) / (root - roots[i - 2])
        beyond = z ** (count % 2) * tail(count - root) if count else 0
        truth += residue * (tail(-root) - beyond)
    text = f"Sum(z^k*(p + q*k)/((k + a)*((k + b)^2 + c^2)), (k, 0, {count - 1 if count else 'oo'}))"
    values = {"a": a, "b": b, "c": c, "p": p, "q": q, "z": z}
    yield (text, values), xs.evaluate(text, **values), truth.real


def integrals(rng):
    a, b, c, x = positive(rng, -20, 6), positive(rng, -20, 6), signed(rng, -8, 8), chance(rng)
    text = "Integral(u^(a - 1)*(1 - u)^(b - 1)*(u + c), (u, 0, x))"
    first, second = (ball(x).beta_lower(ball(a + i), ball(b)) for i in (1, 0))
    yield (text, a, b, c, x), xs.evaluate(text, a=a, b=b, c=c, x=x), first + ball(c) * second
    text, x = "Integral(u^(a - 1)*exp(-b*u), (u, x, oo))", positive(rng, -20, 8)
    truth = ball(b * x).gamma_upper(ball(a)) / ball(b) ** ball(a)
    yield (text, a, b, x), xs.evaluate(text, a=a, b=b, x=x), truth
    text = "Integral((u*v)^(a - 1)*((1 - u)*(1 - v))^(b - 1), (u, 0, v), (v, 0, 1))"
    yield (text, a, b), xs.evaluate(text, a=a, b=b), beta_ball(ball(a), ball(b)) ** 2 / 2
