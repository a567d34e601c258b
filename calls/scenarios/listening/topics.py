"""Which of a scenario's answers a question asks for.

An embedding knows the subject, and a multiple-choice model what is being asked about it. Each alone is wrong about one
time in five, but seldom on the same question.
"""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calls.scenarios.listening.common_topics import COMMON_TOPICS, CommonTopic
from calls.scenarios.listening.kinds import kind_fit
from calls.scenarios.script import Answer
from voicelab.inference.dialects.client import Vectors
from voicelab.inference.dialects.shapes import WireShape
from voicelab.inference.servers import Endpoint

# Likeness is a cosine. These were chosen on benchmarks/caller/tuning_questions.yaml.
SAME_TOPIC, RELATED_TOPIC = 0.8, 0.6
# The caller does not know, if a common topic with no answer fits this well, and by this much better than any answer.
UNANSWERED_FIT, UNANSWERED_LEAD = 0.8, 0.15
NAMED_BONUS = 0.2
# What an earlier sentence loses against the question itself.
CONTEXT_COST = 0.15
# The evidence for a topic, in log odds: its best wording, the topic with its answer, and the kind of answer.
WORDING_WEIGHT, WHOLE_WEIGHT, KIND_WEIGHT = 3.6, 7.7, 3.1
# The same choice is put in two ways: its weight, the question, and an option.
CHOICES = (
    (0.64, 'Which question has the same meaning as "{heard}"', "{asking}"),
    (0.43, "Pick the reply that answers the question. Question: {heard}", "{answer} ({name})"),
)
# What fits the model. The embedding says which topics are left out.
MOST_OPTIONS, HEARD_CHARS, OPTION_CHARS = 12, 300, 120
# The first request may have to fetch the model.
FETCH_TIMEOUT_S = 1800
# The wordings of a topic that is only related count for less.
RELATED_WEIGHT = 0.7
SMALL_WORDS = frozenset({"a", "the", "of", "for", "your", "or", "to", "is", "what", "you"})


@dataclass(frozen=True)
class Pick:
    answer: Answer | None
    score: float
    # Its chance against the scenario's other answers.
    chance: float = 1


class _Chosen(WireShape):
    log_chances: list[float]


class TopicIndex:
    def __init__(self, answers: Sequence[Answer], built_in: Endpoint) -> None:
        self._answers, self._client, self._embedder = answers, built_in.client(), built_in.model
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
        await self._choose("Which?", ["This"], timeout=FETCH_TIMEOUT_S)

    async def aclose(self) -> None:
        await self._client.aclose()

    async def pick(self, question: str, context: str = "") -> Pick:
        """`context` is the question with the words around it."""
        texts = [context or question, question]
        vectors = await self._embed(texts)
        likeness = np.array([(each @ vectors.T).max(axis=0) for each in self._wordings])
        kinds = np.array([kind_fit(_whole(answer), question) for answer in self._answers])
        odds = WORDING_WEIGHT * likeness[:, 1] + WHOLE_WEIGHT * self._wholes @ vectors[1] + KIND_WEIGHT * kinds
        likeliest = np.sort(np.argsort(-odds)[:MOST_OPTIONS])
        odds = odds[likeliest] + await self._choice_odds(texts[0], [self._answers[n] for n in likeliest])
        best = int(likeliest[odds.argmax()])
        answer, chance = self._answers[best], float(1 / np.exp(odds - odds.max()).sum())

        def as_read_in(n: int) -> Pick:
            score = float(max(likeness[best, n], self._wholes[best] @ vectors[n]))
            score += NAMED_BONUS * _is_named(answer, texts[n])
            unanswered = float((self._unanswered @ vectors[n]).max())
            is_unknown = unanswered >= max(UNANSWERED_FIT, score + UNANSWERED_LEAD)
            return Pick(None, unanswered) if is_unknown else Pick(answer, score, chance)

        in_context, alone = as_read_in(0), as_read_in(1)
        return in_context if in_context.score - CONTEXT_COST > alone.score else alone

    async def _choice_odds(self, heard: str, answers: Sequence[Answer]) -> NDArray[np.float64]:
        fields = [{"name": _names(a)[0], "asking": _asking(_names(a)[0]), "answer": a.text} for a in answers]
        asked = (
            self._choose(ask.format(heard=heard[-HEARD_CHARS:]), [option.format(**each) for each in fields])
            for _, ask, option in CHOICES
        )
        return np.asarray(np.array([weight for weight, _, _ in CHOICES]) @ await asyncio.gather(*asked))

    async def _choose(self, question: str, options: Sequence[str], **request: float) -> list[float]:
        body = {"question": question, "options": [option[:OPTION_CHARS] for option in options]}
        return (
            await self._client.http.post(f"{self._client.base_url}/choices", _Chosen, json=body, **request)
        ).log_chances

    async def _embed(self, texts: Sequence[str]) -> Vectors:
        return await self._client.embed(self._embedder, texts)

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
