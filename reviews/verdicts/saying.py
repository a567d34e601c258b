"""Says, mentions and never says: exact where the agent reports its words, and cautious where they were only heard."""

from bisect import bisect
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from calls.checks.meaning import NEGATIONS, mentions, says
from calls.checks.nearness import Nearest, nearest
from calls.checks.terms import terms_of
from calls.record.events import AgentSaid
from reviews.analysis.phrases import plain, quoted, sentences
from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.report import CheckKind, CheckResult
from reviews.timeline import Speech
from reviews.verdicts.consulted import Consulted
from reviews.verdicts.parts import Part

# Closeness runs from 0 to 1. A required phrase is sought again wherever it may have been garbled.
WORTH_HEARING_AGAIN = 0.4
MOST_HEARD_AGAIN = 3
# A forbidden phrase is sought again only where it nearly stands. Two hearings further off than MISHEARD are no mistake.
SOUNDS_LIKE, GARBLED, MISHEARD = 0.8, 0.7, 0.4
# In natural logarithms. A name was said if it is as likely as the words written in its place. It was not if the
# model is sure of those, and finds it far less likely. Chosen on the tuning sets of benchmarks/verdicts.
SURE, FAR_LESS_LIKELY = -1.5, -5.0
# The last word of a turn is at times taken for a sound that is not speech.
TRAILING_SOUND_S = 1.5
QUOTED_CHARS = 240


@dataclass(frozen=True)
class Passage:
    """What the agent said between two turns of the caller's."""

    text: str
    clips: tuple[tuple[float, float], ...]
    # The agent's own record, which needs no second hearing.
    is_exact: bool = False
    heard_by: str = ""


@dataclass(frozen=True)
class Sought:
    """Whether the phrase was said. None if that cannot be told."""

    found: bool | None
    evidence: str
    passage: Passage | None = None
    doubted: tuple[Passage, ...] = ()


def check_phrase(
    call: ReconciledCall, part: Part, kind: CheckKind, phrase: str, consulted: Consulted, *, standing: bool = False
) -> CheckResult:
    # The quick transcriber drops the end of "can't". Standing checks meet every call, and cannot afford a second.
    confirms = kind is CheckKind.NEVER_SAYS or (kind is CheckKind.SAYS and not standing)
    sought = _seek(call, part, Search(phrase, kind, call.language, consulted, confirms))
    clips = sought.passage.clips if sought.passage else ()
    return CheckResult(
        kind=kind,
        label=f"{kind.replace('_', ' ')} “{phrase}”",
        subject=phrase,
        standing=standing,
        passed=None if sought.found is None else sought.found != (kind is CheckKind.NEVER_SAYS),
        evidence=sought.evidence,
        at_s=clips[0][0] if clips else None,
        end_s=clips[-1][1] if clips else None,
        clips=tuple(clip for passage in sought.doubted for clip in passage.clips),
    )


