"""Telling the owner that retrieval is running without one of its models."""

import asyncio
import time
from collections.abc import Callable

from django import db
from django.urls import reverse

from voicelab.inference.faults import ModelFault
from voicelab.runtime.database_thread import DatabaseThread
from voicelab.workspaces.models import NeedsYouItem, Workspace
from voicelab.workspaces.needs_you import raise_item, withdraw_item

REPORT_EVERY_S = 60.0


def report_fault(workspace_id: int, role: str, model: str, cause: str) -> None:
    """`cause` is the Lab's own wording, never a server's, which might quote a turn."""
    if role == "rerank":
        title = f"The reranker {model} is not working"
        effect = "Turns go on in embedding order. Mend the server, or pick another reranker."
        link = reverse("rerank:settings")
    else:
        title = f"The embedding model {model} is not working"
        effect = "Turns go on without searching knowledge and memories, and new ones wait to be embedded."
        link = reverse("admin:rerank_modelserver_changelist")
    if workspace := Workspace.objects.filter(pk=workspace_id).first():
        raise_item(workspace, _key(role, model), title, f"{cause[:1].upper()}{cause[1:]}. {effect}", link=link)


def withdraw_fault(workspace_id: int, role: str, model: str) -> None:
    withdraw_item(Workspace(pk=workspace_id), _key(role, model))


class TurnAlerts:
    """Raises and withdraws alerts without making a turn wait. A write that fails is made again by a later turn."""

    def __init__(self, workspace_id: int, database: DatabaseThread) -> None:
        self._workspace_id = workspace_id
        self._database = database
        items = NeedsYouItem.objects.filter(workspace_id=workspace_id, key__regex="^(rerank|embedding):")
        # When each standing alert may next be written. A healthy turn asks this, and not the database.
        self._due_at = dict.fromkeys(items.values_list("key", flat=True), 0.0)

    def note_fault(self, role: str, model: str, fault: ModelFault) -> None:
        key = _key(role, model)
        if time.monotonic() >= self._due_at.get(key, 0.0):
            self._due_at[key] = time.monotonic() + REPORT_EVERY_S
            self._write(key, lambda: report_fault(self._workspace_id, role, model, fault.cause))

    def note_success(self, role: str, model: str) -> None:
        key = _key(role, model)
        if self._due_at.pop(key, None) is not None:
            self._write(key, lambda: withdraw_fault(self._workspace_id, role, model))

    def _write(self, key: str, write: Callable[[], None]) -> None:
        def check(written: asyncio.Future[None]) -> None:
            try:
                written.result()
            except db.Error:
                self._due_at[key] = 0.0

        self._database.run(write).add_done_callback(check)


def _key(role: str, model: str) -> str:
    return f"{role}:{model}"[:200]
