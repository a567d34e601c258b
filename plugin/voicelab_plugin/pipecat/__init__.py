"""The plug-in for Pipecat."""

from typing import Any

from pipecat.pipeline.worker import PipelineWorker

from voicelab_plugin.call import harmless
from voicelab_plugin.lab import Lab
from voicelab_plugin.pipecat.observer import LabObserver


@harmless
def attach(worker: PipelineWorker, opening: Any = None, *, lab: Lab | None = None) -> None:
    """Call it before the worker runs.

    On Twilio's Media Streams, `opening` is the runner's arguments, or the call data of `parse_telephony_websocket`.
    """
    call_data = getattr(opening, "call_data", None) or opening
    body = getattr(call_data, "body", call_data)
    worker.add_observer(LabObserver(worker, lab or Lab(), body if isinstance(body, dict) else {}))
