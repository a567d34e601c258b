import pytest
from django.core.exceptions import ValidationError

from voicelab.profiles.controls import CONTROLS, EngineKind, Kind, parse_assignments, validate_settings


def refusal(settings):
    with pytest.raises(ValidationError) as caught:
        validate_settings(settings)
    return " ".join(caught.value.messages)


@pytest.mark.parametrize("engine", EngineKind)
def test_every_default_is_allowed_and_every_unsupported_control_gives_its_reason(engine):
    defaults = {key: control.default_on(engine) for key, control in CONTROLS.items()}

    assert validate_settings(defaults) == defaults
    assert all(each.support[engine].note for each in CONTROLS.values() if each.kind_on(engine) is Kind.UNSUPPORTED)


@pytest.mark.parametrize("value", [99, 5001, 500.5, "500", True, None, [500], float("nan"), float("inf"), 10**400])
def test_a_bad_value_is_refused_with_its_key_and_range(value):
    assert "end_silence_ms must be a whole number from 100 to 5000 ms" in refusal({"end_silence_ms": value})


def test_every_fault_is_named_at_once():
    message = refusal({"end_silence": 500, "pitch": 3, "early_start": 1, "greeting": "a\x00b"})

    assert "Did you mean end_silence_ms (a whole number from 100 to 5000 ms)" in message
    assert "pitch is unsupported. No engine takes a pitch" in message
    assert "early_start must be true or false" in message
    assert "greeting must be text" in message


def test_assignments_are_read_by_the_type_of_their_control():
    typed = ["end_silence_ms=2500", "early_start=Off", "speed=1", "language=hi-IN", "greeting=", "goal=a=b", "voice=12"]

    assert parse_assignments(typed) == {
        "end_silence_ms": 2500,
        "early_start": False,
        "speed": 1.0,
        "language": "hi",
        "greeting": "",
        "goal": "a=b",
        "voice": "12",
    }
    with pytest.raises(ValidationError, match="KEY=VALUE"):
        parse_assignments(["end_silence_ms"])


def test_speed_is_a_line_of_steering_only_where_it_is_no_parameter():
    assert CONTROLS["speed"].steering_line(1.2, EngineKind.GEMINI_LIVE) == "Speak at about 120% of your normal pace."
    assert CONTROLS["speed"].steering_line(1.0, EngineKind.GEMINI_LIVE) == ""
    assert CONTROLS["speed"].steering_line(1.2, EngineKind.OPENAI_REALTIME) == ""
