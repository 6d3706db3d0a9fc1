"""Every public function and subcommand, through each interface and at three sizes.

`jobs.py` lists the calls, `inputs.py` draws their arguments, `peers.py` has other ways to the same
answers, and `measure.py` times one call in a process of its own. It needs `fork`.
"""

import re
import sys
import tempfile

import click

from benchmarks.survey.jobs import JOBS
from benchmarks.survey.measure import load_all, series


def rows(rng, quick, only=""):
    seed = rng.getrandbits(32)
    chosen = [(job, form) for job in JOBS for form in job.forms if re.search(only, job.name(form))]
    load_all()
    bar = click.progressbar(chosen, file=sys.stderr, hidden=not sys.stderr.isatty())
    with tempfile.TemporaryDirectory() as folder, bar:
        for job, form in bar:
            yield from series(job, form, seed, folder, quick)
