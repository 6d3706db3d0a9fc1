import math
import pickle
import subprocess
import sys
from fractions import Fraction
from hashlib import sha256

import numpy as np
import pandas as pd
import pytest

import exactstat as xs
from exactstat.arith.limits import at_most
from exactstat.verification.running import judge
from exactstat.verification.target import listed
from tests.conftest import ROOT
from tests.verification import implementations as right

RELEASED = (ROOT / "tests" / "stored" / "verifier-cases.txt").read_text().splitlines()
RELEASED_COUNTS = {name: int(count) for name, count, _ in map(str.split, RELEASED)}
# The targets whose cases were chosen by hand. test_derived.py has the others.
HAND_MADE = [*[line.split()[0] for line in RELEASED], "nb_std", "bnb_std"]


@pytest.mark.parametrize(
    ("name", "arguments", "truth"),
    [
        ("prob_less", (41, 99961, 51, 99951), "0.8528201322890910172887006"),
        ("kinv", (30.5,) * 4, "2.363396009015267499681233e-39"),
        ("kinv", (599,) * 4, "3.533621107407225939009529e-725"),
        ("bnb_sf", (300, 3, 25, 2), "33/78345652690553867789645579743931104"),
        ("bnb_logsf", (100_000, 1, 5, 1), "-52.777335577569242767184"),
        ("bnb_pmf", (2, 3, 1e15, 1e15), "0.1874999999999998125"),
        ("bnb_pmf", (5, 5_000_000, 5, 20), "1.152094486521796693280272e-107"),
        ("bnb_pmf", (59, 1, 1, 1), "1/3660"),
        ("bnb_pmf", (1, 2.5, 3, 2), "32/143"),
        ("bnb_ppf", (127 / 128, 1, 1, 1), "126"),
        ("bnb_mean", (1, 1.5, 1), "2"),
        ("bnb_mean", (1, 1, 1), "inf"),
        ("bnb_var", (1, 2, 1), "inf"),
        ("bnb_var", (1, 4, 6), "12"),
        ("nb_pmf", (0, 2.5, 1.0), "1"),
        ("nb_mean", (3, 0.25), "9"),
        ("prob_less", (1, 2, 5, 7), "25/39"),
    ],
)
def test_known_hard_cases_are_among_the_defaults(name, arguments, truth):
    assert arguments in [case.arguments for case in xs.targets[name].cases()]
    assert xs.targets[name].reference(*arguments).digits(19) == xs.Value(truth).digits(19)


@pytest.mark.parametrize("name", HAND_MADE)
def test_the_two_routes_agree_and_loops_stay_short(name):
    target = xs.targets[name]
    cases, unconfirmed = target.cases(), []
    released = set(cases[: RELEASED_COUNTS.get(name, 40)])
    assert len({case.id for case in cases}) == len(cases) >= 40
    for case in [*cases, *target.random_cases(12, seed=5)]:
        first = [x.digits(22) for x in listed(target.reference(*case.arguments))]
        try:
            with at_most(**judge._SECOND_ROUTE):
                routes = target._second_routes(case.arguments)
                for second in routes.values():
                    for x, text in zip(listed(second), first, strict=True):
                        assert judge._agrees(x, text, 22), case
        except (xs.TooLarge, xs.Undecided):
            routes = {}
        unconfirmed += [case] * (not routes)
    # A second route is given up where it is dear, as it is at some corners and at k = 100,000.
    kinds = [x.kind for x in unconfirmed if x in released and x.arguments[0] != 100_000]
    assert set(kinds) <= {"edge", "on-a-step"} and len(kinds) <= 5, kinds
    assert len(unconfirmed) <= len(cases) * 0.27
    if "pmf" not in name:
        assert sum((target._count(case.arguments) or 0) > 2000 for case in cases) <= 1


@pytest.mark.parametrize(
    "name",
    ["prob_less", "prob_best", *[f"{x}_{y}" for x in ("nb", "bnb") for y in ("pmf", "cdf", "sf")]],
)
def test_probabilities_cover_the_range_of_each_format(name):
    target = xs.targets[name]
    truths = [float(listed(target.reference(*x.arguments))[0]) for x in target.cases()]
    exponents = [-math.log10(x) for x in truths if x]
    for low, high in (
        *[(n, n + 35) for n in range(0, 290, 5)],
        (33, 38),
        (38, 45),
        (300, 307.6),
        (308, 323),
    ):
        assert any(low < x < high for x in exponents), (low, high)


def test_the_default_cases_never_change():
    """Users' result files are joined on these ids, each of which comes from its arguments."""
    for name, count, digest in map(str.split, RELEASED):
        ids = " ".join(case.id for case in xs.targets[name].cases()[: int(count)])
        assert sha256(ids.encode()).hexdigest()[:16] == digest, name


