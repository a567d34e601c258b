import pytest

from calls.agents import schemes
from calls.agents.schemes import scheme_of
from calls.agents.secrets import AgentSecrets


@pytest.mark.parametrize(
    ("address", "platform"),
    [
        ("wss://agent.example/ws", None),
        ("pipecat+ws://[::1]:7860/ws-client", "pipecat"),
        ("pipecat+https://agent.example/api/offer", "pipecat"),
        ("livekit+wss://agent.example", "livekit"),
        ("sip:+14155550100@pbx.example:5060;transport=TCP", None),
        ("sip:pbx.example", None),
    ],
)
def test_an_address_tells_its_platform(address, platform):
    assert scheme_of(address).platform == platform


@pytest.mark.parametrize(
    "address",
    [
        "https://agent.example/hunter2",
        "ws://me:hunter2@agent.example/ws",
        "ws://agent.example/ws?key=hunter2",
        "ws://agent.example:99999/hunter2",
        "sip:me:hunter2@pbx.example",
        "sip:hunter2@pbx.example;transport=tls",
        "sip:hunter2@pbx.example\r\nX-Extra: 1",
    ],
)
def test_a_bad_address_is_refused_without_being_repeated(address):
    with pytest.raises(ValueError, match="looks like") as raised:
        scheme_of(address)

    assert "hunter2" not in str(raised.value)


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setattr(schemes, "find_spec", lambda module: None)

    with pytest.raises(ValueError, match="uv sync --extra webrtc"):
        scheme_of("pipecat+http://agent.example/api/offer")


def test_secrets_that_a_far_end_quotes_are_hidden():
    secrets = AgentSecrets(headers={"Authorization": "Bearer hunter2"}, password="swordfish")

    assert secrets.hidden_in("hunter2 is not swordfish") == "[hidden] is not [hidden]"
    assert "hunter2" not in repr(secrets)
