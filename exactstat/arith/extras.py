"""Optional libraries, imported on use."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from exactstat.arith.errors import ExactStatError

_EXTRA_OF = {"matplotlib": "plot", "openpyxl": "tables", "pandas": "tables"}


class MissingExtra(ExactStatError, ImportError):
    """An optional library is not installed."""


def import_extra(module: str) -> Any:
    library = module.partition(".")[0]
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"this needs {library}: run `pip install {library}`, or "
            f'`pip install ".[{_EXTRA_OF[library]}]"` in the clone of exactstat'
        ) from error


def axes_or_new(ax: Any) -> Any:
    """The Axes that a plot was given, or those of a new figure."""
    return import_extra("matplotlib.pyplot").subplots(layout="constrained")[1] if ax is None else ax


def plot_text(label: object) -> str:
    """A user's label, such that matplotlib reads no mathematics into it."""
    return str(label).replace("$", r"\$")
