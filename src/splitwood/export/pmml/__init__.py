"""PMML 4.4: a plain TreeModel where that is exact, and derived fields otherwise."""

from splitwood.columns.column import show_label
from splitwood.export import form as f
from splitwood.export.flatten import flatten
from splitwood.export.lowering import lower
from splitwood.export.names import Names
from splitwood.export.pmml.formulas import Formulas
from splitwood.export.pmml.tree import TRUE, tree_nodes
from splitwood.export.pmml.xml import NUMBER, TEXT, element, refusal
from splitwood.results.result import Result

# XML readers limit nesting; libxml2 stops at 256 levels.
DEEPEST_NESTED_TREE = 100


def to_pmml(result: Result) -> str:
    program = lower(result)
    schema, prediction = program.schema, program.outputs[0]
    place = {name: j for j, name in enumerate(schema.names)}
    inputs = sorted(program.inputs, key=lambda x: place.get(x.column.name, len(place)))
    columns = [x.column for x in inputs]
    names = Names([column.name for column in columns])
    target = names.new(schema.target.name)
    classes = [element("Value", value=show_label(label)) for label in prediction.labels]
    fields = list(map(_input_field, inputs))
    fields.append(element("DataField", *classes, name=target, **_kind(prediction)))
    mining_schema = element(
        "MiningSchema",
        *(element("MiningField", name=c.name, invalidValueTreatment="asMissing") for c in columns),
        element("MiningField", name=target, usageType="target"),
    )
    nests = program.nodes and program.nodes[-1].depth <= DEEPEST_NESTED_TREE
    is_plain = nests and not program.outputs_but("prediction", "probability", "leaf", "node")
    write = _tree_model if is_plain else _formula_model
    document = element(
        "PMML",
        element("Header", element("Application", name="splitwood")),
        element("DataDictionary", *fields, numberOfFields=len(fields)),
        write(program, mining_schema, names),
        xmlns="http://www.dmg.org/PMML-4_4",
        version="4.4",
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'


def _input_field(x: f.Input) -> str:
    column = x.column
    if column.unit == "datetime":
        raise refusal(
            f"{column.name!r} holds dates or times, which the model cuts to the microsecond and "
            "PMML counts in days or seconds. Make it a number and fit again, or export SQL."
        )
    if column.levels is None:
        values = (element("Value", value=marker, property="missing") for marker in x.markers)
        return element("DataField", *values, name=column.name, **NUMBER)
    if "" in column.levels:
        raise refusal(f"{column.name!r} has an empty level, which may read as missing. Recode it.")
    if column.unit in ("text", "boolean"):  # pypmml reads a missing boolean as false.
        return element("DataField", name=column.name, **TEXT)
    if len(set(map(float, column.levels))) < len(column.levels):
        raise refusal(f"a double cannot tell the levels of {column.name!r} apart. Make them text.")
    # pypmml mismatches the levels of a categorical double; equality on a continuous one is right.
    return element("DataField", name=column.name, **NUMBER)


def _kind(output: f.Output) -> dict[str, str]:
    return TEXT if output.labels else NUMBER


def _output(output: f.Output, names: Names, *children: str, **attributes: str) -> str:
    attributes = {"name": names.new(output.name), **_kind(output), **attributes}
    return element("OutputField", *children, **attributes)


def _tree_model(program: f.Program, mining_schema: str, names: Names) -> str:
    prediction, *probabilities, leaf = program.outputs_but("node")
    fields = [
        _output(prediction, names, feature="predictedValue"),
        *(_output(p, names, feature="probability", value=show_label(p.of)) for p in probabilities),
        _output(leaf, names, feature="entityId", **TEXT),
    ]
    formulas = Formulas(names, program.inputs, ())
    derived = [element("LocalTransformations", *formulas.fields)] if formulas.fields else []
    nodes = tree_nodes(program, formulas.inputs)
    parts = mining_schema, element("Output", *fields), *derived, nodes
    function = "classification" if prediction.labels else "regression"
    return element("TreeModel", *parts, functionName=function, missingValueStrategy="none")


def _formula_model(program: f.Program, mining_schema: str, names: Names) -> str:
    """The model proper only passes on the number, or the label, that the fields work out."""
    prediction, *others = outputs = program.outputs_but("leaf", "node")
    formulas = Formulas(names, program.inputs, flatten(program, [o.value for o in outputs]))
    fields = [_output(prediction, names, feature="predictedValue")]
    fields += [_output(o, names, formulas.output(o), feature="transformedValue") for o in others]
    answer = formulas.name_of[prediction.value]
    if labels := list(map(show_label, prediction.labels)):
        tag, function, nodes = "TreeModel", "classification", []
        for j, label in enumerate(labels):
            is_chosen = element("SimplePredicate", field=answer, operator="equal", value=j)
            nodes.append(element("Node", is_chosen, score=label))
        body = element("Node", TRUE, *nodes, score=labels[0])
    else:
        tag, function = "RegressionModel", "regression"
        term = element("NumericPredictor", name=answer, coefficient=1)
        body = element("RegressionTable", term, intercept=0)
    derived = element("LocalTransformations", *formulas.fields)
    parts = mining_schema, element("Output", *fields), derived, body
    return element(tag, *parts, functionName=function)
