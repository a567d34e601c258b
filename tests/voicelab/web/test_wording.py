import pytest
from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError

from voicelab.web.admin.base import WorkspaceAdmin
from voicelab.web.forms.refusals import show_refusal


def test_every_list_has_something_to_say_while_it_is_empty():
    lists = [each for each in admin.site._registry.values() if isinstance(each, WorkspaceAdmin)]

    assert [str(each) for each in lists if not each.when_empty] == []


@pytest.mark.parametrize(("query", "said"), [("", "A draft holds settings to try"), ("?q=x", "No drafts match")])
def test_an_empty_list_is_told_from_a_search_that_found_nothing(client, operator, query, said):
    client.force_login(operator)

    assert said in client.get(f"/admin/profiles/draft/{query}").text


def test_a_refusal_uses_the_forms_labels_and_stands_by_its_field():
    class Starting(forms.Form):
        max_calls = forms.IntegerField(label="Most calls")

    form = Starting({"max_calls": 1})
    show_refusal(form, ValidationError("max_calls must be from 2 to 9."))
    show_refusal(form, ValidationError({"max_calls": "Too few.", "line": "It was deleted."}))

    assert form.errors == {"__all__": ["Most calls must be from 2 to 9.", "It was deleted."], "max_calls": ["Too few."]}
