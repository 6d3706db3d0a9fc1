"""The MNB distribution, as users call it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, cast, overload

from gmpy2 import mpq

from exactstat.arith import bridge
from exactstat.arith.arrays.values import Values, titled
from exactstat.arith.environment import default_environment
from exactstat.arith.reading.arguments import read_choice
from exactstat.arith.reading.arrays import is_array
from exactstat.arith.reading.domains import POSITIVE, read_positive, read_whole, whole_from
from exactstat.arith.reading.results import elementwise, held
from exactstat.arith.reading.types import Expression, Number, Numbers
from exactstat.arith.tree.conditions import all_of, domain_of, restricted
from exactstat.arith.tree.functions import Real
from exactstat.arith.tree.value import Value
from exactstat.distributions.base import CONVENTIONS, Convention
from exactstat.distributions.broadcasting import Parameter
from exactstat.distributions.families.beta import Beta
from exactstat.distributions.families.negative_binomial import CHANCE
from exactstat.distributions.law import described
from exactstat.distributions.mixing.law import MixingLaw, read_law
from exactstat.distributions.mixing.point_mass import PointMass
from exactstat.mnb import theory
from exactstat.mnb.failures import Failures
from exactstat.mnb.generating import mgf
from exactstat.mnb.posterior import posterior
from exactstat.mnb.weights import estimable, read_feller, read_moment_order

COUNTS = ("trials", "failures")
_WHOLE_R = whole_from(1)._replace(
    rule="must be a whole number, at least 1; count='failures' takes any r > 0"
)


class MNB(Failures, tag="MNB"):
    """A mixture of negative binomials: the trials up to the r-th success.

    Parameters
    ----------
    r : number, symbol or array
        The number of successes. It must be whole, unless `count` is "failures".
    mixing : mixing law, or an array of them
        The law from which the chance of success is drawn, once.
    count : {"trials", "failures"}
        "failures" counts those alone, as SciPy, R and Stan do.

    Examples
    --------
    >>> d = xs.MNB(3, xs.Beta(2, 3))
    >>> d.pmf(5), d.sf(10**12).digits(10)
    (Value(4/35), '7.200000000e-23')
    """

    def __init__(
        self,
        r: Parameter,
        mixing: MixingLaw | Iterable[MixingLaw],
        count: str = "trials",
    ) -> None:
        self.count = read_choice("count", count, COUNTS)
        self.mixing = read_law("mixing", mixing)
        size, of_trials = read_positive("r", r), count == "trials"
        size = _WHOLE_R.check("r", size, r) if of_trials else size
        super().__init__(size, self.mixing, size if of_trials else mpq(0), whole_r=of_trials)
        if self._symbolic:
            self._domain = all_of([domain_of(size), self.mixing._domain])

    @property
    def r(self) -> mpq | Value:
        """The number of successes."""
        return cast("mpq | Value", held(self._r))

    def _arguments(self) -> tuple[Any, ...]:
        return self.r, self.mixing, self.count

    def _named(self) -> dict[str, Any]:
        return {"r": self.r, "mixing": self.mixing, "count": self.count}

    def __hash__(self) -> int:
        return hash((self.mixing, self.count))

    def __repr__(self) -> str:
        count = ", count='failures'" if self.count == "failures" else ""
        return f"MNB({described(self.r)}, {self.mixing!r}{count})"

    def _axis_label(self) -> str:
        return f"{self.count} {'up to' if self.count == 'trials' else 'before'} success {self.r}, y"

    @overload
    def mgf(self, t: Number) -> Value: ...
    @overload
    def mgf(self, t: Numbers) -> Values: ...
    @overload
    def mgf(self, t: Expression) -> Any: ...
    @default_environment()
    def mgf(self, t: Any) -> Any:
        """E[exp(tY)]. For t > 0 it exists only if the mixing law stays away from 0.

        Parameters
        ----------
        t : number, array or symbol

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.MNB(1, xs.PointMass("1/2")).mgf(-1).digits(10)
        '0.2253996736'
        """
        return titled(bridge.closed(elementwise(partial(mgf, self), self._domain, t=t)), "mgf")

    @default_environment()
    def posterior(self, y: Number | Expression, event: bool = True) -> MixingLaw:
        """One subject's mixing law, exactly, after it has waited y.

        Parameters
        ----------
        y : whole number or symbol
            The wait, in trials or failures, as the distribution counts it.
        event : bool
            True gives the law of u given Y = y, and False that given Y > y.

        Returns
        -------
        A mixing law

        Examples
        --------
        >>> d = xs.MNB(1, xs.Beta(2, 3))
        >>> d.posterior(4), d.posterior(4, event=False)
        (Beta(3, 6), Beta(2, 7))
        """
        return posterior(self, y, event)

    @overload
    def sampling_cov(self, s: Number, t: Number) -> Value: ...
    @overload
    def sampling_cov(self, s: Number | Numbers, t: Number | Numbers) -> Values: ...
    @overload
    def sampling_cov(self, s: Number | Expression, t: Number | Expression) -> Any: ...
    @default_environment()
    def sampling_cov(self, s: Any, t: Any) -> Any:
        """C_st: n times the covariance of λ̂_s and λ̂_t from n observations of this law.

        Parameters
        ----------
        s, t : whole number, array or symbol
            The two orders, each at least r.

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.MNB(1, xs.Beta(2, 1)).sampling_cov(2, 2)
        Value(7/12)
        """
        r = read_whole("r", self.r, 1)

        def at(s: Any, t: Any) -> Real:
            orders = read_moment_order("s", s, r), read_moment_order("t", t, r)
            domain = all_of(estimable(order, r) for order in orders)
            return restricted(theory.sampling_cov(self, *orders), domain)

        result = elementwise(at, all_of([self._domain, domain_of(r)]), s=s, t=t)
        return titled(bridge.closed(result), "sampling_cov")

    @default_environment()
    def _feller(self, function: Callable[..., Real], theta: Any, order: Any, printed: bool) -> Any:
        def at(theta: Any, order: Any) -> Real:
            return function(self, *read_feller(self._r, theta, order), as_printed=printed)

        result = elementwise(at, self._domain, theta=theta, order=order)
        return titled(bridge.closed(result), function.__name__)

    @overload
    def feller_cdf(self, theta: Number, order: Number, as_printed: bool = False) -> Value: ...
    @overload
    def feller_cdf(
        self, theta: Number | Numbers, order: Number | Numbers, as_printed: bool = False
    ) -> Values: ...
    def feller_cdf(self, theta: Any, order: Any, as_printed: bool = False) -> Any:
        """F_m(θ), Feller's inversion of order m of the mixing law, for r = 1: the mean of F̂.

        Parameters
        ----------
        theta : number or array
            From 0 to 1.
        order : whole number or array
        as_printed : bool
            Whether to leave out the first term, as the talk does.

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.MNB(1, xs.Beta(2, 1)).feller_cdf("1/2", 6)
        Value(5/14)
        """
        return self._feller(theory.feller_cdf, theta, order, as_printed)

    @overload
    def feller_var(self, theta: Number, order: Number, as_printed: bool = False) -> Value: ...
    @overload
    def feller_var(
        self, theta: Number | Numbers, order: Number | Numbers, as_printed: bool = False
    ) -> Values: ...
    def feller_var(self, theta: Any, order: Any, as_printed: bool = False) -> Any:
        """V_m(θ): n times the variance of F̂ from n observations of this law, for r = 1.

        Parameters
        ----------
        theta : number or array
            From 0 to 1.
        order : whole number or array
        as_printed : bool
            Whether to leave out the first term, as the talk does.

        Returns
        -------
        Value or Values

        Examples
        --------
        >>> xs.MNB(1, xs.PointMass("1/2")).feller_var(0, 2)
        Value(3/16)
        """
        return self._feller(theory.feller_var, theta, order, as_printed)


CONVENTIONS["bnb"] = Convention(
    MNB, {"r": POSITIVE, **Beta._parameters}, lambda r, *shapes: MNB(r, Beta(*shapes), "failures")
)
CONVENTIONS["nb"] = Convention(
    MNB,
    {"r": POSITIVE, "p": CHANCE},
    lambda r, p: MNB(r, PointMass(p if is_array(p) else CHANCE.read("p", p)), "failures"),
)
