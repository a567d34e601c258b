"""The live page and the watch page, while the Lab answers 503 and after it drops their sockets."""

from playwright.sync_api import expect

from calls.assistant.conversations import open_conversation
from calls.assistant.models import Conversation
from calls.assistant.stages import Stage, TurnScope
from calls.assistant.turn.marks import Marks
from calls.session.dialling import place_test_call
from calls.talk.mirror import StatusLine, keep_line
from tests.calls.talk.using import excuse, expect_line


def unavailable(route):
    route.fulfill(status=503, json={"detail": "The database is unreachable."})


def test_screens_stay_put_through_an_outage_and_then_catch_up(live_page, workspace, operator, writer, console_errors):
    page, call, sockets = live_page, place_test_call(workspace), []
    scope = TurnScope(workspace.pk, call.pk)
    open_conversation(scope, Conversation.Kind.CALL)
    marks = Marks(scope)
    page.route_web_socket("**/ws/stages/**", lambda socket: sockets.append((socket, socket.connect_to_server())))
    page.goto(f"/lab/live/{call.pk}/")
    marks.enter(Stage.MODEL)
    expect(page.locator("#stage-now")).to_have_text("Waiting for the model")

    page.route("**/*?seen=*", unavailable)
    expect(page.locator("#call-status")).to_contain_text("The Lab is not answering")
    for end in sockets[0]:
        end.close()
    marks.finish()
    page.unroute_all()
    expect(page.locator("#stage-now")).to_have_text("Done")
    expect(page.locator("#call-status")).to_contain_text("Waiting for a worker")
    assert sockets[-1][0].url.endswith("?seq=1")

    keep_line(operator.pk, StatusLine(label="Thinking", evidence="", tone="busy"))
    page.goto("/lab/watch/")
    expect_line(page, "Thinking", "busy")
    page.route("**/line/", unavailable)
    expect(page.locator("#age")).to_contain_text("This watch cannot reach the server")
    expect_line(page, "Thinking", "busy")
    page.unroute_all()
    expect(page.locator("#age")).not_to_contain_text("cannot reach")
    excuse(console_errors, "503")
