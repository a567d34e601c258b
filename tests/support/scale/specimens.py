"""Calls and chats made one by one, through the Lab's own rules and services. All later ones are copies of these."""

import random
from datetime import datetime
from uuid import UUID

from calls.assistant.latency import ClientHalf, join
from calls.assistant.models import Conversation, TurnRecord, VoiceTurn
from calls.assistant.stages import Lane, Outcome, Stage
from calls.assistant.turn.records import Prep, Provider
from calls.models import Agent, Call
from calls.record.events import Ended, Usage
from calls.record.records import append_events
from calls.record.snapshot import Snapshot
from calls.record.snapshotting import take_snapshot
from reviews.display.charts import peak_count
from reviews.lifecycle.writing import report_of, store_review
from reviews.listening import Heard
from reviews.models import Hearing
from reviews.tuning.runs.tuning_scripts import SCRIPTS
from tests.support.conversation import Conversation as Dialogue
from tests.support.written import heard_in
from voicelab.workspaces.models import Workspace
from voicelab.workspaces.targets import Targets

RECORDING = "recordings/shared.wav"
SOURCES = {"phone": 10, "scripted": 3, "import": 3, "external": 3, "browser": 1}
TAGS = ("booking", "complaint", "region=north")
ENGINES = {"cascade": 6, "openai_realtime": 3, "gemini_live": 1}
WORDS = (
    "the a we you it is can for on at to and my your have need open close book order repair price refund delivery "
    "appointment tomorrow morning weekend address parking invoice warranty bicycle battery collect cancel change "
    "please thanks today later account number message discount hours service rental deposit receipt manager"
)
# Speech has a long tail of rare words, and PostgreSQL plans a search otherwise where it finds none.
RARE_SHARE = 0.1
SYLLABLES = [consonant + vowel for consonant in "bdlmnt" for vowel in "aio"]


def weighted(rng: random.Random, weights: dict[str, int]) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def sentence(rng: random.Random, fewest_words: int, most_words: int) -> str:
    common = rng.choices(WORDS.split(), k=rng.randint(fewest_words, most_words))
    words = (word if rng.random() > RARE_SHARE else "".join(rng.choices(SYLLABLES, k=3)) for word in common)
    return " ".join(words).capitalize() + "."


def random_id(rng: random.Random) -> UUID:
    return UUID(int=rng.getrandbits(128), version=4)


def make_call(rng: random.Random, workspace: Workspace, source: str, at: datetime, agent: Agent, version: str) -> Call:
    """The agent and its version are kept only where the Lab did not hold the call."""
    # Most calls are held to a phrase that must not be said, so that some pass, some fail and some are unchecked.
    targets = Targets(never_says=("warranty",) if rng.random() < 0.8 else ())
    snapshot = _snapshot(rng, workspace, source).model_copy(update={"targets": targets})
    dialogue = _dialogue(rng, snapshot)
    heard, failed = _heard(rng, dialogue), rng.random() < 0.03
    usage = Usage(at_s=0, input_text_tokens=rng.randint(2000, 30_000), output_text_tokens=rng.randint(50, 900))
    is_held_here = source not in (Call.Source.IMPORT, Call.Source.EXTERNAL)
    answered = {"agent": agent, "agent_version": version}
    call = Call.objects.create(
        id=random_id(rng),
        workspace=workspace,
        source=source,
        is_test=source in (Call.Source.SCRIPTED, Call.Source.BROWSER),
        status=Call.Status.FAILED if failed else Call.Status.DONE,
        failure="The line dropped." if failed else "",
        label=sentence(rng, 2, 4),
        engine=snapshot.engine or "",
        snapshot=snapshot.model_dump(mode="json"),
        recording=RECORDING,
        duration_s=heard.duration_s,
        created_at=at,
        started_at=at,
        ended_at=at,
        **(usage.model_dump(exclude={"type", "at_s"}) if is_held_here else answered),
    )
    if source != Call.Source.IMPORT:
        dialogue.log(usage, Ended(at_s=heard.duration_s, by="fault" if failed else "caller"))
        append_events(call, dialogue.events)
    peaks = [[round(rng.random() ** 3, 2) for _ in range(peak_count(heard.duration_s))] for _ in range(2)]
    hearing = Hearing.objects.create(call=call, workspace=workspace, heard=heard.model_dump(mode="json"), peaks=peaks)
    report = report_of(call, hearing)
    store_review(call, report)
    if snapshot.engine == "cascade":
        _converse(rng, workspace, call.pk, Conversation.Kind.CALL, at, report.summary.turns)
    return call


def make_chat(rng: random.Random, workspace: Workspace, at: datetime) -> Conversation:
    chat = _converse(rng, workspace, random_id(rng), Conversation.Kind.CHAT, at, rng.randint(2, 12))
    half = ClientHalf.model_validate({"before": {"speech_end_s": 0.6}, "after": {"first_audio_s": 1.4}})
    for turn in chat.turns.filter(lane=Lane.VOICE):
        timeline = join(turn.request_id, half, None, at).model_dump(mode="json")
        chat.voice_turns.add(
            VoiceTurn(workspace=workspace, request_id=turn.request_id, timeline=timeline, created_at=at), bulk=False
        )
    return chat


