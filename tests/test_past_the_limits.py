"""Input past a limit is refused at once, by every public function and every subcommand.

Each call runs in a fork of one child process, under caps on memory and on processor time, so that
an abort or a hang fails one test.
"""

import gc
import inspect
import json
import os
import re
import shlex
import subprocess
import sys
from fractions import Fraction
from itertools import count, repeat
from pathlib import Path

import numpy as np
import pytest
import sympy
from click.testing import CliRunner
from sympy.abc import u

import exactstat as xs
from exactstat import MNB, Beta, Discrete, Mixture, PointMass, Value
from exactstat.cli.main import main
from tests.public_calls import UNBUILT

resource = pytest.importorskip("resource", reason="the caps need a POSIX system")

MEMORY, SECONDS = 4 * 10**9, 5
# Past the limits on terms, on the range of a double, and on the digits of an exponent.
HUGE, VAST, ABSURD = 10**20, 10**400, 10**100_000
ENDLESS = range(1, HUGE)


def nested(wrap, depth, core):
    for _ in range(depth):
        core = wrap(core)
    return core


def arms(size):
    return [Beta(k + 1, 2) for k in range(size)]


def chain(size):
    return [(i, i + 1) for i in range(size - 1)]


NAMES = (
    {name: getattr(xs, name) for name in dir(xs)}
    | {
        "d": MNB(3, Beta(2, 3)),
        "geometric": MNB(1, Beta(2, 3)),
        "w": xs.WaitingTimes([1, 2, 2, 5, 9]),
        "prior": xs.RestrictedDirichlet({"a": [1, 1], "b": [1, 1]}, "a < b"),
        "absurd_prior": xs.RestrictedDirichlet({"a": [ABSURD, 1], "b": [1, ABSURD]}, "a < b"),
        "fit": xs.ordered_survival([1, 2, 3, 4], list("abab"), "a < b"),
        "atoms": Discrete({"1/3": 1, "2/3": 1}),
        "mixture": Mixture([(1, Beta(1, 1)), (1, PointMass("1/3"))]),
        "root": Value(2).sqrt(),
        "harmonic": lambda k: Fraction(1, k + 1),
    }
    | {x.__name__: x for x in (count, repeat, Fraction)}
    | {"np": np, "sympy": sympy, "u": u}
)

