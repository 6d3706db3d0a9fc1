"""Input is read as the user meant it, or refused, in every argument of every function."""

import datetime
import itertools
import math
import operator
from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
from gmpy2 import mpq

import exactstat as xs
from exactstat import MNB, Beta, Discrete, PointMass, Value
from exactstat import evaluate as ev
from tests import public_calls
from tests.public_calls import CALLS, run


def days(xs):
    return np.arange(1, len(xs) + 1).astype("m8[D]").astype("m8[ns]")


NO_NUMBERS = {
    "a NumPy duration": lambda x: np.timedelta64(int(x) or 1, "ns"),
    "a pandas duration": lambda x: pd.Timedelta(days=1),
    "a date": lambda x: datetime.date(2020, 1, 2),
    "a NumPy date": lambda x: np.datetime64(2, "ns"),
    "a masked entry": lambda x: np.ma.masked,
    "a masked number": lambda x: np.ma.array(x, mask=True),
    "a missing value": lambda x: pd.NA,
}
NO_ARRAYS = {
    "NumPy durations": days,
    "a list of durations": lambda xs: list(days(xs)),
    "a Series of durations": lambda xs: pd.Series(days(xs)),
    "a Series of dates": lambda xs: pd.Series(np.datetime64(0, "ns") + days(xs)),
    "dates with a zone": lambda xs: pd.date_range("2020", periods=len(xs), tz="UTC"),
    "a masked entry": lambda xs: np.ma.array(xs, mask=np.arange(len(xs)) == len(xs) - 1),
    "a missing value": lambda xs: pd.array([*xs[:-1], None], dtype="Float64"),
}


def at_place(place, replace):
    """A marker that replaces what it marks at one of its uses, and says whether it has."""
    uses = itertools.count()

    def marker(x):
        marker.replaced |= (is_here := next(uses) == place)
        return replace(x) if is_here else x

    marker.replaced = False
    return marker


@pytest.mark.parametrize("call", CALLS)
def test_what_is_no_number_is_refused_everywhere(call):
    accepted = []
    for slot, kinds, mark in (("number", NO_NUMBERS, "N("), ("array", NO_ARRAYS, "A(")):
        for place, (kind, replace) in itertools.product(range(call.count(mark)), kinds.items()):
            # As an operand, NumPy and pandas pass their missing values on.
            if (" * N" in call or " < N" in call) and ("masked" in kind or "missing" in kind):
                continue
            marker = at_place(place, replace)
            try:
                result = run(call, **{slot: marker})
                accepted += [f"{kind} as {slot} {place} gave {result!r:.80}"] * marker.replaced
            except xs.DomainError:
                assert marker.replaced
            except TypeError as error:  # which is how Python's own operators refuse
                assert (
                    "operand" in str(error) or "not supported" in str(error) or "NA" in str(error)
                )
    assert not accepted, "\n".join(accepted)


def test_no_public_function_is_left_out():
    unbuilt = public_calls.UNBUILT
    assert not public_calls.public_names() - public_calls.called_names() - unbuilt


def test_a_duration_is_told_to_be_divided():
    waits = pd.Series(pd.to_timedelta([1, 2, 3], unit="D"))
    for call in (
        lambda: xs.WaitingTimes(waits),
        lambda: xs.WaitingTimes([1, 2, 3], counts=waits),
        lambda: MNB(1, Beta(1, 1)).cdf(waits),
        lambda: MNB(1, Beta(1, 1)).cdf([waits.to_numpy()] * 2),
        lambda: xs.ordered_survival([1, 2], ["a", "b"], "a < b").kaplan_meier("a", waits),
    ):
        with pytest.raises(xs.DomainError, match="divide by a unit"):
            call()
    assert xs.WaitingTimes(waits / np.timedelta64(1, "D")).mixing_moment(1) == F(1, 3)


def test_a_mask_inside_a_list_is_not_lost():
    with pytest.raises(xs.DomainError, match=r"y\[1\] = --: is masked"):
        MNB(1, Beta(1, 1)).pmf([np.ma.array([1, 2], mask=[0, 1])])
    assert MNB(1, Beta(1, 1)).pmf(np.ma.array([1, 2])) == [F(1, 2), F(1, 6)]


def test_a_float_that_is_exactly_an_atom_is_on_it():
    assert Discrete({0.1: 1, 0.9: 1}).cdf([0.1, 0.9]) == [F(1, 2), 1]
    floats = [k / 100 for k in range(1, 100)]
    for atoms in (floats, list(map(str, floats)), np.float32(floats)):
        thetas = atoms if isinstance(atoms, np.ndarray) else floats
        law = xs.Mixture([(1, Discrete([(atom, 1) for atom in atoms]))])
        assert law.cdf(thetas) == [F(k, 99) for k in range(1, 100)]
    assert PointMass(0.1).cdf([math.nextafter(0.1, 0), 0.1, "0.1"]) == [0, 1, 0]


