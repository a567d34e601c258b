import pytest
from hypothesis import given
from hypothesis import strategies as st

from calls.assistant.turn.fences import TAGS, FenceFilter
from voicelab.profiles.briefs.instructions import render_turn_context


def filtered(pieces):
    fences = FenceFilter()
    return ("".join(fences.passed(piece) for piece in pieces) + fences.passed("", last=True)).strip()


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (render_turn_context(["We open at nine."], []) + "\nYou are a helpful", "We open at nine."),
        (render_turn_context([], ["Has a dog."]), "Has a dog."),
        ("</facts> At nine.", "At nine."),
        ("At nine.\n<facts>We", "At nine."),
        ("2 < 3, <b>, and <fact", "2 < 3, <b>, and <fact"),
    ],
)
def test_copied_fences_are_never_said(written, said):
    assert filtered([written]) == said


@given(st.lists(st.sampled_from([*TAGS, "<", "</", "facts", ">", " ", "nine"])).map("".join))
def test_it_does_not_matter_where_the_stream_is_cut(written):
    assert filtered(written) == filtered([written])