CALLS = """
limits(terms=HUGE).__enter__()
Value("1e" + "9" * 5000)
Value(2) ** ABSURD
nested(Value.exp, 6, Value(2))
(Value(3) ** 10**12).rational()
(Value(3) ** 10**12) % 7
round(Value("1/3"), 10**12)
format(Value(10) ** 10**12, "f")
root.digits(ABSURD)
root.bounds(HUGE)
root.latex(HUGE)
Values([1, 2]).digits(HUGE)
kinv(ABSURD, ABSURD, ABSURD, ABSURD + 1)
kinv(HUGE, HUGE, HUGE, HUGE, method="positive")
kinv(10**9 + 0.5, 10**9 + 0.25, 10**9 + 0.1, 10**9).digits(100_000)
kinv(np.ones((10**5, 1)), np.ones(10**5), 1, 1)
prob_less(Beta(HUGE, HUGE), Beta(HUGE + 10**9, HUGE + 7)).digits(100_000)
prob_less(Beta(VAST + Fraction(29, 50), VAST + 1), Beta(VAST + Fraction(3, 50), VAST + 1))
prob_best([Beta(VAST, 1), Beta(1, 2), Beta(2, 2)])
prob_best([Beta(1.5, 2), Beta(1, 2.5), Beta(2, 2.2)]).digits(100_000)
prob_best([Beta(10**6, 10**6 + k) for k in range(3)]).rationals()
prob_less(Beta(ABSURD, ABSURD), Beta(ABSURD, ABSURD + 1), margin=Fraction(1, VAST))
prob_less(Beta(1.5, 2), Beta(1, 2.5), margin=0.1).digits(100_000)
prob_less(Beta(10**4, 10**4), Beta(10**4, 10**4), ratio=2).rational()
expected_loss([Beta(VAST, 1), Beta(1, 2), Beta(2, 2)])
prob_ordered([Beta(HUGE, HUGE + k) for k in range(4)], "0 < 1 < 3, 0 < 2 < 3")
prob_ordered(arms(80), [(i, j) for i in range(40) for j in range(40, 80)])
Beta(HUGE, HUGE).cdf(Fraction(1, 2) - Fraction(1, HUGE)).digits(100_000)
Beta(2, 3).moment(ABSURD)
Beta(2, 3).joint_moment(HUGE, HUGE).rational()
PointMass(0.3).moment(ABSURD)
Discrete({"1e-99999999999": 1})
atoms.moment(HUGE).rational()
Mixture([("1e99999999999", atoms)])
mixture.cdf(ENDLESS)
Density((1 + u) ** 100_000)
Density((1 + u + u**2) ** 3000)
Moments(harmonic).joint_moment(1, HUGE)
MNB(1, Moments(harmonic)).isf("1e-30")
check_moments([harmonic(k) for k in range(20_000)])
d.pmf(np.broadcast_to(1, (10**6, 10**6)))
d.cdf(ABSURD)
d.sf(ENDLESS)
d.logpmf(ABSURD)
d.logcdf(ENDLESS)
d.logsf(ABSURD)
d.ppf(1 - Fraction(1, ABSURD))
MNB(3, Beta("1e-9", 3)).ppf(0.5)
MNB(ABSURD, PointMass(0.3), "failures").ppf(0.5)
evaluate("Sum(binomial(2*n, k) / 4^n, (k, n, 2*n))", n=HUGE)
evaluate("Sum(log(k)/k, (k, 1, 10^12))")
evaluate("Sum(rf(2/3, k)^3 / factorial(k)^3, (k, 0, 10^12))")
MNB(ABSURD, PointMass(0.5)).cdf(2 * ABSURD)
MNB(3, PointMass(0.5)).moment(10**5)
MNB(HUGE, Density(2 * u)).mgf("-1e-9")
d.mgf(-ABSURD)
d.rvs((10**5, 10**5))
MNB(VAST, Beta(2, 3)).rvs(3)
MNB(VAST, Beta(2, 3)).plot()
d.sampling_cov(HUGE, HUGE)
geometric.feller_cdf(0.5, ABSURD)
geometric.feller_var(0.5, HUGE)
hellinger(MNB(HUGE, Beta(2, 3)), MNB(HUGE, Beta(2, 4)))
wasserstein(Beta(2, 2), Beta(3, 3)).digits(10_000)
WaitingTimes(ENDLESS)
WaitingTimes([1, ABSURD]).npmle()
WaitingTimes([1, 2, 5], counts=[VAST, 1, 1]).fit_beta()
WaitingTimes([10**9, 2 * 10**9], r=10**9).npmle()
WaitingTimes([HUGE, 2 * HUGE], r=HUGE).mixing_moment(3 * HUGE)
w.mixing_moment_stderr(ENDLESS)
WaitingTimes([1, HUGE]).mixing_moment_interval(2 * HUGE)
WaitingTimes([1, HUGE]).mixing_moment_cov(2 * HUGE, 3 * HUGE)
WaitingTimes([1, HUGE]).mixing_cdf(0.5, HUGE)
WaitingTimes([1, HUGE]).mixing_cdf_stderr(0.5, HUGE)
WaitingTimes.from_survivors(ENDLESS)
WaitingTimes.compare({"a": w, "b": WaitingTimes([VAST])})
WaitingTimes([1, 5], None, count="failures").fit_beta().forecast(10**9)
w.npmle().forecast(VAST)
w.npmle().forecast(range(10**6))
w.fit_beta().plot(until=VAST)
MNB(HUGE, Beta(2, 3)).posterior(2 * HUGE, False)
MNB(0.5, Beta(2, 3), "failures").posterior(HUGE, False)
RestrictedDirichlet({"a": ENDLESS, "b": ENDLESS}, "a < b")
RestrictedDirichlet({k: [1, k + 1] for k in range(40)}, [(0, k) for k in range(1, 40)]).rvs(1)
prior.rvs(HUGE)
prior.update({"a": ENDLESS, "b": ENDLESS})
prior.pdf({"a": ENDLESS, "b": ENDLESS})
absurd_prior.kinv()
absurd_prior.mean("a")
absurd_prior.var("a")
BaseMeasure(1, harmonic).weights(ENDLESS)
pointwise_cdf(ENDLESS, [1], 1)
pointwise_cdf([VAST], [1], 1)
ordered_survival(ENDLESS, ENDLESS, "1 < 2")
ordered_survival([1, 2], ["a", "b"], "a < b", counts=[HUGE, 1])
ordered_survival([1, 2], ["a", "b"], "a < b", cuts=ENDLESS)
ordered_survival([1, 2], ["a", "b"], "a < b", cuts=[1, 2], prior=ABSURD).bayes_factor()
ordered_survival([1, 2], ["a", "b"], "a < b", prior=ABSURD).median("a")
ordered_survival([1, 2], ["a", "b"], "a < b", prior=VAST).interval("a", 1, kind="credible")
fit.survival("a", ENDLESS)
fit.std("a", ENDLESS)
fit.kaplan_meier("a", ENDLESS)
fit.mle("a", ENDLESS)
list(fit.rows(ENDLESS))
ordered_survival([1, 2], entry=ENDLESS)
fit.interval("a", ENDLESS)
fit.median("a", ABSURD)
fit.restricted_mean("a", ABSURD)
fit.difference("a", "b", ABSURD)
fit.hazard_ratio("a", "b", ABSURD)
fit.contrasts(ABSURD)
evaluate("9^9^9^9^9")
evaluate("(" * 4000 + "1" + ")" * 4000)
evaluate("1 + " * 10**6 + "1")
evaluate("Sum(1 / (k^2 + n^2), (k, 0, n))", n=HUGE)
evaluate("Sum(1 / (k^2 + n^2), (k, 0, oo))", n=HUGE)
evaluate("zeta(-n, 1/3)", n=HUGE)
evaluate("zeta(1/2 - n, 1/3)", n=HUGE)
evaluate("sin(exp(n))", n=HUGE)
evaluate("hyp2f1(n, n, 1/3, -5)", n=HUGE)
evaluate("hyper([n, n, n + 1/3], [7/5, 3*n], 1)", n=HUGE)
evaluate("Integral((1 + u^2)^n, (u, 0, 1))", n=HUGE)
evaluate("Integral((u*(1 + u)*(2 + u))^n, (u, 0, 1))", n=HUGE)
evaluate("factorial(n)", n=ABSURD)
evaluate(Kinv(u, u, u, u + 1), u=ABSURD)
evaluate(closed_form(Kinv(u, u, u, u + 1)), u=ABSURD)
evaluate(Kinv(u, u / 2, u, u + 1), u=ABSURD)
check_identity("9^9^9^9^9", 1)
latex(root, digits=HUGE)
latex(nested(lambda x: (x + 1).sqrt(), 2000, root))
d.pmf(count())
d.pmf([[1] * 10**5] * 10**5)
d.pmf(nested(lambda x: [x], 5000, 3))
d.pmf(range(10**6)).digits(100_000)
d.rvs((1,) * 100)
d.rvs((0, HUGE))
Values(ENDLESS)
check_moments(ENDLESS)
Moments(ENDLESS)
Mixture(repeat((1, atoms)))
w.mixing_moment_interval(ENDLESS)
w.mixing_moment_interval(3, 1 - Fraction(1, VAST))
MNB(2, Discrete({Fraction(1, k): 1 for k in range(2, 3000)})).pmf(range(10**6)).floats()
Density((2 - u ** sympy.Rational(1, 10**9)) * sympy.Rational(10**9 + 1, 10**9 + 2))
nested(lambda x: Mixture([(1, x), (1, Beta(2, 3))]), 3000, atoms).moment(1)
nested(lambda x: (x + 1).sqrt() + (x + 2).log(), 30, root).latex()
root.bounds_to(HUGE)
format(root, "." + "9" * 5000 + "f")
verify(max, "kinv", cases=ENDLESS)
Target("one", ["x"], Value, [("1e99999999999",)]).cases()
assert_accurate(max, "kinv", rtol="1e-99999999999")
reference_table("kinv", digits=HUGE)
reference_table("kinv", cases=ENDLESS)
command("mnb --p 0.5 --at 1..9000000 --digits 100000")
command("formula 9^9^9^9^9")
command("formula kinv-alternating a=1 b=1e30 c=1 d=1")
command("identity 9^9^9^9^9 1")
command("errata --digits 99999999999")
command("table kinv --digits 99999999999")
command("verify kinv builtins:max --rtol 1e-99999999999")
prob_ordered(arms(5000), chain(5000))
prob_ordered(arms(2), "0 < 1" + " " * 200_000 + "x")
prob_ordered(arms(2), "x" * 10**6)
prob_best(arms(30_000))
expected_loss(arms(2000))
RestrictedDirichlet({k: [1, k + 1] for k in range(3000)}, chain(3000)).mean(0)
ordered_survival(range(1, 3001), range(3000), chain(3000)).survival(0, 1)
ordered_survival([1, 2], [0, 1], "0 < 1", cuts=range(1, 3000)).interval(0, 2999, kind="credible")
prob_best(repeat(Beta(1, 1)))
verify(max, "kinv", cases=[(ABSURD,) * 4])
command("table kinv --random 99999999999")
command("verify kinv builtins:max --random 99999999999")
command("kinv 1e99999999999 1 1 1")
command("kinv 1e9 1e9 1e9 1e9 --fraction")
command("kinv 1 1 1 1 --digits 99999999999")
command("compare 1e30/1e31 1/2 1/3")
command("mnb --p 0.5 --at 1..1e30")
command("mnb --p 1e-99999 --quantile 0.5")
command("waiting -", "y", "1", "1e99999999999")
command("waiting -", "y", "1" * 4 * 10**7)
command("survival - --time t --group g --order a<b", "t,g", "1,a", "1e400,b")
command("survival - --time t --group g --order a<b --count n", "t,g,n", "1,a,1e400", "2,b,1")
Gamma(ABSURD).cdf(ABSURD)
Gamma(ABSURD, 3).ppf(0.3)
ChiSquared(HUGE).sf(HUGE + 1).digits(100_000)
Normal().sf(ABSURD)
Normal().moment(HUGE)
StudentT(Fraction(1, ABSURD)).ppf(0.9)
FisherF(ABSURD, ABSURD + 1).ppf(0.3)
Binomial(ABSURD, 0.3).ppf(0.3)
Binomial(HUGE, Moments(harmonic)).cdf(10**9)
Binomial(10, 0.3).moment(HUGE)
NegativeBinomial(3, logit=ABSURD).pmf(1)
Poisson(ABSURD).ppf(0.3)
Poisson(ENDLESS)
Hypergeometric(9 * ABSURD, 3 * ABSURD, 3 * ABSURD).sf(ABSURD + 1)
Gamma(np.ones((10**5, 1)), np.ones(10**5))
Gamma([1, 2]).rvs((HUGE, 2))
(Values([1, 2]) * ENDLESS).sum()
command("dist poisson 1e30 --cdf 1e30 --digits 100000")
""".strip().splitlines()


