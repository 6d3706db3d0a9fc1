"""One or more calls of every public function, for the rules that must hold for all of them.

N(x) marks a number and A(xs) an array of numbers, so that a test can put something else there.
"""

import inspect
import re
from fractions import Fraction
from functools import cache

import numpy as np
import sympy

import exactstat as xs

TINY = 1e-310
# Classes that users receive or derive from, and never call.
UNBUILT = {
    *("BetaFit", "Distribution", "Erratum", "Formula", "MixingLaw", "NPMLE", "ReferenceTable"),
    *("Report", "SurvivalFit"),
    *("Case", "Cause", "ChiSquaredTest", "Comparison", "Contrast", "Estimate", "Evidence", "Fit"),
    *("Forecast", "GoodnessOfFit", "LawArray", "MomentCheck", "Result", "Row", "StandardErrors"),
    "Witness",
}
CALLS = """
Value(N(TINY)).sqrt()
Value(2).sqrt() * N(TINY) + N(0.1)
Value(1) / 3 < N(1 / 3)
Value(2).sqrt().digits(N(30)), Value(2).sqrt().bounds(N(5)), Value(TINY).latex(N(5))
format(Value(TINY) / 3, ".5e"), float(Value(TINY) / 3), str(Value(TINY).sqrt().expr)
Values(A([TINY, 0.1])).digits(N(20))
limits(digits=N(50)).gen.__next__()
kinv(N(TINY), N(0.1), A([1, 2]), N(0.3))
prob_less(Beta(N(TINY), N(2)), Beta(N(0.3), N(4)))
prob_best([Beta(N(40.5), 60), Beta(50.2, 50), Beta(900.1, 100)])
prob_less(Beta(N(2.5), 3), Beta(3.3, 2), margin=N(0.1), ratio=N(0.7))
expected_loss([Beta(N(40.5), 60), Beta(50.2, 50), Beta(45.1, 50)])
prob_ordered([Beta(N(1.5), 200), Beta(200.1, 2), Beta(30, 30.3)], "1 < 2 < 0")
Beta(0.5, 3.3).cdf(N(TINY))
Beta(0.5, 3.3).cdf(A([TINY, *np.arange(1, 100) / 100]))
Beta(1, 1).cdf(N(THIRD_IN_FLOAT32))
Beta(2, 3).moment(A([TINY, 0.1])), Beta(2, 3).joint_moment(N(0.1), A([TINY, 2]))
PointMass(N(TINY)).moment(N(1))
Discrete([(N(TINY), N(0.1)), (0.9, TINY)]).cdf(A([0, TINY, 0.9]))
Mixture([(N(TINY), Beta(1, 2)), (1, PointMass(0))]).moment(1)
Density(N(1)).cdf(0.1)
Moments(A([1, 1, 1]), finite_above=N(-1)).moment(2), check_moments(A([1, 1, 1]))
MNB(N(3), PointMass(0.3)).pmf(A(np.arange(3, 2200, 1))).floats()
d.cdf(A([1, 5])), d.sf(N(10**9)), d.logpmf(N(4)), d.logcdf(A(np.arange(3, 400))), d.logsf(N(9))
d.ppf(A([TINY, *np.arange(1, 20) / 20])), MNB(2, PointMass(0.3)).isf(N(TINY))
d.mgf(N(-0.1)), d.moment(N(1)), d.mean(), d.var(), d.std(), d.skewness(), d.kurtosis()
MNB(1e-290, Beta(1e-3, 2), "failures").rvs(N(9), 1), d.rvs(A([2, 3]), 1)
d.plot().dataLim.get_points()
d.sampling_cov(N(3), A([3, 4]))
geometric.feller_cdf(N(0.3), N(10)), geometric.feller_var(A([0.3, 0.5]), N(10))
hellinger(geometric, MNB(1, PointMass(0.3))), wasserstein(Beta(2.5, 2), Beta(300, 300.1))
WaitingTimes(A([1, 2, 9]), N(1), A([3, 2, 1]), A([1, 1, 0])).mixing_moment(A([1, 2]))
w.mixing_moment_stderr(N(2)), w.mixing_moment_cov(N(1), A([1, 2]))
w.mixing_moment_interval(N(2), N(0.9))
w.mixing_cdf(N(0.3), N(4)), w.mixing_cdf_stderr(A([0.3, 0.7]), N(4))
w.npmle(N(1e-6)).loglik, w.fit_beta().loglik
d.posterior(N(5)), d.posterior(N(9), False).moment(1)
WaitingTimes.from_survivors(A([90, 50, 35, 28]), N(1)).fit_beta().goodness_of_fit()
w.fit_beta().forecast(A([3, 9000]), N(0.9)), w.npmle().forecast(N(5)), w.fit_beta().cov
WaitingTimes([0, 1, 9], N(0.7), count="failures").fit_beta().forecast(N(20))
WaitingTimes.compare({"a": w, "b": WaitingTimes(A([2, 3, 9]))}).likelihood_ratio
RestrictedDirichlet({"a": A([TINY, 1]), "b": [1, N(0.1)]}, "a < b", {"a": A([1]), "b": [0]}).kinv()
prior.update({"a": A([TINY, 2]), "b": [1, 2]}, {"a": A([1]), "b": [0]}).mean("a")
prior.var("a"), prior.cdf("b"), prior.pdf({"a": A([0.7]), "b": [N(TINY)]}), prior.rvs(N(3), 1)
BaseMeasure(N(0.1), lambda t: t / (1 + t)).weights(A([TINY, 1]))
pointwise_cdf(A([TINY, 2]), A([1, 3]), N(TINY / 2), ((N(0.1), 1), (1, 1)))
ordered_survival(A([TINY, 0.1, 2]), [*"aab"], "a < b", A([1, 0, 1]), A([3, 2, 1])).summary()
ordered_survival([1, 2, 3], entry=A([0, TINY, 0.1]), after=N(TINY)).to_pandas(A([2])).to_dict()
ordered_survival([1, 2], [*"ab"], "a < b", cuts=A([0.1, 2]), prior=N(0.1)).bayes_factor()
ordered_survival(np.array([THIRD_IN_FLOAT32] * 2)).cuts
fit.survival("a", A([TINY, 0.7])), fit.std("b", N(0.7)), fit.kaplan_meier("a", N(2))
fit.mle("a", A([0.7, 2])), list(fit.rows(A([0.7, 2]), N(0.9))), fit.evidence()
fit.interval("a", N(0.7), N(0.9)), fit.interval("a", A([0.7, 2]), kind="credible")
fit.median("a", N(0.9)), fit.restricted_mean("b", N(0.7), N(0.9)), fit.contrasts(N(0.7), N(0.9))
fit.difference("a", "b", N(0.7), N(0.9)), fit.hazard_ratio("a", "b", N(0.9))
fit.plot(level=N(0.9)).dataLim.get_points()
evaluate("gamma(x) * y^x", x=A([TINY, *np.arange(1, 50) / 7]), y=N(0.1))
evaluate("Sum(X[k], (k, 0, 1))", X=A([TINY, 0.1])), evaluate(N(TINY))
Kinv(sympy.Rational(1, 3), 1, 2, 3).evalf(30), first_case(d.pmf(sympy.Symbol("y")))
closed_form(N(TINY)), closed_form("Sum(k, (k, 0, n))")
check_identity(N(TINY), N(0.1)).values
latex(N(TINY), N(5)), latex([1, N(0.1)])
formulas["kinv-alternating"].evaluate(a=N(0.1), b=N(2), c=TINY, d=1)
reference_table("nb_pmf", N(20), cases=[(N(1), N(0.1), TINY)]).rows
verify(lambda r, p: r * (1 - p) / p, "nb_mean", N(1e-9), cases=[(N(1), 0.5)], budget=N(0)).passed
assert_accurate(lambda r, p: r * (1 - p) / p, "nb_mean", cases=[(N(1), 0.5)]).passed
Target("double", ["x"], lambda x: 2 * Value(x), cases=[(N(TINY),)]).reference(N(TINY))
Gamma(N(0.3), N(TINY)).ppf(N(0.3)), ChiSquared(N(2.5)).sf(A([TINY, *np.arange(1, 100) / 3]))
Normal(N(TINY), N(0.1)).logcdf(N(0.3)), StudentT(N(2.5)).isf(N(0.1))
Binomial(N(900), N(0.3)).cdf(A(np.arange(0, 200))), Hypergeometric(N(9), N(4), N(5)).sf(N(2))
NegativeBinomial(N(2.5), N(0.3)).pmf(2), NegativeBinomial(2, mean=N(TINY)).var()
FisherF(N(3), N(0.1)).pdf(N(0.3)), Poisson(N(0.1)).ppf(N(0.99))
NegativeBinomial(2, logit=N(0.1)).sf(3), Gamma(A([TINY, 2]), 1).logpdf(A([0.1, 3])).sum()
""".strip().splitlines()

