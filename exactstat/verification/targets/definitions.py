"""The built-in targets: those that the families and the records give, and a few of their own."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactstat.arith.reading.domains import POSITIVE, REAL, UNIT, WHOLE, Domain
from exactstat.distributions.base import CONVENTIONS
from exactstat.distributions.discrete import DiscreteDistribution
from exactstat.distributions.families.negative_binomial import NegativeBinomial
from exactstat.special.record import FUNCTIONS, ROW, Function
from exactstat.survival.pointwise import pointwise_cdf
from exactstat.verification.cases import Kind
from exactstat.verification.target import Formula
from exactstat.verification.targets import hard_cases, kinds, references, second_routes
from exactstat.verification.targets.distribution_kinds import BY_FAMILY
from exactstat.verification.targets.invalid import outside
from exactstat.verification.targets.methods import MOMENTS, QUANTILES, methods


class Definition(NamedTuple):
    """The reference and the second routes take each number as an `mpq`, and a row as a tuple.

    For a method of a distribution, `law` makes that from its parameters. `symbolic` gives the
    formula that is differentiated, if the reference does not. For an `inverse`, that is the
    function which it inverts, in the argument at that place. `never` has, for each argument, values
    that no convention admits.
    """

    domains: Mapping[str, Domain | None]
    reference: Formula
    second_routes: Formula
    kinds: Callable[[], Sequence[Kind]]
    scale: str = "number"
    method: str = ""
    law: Callable[..., Any] | None = None
    symbolic: Formula | None = None
    inverse: int | None = None
    never: Mapping[str, Sequence[float]] = {}


# The tails of these are then no sums over k, whose derivatives would be taken term by term.
_AS_INTEGRALS: dict[str, Formula] = {"nb": NegativeBinomial}


def _of_function(record: Function) -> Definition:
    def cases() -> Sequence[Kind]:
        chosen = kinds.BY_FUNCTION.get(str(record.target))
        return chosen or hard_cases.of_function(record.arguments, record)

    return Definition(record.arguments, record, record.second_routes, cases)


def _of_method(prefix: str, method: str, discrete: bool) -> Definition:
    _, parameters, build = CONVENTIONS[prefix]
    point: dict[str, Domain] = {}
    if method in QUANTILES:
        point, scale = {"q": UNIT}, "quantile" if discrete else "number"
    elif method in MOMENTS:
        scale = "number"
    else:
        point = {"k" if discrete else "x": REAL}
        scale = "log" if "log" in method else "number" if method == "pdf" else "probability"

    def reference(*numbers: mpq) -> Any:
        return getattr(build(*numbers[len(point) :]), method)(*numbers[: len(point)])

    def routes(*numbers: mpq) -> Any:
        return second_routes.of_law(build(*numbers[len(point) :]), method, *numbers[: len(point)])

    def cases() -> Sequence[Kind]:
        if prefix in BY_FAMILY:
            return BY_FAMILY[prefix](method)
        return hard_cases.of_method(parameters, build, method, reference)

    def symbolic(*symbols: Any) -> Any:
        law = _AS_INTEGRALS.get(prefix, build)(*symbols[len(point) :])
        return getattr(law, QUANTILES.get(method, method))(*symbols[: len(point)])

    domains, inverse = {**point, **parameters}, 0 if method in QUANTILES else None
    never = outside(domains, zero=prefix in ("t", "f"))
    return Definition(
        domains, reference, routes, cases, scale, method, build, symbolic, inverse, never
    )


_OWN = {
    "prob_less": Definition(
        dict.fromkeys(["alpha1", "beta1", "alpha2", "beta2"], POSITIVE),
        references.less,
        second_routes.less,
        lambda: kinds.PROB_LESS,
        "probability",
    ),
    "prob_best": Definition(
        {"alphas": ROW, "betas": ROW},
        references.best,
        second_routes.best,
        lambda: kinds.PROB_BEST,
        "probability",
    ),
    "pointwise_cdf": Definition(
        {"shorter": ROW, "longer": ROW, "t": REAL},
        pointwise_cdf,
        second_routes.pointwise,
        lambda: kinds.POINTWISE_CDF,
        "probability",
    ),
    "mixing_moment": Definition(
        {"values": ROW, "r": WHOLE, "t": WHOLE},
        references.mixing_moment,
        second_routes.mixing_moment,
        lambda: kinds.MIXING_MOMENT,
    ),
    "mixing_cdf": Definition(
        {"values": ROW, "theta": UNIT, "order": WHOLE},
        references.mixing_cdf,
        second_routes.mixing_cdf,
        lambda: kinds.MIXING_CDF,
    ),
}


def definitions() -> dict[str, Callable[[], Definition]]:
    """What makes each definition, by the name of its target."""
    found: dict[str, Callable[[], Definition]] = {
        record.target: partial(_of_function, record)
        for record in FUNCTIONS.values()
        if record.target
    }
    found |= {name: partial(_OWN.__getitem__, name) for name in _OWN}
    for prefix, convention in CONVENTIONS.items():
        discrete = issubclass(convention.family, DiscreteDistribution)
        for method in methods(discrete):
            if convention.parameters or method not in MOMENTS:  # a constant is no target
                found[f"{prefix}_{method}"] = partial(_of_method, prefix, method, discrete)
    return found
