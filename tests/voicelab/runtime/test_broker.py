import os
import subprocess
import sys
from queue import Empty

import pytest
from kombu import Connection

from voicelab.runtime.celery import app
from voicelab.runtime.commits import queue_task

CONSUMER = """
import sys, kombu
connection = kombu.Connection("folder://localhost", transport="voicelab.runtime.broker:FolderTransport",
                              transport_options={"folder": sys.argv[1]})
queue = connection.SimpleQueue("work")
"""


@pytest.fixture
def queue(tmp_path):
    options = {"folder": str(tmp_path)}
    with Connection(
        "folder://localhost", transport="voicelab.runtime.broker:FolderTransport", transport_options=options
    ) as broker:
        yield broker.SimpleQueue("work")


def other_process(folder, code):
    command = [sys.executable, "-uc", CONSUMER + code, folder]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_messages_arrive_in_order_and_leave_nothing_behind(queue, tmp_path):
    for number in range(20):
        queue.put(number)

    messages = [queue.get_nowait() for _ in range(20)]
    for message in messages:
        message.ack()

    assert [message.payload for message in messages] == list(range(20))
    assert list((tmp_path / "work").iterdir()) == []


def test_the_message_of_a_killed_worker_is_delivered_again(queue, tmp_path):
    queue.put("review 7")
    with other_process(tmp_path, "print(queue.get_nowait().payload); input()") as worker:
        assert worker.stdout.readline() == "review 7\n"
        with pytest.raises(Empty):
            queue.get_nowait()
        worker.kill()

    assert queue.get_nowait().payload == "review 7"


def test_competing_workers_each_get_a_message_once(queue, tmp_path):
    drain = """
print("ready")
sys.stdin.read()
while queue.qsize():
    try:
        message = queue.get_nowait()
    except queue.Empty:
        continue
    print(message.payload)
    message.ack()
"""
    for number in range(200):
        queue.put(number)
    workers = [other_process(tmp_path, drain) for _ in range(3)]
    assert [worker.stdout.readline() for worker in workers] == ["ready\n"] * 3

    for worker in workers:
        worker.stdin.close()
    delivered = []
    for worker in workers:
        with worker:
            delivered += map(int, worker.stdout)

    assert sorted(delivered) == list(range(200))


def test_a_requeued_message_returns_and_a_rejected_one_does_not(queue):
    queue.put("again")
    queue.get_nowait().requeue()
    queue.get_nowait().reject()

    assert queue.qsize() == 0


def test_a_torn_message_does_not_block_the_queue(queue, tmp_path):
    queue.put("whole")
    (tmp_path / "work" / "0-torn.json").write_text('{"body": "cut sh')

    assert queue.get_nowait().payload == "whole"


@pytest.fixture
def reviews(transactional_db):
    """The Lab's own queue, on whichever broker the tests have."""
    with app.connection_for_read() as broker, broker.SimpleQueue(app.amqp.queues["reviews"]) as queue:
        queue.clear()
        yield queue


def take(queue):
    message = queue.get_nowait()
    message.ack()
    return message.payload[0][0]


def test_a_backlog_is_not_listed_again_for_each_message(reviews, monkeypatch):
    scandir, listed = os.scandir, []
    monkeypatch.setattr(os, "scandir", lambda folder: listed.extend(scandir(folder)) or scandir(folder))

    for number in range(200):
        queue_task("reviews.tasks.review_call", number)
    taken = [take(reviews) for _ in range(200)]

    assert taken == list(range(200))
    assert len(listed) <= 2 * 200


def test_a_task_that_can_wait_is_overtaken_even_once_its_backlog_is_under_way(reviews):
    for name in ("first import", "second import"):
        queue_task("reviews.tasks.review_call", name, can_wait=True)
    assert take(reviews) == "first import"

    queue_task("reviews.tasks.review_call", "test call")

    assert reviews.qsize() == 2
    assert [take(reviews), take(reviews)] == ["test call", "second import"]
