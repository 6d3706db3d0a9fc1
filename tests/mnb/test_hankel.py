import pickle
from fractions import Fraction

import pytest
import sympy
from hypothesis import example, given, settings
from hypothesis import strategies as st

import exactstat as xs
from tests.strategies import fractions

atoms = st.lists(st.tuples(fractions(0, 1, 4), st.integers(1, 5)), min_size=1, max_size=4)


def moments_of(pairs, count):
    total = sum(weight for _, weight in pairs)
    return [sum(weight * atom**k for atom, weight in pairs) / total for k in range(count)]


def by_matrices(m):
    """The conditions of Krein and Nudelman, by SymPy's own test of definiteness."""
    n = len(m) - 1
    rows = (
        [m[1:], [m[i] - m[i + 1] for i in range(n)]]
        if n % 2
        else [m, [m[i + 1] - m[i + 2] for i in range(n - 1)]]
    )
    sizes = [(len(row) + 1) // 2 for row in rows]
    matrices = [
        sympy.Matrix([[sympy.Rational(row[i + j]) for j in range(k)] for i in range(k)])
        for row, k in zip(rows, sizes, strict=True)
        if k
    ]
    # All the roots of the characteristic polynomial are real, so the signs of its terms decide.
    return all(c >= 0 for matrix in matrices for c in (-matrix).charpoly().all_coeffs())


@given(atoms, st.integers(1, 12))
def test_the_moments_of_a_law_pass(pairs, count):
    result = xs.check_moments(moments_of(pairs, count))
    assert result and result.witness is None


@settings(max_examples=200)
@given(atoms, st.integers(2, 9), st.integers(1, 8), st.sampled_from([-1, 1]), st.integers(1, 9))
@example([(Fraction(1, 2), 1)], 5, 4, 1, 3)
def test_a_disturbed_sequence_is_decided_with_a_true_witness(pairs, count, order, sign, tens):
    moments = moments_of(pairs, count)
    moments[min(order, count - 1)] += Fraction(sign, 10**tens)
    result = pickle.loads(pickle.dumps(xs.check_moments(moments)))
    assert bool(result) == by_matrices(moments)
    if not result:
        coefficients, mean = result.witness
        assert sum(c * moments[k] for k, c in enumerate(coefficients)) == mean < 0
        grid = [Fraction(i, 60) for i in range(61)]
        assert all(sum(c * u**k for k, c in enumerate(coefficients)) >= 0 for u in grid)


def test_positive_differences_are_not_enough():
    # Each m(j, k) of 1, 1/2, 1/5 is positive, but the variance would be negative.
    assert not xs.check_moments([1, "1/2", "1/5"])
    assert xs.check_moments([2, 1]).witness.mean == 2
    assert xs.check_moments([Fraction(1, k + 1) for k in range(150)])
    assert xs.check_moments([sympy.pi / (sympy.pi + k) for k in range(7)])


@pytest.mark.parametrize("sequence", [[], 1, [1, 0.5], [1, sympy.Symbol("x")], [1, "inf"]])
def test_bad_sequences(sequence):
    with pytest.raises(xs.DomainError, match="sequence"):
        xs.check_moments(sequence)
