import hashlib
import io
import threading
from uuid import uuid4

import av
import pytest
import soundfile
from django.core.files.storage import default_storage
from starlette.responses import JSONResponse

from calls.assistant.models import Conversation, TurnRecord, Upload
from rerank.knowledge.writing import add_fact
from rerank.models import Picks
from tests.calls.assistant.client import PNG, Chat, http_client
from tests.support.waiting import wait_until
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.editing import put_profile
from voicelab.workspaces.founding import add_member, create_workspace
from voicelab.workspaces.tokens import issue_token

SMALL, DEFAULT, LARGE = (f"ms-marco-{name}-v2" for name in ("TinyBERT-L2", "MiniLM-L6", "MiniLM-L12"))


def test_each_lane_uses_its_pick_in_all_four_combinations(model_server, chat, workspace):
    put_profile(workspace, "workspace", "", {"max_reply_tokens": 16}, None)
    for text in ("We open at nine.", "Parking is free.", "Dogs are welcome."):
        add_fact(workspace, text)
    expected = {
        ("", ""): [DEFAULT, DEFAULT],
        (SMALL, ""): [SMALL, SMALL],
        ("", SMALL): [DEFAULT, SMALL],
        (LARGE, SMALL): [LARGE, SMALL],
    }
    for (written, voice), rerankers in expected.items():
        picks = {"rag_rerank_model": written, "rag_rerank_voice_model": voice}
        Picks.objects.update_or_create(workspace=workspace, defaults=picks)

        turns = [chat.another().say("When do you open?", spoken=spoken) for spoken in (False, True)]

        assert [turn["prep"]["reranker"] for turn in turns] == rerankers
        assert [(turn["prep"]["lane"], turn["prep"]["facts"]) for turn in turns] == [("written", 3), ("voice", 1)]
        assert all(turn["text"] and turn["prep"]["fallback_reason"] is None for turn in turns)


def test_a_vanished_reranker_is_on_the_record_and_the_turn_goes_on(model_server, scripted, chat, workspace):
    add_fact(workspace, "We open at nine.")
    Picks.objects.create(workspace=workspace, rag_rerank_model="gone")

    assert chat.say("When do you open?")["outcome"] == "answered"

    assert "Embedding order" in TurnRecord.objects.get().prep["fallback_reason"]
    assert scripted.requests[0]["messages"][-1]["content"].endswith("nine.\n</facts>\n\nWhen do you open?")


def test_the_reply_streams_and_the_next_turn_has_it_in_history(scripted, chat):
    scripted.answers = [["We", gate := threading.Event(), " are."]]

    with chat.saying("Are you open?") as events:
        assert next(events) == {"type": "text", "text": "We"}
        assert chat.reach("writing")["writing_chars"] == 2
        assert chat.post("Are you open?", request_id=chat.request_id).status_code == 409
        gate.set()
        assert [event["type"] for event in events] == ["text", "done"]
    assert chat.post("Are you open?", request_id=chat.request_id).status_code == 409
    chat.say("Until when?")

    said = [message["content"] for message in scripted.requests[-1]["messages"][1:]]
    assert said == ["Are you open?", "We are.", "Until when?"]
    assert [tool["function"]["name"] for tool in scripted.requests[-1]["tools"]] == ["search_knowledge"]
    stored = chat.http.get(f"/api/chat/conversations/{chat.id}/").json()
    assert [turn["reply"] for turn in stored["turns"]] == ["We are.", "Noted."]


def test_leaving_stops_the_model(scripted, chat):
    scripted.answers = [["We", threading.Event()]]

    with chat.saying("Are you open?") as events:
        next(events)

    assert chat.reach("done")["detail"] == "cancelled"
    wait_until(lambda: scripted.streams_closed)


def test_a_reply_comes_cut_into_clauses_if_asked(scripted, chat):
    scripted.answers = [["Yes, **we", "** are. Come", " in."]]

    with chat.saying("Are you open?", clauses=True) as events:
        *texts, done = events

    assert [clause for event in texts for clause in event["clauses"]] == ["Yes,", "we are."]
    assert done["clauses"] == ["Yes,", "we are.", "Come in."]


