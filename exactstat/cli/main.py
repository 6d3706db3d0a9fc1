"""The `exactstat` command."""

from __future__ import annotations

import io
import sys
from typing import Any

import click

from exactstat import __version__
from exactstat.arith.errors import ExactStatError
from exactstat.cli.commands.compare import compare
from exactstat.cli.commands.dist import dist
from exactstat.cli.commands.errata import errata
from exactstat.cli.commands.formula import formula
from exactstat.cli.commands.identity import identity
from exactstat.cli.commands.kinv import kinv
from exactstat.cli.commands.mnb import mnb
from exactstat.cli.commands.survival import survival
from exactstat.cli.commands.table import table
from exactstat.cli.commands.verify import verify
from exactstat.cli.commands.waiting import waiting

_INTERRUPTED = 130


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    """A group whose commands end with a message, not a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (ExactStatError, OSError) as error:
            raise BadInput(
                str(error).replace("exactstat.limits(", "in Python, exactstat.limits(")
            ) from None
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*args, **kwargs)


@click.group(
    cls=Commands,
    commands=[
        kinv,
        compare,
        dist,
        mnb,
        waiting,
        survival,
        formula,
        identity,
        errata,
        table,
        verify,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="exactstat")
def main() -> None:
    """Exact statistics: every digit that it shows is right.

    The exit status is 0 on success, 1 for a failed check and 2 for bad input.
    """
