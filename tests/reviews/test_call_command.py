import json

import pytest
import soundfile
from django.core.management import CommandError, call_command

ONE_QUESTION = """
from calls.models import Scenario
from voicelab.workspaces.models import Workspace
workspace = Workspace.objects.first()
workspace.target_values = {"always_says": ["forty one penguins"]}
workspace.save()
scenario = Scenario.objects.create(workspace=workspace, name="one-question")
scenario.steps.create(workspace=workspace, text="When are you open?")
"""


def test_a_bad_setting_is_refused_before_anything_starts():
    with pytest.raises(CommandError, match=r"end_silence_ms must be .*100"):
        call_command("call", "--set", "end_silence_ms=9")


def test_it_prints_the_review_with_its_recording_and_snapshot_and_exits_by_its_verdict(lab):
    lab.run("shell", "-c", ONE_QUESTION)
    settings = ["--set", "end_silence_ms=900", "--set", "max_reply_tokens=6"]

    finished = lab.run("call", "--json", "--scenario", "one-question", *settings, check=False)

    review = json.loads(finished.stdout)
    assert (finished.returncode, review["verdict"]) == (1, "fail")
    assert "says “forty one penguins”: failed" in finished.stderr
    assert (review["status"], review["snapshot"]["settings"]["end_silence_ms"]["value"]) == ("done", 900)
    assert review["replies"][0]["wait_s"] > 0.8
    assert soundfile.info(review["recording"]).channels == 2
