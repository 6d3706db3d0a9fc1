"""Every example in the manual runs, and prints what the manual says."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

import exactstat as xs
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.M)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def in_a_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pages_with("pycon")
def test_python_examples(page, in_a_clone):
    test = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page.name, None, 0
    )
    results = doctest.DocTestRunner(optionflags=FLAGS).run(test)
    assert results.attempted and not results.failed


@pages_with("console")
def test_command_examples(page, in_a_clone, run):
    for block in blocks(page, "console"):
        for example in re.split(r"^\$ ", block.replace("\\\n ", " "), flags=re.M)[1:]:
            command, _, expected = example.partition("\n")
            program, *arguments = shlex.split(command)
            assert program == "exactstat"
            output = run(*arguments).stdout
            assert doctest.OutputChecker().check_output(expected, output, FLAGS), output


def test_the_commands_of_the_readme(in_a_clone, run):
    commands = re.findall(r"\bexactstat (.*)", "".join(blocks(PAGES[0], "sh")))
    assert commands and all(run(*shlex.split(command)).exit_code == 0 for command in commands)


def test_the_site_has_every_page():
    listed = re.findall(r"[\w-]+\.md", (ROOT / "mkdocs.yml").read_text("utf-8"))
    assert sorted(listed) == sorted(page.name for page in PAGES[1:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_that_a_page_names_exists(page):
    for path in re.findall(r"`((?:\w+/)+(?:\w+\.py)?)`", page.read_text("utf-8")):
        assert (ROOT / path).exists() or (ROOT / "exactstat" / path).exists(), path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([\w./-]+\.(?:md|png|svg|ipynb))", page.read_text("utf-8")):
        assert (page.parent / target).exists()


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.name)
def test_notebooks_run(path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": path.parent}}).execute()
    assert any(cell.get("outputs") for cell in notebook.cells)


def test_the_simulated_file_comes_from_its_script():
    script = ROOT / "examples" / "simulate_waiting.py"
    output = subprocess.check_output([sys.executable, script], text=True)
    assert output == (ROOT / "examples" / "waiting.csv").read_text()


def test_the_reference_has_every_public_name():
    listed = re.findall(r"^::: .*\.(\w+)$", (ROOT / "docs" / "api.md").read_text("utf-8"), re.M)
    assert set(dir(xs)) <= set(listed)
