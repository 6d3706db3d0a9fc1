"""Each library answers in a process of its own, a line for a line, so that a hang costs one case.

A request is a name and its arguments. The reply is a number, or the text of an error. The first
line that the process prints is its version, and the second has the names that it knows.
"""

import os
import resource
import select
import subprocess
import sys
import warnings
from pathlib import Path

from exactstat.verification.running.answers import Program, read_answer
from exactstat.verification.running.tolerance import FORMATS

HANG, CRASH = "no answer in time", "the process crashed"
_MOST_BYTES = 4 * 2**30


def _limit_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))


class Server:
    """A call may take `seconds` of CPU time, so the verdict does not depend on the machine's load.

    With `hexadecimal`, it gets its arguments so, since R may misread a decimal.
    """

    def __init__(self, *command, seconds=2, hexadecimal=False):
        self._command, self._seconds, self._hexadecimal = command, seconds, hexadecimal
        self._start()

    def _start(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        self._process = subprocess.Popen(self._command, preexec_fn=_limit_memory, **pipes)
        self.version = self._process.stdout.readline().strip()
        self.names = self._process.stdout.readline().split()
        if not self.names:
            raise RuntimeError(f"{self._command} did not start")

    def close(self):
        self._process.kill()
        self._process.communicate()

    def _cpu_seconds(self):
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def _answers_in_time(self):
        deadline = None
        while not select.select([self._process.stdout], [], [], 0.1)[0]:
            deadline = deadline or self._cpu_seconds() + self._seconds
            if self._cpu_seconds() > deadline:
                return False
        return True

    def ask(self, name, arguments):
        words = [float(x).hex() if self._hexadecimal else repr(x) for x in arguments]
        print(name, *words, file=self._process.stdin)
        in_time = self._answers_in_time()
        if in_time and (reply := self._process.stdout.readline()):
            return reply.strip()
        self.close()
        self._start()
        return CRASH if in_time else HANG


class Served(Program):
    """One function of a server, for `verify`."""

    live = False

    def __init__(self, server, name):
        self.name, self.problems, self._server = name, [], server

    def answers(self, cases):
        replies = [self._server.ask(self.name, case.arguments) for case in cases]
        return [read_answer(reply, FORMATS["float64"]) for reply in replies]


def serve(version, functions, text=lambda x: float(x).hex()):
    """The other end, for a library in Python."""
    warnings.simplefilter("ignore")
    print(version, " ".join(functions), sep="\n", flush=True)
    for line in sys.stdin:
        name, *words = line.split()
        arguments = [int(x) if x.lstrip("-").isdigit() else float(x) for x in words]
        try:
            reply = text(functions[name](*arguments))
        except Exception as error:
            reply = " ".join(f"{type(error).__name__}: {error}".split())
        print(reply, flush=True)
