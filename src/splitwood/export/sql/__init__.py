"""One SELECT that gives a table's columns and the model's scores."""

from dataclasses import replace

from splitwood.errors import listing, unknown_name
from splitwood.export.lowering import lower
from splitwood.export.names import free_suffix
from splitwood.export.sql.dialect import Dialect
from splitwood.export.sql.dialects import DIALECTS
from splitwood.export.sql.query import Query
from splitwood.results.result import Result


def to_sql(result: Result, dialect: str = "duckdb", table: str = "data") -> str:
    if not (engine := DIALECTS.get(str(dialect).lower())):
        raise unknown_name("SQL dialect", str(dialect), list(DIALECTS))
    program = lower(result)
    schema, outputs = program.schema, program.outputs_but("node")
    if result.predictor.card:  # Its stages are few and flat, however large it is.
        engine = replace(engine, most_stages=Dialect.most_stages)
    elif not engine.takes_arithmetic and not all(output.by_node for output in outputs[:-1]):
        raise engine.refusal("only a sum, or a tree whose scores depend on one leaf, is offered")
    used = [x.column.name for x in program.inputs]
    columns = list(dict.fromkeys([*schema.names, *used]))
    taken = [name.lower() for name in (*columns, schema.target.name)]
    suffix = free_suffix([output.name for output in outputs], taken)
    names = [output.name + suffix for output in outputs]
    _check_case(engine, used, columns)
    _check_case(engine, names, names)
    prefix = "sw_"
    while prefix in table.lower() or any(name.startswith(prefix) for name in taken):
        prefix = "s" + prefix
    by_name = dict(zip(map(engine.name, names), outputs, strict=True))
    query = Query(program, by_name, engine, prefix).text(engine.table(table))
    if len(query) > engine.longest_query:
        raise engine.refusal(f"a query may have {engine.longest_query:,} characters")
    return query


def _check_case(dialect: Dialect, used: list[str], names: list[str]) -> None:
    if not dialect.folds_case:
        return
    spellings: dict[bytes, list[str]] = {}
    for name in names:
        spellings.setdefault(name.encode().lower(), []).append(name)  # Only ASCII letters fold.
    for name in used:
        if len(alike := spellings[name.encode().lower()]) > 1:
            raise dialect.refusal(f"the names {listing(alike)} differ only in case")
