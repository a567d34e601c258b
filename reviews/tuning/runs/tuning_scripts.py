"""What the tuner's caller says: one set of utterances to tune on, and others that only ever confirm.

Each has plain questions, hesitations, interruptions and backchannels, so that trading one fault for another shows.
"""

from calls.scenarios.script import Action, Script, ScriptStep

SAY, GO_ON, CUT_IN, MURMUR = Action.SAY, Action.GO_ON, Action.CUT_IN, Action.BACKCHANNEL


def _script(name: str, *steps: tuple[Action, str, int]) -> Script:
    return Script(name=name, steps=tuple(ScriptStep(action=a, text=text, after_ms=ms) for a, text, ms in steps))


SCRIPTS = (
    _script(
        "tuning",
        (SAY, "What is included in a full service?", 0),
        (CUT_IN, "Sorry to stop you there but could you tell me what comes with a rental bike?", 600),
        (MURMUR, "Okay.", 800),
        (SAY, "I was wondering about the,", 0),
        (GO_ON, "price of a puncture repair.", 900),
        (CUT_IN, "Hang on a moment because first I need to know how your returns policy works.", 600),
        (MURMUR, "Yeah.", 800),
        (SAY, "Could you tell me if,", 0),
        (GO_ON, "you take credit cards?", 700),
    ),
    _script(
        "confirming",
        (SAY, "What are your opening hours during the week?", 0),
        (MURMUR, "Right.", 700),
        (SAY, "Please could you give me,", 0),
        (GO_ON, "the address of the shop?", 800),
        (CUT_IN, "Wait a second because what I really need to know is the price of a full service.", 700),
        (SAY, "Are you open on Sundays?", 0),
    ),
    _script(
        "confirming-again",
        (SAY, "Can I bring something back for a refund?", 0),
        (CUT_IN, "Excuse me for cutting in but how long does it take you to mend a puncture?", 800),
        (MURMUR, "Sure.", 600),
        (SAY, "And the last thing is,", 0),
        (GO_ON, "can I hire a bike for the day?", 750),
        (SAY, "Which ways of paying do you accept?", 0),
    ),
)
