"""A tree or a ruleset as plain text."""

import textwrap

import numpy as np

from splitwood.data.schema import Schema
from splitwood.errors import counted
from splitwood.present.card import card_text
from splitwood.present.folding import shown_splits
from splitwood.present.leaves import leaf_key, leaf_words
from splitwood.present.significance import split_tests, tests_note
from splitwood.present.words import condition_text
from splitwood.results.result import Result
from splitwood.tolerances import NEAR
from splitwood.trees.conditions import Condition, walk
from splitwood.trees.editing import under
from splitwood.trees.ruleset import Ruleset
from splitwood.trees.splits import EQUAL, FRACTIONAL, PRIMARY, SURROGATE
from splitwood.trees.tree import Tree
from splitwood.wording import count, printable, quoted

DEEPEST_INDENT, KEY_WIDTH = 30, 80


def predictor_text(result: Result, is_whole: bool = True) -> str:
    if tree := result.predictor.single_tree:
        return tree_text(tree, result, is_whole)
    if ruleset := result.predictor.ruleset:
        return ruleset_text(ruleset, result)
    if result.predictor.card:
        return card_text(result)
    trials = enumerate(result.members, 1)
    return "\n\n".join(f"Trial {n}\n{predictor_text(member, is_whole)}" for n, member in trials)


def ruleset_text(ruleset: Ruleset, result: Result) -> str:
    labels, lines = [quoted(label) for label in result.schema.target.labels], []
    for number, rule in enumerate(ruleset.rules, 1):
        figures = f"cover {count(rule.cover)}, confidence {rule.confidence:.3f}"
        figures += f", lift {ruleset.lift(rule):.2f}"
        lines.append(f"Rule {number} → {labels[rule.label]} ({figures})")
        lines += [
            f"    {condition_text(condition, result.schema)}" for condition in rule.conditions
        ]
    lines.append(f"Otherwise → {result.target.words.prediction_texts(ruleset.default[None])[0]}")
    return "\n".join([*lines, "A row without an input does not meet a condition on it."])


def tree_text(tree: Tree, result: Result, is_whole: bool) -> str:
    splitting = ~tree.is_leaf if is_whole else shown_splits(tree)
    top, nodes = tree.pruned(splitting), np.flatnonzero(tree.kept_by(splitting))
    lines, rails, leaves = [], {0: ""}, leaf_words(result)
    tests = split_tests(result)
    for step in walk(top, result.schema):
        node, lead, test = int(nodes[step.node]), "", "all rows"
        if step.condition:
            parent = int(tree.parent[node])
            is_last, rail = node == tree.children(parent)[-1], rails[parent]
            lead = rail + ("└─ " if is_last else "├─ ")
            if tree.depth[node] > DEEPEST_INDENT:
                rails[node], lead = rail, f"{lead}(under [{tree.ids[parent]}]) "
            else:
                rails[node] = rail + ("   " if is_last else "│  ")
            test = _branch_text(tree, node, step.condition, result.schema)
        if tree.is_leaf[node]:
            figures = f"{leaves[node]} (leaf {tree.leaf_number[node]})"
        else:
            figures = node_summary(tree, node, result)
            if not splitting[node]:
                figures += f" … {_folded_text(tree, node, result)}"
            elif node in tests:
                figures += f"; split: {tests[node]}"
        lines.append(f"{lead}[{tree.ids[node]}] {test}: {figures}")
    if len(top) < len(tree):
        lines.append(
            f"Folded at its {counted(len(top) - top.n_leaves, 'most important split')}. To see all "
            f"{tree.n_leaves:,} leaves, give --all, or call describe(all=True)."
        )
    return "\n".join([*lines, *tree_notes(top, result)])


