"""The cascade beside a Pipecat bot: python -m benchmarks.calls.beside_pipecat PIPECAT_PYTHON

Both are called in turn by the same scripted caller over Media Streams, on one model server with the same models,
instructions and silence window. Waits are measured from the audio at the caller's end.
"""

import argparse
import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

from benchmarks.calls.rig import SILENCE_MS, describe, fresh_lab, timeline_of_calling
from tests.support.servers import answers
from tests.support.waiting import wait_until
from voicelab.modelserver.catalog import DEFAULT_VOICE
from voicelab.web.network import LOOPBACK, free_port


@contextmanager
def pipecat_bot(python, lab, snapshot):
    from django.conf import settings

    port, config = free_port(), lab.home.parent / "pipecat.json"
    shared = {key: snapshot.value(key) for key in ("greeting", "temperature", "max_reply_tokens")}
    shared |= {"instructions": snapshot.instructions, "models": snapshot.models, "voice": DEFAULT_VOICE}
    config.write_text(
        json.dumps({**shared, "silence_s": SILENCE_MS / 1000, "model_server": settings.MODEL_SERVER_URL, "port": port})
    )
    with subprocess.Popen([python, Path(__file__).with_name("pipecat_bot.py"), config]) as bot:
        try:
            wait_until(lambda: bot.poll() is not None or answers(f"http://{LOOPBACK}:{port}/health"), "Pipecat", 120)
            yield f"ws://{LOOPBACK}:{port}/ws"
        finally:
            bot.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="a Python with pipecat-ai[websocket,openai,silero] and uvicorn installed")
    parser.add_argument("--rounds", type=int, default=6, help="calls of five replies to each")
    parser.add_argument("--reply-tokens", type=int, default=24, help="keeps the calls short")
    parser.add_argument("--review", action="store_true", help="only print `voicelab call --agent`'s review of the bot")
    options = parser.parse_args()
    with fresh_lab() as (lab, workspace):
        from calls.record.snapshotting import take_snapshot
        from tests.support.stand_in_agent import agent_at
        from tests.support.twilio_side import connect_account, dial_in
        from voicelab.profiles.editing import put_profile

        connect_account(workspace)
        put_profile(workspace, "default", "", {"end_silence_ms": SILENCE_MS, "max_reply_tokens": options.reply_tokens})
        with pipecat_bot(options.python, lab, take_snapshot(workspace)) as bot_url:
            if options.review:
                print(lab.run("call", "--agent", bot_url).stdout)
                return
            agents = {"Voice Lab": lambda: dial_in(lab.url, From="anonymous"), "Pipecat": lambda: agent_at(bot_url)}
            waits_s = {name: [] for name in agents}
            for _ in range(options.rounds):
                for name, agent in agents.items():
                    timeline = timeline_of_calling(workspace, agent(), "questions")
                    waits_s[name] += [reply.wait_s for reply in timeline.replies]
    ours_ms, theirs_ms = (describe(name, waits) - SILENCE_MS for name, waits in waits_s.items())
    print(f"Time beyond the window, against Pipecat's: {ours_ms / theirs_ms:.2f}")


if __name__ == "__main__":
    main()
