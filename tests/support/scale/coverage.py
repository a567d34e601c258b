"""Why a route or a command is not timed. One that is neither timed nor excused here fails the run."""

import re

from tests.support.routes import Route

PLACES_CALLS = "places real calls, which benchmarks/calls times"
MODEL_WORK = "its time is a model's or a decoder's, which other benchmarks measure"
ONE_ROW = "writes one row, found by its key"
ROUTES = {
    r"twilio/": "needs Twilio's signature, and opens or ends one call as the API's routes do",
    r"hooks/platforms/|\w+/drafts/<int:pk>/(agents|apply-to-agent)/|\w+/platform-changes/<": "needs a hosted platform",
    r"api/runs/(tune|experiment|suite|measure)/": PLACES_CALLS,
    r"api/calls/import/|(api/calls|lab/reviews)/<uuid:pk>/(scenario|opinion|sides)/": MODEL_WORK,
    r"api/chat/((compact|photos|recordings|speech)/|$)": MODEL_WORK,
    r"admin/\w+/\w+/(<int:pk>/)?test/": "its time is that of the service that it tries",
    r"lab/(steps|scenarios|suite-callers)/<int:pk>/": "sends one file, found by its key",
    r"api/scenarios/import/": MODEL_WORK,
    r"lab/talk/contacts/": "the search of the admin's list of contacts, which is timed",
    r"api/chat/timeline/|api/runs/<int:pk>/cancel/|lab/reviews/<uuid:pk>/findings/|lab/links/<|admin/logout/": ONE_ROW,
    r"admin/\w+/(destination|twilioaccount|vendoraccount|speakercheck|modelserver|picks)/<": (
        "a page of one row of settings, and this Lab names no outside service"
    ),
    r"admin/(?!r/).*/<path:object_id>/$": "Django's redirect from an old address",
    r"shared/": "finds one row by its key, and draws what lab/share/report/ draws",
    r"lab/start/remove-demo/": "runs once, and deletes only a workspace that holds no more than the demo",
    r"lab/unsent/": "reads one row, found by its key",
    r"admin/<url>": "Django's answer to an unknown address",
}
COMMANDS = {
    **dict.fromkeys(("call", "demo", "tune", "experiment", "suite"), PLACES_CALLS),
    **dict.fromkeys(("review", "compare_rerankers", "import_knowledge"), MODEL_WORK),
    **dict.fromkeys(("up", "web", "worker"), "a server, whose start benchmarks/start_up.py times"),
    **dict.fromkeys(("init", "scenarios"), "its work grows only with the scenarios"),
    "migrate": "runs once for each upgrade",
    "compare_traces": "reads only the files that it is given",
}


def excuse_for(route: Route) -> str | None:
    return next((why for pattern, why in ROUTES.items() if re.match(pattern, route.pattern)), None)


def methods_of(route: Route) -> list[str]:
    """An API view declares its methods. A page is taken to answer GET until it refuses one."""
    offered = getattr(route.view, "actions", None) or dir(getattr(route.view, "cls", None))
    return [name.upper() for name in ("get", "post", "patch", "delete") if name in offered] or ["GET"]
