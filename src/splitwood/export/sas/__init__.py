"""SAS DATA step statements, as from PROC SPLIT's CODE."""

from collections import defaultdict

from splitwood.columns.column import Column, Unit, show_label
from splitwood.errors import SplitwoodError
from splitwood.export import form as f
from splitwood.export.flatten import flatten, reads
from splitwood.export.infix import finished, packed
from splitwood.export.lowering import lower
from splitwood.export.sas.statements import Lines, Statements
from splitwood.export.sas.words import (
    Words,
    level_constant,
    number,
    require_distinct,
    text,
    variable,
)
from splitwood.results.result import Result

HEADER = """\
/* Scoring code from splitwood. Include it in a DATA step, after SET. */
/* It needs a UTF-8 session and, for name literals, VALIDVARNAME=ANY. */
/* A missing value or an unlisted level meets no comparison, and goes on to ELSE. */"""
NAMES = {"node": "_NODE_", "leaf": "_LEAF_", "decision": "D_", "profit": "EP_", "loss": "EL_"}


def to_sas(
    result: Result,
    dummy: bool = False,
    leaf_id: bool = True,
    predictions: bool = True,
    residual: bool = False,
) -> str:
    """`dummy` adds an indicator for each leaf; `residual` needs the target in the data."""
    program = lower(result)
    target, words = program.schema.target.name, Words(program.schema)
    outputs = program.outputs if program.n_leaves else program.outputs_but("leaf")
    if dummy and not program.n_leaves:
        raise SplitwoodError("Leaf dummies take a single tree.")
    values = [o for o in outputs if o.role in ("prediction", "probability") and not o.labels]
    places = [o for o in outputs if o.role in ("node", "leaf")]
    choices = [o for o in outputs if o not in values + places]
    shown = values * predictions + places * leaf_id + choices * predictions
    names = {words.new(_name(output, target)): output for output in shown}
    wanted = [program.entries(o)[0] for o in shown + places] + [o.value for o in values * residual]
    printer = Statements(words)
    lines = [HEADER, *_working(program, wanted, printer), *_outputs(program, names, printer)]
    for output in values * residual:
        name = words.new(f"R_{_suffix(output, target)}")
        lines += _residual(name, output, printer.names[output.value], target)
    for n in range(1, program.n_leaves * dummy + 1):
        lines.append(f"{words.new(f'_LEAF{n}_')} = ({printer.names[places[-1].value]} = {n});")
    lines += (f"drop {name};" for name in words.scratch_names)
    return finished(lines)


def _working(program: f.Program, wanted: list[f.Variable], printer: Statements) -> Lines:
    steps = flatten(program, wanted)
    used = {name for step in steps for name in reads(step.value)}
    for x in filter(used.__contains__, program.inputs):
        printer.names[x], lines = printer.words.read(x)
        yield from lines
    for step in steps:
        name = printer.names[step.variable] = printer.words.scratch(step.variable.hint)
        yield from printer.assign(name, step.value)


def _suffix(output: f.Output, target: str) -> str:
    return target if output.of is None else target + show_label(output.of)


def _name(output: f.Output, target: str) -> str:
    if output.role == "other":
        return output.name
    return NAMES.get(output.role) or f"{'I' if output.labels else 'P'}_{_suffix(output, target)}"


def _outputs(program: f.Program, outputs: dict[str, f.Output], printer: Statements) -> Lines:
    """Outputs that one variable settles, as the leaf does, are assigned together."""
    blocks: dict[str, list[str]] = defaultdict(list)
    for name, output in outputs.items():
        key, entries = program.entries(output)
        if labels := list(map(show_label, output.labels)):
            require_distinct(labels, f"the {output.role}")
            yield f"length {name} $ {max(len(v.encode(errors='surrogatepass')) for v in labels)};"
        if not output.by_node:
            yield f"{name} = {text('') if labels else printer.names[key]};"
        for at, entry in entries.items():
            value = text(show_label(entry)) if labels else number(float(entry))
            blocks[f"if {printer.names[key]} = {at} then"].append(f"{name} = {value};")
    for opening, body in blocks.items():
        yield (
            f"{opening} {body[0]}" if len(body) == 1 else packed([f"{opening} do;", *body, "end;"])
        )


def _residual(name: str, output: f.Output, predicted: str, target: str) -> Lines:
    actual = source = variable(target)
    if output.of is not None:
        units: dict[type, Unit] = {str: "text", bool: "boolean"}
        column = Column(target, "nominal", units.get(type(output.of), "number"))
        label = show_label(output.of)
        cell = f"strip({source})" if column.unit == "text" and label[:1] != " " else source
        actual = f"({cell} = {level_constant(label, column)})"
    yield f"if missing({source}) then {name} = .;"
    yield f"else {name} = {actual} - {predicted};"
