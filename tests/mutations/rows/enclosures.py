"""Enclosures: their arithmetic, elementary and gamma functions, and rounding for output."""

from tests.mutations.matcher import Mutation

KILLED_BY = {
    ("test_bounds.py", "test_enclosure.py"): [
        Mutation(
            "Enclosure.on_grid",
            "Enclosure(low >> shift, -(-high >> shift), exponent)",
            "Enclosure(low >> shift, high >> shift, exponent)",
        ),
        Mutation(
            "Enclosure.times",
            "return _rounded(min(corners), max(corners), exponent + other_exponent, bits)",
            "return _rounded(a * c, b * d, exponent + other_exponent, bits)",
            beside=["corners = (a * c, a * d, b * c, b * d)"],
        ),
        Mutation(
            "Enclosure.scaled",
            "Enclosure(low // denominator, -(-high // denominator), self.exponent - shift)",
            "Enclosure(low // denominator, high // denominator, self.exponent - shift)",
        ),
        Mutation(
            "Enclosure.scaled", "low >> -shift, -(-high >> -shift)", "low >> -shift, high >> -shift"
        ),
        Mutation(
            "Enclosure.successive",
            "low, high = low * p // q, top + 1",
            "low, high = low * p // q, top",
        ),
        Mutation(
            "Enclosure.running_totals",
            "low + (below >> shift), high + (above >> shift) + 1",
            "low + (below >> shift), high + (above >> shift)",
        ),
        Mutation(
            "enclose_fraction",
            "Enclosure(low, low + 1 if rest else low, -shift)",
            "Enclosure(low, low, -shift)",
        ),
        Mutation(
            "Enclosure.square_root",
            "isqrt(high - 1) + 1 if high else high",
            "isqrt(high) if high else high",
        ),
        Mutation(
            "Enclosure.reciprocal",
            "Enclosure(one // high, -(-one // low), -exponent - shift)",
            "Enclosure(one // high, one // low, -exponent - shift)",
        ),
        Mutation(
            "_rounded",
            "Enclosure(low >> excess, -(-high >> excess), exponent + excess)",
            "Enclosure(low >> excess, high >> excess, exponent + excess)",
        ),
        Mutation(
            "within",
            "Enclosure(mpz(-1), mpz(1), magnitude)",
            "Enclosure(mpz(-1), mpz(1), magnitude - 4)",
        ),
    ],
    ("test_enclosure.py", "test_gammas.py"): [
        Mutation(
            "_around",
            "Enclosure(mantissa - 1, mantissa + 1, int(exponent) - padding)",
            "Enclosure(mantissa, mantissa, int(exponent) - padding)",
        ),
        Mutation("exp", "-high * (stop - start) >> -grid - 1", "-high * (stop - start) >> -grid"),
        Mutation("log1p", "total([x, within(2 * x.magnitude)], bits)", "x"),
        Mutation(
            "_logarithm",
            "Enclosure(result.low, result.high + rise, result.exponent)",
            "Enclosure(result.low, result.high, result.exponent)",
        ),
        Mutation(
            "log",
            '_logarithm("log", x, x.exponent + x.low.bit_length() - 1, bits)',
            '_logarithm("log", x, x.exponent + x.low.bit_length() + 1, bits)',
        ),
        Mutation(
            "log1p",
            'return _logarithm("log1p", x, -1, bits)',
            'return _logarithm("log1p", x, 0, bits)',
            beside=["return log(total([ONE, x], bits), bits)"],
        ),
        Mutation(
            "power_product",
            "size * (len(powers) + 2 * len(fractions) + 8)",
            "1 * (len(powers) + 2 * len(fractions) + 8)",
        ),
        Mutation(
            "power_product",
            "Enclosure(mantissa - 1, mantissa + 2, int(exponent + twos) + shift)",
            "Enclosure(mantissa, mantissa, int(exponent + twos) + shift)",
        ),
        Mutation(
            "log_gamma_sum",
            "bits + largest + (roundings * (max(largest, -smallest) + 2)).bit_length()",
            "bits + (roundings * (max(largest, -smallest) + 2)).bit_length()",
        ),
        Mutation(
            "log_gamma_sum", "Enclosure(low - 1, high + 1, -bits)", "Enclosure(low, high, -bits)"
        ),
        Mutation(
            "log_gamma",
            "Enclosure(width, width * log_size, exponent).on_grid(-bits)",
            "Enclosure(width, width, exponent).on_grid(-bits)",
        ),
        Mutation(
            "log_gamma",
            "drift -= -(width << bits) // low",
            "pass",
            beside=["return Enclosure(below - drift, above + drift, -bits)"],
        ),
    ],
    ("test_bounds.py",): [
        Mutation(
            "enclose_monotone",
            "(False, True)",
            "(False,)",
            beside=["(end[up == top] for end, up in zip(ends, rises, strict=True))"],
        ),
        Mutation(
            "_enclose_small_gamma", "cut = mpq(bits * 7 // 10 + 1)", "cut = mpq(bits * 6 // 10)"
        ),
    ],
    ("test_gammas.py",): [
        Mutation(
            "enclose_short_gammas",
            "point = bits + 10 + len(points).bit_length()",
            "point = bits - 10 + len(points).bit_length()",
        ),
        Mutation(
            "_stirling_terms",
            "(k for k, term in enumerate(table) if abs(term) <= 1 << twos * k)",
            "(k for k, term in enumerate(table) if abs(term) <= 1 << twos * k + 30)",
        ),
        Mutation(
            "_taylor_terms",
            "not abs(terms[-1]) >> k",
            "not abs(terms[-1]) >> k + 30",
            beside=["terms.append(z // k >> fine - point)"],
        ),
    ],
    ("test_enclosure.py",): [
        Mutation("enclosed_texts", "x[0] * scale - 1 >> ~twos", "x[0] * scale >> ~twos"),
        Mutation(
            "enclosed_texts",
            "least <= halves < most and halves == x[1] * scale >> ~twos",
            "least <= halves < most",
        ),
        Mutation(
            "enclosed_texts",
            "least <= halves < most and halves == x[1] * scale >> ~twos",
            "least <= halves <= most and halves == x[1] * scale >> ~twos",
        ),
    ],
    ("test_bounds.py", "test_theory.py"): [
        Mutation("float_above", "math.nextafter(near, math.inf) if x > near else near", "near"),
        Mutation(
            "outward", "max(low[1] - mpq(below), mpq(above) - high[0])", "mpq(above) - high[0]"
        ),
    ],
}
