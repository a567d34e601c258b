"""Times the routes over HTTP, one request at a time, to the last byte of the answer."""

import re
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from types import SimpleNamespace

import httpx
from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client

from benchmarks.scale.results import HOME_TARGET_MS, PAGE_TARGET_MS, Result, Results, Timing
from benchmarks.scale.writes import Write, writes_of
from tests.support.routes import Route, routes
from tests.support.scale.counting import QUERIES_HEADER, QUERY_TIME_HEADER
from tests.support.scale.coverage import excuse_for, methods_of
from tests.support.scale.reads import reads_of
from tests.support.scale.subjects import Subjects
from voicelab.workspaces.tokens import issue_token

FEWEST_RUNS = 3
# A route whose first runs are all under this share of its target is not run again.
SAFE_SHARE = 0.5
CSRF_TOKEN = "0" * 32


class Visitor:
    """Signed in for pages, and with a token for the API."""

    def __init__(self, url: str, subjects: Subjects, user: User) -> None:
        (browser := Client()).force_login(user)
        session = browser.cookies[settings.SESSION_COOKIE_NAME].value
        cookies = f"{settings.SESSION_COOKIE_NAME}={session}; {settings.CSRF_COOKIE_NAME}={CSRF_TOKEN}"
        self._for_pages = {"Cookie": cookies, "X-CSRFToken": CSRF_TOKEN}
        self._for_the_api = {"Authorization": f"Bearer {issue_token(subjects.workspace, user)}"}
        self._http = httpx.Client(base_url=url, timeout=300, trust_env=False)

    def request(self, method: str, path: str, body: object = None) -> tuple[httpx.Response, float]:
        """The response, and how many ms it took."""
        if path.startswith(("/api/", "/metrics")):
            request = self._http.build_request(method, path, json=body, headers=self._for_the_api)
        else:
            request = self._http.build_request(method, path, data=body, headers=self._for_pages)
        started_s = time.perf_counter()
        response = self._http.send(request)
        return response, 1000 * (time.perf_counter() - started_s)


class Browsing:
    def __init__(self, url: str, subjects: Subjects, results: Results, size: int, runs: int, only: str) -> None:
        self.subjects, self.results, self.size, self.runs, self.only = subjects, results, size, runs, only
        self.operator, self.staff = (Visitor(url, subjects, user) for user in (subjects.operator, subjects.staff))
        self.writes = writes_of(subjects)

    def time_reads(self) -> None:
        for route in routes():
            methods, written = methods_of(route), {w.method for w in self.writes if w.pattern == route.pattern}
            is_post_only = "GET" not in methods or (methods == ["GET"] and written and self._refuses_get(route))
            reads = [] if is_post_only or excuse_for(route) else list(reads_of(route, self.subjects))
            if not (reads or written):
                self.results.not_timed[f"/{route.pattern}"] = excuse_for(route)
                continue
            for method in sorted({*methods} - {"GET", *written}):
                self.results.not_timed[f"{method} /{route.pattern}"] = "another method of a route that is timed"
            for read in reads:
                visitor = self.staff if read.as_staff else self.operator
                target_ms = HOME_TARGET_MS if route.pattern == "lab/home/" else PAGE_TARGET_MS
                self._time(read.name, target_ms, partial(visitor.request, "GET", read.path))

    def time_writes(self) -> None:
        table = {route.pattern: route for route in routes()}
        for write in self.writes:
            name = f"{write.method} /{write.pattern} {write.note}".strip()
            self._time(
                name, None if write.is_bulk else PAGE_TARGET_MS, partial(self._send, write, table[write.pattern])
            )

    def _refuses_get(self, route: Route) -> bool:
        path = route.path(SimpleNamespace(id=0, uuid=self.subjects.call.pk, word=""))
        return self.staff.request("GET", path)[0].status_code == httpx.codes.METHOD_NOT_ALLOWED

    def _send(self, write: Write, route: Route) -> tuple[httpx.Response, float]:
        pk = write.row and write.row().pk
        return self.staff.request(write.method, route.path(SimpleNamespace(id=pk, uuid=pk, word="")), write.body)

    def _time(self, name: str, target_ms: float | None, send: Callable[[], tuple[httpx.Response, float]]) -> None:
        if not re.search(self.only, name):
            return
        result, answers = self.results.named(name, target_ms), []
        if target_ms:
            # The first request for a page compiles its templates.
            send()
        while not self._has_enough([took_ms for _, took_ms in answers], result):
            response, took_ms = send()
            if response.status_code == httpx.codes.FORBIDDEN and re.search(r"/(add|delete)/ \(staff\)$", name):
                self.results.not_timed[name] = "the admin lets nobody do this"
                return
            if response.is_error or "/login/" in response.headers.get("Location", ""):
                result.errors.append(f"answered {response.status_code} at {self.size:,} calls")
                return
            answers.append((response.headers, took_ms))
        result.by_size[self.size] = Timing(
            [took_ms for _, took_ms in answers],
            max(int(headers[QUERIES_HEADER]) for headers, _ in answers),
            1000 * median(float(headers[QUERY_TIME_HEADER]) for headers, _ in answers),
        )

    def _has_enough(self, times_ms: list[float], result: Result) -> bool:
        if result.target_ms is None or len(times_ms) >= self.runs:
            return bool(times_ms)
        return len(times_ms) >= FEWEST_RUNS and max(times_ms) < SAFE_SHARE * result.target_ms
