"""Laying a program out as one SELECT, in stages that each read only earlier ones.

The table's other columns are unknown here, so each engine needs its own layout to pass them all
through and yet leave the working columns out:

- "star": every stage keeps all columns, and the end drops the working ones if it can.
- "row": the table's row is carried as one value.
- "subqueries": each score selects from the stages, which see the current row.

In the last two, a first stage reads each input once, under its own name.
"""

from collections.abc import Iterator, Mapping, Sequence

from splitwood.export import form as f
from splitwood.export.flatten import flatten, reads
from splitwood.export.infix import BREAK, finished, indented, packed
from splitwood.export.sql.dialect import Dialect
from splitwood.export.sql.expressions import Printer

HEADER = "-- From splitwood. A NULL or an unlisted level meets no comparison, and goes on to ELSE."
ByName = dict[f.Input | f.Variable, int]


class Query:
    """`outputs` are by their names in the result; the query's own names start with `prefix`."""

    def __init__(
        self, program: f.Program, outputs: Mapping[str, f.Output], dialect: Dialect, prefix: str
    ) -> None:
        self.outputs, self.dialect, self.prefix = outputs, dialect, prefix
        self.printer, self.alias, self.row = Printer(dialect), f"{prefix}source", f"{prefix}row"
        self.entries = {name: program.entries(output) for name, output in outputs.items()}
        keys = [key for key, _ in self.entries.values()]
        steps = flatten(program, keys)
        self.stage_of, self.last_use = _schedule(program.inputs, steps)
        self.columns: list[list[str]] = [[] for _ in range(max(self.stage_of.values()) + 1)]
        self.last_use |= dict.fromkeys(keys, len(self.columns))
        if len(self.columns) > (most := dialect.most_stages):
            raise dialect.refusal(f"the tree is so deep that it needs more than {most} stages")
        for x in program.inputs:
            name = dialect.name(x.column.name)
            if dialect.layout == "star":
                self.printer.names[x] = self.printer.read(x, name)
            else:
                self._add(x, name, self.printer.read(x, f"{self.alias}.{name}"))
        *_, (leaf_name, leaf) = outputs.items()
        keeps_working = dialect.layout == "star" and not dialect.exclude
        for n, step in enumerate(steps, 1):
            name = f"{prefix}{step.variable.hint}{n}"
            if step.variable is leaf.value:
                name = leaf_name if keeps_working else f"{prefix}leaf"
            self._add(step.variable, name, self.printer.value(step.value))

    def _add(self, key: f.Input | f.Variable, name: str, sql: str) -> None:
        self.printer.names[key] = name
        self.columns[self.stage_of[key]].append(f"{sql} AS {name}")

    def _working(self, stage: int) -> list[str]:
        """The names from before a stage that pass through it."""
        earlier = [key for key, at in self.stage_of.items() if at < stage]
        if self.dialect.layout == "star":
            return [self.printer.names[key] for key in earlier if isinstance(key, f.Variable)]
        return [self.printer.names[key] for key in earlier if self.last_use.get(key, 0) > stage]

    def _stages(self, table: str) -> Iterator[str]:
        dialect, source = self.dialect, self.alias
        origin = "" if dialect.layout == "subqueries" else f"{table} {source}"
        for at, own in enumerate(self.columns):
            if not own:
                continue
            kept = self._working(at)
            if len(kept) + len(own) >= dialect.most_columns:
                raise dialect.refusal(
                    f"it needs {len(kept) + len(own):,} working columns at once, and the limit is "
                    f"{dialect.most_columns:,}; prune it or export for DuckDB"
                )
            row = f"{source} AS {self.row}" if source == self.alias else self.row
            kept = {"star": [f"{source}.*"], "row": [row, *kept]}.get(dialect.layout, kept)
            body = _select(kept, own) + (f"{BREAK}FROM {origin}" if origin else "") + dialect.fence
            name = "scored" if own is self.columns[-1] else f"stage{at}" if at else "inputs"
            source = origin = self.prefix + name
            yield BREAK.join([f"{source} AS {dialect.hint}(", indented(body), ")"])

    def text(self, table: str) -> str:
        dialect, source = self.dialect, f"{self.prefix}scored"
        scores = {n: self.printer.output(o, *self.entries[n]) for n, o in self.outputs.items()}
        if dialect.layout == "row":
            rest = dialect.unpacked.format(self.row)
        elif dialect.layout == "subqueries":
            scores = {name: f"(SELECT {score} FROM {source})" for name, score in scores.items()}
            rest, source = f"{self.alias}.*", f"{table} {self.alias}"
        elif dialect.exclude:
            rest = f"* {dialect.exclude} ({packed(self._working(len(self.columns)), ', ')})"
        else:
            rest = f"{source}.*"
            scores.popitem()  # The leaf is there already.
        final = _select([rest], [f"{score} AS {name}" for name, score in scores.items()])
        stages = ", ".join(self._stages(table))
        return finished([HEADER, f"WITH {stages}", final, f"FROM {source}"])


def _select(kept: list[str], own: list[str]) -> str:
    head = f"SELECT {packed(kept, ', ')}," if kept else "SELECT"
    return head + BREAK + indented(f",{BREAK}".join(own))


def _schedule(inputs: Sequence[f.Input], steps: Sequence[f.Let]) -> tuple[ByName, ByName]:
    """The stage that makes each name, and the last that reads it."""
    stage_of: ByName = dict.fromkeys(inputs, 0)
    first_use: ByName = {}
    last_use: ByName = {}
    uses = {step.variable: set(reads(step.value)) for step in steps}
    for variable, used in uses.items():
        stage_of[variable] = 1 + max((stage_of[name] for name in used), default=0)
    for variable, used in reversed(uses.items()):
        # What reads only inputs waits until it is needed, so that fewer columns are carried.
        if used and variable in first_use and all(isinstance(name, f.Input) for name in used):
            stage_of[variable] = first_use[variable] - 1
        for name in used:
            first_use[name] = min(first_use.get(name, stage_of[variable]), stage_of[variable])
            last_use[name] = max(last_use.get(name, 0), stage_of[variable])
    return stage_of, last_use
