"""The generated parts of docs/audit.md."""

import re
from collections import defaultdict
from decimal import Decimal
from typing import NamedTuple

from benchmarks.audit import faults
from benchmarks.audit.libraries import split

MARK = "<!-- python -m benchmarks.audit writes all that follows. -->"
_SPECIAL = {
    "gammaln, digamma, betaln": "gammaln|digamma|betaln",
    "erfc, log_ndtr": "erfc|log_ndtr",
    "betainc and kin": "betainc.*",
    "gammainc and kin": "gammainc.*",
    "hyp2f1, hyp1f1": r"hyp\df1",
}


def family_of(check):
    target = split(check)[0]
    if target._method:
        return target.name.rpartition("_")[0]
    return next((x for x, y in _SPECIAL.items() if re.fullmatch(y, target.name)), target.name)


class Audit(NamedTuple):
    """`outcomes` are by check. `shown` has each fault with its reproducer's output and result."""

    library: object
    outcomes: dict
    shown: list

    def failures(self, checks):
        pairs = [faults.attributed(self.library, x, self.outcomes[x]["failures"]) for x in checks]
        return [pair for own in pairs for pair in own]

    def count(self, checks):
        checked = sum(self.outcomes[x]["checked"] for x in checks)
        return f"{len(self.failures(checks)):,} of {checked:,}"

    def families(self):
        found = defaultdict(list)
        for check in self.outcomes:
            found[family_of(check)].append(check)
        return found


def _row(*cells):
    return f"| {' | '.join(cells)} |"


def _cell(audit, checks):
    if not checks:
        return ""
    labels = {fault.label if fault else "unlisted" for _, fault in audit.failures(checks)}
    labels = sorted(labels, key=lambda x: (len(x), x))
    return "<br>".join(filter(None, [audit.count(checks), " ".join(labels)]))


def matrix(audits):
    columns = [(audit, audit.families()) for audit in audits if "kinv" not in audit.families()]
    names = {name for _, families in columns for name in families}
    yield _row("Family", *[audit.library.name for audit, _ in columns])
    yield "|---" * (len(columns) + 1) + "|"
    for name in sorted(names - set(_SPECIAL)) + [x for x in _SPECIAL if x in names]:
        yield _row(name, *[_cell(audit, families.get(name)) for audit, families in columns])


def apart(answer, truth):
    """Both numbers, to two digits past the first at which they differ."""
    truth = Decimal(truth)
    if answer == "an error":
        return answer, f"{truth:.3g}"
    answer = Decimal(answer.replace("-nan", "nan"))
    for digits in range(1, 16):
        if not answer.is_finite() or abs(answer - truth) > abs(truth) / 10**digits:
            break
    return tuple(f"{x:.{digits + 2}g}".replace("Infinity", "inf") for x in (answer, truth))


def _passing(audit):
    """The checks with no fault, by family."""
    for family, checks in sorted(audit.families().items()):
        if not (sound := [x for x in checks if not audit.failures([x])]):
            continue
        short = ", ".join(x.removeprefix(f"{family}_") for x in sound)
        if family in _SPECIAL:
            yield short
        else:
            yield f"all of {family}" if sound == checks and len(sound) > 4 else f"{family}: {short}"


def section(audit):
    library, outcomes = audit.library, audit.outcomes
    failures = [failure for failure, _ in audit.failures(outcomes)]
    ill = sum(x["ill-conditioned"] for x in outcomes.values())
    yield f"## {library.name} {next(iter(outcomes.values()))['version']}\n"
    yield (
        f"{audit.count(outcomes)} cases fail, and Arb confirms the reference at "
        f"{sum(x['confirmed'] for x in failures):,} of them. "
        f"Ill-conditioned, and not counted: {ill:,}.\n"
    )
    yield _row("", "Fault", "Reproducer", "Gives", "Truth", "Cause")
    yield "|---|---|---|--:|--:|---|"
    for fault, printed, result in audit.shown:
        numbers = apart(printed, result.reference)
        yield _row(fault.label, fault.text, f"`{fault.reproducer}`", *numbers, fault.cause)
    if passing := "; ".join(_passing(audit)):
        yield f"\n**No fault on these cases:** {passing}."
    if excused := " ".join(x.text for x in faults.conventions(library)):
        yield f"\n**Conventions:** {excused}"


def text(audits):
    parts = [["## Library against family\n", *matrix(audits)], *map(section, audits)]
    return "\n\n".join("\n".join(part) for part in parts) + "\n"
