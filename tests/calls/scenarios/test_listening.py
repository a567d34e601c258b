"""The caller who listens, on the real embedding model, transcriber and voices."""

import asyncio
from contextlib import aclosing
from dataclasses import replace

import pytest

from calls.scenarios.dictation import in_groups
from calls.scenarios.files.shapes import ScenarioShape
from calls.scenarios.listening.answering import AGAIN, NO_MORE, OKAY, UNKNOWN, WRONG, YES, YES_PLEASE, AnswerChooser
from calls.scenarios.listening.replies import Move
from calls.scenarios.speaking import caller_endpoints

NAME, BORN, PHONE, DAY = "Sam Taylor.", "March third, nineteen sixty.", "202-555-0142.", "Tuesday at nine thirty."
PET, TOWN, NIGHTS, ROOM = "A golden retriever.", "Denver.", "Three nights.", "A double with a sea view."
REASON, MEMBER, BUDGET = "My kitchen tap is leaking.", "Seven seven one, four two.", "Two hundred dollars."
ANSWERS = {
    **{"name": NAME, "date of birth": BORN, "phone number": PHONE, "appointment time": DAY, "pet": PET},
    **{"destination": TOWN, "length of stay": NIGHTS, "room type": ROOM, "reason for calling": REASON},
    **{"loyalty number": MEMBER, "budget": BUDGET},
}
QUESTIONS = {
    NAME: ["Who's this I'm talking to?", "Sure. Can I get your name", "And your last name?", "Your name, please."],
    BORN: [
        "Thanks for the number, what's your birthday?",
        "Please confirm your date of birth.",
        "What year were you born?",
    ],
    PHONE: ["What's a good callback number?", "And your phone number.", "Which line can I reach you at?"],
    DAY: ["When is good for you?", "What day would you like to come?", "Do mornings or evenings work better?"],
    PET: ["What breed is your dog?", "What kind of animal is it?", "Are you bringing any pets?"],
    TOWN: ["Where are you flying to?", "Which city are you headed for?", "Where would you like to go?"],
    NIGHTS: ["How long will you be with us?", "For how many nights?", "How many days are you staying?"],
    ROOM: ["What sort of room were you after?", "Would you like a single room or a suite?"],
    REASON: ["Thanks for calling Acme. How may I assist?", "What's the trouble?", "Tell me why you're calling."],
    MEMBER: ["Do you have a rewards number?", "What's your membership number?"],
    BUDGET: ["How much are you looking to spend?", "What's your price range?"],
}


def replies(*conversations, answers=ANSWERS):
    """The caller's last reply in each conversation, of which only the agent's turns are given."""

    async def converse():
        script = ScenarioShape(name="test", steps=["I would like to book."], answers=answers).script()
        async with aclosing(AnswerChooser(script, caller_endpoints().embedding)) as chooser:
            await chooser.prepare()
            for turns in conversations:
                said = []
                for heard in turns:
                    said.append(replace(await chooser.reply(heard, said), heard=heard))
                last.append(said[-1])

    last = []
    asyncio.run(converse())
    return last


def test_an_answer_is_picked_by_meaning(model_server):
    expected = {question: answer for answer, questions in QUESTIONS.items() for question in questions}

    given = replies(*([question] for question in expected))

    assert {reply.heard: reply.text for reply in given} == expected


