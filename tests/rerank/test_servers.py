import html

import pytest
from django.contrib.admin.models import LogEntry
from django.db import connection

from rerank.models import Picks
from rerank.retrieval.alerts import report_fault
from rerank.retrieval.picks import EffectivePicks, effective_picks
from rerank.servers import try_role
from tests.rerank import stand_ins
from tests.support.inputs import value_in
from voicelab.inference.models import ModelServer
from voicelab.inference.servers import endpoints_for
from voicelab.profiles.editing import put_profile
from voicelab.workspaces.models import Membership, NeedsYouItem

ADMIN = "/admin/rerank/modelserver/"
KEY = "sk-a-very-private-key"


def form(address, **fields):
    return {"role": "rerank", "dialect": "vllm", "address": address, "model": "careful"} | fields


def refusal(response):
    assert response.status_code == 200
    return html.unescape(response.text)


def test_each_role_of_each_workspace_has_its_own_server(workspace, other_workspace, use, settings):
    use("chat", "ollama", "http://127.0.0.1:1", "talker")

    assert endpoints_for(workspace.pk).chat.base_url == "http://127.0.0.1:1/v1"
    assert endpoints_for(workspace.pk).rerank.base_url == settings.MODEL_SERVER_URL
    assert endpoints_for(other_workspace.pk).chat.is_built_in


def test_a_key_of_the_environment_is_never_sent_to_a_server_without_one(workspace, monkeypatch, serve, use):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    use("rerank", "vllm", serve(stand_ins.Vllm(key=KEY)).address, "careful")

    assert "refused the key" in try_role(workspace.pk, "rerank").message


def test_a_key_is_encrypted_kept_and_never_shown_again(admin_client, workspace, serve):
    server = serve(stand_ins.Vllm(key=KEY))
    assert KEY not in refusal(admin_client.post(f"{ADMIN}add/", form(server.address, new_key=KEY, model="wrong")))
    assert admin_client.post(f"{ADMIN}add/", form(server.address, new_key=KEY)).status_code == 302
    change = f"{ADMIN}{ModelServer.objects.get().pk}/change/"
    assert admin_client.post(change, form(server.address, model="contrary")).status_code == 302

    assert endpoints_for(workspace.pk).rerank.api_key == KEY
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM rerank_modelserver")
        seen = [
            cursor.fetchall(),
            list(LogEntry.objects.values()),
            admin_client.get(change).text,
            admin_client.get(ADMIN).text,
        ]
    assert KEY not in str(seen)


def test_a_saved_key_does_not_follow_the_server_to_a_new_address(admin_client, workspace, serve, dead_address):
    admin_client.post(f"{ADMIN}add/", form(serve(stand_ins.Vllm()).address, new_key=KEY))
    change = f"{ADMIN}{ModelServer.objects.get().pk}/change/"

    assert "not sent to a new address" in refusal(admin_client.post(change, form(dead_address)))
    assert admin_client.post(change, form(dead_address, remove_key="on")).status_code == 302
    assert ModelServer.objects.get().api_key == ""


def test_only_platform_staff_set_or_try_an_address(pages, server):
    Membership.objects.update(role="administrator")
    pk = ModelServer.objects.get(role="rerank").pk
    paths = ["add/", f"{pk}/change/", f"{pk}/delete/", "test/", f"{pk}/test/", "test/rerank/"]

    assert [pages.post(ADMIN + path, form(server.address)).status_code for path in paths] == [403] * len(paths)
    assert server.requests == []
    assert "Test connection" not in pages.get(ADMIN).text + pages.get(f"{ADMIN}{pk}/change/").text


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"dialect": "ollama"}, "Ollama has no rerank endpoint"),
        ({"dialect": "builtin"}, "takes no address"),
        ({"model": "invented"}, "does not list “invented”. It lists: careful, contrary."),
        ({"model": ""}, "Name the model. It lists: careful, contrary."),
        ({"address": "127.0.0.1:1"}, "such as http://"),
        ({"address": "http://127.0.0.1:port"}, "such as http://"),
        ({"address": "http://me:secret@127.0.0.1:1"}, "Leave out passwords"),
        ({"new_key": "clé"}, "plain letters"),
    ],
)
def test_a_server_that_cannot_work_is_refused_with_the_cause(admin_client, workspace, serve, fields, cause):
    assert cause in refusal(admin_client.post(f"{ADMIN}add/", form(serve(stand_ins.Vllm()).address) | fields))
    assert not ModelServer.objects.exists()


