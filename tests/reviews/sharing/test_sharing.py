"""Reports that leave the Lab, and their links."""

import io
import re
from datetime import timedelta

import numpy as np
import pytest
import soundfile
from django.core.files.base import ContentFile
from django.test import Client
from django.utils import timezone

from calls.models import Agent, Call
from calls.record.events import Notice, SettingsExchanged, ToolCalled
from calls.record.snapshot import Setting, Snapshot
from reviews.models import Hearing, Review
from reviews.sharing.masking import Masker
from reviews.sharing.models import Share
from reviews.tuning.models import Run
from tests.isolation.conftest import empty_model_server  # noqa: F401
from tests.support.conversation import Conversation
from tests.support.pages import forms_of, parse
from tests.support.scale.filling import grow
from tests.support.written import written_call
from voicelab.directory.models import Contact

PLACES = ("monday calls", "pbx-7", "10.1.2.3", "/srv/", "Never reveal")
PERSONAL = ("0142", "one four two", "Asha", "asha.rao@", "12025550")


@pytest.fixture
def call(workspace):
    contact = Contact.objects.create(workspace=workspace, number="+12025550142", name="Asha Rao")
    talk = Conversation(logged=True).turn(
        5, ask="It's Asha, on five five five oh one four two.", answer="Got 555-0142."
    )
    talk.events += [
        ToolCalled(
            at_s=3, name="mail", arguments='{"to": "asha.rao@example.com"}', result="pbx-7 refused", failed=True
        ),
        Notice(at_s=0, text="monday calls.wav is in /srv/audio/in, on 10.1.2.3:5060."),
    ]
    known = {"agent_url": "ws://pbx-7/ws", "instructions": "Never reveal this.", "contact": contact.number}
    return written_call(workspace, talk, Snapshot(**known), source="import", label="monday calls.wav", contact=contact)


def first_words(response):
    return parse(response).select_one("main").get_text(" ", strip=True)


@pytest.mark.parametrize(
    ("said", "masked"),
    [
        ("Call (202) 555-0142 now", "Call [number] now"),
        ("My card is forty one eleven, twenty two", "My card is [number]"),
        ("It is jo dot lee at gmail dot com.", "It is [email]."),
        ("Order AB12-77, for S-M-I-T-H", "Order [number], for [spelt]"),
        ("मेरा नंबर ९८७६५ है", "मेरा नंबर [number] है"),
        ("I am at home. Thanks a lot", "I am at home. Thanks a lot"),
    ],
)
def test_speech_is_masked(said, masked):
    assert Masker(masks_people=True).speech(said) == masked


@pytest.mark.parametrize(
    ("saved", "said", "masked"),
    [
        ("Rao, Asha (VIP)", "Rao is my name, Asha Rao.", "[name] is my name, [name] [name]."),
        ("Mary-Jane O’Neil", "Mary Jane O'Neil, or Neil's wife", "[name] [name] O'[name], or [name]'s wife"),
        ("José Nunez", "Jose Núñez", "[name] [name]"),
        ("王小明", "你好，我是王小明。", "你好，[name]。"),
        ("Al", "Also, Al called", "Also, [name] called"),
    ],
)
def test_a_contacts_name_is_masked_however_it_was_saved(saved, said, masked):
    assert Masker(masks_people=True, people=[saved]).speech(said) == masked


def test_no_part_of_a_prompt_is_shared_as_the_proof_that_it_was_in_force(workspace, signed_in, operator):
    sent = {"instructions": Setting(value="Never reveal the code word.", source="draft")}
    told = SettingsExchanged(at_s=0, side="confirmed", settings={"instructions": "Never reveal anything."})
    snapshot = Snapshot(engine="outside", agent_url="ws://pbx-7/ws", settings=sent)
    call = written_call(workspace, Conversation().turn().log(told), snapshot)

    assert "Never reveal" not in signed_in(operator).get("/lab/share/report/", {"call": call.pk}).text


