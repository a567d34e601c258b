"""Hears again the clips that checks are in doubt about: first plainly, then told which phrase to expect."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from reviews.listening import agent_clips
from reviews.listening.transcribers import built_in_transcriber, loaded
from reviews.report import CheckResult
from reviews.verdicts.consulted import Consulted, SecondHearing

# Bounds the work of each round. What lies beyond stays unjudged until the call is reviewed again.
MOST_HEARD_AGAIN_S = 300


def wanted_clips(checks: Sequence[CheckResult], consulted: Consulted) -> dict[str, list[tuple[float, float]]]:
    """By hint."""
    wanted = dict.fromkeys(
        (clip, check.subject if consulted.heard_again(clip) else "")
        for check in checks
        for clip in check.clips
        if check.passed is None or not consulted.heard_again(clip)
    )
    by_hint, total_s = defaultdict(list), 0.0
    for clip, hint in wanted:
        if not consulted.heard_again(clip, hint) and (total_s := total_s + clip[1] - clip[0]) <= MOST_HEARD_AGAIN_S:
            by_hint[hint].append(clip)
    return by_hint


def hear_doubts(
    recording: Path,
    check: Callable[[Consulted], Sequence[CheckResult]],
    consulted: Consulted,
    model: str,
    language: str | None = None,
) -> Consulted:
    """`check` gives the call's checks as they stand with what has been heard so far."""

    def hear(clips: list[tuple[float, float]], hint: str) -> Iterator[SecondHearing]:
        audio = agent_clips(recording, clips)
        for clip, sound, text in zip(clips, audio, built_in_transcriber(model, language, hint)(audio), strict=True):
            log_chances = None
            if (plain := consulted.heard_again(clip)) and (mended := with_hint(plain.text, text, hint)) != plain.text:
                log_chances = loaded(model).log_chances(sound, [plain.text, mended], language)
            yield SecondHearing(
                start_s=clip[0], end_s=clip[1], text=text.strip(), model=model, hint=hint, log_chances=log_chances
            )

    for _ in ("plainly", "with hints"):
        wanted = wanted_clips(check(consulted), consulted)
        heard = [hearing for hint, clips in wanted.items() for hearing in hear(clips, hint)]
        consulted = consulted.model_copy(
            update={"second_hearings": (*consulted.second_hearings, *heard), "hearing_fault": ""}
        )
    return consulted


def with_hint(plain: str, hinted: str, hint: str) -> str:
    """The plain text with only those changes that bring in the hint, so that no other difference is weighed."""
    words, hinted_words, wanted = (list(re.finditer(r"[\w'’]+", text)) for text in (plain, hinted, hint))
    before, after, sought = ([word[0].lower() for word in each] for each in (words, hinted_words, wanted))
    for change, start, end, new_start, new_end in reversed(SequenceMatcher(None, before, after).get_opcodes()):
        if change != "equal" and set(sought) & set(after[new_start:new_end]):
            new = hinted[hinted_words[new_start].start() : hinted_words[new_end - 1].end()]
            if end > start:
                # A sentence that the hinted text leaves out must stay, or being shorter would make it likelier.
                at, old = words[start].start(), plain[words[start].start() : words[end - 1].end()]
                plain = plain[:at] + new + plain[at + len(re.split(r"[.?!] ", old)[0]) :]
            else:
                at = words[start - 1].end() if start else 0
                plain = f"{plain[:at]} {new} {plain[at:].lstrip()}".strip()
    return plain
