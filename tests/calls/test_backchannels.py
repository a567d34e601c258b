import pytest

from calls.backchannels import is_backchannel, is_objection


@pytest.mark.parametrize("text", ["Mm-hmm.", "Uh-huh", "OK!", "Yeah, yeah.", "Oh, I see.", "That’s right.", "जी हाँ।"])
def test_an_acknowledgement_is_a_backchannel(text):
    assert is_backchannel(text)
    assert not is_objection(text)


@pytest.mark.parametrize("text", ["Stop.", "Okay, wait.", "Yes, but", "No", "Sorry?", "रुको"])
def test_an_objection_is_not(text):
    assert is_objection(text)
    assert not is_backchannel(text)


@pytest.mark.parametrize("text", ["", "...", "[cough]", "Okay Tuesday", "yes " * 6, "Nothing"])
def test_other_text_is_neither(text):
    assert not is_backchannel(text)
    assert not is_objection(text)
