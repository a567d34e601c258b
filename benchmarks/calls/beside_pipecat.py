"""The cascade beside a Pipecat bot: python -m benchmarks.calls.beside_pipecat

Both are called in turn by the same scripted caller over Media Streams, on one model server with the same models,
instructions and silence window. Waits are measured from the audio at the caller's end.

With --callers, people's own turns are played, and Pipecat ends them with Smart Turn.
"""

import argparse
from functools import partial
from pathlib import Path

from benchmarks.calls.real_callers import clips_in, in_calls, score
from benchmarks.calls.rig import SILENCE_MS, describe, fresh_lab, record_calling, timeline_of_calling
from tests.support.bots.running import BotConfig, pipecat_bot


def bot_like(snapshot, smart_turn):
    from django.conf import settings

    return BotConfig(
        settings.MODEL_SERVER_URL,
        silence_s=SILENCE_MS / 1000,
        smart_turn=smart_turn,
        has_plugin=False,
        instructions=snapshot.instructions,
        models=dict(snapshot.models),
        **{key: snapshot.value(key) for key in ("greeting", "temperature", "max_reply_tokens")},
    )


def call_with_real_turns(agents, folder, most_calls):
    from calls.scenarios.conditions import at_speaking_level
    from calls.scenarios.script import Script, ScriptStep

    async def played(clips, _):
        return [at_speaking_level(clip) for clip in clips]

    parts = in_calls(clips_in(folder))
    recordings = {name: [folder / f"{name}-{n}.wav" for n in range(len(parts))] for name in agents}
    due = [(name, n) for n in range(len(parts)) for name in agents if not recordings[name][n].exists()]
    for name, n in due[:most_calls]:
        script = Script(name="real turns", steps=(ScriptStep(),) * len(parts[n]))
        record_calling(agents[name](), script, partial(played, parts[n]), recordings[name][n])
    if left := len(due) - len(due[:most_calls]):
        print(f"{left} calls are still to be placed. Run this again.")
        return
    for name in agents:
        found = score(folder, recordings[name])
        beyond_s = round(found["median_wait_s"] - SILENCE_MS / 1000, 2)
        print(f"{name:10}", found | {"median_beyond_the_window_s": beyond_s})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=6, help="calls of five replies to each")
    parser.add_argument("--reply-tokens", type=int, default=24, help="keeps the calls short")
    parser.add_argument("--review", action="store_true", help="only print `voicelab call --agent`'s review of the bot")
    parser.add_argument(
        "--callers", type=Path, help="a folder made by benchmarks.calls.real_callers; gets the recordings"
    )
    parser.add_argument("--calls", type=int, help="with --callers, place only so many of those not yet recorded there")
    options = parser.parse_args()
    with fresh_lab() as (lab, workspace):
        from calls.record.snapshotting import take_snapshot
        from tests.support.stand_in_agent import agent_at
        from tests.support.twilio_side import connect_account, dial_in
        from voicelab.profiles.editing import put_profile

        connect_account(workspace)
        put_profile(workspace, "default", "", {"end_silence_ms": SILENCE_MS, "max_reply_tokens": options.reply_tokens})
        with pipecat_bot(bot_like(take_snapshot(workspace), bool(options.callers))) as addresses:
            bot_url = addresses["media_streams"]
            if options.review:
                print(lab.run("call", "--agent", bot_url).stdout)
                return
            agents = {"Voice Lab": lambda: dial_in(lab.url, From="anonymous"), "Pipecat": lambda: agent_at(bot_url)}
            if options.callers:
                call_with_real_turns(agents, options.callers, options.calls)
                return
            waits_s = {name: [] for name in agents}
            for _ in range(options.rounds):
                for name, agent in agents.items():
                    timeline = timeline_of_calling(workspace, agent(), "questions")
                    waits_s[name] += [reply.wait_s for reply in timeline.replies]
    ours_ms, theirs_ms = (describe(name, waits) - SILENCE_MS for name, waits in waits_s.items())
    print(f"Time beyond the window, against Pipecat's: {ours_ms / theirs_ms:.2f}")


if __name__ == "__main__":
    main()
