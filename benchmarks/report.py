"""Rows as Markdown, and as a plot."""

import math
import os
import platform
from importlib.metadata import version
from itertools import groupby
from operator import attrgetter
from pathlib import Path

LIBRARIES = ("gmpy2", "numpy", "scipy", "mpmath", "sympy", "python-flint", "lifelines")
COLOURS = {"SciPy": "C1", "Arb": "C2", "mpmath": "C4"}
ON_THE_PAGE = ("Job", "n", "exactstat", "Peer", "Its time", "Ratio", "Note")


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


def table(rows, columns=None):
    if not rows:
        return "None."
    cells = list(map(_cells, rows))
    names = [name for name in columns or cells[0] if any(row[name] for row in cells)]
    rules = ["---" if name in ("Job", "Peer", "Note") else "--:" for name in names]
    lines = [names, rules, *([row[name] or "" for name in names] for row in cells)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _worst_first(rows, shortfall):
    """One row for each job, at the size where it does worst."""
    worst = {}
    for row in sorted(rows, key=shortfall):
        worst.setdefault(row.job, row)
    return list(worst.values())


def gaps(rows):
    """Tables of all that falls short."""
    # Our own time at another size is no peer's. Nor does a peer win with the wrong digits.
    fair = [x for x in rows if not x.peer_name.startswith("exactstat") and (x.target or not x.size)]
    lost = [row for row in fair if row.ratio < 1]
    near = [row for row in rows if row.ratio < (row.target or 0) and row not in lost]
    steep = [row for row in rows if row.growth and row.growth.excess > 1]
    return {
        "Where a peer wins": _worst_first(lost, attrgetter("ratio")),
        "Other missed targets": _worst_first(near, lambda row: row.ratio / row.target),
        "Growth past the target": _worst_first(steep, lambda row: -row.growth.excess),
        "No answer": [row for row in rows if math.isinf(row.ours)],
    }


def page(rows, command, plot_name):
    """docs/speed.md."""
    lost = sorted((row for row in rows if row.ratio < 1), key=attrgetter("ratio"))
    template = Path(__file__).with_name("page.md").read_text("utf-8")
    return template.format(
        ahead=table([row for row in rows if row.ratio >= 1], ON_THE_PAGE),
        behind=table(lost, ON_THE_PAGE),
        plot=plot_name,
        machine=machine(),
        command=command,
    )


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
        for name in dict.fromkeys(name for row in own for name, _ in row.peers):
            points = [(row.size, time) for row in own for peer, time in row.peers if peer == name]
            ax.plot(*zip(*points, strict=True), "s--", label=name, color=COLOURS.get(name, "C3"))
        ax.yaxis.set(major_formatter=EngFormatter("s"), minor_formatter=NullFormatter())
        ax.xaxis.set_minor_formatter(NullFormatter())
        low, high = map(math.log10, ax.dataLim.intervaly)
        ax.set_ylim(10 ** math.floor(low - 0.1), 10 ** math.ceil(high + 0.1))
        ax.set_title(title, fontsize=10)
        ax.grid(alpha=0.3)
        ax.legend(fontsize=8)
    figure.savefig(path, dpi=110)
