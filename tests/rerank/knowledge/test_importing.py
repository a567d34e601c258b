import pytest
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from rerank.compare.outcome import Query
from rerank.compare.supplied import queries_from_file
from rerank.knowledge import importing
from rerank.knowledge.chunking import CHUNK_CHARS, Passage, chunk_markdown, chunk_text
from rerank.knowledge.embedding import embed_pending
from rerank.knowledge.importing import import_file, read_passages
from rerank.models import Fact

FAQ = [Passage("Nine to five, daily.", "When are you open?"), Passage("Behind the café.", "Where can I park?")]

prose = st.lists(
    st.sampled_from(["word ", "Ends here. ", "\n", "\n\n", "日本語", "x" * 300, "- item\n", " " * 4000]), max_size=40
)


@settings(max_examples=40)
@given(prose.map("".join), st.sampled_from([1, 12]))
def test_chunks_fit_and_lose_no_word(text, repeats):
    text *= repeats
    for chunks in (chunk_text(text), [passage.text for passage in chunk_markdown(text)]):
        assert all(0 < len(chunk) <= CHUNK_CHARS[1] for chunk in chunks)
        assert "".join("".join(chunks).split()) == "".join(text.split())


def test_long_prose_is_cut_between_sentences():
    chunks = chunk_text("This sentence says a little about the café. " * 4000)

    assert len(chunks) > 300
    assert all(chunk.endswith("café.") for chunk in chunks)


def test_markdown_chunks_carry_their_headings():
    markdown = (
        "Welcome.\n\n# Shop\n## Hours\nNine to five.\n```\n# not a heading\n```\n"
        "## Closed on Sundays\n\nCafé\n====\nSoup."
    )

    assert chunk_markdown(markdown) == [
        Passage("Welcome."),
        Passage("Nine to five.\n```\n# not a heading\n```", "Shop / Hours"),
        Passage("Closed on Sundays", "Shop"),
        Passage("Soup.", "Café"),
    ]


@pytest.mark.parametrize(
    "data",
    [
        'question,answer\nWhen are you open?,"Nine to five, daily."\nWhere can I park?,Behind the café.\n'.encode(),
        "Our FAQ;\r\n;\r\nText;TITLE\r\nNine to five, daily.;When are you open?\r\n;\r\n"
        "Behind the café.;Where can I park?".encode("cp1252"),
        "Id\tQuestion\tAnswer\n1\tWhen are you open?\tNine to five, daily.\n"
        "2\tWhere can I park?\tBehind the café.\n".encode("utf-16"),
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(data):
    assert read_passages("FAQ.CSV", data) == FAQ


def test_a_row_too_long_for_one_fact_becomes_several_with_its_title():
    passages = read_passages("faq.csv", b"title,text\nTerms," + b"A clause of the terms. " * 100)

    assert len(passages) > 1
    assert {passage.title for passage in passages} == {"Terms"}


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("faq.pdf", b"%PDF", "Save it as one of"),
        pytest.param("faq.md", b"x" * 3_000_001, "3 MB at most", id="large Markdown"),
        ("faq.txt", b" \n\n", "has no facts"),
        ("faq.csv", b"name,colour\nx,y\n", "must name the column text"),
        ("faq.csv", b"question,answer\nOpen?,Yes\nParking?,\n", "Line 3: it has a title"),
        ("faq.csv", b"text,pinned\nFine,yes\nOdd,perhaps\n", "Line 3: pinned must be yes or no"),
        ("faq.csv", b"text\n1\n2\n3\n4\n", "more than 3 facts"),
    ],
)
def test_a_bad_file_is_refused_whole_with_the_cause(workspace, monkeypatch, name, data, cause):
    monkeypatch.setattr(importing, "MAX_FILE_CHUNKS", 3)

    with pytest.raises(ValidationError, match=cause):
        import_file(workspace.pk, name, data)

    assert not Fact.objects.exists()


def test_a_newer_copy_keeps_what_is_unchanged_and_removes_only_when_told_to(workspace, server):
    import_file(workspace.pk, "faq.csv", b"text\nKept\nDropped\nKept\n")
    embed_pending(workspace.pk)
    Fact.objects.update(pinned=True)
    newer = b"text\nKept\nAdded\n"

    with pytest.raises(ValidationError, match="1 of its facts are not in this copy"):
        import_file(workspace.pk, "faq.csv", newer)
    imported = import_file(workspace.pk, "faq.csv", newer, replace=True)

    assert (imported.added, imported.kept, imported.removed) == (1, 1, 1)
    assert [(fact.text, fact.pinned, fact.vector is not None) for fact in Fact.objects.order_by("id")] == [
        ("Kept", True, True),
        ("Added", False, False),
    ]
    import_file(workspace.pk, "faq.csv", b"text,pinned\nKept,FALSE\nAdded,Yes\n")
    assert Fact.objects.get(pinned=True).text == "Added"


def test_a_query_on_several_rows_has_several_labels():
    data = b"Query;Right question\nopen?;Hours\nopen?;Holidays\nparking?;\n"

    assert queries_from_file("queries.csv", data) == [
        Query(text="open?", labels=("Hours", "Holidays")),
        Query(text="parking?"),
    ]
    assert queries_from_file("queries.txt", b"open, or not?\r\n\r\n") == [Query(text="open, or not?")]
