import operator
import pickle
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import exactstat as xs

D = xs.MNB(1, xs.Beta(1, 1))


def exact(y):
    return Fraction(1, y * (y + 1))


@pytest.mark.parametrize(
    "kind", [list, tuple, iter, np.array, pd.Series, xs.Values, lambda y: np.array(y, dtype=float)]
)
@pytest.mark.parametrize("ys", [[5, 3, 4, 3, 1, 2, 6], [10**6, 7, 3, 10**6 + 2, 7, 9, 8], []])
def test_any_sequence_gives_its_entries_in_order(kind, ys):
    table = D.pmf(kind(ys))
    assert isinstance(table, xs.Values) and isinstance(table, Sequence)
    assert table.rationals() == [exact(y) for y in ys] == list(table)
    assert table.floats().tolist() == [float(exact(y)) for y in ys]


def test_mixed_entries_are_each_read_as_they_are():
    ys = [2, 10**30, "3", 2.5, Fraction(4), 2**63 + 1]
    assert D.pmf(ys).rationals() == [
        exact(2),
        exact(10**30),
        exact(3),
        0,
        exact(4),
        exact(2**63 + 1),
    ]
    assert D.pmf([-1, 2**63 + 1]).rationals() == [0, exact(2**63 + 1)]


def test_shape_indexing_and_slicing():
    ys = np.arange(1, 13).reshape(3, 4)
    table = D.pmf(ys)
    assert table.shape == table.floats().shape == np.asarray(table).shape == (3, 4)
    assert table.rationals() == [[exact(y) for y in row] for row in ys.tolist()]
    assert table[1, 2] == table[1][2] == exact(7) and table[-1][-1] == exact(12)
    assert table[:, 0] == [exact(1), exact(5), exact(9)]
    assert table[0].digits(2) == ["0.50", "0.17", "0.083", "0.050"]
    assert pickle.loads(pickle.dumps(table)) == table
    with pytest.raises(IndexError):
        table[3]


def test_one_entry_of_a_huge_table_does_not_fill_it():
    table = xs.MNB(1, xs.PointMass("1/3")).pmf(range(1, 10**6))
    assert table[2].rational() == Fraction(4, 27)
    assert table[:3].rationals() == [Fraction(1, 3), Fraction(2, 9), Fraction(4, 27)]
    assert len(repr(table)) < 200


def test_entries_are_values_in_full():
    table = D.sf(range(1, 300))
    assert [value.rational() for value in table] == [Fraction(1, y + 1) for y in range(1, 300)]
    assert [1 - value for value in table] == list(D.cdf(range(1, 300)))
    assert pickle.loads(pickle.dumps(table[5])) == Fraction(1, 7)


def test_a_bad_entry_is_named():
    with pytest.raises(xs.DomainError, match=r"y\[1, 0\] = nan"):
        D.pmf([[1, 2], [np.nan, 3]])
    with pytest.raises(xs.DomainError, match=r"a = -3: .* at \[1\]"):
        xs.kinv([1, -3], 1, 1, 1)
    with pytest.raises(xs.DomainError, match="broadcast"):
        xs.kinv([1, 2], [1, 2, 3], 1, 1)
    with pytest.raises(xs.DomainError, match="masked"):
        D.pmf(np.ma.array([1, 2], mask=[0, 1]))


def test_a_hostile_numpy_error_state_changes_nothing():
    d = xs.MNB(2, xs.PointMass("9/10"))
    expected = d.logcdf(range(900)).floats(), d.sf(range(900)).floats()
    with np.errstate(all="raise"):
        np.testing.assert_array_equal(d.logcdf(range(900)).floats(), expected[0])
        np.testing.assert_array_equal(d.sf(range(900)).floats(), expected[1])


@pytest.mark.parametrize("zeros", [np.zeros(1), pd.Series([0.0])])
def test_an_array_is_never_compared_through_doubles(zeros):
    tiny = xs.MNB(1, xs.PointMass("1/2")).pmf([2000])
    assert (tiny == zeros) is False and (zeros == tiny) is False
    with pytest.raises(TypeError):
        operator.gt(tiny, zeros)
