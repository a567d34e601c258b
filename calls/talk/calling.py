"""The socket of a browser call. A plain ASGI handler, so that no other socket's query can delay its audio."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from channels.db import database_sync_to_async
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.urls import reverse
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from calls.models import Call
from calls.record.records import open_call
from calls.record.snapshotting import take_snapshot
from calls.session.caveats import Caveats, NotYetAccepted, ask_first
from calls.session.holding import hold_call
from calls.talk.forms import CallForm
from calls.transports.browser import BrowserTransport
from voicelab.workspaces.access import Right, workspace_ids_for_scope

# Each call runs its speech detection on this process's loop, which also serves every page.
MOST_CALLS = 16

_sockets: set[WebSocket] = set()


async def call_socket(scope: Scope, receive: Receive, send: Send) -> None:
    socket = WebSocket(scope, receive, send)
    workspace_ids = await workspace_ids_for_scope(scope, Right.PLACE_CALLS)
    if not workspace_ids:
        await socket.close()
        return
    await socket.accept()
    _sockets.add(socket)
    try:
        ending = {"failure": await _hold(socket, workspace_ids)}
    except ValidationError as error:
        ending = {"failure": " ".join(error.messages)}
    except NotYetAccepted as caveats:
        ending = {"failure": "", "caveats": str(caveats)}
    finally:
        _sockets.discard(socket)
    with suppress(WebSocketDisconnect, RuntimeError):
        await socket.send_json({"type": "ended", **ending})
        await socket.close()


async def _hold(socket: WebSocket, workspace_ids: Collection[int]) -> str:
    """Why the call failed, or "" if it did not."""
    if len(_sockets) > MOST_CALLS:
        raise ValidationError(f"This web process is already holding {MOST_CALLS} calls. Try again when one has ended.")
    open_in_thread = database_sync_to_async(_open, thread_sensitive=False)
    call: Call = await open_in_thread(dict(socket.query_params), workspace_ids, socket.scope.get("user"))
    with suppress(WebSocketDisconnect, RuntimeError):
        await socket.send_json(
            {
                "type": "ringing",
                "call_id": str(call.pk),
                "url": reverse("calls:live", args=[call.pk]),
                "progress_url": reverse("calls:progress", args=[call.pk]),
            }
        )
    await hold_call(call, BrowserTransport(socket))
    return call.failure


def _open(query: Mapping[str, str], workspace_ids: Collection[int], user: Any) -> Call:
    form = CallForm(query, workspace_ids)
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())
    workspace, draft = form.cleaned_data["workspace"], form.cleaned_data["draft"]
    snapshot = take_snapshot(workspace, draft=draft, contact=form.cleaned_data["contact"])
    ask_first(query)(Caveats.of(workspace.pk, snapshot, Call.Source.BROWSER))
    return open_call(
        workspace,
        snapshot,
        source=Call.Source.BROWSER,
        is_test=True,
        label=f"Browser call · {draft.name}" if draft else "Browser call",
        draft=draft,
        placed_by=user if isinstance(user, User) else None,
    )
