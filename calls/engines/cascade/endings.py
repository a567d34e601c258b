"""Has the caller finished? Judged from their words, the sound of the last one, and what the agent had asked.

The word lists are English. Other languages are judged by punctuation, numerals and sound alone.
"""

import re
from enum import StrEnum

from calls.audio.drawl import ends_in_a_drawl
from calls.engines.cascade.dictation import is_dictating
from voicelab.audio.pcm import Audio


class Ending(StrEnum):
    QUESTION = "question"
    FINISHED = "finished"
    MID_SENTENCE = "mid_sentence"
    DICTATING = "dictating"
    # A greeting, a name or some background, with the request still to come.
    PREAMBLE = "preamble"
    # One word that does not answer what was asked.
    LEAD_IN = "lead_in"
    # A whole sentence that asks nothing, answers nothing and takes no leave, so another is likely to follow.
    REMARK = "remark"
    DRAWN_OUT = "drawn_out"

    @property
    def is_unfinished(self) -> bool:
        return self not in (Ending.QUESTION, Ending.FINISHED)

    @property
    def share_of_patience(self) -> float:
        """A lead-in or a remark is as often the whole turn, and the pause after one is short."""
        return 0.6 if self in (Ending.LEAD_IN, Ending.REMARK) else float(self.is_unfinished)


def _last_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w'-])({'|'.join(words.split())})$")


# No sentence ends on these, whatever punctuation the transcriber put after them.
_NEVER_LAST = _last_word(
    """a an the my your our their its every and but or because if whether unless although than
    i'm i'd i'll i've we're we'd it's that's there's um+ uh+ er erm"""
)
_PREPOSITION = _last_word("to of for with about at from into")
# A question may end on these, and so may a short answer, but another statement seldom does.
_SELDOM_LAST = _last_word(
    """i we they he she is are was were am be been can could would should might have has had
    like just maybe really very want wanted need wondering also actually basically which
    in on by calling trying looking thinking"""
)
_WHOLE_ANYWAY = re.compile(
    r"\b(yes|yeah|no|sure|think|guess|so) (i|we|it|they|he|she|there|that) \w+$"
    r"|\b(all|what|everything|where|who|how)( \w+){0,3} (i|we|it|that|they|you)('d| would)? (\w+ )?\w+$"
    r"|\b(log|sign|check|come|drop|stop|turn|switch)\w* (\w+ )?(in|on|by)$"
    r"|^(maybe|not really)$|^(i|we|it) (am|are|is|was|have|can)$"
)
_ASKS = r"(what|when|where|who|whose|why|how|which)(?:'s)?"
_INVERTS = r"(do|does|did|is|are|was|were|am|can|could|will|would|shall|should|may|have|has)(n't|'t)?"
_QUESTION = re.compile(rf"\b{_ASKS}\b|\b{_INVERTS} (i|you|we|it|they|he|she|there|that|this|the|my|your)\b")
# "This is the bank" holds "is the", but asks nothing.
_STATES = re.compile(r"\b(this|that|it|i|we) (is|was|am|are|have)\b")
_OPEN_QUESTION = re.compile(r"\b(how (can|may) (i|we) (help|assist)|what can (i|we) do for|what brings you)\b")
_HELLO = r"(hi|hello|hey|good (morning|afternoon|evening))( there)?"
_LEAD_IN = r"(yes|yeah|no|okay|ok|oh|um|uh|well|so|and|sure|alright|sorry|i'm sorry)"
_OPENS_THE_CALL = re.compile(rf"^({_LEAD_IN} )*{_HELLO}\b|\bmy name('s| is)\b")
_REQUEST = re.compile(
    r"\b(like to|'d like|would like|need|needed|want|wanted|wanna|please|calling (to|about|for)|looking (to|for)"
    r"|trying to|wondering|tell me|help me|thanks?|bye|goodbye)\b"
)
_TAKES_LEAVE = re.compile(
    r"\b(have an? \w+ (day|one|evening|night|weekend)|you (too|as well)|see you|take care"
    r"|that('s|'ll| is| was| will)( \w+){0,3} (all|it|everything))\b"
)
_ANSWERS = re.compile(r"(yes|yeah|yep|no|nope)\b")
_OWN_STORY = re.compile(rf"({_LEAD_IN} )*(i|i'm|i've|my|we|our|this is)\b")
_ONLY_LEAD_IN = re.compile(rf"({_LEAD_IN} ?)+")
_LEADS_IN = re.compile(rf"{_LEAD_IN}\b")
# "Can I pay with" lacks its object, which "anything I can pay with" has had.
_NAMES_THE_OBJECT = re.compile(rf"\b({_ASKS}|(any|some)(thing|one|body|where))\b|\b(a|an|any|the)( \w+)+ (i|we|you) \w")
_THINKING = re.compile(r"\b(let me (see|think|check|look)|let's see)$|^(well|so)$")
_ASKS_FOR_A_NAME = re.compile(r"\b(your (\w+ )?name|the name|who)\b")
_ASKS_FOR_DETAILS = re.compile(rf"\b({_ASKS}|tell|give|repeat|spell|provide|read|(i|we) (have|get|take|need))\b")
_REFUSES = re.compile(r"(no|nope|i don't|i do not|i'd rather not)\b\D*$")
SHORTEST_QUESTION_WORDS, SHORTEST_REMARK_WORDS = 3, 5


