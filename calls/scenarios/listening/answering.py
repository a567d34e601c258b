"""Chooses among a scenario's answers, with no chat model. The same words always get the same reply."""

import re
from collections.abc import Sequence

from calls.scenarios.dictation import spelt
from calls.scenarios.listening.read_backs import is_misread, values_in
from calls.scenarios.listening.replies import CallerReply, Move
from calls.scenarios.listening.topics import CONTEXT_COST, Pick, TopicIndex
from calls.scenarios.script import SPOKEN_ACTIONS, Answer, Script
from voicelab.inference.servers import Endpoint

YES, YES_PLEASE, WRONG, NO_MORE = (
    "Yes, that's right.",
    "Yes, please.",
    "No, that's wrong.",
    "No, that's all, thank you.",
)
AGAIN, UNKNOWN, OKAY, HELLO = "Sorry, could you say that again?", "Sorry, I don't know.", "Okay.", "Hello?"
STILL_HERE = "Yes, I'm here."

# A topic's fit times its chance against the others: enough for a plain question, and for what may be no question.
PLAUSIBLE, PLAUSIBLE_WITHOUT_A_MARK = 0.1, 0.22
# How well it must fit a question that may ask for something else.
FITS_WELL, FITS_SURELY = 0.55, 0.7
STATEMENT_PATIENCE_S, HOLD_PATIENCE_S, FAREWELL_PATIENCE_S = 5.0, 20.0, 3.0


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


_OPENER = r"what|when|where|which|who|how|why|(?:can|could|may|would|will|shall|do|did|are|have) (?:i|you|we)\b"
ASKS = _cue(
    rf"(?:^|(?<=, )|(?<=and )|(?<=now )|(?<=so ))(?:{_OPENER}"
    r"|(?:is|has|does) (?:that|this|there|it|he|she|your)\b)"
    r"|please|(?:tell|give|read) (?:me|us)|(?:like|love) to (?:know|hear|get|have|take)|if you (?:know|could|can)\b"
    r"|(?:i|we)(?:'ll| will|'d)?(?: \w+)? need|let(?: me|'s) (?:know|have|get|take|start|begin)|go ahead"
)
CLAUSE_THAT_ASKS = re.compile(rf"(?<=, )(?:and |now |so )?(?:{_OPENER}).*", re.IGNORECASE)
REPEAT = _cue(
    r"repeat|(?:say|have|get|me|try) (?:\w+ ){0,3}again|come again|(?:one more time|once more)|pardon|what was that"
    r"|(?:didn't|did not|couldn't|could not|can't) (?:quite )?(?:catch|get|hear|understand)|missed that"
    r"|(?:broke|breaking|cut|cutting) (?:up|out)"
)
CONFIRM = _cue(
    r"(?:that|this|it|everything|all|i)(?: \w+){0,3} (?<!all )(?<!the )"
    r"(?:right|correct|correctly|accurate)\b(?! (?:now|away))"
    r"|(?:(?<!all )right|correct|yes)\?|(?:that|this|it) all (?:right|correct)\b"
    r"|did you say|you said|(?:to|you|please|me) confirm"
)
OFFER = _cue(
    r"shall (?:i|we)|should i|(?:like|want) me to"
    r"|(?:does|would|will) (?:that|this|it) (?:work|suit|do|be (?:ok|al|fine))"
    r"|is (?:that|this|it) (?:ok|al+ ?right|fine)|sounds? (?:good|ok)|how (?:about|does that|is that)"
    r"|(?:would you like|do you want) (?:to (?:book|go ahead|proceed|confirm|take)|that|it)\b"
)
OPEN_QUESTION = _cue(r"(?:what|when|where|which|who|whom|whose|why)\b|how (?!about|does|is)")
ANYTHING_ELSE = _cue(
    r"(?:any|(?<!or )some)thing (?:else|more|further)|(?:that|this) (?:be )?(?:all|everything)\W*(?:$|for)|other q"
)
ARE_YOU_THERE = _cue(r"(?:you|anyone) (?:still )?(?:there|with me)\?|you hear me")
SPELL = _cue(r"spel[lt]")
FAREWELL = _cue(
    r"(?:good-? ?)?bye\b|have a (?:\w+ ){1,4}(?:day|one|evening|night|weekend)|take care\W*$"
    r"|see you (?:then|soon|(?:on )?\w+day)"
)
REMARK = _cue(r"thank|welcome|hello|hi\b|good|great|perfect|sure|got it|sorry|this is|that|it\b|i\b|we\b|our|you\b")
DONE = _cue(r"(?:booked|confirmed|scheduled|all set|reserved|cancell?ed)\b")
HOLD = _cue(
    r"(?:one|a) (?:moment|second|minute)|hold\b(?! (?:it|that|this|your|a|the (?!line))\b)|bear with"
    r"|let me (?:check|look|see|pull)|transfer|connect"
)


