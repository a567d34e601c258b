"""The agent saying the same thing again."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import Indel

from reviews.analysis import phrases
from reviews.analysis.recommendations import Steer, first_change
from reviews.analysis.reconcile import FEWEST_OF_A_HABIT, ReconciledCall, rounded_s
from reviews.report import Code, Finding, Utterance

NEAR_REPEAT = 0.8
SHORTEST_REPEAT_WORDS = 4
SHORTEST_DOUBLED_WORDS = 3
SENTENCES_REMEMBERED = 40


class Sentence(NamedTuple):
    words: list[str]
    line: Utterance


def repetitions(call: ReconciledCall) -> Iterator[Finding]:
    change = first_change(call.snapshot, [Steer("Never repeat a sentence that you have already said on this call.")])
    earlier: deque[Sentence] = deque(maxlen=SENTENCES_REMEMBERED)
    # The caller's latest turn, and the agent's latest line if the caller has not spoken since.
    asked: list[Utterance] = []
    unanswered: Utterance | None = None
    for line in call.transcript:
        if line.speaker == "caller":
            asked, unanswered = [line] if unanswered else [*asked[-2:], line], None
            continue
        if phrases.is_filler(line.text):
            continue
        once = phrases.first_of_two_copies(line.text)
        if once and len(_words(once)) >= SHORTEST_DOUBLED_WORDS:
            yield _doubled(line, once)
        supplied = {word for turn in asked for word in _words(turn.text)}
        repeats = []
        sentences = phrases.sentences(once or line.text)
        for number, sentence in enumerate(sentences, start=1):
            words = _words(sentence)
            if len(words) < SHORTEST_REPEAT_WORDS or phrases.is_filler(sentence):
                continue
            repeats += [(sentence, before.line) for before in earlier if _alike(words, before.words, supplied)]
            # Starting a sentence again after being cut off in it is only polite.
            if not (line.cut_off and number == len(sentences)):
                earlier.append(Sentence(words, line))
        was_asked_to = bool(asked) and phrases.asks_to_repeat(asked[-1].text)
        repeats = [(text, first) for text, first in repeats if not _prompts_again(call, first, line, unanswered)]
        if repeats and not once and not was_asked_to:
            sentence, first = repeats[0]
            who = "The agent" if line.speaker == "voice" else "Someone"
            when = "twice in one reply" if first is line else f"much as at {first.at_s:.1f} s"
            evidence = f"{who} said {phrases.quoted(sentence)}, {when}."
            yield Finding(code=Code.REPETITION, at_s=line.at_s, end_s=line.end_s, evidence=evidence, change=change)
        unanswered = line


def repeated_fillers(call: ReconciledCall) -> Iterator[Finding]:
    """One “let me check” before each of a few lookups is good manners. The same one on most turns is a tic."""
    uses: dict[str, list[Utterance]] = defaultdict(list)
    for line in call.voice_lines:
        if filler := next(filter(phrases.is_filler, phrases.sentences(line.text)), None):
            uses[phrases.plain(filler)].append(line.model_copy(update={"text": filler}))
    turns = len(call.timeline.replies) or sum(line.speaker == "caller" for line in call.transcript)
    for lines in uses.values():
        if len(lines) >= max(FEWEST_OF_A_HABIT, turns / 2):
            noticed = lines[FEWEST_OF_A_HABIT - 1]
            yield _habit(f"The filler {phrases.quoted(noticed.text)}", len(lines), noticed.at_s, noticed.end_s)
    if call.fillers_by_sound:
        sound = sorted(call.fillers_by_sound, key=lambda speech: speech.start_s)[FEWEST_OF_A_HABIT - 1]
        filler = "What sounds like one filler, by its length and the pause after it,"
        yield _habit(filler, len(call.fillers_by_sound), rounded_s(sound.start_s), rounded_s(sound.end_s))


def _habit(filler: str, uses: int, at_s: float, end_s: float | None) -> Finding:
    return Finding(
        code=Code.REPETITION,
        at_s=at_s,
        end_s=end_s,
        evidence=f"{filler} repeats: the agent said it {uses} times.",
        advice="Look for where it is set, as a fixed message or in the prompt. Give it variants, and play it only "
        "when an answer is late.",
    )


def _doubled(line: Utterance, once: str) -> Finding:
    return Finding(
        code=Code.REPETITION,
        at_s=line.at_s,
        end_s=line.end_s,
        evidence=f"The reply is {phrases.quoted(once)} twice over.",
        advice="An exact copy is seldom the model's wording. Look for a step that passes the text on twice, such as "
        "both its streamed pieces and the whole.",
    )


def _prompts_again(call: ReconciledCall, first: Utterance, again: Utterance, unanswered: Utterance | None) -> bool:
    """A question that met with silence may be put again."""
    waited_s = again.at_s - (first.end_s or first.at_s)
    is_unanswered = first is unanswered and first.speaker == "voice" and phrases.hands_over(first.text)
    return is_unanswered and waited_s >= call.targets.unheard_after_s


def _words(sentence: str) -> list[str]:
    # Chinese and Japanese have no spaces, so each of their characters stands for a word.
    return re.findall(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+", phrases.plain(sentence))


def _alike(words: list[str], before: list[str], supplied: set[str]) -> bool:
    """However alike otherwise, two sentences are two facts if their figures differ, or the caller corrected a word."""
    if Indel.normalized_similarity(words, before) < NEAR_REPEAT:
        return False
    if phrases.FIGURE.findall(" ".join(words)) != phrases.FIGURE.findall(" ".join(before)):
        return False
    put_in, left_out = Counter(words) - Counter(before), Counter(before) - Counter(words)
    return not (left_out and put_in.keys() & supplied)
