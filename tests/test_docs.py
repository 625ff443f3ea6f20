"""The manual's examples run, its links resolve, and it names the whole public interface."""

import inspect
import re
import shlex
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest

import automl
from automl.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?![a-z]+:)([^)\s]+)[^)]*\)")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def examples(page):
    """In order, each Python block and each `automl` command, as (language, line, source)."""
    text, found = page.read_text(encoding="utf-8"), []
    for block in FENCE.finditer(text):
        indent, language, source = block.groups()
        source = re.sub(f"(?m)^{indent}", "", source)
        line = text.count("\n", 0, block.start(3))
        if language == "python":
            found.append((language, line, source))
        elif language == "sh":
            commands = source.replace("\\\n", " ").split("\n")
            found += [(language, line, each) for each in commands if each.startswith("automl ")]
    return found


def run_command(command):
    """The exit status. A pipe or a redirection is the shell's business, and is left out."""
    words = shlex.split(re.split(r"\s(?:\||\d?>)", command)[0], comments=True)
    try:
        return main(words[1:])
    except SystemExit as stop:  # argparse leaves this way, after --help too.
        return stop.code


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The fragments that GitHub gives the headings."""
    headings = re.findall(r"(?m)^#+ (.+)$", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def fresh_start(tmp_path, monkeypatch):
    """A new experiment, in a folder that holds only the example configs."""
    if (ROOT / "configs").is_dir():
        shutil.copytree(ROOT / "configs", tmp_path / "configs")
    monkeypatch.chdir(tmp_path)
    # An example that needs a download must fail here too, and not only for a reader offline.
    monkeypatch.setenv("AUTOML_DATA_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("AUTOML_DATA_URL", (tmp_path / "offline").as_uri())
    before = automl.get_current_experiment()
    automl.set_current_experiment(automl.Experiment())
    yield
    automl.set_current_experiment(before)


@pytest.mark.usefixtures("fresh_start")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name_of)
def test_examples_run_in_order(page):
    namespace = {"__name__": "__main__"}
    for language, line, source in examples(page):
        if language == "python":
            # The blank lines make a traceback point at the page's own line.
            exec(compile("\n" * line + source, str(page), "exec"), namespace)
        else:
            assert run_command(source) == 0, f"{name_of(page)}:{line}: {source}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_relative_links_resolve(page):
    broken = []
    for link in LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, fragment = unquote(link).partition("#")
        target = page.parent / path if path else page
        named = fragment and target.suffix == ".md"
        if not target.exists() or (named and fragment not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_api_page_names_everything_public():
    words = set(re.findall(r"\w+", (ROOT / "docs" / "api.md").read_text(encoding="utf-8")))
    assert [name for name in dir(automl) if name not in words] == []


def test_the_api_pages_signatures_use_the_real_names():
    lines = prose(ROOT / "docs" / "api.md").split("\n")
    calls = re.findall(r"`(\w+)\(([^`]+)\)`", "\n".join(x for x in lines if x.startswith("| `")))
    assert len(calls) > 15
    wrong = [
        (call, name)
        for call, arguments in calls
        for name in re.findall(r"(?:^|, )(\w+)", arguments)
        if name not in inspect.signature(getattr(automl, call)).parameters
    ]
    assert wrong == []