def _snapshot(rng: random.Random, workspace: Workspace, source: str) -> Snapshot:
    if source == Call.Source.IMPORT:
        return Snapshot(platform=rng.choice([None, "vapi", "retell"]), tags=(rng.choice(TAGS),))
    overrides = {
        "end_silence_ms": rng.choice([400, 500, 700, 900, 1500]),
        "interrupt_min_ms": rng.choice([300, 600, 1200]),
        "instructions": " ".join(sentence(rng, 6, 16) for _ in range(rng.randint(5, 60))),
    }
    changes = {
        "engine": "outside" if source == Call.Source.EXTERNAL else weighted(rng, ENGINES),
        "scenario": rng.choice(SCRIPTS).model_dump(mode="json") if source == Call.Source.SCRIPTED else None,
    }
    return take_snapshot(workspace, overrides=overrides).model_copy(update=changes)


def _dialogue(rng: random.Random, snapshot: Snapshot) -> Dialogue:
    dialogue = Dialogue(logged=snapshot.engine is not None)
    window_ms = float(snapshot.value("end_silence_ms") or 600)
    for _ in range(min(40, 2 + int(rng.expovariate(1 / 4)))):
        token_ms = rng.lognormvariate(5.4, 0.8) + (snapshot.instructions_chars or 0) / 50
        stages_ms = {"end_silence": window_ms, "first_token": token_ms, "speech": rng.uniform(40, 200)}
        timed = {"stages_ms": stages_ms, "model_first_token_ms": token_ms} if dialogue.logged else {}
        words = {"ask": sentence(rng, 3, 12), "answer": sentence(rng, 6, 28)}
        dialogue.turn(sum(stages_ms.values()) / 1000, ask_s=rng.uniform(1, 4), **words, **timed)
        if (mishap := rng.random()) < 0.1:
            dialogue.interruption(rng.uniform(0.3, 3), sentence(rng, 3, 8))
        elif mishap < 0.2:
            dialogue.backchannel(stops=rng.random() < 0.3)
        elif mishap < 0.23:
            dialogue.cut_in(rng.uniform(0.5, 1))
    if snapshot.scenario:
        dialogue.backchannel(stops=False)
    return dialogue


def _heard(rng: random.Random, dialogue: Dialogue) -> Heard:
    """People pause within a turn, and the replay's work grows with their pauses."""
    heard, spans = heard_in(dialogue), []
    for start_s, end_s in heard.caller_spans:
        while (resumes_s := (pause_at_s := start_s + rng.uniform(0.4, 2)) + rng.lognormvariate(-1.5, 0.5)) < end_s:
            spans.append((start_s, pause_at_s))
            start_s = resumes_s
        spans.append((start_s, end_s))
    words = {"caller_words": dialogue.caller, "voice_words": dialogue.voice}
    worded = {side: tuple(speech for speech in speeches if speech.text) for side, speeches in words.items()}
    return heard.model_copy(update={"caller_spans": tuple(spans), **worded})


def _converse(
    rng: random.Random, workspace: Workspace, pk: UUID, kind: Conversation.Kind, at: datetime, turns: int
) -> Conversation:
    conversation = Conversation.objects.create(id=pk, workspace=workspace, kind=kind, created_at=at, active_at=at)
    TurnRecord.objects.bulk_create(_turn(rng, conversation) for _ in range(turns))
    return conversation


def _turn(rng: random.Random, conversation: Conversation) -> TurnRecord:
    lane = Lane.VOICE if conversation.kind == Conversation.Kind.CALL else rng.choice(list(Lane))
    outcome = Outcome(weighted(rng, {Outcome.ANSWERED: 90, Outcome.CANCELLED: 9, Outcome.FAILED: 1}))
    stages = (Stage.RECEIVED, Stage.MEMORY, Stage.MODEL, Stage.WRITING, Stage.DONE)
    prep = Prep(
        lane=lane,
        marks=dict(zip(stages, sorted(round(rng.random(), 4) for _ in stages), strict=True)),
        reranker="ms-marco-MiniLM-L6-v2",
        fallback_reason=None,
        retrieval_s=round(rng.uniform(0.01, 0.1), 4),
        early_retrieval=None,
        facts=4,
        memories=rng.randint(0, 2),
        speaker=None,
    )
    provider = Provider(
        model="smollm2-135m",
        outcome=outcome,
        first_token_s=round(rng.random(), 4),
        cached_share=round(rng.random(), 2),
        input_tokens=rng.randint(300, 3000),
        output_tokens=rng.randint(5, 60),
        thinking_chars=0,
        writing_chars=rng.randint(20, 200),
        tools=(),
        unsupported=(),
    )
    return TurnRecord(
        workspace_id=conversation.workspace_id,
        conversation=conversation,
        request_id=random_id(rng),
        lane=lane,
        outcome=outcome,
        text=sentence(rng, 3, 12),
        reply=sentence(rng, 6, 28),
        prep=prep.model_dump(mode="json"),
        provider=provider.model_dump(mode="json"),
        created_at=conversation.created_at,
    )
