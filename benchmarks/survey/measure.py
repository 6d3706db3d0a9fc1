"""One job at each of its sizes: time, memory, and the peer that is hardest to beat."""

import math
import multiprocessing
import os
import pkgutil
import random
import resource
import signal
import warnings
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import partial
from importlib import import_module
from typing import NamedTuple

import numpy as np
import sympy

import exactstat as xs
from benchmarks.harness import Growth, Row, right_digits, timed
from benchmarks.survey import peers
from benchmarks.survey.peers import Reported

SECONDS_PER_SIDE = 0.06
OUR_PATIENCE = 30
PEER_PATIENCE = 2
# Python's own overhead fills a call of fewer seconds, so C sets it no target.
FLOOR = 100e-6
# A peer that takes this long is not tried on the next size.
PEER_SLOW = 0.3
MEGABYTE = 2**20
# Less than this may fit in memory that the process already has, and so cannot show growth.
LEAST_MEMORY = 4 * MEGABYTE
NAMES = {"Fraction": Fraction, "np": np, "sympy": sympy, **vars(peers)}

DIGITS = {"double": 16, "50 digits": 50, "1,000 digits": 1000}


class Rival(NamedTuple):
    kind: str
    seconds: float
    target: float | None
    note: str


def load_all():
    """Import once, here, what each process would import on use."""
    for module in pkgutil.walk_packages(xs.__path__, "exactstat."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    for name in ("matplotlib.pyplot", "scipy.optimize", "scipy.linalg"):
        import_module(name)
    NAMES.update({name: getattr(xs, name) for name in dir(xs)})


def ask(result, form):
    """Results are lazy, so this is where the work is done."""
    table = isinstance(result, xs.Values)
    if form == "double":
        return result.floats() if table else float(result)
    if form == "fraction":
        return result.rationals() if table else result.rational()
    return result.digits(DIGITS[form]) if form in DIGITS else result


def _bound(code, names):
    return eval(f"lambda: {code}", {**NAMES, **names})


def _peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * peers.RSS_UNIT


def _time(call, quick):
    seconds, answer = timed(call, quick, SECONDS_PER_SIDE)
    return (answer.seconds if isinstance(answer, Reported) else seconds), answer


def _give_up(*_):
    raise TimeoutError


def digits_right(answer, result, form):
    """The fewest right digits among some 20 entries, which include the first and the last."""
    answers, values = (answer, result) if isinstance(result, xs.Values) else ([answer], [result])
    assert len(answers) == len(values)
    picks = {round(i * (len(values) - 1) / 19) for i in range(20)}
    if form == "fraction":
        for i in picks:
            ratio = int(answers[i].numerator), int(answers[i].denominator)
            assert ratio == values[i].rational().as_integer_ratio(), "the fractions differ"
        return math.inf
    wanted = DIGITS[form]
    if form == "double":
        pairs = [(float(answers[i]), float(values[i])) for i in picks]
        pairs = [(Decimal(theirs), str(Decimal(ours))) for theirs, ours in pairs]
    else:
        pairs = [(answers[i], values[i].digits(wanted)) for i in picks]
    return min(wanted if Decimal(a) == Decimal(b) else right_digits(a, b) for a, b in pairs)


def _against(job, form, kind, names, result, quick):
    """A peer's time, the target that it sets, and a note."""
    peer = peers.KINDS[kind]
    call = _bound(job.peers[kind], {**names, "M": peer.numbers})
    if kind == "start":
        call()  # writes the bytecode
    signal.alarm(0 if peer.external or quick else PEER_PATIENCE)
    try:
        seconds, answer = _time(partial(peer.run, call, DIGITS.get(form)), quick)
    finally:
        signal.alarm(0)
    target = peer.target if job.target is None else job.target
    if form not in (*DIGITS, "fraction"):
        return seconds, target, answer.note if isinstance(answer, Reported) else ""
    digits = digits_right(answer, result, form)
    if form == "fraction":
        return seconds, target, "exact"
    if peer.target == 1 and seconds < 200e-6:
        target = 1 / 3
    # Unproven doubles count while half their digits are right. Others must have all but the last.
    enough = digits >= (8 if peer.target == 1 else DIGITS[form] - 2)
    return seconds, target if enough else None, f"{min(digits, DIGITS[form])} digits right"


def _measure(job, form, small, names, kinds, quick):
    """Our time and memory, and each peer's result. This runs in a process of its own."""
    signal.signal(signal.SIGALRM, _give_up)
    warnings.simplefilter("ignore")  # a peer is judged by its digits
    runner = "exactstat_here" if quick and "start" not in job.peers else "exactstat"
    code = f"{runner}(f{job.call!r})" if form == "shell" else job.call
    call = _bound(code, names)
    if not quick:
        ask(_bound(code, small)(), "double" if form in DIGITS else form)
    before = _peak()
    seconds, answer = _time(lambda: ask(call(), form), quick)
    memory = answer.memory if isinstance(answer, Reported) else _peak() - before
    result = call() if kinds and form in (*DIGITS, "fraction") else None
    found = []
    for kind in kinds:
        with suppress(TimeoutError, *peers.NO_CONVERGENCE):
            found.append(Rival(kind, *_against(job, form, kind, names, result, quick)))
    return seconds, memory, found


def apart(call, folder):
    """The result of a call in a fork, whose peak memory starts afresh; or else why it has none."""

    def work():
        os.chdir(folder)
        try:
            sender.send(call())
        except (xs.TooLarge, xs.Undecided) as error:
            sender.send(type(error).__name__)

    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(OUR_PATIENCE) else f"over {OUR_PATIENCE} s"
    except EOFError:
        return "it failed"  # the fork has printed why, and the other jobs can still be timed
    finally:
        process.kill()
        process.join()


def _with_growth(row, last, job, form):
    if not last or row.size != 10 * last.size:
        return row
    new, old = (max(x.memory or 0, LEAST_MEMORY) for x in (row, last))
    most = 1.5 * 10 ** job.power(form)
    return row._replace(
        growth=Growth(row.ours / last.ours, new / old, most, job.most_memory or most)
    )


def _with_peers(row, found):
    """The row shows the peer whose target is the hardest to meet."""
    hardest = min(found, key=lambda x: (not x.target, x.seconds / (x.target or 1)))
    is_at_the_floor = row.ours < FLOOR and hardest.kind in ("arb", "flint")
    return row._replace(
        peer_name=peers.KINDS[hardest.kind].name,
        peer=hardest.seconds,
        target=None if is_at_the_floor else hardest.target,
        note=hardest.note,
        peers=tuple((peers.KINDS[x.kind].name, x.seconds) for x in found if x.target),
    )


def series(job, form, seed, folder, quick):
    """A row for each size. The seed and the size alone fix the input, so one job can be rerun."""
    kinds = [kind for kind in job.peers if form in peers.KINDS[kind].forms]
    kinds = [kind for kind in kinds if not (quick and peers.KINDS[kind].external)]
    small, last, name, title = None, None, job.name(form), job.plot.get(form, "")
    note = "no peer answered in time" if kinds else ""
    for size in job.sizes[: 1 if quick else job.forms[form]]:
        names = {"n": size, **job.inputs(random.Random(seed), size)}
        small = small or names
        outcome = apart(partial(_measure, job, form, small, names, kinds, quick), folder)
        if isinstance(outcome, str):
            yield Row(name, math.inf, note=outcome, size=size)
            return
        seconds, memory, found = outcome
        memory = memory if memory > MEGABYTE else None
        row = Row(name, seconds, note=note, size=size, memory=memory, title=title)
        last = _with_growth(_with_peers(row, found) if found else row, last, job, form)
        kinds = [x.kind for x in found if x.seconds < PEER_SLOW or peers.KINDS[x.kind].external]
        yield last
