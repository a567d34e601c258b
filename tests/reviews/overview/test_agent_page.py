from calls.models import Agent, Call
from calls.record.snapshot import Snapshot
from tests.support.conversation import Conversation
from tests.support.pages import forms_of
from tests.support.written import written_call
from voicelab.profiles.applying import apply_draft
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.models import Draft


def test_an_agents_page_marks_versions_and_applies_and_leads_from_a_fault_to_a_draft(workspace, signed_in, operator):
    agent, client = Agent.objects.create(workspace=workspace, name="desk"), signed_in(operator)
    snapshot = Snapshot(
        engine="outside", agent="desk", settings={"end_silence_ms": {"value": 4000, "source": "default"}}
    )

    def take_call(version, wait_s):
        talk = Conversation().turns(3, wait_s, stages_ms={"end_silence": 1000 * wait_s - 200, "first_token": 200})
        written_call(workspace, talk, snapshot, source=Call.Source.EXTERNAL, agent=agent, agent_version=version)

    take_call("v1", 1)
    apply_draft(create_draft(workspace, settings={"speed": 1.1}), None)
    take_call("v1", 1)
    take_call("v2", 4.2)
    written_call(workspace, Conversation().turns(3, 9))

    page = client.get(agent.get_absolute_url())

    assert (page.context["count"], page.context["median_wait"]) == (3, "1.00 s")
    assert sorted(page.context["charts"]["Score"].marks) == [(0.5, "apply"), (1.5, "v2")]
    assert {(fault.code, fault.calls) for fault in page.context["faults"]} >= {("slow_reply", 1)}
    tried = next(form for form in forms_of(page) if form.button == "Try this change").send(client)
    assert tried.url == Draft.objects.get(agent="desk").get_absolute_url()


def test_the_home_page_never_pools_two_agents(workspace, signed_in, operator):
    client, agent = signed_in(operator), Agent.objects.create(workspace=workspace, name="desk")
    written_call(workspace, Conversation().turns(3, 1))
    written_call(workspace, Conversation().turns(3, 2), Snapshot(), source=Call.Source.IMPORT)
    written_call(workspace, Conversation().turns(3, 3), Snapshot(), source=Call.Source.IMPORT, agent=agent)

    waits = [client.get("/lab/home/", {"agent": name}).context["median_wait"] for name in ("", ":engine", ":none")]

    assert waits == ["3.00 s", "1.00 s", "2.00 s"]
