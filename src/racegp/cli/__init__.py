"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import io
import sys
from typing import Annotated

import typer

from racegp.cli import commands, study
from racegp.cli.console import tell
from racegp.errors import RaceError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
app.command()(commands.fit)
app.command()(commands.predict)
app.command()(commands.export)
app.command()(study.init)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(study.study)
app.command()(study.status)
app.command()(study.report)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"racegp {version('racegp')}")
        raise typer.Exit


@app.callback()
def _racegp(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Find a short formula in a table, and compare ways of finding one."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # exports are UTF-8 in any locale
    try:
        app(prog_name="racegp")
    except RaceError as error:
        tell(f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        tell("Error: there is not enough memory for this table.")
        sys.exit(1)
