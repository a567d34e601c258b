"""Reading a page's forms as a browser would, for tests that need no browser."""

from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urljoin

from bs4 import BeautifulSoup


@dataclass(frozen=True)
class Form:
    """What pressing one button sends."""

    action: str
    button: str
    fields: dict

    def send(self, client, follow=False, **typed):
        return client.post(self.action, {**self.fields, **typed}, follow=follow)


@lru_cache(maxsize=200)
def parse(response):
    return BeautifulSoup(response.text, "html.parser")


def workspace_named(response):
    menu = parse(response).find(class_="lab-workspace")
    return menu and menu.find(class_="name").text


def is_enabled(control):
    return not control.has_attr("disabled") and not control.find_parent("fieldset", disabled=True)


def _values(control):
    if control.name == "textarea":
        return [control.text.removeprefix("\n")]
    if control.name == "select":
        chosen = control.select("option[selected]") or control.select("option")[: not control.has_attr("multiple")]
        return [option.get("value", option.text) for option in chosen]
    if control.get("type") in ("checkbox", "radio"):
        return [control.get("value", "on")] if control.has_attr("checked") else []
    return [] if control.get("type") in ("file", "submit") else [control.get("value", "")]


def forms_of(response):
    """One for each enabled button of each form that is posted."""
    page, address = parse(response), response.wsgi_request.get_full_path()
    for form in page.select("form[method=post i]"):
        fields = {}
        for control in filter(is_enabled, form.select("input[name], select[name], textarea[name]")):
            fields.setdefault(control["name"], []).extend(_values(control))
        buttons = form.select("button:not([type=button]), input[type=submit]")
        buttons += page.select(f"button[form='{form['id']}']") if form.has_attr("id") else []
        for button in filter(is_enabled, buttons):
            pressed = {button["name"]: [button.get("value", "")]} if button.has_attr("name") else {}
            action = urljoin(address, button.get("formaction") or form.get("action", ""))
            yield Form(action, " ".join(button.text.split()) or button.get("value", ""), fields | pressed)


def form_at(client, path, button="Save"):
    """The first form of the page whose button's text starts so."""
    return next(form for form in forms_of(client.get(path)) if form.button.startswith(button))
