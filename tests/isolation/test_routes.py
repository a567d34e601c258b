"""No route in the URL table shows or changes another workspace's rows, or answers a stranger.

A new route is covered as soon as it is in the table. If this cannot reach one of our own rows through it, it fails
rather than pass untried: give the row what it needs in `rows.particular_values`.
"""

from contextlib import contextmanager, nullcontext
from copy import deepcopy
from dataclasses import dataclass

from asgiref.sync import async_to_sync
from django.conf import settings
from django.contrib import admin
from django.contrib.auth.models import User
from django.core.cache import cache
from django.db import connection, transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.test import Client, RequestFactory
from django.urls import get_resolver, path

from calls.talk.arrivals import arrival_key
from tests.isolation.rows import NOBODY, OURS, THEIRS, lab_models, rows_touching
from tests.support.routes import routes, row_id
from voicelab.profiles.models import Draft
from voicelab.workspaces.access import lab_page
from voicelab.workspaces.models import Workspace
from voicelab.workspaces.tokens import issue_token

# They hold no workspace's data, or are guarded by a signature that their own tests check.
OPEN_TO_STRANGERS = ("healthz", "twilio/", "hooks/platforms/", "admin/login/", "admin/logout/")
REFUSALS = (401, 403, 404)


@dataclass(frozen=True)
class Answer:
    status: int
    location: str
    body: str
    changed_theirs: bool

    @property
    def shows_theirs(self):
        return any(secret in self.body.lower() for secret in (THEIRS.word, THEIRS.number[1:]))


async def _drain(content):
    return b"".join([part async for part in content])


def _body(response):
    if not response.streaming:
        return response.content
    return async_to_sync(_drain)(response.streaming_content) if response.is_async else response.getvalue()


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