NAMES = {name: getattr(xs, name) for name in dir(xs)} | {
    "d": xs.MNB(3, xs.Beta(4.5, 3)),
    "geometric": xs.MNB(1, xs.Beta(2, 3)),
    "w": xs.WaitingTimes([1, 1, 1, 2, 2, 5, 9, 3000]),
    "prior": xs.RestrictedDirichlet({"a": [1, 1], "b": [1, 1]}, "a < b"),
    "fit": xs.ordered_survival(np.arange(1, 201) / 70, [*"aabab"] * 40, "a < b", [1, 1, 1, 0] * 50),
    "TINY": TINY,
    "THIRD_IN_FLOAT32": np.float32(1 / 3),
    "Fraction": Fraction,
    "np": np,
    "sympy": sympy,
}


@cache
def _compiled(call):
    """Once, since Python reads a literal in the rounding mode of the moment."""
    return compile(call, "<call>", "eval")


def run(call, number=lambda x: x, array=lambda x: x):
    return eval(_compiled(call), NAMES | {"N": number, "A": array})


def public_names():
    """The functions that users call, and the methods of the objects among NAMES."""
    functions = {
        name
        for name in dir(xs)
        if callable(x := getattr(xs, name))
        and not (inspect.isclass(x) and issubclass(x, (Exception, tuple)))
    }
    objects = [x for x in NAMES.values() if type(x).__module__.startswith("exactstat")]
    methods = {
        name
        for x in objects
        if isinstance(x, xs.arith.storage.Stored)
        for name, _ in inspect.getmembers(type(x), inspect.isfunction)
        if name[0] != "_"
    }
    return functions | methods


def called_names():
    return set(re.findall(r"(\w+)\(", "\n".join(CALLS)))
