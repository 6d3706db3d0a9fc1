"""The caller's process cannot change a digit."""

import sys

import numpy as np
import pytest

from exactstat.arith import environment
from exactstat.arith.environment import default_environment
from exactstat.arith.errors import FloatingPointModeError
from tests.float_modes import MODES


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
