"""`splitwood steer`."""

from typing import Any

import click

from splitwood.assess.policy import MOST_GRADES
from splitwood.cli.flags import Flags, file_flags, json_flag
from splitwood.cli.help import Command
from splitwood.cli.inputs import read_rows
from splitwood.cli.outputs import (
    check_outputs,
    labels_flag,
    output_flags,
    print_model,
    write_outputs,
)
from splitwood.cli.terminal import print_json
from splitwood.columns.series import parse
from splitwood.editor.editor import Editor
from splitwood.errors import SplitwoodError
from splitwood.model import Model, load
from splitwood.present.text import columns
from splitwood.wording import figure, quoted


@click.command(
    short_help="Change a tree by hand, or give it labels, grades and a cut-off.",
    cls=Command,
    examples="""
    splitwood steer credit.json --subtree 4 --out small.json
    splitwood steer small.json --data credit.csv --candidates 3
    splitwood steer small.json --data credit.csv --split 3 Age=30,50 --out hand.json
    splitwood steer credit.json --grades 3 --cutoff 0.3 --override 1=bad --out policy.json
    """,
)
@click.argument("path", metavar="MODEL")
@click.option("--data", metavar="FILE", help="The training rows, for splitting and growing.")
@click.option("--weight", metavar="COLUMN", help="The weights that the model was fitted with.")
@click.option("--candidates", type=int, metavar="NODE", help="List each input's best split.")
@click.option("--prune", type=int, multiple=True, metavar="NODE", help="Make this node a leaf.")
@click.option(
    "--split",
    type=(int, str),
    multiple=True,
    metavar="NODE INPUT[=HOW]",
    help="Split a node on an input: Age, Age=30,50 or Job=fixed,others/partime.",
)
@click.option(
    "--missing", type=int, metavar="BRANCH", help="The split's branch for missing values, from 0."
)
@click.option("--keep-subtrees", is_flag=True, help="Keep the splits below the split node.")
@click.option("--grow", type=int, multiple=True, metavar="NODE", help="Grow on from this node.")
@click.option("--levels", type=click.IntRange(1), metavar="N", help="How many levels to grow.")
@click.option("--subtree", metavar="best|largest|N", help="Choose a subtree, without regrowing.")
@click.option("--assess", metavar="MEASURE", help="The measure by which to choose it.")
@click.option("--validation", metavar="FILE", help="The rows on which to choose it.")
@click.option("--cutoff", metavar="X", help="Predict the event from this score on; or none.")
@click.option(
    "--grades", metavar="N|X,X,...", help="Pool scores into N grades, or at these bounds; or none."
)
@click.option(
    "--override",
    multiple=True,
    metavar="LEAF=CLASS",
    help="Set a leaf's class, decision or number; or none.",
)
@labels_flag
@output_flags
@json_flag
@file_flags
def steer(path: str, as_json: bool, **flags: Any) -> None:
    """Make a new model from MODEL. The order is --prune, --split, --grow, --subtree, policy."""
    check_outputs(flags, [path, flags["data"], flags["validation"]])
    model = load(path).with_labels(flags["labels"])
    if flags["prune"]:
        model = model.prune(*flags["prune"])
    if not flags["split"] and (flags["missing"] is not None or flags["keep_subtrees"]):
        raise SplitwoodError("--missing and --keep-subtrees go with --split.")
    if not flags["data"] and (flags["split"] or flags["grow"]):
        raise SplitwoodError("Splitting and growing need the training rows. Give --data.")
    rows = read_rows(flags["data"], flags, model.schema) if flags["data"] else ()
    if flags["split"] or flags["grow"]:
        editor = model.editor(*rows)
        for node, how in flags["split"]:
            _split(editor, node, how, flags)
        for node in flags["grow"]:
            editor.grow(node, levels=flags["levels"])
        model = editor.model
    if flags["subtree"] or flags["assess"] or flags["validation"]:
        model = _subtree(model, flags)
    model = _with_policy(model, flags)
    found = None if flags["candidates"] is None else model.candidates(flags["candidates"], *rows)
    write_outputs(model, flags)
    if found is None:
        print_model(model, as_json)
    elif as_json:
        print_json(found.to_dicts())
    else:
        click.echo(_candidates_text(found.to_dicts(), flags["candidates"]))


def _with_policy(model: Model, flags: Flags) -> Model:
    def read(text: str) -> Any:
        return None if text.lower() == "none" else text if parse(text) is None else parse(text)

    given = {} if flags["cutoff"] is None else {"cutoff": read(flags["cutoff"])}
    if (text := flags["grades"]) is not None:
        bounds = [read(own) for own in text.split(",") if own]
        is_count = text.isdecimal() and int(text) <= MOST_GRADES
        given["grades"] = int(text) if is_count else None if bounds == [None] else bounds
    if flags["override"]:
        given["overrides"] = {}
    for entry in flags["override"]:
        leaf, is_pair, wanted = entry.partition("=")
        if entry.lower() == "none":
            model = model.with_policy(overrides=None)
        elif leaf.isdecimal() and is_pair:
            given["overrides"][leaf] = wanted or None
        else:
            raise SplitwoodError(f"--override must look like 7=bad, not {entry!r}.")
    return model.with_policy(**given) if given else model


def _split(editor: Editor, node: int, how: str, flags: Flags) -> None:
    schema, options = (
        editor.result.schema,
        {key: flags[key] for key in ("missing", "keep_subtrees")},
    )
    name, is_given, parts = (how, "", "") if how in schema.names else how.partition("=")
    if parts and schema.columns[schema.position(name)].kind == "nominal":
        options["groups"] = [group.split(",") for group in parts.split("/")]
    elif parts or (is_given and flags["missing"] is not None):
        options["cuts"] = parts.split(",") if parts else []
    editor.split(node, name, **options)


def _candidates_text(found: list[dict[str, Any]], node: int) -> str:
    if not found:
        return f"No input gives a split of node {node}."
    body = [[quoted(row["input"]), figure(row["worth"])] for row in found]
    lines = columns(["Input", "Worth"], body).splitlines()
    branches = ["Branches", *(row["branches"] for row in found)]
    table = (f"{line}  {text}" for line, text in zip(lines, branches, strict=True))
    return "\n".join([f"Each input's best split of node {node}", *table])


def _subtree(model: Model, flags: Flags) -> Model:
    size: Any = flags["subtree"] or "best"
    held_out = read_rows(flags["validation"], flags, model.schema) if flags["validation"] else ()
    size = int(size) if size.isdecimal() else size
    return model.subtree(size, *held_out, assess=flags["assess"])
