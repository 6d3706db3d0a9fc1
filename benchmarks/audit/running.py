"""One library's run on each target that it has, and Arb's value of a reference."""

import json
import sys
from contextlib import closing
from zlib import crc32

import mpmath

import exactstat as xs
from benchmarks.audit.libraries import split
from benchmarks.audit.serving import Served, Server
from exactstat.verification.diagnosis.conditioning import conditioned


class Arb:
    """Arb's own value of a reference. It has a process too, as some cases would take it hours."""

    def __init__(self, folder):
        self._server = Server(sys.executable, "-m", f"{__package__}.in_arb", seconds=3)
        self.version, self._path = self._server.version, folder / "in_arb.jsonl"
        self._path.touch()
        self._replies = dict(map(json.loads, self._path.read_text().splitlines()))

    def close(self):
        self._server.close()

    def value(self, library, check, arguments):
        """As text, or why there is none."""
        name = check if library.gradients else split(check)[0].name
        if (call := f"{name}{tuple(arguments)}") not in self._replies:
            self._replies[call] = self._server.ask(name, arguments)
            with self._path.open("a") as file:
                print(json.dumps([call, self._replies[call]]), file=file)
        return self._replies[call]

    def confirms(self, library, check, arguments, reference):
        """False if Arb has no value. Another value than ours is an error."""
        reply = self.value(library, check, arguments)
        with mpmath.workdps(30):
            try:
                theirs, ours = (mpmath.mpf(x) for x in (reply, reference))
            except ValueError:
                theirs = None
            if theirs is None and "lies elsewhere" not in reply:
                return False
            if theirs is not None and (theirs == ours or mpmath.almosteq(theirs, ours, 1e-18, 0)):
                return True
        raise AssertionError(f"{check} at {arguments}: Arb has {reply}, not {reference}")


def _with_condition(target, result):
    """A report has only so many condition numbers, and the audit needs one for each failure."""
    if result.condition is not None:
        return result
    pairs = zip(target.arguments, result.arguments, strict=True)
    # A count above 2^53 comes as a float, and cannot be moved by a fraction.
    exact = tuple(int(x) if name in ("k", "n") and x == int(x) else x for name, x in pairs)
    (moved,) = conditioned(target, [result._replace(arguments=exact)])
    return result._replace(condition=moved.condition)


def outcome(library, server, check):
    """The count of cases, and the failures that the problem's condition does not excuse."""
    target, _ = split(check)
    options = library.options(check)
    report = xs.verify(Served(server, check), target, **options)
    assert report.checked and not report.problems, report
    judged = target._derivative(options["wrt"]) if library.gradients else target
    failures = [_with_condition(judged, x) for x in report.results if x.failed]
    kept = [x for x in failures if not x._is_ill_conditioned]
    return {
        "version": server.version,
        "checked": report.checked,
        "ill-conditioned": len(failures) - len(kept),
        "diagnosis": [cause.name for cause in report.causes],
        "failures": [x._asdict() for x in kept],
    }


def _digest(library, server, check):
    cases = split(check)[0].cases(where=library.options(check)["where"])
    return crc32(repr([server.version, [x.arguments for x in cases]]).encode())


def outcomes(library, folder):
    """By check. One that `folder` holds, for the same version and cases, is not run again."""
    path = folder / f"{library.adapter}.json"
    known = json.loads(path.read_text()) if path.exists() else {}
    with closing(library.start(folder)) as server:
        for check in server.names:
            digest = _digest(library, server, check)
            if known.get(check, {}).get("digest") != digest:
                print(library.name, check, file=sys.stderr, flush=True)
                known[check] = outcome(library, server, check) | {"digest": digest}
                path.write_text(json.dumps(known))
        return {check: known[check] for check in server.names}
