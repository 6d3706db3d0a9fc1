"""The types that an editor sees. test_surface.py gives this file to mypy; it is never run."""

from fractions import Fraction
from typing import Any

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray
from typing_extensions import assert_type

import exactstat as xs
from exactstat.arith.reading.types import Expression

v = assert_type(xs.kinv(2, 3, 4, 5), xs.Value)
assert_type(xs.kinv("1/2", 0.5, Fraction(1, 3), np.int64(2), method="series"), xs.Value)
assert_type(xs.kinv(2, [3, 4], 4, v), xs.Values)
assert_type(xs.kinv(np.arange(3), 3, 4, 5), xs.Values)
assert_type(v.rational(), mpq)
assert_type(v.bounds(5), tuple[mpq, mpq])
assert_type((1 - v * 2).log().digits(5), str)
assert_type(2**v / v, xs.Value)
assert_type(v < 1, bool)
v.floats()  # type: ignore[attr-defined]
xs.kinv(2, 3, 4)  # type: ignore[call-overload]

law = xs.Beta(2, 3)
d = xs.MNB(3, law)
table = assert_type(d.pmf([1, 2]), xs.Values)
assert_type(d.pmf(4), xs.Value)
assert_type(d.sf(range(9)), xs.Values)
assert_type(d.mean(), xs.Value)
assert_type(law.ppf("1/2"), xs.Value)
assert_type(law.cdf(np.linspace(0, 1)), xs.Values)
assert_type(table[0], xs.Value)
assert_type(table[1:], xs.Values)
assert_type(table[[1, 0]], xs.Values)
assert_type(table.floats(), NDArray[np.float64])

assert_type(xs.prob_less(law, law), xs.Value)
assert_type(xs.prob_best([law, law]), xs.Values)
assert_type(xs.prob_ordered({"a": law, "b": law}, "a < b"), xs.Value)
assert_type(xs.prob_ordered([law, law], [(0, 1)]), xs.Value)

assert_type(xs.evaluate("gamma(x)", x="1/2"), xs.Value)
assert_type(xs.evaluate("gamma(x)", x=[1, 2]), xs.Value | xs.Values)
assert_type(xs.latex(v, digits=5), str)
assert_type(xs.formulas["kinv-alternating"], xs.Formula)
assert_type(xs.errata["monotone-sign"], xs.Erratum)
assert_type(xs.Interval(0, 1, 0).low, float)
with xs.limits(digits=10) as caps:
    assert_type(caps.digits, int)


def with_a_symbol(x: Expression) -> None:
    assert_type(xs.kinv(x, 3, 4, 5), Any)
    assert_type(d.pmf(x), Any)
