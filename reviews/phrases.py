"""What the rules know about words."""

import re

from calls.backchannels import spoken_words

# These end a call whatever came before them.
GOODBYE = re.compile(
    r"\b(bye|goodbye|good night|take care|talk to you (later|soon)|have a (good|great|nice|lovely) "
    r"(day|one|morning|afternoon|evening|night|week|weekend)"
    r"|adi[oó]s|hasta luego|au revoir|tsch[uü]ss|auf wiederh[oö]ren|ciao|arrivederci|tchau|alvida)\b"
    r"|अलविदा|再见|さようなら"
)
# These also occur inside requests, so they end a call only when nothing else is said.
SIGN_OFF = re.compile(
    r"\b((i'll |we'll )?see you( (later|soon|then|there|tomorrow|next (week|time)|(on )?\w+day))?"
    r"|(yes |yeah |i think )?that('?s| is| will be|'ll be| was| would be) (all|everything)( i need(ed)?)?"
    r"|(i think )?that('?s| is| was) it|nothing else|(and )?(you too|same to you)"
    r"|(many )?thanks|thank you|cheers|(muchas )?gracias|merci( beaucoup)?|danke( schön)?)\b"
)
COURTESY = re.compile(
    r"\b(no|nope|oh|ah|well|ok|okay|alright|all right|right|great|perfect|good|fine|lovely|brilliant|wonderful|cool"
    r"|got it|that's|i'm|(very|so) (much|helpful)|a lot|again|anyway|then|now|sir|madam|ma'am|ji|and"
    r"|(i )?appreciate (it|that)|for (now|today|that|everything|calling|helping( me)?|(all )?(your|the) "
    r"(help|time|info|information)))\b"
)
ADDRESSEE = re.compile(r",\s*(?!\w+day\b)[A-Z][a-z]+[.!\s]*$")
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
    if text.rstrip().endswith(("?", "？")):
        return False
    return _only_takes_leave(plain(text)) or _only_takes_leave(plain(ADDRESSEE.sub("", text)))


def _only_takes_leave(words: str) -> bool:
    goodbyes = list(GOODBYE.finditer(words))
    rest, sign_offs = SIGN_OFF.subn("", words[goodbyes[-1].end() :] if goodbyes else words)
    return bool(goodbyes or sign_offs) and not COURTESY.sub("", rest).strip()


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
