"""Proofs and refutations beside their budgets, and the search for a recurrence beside Maxima's."""

import re
import shutil
import subprocess
import time

import sympy

import exactstat as xs
from benchmarks.harness import Row, clear_caches, timed
from exactstat.identities.domain import Domain
from exactstat.identities.reading import Reader
from exactstat.identities.search import HIGHEST_ORDER
from exactstat.symbolic.parsing import parse_formula
from exactstat.symbolic.sums.telescoping import telescope
from tests.known_identities import IDENTITIES

# Summands, as both read them, with the first index and our conditions. Each sum ends at n.
SUMMANDS = {
    "squares": ("binomial(n,k)^2", "0", None),
    "Vandermonde": ("binomial(a,k)*binomial(b,n-k)", "0", None),
    "Dixon": (
        "(-1)^k*binomial(n+b,n+k)*binomial(b+c,b+k)*binomial(c+n,c+k)",
        "-n",
        "b >= 0 and c >= 0",
    ),
    "Strehl": ("binomial(n,k)^3", "0", None),
    "boundary": ("binomial(n+k,k)/2^k", "0", None),
    "Apery": ("binomial(n,k)^2*binomial(n+k,k)^2", "0", None),
    "fourth powers": ("binomial(n,k)^4", "0", None),
    "sixth powers": ("binomial(n,k)^6", "0", None),
}
_BATCHES, _SECONDS_PER_BATCH = 3, 0.4


def our_recurrence(sides, where):
    reader = Reader(Domain(sides, where), "n")
    sums = [term for term in reader.difference(sides) if term.last is not None]
    found = (telescope(sums, order, reader.ring) for order in range(HIGHEST_ORDER + 1))
    return next(filter(None, found))[0]


def by_us(sides, where):
    """The mean CPU time of a call, with the caches cleared, and the recurrence."""
    total, count = 0, 0
    while total < _SECONDS_PER_BATCH:
        clear_caches()
        start = time.process_time()
        operator = our_recurrence(sides, where)
        total, count = total + time.process_time() - start, count + 1
    return total / count, [x.as_expr() for x in operator]


def by_maxima(summand):
    """The mean CPU time of a warm call, and the recurrence."""
    call = f"Zeilberger({summand}, k, n)"
    program = (
        f"display2d: false$ linel: 10000$ load(zeilberger)$ r: {call}$ t: elapsed_run_time()$ "
        f"calls: 0$ while elapsed_run_time() - t < {_SECONDS_PER_BATCH} do "
        f'({call}, calls: calls + 1)$ print("took", (elapsed_run_time() - t)/calls, r[1][2])$'
    )
    command = ["maxima", "--very-quiet", f"--batch-string={program}"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    seconds, operator = re.search(r"^took (\S+) \[(.*)\]", output, re.M).groups()
    return float(seconds), [parse_formula(x).doit() for x in operator.split(",")]


def recurrence(name):
    """Each side's best batch, in turns. The two recurrences must be proportional."""
    summand, first, where = SUMMANDS[name]
    sides = parse_formula(f"Sum({summand}, (k,{first},n))"), sympy.S.Zero
    ours, theirs = zip(
        *[(by_us(sides, where), by_maxima(summand)) for _ in range(_BATCHES)], strict=True
    )
    one, other = ours[0][1], theirs[0][1]
    assert not any(
        sympy.expand(x * other[-1] - y * one[-1]) for x, y in zip(one, other, strict=True)
    )
    seconds, peer = (min(seconds for seconds, _ in batches) for batches in (ours, theirs))
    note = f"order {len(one) - 1}"
    return Row(f"{name}, the recurrence", seconds, "Maxima's Zeilberger", peer, 2, note)


def budgets(name, quick):
    left, right, where = IDENTITIES[name]
    for status, side, budget in (("proven", right, 2), ("refuted", f"{right} + 1e-50", 1)):
        seconds, result = timed(lambda x=side: xs.check_identity(left, x, where), quick, 0.1)
        assert result.status == status
        yield Row(f"{name}, {status}", seconds, f"a budget of {budget} s", budget, 1)


def rows(rng, quick):
    for name in ["squares"] if quick else IDENTITIES:
        yield from budgets(name, quick)
    if shutil.which("maxima") and not quick:
        yield from map(recurrence, SUMMANDS)
