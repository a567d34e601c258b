"""The messages of a request, ordered for a longest-prefix cache: what changes least comes first."""

import re
from collections.abc import Sequence

from calls.assistant.turn.knowing import without_declined
from calls.record.snapshot import Snapshot
from rerank.retrieval.retriever import Retrieval
from voicelab.inference.chunks import Message
from voicelab.profiles.briefs.instructions import render_turn_context

QUESTION_LABEL = "Question: "
HEADING = re.compile(r"^#+ .*\n(?=\s*\S)", re.MULTILINE)


def opening(snapshot: Snapshot, history: Sequence[Message]) -> list[Message]:
    """All that is known before the person speaks."""
    system = [{"role": "system", "content": snapshot.instructions}] if snapshot.instructions else []
    examples = [
        {"role": role, "content": words}
        for example in snapshot.example_turns
        for role, words in (
            ("user", f"{render_turn_context([example.fact], [])}\n\n{QUESTION_LABEL}{example.question}"),
            ("assistant", example.answer),
        )
    ]
    return [*system, *examples, *(without_declined(history) if examples else history)]


def question(
    text: str,
    found: Retrieval | None,
    language: str | None,
    images: Sequence[str] = (),
    *,
    as_in_examples: bool = False,
) -> Message:
    """`language` is given only when it is not the one that the instructions name. `images` are data URLs."""
    found = found or Retrieval()
    # The built-in model copies a fact from its first word, and would read its headings aloud.
    facts = [HEADING.sub("", fact) for fact in found.fact_texts] if as_in_examples else found.facts
    context = render_turn_context(facts, found.memories)
    text = f"{QUESTION_LABEL}{text}" if context and as_in_examples else text
    steer = f"(Reply in the language whose ISO 639 code is {language}.)" if language else ""
    words = "\n\n".join(part for part in (context, text, steer) if part)
    if not images:
        return {"role": "user", "content": words}
    pictures = [{"type": "image_url", "image_url": {"url": url}} for url in images]
    return {"role": "user", "content": [*pictures, {"type": "text", "text": words}]}


def has_images(messages: Sequence[Message]) -> bool:
    return any(isinstance(message.get("content"), list) for message in messages)


def without_images(messages: Sequence[Message]) -> list[Message]:
    """Says that a photo was left out, so that the model does not make up what it shows."""
    return [
        {**message, "content": f"(A photo was attached that you cannot see.)\n{message['content'][-1]['text']}"}
        if has_images([message])
        else message
        for message in messages
    ]
