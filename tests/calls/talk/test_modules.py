"""The page's pure modules, run in Chromium with the clock passed in. One browser serves each group of checks."""

import json
from dataclasses import asdict
from uuid import uuid4

import pytest
from django.utils import timezone

from calls.assistant.latency import ClientHalf, join
from calls.assistant.stages import Entry
from calls.talk.traces import STAGES, Trace

BLANK_PAGE = '<link rel="icon" href="data:,">'
MODULES = [
    *("audio/duplex", "audio/resampler", "http", "profiler/trace", "waterfall"),
    *("status/mirror", "status/progress", "status/steps", "status/wording", "turn/half", "turn/take"),
]
# A turn in virtual time. `after(s)` is its line once that many seconds have passed.
TURN = """
let now = 0;
const world = { online: true, answers: true, asked: 0 };
const serverAnswers = async () => (world.asked++, world.online && world.answers);
const progress = new Progress(() => now, { isOnline: () => world.online, serverAnswers });
const stage = (stage, more) => progress.show(stageStep({ stage, detail: "", request_id: "r", ...more }));
const after = async (seconds) => {
  for (let second = 0; second < seconds; second++) { now += 1000; await progress.tick(); }
  const { label, evidence, tone } = describeProgress(progress, now);
  return `${tone}: ${label} | ${evidence}`;
};
"""


@pytest.fixture
def run(live_url, page):
    page.route("**/blank", lambda route: route.fulfill(content_type="text/html", body=BLANK_PAGE))
    page.goto(f"{live_url}/blank")
    imports = "async (names) => { for (const name of names) Object.assign(window, await import(name)); }"
    page.evaluate(imports, [f"/static/talk/{name}.js" for name in MODULES])
    return lambda body, given=None: page.evaluate(f"async (given) => {{ {body} }}", given)


def test_a_stall_is_diagnosed_and_only_new_evidence_ends_it(run):
    lines, asked = run(
        TURN
        + """
        const lines = [];
        stage("model"); await after(10); progress.answered(); stage("model");
        lines.push(await after(9), await after(1));
        const askedWhileFresh = world.asked;
        world.answers = false;
        lines.push(await after(14), await after(1));
        world.online = false;
        lines.push(await after(15));
        Object.assign(world, { online: true, answers: true });
        stage("thinking", { thinking_chars: 5 }); await after(14);
        stage("thinking", { thinking_chars: 9 }); lines.push(await after(14));
        stage("thinking", { thinking_chars: 9 }); lines.push(await after(1));
        stage("compacting", { detail: "before_reply" }); lines.push(await after(90));
        return [lines, askedWhileFresh];
        """
    )
    assert asked == 0
    assert lines == [
        "busy: Waiting for the model | 19 s · the server last answered 9 s ago",
        "trouble: The server answers, but the model has not started | Waiting for the model · no progress for 20 s",
        "trouble: The server answers, but the model has not started | Waiting for the model · no progress for 34 s",
        "trouble: The server does not answer | Waiting for the model · no progress for 35 s",
        "trouble: No network: this device is offline | Waiting for the model · no progress for 50 s",
        "busy: Thinking | 9 characters · 28 s",
        "trouble: The server answers, but the model has stopped mid-reply | Thinking · 9 characters · "
        "no progress for 15 s",
        "busy: Compacting before the reply | 90 s · The server answers, and is still at it",
    ]

    two_legs = """
        const leg = (kind, sentBytes, totalBytes) => ({ kind, sentBytes, totalBytes, bytesPerS: 1500, moves: 1 });
        progress.show(uploadStep([leg("take", 10e3, 90e3), leg("photo", 300e3, 1.2e6)]));
        return after(1);
    """
    assert run(TURN + two_legs) == (
        "busy: Sending your voice and a photo | 310 kB of 1.3 MB · 3.0 kB/s · more left of the photo"
    )

    overtaken = """
        stage("model"); world.answers = false; now = 30000;
        const checking = progress.tick();
        stage("writing", { writing_chars: 1 });
        await checking;
        return after(0);
    """
    assert run(TURN + overtaken) == "busy: Writing | 1 character"

    mirrored = """
        let now = 0;
        const sent = [], mirror = new Mirror(() => now, async ({ label }) => sent.push([now, label]));
        for (; now < 9000; now += 250) await mirror.offer({ label: Math.min(now, 1500) });
        return sent;
    """
    assert run(mirrored) == [[0, 0], [1000, 1000], [2000, 1500], [7000, 1500]]


