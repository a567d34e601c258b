"""Tell a listener's "mm-hm" from words that ask for the floor. Shared by the engine and the review."""

import re
import unicodedata

from rapidfuzz.distance import Indel

MAX_WORDS = 5

_PHRASES = (
    "ok|okay|okey|kay|k|o k|yeah|yea|ya|yah|yes|yep|yup|right|alright|all right|sure|fine|good|great|nice|cool|"
    "wow|true|exactly|indeed|totally|of course|perfect|really|i see|i know|i understand|understood|"
    "got it|gotcha|go on|makes sense|that makes sense|sounds good|that's right|that's true|thanks|thank you|"
    "sí|si|vale|claro|ajá|bueno|oui|ouais|d'accord|ja|genau|sim|tá|certo|va bene|да|ага|угу|"
    "haan|han|ji|achha|acha|accha|theek hai|हाँ|हां|जी|अच्छा|ठीक है|हम्म|はい|うん|ええ|嗯|对|好|好的|네|نعم"
)
# Transcribers spell a murmur in many ways: mm, mhm, hmm, uh-huh, um, ah, aha, oh.
_MURMUR = r"[mh]+|u+[hm]+|h+u+[hm]+|a+h+a*|o+h+|o{2,}|m+h+u+m+|a+h+e+m+|e+r*m+|e+r+|e+h+"
_ACKNOWLEDGEMENTS = re.compile(rf"(?:(?:{_PHRASES}|{_MURMUR}) )+")
_OBJECTIONS = re.compile(
    r"stop|wait|no|nope|hold|hang|sorry|what|why|how|who|when|where|pardon|excuse|actually|but|listen|hey|hello|"
    r"wrong|cancel|enough|quiet|help|emergency|repeat|again|agent|human|operator|"
    r"espera|para|perdón|non|attends|attendez|nein|halt|warte|não|aspetta|нет|стоп|подожди|nahi|ruko|नहीं|रुको|待って|等等"
)
_COMMONEST = ("okay", "yeah", "right", "sure", "mhmm", "uhhuh")
_SOUND_NOTE = re.compile(r"\[[^\]]*\]|\([^)]*\)|\*[^*]*\*")


def spoken_words(text: str) -> list[str]:
    """The words in lower case, without punctuation or a transcriber's notes such as "[cough]"."""
    plain = _SOUND_NOTE.sub(" ", text).casefold().replace("’", "'")
    kept = (char if char == "'" or unicodedata.category(char)[0] in "LMN" else " " for char in plain)
    return [word for part in "".join(kept).split() if (word := part.strip("'"))]


def is_backchannel(text: str) -> bool:
    """Whether `text` only acknowledges. Text with no words is not a backchannel: it says nothing either way."""
    words = spoken_words(text)
    return 0 < len(words) <= MAX_WORDS and _ACKNOWLEDGEMENTS.fullmatch(" ".join(words) + " ") is not None


def is_murmur(text: str) -> bool:
    """Whether `text` is only sounds such as "mm" and "uh". True of no words at all, too."""
    return all(re.fullmatch(_MURMUR, word) for word in spoken_words(text))


def may_be_a_misheard_backchannel(text: str) -> bool:
    """Whether `text` is one word that is tiny, or spelt much like "okay" or "yeah"."""
    match spoken_words(text):
        case [word] if word.isalpha() and word.isascii():
            return len(word) <= 3 or any(Indel.normalized_similarity(word, usual) >= 0.6 for usual in _COMMONEST)
    return False


def is_objection(text: str) -> bool:
    """Whether `text` holds a word that asks the speaker to stop, even said alone."""
    return any(_OBJECTIONS.fullmatch(word) for word in spoken_words(text))
