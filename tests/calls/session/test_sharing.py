import asyncio

from calls.models import Call
from calls.scenarios.script import Script
from calls.session.dialling import place_test_call
from calls.session.sharing import hold_scripted_call
from tests.support.lockstep import step, tone
from tests.support.stand_in_agent import FixedDelayAgent
from tests.support.threads import in_thread

SCRIPT = Script(name="listener", steps=(step("stay_silent"),))


class AnswersThreeTogether(FixedDelayAgent):
    everybody = None

    async def _converse(self, socket):
        self.everybody = self.everybody or asyncio.Barrier(3)
        await self.everybody.wait()
        await super()._converse(socket)


def test_one_process_holds_a_runs_calls_together_and_takes_none_past_a_call_that_needs_its_own(
    workspace, transactional_db
):
    agent = AnswersThreeTogether(tone(0.2), 100, greets=True)
    with in_thread(agent) as url:
        shares = (True, True, True, False, True)
        calls = [place_test_call(workspace, scenario=SCRIPT, agent=url, side_by_side=each) for each in shares]
        hold_scripted_call(calls[0].pk)

    held = list(Call.objects.order_by("created_at"))
    assert [call.status for call in held] == ["done"] * 3 + ["queued"] * 2
    assert all(call.events.filter(body__type="settings_exchanged").exists() for call in held[:3])
