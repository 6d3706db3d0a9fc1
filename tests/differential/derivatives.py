"""Derivatives in a shape, against Arb's power series and its differences at a high precision."""

from flint import arb, arb_series, ctx

import exactstat as xs
from tests.differential.draws import chance, positive
from tests.reference import ball


def _by_differences(function, x, order):
    """The step is so short that the error, of the order of its square, is below any digit asked."""
    bits = ctx.prec
    with ctx.workprec(4 * bits):
        h = ball(x) * arb(2) ** -bits
        low, middle, high = (function(ball(x) + i * h) for i in (-1, 0, 1))
        quotient = (high - low) / (2 * h) if order == 1 else (high - 2 * middle + low) / h**2
        return quotient * arb(1, arb(2) ** -bits)


def in_a_shape(rng):
    a, b, x, order = positive(rng, -6, 6), positive(rng, -6, 6), chance(rng), rng.choice([1, 2])
    text, function = rng.choice(
        [
            ("lowergamma(a, b)", lambda t: ball(b).gamma_lower(t)),
            ("uppergamma(a, b)", lambda t: ball(b).gamma_upper(t)),
            ("betainc(a, b, 0, x)", lambda t: ball(x).beta_lower(t, ball(b))),
            ("hyper([a], [b], -9*x)", lambda t: (-9 * ball(x)).hypgeom_1f1(t, ball(b))),
        ]
    )
    found = xs.evaluate(f"diff({text}, a, {order})", a=a, b=b, x=x)
    yield (text, order, a, b, x), found, _by_differences(function, a, order)
    if a != 1:
        truth = arb_series([ball(a), 1], prec=3).zeta(ball(b))[order] * order
        yield ("zeta", order, a, b), xs.evaluate(f"diff(zeta(a, b), a, {order})", a=a, b=b), truth
