"""The examples in README.md and docs/ run, page by page, and so do those in `--help`."""

import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from textwrap import dedent

import pytest

from splitwood.cli.app import run, splitwood

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\./dev )?splitwood ", re.MULTILINE)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if any(
        language == "python" or (language == "sh" and COMMAND.search(code))
        for language, code in BLOCK.findall(page.read_text(encoding="utf-8"))
    )
]


def run_commands(block):
    """Run the lines that start with `splitwood`, `head` or `sed`. A line may end in `> FILE`."""
    for line in block.replace("\\\n", " ").splitlines():
        if line.startswith(("head ", "sed ")):
            subprocess.run(line, shell=True, check=True)
        if not COMMAND.match(line):
            continue
        words = shlex.split(line.removeprefix("./dev "), comments=True)[1:]
        with ExitStack() as stack:
            if words[-2:-1] == [">"]:
                *words, _, path = words
                file = stack.enter_context(Path(path).open("w", encoding="utf-8"))
                stack.enter_context(redirect_stdout(file))
            assert run(words) == 0, line


@pytest.fixture(autouse=True)
def _in_a_folder_with_no_browser(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "mlruns").as_uri())
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setattr("splitwood.editor.server.serve", lambda session, *_: session.save())


@pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, capsys):
    shutil.copytree(ROOT / "examples", "examples")
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        if block[1] == "python":
            padding = "\n" * text.count("\n", 0, block.start(2))  # Tracebacks give the page's line.
            exec(compile(padding + block[2], page, "exec"), namespace)
        elif block[1] == "sh":
            run_commands(block[2])
    printed = capsys.readouterr().out
    for _, shown in BLOCK.findall(text):
        assert not shown.startswith(("[1] all rows", "Points ")) or shown in printed, (
            "The tree shown is stale."
        )


def help_of(name, capsys):
    """The sections of a command's help, by heading."""
    assert run([name, "--help"]) == 0
    _, *parts = re.split(r"^(\w.*):$", capsys.readouterr().out, flags=re.MULTILINE)
    return dict(zip(parts[::2], map(dedent, parts[1::2]), strict=True))


def test_help_puts_common_options_first_and_a_method_s_own_apart(capsys):
    sections = help_of("fit", capsys)
    assert "--target" in next(iter(sections.values()))
    assert "--costs" in sections["Priors, costs and decisions"]
    assert re.search(r"--trials N +c50: ", sections["One method's own"])


@pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")
def test_examples_in_help_run(capsys):
    header, *rows = (ROOT / "examples/data/credit.csv").read_text().splitlines(keepends=True)
    Path("credit.csv").write_text("".join([header, *rows[:400]]))
    Path("new.csv").write_text("".join([header, *rows[-100:]]))
    Path("data").mkdir()
    shutil.copy("credit.csv", "data")
    Path("program.sas").write_text(
        "proc hpsplit data=sample.credit; class Status; model Status = Age; run;"
    )
    for name in splitwood.commands:
        *_, (heading, examples) = help_of(name, capsys).items()
        assert heading == "Examples" and f"splitwood {name} " in examples
        run_commands(examples)
        capsys.readouterr()