def test_the_labs_own_figures_are_left_alone():
    figures = "It waited 4.25 s at 0:12.5, 3,100 ms of it and 700 ms more in startSpeakingPlan.waitSeconds; 100% of 12."

    assert Masker(masks_people=True).prose(f"{figures} “Room 12” +12025550142") == f"{figures} “Room [number]” [number]"


def test_a_review_leads_with_its_conclusion_and_leaves_out_what_was_asked(call, signed_in, member):
    client = signed_in(member("viewer"))
    soundfile.write(wav := io.BytesIO(), np.zeros((8000, 2)), 8000, format="WAV")
    call.recording.save("call.wav", ContentFile(wav.getvalue()))
    Hearing.objects.update(peaks=[[0.5] * 10] * 2)

    masked = client.get("/lab/share/report/", {"call": call.pk, "mask": "on"})
    whole = client.get("/lab/share/report/", {"call": call.pk, "audio": "on"})

    assert re.match(r"A call The call scored \d+ of 100. Its median wait was 5.00 s", first_words(masked))
    assert [secret for secret in (*PLACES, *PERSONAL, "data:audio") if secret in masked.text] == []
    assert "It cannot promise" in masked.text
    assert [secret for secret in PLACES if secret in whole.text] == []
    assert all(kept in whole.text for kept in ("Asha", "555-0142", "data:audio/mpeg"))
    assert not re.search(r'(src|href|action)="(?!data:|#)', whole.text)
    assert client.post("/lab/share/", {"call": call.pk}).status_code == 403


@pytest.mark.parametrize("ending", ["revoked", "expired", "deleted"])
def test_a_link_opens_for_a_stranger_until_it_ends(call, signed_in, operator, ending):
    client, stranger = signed_in(operator), Client()
    client.post("/lab/share/", {"call": call.pk, "mask": "on", "days": 1})
    listed, path = client.get("/lab/links/"), Share.objects.get().public_path

    assert path in listed.text
    assert "[number]" in stranger.get(path).text
    assert stranger.get(f"/shared/{Share.objects.get().pk.hex}.guess/").status_code == 404
    assert stranger.post(path).status_code == 405
    if ending == "revoked":
        next(form for form in forms_of(listed) if form.button == "Revoke").send(client)
    elif ending == "expired":
        Share.objects.update(expires_at=timezone.now())
    else:
        call.contact.delete()
    assert stranger.get(path).status_code == 404


def test_a_week_is_one_agents_live_calls_against_the_week_before(workspace, signed_in, operator):
    agent = Agent.objects.create(workspace=workspace, name="desk")
    live = {"source": Call.Source.EXTERNAL, "agent": agent}
    written_call(workspace, Conversation().turns(2, 1), **live)
    Review.objects.update(called_at=timezone.now() - timedelta(days=9))
    written_call(workspace, Conversation().turns(2, 2), **live)
    written_call(workspace, Conversation().turns(2, 9), agent=agent)
    written_call(workspace, Conversation().turns(2, 9), source=Call.Source.EXTERNAL)

    words = first_words(signed_in(operator).get("/lab/share/report/", {"agent": "desk", "mask": "on"}))

    assert (
        "Over 1 live call, the mean score was 100 and the median wait 2.00 s. The week before, they were 100" in words
    )


def test_each_kind_of_run_has_a_conclusion(db, settings, empty_model_server, admin_client):  # noqa: F811
    settings.MODEL_SERVER_URL = empty_model_server
    grow(12, seed=1)
    grow(250, seed=1)
    openings = {"suite": "Outcome: ", "experiment": "Draft against Live: ", "tune": "Score: "}

    for kind, opening in openings.items():
        report = admin_client.get("/lab/share/report/", {"run": Run.objects.filter(kind=kind).last().pk, "mask": "on"})
        assert parse(report).select_one("[data-conclusion]").text.startswith(opening)
