import pytest

from calls.engines.cascade.history import CallHistory


@pytest.mark.parametrize(("hides_fragments", "shown"), [(True, ["When?"]), (False, ["When?", "We open"])])
def test_a_fragment_is_hidden_only_from_a_model_that_would_imitate_it(hides_fragments, shown):
    history = CallHistory(hides_fragments=hides_fragments)
    history.caller_said("When?")

    history.voice_said("We open", cut_off=True)
    assert [message["content"] for message in history.messages] == shown

    history.voice_said("at nine. Anything else?", cut_off=False)
    assert [message["content"] for message in history.messages] == ["When?", "We open at nine. Anything else?"]
    assert history.agent_last_said.endswith("?")
