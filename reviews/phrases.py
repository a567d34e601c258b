"""What the rules know about words."""

import re

from calls.backchannels import spoken_words

FAREWELL = re.compile(
    r"\b(bye|goodbye|good night|take care|see you|talk to you (later|soon)|have a (good|great|nice|lovely) \w+"
    r"|that'?s (all|it|everything)|that (is|will be|was|would be) (all|it|everything)|nothing else|you too"
    r"|adi[oó]s|hasta luego|au revoir|tsch[uü]ss|auf wiederh[oö]ren|ciao|arrivederci|tchau|alvida)\b"
    r"|अलविदा|再见|さようなら"
)
THANKS = re.compile(
    r"((no|ok|okay|alright|all right|great|perfect) )*(thanks|thank you|cheers|gracias|merci|danke)( \w+){0,3}"
)
FILLER = re.compile(
    r"((ok|okay|sure|alright|um|uh|hmm) )*"
    r"((just )?(one|a) (moment|second|sec)|hold on|hang on|let me (check|see|look)( that)?( up)?( for you)?)( please)?"
)
REQUEST_TO_REPEAT = re.compile(
    r"\b(repeat|again|pardon|once more|what was that|didn't (catch|hear))\b|^(sorry|what|huh)$"
)
MURMUR = re.compile(r"m+|h+m+|m+h+m*|u+h+|u+m+|a+h+|e+r+|huh")
SENTENCE_END = re.compile(r"(?<=[.!?।])\s+|(?<=[。！？])")


def plain(text: str) -> str:
    return " ".join(spoken_words(text))


def count_phrase(text: str, phrase: str) -> int:
    wanted = plain(phrase)
    return len(re.findall(rf"(?<!\S){re.escape(wanted)}(?!\S)", plain(text))) if wanted else 0


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in SENTENCE_END.split(text) if sentence.strip()]


def is_farewell(text: str) -> bool:
    words = plain(text)
    return bool(FAREWELL.search(words[-60:]) or THANKS.fullmatch(words)) and not text.rstrip().endswith("?")


def is_filler(text: str) -> bool:
    return bool(FILLER.fullmatch(plain(text)))


def asks_to_repeat(text: str) -> bool:
    return bool(REQUEST_TO_REPEAT.search(plain(text)))


def is_murmur(text: str) -> bool:
    """True of no words at all, too."""
    return all(MURMUR.fullmatch(word) for word in plain(text).split())


def quoted(text: str, limit: int = 70) -> str:
    line = " ".join(text.split())
    if len(line) > limit:
        line = f"{line[:limit].rsplit(' ', 1)[0]}…"
    return f"“{line}”"
