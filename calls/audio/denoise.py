"""Streaming suppression of steady noise, by WebRTC. It delays audio by up to 20 ms."""

import numpy as np
from livekit import rtc

from calls.audio.echo import STEP_SAMPLES, webrtc_frame
from voicelab.audio.pcm import Audio, from_pcm16, silence


class Denoiser:
    def __init__(self) -> None:
        self._webrtc = rtc.AudioProcessingModule(noise_suppression=True)
        self._unread = silence(0)

    def clean(self, audio: Audio) -> Audio:
        self._unread, steps = np.concatenate([self._unread, audio]), [silence(0)]
        while len(self._unread) >= STEP_SAMPLES:
            frame, self._unread = webrtc_frame(self._unread), self._unread[STEP_SAMPLES:]
            self._webrtc.process_stream(frame)
            steps.append(from_pcm16(bytes(frame.data)))
        return np.concatenate(steps)
