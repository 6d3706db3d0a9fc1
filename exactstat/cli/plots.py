"""--plot FILE."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from exactstat.arith.extras import import_extra
from exactstat.cli.output import replacing

_FORMATS = (".png", ".pdf", ".svg")
_NO_GLYPH = "the plot has a box for a character. Set font.family in a matplotlibrc file. "


def _checked(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() not in _FORMATS:
        raise click.BadParameter(f"{path} must end in {', '.join(_FORMATS)}")
    return path


plot_option = click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_checked,
    metavar="FILE",
    help="Also save a plot, as .png, .pdf or .svg.",
)


@contextmanager
def saved_figure(path: Path, width: float, height: float) -> Iterator[Any]:
    """A figure of that many inches, which needs no screen and is saved at the end of the block."""
    figure = import_extra("matplotlib.figure").Figure((width, height), layout="constrained")
    with replacing(path) as scratch:
        yield figure
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            figure.savefig(scratch, dpi=150)
    for text in dict.fromkeys(str(warning.message) for warning in caught):
        click.echo(f"Note: {_NO_GLYPH if text.startswith('Glyph') else ''}{text}", err=True)
