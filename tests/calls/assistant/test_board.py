import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import UUID, uuid4

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import InvalidStatus

from calls.assistant.board import hub, sockets, store
from calls.assistant.board.reading import read
from calls.assistant.conversations import open_conversation
from calls.assistant.models import Conversation
from calls.assistant.stages import Board, Entry, Mark, Stage, TurnScope
from calls.assistant.turn.marks import Marks
from tests.calls.assistant.client import Chat, http_client, receive_until
from tests.support.waiting import wait_until

NOW = timezone.now()


def mark(request, stage, *, opens=False, background=False, scope=None, at=NOW):
    entry = Entry(request_id=UUID(int=request), stage=stage, background=background, started_at=at, marked_at=at)
    return Mark(scope or TurnScope(1, UUID(int=1)), entry, opens)


def watchers():
    return sum(len(each) for one in list(hub._hubs.values()) for each in list(one.watchers.values()))


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from(Stage)), min_size=1))
def test_the_newest_running_turn_is_shown_whatever_else_is_marked(steps):
    board, opened, stages = Board(), [], {}
    for request, stage in steps:
        board = board.after(mark(request, stage, opens=request not in opened, background=request == 0))
        opened += [] if request in opened else [request]
        stages[request] = stage

    newest = next((request for request in reversed(opened) if request), None)
    assert board.seq == len(steps)
    if newest and stages[newest] is not Stage.DONE:
        assert (board.showing(NOW).request_id.int, board.showing(NOW).stage) == (newest, stages[newest])


def test_a_done_entry_leaves_after_ten_minutes():
    board = Board().after(mark(1, Stage.DONE))

    assert board.showing(NOW + timedelta(seconds=599))
    assert board.showing(NOW + timedelta(seconds=600)) is None


@pytest.mark.parametrize("private", [False, True])
def test_the_last_64_finished_turns_stay_findable(writer, workspace, private):
    scope = TurnScope(workspace.pk, uuid4(), private=private)
    if not private:
        open_conversation(scope, Conversation.Kind.CHAT)
    turns = [Marks(scope) for _ in range(66)]
    for marks in turns:
        marks.enter(Stage.RECEIVED)
        marks.finish()
    writer()

    found = [read(scope.conversation_id, marks.request_id, [workspace.pk]).stage for marks in turns]
    assert found == [None] * 2 + ["done"] * 64


def test_an_entry_keeps_when_it_first_entered_each_stage(chat):
    request_id = uuid4()
    for at_s, stage in enumerate(["received", "model", "tool", "model"]):
        entry = chat.publish(request_id, stage, at_s=at_s).json()

    assert (entry["seq"], entry["stage"], entry["entered"]) == (4, "model", {"received": 0, "model": 1, "tool": 2})
    assert chat.stage(request_id=str(uuid4()))["stage"] is None
    assert chat.publish(request_id, "tool", detail="what the user said").status_code == 400
    assert "before_reply, background" in chat.publish(request_id, "compacting", detail="other").text


def test_the_long_poll_answers_when_its_own_request_passes_seq(chat):
    mine, other = uuid4(), uuid4()

    with ThreadPoolExecutor() as pool:
        poll = pool.submit(chat.stage, request_id=str(mine), seq=0)
        wait_until(watchers)
        chat.publish(other, "model")
        chat.publish(other, "writing")
        assert not poll.done()
        chat.publish(mine, "received")

        assert (poll.result()["stage"], poll.result()["seq"]) == ("received", 3)


def test_the_long_poll_answers_with_what_there_is_when_its_time_is_up(chat, monkeypatch):
    monkeypatch.setattr(sockets, "LONG_POLL_S", 0.05)
    seq = chat.publish(request_id := uuid4(), "model").json()["seq"]

    assert chat.stage(request_id=str(request_id), seq=seq)["stage"] == "model"
    assert chat.stage(request_id="", seq="")["stage"] == "model"
    assert chat.http.get(f"/api/chat/stage/{chat.id}?seq=soon").status_code == 400


def test_waiting_polls_hold_no_thread_and_leave_with_their_clients(chat):
    url = chat.http.base_url
    request = (
        f"GET /api/chat/stage/{chat.id}?seq=0 HTTP/1.1\r\nHost: {url.host}\r\n"
        f"Authorization: {chat.http.headers['Authorization']}\r\n\r\n"
    )
    threads_before = threading.active_count()
    clients = [socket.create_connection((url.host, url.port)) for _ in range(80)]
    for client in clients:
        client.sendall(request.encode())
    wait_until(lambda: watchers() == 80)

    assert threading.active_count() - threads_before < 40
    for client in clients:
        client.close()
    wait_until(lambda: watchers() == 0, timeout_s=20)


def test_the_socket_pushes_and_resumes_by_sequence_number(chat):
    request_id = uuid4()
    with chat.socket() as first:
        assert json.loads(first.recv())["stage"] is None
        chat.publish(request_id, "model")
        seq = receive_until(first, lambda entry: entry["stage"] == "model")["seq"]
    wait_until(lambda: not watchers())
    with chat.socket(f"?seq={seq}") as current:
        wait_until(watchers)
        chat.publish(request_id, "thinking", chars=12)
        assert json.loads(current.recv())["thinking_chars"] == 12
    chat.publish(request_id, "writing")
    with chat.socket(f"?seq={seq}") as behind:
        assert list(json.loads(behind.recv())["entered"]) == ["model", "thinking", "writing"]


def test_a_mark_that_nobody_announced_is_found_in_its_row(chat, workspace):
    scope = TurnScope(workspace.pk, UUID(chat.id))
    open_conversation(scope, Conversation.Kind.CHAT)

    with chat.socket() as watcher:
        watcher.recv()
        store.apply([mark(1, Stage.MEMORY, scope=scope, at=timezone.now())])

        assert json.loads(watcher.recv(timeout=9))["stage"] == "memory"


def test_a_stranger_can_neither_watch_nor_poll(chat, live_url):
    stranger = Chat(http_client(live_url, "unknown"), conversation_id=chat.id)

    with pytest.raises(InvalidStatus):
        stranger.socket().recv()
    assert stranger.http.get(f"/api/chat/stage/{chat.id}?seq=0").status_code == 401


def test_an_outside_background_pass_never_masks_a_running_turn(chat):
    turn, summary = uuid4(), uuid4()
    chat.publish(turn, "writing")
    chat.publish(summary, "compacting", detail="codex", background=True)
    during = chat.stage()
    chat.publish(turn, "done")
    after_the_turn = chat.stage()
    chat.publish(summary, "done", by="codex-cli")
    finished = chat.stage()

    assert (during["stage"], during["compacting"]) == ("writing", "codex")
    assert (after_the_turn["stage"], after_the_turn["detail"]) == ("compacting", "codex")
    assert (finished["request_id"], finished["compacting"]) == (str(turn), None)
    assert (finished["compacted"]["kind"], finished["compacted"]["by"]) == ("codex", "codex-cli")


def test_a_quiet_socket_repeats_the_board(chat, monkeypatch):
    monkeypatch.setattr(sockets, "HEARTBEAT_S", 0.01)

    with chat.socket("?seq=0") as watcher:
        assert watcher.recv(timeout=30) == watcher.recv(timeout=30)
