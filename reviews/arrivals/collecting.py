"""A platform's call as an export with its recording. It needs no database, so `voicelab review` shares it."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from calls.hosted.platforms import APIS
from calls.hosted.platforms.base import HostedApi, LiveAgent, is_id
from calls.hosted.platforms.documents import Document
from calls.hosted.platforms.faults import NoConnection, NotOnPlatform, PlatformFault, Throttled
from reviews.analysis.platforms import read_settings
from reviews.display.progress import Progress
from reviews.ingest.importers import Export, UnreadableExport, read_call
from reviews.ingest.importers.export import EmptyExport
from reviews.ingest.sources import Batch, Source
from reviews.ingest.unpacking import Scratch
from voicelab.profiles.sources import BUILTIN

# A command has nothing else to do while it is throttled.
LONGEST_PAUSE_S = 120


class Collector:
    """For a short stretch of work, since it remembers each agent as it was first read."""

    def __init__(self, api: HostedApi) -> None:
        self.api = api
        self._agents: dict[str, LiveAgent | None] = {}

    def export(self, call: Document) -> Export:
        """With its agent's settings, if those have not changed since the call. Raises UnreadableExport."""
        export = read_call(self.api.platform.key, call)
        live, snapshot = self._live_agent(export.agent_id), export.snapshot
        if not (live and export.started_at and live.edited_at < export.started_at):
            return export
        if snapshot.agent_version not in (None, live.version):
            return export
        own = {key: setting for key, setting in snapshot.settings.items() if setting.source != BUILTIN}
        settings = read_settings(self.api.platform, live.document) | own
        known = {"settings": settings, "agent_version": live.version[:100] or None}
        return replace(export, snapshot=snapshot.model_copy(update=known))

    def _live_agent(self, agent_id: str) -> LiveAgent | None:
        if agent_id not in self._agents:
            try:
                self._agents[agent_id] = self.api.live_agent(agent_id) if is_id(agent_id) else None
            except Throttled:
                raise
            except PlatformFault:
                # The agent may be gone, or hidden from this key. Its calls are wanted all the same.
                self._agents[agent_id] = None
        return self._agents[agent_id]

    def recording(self, call: Document, scratch: Scratch) -> Path:
        path = scratch.path_for("recording")
        with path.open("wb") as file:
            try:
                self.api.download_recording(call, file)
            except NotOnPlatform:
                raise NotOnPlatform(f"{self.api.platform.name} has no recording of it.") from None
        return path


def add_recent_calls(address: str, last: timedelta, scratch: Scratch, batch: Batch) -> int:
    """Adds one agent's finished calls to the batch, with the environment's key. Gives how many.

    Raises PlatformFault if there is no such agent, or no connection.
    """
    platform, _, agent_id = address.partition(":")
    if not is_id(agent_id):
        raise PlatformFault(f"Write the agent's id after the colon, as in {platform}:ID.")
    with APIS[platform](APIS[platform].key_in_environment()) as api:
        api.sender.longest_pause_s = LONGEST_PAUSE_S
        api.live_agent(agent_id)
        collector, found = Collector(api), []
        ids = _ids(api, agent_id, last)
        with Progress(len(ids), "call", "Fetching") as progress:
            for call_id in ids:
                label = f"{platform}:{call_id}"
                try:
                    call = api.call(call_id)
                    if api.is_finished(call) and not api.is_test_call(call):
                        export = collector.export(call)
                        found.append(Source(label, _audio(collector, call, scratch), export))
                except EmptyExport:
                    pass
                except NoConnection:
                    raise
                except (PlatformFault, UnreadableExport) as fault:
                    batch.problems.append(f"{label}: {str(fault).rstrip('.')}.")
                progress.count()
    batch.sources += sorted(found, key=lambda source: str(source.export and source.export.started_at))
    return len(found)


def _ids(api: HostedApi, agent_id: str, last: timedelta) -> list[str]:
    until, cursor, ids = datetime.now(UTC), "", []
    while True:
        page = api.calls(until - last, until, cursor, agent_id)
        ids += page.ids
        if not (cursor := page.cursor):
            return list(dict.fromkeys(ids))


def _audio(collector: Collector, call: Document, scratch: Scratch) -> tuple[Path, ...]:
    try:
        return (collector.recording(call, scratch),)
    except NotOnPlatform:
        return ()