def test_a_resumed_request_gets_the_reply_of_its_earlier_try(scripted, chat):
    scripted.answers, scripted.finish_reason = [["We", gate := threading.Event(), " are"]], "length"

    with chat.saying("Are you open?") as first:
        next(first)
        with chat.saying("Are you open?", request_id=chat.request_id, resume=True) as second:
            gate.set()
            assert next(second) == {"type": "text", "text": "We are"}
    again = chat.say("Are you open?", request_id=chat.request_id, resume=True)

    assert (again["outcome"], again["text"], again["truncated"]) == ("answered", "We are", True)
    assert (len(scripted.requests), TurnRecord.objects.count()) == (1, 1)


@pytest.mark.parametrize("private", [False, True])
def test_half_a_reply_is_marked_in_the_history_until_another_try_takes_its_place(scripted, chat, writer, private):
    chat = chat.another(private=private)
    scripted.answers = [["We", threading.Event()], ["Noted."], ["Yes."]]
    with chat.saying("Are you open?") as events:
        next(events)
    broken_id = chat.reach("done")["request_id"]

    def history_for(text, **fields):
        writer()
        chat.say(text, **fields)
        return [message["content"] for message in scripted.requests[-1]["messages"][1:-1]]

    assert history_for("Hello?") == ["Are you open?", "We [The reply broke off here.]"]
    assert history_for("Are you open?", request_id=broken_id) == ["Hello?", "Noted."]
    assert history_for("Thanks.") == ["Hello?", "Noted.", "Are you open?", "Yes."]


def test_a_failed_turn_says_why_and_may_be_sent_again(scripted, chat):
    scripted.answers = [JSONResponse({"error": {"message": "Loading model"}}, 503)]

    failed = chat.say("Are you open?")

    assert (failed["outcome"], chat.stage()["detail"]) == ("failed", "failed")
    assert "try again shortly" in failed["error"]
    assert chat.say("Are you open?", request_id=chat.request_id)["outcome"] == "answered"
    assert len(scripted.requests[-1]["messages"]) == 2


def test_bad_input_names_its_field_and_starts_no_turn(scripted, chat):
    bad = {
        "text": ["", " ", "x" * 4001],
        "conversation_id": ["7"],
        "contact": ["Alice"],
        "contact_id": [999],
        "draft": [999, 10**30],
        "recording_id": [str(uuid4())],
        "photos": [["0" * 64], ["../secret"]],
    }
    for field, values in bad.items():
        for value in values:
            response = chat.http.post("/api/chat/", json=chat.body("Hello") | {field: value})
            assert (response.status_code, list(response.json())) == (400, [field])
    assert scripted.requests == []


def test_a_conversation_keeps_its_contact_and_its_workspace(scripted, chat, live_url, contact, operator):
    chat.upload("photos", PNG).raise_for_status()
    chat.say("Hello", contact=contact.number)
    chat.say("Hello again")
    other = create_workspace("Other")
    add_member(other, operator, "operator")
    outsider = Chat(http_client(live_url, issue_token(other, operator)), conversation_id=chat.id)

    assert Conversation.objects.get().contact == contact
    assert chat.post("Hello", contact="+14155550199").status_code == 409
    assert outsider.post("Hello").status_code == 409
    assert outsider.publish(uuid4(), "model").status_code == 409
    assert outsider.stage(request_id=chat.request_id)["stage"] is None
    assert outsider.http.get(f"/api/chat/conversations/{chat.id}/").status_code == 404
    by_hash = {"conversation_id": (None, str(uuid4())), "sha256": (None, hashlib.sha256(PNG).hexdigest())}
    assert outsider.http.post("/api/chat/photos/", files=by_hash).json() == {"photo": None}


def test_a_draft_for_a_speech_to_speech_engine_still_chats_through_the_model_server(scripted, chat, workspace):
    settings = {"engine": "openai_realtime", "model": "gpt-realtime-2.1", "persona": "You are a pirate."}
    draft = create_draft(workspace, name="Pirate", scope="default", target="", settings=settings, user=None)

    chat.say("Hello", draft=draft.pk)

    assert scripted.requests[0]["model"] == "scripted"
    assert "You are a pirate." in scripted.last_prompt


