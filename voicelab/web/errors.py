"""Refusals and failures that say what happened: as JSON under /api/, and as a plain page elsewhere."""

import errno
import sys
from http import HTTPStatus

from django.core.exceptions import DisallowedHost, PermissionDenied
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.template.loader import render_to_string
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError


def error_response(request: HttpRequest, status: HTTPStatus, detail: str, **context: object) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": detail}, status=status)
    # Rendered without the request, whose user and session may be out of reach.
    page = render_to_string("voicelab/error.html", {"title": status.phrase, "detail": detail, **context})
    return HttpResponse(page, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "The request is malformed, or has too many fields or files."
    if isinstance(exception, DisallowedHost):
        detail = "The Lab does not answer to this host name. Set PUBLIC_URL to the address that people open."
    return error_response(request, HTTPStatus.BAD_REQUEST, detail)


def forbidden(request: HttpRequest, exception: PermissionDenied) -> HttpResponse:
    # Someone who is in no workspace sees no other page, so this one lets them sign out.
    sign_out = {"user": request.user, "csrf_token": get_token(request)} if request.user.is_authenticated else {}
    return error_response(request, HTTPStatus.FORBIDDEN, str(exception) or "Your role does not allow this.", **sign_out)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, HTTPStatus.NOT_FOUND, "There is nothing at this address in your workspaces.")


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if isinstance(error, OperationalError):
        cause = "The database is unreachable, busy or out of disk space."
    elif isinstance(error, RedisError | BrokerError):
        cause = "The task broker is unreachable."
    elif isinstance(error, OSError) and error.errno == errno.ENOSPC:
        cause = "The disk is full."
    else:
        return error_response(request, HTTPStatus.INTERNAL_SERVER_ERROR, "Something failed. The Lab's log says what.")
    return error_response(request, HTTPStatus.SERVICE_UNAVAILABLE, f"{cause} Try again once that is put right.")
