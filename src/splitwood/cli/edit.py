"""`splitwood edit`."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from splitwood.atomic import check_output
from splitwood.cli.flags import Flags, file_flags, flag_of, method_flags, read_options
from splitwood.cli.help import Command, flag
from splitwood.cli.inputs import column_name, read_column, read_problem, read_rows, training_flags
from splitwood.cli.outputs import check_outputs
from splitwood.cli.terminal import progress_bar, say
from splitwood.data.dataset import make_sample
from splitwood.data.files import open_table
from splitwood.editor.editor import Editor
from splitwood.editor.journal import Start, contents, journal_of, journal_that_saved
from splitwood.editor.replay import unpacked
from splitwood.editor.session import Session
from splitwood.errors import SplitwoodError
from splitwood.methods.option import Group
from splitwood.model import load
from splitwood.model.editor_start import fit_editor, open_editor
from splitwood.model.file import decode_model
from splitwood.model.fitting import read_validation
from splitwood.results.result import Result

if TYPE_CHECKING:
    from splitwood.data.files import Source

FILES = ("data", "model", "validation", "costs", "decisions")
OF_THE_PAGE = ("out", "port", "browser")
OF_THE_ROWS = (
    "weight",
    "group",
    "validation",
    *(p.name for p in file_flags(click.Command("")).params),
)


@click.command(
    short_help="Build or adjust a tree by hand, in the browser.",
    cls=Command,
    examples="""
    splitwood edit credit.csv --target Status --out edited.json
    splitwood edit credit.csv --model credit.json --validation new.csv --out adjusted.json
    """,
)
@training_flags
@click.option("--model", metavar="MODEL", help="Start from this model, which was fitted on DATA.")
@click.option("--bare", is_flag=True, help="Start from a root with no splits.")
@click.option("--validation", metavar="FILE", help="Held-out rows; by default, a quarter of DATA.")
@click.option("--out", metavar="MODEL", required=True, help="Where the page saves the model.")
@flag(
    Group.RUNNING,
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="By default, any free one.",
)
@flag(Group.RUNNING, "--browser/--no-browser", default=True, help="Whether to open the page.")
@method_flags
@click.pass_context
def edit(context: click.Context, /, **flags: Any) -> None:
    """Edit a tree of DATA on a page that only this machine can reach.

    Every edit is kept beside --out, and the same command resumes them. To go on with a saved
    tree, give it as both --model and --out.
    """
    from splitwood.editor.rows import Originals, cells_of_file
    from splitwood.editor.server import serve

    inputs = [flags[name] for name in FILES if name != "model"]  # It may be saved over.
    check_outputs(flags, inputs)
    check_output(journal_of(flags["out"]), [*inputs, flags["model"]])
    editor, source = _start(context)
    flags = context.params
    training = validation = cells_of_file(source.originals)
    if flags["validation"]:
        validation = cells_of_file(open_table(flags["validation"], read_options(flags)).originals)
    options = {name: _full(name, flags[name]) for name in OF_THE_ROWS if name in _given(context)}
    originals = Originals(training, validation)
    session = Session(editor, originals, flags["out"], _arguments(context), options)
    for note in session.notes:
        say(f"note: {note}")

    def tell(address: str) -> None:
        say("The editor is at this address. Finish on the page, or press Ctrl-C.")
        click.echo(address)

    try:
        serve(session, flags["port"], flags["browser"], tell)
    finally:
        if session.is_saved:
            say(f"Saved {flags['out']}.")
        elif session.position:
            say(f"The edits are not yet saved in {flags['out']}. The same command resumes them.")


def editor_for(arguments: Sequence[str], start: str | None = None) -> Editor:
    """The editor with which `splitwood edit` starts, given these arguments and no `--out`.

    A replay script gives its `start`, and nothing is then fitted or loaded.
    """
    context = edit.make_context("edit", [*arguments, "--out", ""])
    if start is None:
        return _start(context)[0]
    first = unpacked(start)
    result = decode_model(zlib.decompress(first.model), "in the script")
    return _editor_of(result, context.params, first)[0]


def _start(context: click.Context) -> tuple[Editor, "Source"]:
    flags = context.params
    if flags["model"]:
        return _from_model(context)
    with progress_bar("Fitting") as progress:
        problem = read_problem(flags)
        method = problem.method(flags["method"], flags)
        data, validation = problem.dataset(method), None
        if flags["validation"]:
            rows = read_rows(flags["validation"], flags, data.schema, problem.groups)
            validation = read_validation(data, *rows)
        return fit_editor(method, data, validation, flags["bare"], progress), problem.source


def _from_model(context: click.Context) -> tuple[Editor, "Source"]:
    flags, given = context.params, _given(context)
    of_fitting = {p.name for p in method_flags(click.Command("")).params} | {"bare"}
    of_fitting |= {"task", "exposure", "observed", "drop", "nominal", "interval", "ordinal"}
    of_fitting |= {"treatment", "propensity"}
    for name in sorted(of_fitting.intersection(given)):
        raise SplitwoodError(
            f"{flag_of(name)} does not go with --model, which keeps its own options."
        )
    model, journal = load(flags["model"]), journal_that_saved(flags["model"])
    for name, value in journal.options.items() if journal else ():
        if name in OF_THE_ROWS and name not in given:
            flags[name] = tuple(value) if isinstance(value, list) else value
            context.set_parameter_source(name, ParameterSource.COMMANDLINE)
    start = journal.start_at_saved(contents(flags["model"])) if journal else None
    return _editor_of(model.result, flags, start)


def _editor_of(model: Result, flags: Flags, start: Start | None) -> tuple[Editor, "Source"]:
    source = open_table(flags["data"], read_options(flags))
    target = model.schema.target.name
    if flags["target"] and column_name(source, flags["target"]) != column_name(source, target):
        raise SplitwoodError(f"{flags['model']} predicts {target!r}, not {flags['target']!r}.")
    groups = read_column(source, flags["group"], "levels") if flags["group"] else None
    validation = None
    if flags["validation"]:
        X, y, weight = read_rows(flags["validation"], flags, model.schema, groups)
        validation = make_sample(X, y, model.schema, model.schema.read_columns, weight)
    rows = read_rows(flags["data"], flags, model.schema)
    return open_editor(model, rows, validation, True, groups, start), source


def _given(context: click.Context) -> dict[str, click.Parameter]:
    every, typed = {p.name or "": p for p in context.command.params}, ParameterSource.COMMANDLINE
    return {name: p for name, p in every.items() if context.get_parameter_source(name) is typed}


def _full(name: str | None, value: Any) -> Any:
    return str(Path(value).absolute()) if name in FILES and Path(value).exists() else value


def _arguments(context: click.Context) -> list[str]:
    """Those that say where editing starts, with the files' full paths."""
    words = []
    for name, parameter in _given(context).items():
        given = context.params[name]
        if name in OF_THE_PAGE:
            continue
        for value in given if isinstance(given, tuple) else [given]:
            value = _full(name, value)
            if isinstance(value, bool):
                words.append((parameter.opts if value else parameter.secondary_opts)[0])
            else:
                words.append(value if name == "data" else f"{parameter.opts[0]}={value}")
    return words
