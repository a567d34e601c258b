import asyncio
import threading
import time
from functools import partial

import pytest

from voicelab.modelserver import scheduler as scheduling
from voicelab.modelserver.scheduler import Scheduler, Urgency


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def scheduler(clock, monkeypatch):
    monkeypatch.setattr(scheduling, "BACKGROUND_HOLD_OFF_S", 0)
    scheduler = Scheduler(clock)
    yield scheduler
    scheduler.close()


def recorded(log, name, ticket):
    for _ in range(2):
        log.append(name)
        yield name


async def occupy(scheduler, urgency=Urgency.IMMEDIATE):
    """Hold the processor in one step. Gives the task, its ticket and the event that ends the step."""
    tickets, release = [], threading.Event()

    def work(ticket):
        tickets.append(ticket)
        release.wait(30)
        yield "done"

    task = asyncio.create_task(scheduler.collect(work, urgency))
    while not tickets:
        await asyncio.to_thread(time.sleep, 0.001)
    return task, tickets[0], release


async def submit(scheduler, log, urgency):
    task = asyncio.create_task(scheduler.collect(partial(recorded, log, urgency.name), urgency))
    await asyncio.sleep(0)
    return task


async def test_speech_goes_before_a_reply_and_a_reply_before_a_prefill(scheduler):
    log = []
    first, _, release = await occupy(scheduler)
    tasks = [await submit(scheduler, log, urgency) for urgency in reversed(Urgency)]

    release.set()
    await asyncio.gather(first, *tasks)

    assert log == ["IMMEDIATE", "IMMEDIATE", "REPLY", "REPLY", "BACKGROUND", "BACKGROUND"]


async def test_background_work_that_has_waited_long_gets_one_step(scheduler, clock):
    log = []
    first, _, release = await occupy(scheduler)
    background = await submit(scheduler, log, Urgency.BACKGROUND)
    clock.now = 6
    urgent = await submit(scheduler, log, Urgency.IMMEDIATE)

    release.set()
    await asyncio.gather(first, background, urgent)

    assert log == ["BACKGROUND", "IMMEDIATE", "IMMEDIATE", "BACKGROUND"]


@pytest.mark.parametrize(("arriving", "interrupts"), [(Urgency.IMMEDIATE, True), (Urgency.REPLY, False)])
async def test_only_more_pressing_work_interrupts_a_step(scheduler, arriving, interrupts):
    running, ticket, release = await occupy(scheduler, Urgency.REPLY)

    newcomer = await submit(scheduler, [], arriving)

    assert ticket.interrupted == interrupts
    release.set()
    await asyncio.gather(running, newcomer)


async def test_abandoned_work_is_interrupted_or_never_started(scheduler):
    log = []
    running, ticket, release = await occupy(scheduler)
    queued = await submit(scheduler, log, Urgency.IMMEDIATE)

    running.cancel()
    queued.cancel()
    await asyncio.wait([running, queued])
    assert ticket.interrupted
    release.set()
    await (await submit(scheduler, log, Urgency.REPLY))

    assert log == ["REPLY", "REPLY"]


async def test_a_failure_reaches_its_request_and_no_other(scheduler):
    def failing(ticket):
        yield 1
        raise LookupError("broken")

    with pytest.raises(LookupError, match="broken"):
        await scheduler.collect(failing, Urgency.IMMEDIATE)

    assert await scheduler.collect(partial(recorded, [], "next"), Urgency.IMMEDIATE) == ["next", "next"]
