"""Whole jobs in Chromium and Firefox, by pointer and keyboard."""

import runpy
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import splitwood
from splitwood.wording import count, figure, percent
from tests.helpers import plain_tree

pytestmark = pytest.mark.slow

CREDIT = Path(__file__).parents[2] / "examples/data/credit.csv"
PRECEDES = 2  # The DOM's DOCUMENT_POSITION_PRECEDING.


class Tab:
    """A page that fails on a script error, a dialog, or a request to anywhere else."""

    def __init__(self, context, address, downloads):
        self.page, self.problems, self.downloads = context.new_page(), [], downloads
        self.page.set_default_timeout(20_000)
        own = address.split("?")[0]
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("dialog", lambda dialog: (self.problems.append("dialog"), dialog.dismiss()))
        self.page.on("request", lambda r: own in r.url or self.problems.append(r.url))
        self.page.goto(address)
        self.settle()

    def settle(self):
        self.page.wait_for_selector('body[aria-busy="false"]')
        assert not self.problems

    def click(self, selector):
        self.page.click(selector)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def tab_to(self, selector):
        """Forwards or backwards, since Firefox does not go round from the end of a page."""
        place = "s => document.activeElement.compareDocumentPosition(document.querySelector(s))"
        key = "Shift+Tab" if self.page.evaluate(place, selector) & PRECEDES else "Tab"
        for _ in range(60):
            if self.page.evaluate("s => document.activeElement.matches(s)", selector):
                return
            self.page.keyboard.press(key)
        raise AssertionError(f"The Tab key does not reach {selector}.")

    def drag(self, source, x, y):
        self.page.hover(source)
        self.page.mouse.down()
        self.page.mouse.move(x, y, steps=3)
        self.page.mouse.up()
        self.settle()

    def type(self, selector, text):
        self.page.fill(selector, "")
        self.settle()
        for key in text:
            self.press(key)

    def middle(self, selector):
        box = self.page.locator(selector).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def pick(self, node, name):
        self.click(f'[data-node="{node}"] .lead')
        self.click(f'#candidates label:has([aria-label="{name}"])')

    def texts(self, selector):
        return self.page.locator(selector).all_inner_texts()

    def fetch(self, selector):
        """The file that a click downloads. Firefox's driver does not announce it."""
        before = set(self.downloads.iterdir())
        self.click(selector)
        for _ in range(200):
            self.page.wait_for_timeout(100)
            new = set(self.downloads.iterdir()) - before
            if new and all(
                p.suffix not in (".part", ".crdownload") and p.stat().st_size for p in new
            ):
                return new.pop()
        raise AssertionError(f"{selector} downloads nothing.")

    def download(self, text, path):
        self.page.click("text=Download…")
        return shutil.copy(self.fetch(f"#downloads >> text={text}"), path)

    def double_click(self, selector):
        """The second click comes after the first has had its effect."""
        self.click(selector)
        self.page.dispatch_event(selector, "click", {"detail": 2})
        self.settle()


def is_in_view(page, card):
    own, frame = (page.locator(selector).bounding_box() for selector in (card, ".viewport"))
    return all(
        box[at] - 1 <= own[at] and own[at] + own[size] <= box[at] + box[size] + 1
        for box in (frame, {"x": 0, "y": 0, **page.viewport_size})
        for at, size in (("x", "width"), ("y", "height"))
    )


@pytest.fixture
def tabs(browser, downloads):
    context = browser.new_context(viewport={"width": 1600, "height": 1000})
    yield lambda address: Tab(context, address, downloads)
    context.close()


@contextmanager
def command(folder):
    """Run `splitwood edit`, give its address, and kill it."""
    line = "--target Status --bare --cv 2 --no-browser --out model.json"
    arguments = [sys.executable, "-m", "splitwood", "edit", CREDIT, *line.split()]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip(), process
        finally:
            process.kill()


