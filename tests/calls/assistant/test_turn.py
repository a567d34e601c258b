import asyncio
import json
import logging
import threading
from uuid import uuid4

import pytest
from django.db import transaction
from starlette.responses import JSONResponse, PlainTextResponse

from calls.assistant.assistant import Assistant
from calls.assistant.board.reading import read
from calls.assistant.models import Conversation, StageBoard, TurnRecord
from calls.assistant.stages import Stage
from calls.assistant.turn.knowing import DO_NOT_KNOW, without_declined
from calls.assistant.turn.prompt import question
from calls.record.snapshotting import take_snapshot
from rerank.knowledge.writing import add_fact
from rerank.models import Memory, RecentQuery
from rerank.retrieval.retriever import Retrieval
from tests.calls.assistant.stand_ins import calls, thinks
from tests.support.waiting import wait_until
from voicelab.inference.faults import ModelFault
from voicelab.inference.models import ModelServer
from voicelab.profiles.editing import put_profile
from voicelab.web.network import free_port

HISTORY = [{"role": "assistant", "content": "Hello."}]


@pytest.fixture
def on_call(writer, workspace, contact):
    """Runs `scene(assistant)` on a loop of its own, as a call's worker does."""

    def run(scene, scenario=None):
        snapshot = take_snapshot(workspace, contact=contact).model_copy(update={"scenario": scenario})
        assistant = Assistant(workspace.pk, snapshot, conversation_id=run.id, contact_id=contact.pk)

        async def play():
            try:
                return await scene(assistant)
            finally:
                await assistant.aclose()

        return asyncio.run(play())

    run.id = uuid4()
    return run


async def heard(turn):
    return "".join([text async for text in turn])


async def ask(assistant):
    turn = assistant.begin("Are you open?", HISTORY, spoken=True)
    await heard(turn)
    return turn


def test_the_board_the_log_and_the_record_agree(scripted, on_call, workspace, caplog):
    scripted.answers = [[thinks("Hmm."), " We ", "are."]]

    with caplog.at_level(logging.INFO, "calls.assistant"):
        turn = on_call(ask)

    record = TurnRecord.objects.get()
    prep, provider = (line for line in caplog.messages if line.startswith("[turn-"))
    assert (turn.reply, record.reply, turn.output.input_tokens) == ("We are.", "We are.", 30)
    assert list(turn.marks.entered) == ["received", "preparing", "memory", "model", "thinking", "writing", "done"]
    assert prep.startswith("[turn-prep]")
    assert json.loads(prep[prep.index("{") :]) == record.prep
    assert json.loads(provider[provider.index("{") :]) == record.provider
    assert read(on_call.id, turn.request_id, [workspace.pk]).entered == record.prep["marks"]
    assert record.provider["thinking_chars"] == 4
    assert "open" not in prep + provider


def test_warming_sends_the_prefix_that_the_turn_will_use(scripted, on_call):
    async def scene(assistant):
        await assistant.warm(HISTORY)
        await ask(assistant)

    on_call(scene)

    warming, asking = scripted.requests
    assert warming["max_tokens"] == 1
    assert (warming["messages"][:-1], warming["tools"]) == (asking["messages"][:-1], asking["tools"])
    assert [message["role"] for message in asking["messages"]] == ["system", "user", "assistant", "user"]


@pytest.mark.parametrize("answer", [["We are."], calls("remember_fact", {"fact": "Has a dog."})])
def test_a_held_turn_that_is_cancelled_leaves_no_trace(scripted, on_call, caplog, answer):
    scripted.answers = [answer]

    async def scene(assistant):
        turn = assistant.begin("I have a dog", [], spoken=True, held=True)
        await asyncio.to_thread(wait_until, lambda: turn.output.output_tokens)
        turn.cancel()
        await heard(turn)

    with caplog.at_level(logging.INFO, "calls.assistant"):
        on_call(scene)

    assert not any(model.objects.exists() for model in (TurnRecord, StageBoard, Memory, RecentQuery))
    assert caplog.messages == []


