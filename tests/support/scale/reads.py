"""A GET for every route of the URL table that has one, and more for the main filters, searches, sorts and periods."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from django.contrib.contenttypes.models import ContentType
from django.test import RequestFactory

from calls.assistant.models import Conversation
from calls.models import Agent, Call
from rerank.models import Comparison, Document, Fact, Memory
from reviews.tuning.models import Run
from tests.support.routes import Route
from tests.support.scale.subjects import Subjects
from voicelab.directory.models import Contact, Line
from voicelab.profiles.models import Change, Draft, Profile

# Whose id a route takes, by how its pattern begins. The admin's routes name their own model.
MODELS = {
    **dict.fromkeys(("lab/reviews/", "lab/recordings/", "api/calls/"), Call),
    **dict.fromkeys(("lab/runs/", "api/runs/"), Run),
    **dict.fromkeys(("lab/drafts/", "api/drafts/"), Draft),
    **dict.fromkeys(("lab/talk/", "api/chat/"), Conversation),
    "lab/agents/": Agent,
    "lab/profiles/": Profile,
    "lab/changes/": Change,
    "api/rerank/facts/": Fact,
    "api/rerank/memories/": Memory,
    "api/rerank/files/": Document,
    "api/rerank/comparisons/": Comparison,
}
CLOSED_TO_OPERATORS = ("metrics", "lab/profiles/import/")
# A rare word makes a search read every row, and a common one makes it count many.
SEARCHES = ("q=zebra", "q=parking")
SPOKEN = (*SEARCHES, 'q="refund today"', "q=the manager can cancel")
BUSIEST_AGENT = ("agent={agent.name}", "agent={agent.name}&days=90")
QUERIES = {
    "lab/home/": ("days=1", "days=7", "days=90", "calls=live", "days=90&calls=test", *BUSIEST_AGENT),
    "lab/share/report/": ("call={call.pk}&mask=on", "run={run.pk}&mask=on", "agent={agent.name}&mask=on"),
    "lab/what-if/": ("line={line.pk}", "agent={agent.name}"),
    "lab/versions/": ("agent={agent.name}",),
    "lab/place-call/": ("like={call.pk}", "draft={draft.pk}"),
    "lab/who-gets-what/": ("line={line.number}&contact={contact.number}",),
    "lab/talk/": ("conversation={chat.pk}",),
    "lab/agents/<int:pk>/": ("days=90",),
    "api/calls/": (
        *SPOKEN,
        "q=parking&agent={agent.name}",
        "q=parking&agent={quiet_agent.name}",
        "agent={agent.name}",
        "status=done",
        "status=running",
        "source=browser",
        "offset={middle_row}",
    ),
    "api/resolve/": ("line={line.number}&contact={contact.number}",),
    "api/rerank/facts/": ("search=zebra",),
    "api/rerank/memories/": ("contact={contact.number}",),
    "admin/search/": ("s=call",),
    "admin/autocomplete/": ("app_label=rerank&model_name=memory&field_name=contact&term=park",),
    "admin/calls/call/": (
        *("status__exact=failed", "source__exact=phone", "agent={agent.name}", "verdict=fail", "score=poor"),
        *SPOKEN,
        *("q=parking&agent={quiet_agent.name}", "q=parking&verdict=fail", "agent=:engine", "wait_over=1"),
        *("tag=booking", "tag=rare", "verdict=pass", "agent={agent.name}&o=-4"),
        *("code=slow_reply", "code=echo", "setting=end_silence_ms", "is_test__exact=1"),
        *("o=1", "o=2", "o=3", "o=4", "o=6", "o=-5", "o=-7", "p={middle_page}"),
    ),
    "admin/turns/conversation/": (*SEARCHES, "kind__exact=chat", "p={middle_page}"),
    "admin/turns/turnrecord/": (*SEARCHES, "outcome__exact=failed", "o=-6", "p={middle_page}"),
    "admin/profiles/contact/": (*SEARCHES, "o=2", "p={middle_page}"),
    "admin/profiles/change/": ("is_live__exact=1",),
    "admin/rerank/fact/": SEARCHES,
    "admin/rerank/memory/": SEARCHES,
}
NEEDS_A_QUERY = ("lab/share/report/", "admin/autocomplete/", "lab/versions/")


@dataclass(frozen=True)
class Read:
    # The same at every size, unlike the path.
    name: str
    path: str
    as_staff: bool


def reads_of(route: Route, subjects: Subjects) -> Iterator[Read]:
    """Nothing for a route whose row is unknown."""
    if (path := _path(route, subjects)) is None:
        return
    queries = QUERIES.get(route.pattern, ())
    values = _values(route, subjects) if queries else {}
    as_staff = _needs_staff(route, subjects)
    for query in queries if route.pattern in NEEDS_A_QUERY else ("", *queries):
        mark, filled = "?" * bool(query), query.format(**values).replace("+", "%2B")
        name = f"/{route.pattern}{mark}{query}{' (staff)' * as_staff}"
        yield Read(name, f"{path}{mark}{filled}", as_staff)


def _needs_staff(route: Route, subjects: Subjects) -> bool:
    if route.view.__name__ == "changelist_view":
        request = RequestFactory().get("/")
        request.user = subjects.operator
        return not route.model_admin.has_view_permission(request)
    return route.pattern.startswith(("admin/", *CLOSED_TO_OPERATORS))


def _path(route: Route, subjects: Subjects) -> str | None:
    if not route.names_a_row:
        return route.path(None)
    if route.pattern.startswith("admin/r/"):
        return f"/admin/r/{ContentType.objects.get_for_model(Call).pk}/{subjects.call.pk}/"
    row = _row(route, subjects)
    return row and route.path(SimpleNamespace(id=row.pk, uuid=row.pk, word=subjects.photo.sha256))


def _row(route: Route, subjects: Subjects) -> Any:
    particular = {
        "lab/live/": subjects.live_call,
        "lab/takes/": subjects.take,
        "lab/photos/": subjects.photo,
        "api/runs/<int:pk>/junit/": subjects.suite_run,
        "admin/auth/user/": subjects.operator,
    }
    for prefix, row in particular.items():
        if route.pattern.startswith(prefix):
            return row
    by_prefix = (model for prefix, model in MODELS.items() if route.pattern.startswith(prefix))
    model = _admin_model(route) or next(by_prefix, None)
    return model and subjects.of(model)


def _admin_model(route: Route) -> Any:
    return route.model_admin and route.model_admin.model


def _values(route: Route, subjects: Subjects) -> dict[str, object]:
    middle_row = subjects.rows(_admin_model(route) or Call).count() // 2
    return {
        **{model._meta.model_name: subjects.of(model) for model in (Agent, Call, Contact, Draft, Line, Run)},
        "quiet_agent": subjects.rows(Agent).latest("pk"),
        "chat": subjects.chat,
        "middle_row": middle_row,
        "middle_page": 1 + middle_row // (route.model_admin.list_per_page if route.model_admin else 1),
    }
