"""The caller's process cannot change a digit."""

import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest
import scipy.special

import exactstat as xs
from exactstat.arith import environment
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import FloatingPointModeError
from tests.float_modes import MODES
from tests.public_calls import CALLS, run


@pytest.mark.parametrize("mode", MODES)
def test_the_mode_is_set_aside_and_comes_back(float_modes, mode):
    @default_environment()
    def fails():
        raise KeyError(float_modes.get(), np.geterr()["under"])

    with float_modes(mode), np.errstate(all="raise"):
        before = float_modes.get()
        with pytest.raises(KeyError) as inside:
            fails()
        after = float_modes.get(), np.geterr()["under"]
    assert before != 0
    assert inside.value.args == (0, "ignore")
    assert after == (before, "raise")


@pytest.mark.parametrize(("mode", "words"), [("fast-math", "-ffast-math"), ("upward", "rounding")])
def test_a_platform_that_cannot_change_the_mode_names_it(float_modes, monkeypatch, mode, words):
    monkeypatch.setattr(sys, "platform", "sunos5")
    with float_modes(mode), pytest.raises(FloatingPointModeError, match=words):
        environment.default_environment()(float)(1)


def settled(result):
    """A result as plain data, with each lazy part worked out and each double as its bytes."""
    if isinstance(result, (xs.Value, xs.Values)):
        doubles = result.floats() if isinstance(result, xs.Values) else float(result)
        return result.digits(20), settled(doubles)
    if isinstance(result, dict):
        return settled(list(result.items()))
    if isinstance(result, (tuple, list)):
        return list(map(settled, result))
    if isinstance(result, (float, np.ndarray)) and np.asarray(result).dtype != object:
        return np.asarray(result).tobytes()
    return result.tolist() if isinstance(result, np.ndarray) else result


@pytest.mark.parametrize("call", [call for call in CALLS if "r * (1 - p)" not in call])
def test_no_setting_changes_any_result(float_modes, call):
    """The verifier's own tests cover it: there the code under test keeps its mode."""

    def outcome(setting):
        # The test's own arithmetic, such as TINY / 2, must not be done in the mode.
        numbers = []
        run(call, *[lambda x: numbers.append(x) or x] * 2)
        given = iter(numbers)
        with setting:
            return settled(run(call, *[lambda _: next(given)] * 2))

    expected = repr(outcome(nullcontext()))
    settings = {mode: float_modes(mode) for mode in ("fast-math", "upward", "toward-zero")}
    settings |= {"seterr": np.errstate(all="raise"), "legacy": np.printoptions(legacy="1.13")}
    settings |= {"precision": np.printoptions(precision=2, floatmode="fixed")}
    assert [name for name, setting in settings.items() if repr(outcome(setting)) != expected] == []


def test_a_subnormal_is_read_under_flush_to_zero(float_modes):
    with float_modes("fast-math"):
        digits = xs.Beta(0.5, 3.3).cdf(1e-310).digits(10)
    # For a tiny x, I_x(a, b) is x^a / (a B(a, b)).
    assert float(digits) == pytest.approx(
        1e-155 / (0.5 * scipy.special.beta(0.5, 3.3)), rel=1e-9, abs=0
    )


@pytest.mark.parametrize("mode", ["fast-math", "downward"])
def test_the_mode_may_be_set_before_the_import(float_modes, mode, tmp_path):
    script = f"""
import ctypes, sys
import numpy
thetas = numpy.arange(1, 500) / 500
ctypes.CDLL({float_modes.path!r}).set_mode(int(sys.argv[1]))
sys.pycache_prefix = sys.argv[2]  # so that constants are folded in this mode
import exactstat as xs
print(xs.Beta(2.5, 3.25).cdf(thetas).floats().tobytes().hex())
"""
    words = [sys.executable, "-c", script, str(MODES.index(mode) + 1), tmp_path]
    found = np.frombuffer(bytes.fromhex(subprocess.check_output(words, text=True)))
    assert found.tolist() == [float(xs.Beta(2.5, 3.25).cdf(k / 500)) for k in range(1, 500)]
