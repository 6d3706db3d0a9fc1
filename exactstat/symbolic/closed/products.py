"""Products of a rational function, Γ factors and powers: taken apart and cancelled.

As in `evaluate`, Γ has no value at a pole, and 1/Γ is 0 there. So a Γ above the line is at no
pole wherever the product has a value, but one below it may be, unless it is known to be positive.
"""

from __future__ import annotations

import math
from collections import Counter
from functools import lru_cache
from typing import Any, NamedTuple, cast

import sympy

from exactstat.symbolic.closed.facts import Facts
from exactstat.symbolic.expressions import cancelled_gammas

# Factorising takes seconds past these: the terms of a polynomial, and its degree.
_MOST_TERMS, _HIGHEST_DEGREE = 400, 40
# SymPy works out Γ of a whole number, however large.
_LARGEST_NUMBER = 200
NAMED = (sympy.beta, sympy.binomial, sympy.RisingFactorial, sympy.FallingFactorial)
GAMMAS = (sympy.gamma, sympy.factorial)


class Product(NamedTuple):
    """rational · Π Γ(x)^n · Π base^exponent."""

    rational: Any
    gammas: Counter[Any]
    powers: dict[Any, Any]

    def rest(self) -> Any:
        """All but the rational function."""
        gammas = [sympy.gamma(x) ** n for x, n in self.gammas.items()]
        return sympy.Mul(*gammas, *[x**y for x, y in self.powers.items()])


def reading_order(x: Any) -> Any:
    """A key that puts letters in the order of the alphabet, and numbers last."""
    return x.is_number, str(x).lstrip("-0123456789*/"), sympy.default_sort_key(x)


def is_polynomial(rational: Any) -> bool:
    return all(x.exp.is_positive for x in rational.atoms(sympy.Pow))


def size(x: Any) -> tuple[float, float]:
    """Bounds on the terms and the degree of x, multiplied out. Infinite unless it is rational."""
    if x.is_Rational or x.is_Symbol or (isinstance(x, sympy.floor) and x.args[0].is_Symbol):
        return 1, int(not x.is_Rational)
    if x.is_Pow and x.exp.is_Integer and abs(x.exp) <= _HIGHEST_DEGREE:
        terms, degree = size(x.base)
        n = abs(int(x.exp))
        return (math.comb(int(terms) + n - 1, n) if terms < 1e9 else math.inf), degree * n
    if not (x.is_Add or x.is_Mul):
        return math.inf, math.inf
    counts, degrees = zip(*map(size, x.args), strict=True)
    if x.is_Mul:
        return math.prod(map(float, counts)), sum(degrees)
    if is_polynomial(x):
        return sum(counts), max(degrees)
    return math.prod(float(n) + 1 for n in counts), sum(degrees)


def is_small_rational(x: Any) -> bool:
    terms, degree = size(x)
    if degree > _HIGHEST_DEGREE:
        return False
    return min(terms, math.comb(int(degree) + len(x.free_symbols), int(degree))) <= _MOST_TERMS


def factor_list(x: Any) -> tuple[Any, list[tuple[Any, int]]]:
    """SymPy's, after a quick test that finds most polynomials here to be irreducible.

    If a variable has a constant coefficient at some power, every factor has that variable. The
    factors then stay apart when numbers that keep the degree are put for the other variables.
    """
    gens = x.ring.gens
    for i in range(len(gens)) if len(gens) > 1 and not x.is_ground else ():
        coefficients = [x.coeff_wrt(i, j) for j in range(x.degree(i) + 1)]
        if any(y and y.is_ground for y in coefficients):
            image = x.evaluate([(y, 7 + 6 * j) for j, y in enumerate(gens) if j != i])
            if image.degree() == x.degree(i) and [n for _, n in image.factor_list()[1]] == [1]:
                number = x.content() * (1 if x.LC > 0 else -1)
                return number, [(x.quo_ground(number), 1)]
            break
    return cast(tuple[Any, list[tuple[Any, int]]], x.factor_list())


@lru_cache(maxsize=256)
def factorised(x: Any) -> Any:
    """A sum in factors. Of one that is long or not rational, those that all its terms show."""
    terms = [term.as_powers_dict() for term in sympy.Add.make_args(x)]
    if size(x)[1] == math.inf or not all(is_polynomial(y) for term in terms for y in term):
        return (sympy.factor if is_small_rational(x) else sympy.factor_terms)(x)
    # SymPy's own search for a common denominator takes longer than the factorisation.
    bases = {y for term in terms for y in term if not y.is_Number}
    common = sympy.Mul(*[y ** min(term.get(y, 0) for term in terms) for y in bases])
    rest = sympy.Add(*[term / common for term in sympy.Add.make_args(x)])
    if not rest.free_symbols or not is_small_rational(rest):
        return common * rest
    letters = sorted(rest.atoms(sympy.Symbol, sympy.floor), key=sympy.default_sort_key)
    number, factors = factor_list(sympy.ring(letters, sympy.QQ)[0](rest))
    return sympy.Mul(sympy.QQ.to_sympy(number), common, *[y.as_expr() ** n for y, n in factors])


def length(x: Any) -> int:
    """About the room that a formula takes. A Γ counts for more, as a reader must combine it."""
    parts = sympy.preorder_traversal(x)
    return sum(
        6 if isinstance(y, GAMMAS) else 3 if isinstance(y, NAMED) else y.is_Atom for y in parts
    )


