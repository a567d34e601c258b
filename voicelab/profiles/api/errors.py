"""Lets a service's refusal reach an API client as a 400, or as a 409 when somebody else got there first."""

from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import exceptions, status
from rest_framework.response import Response
from rest_framework.views import exception_handler

from voicelab.profiles.editing import Conflict


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ValidationError):
        refusal = exceptions.APIException(" ".join(error.messages))
        refusal.status_code = status.HTTP_409_CONFLICT if isinstance(error, Conflict) else status.HTTP_400_BAD_REQUEST
        error = refusal
    return exception_handler(error, context)
