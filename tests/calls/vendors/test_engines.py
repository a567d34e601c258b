"""Both speech-to-speech engines, through the real SDKs, against stand-ins on loopback."""

import asyncio
from base64 import b64encode
from functools import partial

import pytest
from django.utils.module_loading import import_string

from calls.doctor import check_workspace, try_vendor
from calls.record.events import AgentSaid, CallerSaid, Notice, ReplyTimed, SettingsExchanged, ToolCalled, Usage
from calls.scenarios import conditions
from calls.scenarios.rehearsal import rehearse
from calls.scenarios.script import LineCondition, Script
from calls.session.dialling import place_test_call
from calls.session.holding import ENGINES
from calls.session.runner import Runner
from calls.transports.scripted import ScriptedTransport
from calls.vendors.models import USUAL_NAMES, VendorAccount
from rerank.knowledge.writing import add_fact
from tests.calls.vendors.stand_ins import API_KEY, STAND_INS, StandInGemini, StandInOpenAI, trust_stand_ins
from tests.support.lockstep import LONG_GREETING, LockstepClock, Tape, say, spoken, step, tone
from voicelab.audio.pcm import to_pcm16
from voicelab.inference.servers import endpoints_for

pytestmark = pytest.mark.usefixtures("model_server", "transactional_db")
both = pytest.mark.parametrize("kind", STAND_INS.values())

QUESTION = say("Where is it?")
ANSWER = ("By the station.", tone(1))
TEN_WORDS = ("one two three four five six seven eight nine ten", tone(5))


@pytest.fixture(autouse=True)
def _trust(monkeypatch, tmp_path):
    trust_stand_ins(monkeypatch, tmp_path)


def engine_of(vendor):
    return next(engine for engine, kind in STAND_INS.items() if isinstance(vendor, kind))


def call(workspace, vendor, *steps, key=API_KEY, condition=None, **settings):
    def build(url):
        VendorAccount.objects.create(workspace=workspace, vendor=engine_of(vendor), api_key=key, address=url)
        placed = place_test_call(workspace, overrides={"engine": engine_of(vendor), "greeting": "", **settings})
        snapshot = placed.read_snapshot()
        return import_string(ENGINES[placed.engine]).build(placed, snapshot), snapshot, endpoints_for(workspace.pk)

    async def hold():
        async with vendor.serving() as url:
            engine, snapshot, endpoints = await asyncio.to_thread(build, url)
            tape, tools, run_tool = Tape(), [], engine.toolbox.run

            async def watched_tool(*arguments):
                tools.append(asyncio.current_task())
                return await run_tool(*arguments)

            engine.toolbox.run = watched_tool
            clock = LockstepClock(lambda: not engine.outbox.empty() or not all(task.done() for task in tools))
            script = Script(name="test", steps=steps, condition=condition or LineCondition())
            line = ScriptedTransport(script, partial(rehearse, endpoints), clock)
            tape.ended = await Runner(line, engine, snapshot, tape).run()
            return tape

    return asyncio.run(hold())


@both
def test_a_turn_is_transcribed_timed_as_an_estimate_and_metered(workspace, kind):
    tape = call(workspace, kind(ANSWER), QUESTION, end_silence_ms=800)

    [reply], [usage] = tape.of(ReplyTimed), tape.of(Usage)
    wait_s = tape.sounds_s("voice", 1)[0][0] - tape.sounds_s("caller", 1)[0][1]
    assert wait_s == pytest.approx(0.8, abs=0.2)
    assert sum(reply.stages_ms.values()) / 1000 == pytest.approx(wait_s, abs=0.1)
    assert reply.first_token_estimated
    assert [said.text for said in tape.of(CallerSaid) + tape.of(AgentSaid)] == ["Where is it?", "By the station."]
    assert usage == Usage(
        at_s=usage.at_s, input_text_tokens=100, input_audio_tokens=20, output_text_tokens=10, output_audio_tokens=40
    )


