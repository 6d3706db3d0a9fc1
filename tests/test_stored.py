"""What an earlier release stored opens, whole. The files in tests/stored are never rewritten."""

import math
import pickle
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
import sympy
from sympy.abc import u

import exactstat as xs
from exactstat.arith import storage

STORED = Path(__file__).parent / "stored"
UPPER_HALF = sympy.Piecewise((2, u > sympy.S.Half), (0, True))


def things():
    """Between them, these hold every tag that a pickle can, but for those of the verifier."""
    real = xs.kinv("3/2", "5/2", "1/2", "13/4")
    sample = xs.WaitingTimes([1, 2, 5, 9], counts=[9, 3, 2, 4], events=[1, 1, 1, 0])
    law = xs.Mixture([(1, xs.Beta(2, "1/3")), (2, xs.Discrete({0: 1, "1/4": 2}))])
    arms = [xs.Beta("1/3", "7/2"), xs.Beta("5/4", "2/3"), xs.Beta("9/5", "3/7")]
    return {
        "best": xs.prob_best(arms),
        "ordered": xs.prob_ordered(arms, "0 < 1 < 2"),
        "dirichlet": xs.RestrictedDirichlet({"a": [1, "1/2"], "b": [2, 3]}, "a < b"),
        "measure": xs.BaseMeasure(2, math.tanh),
        "survival": xs.ordered_survival(
            [1, 2.5, 3, 4], list("aabb"), "a < b", events=[1, 0, 1, 1], cuts=[3, 4]
        ),
        "fraction": xs.kinv(2, 3, 4, 5),
        "infinity": xs.Value(math.inf),
        "arithmetic": (real.log() * sympy.pi + 30).sqrt() ** real * real.exp() / 7,
        "gamma": xs.Value(sympy.gamma(sympy.pi)) * xs.Beta("1/3", "1/5").moment("1/7"),
        "routes": xs.Values(
            [xs.kinv(0.5, 2, 0.25, 1, method) for method in ("alternating", "series")]
        ),
        "series": xs.Value(sympy.hyper([1, 2], [5], sympy.S.Half)),
        "incomplete": xs.Beta("1/3", "7/2").cdf(0.4),
        "mgf": xs.MNB(2, xs.Beta("1/3", 2)).mgf(-1) + xs.MNB(1, xs.Density(UPPER_HALF)).mgf(-3),
        "table": xs.MNB(2, xs.Beta(1, 2)).pmf([[2, 3], [4, 5]]),
        "distribution": xs.MNB("5/2", law, "failures"),
        "laws": [xs.PointMass(0.1), xs.Moments([1, "1/2"], -1), xs.Density(UPPER_HALF)],
        "check": xs.check_moments([1, "1/2", "1/5"]),
        "sample": sample,
        "npmle": sample.npmle(),
        "beta": sample.fit_beta(),
        "loglik": xs.WaitingTimes([1, 1, 9], events=[1, 1, 0]).npmle().loglik,
        "distances": xs.Values(
            [
                xs.hellinger(xs.MNB(1, xs.Beta(2, 3)), xs.MNB(1, xs.PointMass("1/3"))),
                xs.wasserstein(xs.Beta(2, 3), xs.Beta("1/2", "1/3")),
            ]
        ),
    }


def assert_same(old, new):
    assert type(old) is type(new)
    if isinstance(new, (xs.Value, xs.Values)):
        assert old.digits(12) == new.digits(12)
    elif hasattr(new, "loglik"):
        assert float(old.loglik) == pytest.approx(float(new.loglik)) and old._data == new._data
    elif hasattr(new, "bayes_factor"):
        assert old.to_pandas().equals(new.to_pandas())
    elif isinstance(new, xs.RestrictedDirichlet):
        assert old.mean("a") == new.mean("a")
    elif isinstance(new, xs.BaseMeasure):
        assert old.weights([1, 2]) == new.weights([1, 2])
    elif hasattr(new, "_tally"):
        assert (old._tally, old.r) == (new._tally, new.r)
    elif hasattr(new, "witness"):
        assert old.witness == new.witness
    else:
        assert old == new


def test_format_1_opens():
    stored = pickle.loads((STORED / "format-1.pickle").read_bytes())
    fresh = things()
    assert stored["fraction"].rational() == Fraction(157, 21621600)
    for name, old in stored.items():
        assert_same(old, fresh[name])


def test_a_pickle_names_no_class_of_ours():
    data = pickle.dumps(things(), protocol=2).decode("latin-1")
    modules = {
        line.rpartition("cexactstat")[2] for line in data.splitlines() if "cexactstat" in line
    }
    assert modules == {".arith.storage"}


def test_a_later_format_is_refused_clearly(monkeypatch):
    monkeypatch.setattr(storage, "FORMAT", 2)
    data = pickle.dumps(xs.Beta(1, 2))
    monkeypatch.undo()
    with pytest.raises(xs.ExactStatError, match="newer exactstat"):
        pickle.loads(data)


def test_the_parts_of_results_open_in_a_process_that_has_imported_nothing():
    path = STORED / "parts-1.pickle"
    script = f"import pickle; pickle.load(open({str(path)!r}, 'rb'))"
    subprocess.run([sys.executable, "-c", script], check=True)
    parts = pickle.loads(path.read_bytes())
    # E[(1/2 - u)²] = 1/4 - 1/2 + 1/5
    assert parts["moments"] == ([Fraction(1, 4), -1, 1], Fraction(-1, 20))
    assert str(parts["witness"]) == str(xs.errata[parts["erratum"]].witness)
    assert isinstance(parts["error"], xs.DomainError)
    assert "\\" in parts["derivation"]
    assert [type(x).__name__ for x in parts["comparisons"]] == ["Comparison"] * 2
