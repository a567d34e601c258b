import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calls.engines.cascade.endings import Ending, judge_ending
from voicelab.audio.pcm import RATE_HZ, samples, silence

HELP, ANYTHING_ELSE = "Hello, how can I help?", "It is booked. Is there anything else?"
PHONE, ADDRESS = "What is your phone number?", "Thanks. And your address? Take your time."


def judged(text, asked="", language=None):
    return judge_ending(text, silence(0), asked, language)


@pytest.mark.parametrize("asked", ["", HELP, PHONE, ADDRESS])
@pytest.mark.parametrize(
    "text",
    [
        "Where is the shop?",
        "What is it for?",
        "Can I come in?",
        "Hi, do you know where it is?",
        "What is your address?",
        "Are you open until 1030?",
        "Is your number 555 0142?",
        "Can I have some?",
        "Do you have plan A?",
        "Is there someone I can talk to?",
        "Do you have a number I can call you at?",
    ],
)
def test_a_whole_question_is_never_waited_on(text, asked):
    assert judged(text, asked) is Ending.QUESTION


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("I need a repair.", HELP),
        ("Hi, I'm Ana and I'd like to book a table.", HELP),
        ("Hello?", HELP),
        ("My name is Ana Ruiz.", "May I have your name?"),
        ("Yes.", "Is that your address?"),
        ("Yes, it is.", "Is that your phone number?"),
        ("No, that's all I need.", ANYTHING_ELSE),
        ("I want to change my address.", HELP),
        ("I'd rather not.", ADDRESS),
        ("I cannot log in.", ANYTHING_ELSE),
        ("Tuesday.", "Which day?"),
        ("Two.", "How many people?"),
        ("Tuesday at 10:30.", "When?"),
        ("At 9 a.m.", "When?"),
        ("It was $135.", "How much was it?"),
        ("I need a new one.", PHONE),
        ("202-555-0142.", PHONE),
        ("Two oh two, five five five, zero one four two.", PHONE),
        ("4417.", "What are the last four digits?"),
        ("12 Elm Street, Dayton, Ohio 45402.", ADDRESS),
        ("March 3rd, 1960.", "What is your date of birth?"),
        ("ana@example.com.", "What is your email?"),
        ("debit card", "Which card?"),
        ("Okay, I can come on Tuesday.", "Which day?"),
        ("Okay, well, have a great day.", "It is booked."),
        ("No, that was going to be it.", "It is booked."),
        ("Oh, then I would like a refund.", "It is sold out."),
    ],
)
def test_a_finished_answer_gets_the_plain_window(text, asked):
    assert not judged(text, asked).is_unfinished


@pytest.mark.parametrize(
    ("text", "asked", "ending"),
    [
        ("Could you tell me if?", "", Ending.MID_SENTENCE),
        ("Can I pay with?", "", Ending.MID_SENTENCE),
        ("I would like a bike and.", "", Ending.MID_SENTENCE),
        ("Hi, I would like to.", "", Ending.MID_SENTENCE),
        ("The problem is.", "", Ending.MID_SENTENCE),
        ("I would like to book", "", Ending.MID_SENTENCE),
        ("Let me see.", "Which day?", Ending.MID_SENTENCE),
        ("Hi, my name is Ana Ruiz.", HELP, Ending.PREAMBLE),
        ("Hello, this is the school office.", HELP, Ending.PREAMBLE),
        ("My bike was stolen.", HELP, Ending.PREAMBLE),
        ("Sure.", "Which day suits you?", Ending.LEAD_IN),
        ("Oh, that is a lot of money.", "It costs eighty dollars.", Ending.REMARK),
        ("I lost my card as well.", "It is booked.", Ending.REMARK),
        ("The chain keeps coming off.", HELP, Ending.REMARK),
        ("Pi.", HELP, Ending.LEAD_IN),
        ("202.", PHONE, Ending.DICTATING),
        ("It's 202-555?", PHONE, Ending.DICTATING),
        ("My number is two oh two, five five five.", "", Ending.DICTATING),
        ("4417 1234 5678.", "Please read me the card number.", Ending.DICTATING),
        ("44.", "What are the last four digits?", Ending.DICTATING),
        ("It's R-U-I.", "", Ending.DICTATING),
        ("R as in Romeo.", "", Ending.DICTATING),
        ("Ruiz.", "Could you spell that?", Ending.DICTATING),
        ("12 Elm Street.", ADDRESS, Ending.DICTATING),
        ("My address is 12 Elm Street, Dayton.", "", Ending.DICTATING),
        ("March 3rd.", "What is your date of birth?", Ending.DICTATING),
        ("Ana dot Ruiz.", "What is your email?", Ending.DICTATING),
    ],
)
def test_an_unfinished_turn_is_known_by_its_words_and_the_question(text, asked, ending):
    assert judged(text, asked) is ending


def test_english_word_lists_are_not_applied_to_another_language():
    assert judged("Sim, eu quero a.", language="pt") is Ending.FINISHED
    assert judged("Mi número es 612 34.", language="es") is Ending.DICTATING
    assert judged("Je voudrais,", language="fr") is Ending.MID_SENTENCE


@pytest.mark.parametrize(("falls_hz", "ending"), [(0, Ending.DRAWN_OUT), (50, Ending.FINISHED)])
def test_a_last_sound_held_on_one_note_is_a_hesitation(falls_hz, ending):
    phase = 2 * np.pi * np.cumsum(np.linspace(140, 140 - falls_hz, samples(0.6))) / RATE_HZ
    vowel = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 6)) / 10

    assert judge_ending("I need a repair.", np.pad(vowel, 3200).astype(np.float32), "") is ending


@given(st.text() | st.text("0123456789 ,.?-a²"), st.text())
def test_any_transcript_can_be_judged_and_a_closing_comma_is_always_waited_on(text, asked):
    assert judged(text, asked) in Ending
    assert judged(f"{text},", asked).is_unfinished
