"""One line of LaTeX for an expression, in the notation of the two works."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from functools import singledispatch
from itertools import permutations
from typing import Any

import sympy
from gmpy2 import mpq, mpz
from sympy.printing.latex import LatexPrinter, greek_letters_set

from exactstat.arith.enclosures.enclosure import enclose_fraction
from exactstat.arith.reading.numbers import refusal
from exactstat.symbolic.cases import INEQUALITIES, is_finiteness, split_domain, whole_number_in
from exactstat.symbolic.functions import bracketed_power, record_of, recorded_latex
from exactstat.symbolic.ordering import NaturalOrder, is_linear
from exactstat.symbolic.unevaluated import bare, raw
from exactstat.symbolic.written import Letters, WrittenNumber
from exactstat.typesetting.glyphs import GREEK
from exactstat.typesetting.text import spelt_name, text_latex

# A longer integer would run off the page, so only its two ends are shown.
MOST_DIGITS = 60
_END_DIGITS = 12
# SymPy splits the root of 2π, and writes 1/√(2π) as √2/(2√π).
_TWO_PI, _TWO = sympy.Dummy("0"), sympy.Dummy("1")
_NUMBERS = {_TWO_PI: r"2 \pi", _TWO: "2"}

_COMMANDS = "|".join(
    sorted(
        {*greek_letters_set, *GREEK.values()} - {"omicron", "lamda"}
        | {"ell", "varepsilon", "varphi", "vartheta", "infty", "prime"}
    )
)
_ACCENTS = "hat|widehat|bar|tilde|widetilde|mathrm|mathbf|mathcal|mathbb|boldsymbol"
_LETTER = rf"(?:[A-Za-z0-9]|\\(?:{_COMMANDS})(?![A-Za-z]))"
_ATOM = rf"(?:{_LETTER}|\\(?:{_ACCENTS})(?:\{{{_LETTER}+\}}|(?: |(?![A-Za-z])){_LETTER}))"
_SCRIPT = rf"(?:{_LETTER}|\{{(?:{_ATOM}|[-+, *])+\}})"
# A name is mathematics if SymPy's own rules cover it, or if it is a plain piece of LaTeX.
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:(?:__?|\^)[A-Za-z0-9]+)*")
_LATEX_NAME = re.compile(rf"{_ATOM}+(?:'+|(?:_{_SCRIPT})?(?:\^{_SCRIPT})?)")


def integer_latex(n: int | mpz, most: int = MOST_DIGITS) -> str:
    size = abs(mpz(n))
    length = size.num_digits()  # may be one too many
    if length <= most or size < 10**most:
        return mpz(n).digits()
    dropped = length - _END_DIGITS - 1
    scale = enclose_fraction(mpq(1, 10), 256).power(dropped, 256)
    low, high = map(math.floor, enclose_fraction(mpq(size), 256).times(scale, 256).bounds())
    head = mpz(low if low == high else size // mpz(10) ** dropped).digits()
    tail = (size % 10**_END_DIGITS).digits().zfill(_END_DIGITS)
    ends = rf"{head[:_END_DIGITS]}\ldots{tail}"
    return rf"{'-' * (n < 0)}\underbrace{{{ends}}}_{{{dropped + len(head)}\text{{ digits}}}}"


def fraction_latex(above: int | mpz, below: int | mpz, most: int = MOST_DIGITS) -> str:
    if below == 1:
        return integer_latex(above, most)
    parts = integer_latex(abs(mpz(above)), most), integer_latex(below, most)
    return "- " * (above < 0) + r"\frac{{{}}}{{{}}}".format(*parts)


def _raised(text: str, exp: str | None) -> str:
    return text if exp is None else f"{text}^{{{exp}}}"


def _is_halved(product: Any) -> bool:
    return bool(product.args[0].is_Rational and product.args[0].q % 2 == 0)


def _follows_a_binomial(x: Any) -> bool:
    """Whether a factor is a power of a formula above the line, or a Beta function."""
    is_power = x.is_Pow and x.base.free_symbols and (x.exp.free_symbols or x.exp.is_positive)
    return bool(is_power) or isinstance(x.as_base_exp()[0], sympy.beta)


def _under_one_root(x: Any) -> Any:
    """√2 √n as √(2n), and √2 x/2 as x/√2, in a product of symbols."""
    for half in (sympy.S.Half, -sympy.S.Half):
        roots = [y for y in x.args if y.is_Pow and y.exp == half and not y.has(_TWO_PI)]
        numbers = [y for y in roots if y.is_number]
        if len(roots) == 2 and len(numbers) == 1:
            factors = [z for y in roots for z in sympy.Mul.make_args(y.base)]
            has_sum = any(y.base.is_Add for y in roots)  # into which SymPy would multiply the 2
            inside = raw(sympy.Mul, *factors) if has_sum else sympy.Mul(*factors)
            root = raw(sympy.Pow, inside, half)
            return raw(sympy.Mul, *[y for y in x.args if y not in roots], root)
    if sympy.sqrt(2) in x.args and _is_halved(x):
        return x * sympy.sqrt(2) / sympy.sqrt(_TWO)
    return x


@singledispatch
def number_name(node: Any, printer: Printer) -> str | None:
    """LaTeX that says which number a node with no closed form is, where a letter would not."""
    return None


@singledispatch
def usual_number(node: Any) -> Any | None:
    """A node with no closed form, in another such number that a reader knows better."""
    return None


class Printer(NaturalOrder, LatexPrinter):  # type: ignore[misc]
    """SymPy's printer, with integers of any size. `symbols` gives LaTeX for names."""

    def __init__(self, symbols: Mapping[Any, Any] | None = None, *, in_order: bool = False) -> None:
        super().__init__({"order": "none"} if in_order else {})
        if not isinstance(symbols, (Mapping, type(None))):
            raise refusal("symbols", symbols, "must map names to LaTeX, as {'a': r'\\alpha'} does")
        self.renamed: dict[str, str] = {}
        self.abbreviated: dict[Any, str] = {}
        self.letters = Letters()
        self.renamed = {
            str(getattr(old, "name", old)): new if isinstance(new, str) else self._print(new)
            for old, new in (symbols or {}).items()
        }

    def _print(self, x: Any, **settings: Any) -> str:
        if self.abbreviated and isinstance(x, sympy.Basic) and x in self.abbreviated:
            return _raised(self.abbreviated[x], settings.get("exp"))
        if isinstance(x, WrittenNumber) and (name := number_name(x.value.node, self)):
            return name
        record = record_of(x)
        text = record and recorded_latex(record, self, x, settings.get("exp"))
        return text or str(super()._print(x, **settings))

    def name(self, name: str) -> str:
        """LaTeX for a symbol's name. One that is no mathematics stays text."""
        if name in self.renamed:
            return self.renamed[name]
        spelt = spelt_name(name)
        if _PLAIN_NAME.fullmatch(spelt):
            text: str = self._deal_with_super_sub(spelt)
            return re.sub(r"^[A-Za-z]{3,}", lambda word: rf"\mathrm{{{word[0]}}}", text)
        return name if _LATEX_NAME.fullmatch(name) else rf"\text{{{text_latex(name)}}}"

    def _print_Symbol(self, x: Any, style: str = "plain") -> str:
        return _NUMBERS.get(x) or self.name(x.name)

    _print_Dummy = _print_Symbol

    def _print_Indexed(self, x: Any) -> str:
        base, indices = self.name(x.base.name), ",".join(map(self._print, x.indices))
        return f"{{{base}}}_{{{indices}}}" if re.search("[_^']", base) else f"{base}_{{{indices}}}"

    def _print_AppliedUndef(self, x: Any, exp: str | None = None) -> str:
        return self._call(self.name(x.name), x.args, exp)

    def _print_Function(self, x: Any, exp: str | None = None) -> str:
        if isinstance(x, sympy.core.function.AppliedUndef):
            return self._print_AppliedUndef(x, exp)
        return str(super()._print_Function(x, exp))

    def _call(self, name: str, arguments: Any, exp: str | None) -> str:
        return _raised(rf"{name}\left({', '.join(map(self._print, arguments))}\right)", exp)

    def _print_Rational(self, x: Any) -> str:
        return fraction_latex(x.p, x.q)

    def _print_UnevaluatedExpr(self, x: Any) -> str:
        return self._print(x.args[0])

    def _needs_brackets(self, x: Any) -> bool:
        return bool(super()._needs_brackets(shown(x)))

    def _needs_mul_brackets(self, x: Any, first: bool = False, last: bool = False) -> bool:
        return bool(super()._needs_mul_brackets(shown(x), first, last))

    def _print_Add(self, x: Any, order: str | None = None) -> str:
        """SymPy multiplies (n + 1)/2 out."""
        if (order or self.order) != "none" and is_linear(x.args):
            scales = [term.as_coeff_Mul(rational=True)[0] for term in x.args]
            if len(below := {scale.q for scale in scales}) == 1 and below != {1}:
                sign = -1 if all(scale < 0 for scale in scales) else 1
                above = self._print(x * (sign * scales[0].q))
                return "- " * (sign < 0) + rf"\frac{{{above}}}{{{scales[0].q}}}"
        return str(super()._print_Add(x, order))

    def _print_Derivative(self, x: Any) -> str:
        # Without brackets, the derivative of a product reads as that of its first factor.
        text, inner = str(super()._print_Derivative(x)), self._print(x.expr)
        if shown(x.expr).is_Mul and text.endswith(inner):
            return rf"{text.removesuffix(inner)}\left[{inner}\right]"
        return text

    def _print_Subs(self, x: Any) -> str:
        pairs = zip(x.variables, x.point, strict=True)
        at = r",\, ".join(f"{self._print(old)} = {self._print(new)}" for old, new in pairs)
        return rf"\left. {self._print(x.expr)} \right|_{{{at}}}"

    def _print_betainc(self, x: Any, exp: str | None = None, operator: str = "B") -> str:
        a, b, low, high = x.args
        if shown(low) != 0:
            return str(super()._print_betainc(x, exp, operator))
        return self._call(f"{operator}_{{{self._print(high)}}}", (a, b), exp)

    def _print_Mul(self, x: Any) -> str:
        if self.order != "none":
            if {sympy.sqrt(2), 1 / sympy.sqrt(sympy.pi)} < set(x.args) and _is_halved(x):
                x = x * sympy.sqrt(2 * sympy.pi) / sympy.sqrt(_TWO_PI)
            x = _under_one_root(x) if x.is_Mul and x.free_symbols else x
            choices = [factor for factor in x.args if isinstance(factor, sympy.binomial)]
            others = [factor for factor in x.args if factor not in choices]
            if choices and others and all(map(_follows_a_binomial, others)):
                return " ".join(self._print(sympy.Mul(*part)) for part in (choices, others))
        # The p of ₚFq must not look like a subscript of the factor before it.
        return str(super()._print_Mul(x)).replace(" {}_{", r" \, {}_{")

    def _print_Pow(self, x: Any) -> str:
        base = shown(x.base)
        if isinstance(base, sympy.Piecewise):
            return bracketed_power(self._print(base), self._print(x.exp))
        if base.is_Rational and x.exp.is_Rational and x.exp.p < 0:
            # SymPy's own would work this power out.
            below = base if x.exp == -1 else sympy.Pow(base, -x.exp, evaluate=False)
            return rf"\frac{{1}}{{{self._print(below)}}}"
        return str(super()._print_Pow(x))

    def _print_Relational(self, x: Any) -> str:
        if (number := whole_number_in(x)) is not None:
            return rf"{self._print(number)} \in \mathbb{{Z}}"
        return str(super()._print_Relational(x))

    def _operands(self, conditions: Any) -> list[str]:
        texts = [(self._print(x), isinstance(x, (sympy.And, sympy.Or))) for x in conditions]
        return [rf"\left({text}\right)" if is_compound else text for text, is_compound in texts]

    def _conjuncts(self, conditions: list[Any]) -> list[str]:
        """Conditions that all hold, with two bounds on a symbol as one: 0 < p < 1."""
        texts = dict(zip(conditions, self._operands(conditions), strict=True))
        bounds = [x for x in conditions if isinstance(x, INEQUALITIES)]
        for low, high in permutations(bounds, 2):
            if (
                low.gts == high.lts
                and low.gts.is_Symbol
                and low.lts.is_number
                and {low, high} <= texts.keys()
            ):
                first, second = (r"\leq" if "=" in x.rel_op else "<" for x in (low, high))
                parts = map(self._print, (low.lts, low.gts, high.gts))
                texts[low] = "{} {first} {} {second} {}".format(*parts, first=first, second=second)
                del texts[high]
        return list(texts.values())

    def _print_Or(self, x: Any) -> str:
        return r" \text{ or } ".join(self._operands(x.args))

    def _print_And(self, x: Any) -> str:
        stated = [condition for condition in x.args if not is_finiteness(condition)]
        return r" \text{ and } ".join(self._conjuncts(stated or list(x.args)))

    def domain(self, condition: Any) -> str | None:
        """The conditions of a formula, listed by symbol. A reader takes symbols to be finite."""
        stated = [x for x in sympy.And.make_args(condition) if not is_finiteness(x)]
        stated.sort(key=lambda x: (sorted(map(str, x.free_symbols)), not x.is_Equality, str(x)))
        texts = self._conjuncts(stated) if len(stated) > 1 else list(map(self._print, stated))
        return r"\text{for } " + r",\, ".join(texts) if texts else None

    def doprint(self, x: Any) -> str:
        formula, condition = split_domain(x)
        domain = None if condition is sympy.true else self.domain(condition)
        return str(super().doprint(formula)) + (rf" \quad {domain}" if domain else "")


def shown(x: Any) -> Any:
    """What is printed for x. For a number that has only a letter, the printer chooses that."""
    x = bare(x)
    return shown(x.formula) if isinstance(x, WrittenNumber) and not x.formula.is_Symbol else x
