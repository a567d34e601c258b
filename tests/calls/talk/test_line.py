"""The browser line, with a client that speaks its protocol and an engine that only plays what it is told to."""

import json

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from calls.engines.base import Engine
from calls.models import Call
from calls.session import holding
from calls.talk import calling
from calls.transports import browser
from calls.transports.browser import LEAD_SAMPLES, REPORT, PlaybackReport, ReportedPlayback
from tests.support.waiting import wait_until
from voicelab.audio.pcm import FRAME_SAMPLES, RATE_HZ, to_pcm16
from voicelab.directory.models import Contact
from voicelab.profiles.drafts import create_draft
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import Role, Workspace
from voicelab.workspaces.tokens import issue_token

VOICE = np.full(5 * RATE_HZ, 0.25, np.float32)


@given(
    lengths=st.lists(st.integers(1, 900), min_size=1, max_size=5),
    runs=st.lists(st.tuples(st.integers(0, 320), st.integers(0, 320), st.integers(0, 50)), max_size=20),
    delay=st.integers(0, 1000),
)
def test_the_recording_holds_exactly_what_was_played_when_it_became_audible(lengths, runs, delay):
    playback, stream = ReportedPlayback(), np.arange(1, sum(lengths) + 1, dtype=np.float32)
    pieces = [playback.push(audio) for audio in np.split(stream, np.cumsum(lengths)[:-1])]
    runs = [*runs, (0, 0, len(stream)), *[(0, 0, 0)] * 5]
    expected, heard, position = np.zeros(len(runs) * FRAME_SAMPLES + delay, np.float32), [], 0

    for index, (start, count, dropped) in enumerate(runs):
        position = min(position + dropped, len(stream))
        count = min(count, FRAME_SAMPLES - start, len(stream) - position)
        at = index * FRAME_SAMPLES + start + delay
        expected[at : at + count] = stream[position : position + count]
        heard.extend(playback.next_frame(PlaybackReport(position, start, count, delay)))
        position += count

    assert heard == list(expected[: len(heard)])
    for piece in pieces:
        (audible_at,) = np.isin(expected, piece.audio).nonzero()
        assert (piece.done, piece.played_samples) == (True, len(audible_at))
        assert piece.started_s == (audible_at[0] / RATE_HZ if len(audible_at) else None)


def test_a_change_of_latency_waits_for_a_silence():
    playback = ReportedPlayback()
    playback.push(np.ones(960, np.float32))
    reports = [
        PlaybackReport(0, 0, 320, 400),
        PlaybackReport(320, 0, 320, 0),
        *[PlaybackReport(640, 0, 0, 0)] * 3,
        PlaybackReport(640, 0, 320, 0),
    ]

    heard = np.concatenate([playback.next_frame(report) for report in reports])

    assert list(heard.nonzero()[0]) == [*range(400, 1040), *range(1600, 1920)]


class Announcer(Engine):
    """Plays VOICE, and stops at the caller's first sound."""

    is_idle = False

    @classmethod
    def build(cls, call, snapshot):
        return cls()

    async def ring(self, link):
        self.link = link

    def answer(self):
        self.link.play(VOICE)

    def hear(self, audio):
        if audio.any():
            self.link.clear()

    def press(self, digit):
        pass

    async def close(self):
        pass


@pytest.fixture
def dial(live_url, workspace, operator, monkeypatch):
    monkeypatch.setattr(holding, "build_engine", Announcer.build)
    own_token = issue_token(workspace, operator)

    def dial(query="", token=own_token):
        url = f"{live_url.replace('http', 'ws')}/ws/talk/call/?{query}"
        return connect(url, additional_headers={"Authorization": f"Bearer {token}"}, proxy=None, max_queue=None)

    return dial


def frame(position=0, start=0, count=0, delay=0, level=0.0):
    return REPORT.pack(position, start, count, delay) + to_pcm16(np.full(FRAME_SAMPLES, level, np.float32))


def next_of(socket, kind):
    """The next message of this type, and how many samples of the agent came before it."""
    samples = 0
    for message in socket:
        if isinstance(message, bytes):
            samples += len(message) // 2
        elif json.loads(message)["type"] == kind:
            return json.loads(message), samples
    raise AssertionError(f"the socket closed without {kind!r}")


def finished_call():
    return wait_until(Call.objects.exclude(status="running").first, "the call to be closed")


def test_the_voice_is_recorded_until_the_page_stops_it_and_not_until_it_is_told_to(dial):
    with dial() as socket:
        next_of(socket, "answered")
        received = 0
        while received < LEAD_SAMPLES:
            received += len(socket.recv()) // 2
        socket.send(frame(level=0.5))
        order, more = next_of(socket, "clear")
        for index in range(3):
            socket.send(frame(position=320 * index, count=320, delay=100))
        socket.send(frame(position=order["position"]))

    call = finished_call()
    recording, _ = soundfile.read(call.recording.open())
    assert (call.status, call.is_test, more, order["position"]) == ("done", True, 0, len(VOICE))
    assert list(recording[:, 0].nonzero()[0]) == list(range(320))
    assert list(recording[:, 1].nonzero()[0]) == list(range(420, 1380))


def test_a_client_that_breaks_the_protocol_is_told_why_and_its_call_is_closed(dial, monkeypatch):
    monkeypatch.setattr(browser, "FASTEST_RATE", 0)
    faults = [
        ([frame() + b"\0\0"], "binary frame of 652 bytes"),
        (["hello"], "binary frame of 652 bytes"),
        ([frame(position=len(VOICE) + 1)], "cannot have happened"),
        ([frame(start=300, count=21)], "cannot have happened"),
        ([frame(delay=10**6)], "cannot have happened"),
        ([frame()] * 101, "faster than it can be spoken"),
        ([], "No audio came from the browser"),
    ]
    for messages, cause in faults:
        monkeypatch.setattr(browser, "QUIET_LIMIT_S", 60 if messages else 0.05)
        with dial() as socket:
            call_id = next_of(socket, "ringing")[0]["call_id"]
            for message in messages:
                socket.send(message)
            assert cause in next_of(socket, "ended")[0]["failure"]
        assert Call.objects.get(pk=call_id).status == "failed"


def test_hanging_up_before_any_audio_does_not_count_as_testing_the_draft(dial, workspace):
    draft = create_draft(workspace, name="Untried")
    with dial(f"draft={draft.pk}") as socket:
        next_of(socket, "ringing")

    assert finished_call().failure == "The browser left before the call was answered."
    draft.refresh_from_db()
    assert not draft.is_tested


def test_only_an_operator_may_call_and_only_with_their_own_workspace(dial, workspace, django_user_model, monkeypatch):
    viewer = django_user_model.objects.create_user("viewer")
    add_member(workspace, viewer, Role.VIEWER)
    for token in ("wrong", issue_token(workspace, viewer)):
        with pytest.raises(InvalidStatus, match="403"):
            dial(token=token)

    other = Workspace.objects.create(name="Other")
    refusals = {
        f"workspace={other.pk}": "not an operator of that workspace",
        f"draft={create_draft(other).pk}": "no such draft",
        "draft=x": "no such draft",
        f"contact_id={Contact.objects.create(workspace=other, number='+14155550102').pk}": "no such contact",
        "contact=nobody": "number",
    }
    for query, cause in refusals.items():
        with dial(query) as socket:
            assert cause in next_of(socket, "ended")[0]["failure"]
    monkeypatch.setattr(calling, "MOST_CALLS", 0)
    with dial() as socket:
        assert "already holding" in next_of(socket, "ended")[0]["failure"]
    assert not Call.objects.exists()
