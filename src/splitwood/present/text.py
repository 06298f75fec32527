"""A result as plain text."""

from collections.abc import Sequence

from splitwood.assess.tables import UNSEEN_CLASSES, importance_table
from splitwood.data.schema import Schema
from splitwood.errors import counted
from splitwood.present.brief import brief_split
from splitwood.present.card import size_of_card
from splitwood.present.policy import grades_grid, policy_lines
from splitwood.present.tree_text import labels_key, predictor_text
from splitwood.results.result import Result
from splitwood.results.statistics import Evaluation
from splitwood.targets import Target
from splitwood.wording import count, figure, quoted

MOST_LEVELS = 5
WIDEST_CONFUSION_TABLE = 30

ROLES = {
    "training": "Training",
    "validation": "Validation",
    "cv": "Cross-validated",
    "test": "Test",
}
METHOD_NAMES = {
    "sum": "Sum of trees",
    "cart": "CART",
    "chaid": "CHAID",
    "c45": "C4.5",
    "c50": "C5.0",
}
STATISTICS = {
    "accuracy": "Accuracy",
    "misclassification": "Misclassification",
    "average_squared_error": "Average squared error",
    "log_loss": "Log loss",
    "auc": "Area under ROC curve",
    "gini": "Gini coefficient",
    "ks": "Kolmogorov-Smirnov",
    "misclassification_under_priors": "Misclassification under the priors",
    "log_loss_under_priors": "Log loss under the priors",
    "average_cost": "Average cost",
    "average_profit": "Average profit",
    "average_loss": "Average loss",
    "rmse": "Root mean squared error",
    "mean_absolute_error": "Mean absolute error",
    "largest_absolute_error": "Largest absolute error",
    "r_squared": "R squared",
    "concordance": "Concordance",
    "poisson_deviance": "Mean Poisson deviance",
    "tweedie_deviance": "Mean Tweedie deviance",
    "deviance_explained": "Share of deviance explained",
    "actual_to_expected": "Actual over expected",
    "ranked_probability_score": "Ranked probability score",
    "qini": "Qini area",
    "average_effect": "Average effect",
    "incremental_profit": "Incremental profit per row",
    "profit_of_treating_all": "Profit per row of treating all",
}
# The printout leaves these out, as each only restates the other. The tables have both.
RESTATED = {"gini": "auc", "average_squared_error": "rmse"}
HIGHER_IS_BETTER = (
    "accuracy",
    "auc",
    "gini",
    "ks",
    "r_squared",
    "average_profit",
    "concordance",
    "deviance_explained",
    "qini",
    "incremental_profit",
)


def describe(result: Result, is_whole: bool = False) -> str:
    sections = [
        "\n".join(heading(result)),
        predictor_text(result, is_whole),
        _grades_text(result),
        statistics_text(result),
        confusion_text(result.evaluations[-1:], result.schema.target.labels),
        _importance_text(result),
        _stability_text(result),
        labels_key(result),
    ]
    return "\n\n".join(filter(None, sections))


def target_line(target: Target, schema: Schema | None = None) -> str:
    name = schema.title(target.name) if schema else quoted(target.name)
    return f"Target: {name} ({target.words.description})"


def heading(result: Result) -> list[str]:
    target = result.schema.target
    lines = [target_line(target, result.schema)]
    if result.weight_kind:
        meaning = "copies of the row" if result.weight_kind == "counts" else "scaled to mean 1"
        lines.append(f"Weights: {result.weight_kind} ({meaning})")
    if isinstance(rules := result.options.get("monotone"), dict):
        ways = (f"{way} with {result.schema.title(name)}" for name, way in rules.items())
        lines.append(f"Monotone: {', '.join(ways)}")
    name = METHOD_NAMES.get(result.method, "Tree")
    lines += [*target.words.terms(), *policy_lines(result)]
    if tree := result.predictor.single_tree:
        lines += target.words.conclusions(tree)
    return [*lines, f"{name}: {size_text(result)}"]


def size_text(result: Result) -> str:
    predictor, members = result.predictor, result.members
    if card := predictor.card:
        n_inputs, n_interactions = size_of_card(result)
        parts = counted(n_inputs, "input")
        parts += f" and {counted(n_interactions, 'interaction')}" if n_interactions else ""
        return f"{counted(card.n_splits, 'split')}, in {parts}"
    size = counted(predictor.n_leaves, *predictor.nouns)
    if tree := predictor.single_tree:
        return f"{size}, depth {tree.depth[-1]}; {how_pruned(result)}"
    if ruleset := predictor.ruleset:
        deciding = "the first that a row meets decides" if ruleset.ordered else "they vote"
        return f"{size}; {deciding}"
    return f"{len(members)} boosted trials, which vote; {size} in all"


