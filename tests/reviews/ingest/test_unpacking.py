"""`voicelab review` given folders and ZIPs. The calls are exports, which need no listening."""

import io
import json
import stat
import tempfile
import zipfile
from contextlib import suppress

import pytest
from django.core.management import CommandError, call_command

from reviews.ingest import unpacking
from reviews.ingest.sources import sort_files
from tests.reviews import sample_call

EXPORT = json.dumps(sample_call.vapi())


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())


def review(*arguments):
    output, errors = io.StringIO(), io.StringIO()
    with suppress(CommandError):
        call_command("review", "--timing-only", "--json", *arguments, stdout=output, stderr=errors)
    reports = {report["file"]: report for report in map(json.loads, output.getvalue().splitlines())}
    return reports, errors.getvalue().splitlines()


@pytest.mark.parametrize("given", ["calls", "calls.zip"])
def test_a_folder_or_a_zip_gives_each_call_with_the_export_beside_it(folder, given):
    files = {
        "monday/recording.wav": sample_call.wav(),
        "monday/call.json": EXPORT,
        "tuesday/call.json": json.dumps(sample_call.retell()),
        "wednesday/recording.mp3": b"",
        "readme.txt": "Neither audio nor an export",
        "monday/._recording.wav": "A Mac's note",
        "__MACOSX/monday/call.json": "A Mac's note",
    }
    write(folder / "calls", files)
    write(folder, {"calls.zip": zipped(files)})

    reports, problems = review(given)

    assert list(reports) == [f"{given}/monday/recording.wav", f"{given}/tuesday/call.json"]
    first = reports[f"{given}/monday/recording.wav"]["replies"][0]
    assert (first["wait_s"], first["reported_by"]) == (pytest.approx(3, abs=0.1), "vapi")
    assert problems == [f"{given}/wednesday/recording.mp3: the file is empty."]
    assert list((folder / "scratch").iterdir()) == []


@pytest.mark.parametrize(
    ("audio", "exports", "joined"),
    [
        (["recording.mp3"], ["call.json"], [True]),
        (["07_stereo_recording.mp3"], ["07-call.json"], [True]),
        (["agent.wav", "caller.wav"], ["call.json"], [True]),
        (["recording.mp3", "call.mp3"], ["call.json"], [False, True]),
        (["recording.mp3"], ["call.json", "conversation.json"], [False]),
        (["recording.mp3"], ["monday.json"], [False]),
        (["07-recording.mp3"], ["08-call.json"], [False]),
    ],
    ids=str,
)
def test_an_unlisted_export_is_joined_only_where_the_names_leave_no_doubt(folder, audio, exports, joined):
    write(folder, dict.fromkeys(exports, EXPORT))

    assert [source.export is not None for source in sort_files(audio).sources] == joined


def test_a_zips_dangerous_entries_are_named_and_nothing_is_written_outside(folder):
    link = zipfile.ZipInfo("link.json")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    escapes = dict.fromkeys(["../../../out.json", str(folder / "rooted.json"), "..\\back.json"], EXPORT)
    write(folder, {"a.zip": zipped({**escapes, link: "good.json", "inner.zip": zipped({}), "good.json": EXPORT})})

    reports, problems = review("a.zip")

    assert list(reports) == ["a.zip/good.json"]
    assert sorted(problem.rpartition(": ")[2] for problem in problems) == [
        "a ZIP inside a ZIP is not opened.",
        "it is a link, not a file.",
        *["its path leads out of the ZIP."] * 3,
    ]
    assert sorted(path.name for path in folder.rglob("*")) == ["a.zip", "scratch"]


def understated(content):
    """The list of entries says that the only one holds ten bytes."""
    at = content.index(b"PK\x01\x02") + 24
    return content[:at] + (10).to_bytes(4, "little") + content[at + 4 :]


@pytest.mark.parametrize(
    ("content", "limits", "cause"),
    [
        (zipped({"a.wav": bytes(2_000_000)}), {"FREE_UNPACKED_BYTES": 1000}, "over 100 times its size"),
        (zipped({"a.json": EXPORT}), {"MOST_UNPACKED_BYTES": 100}, "past the limit"),
        (zipped({"a.json": EXPORT, "b.json": EXPORT}), {"MOST_ZIP_ENTRIES": 1}, "over 1 entries"),
        (zipped({f"{n}.txt": "" for n in range(50)}), {"_LONGEST_LIST_BYTES": 1000}, "over 50,000 entries"),
        (understated(zipped({"a.wav": bytes(2_000_000)})), {}, "it is damaged"),
        (zipped({"a.json": EXPORT}, zipfile.ZIP_BZIP2), {}, "other than Deflate"),
        (zipped({"a.json": EXPORT})[:-30], {}, "damaged or truncated"),
        (zipped({"a.txt": "Notes"}), {}, "no recordings and no exports"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_zip_that_cannot_be_taken_is_refused_with_its_cause(folder, monkeypatch, content, limits, cause):
    write(folder, {"a.zip": content, "good.json": EXPORT})
    for name, value in limits.items():
        monkeypatch.setattr(unpacking, name, value)

    reports, (problem,) = review("a.zip", "good.json")

    assert (list(reports), problem.startswith("a.zip"), cause in problem) == (["good.json"], True, True)
