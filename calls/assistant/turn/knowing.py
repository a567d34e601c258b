"""Whether the built-in chat model has anything to answer from.

Left to itself it says yes to whatever is asked, and once shown how to decline it declines everything. So the Lab
decides, and declines for it.
"""

import re
from collections.abc import Sequence

from calls.assistant.clauses import SENTENCE_MARKS
from calls.record.snapshot import Snapshot
from rerank.retrieval.retriever import Retrieval
from voicelab.inference.chunks import Message
from voicelab.inference.dialects.client import Client
from voicelab.inference.faults import ModelFault
from voicelab.modelserver.catalog import DEFAULT_MODELS
from voicelab.profiles.sources import BUILTIN

DO_NOT_KNOW = "Sorry, I don't have that information, so I don't know."
# On the built-in reranker's scale, where unrelated texts score about 0.00002, and the price of another thing 0.0005.
RELEVANT_SCORE = 0.0007
OTHER_SENTENCES_READ = 8
# The blocks of the instructions in which an operator may have written facts.
TELLING_BLOCKS = ("persona", "instructions", "goal", "knowledge", "contact", "memory")
QUESTION = re.compile(
    r"\?|^(what|when|where|who|why|how|which|do|does|can|could|is|are|will|would|should)\b"
    r"|\b(tell me (?!an?\b)|wondering|(need|want|like) to know)\b",
    re.I,
)
SMALL_TALK = re.compile(
    r"\W*((hello|hi|hey|sorry|okay|good \w+)\W*)*"
    r"(how are you( doing| today)?|can you (hear|help) me|are you (still )?there|who are you|pardon|what"
    r"|(can|could) you (repeat that|say that again)( please)?)?\W*",
    re.I,
)
SENTENCE = re.compile(rf"[^\n{SENTENCE_MARKS}]+")


async def is_unanswerable(
    built_in: Client, question: str, found: Retrieval | None, snapshot: Snapshot, history: Sequence[Message]
) -> bool:
    """True of a question on which no fact, no instruction and nothing that the person said earlier has a bearing."""
    if not QUESTION.search(question) or SMALL_TALK.fullmatch(question):
        return False
    try:
        if found and await _any_is_relevant(built_in, question, [*found.facts, *found.memories]):
            return False
        return not await _any_is_relevant(built_in, question, _likeliest(question, _other_sentences(snapshot, history)))
    except ModelFault:
        # The chat model is on the same server, and the request to it reports the fault.
        return False


def without_declined(history: Sequence[Message]) -> list[Message]:
    """The model would copy a refusal for the rest of the call, even one that was cut short."""
    kept: list[Message] = []
    for message in history:
        said = message["content"]
        if message["role"] == "assistant" and isinstance(said, str) and said and DO_NOT_KNOW.startswith(said):
            kept = kept[:-1] if kept and kept[-1]["role"] == "user" else kept
        else:
            kept.append(message)
    return kept


async def _any_is_relevant(built_in: Client, question: str, passages: Sequence[str]) -> bool:
    scores = await built_in.request_scores(DEFAULT_MODELS["rerank"], question, passages) if passages else []
    return any(scored.score >= RELEVANT_SCORE for scored in scores)


def _other_sentences(snapshot: Snapshot, history: Sequence[Message]) -> list[str]:
    telling = set(TELLING_BLOCKS) - {key for key, setting in snapshot.settings.items() if setting.source == BUILTIN}
    texts = [str(block.get("text", "")) for block in snapshot.blocks if str(block.get("name")) in telling]
    said = (message["content"] for message in history if message["role"] != "assistant")
    texts += [
        part
        for text in said
        if isinstance(text, str)
        for part in re.split(r"(?<=[.!?])\s", text)
        if not QUESTION.search(part)
    ]
    return [sentence.strip() for text in texts for sentence in SENTENCE.findall(text) if " " in sentence.strip()]


def _likeliest(question: str, sentences: list[str]) -> list[str]:
    """Those that share the most words with the question, since reading long instructions whole would delay the turn."""
    stems = _stems(question)
    return sorted(sentences, key=lambda sentence: -len(stems & _stems(sentence)))[:OTHER_SENTENCES_READ]


def _stems(text: str) -> set[str]:
    return {word[:4] for word in re.findall(r"\w{3,}", text.lower())}
