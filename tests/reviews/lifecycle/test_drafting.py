import pytest
from django.core.exceptions import ValidationError

from calls.record.snapshotting import take_snapshot
from reviews.lifecycle.drafting import put_in_draft
from reviews.report import Recommendation
from tests.reviews.stored import finished_call
from voicelab.directory.finding import get_or_create_line
from voicelab.profiles.drafts import change_draft, create_draft
from voicelab.profiles.editing import put_profile

FASTER = Recommendation(key="end_silence_ms", present=2500, to=500, side_effect="")
NUMBER = "+14155550100"


def test_a_change_goes_into_the_draft_that_the_call_tested(workspace, operator):
    draft = create_draft(workspace, settings={"end_silence_ms": 2500, "speed": 1.1})
    call = finished_call(workspace, snapshot=take_snapshot(workspace, draft=draft), draft=draft)

    assert put_in_draft(call, FASTER, operator) == draft

    draft.refresh_from_db()
    assert draft.settings == {"end_silence_ms": 500, "speed": 1.1}
    assert draft.review_ref == call.get_absolute_url()


def test_without_one_a_single_new_draft_is_aimed_at_the_layer_that_set_the_value(workspace, operator):
    put_profile(workspace, "line", NUMBER, {"end_silence_ms": 2500}, None)
    call = finished_call(workspace, snapshot=take_snapshot(workspace, line=get_or_create_line(workspace, NUMBER)))

    draft = put_in_draft(call, FASTER, operator)

    assert (draft.scope, draft.target, draft.settings) == ("line", NUMBER, {"end_silence_ms": 500})
    assert put_in_draft(call, FASTER, operator) == draft


def test_settings_given_for_one_call_come_along(workspace):
    snapshot = take_snapshot(workspace, overrides={"end_silence_ms": 2500, "speed": 1.2})

    draft = put_in_draft(finished_call(workspace, snapshot=snapshot), FASTER)

    assert (draft.scope, draft.settings) == ("default", {"end_silence_ms": 500, "speed": 1.2})


def test_an_added_line_does_not_undo_later_edits(workspace):
    draft = create_draft(workspace, settings={"instructions": "Old."})
    call = finished_call(workspace, snapshot=take_snapshot(workspace, draft=draft), draft=draft)
    change_draft(draft, {"instructions": "Edited."})
    change = Recommendation(
        key="instructions", present="Old.", to="Be brief.\nOld.", side_effect="", added_line="Be brief."
    )

    put_in_draft(call, change)

    assert put_in_draft(call, change).settings == {"instructions": "Be brief.\nEdited."}


def test_another_platforms_setting_has_no_place_in_a_draft(workspace):
    change = Recommendation(key="responsiveness", present=None, to=1.0, side_effect="", platform="retell")

    with pytest.raises(ValidationError, match="setting of Retell"):
        put_in_draft(finished_call(workspace), change)


@pytest.mark.parametrize("text_on_the_call", [None, "Old."])
def test_an_added_line_keeps_the_live_instructions(workspace, text_on_the_call):
    call = finished_call(workspace)
    put_profile(workspace, "default", "", {"instructions": "Live."}, None)
    change = Recommendation(
        key="instructions", present=text_on_the_call, to="Hush.", side_effect="", added_line="Hush."
    )

    assert put_in_draft(call, change).settings["instructions"] == "Hush.\nLive."
