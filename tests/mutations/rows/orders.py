"""The probability of an order among Beta variables."""

from tests.mutations.matcher import Mutation

KILLED_BY = {
    ("test_bounds.py",): [
        Mutation(
            "BestArm.enclose",
            "[(k // 2 == arm) != k % 2 for k in range(len(self.children))]",
            "[False for k in range(len(self.children))]",
        ),
        Mutation(
            "chance_at_most",
            "order_probability(Shapes(*lower, *higher)).node.enclosure(20)._replace(low=mpz(0))",
            "order_probability(Shapes(*lower, *higher)).node.enclosure(20)",
        ),
        Mutation(
            "_without_sure_relations",
            "return total([kept, failures.negated()], bits)",
            "return kept",
            beside=["rarity = float(min(-kept.magnitude, 10**300)) * math.log(2)"],
        ),
        Mutation("around", "(2 * x[0] * error >> bits) + 1", "1"),
        Mutation(
            "tail_above",
            "_density(alpha, beta, x, 20).scaled(2 * slope.denominator, slope.numerator, 20)",
            "_density(alpha, beta, x, 20).scaled(slope.denominator, 4 * slope.numerator, 20)",
        ),
        Mutation(
            "curve",
            "f >> excess, exponent + excess, error + 3",
            "f >> excess, exponent + excess, error",
        ),
        Mutation(
            "curve",
            "exponent + f.bit_length() + 2 * bits < falling.bit_length()",
            "exponent + f.bit_length() + bits + 16 < falling.bit_length()",
        ),
        Mutation("curve", "1 << work - bits - 4 * steepness - 6", "1 << work - bits // 2"),
        Mutation(
            "_mass_by_steps",
            "total([around(masses[-1], error, grid.bits), excess], bits)",
            "around(masses[-1], error, grid.bits)",
        ),
        Mutation(
            "longest_step",
            "depth = (bits + 2) * _ABOVE_LOG_TWO",
            "depth = (bits + 2) * _ABOVE_LOG_TWO / 2",
            beside=["step = min(6.27 * law.spread / math.sqrt(2 * depth), 13 / depth)"],
        ),
        Mutation(
            "_beyond",
            "return tail._replace(low=-tail.high)",
            "return tail._replace(low=0 * tail.low, high=0 * tail.low)",
            beside=["drop.low <= 0"],
        ),
        Mutation(
            "_parts",
            "tails.magnitude > -accuracy",
            "False",
            beside=["tails = total([tail_above(*shapes[i], grid.point(0)) for i in passed], 16)"],
        ),
        Mutation(
            "enclose_by_trapezoids",
            "radius = whole.high * 5 * len(parts)",
            "radius = whole.high * 0",
        ),
    ],
    ("test_bounds.py", "test_orders.py"): [
        Mutation("_Sums._tails", "2 * t * top * (a + b + (j - 1) * unit)", "0"),
        Mutation(
            "_Sums._tails",
            "Enclosure(mpz(0), high * bottom * unit, own)",
            "Enclosure(mpz(0), mpz(0), own)",
        ),
        Mutation(
            "_Sums.enclosures",
            "s + (s >> accuracy) + (s * roundings >> self.bits)",
            "s + (s * roundings >> self.bits)",
        ),
        Mutation(
            "_Sums.enclosures",
            "s + (s >> accuracy) + (s * roundings >> self.bits) + 2",
            "s + (s >> accuracy) + 0",
        ),
        Mutation(
            "_side",
            "sums[smaller].scaled(slope.denominator, slope.numerator, bits)",
            "sums[smaller].scaled(slope.denominator, 4 * slope.numerator, bits)",
        ),
    ],
    ("test_order_mixture.py",): [
        Mutation(
            "Link.tail",
            "(a + m) * (a + b + alpha + beta + m - 1) / margin",
            "(a + m) * (a + b + alpha + beta + m - 1) / margin / 4",
        ),
        Mutation("_Integers.linked", "own = 2 * size + 4 + int(tail)", "own = 2 * size + 4"),
        Mutation("_Integers.linked", "own = 2 * size + 4 + int(tail)", "own = int(tail)"),
        Mutation(
            "_Integers.linked",
            "_Integers(bits, result, exponent + cut - shift, error + own + (error * own >> bits))",
            "_Integers(bits, result, exponent + cut - shift, own)",
        ),
        Mutation("_terms", "size * (2.0**-98 + ROUNDING * largest) + 2 * largest**2", "2.0**-106"),
        Mutation(
            "Arrays.linked",
            "c_error * w + terms * (relative + 2 * ROUNDING * largest)",
            "terms * (relative + 2 * ROUNDING * largest)",
        ),
        Mutation(
            "Arrays.linked",
            "float(link.tail(size - 1)) * w[-1]",
            "0 * float(link.tail(size - 1)) * w[-1]",
        ),
        Mutation(
            "Arrays.linked",
            "errors.cumsum(out=error)",
            "error[:-1], error[-1] = 0, errors.sum()",
            beside=["errors += ROUNDING * (np.abs(lows) + np.abs(low)) + _UNDERFLOW"],
        ),
    ],
    ("test_order_samples.py",): [
        Mutation("two_product_error", "return n / 3 + 1", "return 0.5"),
        Mutation("Densities.on", "2 * n + 12 + 0.7 * (limbs.two_product_error(n) + 4)", "0.1"),
        Mutation("Densities.on", "end > -60 or logs[0].max() >= 0", "logs[0].max() >= 0"),
        Mutation(
            "Densities.integrals",
            "gap + aliasing + 8 * self.tail + rounding",
            "gap + 8 * self.tail + rounding",
        ),
        Mutation(
            "Densities.integrals",
            "gap + aliasing + 8 * self.tail + rounding",
            "aliasing + rounding",
        ),
        Mutation("Densities.integrals", "gap + aliasing + 8 * self.tail + rounding", "aliasing"),
        Mutation("_ratio", "radius += abs(middle) >> grid.rule_bits - 2", "pass"),
        Mutation("enclose_best", "2 * error + math.ldexp(first, LIMB * grid.limbs)", "2 * error"),
        Mutation(
            "enclose_best",
            "len(shapes) * (error + 2 * product) + grid.size * (f.error + product)",
            "grid.size * (f.error + product)",
        ),
        Mutation(
            "enclose_tree",
            "_ratio(part, whole, inherited[parent] + each, whole_error, grid)",
            "_ratio(part, whole, each, 0, grid)",
        ),
    ],
}
