"""The API, the Settings page and the admin must behave alike, so most tests here run through all three."""

import html

import pytest

from rerank.models import Picks
from rerank.retrieval.alerts import report_fault
from rerank.retrieval.picks import VOICE, WRITTEN, EffectivePicks, change_picks, effective_picks, saved_picks
from tests.rerank import stand_ins
from voicelab.modelserver.catalog import DEFAULT_MODELS
from voicelab.workspaces.models import Membership, NeedsYouItem

API = "/api/rerank/picks/"


@pytest.fixture(params=["api", "settings", "admin"])
def submit(request, api, pages, workspace):
    """Submits both picks, and returns None if they were taken, or else what the user is told."""

    def submit(written, voice):
        picks = {WRITTEN: written, VOICE: voice}
        if request.param == "api":
            response = api.patch(API, picks)
            return None if response.status_code == 200 else str(response.json())
        row, _ = Picks.objects.get_or_create(workspace=workspace)
        path = "/lab/settings/" if request.param == "settings" else f"/admin/rerank/picks/{row.pk}/change/"
        response = pages.post(path, picks)
        return None if response.status_code == 302 else html.unescape(response.text)

    return submit


def stored(workspace):
    picks = saved_picks(workspace.pk)
    return picks.rag_rerank_model, picks.rag_rerank_voice_model


def test_with_nothing_set_both_lanes_use_the_built_in_default(workspace):
    assert effective_picks(workspace.pk) == EffectivePicks(DEFAULT_MODELS["rerank"], DEFAULT_MODELS["rerank"])


def test_an_empty_pick_inherits(submit, workspace, server):
    server.rerankers.append("quick")
    for picks, effective in [
        (("contrary", "quick"), ("contrary", "quick")),
        (("contrary", ""), ("contrary", "contrary")),
        (("", "quick"), ("careful", "quick")),
        (("", ""), ("careful", "careful")),
    ]:
        assert submit(*picks) is None
        assert effective_picks(workspace.pk) == EffectivePicks(*effective)


def test_an_unlisted_name_is_refused_with_the_list_though_the_server_would_take_it(submit, workspace, serve, use):
    use("rerank", "llama_server", serve(stand_ins.LlamaSingle(["only"], [])).address, "only")

    assert "The server does not list “invented”. It lists: only." in submit("only", "invented")
    assert stored(workspace) == ("", "")


def test_while_the_server_is_away_picks_can_be_kept_or_cleared_but_not_set(
    submit, workspace, server, use, dead_address
):
    submit("contrary", "careful")
    use("rerank", "openai", dead_address, "careful")

    assert "the server cannot be reached" in submit("careful", "careful")
    assert stored(workspace) == ("contrary", "careful")
    assert submit("contrary", "") is None
    assert stored(workspace) == ("contrary", "")


def test_the_api_reads_choices_live_and_tells_away_from_empty(api, server):
    assert api.patch(API, {VOICE: "contrary"}).json() == {
        WRITTEN: "",
        VOICE: "contrary",
        "choices": ["careful", "contrary"],
        "server_problem": None,
        "effective": {"written": "careful", "voice": "contrary"},
    }
    server.rerankers.clear()
    assert api.get(API).json()["choices"] == []
    server.failures["models"] = [503]
    away = api.get(API).json()
    assert (away["choices"], away[VOICE]) == (None, "contrary")
    assert "HTTP 503" in away["server_problem"]


def test_the_api_changes_only_what_is_sent_and_takes_back_what_it_gave(api, workspace, server):
    given = api.patch(API, {WRITTEN: "contrary", VOICE: "careful"}).json()

    assert api.patch(API, given).status_code == 200
    assert api.patch(API, {VOICE: None}).status_code == 200
    assert stored(workspace) == ("contrary", "")
    assert "rag_voice_model" in api.patch(API, {"rag_voice_model": "careful"}).json()


def test_the_settings_page_keeps_and_flags_a_pick_that_has_vanished(pages, workspace, server):
    change_picks(workspace.pk, {VOICE: "contrary"})
    server.rerankers.remove("contrary")

    page = pages.get("/lab/settings/").text

    assert f'name="{VOICE}" value="contrary" checked' in page
    assert page.count("no longer lists it") == 1


def test_picking_another_reranker_withdraws_the_old_ones_alert(workspace, server):
    change_picks(workspace.pk, {VOICE: "contrary"})
    for model in ("careful", "contrary"):
        report_fault(workspace.pk, "rerank", model, "it failed")

    change_picks(workspace.pk, {VOICE: ""})

    assert NeedsYouItem.objects.get().key == "rerank:careful"


def test_a_viewer_reads_the_picks_and_cannot_change_them(api, pages, workspace, server):
    Membership.objects.update(role="viewer")
    assert pages.get("/admin/rerank/picks/").status_code == 200
    admin_page = f"/admin/rerank/picks/{Picks.objects.get().pk}/change/"

    assert [api.get(API).status_code, pages.get("/lab/settings/").status_code, pages.get(admin_page).status_code] == [
        200
    ] * 3
    change = {WRITTEN: "contrary"}
    answers = [api.patch(API, change), pages.post("/lab/settings/", change), pages.post(admin_page, change)]
    assert [answer.status_code for answer in answers] == [403] * 3
