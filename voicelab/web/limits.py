"""Rate limits for signing in and for the API, counted in fixed windows."""

import hashlib
import logging
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from redis import RedisError

from voicelab.web.errors import error_response

logger = logging.getLogger(__name__)

API_WINDOW_S = 60
LOGIN_WINDOW_S = 300
# The wider limits are higher, so that a stranger at one address cannot lock a user out.
LOGIN_FAILURES = {"name at address": 10, "address": 50, "name": 200}


@dataclass(frozen=True)
class Allowance:
    """A number of tries for one subject. The window opens with the first try."""

    subject: str
    tries: int
    window_s: int

    @property
    def _key(self) -> str:
        return f"rate:{hashlib.sha256(self.subject.encode()).hexdigest()}"

    def take(self) -> bool:
        try:
            taken = cache.incr(self._key)
        except ValueError:
            return cache.add(self._key, 1, self.window_s) or self.take()
        if taken == 1:
            # In Redis, a window that closes in the middle of `incr` comes back with no end.
            cache.touch(self._key, self.window_s)
        return taken <= self.tries

    def give_back(self) -> None:
        with suppress(ValueError):
            cache.decr(self._key)


class RateLimitMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if request.path.startswith(("/api/", "/metrics")):
            return _limit_api(request)
        # Counted before the password is checked, so that guesses sent together cannot slip past the limit.
        if _is_login(request) and not all(allowance.take() for allowance in _login_allowances(request)):
            detail = f"Too many failed sign-ins. Try again in {LOGIN_WINDOW_S // 60} minutes."
            return _too_many(request, detail, LOGIN_WINDOW_S)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if _is_login(request) and response.status_code == 302:
            for allowance in _login_allowances(request):
                allowance.give_back()
        return response


def _limit_api(request: HttpRequest) -> HttpResponse | None:
    limit = settings.API_REQUESTS_PER_MINUTE
    try:
        if Allowance(f"api {request.META.get('REMOTE_ADDR')}", limit, API_WINDOW_S).take():
            return None
    except RedisError as error:
        logger.warning("The API is not rate-limited while Redis is away: %s", error)
        return None
    return _too_many(request, f"This address has made over {limit:,} requests in a minute. Slow down.", API_WINDOW_S)


def _too_many(request: HttpRequest, detail: str, window_s: int) -> HttpResponse:
    response = error_response(request, HTTPStatus.TOO_MANY_REQUESTS, detail)
    response["Retry-After"] = window_s
    return response


def _is_login(request: HttpRequest) -> bool:
    return request.method == "POST" and request.path == reverse("admin:login")


def _login_allowances(request: HttpRequest) -> list[Allowance]:
    address = request.META.get("REMOTE_ADDR")
    # Spelt as the login form will spell it, or each variant of a name would get tries of its own.
    name = unicodedata.normalize("NFKC", request.POST.get("username", "").strip()[:150])
    subjects = {"name at address": (name, address), "address": address, "name": name}
    return [Allowance(f"login {kind} {subjects[kind]!a}", LOGIN_FAILURES[kind], LOGIN_WINDOW_S) for kind in subjects]