def how_pruned(result: Result) -> str:
    pruning = result.pruning
    means = {
        "cv": f"by cross-validation ({pruning.folds})",
        "validation": "on the validation rows",
        "evidence": "by evidence",
        "cp": "by cost-complexity",
        "training": "on the training rows",
        "pessimistic": "by pessimistic error estimates",
    }
    if pruning.scale and pruning.best_leaves and pruning.basis in ("cv", "validation"):
        costs = "" if pruning.scale == 1 else f" at {pruning.scale:.3g} times the usual cost"
        means[pruning.basis] = f"by evidence{costs}, checked {means[pruning.basis]}"
    if pruning.basis in ("none", "hand"):
        return "not pruned" if pruning.basis == "none" else "shaped by hand"
    if pruning.best_leaves not in (None, result.predictor.n_leaves):
        return f"chosen by size; pruning {means[pruning.basis]} keeps {pruning.best_leaves:,}"
    if pruning.grown_leaves == result.predictor.n_leaves:
        return f"kept whole in pruning {means[pruning.basis]}"
    return f"pruned from {pruning.grown_leaves:,} {means[pruning.basis]}"


def footnote(result: Result) -> str:
    if not any(evaluation.chose_size for evaluation in result.as_fitted):
        return ""
    use = "Guided the edits" if result.pruning.basis == "hand" else "Used to choose the tree's size"
    return f"* {use}, so a little optimistic: not a test error."


def role_title(evaluation: Evaluation) -> str:
    return ROLES[evaluation.role] + ("*" if evaluation.chose_size else "")


def titled_evaluations(result: Result) -> list[tuple[str, Evaluation]]:
    """Those that a policy replaced come first."""
    before = [(f"{role_title(own)}, no policy", own) for own in result.before_policy]
    return [*before, *((role_title(own), own) for own in result.evaluations)]


def _grades_text(result: Result) -> str:
    grid = grades_grid(result)
    return columns(grid.header, grid.rows) if grid.rows else ""


def statistics_text(result: Result) -> str:
    if not (titled := titled_evaluations(result)):
        return ""
    titles, evaluations = zip(*titled, strict=True)
    body = [["Rows", *(count(e.rows) for e in evaluations)]]
    names = dict.fromkeys(name for e in evaluations for name in e.statistics)
    for name in [name for name in names if RESTATED.get(name) not in names]:
        cells = [figure(e.statistics[name]) if name in e.statistics else "" for e in evaluations]
        body.append([STATISTICS.get(name, quoted(name)), *cells])
    text = columns(["Fit statistics", *titles], body)
    return f"{text}\n{footnote(result)}".rstrip()


def confusion_text(evaluations: Sequence[Evaluation], labels: Sequence[str]) -> str:
    names, tables = [quoted(label) for label in labels], []
    for evaluation in (e for e in evaluations if e.confusion):
        is_narrow, body = len(names) <= WIDEST_CONFUSION_TABLE, []
        for j, row in enumerate(evaluation.confusion):
            wrong = 1 - sum(row[j : j + 1]) / sum(row) if any(row) else None
            cells = [*(map(count, row) if is_narrow else ()), count(sum(row))]
            body.append(
                [[*names, UNSEEN_CLASSES][j], *cells, "" if wrong is None else f"{wrong:.1%}"]
            )
        header = ["Actual \\ predicted", *names] if is_narrow else ["Actual"]
        title = f"Misclassification table ({role_title(evaluation).lower()})"
        tables.append(f"{title}\n{columns([*header, 'Total', 'Wrong'], body)}")
    return "\n\n".join(tables)


def _importance_text(result: Result) -> str:
    table = importance_table(result)
    entries = zip(table["input"], table["importance"], table["splits"], strict=True)
    title = result.schema.title
    body = [[title(name), f"{importance:.3f}", f"{n:,}"] for name, importance, n in entries]
    header = [
        "Input",
        "Importance",
        "Rules" if result.members[0].predictor.ruleset else "Splits",
    ]
    if result.stability:
        header.append("In folds")
        n = result.stability.n_folds
        body = [[*row, f"{found} of {n}"] for row, found in zip(body, table["folds"], strict=True)]
    if "usage" in table:
        header.append("Usage")
        body = [[*row, f"{share:.1%}"] for row, share in zip(body, table["usage"], strict=True)]
    return columns(header, body) if body else ""


def _top_splits(result: Result) -> list[list[str]]:
    """Each top split in words, and how many of the pruning folds' trees have it too."""
    if not (stability := result.stability) or not (tree := result.predictor.single_tree):
        return []
    return [
        [
            f"[{node_id}] "
            + brief_split(tree.splits, tree.first_split[node], result.schema, MOST_LEVELS)[0],
            f"{stability.splits[node_id]} of {stability.n_folds}",
        ]
        for node, node_id in enumerate(tree.ids.tolist())
        if node_id in stability.splits and not tree.is_leaf[node]
    ]


def _stability_text(result: Result) -> str:
    body = _top_splits(result)
    return columns(["Top split", "In folds"], body) if body else ""


def columns(header: Sequence[str], body: Sequence[Sequence[str]]) -> str:
    """A table whose first column is aligned left and the others right."""
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in [header, *body]
    )
