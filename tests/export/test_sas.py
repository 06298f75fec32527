"""The SAS code, run by a small interpreter of its statement forms. SAS itself is not here."""

import datetime as dt
import math
import re
import struct
from collections import defaultdict

import numpy as np
import polars as pl
import pytest

from splitwood import (
    C45Classifier,
    C50Classifier,
    SplitwoodError,
    TreeClassifier,
    TreeRegressor,
    TreeSumClassifier,
)
from splitwood.export.lowering.trees import NESTING
from splitwood.export.sas import to_sas
from splitwood.trees.tree import Tree

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")

MISSING = -math.inf  # Below every number, as in SAS.
TOKEN = re.compile(r"/\*.*?\*/|'(?:[^'\n]|'')*'[nx]?|hex16\.|\d[\d.]*(?:e[-+]\d+)?|\w+|[<>]=|\S")
SPELLING = {"=": "==", ".": "MISSING", "{": "[", "}": "]", "hex16.": "", "input": "from_bits"}
KEPT = {"and", "or", "not", "min", "exp", "round", "missing", "fmtinfo", "strip", "in"}
SMALL = {"max_depth": 4, "prune": "none"}
AWKWARD = ["O'Neil", 'a "b"', "%put x;", "&x", "/* c", "*/", "a\nb", "é中", " lead", "<a>\\"]
LEND = {"lend": {"good": 1500, "bad": 300}, "it's no": {"good": 0, "bad": 0}}
MODELS = {
    "multiway": TreeClassifier(max_branches=4, **SMALL),
    "surrogates": TreeClassifier(missing="surrogate", max_branches=3, **SMALL),
    "spread": TreeClassifier(missing="fractional", **SMALL),
    "stakes": TreeClassifier(priors="equal", costs={("bad", "good"): 3}, **SMALL),
    "ordinal": TreeClassifier(levels={"Age": "ordinal", "Seniority": "nominal"}, **SMALL),
    "decisions": TreeClassifier(
        decisions=LEND, decision_type="revenue", decision_costs={"lend": "Amount"}, **SMALL
    ),
    "fuzzy": C45Classifier(fuzzy=True),
    "ordered rules": C45Classifier(rules=True),
    "voting rules": C50Classifier(rules=True),
    "boosted": C50Classifier(trials=3, costs={("bad", "good"): 2}),
    "boosted rules": C50Classifier(trials=3, rules=True),
    "sum": TreeSumClassifier(),
    "scorecard": TreeSumClassifier(max_depth=1, points=(600, 50, 20)),
    "one leaf": TreeClassifier(min_samples_split=10_000),
}


def python_token(token):
    if token.endswith("'x"):
        return repr(bytes.fromhex(token[1:-2]).decode().rstrip(" "))
    if token.endswith("'n"):
        return "v[{!r}]".format(token[1:-2].replace("''", "'").upper())
    if token[0] == "'":
        return repr(token[1:-1].replace("''", "'").rstrip(" "))
    if token in SPELLING or token in KEPT or not re.match(r"[A-Za-z_]", token):
        assert token not in '%&"', "The macro processor would see this."
        return SPELLING.get(token, token)
    assert len(token) <= 32
    return f"v[{token.upper()!r}]"


def python_expression(tokens):
    source = " ".join("in listed @" if t == "in" else python_token(t) for t in tokens)
    return re.sub(r"v\['VFORMATN'\] \( v\[", "( formats[", source)


def python_lines(code):
    depth, tokens = 0, []
    for token in TOKEN.findall(code):
        if token != ";":
            tokens += [] if token.startswith("/*") else [token]
            continue
        head = "else: " if tokens[0] == "else" else ""
        tokens = tokens[bool(head) :]
        if tokens[0] == "if":
            then = tokens.index("then")
            head = f"{head[:2]}if {python_expression(tokens[1:then])}: "
            tokens = tokens[then + 1 :]
        yield " " * depth + head + python_statement(tokens)
        depth, tokens = depth + (tokens == ["do"]) - (tokens == ["end"]), []
        assert 0 <= depth <= NESTING + 1
    assert not depth
    assert not tokens


def python_statement(tokens):
    if tokens[0] == "drop":
        return f"v.pop({tokens[1].upper()!r}, None)"
    forms = {"do": "", "end": "pass", "length": "pass", "put": "pass", "abort": "assert False"}
    if tokens[0] in forms:
        return forms[tokens[0]]
    equals = tokens.index("=")
    return f"{python_expression(tokens[:equals])} = {python_expression(tokens[equals + 1 :])}"


def sas_cell(value, dtype):
    if dtype == pl.String:
        return (value or "").rstrip(" ")
    if isinstance(value, dt.datetime):
        return (value - dt.datetime(1960, 1, 1)).total_seconds()
    if isinstance(value, dt.date):
        return (value - dt.date(1960, 1, 1)).days
    return MISSING if value is None else float(value)


class Listed:
    def __matmul__(self, items):
        return items if isinstance(items, tuple) else (items,)


