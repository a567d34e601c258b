"""What each part of a wait is called, in charts and findings, and where to look when it is long."""

from typing import NamedTuple

from calls.record.events import WaitStage

UNEXPLAINED = "unexplained"


class StageWording(NamedTuple):
    label: str
    # Within a sentence.
    phrase: str
    where_to_look: str


WORDING: dict[str, StageWording] = {
    WaitStage.END_SILENCE: StageWording(
        "End-of-speech silence",
        "end-of-speech silence",
        "Look at how the agent decides that a turn has ended, and at noise that keeps it open.",
    ),
    WaitStage.TRANSCRIPTION: StageWording(
        "Transcription", "transcription", "Look at the transcriber: a streaming or smaller model finishes sooner."
    ),
    WaitStage.RETRIEVAL: StageWording(
        "Retrieval", "retrieval", "Look at the knowledge base's search and its reranker."
    ),
    WaitStage.FIRST_TOKEN: StageWording(
        "First token",
        "the model's first token",
        "Look at the model: a faster one, a shorter prompt or a prompt cache starts sooner.",
    ),
    WaitStage.TOOL: StageWording("Tool", "a tool call", "Look at the tool and the service behind it."),
    WaitStage.FIRST_CLAUSE: StageWording(
        "First clause",
        "writing the first clause",
        "Look at how fast the model writes, and how much text the agent waits for.",
    ),
    WaitStage.SPEECH: StageWording(
        "Speech", "speech synthesis", "Look at the speech model: a streaming or smaller one starts sooner."
    ),
    WaitStage.PLAYBACK: StageWording(
        "Playback", "playback", "Look at the audio buffers between the speech model and the line."
    ),
    UNEXPLAINED: StageWording(
        "Unexplained",
        "time that no stage explains",
        "Look at the network, the audio buffers and any step that the agent does not time.",
    ),
}