def is_worth_factoring(factors: Any, terms: Any) -> bool:
    """Linear factors are worth some more room. A fraction within a factor is worth none."""
    bases = [x.as_base_exp()[0] for x in sympy.Mul.make_args(factors)]
    sums = [x for x in bases if x.is_Add and size(x)[1] < math.inf]
    if not all(map(is_polynomial, sums)):
        return 2 * length(factors) <= length(terms)
    is_linear = all(size(x)[1] <= 1 for x in sums)
    return length(factors) <= (1.5 * length(terms) + 2 if is_linear else length(terms))


def factors_of(rational: Any, facts: Facts) -> tuple[Any, Counter[Any]]:
    """A number, and the powers of the factors, turned to be positive where that is known."""
    number, powers = sympy.S.One, Counter[Any]()
    for part in sympy.Mul.make_args(rational):
        base, outer = part.as_base_exp()
        is_linear = size(base)[1] <= 1 and is_polynomial(base)
        if base.is_Add and not is_linear and is_small_rational(base):
            found = factorised(base)
            base = found if is_polynomial(base) or is_worth_factoring(found, base) else base
        for factor in sympy.Mul.make_args(base):
            x, n = factor.as_base_exp()
            content, x = (x, sympy.S.One) if x.is_Rational else x.as_content_primitive()
            if x.is_Add and not facts.positive(x):
                is_negative = facts.nonnegative(-x)
                if is_negative or (x.could_extract_minus_sign() and not facts.nonnegative(x)):
                    content, x = -content, -x
            number *= content ** (n * outer)
            powers[x] += int(n * outer)
    powers = Counter({x: n for x, n in powers.items() if n and x != 1})
    if number.is_negative:
        # A person writes 1 - p for -(p - 1).
        for x, n in powers.items():
            is_difference = x.is_Add and any(y.could_extract_minus_sign() for y in x.args)
            if n % 2 and is_difference and -x not in powers and not facts.nonnegative(x):
                powers[-x] = powers.pop(x)
                return -number, powers
    return number, powers


def as_gammas(x: Any) -> tuple[list[tuple[Any, int]], Any] | None:
    """The Γ factors of a function, and what must be positive for them to be its value."""
    if not isinstance(x, (*GAMMAS, *NAMED)) or x.is_number:
        return None
    if not all(map(is_small_rational, x.args)):
        return None
    if any(abs(n) > _LARGEST_NUMBER for n in x.atoms(sympy.Rational)):
        return None
    n, k, one = x.args[0], x.args[-1], sympy.S.One
    if isinstance(x, GAMMAS):
        return [(n + int(isinstance(x, sympy.factorial)), 1)], one
    if isinstance(x, sympy.beta):
        return [(n, 1), (k, 1), (n + k, -1)], one
    if isinstance(x, sympy.RisingFactorial):
        return [(n + k, 1), (n, -1)], n
    below = [(k + 1, -1)] if isinstance(x, sympy.binomial) else []
    return [(n + 1, 1), (n - k + 1, -1), *below], n + 1


def taken_apart(x: Any, facts: Facts, *, named: bool = True) -> Product:
    """With `named`, Beta functions, binomials and rising factorials become Γ where they may."""
    rational, gammas, powers = sympy.S.One, Counter[Any](), dict[Any, Any]()
    for factor in sympy.Mul.make_args(x):
        base, exponent = factor.args if factor.is_Pow else (factor, sympy.S.One)
        if isinstance(base, sympy.binomial) and not facts.whole(base.args[1]):
            n, k = base.args
            if facts.whole(n - k) and facts.positive(n + 1) and not named:
                base = sympy.binomial(n, n - k)
        found = as_gammas(base) if named or isinstance(base, GAMMAS) else None
        if found and exponent.is_Integer and facts.regular(found[1]):
            for argument, n in found[0]:
                gammas[argument] += n * int(exponent)
        elif exponent.is_Integer and size(base)[1] < math.inf:
            rational *= base**exponent
        else:
            for part, power in _split_power(base, exponent, facts):
                if power.is_Integer and size(part)[1] < math.inf:
                    rational *= part**power
                else:
                    powers[part] = powers.get(part, 0) + power
    return Product(rational, gammas, powers)


def _split_power(base: Any, exponent: Any, facts: Facts) -> list[tuple[Any, Any]]:
    """A whole power goes to each factor. A root gives up its whole part and positive squares."""
    if base.is_number or size(base)[1] == math.inf:
        return [(base, exponent)]
    if not (exponent.is_Rational or facts.whole(exponent)):
        return [(base, exponent)]
    number, factors = factors_of(base, facts)
    if not exponent.is_Rational:
        parts = [(x, n * exponent) for x, n in factors.items()]
        is_split = len(parts) > 1 and number == 1
        return parts if is_split else [(base, exponent)]
    whole = sympy.Integer(int(exponent))
    if abs(whole) > _HIGHEST_DEGREE or (base.is_Add and number != 1 and factors.total() == 1):
        return [(base, exponent)]
    root, parts = exponent - whole, [(base, whole)]
    for x, n in factors.items():
        if facts.positive(x) and (taken := int(n / root.q) * root.q):
            parts.append((x, taken * root))
            factors[x] -= taken
    return [*parts, (sympy.Mul(number, *[x**n for x, n in factors.items()]), root)]


def cancelled(product: Product) -> Product:
    """Each Γ(x + n)/Γ(x) of a small n becomes n factors, which is right at the poles too."""
    gammas = Counter(product.gammas)
    rational = cancelled_gammas(gammas)
    for x in [x for x in gammas if x.is_Integer and x > 0]:
        rational.append(sympy.gamma(x) ** gammas.pop(x))
    left = Counter({x: n for x, n in gammas.items() if n})
    return product._replace(rational=sympy.Mul(product.rational, *rational), gammas=left)
