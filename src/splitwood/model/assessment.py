"""What `Model.evaluate` returns."""

from typing import TYPE_CHECKING

from splitwood.assess.findings import TABLES, Findings
from splitwood.atomic import StrPath, write_text
from splitwood.errors import unknown_name
from splitwood.present.findings import findings_text, segment_conditions
from splitwood.present.tables import as_polars
from splitwood.present.words import rule_text

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

ALL_GROUPS = "(all)"


class Assessment(Findings):
    """How a model does on some rows, and how like its training rows they are.

    Printing it gives a summary.
    """

    def table(self, name: str) -> "pl.DataFrame":
        """A polars frame: `verdicts`, `statistics`, `confusion`, `leaves`, `gains`, `cutoffs`,
        `drift` or `groups`. One that needs a target or groups is empty without them.

        With `by`, a first column names the group, and `(all)` comes first.
        """
        import polars as pl

        if name not in TABLES:
            raise unknown_name("table", name, TABLES)
        groups = () if name in ("verdicts", "groups") else self.groups.items()
        parts = [(ALL_GROUPS, self), *groups]
        rules = {}
        if name == "leaves" and not self.result.predictor.card:
            paths = segment_conditions(self.result, self.segments.ends).values()
            rules["rule"] = [rule_text(path, self.result.schema) for path in paths]
        frames = [(group, as_polars(TABLES[name](own) | rules)) for group, own in parts]
        if len(frames) == 1 or not frames[0][1].width:
            return frames[0][1]
        stacked = [f.select(pl.lit(g).alias("group"), pl.all()) for g, f in frames if f.width]
        return pl.concat(stacked, how="diagonal_relaxed")

    def plot(self, kind: str = "groups") -> "Figure":
        """A matplotlib figure: `groups`, `drift`, `leaves`, or any plot of predictions."""
        from splitwood.present.plots import plot_findings

        return plot_findings(self, kind)

    def report(self, path: StrPath | None = None) -> str:
        """The model's report with these findings, also written to `path`."""
        from splitwood.present.report import render_report

        page = render_report(self.result, self)
        if path is not None:
            write_text(path, page)
        return page

    def __str__(self) -> str:
        return findings_text(self)

    def __repr__(self) -> str:
        return f"Assessment(rows={self.rows!r}, statistics={self.statistics!r})"
