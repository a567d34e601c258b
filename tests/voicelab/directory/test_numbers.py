"""Phone numbers, wherever they are typed or imported."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from voicelab.directory.contacts_csv import import_contacts
from voicelab.directory.models import Contact, Line
from voicelab.directory.numbers import normalise_number
from voicelab.profiles.editing import put_profile
from voicelab.profiles.models import Draft, Profile
from voicelab.profiles.profile_file import export_profiles, import_profiles

ODD = "+15550123"


@pytest.fixture
def pages(administrator, signed_in):
    return signed_in(administrator)


def upload(pages, url, text):
    return pages.post(url, {"file": SimpleUploadedFile("file", text.encode())}, follow=True)


@pytest.mark.parametrize("number", ["(312) 555-01234", "312-555-01234", "312 555 01234", "+1 555 0123", "+15550100123"])
def test_a_mistyped_number_is_refused_wherever_it_is_given(pages, admin_api, number):
    shown = [
        pages.post("/admin/profiles/contact/add/", {"number": number}),
        pages.post("/admin/profiles/line/add/", {"number": number}),
        pages.post("/lab/drafts/new/", {"scope": "contact", "number": number}),
        pages.post("/lab/place-call/", {"scenario": "questions", "contact": number}),
        pages.get("/lab/who-gets-what/", {"line": number}),
        upload(pages, "/lab/contacts/import/", f"number\n{number}\n"),
        upload(pages, "/lab/profiles/import/", f'[line."{number}"]\nspeed = 1.1\n'),
        admin_api.post("/api/profiles/", {"scope": "line", "target": number, "settings": {}}),
        admin_api.post("/api/calls/", {"line": number}),
        admin_api.post("/api/rerank/memories/", {"contact": number, "text": "Has a dog."}),
    ]

    assert ["is not a phone number" in page.text for page in shown] == [True] * len(shown)
    assert not any(model.objects.exists() for model in (Contact, Line, Draft, Profile))


@pytest.mark.parametrize("number", ["919876543210", "91 98765 43210", "91-9876543210", "0091 (0) 98765 43210"])
def test_an_international_number_may_have_lost_its_plus(number):
    assert normalise_number(number, "US") == "+919876543210"


@pytest.mark.parametrize("country", ["GB", "UK", "U.K.", "gbr", "United Kingdom", "+44"])
def test_a_country_column_says_where_a_number_is_dialled(pages, country):
    rows = f"Phone,Country\n20 7946 0958,{country}\n415 555 0123,\n+91 98765 43210,Narnia\n"

    upload(pages, "/lab/contacts/import/", rows)

    assert set(Contact.objects.values_list("number", flat=True)) == {"+442079460958", "+14155550123", "+919876543210"}


def test_an_odd_number_that_is_already_stored_still_opens_and_can_be_edited(workspace, pages):
    contact = Contact.objects.create(workspace=workspace, number=ODD)
    line = Line.objects.create(workspace=workspace, number=ODD)

    pages.post(f"/admin/profiles/line/{line.pk}/change/", {"name": "Desk"})
    import_contacts(workspace, f"number,name\n{ODD},Asha\n".encode())
    pages.post("/lab/drafts/new/", {"scope": "contact", "number": ODD, "speed": "1.2"})
    profile = put_profile(workspace, "line", ODD, {"speed": 0.8})

    assert (Line.objects.get().name, Contact.objects.get().name) == ("Desk", "Asha")
    for url in (Draft.objects.get().get_absolute_url(), profile.get_absolute_url()):
        assert pages.get(url).status_code == 200
    assert pages.get("/lab/who-gets-what/", {"contact": contact.number}).context["brief"].contact == contact
    assert import_profiles(workspace, "".join(export_profiles(workspace)).encode(), None).unchanged == 1


def test_an_agent_is_answered_about_a_real_call_from_an_odd_number(api):
    assert api.get("/api/resolve/", {"contact": ODD}).json()["contact"] == ODD
    assert api.post("/api/calls/open/", {"contact": ODD}).status_code == 201


def test_an_operator_cannot_add_a_line_by_naming_it(operator, signed_in, api):
    new = "+14155550100"

    page = signed_in(operator).post("/lab/drafts/new/", {"scope": "line", "number": new, "goal": "Sell bells."})
    drafted = api.post("/api/drafts/", {"scope": "line", "target": new})
    calls = [api.post(route, {"line": new}) for route in ("/api/calls/", "/api/calls/open/")]

    assert "has no line +14155550100" in page.text
    assert "Sell bells.</textarea>" in page.text
    assert [response.status_code for response in (drafted, *calls)] == [400, 201, 201]
    assert not Line.objects.exists()
