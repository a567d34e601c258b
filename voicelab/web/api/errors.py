"""Lets a service's refusal reach an API client as a 400, or as a 409 when somebody else got there first."""

from http import HTTPStatus
from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.views import exception_handler

from voicelab.profiles.editing import Conflict


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ValidationError):
        causes: Any = error.message_dict if hasattr(error, "error_dict") else " ".join(error.messages)
        refusal = exceptions.APIException(causes)
        refusal.status_code = HTTPStatus.CONFLICT if isinstance(error, Conflict) else HTTPStatus.BAD_REQUEST
        error = refusal
    return exception_handler(error, context)
