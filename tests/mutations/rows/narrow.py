"""The Taylor series of a density, and the tails at huge shapes that rest on it."""

from tests.mutations.matcher import Mutation

_ERROR = "mpz(2 * most + 2 * _NEGLIGIBLE * steepest + 2) << growth"
_GROWTH = "13 * (p + q / 2 + theta) / (9 * (1 - theta))"
_MASS = "Enclosure(within - length * error, within + length * (error + end), 0)"
_CELL = "Integral([*coefficients[:-1], low], point, error + (high - low))"

KILLED_BY = {
    ("test_narrow.py",): [
        Mutation("Taylor.terms", _ERROR, "mpz(2 * most + 2 * _NEGLIGIBLE * steepest + 2)"),
        Mutation("Taylor.terms", _ERROR, "mpz(1) << growth - 1"),
        Mutation("Taylor._growth", _GROWTH, "13 * (p + theta) / (9 * (1 - theta))"),
        Mutation("Taylor._growth", _GROWTH, "13 * (p + q / 2 + theta) / 9"),
        Mutation(
            "Taylor._growth", "max(abs(c1), abs(c2) / self.kappa) if c2 else abs(c1)", "abs(c1)"
        ),
        Mutation("Taylor.terms", "low < last < high and low < before < high", "low < last < high"),
        Mutation("Taylor._growth", "3 * (theta := dp + dq) > 1", "(theta := dp + dq) > 1"),
        Mutation(
            "Taylor.integral",
            "Integral([*reversed(integrated), mpz(0)], point, 2 * error)",
            "Integral([*reversed(integrated), mpz(0)], point, mpz(1))",
        ),
        Mutation(
            "Taylor.mass", _MASS, "Enclosure(within - length * error, within + length * error, 0)"
        ),
        Mutation("Taylor.mass", _MASS, "Enclosure(within, within + length * (error + end), 0)"),
        Mutation(
            "Taylor.mass",
            "3 * (end := sums[0] + sums[1] + error) > start - error",
            "(end := sums[0] + sums[1] + error) > start - error",
        ),
        Mutation(
            "Taylor.mass",
            "Enclosure(start - error, start + error, 0)",
            "Enclosure(start, start, 0)",
        ),
        Mutation("_cell", _CELL, "Integral([*coefficients[:-1], low], point, error)"),
        Mutation("_cell", _CELL, "Integral([*coefficients[:-1], low], point, high - low)"),
        Mutation(
            "Cell.enclose",
            "Enclosure(found - error, found + error, -point)",
            "Enclosure(found, found + 1, -point)",
        ),
        Mutation("_outer_tails", "result.error + errors[index]", "result.error"),
        Mutation("_outer_tails", "np.abs(w.high) + w.error < 1 - 2.0**-40", "np.abs(w.high) < 2"),
        Mutation("altham_expansion", "(alpha + n) * (delta + n) / margin + 1", "mpq(1)"),
    ],
}
