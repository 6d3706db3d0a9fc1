"""The jobs. A call is Python text, as for `timeit`, over the public names, its inputs and n."""

# ruff: noqa: E501

from benchmarks.survey import inputs as i

FORMS = {
    "d": "double",
    "5": "50 digits",
    "k": "1,000 digits",
    "q": "fraction",
    "f": "formula",
    "r": "result",
    "$": "shell",
}


class Job:
    """`forms` has letters of FORMS. Each "<" after one leaves out the largest size.

    `peers` gives code for kinds of `peers.KINDS`, and `both` is code for Arb and for mpmath. The
    exact answer grows as n to the power `answer`. `plot` gives titles to the forms that are drawn.
    """

    def __init__(
        self,
        call,
        inputs,
        sizes,
        forms,
        *,
        answer=1,
        target=None,
        most_memory=None,
        plot=(),
        **peers,
    ):
        self.call, self.inputs, self.sizes, self.answer = call, inputs, sizes, answer
        self.target, self.most_memory = target, most_memory
        self.forms = {FORMS[word[0]]: len(sizes) - word.count("<") for word in forms.split()}
        self.plot = {FORMS[letter]: title for letter, title in dict(plot).items()}
        both = dict.fromkeys(("arb", "mpmath"), peers.pop("both")) if "both" in peers else {}
        self.peers = {**peers, **both}

    def name(self, form):
        call = f"`exactstat {self.call}`" if form == "shell" else f"`{self.call}`"
        inputs = self.inputs.__name__.replace("_", " ")
        return ", ".join(x for x in (call, inputs, form) if x not in ("nothing", "result", "shell"))

    def power(self, form):
        return self.answer if form in ("fraction", "formula", "result") else 1


def tens(small, usual=None):
    """A small size, a usual one, and ten times that."""
    usual = usual or 10 * small
    return small, usual, 10 * usual


ONE = (1,)
KINV = "kinv(a, b, c, d)"
K_PEERS = {"both": "kinv_by(M, a, b, c, d)", "scipy": "kinv_by_quad(a, b, c, d)"}
LESS = "prob_less(Beta(a + 1, b + 1), Beta(c + 1, d + 1))"
L_PEERS = {
    "both": "less_by(M, a + 1, b + 1, c + 1, d + 1)",
    "scipy": "less_by_quad(a + 1, b + 1, c + 1, d + 1)",
}
BEST, QUAD = "prob_best(laws)", "best_by_quad(shapes)"
BNB = "k, r, alpha, beta"
PMF = {"scipy": f"betanbinom.pmf({BNB})", "both": f"pmf_by(M, {BNB})"}
SF = {"scipy": f"betanbinom.sf({BNB})", "both": f"sf_by(M, {BNB})"}
TABLE, EXACT = "masses_by(M, n, r, alpha, beta)", "masses_in_flint(n, r, alpha, beta)"
NB = "MNB(r, PointMass(p), 'failures')"
WAITS, CENSORED = "WaitingTimes(values)", "WaitingTimes(values, events=events)"
FIT, TIMES = "ordered_survival(*data)", "[0.25, 0.5, 1, 1.5]"
LIFELINES = f"by_lifelines(times, groups, events, {TIMES})"
DIRICHLET = "RestrictedDirichlet(weights, 'a < b')"
START = "python('import sympy')"

