"""The brackets of derivatives."""

from tests.mutations.matcher import Mutation

KILLED_BY = {
    ("test_derivatives.py",): [
        Mutation(
            "_bracket",
            "bracket = hull(both_sides(majorant or point), bits)",
            "bracket = both_sides(majorant or point)[0]",
        ),
        Mutation(
            "_bracket",
            "return total([both_sides(point)[0], width], bits)",
            "return both_sides(point)[0]",
        ),
        Mutation(
            "Partial.enclose",
            "[_bracket(record, wrt, point, bits) for point in product(*choices)]",
            "[_bracket(record, wrt, tuple(map(min, choices)), 4 * bits)]",
        ),
    ],
}
