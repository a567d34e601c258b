"""Has the caller finished? Judged from the English words heard so far; other languages keep the plain window."""

import re

# A sentence seldom ends on one of these, whatever punctuation the transcriber put after it.
DANGLING_WORDS = frozenset(
    """a an the my your our their his its some any another every
    and but or because if whether unless although while than
    to of for with about at from into on in by
    i we they he she i'm i'd i'll i've we're we'd it's there's
    is are was were am be been can could would should might have has had
    um uh er erm hmm like just maybe really very want wanted need wondering""".split()  # noqa: SIM905
)
SHORTEST_QUESTION_WORDS = 3
PATIENT_WINDOW_MS = 1800


def patient_window_ms(end_silence_ms: float) -> float:
    return max(end_silence_ms, PATIENT_WINDOW_MS)


def window_after_ms(text: str, end_silence_ms: float) -> float:
    """The quiet to wait for after `text`: none after a whole question, and more after a sentence left hanging."""
    text = text.strip()
    words = re.findall(r"[\w']+", text.casefold().replace("’", "'"))
    if not words:
        return end_silence_ms
    if words[-1] in DANGLING_WORDS or text.endswith((",", "-", "...", "…")):
        return patient_window_ms(end_silence_ms)
    if text.endswith("?") and len(words) >= SHORTEST_QUESTION_WORDS:
        return 0
    return end_silence_ms
