"""The built-in targets: those that the families and the records give, and a few of their own."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, cast

from gmpy2 import mpq

from exactstat.arith.reading.domains import POSITIVE, REAL, UNIT, WHOLE, Domain
from exactstat.distributions.base import CONVENTIONS
from exactstat.distributions.discrete import DiscreteDistribution
from exactstat.distributions.families.negative_binomial import NegativeBinomial
from exactstat.distributions.law import POINTWISE
from exactstat.special.record import FUNCTIONS, ROW, Function
from exactstat.survival.pointwise import pointwise_cdf
from exactstat.verification.cases import Kind
from exactstat.verification.target import Formula
from exactstat.verification.targets import hard_cases, kinds, references, second_routes
from exactstat.verification.targets.distribution_kinds import BY_FAMILY
from exactstat.verification.targets.invalid import outside
from exactstat.verification.targets.methods import MOMENTS, QUANTILES, methods

Kinds = Callable[[], Sequence[Kind]]


class Definition(NamedTuple):
    """The reference and the second routes take each number as an `mpq`, and a row as a tuple."""

    domains: Mapping[str, Domain | None]
    reference: Formula
    second_routes: Formula
    kinds: Kinds
    scale: str = "number"
    # For a method of a distribution, its name, and what makes the law from its parameters.
    method: str = ""
    law: Callable[..., Any] | None = None
    # The formula that is differentiated, if the reference does not give it. For an `inverse`, it
    # is the function that is inverted, in the argument at that place.
    symbolic: Formula | None = None
    inverse: int | None = None
    # For each argument, values that no convention admits.
    never: Mapping[str, Sequence[float]] = {}
    # The kinds of random cases, if they are not `kinds`, and those that only `max_k` brings in.
    random_kinds: Kinds | None = None
    long_kinds: Kinds = tuple
    # The reference at many cases: it takes an Estimate for each argument, and returns a Ball.
    estimate: Formula | None = None


_KEPT_QUANTILES = 512
# Stan's names, which differ from those of the family's own parameters.
_RENAMED = {"nb2": ("mu", "phi")}
# The tails of these are then no sums over k, whose derivatives would be taken term by term.
_AS_INTEGRALS: dict[str, Formula] = {"nb": NegativeBinomial}
# Inside these K⁻¹ is finite, and its hard cases lie at their edge.
_EXPONENTS = dict.fromkeys("abcd", Domain("must be greater than -1", -1, open_low=True))
_TWO_BETAS = dict.fromkeys(["alpha1", "beta1", "alpha2", "beta2"], POSITIVE)
_ONE_BETA = dict.fromkeys("ab", POSITIVE)
_ONE_GAMMA = dict.fromkeys("ax", POSITIVE)
_TAILS_OF_GAMMA = {"gammainc": "cdf", "gammaincc": "sf"}


def _with_corners(
    definition: Definition, domains: Mapping[str, Domain | None] | None = None
) -> Definition:
    """Cases that were chosen by hand, and then those from the domains."""
    chosen, given = definition.kinds, (domains or definition.domains, definition.reference)
    return definition._replace(
        kinds=lambda: [*chosen(), *hard_cases.at_corners(*given)],
        random_kinds=lambda: [*chosen(), *hard_cases.of_function(*given, whole_range=False)[1:]],
    )


def _from_domains(definition: Definition) -> Definition:
    """A function's cases from its domains, and then any that were chosen by hand."""
    chosen, given = definition.kinds, (definition.domains, definition.reference)
    return definition._replace(
        kinds=lambda: [*hard_cases.of_function(*given), *hard_cases.at_corners(*given), *chosen()]
    )


def _of_function(record: Function) -> Definition:
    def estimate(*columns: Any) -> Any:
        return None if (found := record.estimate(*columns)) is None else found.ball(signed=False)

    domains = record.arguments
    plain = Definition(domains, record, record.second_routes, tuple, estimate=estimate)
    if record.target == "kinv":
        return _with_corners(plain._replace(kinds=lambda: kinds.KINV), _EXPONENTS)
    # Some library continues each function of one argument past our domain, and R's take any x.
    never = outside({name: x for name, x in domains.items() if name != "x"})
    zeros = kinds.ZEROS.get(str(record.target), ())
    own = _from_domains(plain._replace(kinds=lambda: zeros, never=never))
    if record.target not in _TAILS_OF_GAMMA:
        return own
    # Arguments that are drawn apart never put x beside a huge shape, where code is hardest tried.
    law = _with_the_point_last("gamma", _TAILS_OF_GAMMA[record.target], _ONE_GAMMA)
    return own._replace(
        kinds=lambda: [*own.kinds(), *law.kinds()],
        random_kinds=lambda: [*own.kinds(), *cast(Kinds, law.random_kinds)()],
    )