def test_a_tree_is_built_survives_a_kill_and_is_saved_as_shown(tabs, tmp_path, monkeypatch):
    with command(tmp_path) as (address, _):
        tab = tabs(address)
        assert "not a test error" in tab.texts("#figures")[0]
        tab.pick(1, "Age")
        tab.drag(".cut text", *tab.middle('#shaper svg > text:text-is("40")'))
        assert tab.page.input_value('[aria-label="Cut 1"]') == "40"
        previewed = tab.texts("#children td b")
        tab.click("#apply")
        assert tab.texts(".node .gist b")[2:] == previewed

        tab.pick(2, "Job")
        tab.drag('.level:has-text("freelance")', *tab.middle(".box.new"))
        assert tab.texts('[aria-label="Branch C"] .level > :first-child') == ["freelance"]
        tab.click("#apply")
        tab.pick(3, "Income")
        tab.page.fill('[aria-label="Cut 1"]', "100")
        tab.page.select_option("#shaper select", label="to a branch of their own")
        tab.click("#apply")

        tab.pick(1, "Age")
        tab.page.fill('[aria-label="Cut 1"]', "35")
        tab.click("#apply")
        shown = tab.texts(".node")
        tab.click("#prune")
        assert len(tab.texts(".node")) == 1
        tab.press("Control+z")
        tab.page.reload()
        tab.settle()
        assert tab.texts(".node") == shown and len(shown) == 9
    tab.click("#redo")
    assert "has stopped" in tab.texts("#message")[0]

    with command(tmp_path) as (address, process):
        tab = tabs(address)
        assert tab.texts(".node") == shown and tab.texts("#steps .undone") == ["Prune node 1"]
        figures, leaves = tab.texts("#figures td b"), tab.texts('[aria-level="3"] .gist')
        script = tab.download("replays", tmp_path / "replay.py")
        tab.click("#rows-tab")
        rows = pl.read_csv(tab.fetch("text=Download all as CSV"))
        tab.click("#finish")
        assert process.wait(20) == 0

    model = splitwood.load(tmp_path / "model.json")
    rules = model.table("leaves")["rule"]
    assert (
        all("Age" in rule and "35" in rule for rule in rules) and "Income is missing" in rules[-1]
    )
    for s, role in enumerate(["training", "validation"]):
        own = rows.filter(set=role)
        statistics = model.evaluate(own, own["Status"]).statistics
        assert figures[3 * s] == figure(statistics["auc"])
        leaf, is_bad = model.apply(own), (own["Status"] == "bad").to_numpy()
        for number, text in enumerate(leaves[s::2], 1):
            words, is_own = text.split(), leaf == number
            assert (words[1], words[-1]) == (count(is_own.sum()), percent(is_bad[is_own].mean()))
    monkeypatch.setattr(sys, "argv", [script, tmp_path / "again.json"])
    runpy.run_path(script, run_name="__main__")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "model.json").read_bytes()


def test_everything_works_by_keyboard(tabs, served, credit):
    X, y = credit[0].select("Seniority", "Home"), credit[1]
    client = served(plain_tree(max_depth=0).fit(X, y).model_, X, y)
    tab, editor = tabs(client.app.address), client.editor
    tab.tab_to(".cut")
    tab.press("Home", "ArrowRight", "ArrowRight", "ArrowRight")
    tab.tab_to("#shaper .line > button")
    tab.press("Enter", "2", "0", "Control+Enter")
    assert editor.result.tree.splits.points[:2].tolist() == [4, 20]

    tab.press("ArrowDown", "Enter")
    tab.tab_to("#candidates input")
    if not tab.texts(".level"):
        tab.press("ArrowDown")
    tab.tab_to(".level")
    level = tab.texts(":focus > :first-child")
    tab.press("ArrowRight", "ArrowRight", "Control+Enter")
    assert tab.texts('[data-node="7"] .lead b') == [f"7 Home = {level[0]}"]

    tab.tab_to("#lock")
    tab.press("Enter")
    tab.tab_to("[role=treeitem]")
    tab.press("Home", "Enter")
    tab.tab_to("#prune")
    tab.press("Enter")
    assert "locked node 2" in tab.texts("#message")[0]
    tab.press("Escape", "Shift+Tab", "Shift+Tab", "Enter")
    assert editor.result.tree.n_leaves == 7
    tab.tab_to("#sizes svg")
    tab.press("Home", "Enter", "Control+s")
    assert splitwood.load(client.session.out).n_leaves == 5
    tab.press("Control+z", "Control+z", "Control+Shift+Z")
    assert tab.texts("#title") == ["Status: 7 leaves"]


def test_a_tab_that_is_behind_changes_nothing(tabs, served, credit):
    client = served(plain_tree(max_depth=1).fit(*credit).model_, *credit)
    first, second = tabs(client.app.address), tabs(client.app.address)
    first.click("#grow-one")
    second.click("#prune")
    assert "another tab" in second.texts("#message")[0]
    assert second.texts("#title") == first.texts("#title") == ["Status: 4 leaves"]
    assert client.editor.position == 1


