import pytest

from voicelab.web.plots import POINT_LABEL_PX, Plot, PlotAxis, PlotPoint, clock_axis

AXIS = PlotAxis(0, 100, {})


@pytest.mark.parametrize(("style", "steps"), [("numbered", [0, 1, 2, 0]), ("", [0, 2, 3, 0])])
def test_labels_of_points_in_one_place_move_apart_and_words_never_cover_their_point(style, steps):
    points = [PlotPoint(x, 100, "", label=str(number), style=style) for number, x in enumerate((10, 11, 12, 90))]

    ((placed, _),) = Plot(AXIS, AXIS, {"": points}).layers

    assert [at.label_shift_px for at in placed] == [step * POINT_LABEL_PX for step in steps]
    assert {at.top for at in placed} == {0}


def test_a_mark_with_no_room_for_its_label_keeps_its_title():
    plot = Plot(AXIS, AXIS, {}, marks=[(10, "v1"), (11, "v2"), (12, "v3"), (60, "v4")])

    assert [mark[1:] for mark in plot.placed_marks] == [
        (0, "v1", "v1"),
        (13, "v2", "v2"),
        (0, "v3", ""),
        (0, "v4", "v4"),
    ]


@pytest.mark.parametrize(
    ("duration_s", "labels"), [(0, []), (50, ["0:00", "0:15", "0:30"]), (400, ["0:00", "2:00", "4:00"])]
)
def test_a_recording_has_round_ticks_and_none_crowds_its_end(duration_s, labels):
    axis = clock_axis(duration_s, most_steps=4)

    assert list(axis.ticks.values()) == labels
    assert axis.percent(duration_s / 4) == (25 if duration_s else 0)
