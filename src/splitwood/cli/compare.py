"""`splitwood compare`."""

from pathlib import Path
from typing import Any

import click

from splitwood.atomic import check_output, replacing
from splitwood.cli.cv import scheme, scheme_flags
from splitwood.cli.flags import json_flag, some_option_flags
from splitwood.cli.help import Command
from splitwood.cli.inputs import read_problem, training_flags
from splitwood.cli.terminal import print_json, progress_bar
from splitwood.cross_val.comparison import Comparison, contenders, default_folds
from splitwood.errors import SplitwoodError

SHARED_OPTIONS = (
    "criterion",
    "power",
    "event",
    "priors",
    "costs",
    "weight_kind",
    "n_jobs",
    "random_state",
)
PICTURES = (".png", ".svg", ".pdf")


@click.command(
    short_help="Cross-validate every method on the same folds.",
    cls=Command,
    examples="""
    splitwood compare credit.csv --target Status --folds 3 --metric auc
    """,
)
@training_flags
@scheme_flags
@click.option(
    "--metric",
    metavar="NAME",
    help="Rank by this statistic, such as auc or log_loss. By default the error or the cost, "
    "and the log loss for a rare event.",
)
@click.option("--plot", metavar="PICTURE", help="Draw error against size: .png, .svg or .pdf.")
@json_flag
@some_option_flags(SHARED_OPTIONS)
def compare(metric: str | None, plot: str | None, as_json: bool, **flags: Any) -> None:
    """Compare all methods on DATA, and name the smallest model that is as good as the best."""
    if plot:
        check_output(plot, [flags["data"], flags["costs"]])
        if Path(plot).suffix.lower() not in PICTURES:
            raise SplitwoodError(f"--plot must end in one of {', '.join(PICTURES)}.")
    with progress_bar("Comparing") as progress:
        problem = read_problem(flags, not_inputs=[flags["time"]])
        tree = problem.method("tree", flags)
        given = {name: getattr(tree, name) for name in SHARED_OPTIONS if flags[name] is not None}
        data = problem.dataset(tree)
        folds, methods = (
            scheme(problem, data, flags, tree.seed(), default_folds(data)),
            contenders(problem.kind, problem.y, **given),
        )
        where = tree.n_jobs, flags["scheduler"]
        found = Comparison.of(methods, data, folds, None, metric, *where, progress)
    if plot:
        with replacing(plot) as scratch:
            found.plot().savefig(scratch, format=Path(plot).suffix[1:].lower(), dpi=130)
    if as_json:
        verdict = {"best": found.best, "recommended": found.recommended}
        print_json({"measure": found.measure, "methods": found.rows, **verdict})
    else:
        click.echo(found)
