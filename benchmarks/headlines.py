"""The jobs that docs/speed.md shows. A suite is run only as far as its last such row."""

import random
import re
from operator import attrgetter

from benchmarks import (
    bulk,
    distances,
    engine,
    fits,
    formulas,
    huge,
    mnb,
    orders,
    survey,
    survival,
)
from benchmarks.survey.jobs import JOBS

# Each generator of rows, and for each row that is wanted a regex for "job | peer".
WANTED = {
    engine.fractions: ["near 1,000 . FLINT"],
    engine.thirty_digits: ["near 35 ", "near 2,000 "],
    mnb.probability_of_order: ["near 1,000 "],
    orders.rows: [" 3 arms.*scipy", " 10 arms.*scipy", " 10 arms.*sharing"],
    mnb.doubles: ["`pmf` at 1,000 ", "`cdf` at 1,000 ", "`pmf` at 100,000 "],
    mnb.quantiles: [r"ppf\(0.999\)"],
    mnb.many_digits: ["to 50 digits"],
    fits.npmle_rows: ["n = 1,000 .*geometric", "n = 10,000 .*geometric"],
    distances.rows: ["double . SciPy", "50 digits"],
    survival.rows: ["distinct times"],
    formulas.rows: ["b = 1,000"],
    engine.start_up: ["kinv"],
    bulk.array_rows: ["`Beta", "`evaluate", "`Gamma", "`evaluate", "`kinv"],
    bulk.sweep_rows: [" moderate"] * 5 + [" hard"] * 3,
    huge.points: ["Beta.*doubles"],
}
# Jobs of the survey that peers win. Each is shown at the size where it does worst.
LOST = [
    "`evaluate('gamma(a) / gamma(a + b)', a=a, b=b)`, arrays of exponents, double",
    "`Beta(a, b).cdf(0.5)`, float exponents, double",
    "`Beta(alpha, beta).cdf(q)`, unsorted draws, double",
    "`d().cdf(k)`, dense array with rational shapes, fraction",
    "`d().sf(k)`, float shapes, double",
    "`d().sf(k)`, float shapes, 1,000 digits",
]


def picked(rows, patterns):
    """The first row that matches each pattern, in turn. A skipped suite has no rows."""
    found, seen = [], False
    for row in rows:
        seen = True
        if re.search(patterns[len(found)], f"{row.job} | {row.peer_name}"):
            found.append(row)
        if len(found) == len(patterns):
            return found
    if seen:
        raise LookupError(f"no row matches {patterns[len(found)]!r}")
    return []


def _surveyed(names, seed, quick):
    return list(survey.rows(random.Random(seed), quick, f"^({'|'.join(map(re.escape, names))})$"))


def measured(seed, quick):
    """The rows of the page's tables, and those of its plot."""
    # The survey measures in forked processes, so it goes first, while this one is small.
    drawn = [job.name(form) for job in JOBS for form in job.plot]
    surveyed = _surveyed(drawn + LOST, seed, quick)
    rows = []
    for suite, patterns in WANTED.items():
        # A quick run has other sizes, so its first row stands in.
        rows += picked(suite(random.Random(seed), quick), [""] if quick else patterns)
    for name in LOST:
        # These leave out a peer with too few right digits.
        fair = [row for row in surveyed if row.job == name and row.peer_name in dict(row.peers)]
        rows.append(min(fair, key=attrgetter("ratio")))
    return rows, surveyed
