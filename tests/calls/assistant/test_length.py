from calls.assistant.models import TurnRecord
from tests.calls.assistant.stand_ins import thinks
from voicelab.profiles.editing import put_profile


def test_typed_chat_has_a_roomy_limit_unless_a_layer_sets_one(scripted, chat, workspace):
    assert chat.say("Hello")["truncated"] is False
    chat.say("Hello", spoken=True)
    put_profile(workspace, "workspace", "", {"max_reply_tokens": 60})
    chat.say("Hello")

    assert [request["max_tokens"] for request in scripted.requests] == [2048, 60, 60]


def test_a_cut_reply_says_so_and_an_empty_one_fails(scripted, chat):
    scripted.finish_reason = "length"
    scripted.answers = [["We open at"], [thinks("Let me see.")]]

    cut, empty = chat.say("When?"), chat.say("When?")

    assert (cut["outcome"], cut["truncated"], cut["text"]) == ("answered", True, "We open at")
    assert TurnRecord.objects.get(outcome="answered").provider["truncated"] is True
    assert empty["outcome"] == "failed"
    assert "max_reply_tokens is 2048" in empty["error"]
