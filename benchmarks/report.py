"""Rows as Markdown, and as a plot."""

import math
import os
import platform
from importlib.metadata import version
from itertools import groupby
from operator import attrgetter
from pathlib import Path

LIBRARIES = ("gmpy2", "numpy", "scipy", "mpmath", "sympy", "python-flint", "lifelines")
KEY = """\
A time is the best of several, with caches cleared. *Ratio* is the peer's time over ours. *Memory* is the rise in
peak resident memory, which includes GMP's, and is blank below 1 MB. *Growth* gives the factors in time and in memory
from a tenth of the size, with memory taken as 1 MB at least. The target is 15×, unless the answer itself grows faster.\
"""  # noqa: E501


def _rounded(number, digits=3):
    return f"{float(f'{number:.{digits}g}'):,.10g}"


def _duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{_rounded(seconds * scale)} {unit}"


def _cells(row):
    """A column that does not apply is empty."""
    growth, missed = row.growth, ", missed"
    return {
        "Job": row.job.replace("|", r"\|"),
        "n": row.size and f"{row.size:,}",
        "exactstat": "none" if math.isinf(row.ours) else _duration(row.ours),
        "Memory": row.memory and f"{_rounded(row.memory / 2**20, 2)} MB",
        "Growth": growth
        and f"{_rounded(growth.time, 2)}×, {_rounded(growth.memory, 2)}×"
        + missed * (growth.excess > 1),
        "Peer": row.peer_name,
        "Its time": row.peer and _duration(row.peer),
        "Ratio": row.peer and f"{_rounded(row.ratio)}×",
        "Target": row.target and f"{row.target:.3g}×" + missed * (row.ratio < row.target),
        "Note": row.note,
    }


def table(rows):
    if not rows:
        return "None."
    cells = list(map(_cells, rows))
    names = [name for name in cells[0] if any(row[name] for row in cells)]
    rules = ["---" if name in ("Job", "Peer", "Note") else "--:" for name in names]
    lines = [names, rules, *([row[name] or "" for name in names] for row in cells)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def gaps(rows):
    """Tables of all that falls short, each with the worst first."""
    # Some suites set our time against our own at another size. That is no peer's win.
    lost = [row for row in rows if row.ratio < 1 and (row.target or row.size)]
    near = [row for row in rows if 1 <= row.ratio < (row.target or 0)]
    steep = [row for row in rows if row.growth and row.growth.excess > 1]
    return {
        "Where a peer wins": sorted(lost, key=attrgetter("ratio")),
        "Ahead, but short of the target": sorted(near, key=lambda row: row.ratio / row.target),
        "Growth past the target": sorted(steep, key=lambda row: -row.growth.excess),
        "No answer": [row for row in rows if math.isinf(row.ours)],
    }


def sections(tables):
    return "".join(f"\n## {title}\n\n{table(rows)}\n" for title, rows in tables.items())


def machine():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    return (
        f"{models[0] if models else platform.machine()}, {os.cpu_count()} cores, "
        f"{platform.system()}, Python {platform.python_version()}, {libraries}"
    )


def plot(rows, path):
    """Time against size, in a panel for each title."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, NullFormatter

    shown = [row for row in rows if row.title]
    panels = [(title, list(own)) for title, own in groupby(shown, attrgetter("title"))]
    height = max(math.ceil(len(panels) / 3), 1)
    figure = Figure(figsize=(11, 2.9 * height), layout="constrained")
    for i, (title, own) in enumerate(panels, 1):
        ax = figure.add_subplot(height, 3, i, xscale="log", yscale="log", xlabel="n")
        ax.plot([row.size for row in own], [row.ours for row in own], "o-", label="exactstat")
        for name in dict.fromkeys(row.peer_name for row in own if row.peer):
            points = [(row.size, row.peer) for row in own if row.peer_name == name]
            ax.plot(*zip(*points, strict=True), "s--", label=name.replace("`", ""))
        ax.yaxis.set(major_formatter=EngFormatter("s"), minor_formatter=NullFormatter())
        ax.xaxis.set_minor_formatter(NullFormatter())
        ax.set_title(title, fontsize=10)
        ax.grid(alpha=0.3)
        ax.legend(fontsize=8)
    figure.savefig(path, dpi=110)
