"""The log-likelihood of a fit, as one node that stays quick for many distinct values."""

from __future__ import annotations

from typing import cast

from gmpy2 import mpq, mpz

from exactstat.arith.enclosures import via_mpfr
from exactstat.arith.enclosures.enclosure import ONE, ZERO, Enclosure, total
from exactstat.arith.enclosures.transforms import choose
from exactstat.arith.limits import check_fraction, check_terms
from exactstat.arith.tree.functions import add_all, as_node
from exactstat.arith.tree.node import Node
from exactstat.arith.tree.value import Value
from exactstat.distributions.families.beta import Beta
from exactstat.distributions.mixing.law import MixingLaw
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.mnb.distances.walk import Walk
from exactstat.mnb.distribution import MNB
from exactstat.mnb.sample import Tally


def loglik_by_terms(d: MNB, data: Tally) -> Value:
    """The log-likelihood with a term for each row, for any r."""
    return add_all(
        count * log(y)
        for log, counts in ((d.logpmf, data.events), (d.logsf, data.censored))
        for y, count in zip(data.values, counts, strict=True)
        if count
    )


class LogLikelihood(Node, tag="log-likelihood"):
    """Σ A log P(Y = y) + Σ B log P(Y > y), with the data (r, law, values, the As, the Bs).

    The law is made of point masses and Beta laws with rational parameters, and gives each
    observation a positive probability.
    """

    __slots__ = ()

    def notation(self) -> str:
        return "ell"

    def definition(self) -> Node:
        r, law, values, events, censored = self.data
        check_fraction(1000 * len(values) * len(law._parts()), "the formula of this log-likelihood")
        return loglik_by_terms(MNB(r, law), Tally(values, events, censored)).node

    def enclose(self, bits: int) -> Enclosure:
        r, law, values, events, censored = self.data
        steps = len(values) + r * sum(map(bool, censored))
        check_terms(steps * len(law._parts()), 8 * bits, "this log-likelihood")
        work = bits + 32 + (sum(events) + sum(censored)).bit_length() + steps.bit_length()
        parts = [
            (as_node(weight).enclosure(work), part, Walk(part, mpq(r), work))
            for weight, part in law._parts()
            if part != PointMass(0)
        ]
        never = as_node(law._mass_at_zero()).enclosure(work)
        # Rows with the same count are multiplied together first, and share one logarithm.
        products: dict[int, Enclosure] = {}
        for y, ended, waiting in zip(values, events, censored, strict=True):
            if y < r:
                continue
            moments = [weight.times(walk.at(y - r), work) for weight, _, walk in parts]
            if ended:
                pmf = total(moments, work).scaled(choose(y - 1, r - 1), mpz(1), work)
                products[ended] = products.get(ended, ONE).times(pmf, work)
            if waiting:
                tails = [
                    moment.times(_tail_factor(part, r, y, work), work)
                    for moment, (_, part, _) in zip(moments, parts, strict=True)
                ]
                sf = total([never, *tails], work)
                products[waiting] = products.get(waiting, ONE).times(sf, work)
        logs = [via_mpfr.log(x, work).scaled(mpz(n), mpz(1), work) for n, x in products.items()]
        return total([ZERO, *logs], bits)


def _tail_factor(law: MixingLaw, r: int, y: int, bits: int) -> Enclosure:
    """P(Y > y)/m(r, y - r), by Horner's rule on Σ_{j<r} C(y, j) m(j, y - j)."""
    result, binomial = ZERO, mpz(1)
    for j in range(r):
        if isinstance(law, Beta):
            step = cast(mpq, (law.beta + y - j - 1) / (law.alpha + j))
        else:
            assert isinstance(law, PointMass)
            step = cast(mpq, (1 - law.p) / law.p)
        result = total([result, Enclosure(binomial, binomial, 0)], bits)
        result = result.scaled(step.numerator, step.denominator, bits)
        binomial = binomial * (y - j) // (j + 1)
    return result
