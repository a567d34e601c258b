import io

import av
import numpy as np
import openai
import pytest
import soundfile

from voicelab.audio.decoding import decode_clip
from voicelab.audio.pcm import RATE_HZ
from voicelab.modelserver import audio
from voicelab.modelserver.catalog import DEFAULT_MODELS
from voicelab.modelserver.transcription import Transcriber

QUESTION = "What time do you open in the morning?"
RATE = RATE_HZ


def speak(client, text=QUESTION, **options):
    options = {"model": "piper", "voice": "ljspeech", "response_format": "wav"} | options
    return client.audio.speech.create(input=text, **options).content


def transcribe(client, file, **options):
    return client.audio.transcriptions.create(file=file, **{"model": DEFAULT_MODELS["transcription"]} | options)


def wav(samples, rate=RATE):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format="WAV")
    return file.getvalue()


def times_heard(text):
    return text.count("do you open in the morning")


@pytest.fixture(scope="module")
def question(client):
    return decode_clip(speak(client)).audio


@pytest.mark.parametrize("response_format", ["mp3", "opus", "aac", "flac", "wav"])
def test_speech_in_each_format_is_heard_back(client, response_format):
    assert times_heard(transcribe(client, speak(client, response_format=response_format)).text) == 1


def test_raw_speech_is_24_khz(client, question):
    samples = np.frombuffer(speak(client, response_format="pcm"), "<i2")

    assert times_heard(transcribe(client, wav(samples, 24_000)).text) == 1
    assert len(samples) / 24_000 == pytest.approx(len(question) / RATE, abs=0.01)


@pytest.mark.parametrize(("container", "codec"), [("webm", "libopus"), ("mp4", "aac")])
def test_what_browsers_record_is_transcribed(client, question, container, codec):
    recording = audio.encode(question, RATE, audio.Format("", container, codec, 48_000))

    assert times_heard(transcribe(client, recording, response_format="text")) == 1


def test_speech_starts_and_ends_without_silence(question):
    audible = np.flatnonzero(np.abs(question) > 0.005) / RATE

    assert audible[0] < 0.03
    assert len(question) / RATE - audible[-1] < 0.08


def test_the_same_text_gives_the_same_audio(client):
    assert speak(client) == speak(client)


def test_speed_changes_the_length(client):
    slow, fast = (len(speak(client, speed=speed)) for speed in (0.5, 2))

    assert slow > 2 * fast


def test_a_sentence_too_long_for_one_step_is_spoken_to_its_end(client):
    sentence = "We bake white bread and brown bread and cakes and pies and rolls, " * 3 + "and we close on Sunday."

    assert transcribe(client, speak(client, sentence)).text.endswith("on Sunday.")


def test_the_caller_has_a_lower_voice(client, question):
    def share_below_150_hz(samples):
        power = np.abs(np.fft.rfft(samples)) ** 2
        return power[np.fft.rfftfreq(len(samples), 1 / RATE) < 150].sum() / power.sum()

    assert share_below_150_hz(decode_clip(speak(client, voice="john")).audio) > 3 * share_below_150_hz(question)


@pytest.mark.parametrize("text", ["...", " ", "\x00"])
def test_text_with_nothing_to_say_gives_a_moment_of_silence(client, text):
    samples, _ = soundfile.read(io.BytesIO(speak(client, text)))

    assert samples.size
    assert not samples.any()


@pytest.mark.parametrize(
    ("options", "named"),
    [({"voice": "alloy"}, "ljspeech, john"), ({"speed": 9}, "speed"), ({"text": "a" * 4097}, "at most 4096")],
)
def test_bad_speech_requests_name_the_cause(client, options, named):
    with pytest.raises(openai.BadRequestError, match=named):
        speak(client, **options)


@pytest.mark.parametrize("level", [0, 0.05])
def test_silence_and_hiss_give_no_words(client, level):
    assert transcribe(client, wav(level * np.random.default_rng(0).standard_normal(2 * RATE))).text == ""


def test_an_empty_recording_gives_no_words(client):
    assert transcribe(client, wav(np.zeros(0))).text == ""


def test_long_audio_is_transcribed_to_its_end(client, question):
    recording = np.concatenate([question, np.zeros(40 * RATE), question])

    result = transcribe(client, wav(recording), response_format="verbose_json")

    assert [times_heard(segment.text) for segment in result.segments] == [1, 1]
    assert result.segments[1].start == pytest.approx(40 + len(question) / RATE, abs=0.5)
    assert result.duration == pytest.approx(len(recording) / RATE)


def test_speech_across_the_edge_of_a_window_is_heard_once(client, question):
    recording = np.concatenate([np.zeros(29 * RATE), question, np.zeros(RATE)])

    assert transcribe(client, wav(recording)).text == QUESTION


@pytest.mark.parametrize("said", ["Okay.", "What is your phone number?"])
def test_a_short_clip_is_neither_repeated_nor_dropped(client, said):
    assert transcribe(client, speak(client, said, voice="john")).text == said


def test_the_multilingual_model_names_the_language_and_says_it_once(client, question):
    result = transcribe(client, wav(question), model="whisper-tiny", response_format="verbose_json")

    assert (result.language, times_heard(result.text)) == ("en", 1)


@pytest.mark.parametrize(
    ("model", "language", "named"), [("whisper-tiny.en", "es", "English only"), ("whisper-tiny", "xx", "no language")]
)
def test_a_language_that_the_model_lacks_is_refused(client, question, model, language, named):
    with pytest.raises(openai.BadRequestError, match=named):
        transcribe(client, wav(question), model=model, language=language)


def test_a_regional_language_tag_and_a_prompt_are_accepted(client, question):
    assert times_heard(transcribe(client, wav(question), language="en-GB", prompt="A bakery's phone.").text) == 1


@pytest.mark.parametrize("content", [b"", b"not audio", b"RIFF\x00\x00\x00\x00WAVEfmt "])
def test_a_file_that_is_not_audio_is_refused(client, content):
    with pytest.raises(openai.BadRequestError, match="not audio"):
        transcribe(client, content)


def test_a_playlist_is_not_followed(client, question, tmp_path, monkeypatch):
    (tmp_path / "other.wav").write_bytes(wav(question))
    monkeypatch.chdir(tmp_path)
    playlist = b"ffconcat version 1.0\nfile other.wav\n"
    with av.open(io.BytesIO(playlist)) as unguarded:
        assert next(unguarded.decode(audio=0)).samples

    with pytest.raises(openai.BadRequestError, match="not audio"):
        transcribe(client, playlist)


def test_audio_past_the_limit_is_refused(client):
    file = io.BytesIO()
    soundfile.write(file, np.zeros(31 * 60 * 4000, np.int16), 4000, format="FLAC")

    with pytest.raises(openai.APIStatusError, match="longer than 30 minutes") as refusal:
        transcribe(client, file.getvalue())
    assert refusal.value.status_code == 413


def test_clips_are_transcribed_in_process_in_their_order(question):
    silence = np.zeros(RATE, np.float32)

    texts = Transcriber(bulk=True).transcribe_clips([question, silence, silence[:0], question])

    assert [times_heard(text) for text in texts] == [1, 0, 0, 1]
    assert texts[1:3] == ["", ""]
