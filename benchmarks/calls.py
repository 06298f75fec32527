"""Every command and public method, on a small and a large table of loans.

python benchmarks/calls.py [WORD...] runs the calls whose names hold one of the words.
"""

import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import best_times

import splitwood as sw
from splitwood.assess.findings import TABLES as CHECKS
from splitwood.present.tables import TABLES

SIZES = 2000, 200_000
PLOTS = "tree sequence importance confusion roc lift gains calibration scatter contour leaves"
PROGRAM = """proc hpsplit data=here.loans; class bad region purpose;
model bad = income debt score age region purpose; run;"""


def loans(n, seed=0):
    """Amounts, whole numbers, levels, a date and gaps; and a target of each kind."""
    rng = np.random.default_rng(seed)
    income, score = rng.lognormal(10.5, 0.6, n).round(), rng.normal(650, 70, n).round()
    debt, late, region = rng.beta(2, 5, n).round(4), rng.poisson(0.4, n), rng.zipf(1.5, n) % 60
    purpose = rng.choice(["car", "home", "debt", "study", "other"], n)
    risk = 3 * debt + (650 - score) / 60 + 0.5 * late + (purpose == "debt") * (income < 30_000)
    risk += np.sin(region) / 3 - 4.5
    X = pl.DataFrame(
        {
            "income": np.where(rng.random(n) < 0.1, np.nan, income),
            "debt": debt,
            "score": np.where(rng.random(n) < 0.03, np.nan, score),
            "late": late,
            "age": rng.integers(18, 85, n),
            "region": [f"area {code}" for code in region],
            "purpose": purpose,
            "owner": rng.random(n) < 0.6,
            "opened": np.datetime64("2020-01-01") + rng.integers(0, 1500, n),
            **{f"x{j}": rng.normal(size=n).round(3) for j in range(6)},
        }
    ).fill_nan(None)
    targets = {
        "bad": rng.random(n) < 1 / (1 + np.exp(-risk)),
        "loss": np.exp(risk / 2 + rng.normal(size=n) / 2),
        "claims": rng.poisson(np.exp(risk / 2 + 1)),
        "months": rng.exponential(np.exp(-risk / 2)),
        "grade": np.digitize(risk + rng.normal(size=n), [-5, -3.5, -2]),
    }
    targets |= {"paid": rng.gamma(targets["claims"], 900), "mailed": rng.random(n) < 0.5}
    return X, targets


def fits(X, targets):
    by_target = {
        "bad": [
            sw.TreeClassifier(),
            sw.CARTClassifier(),
            sw.CHAIDClassifier(),
            sw.C45Classifier(),
            sw.C45Classifier(rules=True),
            sw.C50Classifier(),
            sw.C50Classifier(rules=True),
            sw.C50Classifier(trials=10),
            sw.C50Classifier(winnow=True),
            sw.C50Classifier(fuzzy=True),
            sw.TreeSumClassifier(),
            sw.TreeSumClassifier(max_depth=1, points=(600, 50, 20)),
            sw.TreeUplift(),
        ],
        "loss": [
            sw.TreeRegressor(),
            sw.CARTRegressor(),
            sw.CHAIDRegressor(),
            sw.TreeSumRegressor(),
            sw.TreeRegressor(criterion="gamma"),
        ],
        "paid": [own(criterion="tweedie") for own in (sw.TreeRegressor, sw.TreeSumRegressor)],
        "claims": [sw.TreeRegressor(criterion="poisson")],
        "months": [sw.TreeSurvival(), sw.CARTSurvival(), sw.TreeSumSurvival()],
        "grade": [sw.TreeClassifier(order="auto")],
    }
    for name, estimators in by_target.items():
        more = {"observed": ~targets["bad"]} if name == "months" else {}
        for estimator in estimators:
            label = f"{estimator}.fit"
            own = {"treatment": targets["mailed"]} if isinstance(estimator, sw.TreeUplift) else more
            yield label, partial(estimator.set_params(n_jobs=2).fit, X, targets[name], **own)


