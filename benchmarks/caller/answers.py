"""How often the listening caller gives the right answer to a spoken question, and how soon.

Each question is spoken in one of the built-in voices, through the phone band, and is the first of its call.
"""

import argparse
import asyncio
import os
import statistics
import sys
import time
from contextlib import aclosing
from itertools import cycle
from pathlib import Path

import django
from ruamel.yaml import YAML

from benchmarks.built_in_server import built_in_server

LEAST_RIGHT_SHARE, LONGEST_WAIT_S = 0.95, 1.5


async def ask(businesses, as_text):
    """For each question, whether its answer was right and how long the agent waited for it."""
    from calls.scenarios.caller import THINK_AFTER_S, VOICE_FINISHED_AFTER_S
    from calls.scenarios.conditions import at_speaking_level, through_phone
    from calls.scenarios.files.shapes import ScenarioShape
    from calls.scenarios.listening.answering import AnswerChooser
    from calls.scenarios.listening.respondent import Respondent
    from calls.scenarios.speaking import caller_endpoints
    from voicelab.audio.pcm import FRAME_S
    from voicelab.inference.speech import SpeechModels
    from voicelab.modelserver.catalog import VOICES

    endpoints, voices = caller_endpoints(), cycle(VOICES)
    for name, topics in businesses.items():
        script = ScenarioShape(name=name, answers={topic: texts[0] for topic, texts in topics.items()}).script()
        caller = AnswerChooser(script, endpoints.embedding) if as_text else Respondent(script, endpoints)
        async with aclosing(caller), aclosing(SpeechModels(endpoints)) as speech:
            await (caller.prepare() if as_text else caller.prepare(lambda audio: audio))
            for answer, *questions in topics.values():
                for question in questions:
                    if as_text:
                        started, reply = time.monotonic(), await caller.reply(question, ())
                    else:
                        spoken = through_phone(at_speaking_level(await speech.speak(question, voice=next(voices))))
                        started, (reply, _) = time.monotonic(), await caller.think(spoken)
                    thought_s = THINK_AFTER_S + time.monotonic() - started
                    if reply.text != answer:
                        print(f"{name}: {question!r}, heard as {reply.heard or question!r}, got {reply.text!r}")
                    yield reply.text == answer, max(VOICE_FINISHED_AFTER_S, reply.patience_s, thought_s) + FRAME_S


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", nargs="?", type=Path, default=Path(__file__).with_name("questions.yaml"))
    parser.add_argument("--as-text", action="store_true", help="leave out the speech and the transcriber")
    options = parser.parse_args()

    async def ask_all():
        return [result async for result in ask(YAML(typ="base").load(options.questions), options.as_text)]

    with built_in_server() as (http, _):
        os.environ.update(DJANGO_SETTINGS_MODULE="voicelab.settings", MODEL_SERVER_URL=str(http.base_url).rstrip("/"))
        django.setup()
        results = asyncio.run(ask_all())
    waits_s = [wait_s for is_right, wait_s in results if is_right]
    print(f"{len(waits_s)} of {len(results)} right, after a median of {statistics.median(waits_s):.2f} s")
    print(f"The longest took {max(waits_s):.2f} s, and {sum(s > LONGEST_WAIT_S for s in waits_s)} took too long")
    if len(waits_s) < LEAST_RIGHT_SHARE * len(results) or max(waits_s) > LONGEST_WAIT_S:
        sys.exit("The target is missed.")


if __name__ == "__main__":
    main()
