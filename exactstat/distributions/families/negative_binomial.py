"""The negative binomial law."""

from __future__ import annotations

from typing import Any, cast

from exactstat.arith.errors import DomainError
from exactstat.arith.reading.domains import NOT_NEGATIVE, POSITIVE, REAL, Domain
from exactstat.arith.reading.results import held
from exactstat.arith.tree.conditions import (
    domain_of,
)
from exactstat.arith.tree.description import Description
from exactstat.arith.tree.functions import (
    Many,
    Real,
    as_value,
    is_symbolic,
    plain,
    power,
)
from exactstat.distributions.base import CONVENTIONS, Convention
from exactstat.distributions.broadcasting import Parameter
from exactstat.distributions.law import described
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.distributions.waits import Wait

CHANCE = Domain("must be greater than 0 and at most 1", 0, 1, open_low=True)
_FORMS = {"p": CHANCE, "mean": NOT_NEGATIVE, "logit": REAL}


def _chance(form: str, r: Real, x: Real) -> Real:
    if form != "logit":
        return x if form == "p" else r / (r + x)
    if isinstance(x, Many):
        return cast(Real, 1 / (1 + (-cast(Any, x)).exp()))
    # The larger of p and 1 - p is held as 1 less the smaller, so that neither cancels.
    if not is_symbolic(x) and x > 0:
        return 1 - 1 / (1 + as_value(x).exp())
    return plain(1 / (1 + as_value(-x).exp()))


class NegativeBinomial(Wait, tag="NegativeBinomial"):
    """The failures before the r-th success. Give one of `p`, `mean` and `logit`.

    Parameters
    ----------
    r : number, symbol or array
        Greater than 0. It need not be whole. Stan calls it φ, and R `size`.
    p : number, symbol or array, optional
        The chance of success, above 0 and at most 1.
    mean : number, symbol or array, optional
        At least 0. Then p is exactly r/(r + mean), and the variance is mean + mean²/r.
    logit : number, symbol or array, optional
        The log odds of success, log(p/(1 - p)).

    Examples
    --------
    >>> xs.NegativeBinomial(3, "1/4").pmf(2), xs.NegativeBinomial(3, mean=9).pmf(2)
    (Value(27/512), Value(27/512))
    >>> xs.NegativeBinomial(10**10, mean=1e-8).logpmf(1).digits(20)
    '-18.420680753952365452'
    """

    def __init__(
        self,
        r: Parameter,
        p: Parameter | None = None,
        mean: Parameter | None = None,
        logit: Parameter | None = None,
    ) -> None:
        given = [pair for pair in zip(_FORMS, (p, mean, logit), strict=True) if pair[1] is not None]
        if len(given) != 1:
            found = " and ".join(name for name, _ in given) or "none"
            raise DomainError(f"give just one of p, mean and logit, not {found}")
        ((self._form, x),) = given
        self._values = size, x = POSITIVE.read("r", r), _FORMS[self._form].read(self._form, x)
        self._p = _chance(self._form, size, x)
        super().__init__(size, PointMass._at(self._p))
        self._domain = domain_of(size, x)

    def _named(self) -> dict[str, Any]:
        return dict(zip(("r", self._form), map(held, self._values), strict=True))

    def _arguments(self) -> tuple[Any, ...]:
        return tuple(map(self._named().get, ("r", *_FORMS)))

    def __repr__(self) -> str:
        r, x = map(described, self._named().values())
        return f"NegativeBinomial({r}, {'' if self._form == 'p' else self._form + '='}{x})"

    def _factorial_moment(self, order: Real) -> Real:
        r, x = self._values
        if self._form == "logit":
            odds: Real = as_value(-x).exp()
        else:
            odds = x / r if self._form == "mean" else (1 - x) / x
        return plain(Description(risings=[(r, order, 1)]).value() * power(odds, order))


CONVENTIONS["nb2"] = Convention(
    NegativeBinomial,
    {"mean": NOT_NEGATIVE, "r": POSITIVE},
    lambda mean, r: NegativeBinomial(r, mean=mean),
)
CONVENTIONS["nb_logit"] = Convention(
    NegativeBinomial,
    {"r": POSITIVE, "logit": REAL},
    lambda r, logit: NegativeBinomial(r, logit=logit),
)
