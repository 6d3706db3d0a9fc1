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
            beside=["neg_log_p = float(min(-kept.magnitude, 10**300)) * math.log(2)"],
        ),
        Mutation("enclose_scaled", "(2 * x[0] * error >> bits) + 1", "1"),
        Mutation(
            "tail_above",
            "_density(alpha, beta, x, 20).scaled(2 * gradient.denominator, gradient.numerator, 20)",
            "_density(alpha, beta, x, 20).scaled(gradient.denominator, 4 * gradient.numerator, 20)",
        ),
        Mutation(
            "tabulate",
            "f >> excess, exponent + excess, error + 3",
            "f >> excess, exponent + excess, error",
        ),
        Mutation(
            "tabulate",
            "exponent + f.bit_length() + 2 * bits < falling.bit_length()",
            "exponent + f.bit_length() + bits + 16 < falling.bit_length()",
        ),
        Mutation("tabulate", "1 << work - bits - 4 * steepness - 6", "1 << work - bits // 2"),
        Mutation(
            "_mass_by_steps",
            "total([enclose_scaled(masses[-1], error, grid.bits), excess], bits)",
            "enclose_scaled(masses[-1], error, grid.bits)",
        ),
        Mutation(
            "longest_step",
            "depth = (bits + 2) * _ABOVE_LOG_TWO",
            "depth = (bits + 2) * _ABOVE_LOG_TWO / 2",
            beside=["step = min(6.27 * law.laplace_sd / math.sqrt(2 * depth), 13 / depth)"],
        ),
        Mutation(
            "_geometric_tail",
            "return tail._replace(low=-tail.high)",
            "return tail._replace(low=0 * tail.low, high=0 * tail.low)",
            beside=["drop.low <= 0"],
        ),
        Mutation(
            "_parts",
            "tails.magnitude > -accuracy",
            "False",
            beside=[
                "tails = total([tail_above(*shapes[i], grid.point(0)) for i in saturated], 16)"
            ],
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
            "sums[smaller].scaled(gradient.denominator, gradient.numerator, bits)",
            "sums[smaller].scaled(gradient.denominator, 4 * gradient.numerator, bits)",
        ),
    ],
    ("test_order_mixture.py",): [
        Mutation(
            "Weights.tail",
            "(a + m) * (a + b + alpha + beta + m - 1) / margin",
            "(a + m) * (a + b + alpha + beta + m - 1) / margin / 4",
        ),
        Mutation("_IntegerSums.weighted", "own = 2 * size + 4 + int(tail)", "own = 2 * size + 4"),
        Mutation("_IntegerSums.weighted", "own = 2 * size + 4 + int(tail)", "own = int(tail)"),
        Mutation(
            "_IntegerSums.weighted",
            "error + own + (error * own >> bits)",
            "own",
        ),
        Mutation(
            "BallSums.weighted",
            "terms = c.times(w)",
            "terms = c._replace(error=0.0).times(w)",
            beside=["errors = terms.error + UNDERFLOW"],
        ),
        Mutation(
            "BallSums.weighted",
            "terms = c.times(w)",
            "terms = c.times(w._replace(error=0.0))",
            beside=["errors = terms.error + UNDERFLOW"],
        ),
        Mutation("BallSums.weighted", "errors[-1] += float(weights.tail(size - 1)) * rest", "pass"),
    ],
    ("test_order_sinc.py",): [
        Mutation("product_error", "return n / 3 + 1", "return 0.5"),
        Mutation(
            "Densities.on",
            "2 * n + 12 + 0.7 * (limbs.product_error(n) + 3 + max(size / 1024, 1))",
            "0.1",
        ),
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
        Mutation("_arm_sums", "2 * error + math.ldexp(first, LIMB * grid.limbs)", "2 * error"),
        Mutation(
            "_arm_sums",
            "len(shapes) * (error + 2 * product) + grid.size * (f.error + product)",
            "grid.size * (f.error + product)",
        ),
        Mutation(
            "enclose_tree",
            "_ratio(part, whole, error, whole_error, grid)",
            "_ratio(part, whole, each, 0, grid)",
        ),
        Mutation("_ratio", "25 * whole < 24 << bits", "False"),
    ],
    ("test_order_tails.py",): [
        Mutation("rate", "16 << math.ceil(math.log2(largest))", "16"),
        Mutation(
            "longest_warped_step", "alpha * _log_secant(eta) + beta * _log_secant(theta)", "0"
        ),
        Mutation("log_samples", "min(drops[0] - drops[1], drops[-1] - drops[-2]) < least", "False"),
        Mutation(
            "SincGrid.rule_error",
            "2.0 ** (LIMB * self.limbs - self.rule_bits) if self.warp else 0.0",
            "0.0",
        ),
        Mutation("toeplitz_product", "x.shape[2], stride * LONGEST_SUM", "x.shape[2], 8192"),
        Mutation(
            "enclose_raised",
            "_ratio(*pair, error, whole_error, grid)",
            "_ratio(*pair, 0, 0, grid)",
        ),
        Mutation("_from_pieces", "term._replace(low=mpz(0)) if is_small else term", "term"),
        Mutation("_on_one_grid", "[chance_at_most(top, shapes[i]) for i in far]", "[]"),
    ],
    ("test_shifted.py",): [
        Mutation("Kernel.log_bound", "abs(exponent) * z * z / (2 * (1 - z))", "0"),
        Mutation(
            "Kernel.in_fixed_point",
            "abs(p) * errors[-1] // q + abs(r) * errors[-2] // s + 4",
            "mpz(1)",
        ),
        Mutation("_Problem._panel", "2 * unit * 2**growth / _REACH**size", "0"),
        Mutation(
            "_Problem.enclose",
            "Enclosure(mpz(0), mpz(1), largest)",
            "Enclosure(mpz(0), mpz(0), largest)",
        ),
    ],
}
