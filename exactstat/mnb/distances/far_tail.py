"""Σ F(y) from a large y on, as an integral in log y, for mixtures with Beta parts.

Far out, each such part is nearly a power of x = y - start, and so is smooth on ever wider discs in
log x. The steps that the comments name are those of "The far tail" in docs/proofs-distances.md,
which derives each constant.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import Enclosure, Imprecise, enclose_fraction, total
from exactstat.arith.limits import check_terms
from exactstat.arith.tree.functions import as_node, floor
from exactstat.distributions.families.beta import Beta
from exactstat.mnb.distances.bounds import ROUGH, absolute, either_way, root, times, whole_above
from exactstat.mnb.distances.gauss import gauss_rule, nodes_for, precision_for
from exactstat.mnb.distances.pmf import WHAT, Pmf

_NARROWEST = mpq(1, 16)


class Panel(NamedTuple):
    """From `left` to `left + width` in log x, less its first value. `top` bounds x F near it."""

    left: mpq
    width: mpq
    top: Enclosure


def _exp(t: mpq, bits: int) -> tuple[mpq, mpq]:
    return via_mpfr.exp(enclose_fraction(t, bits + 40), bits + 4).bounds()


class FarTail:
    """For laws that both have Beta parts. `least` is where they are nearly powers."""

    def __init__(self, pmfs: Sequence[Pmf], start: int, target: int, cost: int) -> None:
        self.pmfs, self.start, self.target, self.cost = pmfs, start, target, cost
        self.walks = [[x for x in pmf.later if isinstance(x[1].law, Beta)] for pmf in pmfs]
        self.alphas: list[list[tuple[mpq, mpq]]] = []
        self.least = target + 40
        for pmf, walks in zip(pmfs, self.walks, strict=True):
            shapes = [walk.law._shapes for _, walk in walks if isinstance(walk.law, Beta)]
            self.alphas.append([as_node(a).enclosure(ROUGH).bounds() for a, _ in shapes])
            for a, b in shapes:
                shifts = [
                    whole_above(x) + start - pmf._least for x in (b, a + b + pmf.r, pmf.r, mpq(0))
                ]
                self.least = max(self.least, 8 * sum([x * (x + 2) for x in shifts]))
        self.decay = sum([min(alphas)[0] for alphas in self.alphas], mpq(0)) / 2
        if self.decay <= 0:
            raise Imprecise
        # Step 1: what Stirling's series leaves out, relative to a bound on F.
        self.stirling_error = mpq(1, mpz(2) ** (target + 30))

    def _parts(self, x: mpq, bits: int) -> tuple[list[list[Enclosure]], Enclosure]:
        """Each law's moments, and the product of the two binomial coefficients."""
        ks = [x + self.start - pmf._least for pmf in self.pmfs]
        moments = [
            [weight.times(walk.anywhere(k, bits), bits) for weight, walk in walks]
            for walks, k in zip(self.walks, ks, strict=True)
        ]
        first, second = (pmf.coefficient(k, bits) for pmf, k in zip(self.pmfs, ks, strict=True))
        return moments, first.times(second, bits)

    @staticmethod
    def _root_of(moments: list[list[Enclosure]], coefficient: Enclosure, bits: int) -> Enclosure:
        first, second = (total(parts, bits) if len(parts) > 1 else parts[0] for parts in moments)
        return root(first.times(second, bits).times(coefficient, bits), bits)

    def term(self, x: mpq, bits: int) -> Enclosure:
        """F of the Beta parts alone."""
        return self._root_of(*self._parts(x, bits), bits)

    def _bound(self, x: mpq) -> tuple[list[list[Enclosure]], Enclosure]:
        """The moments at x, and the bound of step 2 on |z F(z)| wherever |z| >= x."""
        moments, coefficient = self._parts(x, ROUGH)
        sizes = [[absolute(part) for part in parts] for parts in moments]
        return moments, times(self._root_of(sizes, coefficient, ROUGH), x * 4 / 3, ROUGH)

    def has_no_zero(self, lefts: list[list[Enclosure]], right: mpq, height: mpq) -> bool:
        """Step 3: whether the parts in phase with the largest outweigh the rest, over a box."""
        rights = None
        for which, (parts, alphas) in enumerate(zip(lefts, self.alphas, strict=True)):
            first = max(range(len(parts)), key=lambda i: parts[i].magnitude)
            low, high = alphas[first]
            rest = [
                i
                for i, (below, above) in enumerate(alphas)
                if parts[i].low <= 0 or max(above - low, high - below) * height > 1
            ]
            if rest:
                rights = rights or self._parts(right, ROUGH)[0]
                for end in (parts, rights[which]):
                    against = [times(absolute(end[i]), mpq(-5), ROUGH) for i in rest]
                    if total([end[first], *against], ROUGH).low <= 0:
                        return False
        return True

    def panels(self, x: mpq) -> tuple[list[Panel], Enclosure] | None:
        """Panels from x on, and the bound of step 5 on all that lies past them."""
        found: list[Panel] = []
        left, width, room = mpq(0), mpq(2**30), (floor(x + 1) // self.least).bit_length() - 1
        while True:
            rest = times(self._bound(x * _exp(left, ROUGH)[0])[1], 2 + 1 / self.decay, ROUGH)
            if found and rest.magnitude <= -self.target:
                return found, rest
            # A disc reaches 4/5 of the width to the left, and must stay past `least`.
            needed = max(rest.magnitude + self.target + 2, 1) * mpq(7, 10) / self.decay
            width = min(4 * width, (left + room * mpq(2, 3)) * 5 / 4, needed + 1)
            while True:
                width = mpq(floor(width / _NARROWEST)) * _NARROWEST
                if not width:
                    return None
                check_terms(
                    self.cost * (len(found) * self.target + floor(left + width) ** 2 // 2000),
                    what=WHAT,
                )
                lefts, top = self._bound(x * _exp(left - width * 4 / 5, ROUGH)[0])
                right = x * _exp(left + width * 9 / 5, ROUGH)[1]
                if self.has_no_zero(lefts, right, width * 13 / 10):
                    break
                width /= 2
            found.append(Panel(left, width, top))
            left += width

    def integral(self, x: mpq, panel: Panel, n: int) -> Enclosure:
        """Step 4: the integral over one panel, by Gauss's rule with n nodes."""
        left, width, top = panel
        bits = precision_for(n)
        rule, terms, node_error = gauss_rule(n, None), [], mpq(0)
        for node, weight in zip(rule.nodes, rule.weights, strict=True):
            for sign in (1, -1):
                low, high = _exp(left + width * (1 + mpq(sign * node, mpz(1) << bits)) / 2, bits)
                node_error = max(node_error, high / low - 1)
                terms.append(times(self.term(x * low, bits), x * low * weight, bits))
        error = times(
            top,
            (rule.error + self.stirling_error) * width + 2 * node_error * (1 + rule.error),
            ROUGH,
        )
        return total([times(total(terms, bits), width / 2**bits, bits), either_way(error)], bits)

    def correction(self, first: int, narrowest: mpq) -> Enclosure | None:
        """Step 5: the sum from `first` less the integral from half a step before."""
        radius, top = first * min(narrowest, mpq(1)) / 4, self._bound(mpq(first, 2))[1]
        bits = self.target + 16
        for m in range(1, min(floor(radius), self.target) + 1):
            error = times(top, 2 * math.factorial(m) ** 2 / radius ** (2 * m + 2), ROUGH)
            if error.magnitude <= -self.target:
                break
        else:
            return None
        row = [self.term(mpq(first + i), bits) for i in range(-m, m)]
        terms = [
            either_way(error),
            either_way(times(top, self.stirling_error * (2 + 1 / self.decay), ROUGH)),
        ]
        # The mean over |s| < 1/2 of s² (s² - 1) … (s² - (n-1)²)/(2n)!, held in powers of s².
        polynomial = [mpq(1)]
        for n in range(1, m + 1):
            shifted = zip([mpq(0), *polynomial], [*polynomial, mpq(0)], strict=True)
            polynomial = [(a - (n - 1) ** 2 * b) / (2 * n * (2 * n - 1)) for a, b in shifted]
            mean = sum([c / (4**i * (2 * i + 1)) for i, c in enumerate(polynomial)], mpq(0))
            row = [total([b, a.negated()], bits) for a, b in pairwise(row)]
            terms.append(times(row[len(row) // 2], mean, bits))
            row = [total([b, a.negated()], bits) for a, b in pairwise(row)]
        return total(terms, bits)

    def _others(self, y: int) -> Enclosure:
        """Step 6: a bound on what the parts that are no Beta laws add to the sum from y on."""
        mass = total([pmf.beyond(y, betas=False) for pmf in self.pmfs], ROUGH)
        if mass.is_zero:
            return mass
        return root(mass.times(total([pmf.beyond(y) for pmf in self.pmfs], ROUGH), ROUGH), ROUGH)

    def sum_from(self, y: int) -> Enclosure | None:
        """For a y at least 8 times `least` past the start. None if the bounds do not hold yet."""
        first = y - self.start
        x, others = first - mpq(1, 2), self._others(y)
        if not others.is_zero and others.magnitude > -self.target:
            return None
        if not (layout := self.panels(x)):
            return None
        panels, rest = layout
        sizes = [
            nodes_for(top.magnitude + floor(width).bit_length() + self.target)
            for _, width, top in panels
        ]
        check_terms(sum([n + n * n // 64 for n in sizes]) * self.cost, what=WHAT)
        correction = self.correction(first, min([panel.width for panel in panels]))
        if not correction:
            return None
        integrals = [self.integral(x, panel, n) for panel, n in zip(panels, sizes, strict=True)]
        return total(
            [*integrals, correction, either_way(rest), either_way(others)], self.target + 16
        )
