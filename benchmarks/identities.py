"""Proofs and refutations beside their budgets, and the search for a recurrence beside Maxima's."""

import re
import shutil
import subprocess

import exactstat as xs
from benchmarks.harness import Row, timed
from exactstat.identities.domain import Domain
from exactstat.identities.reading import Reader
from exactstat.identities.search import HIGHEST_ORDER
from exactstat.symbolic.parsing import parse_formula
from exactstat.symbolic.sums.telescoping import telescope
from tests.known_identities import IDENTITIES

# The summands of the left sides, as Maxima reads them.
MAXIMA = {
    "squares": "binomial(n,k)^2",
    "Vandermonde": "binomial(a,k)*binomial(b,n-k)",
    "Dixon": "(-1)^k*binomial(n+b,n+k)*binomial(b+c,b+k)*binomial(c+n,c+k)",
    "Strehl": "binomial(n,k)^3",
    "boundary": "binomial(n+k,k)/2^k",
}


def our_order(sides, where):
    reader = Reader(Domain(sides, where), "n")
    sums = [term for term in reader.difference(sides) if term.last is not None]
    return next(i for i in range(HIGHEST_ORDER + 1) if telescope(sums, i, reader.ring))


def by_maxima(summand, repeats):
    """The seconds of one warm call, and the order that it finds."""
    call = f"Zeilberger({summand}, k, n)"
    program = (
        f"load(zeilberger)$ r: {call}$ t: elapsed_run_time()$ thru {repeats} do {call}$ "
        f'print("took", (elapsed_run_time() - t)/{repeats}, length(r[1][2]) - 1)$'
    )
    command = ["maxima", "--very-quiet", f"--batch-string={program}"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    seconds, order = re.search(r"^took (\S+) (\d+)", output, re.M).groups()
    return float(seconds), int(order)


def compared(name, quick):
    left, right, where = IDENTITIES[name]
    for status, side, budget in (("proven", right, 2), ("refuted", f"{right} + 1e-50", 1)):
        seconds, result = timed(lambda x=side: xs.check_identity(left, x, where), quick, 0.1)
        assert result.status == status
        yield Row(f"{name}, {status}", seconds, f"a budget of {budget} s", budget, 1)
    if name in MAXIMA and shutil.which("maxima") and not quick:
        sides = parse_formula(left), parse_formula("0")
        seconds, order = timed(lambda: our_order(sides, where), quick, 0.1)
        theirs, their_order = by_maxima(MAXIMA[name], 20)
        note = f"orders {order} and {their_order}"
        yield Row(f"{name}, the recurrence", seconds, "Maxima's Zeilberger", theirs, 2, note)


def rows(rng, quick):
    for name in ["squares"] if quick else IDENTITIES:
        yield from compared(name, quick)
