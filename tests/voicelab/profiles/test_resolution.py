import pytest
from django.core.exceptions import ValidationError
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voicelab.directory.models import Contact, Line
from voicelab.profiles.briefs.brief import build_brief
from voicelab.profiles.briefs.resolution import Resolved
from voicelab.profiles.controls import CONTROLS
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.editing import put_profile
from voicelab.workspaces.models import Workspace

LINE, CONTACT = "+14155550100", "+919876543210"
NARROWEST_FIRST = {"contact": CONTACT, "line": LINE, "purpose": "sales", "default": "", "workspace": ""}
VALUES = {
    "interrupt_min_words": st.sampled_from([0, 3]),
    "temperature": st.sampled_from([0.0, 1.5]),
    "interruptions_enabled": st.booleans(),
    "greeting": st.sampled_from(["", "Hi."]),
}
layer = st.fixed_dictionaries({}, optional=VALUES)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(
    layers=st.fixed_dictionaries(dict.fromkeys(["draft", *NARROWEST_FIRST], layer)),
    given_parts=st.sets(st.sampled_from(["purpose", "line", "contact"])),
)
def test_resolution_agrees_with_a_plain_reference(workspace, layers, given_parts):
    for scope, target in NARROWEST_FIRST.items():
        put_profile(workspace, scope, target, layers[scope])
    call = {part: NARROWEST_FIRST[part] for part in given_parts}
    in_play = ["draft", *(scope for scope, target in NARROWEST_FIRST.items() if scope in call or not target)]

    resolved = build_brief(workspace, **call, overrides=layers["draft"]).settings

    for key in VALUES:
        holders = (Resolved(layers[scope][key], scope) for scope in in_play if key in layers[scope])
        assert resolved[key] == next(holders, Resolved(CONTROLS[key].default, "builtin"))


def test_a_number_that_is_both_a_line_and_a_contact_keeps_its_two_profiles_apart(workspace):
    put_profile(workspace, "contact", LINE, {"end_silence_ms": 900})

    assert build_brief(workspace, line=LINE, contact=CONTACT).settings["end_silence_ms"].source == "builtin"


def test_a_draft_implies_its_line_and_the_line_its_purpose(workspace):
    Line.objects.create(workspace=workspace, number=LINE, purpose="support")
    put_profile(workspace, "purpose", "Support", {"goal": "Mend it.", "end_silence_ms": 900})
    draft = create_draft(workspace, scope="line", target="(415) 555-0100", settings={"end_silence_ms": 300})

    trial, live = build_brief(workspace, draft=draft), build_brief(workspace, line=LINE)

    assert trial.settings["goal"] == Resolved("Mend it.", "purpose")
    assert trial.settings["end_silence_ms"] == Resolved(300, "draft")
    assert live.settings["end_silence_ms"] == Resolved(900, "purpose")


def test_a_control_that_the_engine_lacks_is_reported_before_any_call(workspace):
    brief = build_brief(workspace, overrides={"engine": "openai_realtime", "temperature": 0.9})

    assert brief.unsupported == {"temperature": "OpenAI Realtime has no temperature."}
    assert [warning.key for warning in brief.warnings] == ["temperature"]
    assert brief.settings["max_reply_tokens"].value == 1024


def test_the_queries_do_not_grow_with_the_layers(furnished, django_assert_num_queries):
    Contact.objects.create(workspace=furnished, number=CONTACT, city="Poona")
    put_profile(furnished, "default", "", {"human_profile": "calm support"})
    call = {"purpose": "sales", "line": LINE, "contact": CONTACT, "facts": ()}
    with django_assert_num_queries(5):
        build_brief(furnished, **call)

    for scope in ("workspace", "purpose", "line", "contact"):
        put_profile(furnished, scope, NARROWEST_FIRST[scope], {"speed": 1.1})
    with django_assert_num_queries(5):
        brief = build_brief(furnished, **call)

    assert brief.language_plan.likely == "mr"
    assert "Keep your energy calm and low." in brief.instructions.text


def test_the_profile_revision_moves_only_with_the_profiles_that_a_call_uses(workspace):
    put_profile(workspace, "default", "", {"speed": 1.1})
    before = build_brief(workspace).profile_revision

    put_profile(workspace, "line", LINE, {"speed": 1.2})
    assert build_brief(workspace).profile_revision == before
    put_profile(workspace, "default", "", {})
    assert build_brief(workspace).profile_revision not in (before, "r0")


def test_another_workspaces_draft_and_an_unknown_preset_are_refused(furnished):
    with pytest.raises(ValidationError, match="workspace"):
        build_brief(furnished, draft=create_draft(Workspace.objects.create(name="Other")))
    with pytest.raises(ValidationError, match="one of Calm support, "):
        build_brief(furnished, overrides={"human_profile": "Pirate"})