# fmt: off
JOBS = [
    # K⁻¹ and the probabilities of orders
    Job("kinv(2, 3, 4, 5)", i.nothing, ONE, "q", fractions="oh_in_fractions(2, 3, 4, 5)"),
    Job(KINV, i.whole_exponents, tens(10, 300), "q", flint="oh_in_flint(a, b, c, d)", plot={"q": "K⁻¹ as a fraction, exponents near n"}),
    Job(KINV, i.whole_exponents, tens(10, 1000), "5 k", **K_PEERS),
    Job(KINV, i.float_exponents, tens(2, 20), "d 5 k", **K_PEERS),
    Job(KINV, i.half_integers, tens(2, 50), "5 k", **K_PEERS),
    Job(KINV, i.tiny_shapes, tens(10, 10**6), "d 5", **K_PEERS),
    Job(KINV, i.arrays_of_exponents, tens(10), "d", scipy="list(map(kinv_by_quad, a, b, c, d))"),
    Job(LESS, i.whole_exponents, tens(10, 10**4), "d 5 q<", **L_PEERS),
    Job(LESS, i.float_exponents, (10, 1000, 10**4, 10**5), "d 5 k<<", **L_PEERS, plot={"d": "P(U < V) as a double, real shapes near n"}),
    Job(LESS, i.lopsided_exponents, tens(1000, 10**6), "d 5", **L_PEERS),
    Job(BEST, i.four_arms_of_n_trials, (100, 1000, 10**4, 10**5), "d 5 q<<", scipy=QUAD, target=1 / 3, plot={"d": "Best of four arms of n trials, as doubles"}),
    Job(BEST, i.four_arms_with_a_float_prior, tens(30, 1000), "d 5 k<<", scipy=QUAD, target=1 / 3),
    Job(BEST, i.four_arms_with_rare_events, tens(1000, 10**6), "d 5", scipy=QUAD, target=1 / 3),
    Job(BEST, i.three_arms_with_tiny_shapes, tens(10, 1000), "d 5", scipy=QUAD, target=1 / 3),
    Job(BEST, i.n_arms, (3, 30), "d 5", scipy=QUAD, target=1 / 3),
    Job("expected_loss(laws)", i.four_arms_of_n_trials, tens(100, 10**4), "d 5"),
    Job("prob_less(laws[0], laws[1], margin='1/1000')", i.four_arms_of_n_trials, tens(100, 10**4), "d 5"),
    Job("prob_ordered(laws, chain)", i.four_arms_of_n_trials, tens(100, 10**4), "d 5 k<< q<<"),
    Job("prob_ordered(laws, chain)", i.four_arms_with_rare_events, tens(1000, 10**6), "d 5"),
    Job("prob_ordered(laws, chain)", i.n_arms, (3, 30), "d"),
    # Mixing laws and the MNB distribution
    Job("Beta(a, b).cdf(0.5)", i.float_exponents, tens(5, 1000), "d 5 k", scipy="special.betainc(a, b, 0.5)", both="M.betainc(*map(M.number, (a, b, 0.5)))"),
    Job("Beta(alpha, beta).cdf(q)", i.unsorted_draws, tens(100, 1000), "d", scipy="special.betainc(alpha, beta, q)"),
    Job("Beta(alpha, beta).moment(range(n))", i.rational_shapes, tens(10, 300), "d 5 q", answer=2),
    Job("Beta(alpha, beta).joint_moment(n, n)", i.float_shapes, tens(10, 1000), "d 5 q"),
    Job("d().pmf(k)", i.float_shapes, tens(5, 1000), "d 5 k", **PMF),
    Job("d().pmf(k)", i.lopsided_mixing_shapes, tens(100, 10**6), "d", **PMF),
    Job("d().sf(k)", i.float_shapes, tens(5, 1000), "d 5 k", **SF),
    Job("d().sf(k)", i.rational_shapes, tens(5, 100), "q", flint="1 - sum(masses_in_flint(n + 1, r, alpha, beta))"),
    Job("d().sf(k)", i.heavy_tail, tens(100, 10**5), "d", **SF),
    Job("d().cdf(k)", i.tiny_mixing_shapes, tens(5, 1000), "d 5", scipy=f"betanbinom.cdf({BNB})", both=f"1 - sf_by(M, {BNB})"),
    Job("d().logsf(k)", i.real_r, tens(5, 1000), "d 5", scipy=f"betanbinom.logsf({BNB})", both="M.log(less_by(M, alpha, beta, r, k + 1))"),
    Job("d().logcdf(k)", i.lopsided_mixing_shapes, tens(100, 10**4), "d", scipy=f"betanbinom.logcdf({BNB})"),
    Job("d().pmf(k)", i.dense_array, (10, 1000, 10**4, 10**5), "d 5< k<<", scipy=PMF["scipy"], arb=TABLE, plot={"d": "Beta-NB pmf at n points, as doubles", "5": "Beta-NB pmf at n points, to 50 digits"}),
    Job("d().cdf(k)", i.dense_array, tens(10, 1000), "d 5", scipy=f"betanbinom.cdf({BNB})", arb=f"sums({TABLE})"),
    Job("d().pmf(k)", i.dense_array_with_rational_shapes, tens(10, 300), "q", flint=EXACT, answer=2),
    Job("d().cdf(k)", i.dense_array_with_rational_shapes, tens(10, 300), "q", flint=f"sums({EXACT})", answer=2),
    Job("d().pmf(k)", i.sparse_unsorted_array, tens(10, 300), "d 5", scipy=PMF["scipy"], arb=PMF["both"]),
    Job("d().sf(k)", i.sparse_unsorted_array, tens(10, 100), "d 5", arb=SF["both"]),
    Job("d().logpmf(k)", i.unsorted_draws, tens(100, 10**5), "d", scipy=f"betanbinom.logpmf({BNB})"),
    Job("d().ppf(q)", i.heavy_tail, tens(10, 1000), "d", scipy="betanbinom.ppf(q, r, alpha, beta)", plot={"d": "Quantile 1 − 1/n of a heavy tail"}),
    Job("d().isf(q)", i.unsorted_draws, tens(10, 100), "d", scipy="betanbinom.isf(q, r, alpha, beta)"),
    Job("Values([getattr(d(), m)() for m in ('mean', 'var', 'skewness', 'kurtosis')])", i.float_shapes, ONE, "d 5 k", scipy="betanbinom.stats(r, alpha, beta, moments='mvsk')"),
    Job("d().std()", i.float_shapes, ONE, "d", scipy="betanbinom.std(r, alpha, beta)"),
    Job("MNB(r, Beta(n + alpha, beta)).moment(n)", i.rational_shapes, tens(2, 20), "d q", answer=2),
    Job("d().mgf(-1 / n)", i.float_shapes, tens(2, 100), "d 5 k", both="mgf_by(M, -1 / n, r, alpha, beta)"),
    Job("d().rvs(n, rng=0)", i.float_shapes, tens(10, 10**5), "r", scipy="betanbinom.rvs(r, alpha, beta, size=n, random_state=np.random.default_rng(0))"),
    Job("d().plot()", i.float_shapes, ONE, "r"),
    Job(f"{NB}.pmf(k)", i.dense_array, tens(10, 10**4), "d", scipy="nbinom.pmf(k, r, p)"),
    Job(f"{NB}.sf(k)", i.dense_array, tens(10, 10**4), "d", scipy="nbinom.sf(k, r, p)"),
    Job(f"{NB}.cdf(k)", i.float_shapes, tens(5, 10**4), "d 5", scipy="nbinom.cdf(k, r, p)", both="M.betainc(*map(M.number, (r, k + 1, p)))"),
    Job(f"{NB}.pmf(k)", i.real_r, tens(5, 1000), "d 5", scipy="nbinom.pmf(k, r, p)", both="nb_pmf_by(M, k, r, p)"),
    Job("MNB(2, Discrete(atoms)).sf(range(n))", i.other_laws, tens(10, 100), "d 5 q", answer=2),
    Job("MNB(2, Density(density)).pmf(range(n))", i.other_laws, tens(10, 100), "d q"),
    Job("MNB(2, Moments(moment)).pmf(range(n))", i.other_laws, tens(10, 100), "d q"),
    Job("MNB(2, Mixture([(1, Beta(2.1, 3)), (2, Discrete(atoms))])).cdf(range(n))", i.other_laws, tens(10, 100), "d 5"),
    Job("check_moments(list(map(moment, range(n))))", i.other_laws, tens(4, 10), "r", answer=2),
    Job("MNB(1, Beta(alpha, beta)).sampling_cov(n, n)", i.rational_shapes, tens(4, 40), "d q"),
    Job("MNB(1, Beta(alpha, beta)).feller_cdf(0.5, n)", i.rational_shapes, tens(4, 40), "d q"),
    Job("MNB(1, Beta(alpha, beta)).feller_var(0.5, n)", i.rational_shapes, tens(4, 40), "d q"),
    Job("hellinger(MNB(2, Beta(*first)), MNB(2, Beta(*second)))", i.two_pairs_of_shapes, tens(1, 5), "d 5"),
    Job("hellinger(MNB(2, Beta(1.5, n)), MNB(2, Discrete(atoms)))", i.two_pairs_of_shapes, tens(2, 100), "d"),
    Job("hellinger(MNB(1, Beta(*first)), MNB(1, Mixture([(1, Beta(2, 3)), (1, Beta(*second))])))", i.two_pairs_of_shapes, (20, 2), "d"),
    Job("wasserstein(Beta(*first), Beta(*second))", i.laws_that_cross, tens(1, 5), "d 5", scipy="wasserstein_by_quad(first, second)"),
    Job("wasserstein(Beta(*first), Discrete(atoms))", i.two_pairs_of_shapes, tens(1, 5), "d 5"),
    # Estimation from waiting times
    Job(f"{WAITS}.mixing_moment(range(1, 1601)).rationals()", i.dense_waits, (1600,), "r", shift="taylor_shift(values, n)"),
    Job(f"{WAITS}.mixing_moment(range(1, n + 1))", i.dense_waits, tens(16, 160), "d q", answer=2),
    Job(f"{WAITS}.mixing_moment(range(1, 21))", i.heavy_tailed_waits, tens(100, 10**5), "d q"),
    Job(f"{CENSORED}.mixing_moment_stderr(range(1, 9))", i.censored_waits, tens(100, 10**4), "d 5"),
    Job(f"{WAITS}.mixing_moment_cov(n // 2, n)", i.dense_waits, tens(10, 100), "d q"),
    Job(f"{WAITS}.mixing_moment_interval(5)", i.light_tailed_waits, tens(100, 10**4), "r"),
    Job(f"{WAITS}.mixing_cdf(np.arange(10) / 10, n)", i.dense_waits, tens(10, 100), "d q"),
    Job(f"{WAITS}.mixing_cdf_stderr(0.5, n)", i.dense_waits, tens(10, 100), "d"),
    Job(f"{WAITS}.npmle()", i.light_tailed_waits, tens(1000, 10**4), "r", mixsqp="by_mixsqp(values)", plot={"r": "NPMLE of n waiting times"}),
    Job(f"{WAITS}.npmle()", i.heavy_tailed_waits, tens(100, 10**4), "r"),
    Job(f"{CENSORED}.npmle().loglik", i.censored_waits, tens(100, 10**4), "d 5"),
    Job(f"{WAITS}.fit_beta()", i.heavy_tailed_waits, tens(100, 10**4), "r", scipy="beta_by_scipy(values)"),
    # Ordered survival
    Job(f"{FIT}.survival(0, {TIMES}).floats()", i.two_groups, (100, 10**4, 10**5, 10**6), "r", lifelines=LIFELINES, plot={"r": "Ordered survival curves of n rows"}),
    Job(f"{FIT}.survival(0, 1)", i.two_groups, tens(100, 1000), "5 k<<"),
    Job(f"{FIT}.survival(1, 300)", i.four_groups_in_whole_days, tens(100, 10**4), "d"),
    Job(f"{FIT}.std(0, {TIMES})", i.two_groups, tens(100, 10**4), "d"),
    Job(f"{FIT}.bayes_factor()", i.two_groups, tens(100, 10**4), "d 5"),
    Job(f"{FIT}.kaplan_meier(0, {TIMES})", i.two_groups, tens(100, 10**4), "d q", lifelines=f"{LIFELINES}[0]"),
    Job(f"{FIT}.mle(0, {TIMES})", i.two_groups, tens(100, 10**4), "d"),
    Job(f"{FIT}.interval(0, 1)", i.two_groups, tens(100, 10**4), "r"),
    Job(f"{FIT}.interval(1, 300)", i.four_groups_in_whole_days, tens(100, 1000), "r"),
    Job(f"{FIT}.interval(0, 1, kind='credible')", i.two_groups, tens(100, 10**4), "r"),
    Job(f"{FIT}.summary()", i.two_groups, tens(100, 10**4), "r"),
    Job(f"{FIT}.contrasts()", i.two_groups, tens(100, 10**4), "r"),
    Job(f"{FIT}.to_pandas()", i.two_groups, tens(40, 1000), "r"),
    Job(f"{DIRICHLET}.mean('a')", i.n_cells, tens(3, 10), "d q", answer=2),
    Job(f"{DIRICHLET}.update(weights).var('b')", i.n_cells, tens(3, 10), "d"),
    Job(f"{DIRICHLET}.pdf(point)", i.n_cells, tens(3, 10), "d q"),
    Job(f"{DIRICHLET}.rvs(1000, rng=0)", i.n_cells, tens(3, 10), "r"),
    Job("Values(BaseMeasure(6, lambda t: t / (1 + t)).weights(range(1, n)))", i.nothing, tens(10, 100), "q"),
    Job("pointwise_cdf(times[groups == 0], times[groups == 1], 0.5)[0]", i.two_groups, tens(100, 10**4), "d 5"),
    # Numbers
    Job("(Value(alpha).log() + Value(beta).sqrt()).exp()", i.float_shapes, ONE, "d 5 k", both="M.exp(M.log(M.number(alpha)) + M.number(beta) ** 0.5)"),
    Job("sum(Values(q))", i.unsorted_draws, tens(10, 1000), "d q"),
    Job("limits(digits=10**6)(lambda: kinv(0.5, 1.5, 2.5, 0.5).digits(n))()", i.nothing, tens(100), "r"),
    Job("all(float(prob_less(Beta(5, 9 + j), Beta(6.5, j + 1))) > 0 for j in range(n))", i.nothing, (10, 1000, 10**4), "r", most_memory=1.25),
    Job("all(float(MNB(2, Beta(2.5, j + 1)).pmf(j + 2)) > 0 for j in range(n))", i.nothing, (10, 1000, 10**4), "r", most_memory=1.25),
    # Formulas
    Job("kinv(a, b, c, d, method='alternating')", i.symbols, ONE, "f"),
    Job("closed_form(Kinv(a + 2, b, a, b + 1))", i.symbols, ONE, "f"),
    Job("Kinv(a, b, c, d).evalf(50)", i.float_exponents, tens(2, 20), "f"),
    Job(f"{KINV}.latex()", i.half_integers, tens(2, 20), "f"),
    Job("prob_best([Beta(a, b), Beta(c, d), Beta(alpha, beta)])", i.symbols, ONE, "f"),
    Job("MNB(r, Beta(alpha, beta), 'failures').pmf(k)", i.symbols, ONE, "f"),
    Job("MNB(r, Beta(alpha, beta)).moment(n)", i.symbols, (2, 4), "f"),
    Job("d().pmf(k).latex()", i.dense_array_with_rational_shapes, tens(5, 20), "f", answer=2),
    Job("evaluate(alternating, **point)", i.sums_of_n_terms, tens(3, 30), "d 5 q", sympy="by_subs(alternating, point)", plot={"q": "A user's sum of n terms, as a fraction"}),
    Job("evaluate('Sum(x^k / factorial(k), (k, 0, oo))', x=x)", i.sums_of_n_terms, ONE, "d 5 k"),
    Job("evaluate('gamma(a) / gamma(a + b)', a=a, b=b)", i.arrays_of_exponents, tens(10, 1000), "d", scipy="1 / special.poch(a, b)"),
    Job(f"latex({KINV})", i.whole_exponents, tens(10, 1000), "f"),
    Job("latex(d())", i.rational_shapes, ONE, "f"),
    Job("formulas['kinv-alternating'].evaluate(**point)", i.sums_of_n_terms, tens(10, 100), "d q"),
    Job("formulas['mnb-mean'].check()", i.nothing, ONE, "r"),
    Job("check_identity('Sum(binomial(n, k)^2, (k, 0, n))', 'binomial(2*n, n)')", i.nothing, ONE, "r"),
    Job("errata['kinv-prefactor'].compute()", i.nothing, ONE, "r"),
    # The families, which `benchmarks/families.py` times beside their peers
    Job("Gamma(alpha, beta).ppf(0.3) + ChiSquared(alpha).ppf(0.3) + Normal(alpha, beta).ppf(0.3)", i.rational_shapes, ONE, "d 5 k"),
    Job("StudentT(alpha).ppf(0.3) + FisherF(alpha, beta).ppf(0.3)", i.rational_shapes, ONE, "d 5 k"),
    Job("Poisson(n).sf(n) + NegativeBinomial(r, mean=n).sf(n)", i.rational_shapes, tens(10, 10**4), "d 5"),
    Job("Binomial(2 * n, Beta(alpha, beta)).sf(n) + Hypergeometric(4 * n, 2 * n, 2 * n).sf(n)", i.rational_shapes, tens(10, 10**4), "d 5"),
    # The verifier
    Job("reference_table('bnb_sf', 40, cases=targets['bnb_sf'].random_cases(n, seed))", i.random_cases, tens(3, 30), "r"),
    Job("verify(nbinom.pmf, 'nb_pmf', cases=targets['nb_pmf'].random_cases(n, seed))", i.random_cases, tens(3, 30), "r"),
    Job("assert_accurate(math.exp, Target('exp', ['x'], lambda x: Value(x).exp(), points), 1e-15)", i.random_cases, tens(3, 300), "r"),
    # The command
    Job("kinv 2 3 4 5", i.nothing, ONE, "$", start=START),
    Job("--help", i.nothing, ONE, "$", start=START),
    Job("kinv {a} {b} {c} {d} --digits 50", i.float_exponents, (1000,), "$"),
    Job("compare {counts}", i.four_arms_of_n_trials, tens(100, 10**4), "$"),
    Job("mnb -r {r} --beta {alpha} {beta} --at {k}", i.float_shapes, (1000,), "$"),
    Job("dist gamma {alpha} --sf {k} --ppf 0.3", i.float_shapes, (1000,), "$"),
    Job("waiting {csv(table)} --value value --event event", i.censored_waits, tens(100, 10**4), "$"),
    Job("survival {csv(table)} --time time --event event --group group --order '0 < 1'", i.two_groups, tens(40, 10**4), "$", r="survfit(csv(table))"),
    Job("formula kinv-alternating a={a} b={b} c={c} d={d}", i.whole_exponents, (1000,), "$"),
    Job("identity 'Sum(binomial(n, k), (k, 0, n))' 2^n", i.nothing, ONE, "$"),
    Job("errata kinv-prefactor", i.nothing, ONE, "$"),
    Job("table nb_mean --output cases.csv", i.nothing, ONE, "$"),
    Job("verify nb_mean scipy.stats:nbinom.mean", i.nothing, ONE, "$"),
]
# fmt: on