def test_a_second_server_for_a_role_is_refused(admin_client, server):
    assert "already has a server for that role" in refusal(admin_client.post(f"{ADMIN}add/", form(server.address)))


def test_a_servers_only_model_is_filled_in(admin_client, workspace, serve):
    admin_client.post(f"{ADMIN}add/", form(serve(stand_ins.Tei(["only"], [])).address, dialect="tei", model=""))

    assert ModelServer.objects.get().model == "only"


def test_a_server_that_is_away_is_saved_with_a_warning(admin_client, workspace, dead_address):
    assert "was not checked" in admin_client.post(f"{ADMIN}add/", form(dead_address), follow=True).text
    assert ModelServer.objects.exists()


def test_testing_a_connection_makes_a_real_request_and_saves_nothing(admin_client, workspace, serve):
    server = serve(stand_ins.Infinity())
    fields = form(server.address, dialect="infinity")

    assert "careful ranked two passages" in admin_client.post(f"{ADMIN}test/", fields).json()["message"]
    server.failures["rerank"] = [500]
    failed = admin_client.post(f"{ADMIN}test/", fields).json()
    assert (failed["ok"], "HTTP 500" in failed["message"]) == (False, True)
    assert not ModelServer.objects.exists()


def test_every_role_of_the_built_in_server_passes_its_test(admin_client, workspace, model_server):
    results = {
        role: admin_client.post(f"{ADMIN}test/{role}/").json()
        for role in ("chat", "transcription", "speech", "embedding", "rerank")
    }

    assert all(result["ok"] for result in results.values()), results
    assert "384 dimensions" in results["embedding"]["message"]


def test_a_typed_key_outlasts_form_errors_without_being_shown(admin_client, workspace, serve):
    address, key = serve(stand_ins.Vllm(key=KEY)).address, KEY
    for _ in range(2):
        page = refusal(admin_client.post(f"{ADMIN}add/", form(address, new_key=key, model="")))
        key = value_in(page, "new_key")
        assert KEY not in page
        assert "Name the model. It lists: careful, contrary." in page

    assert "Enter the whole of it again" in refusal(admin_client.post(f"{ADMIN}add/", form(address, new_key=f"x{key}")))
    assert admin_client.post(f"{ADMIN}test/", form(address, new_key=key)).json()["ok"]
    admin_client.post(f"{ADMIN}add/", form(address, new_key=key))
    assert ModelServer.objects.get().api_key == KEY
    assert value_in(admin_client.get(f"{ADMIN}{ModelServer.objects.get().pk}/change/").text, "new_key") == ""


def test_turns_ask_a_new_rerank_server_only_for_what_it_lists(admin_client, workspace, server, serve):
    Picks.objects.create(workspace=workspace, rag_rerank_model="contrary", rag_rerank_voice_model="tiny")
    report_fault(workspace.pk, "rerank", "tiny", "it is gone")
    change = f"{ADMIN}{ModelServer.objects.get(role='rerank').pk}/change/"
    assert "contrary, tiny" in admin_client.get(ADMIN).text
    assert "does not list “tiny”" in admin_client.post(f"{ADMIN}test/rerank/").json()["message"]

    page = admin_client.post(change, form(serve(stand_ins.Vllm()).address), follow=True).text

    assert "does not list were cleared: tiny." in page
    assert effective_picks(workspace.pk) == EffectivePicks(written="contrary", voice="contrary")
    assert admin_client.post(f"{ADMIN}test/rerank/").json()["ok"]
    assert not NeedsYouItem.objects.exists()


def test_picks_go_with_a_deleted_server_and_outlast_an_edit_of_theirs(admin_client, workspace, dead_address, settings):
    settings.MODEL_SERVER_URL = f"{dead_address}/built-in"
    admin_client.post(f"{ADMIN}add/", form(dead_address))
    row = f"{ADMIN}{ModelServer.objects.get().pk}/"
    Picks.objects.create(workspace=workspace, rag_rerank_model="contrary")

    admin_client.post(f"{row}change/", form(dead_address, new_key=KEY))
    assert Picks.objects.get().rag_rerank_model == "contrary"
    admin_client.post(f"{row}delete/", {"post": "yes"})
    assert Picks.objects.get().rag_rerank_model == ""


def test_a_new_chat_server_comes_with_a_warning_about_models_that_profiles_name(admin_client, workspace, dead_address):
    put_profile(workspace, "default", "", {"model": "old-talker"})

    page = admin_client.post(f"{ADMIN}add/", form(dead_address, role="chat"), follow=True).text

    assert "Live profiles name old-talker." in page
