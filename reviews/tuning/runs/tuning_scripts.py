"""What the tuner's caller says: one set of scripts to tune on, and others that only ever confirm.

The shipped ones suit any business. Each has plain questions, an interruption, a backchannel and an ordinary pause for
breath, so that trading one fault for another shows. None has a long hesitation, which would decide the window.
"""

import math
from collections.abc import Sequence

from calls.scenarios.script import SPOKEN_ACTIONS, Action, Script, ScriptStep
from voicelab.modelserver.catalog import CALLER_VOICE, VOICES

SAY, GO_ON, CUT_IN, MURMUR = Action.SAY, Action.GO_ON, Action.CUT_IN, Action.BACKCHANNEL
HELD_OUT_SHARE = 1 / 3


def _script(name: str, *steps: tuple[Action, str, int]) -> Script:
    return Script(name=name, steps=tuple(ScriptStep(action=a, text=text, after_ms=ms) for a, text, ms in steps))


SCRIPTS = (
    _script(
        "tuning",
        (SAY, "What is included in your service?", 0),
        (CUT_IN, "Sorry to stop you there but could you tell me when you are open?", 600),
        (MURMUR, "Okay.", 800),
        (SAY, "I was wondering about the,", 0),
        (GO_ON, "price, and how long it takes.", 500),
        (CUT_IN, "Hang on a moment because first I need to know what your policy on refunds is.", 600),
        (MURMUR, "Yeah.", 800),
        (SAY, "Could you tell me if,", 0),
        (GO_ON, "you take credit cards?", 400),
    ),
    _script(
        "confirming",
        (SAY, "What are your opening hours during the week?", 0),
        (MURMUR, "Right.", 700),
        (SAY, "Please could you give me,", 0),
        (GO_ON, "your full address?", 450),
        (CUT_IN, "Wait a second because what I really need to know is how much your service costs.", 700),
        (SAY, "Are you open on Sundays?", 0),
    ),
    _script(
        "confirming-again",
        (SAY, "Can I get a refund if I change my mind?", 0),
        (CUT_IN, "Excuse me for cutting in but at what time do you open and close on Saturday?", 800),
        (MURMUR, "Sure.", 600),
        (SAY, "And the last thing is,", 0),
        (GO_ON, "where can I find you?", 450),
        (SAY, "Which ways of paying do you accept?", 0),
    ),
)


def sets_of(own: Sequence[Script]) -> list[list[Script]]:
    """The set to tune on, and then those to confirm on. The last third of the user's own scripts is held out."""
    if not own:
        return [[script] for script in SCRIPTS]
    tuned_on = len(own) - math.floor(HELD_OUT_SHARE * len(own) + 0.5)
    held_out = list(own[tuned_on:])
    revoiced = [_in_another_voice(script) for script in held_out or own]
    spare = [script for script in revoiced if script]
    return [scripts for scripts in (list(own[:tuned_on]), held_out, spare or [SCRIPTS[1]]) if scripts]


def _in_another_voice(script: Script) -> Script | None:
    """None if a recording has no words to say anew, or its language has no other voice."""
    present = script.caller_voice or CALLER_VOICE
    voice = next((name for name, speaks in VOICES.items() if name != present and speaks == VOICES.get(present)), None)
    if voice is None or any(step.action in SPOKEN_ACTIONS and not step.text for step in script.steps):
        return None
    steps = tuple(step.model_copy(update={"recording": ""}) for step in script.steps)
    return script.model_copy(update={"name": f"{script.name}-{voice}", "caller_voice": voice, "steps": steps})
