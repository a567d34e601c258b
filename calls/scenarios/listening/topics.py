"""Which of a scenario's answers a question asks for, by the meaning of the words."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import numpy as np

from calls.scenarios.listening.common_topics import COMMON_TOPICS, CommonTopic
from calls.scenarios.listening.kinds import kind_fit
from calls.scenarios.script import Answer
from voicelab.inference.dialects.client import Vectors

Embed = Callable[[Sequence[str]], Awaitable[Vectors]]

# Likeness is a cosine. These were chosen on benchmarks/caller/tuning_questions.yaml.
SAME_TOPIC, RELATED_TOPIC = 0.8, 0.6
# The caller does not know, if a common topic with no answer fits this well, and by this much better than any answer.
UNANSWERED_FIT, UNANSWERED_LEAD = 0.8, 0.15
NAMED_BONUS = 0.2
# What an earlier sentence loses against the question itself.
CONTEXT_COST = 0.15
# The evidence for a topic, in log odds. Its share is weighed in the context, the question and the question's head.
LIKENESS_WEIGHT, KIND_WEIGHT, SHARE_WEIGHTS = 4.0, 4.0, (3.0, 8.0, 7.0)
# A question that is this unlike every topic, such as "Which one?", leans on its context.
VAGUE, VAGUE_SHARE_WEIGHTS = 0.35, (14.0, 2.0, 2.0)
# Keeps the shares of two nearly equal topics steady.
RIDGE = 0.3
# The wordings of a topic that is only related count for less.
RELATED_WEIGHT = 0.7
# "The zip for that address" asks for a zip: the head of the question ends here.
AFTER_THE_HEAD = re.compile(r"(?<=\w) (?:for|of|on|in|at|about|with) (?:the|that|this|your)\b.*")
SMALL_WORDS = frozenset({"a", "the", "of", "for", "your", "or", "to", "is", "what", "you"})


@dataclass(frozen=True)
class Pick:
    answer: Answer | None
    score: float
    # Its chance against the scenario's other answers.
    chance: float = 1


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
        # A question is taken apart into a share of each topic, so what all the topics have in common counts for none.
        centres = _unit(_unit(np.array([each.mean(axis=0) for each in self._wordings])) + self._wholes)
        self._to_shares = np.linalg.solve(centres @ centres.T + RIDGE * np.eye(len(centres)), centres)

    async def pick(self, question: str, context: str = "") -> Pick:
        """`context` is the question with the words around it."""
        texts = [context or question, question, AFTER_THE_HEAD.sub("", question)]
        vectors = await self._embed(texts)
        likeness = np.array([(each @ vectors.T).max(axis=0) for each in self._wordings])
        kinds = np.array([kind_fit(_whole(answer), question) for answer in self._answers])
        weights = VAGUE_SHARE_WEIGHTS if likeness[:, 1].max() < VAGUE else SHARE_WEIGHTS
        odds = LIKENESS_WEIGHT * likeness[:, 1] + KIND_WEIGHT * kinds + self._to_shares @ vectors.T @ weights
        best = int(odds.argmax())
        answer, chance = self._answers[best], float(1 / np.exp(odds - odds[best]).sum())

        def as_read_in(n: int) -> Pick:
            score = float(max(likeness[best, n], self._wholes[best] @ vectors[n]))
            score += NAMED_BONUS * _is_named(answer, texts[n])
            unanswered = float((self._unanswered @ vectors[n]).max())
            is_unknown = unanswered >= max(UNANSWERED_FIT, score + UNANSWERED_LEAD)
            return Pick(None, unanswered) if is_unknown else Pick(answer, score, chance)

        in_context, alone = as_read_in(0), as_read_in(1)
        return in_context if in_context.score - CONTEXT_COST > alone.score else alone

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


def _unit(vectors: Vectors) -> Vectors:
    units: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return units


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