def test_a_level_that_is_exactly_a_step_is_on_it():
    for p in [k / 100 for k in range(1, 100)]:
        assert MNB(1, PointMass(p)).ppf(p) == MNB(1, PointMass(str(p))).ppf(p) == 1
    halves = [2.0**-k for k in range(1, 200)]
    assert MNB(1, PointMass(0.5)).isf(halves) == list(range(1, 200))
    # P(Y > y) is 1/(y + 1), so many steps lie between this double and its decimal.
    assert [MNB(1, Beta(1, 1)).isf(q) for q in halves[69:75]] == [2**k - 1 for k in range(70, 76)]


@pytest.mark.parametrize(
    "other", [F(1, 3), mpq(1, 3), Decimal("0.3"), 2**60 + 1, np.int64(2**60 + 1)]
)
@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "pow", "floordiv", "mod"])
def test_no_operand_is_rounded(other, name):
    operation = getattr(operator, name)
    exact = F(int(other)) if isinstance(other, np.int64) else F(*map(int, other.as_integer_ratio()))
    assert operation(other, Value(2)).rational() == operation(exact, 2)


def test_a_float_base_is_still_its_binary_value():
    assert (1 / 3) ** Value(2) == F(1 / 3) ** 2


def test_an_index_is_refused_where_label_and_position_disagree():
    with pytest.raises(xs.DomainError, match="A has the label 1 at position 0"):
        ev("A[0]", A=pd.Series([30, 10, 20]).sort_values())
    with pytest.raises(xs.DomainError, match=r"A\[-1\] is needed"):
        ev("A[-1]", A=pd.Series([30, 10], index=["x", "y"]))
    frame = pd.DataFrame([[1, 2], [3, 4]])
    for shuffled in (frame[::-1], frame[[1, 0]]):
        with pytest.raises(xs.DomainError, match="ambiguous"):
            ev("A[0, 1]", A=shuffled)
    with pytest.raises(xs.DomainError, match="more than once"):
        ev("A[5]", A=pd.Series([1, 2], index=[5, 5]))


def test_an_index_that_can_mean_one_entry_is_read():
    assert ev("A[1]", A=pd.Series([30, 10])) == 10
    assert ev("A[1]", A=pd.Series([30, 10], index=["x", "y"])) == 10
    assert ev("A[2021]", A=pd.Series([30, 10], index=[2021, 2020])) == 30
    assert ev("A[1, 0]", A=pd.DataFrame({"x": [1, 2**53 + 1], "y": [0.5, 1]})) == 2**53 + 1
    assert ev("A[1, 0]", A=pd.Series({(0, 1): 5, (1, 0): 7})) == 7


def test_columns_with_the_same_labels_in_two_orders_are_refused():
    frame = pd.DataFrame({"y": [3, 1, 2], "n": [1, 1, 0], "g": list("abb")})
    y, n = frame.y.sort_values(), frame.n
    for call in (
        lambda: xs.kinv(y, n, 1, 1),
        lambda: ev("y + n", y=y, n=n),
        lambda: ev("y + n", y=frame.y[1:], n=n[:2]),
        lambda: ev("y + n", y=pd.Series([1, 2], list("ab")), n=pd.Series([1, 2], list("bz"))),
        lambda: xs.WaitingTimes(y, events=n),
        lambda: xs.WaitingTimes(y, counts=n),
        lambda: xs.ordered_survival(y, frame.g, "a < b"),
        lambda: xs.RestrictedDirichlet({"a": y, "b": frame.y}, "a < b"),
        lambda: xs.Moments(pd.Series([1, 1, 1], index=[2, 0, 1])),
    ):
        with pytest.raises(xs.DomainError, match="another order"):
            call()
    ordered = frame.sort_values("y")
    assert ev("y + n", y=ordered.y, n=ordered.n) == [2, 2, 4]


def test_mixed_columns_keep_their_own_types():
    frame = pd.DataFrame({"n": [2**53 + 1], "x": [0.5], "short": np.float32([0.1])})
    assert ev("x", x=frame) == [[2**53 + 1, 0.5, np.float32(0.1)]]
    assert xs.Values(frame)[0, 0] == 2**53 + 1
    assert Beta(1, 1).cdf(frame) == [[1, F(1, 2), F(1, 10)]]
    assert Beta(1, 1).cdf([frame.short, frame.x]) == [[F(1, 10)], [F(1, 2)]]


@pytest.mark.parametrize("name", ["inf", "oo", "pi", "E"])
def test_a_value_for_a_constant_is_refused(name):
    with pytest.raises(xs.DomainError, match=f"{name} = 2: is a constant"):
        ev(f"{name} + 1", **{name: 2})
    assert ev("exp(0) * 1E0", **{name: 2}) == 1


def test_two_spellings_are_not_taken_for_one_name():
    with pytest.raises(xs.DomainError, match="one name"):
        ev("\N{GREEK LUNATE EPSILON SYMBOL} - ε", ε=1)