def _branch_text(tree: Tree, node: int, condition: Condition, schema: Schema) -> str:
    text, parent = condition_text(condition, schema), int(tree.parent[node])
    n_missing = tree.splits["missing_rows"][tree.first_split[parent]]
    is_placed = text.endswith(" or missing") and not tree.splits_of(parent, SURROGATE)
    if is_placed and tree.weight[node] / 2 < n_missing <= tree.weight[node] * (1 + NEAR):
        text += f" ({count(n_missing)} missing)"
    band = fuzzy_band(tree, parent, schema)
    return f"{text} (fuzzy from {band})" if band else text


def _folded_text(tree: Tree, node: int, result: Result) -> str:
    checks, is_own = result.target.checks, under(tree, node) & tree.is_leaf
    text = counted(int(is_own.sum()), "leaf", "leaves")
    if not checks.has_one_rate:
        return text
    scores = checks.risk(tree.value[is_own])
    return f"{text}, scoring {checks.show(scores.min())} to {checks.show(scores.max())}"


def tree_notes(tree: Tree, result: Result) -> list[str]:
    return [
        leaf_key(result),
        *tests_note(result),
        *routing_notes(tree),
        *gaps_note(tree, result.schema),
    ]


def labels_key(result: Result) -> str:
    """The names that commands and code know the labelled columns by, and their whole labels."""
    schema = result.schema
    names = [result.target.name, *(schema.columns[j].name for j in result.predictor.inputs)]
    labels = {quoted(name): schema.labels[name] for name in names if name in schema.labels}
    if not labels:
        return ""
    width = max(map(len, ["Name", *labels])) + 2
    return "\n".join(
        textwrap.fill(
            printable(label),
            KEY_WIDTH + width,
            initial_indent=name.ljust(width),
            subsequent_indent=" " * width,
        )
        for name, label in [("Name", "Label"), *labels.items()]
    )


def fuzzy_band(tree: Tree, node: int, schema: Schema) -> str:
    split = tree.splits.table[tree.first_split[node]]
    show = schema.columns[split["input"]].show
    return (
        f"{show(split['lower'])} to {show(split['upper'])}"
        if split["lower"] < split["upper"]
        else ""
    )


def node_predictions(tree: Tree, result: Result) -> list[str]:
    """A class says little of a rare event, so the event's score follows it."""
    target = result.target
    texts = target.words.prediction_texts(tree.value)
    if not target.checks.has_event:
        return texts
    scores = map(target.words.score_text, tree.value)
    return [f"{text} (score: {score})" for text, score in zip(texts, scores, strict=True)]


def node_summary(tree: Tree, node: int, result: Result) -> str:
    return result.target.words.node_summary(tree, node) if tree.weight[node] else "no rows"


def routing_notes(tree: Tree) -> list[str]:
    notes = []
    if (tree.splits["role"] == SURROGATE).any():
        notes.append("A row missing a split's input goes by its surrogates (see the splits table).")
    if (tree.splits["missing"][tree.splits["role"] == PRIMARY] == FRACTIONAL).any():
        notes.append("A row missing a split's input goes down every branch, in proportion.")
    if (tree.splits["lower"] < tree.splits["upper"]).any():
        notes.append("A row near a fuzzy cut goes down both sides, weighted by its distance.")
    if (tree.splits["test"][tree.splits["role"] == PRIMARY] == EQUAL).any():
        notes.append("A level that a split does not cover goes as a missing value.")
    return notes


def gaps_note(tree: Tree, schema: Schema) -> list[str]:
    """Where missing values go at the splits whose conditions do not say."""
    to_largest = []
    for split in tree.splits.table[tree.splits["role"] == PRIMARY]:
        is_said = schema.columns[split["input"]].has_gaps or split["missing"] == FRACTIONAL
        if not (is_said or tree.splits_of(split["node"], SURROGATE)):
            weights = tree.weight[tree.children(split["node"])]
            to_largest.append(weights[split["missing"]] == weights.max())
    way = "down the largest branch" if all(to_largest) else "as `splitwood show --rules` says"
    note = f"If an input had no gaps in training, a row without it goes {way}."
    return [note] if to_largest else []
