"""What the checker of proofs requires, dropped or weakened one requirement at a time."""

from tests.mutations.matcher import Mutation

KILLED_BY = {
    ("test_checker.py",): [
        Mutation("check", "reader.is_positive(n - first + 1)", "True"),
        Mutation("check", "all(a.degree(0) <= 0 for a in operator)", "True"),
        Mutation("check", "large.nonzero(operator[-1])", "pass"),
        Mutation("check", "_cancel([*chain(*groups)])", "True"),
        Mutation("check", "for term in chain(*groups):\n    large.finite(term)", "pass"),
        Mutation("check", "large.start + len(operator) - 1", "large.start + len(operator) - 2"),
        Mutation(
            "_boundary", "_require(cancels(relation), 'the certificate does not telescope')", "pass"
        ),
        Mutation("_boundary", "large.finite(part.at(k, low))", "pass"),
        Mutation("_boundary", "large.finite(part.at(k, high))", "pass"),
        Mutation("vanishes", "self.positive(1 - line)", "pass"),
        Mutation("_Threshold.positive", "floor(-offset / slope) + 1", "floor(-offset / slope)"),
        Mutation(
            "Reader.function", "self.value is None and not self.is_positive(top, *inside)", "False"
        ),
        Mutation("Reader.power", "not sign and not self.is_integer(exponent)", "False"),
        Mutation(
            "Reader.summed", "-1 <= constant(last) < _MOST_TERMS", "constant(last) < _MOST_TERMS"
        ),
        Mutation("Reader", "strict and self.is_integer(gap)", "strict"),
        Mutation("is_positive", "(-line, False)", "(-line, True)"),
    ],
}