def test_a_photo_is_stored_once_and_reaches_the_model_in_later_turns_too(scripted, chat):
    photo = chat.upload("photos", PNG).json()["photo"]
    second = chat.another()
    by_hash = {"conversation_id": (None, second.id), "sha256": (None, photo)}

    assert chat.http.post("/api/chat/photos/", files=by_hash).json() == {"photo": hashlib.sha256(PNG).hexdigest()}
    second.say("What is this?", photos=[photo])
    second.say("And its colour?")

    assert Upload.objects.values("file").distinct().count() == 1
    assert all("data:image/png;base64," in str(request) for request in scripted.requests)
    assert "JPEG, PNG" in chat.upload("photos", b"<svg onload='alert(1)'/>").json()["file"][0]


@pytest.mark.parametrize("capabilities", [None, {"tools": True, "images": False}], ids=["found out", "declared"])
def test_images_show_as_unsupported_where_the_model_lacks_them(scripted, chat, capabilities):
    scripted.capabilities, scripted.refuses = capabilities, ("image_url",)

    done = chat.say("What is this?", photos=[chat.upload("photos", PNG).json()["photo"]])

    assert (done["outcome"], done["provider"]["unsupported"]) == ("answered", ["images"])
    assert "that you cannot see" in scripted.last_prompt
    abilities = chat.http.get("/api/chat/abilities/").json()
    assert (abilities["tools"], abilities["images"]) == (True, False)


def as_opus(wav, container):
    encoded = io.BytesIO()
    with av.open(io.BytesIO(wav)) as source, av.open(encoded, "w", container) as target:
        stream = target.add_stream("libopus", rate=48_000)
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    return encoded.getvalue()


def test_a_take_is_transcribed_in_the_formats_that_browsers_record(chat, take):
    for content in (take, as_opus(take, "webm"), as_opus(take, "mp4")):
        response = chat.upload("recordings", content)

        timings = dict(part.split(";dur=") for part in response.headers["Server-Timing"].split(", "))
        assert "name of my dog" in response.json()["text"]
        assert 0 < float(timings["stt"]) <= float(timings["total"])


def test_what_is_not_a_short_recording_is_refused_with_the_cause(chat):
    def silence(seconds):
        soundfile.write(wav := io.BytesIO(), [0.0] * 1000 * seconds, 1000, format="WAV")
        return wav.getvalue()

    causes = {b"#EXTM3U\n#EXTINF:1,\ntake.wav\n": "not a recording", PNG: "not a recording", b"": "empty"}
    for content, cause in {**causes, silence(121): "longer than 120 s", silence(0): "no audio"}.items():
        assert cause in chat.upload("recordings", content).json()["file"][0]
    assert not Upload.objects.exists()


def test_deleting_a_contact_deletes_their_words_audio_and_files(scripted, chat, take, contact):
    theirs, others = chat.another(contact=contact.number), chat.another()
    recording_id = theirs.upload("recordings", take).json()["recording_id"]
    for _ in range(2):
        assert theirs.upload(f"recordings/{recording_id}/archive", take).status_code == 204
    photos = [theirs.upload("photos", content).json()["photo"] for content in (PNG, PNG + b"own")]
    others.upload("photos", PNG)
    theirs.say("What is the name of my dog?", recording_id=recording_id, photos=photos)
    half = {"conversation_id": theirs.id, "request_id": theirs.request_id}
    chat.http.post("/api/chat/timeline/", json=half).raise_for_status()
    folder = f"conversations/{contact.workspace_id}"
    assert len(default_storage.listdir(f"{folder}/{theirs.id}")[1]) == 3
    shared, own = (Upload.objects.filter(sha256=photo).first().file.name for photo in photos)

    contact.delete()

    assert default_storage.listdir(f"{folder}/{theirs.id}")[1] == []
    assert (default_storage.exists(shared), default_storage.exists(own)) == (True, False)
    assert not TurnRecord.objects.exists()
    assert theirs.stage()["stage"] is None
