"""What can be checked of the manual without starting a Lab."""

import json
import re

import pytest
from django.core.management import get_commands
from ruamel.yaml import YAML

from calls.scenarios.files.reading import Disk, ScenarioFiles
from reviews.report import Code
from tests.manual.generate import GENERATED, regenerated
from tests.manual.pages import (
    DOCS,
    PAGES,
    README,
    anchors,
    blocks,
    code_spans,
    local_links,
    name_of,
    shell_lines,
    voicelab_arguments,
)
from tests.manual.reference import parser_of
from tests.support import CHECKOUT
from voicelab.profiles.profile_file import import_profiles

every_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def parse(arguments):
    name, *options = arguments
    assert name in get_commands()
    # A sentence may name a command, or one of its verbs, without what that needs.
    if options:
        parser_of(name).parse_args(options)


@every_page
def test_its_links_lead_somewhere(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in local_links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]

    assert broken == []


def test_every_page_and_picture_is_within_two_links_of_the_readme():
    near = {file for file, _ in local_links(README) if file.suffix == ".md"}
    reached = near | {file for page in near for file, _ in local_links(page)}

    assert {file for file in DOCS.rglob("*") if file.is_file()} - reached == set()


@every_page
def test_its_commands_are_accepted_by_their_parsers(page):
    for line in shell_lines(page):
        if arguments := voicelab_arguments(line):
            parse(arguments)
        for module in re.findall(r"python -m ([\w.]+)", line):
            path = CHECKOUT / module.replace(".", "/")
            assert path.with_suffix(".py").exists() or (path / "__main__.py").exists()
        for script in re.findall(r"benchmarks/\S+\.py", line):
            assert (CHECKOUT / script).exists()


def test_the_deployment_files_run_commands_that_exist():
    services = YAML(typ="safe").load(CHECKOUT / "deploy/compose.yaml")["services"].values()
    (unit,) = re.findall(r"ExecStart=\S*/(.*)", (CHECKOUT / "deploy/voicelab.service").read_text())
    commands = list(filter(None, map(voicelab_arguments, [unit, *(each.get("command", "") for each in services)])))

    assert {name for name, *_ in commands} == {"up", "web", "worker"}
    for arguments in commands:
        parse(arguments)


@every_page
def test_its_examples_can_be_read(page, tmp_path):
    for block in blocks(page, "yaml"):
        (file := tmp_path / "example.yaml").write_text(block.text, encoding="utf-8")
        ScenarioFiles(Disk()).read([str(file)])
    for block in blocks(page, "json"):
        for value in re.split(r"\n(?=\{)", block.text):
            json.loads(value)
    for block in blocks(page, "python"):
        compile(block.text, page, "exec")


def test_the_example_of_a_profiles_file_imports(workspace):
    (example,) = blocks(DOCS / "reference/profiles.md", "toml")

    import_profiles(workspace, example.text.encode(), None)

    assert import_profiles(workspace, example.text.encode(), None).unchanged >= 3


@pytest.mark.parametrize("page", GENERATED, ids=name_of)
def test_the_generated_reference_is_up_to_date(page):
    assert page.read_text(encoding="utf-8") == regenerated(page), "Run: python -m tests.manual.generate"


def test_every_finding_is_explained():
    assert set(Code) - set(code_spans(DOCS / "reference/findings.md")) == set()


@every_page
def test_the_buttons_and_pages_that_it_names_exist(page, product_source):
    """Bold text is the product's own words, unless it is a sentence."""
    text = " ".join(re.sub(r"<!-- generated.*<!-- end -->", "", page.read_text("utf-8"), flags=re.DOTALL).split())
    labels = [label for bold in re.findall(r"\*\*(.+?)\*\*", text) for label in bold.split(" > ")]
    names = [label.lower() for label in labels if len(label.split()) <= 5 and not label.endswith(".")]

    if page.name not in {"CHANGELOG.md", "benchmarks.md"}:
        assert [name for name in names if name not in product_source] == []


@pytest.fixture(scope="module")
def product_source():
    folders = ("voicelab", "calls", "rerank", "reviews", "templates")
    files = [file for folder in folders for file in (CHECKOUT / folder).rglob("*") if file.suffix in {".py", ".html"}]
    return " ".join(file.read_text(encoding="utf-8") for file in files).lower().replace("_", " ")