def test_a_held_turn_that_has_finished_is_recorded_when_released(scripted, on_call, workspace):
    async def scene(assistant):
        turn = assistant.begin("Are you open?", [], spoken=True, held=True)
        assert await heard(turn) == "Noted."
        turn.release()
        turn.release()

    on_call(scene)

    assert TurnRecord.objects.get().outcome == "answered"
    assert read(on_call.id, None, [workspace.pk]).stage == "done"


def test_cancelling_closes_the_models_stream(scripted, on_call):
    scripted.answers = [["We", threading.Event(), " are."]]

    async def scene(assistant):
        turn = assistant.begin("Are you open?", [], spoken=True)
        await anext(turn)
        turn.cancel()
        assert await heard(turn) == ""
        await asyncio.to_thread(wait_until, lambda: scripted.streams_closed)

    on_call(scene)

    assert TurnRecord.objects.values_list("outcome", "reply").get() == ("cancelled", "We")


def test_a_turn_does_not_wait_for_a_locked_database(scripted, on_call):
    locked, answered = threading.Event(), threading.Event()

    def hold_the_lock():
        with transaction.atomic():
            Conversation.objects.update(summary="locked")
            locked.set()
            in_time = answered.wait(15)
        transaction.get_connection().close()
        return in_time

    async def scene(assistant):
        holder = asyncio.create_task(asyncio.to_thread(hold_the_lock))
        await asyncio.to_thread(locked.wait)
        await ask(assistant)
        await ask(assistant)
        answered.set()
        return await holder

    assert on_call(scene)
    assert TurnRecord.objects.count() == 2


def test_tools_remember_search_and_hang_up(model_server, scripted, on_call, contact):
    scripted.answers = [
        ["One moment.", *calls("remember_fact", {"fact": "Their dog is called Biscuit."})],
        calls("search_knowledge", {"query": "dog"}),
        ["Goodbye.", *calls("hang_up", {})],
    ]

    turn = on_call(ask)

    assert turn.tools_used == ["remember_fact", "search_knowledge", "hang_up"]
    assert (turn.hang_up, turn.reply) == (True, "One moment. Goodbye.")
    assert contact.memories.get().text == "Their dog is called Biscuit."
    result = scripted.requests[-1]["messages"][-1]
    assert result["tool_call_id"] == "id-search_knowledge"
    assert "Biscuit" in result["content"]
    assert Stage.TOOL in turn.marks.entered


@pytest.mark.parametrize(
    ("call", "told"),
    [(calls("launch", {}), "no such tool"), (calls("remember_fact", '{"fact": '), '"fact" is text')],
)
def test_a_models_mistake_is_told_to_it_and_it_cannot_loop(scripted, on_call, call, told):
    scripted.answers = [call] * 10

    on_call(ask)

    assert told in scripted.requests[-1]["messages"][-1]["content"]
    assert [request.get("tool_choice") for request in scripted.requests] == [None] * 4 + ["none"]


def test_a_server_that_refuses_tools_is_asked_without_them_from_then_on(scripted, on_call):
    scripted.capabilities, scripted.refuses = None, ("tools",)

    async def scene(assistant):
        await assistant.warm()
        return [await ask(assistant), await ask(assistant)]

    turns = on_call(scene)

    assert [(turn.reply, turn.unsupported) for turn in turns] == [("Noted.", ["tools"])] * 2
    assert ["tools" in request for request in scripted.requests] == [True, True, False, False]


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (JSONResponse({"error": {"message": "Bad key sk-secret"}}, 401), r"Bad key \[key\]\. Check its API key"),
        (JSONResponse({"error": {"message": "Loading model"}}, 503), "Loading model. It may still be loading"),
        (PlainTextResponse("<html>A router's login page</html>"), "stopped before the end"),
        (PlainTextResponse("data: not json\n\n"), "not in OpenAI's format"),
        (PlainTextResponse('data: {"error": {"message": "Out of memory"}}\n\n'), "Out of memory"),
    ],
)
def test_a_failing_server_raises_one_error_that_says_what_to_do(scripted, on_call, answer, advice):
    ModelServer.objects.update(api_key="sk-secret")
    scripted.answers = [answer]

    with pytest.raises(ModelFault, match=advice):
        on_call(ask)

    assert TurnRecord.objects.get().outcome == "failed"


