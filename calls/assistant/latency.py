"""One timeline for a voice turn: the client's half joined to the server's. It holds times and sizes, and no words.

The halves come from two clocks, so only durations are combined, never moments.
"""

from itertools import pairwise
from typing import Annotated, Literal
from uuid import UUID

from pydantic import AwareDatetime, Field

from calls.assistant.stages import Entry, Stage
from voicelab.frozen import Frozen

Seconds = Annotated[float, Field(ge=0, le=86_400)]


class Transfer(Frozen):
    kind: Literal["take", "archive", "photo"]
    bytes: int = Field(ge=0, le=2**40)
    seconds: Seconds
    # The `total` of the answer's Server-Timing.
    server_s: Seconds = 0
    # Relative to the POST. Only an upload before it kept the speaker waiting.
    when: Literal["before", "after"] = "before"

    @property
    def link_s(self) -> float:
        return max(self.seconds - self.server_s, 0)


class Before(Frozen):
    """Seconds before the POST at which speech ended, and at which its transcript arrived."""

    speech_end_s: Seconds | None = None
    transcription_s: Seconds | None = None


class After(Frozen):
    """Seconds after the POST. The first unit is the first piece of text that was ready to be spoken."""

    first_text_s: Seconds | None = None
    done_s: Seconds | None = None
    first_unit_s: Seconds | None = None
    first_audio_s: Seconds | None = None


class ClientHalf(Frozen):
    before: Before = Field(default_factory=Before)
    uploads: tuple[Transfer, ...] = Field(default=(), max_length=20)
    after: After = Field(default_factory=After)


class ServerHalf(Frozen):
    entered: dict[Stage, float]
    # From first entering each stage until first entering the next. The stage that was still running has none.
    stages_s: dict[Stage, float]


class Figures(Frozen):
    # From the end of speech to the first sound.
    total_s: float | None
    # Uploads before the POST: on the link, and in the server.
    transfer_s: float
    upload_server_s: float
    # From the POST to the first text: in the server, and on the link.
    server_to_text_s: float | None
    link_to_text_s: float | None
    text_to_audio_s: float | None
    compacting_s: float | None


class TurnLatency(Frozen):
    request_id: UUID
    at: AwareDatetime
    client: ClientHalf
    # None if the board no longer held the request.
    server: ServerHalf | None
    figures: Figures


def join(request_id: UUID, client: ClientHalf, entry: Entry | None, at: AwareDatetime) -> TurnLatency:
    server = server_half(entry.entered) if entry else None
    waited_for = [upload for upload in client.uploads if upload.when == "before"]
    speech_end_s, after = client.before.speech_end_s, client.after
    server_to_text_s = server.entered.get(Stage.WRITING) if server else None
    figures = Figures(
        total_s=_between(None if speech_end_s is None else -speech_end_s, after.first_audio_s),
        transfer_s=round(sum(upload.link_s for upload in waited_for), 3),
        upload_server_s=round(sum(upload.seconds - upload.link_s for upload in waited_for), 3),
        server_to_text_s=server_to_text_s,
        link_to_text_s=_between(server_to_text_s, after.first_text_s),
        text_to_audio_s=_between(after.first_text_s, after.first_audio_s),
        compacting_s=server.stages_s.get(Stage.COMPACTING) if server else None,
    )
    return TurnLatency(request_id=request_id, at=at, client=client, server=server, figures=figures)


def server_half(entered: dict[Stage, float]) -> ServerHalf:
    in_order = sorted(entered.items(), key=lambda item: (item[1], list(Stage).index(item[0])))
    stages_s = {stage: round(end - start, 4) for (stage, start), (_, end) in pairwise(in_order)}
    return ServerHalf(entered=dict(in_order), stages_s=stages_s)


def _between(start_s: float | None, end_s: float | None) -> float | None:
    """None if either is unknown or they are out of order, as when an announcement sounded before the text."""
    return None if start_s is None or end_s is None or end_s < start_s else round(end_s - start_s, 3)
