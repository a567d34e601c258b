"""Cut-ins stand wherever ignored interruptions do, and a count that could not be made never reads as 0."""

import csv
import io
import re

import pytest
from asgiref.sync import async_to_sync
from django.utils.html import strip_tags
from rich.console import Console

from calls.models import Scenario
from reviews.analysis.figures import OVERLAP_COUNTS
from reviews.display.terminal import print_overview, print_report
from reviews.models import Review
from reviews.timeline import FaultKind, RecordingFault
from reviews.tuning.models import Run
from tests.reviews.tuning.world import play
from tests.support.conversation import Conversation
from tests.support.migrations import backfill
from tests.support.written import written_call
from voicelab.profiles.drafts import create_draft

REVIEWS = "/admin/calls/call/"


class OneTrack(Conversation):
    def timeline(self, **fields):
        return super().timeline(faults=(RecordingFault(FaultKind.ONE_TRACK, "One mixed track."),), **fields)


def cutting_in():
    return Conversation().turns(3).cut_in(0.6)


def words_of(response):
    return " ".join(strip_tags(response.text.replace("<", " <")).split())


@pytest.fixture
def signed_in(client, operator):
    client.force_login(operator)
    return client


def test_a_reviews_tiles_and_its_json_count_cut_ins_or_say_that_one_track_cannot(signed_in, api, workspace):
    two, one = (written_call(workspace, talk) for talk in (cutting_in(), OneTrack().turns(4)))

    assert "1 Cut-ins in 4 turns" in words_of(signed_in.get(two.get_absolute_url()))
    assert words_of(signed_in.get(one.get_absolute_url())).count("on one track") >= 3
    review = api.get(f"/api/calls/{one.pk}/").json()["review"]
    assert (review["score"], review["summary"]["cut_ins"], review["summary"]["false_stops"]) == (100, None, None)


def test_the_list_and_its_csv_tell_none_from_not_measured(signed_in, workspace):
    for talk in (cutting_in(), OneTrack().turns(4)):
        written_call(workspace, talk)

    page = signed_in.get(REVIEWS).text
    export = signed_in.post(REVIEWS, {"action": "export_csv", "select_across": 1, "_selected_action": [0], "index": 0})

    async def body():
        return b"".join([chunk async for chunk in export.streaming_content])

    assert re.findall(r"field-cut_ins[^>]*>([^<]*)<", page) == ["not measured", "1"]
    rows = csv.DictReader(async_to_sync(body)().decode("utf-8-sig").splitlines())
    assert [[row[name] for name in OVERLAP_COUNTS] for row in rows] == [[""] * 5, ["0", "0", "1", "0", "0"]]


def test_home_counts_overlap_and_scores_only_over_the_calls_that_have_them(signed_in, workspace):
    written_call(workspace, OneTrack().turns(6))
    assert "not measured Ignored interruptions, false stops and cut-ins" in words_of(signed_in.get("/lab/home/"))
    for talk in (cutting_in(), Conversation()):
        written_call(workspace, talk)

    home = signed_in.get("/lab/home/")

    assert "1 Cut-ins, in 4 turns" in words_of(home)
    assert "cut-ins are from 1 of 3 calls" in words_of(home)
    assert "Mean score, 2 of 3 calls" in words_of(home)
    assert [point.y for point in home.context["overlap_chart"].series["Cut-ins"]] == [25]


def test_the_terminal_prints_cut_ins():
    console = Console(file=io.StringIO(), width=120)
    reports = [("two", cutting_in().review()), ("one", OneTrack().turns(4).review())]

    print_overview(reports, console)
    for _, report in reports:
        print_report(report, console=console)

    printed = " ".join(console.file.getvalue().split())
    assert "False stops Cut-ins" in printed
    assert "one unchecked 100 0.80 s 0 not measured not measured not measured" in printed
    assert "false stops: 0 · cut-ins: 1" in printed
    assert "false stops: not measured · cut-ins: not measured" in printed


@pytest.mark.parametrize(
    ("talk", "failure"),
    [
        (cutting_in(), "At most 0 cut-ins: failed. cut_ins was 1, over 0."),
        (OneTrack().turns(4), "At most 0 cut-ins: could not be judged. cut_ins was not measured."),
    ],
)
def test_a_suite_can_limit_cut_ins(api, talk, failure):
    api.post("/api/runs/suite/", {"thresholds": {"min_score": None, "max_cut_ins": 0}})

    assert play(Run.objects.get(), lambda snapshot: talk).cases[0].failures == (failure,)


def test_a_draft_that_is_quicker_by_cutting_in_is_worse(api, workspace):
    def world(snapshot):
        return Conversation().turns(3, 0.3).cut_in(0.6).cut_in(0.6) if snapshot.draft else Conversation().turns(5)

    draft = create_draft(workspace, settings={"end_silence_ms": 200})
    api.post("/api/runs/experiment/", {"drafts": [draft.pk], "calls_a_side": 4})

    assert "lost on cut-ins a call" in play(Run.objects.get(), world).challenges[0].comparison.in_words


def test_one_track_is_neither_replayed_nor_made_a_scenario(api, workspace):
    call = written_call(workspace, OneTrack().turns(6))

    assert api.get("/api/what-if/").json()["prediction"]["calls"] == 0
    assert "a track of their own" in api.post(f"/api/calls/{call.pk}/scenario/", {}).json()["detail"]
    assert not Scenario.objects.exists()


def test_the_zeros_of_an_older_review_with_no_score_become_unmeasured(workspace):
    for talk in (Conversation().turns(3), Conversation()):
        written_call(workspace, talk)
    Review.objects.update(slow_replies=0, **dict.fromkeys(OVERLAP_COUNTS, 0))

    backfill("reviews", "0005")

    assert set(Review.objects.values_list("score", "slow_replies", "cut_ins")) == {(100, 0, 0), (None, None, None)}
