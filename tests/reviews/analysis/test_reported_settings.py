from calls.record.events import SettingsExchanged
from calls.record.snapshot import Snapshot
from tests.support.conversation import Conversation, move, only
from tests.support.written import written_call

OUTSIDE = Snapshot(engine="outside")


def test_an_outside_agents_settings_are_unknown_unless_it_reported_them():
    said = SettingsExchanged(at_s=0, side="confirmed", settings={"interrupt_min_ms": 2800, "speed": "fast", "own": 1})

    silent, open_about_it = (Conversation().interruption(3).log(*events).review(OUTSIDE) for events in ([], [said]))

    assert move(only(silent, "ignored_interruption")) == ("interrupt_min_ms", None, 600)
    assert move(only(open_about_it, "ignored_interruption")) == ("interrupt_min_ms", 2800, 600)
    assert ["unknown" in " ".join(report.notices) for report in (silent, open_about_it)] == [True, False]


def test_the_page_keeps_what_was_sent_apart_from_what_was_confirmed(client, workspace, operator):
    sent = SettingsExchanged(at_s=0, side="sent", settings={"voice": "<marin>"})
    client.force_login(operator)

    page = client.get(written_call(workspace, Conversation().turn().log(sent)).get_absolute_url()).text

    assert "&lt;marin&gt;" in page
    assert "The vendor confirmed none of it." in page
