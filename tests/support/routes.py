"""The URL table as a flat list of routes that can be filled in with a tenant's ids."""

import re
from dataclasses import dataclass
from typing import Any

from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize

# Parameters that pick a part or a kind of thing rather than a row.
FIXED_PARAMETERS = {"number": "0", "role": "chat", "url": "no-such-page/", "app_label": "profiles"}


@dataclass(frozen=True)
class Route:
    # Such as "lab/drafts/<int:pk>/".
    pattern: str
    view: Any

    @property
    def model_admin(self):
        return getattr(self.view, "model_admin", None)

    @property
    def names_a_row(self):
        return any(name not in FIXED_PARAMETERS for name in re.findall(r"(\w+)>", self.pattern))

    def path(self, tenant):
        def fill(match):
            converter, name = match.groups()
            if name in FIXED_PARAMETERS:
                return FIXED_PARAMETERS[name]
            if name == "object_id" and self.model_admin:
                return row_id(self.model_admin.model, tenant)
            return str({"uuid": tenant.uuid, "slug": tenant.word, "str": tenant.word}.get(converter, tenant.id))

        return "/" + re.sub(r"<(?:(\w+):)?(\w+)>", fill, self.pattern)


def row_id(model, tenant):
    key = model._meta.pk
    while key.is_relation:
        key = key.target_field
    return str(tenant.uuid if key.get_internal_type() == "UUIDField" else tenant.id)


def routes(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        text = str(entry.pattern)
        if "(?P<" in text or text.startswith("^"):
            text = re.sub(r"%\((\w+)\)s", r"<\1>", normalize(text)[0][0])
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, prefix + text)
        else:
            yield Route(prefix + text, entry.callback)
