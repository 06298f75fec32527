"""The editor's server, on loopback: who it answers, what it says, and that nothing is lost."""

import datetime as dt
import io
import json
import socket
import webbrowser
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import polars as pl
import pytest

from splitwood import C45Classifier, CARTClassifier, CHAIDClassifier, TreeSurvival
from splitwood.cli.app import run
from splitwood.cli.edit import _arguments, edit, editor_for
from splitwood.editor.server import MOST_BYTES
from tests.helpers import plain_tree

SPLIT = {"action": "split", "node": 1, "input": "Age", "cuts": ["30"]}


@pytest.fixture(scope="module")
def root(credit):
    return plain_tree(max_depth=2).fit(*credit).model_.prune(1)


@pytest.fixture
def client(served, root, credit):
    return served(root, *credit)


def test_only_the_editors_own_page_is_answered(client):
    app, edit = client.app, json.dumps({"revision": 0, "step": SPLIT})
    for headers in [
        {"secret": ""},
        {"secret": "wrong"},
        {"secret": "%C3%A9"},
        {"secret": "", "Host": "example.org", "Origin": "http://example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": f"http://{app.host}", "Sec-Fetch-Site": "same-site"},
        {"Origin": "http://example.org", "X-Forwarded-Host": "hub.example.org"},
    ]:
        for path, body in ("/", None), ("/api/apply", edit), ("/absent", None):
            assert client.send(path, body, **headers).status == 403
    assert client.session.position == 0
    assert "default-src 'none'" in client.send("/").getheader("Content-Security-Policy")
    for headers in [
        {"Origin": f"http://{app.host}"},
        {"Origin": "http://localhost:9000", "Host": "localhost:9000"},
        {"Origin": "https://hub.example.org", "X-Forwarded-Host": "hub.example.org, inner"},
        {"Origin": "https://hub.example.org", "Sec-Fetch-Site": "same-origin"},
    ]:
        for prefix in "", "/user/api/proxy/8000":
            assert "<title>" in client.send(f"{prefix}/", **headers).text
            assert client.send(f"{prefix}/api/state", "{}", **headers).status == 200


def test_bad_requests_are_refused_and_change_nothing(client):
    assert client.send("/api/apply", "{").status == 400
    assert client.send("/api/apply", " " * (MOST_BYTES + 1)).status == 413
    assert client.post("session").status == 404
    assert client.post("save", path="other.json").status == 400
    assert client.post("apply", step=SPLIT | {"action": "undo"}).status == 400
    assert client.post("apply", step=SPLIT, revision=7).status == 409
    for name, fields, reason in [
        ("apply", {"step": SPLIT | {"node": 9}}, "no node 9"),
        ("apply", {"step": SPLIT | {"cuts": ["nan"]}}, "finite"),
        ("apply", {"step": {"action": "subtree", "leaves": 0}}, "smallest subtree"),
        ("apply", {"step": {"action": "grow", "node": 1, "levels": 0}}, "1 or more"),
        ("go", {"position": 3}, "nothing to redo"),
        ("file", {"what": "model.json"}, "no export format"),
    ]:
        response = client.post(name, **fields)
        assert response.status == 422 and reason in response.text
    assert not client.session.path.exists() and len(client.editor.states) == 1


def test_a_new_server_resumes_the_steps_the_locks_and_what_was_undone(client, served, root, credit):
    client.apply(**SPLIT)
    client.ask("go", position=0)
    low = client.apply(**SPLIT | {"cuts": ["40"]})["view"]["nodes"][1]["id"]
    client.apply("lock", node=low)
    last = client.apply("grow", node=1, levels=2)
    shown, again = client.ask("go", position=2), served(root, *credit)
    assert again.ask("state") | {"notes": []} == shown | {"notes": []}
    assert again.ask("go", position=3)["view"] == last["view"]
    assert "Another editor" in client.post("apply", step={"action": "unlock", "node": low}).text
    assert "Another editor" in client.post("save").text
    assert client.editor.state.locked == {low}

    namespace = {}
    exec(again.ask("file", what="script"), namespace)
    replayed = namespace["replay"](root.editor(*credit, hold_out=True))
    replayed.save(again.session.path.with_name("replayed.json"))
    assert again.session.path.with_name("replayed.json").read_text() == again.ask(
        "file", what="model"
    )


def test_an_edit_that_cannot_be_written_down_is_taken_back(served, root, credit, tmp_path):
    (tmp_path / "gone").mkdir()
    client = served(root, *credit, out=tmp_path / "gone/model.json")
    (tmp_path / "gone").rmdir()
    assert "does not exist" in client.post("apply", step=SPLIT).text
    assert client.ask("state")["leaves"] == 1