class AnswerChooser:
    def __init__(self, script: Script, embedding: Endpoint) -> None:
        self._answers = script.answers
        self._steps = [step.text for step in script.steps if step.action in SPOKEN_ACTIONS and step.text]
        self._topics = TopicIndex(script.answers, embedding)

    async def prepare(self) -> Sequence[str]:
        await self._topics.prepare()
        return [*(answer.text for answer in self._answers), YES, WRONG, NO_MORE, AGAIN]

    async def aclose(self) -> None:
        await self._topics.aclose()

    async def reply(self, heard: str, earlier: Sequence[CallerReply]) -> CallerReply:
        # A transcriber may make a question of a closing "please".
        heard = re.sub(r"\? please\?", ", please?", heard.replace("’", "'"), flags=re.IGNORECASE)
        sentences = [part for part in re.split(r"(?<=[.?!])(?<!\b[A-Z]\.)(?<![DM]r\.)\s+", heard) if part]
        if not sentences:
            return _prompt(HELLO, earlier, 0)
        asking = [n for n, part in enumerate(sentences) if "?" in part or ASKS.search(part) or REPEAT.search(part)]
        # A closing "Please say yes or no" asks nothing new.
        last = max(asking, key=lambda n: (sentences[n].endswith("?"), n), default=len(sentences) - 1)
        question, context = sentences[last], " ".join(sentences[max(0, last - 1) : last + 2])
        pick = await self._topics.pick(_asking_clause(question), context)
        wants_yes = bool(CONFIRM.search(question) or _is_a_bare_read_back(question, earlier))
        wants_yes = wants_yes and not OPEN_QUESTION.search(question)
        if wrong := self._misread(heard, earlier, pick, wants_yes):
            return CallerReply(Move.CORRECT, (WRONG, *(answer.text for answer in wrong)), wrong, sureness=FITS_WELL)
        if FAREWELL.search(" ".join(sentences[last + 1 :]) if "?" in question else " ".join(sentences[last:])):
            return CallerReply(Move.HANG_UP, patience_s=FAREWELL_PATIENCE_S)
        # "Please confirm your date of birth" names no value, and asks for one.
        if wants_yes and (self._quotes_a_value(heard) or not _fits(pick, FITS_WELL)):
            return CallerReply(Move.CONFIRM, (YES,))
        if asking and not (HOLD.search(question) and "?" not in question):
            return await self._to_question(question, heard, pick, earlier)
        if HOLD.search(question):
            return _prompt(HELLO, earlier, HOLD_PATIENCE_S)
        if DONE.search(heard):
            return CallerReply(Move.HANG_UP, patience_s=STATEMENT_PATIENCE_S)
        # A transcript often lacks the question mark of "And your date of birth."
        is_open = pick.answer not in _given(earlier) and not REMARK.match(question.rpartition(", ")[2])
        if pick.answer and pick.score * pick.chance >= PLAUSIBLE_WITHOUT_A_MARK and is_open:
            return _answer(pick.answer, sureness=pick.score - CONTEXT_COST)
        return _prompt(OKAY, earlier, STATEMENT_PATIENCE_S)

    async def _to_question(self, question: str, heard: str, pick: Pick, earlier: Sequence[CallerReply]) -> CallerReply:
        said = next((reply for reply in reversed(earlier) if reply.move not in (Move.ASK_AGAIN, Move.PROMPT)), None)
        is_new = pick.answer not in _given(earlier)
        if ANYTHING_ELSE.search(question) and not _fits(pick, 1):
            return CallerReply(Move.DECLINE, (NO_MORE,))
        if ARE_YOU_THERE.search(question):
            return CallerReply(Move.CONFIRM, (STILL_HERE,))
        if SPELL.search(question):
            subject = pick.answer if _fits(pick, FITS_WELL) else next(iter(_given(earlier)[::-1]), None)
            if subject:
                return CallerReply(Move.ANSWER, (_spelling(subject.text, question),), (subject,))
        if REPEAT.search(heard) and not _fits(pick, FITS_WELL):
            if said:
                return CallerReply(Move.REPEAT, tuple(a.text for a in said.answers) or said.sentences, said.answers)
            if self._steps:
                return CallerReply(Move.REPEAT, (self._steps[-1],))
        if OFFER.search(question) and not OPEN_QUESTION.search(question) and not (is_new and _fits(pick, FITS_SURELY)):
            return CallerReply(Move.CONFIRM, (YES_PLEASE,))
        if several := await self._asked_together(question):
            return _answer(*several)
        if pick.answer and pick.score * pick.chance >= PLAUSIBLE:
            return _answer(pick.answer, sureness=(pick.score + pick.chance) / 2)
        if earlier and earlier[-1].move is Move.ASK_AGAIN:
            return CallerReply(Move.DECLINE, (UNKNOWN,), sureness=0)
        if pick.answer:
            return CallerReply(Move.ASK_AGAIN, (AGAIN,), sureness=0)
        return CallerReply(Move.DECLINE, (UNKNOWN,), sureness=pick.score / 2)

    async def _asked_together(self, question: str) -> tuple[Answer, ...]:
        parts = [part for part in re.split(r",? and |, ", _asking_clause(question)) if part]
        picks = [await self._topics.pick(part) for part in parts] if " and " in question and len(parts) > 1 else []
        answers = tuple(dict.fromkeys(pick.answer for pick in picks if pick.answer and pick.score >= FITS_SURELY))
        return answers if len(answers) > 1 else ()

    def _misread(self, heard: str, earlier: Sequence[CallerReply], pick: Pick, wants_yes: bool) -> tuple[Answer, ...]:
        given = _given(earlier)
        latest = earlier[-1].answers if earlier else ()
        all_said = [*self._steps, *(reply.text for reply in earlier)]
        # What was only mentioned in passing is put right once, since the mistake may be in the caller's own hearing.
        corrected = {answer for reply in earlier if reply.move is Move.CORRECT for answer in reply.answers}
        return tuple(
            answer
            for answer in dict.fromkeys([*given, *([pick.answer] if wants_yes and pick.answer else [])])
            if (wants_yes or answer not in corrected)
            and is_misread(
                answer.text,
                heard,
                [*all_said, *(other.text for other in self._answers)],
                is_in_question=wants_yes and (answer in latest or (answer == pick.answer and _fits(pick, FITS_WELL))),
                checks_names=wants_yes,
            )
        )

    def _quotes_a_value(self, heard: str) -> bool:
        quoted = values_in(f"so {heard}").keys()
        return any(quoted & values_in(answer.text).keys() for answer in self._answers) or (
            "?" in heard and bool(quoted)
        )