class Visitor:
    """Makes requests, rolling back all but reads, and notices any that changes their rows."""

    def __init__(self, user=None, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.client = Client(raise_request_exception=False, headers=headers)
        if user:
            self.client.force_login(user)
        self.theirs = rows_touching(THEIRS)

    def _start_uploads(self):
        """An upload's count is in the cache and not in a row. Each tenant's word stands in for it."""
        ours = {name: morsel.value for name, morsel in self.client.cookies.items()}
        for tenant, cookies in ((OURS, ours), (THEIRS, {settings.SESSION_COOKIE_NAME: "their-session"})):
            cache.set(arrival_key(cookies, tenant.uuid), tenant.word)

    def ask(self, method, url, data=None):
        writes = []

        def note_writes(execute, sql, *rest):
            writes.append(sql.startswith(("INSERT", "UPDATE", "DELETE")))
            return execute(sql, *rest)

        cache.clear()
        self._start_uploads()
        cookies = deepcopy(self.client.cookies)
        as_json = {"content_type": "application/json"} if method != "get" and url.startswith("/api/") else {}
        # A GET runs outside a transaction, which on SQLite would lock out a route that reads from another thread.
        undone = nullcontext() if method == "get" else rolled_back()
        with undone, connection.execute_wrapper(note_writes):
            response = getattr(self.client, method)(url, data, **as_json)
            body = _body(response).decode(errors="replace")
            changed = any(writes) and not connection.needs_rollback and rows_touching(THEIRS) != self.theirs
        self.client.cookies = cookies
        if changed:
            self.theirs = rows_touching(THEIRS)
        return Answer(response.status_code, response.get("Location", ""), body, changed)


def references(tenant):
    """The names by which a query or a body might point at a row."""
    by_name = {model._meta.model_name: row_id(model, tenant) for model in lab_models()}
    by_name |= {"like": by_name["call"], "recording": str(tenant.uuid), "request": str(tenant.uuid)}
    return by_name | {f"{name}_id": value for name, value in by_name.items()}


def _methods(route):
    view_class = getattr(route.view, "cls", None)
    offered = getattr(route.view, "actions", None) or dir(view_class)
    return [name for name in ("get", "post", "put", "patch", "delete") if name in offered] or ["get", "post"]


def _ask_about(visitor, method, route, tenant):
    # "post" confirms the admin's delete page.
    data = {"request_id": str(tenant.uuid)} if method == "get" else {"post": "yes"}
    return visitor.ask(method, route.path(tenant), data)


def _row_faults(visitor, route):
    """Their id must get what an id that does not exist gets, or a refusal. Ours must get something else."""
    reached_ours = False
    for method in _methods(route):
        theirs = _ask_about(visitor, method, route, THEIRS)
        if theirs.shows_theirs or theirs.changed_theirs:
            yield f"{method} {route.pattern} {'shows' if theirs.shows_theirs else 'changes'} their row"
        elif theirs.status not in (*REFUSALS, 405):
            nobody = _ask_about(visitor, method, route, NOBODY)
            if theirs.status >= 500 or _outcome(theirs, THEIRS) != _outcome(nobody, NOBODY):
                yield f"{method} {route.pattern} answers {theirs.status} for their row"
        if not reached_ours:
            ours = _ask_about(visitor, method, route, OURS)
            if ours.shows_theirs or ours.changed_theirs:
                yield f"{method} {route.pattern} on our row reaches theirs"
            reached_ours = _outcome(ours, OURS) != _outcome(theirs, THEIRS) or OURS.word in ours.body
    # Some of the admin is closed to members whatever the row, and so has nothing to leak.
    if not reached_ours and not (route.pattern.startswith("admin/") and ours.status == 403):
        yield f"{route.pattern} was not exercised: our own row got {ours.status} too"


def _outcome(answer, tenant):
    return answer.status, answer.location.replace(str(tenant.uuid), "").replace(str(tenant.id), "")


def _list_faults(visitor, route):
    url = route.path(OURS)
    attempts = [("get", None)]
    if route.model_admin is None:
        attempts += [(method, references(THEIRS)) for method in _methods(route)]
        attempts += [("get", {name: references(THEIRS)[name]}) for name in ("workspace", "draft")]
    elif url.endswith(f"/{route.model_admin.opts.model_name}/"):
        request = RequestFactory().get(url)
        request.user = User.objects.get(pk=OURS.id)
        selection = {"_selected_action": row_id(route.model_admin.model, THEIRS), "post": "yes"}
        attempts += [("post", {"action": name, **selection}) for name in route.model_admin.get_actions(request)]
    for method, data in attempts:
        answer = visitor.ask(method, url, data)
        if answer.shows_theirs or answer.changed_theirs:
            yield f"{method} {route.pattern} {'shows' if answer.shows_theirs else 'changes'} their rows"
        elif answer.status == 500 and data is None:
            yield f"{route.pattern} was not exercised: it fails on our own rows"


def faults_of(visitor, table):
    check = {True: _row_faults, False: _list_faults}
    # Django's redirect from an old address to the change page is the same for every id, and the schema holds no rows.
    table = [route for route in table if not route.pattern.endswith(("<path:object_id>/", "api/schema/"))]
    # A webhook refuses every id alike without its account's signature, which tests/reviews/arrivals checks.
    table = [route for route in table if not route.pattern.startswith("hooks/platforms/")]
    # A shared report is opened by a signature and by no id. Its own tests check that.
    table = [route for route in table if not route.pattern.startswith("shared/")]
    return [fault for route in table for fault in check[route.names_a_row](visitor, route)]


def test_a_member_reaches_nothing_of_another_workspace(member):
    faults = faults_of(Visitor(member), routes())

    assert not faults, "\n".join(faults)


def test_a_token_confines_even_platform_staff_to_its_workspace(member):
    token = issue_token(Workspace.objects.get(pk=OURS.id), User.objects.create_superuser("staff"))
    api_routes = [route for route in routes() if route.pattern.startswith("api/")]

    faults = faults_of(Visitor(token=token), api_routes)

    assert not faults, "\n".join(faults)


def test_a_stranger_is_turned_away_everywhere(member):
    stranger = Visitor()
    admitted = []
    for route in routes():
        if route.pattern and not route.pattern.startswith(OPEN_TO_STRANGERS):
            for method in _methods(route):
                answer = stranger.ask(method, route.path(THEIRS))
                turned_away = answer.status in (*REFUSALS, 405) or answer.location.startswith("/admin/login/")
                if not turned_away or answer.shows_theirs or answer.changed_theirs:
                    admitted.append(f"{method} {route.pattern}: {answer.status}")

    assert not admitted, "\n".join(admitted)


def test_autocompletes_offer_only_our_rows(member):
    visitor = Visitor(member)
    answers = [
        visitor.ask(
            "get",
            "/admin/autocomplete/",
            {"app_label": opts.app_label, "model_name": opts.model_name, "field_name": field.name},
        )
        for opts in (model._meta for model in lab_models())
        for field in opts.concrete_fields
        if field.is_relation
        and admin.site.is_registered(field.related_model)
        and admin.site.get_model_admin(field.related_model).search_fields
    ]

    assert any(OURS.word in answer.body for answer in answers)
    assert not any(answer.shows_theirs for answer in answers)


@lab_page
def _shows_any(request, pk):
    return HttpResponse(get_object_or_404(Draft, pk=pk).name)


@lab_page
def _renames_all(request):
    Draft.objects.update(name=request.method)
    return HttpResponse()


@lab_page
def _finds_nothing(request, pk):
    return HttpResponse(status=404)


PLANTED = [path("show/<int:pk>/", _shows_any), path("rename/", _renames_all), path("lost/<int:pk>/", _finds_nothing)]


urlpatterns = [*PLANTED, *get_resolver("voicelab.urls").url_patterns]


def test_the_check_catches_routes_that_leak_and_one_that_it_cannot_try(member, settings):
    settings.ROOT_URLCONF = __name__

    assert set(faults_of(Visitor(member), routes(PLANTED))) >= {
        "get show/<int:pk>/ shows their row",
        "post rename/ changes their rows",
        "lost/<int:pk>/ was not exercised: our own row got 404 too",
    }
