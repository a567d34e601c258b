import re
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from calls.assistant.models import Conversation
from calls.models import Agent, Call, Scenario
from calls.scenarios.files.running import scripts_from
from calls.scenarios.shipped import DEFAULT_SCENARIO, default_script
from calls.session.dialling import place_test_call
from rerank.knowledge.writing import add_fact, remember
from rerank.models import Fact
from reviews.start.leaving import own_things_in
from voicelab.directory.models import Contact
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.editing import put_profile
from voicelab.runtime.first_run import prepare_home
from voicelab.workspaces.models import ApiToken, Workspace

REMOVE = "/lab/start/remove-demo/"


@pytest.fixture
def demo(db, client):
    workspace, administrator = prepare_home()
    call_command("demo")
    client.force_login(administrator)
    return workspace


def test_once_the_demo_is_removed_it_stays_away_and_a_call_can_be_placed(demo, client):
    assert client.get("/admin/").url == "/lab/start/"

    client.post(REMOVE)
    call_command("demo")

    own = Workspace.objects.get()
    assert (prepare_home()[0], own.is_demo, Fact.objects.count()) == (own, False, 0)
    Scenario.objects.filter(name=DEFAULT_SCENARIO).delete()
    place_test_call(own, scenario=scripts_from(own, [DEFAULT_SCENARIO])[0])
    assert client.get("/admin/").url == "/lab/home/"
    assert client.post(REMOVE).status_code == 400


def test_a_demo_that_holds_things_of_ones_own_is_not_removed_unasked(demo, client):
    add_fact(demo, "The clinic opens at eight.")
    place_test_call(demo, agent="ws://127.0.0.1:9/never-dialled")

    page = client.post(REMOVE, follow=True)

    assert "also holds your own calls, " in page.text
    assert page.wsgi_request.path == f"/admin/profiles/workspace/{demo.pk}/delete/"
    assert Call.objects.filter(workspace=demo).count() == 2


@pytest.mark.parametrize(
    "bring",
    [
        lambda demo: put_profile(demo, "default", "", {"greeting": "Clinic, hello."}),
        lambda demo: create_draft(demo, settings={"greeting": "Clinic, hello."}),
        lambda demo: Conversation.objects.create(workspace=demo, id=uuid4(), kind="chat"),
        lambda demo: remember(demo, Contact.objects.filter(workspace=demo).first(), "Is allergic to latex."),
    ],
    ids=["profile", "draft", "chat", "memory"],
)
def test_words_of_ones_own_are_not_removed_unasked_either(demo, client, bring):
    bring(demo)

    assert client.post(REMOVE).url == f"/admin/profiles/workspace/{demo.pk}/delete/"
    assert Workspace.objects.filter(is_demo=True).exists()


def test_commands_use_the_demo_until_another_workspace_is_named_and_say_so(demo, client, capsys):
    def notice_of_token(**options):
        call_command("token", **options)
        return capsys.readouterr().err

    assert notice_of_token() == ""
    page = client.post("/lab/start/", {"have": "nothing"}, follow=True)

    assert "Commands use Demo until you remove it" in page.text
    assert re.search("“Demo”.* --workspace 'My workspace'$", notice_of_token())
    assert notice_of_token(workspace="My workspace") == ""
    assert [token.workspace.name for token in ApiToken.objects.order_by("pk")] == ["Demo", "Demo", "My workspace"]
    with pytest.raises(CommandError, match="There are: Demo, My workspace"):
        call_command("token", workspace="Clinic")


def test_only_the_demos_scenarios_ask_about_its_business(demo, client):
    client.post("/lab/start/", {"have": "nothing"})
    own, names = Workspace.objects.get(is_demo=False), list(demo.scenario_set.values_list("name", flat=True))

    def about_the_shop(workspace):
        scripts = scripts_from(workspace, names)
        return {each.name for each in scripts if re.search("bike|puncture|shop|rent", each.model_dump_json())}

    assert about_the_shop(demo) == {"questions", "interruptions", "backchannels", "hesitant"}
    assert about_the_shop(own) == set()
    assert "bike" in default_script(demo, calls_an_agent=False).model_dump_json()
    assert "bike" not in default_script(demo, calls_an_agent=True).model_dump_json()
    own.scenario_set.filter(name=DEFAULT_SCENARIO).delete()
    assert about_the_shop(own) == set()


def test_an_edited_scenario_is_the_users_own(demo, client):
    user = User.objects.get()
    assert own_things_in(demo, user) == []

    demo.scenario_set.filter(name=DEFAULT_SCENARIO).update(caller_voice="norman")

    assert own_things_in(demo, user) == ["scenarios"]


def test_a_home_from_before_gets_no_demo(workspace):
    call_command("demo")

    assert (Workspace.objects.get(), Fact.objects.count()) == (workspace, 0)


@pytest.mark.parametrize(("address", "said"), [("front desk", "ws://"), ("tel:+12025550123", "PUBLIC_URL")])
def test_an_agent_that_cannot_be_called_is_not_saved(demo, client, address, said):
    page = client.post("/lab/start/agent/", {"name": "Desk", "address": address, "api_key": "not-for-the-page"})

    assert said in str(page.context["form"].errors)
    assert "not-for-the-page" not in page.text
    assert not Agent.objects.exists()


def test_only_platform_staff_enter_an_address_or_remove_the_demo(client, operator):
    Workspace.objects.update(is_demo=True)
    client.force_login(operator)

    assert client.post("/lab/start/agent/", {"name": "Desk", "address": "ws://127.0.0.1:9/"}).status_code == 403
    assert client.post(REMOVE).status_code == 403
