"""Services name things as the API does. On a page, their refusals use the page's labels."""

import re
from collections.abc import Mapping

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.forms import BaseForm


def with_label(message: str, labels: Mapping[str, object]) -> str:
    """For a message such as "max_calls must be ...". A name further on may be the user's own text, and stays."""
    return re.sub(r"^\S+(?= must )", lambda name: str(labels.get(name[0], name[0])), message)


def show_refusal(form: BaseForm, refusal: ValidationError) -> None:
    """Beside the field that it is about, if the form shows one."""
    labels = {field.name: field.label for field in form.visible_fields()}
    by_field = refusal.message_dict if hasattr(refusal, "error_dict") else {NON_FIELD_ERRORS: refusal.messages}
    for name, messages in by_field.items():
        form.add_error(name if name in labels else None, " ".join(with_label(each, labels) for each in messages))
