"""Serving the page to one person on this machine."""

import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from splitwood.editor.api import QUESTIONS, Api, Download, Question
from splitwood.editor.session import Session
from splitwood.errors import SplitwoodError
from splitwood.present.report.page import TREE_SCRIPTS, TREE_STYLE, security_policy
from splitwood.present.report.templates import asset

HOST = "127.0.0.1"
MOST_BYTES = 2**20  # Of a request.
SCRIPTS = (
    "link.js",
    "chart.js",
    "cuts.js",
    "levels.js",
    "splitter.js",
    "sizes.js",
    "tree.js",
    "policy.js",
    "panel.js",
    "page.js",
)
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class App:
    """Refuses every request that is not from the editor's own page, and answers the others."""

    def __init__(self, session: Session, port: int) -> None:
        self.api, self.lock = Api(session), threading.Lock()
        self.host, self.secret = f"{HOST}:{port}", secrets.token_urlsafe(24)
        # A proxy may put any prefix before the path.
        asking = Route("/{prefix:path}api/{name}", self._ask, methods=["POST"])
        routes = [asking, Route("/{prefix:path}", self._page)]
        self._routes = Starlette(routes=routes)

    @property
    def address(self) -> str:
        return f"http://{self.host}/?secret={self.secret}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        fault = self._fault(Request(scope))
        await (_refusal(403, fault) if fault else self._routes)(scope, receive, send)

    def _fault(self, request: Request) -> str | None:
        if not _is_same_origin(request):
            return "The editor answers only its own page."
        given = request.query_params.get("secret", "")
        if not secrets.compare_digest(given.encode(errors="replace"), self.secret.encode()):
            return "Open the whole address that the editor printed when it last started."
        return None

    async def _page(self, request: Request) -> Response:
        def own(name: str) -> str:
            return (files(__package__) / "assets" / name).read_text(encoding="utf-8")

        style = asset(TREE_STYLE) + own("editor.css")
        # A block keeps the editor's names from clashing with the report's.
        parts = ['"use strict";', *map(asset, TREE_SCRIPTS), "{", asset("table.js")]
        parts += [*map(own, SCRIPTS), "}"]
        script = "\n".join(parts)
        page = own("editor.html").replace("/*style*/", style).replace("/*script*/", script)
        policy = f"{security_policy(style, script)}; connect-src 'self'; frame-ancestors 'none'"
        return HTMLResponse(page, headers=HEADERS | {"Content-Security-Policy": policy})

    async def _ask(self, request: Request) -> Response:
        name, body = request.path_params["name"], bytearray()
        if name not in QUESTIONS:
            return _refusal(404, "The editor has no such request.")
        async for piece in request.stream():
            body += piece
            if len(body) > MOST_BYTES:
                return _refusal(413, f"A request may have at most {MOST_BYTES:,} bytes.")
        try:
            asked = msgspec.json.decode(body, type=QUESTIONS[name])
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            return _refusal(400, f"The request is malformed: {error}.")
        return await run_in_threadpool(self._answer, name, asked)

    def _answer(self, name: str, asked: Any) -> Response:
        with self.lock:
            if isinstance(asked, Question) and asked.revision != self.api.session.journal.revision:
                return _refusal(409, "The tree was changed in another tab.")
            try:
                answer = getattr(self.api, name)(asked)
            except SplitwoodError as error:
                return _refusal(422, str(error))
        if isinstance(answer, Download):
            named = {"Content-Disposition": f'attachment; filename="{answer.name}"'}
            return Response(answer.content, 200, HEADERS | named, "application/octet-stream")
        return Response(msgspec.json.encode(answer), 200, HEADERS, "application/json")


def _is_same_origin(request: Request) -> bool:
    """A proxy may change the host, so the browser's own word counts, if it gives one."""
    headers = request.headers
    if "origin" not in headers:
        return True
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] == "same-origin"
    hosts = headers.get("host"), headers.get("x-forwarded-host", "").split(",")[0].strip()
    return headers["origin"].partition("://")[2] in filter(None, hosts)


def _refusal(status: int, reason: str) -> Response:
    return PlainTextResponse(reason, status, HEADERS)


@contextmanager
def running(session: Session, port: int = 0) -> Iterator[App]:
    """Serve from a thread, which leaves signals and a notebook's event loop alone."""
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise SplitwoodError(f"Cannot listen on port {port}: {reason}. Choose another.") from error
    with listener:
        app = App(session, listener.getsockname()[1])
        quiet: dict[str, Any] = {"log_config": None, "log_level": "error", "access_log": False}
        plain: dict[str, Any] = {"lifespan": "off", "ws": "none", "proxy_headers": False}
        server = uvicorn.Server(uvicorn.Config(app, **quiet, **plain, timeout_graceful_shutdown=2))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield app
        finally:
            server.should_exit = True
            thread.join()
            with app.lock:  # A step that is under way must end before the tree is read.
                pass


def serve(session: Session, port: int, browser: bool, tell: Callable[[str], None]) -> None:
    """Until the page says that the work is finished. `tell` is given the address."""
    with running(session, port) as app:
        tell(app.address)
        if browser:  # A browser that runs in the terminal would not return.
            threading.Thread(target=webbrowser.open, args=(app.address,), daemon=True).start()
        while not app.api.finished.wait(0.5):  # On Windows, Ctrl-C cannot end one long wait.
            pass
