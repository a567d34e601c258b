"""Time resolving, and the profile pages, as the number of contact profiles grows.

uv run python -m benchmarks.resolve [--contacts 100 100000]

It uses a throwaway home, so SQLite unless DATABASE_URL names an empty database. Requests go through the whole of
Django in this process, without a socket.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from importlib import import_module

import django
from django.core.cache import cache
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

LINE = "+14155550100"
CITIES = ("Poona", "Chennai", "Montréal", "Leeds")


def product(name):
    """These modules import models, so they can load only once Django is set up on the throwaway home."""
    return import_module(f"voicelab.{name}")


def number(index: int) -> str:
    return f"+9198{index:08d}"


def load(workspace, count: int) -> None:
    sheet = "number,name,city\n" + "".join(f"{number(n)},Caller {n},{CITIES[n % 4]}\n" for n in range(count))
    file = (
        '[workspace]\ntemperature = 0.3\n[default]\nhuman_profile = "Calm support"\n[purpose.sales]\nenergy = "high"\n'
        f'[line."{LINE}"]\nend_silence_ms = 450\n'
    ) + "".join(f'[contact."{number(n)}"]\nend_silence_ms = {400 + n % 900}\n' for n in range(count))
    product("directory.contacts_csv").import_contacts(workspace, sheet.encode())
    product("profiles.profile_file").import_profiles(workspace, file.encode(), None)
    print(f"\n{count:,} contacts")


def report(label: str, action, repeats: int) -> None:
    action()
    with CaptureQueriesContext(connection) as queries:
        action()
    query_count = len(queries)
    times_ms = []
    for _ in range(repeats):
        # Otherwise the API's rate limit would answer.
        cache.clear()
        started = time.perf_counter()
        response = action()
        times_ms.append((time.perf_counter() - started) * 1000)
        assert getattr(response, "status_code", 200) == 200, label
    p95_ms = statistics.quantiles(times_ms, n=20, method="inclusive")[-1]
    print(f"  {label:<22} median {statistics.median(times_ms):6.1f} ms   p95 {p95_ms:6.1f} ms   {query_count} queries")


def measure(workspace, administrator, count: int) -> None:
    load(workspace, count)
    token = product("workspaces.tokens").issue_token(workspace, administrator)
    api = Client(headers={"Host": "localhost", "Authorization": f"Bearer {token}"})
    browser = Client(headers={"Host": "localhost"})
    browser.force_login(administrator)
    editor = product("profiles.drafts").create_draft(workspace, settings={"end_silence_ms": 300}).get_absolute_url()
    chance = random.Random(count)

    def call():
        return {"purpose": "sales", "line": LINE, "contact": number(chance.randrange(count))}

    build_brief = product("profiles.briefs.brief").build_brief
    report("build_brief", lambda: build_brief(workspace, **call()), 300)
    report("GET /api/resolve/", lambda: api.get("/api/resolve/", call()), 300)
    report("GET /api/profiles/", lambda: api.get("/api/profiles/"), 10)
    report("editor preview", lambda: browser.post(editor, {"then": "preview", "edited": "goal", "goal": "Sell."}), 10)
    pages = {
        "editor": editor,
        "apply page": f"{editor}apply/",
        "live profiles": "/admin/profiles/profile/",
        "contacts": "/admin/profiles/contact/",
        "changes": "/admin/profiles/change/",
    }
    for label, url in pages.items():
        report(label, lambda url=url: browser.get(url), 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--contacts", type=int, nargs="+", default=[100, 100_000])
    counts = sorted(parser.parse_args().contacts)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(VOICELAB_HOME=home, SECRET_KEY="benchmark", DJANGO_SETTINGS_MODULE="voicelab.settings")
        django.setup()
        workspace, administrator = import_module("voicelab.runtime.first_run").prepare_home()
        for count in counts:
            measure(workspace, administrator, count)


if __name__ == "__main__":
    main()
