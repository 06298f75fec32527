"""The command group, and how errors, notices and interruption reach the user."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any

import click

from splitwood.cli import INTERRUPTED
from splitwood.cli.compare import compare
from splitwood.cli.cv import cv
from splitwood.cli.edit import edit
from splitwood.cli.evaluate import evaluate
from splitwood.cli.export import export
from splitwood.cli.fit import fit
from splitwood.cli.flags import flag_of
from splitwood.cli.help import Commands
from splitwood.cli.plot import plot
from splitwood.cli.run import run_sas
from splitwood.cli.score import score
from splitwood.cli.show import show
from splitwood.cli.steer import steer
from splitwood.cli.terminal import say
from splitwood.errors import SplitwoodError, SplitwoodWarning
from splitwood.methods.option import OptionError

MISTAKE, PIPE_CLOSED = 2, 141


@click.group(
    cls=Commands,
    commands=[fit, show, plot, cv, compare, edit, steer, score, export, evaluate, run_sas],
    examples="""
    splitwood fit credit.csv --target Status --out credit.json
    splitwood score credit.json new.csv --out scores.csv
    splitwood fit --help
    """,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="splitwood")
def splitwood() -> None:
    """Decision trees that people can read, defend and deploy."""


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", SplitwoodWarning)
            warnings.showwarning = _Notices()
            splitwood.main(list(arguments), "splitwood", standalone_mode=False)
            sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return MISTAKE
    except click.MissingParameter as error:  # Click gives each choice a line.
        return _fail(" ".join(error.format_message().split()))
    except click.ClickException as error:
        return _fail(error.format_message())
    except OptionError as error:
        return _fail(f"{flag_of(error.option)} {error.fault}")
    except SplitwoodError as error:
        if _is_closed_pipe(error):
            return PIPE_CLOSED
        return _fail(str(error))
    except MemoryError:
        return _fail("Out of memory. Use fewer rows or columns, or limit the tree's depth.")
    except (click.Abort, KeyboardInterrupt):
        say("Interrupted.")
        return INTERRUPTED
    except OSError as error:
        return _fail(f"Cannot use {error.filename or 'a file'}: {error.strerror or error}.")
    return 0


def _is_closed_pipe(error: BaseException | None) -> bool:
    """A reader that has seen enough, such as `head`, needs no message."""
    while error and not isinstance(error, BrokenPipeError):
        error = error.__cause__
    return error is not None


def _fail(message: str) -> int:
    say(f"error: {message}")
    return MISTAKE


class _Notices:
    """Prints each distinct warning once, as one line."""

    def __init__(self) -> None:
        self.said: set[str] = set()

    def __call__(self, message: Warning | str, *args: Any, **kwargs: Any) -> None:
        if str(message) not in self.said:
            self.said.add(str(message))
            say(f"note: {message}")
