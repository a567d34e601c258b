"""The cascade on real models. Every engine control has a test here that observes it."""

import numpy as np
import pytest
import soundfile

from calls.record.events import AgentSaid, CallerSaid, LanguageChanged, ReplyKind, ReplyTimed, TalkedOver, Usage
from calls.scenarios.script import LineCondition
from rerank.knowledge.writing import add_fact
from reviews.analysis.assess import assess
from reviews.ingest.sources import reply_starts_s
from reviews.listening import arrange, hear
from tests.support.lockstep import LONG_GREETING, hears, lockstep_call, say, spoken, step
from voicelab.audio.pcm import gain, level_db
from voicelab.directory.models import Contact

pytestmark = pytest.mark.usefixtures("model_server", "transactional_db")

QUESTION = say("What time do you open on Saturday?")
CUT_IN = step(
    "cut_in", "Sorry to stop you there but could you tell me where the shop is and when it opens today?", 1300
)
SILENT = step("stay_silent")


def replies(tape):
    return [event for event in tape.of(ReplyTimed) if event.kind == ReplyKind.REPLY]


@pytest.mark.parametrize("end_silence_ms", [300, 2500])
def test_the_wait_is_the_silence_window_and_agrees_with_the_recording(workspace, end_silence_ms):
    tape = lockstep_call(workspace, QUESTION, end_silence_ms=end_silence_ms, greeting="")

    [reply] = replies(tape)
    caller_end_s, reply_start_s = tape.sounds_s("caller", 1)[0][1], tape.sounds_s("voice", 1)[0][0]
    assert reply_start_s - caller_end_s == pytest.approx(end_silence_ms / 1000, abs=0.09)
    assert reply.at_s - reply.caller_end_s == pytest.approx(reply_start_s - caller_end_s, abs=0.09)
    assert reply.stages_ms["end_silence"] == pytest.approx(end_silence_ms, abs=30)
    assert tape.sounds_s("caller", 1)[0][0] == pytest.approx(3, abs=0.1), "no greeting came, so the caller began"


def test_a_turn_is_heard_answered_from_knowledge_and_kept_in_history(workspace):
    add_fact(workspace, "We take credit cards and cash.")
    add_fact(workspace, "On Saturday the shop opens at nine.")

    tape = lockstep_call(workspace, QUESTION, say("Thank you very much."), greeting="Hello there.")

    assert "saturday" in tape.of(CallerSaid)[0].text.lower()
    answered = [
        turn for turn in tape.assistant.turns if turn.request_id.hex == replies(tape)[0].request_id.replace("-", "")
    ]
    assert answered[0].retrieval.facts == ("On Saturday the shop opens at nine.",)
    assert [message["content"] for message in tape.assistant.asked[-1]["history"]] == [
        "Hello there.",
        tape.of(CallerSaid)[0].text,
        tape.of(AgentSaid)[1].text,
    ]
    assert not any(reply.cold for reply in replies(tape)), "the instructions were read while ringing"
    assert len(tape.sounds_s("voice", 0.3)) == len(tape.of(AgentSaid)), "no gap over 300 ms inside a reply"


def test_a_reply_prepared_in_a_pause_is_discarded_when_the_caller_goes_on(workspace):
    tape = lockstep_call(
        workspace, say("Could you tell me"), step("go_on", "where the shop is?", 400), end_silence_ms=800
    )

    [said] = tape.of(CallerSaid)
    assert "tell me" in said.text.lower()
    assert "shop" in said.text.lower()
    assert len(tape.assistant.asked) > len(replies(tape)) == 1
    assert all(asked["held"] for asked in tape.assistant.asked)


def test_guesses_made_mid_sentence_fill_the_prefix_cache_and_are_never_heard(workspace):
    add_fact(workspace, "A puncture repair costs twelve dollars, and takes about twenty minutes while you wait.")
    question = say("How much does a puncture repair cost these days, please?")

    tape = lockstep_call(workspace, question, greeting="", guesses=True, prepare=hears(question.text))

    assert len(tape.assistant.turns) > len(tape.of(AgentSaid)) == 1
    assert tape.assistant.turns[-1].provider.cached_share > 0.95


def test_without_early_start_the_model_is_asked_only_once_the_turn_is_over(workspace):
    tape = lockstep_call(
        workspace,
        say("Could you tell me"),
        step("go_on", "where the shop is?", 400),
        end_silence_ms=800,
        early_start=False,
    )

    assert [asked["held"] for asked in tape.assistant.asked] == [False]
    assert len(tape.assistant.clips) == 1


