import socket
import subprocess
import sys

import av
import numpy as np
import pytest

from reviews.listening import UnreadableAudio, listen, listen_to_many, waveform_peaks, write_playable_copy
from tests.reviews.audio import CALLER, VOICE, write_audio
from voicelab.audio.limits import MAX_DURATION_S, MAX_FILE_BYTES

FORMATS = [
    ("wav", "pcm_s16le", 16_000),
    ("wav", "pcm_s24le", 44_100),
    ("wav", "pcm_f32le", 48_000),
    ("wav", "pcm_mulaw", 8000),
    ("wav", "pcm_alaw", 8000),
    ("mp3", "mp3", 44_100),
    ("ogg", "libopus", 48_000),
    ("flac", "flac", 22_050),
    ("m4a", "aac", 32_000),
    ("webm", "libopus", 48_000),
]


@pytest.fixture
def exchange(call):
    call.exchange(0.5, wait_s=0.8)
    return call


def only_wait_s(timeline):
    (reply,) = timeline.replies
    return reply.wait_s


@pytest.mark.parametrize(("suffix", "codec", "rate"), FORMATS)
def test_every_format_gives_the_wait_and_is_refused_when_truncated(exchange, tmp_path, suffix, codec, rate):
    path = exchange.save(tmp_path / f"call.{suffix}", codec=codec, rate=rate)
    assert only_wait_s(listen(path)) == pytest.approx(0.8, abs=0.05)

    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UnreadableAudio, match=rf"^call\.{suffix}: .*truncated"):
        listen(path)


@pytest.mark.parametrize("length", [b"\xff\xff\xff\xff", b"\0\0\0\0"])
def test_a_streamed_wav_with_no_length_in_its_header_is_whole(exchange, tmp_path, length):
    path = exchange.save(tmp_path / "call.wav")
    content = bytearray(path.read_bytes())
    data_at = content.index(b"data") + 4
    content[4:8] = content[data_at : data_at + 4] = length
    path.write_bytes(content)

    assert only_wait_s(listen(path)) == pytest.approx(0.8, abs=0.005)


@pytest.mark.parametrize("stated_bytes", [64_000, 3 * 64_000])
def test_a_wav_that_is_longer_than_its_header_says_is_read_whole(exchange, tmp_path, stated_bytes):
    path = exchange.save(tmp_path / "call.wav")
    whole, content = listen(path), bytearray(path.read_bytes())
    data_at = content.index(b"data") + 4
    content[4:8] = (stated_bytes + data_at - 4).to_bytes(4, "little")
    content[data_at : data_at + 4] = stated_bytes.to_bytes(4, "little")
    path.write_bytes(content)

    assert listen(path) == whole


def test_what_follows_a_wavs_audio_is_not_heard_as_audio(exchange, tmp_path):
    path = exchange.save(tmp_path / "call.wav")
    whole, content = listen(path), path.read_bytes()

    path.write_bytes(content + b"id3 " + (64_000).to_bytes(4, "little") + bytes(range(250)) * 256)
    assert listen(path) == whole

    path.write_bytes(content * 2)
    with pytest.raises(UnreadableAudio, match="several WAV files joined"):
        listen(path)


def test_joined_mp3s_are_one_recording(exchange, tmp_path):
    parts = [exchange.save(tmp_path / f"{rate}.mp3", codec="mp3", rate=rate) for rate in (44_100, 22_050)]
    (tmp_path / "joined.mp3").write_bytes(b"".join(part.read_bytes() for part in parts))

    assert [reply.wait_s for reply in listen(tmp_path / "joined.mp3").replies] == pytest.approx([0.8, 0.8], abs=0.05)


@pytest.mark.parametrize(("suffix", "codec"), [("mp3", "mp3"), ("m4a", "aac"), ("flac", "flac")])
def test_one_bad_frame_is_reported_and_moves_nothing_and_many_are_refused(exchange, tmp_path, suffix, codec):
    path = exchange.save(tmp_path / f"call.{suffix}", codec=codec, rate=44_100)
    (whole,), content = listen(path).replies, bytearray(path.read_bytes())
    with av.open(str(path)) as container:
        frames = [(p.pts * p.time_base, p.pos + 4, p.size - 4) for p in container.demux() if p.size]

    def spoil(chosen):
        for _, at, size in chosen:
            content[at : at + size] = b"\xfe" * size
        path.write_bytes(content)

    spoil([next(frame for frame in frames if frame[0] > 1)])
    timeline = listen(path)
    (reply,), (fault,) = timeline.replies, timeline.faults
    assert reply.voice.start_s == pytest.approx(whole.voice.start_s, abs=0.01)
    assert (fault.kind, *fault.spoiled_s) == ("damaged", pytest.approx((1.05, 1.1), abs=0.12))

    spoil([frame for frame in frames if 1 < frame[0] < 3])
    with pytest.raises(UnreadableAudio, match="damaged"):
        listen(path)


