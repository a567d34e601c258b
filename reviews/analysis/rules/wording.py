"""What the agent said."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator

from calls.backchannels import is_murmur
from calls.record.events import CallerSaid, LanguageChanged
from reviews.analysis import phrases
from reviews.analysis.recommendations import Adjustment, Steer, first_change, lift, lower
from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.analysis.writing_systems import foreign_script, letters_by_script, scripts_named_in, scripts_of
from reviews.report import Code, Finding, Utterance
from reviews.timeline import next_from
from voicelab.profiles.controls import BEHAVIOUR_TEXTS, budget_key

RESPECT_WORDS_PER_REPLY = 0.5
ANSWERED_WITHIN_S = 6.0
SHORTEST_BUDGET_CHARS = 200


def stock_phrases(call: ReconciledCall) -> Iterator[Finding]:
    # The line names no phrase, because a model reads samples aloud.
    change = first_change(call.snapshot, [Steer("Answer directly, without stock courtesies or apologies.")])
    for line in call.voice_lines:
        if used := [phrase for phrase in call.targets.stock_phrases if phrases.count_phrase(line.text, phrase)]:
            evidence = f"The reply used {', '.join(map(phrases.quoted, used))}."
            yield Finding(code=Code.STOCK_PHRASE, at_s=line.at_s, end_s=line.end_s, evidence=evidence, change=change)


def wrong_scripts(call: ReconciledCall) -> Iterator[Finding]:
    """Only the agent's own text counts: the script of the Lab's transcription says nothing about the agent."""
    lines = [line for line in call.transcript if line.from_events]
    callers, voices = _main_scripts(lines, "caller"), _main_scripts(lines, "voice")
    # Where no language is on record, the call opens in whichever the agent greets in.
    opening = _main_scripts(lines[:1], "voice")
    asked_for: set[str] = set()

    def expected(at_s: float, unless_pinned: set[str]) -> set[str]:
        """Not every engine reports a change of language, so what was said counts too."""
        language = _language_at(call, at_s)
        if not language:
            return callers | voices | opening | asked_for
        known = scripts_of(language)
        return known | unless_pinned | asked_for if known and not call.snapshot.value("language") else known

    for index, (line, following) in enumerate(zip(lines, (*lines[1:], None), strict=False)):
        if line.speaker == "voice":
            if script := foreign_script(line.text, expected(line.at_s, callers)):
                yield _wrong_script(call, line, script, _language_at(call, line.at_s))
            continue
        asked_for |= scripts_named_in(line.text) | _switched_to(lines[index : index + 3])
        if following and following.speaker == "voice":
            # A script that the agent did not take up is the transcriber's, however often it slipped.
            allowed = expected(following.at_s, callers & voices)
            if (script := foreign_script(line.text, allowed)) and not foreign_script(following.text, allowed):
                yield Finding(
                    code=Code.TRANSCRIPTION_SLIP,
                    at_s=line.at_s,
                    end_s=line.end_s,
                    evidence=f"The caller was transcribed in {script} script, as {phrases.quoted(line.text)}. "
                    "The reply was in the right one, so the agent is not at fault.",
                )


def long_instructions(call: ReconciledCall) -> Iterator[Finding]:
    snapshot, limit = call.snapshot, call.targets.instructions_chars
    chars = snapshot.instructions_chars or len(snapshot.instructions or "")
    if chars <= limit:
        return
    yield Finding(
        code=Code.LONG_INSTRUCTIONS,
        evidence=f"The instructions run to {chars:,} characters, {chars - limit:,} past the {limit:,} advised. "
        "A model without a prompt cache reads them all before every reply.",
        change=first_change(snapshot, _ways_to_shorten(call, chars - limit)),
    )


def answered_murmurs(call: ReconciledCall) -> Iterator[Finding]:
    if not call.has_tracks:
        return
    for said in call.events(CallerSaid):
        if not 0 < len(phrases.plain(said.text).split()) <= 2 or is_murmur(said.text):
            continue
        end_s = said.end_s or said.at_s
        first = bisect_left(call.caller_sounds, said.at_s - 0.5, key=lambda sound: sound.end_s)
        heard = [sound.text for sound in call.caller_sounds[first : first + 3] if sound.start_s <= end_s + 0.5]
        answered = (reply := next_from(call.timeline.voice, end_s)) and reply.start_s - end_s <= ANSWERED_WITHIN_S
        if answered and heard and all(text is not None and is_murmur(text) for text in heard):
            yield Finding(
                code=Code.MURMUR_ANSWERED,
                at_s=rounded_s(said.at_s),
                end_s=rounded_s(end_s),
                evidence=f"A murmur was transcribed as {phrases.quoted(said.text)} and answered.",
                model_limited=True,
            )


def respect_words_per_reply(call: ReconciledCall) -> float | None:
    replies = [line for line in call.voice_lines if line.speaker == "voice"]
    uses = sum(phrases.count_phrase(line.text, word) for line in replies for word in call.targets.respect_words)
    return round(uses / len(replies), 2) if replies else None


def respect_cadence(call: ReconciledCall) -> Iterator[Finding]:
    cadence = respect_words_per_reply(call)
    if cadence is not None and cadence > RESPECT_WORDS_PER_REPLY and len(call.voice_lines) > 1:
        yield Finding(
            code=Code.RESPECT_WORDS,
            evidence=f"The agent used a respect word {cadence:g} times a reply, over {len(call.voice_lines)} replies.",
            model_limited=True,
        )


def _language_at(call: ReconciledCall, at_s: float) -> str | None:
    changes = call.events(LanguageChanged, 0.0, at_s)
    return changes[-1].language if changes else str(call.snapshot.value("language") or "") or call.snapshot.language


def _main_scripts(lines: list[Utterance], speaker: str) -> set[str]:
    counted = (letters_by_script(line.text).most_common(1) for line in lines if line.speaker == speaker)
    led = Counter(top[0][0] for top in counted if top)
    # A caller may use two scripts equally, but the agent's own second script must not excuse itself.
    most = led.most_common(None if speaker == "caller" else 1)
    found = {script for script, count in most if count == most[0][1]}
    return found | scripts_of("ja") if found & {"Hiragana", "Katakana"} else found


def _switched_to(exchange: list[Utterance]) -> set[str]:
    """A caller asks for a language by speaking it, too, if they go on in it once the agent has followed."""
    if [line.speaker for line in exchange] != ["caller", "voice", "caller"]:
        return set()
    return set.intersection(*(_main_scripts([line], line.speaker) for line in exchange))


def _wrong_script(call: ReconciledCall, line: Utterance, script: str, language: str | None) -> Finding:
    steer = Steer("Write every reply in the usual script of the language that you are speaking.")
    unused = f"the call's language ({language}) does not use" if language else "the rest of the call does not use"
    return Finding(
        code=Code.WRONG_SCRIPT,
        at_s=line.at_s,
        end_s=line.end_s,
        evidence=f"The reply {phrases.quoted(line.text)} is in {script} script, which {unused}.",
        change=first_change(call.snapshot, [lift("language", language), steer] if language else [steer]),
    )


def _ways_to_shorten(call: ReconciledCall, excess_chars: int) -> Iterator[Adjustment]:
    """Cut the longest of the operator's own texts. The other blocks have small, fixed budgets."""
    lengths = {
        text.key: min(len(str(call.snapshot.value(text.key) or "")), int(call.number(budget_key(text.key)) or 0))
        for text in BEHAVIOUR_TEXTS
    }
    block = max(lengths, key=lengths.__getitem__)
    if lengths[block] > SHORTEST_BUDGET_CHARS:
        budget_chars = max(SHORTEST_BUDGET_CHARS, (lengths[block] - excess_chars) // 100 * 100)
        yield lower(budget_key(block), budget_chars, f"The {block} text loses its last sentences.")