@pytest.mark.parametrize(("clause_chunking", "first_piece"), [(True, "Welcome to the bike"), (False, LONG_GREETING)])
def test_clause_chunking_sets_the_first_piece_to_speak(workspace, clause_chunking, first_piece):
    tape = lockstep_call(workspace, SILENT, greeting=LONG_GREETING, clause_chunking=clause_chunking)

    assert tape.assistant.spoken[0][0] == first_piece


@pytest.mark.parametrize("interrupt_min_ms", [600, 3000])
def test_barge_in_stops_the_voice_on_time_and_keeps_only_what_was_heard(workspace, interrupt_min_ms):
    tape = lockstep_call(workspace, CUT_IN, greeting=LONG_GREETING, interrupt_min_ms=interrupt_min_ms)

    overlap, greeting = tape.of(TalkedOver)[0], tape.of(AgentSaid)[0]
    assert overlap.talk_over_s == pytest.approx(interrupt_min_ms / 1000, abs=0.25)
    assert overlap.stop_s is not None
    assert tape.sounds_s("voice", 0.4)[0][1] <= greeting.end_s + 0.001, "queued audio was dropped"
    assert greeting.cut_off
    assert LONG_GREETING.startswith(greeting.text)
    assert 0 < len(greeting.text) < len(LONG_GREETING) * 0.75
    assert tape.assistant.asked[-1]["history"] == [{"role": "assistant", "content": greeting.text}]


def test_with_interruptions_off_the_voice_finishes_and_then_answers(workspace):
    tape = lockstep_call(workspace, CUT_IN, greeting=LONG_GREETING, interruptions_enabled=False)

    greeting, answer = tape.of(AgentSaid)
    assert (greeting.text, greeting.cut_off) == (LONG_GREETING, False)
    assert tape.of(TalkedOver)[0].stop_s is None
    assert answer.at_s > greeting.end_s + 0.4


def test_the_voice_talks_through_a_backchannel_and_does_not_answer_it(workspace):
    tape = lockstep_call(workspace, step("backchannel", "Yeah.", 1000), greeting=LONG_GREETING)

    assert [(said.text, said.cut_off) for said in tape.of(AgentSaid)] == [(LONG_GREETING, False)]
    assert [overlap.stop_s for overlap in tape.of(TalkedOver)] == [None]


def test_a_yes_on_the_last_word_of_a_question_answers_it(workspace):
    question = "Shall I book you in for Tuesday at ten?"
    end_ms = round(1000 * lockstep_call(workspace, SILENT, greeting=question).of(AgentSaid)[0].end_s)

    tape = lockstep_call(workspace, step("cut_in", "Yes.", end_ms - 600), greeting=question, prepare=hears("Yes."))

    assert len(tape.of(TalkedOver)) == len(replies(tape)) == 1


def test_a_voice_stopped_by_a_backchannel_picks_up_where_it_stopped_and_the_review_sees_it(workspace, tmp_path):
    tape = lockstep_call(
        workspace, step("cut_in", "Okay.", 1000), greeting=LONG_GREETING, interrupt_min_ms=50, prepare=hears("Okay.")
    )

    stopped, resumed = tape.of(AgentSaid)
    assert stopped.cut_off
    assert f"{stopped.text} {resumed.text}" == LONG_GREETING
    soundfile.write(tmp_path / "call.wav", np.column_stack([tape.track("caller"), tape.track("voice")]), 16_000)
    timeline = arrange(hear(tmp_path / "call.wav"), reply_starts_s=reply_starts_s(tape.events))
    assert [finding.code for finding in assess(timeline, tape.snapshot, tape.events).findings] == ["false_stop"]


@pytest.mark.parametrize(
    ("words", "stops"), [("Wait please.", False), ("Wait please I have another question for you.", True)]
)
def test_the_word_threshold_counts_transcribed_words(workspace, words, stops):
    tape = lockstep_call(
        workspace, step("cut_in", words, 1000), greeting=LONG_GREETING, interrupt_min_ms=100, interrupt_min_words=5
    )

    assert tape.of(AgentSaid)[0].cut_off is stops


@pytest.mark.parametrize(("sensitivity", "stops"), [(0.9, True), (0.0, False)])
def test_sensitivity_decides_whether_faint_speech_stops_the_voice(workspace, sensitivity, stops):
    [speech] = spoken(workspace, CUT_IN)

    tape = lockstep_call(
        workspace,
        CUT_IN,
        audio=[speech * gain(-22)],
        greeting=LONG_GREETING,
        interrupt_sensitivity=sensitivity,
        max_call_s=10,
    )

    assert tape.of(AgentSaid)[0].cut_off is stops


