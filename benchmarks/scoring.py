"""Scoring speed, as ratios against peers that run in turn on the same rows.

python benchmarks/scoring.py [PART...], where the parts are the keys of PARTS.
"""

import sys
import warnings
from functools import partial

import numpy as np
from peers import load
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier
from timing import best_times, standard_data

from splitwood import TreeClassifier

THREADS = 2


def plain(depth=10):
    return TreeClassifier(criterion="gini", prune="none", max_depth=depth, n_jobs=THREADS)


def race(work, ours, against, theirs, calls=1):
    jobs = (lambda job=job: [job() for _ in range(calls)] for job in (ours, theirs))
    our_ms, their_ms = (1000 * seconds / calls for seconds in best_times(*jobs, repeats=15))
    cells = work, f"{our_ms:.3g} ms", against, f"{their_ms:.3g} ms", f"{their_ms / our_ms:.3g}"
    print(f"| {' | '.join(cells)} |", flush=True)


def arrays(n_rows=200_000):
    X, y = standard_data(n_rows)
    training = X[: n_rows // 4], y[: n_rows // 4]
    for depth in 10, None:
        ours = plain(depth).fit(*training)
        peer = DecisionTreeClassifier(max_depth=depth).fit(*training)
        work = f"{n_rows:,} rows, depth {depth or 'unlimited'}"
        race(work, partial(ours.predict_proba, X), "sklearn", partial(peer.predict_proba, X))
    module = {}
    exec(ours.model_.export("python"), module)
    rows = [dict(zip(ours.model_.schema.names, row, strict=True)) for row in X[:2000].tolist()]
    (seconds,) = best_times(lambda: list(map(module["predict"], rows)))
    leaves, ms = ours.model_.n_leaves, 1000 * seconds / len(rows)
    print(f"| One row through exported Python, {leaves:,} leaves | {ms:.3g} ms | | | |")


def onnx(n_rows=200_000):
    """ONNX Runtime scores scikit-learn's tree of the same depth, on as many threads."""
    import onnxruntime
    from skl2onnx import to_onnx

    X, y = make_classification(n_rows, 24, n_informative=12, flip_y=0.04, random_state=0)
    X = X.astype(np.float32)
    training = X[: n_rows // 4], y[: n_rows // 4]
    ours, peer = plain().fit(*training), DecisionTreeClassifier(max_depth=10).fit(*training)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    # Otherwise its idle threads hold a core through our turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    graph = to_onnx(peer, X[:1], options={"zipmap": False})
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    for work, rows, calls in [
        (f"{n_rows:,} float32 rows, depth 10", X, 1),
        ("One float32 row", X[:1], 500),
    ]:
        race(
            work,
            partial(ours.predict_proba, rows),
            "ONNX Runtime",
            partial(session.run, ["probabilities"], {"X": rows}),
            calls,
        )


def frames(n_rows=700_000):
    """scikit-learn is given the same frame with its text already made codes."""
    X, y = load("adult")
    X, y = X.to_pandas(), y.to_numpy()
    text = X.columns.difference(X.select_dtypes("number").columns)
    coded = X.assign(**{name: X[name].factorize()[0] for name in text})
    ours, peer = plain().fit(X, y), DecisionTreeClassifier(max_depth=10).fit(coded, y)
    drawn = np.random.default_rng(0).integers(len(X), size=n_rows)
    for work, rows, calls in [
        (f"{n_rows:,} rows of a pandas frame with text", drawn, 1),
        ("One row of that frame", [0], 50),
    ]:
        race(
            work,
            partial(ours.predict_proba, X.iloc[rows]),
            "sklearn on codes",
            partial(peer.predict_proba, coded.iloc[rows]),
            calls,
        )


PARTS = {"arrays": arrays, "onnx": onnx, "frames": frames}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Work | splitwood | Against | Its time | Ratio |\n|---|---|---|---|---|")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
