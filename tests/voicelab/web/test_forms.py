"""A form that is sent twice, or after its sign-in has ended."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx
import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from calls.models import Call
from reviews.tuning.models import Run
from tests.support.pages import form_at, forms_of
from voicelab.directory.models import Contact
from voicelab.profiles import drafts
from voicelab.profiles.models import Change, Draft
from voicelab.storage.dumps import dump_lines
from voicelab.tasks import clear_expired_sessions
from voicelab.web.forms import repeats
from voicelab.web.forms.models import SealedForm
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import ApiToken, Role
from voicelab.workspaces.tokens import find_token

PASSWORD = "a long and unusual phrase"
NEW_CONTACT = "/admin/profiles/contact/add/"
TYPED = {"number": "+14155550123", "notes": "Prefers mornings."}


@pytest.fixture
def browser(workspace, operator):
    """An administrator's client, which checks CSRF tokens."""
    add_member(workspace, operator, Role.ADMINISTRATOR)
    operator.set_password(PASSWORD)
    operator.save()
    client = Client(enforce_csrf_checks=True)
    client.force_login(operator)
    return client


def log_in(client, page="/admin/login/", username="operator"):
    return form_at(client, page, "Log in").send(client, username=username, password=PASSWORD, follow=True)


def test_two_clicks_at_one_moment_make_one_draft_and_both_lead_to_it(browser, live_url, monkeypatch):
    def create_slowly(*args, create=drafts.create_draft, **kwargs):
        time.sleep(0.3)
        return create(*args, **kwargs)

    monkeypatch.setattr(drafts, "create_draft", create_slowly)
    form, cookies = form_at(browser, "/lab/drafts/new/"), {name: each.value for name, each in browser.cookies.items()}

    def click(_):
        return httpx.post(live_url + form.action, data=form.fields, cookies=cookies, trust_env=False, timeout=60)

    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(click, range(4)))

    assert {answer.headers["Location"] for answer in answers} == {Draft.objects.get().get_absolute_url()}


@pytest.mark.parametrize(
    ("page", "button", "model"), [("/lab/place-call/", "Place", Call), ("/lab/tune/", "Tune", Run)]
)
def test_a_double_click_starts_one_and_a_fresh_page_starts_another(browser, page, button, model):
    form = form_at(browser, page, button)

    assert form.send(browser).url == form.send(browser).url == model.objects.get().get_absolute_url()
    form_at(browser, page, button).send(browser)
    assert model.objects.count() == 2


@pytest.mark.parametrize("first_answer_arrives", [True, False])
def test_a_second_apply_says_once_that_it_was_applied(workspace, browser, first_answer_arrives):
    draft = drafts.create_draft(workspace, settings={"speed": 1.1})
    form = form_at(browser, f"/lab/drafts/{draft.pk}/apply/", "Apply")

    form.send(browser)
    if not first_answer_arrives:
        del browser.cookies["messages"]
    page = form.send(browser, follow=True)

    assert page.status_code == 200
    assert page.text.count("Applied to the live profile") == Change.objects.filter(is_live=True).count() == 1


def test_reloading_the_token_page_mints_nothing_and_no_table_holds_the_secret(browser, monkeypatch):
    form = form_at(browser, "/admin/profiles/apitoken/add/")

    [secret], [again] = (re.findall(r'id="token">([^<]+)', form.send(browser).text) for _ in range(2))
    monkeypatch.setattr(repeats, "ANSWERED_AGAIN_FOR", timedelta(seconds=-1))
    later = form.send(browser)

    assert (again, find_token(secret)) == (secret, ApiToken.objects.get())
    assert (later.status_code, secret in later.text) == (409, False)
    assert secret not in "".join(dump_lines(apps))


def test_other_values_or_another_file_from_the_same_page_are_no_repeat(browser):
    typed, upload = form_at(browser, NEW_CONTACT), form_at(browser, "/lab/contacts/import/", "Import")

    for digit in "12":
        typed.send(browser, number=f"+1415555010{digit}")
        upload.send(browser, file=SimpleUploadedFile("people.csv", f"number\n+1415555011{digit}".encode()))

    assert Contact.objects.count() == 4


def test_a_refused_or_failed_form_can_be_sent_again_once_the_cause_is_gone(workspace, browser, monkeypatch):
    taken, form = Contact.objects.create(workspace=workspace, number=TYPED["number"]), form_at(browser, NEW_CONTACT)
    browser.raise_request_exception = False

    assert "already has" in form.send(browser, **TYPED).text
    taken.delete()
    with monkeypatch.context() as broken:
        broken.setattr(Contact, "save", None)
        assert form.send(browser, **TYPED).status_code == 500
    form.send(browser, **TYPED)

    assert Contact.objects.get().notes == TYPED["notes"]


def test_a_form_whose_process_died_is_not_run_again_and_is_forgotten_in_time(browser):
    form = form_at(browser, "/lab/drafts/new/")
    form.send(browser)
    long_ago = timezone.now() - timedelta(hours=1)
    SealedForm.objects.update(sealed="", created_at=long_ago, expires_at=long_ago)

    assert "cut short" in form.send(browser).text
    assert Draft.objects.count() == 1
    clear_expired_sessions()
    assert not SealedForm.objects.exists()


@pytest.mark.parametrize("meanwhile", ["the sign-in expired", "the cookies went", "another tab signed in again"])
def test_typed_text_outlives_a_sign_in(browser, meanwhile):
    form = form_at(browser, NEW_CONTACT)
    del browser.cookies["sessionid"]
    if meanwhile == "the cookies went":
        browser.cookies.clear()

    if meanwhile == "another tab signed in again":
        log_in(browser)
        offer = form.send(browser, **TYPED, follow=True)
    else:
        offer = log_in(browser, form.send(browser, **TYPED).url)

    assert TYPED["notes"] in offer.text
    assert TYPED["notes"] not in "".join(dump_lines(apps))
    next(form for form in forms_of(offer) if form.button == "Send it now").send(browser)
    assert Contact.objects.get().notes == TYPED["notes"]


def test_an_unsent_form_is_not_shown_to_whoever_signs_in_next(workspace, browser, django_user_model):
    add_member(workspace, django_user_model.objects.create_user("next", password=PASSWORD))
    form = form_at(browser, NEW_CONTACT)
    del browser.cookies["sessionid"]

    page = log_in(browser, form.send(browser, **TYPED).url, "next")

    assert (page.status_code, TYPED["notes"] in page.text) == (403, False)
