from django import template
from django.utils.html import format_html

from voicelab.profiles.controls import CONTROLS, display_value

register = template.Library()
register.filter("in_units_of", lambda value, key: display_value(key, value))


@register.filter
def setting_name(key: str) -> str:
    """A control goes by its label in the draft editor, and a platform's setting by the name that one types there."""
    if key in CONTROLS:
        return format_html('<span title="{}">{}</span>', key, CONTROLS[key].label)
    return format_html("<code>{}</code>", key)
