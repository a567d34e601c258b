"""Writes a call down as a timeline and events, so that the rules can be tested without audio."""

from dataclasses import replace

from calls.record.events import AgentSaid, CallerSaid, ReplyTimed
from calls.record.snapshot import Setting, Snapshot
from reviews.analysis.assess import assess
from reviews.timeline import CutIn, DecidedBy, Overlap, OverlapKind, Reply, Speech, Timeline
from voicelab.profiles.controls import CONTROLS


def lab_snapshot(engine="cascade", **changed):
    settings = {key: Setting(value=control.default_on(engine), source="builtin") for key, control in CONTROLS.items()}
    settings |= {key: Setting(value=value, source="draft") for key, value in changed.items()}
    return Snapshot(engine=engine, settings=settings, language="en")


class Conversation:
    """Each method lays its scene after the last one. Words, stages and `logged=True` also write events."""

    def __init__(self, *, logged=False):
        self.logged = logged
        self.caller, self.voice, self.replies, self.overlaps, self.cut_ins, self.events = [], [], [], [], [], []
        self.now_s = 0.0
        self._voice_speaks(0.5, 1.5, None)

    def turn(self, wait_s=0.8, *, ask=None, answer=None, ask_s=2.0, answer_s=3.0, **timed):
        question = self._caller_speaks(self.now_s + 1, ask_s, ask)
        reply = self._voice_speaks(question.end_s + wait_s, answer_s, answer)
        self.replies.append(Reply(question, reply))
        if timed or self.logged:
            self.events.append(ReplyTimed(**{"at_s": reply.start_s, "caller_end_s": question.end_s} | timed))
        return self

    def turns(self, count, wait_s=0.8, **timed):
        for index in range(count):
            self.turn(wait_s, ask_s=1.5 + index * 0.7 % 2, answer_s=2 + index * 1.3 % 3, **timed)
        return self

    def put_off(self, answers_after_s=None):
        """A filler of one second, at once, and then the answer that long after it, or none."""
        self.turn(0.4, ask="Where is my order?", answer="One moment, please.", answer_s=1)
        if answers_after_s is not None:
            self._voice_speaks(self.now_s + answers_after_s, 2, None)
        return self

    def interruption(self, talk_over_s, words=None):
        self.turn(answer_s=1 + talk_over_s)
        voice = self.voice[-1]
        cut_in = self._caller_speaks(voice.start_s + 1, talk_over_s + 0.5, words)
        self.overlaps.append(Overlap(cut_in, voice, OverlapKind.INTERRUPTION, DecidedBy.SOUND, talk_over_s < 2))
        self.replies.append(Reply(cut_in, self._voice_speaks(cut_in.end_s + 0.8, 2, None)))
        return self

    def backchannel(self, words="yeah", *, stops, lasts_s=0.3, kind=OverlapKind.BACKCHANNEL):
        self.turn(answer_s=1.4 if stops else 5)
        voice = self.voice[-1]
        sound = Speech(voice.start_s + 1, voice.start_s + 1 + lasts_s, words)
        self.overlaps.append(Overlap(sound, voice, kind, DecidedBy.WORDS, stops))
        return self

    def cut_in(self, pause_s):
        self.turn()
        pause_start_s = self.caller[-1].start_s + 0.5
        self.cut_ins.append(CutIn(pause_start_s, pause_start_s + pause_s / 2, pause_start_s + pause_s))
        return self

    def unanswered(self, silence_s, words=None, lasts_s=2.0):
        self._caller_speaks(self.now_s + 1, lasts_s, words)
        return self.silence(silence_s - 1)

    def silence(self, seconds):
        self.now_s += seconds
        return self

    def log(self, *events):
        self.events += events
        return self

    def timeline(self, **fields):
        parts = map(tuple, (self.caller, self.voice, self.replies, self.overlaps, self.cut_ins))
        return replace(Timeline(self.now_s + 1, *parts), **fields)

    def review(self, snapshot=None):
        return assess(self.timeline(), snapshot, self.events)

    def _caller_speaks(self, at_s, lasts_s, words):
        return self._speaks(self.caller, CallerSaid, Speech(at_s, at_s + lasts_s, words))

    def _voice_speaks(self, at_s, lasts_s, words):
        return self._speaks(self.voice, AgentSaid, Speech(at_s, at_s + lasts_s, words))

    def _speaks(self, side, said, speech):
        side.append(speech)
        self.now_s = max(self.now_s, speech.end_s)
        if self.logged:
            self.events.append(said(at_s=speech.start_s, end_s=speech.end_s, text=speech.text or ""))
        return speech


def codes(report):
    return [finding.code for finding in report.findings]


def only(report, code):
    (finding,) = (finding for finding in report.findings if finding.code == code)
    return finding


def move(finding):
    return finding.change.key, finding.change.present, finding.change.to
