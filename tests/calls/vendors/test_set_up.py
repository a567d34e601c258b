"""The forms of engine vendors, Twilio and the speaker check."""

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from calls.assistant.models import SpeakerCheck
from calls.phone import twilio_api
from calls.phone.models import TwilioAccount
from calls.vendors.models import USUAL_NAMES, DailyCap, VendorAccount
from tests.calls.assistant.stand_ins import SpeakerServer
from tests.calls.vendors.stand_ins import API_KEY, STAND_INS, trust_stand_ins
from tests.support.inputs import value_in
from tests.support.lockstep import tone
from tests.support.pages import form_at
from tests.support.servers import serve_asgi
from tests.support.threads import in_thread
from tests.support.twilio_side import ACCOUNT_SID, LINE
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import Role

VENDORS, TWILIO, SPEAKER = "/admin/vendors/vendoraccount/", "/admin/phone/twilioaccount/", "/admin/turns/speakercheck/"
NAMES = ("model", "voice", "transcription_model")

pytestmark = pytest.mark.usefixtures("workspace")


@pytest.mark.parametrize(
    ("page", "field", "form", "mistake", "saved_key"),
    [
        (VENDORS, "api_key", {"vendor": "gemini_live"}, {"address": "x"}, lambda: VendorAccount.objects.get().api_key),
        (
            TWILIO,
            "auth_token",
            {"account_sid": ACCOUNT_SID, "from_number": LINE},
            {"account_sid": "AC1"},
            lambda: TwilioAccount.objects.get().auth_token,
        ),
        (
            SPEAKER,
            "new_key",
            {"url": "http://127.0.0.1:1/check", "timeout_s": 5},
            {"timeout_s": 0},
            lambda: SpeakerCheck.objects.get().api_key,
        ),
    ],
)
def test_a_typed_key_outlasts_a_form_error_without_being_shown(admin_client, page, field, form, mistake, saved_key):
    refused = admin_client.post(f"{page}add/", form | mistake | {field: API_KEY}).text

    admin_client.post(f"{page}add/", form | {field: value_in(refused, field)})

    assert API_KEY not in refused
    assert saved_key() == API_KEY


@pytest.mark.parametrize("typed", [{}, {"voice": "Puck"}])
def test_changing_the_vendor_drops_the_other_vendors_names_but_not_those_just_typed(admin_client, workspace, typed):
    account = VendorAccount.objects.create(workspace=workspace, vendor="openai_realtime", api_key="old", voice="cedar")
    change = f"{VENDORS}{account.pk}/change/"
    page = admin_client.get(change).text
    form = {name: value_in(page, name) for name in ("api_key", *NAMES)} | {"vendor": "gemini_live"} | typed

    assert "Enter a key" in admin_client.post(change, form).text
    admin_client.post(change, form | {"api_key": API_KEY})

    assert (
        VendorAccount.objects.values(*NAMES).get() == {"transcription_model": ""} | USUAL_NAMES["gemini_live"] | typed
    )


def test_a_new_vendors_key_is_not_sent_to_the_other_vendors_gateway(admin_client, client, operator, workspace):
    add_member(workspace, operator, Role.ADMINISTRATOR)
    client.force_login(operator)
    old, new = "https://openai.gateway.example", "https://gemini.gateway.example"

    def address_after(user, **typed):
        VendorAccount.objects.all().delete()
        account = VendorAccount.objects.create(workspace=workspace, vendor="openai_realtime", api_key="a", address=old)
        assert form_at(user, f"{VENDORS}{account.pk}/change/").send(user, api_key=API_KEY, **typed).status_code == 302
        return VendorAccount.objects.get().address

    assert [address_after(user) for user in (admin_client, client)] == [old, old]
    assert [address_after(user, vendor="gemini_live") for user in (admin_client, client)] == ["", ""]
    assert address_after(admin_client, vendor="gemini_live", address=new) == new


def test_a_low_daily_cap_cannot_be_deleted_into_the_usual_one(admin_client, workspace):
    cap = DailyCap.objects.create(workspace=workspace, dollars=1)

    admin_client.post(f"/admin/vendors/dailycap/{cap.pk}/delete/", {"post": "yes"})

    assert "$1.00 a day" in admin_client.get("/admin/vendors/dailycap/").text


@pytest.mark.parametrize("vendor", STAND_INS)
def test_a_vendor_is_tried_as_the_form_has_it_and_nothing_is_saved(admin_client, vendor, monkeypatch, tmp_path):
    trust_stand_ins(monkeypatch, tmp_path)
    assert f'data-test-url="{VENDORS}test/"' in admin_client.get(f"{VENDORS}add/").text

    with in_thread(STAND_INS[vendor](("At nine.", tone(0.5)))) as address:
        right, wrong = (
            admin_client.post(f"{VENDORS}test/", {"vendor": vendor, "address": address, "api_key": key}).json()
            for key in (API_KEY, "sk-wrong")
        )

    assert (right["ok"], wrong["ok"]) == (True, False)
    assert USUAL_NAMES[vendor]["model"] in right["message"]
    assert "API key" in wrong["message"]
    assert not VendorAccount.objects.exists()


def test_twilio_and_the_speaker_check_are_tried_too(admin_client, settings, monkeypatch):
    settings.PUBLIC_URL = "https://lab.example.com"
    account = Route(f"/2010-04-01/Accounts/{ACCOUNT_SID}.json", lambda request: JSONResponse({"status": "suspended"}))
    speaker = SpeakerServer({"speaker": None})
    speaker.gate.set()

    with serve_asgi(Starlette(routes=[account, *speaker.app.routes])) as url:
        monkeypatch.setattr(twilio_api, "API_URL", url)
        twilio = admin_client.post(
            f"{TWILIO}test/", {"account_sid": ACCOUNT_SID, "from_number": LINE, "auth_token": "t"}
        )
        checked = admin_client.post(f"{SPEAKER}test/", {"url": f"{url}/check", "timeout_s": 60, "new_key": API_KEY})

    assert (twilio.json()["ok"], "suspended" in twilio.json()["message"]) == (False, True)
    assert (checked.json()["ok"], speaker.requests[0][1]) == (True, f"Bearer {API_KEY}")


@pytest.mark.parametrize("page", [VENDORS, TWILIO, SPEAKER])
def test_an_operator_may_try_none_of_them(client, operator, page):
    client.force_login(operator)

    assert client.post(f"{page}test/").status_code == 403
