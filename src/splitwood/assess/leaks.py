"""Inputs that a reviewer would doubt: leaks, codes for missing values, and identifiers."""

import re

import numpy as np

from splitwood.columns.column import show_label
from splitwood.columns.series import cells_at
from splitwood.data.dataset import Sample
from splitwood.trees.ensemble import Predictor
from splitwood.trees.ruleset import Ruleset
from splitwood.trees.tree import Tree

# An input leaks if its own splits leave less than this share of the squared error.
LEAK_SHARE = 0.02
FEWEST_ROWS_TO_SUSPECT = 100
MOST_ROWS = 2000  # That are searched for codes.
CODE, LEAST_CODE_SHARE = re.compile(r"-1|-?9+"), 0.01
POSTAL = re.compile(r"(?i)(?:^|[_ .])(?:zip|post(?:al)?[_ .]?code|zip[_ .]?code)$")
LEAST_SERIAL = 10**7


def leak_notices(predictor: Predictor, sample: Sample) -> list[str]:
    """A warning if the splits on one input, from the root on, all but give the target away."""
    first = predictor.members[0]
    if (
        len(sample.rows) < FEWEST_ROWS_TO_SUSPECT
        or len(sample.table.inputs) < 2
        or not first.inputs
    ):
        return []
    suspects = _giving_away(first) if isinstance(first, Tree) else _ruling_alone(first)
    if not 0 < len(suspects) < len(sample.table.inputs):
        return []
    names = [repr(sample.schema.columns[j].name) for j in suspects]
    who = " and ".join(names) + (" together all but give" if names[1:] else " alone all but gives")
    return [
        f"{who} the target away. If it is not known before the outcome, the figures are too good "
        "to be true: leave it out."
    ]


def _giving_away(tree: Tree) -> list[int]:
    """The input of the root's split, or the first two inputs, if their splits leave no error."""
    inner, impurity = np.flatnonzero(~tree.is_leaf), tree.impurity
    tested = tree.splits["input"][tree.first_split[inner]]
    by_gain = np.argsort(tree.change_by_split(impurity)[inner], kind="stable")
    first_two = list(dict.fromkeys([int(tested[0]), *tested[by_gain].tolist()]))[:2]
    for suspects in first_two[:1], first_two:
        splitting = np.zeros(len(tree), bool)
        splitting[inner] = np.isin(tested, suspects)
        if impurity[tree.kept_by(splitting) & ~splitting].sum() < LEAK_SHARE * impurity[0]:
            return suspects
    return []


def _ruling_alone(ruleset: Ruleset) -> list[int]:
    """The only input of the rules, if they leave almost no row of the rarer classes wrong."""
    if len(ruleset.inputs) > 1:
        return []
    others = ruleset.class_totals.sum() - ruleset.class_totals.max()
    cover, correct = np.sum([(rule.cover, rule.correct) for rule in ruleset.rules], axis=0)
    is_leak = cover >= others and cover - correct < LEAK_SHARE * others
    return ruleset.inputs if is_leak else []


def code_notices(predictor: Predictor, sample: Sample) -> list[str]:
    """Of inputs that the model cuts as quantities, though some or all values look like codes."""
    notices, rows = [], sample.rows[:: len(sample.rows) // MOST_ROWS + 1]
    for j in predictor.inputs:
        column = sample.schema.columns[j]
        if (column.kind, column.unit) != ("interval", "number") or column.is_flag:
            continue
        cells = cells_at(sample.table.columns[j], rows)
        values = np.sort(cells[cells == cells])
        if code := _missing_code(values):
            notices.append(
                f"{column.name!r} is {code} in many rows, apart from its other values. If that "
                f"means missing, give missing_values or --missing-values {column.name}={code}."
            )
        elif POSTAL.search(column.name) or _are_serial(values):
            notices.append(
                f"{column.name!r} is cut as a quantity, but looks like a code or a serial number. "
                "Leave it out, or declare it nominal."
            )
    return notices


def _missing_code(ascending: np.ndarray) -> str | None:
    """A common value of -1 or of nines, where the others are all positive or all far smaller."""
    texts = [show_label(value) for value in ascending[:1].tolist() + ascending[-1:].tolist()]
    if not any(are_codes := [bool(CODE.fullmatch(text)) for text in texts]):
        return None
    values, counts = np.unique(ascending, return_counts=True)
    is_code = np.array(are_codes) & (len(values) > 3)
    is_code &= counts[[0, -1]] >= LEAST_CODE_SHARE * counts.sum()
    others = values[(values >= 0) & (values < values[-1] - 2)]
    is_code &= [
        values[0] < 0 and (values < 0).sum() <= 3 < len(others),
        len(others) > 0 and values[-1] > 2 * others[-1] + 2 and len(texts[1]) > 1,
    ]
    return texts[is_code.argmax()] if is_code.any() else None


def _are_serial(values: np.ndarray) -> bool:
    """Whole numbers that all differ, and all have the same large number of digits."""
    if len(values) < FEWEST_ROWS_TO_SUSPECT or values[0] < LEAST_SERIAL:
        return False
    are_ids = np.diff(values).all() and not (values % 1).any()
    return bool(are_ids) and len(show_label(values[0])) == len(show_label(values[-1]))