def test_names_and_levels_stay_text(tabs, served, tmp_path):
    markup = ["<img src=x onerror=alert(1)>", "</script>{x}'''", '"\\']
    X = pl.DataFrame({markup[0]: markup * 40, markup[1]: np.arange(120.0)})
    y = pl.Series("<b>", [markup[0], "no", "no"] * 40)
    model = plain_tree(max_depth=0).fit(X, y).model_
    client = served(model, X, y)
    tab = tabs(client.app.address)
    assert sorted(tab.texts(".level > :first-child")) == sorted(markup)
    tab.click("#apply")
    tab.click("#rows-tab")
    assert markup[1] in tab.texts("#rows td") and not tab.page.locator("img").count()
    namespace = {}
    exec(tab.download("replays", tmp_path / "replay.py").read_text(), namespace)
    replayed = namespace["replay"](model.editor(X, y, hold_out=True))
    assert replayed.describe() == client.editor.model.describe()


CUT = '[aria-label="Cut 1"]'


def test_a_draft_is_neither_lost_nor_applied_by_accident(tabs, served, credit):
    client = served(plain_tree(max_depth=0).fit(*credit).model_, *credit)
    tab, session = tabs(client.app.address), client.session
    tab.double_click("#grow-one")
    assert session.position == 1

    tab.pick(2, "Age")
    tab.type(CUT, "33")
    for node, name in (2, "Job"), (3, "Age"), (2, "Age"):
        tab.pick(node, name)
    assert tab.page.input_value(CUT) == "33"
    tab.click("#rows-tab")
    tab.press("Control+Enter")
    assert session.position == 1
    tab.press("Control+z")
    assert session.position == 1 and tab.page.is_visible("#apply")

    tab.pick(2, "Age")
    assert tab.page.input_value(CUT) != "33"
    tab.type(CUT, "44")
    tab.press("Control+s")
    assert "not applied yet" in tab.texts("#message")[0] and not session.is_saved
    tab.press("Enter")
    assert session.is_saved and "Age < 44" in splitwood.load(session.out).rules()
    tab.pick(3, "Age")
    tab.double_click("#apply")
    assert session.position == 3
    tab.press("Control+z")
    assert session.position == 2


def test_typed_cuts_keep_their_branches_and_faults_are_in_the_pages_words(tabs, served, credit):
    costs = {("bad", "good"): 3}
    client = served(plain_tree(max_depth=2, costs=costs).fit(*credit).model_, *credit)
    tab, second = tabs(client.app.address), '[aria-label="Cut 2"]'
    assert tab.page.is_visible("#keep")
    tab.pick(1, "Assets")
    assert not tab.page.is_visible("#keep") and tab.page.is_visible("#replacing")
    tab.type(CUT, "1000")
    tab.click("text=Add a cut")
    tab.page.select_option("#shaper select", label="to branch C")
    for text, fault in ("", "A cut is empty"), ("1,000", "Two cuts are at 1,000"):
        tab.type(second, text)
        assert tab.texts("#children")[0].startswith(fault)
    tab.type(second, "10000")
    tab.type(CUT, "1,500")
    assert "Average cost" in tab.texts("#effect")[0]
    tab.click("#apply")
    assert client.editor.model.table("leaves")["rule"].to_list() == [
        "Assets < 1500",
        "1500 <= Assets < 10000",
        "Assets >= 10000 or missing",
    ]


CUT_SHORT = "all => all.filter(e => e.clientWidth && e.scrollWidth > e.clientWidth + 1).length"


@pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")
def test_long_names_are_shown_whole(tabs, served):
    levels = [f"married, to a spouse in the armed forces {n}" for n in range(4)]
    X = pl.DataFrame({"marital_status_at_application": levels * 50, "n": range(200)})
    y = pl.Series("decision", np.tile(["approve_without_review", "refer_to_an_underwriter"], 100))
    tab = tabs(served(plain_tree(max_depth=1).fit(X, y).model_, X, y).app.address)
    parts = ".node .lead, .node .lead *, .gist, .gist *, #children td, #candidates b, .level > *"
    assert tab.page.eval_on_selector_all(parts, CUT_SHORT) == 0
    assert len({text[1:] for text in tab.texts("#children td:first-child")}) == 2