def _asking_clause(question: str) -> str:
    clause = CLAUSE_THAT_ASKS.search(question)
    return clause[0] if clause else question


def _is_a_bare_read_back(question: str, earlier: Sequence[CallerReply]) -> bool:
    """Such as "So that's 555-0142?"."""
    opens_so = re.match(
        r"(?:(?:so|and|okay),? )?(?:is (?:that|it)|was (?:that|it)|that's|it's|your .* is|\d)", question, re.I
    )
    return bool(earlier and earlier[-1].answers and opens_so and "?" in question and values_in(f"so {question}"))


def _fits(pick: Pick, least: float) -> bool:
    return pick.answer is not None and pick.score >= least


def _given(earlier: Sequence[CallerReply]) -> list[Answer]:
    return [answer for reply in earlier for answer in reply.answers]


def _answer(*answers: Answer, sureness: float = 1) -> CallerReply:
    return CallerReply(Move.ANSWER, tuple(answer.text for answer in answers), answers, sureness=sureness)


def _prompt(words: str, earlier: Sequence[CallerReply], patience_s: float) -> CallerReply:
    """To an agent that has asked nothing. If that was tried last time, the call is over."""
    if earlier and earlier[-1].move is Move.PROMPT:
        return CallerReply(Move.HANG_UP, patience_s=patience_s, sureness=0)
    return CallerReply(Move.PROMPT, (words,), patience_s=patience_s, sureness=0)


def _spelling(text: str, question: str) -> str:
    if re.search(r"\b\w-\w-\w\b|\d", text):
        return text
    names = re.findall(r"\b[A-Z][\w'’]+", re.sub(r"^(?:It's|It is|My|This is|I'm|The)\b", "", text)) or text.split()
    if re.search(r"last|surname|family", question, re.IGNORECASE) and "first" not in question:
        names = names[-1:]
    elif "first" in question and "last" not in question:
        names = names[:1]
    return spelt(" ".join(re.sub("['’]", "", name) for name in names))
