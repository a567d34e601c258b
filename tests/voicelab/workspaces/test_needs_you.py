from datetime import timedelta

from voicelab.workspaces.needs_you import dismiss, open_items, raise_item, snooze


def test_a_matter_raised_twice_is_one_item(workspace):
    for _ in range(2):
        raise_item(workspace, "slow", "Slow replies", "3 calls", setting="end_silence_ms")

    assert list(open_items(workspace).values_list("setting", "times_raised")) == [("end_silence_ms", 2)]


def test_a_dismissed_item_returns_only_with_something_new_to_say(workspace):
    dismiss(raise_item(workspace, "slow", "Slow replies", "3 calls"))

    raise_item(workspace, "slow", "Slow replies", "3 calls")
    assert not open_items(workspace)
    raise_item(workspace, "slow", "Slow replies", "4 calls")
    assert open_items(workspace)


def test_a_snooze_holds_until_it_is_up(workspace):
    snooze(raise_item(workspace, "slow", "Slow replies", "3 calls"))

    item = raise_item(workspace, "slow", "Slow replies", "4 calls")
    assert not open_items(workspace)
    snooze(item, timedelta(seconds=-1))
    assert open_items(workspace)
