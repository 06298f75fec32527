"""Running a checked program, step by step."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from splitwood.atomic import StrPath, write_text
from splitwood.errors import SplitwoodError, notify
from splitwood.export.sas import to_sas
from splitwood.model import Model
from splitwood.sas.errors import at_line
from splitwood.sas.libraries import Libraries
from splitwood.sas.program import read_program
from splitwood.sas.scoring import score
from splitwood.sas.step import Step
from splitwood.sas.summaries import SUMMARIES
from splitwood.sas.tables import InputTable, write_output
from splitwood.sas.training import fit, reload

Show = Callable[[str], object]
Folders = Mapping[str, StrPath]


def run_file(path: StrPath, libraries: Folders | None = None, show: Show = print) -> list[Model]:
    """Run the program in a file, as `run_program` does."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise SplitwoodError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8")
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")  # SAS's default on Windows.
    return _run(text, Libraries(libraries or {}, path), show)


def run_program(text: str, libraries: Folders | None = None, show: Show = print) -> list[Model]:
    """Check a whole program, run it, and return the model of each tree step.

    `libraries` gives folders by name and overrides LIBNAME. `show` gets the printed output.
    """
    return _run(text, Libraries(libraries or {}), show)


def _run(text: str, libraries: Libraries, show: Show) -> list[Model]:
    program = read_program(text, libraries)
    for what, lines in program.skipped.items():
        places = list(map(str, dict.fromkeys(lines)))
        notify(f"Skipped {what} on line{'s' if len(places) > 1 else ''} {', '.join(places)}.")
    if not program.steps:
        notify("The program has no PROC SPLIT or PROC HPSPLIT step.")
    models = []
    for step in program.steps:
        for notice in step.notices:
            notify(notice)
        with at_line(step.line):
            models.append(_run_step(step, show))
    return models


def _run_step(step: Step, show: Show) -> Model:
    table = InputTable(step.data) if step.data else None
    model = fit(step, table) if table and step.target else reload(step)
    for node, line in step.pruned_nodes:
        with at_line(line):
            model.result.tree.node(node)
    if step.pruned_nodes:
        model = model.prune(*(node for node, _ in step.pruned_nodes))
    if step.root_number != 1:
        model = _renumbered(model, step.root_number - 1)
    if "NOPRINT" not in step.settings:
        show(model.describe())
    _write_outputs(step, model, show)
    for line, given in step.scores:
        with at_line(line):
            rows = InputTable(given["DATA"]) if "DATA" in given else table
            assert rows
            score(step, given, model.result, rows)
    return model


def _renumbered(model: Model, shift: int) -> Model:
    result, grown = model.result, model.result.grown
    if grown:
        grown = grown._replace(tree=replace(grown.tree, ids=grown.tree.ids + shift))
    tree = replace(result.tree, ids=result.tree.ids + shift)
    return Model(replace(result, predictor=tree, grown=grown))


def _write_outputs(step: Step, model: Model, show: Show) -> None:
    if file := step.settings.get("OUTTREE"):
        model.save(file.path, keep_grown=True)
    for name, summary in SUMMARIES.items():
        if file := step.settings.get(name):
            write_output(summary(model.result), file)
    for text in step.texts:
        with at_line(text.line):
            content = to_sas(model.result, **text.export) if text.export else model.rules()
            if text.path:
                write_text(text.path, content.rstrip("\n") + "\n")
            else:
                show("\n" + content)
