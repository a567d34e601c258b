"""One HTML file that holds its own styles, script and audio. It needs no settings, so the command can write it."""

import base64
import tempfile
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from django.conf import settings
from django.template import Context, Engine

from reviews.display.charts import peak_count
from reviews.display.figures import HEADLINE_COUNTS, overview_counts, score_tone, seconds
from reviews.ingest.sources import Source
from reviews.listening import CallerChannel, waveform_peaks, write_playable_copy
from reviews.pages.layout import lay_out
from reviews.report import Report

STYLES = (
    ("reviews", "static/reviews/standalone.css"),
    ("voicelab", "static/voicelab/lab.css"),
    ("reviews", "static/reviews/review.css"),
    ("reviews", "static/reviews/charts.css"),
)
SCRIPT = ("reviews", "static/reviews/player.js")


def write_html(target: Path, reviewed: Sequence[tuple[Source, Report]], *, with_audio: bool) -> None:
    """Calls are written one at a time, so a large batch's audio is never all in memory."""
    if not settings.configured:
        settings.configure(USE_I18N=False)
    package = Path(str(files("voicelab")))
    # The first is where a wheel puts them; the second is a checkout's.
    engine = Engine(dirs=[str(package / "templates"), str(package.parent / "templates")])
    frame = {
        "styles": "\n".join(_asset(*style) for style in STYLES),
        "script": _asset(*SCRIPT),
        "count_headings": HEADLINE_COUNTS.values(),
        "calls": [
            {
                "label": source.label,
                "report": report,
                "tone": score_tone(report.score),
                "cells": [seconds(report.summary.median_wait_s), *overview_counts(report), len(report.findings)],
            }
            for source, report in reviewed
        ],
    }
    head, _, tail = engine.get_template("reviews/standalone.html").render(Context(frame)).rpartition("</main>")
    with target.open("w", encoding="utf-8", errors="replace") as html:
        html.write(head)
        for number, (source, report) in enumerate(reviewed, start=1):
            count, caller_channel = peak_count(report.duration_s), report.caller_channel or "left"
            peaks = waveform_peaks(source.audio, caller_channel=caller_channel, count=count) if source.audio else []
            page = lay_out(report, source.snapshot(), peaks) | {
                "heading": source.label,
                "anchor": f"call-{number}",
                "audio_url": _audio_url(source, caller_channel) if with_audio and source.audio else "",
            }
            html.write(engine.get_template("reviews/parts/review.html").render(Context(page)))
        html.write(f"</main>{tail}")


def _asset(package: str, name: str) -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8")


def _audio_url(source: Source, caller_channel: CallerChannel) -> str:
    with tempfile.TemporaryDirectory(prefix="voicelab-") as folder:
        copy = Path(folder) / "call.mp3"
        write_playable_copy(source.audio, copy, caller_channel=caller_channel)
        return f"data:audio/mpeg;base64,{base64.b64encode(copy.read_bytes()).decode()}"