def judge_ending(text: str, speech: Audio, agent_said: str, language: str | None = None) -> Ending:
    """`speech` is the audio of the end of `text`, and `agent_said` is what the caller heard before it."""
    # The letter in "plan A" is no article.
    said = _lower(re.sub(r"(?<=[a-z] )A(?=[.?!]$)", "B", text.strip()))
    is_english = (language or "en").startswith("en")
    if said.endswith((",", "-", "...", "…", "،", "、", "，")):
        return Ending.MID_SENTENCE
    if is_english and (ending := _by_english_words(said, _latest_question(_lower(agent_said)))):
        return ending
    if said.endswith(("?", "？", "؟")) and len(said.split()) >= SHORTEST_QUESTION_WORDS:
        return Ending.QUESTION
    if not is_english and re.search(r"\d\W*$", said) and is_dictating(said, ""):
        return Ending.DICTATING
    if _is_left_open(text.strip()) and not _QUESTION.match(said):
        return Ending.MID_SENTENCE
    return Ending.DRAWN_OUT if not said.endswith("?") and ends_in_a_drawl(speech) else Ending.FINISHED


def _by_english_words(said: str, asked: str) -> Ending | None:
    whole, last = _plain(said), _plain(re.split(r"[.?!] (?=.*\w)", said)[-1])
    # Transcribers also put a question mark after a rising "my number is 555?", and leave it off a real question.
    is_question = bool(_QUESTION.search(last) if said.endswith("?") else _QUESTION.match(last))
    # "Is that your address?" names one without asking for it.
    wanted = asked if _ASKS_FOR_DETAILS.search(asked) or asked.startswith(("and ", "your ")) else ""
    if not is_question and not _REFUSES.match(whole) and is_dictating(said, wanted):
        return Ending.DICTATING
    if _NEVER_LAST.search(last) or _THINKING.search(last):
        return Ending.MID_SENTENCE
    if is_question and said.endswith("?"):
        is_stranded = _PREPOSITION.search(last) and not _NAMES_THE_OBJECT.search(last)
        return Ending.MID_SENTENCE if is_stranded else None
    if _PREPOSITION.search(last) and not last.endswith("love to"):
        return Ending.MID_SENTENCE
    if _SELDOM_LAST.search(last) and not _WHOLE_ANYWAY.search(last):
        return Ending.MID_SENTENCE
    if is_question or (said.endswith("?") and " " not in whole):
        return None
    if _is_preamble(whole, asked):
        return Ending.PREAMBLE
    if _is_lead_in(whole, asked):
        return Ending.LEAD_IN
    return Ending.REMARK if not said.endswith("?") and _is_remark(whole, asked) else None


def _asks_for_something(whole: str) -> bool:
    return bool(_REQUEST.search(whole) or _QUESTION.search(_STATES.sub("", whole)))


def _is_preamble(whole: str, asked: str) -> bool:
    if _asks_for_something(whole):
        return False
    if _OPENS_THE_CALL.search(whole):
        return not _ASKS_FOR_A_NAME.search(asked) or bool(re.fullmatch(_HELLO, whole))
    return bool(_OPEN_QUESTION.search(asked) and _OWN_STORY.match(whole))


def _is_lead_in(whole: str, asked: str) -> bool:
    if _OPEN_QUESTION.search(asked) and " " not in whole:
        return True
    # "Sure" answers "shall I?", but not "which day?", nor a statement.
    return bool(_ONLY_LEAD_IN.fullmatch(whole) and (not asked or _ASKS_FOR_DETAILS.search(asked)))


def _is_remark(whole: str, asked: str) -> bool:
    hands_over = _asks_for_something(whole) or _ANSWERS.match(whole) or _TAKES_LEAVE.search(whole)
    if hands_over or len(whole.split()) < SHORTEST_REMARK_WORDS:
        return False
    return bool(_OPEN_QUESTION.search(asked) if asked else _LEADS_IN.match(whole) or _OWN_STORY.match(whole))


def _is_left_open(text: str) -> bool:
    """A transcriber that writes sentences leaves the full stop off one that does not sound over."""
    return text[:1].isupper() and text[-1:].isalpha()


def _latest_question(agent_said: str) -> str:
    """Or the last request, since "Please spell that." asks too."""
    sentences = re.split(r"(?<=[.?!]) ", agent_said)
    questions = [sentence for sentence in sentences if sentence.endswith("?")]
    requests = [sentence for sentence in sentences if re.search(r"\b(please|tell me|give me|i('ll)? need)\b", sentence)]
    return (questions or requests or [""])[-1]


def _lower(text: str) -> str:
    return text.strip().casefold().replace("’", "'")


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[\w']+", text))
