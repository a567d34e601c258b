"""Which of a scenario's answers a question asks for, by the meaning of the words."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import numpy as np

from calls.scenarios.listening.common_topics import COMMON_TOPICS, CommonTopic
from calls.scenarios.script import Answer
from voicelab.inference.dialects.client import Vectors

Embed = Callable[[Sequence[str]], Awaitable[Vectors]]

# All are cosines.
SAME_TOPIC = 0.8
# By this much a common topic with no answer must beat every answer, for the caller to say that it does not know.
UNANSWERED_LEAD = 0.15
# The answer's own words are a hint too: "A golden retriever" fits "What breed?".
ANSWER_WEIGHT = 0.3
NAMED_BONUS = 0.2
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
        links = await self._common_topics_of_answers()
        spare = [topic for topic in COMMON_TOPICS if not any(topic in linked for linked in links)]
        for linked in links:
            families = {topic.family for topic in linked} - {""}
            linked += [topic for topic in spare if topic.family in families]
            spare = [topic for topic in spare if topic not in linked]
        for answer, linked in zip(self._answers, links, strict=True):
            own = [wording for name in _names(answer) for wording in (name, _asking(name))]
            self._wordings.append(await self._embed([*own, *_questions(linked)]))
        self._unanswered = await self._embed(_questions(spare) or ["?"])
        self._texts = await self._embed([answer.text for answer in self._answers])

    async def picks(self, questions: Sequence[str]) -> list[Pick]:
        picks = []
        for question, vector in zip(questions, await self._embed(questions), strict=True):
            likeness = np.array([(wordings @ vector).max() for wordings in self._wordings])
            scores = likeness + [NAMED_BONUS * _is_named(answer, question) for answer in self._answers]
            best = int(np.argmax(scores + ANSWER_WEIGHT * (self._texts @ vector)))
            unanswered = float((self._unanswered @ vector).max()) - UNANSWERED_LEAD
            is_known = scores[best] >= unanswered
            picks.append(Pick(self._answers[best], float(scores[best])) if is_known else Pick(None, unanswered))
        return picks

    async def _common_topics_of_answers(self) -> list[list[CommonTopic]]:
        owners = [topic for topic in COMMON_TOPICS for _ in topic.names]
        common = await self._embed([name for topic in COMMON_TOPICS for name in topic.names])
        links = []
        for answer in self._answers:
            likeness = await self._embed(_names(answer)) @ common.T
            links.append([owners[int(row.argmax())] for row in likeness if row.max() >= SAME_TOPIC])
        return links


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
