"""Uplift trees: truth in simulation, Qini on a real campaign, and speed beside causalml.

python benchmarks/uplift.py simulation [--runs 200]
python benchmarks/uplift.py qini TRIALS [--seeds 10]
python benchmarks/uplift.py speed [TRIALS]
"""

import argparse
import json
import time
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import rankdata

import splitwood as sw

# By outcome: the effect that just pays for the treatment, and the planted segments' steps from it.
BREAK_EVEN, STEP = {"event": 0.05, "number": 0.5}, {"event": 0.2, "number": 1.0}


def experiment(rng, effects, outcome, share, n_rows, n_inputs=10):
    """Inputs, outcomes, treatments and true effects. Inputs 2 to 4 have strong main effects.

    Those who are helped most are at one end of input 0 or, with `effects` "band", in its middle.
    With "same", every row just breaks even, which is when luck flatters a profit most.
    """
    X, treated = rng.normal(size=(n_rows, n_inputs)), rng.random(n_rows) < share
    is_helped = np.abs(X[:, 0]) < 0.4 if effects == "band" else X[:, 0] > 0.5
    steps = np.where(is_helped, 1, np.where(X[:, 1] > 0, -1, 0)) * (effects != "same")
    true, main = (
        BREAK_EVEN[outcome] + STEP[outcome] * steps,
        2 * X[:, 2] + X[:, 3] + 2 * (X[:, 4] > 0),
    )
    if outcome == "number":
        return X, main + true * treated + rng.normal(size=n_rows), treated, true
    chance = 0.15 + 0.6 / (1 + np.exp(2 - main)) + true * treated
    return X, (rng.random(n_rows) < chance).astype(int), treated, true


def simulate(effects, outcome, share, runs, n_rows, seed=0, **options):
    """Each fit is held to the true effects of fresh rows. Profits are per row, in units of cost."""
    rng, value, seen = np.random.default_rng(seed), 1 / BREAK_EVEN[outcome], []
    fresh, *_, true = experiment(rng, effects, outcome, share, 50_000)
    for _ in range(runs):
        X, y, treated, _ = experiment(rng, effects, outcome, share, n_rows)
        tree = sw.TreeUplift(outcome_value=value, treatment_cost=1, **options)
        try:
            model = tree.fit(X, y, treatment=treated).model_
        except sw.SplitwoodError as error:
            if "not assigned at random" not in str(error):
                raise
            continue
        leaves, leaf = model.table("leaves"), model.apply(fresh) - 1
        truth = np.bincount(leaf, true) / np.bincount(leaf)
        lows, highs = leaves["effect_low", "effect_high"].to_numpy().T
        promised, low, high = np.divide(model.table("profit").row(0)[2:], n_rows)
        earned = np.mean((value * true - 1) * (leaves["decision"] == "treat").to_numpy()[leaf])
        seen.append(
            {
                "leaves": len(leaves),
                "one leaf": len(leaves) == 1,
                "found": {0, 1} <= {*model.result.tree.inputs},
                "covered": int(np.sum((lows <= truth) & (truth <= highs))),
                "earned": earned,
                "bias": promised - earned,
                "profit covered": low - 1e-9 <= earned <= high + 1e-9,
            }
        )
    table = pl.DataFrame(seen)
    return table.mean().row(0, named=True) | {
        "covered": table["covered"].sum() / table["leaves"].sum(),
        "bias error": table["bias"].std() / len(table) ** 0.5,
        "refused": 1 - len(table) / runs,
    }


def simulation(runs):
    cases = product(("segments", "band", "same"), ("event", "number"), (0.2, 0.5, 0.8))
    lines = [
        dict(zip(("effects", "outcome", "treated"), case, strict=True))
        | simulate(*case, runs, 10_000, seed)
        for seed, case in enumerate(cases)
    ]
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=3):
        print(pl.DataFrame(lines))


def false_refusals(runs):
    """Of true experiments, by the number of inputs and the share treated."""
    rng = np.random.default_rng(0)
    for n_inputs, share in (1, 0.5), (10, 0.2), (50, 0.8):
        refused = 0
        for _ in range(runs):
            X, y, treated = rng.normal(size=(1000, n_inputs)), *rng.random((2, 1000))
            try:
                sw.TreeUplift(max_depth=0).fit(X, y, treatment=treated < share)
            except sw.SplitwoodError:
                refused += 1
        print(f"{n_inputs} inputs, {share:.0%} treated: {refused / runs:.1%} refused")


def campaign(folder):
    about = json.loads((folder / "datasets.json").read_text())["campaign"]
    table = pl.read_csv(folder / about["file"], infer_schema_length=None)
    y, treated = table[about["target"]], table[about["treatment"]]
    return table.drop(y.name, treated.name).to_numpy(), y.to_numpy(), treated.to_numpy()


def qini_of(score, y, treated):
    share = treated.mean()
    signal = (y - y.mean()) * (treated - share) / (share * (1 - share))
    return np.mean(signal * ((rankdata(score) - 0.5) / len(y) - 0.5))


def qini(folder, seeds):
    """The seed deals the honest rows, and the default is 0."""
    (X, y, treated), fold = campaign(folder), np.loadtxt(folder / "folds/campaign.txt")
    means = []
    for seed in range(seeds):
        found = []
        for test in (fold == k for k in np.unique(fold)):
            tree = sw.TreeUplift(random_state=seed).fit(
                X[~test], y[~test], treatment=treated[~test]
            )
            found.append(
                (qini_of(tree.predict(X[test]), y[test], treated[test]), tree.get_n_leaves())
            )
        areas, leaves = np.transpose(found)
        means.append(areas.mean())
        print(
            f"seed {seed}: Qini {means[-1]:.4f}, {leaves.mean():.1f} leaves, most {max(leaves):g}"
        )
    print(f"mean {np.mean(means):.4f}")


def cpu_seconds(fit):
    times = []
    for _ in range(3):
        start = time.process_time()
        fit()
        times.append(time.process_time() - start)
    return min(times)


def speed(folder):
    """One thread each, splits in two, and leaves of 100 rows. Ours includes its baseline."""
    from causalml.inference.tree import UpliftTreeClassifier

    tables = {"campaign": campaign(folder)} if folder else {}
    for n in 20_000, 200_000:
        tables[f"{n:,} x 20"] = experiment(
            np.random.default_rng(0), "segments", "event", 0.5, n, 20
        )
    for (name, (X, y, treated, *_)), depth in product(tables.items(), (3, 6)):
        ours = sw.TreeUplift(
            prune="none", max_branches=2, max_depth=depth, min_samples_leaf=100, n_jobs=1
        )
        theirs = UpliftTreeClassifier(control_name="0", max_depth=depth, min_samples_leaf=100)
        own = cpu_seconds(partial(ours.fit, X, y, treatment=treated))
        peer = cpu_seconds(partial(theirs.fit, X, y=y, treatment=treated.astype(int).astype(str)))
        print(f"{name}, depth {depth}: {own:.3f} s against {peer:.3f} s, {peer / own:.1f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["simulation", "qini", "speed"])
    parser.add_argument("trials", nargs="?", type=Path, help="The folder of the campaign.")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=10)
    given = parser.parse_args()
    warnings.simplefilter("ignore", sw.SplitwoodWarning)
    if given.part == "simulation":
        simulation(given.runs)
        false_refusals(5 * given.runs)
    elif given.part == "qini":
        qini(given.trials, given.seeds)
    else:
        speed(given.trials)
