"""Products of a rational function, Γ factors and powers: taken apart, cancelled and gathered.

As in `evaluate`, Γ has no value at a pole, and 1/Γ is 0 there. So a Γ above the line is at no
pole wherever the product has a value, but one below it may be, unless it is known to be positive.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import sympy

from exactstat.symbolic.closed.facts import Facts
from exactstat.symbolic.expressions import cancelled_gammas

# Factorising takes seconds past these: the terms of a polynomial, and its degree.
_MOST_TERMS, _HIGHEST_DEGREE = 400, 40
# SymPy works out Γ of a whole number, however large.
_LARGEST_NUMBER = 200
# The work grows with the squares of these.
_MOST_GAMMAS, _MOST_COLLECTED = 24, 60
_NAMED = (sympy.beta, sympy.binomial, sympy.RisingFactorial, sympy.FallingFactorial)
_GAMMAS = (sympy.gamma, sympy.factorial)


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


def _size(x: Any) -> tuple[float, float]:
    """Bounds on the terms and the degree of x, multiplied out. Infinite unless it is rational."""
    if x.is_Rational or x.is_Symbol:
        return 1, int(x.is_Symbol)
    if x.is_Pow and x.exp.is_Integer and abs(x.exp) <= _HIGHEST_DEGREE:
        terms, degree = _size(x.base)
        n = abs(int(x.exp))
        return (math.comb(int(terms) + n - 1, n) if terms < 1e9 else math.inf), degree * n
    if not (x.is_Add or x.is_Mul):
        return math.inf, math.inf
    counts, degrees = zip(*map(_size, x.args), strict=True)
    if x.is_Mul:
        return math.prod(map(float, counts)), sum(degrees)
    if all(term.is_polynomial() for term in x.args):
        return sum(counts), max(degrees)
    return math.prod(float(n) + 1 for n in counts), sum(degrees)


def is_small_rational(x: Any) -> bool:
    terms, degree = _size(x)
    if degree > _HIGHEST_DEGREE:
        return False
    return min(terms, math.comb(int(degree) + len(x.free_symbols), int(degree))) <= _MOST_TERMS


def factors_of(rational: Any, facts: Facts) -> tuple[Any, Counter[Any]]:
    """A number, and the powers of the factors, turned to be positive where that is known."""
    number, powers = sympy.S.One, Counter[Any]()
    for part in sympy.Mul.make_args(rational):
        base, outer = part.as_base_exp()
        is_linear = _size(base)[1] <= 1 and base.is_polynomial()
        is_factored = base.is_Add and not is_linear and is_small_rational(base)
        for factor in sympy.Mul.make_args(sympy.factor(base) if is_factored else base):
            x, n = factor.as_base_exp()
            content, x = (x, sympy.S.One) if x.is_Rational else x.as_content_primitive()
            if x.is_Add and not facts.positive(x):
                is_negative = facts.holds(sympy.Le(x, 0, evaluate=False))
                if is_negative or (x.could_extract_minus_sign() and not facts.holds(x >= 0)):
                    content, x = -content, -x
            number *= content ** (n * outer)
            powers[x] += int(n * outer)
    powers = Counter({x: n for x, n in powers.items() if n and x != 1})
    if number.is_negative:
        # A person writes 1 - p for -(p - 1).
        for x, n in powers.items():
            is_difference = x.is_Add and any(y.could_extract_minus_sign() for y in x.args)
            if n % 2 and is_difference and -x not in powers and not facts.holds(x >= 0):
                powers[-x] = powers.pop(x)
                return -number, powers
    return number, powers


def as_gammas(x: Any) -> tuple[list[tuple[Any, int]], Any] | None:
    """The Γ factors of a function, and what must be positive for them to be its value."""
    if not isinstance(x, (*_GAMMAS, *_NAMED)) or x.is_number:
        return None
    if not all(map(is_small_rational, x.args)):
        return None
    if any(abs(n) > _LARGEST_NUMBER for n in x.atoms(sympy.Rational)):
        return None
    n, k, one = x.args[0], x.args[-1], sympy.S.One
    if isinstance(x, _GAMMAS):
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
        found = as_gammas(base) if named or isinstance(base, _GAMMAS) else None
        if found and exponent.is_Integer and facts.positive(found[1]):
            for argument, n in found[0]:
                gammas[argument] += n * int(exponent)
        elif exponent.is_Integer and _size(base)[1] < math.inf:
            rational *= factor
        else:
            for part, power in _split_power(base, exponent, facts):
                if power.is_Integer and _size(part)[1] < math.inf:
                    rational *= part**power
                else:
                    powers[part] = powers.get(part, 0) + power
    return Product(rational, gammas, powers)


def _split_power(base: Any, exponent: Any, facts: Facts) -> list[tuple[Any, Any]]:
    """A whole power goes to each factor. A root gives up its whole part and positive squares."""
    if base.is_number or _size(base)[1] == math.inf:
        return [(base, exponent)]
    if not (exponent.is_Rational or facts.whole(exponent)):
        return [(base, exponent)]
    number, factors = factors_of(base, facts)
    if not exponent.is_Rational:
        parts = [(x, n * exponent) for x, n in factors.items()]
        is_split = len(parts) > 1 and number == 1
        return parts if is_split else [(base, exponent)]
    whole = sympy.Integer(int(exponent))
    if abs(whole) > _HIGHEST_DEGREE:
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


def _groups(gammas: Counter[Any], facts: Facts, counts: bool) -> Iterator[tuple[Any, Any, int]]:
    """Each named function that may be among the Γ factors: it, its own Γ factors, and its side.

    A binomial is offered if its order is whole, or if the formula was written in `counts`.
    """
    order = sorted(gammas, key=reading_order)
    sides = [(s, [x for x in order if gammas[x] * s > 0]) for s in (1, -1)]
    for side, same in sides:
        for x, y in combinations_with_replacement(same, 2):
            # A Γ that comes from below the line must be at no pole, or the function has no value.
            if gammas[x + y] * side < 0 and (side > 0 or (facts.positive(x) and facts.positive(y))):
                yield sympy.beta(x, y, evaluate=False), [(x, 1), (y, 1), (x + y, -1)], side
    for side, other in sides:
        for x, y in combinations_with_replacement(other, 2):
            if gammas[x + y - 1] * side < 0 and (side < 0 or facts.positive(x + y - 1)):
                k = min(x - 1, y - 1, key=lambda k: (not facts.whole(k), sympy.count_ops(k)))
                own = [(x + y - 1, 1), (x, -1), (y, -1)]
                if counts or facts.whole(k):
                    yield sympy.binomial(x + y - 2, k), own, -side
    for side, same in sides:
        for top in same:
            for x in order:
                k = top - x
                is_rising = gammas[x] * side < 0 and facts.whole(k) and facts.holds(k >= 0)
                if is_rising and not facts.whole(x) and (side > 0 or facts.positive(top)):
                    yield sympy.RisingFactorial(x, k), [(top, 1), (x, -1)], side


def _absorbed(product: Product, facts: Facts) -> Product:
    """With x Γ(x) as Γ(x + 1), and Γ(x + 1)/x as Γ(x), on either side of the line."""
    number, factors = factors_of(product.rational, facts)
    gammas = Counter[Any]()
    for x, n in product.gammas.items():
        while factors[x] * n >= n * n:
            factors[x] -= n
            x += 1
        while factors[x - 1] * n <= -n * n:
            factors[x - 1] += n
            x -= 1
        gammas[x] += n
    rational = sympy.Mul(number, *[x**n for x, n in factors.items()])
    return Product(rational, gammas, product.powers)


def _written(product: Product, facts: Facts, original: Any) -> Any:
    """The product, with factorials if the original has them and no Γ."""
    factorials = original.has(sympy.factorial) and not original.has(sympy.gamma)
    counts = original.has(sympy.factorial, sympy.binomial)
    rational, gammas, powers = product.rational, Counter(product.gammas), product.powers
    factors = []
    groups = list(_groups(gammas, facts, counts)) if len(gammas) < _MOST_GAMMAS else []
    for function, own, side in groups:
        needed = Counter[Any]()
        for x, n in own:
            needed[x] += n * side
        if (times := min(int(gammas[x] / n) if n else 0 for x, n in needed.items())) > 0:
            gammas.subtract({x: n * times for x, n in needed.items()})
            factors.append(function ** (side * times))
    for x, n in gammas.items():
        is_factorial = factorials and not x.is_number
        factors.append((sympy.factorial(x - 1) if is_factorial else sympy.gamma(x)) ** n)
    if not rational:
        return rational
    number, own_powers = factors_of(rational, facts)
    merged = dict(powers)
    for x, n in own_powers.items():
        merged[x] = merged.get(x, 0) + n
    return sympy.Mul(number, *[x**y for x, y in merged.items()], *factors)


def _length(x: Any) -> tuple[int, int]:
    return len(x.atoms(*_GAMMAS, *_NAMED)), sympy.count_ops(x)


def gathered(x: Any, facts: Facts) -> Any:
    """A product with the fewest functions. The names in it stay, unless that is longer."""
    ways = (False, True) if x.has(*_NAMED) else (False,)
    products = [cancelled(taken_apart(x, facts, named=way)) for way in ways]
    products += [_absorbed(product, facts) for product in products if product.gammas]
    forms = [_written(product, facts, x) for product in products]
    sums = [y for y in sympy.Mul.make_args(x) if y.is_Add and y.has(*_GAMMAS, *_NAMED)]
    outside = taken_apart(x / sums[0], facts) if len(sums) == 1 else None
    if outside and outside.gammas and not outside.powers:
        forms.append(sympy.Add(*[gathered(x / sums[0] * term, facts) for term in sums[0].args]))
    return min(forms, key=_length)


def _multiple(first: Product, second: Product, facts: Facts) -> Any | None:
    """The rational function r with second = r · first.rest(), if there is one with no new pole."""
    gammas = Counter(second.gammas)
    gammas.subtract(first.gammas)
    if first.powers != second.powers or not all(facts.positive(x) for x in gammas if gammas[x]):
        return None
    quotient = cancelled(Product(second.rational, gammas, {}))
    return None if quotient.gammas else quotient.rational


def collected(total: Any, facts: Facts) -> Any:
    """A sum, in which terms that are rational multiples of one another are added and factored."""
    if len(sympy.Add.make_args(total)) > _MOST_COLLECTED:
        return total
    groups: list[tuple[Product, list[Any], list[Any]]] = []
    for term in sympy.Add.make_args(total):
        product = cancelled(taken_apart(term, facts))
        for first, terms, multiples in groups:
            if (multiple := _multiple(first, product, facts)) is not None:
                terms.append(term)
                multiples.append(multiple)
                break
        else:
            groups.append((product, [term], [product.rational]))
    results = []
    for first, terms, multiples in groups:
        forms = [sympy.Add(*terms)]
        if len(terms) > 1:
            common, rest = sympy.factor_terms(sympy.Add(*multiples)), first.rest()
            if terms[0].has(sympy.factorial) and not terms[0].has(sympy.gamma):
                rest = rest.replace(sympy.gamma, lambda x: sympy.factorial(x - 1))
            forms.insert(0, gathered(common * rest, facts))
        # A factored form is worth a few more operations, but not many more.
        is_short = sympy.count_ops(forms[0]) <= 1.5 * sympy.count_ops(forms[-1]) + 2
        results.append(forms[0] if is_short else forms[-1])
    return sympy.Add(*results)
