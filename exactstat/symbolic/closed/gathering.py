"""Products and sums in their shortest forms: Γ factors gather into functions with names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement, islice, permutations
from typing import Any

import sympy

from exactstat.symbolic.closed.facts import Facts
from exactstat.symbolic.closed.products import (
    GAMMAS,
    NAMED,
    Product,
    cancelled,
    factorised,
    factors_of,
    is_worth_factoring,
    length,
    reading_order,
    taken_apart,
)

# The work grows with the squares of these.
_MOST_GAMMAS, _MOST_COLLECTED = 24, 60
# A product of more factors than this is not added to a number.
_MOST_FACTORS = 8
# How much shorter a product must become for it to lose the functions that it was written in.
_WORTH_A_NAME = 3


def beta_of(x: Any, y: Any) -> Any:
    if x.is_number and y.is_number:
        return sympy.gamma(x) * sympy.gamma(y) / sympy.gamma(x + y)
    return sympy.beta(*sorted((x, y), key=reading_order), evaluate=False)


def _groups(gammas: Counter[Any], facts: Facts, counts: bool) -> Iterator[tuple[Any, Any, int]]:
    """Each named function that may be among the Γ factors: it, its own Γ factors, and its side.

    A binomial is offered if its order is whole, or if the formula was written in `counts`.
    """
    order = sorted(gammas, key=reading_order)
    sides = [(s, [x for x in order if gammas[x] * s > 0]) for s in (1, -1)]
    for side, same in sides:
        for x, y in combinations_with_replacement(same, 2):
            # A Γ that comes from below the line must be at no pole, or the function has no value.
            is_regular = side > 0 or (facts.regular(x) and facts.regular(y))
            # A count may be 0, which is a pole of B and not of a binomial.
            has_count = facts.is_generic and any(map(facts.whole, (x, y, x + y)))
            if gammas[x + y] * side < 0 and is_regular and not has_count:
                yield sympy.beta(x, y, evaluate=False), [(x, 1), (y, 1), (x + y, -1)], side
    for side, other in sides:
        for x, y in combinations_with_replacement(other, 2):
            if gammas[x + y - 1] * side < 0 and (side < 0 or facts.regular(x + y - 1)):
                k = min(x - 1, y - 1, key=lambda k: (not facts.whole(k), sympy.count_ops(k)))
                own = [(x + y - 1, 1), (x, -1), (y, -1)]
                if counts or facts.whole(k):
                    yield sympy.binomial(x + y - 2, k), own, -side
    for side, same in sides if facts.allows_rising else []:
        for top in same:
            for x in order:
                k = top - x
                is_rising = gammas[x] * side < 0 and facts.whole(k) and facts.nonnegative(k)
                if is_rising and not facts.whole(x) and (side > 0 or facts.regular(top)):
                    yield sympy.RisingFactorial(x, k), [(top, 1), (x, -1)], side


def _absorbed(product: Product, facts: Facts) -> Product:
    """With x Γ(x) as Γ(x + 1), and Γ(x + 1)/x as Γ(x), on either side of the line."""
    number, factors = factors_of(product.rational, facts)
    gammas = Counter[Any]()

    def takes(x: Any, power: int) -> bool:
        """Takes x^power out of the rational function, if it is there."""
        nonlocal number
        content, line = x.as_content_primitive()
        for sign in (1, -1):
            if factors[sign * line] * power >= power * power:
                factors[sign * line] -= power
                number /= (sign * content) ** power
                return True
        return False

    for x, n in product.gammas.items():
        while takes(x, n):
            x += 1
        while takes(x - 1, -n):
            x -= 1
        gammas[x] += n
    rational = sympy.Mul(number, *[x**n for x, n in factors.items()])
    return Product(rational, gammas, product.powers)


def _as_beta_ratio(product: Product, facts: Facts) -> Iterator[Product]:
    """Four Γ factors as B/B, whose other two have cancelled to a rational function."""
    ordered = sorted(product.gammas.items(), key=lambda item: reading_order(item[0]))
    above, below = (
        [x for x, n in ordered if n * side > 0 and facts.positive(x)] for side in (1, -1)
    )

    def halves(same: list[Any], other: list[Any]) -> list[tuple[Any, Any, Any, int]]:
        """The arguments of each B, and the argument and the power of the Γ that it lacks."""
        found = [(x, y, x + y, -1) for x, y in combinations(same, 2)]
        return found + [(x, z - x, z - x, 1) for x in same for z in other if facts.positive(z - x)]

    if not 4 <= len(above + below) <= 6:
        return
    tops, bottoms = halves(above, below), halves(below, above)
    # Of two ratios, the usual one is over a B of parameters, and not of counts.
    bottoms.sort(
        key=lambda x: (sum(map(facts.whole, x[:2])), length(x[0] * x[1]), str(x[0] * x[1]))
    )
    for *bottom, other_lack, other_power in bottoms:
        for *top, lack, power in tops:
            if power == other_power and (lack - other_lack).is_Integer:
                gammas, powers = Counter(product.gammas), dict(product.powers)
                for (x, y), side in ((top, 1), (bottom, -1)):
                    for z, n in ((x, -side), (y, -side), (x + y, side)):
                        gammas[z] += n
                    powers[beta_of(x, y)] = powers.get(beta_of(x, y), 0) + side
                yield (ratio := cancelled(Product(product.rational, gammas, powers)))
                yield from islice(_as_beta_ratio(ratio, facts), 1)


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
        is_count = x.as_coeff_Add()[0] > 0 and facts.whole(x)
        is_factorial = (factorials or is_count) and not x.is_number
        factors.append((sympy.factorial(x - 1) if is_factorial else sympy.gamma(x)) ** n)
    if not rational:
        return rational
    number, own_powers = factors_of(rational, facts)
    merged = dict(powers)
    for x, n in own_powers.items():
        # (x - μ)² stays as it was written.
        is_turned = n % 2 == 0 and original.has(-x) and not original.has(x)
        base = -x if is_turned and not facts.nonnegative(x) else x
        merged[base] = merged.get(base, 0) + n
    for x, y in permutations(powers, 2):
        # xⁿ/yⁿ is written (x/y)ⁿ.
        n = sympy.S(merged[x])
        is_pair = n.free_symbols and n == -merged[y] and not n.could_extract_minus_sign()
        if is_pair and facts.whole(n) and facts.positive(y):
            factors.append((x / y) ** n)
            merged[x] = merged[y] = 0
    return sympy.Mul(number, *[x**y for x, y in merged.items()], *factors)


def gathered(x: Any, facts: Facts) -> Any:
    """A product in its shortest form. The names in it stay, unless that is clearly longer."""
    forms = []
    for named in (False, True) if x.has(*NAMED) else (False,):
        products = [first := cancelled(taken_apart(x, facts, named=named))]
        if first.gammas:
            products += [_absorbed(first, facts), *_as_beta_ratio(first, facts)]
        written = [_written(y, facts, x) for i, y in enumerate(products) if y not in products[:i]]
        forms.append(min(written, key=length))
    if len(forms) > 1 and length(forms[0]) < length(forms[1]) + _WORTH_A_NAME:
        forms.pop()
    sums = [y for y in sympy.Mul.make_args(x) if y.is_Add and y.has(*GAMMAS, *NAMED)]
    outside = taken_apart(x / sums[0], facts) if len(sums) == 1 else None
    if outside and outside.gammas and not outside.powers:
        forms.append(sympy.Add(*[gathered(x / sums[0] * term, facts) for term in sums[0].args]))
    best = min(forms, key=length)
    number, rest = best.as_coeff_Mul()
    if outside and sums[0] in rest.args:
        # The number may clear the fractions of the sum.
        moved = sympy.Mul(sympy.sign(number), rest / sums[0], abs(number) * sums[0])
        return min(best, moved, key=length)
    return best


def _multiple(first: Product, second: Product, facts: Facts) -> Any | None:
    """The rational function r with second = r · first.rest(), if there is one with no new pole."""
    gammas = Counter(second.gammas)
    gammas.subtract(first.gammas)
    if first.powers != second.powers or not all(facts.regular(x) for x in gammas if gammas[x]):
        return None
    quotient = cancelled(Product(second.rational, gammas, {}))
    return None if quotient.gammas else quotient.rational


def collected(total: Any, facts: Facts) -> Any:
    """A sum, in which terms that are rational multiples of one another are added and factored."""
    if len(sympy.Add.make_args(total)) > _MOST_COLLECTED:
        return total
    number, others = total.as_coeff_Add()
    if number and any(len(term.args) > _MOST_FACTORS for term in sympy.Add.make_args(others)):
        # 1 - P keeps its 1: over one denominator it is a long polynomial, and slow to factorise.
        return number + collected(others, facts)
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
            common, rest = sympy.Add(*multiples), first.rest()
            common = factorised(common)
            if terms[0].has(sympy.factorial) and not terms[0].has(sympy.gamma):
                rest = rest.replace(sympy.gamma, lambda x: sympy.factorial(x - 1))
            forms.insert(0, gathered(common * rest, facts))
        results.append(forms[0] if is_worth_factoring(forms[0], forms[-1]) else forms[-1])
    return sympy.Add(*results)