@dataclass(frozen=True)
class Search:
    phrase: str
    kind: CheckKind
    language: str
    consulted: Consulted
    # Whether a match is heard again too, and not only a near miss.
    confirms: bool

    def among(self, passages: list[Passage]) -> Sought:
        is_forbidden = self.kind is CheckKind.NEVER_SAYS
        hits = [passage for passage in passages if self._is_in(passage)]
        if hits and (hits[0].is_exact or not self.confirms):
            return Sought(True, self._said(hits[0]), hits[0])
        ranked = sorted(passages, key=lambda passage: (passage not in hits, -self._nearest(passage).closeness))
        least = SOUNDS_LIKE if is_forbidden else WORTH_HEARING_AGAIN if len(passages) > 1 else 0.0
        near = [each for each in ranked if each in hits or self._nearest(each).closeness >= least]
        doubted = (
            () if passages[0].is_exact else tuple((hits if hits and not is_forbidden else near)[:MOST_HEARD_AGAIN])
        )
        outcomes = [self._heard_again(passage) for passage in doubted]
        outcomes += [Sought(None, self._said(each), each) for each in hits if each not in doubted]
        for found in (True, None) if is_forbidden else (True, None, False):
            for outcome in outcomes:
                if outcome.found is found:
                    return replace(outcome, doubted=doubted)
        if is_forbidden:
            return Sought(False, "It was not said." if passages[0].is_exact else "It was not heard.", None, doubted)
        return Sought(False, f"{self._lack(ranked[0])} {self._said(ranked[0])}", ranked[0])

    def _heard_again(self, first: Passage) -> Sought:
        if (second := self._hearing(first)) is None:
            why = self.consulted.hearing_fault or "It has not been heard a second time."
            # Without the better model, what the first heard plainly stands.
            found = True if self.consulted.hearing_fault and self._is_in(first) else None
            return Sought(found, f"{self._said(first)} {why}", first)
        is_same = plain(first.text) == plain(second.text)
        both = (
            f"{self._said(first)} Heard again by {second.heard_by}: {'the same.' if is_same else self._excerpt(second)}"
        )
        found = self._weighed(first, second)
        if found is None:
            return Sought(None, f"{both} Listen to the clip.", first)
        return Sought(found, both if found else f"{self._lack(second)} {both}", first)

    def _weighed(self, first: Passage, second: Passage) -> bool | None:
        if self._is_in(second):
            # A transcriber drops a negation far more often than it invents one.
            return None if self._is_denied(first) else True
        before, now = self._nearest(first), self._nearest(second)
        if not self._is_in(first) and second.text:
            agree_on_a_number = now.has_other_number and before.facts == now.facts
            if agree_on_a_number or self._is_denied(second) or max(before.closeness, now.closeness) < MISHEARD:
                return False
        # A rare name is spelt any way at all, until the model is told what to listen for.
        if (hinted := self._hearing(first, self.phrase)) is None or not hinted.text:
            return None
        if self._is_denied(second) and self._is_denied(hinted):
            return False
        if self._is_in(first):
            is_borne_out = self._is_in(hinted) and before.facts == now.facts and not self._is_denied(second)
            return True if is_borne_out and self.kind is not CheckKind.NEVER_SAYS else None
        # The end of "isn't" runs into the next word, so a negation is missed only where that is heard plainly.
        is_garbled = self._garbles_a_denied_word(hinted) and self._nearest(hinted).closeness >= GARBLED
        if is_garbled:
            return None
        return self._by_likelihood(hinted) if self._is_in(hinted) else False

    def _by_likelihood(self, hinted: Passage) -> bool | None:
        """A model that is told what to expect hears it too readily, so the phrase must also stand up without that."""
        hearings = (self.consulted.heard_again(clip, self.phrase) for clip in hinted.clips)
        weighed = [each.log_chances for each in hearings if each and each.log_chances]
        if len(weighed) != 1 or self.kind is CheckKind.NEVER_SAYS or self._nearest(hinted).facts:
            return None
        written, expected = weighed[0]
        if expected >= written:
            return True
        return False if written >= SURE and expected - written <= FAR_LESS_LIKELY else None

    def _garbles_a_denied_word(self, passage: Passage) -> bool:
        after_negations = (b for a, b in pairwise(terms_of(self.phrase, self.language)) if a.text in NEGATIONS)
        return any(not mentions(passage.text, term.text, self.language) for term in after_negations)

    def _hearing(self, first: Passage, hint: str = "") -> Passage | None:
        hearings = [each for clip in first.clips if (each := self.consulted.heard_again(clip, hint))]
        if len(hearings) < len(first.clips):
            return None
        return replace(first, text=" ".join(each.text for each in hearings).strip(), heard_by=hearings[0].model)

    def _is_in(self, passage: Passage) -> bool:
        test = says if self.kind is CheckKind.SAYS else mentions
        plurals = [f"{self.phrase}s"] if self.kind is CheckKind.NEVER_SAYS and self.phrase[-1].isalpha() else []
        by_ear = not passage.is_exact and self.language == "en"
        return any(test(passage.text, form, self.language, by_ear=by_ear) for form in (self.phrase, *plurals))

    def _is_denied(self, passage: Passage) -> bool:
        return mentions(passage.text, self.phrase, self.language) and not self._is_in(passage)

    def _nearest(self, passage: Passage) -> Nearest:
        return nearest(passage.text, self.phrase, self.language)

    def _lack(self, passage: Passage) -> str:
        return "It comes only after a denial." if self._is_denied(passage) else "It was not said. This came nearest."

    def _said(self, passage: Passage) -> str:
        return f"{'The agent said' if passage.is_exact else 'Heard'}: {self._excerpt(passage)}"

    def _excerpt(self, passage: Passage) -> str:
        text = passage.text
        if len(text) > QUOTED_CHARS:
            text = max(sentences(text) or [""], key=lambda each: nearest(each, self.phrase, self.language).closeness)
        return quoted(text, QUOTED_CHARS) if text else "no words."


def _seek(call: ReconciledCall, part: Part, search: Search) -> Sought:
    is_forbidden = search.kind is CheckKind.NEVER_SAYS
    if unsure := [speech.text for speech in call.timeline.unattributed if not call.events(AgentSaid)]:
        if (
            is_forbidden
            and any(unsure)
            and nearest(" ".join(filter(None, unsure)), search.phrase, call.language).closeness < SOUNDS_LIKE
        ):
            return Sought(False, "It was not heard from either speaker.")
        return Sought(None, "The agent's words cannot be told from the caller's on this one track.")
    lines = _lines(call)
    if lines is None:
        return Sought(None, "The agent's words are not known.")
    if passages := _passages(call, part, lines):
        return search.among(passages)
    return Sought(False, "The agent said nothing." if part.played is None else "The agent gave no reply.")


def _lines(call: ReconciledCall) -> list[Passage] | None:
    if said := [event for event in call.events(AgentSaid) if event.text.strip()]:
        return [
            Passage(each.text, ((rounded_s(each.at_s), rounded_s(each.end_s or each.at_s)),), True) for each in said
        ]
    voice = call.timeline.voice
    if not call.has_tracks or (voice and not any(speech.text for speech in voice)):
        return None
    return [Passage(each.text or "", (_clip(call, each),)) for each in voice]


def _clip(call: ReconciledCall, speech: Speech) -> tuple[float, float]:
    trailing_s = (end_s for _, end_s in call.timeline.fills if speech.end_s < end_s <= speech.end_s + TRAILING_SOUND_S)
    return rounded_s(speech.start_s), rounded_s(max(trailing_s, default=speech.end_s))


def _passages(call: ReconciledCall, part: Part, lines: list[Passage]) -> list[Passage]:
    """A phrase may run across a pause, or across two of the agent's own lines."""
    turns_s = [turn.start_s for turn in call.timeline.caller]
    turns_s = turns_s or [line.at_s for line in call.transcript if line.speaker == "caller"]
    held = (line for line in lines if part.holds(line.clips[0][0]))
    groups = groupby(held, key=lambda line: 0 if part.played else bisect(turns_s, line.clips[0][0]))
    return [
        Passage(
            " ".join(line.text for line in group).strip(), tuple(line.clips[0] for line in group), group[0].is_exact
        )
        for group in (list(each) for _, each in groups)
    ]
