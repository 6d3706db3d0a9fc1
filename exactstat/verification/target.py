"""Target: a function with a certified reference, and the cases to try it on."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from exactstat.arith.environment import default_environment
from exactstat.arith.errors import DomainError, ExactStatError, TooLarge, Undecided
from exactstat.arith.limits import Limits, check_limit, counted, limits
from exactstat.arith.reading.arrays import is_array
from exactstat.arith.reading.domains import Domain, read_int
from exactstat.arith.reading.numbers import refusal
from exactstat.arith.storage import Stored
from exactstat.arith.tree.functions import as_value
from exactstat.arith.tree.value import Value
from exactstat.verification.blocks import Blocks
from exactstat.verification.cases import (
    Arguments,
    Case,
    as_passed,
    mapped,
    own_id,
    read_argument,
    read_name,
)

if TYPE_CHECKING:
    from exactstat.arith.arrays.ball import Ball

Formula = Callable[..., Any]
Truth = Value | list[Value]

# In the name of a derivative, as in "nb_logpmf wrt r".
WRT = " wrt "
# A table has these columns beside the arguments.
_RESERVED = ("id", "kind", "reference", "target", "dtype", "format")
# A case that we make up must have its reference within these limits, whatever the user's are.
_QUICK = Limits(terms=30_000, guard_digits=1000, fraction_digits=20_000)._asdict()
QUICK_DIGITS = 22


class InexactReference(ExactStatError, TypeError):
    """A reference gave a rounded number, such as a float.

    Examples
    --------
    >>> xs.Target("half", ["x"], lambda x: 0.5).reference(1)  # doctest: +IGNORE_EXCEPTION_DETAIL
    Traceback (most recent call last):
    InexactReference: the reference returned 0.5, which may be rounded
    """


class Target(Stored, tag="Target"):
    """A function with a certified reference, to check others against.

    Parameters
    ----------
    name : str
    arguments : list of str
        Their names, in order.
    reference : callable
        It gets each float as the Fraction that it is, and returns a Value, a fraction or a list
        of them. Outside its domain it raises a ValueError.
    cases : iterable
        Tuples or mappings of arguments.
    confirm : callable, optional
        Another algorithm for the same number, which is tried before a failure is reported.

    Examples
    --------
    >>> expm1 = xs.Target("expm1", ["x"], lambda x: xs.Value(x).exp() - 1, [(1e-9,), (0.5,)])
    >>> expm1.reference(1e-9).digits(12)
    '1.00000000050e-9'
    """

    # What a result is: "number", "probability", "log" of a probability, or a discrete "quantile".
    _scale = "number"
    # For a method of a distribution, its name.
    _method = ""
    # Arguments that `integers=True` leaves alone.
    _fractional: Sequence[str] = ()
    # Where the target is the inverse of its `_symbolic` formula, the place of the level.
    _inverse: int | None = None

    @default_environment()
    def __init__(
        self,
        name: str,
        arguments: Sequence[str],
        reference: Formula,
        cases: Iterable[Any] = (),
        confirm: Formula | None = None,
    ) -> None:
        self.name = read_name("name", name)
        self.arguments = tuple(arguments) if is_array(arguments) else ()
        usable = {x for x in self.arguments if str(x).isidentifier() and x not in _RESERVED}
        if not self.arguments or len(usable) < len(self.arguments):
            rule = f"must be a list of distinct names, other than {', '.join(_RESERVED)}"
            raise refusal("arguments", arguments, rule)
        for role, route in ("reference", reference), ("confirm", confirm or reference):
            if not callable(route):
                raise refusal(role, route, "must be a function")
        self._formula, self._confirm = reference, confirm
        self._derivatives: dict[str, Target] = {}
        self._own = counted("cases", self._read_cases(cases))

    @staticmethod
    @default_environment()
    def from_formula(formula: Any, /, **domains: Any) -> Target:
        """The target that a formula defines. It makes its own hard cases.

        Those lie at the ends of the domains, over the whole range of exponents, beside the zeros of
        the formula and of its parts, and where a part overflows or underflows.

        Parameters
        ----------
        formula : str or sympy.Expr
            Any that `evaluate` takes. Text is parsed, and never run.
        **domains : tuple or range
            For each variable, in the order of the arguments: its two ends, which may be infinite,
            or a range of whole numbers. Points at which the formula has no value are left out.

        Returns
        -------
        Target

        Examples
        --------
        >>> import math
        >>> softplus = xs.Target.from_formula("log(1 + exp(x))", x=(-math.inf, math.inf))
        >>> xs.verify(lambda x: math.log(1 + math.exp(x)), softplus).passed
        False
        >>> xs.verify(lambda x: max(x, 0) + math.log1p(math.exp(-abs(x))), softplus).passed
        True
        """
        from exactstat.verification.formula import FormulaTarget

        return FormulaTarget(formula, domains)

    def _arguments(self) -> tuple[Any, ...]:
        cases = [{"id": x.id, "kind": x.kind, **self._by_name(x.arguments)} for x in self._own]
        return self.name, self.arguments, self._formula, cases, self._confirm

    def __repr__(self) -> str:
        return f"<Target {signature(self.name, self.arguments)}>"

    @property
    def _function(self) -> Target:
        """The target itself, or for a derivative of any order, the one that was differentiated."""
        return self

    def _by_name(self, arguments: Arguments) -> dict[str, Any]:
        return dict(zip(self.arguments, as_passed(arguments), strict=True))

    def _exact(self, arguments: Arguments) -> Iterable[Any]:
        return [mapped(lambda x: Fraction(x) if isinstance(x, float) else x, y) for y in arguments]

    def _evaluate(self, formula: Formula, arguments: Arguments) -> Truth:
        """A formula at exactly these ints and doubles."""
        return as_truth(formula(*self._exact(arguments)))

    def _estimate(self, columns: Sequence[Any]) -> Ball | None:
        """Balls about the references of many cases, from an array of doubles for each argument.

        A case with no reference gets NaN. None, Imprecise and DomainError say that there are none.
        """
        return None

    @property
    def _has_estimates(self) -> bool:
        return False

    def _second_routes(self, arguments: Arguments) -> dict[str, Truth]:
        """The truth by each named route that must agree to confirm the reference, if any."""
        if self._confirm is None or self._confirm == self._formula:
            return {}
        return {"confirm": self._evaluate(self._confirm, arguments)}

    @default_environment()
    def reference(self, *arguments: Any) -> Value | list[Value]:
        """The true result at exactly these ints and doubles.

        Parameters
        ----------
        *arguments : int, float or list

        Returns
        -------
        Value
            Or a list of them, for a target whose result is a list.

        Examples
        --------
        >>> xs.targets["beta_cdf"].reference(0.5, 2, 3)
        Value(11/16)
        """
        return self._evaluate(self._formula, self._read_case(arguments, 0).arguments)

    def _domain(self, argument: str) -> Domain | None:
        """None for a list, and where it is not known."""
        return None

    def _invalid_cases(self) -> list[Case]:
        """Cases with one argument each that no convention admits."""
        return []

    def _refusal(self, arguments: Arguments) -> DomainError | None:
        """Why the target has no value there, if that is quick to see."""
        try:
            with suppress(TooLarge, Undecided), quick_limits():
                self._evaluate(self._formula, arguments)
        except DomainError as error:
            return error
        return None

    def _symbolic(self) -> tuple[Any, Sequence[Any]]:
        """The formula in SymPy, and the symbol of each argument."""
        from exactstat.symbolic.calculus.slopes import traced

        try:
            return traced(self._formula, self.arguments)
        except Exception as error:
            raise DomainError(
                f"{self.name} has no derivative, as its reference does not give one formula when "
                f"its arguments are symbols ({reason(error)}): see Target.from_formula"
            ) from error

    def _derivative(self, wrt: str) -> Target:
        """The target whose reference is the partial derivative of this one's."""
        from exactstat.verification.derivative import Derivative

        if not isinstance(wrt, str) or wrt not in self.arguments:
            raise refusal("wrt", wrt, f"must be one of {', '.join(self.arguments)}")
        if wrt not in self._derivatives:
            self._derivatives[wrt] = Derivative(self, wrt)
        return self._derivatives[wrt]

    def _step(self, k: int, arguments: Arguments) -> Value:
        """For a quantile: the q at which it passes from k to k + 1."""
        raise NotImplementedError

    def _count(self, arguments: Arguments) -> Any:
        """How far code that loops over k must go, or None where there is no k."""
        return arguments[self.arguments.index("k")] if "k" in self.arguments else None

    def _read_case(self, given: Any, index: int) -> Case:
        name, id, kind = f"cases[{index}]", own_id(index + 1), "own"
        if isinstance(given, Case):
            id, kind, given = given
        if isinstance(given, Mapping):
            id, kind = given.get("id", id), given.get("kind", kind)
            values = [given[key] for key in self.arguments if key in given]
        else:
            values = list(given) if is_array(given) else [given]
        if len(values) != len(self.arguments):
            raise refusal(name, given, f"must give {', '.join(self.arguments)}")
        pairs = zip(self.arguments, values, strict=True)
        arguments = tuple([read_argument(f"{key} of {name}", x) for key, x in pairs])
        return Case(read_name(f"id of {name}", id), read_name(f"kind of {name}", kind), arguments)

    def _read_cases(self, cases: Any) -> Iterator[Case]:
        if hasattr(cases, "itertuples"):
            columns = list(cases.columns)
            cases = (dict(zip(columns, row, strict=True)) for row in cases.itertuples(index=False))
        if not is_array(cases):
            raise refusal("cases", cases, "must be a list or an iterator of argument tuples")
        return (self._read_case(given, index) for index, given in enumerate(cases))

    def _default_cases(self) -> Iterable[Case]:
        return self._own

    def _long_cases(self) -> Iterable[Case]:
        """Those that code which loops over k may never finish."""
        return ()

    def _random_cases(self, seed: int) -> Iterator[Case]:
        raise DomainError(
            f"{self.name} has no domains: draw its cases yourself, or see from_formula"
        )

    @default_environment()
    def random_cases(self, count: int, seed: int = 0) -> Iterator[Case]:
        """Fresh cases of the default kinds, for `cases=`. A target must know its domains.

        Parameters
        ----------
        count : int
        seed : int

        Returns
        -------
        iterator of Case

        Examples
        --------
        >>> [case.kind for case in xs.targets["nb_mean"].random_cases(3, seed=1)]
        ['ordinary', 'edge', 'real-r']
        """
        check_limit("entries", size := read_int("count", count), "this many cases")
        endless = self._random_cases(read_int("seed", seed))
        if isinstance(endless, Blocks):
            return endless.first(size)
        stream = islice(endless, size)
        return iter(default_environment()(lambda: next(stream, None)), None)

    @default_environment()
    def cases(
        self,
        *,
        where: Callable[..., Any] | None = None,
        integers: bool | Sequence[str] = False,
        max_k: float | None = None,
        dtype: Any = "float64",
    ) -> list[Case]:
        """The default cases, the same on every run.

        Parameters
        ----------
        where, integers, max_k, dtype
            Which cases to keep, as in `verify`.

        Returns
        -------
        list of Case

        Examples
        --------
        >>> xs.targets["nb_sf"].cases(max_k=5)[0].arguments
        (2, 3, 0.254)
        """
        from exactstat.verification.running.selection import Selection

        return list(Selection(self, where, integers, max_k, dtype).of(None))


