"""A Vapi stand-in that takes turns as its call's speaking plans say. It goes by loudness, and understands nothing."""

from itertools import cycle

from calls.engines.turn_taking import Move, TurnRules, TurnTaker
from tests.support.hosted.base import MODEL_MS
from tests.support.hosted.vapi import VapiEnd
from voicelab.audio.pcm import level_db, seconds, silence

SPEECH_DB = -45
SECONDS_A_WORD = 0.4


class TalkingVapi(VapiEnd):
    usual = 3.0

    def __init__(self, greeting, replies):
        super().__init__()
        self._greeting, self._replies = greeting, replies

    def create_call(self, body, query):
        created = super().create_call(body, query)
        window_s, _, rest = self.call_settings
        stopping = {"numWords": 0, "voiceSeconds": 0.2} | rest.get("stopSpeakingPlan", {})
        threshold_s = SECONDS_A_WORD * stopping["numWords"] or stopping["voiceSeconds"]
        wait_ms = max(1000 * window_s + MODEL_MS, 1000 * rest["startSpeakingPlan"]["waitSeconds"])
        self._turns = TurnTaker(TurnRules(wait_ms, 1000 * threshold_s))
        self._now_s, self._unsaid, self._next = 0.0, self._greeting, cycle(self._replies)
        self._is_murmur = False
        self.test_call.lines, self.test_call.wait_ms = [], wait_ms
        return created

    def reply_to(self, audio):
        self._now_s += seconds(audio)
        is_talking = len(self._unsaid) > 0
        for decision in self._turns.hear(self._now_s, speaking=level_db(audio) > SPEECH_DB, voice_speaking=is_talking):
            if decision.move is Move.BEGAN or (not is_talking and decision.move is Move.RESUMED):
                self._is_murmur = is_talking
            elif decision.move is Move.INTERRUPTED:
                self._is_murmur, self._unsaid = False, silence(0)
            elif decision.move is Move.FINISHED and not self._is_murmur:
                self._unsaid = next(self._next)
                self.test_call.lines += [
                    (True, decision.turn_start_s, decision.speech_end_s, "A question."),
                    (False, self._now_s, self._now_s + seconds(self._unsaid), "An answer."),
                ]
        said, self._unsaid = self._unsaid[: len(audio)], self._unsaid[len(audio) :]
        reply = silence(len(audio))
        reply[: len(said)] = said
        return reply
