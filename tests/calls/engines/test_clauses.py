import pytest
from hypothesis import given
from hypothesis import strategies as st

from calls.assistant.clauses import LONGEST_CHARS, ClauseCutter, clauses_of, speakable


def cut(parts, by_clause=True):
    cutter = ClauseCutter(by_clause=by_clause)
    return [*(clause for part in parts for clause in cutter.feed(part)), *cutter.finish()]


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        ("Yes, we do. Cash too.", ["Yes,", "we do.", "Cash too."]),
        ("The shop opens at nine on Saturday.", ["The shop opens at", "nine on Saturday."]),
        ("Ask Dr. Lee. It costs 3.50 today.", ["Ask Dr. Lee.", "It costs 3.50 today."]),
        ("好的，我们九点开门。欢迎。", ["好的，", "我们九点开门。", "欢迎。"]),
    ],
)
def test_the_first_clause_is_short_and_numbers_and_titles_stay_whole(text, clauses):
    assert cut(text) == clauses


def test_without_clause_chunking_pieces_are_sentences():
    assert cut("Yes, we open at nine on Saturday. Come early.", by_clause=False) == [
        "Yes, we open at nine on Saturday.",
        "Come early.",
    ]


@given(st.lists(st.text("ab .,!\n。", max_size=8), max_size=30), st.booleans())
def test_no_character_is_lost_or_reordered(parts, by_clause):
    assert "".join("".join(cut(parts, by_clause)).split()) == "".join("".join(parts).split())
    assert cut(parts) == clauses_of("".join(parts))


def test_markdown_is_not_read_out():
    clauses = clauses_of("**Really** so?\n\n1. Call [her](http://a.b) now.\n***\n- Then pay")

    assert list(map(speakable, clauses)) == ["Really so?", "1. Call her now.", "", "Then pay"]


@pytest.mark.parametrize("text", ["word " * 200, "好" * 2000, ("ก" * 90 + " ") * 60], ids=["short", "none", "long"])
def test_text_with_no_marks_is_still_cut_small_enough_to_speak(text):
    assert max(map(len, cut(text))) <= 2 * LONGEST_CHARS


def test_the_marks_of_a_heading_are_not_spoken_wherever_they_stand():
    assert speakable("Yes. ## Hours ##") == "Yes. Hours"
    assert speakable("##Hours") == "Hours"
    assert speakable("Suite #4") == "Suite #4"