def test_noise_cancellation_cleans_what_the_transcriber_hears(workspace):
    def noise_db(noise_cancellation):
        tape = lockstep_call(
            workspace,
            QUESTION,
            condition=LineCondition(noise_snr_db=15),
            greeting="",
            noise_cancellation=noise_cancellation,
        )
        assert "open" in tape.of(CallerSaid)[0].text.lower()
        return level_db(tape.assistant.clips[-1][0][:1600])

    assert noise_db(True) < noise_db(False) - 8


def test_voice_and_speed_change_the_sound(workspace):
    def greeting(**settings):
        tape = lockstep_call(workspace, SILENT, greeting="Welcome to the bike shop on Harbour Road.", **settings)
        spectrum = np.abs(np.fft.rfft(tape.track("voice"), 160_000)) ** 2
        return tape.of(AgentSaid)[0].end_s, spectrum[700:1500].sum() / spectrum.sum()

    (usual_s, usual_bass), (quick_s, _), (_, john_bass) = greeting(), greeting(speed=1.5), greeting(voice="john")

    assert quick_s < usual_s * 0.9
    assert john_bass > 3 * usual_bass, "a man's voice has its pitch between 70 and 150 Hz"


def test_reply_length_and_temperature_reach_the_model(workspace):
    def reply(**settings):
        story = say("Tell me a long story about a dragon.")
        tape = lockstep_call(workspace, story, greeting="", prepare=hears(story.text), **settings)
        return tape.of(AgentSaid)[0].text, tape.of(Usage)[0].output_text_tokens

    # First, so that the other two start from the same cached prompt: rounding differs, and can tip a close choice.
    wild, _ = reply(temperature=2)
    (short, short_tokens), (longer, longer_tokens) = reply(temperature=0, max_reply_tokens=8), reply(temperature=0)

    assert short_tokens == 8 < longer_tokens <= 16
    assert longer.startswith(short)
    assert wild != longer


def test_a_model_that_the_server_lacks_fails_the_call_by_name(workspace):
    with pytest.raises(AssertionError, match="no-such-model"):
        lockstep_call(workspace, QUESTION, model="no-such-model")


def test_the_idle_timer_hangs_up_only_when_nobody_speaks(workspace):
    tape = lockstep_call(workspace, step("stay_silent", after_ms=60_000), greeting=LONG_GREETING, idle_hangup_s=5)

    assert tape.ended.by == "idle_timer"
    assert tape.ended.at_s == pytest.approx(tape.of(AgentSaid)[0].end_s + 5, abs=0.1)


def test_the_length_timer_hangs_up_mid_reply_and_keeps_what_was_heard(workspace):
    tape = lockstep_call(workspace, SILENT, greeting=f"{LONG_GREETING} {LONG_GREETING}", max_call_s=10)

    assert (tape.ended.by, tape.ended.at_s) == ("length_timer", 10)
    assert tape.of(AgentSaid)[0].end_s == 10


def test_keys_are_gathered_into_one_turn(workspace):
    tape = lockstep_call(workspace, step("press", "42#"), greeting="Hello.")

    assert [asked["text"] for asked in tape.assistant.asked] == ["Keys pressed: 42#"]
    assert len(replies(tape)) == 1


def test_ending_turns_by_their_words_answers_a_question_early(workspace):
    tape = lockstep_call(
        workspace, QUESTION, early_end_of_turn=True, end_silence_ms=900, prepare=hears("Where is the shop?")
    )

    assert replies(tape)[-1].stages_ms["end_silence"] < 200


def test_the_call_follows_the_language_plan_and_says_when_it_has_no_voice(workspace):
    tape = lockstep_call(workspace, QUESTION, prepare=hears("கடை எப்போது திறக்கும் என்று சொல்ல முடியுமா", "ta"))

    assert [(event.language, event.has_voice) for event in tape.of(LanguageChanged)] == [("ta", False)]
    assert tape.assistant.asked[-1]["language"] == "ta"


def test_a_remembered_language_outlasts_one_turn_however_often_that_turn_was_tried(workspace):
    contact = Contact.objects.create(workspace=workspace, number="+12025550142", language="en")
    steps = say("Could you tell me"), step("go_on", "where the shop is?", 400)

    tape = lockstep_call(
        workspace, *steps, contact=contact, end_silence_ms=800, prepare=hears("où est le magasin de vélos ici", "fr")
    )

    assert len(tape.assistant.asked) > 1
    assert tape.of(LanguageChanged) == []


def test_a_pinned_language_goes_to_the_transcriber_and_never_moves(workspace):
    tape = lockstep_call(workspace, QUESTION, language="en", prepare=hears("où est le magasin de vélos ici", "fr"))

    assert {clip[1] for clip in tape.assistant.clips} == {"en"}
    assert tape.of(LanguageChanged) == []
