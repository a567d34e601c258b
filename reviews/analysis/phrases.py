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
_ACKNOWLEDGED = (
    r"ok|okay|sure( thing)?|alright|all right|um|uh|hmm|well|so|right|yes|yeah|great|got it|of course|certainly"
    r"|absolutely|no problem|thanks|thank you|please|and|while|vale|claro|por favor|d'accord|s'il vous plaît|bitte|जी"
)
_HOLDING = (
    r"((just )?give me )?(just )?(one|a) (quick )?(moment|second|sec|minute)|(hold|hang) on|please (hold|wait)"
    r"|(bear|stay) with me|(this|that|it)('ll| will| should) (just|only) take a (moment|second|sec|minute)"
    r"|(let me|let's|i'll|i will|i'm( going to)?|i) (just |quickly |go ahead and )?"
    r"((double )?check(ing)?( on)?|see|look(ing)?( into| at)?|(take|have) a (quick )?look( at)?|find( out)?|pull(ing)?)"
    r"( (that|this|it))?( up| out)?( (for you|real quick|quickly|now|here))*|(just )?checking( (that|now|for you))*"
    r"|un momento|un segundo|d[eé]j[ae]me (ver|revisar)|un (instant|moment)|einen (moment|augenblick)|um momento"
    r"|un attimo|एक (मिनट|सेकंड|पल)|请稍等|稍等|少々お待ちください"
)
LONGEST_FILLER_WORDS = 16
FILLER = re.compile(rf"(({_ACKNOWLEDGED}) )*({_HOLDING})( ({_HOLDING}|{_ACKNOWLEDGED}))*")
INVITATION = re.compile(
    r"\b(please (provide|tell|say|state|give|spell|confirm|enter|press)|go ahead|take your time|tell me|let me know"
    r"|anything else)\b"
)
# Words that make a sentence state a different fact.
FIGURE = re.compile(
    r"\d+|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)"
    r"teen(?:th)?|(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ieth)|hundred|thousand|first|second|third"
    r"|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf)th|(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february"
    r"|march|april|june|july|august|september|october|november|december)\b"
)
REQUEST_TO_REPEAT = re.compile(
    r"\b(repeat|again|pardon|once more|what was that|didn't (catch|hear))\b|^(sorry|what|huh)$"
)
# Texts that were joined carelessly have no space between their sentences.
SENTENCE_END = re.compile(r"(?<=[.!?।؟])\s+|(?<=[。！？।؟!?])(?=[\w¿¡])|(?<=[。！？])|(?<=[^\W_A-Z]\.)(?=[A-Z¿¡])")
QUESTION_MARKS = ("?", "？", "؟")


def plain(text: str) -> str:
    return " ".join(spoken_words(text))


def count_phrase(text: str, phrase: str) -> int:
    wanted = plain(phrase)
    return len(re.findall(rf"(?<!\S){re.escape(wanted)}(?!\S)", plain(text))) if wanted else 0


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in SENTENCE_END.split(text) if sentence.strip()]


def is_farewell(text: str) -> bool:
    if text.rstrip().endswith(QUESTION_MARKS):
        return False
    return _only_takes_leave(plain(text)) or _only_takes_leave(plain(ADDRESSEE.sub("", text)))


def _only_takes_leave(words: str) -> bool:
    goodbyes = list(GOODBYE.finditer(words))
    rest, sign_offs = SIGN_OFF.subn("", words[goodbyes[-1].end() :] if goodbyes else words)
    return bool(goodbyes or sign_offs) and not COURTESY.sub("", rest).strip()


def is_filler(text: str) -> bool:
    words = spoken_words(text)
    return len(words) <= LONGEST_FILLER_WORDS and bool(FILLER.fullmatch(" ".join(words)))


def ends_by_asking_to_hold(text: str) -> bool:
    return any(map(is_filler, sentences(text)[-1:]))


def hands_over(text: str) -> bool:
    """Whether it leaves the caller in no doubt that the next turn is theirs."""
    return any(last.endswith(QUESTION_MARKS) or INVITATION.search(plain(last)) for last in sentences(text)[-2:])


def says_goodbye(text: str) -> bool:
    return any(GOODBYE.search(plain(last)) for last in sentences(text)[-2:])


def first_of_two_copies(text: str) -> str | None:
    """The first half of a text that is the same words twice, with or without a space between."""
    line = text.strip()
    first, second = line[: len(line) // 2].strip(), line[len(line) // 2 :].strip()
    return first if first and first == second else None


def asks_to_repeat(text: str) -> bool:
    return bool(REQUEST_TO_REPEAT.search(plain(text)))


def quoted(text: str, limit: int = 70) -> str:
    line = " ".join(text.split())
    if len(line) > limit:
        line = f"{line[:limit].rsplit(' ', 1)[0]}…"
    return f"“{line}”"
