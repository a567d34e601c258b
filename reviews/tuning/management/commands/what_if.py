from argparse import ArgumentParser
from typing import Any

from reviews.display.figures import seconds
from reviews.tuning.management.base import TuningCommand, agent_of, line_of
from reviews.tuning.what_if import draft_the_best, predict
from voicelab.runtime.first_run import workspace_named


class Command(TuningCommand):
    help = "Predict other turn-taking settings from past callers, without dialling."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--line", metavar="NUMBER", help="replay only this line's calls, against its settings")
        parser.add_argument("--agent", metavar="AGENT", help="replay this agent's calls")
        parser.add_argument("--draft", action="store_true", help="make a draft of the best trade-off")

    def handle(self, *args: Any, **options: Any) -> None:
        workspace = workspace_named(options["workspace"])
        forecast = predict(workspace, line_of(workspace, options), agent_of(workspace, options))[0]
        layer, replayed = forecast.layer, forecast.replayed
        draft = draft_the_best(workspace, forecast, None) if options["draft"] else None
        lines = [f"A prediction for {layer.name}, from {replayed.evidence}."]
        lines += [
            f"{name:6} end_silence_ms={row.end_silence_ms} interrupt_min_ms={row.interrupt_min_ms or 'unknown'}: "
            f"median wait {seconds(row.median_wait_s)}, {row.cut_off} cut-ins, "
            f"{row.ignored_interruptions} ignored, {row.false_stops} false stops"
            for name, row in (("Today", replayed.today), ("Best", replayed.best))
        ]
        lines += [f"There is too little audio to choose {key}." for key in replayed.too_little_for]
        lines += [f"Made draft {draft.pk}, “{draft}”."] if draft else []
        self.show(
            {**layer._asdict(), "prediction": replayed.model_dump(mode="json"), "draft": draft and draft.pk}, lines
        )