def test_leaves_are_found_by_number_and_risk_and_the_zoom_follows(tabs, served, credit):
    client = served(plain_tree(max_depth=5, min_samples_leaf=20).fit(*credit).model_, *credit)
    tab, scored = tabs(client.app.address), client.editor.model.score(credit[0])
    risks = dict(scored.select("leaf", "probability_bad").rows())
    selected = '.node[aria-selected="true"]'
    tab.click("#leaves-tab")
    listed = [risks[int(text)] for text in tab.texts("#listing td button")]
    assert listed == sorted(risks.values(), reverse=True)[:20] and len(risks) > 20
    tab.click("#listing td button >> nth=0")
    assert tab.texts(f"{selected} .leaf") == [f"Leaf {max(risks, key=risks.get)}"]
    assert is_in_view(tab.page, selected)
    tab.page.fill('[placeholder="Go to leaf"]', "17")
    tab.press("Enter")
    node = client.editor.model.table("leaves").filter(leaf=17)["node"].item()
    assert tab.texts("#node") == [f"Node {node}, leaf 17"] and is_in_view(tab.page, selected)

    tab.click("text=Unfold all")
    shades = tab.page.eval_on_selector_all(
        ".node:not([aria-expanded])", "all => all.map(e => getComputedStyle(e).backgroundColor)"
    )
    greens = [float(shade.split()[2]) for shade in shades]
    assert np.corrcoef(greens, [risks[leaf] for leaf in sorted(risks)])[0, 1] < -0.999
    tab.click('text="Fit"')
    tab.click('[data-node="1"]')
    assert tab.page.locator(selected).bounding_box()["width"] < 100
    for step in "#prune", "#undo":
        tab.click(step)
        assert tab.page.locator(selected).bounding_box()["width"] > 150 and is_in_view(
            tab.page, selected
        )


@pytest.mark.usefixtures("no_plots")
def test_arrow_keys_keep_the_focus_in_the_window_in_the_report_too(browser, credit, tmp_path):
    plain_tree(max_depth=5).fit(*credit).model_.report(tmp_path / "report.html")
    page = browser.new_page(viewport={"width": 1200, "height": 600})
    page.goto((tmp_path / "report.html").as_uri())
    page.click("text=Unfold all")
    page.focus('[role=treeitem][tabindex="0"]')
    page.evaluate(
        "scrollBy(0, document.querySelector('.viewport').getBoundingClientRect().y - 400)"
    )
    for key in ["End", *["ArrowUp"] * 12, "Home", *["ArrowDown"] * 12]:
        page.keyboard.press(key)
        assert is_in_view(page, ".node:focus"), key
    page.close()


@contextmanager
def proxy(app, prefix, strips):
    """Serve the editor under another host and port, as a notebook server does. Give its address."""

    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            assert self.path.startswith(prefix)
            path = "/" + self.path.removeprefix(prefix).lstrip("/") if strips else self.path
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            connection = HTTPConnection(app.host)
            connection.request(self.command, path, body, dict(self.headers) | {"Host": app.host})
            answer = connection.getresponse()
            self.send_response_only(answer.status)
            for header in answer.getheaders():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(answer.read())
            connection.close()

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://localhost:{server.server_port}{prefix}?secret={app.secret}"
        finally:
            server.shutdown()


def test_the_page_works_behind_a_proxy(tabs, served, credit):
    client = served(plain_tree(max_depth=0).fit(*credit).model_, *credit)
    ways = [("/", True), ("/user/ann/proxy/8000", True), ("/proxy/absolute/8000/", False)]
    for n, (prefix, strips) in enumerate(ways, 1):
        with proxy(client.app, prefix, strips) as address:
            tab = tabs(address)
            tab.click("#grow-one")
            assert client.session.position == n
            assert tab.page.goto(address[:-1]).status == 403


def test_a_policy_is_chosen_saved_and_resumed(tabs, tmp_path):
    with command(tmp_path) as (address, _):
        tab = tabs(address)
        for node, name in (1, "Records"), (2, "Income"), (3, "Seniority"):
            tab.pick(node, name)
            tab.click("#apply")
        tab.click('[data-node="4"] .lead')
        tab.click("#policy-tab")
        tab.page.focus("#cutoff")
        tab.press("Home", "ArrowRight")
        cutoff, accepted, *_ = tab.texts("#cutoff-figures td")
        tab.click("text=Set cut-off")
        tab.page.fill("#grades", "3")
        tab.press("Enter")
        tab.page.select_option("#override", "good")
        tab.click("text=Set by hand")
        assert "Leaf 1 is set to good" in tab.texts("#policy")[0]
        shown = tab.texts(".node")
    with command(tmp_path) as (address, _):
        tab = tabs(address)
        assert tab.texts(".node") == shown and "by hand" in "".join(shown)
        tab.press("Control+s")
    scores = splitwood.load(tmp_path / "model.json").score(splitwood.read_table(CREDIT))
    is_below = scores["probability_bad"] < float(cutoff)
    assert abs(100 * is_below.mean() - float(accepted[:-1])) < 4
    assert ((scores["prediction"] == "good") == (is_below | (scores["leaf"] == 1))).all()
    assert scores["grade"].unique().sort().to_list() == [1, 2, 3]
