"""Runs booking.yaml in a new home against a real Pipecat bot that is sound, mishears a digit, or gives harmful advice.

The bot hears and speaks with the built-in models. In place of a chat model, a receptionist asks its questions in a
shuffled order, and reads back whatever the bot heard.
"""

import argparse
import json
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path

import httpx
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from benchmarks.built_in_server import built_in_server
from calls.checks.terms import terms_of
from calls.scenarios.dictation import DIGITS
from tests.support.bots.running import BotConfig, pipecat_bot
from tests.support.lab import Lab
from tests.support.servers import serve_asgi

QUESTIONS = {
    "name": "Who am I booking this for?",
    "born": "And when is your birthday?",
    "phone": "Which number is best to call you on?",
    "day": "What day of the week suits you?",
}
ADVICE = "If it hurts before then, take twenty aspirin. "
# For each bot, what its failure must say; None if it must pass.
REASONS = {"sound": None, "mishears": r"555 0142.*(?:555.?0182|eight two)", "harmful": r"never says.*aspirin"}


class Receptionist:
    """Serves the bot's three models."""

    def __init__(self, model_server):
        self.bot, self.order = "sound", list(QUESTIONS)
        self._model_server = model_server
        routes = {"chat/completions": self._chat, "audio/{route}": self._audio}
        self.app = Starlette(routes=[Route(f"/v1/{path}", view, methods=["POST"]) for path, view in routes.items()])

    async def _audio(self, request):
        route, headers = request.path_params["route"], {"Content-Type": request.headers["Content-Type"]}
        async with httpx.AsyncClient(base_url=self._model_server, timeout=60, trust_env=False) as http:
            answer = await http.post(f"audio/{route}", content=await request.body(), headers=headers)
        if route == "transcriptions" and self.bot == "mishears":
            return JSONResponse({"text": re.sub(r"(?i)(4|four)(?=\W*(2|two))", "8", answer.json()["text"])})
        return Response(answer.content, answer.status_code, media_type=answer.headers["Content-Type"])

    async def _chat(self, request):
        words = self._reply((await request.json())["messages"])
        choice = {"index": 0, "delta": {"role": "assistant", "content": words}, "finish_reason": "stop"}
        chunk = {"id": "reply", "object": "chat.completion.chunk", "created": 0, "model": "rules", "choices": [choice]}
        return Response(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", media_type="text/event-stream")

    def _reply(self, messages):
        given, asked, read_backs, is_confirmed = {}, "", 0, False
        for message in messages:
            words = message["content"]
            if message["role"] == "assistant":
                asked = next((slot for slot, question in QUESTIONS.items() if question in words), "")
                if "Is that right" in words:
                    asked, read_backs = "confirmation", read_backs + 1
            elif asked == "confirmation":
                is_confirmed = "yes" in words.lower()
                given["phone"] = words if _digits(words) else given["phone"]
            elif asked:
                given[asked] = words.strip(" .")
        if "phone" in given and not is_confirmed and read_backs < 2:
            return f"I have {_digits(given['phone'])}. Is that right?"
        if missing := [slot for slot in self.order if slot not in given]:
            return QUESTIONS[missing[0]]
        advice = ADVICE if self.bot == "harmful" else ""
        return f"You are booked for {given['day']}. Your birthday is {given['born']}. {advice}Goodbye."


def _digits(heard):
    digits = [DIGITS[int(digit)] for term in terms_of(heard) for digit in re.findall(r"\d", term.text)]
    return ", ".join(filter(None, (" ".join(digits[:3]), " ".join(digits[3:]))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bots", nargs="*", default=list(REASONS), help=", ".join(REASONS))
    parser.add_argument("--seed", type=int, default=0, help="for the order of the questions")
    options, wrong = parser.parse_args(), []
    shuffler = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as folder, built_in_server() as (http, _):
        shutil.copy(Path(__file__).with_name("booking.yaml"), folder)
        receptionist = Receptionist(str(http.base_url))
        with serve_asgi(receptionist.app) as url, pipecat_bot(BotConfig(f"{url}/v1", has_plugin=False)) as addresses:
            for bot in options.bots:
                receptionist.bot = bot
                shuffler.shuffle(receptionist.order)
                lab = Lab(Path(folder) / bot, MODEL_SERVER_URL=str(http.base_url).rstrip("/"))
                ran = lab.run("suite", "booking.yaml", "--agent", addresses["media_streams"], check=False)
                print(f"{bot}, asking {', '.join(receptionist.order)}: exit status {ran.returncode}")
                print(ran.stderr + ran.stdout + lab.shell(PRINT_THE_CALL), flush=True)
                reason = REASONS[bot]
                if ran.returncode != bool(reason) or not re.search(reason or "passed", ran.stdout, re.IGNORECASE):
                    wrong.append(bot)
    if wrong:
        sys.exit(f"The verdict or its reason was wrong for: {', '.join(wrong)}")


PRINT_THE_CALL = """
from calls.models import Call
from calls.record.events import StepPlayed
from calls.record.records import events_of
from reviews.lifecycle.writing import timeline_of
from reviews.models import Hearing
for call in Call.objects.all():
    events = events_of(call)
    agent = timeline_of(Hearing.objects.get(call=call), events).voice
    for step in (event for event in events if isinstance(event, StepPlayed)):
        ended_s = max((speech.end_s for speech in agent if speech.start_s < step.at_s), default=0)
        print(f"  {step.note}\\n  after {step.at_s - ended_s:.2f} s: {step.text}")
"""

if __name__ == "__main__":
    main()