def signature(name: str, arguments: Sequence[str]) -> str:
    """A target as it is shown: `nb_sf(k, r, p) wrt r`. A formula's name has its arguments."""
    function, wrt, variables = name.partition(WRT)
    if " = " in function:
        return name.replace(";", ", ")
    return f"{function}({', '.join(arguments)}){wrt}{variables}"


def as_truth(result: Any) -> Truth:
    """What a reference returned, as one Value or a list of them."""
    if not is_array(result):
        return _as_exact(result)
    if not (values := counted("the reference", result)):
        raise DomainError("the reference returned an empty list")
    return list(map(_as_exact, values))


def quick_limits() -> AbstractContextManager[Limits]:
    return limits(**_QUICK)


def quick_truth(formula: Callable[[], Any]) -> Truth | None:
    """A reference with its digits worked out, or None if it has no value there, or is dear.

    The cost is counted and not timed, so the answer is the same on every machine.
    """
    try:
        with quick_limits():
            truth = as_truth(formula())
            for value in listed(truth):
                value.digits(QUICK_DIGITS)
    except (DomainError, TooLarge, Undecided):
        return None
    return truth


def listed(truth: Truth) -> list[Value]:
    return truth if isinstance(truth, list) else [truth]


def reason(error: Exception) -> str:
    """Why a reference gave no result. An error that is not ours needs its name."""
    return str(error) if isinstance(error, ExactStatError) else f"{type(error).__name__}: {error}"


def _as_exact(result: Any) -> Value:
    if isinstance(result, Value):
        return result
    if type(result) is mpq:
        return as_value(result)
    if hasattr(result, "_mpf_") or (isinstance(result, float) and math.isfinite(result)):
        raise InexactReference(
            f"the reference returned {result}, which may be rounded: it must return a Value, "
            "a Fraction or an int"
        )
    return Value(result)