def test_openai_gets_speed_but_no_temperature_and_its_confirmation_is_kept_apart(workspace):
    vendor = StandInOpenAI(ANSWER)

    tape = call(workspace, vendor, QUESTION, speed=1.2, temperature=1.5, voice="cedar", noise_cancellation=True)

    sent, confirmed = tape.of(SettingsExchanged)
    assert (sent.side, confirmed.side) == ("sent", "confirmed")
    assert sent.settings["audio"]["output"].items() >= {"speed": 1.2, "voice": "cedar"}.items()
    assert sent.settings["audio"]["input"]["noise_reduction"] == {"type": "near_field"}
    assert "temperature" not in str(vendor.received[0])
    assert "prefix_padding_ms" in str(confirmed.settings)
    assert "prefix_padding_ms" not in str(sent.settings)
    assert vendor.path.endswith("realtime?model=gpt-realtime-2.1")


def test_gemini_gets_temperature_but_speed_only_as_a_sentence_and_confirms_nothing(workspace):
    vendor = StandInGemini(ANSWER)

    tape = call(workspace, vendor, QUESTION, speed=1.2, temperature=1.5, model="gemini-next")

    [setup] = vendor.setups
    assert (setup.model, setup.generation_config.temperature) == ("models/gemini-next", 1.5)
    assert "120% of your normal pace" in setup.system_instruction.parts[0].text
    assert [event.side for event in tape.of(SettingsExchanged)] == ["sent"]


def test_openai_is_told_how_much_was_heard_and_its_late_audio_is_dropped(workspace):
    vendor = StandInOpenAI()

    async def greet(vendor):
        await vendor.speak(TEN_WORDS[0], [to_pcm16(tone(1.5))] * 5)
        late = {**vendor.last_part, "delta": b64encode(to_pcm16(tone(3))).decode()}
        vendor.late_events = [("response.output_audio.delta", late)]
        await vendor.error("response_cancel_not_active", "Nothing to cancel.")

    vendor.replies = [greet, ANSWER]
    tape = call(workspace, vendor, step("cut_in", "Where is it?", 2100), greeting="Hello.")

    [truncation] = (event for event in vendor.received if event["type"] == "conversation.item.truncate")
    (start_s, stop_s), _ = tape.sounds_s("voice", 0.3)
    assert truncation["audio_end_ms"] == pytest.approx(1000 * (stop_s - start_s), abs=10)
    assert stop_s - start_s == pytest.approx(2.2, abs=0.15)
    assert tape.of(AgentSaid)[0].text == "one two three four"
    assert tape.of(Notice) == []


@both
@pytest.mark.parametrize(("delay_s", "phone_band"), [(0.04, False), (0.4, True)])
def test_on_a_speakerphone_the_vendor_never_hears_itself(workspace, monkeypatch, kind, delay_s, phone_band):
    monkeypatch.setattr(conditions, "ECHO_DELAY_S", delay_s)
    words = ("Welcome to the bike shop.", "It is by the station.")
    vendor = kind(*zip(words, spoken(workspace, *map(say, words)), strict=True))

    tape = call(workspace, vendor, QUESTION, greeting="Hi.", condition=LineCondition(echo_db=-6, phone_band=phone_band))

    assert [(said.text, said.cut_off) for said in tape.of(AgentSaid)] == [(text, False) for text in words]
    assert len(tape.of(CallerSaid)) == 1


@both
def test_on_a_speakerphone_the_vendor_still_hears_an_interruption(workspace, kind):
    vendor = kind((LONG_GREETING, *spoken(workspace, say(LONG_GREETING))), ANSWER)
    cut_in = step("cut_in", "I only want to know where the shop is.", 2000)

    tape = call(workspace, vendor, cut_in, greeting="Hi.", condition=LineCondition(echo_db=-6))

    assert 2 < tape.of(AgentSaid)[0].end_s < 3.3


@both
def test_with_interruptions_off_the_voice_talks_on(workspace, kind):
    steps = [step("cut_in", "Where is it?", 1000)]

    tape = call(workspace, kind(TEN_WORDS, ANSWER), *steps, greeting="Hello.", interruptions_enabled=False)

    assert [(said.text, said.cut_off) for said in tape.of(AgentSaid)] == [(TEN_WORDS[0], False), (ANSWER[0], False)]