def _of_method(prefix: str, method: str, discrete: bool) -> Definition:
    _, own_names, build = CONVENTIONS[prefix]
    parameters = dict(zip(_RENAMED.get(prefix, own_names), own_names.values(), strict=True))
    point: dict[str, Domain] = {}
    if method in QUANTILES:
        point, scale = {"q": UNIT}, "quantile" if discrete else "number"
    elif method in MOMENTS:
        scale = "number"
    else:
        point = {"k" if discrete else "x": REAL}
        scale = "log" if "log" in method else "number" if method == "pdf" else "probability"

    # A quantile keeps the state of its search, from which a second use goes on.
    @lru_cache(_KEPT_QUANTILES * (method in QUANTILES))
    def reference(*numbers: mpq) -> Any:
        return getattr(build(*numbers[len(point) :]), method)(*numbers[: len(point)])

    def routes(*numbers: mpq) -> Any:
        return second_routes.of_method(
            prefix, method, build(*numbers[len(point) :]), reference, *numbers
        )

    def symbolic(*symbols: Any) -> Any:
        law = _AS_INTEGRALS.get(prefix, build)(*symbols[len(point) :])
        return getattr(law, QUANTILES.get(method, method))(*symbols[: len(point)])

    def estimate(x: Any, *columns: Any) -> Any:
        return build(*columns)._estimate(method, x)

    hard = hard_cases.OfMethod(prefix, parameters, build, method, reference, discrete)

    def drawn() -> Sequence[Kind]:
        """Their ids hold the family's own names, and stored results are joined on ids."""
        if prefix in BY_FAMILY:
            return BY_FAMILY[prefix](method)
        if point:
            return hard._replace(parameters=own_names).at_quantiles()
        return hard_cases.of_function(own_names, reference, whole_range=False)

    def at_random() -> Sequence[Kind]:
        derived = (
            hard.at_random() if point else hard_cases.of_function(parameters, reference, False)
        )
        return [*drawn(), *derived[1:]] if prefix in BY_FAMILY else derived

    domains = {**point, **parameters}
    corners = hard.at_corners if point else partial(hard_cases.at_corners, parameters, reference)
    return Definition(
        domains,
        reference,
        routes,
        lambda: [*drawn(), *corners()],
        scale,
        method,
        build,
        symbolic,
        inverse=0 if method in QUANTILES else None,
        never=outside(domains, zero=prefix in ("t", "f")),
        random_kinds=at_random,
        long_kinds=partial(hard.at_corners, long=True) if point and discrete else tuple,
        estimate=estimate if method in POINTWISE else None,
    )


def _with_the_point_last(prefix: str, method: str, domains: Mapping[str, Domain]) -> Definition:
    """A method of a continuous family, as `scipy.special` has it."""
    of = _of_method(prefix, method, discrete=False)

    def turned(function: Any) -> Formula:
        return lambda *numbers: function(numbers[-1], *numbers[:-1])

    def moved(arguments: Any) -> Any:
        return arguments and (*arguments[1:], arguments[0])

    def kind(x: Kind) -> Kind:
        def of(draw: Any) -> Any:
            return draw and (lambda d: moved(draw(d)))

        return Kind(x.name, x.drawn, of(x.draw), map(moved, x.fixed), of(x.unchecked))

    return Definition(
        domains,
        turned(of.reference),
        turned(of.second_routes),
        lambda: list(map(kind, of.kinds())),
        of.scale,
        symbolic=turned(of.symbolic),
        inverse=len(domains) - 1 if method in QUANTILES else None,
        never=outside({name: x for name, x in domains.items() if name != "x"}),
        random_kinds=lambda: list(map(kind, (of.random_kinds or of.kinds)())),
        estimate=of.estimate and turned(of.estimate),
    )


_SPECIAL = {
    "betainc": ("beta", "cdf", {**_ONE_BETA, "x": UNIT}),
    "betaincc": ("beta", "sf", {**_ONE_BETA, "x": UNIT}),
    "betaincinv": ("beta", "ppf", {**_ONE_BETA, "y": UNIT}),
    "betainccinv": ("beta", "isf", {**_ONE_BETA, "y": UNIT}),
    "gammaincinv": ("gamma", "ppf", {"a": POSITIVE, "y": UNIT}),
    "gammainccinv": ("gamma", "isf", {"a": POSITIVE, "y": UNIT}),
    "log_ndtr": ("norm", "logcdf", {"x": REAL}),
}

_OWN = {
    "betaln": _from_domains(
        Definition(
            _ONE_BETA,
            references.log_beta,
            second_routes.log_beta,
            tuple,
            estimate=references.log_betas,
        )
    ),
    "prob_less": _with_corners(
        Definition(
            _TWO_BETAS,
            references.less,
            second_routes.less,
            lambda: kinds.PROB_LESS,
            "probability",
            never=outside(_TWO_BETAS),
            estimate=references.many_less,
        )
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
        never=outside({"r": WHOLE, "t": WHOLE}),
    ),
    "mixing_cdf": Definition(
        {"values": ROW, "theta": UNIT, "order": WHOLE},
        references.mixing_cdf,
        second_routes.mixing_cdf,
        lambda: kinds.MIXING_CDF,
        never=outside({"order": WHOLE}),
    ),
}


def definitions() -> dict[str, Callable[[], Definition]]:
    """What makes each definition, by the name of its target."""
    found: dict[str, Callable[[], Definition]] = {
        record.target: partial(_of_function, record)
        for record in FUNCTIONS.values()
        if record.target
    }
    found |= {name: partial(_with_the_point_last, *x) for name, x in _SPECIAL.items()}
    found |= {name: partial(_OWN.__getitem__, name) for name in _OWN}
    for prefix, convention in CONVENTIONS.items():
        discrete = issubclass(convention.family, DiscreteDistribution)
        for method in methods(discrete):
            if convention.parameters or method not in MOMENTS:  # a constant is no target
                found[f"{prefix}_{method}"] = partial(_of_method, prefix, method, discrete)
    return found
