"""Distances between mixtures."""

from tests.mutations.matcher import Mutation

KILLED_BY = {
    ("test_bounds.py",): [
        Mutation(
            "Wasserstein.enclose",
            "[add_all(terms).node.enclosure(grid), Enclosure(mpz(0), slack, -grid)]",
            "[add_all(terms).node.enclosure(grid), Enclosure(mpz(0), mpz(0), -grid)]",
        ),
        Mutation(
            "_Affinity.tail", "hull([ZERO, root(first.times(second, ROUGH), ROUGH)], ROUGH)", "ZERO"
        ),
        Mutation(
            "_Affinity.block",
            "mean = total([*terms, either_way(times(top, rule.error, ROUGH))], bits)",
            "mean = total([*terms, ZERO], bits)",
        ),
        Mutation(
            "PowerTail.factor",
            "spread = total([ONE, within(error)], bits).reciprocal(bits)",
            "spread = ONE.reciprocal(bits)",
        ),
    ],
    ("test_distances.py",): [
        Mutation(
            "_Affinity.run", "isqrt(largest[0] * other + largest[1] * one + one * other) + 2", "2"
        ),
        Mutation(
            "checked",
            "3 * worst + mpq(25 * (one + size), 12 * mpz(25) ** n)",
            "mpq(25 * (one + size), 12 * mpz(25) ** n)",
        ),
        Mutation("checked", "mpq(25 * (one + size), 12 * mpz(25) ** n)", "mpq(0)"),
        Mutation(
            "FarTail.integral",
            "(rule.error + self.unseen) * width + 2 * slip * (1 + rule.error)",
            "self.unseen * width + 2 * slip * (1 + rule.error)",
        ),
        Mutation(
            "FarTail.correction",
            "[either_way(error), either_way(times(top, self.unseen * (2 + "
            "1 / self.decay), ROUGH))]",
            "[either_way(times(top, self.unseen * (2 + 1 / self.decay), ROUGH))]",
        ),
        Mutation(
            "FarTail.sum_from",
            "[*integrals, correction, either_way(rest), either_way(others)]",
            "[*integrals, correction, either_way(others)]",
        ),
        Mutation(
            "FarTail.sum_from",
            "[*integrals, correction, either_way(rest), either_way(others)]",
            "[*integrals, correction, either_way(rest)]",
        ),
        Mutation("FarTail.has_no_zero", "max(above - low, high - below) * height > 1", "False"),
        Mutation(
            "FarTail.has_no_zero",
            "(parts, rights[which])",
            "(parts,)",
            beside=["rights = rights or self._parts(right, ROUGH)[0]"],
        ),
        Mutation(
            "area_from",
            "Enclosure(mpz(0), height * height // least + 1, -bits)",
            "Enclosure(mpz(0), mpz(0), -bits)",
        ),
        Mutation(
            "area_from",
            "8 * max(*laws[0], *laws[1]) * height * (slopes[0].high + "
            "slopes[1].high) > least * least",
            "8 * max(*laws[0], *laws[1]) * height * (slopes[0].high + slopes[1].high) < 0",
        ),
    ],
    ("test_bounds.py", "test_distances.py"): [
        Mutation("Pmf._cannot_cancel", "return spread * radius < 2 * (k - 1)", "return True"),
        Mutation(
            "Pmf.on_disc",
            "not self._cannot_cancel(k, radius) and not is_outweighed()",
            "not self._cannot_cancel(k, radius) and False",
        ),
        Mutation(
            "_has_no_zero",
            "return total(margin, bits).low > 0",
            "return True",
            beside=["margin += [absolute(middle), absolute(middle).times(factor, bits).negated()]"],
        ),
        Mutation(
            "scaled_terms",
            "(high - low) * top + abs(low) * count * ((top >> bits) + 1)",
            "abs(low) * count * ((top >> bits) + 1)",
        ),
        Mutation(
            "scaled_terms",
            "(high - low) * top + abs(low) * count * ((top >> bits) + 1)",
            "(high - low) * top",
        ),
    ],
}
