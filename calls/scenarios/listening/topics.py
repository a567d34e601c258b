"""Which of a scenario's answers a question asks for, by the meaning of the words."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import numpy as np

from calls.checks.meaning import WEEKDAYS
from calls.checks.terms import MONTHS
from calls.scenarios.listening.common_topics import COMMON_TOPICS, CommonTopic
from calls.scenarios.script import Answer
from voicelab.inference.dialects.client import Vectors

Embed = Callable[[Sequence[str]], Awaitable[Vectors]]

# Likeness is a cosine. These were chosen on benchmarks/caller/tuning_questions.yaml.
SAME_TOPIC, RELATED_TOPIC = 0.8, 0.6
# The caller does not know, if a common topic with no answer fits this well, and by this much better than any answer.
UNANSWERED_FIT, UNANSWERED_LEAD = 0.8, 0.15
# The answer's own words are a hint too: "A golden retriever" fits "What kind of dog?".
ANSWER_WEIGHT = 0.5
NAMED_BONUS, KIND_BONUS = 0.2, 0.25
# The wordings of a topic that is only related count for less.
RELATED_WEIGHT = 0.7
_TIMES = "|".join((*MONTHS, *WEEKDAYS, "today|tomorrow|yesterday|morning|afternoon|evening|noon|week|date|time|day"))
# A question word, and what the topic or words of an answer to it look like.
KINDS = {
    r"\bwhom?\b|\bwhose\b": r"\b[Nn]ame\b|\b(?:Dr|Mr|Mrs|Ms|[Mm]y \w+) [A-Z]|: [A-Z]\w+ [A-Z]\w+\W*$",
    r"\bwhen\b|what (?:day|time)": rf"(?i)\b(?:{_TIMES})\b",
    r"\bwhere": r"(?i)\b(?:address|street|road|lane|avenue|city|town|location|destination|place)\b",
    r"\bwhy\b": r"(?i)\b(?:reason|problem|because|purpose)\b",
}
SMALL_WORDS = frozenset({"a", "the", "of", "for", "your", "or", "to", "is", "what", "you"})


@dataclass(frozen=True)
class Pick:
    answer: Answer | None
    score: float


class TopicIndex:
    def __init__(self, answers: Sequence[Answer], embed: Embed) -> None:
        self._answers, self._embed = answers, embed
        self._wordings: list[Vectors] = []

    async def prepare(self) -> None:
        same, related = await self._common_topics_of_answers()
        spare = [topic for topic in COMMON_TOPICS if not any(topic in linked for linked in same)]
        for linked in same:
            families = {topic.family for topic in linked} - {""}
            linked += [topic for topic in spare if topic.family in families]
            spare = [topic for topic in spare if topic not in linked]
        for answer, linked, near in zip(self._answers, same, related, strict=True):
            own = [wording for name in _names(answer) for wording in (name, _asking(name))]
            wordings = await self._embed([*own, *_questions(linked)])
            if borrowed := _questions([topic for topic in near if topic in spare]):
                wordings = np.concatenate([wordings, np.float32(RELATED_WEIGHT) * await self._embed(borrowed)])
            self._wordings.append(wordings)
        unanswered = [topic for topic in spare if not any(topic in near for near in related)]
        self._unanswered = await self._embed(_questions(unanswered) or ["?"])
        self._wholes = await self._embed([_whole(answer) for answer in self._answers])

    async def picks(self, questions: Sequence[str]) -> list[Pick]:
        picks = []
        for question, vector in zip(questions, await self._embed(questions), strict=True):
            likeness, wholes = np.array([(each @ vector).max() for each in self._wordings]), self._wholes @ vector
            named = np.array([NAMED_BONUS * _is_named(answer, question) for answer in self._answers])
            kind = np.array([KIND_BONUS * _is_of_the_kind(answer, question) for answer in self._answers])
            best = int(np.argmax(likeness + ANSWER_WEIGHT * wholes + named + kind))
            score = float(max(likeness[best], wholes[best]) + named[best])
            unanswered = float((self._unanswered @ vector).max())
            is_unknown = unanswered >= max(UNANSWERED_FIT, score + UNANSWERED_LEAD)
            picks.append(Pick(None, unanswered) if is_unknown else Pick(self._answers[best], score))
        return picks

    async def _common_topics_of_answers(self) -> tuple[list[list[CommonTopic]], list[list[CommonTopic]]]:
        """For each answer, those that are the same as its own, and those that are related."""
        owners = [topic for topic in COMMON_TOPICS for _ in topic.names]
        common = await self._embed([name for topic in COMMON_TOPICS for name in topic.names])
        same, related = [], []
        for answer in self._answers:
            likeness = await self._embed(_names(answer)) @ common.T
            same.append([owners[int(row.argmax())] for row in likeness if row.max() >= SAME_TOPIC])
            near = () if same[-1] else np.flatnonzero(likeness.max(axis=0) >= RELATED_TOPIC)
            related.append(list(dict.fromkeys(owners[n] for n in near)))
        return same, related


def _whole(answer: Answer) -> str:
    return f"{_names(answer)[0]}: {answer.text}"


def _is_of_the_kind(answer: Answer, question: str) -> bool:
    return any(re.search(word, question.lower()) and re.search(kind, _whole(answer)) for word, kind in KINDS.items())


def _names(answer: Answer) -> list[str]:
    return [name.strip() for name in answer.topic.replace("_", " ").split("|") if name.strip()] or [answer.topic]


def _asking(name: str) -> str:
    return name if name.endswith("?") else f"What is your {name}?"


def _questions(topics: Sequence[CommonTopic]) -> list[str]:
    return [question for topic in topics for question in (_asking(topic.names[0]), *topic.questions)]


def _is_named(answer: Answer, question: str) -> bool:
    def words(text: str) -> set[str]:
        return {word.removesuffix("s") for word in re.findall(r"\w+", text.lower()) if word not in SMALL_WORDS}

    return any(words(name) and words(name) <= words(question) for name in _names(answer))