def test_the_reference_is_at_the_double_and_not_at_its_decimal():
    assert xs.targets["nb_mean"].reference(1, 0.1) == 1 / Fraction(0.1) - 1 != 9
    # The double 0.9 is just above 9/10, which is the cdf at 8.
    assert xs.targets["bnb_ppf"].reference(0.9, 1, 1, 1) == 9
    with pytest.raises(xs.DomainError, match="on a step"):
        xs.targets["mixing_cdf"].reference([1, 2], 0.3, 10)


def test_restrictions():
    target = xs.targets["bnb_sf"]
    everything = target.cases()
    for options, holds in [
        ({"max_k": 10}, lambda k, r, a, b: k <= 10),
        ({"where": lambda alpha: alpha > 5}, lambda k, r, a, b: a > 5),
        ({"where": lambda n, size, a, b: a > b}, lambda k, r, a, b: a > b),
        ({"where": lambda k, **rest: k > rest["r"]}, lambda k, r, a, b: k > r),
        ({"integers": ["r"]}, lambda k, r, a, b: r % 1 == 0),
        ({"integers": True}, lambda *xs: all(x % 1 == 0 for x in xs)),
    ]:
        kept = target.cases(**options)
        assert kept == [x for x in everything if holds(*x.arguments)] != everything
    assert {type(x) for case in target.cases(integers=True) for x in case.arguments} == {int}
    assert max(right.ppf(*x.arguments) for x in xs.targets["nb_ppf"].cases(max_k=9)) <= 9


def test_float32_cases_hold_float32_numbers():
    cases = xs.targets["nb_pmf"].cases(dtype=np.float32)
    assert all(float(np.float32(x)) == x for case in cases for x in case.arguments)
    assert 100 < len(cases) < len(xs.targets["nb_pmf"].cases())


def test_cases_of_ones_own_come_in_many_forms():
    forms = [
        [(3, 0.25)],
        [{"p": 0.25, "r": np.int64(3)}],
        iter([[3, Fraction(1, 4)]]),
        pd.DataFrame({"r": [3], "p": [0.25]}),
    ]
    for cases in forms:
        (result,) = xs.verify(right.mean, "nb_mean", cases=cases).results
        assert repr(result.arguments) == "(3, 0.25)" and result.answer == 9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "nb_maen"}, "did you mean nb_mean"),
        ({"function": 3}, "must be a function"),
        ({"rtol": 1}, "rtol = 1"),
        ({"rtol": math.nan}, "rtol = nan"),
        ({"rtol": 1e-3, "ulps": 4}, "together"),
        ({"dtype": "float16"}, "dtype"),
        ({"cases": [(1, 2, 3)]}, r"cases\[0\].*must give r, p"),
        ({"cases": [(1, 0.5), (1, math.nan)]}, r"p of cases\[1\]"),
        ({"cases": [([1], 0.5)]}, "must be one number"),
        ({"cases": [{"id": "=1+1", "r": 1, "p": 0.5}]}, "id of cases"),
        ({"cases": "file.csv"}, "cases = "),
        ({"where": lambda x: True}, "some of r, p"),
        ({"integers": ["k"]}, "some of r, p"),
        ({"max_k": 5}, "with a k"),
        ({"executor": 4}, "Executor"),
        ({"budget": -1}, "budget"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(xs.DomainError, match=message):
        xs.verify(**{"function": right.mean, "target": "nb_mean", **options})


def test_a_rounded_reference_is_refused():
    with pytest.raises(TypeError, match="may be rounded"):
        xs.verify(math.exp, xs.Target("exp", ["x"], math.exp, [0.5]))


def test_a_fresh_process_finds_the_names_and_imports_neither_sympy_nor_scipy():
    own = xs.Target("half", ["x"], abs, [0.5])
    for thing in xs.targets["kinv"], [own, xs.verify(abs, own), xs.reference_table(own)]:
        script = """if True:
            import pickle, sys, exactstat as xs, exactstat.cli.main
            assert "exactstat.verification" not in sys.modules
            print(repr(pickle.loads(sys.stdin.buffer.read())))
            for name in "kinv", "bnb_sf", "prob_best", "pointwise_cdf", "mixing_cdf":
                few = xs.targets[name].cases()[:5]
                xs.verify(lambda *_: 0.5, name, cases=few, budget=5).to_html()
            assert not {"sympy", "scipy"} & set(sys.modules)
        """
        output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(thing))
        assert output.decode().strip() == repr(thing)


@pytest.mark.parametrize(
    "changes",
    [{"id": "a,b"}, {"kind": 1}, *[{"arguments": x} for x in [(1,), (1, math.nan), (1, (0.5,))]]],
)
def test_a_case_that_was_drawn_and_then_spoilt_is_still_refused(changes):
    (case,) = xs.targets["nb_mean"].random_cases(1)
    with pytest.raises(xs.DomainError, match=r"cases\[1\]"):
        xs.reference_table("nb_mean", cases=[case, case._replace(**changes)])
