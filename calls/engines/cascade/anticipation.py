"""Has the model read the likely facts and the first words of a question while the caller is still asking it."""

from collections.abc import Callable, Sequence

from calls.assistant.assistant import Assistant
from calls.engines.base import Link
from voicelab.audio.pcm import Audio, seconds
from voicelab.inference.chunks import Message
from voicelab.inference.faults import ModelFault

FIRST_LOOK_AFTER_S = 0.6
BETWEEN_LOOKS_S = 0.3
LONGEST_CLIP_S = 7.0


async def anticipate(
    link: Link, assistant: Assistant, history: Sequence[Message], clip: Callable[[], Audio], language: str | None
) -> None:
    """Runs until cancelled. Its only effect is on the model server's prefix cache."""
    await link.sleep(FIRST_LOOK_AFTER_S)
    try:
        while seconds(audio := clip()) < LONGEST_CLIP_S:
            if words := (await assistant.speech.transcribe(audio, language)).text:
                turn = assistant.begin(words, history, spoken=True, held=True)
                try:
                    await anext(turn, None)
                finally:
                    turn.cancel()
            await link.sleep(BETWEEN_LOOKS_S)
    except ModelFault:
        # Only a head start is lost. If the fault lasts, the turn itself meets it and reports it.
        return
