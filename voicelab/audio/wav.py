import io
import wave

from voicelab.audio.pcm import RATE_HZ, Audio, to_pcm16


def to_wav(audio: Audio) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, RATE_HZ, len(audio), "NONE", ""))
        wav.writeframes(to_pcm16(audio))
    return file.getvalue()