@both
def test_tools_search_knowledge_and_hang_up_after_the_goodbye(workspace, kind):
    add_fact(workspace, "The shop is by the station.")
    vendor = kind(("search_knowledge", {"query": "shop"}), ANSWER, ("hang_up", {}), ("Goodbye.", tone(4)))

    tape = call(workspace, vendor, QUESTION, say("That is all."), step("stay_silent", after_ms=20_000))

    assert "The shop is by the station." in vendor.tool_results()[0]
    assert [event.name for event in tape.of(ToolCalled)] == ["search_knowledge", "hang_up"]
    assert tape.of(ReplyTimed)[0].kind == "tool"
    assert (tape.ended.by, tape.of(AgentSaid)[-1].text) == ("voice", "Goodbye.")


def test_a_tool_of_a_cancelled_openai_response_is_not_run(workspace):
    vendor = StandInOpenAI(lambda vendor: vendor.call_tool("hang_up", {}, status="cancelled"))

    tape = call(workspace, vendor, QUESTION, idle_hangup_s=5)

    assert (tape.ended.by, tape.of(ToolCalled)) == ("idle_timer", [])


@both
def test_keys_reach_the_model_as_text(workspace, kind):
    vendor = kind(ANSWER)

    call(workspace, vendor, step("press", "12"))

    assert vendor.texts() == ["Keys pressed: 12"]


def test_gemini_resumes_on_a_new_connection_when_told_to_go_away(workspace):
    async def answer_and_go_away(vendor):
        await vendor.send(goAway={"timeLeft": "50s"})
        await vendor.speak(ANSWER[0], [to_pcm16(ANSWER[1])])
        await vendor.send(serverContent={"turnComplete": True})
        await vendor.send(sessionResumptionUpdate={"newHandle": "handle-1", "resumable": True})

    vendor = StandInGemini(answer_and_go_away, ANSWER)

    tape = call(workspace, vendor, QUESTION, QUESTION)

    assert [setup.session_resumption.handle for setup in vendor.setups] == [None, "handle-1"]
    assert (tape.ended.by, len(tape.of(AgentSaid))) == ("caller", 2)


async def drop(vendor):
    vendor.socket.transport.abort()


@pytest.mark.parametrize(
    ("kind", "fault", "reason"),
    [
        (StandInOpenAI, drop, "connection was lost"),
        (StandInGemini, drop, "closed the connection"),
        (StandInOpenAI, lambda vendor: vendor.error("session_expired", "Your session hit 60 minutes."), "60 minutes"),
        (
            StandInOpenAI,
            lambda vendor: vendor.done("r", "failed", status_details={"error": {"code": "insufficient_quota"}}),
            "insufficient_quota",
        ),
        (
            StandInGemini,
            lambda vendor: vendor.socket.close(1011, f"Quota exceeded for {API_KEY}"),
            "Quota exceeded for [key]",
        ),
    ],
)
def test_a_fault_mid_call_ends_it_with_the_reason_and_keeps_the_rest(workspace, kind, fault, reason):
    tape = call(workspace, kind(ANSWER, fault), QUESTION, QUESTION)

    assert tape.ended.by == "fault"
    assert reason in tape.ended.reason
    assert [said.text for said in tape.of(AgentSaid)] == [ANSWER[0]]


@pytest.mark.parametrize(
    ("kind", "options", "reason"),
    [
        (StandInOpenAI, {"key": "sk-wrong"}, "refused the API key"),
        (StandInGemini, {"key": "sk-wrong"}, "API key not valid"),
        (StandInOpenAI, {"voice": "nobody"}, "Invalid value for voice"),
    ],
)
def test_a_refused_session_fails_the_call_before_any_audio(workspace, kind, options, reason):
    tape = call(workspace, kind(), QUESTION, **options)

    assert (tape.ended.by, tape.frames) == ("fault", [])
    assert reason in tape.ended.reason