def test_a_mono_stream_for_each_side_is_read_as_two_channels(exchange, tmp_path):
    with av.open(str(tmp_path / "call.m4a"), "w") as container:
        streams = [container.add_stream("aac", rate=16_000, layout="mono") for _ in (CALLER, VOICE)]
        for stream, track in zip(streams, exchange.tracks.T, strict=True):
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(track[None]), format="fltp", layout="mono")
            frame.rate, frame.pts = 16_000, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])

    timeline = listen(tmp_path / "call.m4a")

    assert (only_wait_s(timeline), timeline.faults) == (pytest.approx(0.8, abs=0.05), ())


def test_silence_that_an_opus_recorder_left_out_still_counts(exchange, tmp_path):
    whole, gapped = exchange.save(tmp_path / "whole.webm", codec="libopus", rate=48_000), tmp_path / "gapped.webm"
    quiet_s = listen(whole).caller[0].end_s + 0.2
    with av.open(str(whole)) as source, av.open(str(gapped), "w") as target:
        stream = target.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux():
            if packet.size and not quiet_s < packet.pts * packet.time_base < quiet_s + 0.4:
                packet.stream = stream
                target.mux(packet)

    assert only_wait_s(listen(gapped)) == pytest.approx(0.8, abs=0.05)


def test_a_pair_may_differ_in_format_rate_and_length(exchange, tmp_path):
    caller = write_audio(tmp_path / "caller.wav", exchange.tracks[:-30_000, [CALLER]], rate=8000, codec="pcm_mulaw")
    voice = write_audio(tmp_path / "voice.flac", exchange.tracks[:, [VOICE]], rate=44_100, codec="flac")

    assert only_wait_s(listen((caller, voice))) == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"Dear all,\n" * 500, "not audio"), (b"RIFF\x04\0\0\0WAVE", "not audio")]
)
def test_what_is_not_audio_is_refused_by_name(tmp_path, content, cause):
    (tmp_path / "notes.mp3").write_bytes(content)

    with pytest.raises(UnreadableAudio, match=rf"^notes\.mp3: .*{cause}"):
        listen(tmp_path / "notes.mp3")


def test_a_folder_a_missing_file_and_a_third_channel_are_refused(tmp_path):
    surround = write_audio(tmp_path / "three.wav", np.zeros((16_000, 3)))
    errors = list(listen_to_many([tmp_path, tmp_path / "gone.wav", surround]))

    for error, cause in zip(errors, ["not a file", "No such file", "3 channels"], strict=True):
        assert cause in str(error)


@pytest.mark.parametrize(("size", "cause"), [(MAX_FILE_BYTES + 1, "2 GB"), (8000 * (MAX_DURATION_S + 60), "4 hours")])
def test_a_file_over_a_limit_is_refused(tmp_path, size, cause):
    path = write_audio(tmp_path / "long.wav", np.zeros((16_000, 1)), rate=8000, codec="pcm_mulaw")
    data_at = path.read_bytes().index(b"data") + 4
    with path.open("r+b") as file:
        file.seek(data_at)
        file.write((size - data_at - 4).to_bytes(4, "little"))
        file.truncate(size)

    with pytest.raises(UnreadableAudio, match=cause):
        listen(path)


def test_a_playlist_is_not_followed(exchange, tmp_path):
    exchange.save(tmp_path / "other.wav")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.mp3"
        (tmp_path / "list.m3u8").write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\n{address}\n#EXT-X-ENDLIST\n"
        )
        (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
        results = list(listen_to_many([tmp_path / "list.m3u8", tmp_path / "list.wav", address]))
        server.setblocking(False)

        with pytest.raises(BlockingIOError):
            server.accept()
    assert [type(result) for result in results] == [UnreadableAudio] * 3


def test_a_batch_keeps_its_order_and_goes_on_past_a_bad_file(exchange, tmp_path):
    good = exchange.save(tmp_path / "good.wav")
    exchange.exchange(8, wait_s=0.5)
    longer = exchange.save(tmp_path / "longer.wav")
    first, error, last = listen_to_many([longer, tmp_path / "gone.wav", good])

    assert (first, last) == (listen(longer), listen(good))
    assert isinstance(error, UnreadableAudio)


def test_the_playable_copy_and_the_peaks_put_the_caller_first(exchange, tmp_path):
    path = write_audio(tmp_path / "swapped.wav", exchange.tracks[:, [VOICE, CALLER]])
    write_playable_copy(path, tmp_path / "copy.mp3", caller_channel="right")
    caller, voice = waveform_peaks(path, caller_channel="right", count=50)

    assert only_wait_s(listen(tmp_path / "copy.mp3")) == pytest.approx(0.8, abs=0.05)
    assert len(caller) == len(voice) == 50
    assert max(caller) == pytest.approx(np.abs(exchange.tracks[:, CALLER]).max(), abs=0.002)
    assert max(voice[:20]) == 0


def test_importing_loads_no_decoder_and_no_model():
    script = "import sys, reviews.listening.transcribers; print({'av', 'onnxruntime', 'django'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