def methods(X, targets):
    y, (X_new, new) = targets["bad"], loans(len(X), seed=1)
    estimator = sw.TreeClassifier(n_jobs=2).fit(X, y)
    model, survival = estimator.model_, sw.TreeSurvival().fit(X, targets["months"], observed=~y)
    model.save("model.json")
    for name in "predict", "predict_proba", "apply", "decision_path", "leaf_indicators":
        yield name, partial(getattr(estimator, name), X_new)
    yield "score, of an estimator", partial(estimator.score, X_new, new["bad"])
    yield "predict_survival", partial(survival.predict_survival, X_new, [1, 5, 10])
    for name in "score", "contributions", "explain":
        yield name, partial(getattr(model, name), X_new)
    yield "score, explained", partial(model.score, X_new, explain=True)
    yield "score, with reasons", partial(model.score, X_new, reasons=3)
    checked = partial(model.evaluate, X_new, new["bad"])
    yield "evaluate", lambda: [*map(checked().table, CHECKS)]
    yield "evaluate by month", lambda: str(checked(by="opened"))
    policy = partial(model.with_policy, grades=3, cutoff=0.2, overrides={1: True})
    card = sw.TreeSumClassifier(max_depth=1).fit(X, y).model_.with_policy(grades=5, cutoff=0.2)
    yield "with_policy", policy
    yield "score, with a policy", partial(policy().score, X_new)
    yield "score of a sum, with reasons", partial(card.score, X_new, reasons=3)
    yield (
        "evaluate a sum against a tree",
        lambda: str(card.evaluate(X_new, new["bad"], against=model)),
    )
    yield "table, of each kind", lambda: [*map(model.table, TABLES)]
    yield "describe, rules", lambda: (model.describe(), model.rules())
    yield "subtree", partial(model.subtree, "best", X_new, new["bad"])
    yield "prune", partial(model.prune, 2)
    yield "candidates", partial(model.candidates, 1, X, y)
    yield "split", partial(model.split, 1, "region", X, y)
    yield "grow", partial(model.prune(1).grow, 1, X, y)
    yield "editor", lambda: model.editor(X, y, hold_out=True).sequence()
    for kind in PLOTS.split():
        rows = () if kind in ("tree", "sequence", "importance") else (X_new, new["bad"])
        yield f"plot {kind}", lambda k=kind, r=rows: model.plot(k, *r).savefig("plot.png")
    yield "report", model.report
    yield "report, with test rows", partial(model.report, None, X_new, new["bad"])
    for to in "sql", "python", "sas", "pmml", "dot", "svg":
        yield f"export {to}", partial(model.export, to)
    yield "save", partial(model.save, "model.json", keep_grown=True)
    yield "load", partial(sw.load, "model.json")
    yield "read_table", partial(sw.read_table, "loans.csv")
    yield "cross_validate", lambda: str(sw.cross_validate(estimator, X, y, n_jobs=2))
    yield "compare", lambda: str(sw.compare(X, y, n_jobs=2))


def commands():
    for line in [
        "--help",
        "fit loans.csv --target bad --out model.json",
        "fit loans.csv --target bad --report report.html",
        "show model.json",
        "cv loans.csv --target bad",
        "compare loans.csv --target bad",
        "steer model.json --data loans.csv --split 1 region --out steered.json",
        "score model.json new.csv --out scores.csv",
        "score model.json new.csv --reasons 3 --out scores.csv",
        "fit loans.csv --target bad --method sum --out sum.json",
        "fit costs.csv --target paid --criterion tweedie",
        "fit campaign.csv --target bad --treatment mailed",
        "steer sum.json --grades 5 --cutoff 0.2 --out policy.json",
        "evaluate policy.json new.csv --against model.json",
        "export model.json --to sql",
        "evaluate model.json new.csv --by purpose",
        "run program.sas --lib here=.",
    ]:
        words = [sys.executable, "-m", "splitwood", *line.split()]
        yield f"splitwood {line}", partial(subprocess.run, words, check=True, capture_output=True)
    yield "splitwood edit, until it serves", open_editor


def open_editor():
    line = "-m splitwood edit loans.csv --target bad --out edited.json --no-browser"
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, *line.split()], **output) as editor:
        next(line for line in editor.stdout if "http://" in line)
        editor.kill()


def calls(n):
    for name, (X, targets) in {"new.csv": loans(n, seed=1), "loans.csv": loans(n)}.items():
        X.with_columns(bad=targets["bad"]).write_csv(name)
    X.with_columns(paid=targets["paid"]).write_csv("costs.csv")
    X.with_columns(bad=targets["bad"], mailed=targets["mailed"]).write_csv("campaign.csv")
    Path("program.sas").write_text(PROGRAM)
    yield from fits(X, targets)
    yield from methods(X, targets)
    yield from commands()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    times = {}
    for n in SIZES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for name, call in calls(n):
                if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
                    (first,) = best_times(call, repeats=1)
                    again = best_times(call, repeats=1) if first < 1 else []
                    times.setdefault(name, []).append(min([first, *again]))
    print(f"| Call | {SIZES[0]:,} rows | {SIZES[1]:,} rows |\n|---|---|---|")
    for name, seconds in times.items():
        print(f"| {name} |", *(f"{1000 * own:,.1f} ms |" for own in seconds))