@both
def test_a_caller_who_speaks_up_during_the_goodbye_is_not_hung_up_on(workspace, kind):
    vendor = kind(("hang_up", {}), TEN_WORDS, ANSWER)

    tape = call(workspace, vendor, QUESTION, step("cut_in", "Wait, there is one more thing that I need to ask.", 1500))

    assert (tape.ended.by, tape.of(AgentSaid)[-1].text) == ("caller", ANSWER[0])


def test_gemini_words_that_trail_their_turn_join_it_and_open_no_other(workspace):
    async def answer_out_of_order(vendor):
        await vendor.speak("By the", [to_pcm16(tone(2))])
        await vendor.send(serverContent={"turnComplete": True})
        await vendor.send(serverContent={"outputTranscription": {"text": " station."}})

    steps = QUESTION, step("stay_silent", after_ms=60_000)
    tape = call(workspace, StandInGemini(answer_out_of_order), *steps, idle_hangup_s=5)

    assert (tape.ended.by, [said.text for said in tape.of(AgentSaid)]) == ("idle_timer", ["By the station."])


def test_openai_is_asked_again_for_a_response_that_it_refused_while_busy(workspace):
    async def busy(vendor):
        await vendor.error("conversation_already_has_active_response", "Busy.")
        await vendor.done("earlier")

    tape = call(workspace, StandInOpenAI(busy, ANSWER), step("press", "1"))

    assert [said.text for said in tape.of(AgentSaid)] == [ANSWER[0]]


@both
@pytest.mark.parametrize(("key", "ok"), [(API_KEY, True), ("sk-wrong", False)])
def test_the_doctor_tries_each_model_server_and_vendor(workspace, kind, key, ok):
    vendor = kind(("search_knowledge", {"query": "hours"}), ANSWER)

    def examine(url):
        VendorAccount.objects.create(workspace=workspace, vendor=engine_of(vendor), api_key=key, address=url)
        return list(check_workspace(workspace))

    async def with_vendor():
        async with vendor.serving() as url:
            return await asyncio.to_thread(examine, url)

    assert [checkup.ok for checkup in asyncio.run(with_vendor())] == [True] * 5 + [ok]


def fails(code):
    return lambda vendor: vendor.done(
        f"failed_{next(vendor.numbers)}", "failed", status_details={"error": {"code": code}}
    )


@pytest.mark.parametrize(("failures", "said"), [(2, [ANSWER[0]]), (4, [])])
def test_a_failed_openai_response_is_asked_for_again_three_times(workspace, failures, said):
    vendor = StandInOpenAI(*[fails("rate_limit_exceeded")] * failures, ANSWER)

    tape = call(workspace, vendor, QUESTION)

    assert [each.text for each in tape.of(AgentSaid)] == said
    assert len(tape.of(Notice)) == min(failures, 3)
    assert (tape.ended.by == "fault") == (not said)


def test_openais_failed_transcription_and_cached_tokens_are_on_the_record(workspace):
    vendor = StandInOpenAI(ANSWER)
    vendor.transcribes, vendor.cached = False, {"text_tokens": 64, "audio_tokens": 16}

    tape = call(workspace, vendor, QUESTION)

    [notice], [usage] = tape.of(Notice), tape.of(Usage)
    assert "were not transcribed. Rate limit reached." in notice.text
    assert (usage.cached_text_tokens, usage.cached_audio_tokens) == (64, 16)


def test_a_vendor_that_sets_up_a_session_but_cannot_answer_fails_its_test(workspace):
    async def examine():
        async with StandInOpenAI(fails("insufficient_quota")).serving() as url:
            names = USUAL_NAMES["openai_realtime"]
            account = VendorAccount(
                workspace=workspace, vendor="openai_realtime", api_key=API_KEY, address=url, **names
            )
            return await asyncio.to_thread(try_vendor, account)

    result = asyncio.run(examine())

    assert (result.ok, "insufficient_quota" in result.message) == (False, True)
