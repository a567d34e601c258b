import io
import json
import zipfile

import jsonschema
import pytest
from django.core.exceptions import ValidationError
from django.core.management import call_command
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from calls.scenarios.files.reading import Disk, ScenarioFiles, read_uploads
from calls.scenarios.files.shapes import ScenarioShape
from calls.scenarios.files.writing import text_of


def read(text, name="a.yaml"):
    return read_uploads([(name, io.BytesIO(text.encode()))])


def test_every_scalar_that_stands_for_speech_is_text():
    text = "steps: [no, 007, {say: 9:30, says: [1.50, null, on]}, {press: 012}]\nanswers: {yes: true, 1: 0142}"

    script = read(text, "My test.yml").scenarios["my-test"].script()

    assert [step.text for step in script.steps] == ["no", "007", "9:30", "012"]
    assert script.steps[2].checks.says == ("1.50", "null", "on")
    assert [(answer.topic, answer.text) for answer in script.answers] == [("yes", "true"), ("1", "0142")]


@pytest.mark.parametrize(
    ("text", "line", "cure"),
    [
        ("steps:\n  - say: Hi\n    sais: [x]", 3, "Did you mean “says”?"),
        ("steps: [Hi]\nnever_say: [x]", 2, "Did you mean “never_says”?"),
        ("steps: [Hi]\ncaller:\n  voice: bob", 3, "Choose from: ljspeech, john"),
        ("steps: [Hi]\ncaller: {speed: 9}", 2, "speed: Must be less than or equal to 2"),
        ("steps:\n  - Hi\n  - {say: Hello, there}", 3, "put the whole text in quotes"),
        ("steps:\n  - say: Time: now", 2, "Put text in quotes"),
        ("steps:\n  - say: 'Hi\n  - say: Bye", 2, "Put text in quotes"),
        ("steps:\n\t- Hi", 2, "indent with spaces"),
        ("steps:\n  - say: Hi\n    say: Bye", 3, "given twice"),
        ("steps:\n  - say: Hi\n    press: 1", 2, "A step does one thing"),
        ("steps:\n  - press: #", 2, "Put them in quotes"),
        ("steps: [Hi]\nsays: [$1,000]", 2, "A comma splits $1,000"),
        ("answers:\n  name: Al\n  phone:", 3, "Give the words to say"),
        ("steps:\n  - Hi\n  - recording: /etc/hostname", 3, "not among the uploaded files"),
        ("steps: [{recording: a.yaml}]", 1, "not audio"),
        ("steps: [Hi]\n---\nsteps: [Bye]", 2, "Keep one to a file"),
        ("steps: &a [*a]", 1, "nested over"),
        ('steps: ["\\0"]', 1, "null character"),
        ("", 1, "needs steps, answers or a goal"),
        ("```yaml\nsteps: [Hi]\n```", 1, "backticks"),
        ("name:\xa0a\nsteps: [Hi]", 2, "non-breaking"),
        ("- Hi", 1, "name: value"),
        ("name: s\nscenarios:\n  - gone.yaml", 3, "gone.yaml"),
        ("scenarios: [a.yaml]", 1, "is a suite"),
    ],
)
def test_a_mistake_names_the_file_the_line_and_the_cure(text, line, cure):
    with pytest.raises(ValidationError) as refusal:
        read(text)

    [message] = refusal.value.messages
    assert message.startswith(f"a.yaml, line {line}: ")
    assert cure in message


WORDS = st.sampled_from(["no", "007", "9:30", "null", "~", "a: b", "#1", "- x", "1,000", "<<", "\n", "'", "\x85", "é"])
TEXTS = st.lists(WORDS, max_size=3).map(lambda words: " ".join([*words, "1"]).strip()) | st.sampled_from(["no", "null"])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(TEXTS, st.dictionaries(TEXTS | st.sampled_from(["voice", "max_ms"]), TEXTS, max_size=3))
def test_what_is_written_reads_back_the_same(text, answers):
    shape = ScenarioShape(name="a", steps=[{"say": text, "says": [text]}], answers=answers, never_says=[text])

    assert read(text_of(shape)).scenarios["a"] == shape


def test_a_zip_file_keeps_its_folders_and_a_suite_finds_its_scenarios():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("t/all.yaml", "scenarios: [calls, silence]")
        archive.writestr("t/calls/one.yaml", "steps: [Hi]")
        archive.writestr("__MACOSX/t/._all.yaml", "\0")

    assert read_uploads([("t.zip", packed)]).suites["all"].scenarios == ("one", "silence")


def test_the_starter_folder_reads_fits_its_schemas_and_is_never_overwritten(tmp_path):
    call_command("init", tmp_path)
    tests = tmp_path / "voice-tests"

    files = ScenarioFiles(Disk()).read([str(tmp_path)])

    assert set(files.suites["voice-tests"].scenarios) == files.scenarios.keys() > {"booking", "short-stop"}
    for path in tests.rglob("*.yaml"):
        schema = json.loads((path.parent / path.read_text().splitlines()[0].partition("$schema=")[2]).read_text())
        jsonschema.validate(YAML(typ="safe").load(path), schema)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(YAML(typ="safe").load(path) | {"sais": 1}, schema)
    assert "voicelab suite voice-tests" in str(YAML(typ="safe").load(tmp_path / ".github/workflows/voice-tests.yml"))
    (tests / "suite.yaml").write_text("mine")
    call_command("init", tmp_path)
    assert (tests / "suite.yaml").read_text() == "mine"
