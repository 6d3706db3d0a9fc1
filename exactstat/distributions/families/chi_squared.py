"""The χ² law."""

from __future__ import annotations

from gmpy2 import mpq

from exactstat.arith.reading.domains import POSITIVE
from exactstat.arith.tree.functions import (
    Real,
)
from exactstat.distributions.broadcasting import Parameter
from exactstat.distributions.continuous import ContinuousDistribution
from exactstat.distributions.families.gamma import Gamma


class ChiSquared(Gamma, tag="ChiSquared", scipy="chi2"):
    """The law of a sum of `df` squared standard normal variables: Gamma(df/2, rate=1/2).

    Parameters
    ----------
    df : number, symbol or array
        The degrees of freedom, greater than 0. They need not be whole.

    Examples
    --------
    >>> xs.ChiSquared(1).ppf(0.95).digits(20)
    '3.8414588206941259584'
    """

    _parameters = {"df": POSITIVE}

    def __init__(self, df: Parameter) -> None:
        ContinuousDistribution.__init__(self, df)

    @property
    def _shape_and_rate(self) -> tuple[Real, Real]:
        return self._values[0] / 2, mpq(1, 2)