def test_audio_is_cut_and_converted_without_loss(run):
    errors = run("""
        const tone = (hz, rate) => new Float32Array(rate).map((_, n) => Math.sin(2 * Math.PI * hz * n / rate));
        const convert = (hz, from, to) => {
          const [resampler, input, output] = [new Resampler(from, to), tone(hz, from), []];
          for (let at = 0; at < from; at += 128) output.push(...resampler.feed(input.subarray(at, at + 128)));
          const wanted = hz < to / 2 ? tone(hz, to) : new Float32Array(to);
          const errors = output.map((sample, n) => Math.abs(sample - wanted[n])).slice(100);
          return [to - output.length, Math.max(...errors)];
        };
        return [[1e3, 48e3, 16e3], [3e3, 44100, 16e3], [11e3, 48e3, 16e3], [1e3, 16e3, 44100], [500, 48e3, 48e3]]
          .map((each) => convert(...each));
    """)
    assert all(0 <= held_back < 48 and error < 0.01 for held_back, error in errors), errors

    reports = run("""
        const reports = [];
        const duplex = new Duplex(({ frame }) => {
          const view = new DataView(frame);
          const [start, count] = [4, 6].map((at) => view.getUint16(at, true));
          reports.push([view.getUint32(0, true), start, count, view.getUint32(8, true)]);
        });
        const pass = (count) => duplex.exchange(new Float32Array(count)).filter(Boolean).length;
        duplex.setDelay(0.05);
        const played = [pass(100)];
        duplex.queue(new Float32Array(1000).fill(1));
        played.push(pass(300));
        duplex.clear(5000);
        duplex.queue(new Float32Array(10).fill(1));
        played.push(pass(880));
        return [played, reports];
    """)
    assert reports == [[0, 300, 10], [[0, 100, 220, 800], [220, 0, 80, 800], [5000, 0, 10, 800], [5010, 0, 0, 800]]]

    assert run("return given.map(speechSpan)", [[-70, -68, -20, -65, -30, -69, -70], [-100] * 5, []]) == [
        [2, 4],
        None,
        None,
    ]

    header = 'stt;dur=53.2, tts;desc="first, cold;dur=1";dur=47, miss, total; DUR="9"'
    assert run("return serverTiming(given)", header) == {"stt": 53.2, "tts": 47, "total": 9}


def test_the_timeline_and_the_profiler_account_for_the_whole_wait(run):
    half = run("""
        const upload = (kind, startedAt, endedAt, server_s) =>
          ({ startedAt, endedAt, transfer: { kind, bytes: 1000, seconds: (endedAt - startedAt) / 1000, server_s } });
        const at = { last_speech: 1000, transcript_ready: 14000, send: 34400, first_text: 48500, reply_chunk: 50000,
                     reply_playback_estimate: 53700 };
        return clientHalf(at, [upload("take", 1400, 14000, 1.5), upload("photo", 0, 900, 0.1)]);
    """)
    half["uploads"].append({"kind": "archive", "bytes": 9, "seconds": 40, "when": "after"})
    now, entered = timezone.now(), {"received": 0, "memory": 0.1, "model": 0.6, "writing": 13.6}
    entry = Entry(request_id=uuid4(), stage="writing", entered=entered, started_at=now, marked_at=now)
    timeline = join(entry.request_id, ClientHalf.model_validate(half), entry, now)
    figures = timeline.figures
    assert (figures.transfer_s, figures.total_s, figures.text_to_audio_s) == (11.1, 52.7, 5.2)

    parts = run("return waitParts(given)", json.loads(timeline.model_dump_json()))
    sides = {part["side"]: sum(each["seconds"] for each in parts if each["side"] == part["side"]) for part in parts}
    assert sides == pytest.approx({"device": 20.8, "link": 11.6, "server": 16.6, "both": 3.7})

    profiled = """
        const trace = new Trace(1, 0);
        trace.mark("status_playback_estimate", { words: "Searching", chars: 9 }, 2100);
        for (const [name, at] of marksOfReply(given.reply)) trace.mark(name, undefined, at);
        trace.close("interrupted");
        return JSON.stringify({ ...trace, summary: summarise(trace, given.stages) });
    """
    stages_ms = {"end_silence": 500, "transcription": 50, "retrieval": 20, "first_token": 130, "speech": 200}
    reply = {"caller_end_s": 2, "at_s": 3, "stages_ms": stages_ms}
    written = json.loads(run(profiled, {"reply": reply, "stages": [asdict(stage) for stage in STAGES]}))
    summary = written["summary"]
    assert (written["status"], written["marks"][0]["detail"]) == ("complete", {"chars": 9})
    assert (summary["totalMs"], summary["speechToAudioMs"]) == (1000, 3000)
    assert [stage["percent"] for stage in summary["stages"]] == [50, 5, 0, 15, 0, 0, 0, 20, 0, 10]
    assert [stage["ms"] for stage in summary["stages"]] == Trace.model_validate(written).stages_ms()
