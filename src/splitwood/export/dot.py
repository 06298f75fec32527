"""Trees in Graphviz's DOT language."""

import textwrap
from collections.abc import Iterator

from splitwood.errors import SplitwoodError, counted
from splitwood.present.brief import brief_condition
from splitwood.present.leaves import leaf_words
from splitwood.present.significance import split_tests
from splitwood.present.text import target_line
from splitwood.present.tree_text import (
    fuzzy_band,
    node_summary,
    tree_notes,
)
from splitwood.results.result import Result
from splitwood.trees.conditions import walk

LABEL_WIDTH = 32
STYLE = [
    'graph [fontname="Helvetica", labelloc=t, nodesep=0.5, ordering=out];',
    'node [fontname="Helvetica", fontsize=11, shape=box, style="rounded"];',
    'edge [fontname="Helvetica", fontsize=10, color="#777777"];',
]
LEAF_STYLE = ', style="rounded,filled", fillcolor="#e3eef8"'
FOLDED_STYLE = ', style="rounded,dashed"'


def to_dot(result: Result, max_depth: int | None = None) -> str:
    """A tree, or a cluster for each boosted tree, down to `max_depth` levels below the root."""
    members = result.members
    if not all(member.predictor.single_tree for member in members):
        raise SplitwoodError("DOT draws trees, not rulesets or sums. Show this model as text.")
    if max_depth is not None and max_depth < 0:
        raise SplitwoodError(f"max_depth must be 0 or more, not {max_depth}.")
    notes = dict.fromkeys(note for member in members for note in tree_notes(member.tree, member))
    lines = [
        *STYLE,
        f"label={_label(target_line(result.target, result.schema), *notes, width=80)};",
    ]
    if result.predictor.single_tree:
        lines += _statements(result, "n", max_depth)
    else:
        for n, member in enumerate(members, 1):
            body = [f'label="Trial {n}";', *_statements(member, f"t{n}n", max_depth)]
            lines += [f"subgraph cluster_{n} {{", *(f"  {line}" for line in body), "}"]
    return "\n".join(["digraph tree {", *(f"  {line}" for line in lines), "}\n"])


def _statements(result: Result, prefix: str, max_depth: int | None) -> Iterator[str]:
    tree, schema, leaves = result.tree, result.schema, leaf_words(result)
    leaves_below, tests = tree.up(tree.is_leaf), split_tests(result)
    for step in walk(tree, schema):
        node, parent = step.node, int(tree.parent[step.node])
        if max_depth is not None and tree.depth[node] > max_depth:
            continue
        texts, style = [f"[{tree.ids[node]}] {node_summary(tree, node, result)}"], ""
        if tree.is_leaf[node]:
            own, number = leaves[node], f"(leaf {tree.leaf_number[node]})"
            texts = [f"[{tree.ids[node]}] {own.scored}", ", ".join(own.facts)]
            texts.append(f"→ {own.verdict} {number}" if own.verdict else number)
            style = LEAF_STYLE
        elif tree.depth[node] == max_depth:
            texts.append(f"{counted(int(leaves_below[node]), 'leaf', 'leaves')} below")
            style = FOLDED_STYLE
        elif node in tests:
            texts.append(str(tests[node]))
        yield f"{prefix}{tree.ids[node]} [label={_label(*texts, width=LABEL_WIDTH + 12)}{style}];"
        if step.condition:
            texts = [brief_condition(step.condition, schema)]
            texts += [f"(fuzzy from {band})"] if (band := fuzzy_band(tree, parent, schema)) else []
            edge = f"{prefix}{tree.ids[parent]} -> {prefix}{tree.ids[node]}"
            yield f"{edge} [label={_label(*texts)}];"


def _label(*texts: str, width: int = LABEL_WIDTH) -> str:
    """Graphviz expands backslash escapes and entities even in a quoted label."""
    lines = [line for text in texts for line in textwrap.wrap(text, width, break_on_hyphens=False)]
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    # Each line is a string of its own, since Graphviz limits their length.
    return '"' + '\\n" + "'.join(line.translate(escapes) for line in lines) + '"'