@pytest.mark.parametrize("n, error", [(1000, 1e-9), (20_000, 0.03)])
def test_the_worth_of_every_cut_is_the_fall_in_variance(n, error, served):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 1))
    y = np.sin(2 * X[:, 0]) + rng.exponential(size=n)
    X[::7, 0] = np.nan
    client = served(plain_tree("variance", max_depth=0).fit(X, y).model_, X, y)
    found, rows = client.ask("input", node=1, input="x0"), client.editor.bench.sample.rows
    x, y = X[rows, 0], y[rows]

    def fall(left):
        return y.var() - left.mean() * y[left].var() - (~left).mean() * y[~left].var()

    cuts = [float(stop["text"]) for stop in found["stops"]]
    expected = [max(fall(x < cut), fall(~(x >= cut))) for cut in cuts]
    tolerance = error * max(expected)  # A large node's curve is drawn from a sample.
    assert [stop["worth"] for stop in found["stops"]] == pytest.approx(expected, abs=tolerance)
    assert len(cuts) > 100 and sum(found["bars"]) == (~np.isnan(x)).sum()
    part = np.digitize(x, found["steps"])
    means = [y[(part == p) & ~np.isnan(x)].mean() for p in range(len(found["rates"]))]
    assert [sets[0]["value"] for sets in found["rates"]] == pytest.approx(means)
    assert found["gaps"][0]["value"] == pytest.approx(y[np.isnan(x)].mean())


@pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")
@pytest.mark.parametrize(
    "estimator",
    [plain_tree(max_depth=2), CARTClassifier(cv=2), CHAIDClassifier(), C45Classifier(fuzzy=True)],
    ids=repr,
)
def test_any_input_can_be_drawn_and_its_best_split_sent_back(estimator, served):
    rng, n = np.random.default_rng(0), 600
    z = rng.normal(size=n)
    hours = [dt.datetime(2024, 1, 1) + dt.timedelta(hours=int(900 * v)) for v in z]
    X = pl.DataFrame(
        {
            "gappy": pl.Series(np.where(rng.random(n) < 0.2, np.nan, z)).fill_nan(None),
            "tiny": z * 1e-30,
            "vast": np.where(z > 2, np.inf, 1e18 + 4096 * z.round(1)),
            "when": pl.Series(hours).dt.replace_time_zone("Asia/Tokyo"),
            "long": pl.Series(hours) - hours[0],
            "flag": z > 0,
            "grade": pl.Series(np.array([*"abcd"])[np.digitize(z, [-1, 0, 1])]),
            "kind": np.array([*"wxyz"])[np.digitize(z, [-1, 0, 1])],
            "flat": np.ones(n),
        }
    )
    y = np.digitize(z + rng.normal(size=n) / 2, [-0.5, 0.5])
    model = estimator.set_params(levels={"grade": [*"abcd"]}).fit(X, y).model_
    client = served(model, X, y)
    for candidate in client.ask("candidates", node=1):
        found = client.ask("input", node=1, input=candidate["name"])
        if "worth" not in candidate:
            continue
        best, step = found["best"], {"action": "split", "node": 1, "input": found["name"]}
        if "cuts" in best:
            step["cuts"] = [cut["text"] for cut in best["cuts"]]
        else:
            pairs = list(zip(found["levels"], best["branches"], strict=True))
            step["groups"] = [[v["name"] for v, b in pairs if b == a] for a in {*best["branches"]}]
        size = len(step["groups"]) if "groups" in step else len(step["cuts"]) + 1
        step["missing"] = size if best["missing"] == "own" else best["missing"]
        shown = [c["sets"][0]["weight"] for c in client.ask("preview", step=step)["children"]]
        own = client.editor.after_split(1, found["name"], None, None, None, False).result.tree
        assert shown == pytest.approx(own.weight[1:][own.weight[1:] > 0]), found["name"]


def test_a_nodes_rows_come_whole_and_stay_text(served):
    X = pl.DataFrame({"set": ["=1+1", "b"] * 20, "x": range(40)})
    y = pl.Series("late", [0] * 10 + [1] * 30)
    client = served(plain_tree(max_depth=0).fit(X, y).model_, X, y)
    client.apply("split", node=1, input="x", cuts=["12"])
    rows = pl.read_csv(io.StringIO(client.ask("rows_file", node=2))).sort("row")
    assert rows.columns == ["set_", "row", "late", "set", "x"]
    assert rows["x"].to_list() == list(range(12)) and rows["set"][0] == "'=1+1"
    is_held = client.editor.validation.weight[:12] > 0
    assert (rows["set_"] == "validation").to_list() == is_held.tolist()
    assert client.ask("rows", node=2)["total"] == 12


@pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")
def test_edit_opens_the_page_and_returns_the_finished_model(
    root, credit, monkeypatch, tmp_path, capsys
):
    def work(address):
        parts = urlsplit(address)
        for name, body in ("apply", {"revision": 0, "step": SPLIT}), ("finish", {"revision": 1}):
            connection = HTTPConnection(parts.netloc)
            connection.request("POST", f"/api/{name}?{parts.query}", json.dumps(body))
            connection.getresponse().read()
            connection.close()

    monkeypatch.setattr(webbrowser, "open", work)
    monkeypatch.setattr("click.get_app_dir", lambda name: tmp_path / name)
    assert root.edit(*credit).inputs == ["Age"]
    assert "http://127.0.0.1:" in capsys.readouterr().out
    assert not list((tmp_path / "splitwood").iterdir())


@pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")
def test_the_command_starts_from_a_model_and_names_mistakes(
    root, credit, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    table = credit[0].with_columns(credit[1])
    table.write_csv("all.csv")
    table[:2000].write_csv("first.csv")
    table[2000:].write_csv("rest.csv")
    root.split(1, "Age", *credit).save("all.json")
    assert "fitted on them too" in editor_for(["all.csv", "--model", "all.json"]).notes[1]
    editor_for(["all.csv", "--target", "Status", "--cv=2"]).model.save("part.json")
    assert len(editor_for(["all.csv", "--model", "part.json"]).notes) == 1
    given = editor_for(
        ["first.csv", "--target=Status", "--validation=rest.csv", "--bare", "--cv=2"]
    )
    assert given.model.n_leaves == 1 and given.model.result.evaluations[0].rows == 2000

    with socket.create_server(("127.0.0.1", 0)) as taken:
        for line, reason in [
            ("all.csv --model all.json --out all.csv", "also an input"),
            ("first.csv --model all.json --out m.json", "not the rows"),
            ("all.csv --model all.json --max-depth 2 --out m.json", "does not go with --model"),
            ("all.csv --model all.json --target Job --out m.json", "predicts 'Status'"),
            (
                "first.csv --target Status --method c45 --rules --max-depth 1 --out m.json",
                "single tree",
            ),
            (f"all.csv --model all.json --out m.json --port {taken.getsockname()[1]}", "in use"),
        ]:
            assert run(["edit", *line.split(), "--no-browser"]) == 2
            assert reason in capsys.readouterr().err


def test_a_split_against_a_monotone_rule_is_refused_with_the_reason(served, credit):
    model = CARTClassifier(prune="none", monotone={"Age": "increasing"}).fit(*credit).model_
    client = served(model, *credit)
    for name in "preview", "apply":
        assert "against the monotone rule for 'Age'" in client.post(name, step=SPLIT).text
    assert client.editor.position == 0
    client.apply(**SPLIT | {"input": "Seniority", "cuts": ["3"]})
    surrogates = client.editor.model.table("splits").filter(role="surrogate")["input"]
    assert len(surrogates) and "Age" not in surrogates


def test_a_script_is_given_the_options_that_the_command_was(tmp_path):
    line = f"""{tmp_path} --target y --drop a --drop b --monotone x=increasing
        --monotone z=decreasing --bare --no-round-cuts
        --header-row 2 --missing-values=-9 --method CART --out m.json"""
    typed = edit.make_context("edit", line.split())
    again = edit.make_context("edit", [*_arguments(typed), "--out=m.json"])
    assert again.params == typed.params


@pytest.mark.filterwarnings("error")
def test_a_survival_tree_is_edited_in_its_own_figures(served):
    rng = np.random.default_rng(0)
    X = pl.DataFrame({"dose": rng.integers(0, 10, 800)})
    time = rng.exponential(np.where(X["dose"] < 5, 3, 1))
    y = pl.DataFrame({"days": time.clip(max=2), "died": (time < 2).astype(int)})
    client = served(TreeSurvival(max_depth=0).fit(X, y).model_, X, y)
    stops = client.ask("input", node=1, input="dose")["stops"]
    assert max(stops, key=lambda stop: stop["worth"])["text"] == "5"
    state = client.apply("split", node=1, input="dose", cuts=["5"])
    low, high = (node["sets"][0]["value"] for node in state["view"]["nodes"][1:])
    assert high / low == pytest.approx(3, rel=0.25)
    assert state["figures"][0]["title"] == "Concordance"
    assert all(figure["sets"][1]["isBetter"] for figure in state["figures"])
    assert client.ask("rows", node=2)["header"][2:] == ["days", "died", "dose"]
    alive = client.editor.model.predict_survival({"dose": [0, 9]}, [1])[:, 0]
    assert alive == pytest.approx(np.exp([-1 / 3, -1]), abs=0.07)


def test_the_curve_of_sizes_stays_as_it_is_while_sizes_are_chosen(served, credit):
    client = served(plain_tree(max_depth=8).fit(*credit).model_, *credit)
    first = client.ask("sequence")
    assert first["points"][-1]["leaves"] == client.editor.result.tree.n_leaves > 100
    for leaves in 10, 20, 40:
        assert client.apply("subtree", leaves=leaves)["leaves"] == leaves
        assert client.ask("sequence") == first


def test_the_best_of_hundreds_of_sizes_is_no_worse_than_the_whole_tree(served):
    X = np.random.default_rng(0).random((2000, 2))
    y = np.sin(9 * X[:, 0]) + X[:, 1]
    client = served(plain_tree("variance", max_depth=10).fit(X, y).model_, X, y)
    found, editor = client.ask("sequence"), client.editor
    assert found["points"][-1]["leaves"] == editor.result.tree.n_leaves > len(found["points"])
    whole = editor.evaluations(editor.state)[-1].statistics["rmse"]
    assert client.apply("subtree", leaves=found["best"])["leaves"] == found["best"]
    assert editor.evaluations(editor.state)[-1].statistics["rmse"] <= whole
