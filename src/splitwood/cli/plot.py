"""`splitwood plot`."""

from pathlib import Path
from typing import Any

import click

from splitwood.atomic import check_output, replacing, write_text
from splitwood.cli.flags import file_flags, read_options
from splitwood.cli.help import Command
from splitwood.cli.inputs import ask_for_weights, read_fitted_group, rows_of
from splitwood.data.files import open_table
from splitwood.errors import SplitwoodError
from splitwood.model import load

DOTS_PER_INCH = 300


@click.command(
    short_help="Draw a saved model, as PDF, SVG or PNG.",
    cls=Command,
    examples="""
    splitwood plot credit.json --out tree.pdf
    splitwood plot credit.json --kind panels --width 85 --out figure.pdf
    splitwood plot credit.json --kind roc --data new.csv --out roc.svg
    """,
)
@click.argument("path", metavar="MODEL")
@click.option(
    "--kind", default="tree", metavar="KIND", help="tree (default), panels, survival, roc and more."
)
@click.option("--out", required=True, metavar="FILE", help="A file ending in .pdf, .svg or .png.")
@click.option("--data", metavar="FILE", help="The rows to show, with their target.")
@click.option("--weight", metavar="COLUMN", help="Their weights.")
@click.option("--width", type=float, metavar="MM", help="Panels, survival: 175 mm by default.")
@click.option(
    "--heading/--no-heading", default=None, help="Panels, survival: draw the title and caption."
)
@click.option("--max-depth", type=click.IntRange(0), metavar="N", help="Tree, panels: its levels.")
@file_flags
def plot(path: str, kind: str, out: str, **flags: Any) -> None:
    """Draw a plot of MODEL."""
    from splitwood.present.plots import svg_text

    if (suffix := Path(out).suffix.lower()[1:]) not in ("pdf", "svg", "png"):
        raise SplitwoodError(f"The format of {out} is not known. End it in .pdf, .svg or .png.")
    if flags["weight"] and not flags["data"]:
        raise SplitwoodError("--weight names a column of --data. Give that too.")
    check_output(out, [path, flags["data"]])
    model = load(path)
    options = {n: flags[n] for n in ("width", "heading", "max_depth") if flags[n] is not None}
    rows: tuple[Any, ...] = ()
    if flags["data"]:
        source = open_table(flags["data"], read_options(flags))
        rows = rows_of(source, flags, model.schema)
        ask_for_weights(model.result.weight_kind, flags)
        options["groups"] = read_fitted_group(source, model.result)
    figure = model.plot(kind, *rows, **options)
    if suffix == "svg":
        write_text(out, svg_text(figure))
    else:
        with replacing(out) as scratch:
            figure.savefig(scratch, format=suffix, dpi=DOTS_PER_INCH)
