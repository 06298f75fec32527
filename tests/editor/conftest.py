import json
import shutil
from contextlib import ExitStack
from http.client import HTTPConnection

import pytest

from splitwood.editor.rows import Originals, cells_of_table
from splitwood.editor.server import running
from splitwood.editor.session import Session
from tests.present.conftest import QUIET_FLAGS, no_plots  # noqa: F401


class Client:
    """Asks an editor that the test started, as its page would."""

    def __init__(self, app):
        self.app, self.session, self.editor = app, app.api.session, app.api.editor

    def send(self, path, body=None, secret=None, **headers):
        connection = HTTPConnection(self.app.host)
        path += f"?secret={self.app.secret if secret is None else secret}"
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def post(self, name, **fields):
        fields = {"revision": self.session.journal.revision} | fields if name != "state" else {}
        return self.send(f"/api/{name}", json.dumps(fields))

    def ask(self, name, **fields):
        response = self.post(name, **fields)
        assert response.status == 200, response.text
        return response.text if name.endswith("file") else json.loads(response.text)

    def apply(self, action, **fields):
        return self.ask("apply", step={"action": action, **fields})


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=["chromium", "firefox-esr"])
def browser(request, downloads):
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    if not (program := shutil.which(request.param)):
        pytest.skip(f"needs {request.param} on PATH")
    common = {"executable_path": program, "downloads_path": downloads}
    with playwright.sync_playwright() as driver:
        if request.param == "chromium":
            launched = driver.chromium.launch(**common, args=QUIET_FLAGS)
        else:  # This channel drives an ordinary Firefox.
            launched = driver.firefox.launch(**common, channel="moz-firefox")
        yield launched
        launched.close()


@pytest.fixture
def served(tmp_path):
    """Serve an editor of a model, with a quarter of the rows held out, until the test ends."""
    with ExitStack() as stack:

        def serve(model, X, y, weight=None, out=tmp_path / "model.json"):
            editor, cells = model.editor(X, y, weight, hold_out=True), cells_of_table(X, y)
            return Client(
                stack.enter_context(running(Session(editor, Originals(cells, cells), out)))
            )

        yield serve
