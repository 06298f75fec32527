"""What the page shows of the policy, and of the cut-offs on offer."""

import numpy as np

from splitwood.assess.gains import spread
from splitwood.assess.policy import choices_of
from splitwood.editor.editor import Editor
from splitwood.editor.inputs import Json
from splitwood.grow.binning import roundest
from splitwood.present.policy import grades_grid, overrides_by_leaf
from splitwood.targets.policy import Policy, grades_of

MOST_CUTOFFS = 200


def policy_view(editor: Editor) -> Json:
    result = editor.result
    policy, checks, grid = (
        result.target.policy or Policy(),
        result.target.checks,
        grades_grid(result),
    )
    return {
        "policy": {
            "cutoff": policy.cutoff,
            "grades": list(policy.bounds) or None,
            "overrides": overrides_by_leaf(result) or None,
        },
        "rows": "validation" if editor.validation else "training",
        "rate": checks.title,
        "cutoffs": _cutoffs(editor) if checks.has_event else [],
        "grades": {"header": grid.header, "cells": grid.rows} if checks.has_one_rate else None,
        "choices": choices_of(result.target),
    }


def _cutoffs(editor: Editor) -> list[Json]:
    """Ascending. The rows below a cut-off are accepted; shares and rates are under any priors."""
    tree, checks = editor.result.tree, editor.result.target.checks
    outcomes = tree.target.test(tree, editor.validation or editor.bench.sample)
    ranked = checks.ranked(checks.totals(outcomes, with_ranking=True))
    base, events = ranked.base.cumsum(), ranked.amount.cumsum()
    columns = checks.cutoff_columns(base, events)
    name = next((n for n in ("average_profit", "average_loss", "average_cost") if n in columns), "")
    # A cut-off stays above every lower leaf, whether or not these rows reach it.
    scores = np.union1d(checks.risk(tree.value[tree.is_leaf]), ranked.risk)
    below = np.append(-1, scores)[scores.searchsorted(ranked.risk)].clip(0)
    bounds = roundest(below, ranked.risk, ranked.risk, scores)
    kept, policy = spread(base / base[-1], MOST_CUTOFFS), editor.result.target.policy
    in_use = () if policy is None or policy.cutoff is None else (policy.cutoff,)
    if n_declined := int(grades_of(ranked.risk, in_use).sum()):
        bounds[n_declined - 1 : n_declined], kept = in_use, np.union1d(kept, [n_declined - 1])
    return [
        {
            "cutoff": float(bounds[i]),
            "accepted": float(1 - base[i] / base[-1]),
            "events": float((events[-1] - events[i]) / base[-1]),
            "declinedRate": float(events[i] / base[i]),
            "amount": name and [name.replace("_", " ").capitalize(), float(columns[name][i])],
        }
        for i in kept[::-1]
    ]
