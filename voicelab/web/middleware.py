from http import HTTPStatus

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from voicelab.web.errors import error_response

CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'self'",
        "script-src 'self' 'unsafe-eval'",  # Unfold's Alpine.js evaluates its attributes.
        "style-src 'self' 'unsafe-inline'",
        "img-src 'self' data: blob:",
        "media-src 'self' data: blob:",
        "object-src 'none'",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
    ]
)


class BrowserPolicyMiddleware(MiddlewareMixin):
    """Pages load nothing from other sites, run no inline script, and may ask for no device but the microphone."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers.setdefault("Permissions-Policy", "microphone=(self), camera=(), geolocation=()")
        return response


class NoNullsMiddleware(MiddlewareMixin):
    """PostgreSQL cannot so much as search for a null character, so an address that holds one is refused."""

    def process_request(self, request: HttpRequest) -> HttpResponseBase | None:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return error_response(request, HTTPStatus.BAD_REQUEST, "The address holds a null character.")
        return None