def run_sas(code, frame):
    program, rows = compile("\n".join(python_lines(code)), "sas", "exec"), []
    scope = {
        "MISSING": MISSING,
        "listed": Listed(),
        "strip": lambda text: text.strip(" "),
        "missing": lambda value: value in (MISSING, ""),
        "from_bits": lambda bits: struct.unpack(">d", bytes.fromhex(bits))[0],
        "exp": math.exp,
        "fmtinfo": lambda dtype, _: "date" if dtype == pl.Date else "datetime",
        "formats": {name.upper(): dtype for name, dtype in frame.schema.items()},
    }
    for row in frame.iter_rows(named=True):
        rows.append({name.upper(): sas_cell(x, frame.schema[name]) for name, x in row.items()})
        exec(program, scope | {"v": rows[-1]})
    return {name: [row[name] for row in rows] for name in rows[0]}


def hard_rows(model, X, n=200):
    """Rows with gaps, unseen levels, and values on and next to the cuts."""
    rng, cuts, columns = np.random.default_rng(0), defaultdict(list), {}
    for member in model.result.predictor.members:
        if isinstance(member, Tree):
            for s, j in enumerate(member.splits["input"]):
                cuts[j] += [*member.splits.parts(s)[0], member.splits["upper"][s]]
        else:
            for condition in (c for rule in member.rules for c in rule.conditions):
                cuts[condition.input] += [condition.low, condition.high]
    for j, column in enumerate(model.schema.columns):
        cells, odd = X[column.name].sample(n, with_replacement=True, seed=j), [None]
        if column.unit == "number":
            cells = cells.cast(pl.Float64)
            near = [np.nextafter(c, c + step) for c in cuts[j] for step in (-1, 0, 1)]
            odd = [-7.0] if column.levels else [float(c) for c in near if abs(c) < 1e99] or odd
        if column.unit == "text":
            odd = ["unseen", " ", *(f" {v}  " for v in column.levels), f"{column.levels[0]}\t"]
        values = [
            None if u < 0.15 else odd[rng.integers(len(odd))] if u < 0.35 else cell
            for u, cell in zip(rng.random(n), cells, strict=True)
        ]
        columns[column.name] = pl.Series(values, dtype=cells.dtype)
    return pl.DataFrame(columns)


def assert_scores_alike(model, X):
    rows = hard_rows(model, X)
    got, want = run_sas(to_sas(model.result), rows), model.score(rows)
    values = np.array([got[name] for name in got if name.startswith("P_")]).T
    if model.result.target.classes:
        assert got[f"I_{model.schema.target.name.upper()}"] == want["prediction"].to_list()
        np.testing.assert_allclose(
            np.array(values)[:, model.schema.target.sorted_classes],
            model.predict_proba(rows),
            rtol=0,
            atol=1e-9,
        )
    else:
        np.testing.assert_allclose(values[:, 0], model.predict(rows), rtol=0, atol=1e-9)
    assert got.get("_LEAF_", [None] * len(rows)) == want["leaf"].to_list()
    if "decision" in want:
        assert got["D_"] == want["decision"].fill_null("").to_list()
        np.testing.assert_allclose(got["EP_"], want["expected_profit"].fill_null(MISSING))


@pytest.mark.parametrize("kind", MODELS)
def test_classes(kind, credit):
    X, y = (part[:700] for part in credit)
    assert_scores_alike(MODELS[kind].fit(X, y).model_, X)


@pytest.mark.parametrize("missing", ["branch", "surrogate", "fractional"])
def test_numbers(missing, concrete):
    model = TreeRegressor(missing=missing, **SMALL).fit(*concrete).model_
    assert_scores_alike(model, concrete[0])


def memorised(name, values, labels="ab"):
    X = pl.DataFrame({name: values * 3})
    y = pl.Series("y", [labels[i % len(labels)] for i in range(len(values))] * 3)
    tree = TreeClassifier(prune="none", min_samples_leaf=1, min_samples_split=2, max_depth=None)
    return tree.fit(X, y).model_, X


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("it's &a; %b /*", AWKWARD),
        ("not", [True, False]),
        ("day", [dt.date(2024, 1, day) for day in range(1, 11)]),
        ("moment", [dt.datetime(2024, 1, 1, 3, 4, 5, 2 * n) for n in range(10)]),
        ("tiny", [-0.1, float(np.nextafter(-0.1, 0)), 2e-5, None]),
    ],
)
def test_awkward_inputs_and_classes(name, values):
    assert_scores_alike(*memorised(name, values, AWKWARD))


def test_options(credit):
    X, y = (part[:200] for part in credit)
    model = TreeClassifier(**SMALL).fit(X, y).model_
    code = to_sas(model.result, dummy=True, leaf_id=False, predictions=False, residual=True)
    got = run_sas(code, X.with_columns(y))
    assert not {"_LEAF_", "_NODE_", "P_STATUSBAD", "I_STATUS"} & set(got)
    assert got["_LEAF2_"] == (model.score(X)["leaf"] == 2).to_list()
    residuals = (y == "bad").to_numpy() - model.predict_proba(X)[:, 0]
    np.testing.assert_allclose(got["R_STATUSBAD"], residuals)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [("x" * 33, [1, 2], "32"), ("_n_", [1, 2], "reserved")],
)
def test_refusals(name, values, reason):
    with pytest.raises(SplitwoodError, match=reason):
        to_sas(memorised(name, values)[0].result)