def command(line, *rows):
    result = CliRunner().invoke(main, shlex.split(line), "\n".join(rows), catch_exceptions=False)
    if result.exit_code == 2 and "Usage:" not in result.output:
        raise xs.TooLarge(result.output)
    return result.output


def attempt(call):
    """What comes of a call. A lazy result is asked for its digits."""
    try:
        result = eval(call, globals() | NAMES)
        if isinstance(result, (xs.Value, xs.Values)):
            result = result.digits(10)
        return f"gave {result!r:.300}"
    except (xs.TooLarge, xs.DomainError) as error:
        return "refused" if len(str(error)) < 500 else "refused at too great a length"
    except Exception as error:
        return f"raised {error!r:.300}"


def attempt_under_caps(call):
    reader, writer = os.pipe()
    if not (pid := os.fork()):
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        try:
            os.write(writer, attempt(call).encode())
        finally:
            os._exit(0)
    os.close(writer)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with open(reader, encoding="utf-8") as pipe:
        return f"aborted or ran out of time, with the status {status}" if status else pipe.read()


def test_every_call_is_refused_at_once():
    child = subprocess.run(
        [sys.executable, "-m", "tests.test_past_the_limits"],
        capture_output=True,
        cwd=Path(__file__).parent.parent,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        timeout=600,
    )
    assert child.returncode == 0, child.stderr.decode()
    outcomes = zip(CALLS, json.loads(child.stdout), strict=True)
    wrong = [f"{call}: {outcome}" for call, outcome in outcomes if outcome != "refused"]
    assert not wrong, "\n".join(wrong)


def test_no_public_function_or_subcommand_is_left_out():
    text = "\n".join(CALLS)
    called = set(re.findall(r"(\w+)\(", text))
    public = {name: getattr(xs, name) for name in dir(xs)}
    functions = {
        name
        for name, x in public.items()
        if callable(x) and not (inspect.isclass(x) and issubclass(x, (Exception, tuple)))
    }
    assert functions - called - UNBUILT == {"first_case"}  # which takes no number
    # A method with no argument has no input but its object's.
    classes = MNB, xs.WaitingTimes, xs.RestrictedDirichlet, type(NAMES["fit"])
    methods = {
        name
        for kind in classes
        for name, x in inspect.getmembers(kind, inspect.isfunction)
        if name[0] != "_" and len(inspect.signature(x).parameters) > 1
    }
    assert methods - called == {"to_pandas"}  # which is `rows` in a frame
    assert set(re.findall(r'command\("([\w-]+)', text)) == set(main.commands)


if __name__ == "__main__":
    # Keeps each fork from copying the whole heap when it collects garbage.
    gc.freeze()
    json.dump(list(map(attempt_under_caps, CALLS)), sys.stdout)