ASKS_PHONE, ASKS_BORN, ASKS_NAME, ASKS_DAY = "Your phone number?", "When were you born?", "Your name?", "What time?"
ALL = (ASKS_NAME, ASKS_BORN, ASKS_PHONE, ASKS_DAY)
CONVERSATIONS = {
    (ASKS_PHONE, "Sorry, could you say that again?"): PHONE,
    (ASKS_PHONE, "I didn't catch that."): PHONE,
    ("What's your name? Please?",): NAME,
    ("Is your pet a dog, or something else?",): PET,
    ("Pardon?",): "I would like to book.",
    (ASKS_BORN, ASKS_PHONE, "Could you repeat your date of birth?"): BORN,
    (ASKS_PHONE, "I have 202-555-0142. Is that right?"): YES,
    (ASKS_PHONE, "That's two zero two, five five five, oh one four two, correct?"): YES,
    (ASKS_PHONE, "So your number is 2025550142?"): YES,
    (ASKS_PHONE, "The one ending in 0142, is that correct?"): YES,
    (ASKS_PHONE, "The one ending in 0143, is that correct?"): f"{WRONG} {PHONE}",
    (ASKS_PHONE, "I have 202-555-0143. Is that right?"): f"{WRONG} {PHONE}",
    (ASKS_PHONE, "I have 202-555-014. Is that right?"): f"{WRONG} {PHONE}",
    (ASKS_PHONE, "I have 202-555-0143. Is that right?", "Sorry, once more?"): PHONE,
    (ASKS_PHONE, "Got it, 202-555-0742. And your name?"): f"{WRONG} {PHONE}",
    (ASKS_PHONE, "Got it, 202-555-0142. And your name?"): NAME,
    (ASKS_PHONE, "You can always ring us on 800-313-9876. What is your name?"): NAME,
    (ASKS_BORN, "March 3rd, 1960. Did I get that right?"): YES,
    (ASKS_BORN, "March 30th, 1960. Did I get that right?"): f"{WRONG} {BORN}",
    (ASKS_BORN, "May 3rd, 1960. Is that correct?"): f"{WRONG} {BORN}",
    (ASKS_BORN, "March 3rd, 1916. Is that correct?"): f"{WRONG} {BORN}",
    (ASKS_BORN, "Thanks. We have a slot on March 12th at 10. Does that work?"): YES_PLEASE,
    (ASKS_NAME, "Sam Tailor, is that right?"): YES,
    (ASKS_NAME, "I have Sam Baker, is that right?"): f"{WRONG} {NAME}",
    (ASKS_NAME, "Is that T-A-I-L-O-R?"): f"{WRONG} {NAME}",
    (ASKS_NAME, "Is that T-A-Y-L-O-R?"): YES,
    (ASKS_NAME, "Could you spell your last name?"): "T-A-Y-L-O-R.",
    (ASKS_NAME, "How do you spell that?"): "S-A-M, T-A-Y-L-O-R.",
    (*ALL, "So that's Sam Taylor, Tuesday at 9:30 with Dr. Patel, for $95. Is that all correct?"): YES,
    (*ALL, "So that's Sam Taylor, Thursday at 9:30. Is that all correct?"): f"{WRONG} {DAY}",
    (ASKS_PHONE, "Thanks, I have your phone number. Where are you flying to?"): TOWN,
    (ASKS_BORN, "I have your date of birth. How long will you be with us?"): NIGHTS,
    ("How soon can you come?",): DAY,
    ("Give me your budget so I can find the right room.",): BUDGET,
    ("I just need your full name to hold it.",): NAME,
    ("For our records, I'd love to know your date of birth.",): BORN,
    ("Who is the room for?",): NAME,
    ("Whose name shall I put down?",): NAME,
    ("Good, let's begin with your date of birth.",): BORN,
    ("Can I have your name and date of birth?",): f"{NAME} {BORN}",
    (ASKS_NAME, "Shall I book that for you?"): YES_PLEASE,
    (ASKS_NAME, "You're booked. Is there anything else I can help you with?"): NO_MORE,
    ("What is your email address?",): UNKNOWN,
    ("Is quartz harder than granite?",): AGAIN,
    ("Is quartz harder than granite?",) * 2: UNKNOWN,
    (ASKS_PHONE, "Thank you, I have your phone number."): OKAY,
}


def test_it_repeats_confirms_corrects_spells_and_declines(model_server):
    assert dict(zip(CONVERSATIONS, (reply.text for reply in replies(*CONVERSATIONS)), strict=True)) == CONVERSATIONS


def test_it_waits_through_a_hold_and_hangs_up_at_the_end(model_server):
    hold, *ends = replies(
        ["One moment please, while I look up your name."],
        ["You are booked for Tuesday. Goodbye!"],
        ["Please arrive early. Have a great day."],
        ["Your appointment is confirmed."],
        ["", ""],
    )

    assert (hold.move, hold.patience_s > 10) == (Move.PROMPT, True)
    assert [end.move for end in ends] == [Move.HANG_UP] * 4


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("It is 555-0142.", ["It is five five five,", "zero one four two."]),
        ("(202) 5550142", ["two zero two,", "five five five,", "zero one four two"]),
        ("Five five five, oh one.", ["Five five five,", "oh one."]),
        ("007", ["zero zero seven"]),
        ("It's S-M-I-T-H.", ["It's S, M, I,", "T, H."]),
        *(
            (text, [text])
            for text in ("March 12 1960", "9:30", "$12500", "10,000 or 3.14159", "1960-03-03", "Am I a VIP?")
        ),
    ],
)
def test_digits_and_spelling_are_dictated_in_groups(text, groups):
    assert in_groups(text) == groups
