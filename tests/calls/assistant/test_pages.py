import base64
from uuid import uuid4

from playwright.sync_api import expect

from calls.assistant.models import SpeakerCheck
from rerank.knowledge.writing import add_fact
from rerank.models import RecentQuery
from tests.calls.assistant.stand_ins import calls, thinks
from tests.support.browser import PHONE

PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
WATCH = """async (id) => {
  const { watchStages, describeStage, describeCompaction } = await import("/static/assistant/stages.js");
  const line = document.body.appendChild(Object.assign(document.createElement("p"), { id: "line" }));
  const Socket = WebSocket;
  window.WebSocket = class extends Socket {
    constructor(url) {
      super(url);
      window.socket = this;
    }
  };
  watchStages(id, (entry) => (line.textContent = `${describeStage(entry)} | ${describeCompaction(entry)}`));
}"""


def test_an_operator_reads_a_conversation_and_a_screen_follows_its_stages(
    model_server, scripted, chat, live_page, contact
):
    scripted.answers = [[thinks("Hmm."), *calls("search_knowledge", {"query": "hours"})], ["We open at <b>nine</b>."]]
    add_fact(contact.workspace, "The clinic opens at <b>nine</b>.")
    chat.say("When do you <i>open</i>?", contact=contact.number, photos=[chat.upload("photos", PIXEL).json()["photo"]])
    live_page.set_viewport_size(PHONE)

    live_page.goto("/admin/turns/turnrecord/")
    live_page.get_by_role("link", name="When do you <i>open</i>?").click()
    expect(live_page.get_by_text("We open at <b>nine</b>.")).to_be_visible()
    expect(live_page.locator(".turn-facts")).to_have_text("The clinic opens at <b>nine</b>.")
    expect(live_page.get_by_role("cell", name="Thinking")).to_be_visible()
    live_page.get_by_role("link", name="When do you <i>open</i>?").click()
    expect(live_page.get_by_alt_text("Attached photo")).to_have_js_property("naturalWidth", 1)
    assert live_page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    live_page.evaluate(WATCH, chat.id)
    line, request_id = live_page.locator("#line"), uuid4()
    expect(line).to_have_text("Done |")
    chat.publish(request_id, "compacting", detail="claude")
    expect(line).to_have_text("Compacting in Claude | Compacting in Claude")
    live_page.evaluate("socket.close()")
    chat.publish(request_id, "writing", chars=120, by="agent")
    expect(line).to_contain_text("Writing: 120 characters | Compacted in Claude by agent")
    assert "?seq=" in live_page.evaluate("socket.url")


def test_an_operator_deletes_a_conversation_with_its_turns(scripted, chat, client, operator):
    chat.say("Hello", photos=[chat.upload("photos", PIXEL).json()["photo"]])
    client.force_login(operator)

    assert b">Hello</a>" in client.get("/admin/turns/conversation/").content
    assert client.get(f"/admin/turns/turnrecord/?conversation__id__exact={chat.id}").status_code == 200
    assert client.post(f"/admin/turns/conversation/{chat.id}/delete/", {"post": "yes"}).status_code == 302
    assert not RecentQuery.objects.exists()
    assert chat.http.get(f"/api/chat/conversations/{chat.id}/").status_code == 404


def test_only_staff_set_the_speaker_check_and_its_key_is_never_shown(workspace, operator, client, admin_user):
    form = {"url": "http://speaker:9000/check", "timeout_s": 5, "new_key": "sk-voiceprint"}
    client.force_login(operator)
    assert client.post("/admin/turns/speakercheck/add/", form).status_code == 403
    client.force_login(admin_user)

    assert b"Write an address" in client.post("/admin/turns/speakercheck/add/", form | {"url": "file:///x"}).content
    client.post("/admin/turns/speakercheck/add/", form)
    assert b"already" in client.post("/admin/turns/speakercheck/add/", form).content
    page = f"/admin/turns/speakercheck/{SpeakerCheck.objects.get().pk}/change/"
    assert b"sk-voiceprint" not in client.get(page).content
    client.post(page, form | {"new_key": "", "timeout_s": 2})
    assert SpeakerCheck.objects.values_list("api_key", "timeout_s").get() == ("sk-voiceprint", 2)
    client.post(page, form | {"new_key": "", "url": "http://elsewhere/check"})
    assert SpeakerCheck.objects.get().api_key == ""
