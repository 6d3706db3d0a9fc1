"""The faults and conventions of faults.toml, and which of them accounts for each failure."""

import ast
import math
import re
from typing import NamedTuple

import tomllib

import exactstat as xs
from benchmarks.audit.libraries import HERE, split

_TEXT = tomllib.loads((HERE / "faults.toml").read_text("utf-8"))


class Fault(NamedTuple):
    """The fields are those of faults.toml. A convention has only the first three."""

    checks: str
    text: str
    when: str = "True"
    cause: str = ""
    case: str = ""
    reproducer: str = ""
    label: str = ""

    def covers(self, check, failure):
        if not re.fullmatch(self.checks, check):
            return False
        arguments, answer = failure["arguments"], failure["answer"]
        names = dict(zip(split(check)[0].arguments, arguments, strict=True))
        names |= {"arguments": arguments, "check": check, "inf": math.inf}
        names |= {"truth": float(failure["reference"]), "error": failure["error"]}
        names |= {"answer": math.nan if answer is None else answer, "note": failure["note"]}
        names |= {"isnan": math.isnan, "isfinite": math.isfinite}
        return eval(self.when, names)

    def call(self):
        """The check and the arguments at which the reproducer calls it."""
        check, _, arguments = self.case.partition(" at ")
        return check, ast.literal_eval(f"({arguments},)")


def conventions(library):
    return [Fault(**x) for x in _TEXT["convention"].get(library.name, [])]


def faults(library):
    entries = enumerate(_TEXT["fault"][library.name], 1)
    return [Fault(**x, label=f"{library.letter}{number}") for number, x in entries]


def attributed(library, check, failures):
    """Each failure that is no convention, with the first fault that covers it, or None."""
    excused, known = conventions(library), faults(library)
    return [
        (failure, next((x for x in known if x.covers(check, failure)), None))
        for failure in failures
        if not any(x.covers(check, failure) for x in excused)
    ]


def judged(library, fault, printed):
    """The verifier's result for what the reproducer printed, which must be a failure."""
    check, arguments = fault.call()
    options = library.options(check) | {"where": None, "cases": [arguments], "budget": 0}
    (result,) = xs.verify(lambda *_: float(printed), split(check)[0], **options).results
    assert result.failed and not result._is_ill_conditioned, (fault, result)
    assert fault.covers(check, result._asdict()), (fault, result)
    return result