def test_an_unreachable_server_is_named_by_every_entry_point(on_call, settings):
    settings.MODEL_SERVER_URL = f"http://127.0.0.1:{free_port()}/v1"

    async def scene(assistant):
        # Not a question, which the Lab would decline without asking a model.
        turn = heard(assistant.begin("Good morning.", HISTORY, spoken=True))
        for work in (assistant.warm(), turn, assistant.speech.speak("Hello.")):
            with pytest.raises(ModelFault, match=f"{settings.MODEL_SERVER_URL} cannot be reached. Start it"):
                await work

    on_call(scene)


def test_the_built_in_models_hear_what_they_say_and_warming_fills_the_cache(model_server, on_call, workspace):
    add_fact(workspace, "We are open every day.")

    async def scene(assistant):
        transcript = await assistant.speech.transcribe(await assistant.speech.speak("Are you open on Monday?"))
        await assistant.warm(HISTORY)
        return transcript, await ask(assistant)

    transcript, turn = on_call(scene)

    assert ("monday" in transcript.text.lower(), transcript.language) == (True, "en")
    assert turn.reply
    assert turn.unsupported == ["tools"]
    assert turn.provider.cached_share > 0.5
    assert not turn.output.cold


@pytest.mark.parametrize(("scenario", "stored"), [(None, 1), ({"name": "questions"}, 0)])
def test_a_scripts_words_become_no_memory_and_no_recent_query(scripted, on_call, scenario, stored):
    scripted.answers = [calls("remember_fact", {"fact": "Has a dog."})]

    turn = on_call(ask, scenario)

    assert (turn.tools_used, turn.messages[-1]["content"]) == (["remember_fact"], "Remembered.")
    assert (Memory.objects.count(), RecentQuery.objects.count(), TurnRecord.objects.count()) == (stored, stored, 1)


def test_the_built_in_model_is_asked_only_what_something_bears_on(model_server, on_call, workspace):
    add_fact(workspace, "We take credit cards, debit cards and cash.")
    put_profile(workspace, "workspace", "", {"instructions": "Parking is free behind the shop.", "max_reply_tokens": 2})
    history = [{"role": "user", "content": "My dog is called Biscuit."}, {"role": "assistant", "content": "Noted."}]
    unknown = ["Do you take Medicaid?", "I was wondering if you sell tents"]
    known = ["Can I pay by card?", "Where can I park?", "What is my dog called?", "Hi, how are you?", "Thank you."]

    async def scene(assistant):
        turns = {text: assistant.begin(text, history, spoken=True) for text in unknown + known}
        return [text for text, turn in turns.items() if await heard(turn) == DO_NOT_KNOW]

    assert on_call(scene) == unknown
    assert TurnRecord.objects.filter(provider__declined=True).count() == len(unknown)


def test_the_built_in_model_is_shown_neither_its_refusals_nor_a_facts_headings():
    asked = {"role": "user", "content": "Do you sell tents?"}
    refusals = [{"role": "assistant", "content": said} for said in (DO_NOT_KNOW, "Sorry, I don't")]
    found = Retrieval(("Shop / Hours\n## Weekdays\nNine to five.",), fact_texts=("## Weekdays\nNine to five.",))

    assert without_declined([*HISTORY, asked, refusals[0], asked, refusals[1]]) == HISTORY
    assert "<facts>\nNine to five.\n</facts>" in question("When?", found, None, as_in_examples=True)["content"]
    assert "Shop / Hours" in question("When?", found, None)["content"]
