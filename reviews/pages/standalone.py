"""One HTML file that holds its own styles, script and audio. It needs no settings, so the command can write it."""

import base64
import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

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
LIBRARIES: Any = {"l10n": "django.templatetags.l10n", "controls": "voicelab.profiles.templatetags.controls"}
THEME = 'document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);'


def write_html(target: Path, reviewed: Sequence[tuple[Source, Report]], *, with_audio: bool) -> None:
    if not settings.configured:
        settings.configure(USE_I18N=False)
    frame = {
        "calls": [
            {
                "label": source.label,
                "report": report,
                "tone": score_tone(report.score),
                "cells": {
                    "Median wait": seconds(report.summary.median_wait_s),
                    **dict(zip(HEADLINE_COUNTS.values(), overview_counts(report), strict=True)),
                    "Findings": len(report.findings),
                },
            }
            for source, report in reviewed
        ],
    }
    with target.open("w", encoding="utf-8", errors="replace") as html:
        html.writelines(html_parts(frame, (_page_of(source, report, with_audio) for source, report in reviewed)))


def _page_of(source: Source, report: Report, with_audio: bool) -> dict[str, Any]:
    count, caller_channel = peak_count(report.duration_s), report.caller_channel or "left"
    peaks = waveform_peaks(source.audio, caller_channel=caller_channel, count=count) if source.audio else []
    audio = audio_url(source.audio, caller_channel) if with_audio and source.audio else ""
    return lay_out(report, source.snapshot(), peaks) | {"heading": source.label, "audio_url": audio}


def html_parts(frame: dict[str, Any], pages: Iterable[dict[str, Any]]) -> Iterator[str]:
    """Calls are drawn one at a time, so a large batch's audio need never be all in memory."""
    package = Path(str(files("voicelab")))
    # The first is where a wheel puts them; the second is a checkout's.
    engine = Engine(dirs=[package / "templates", package.parent / "templates"], libraries=LIBRARIES)
    assets: dict[str, Any] = {
        "styles": "\n".join(_asset(*style) for style in STYLES),
        "script": _asset(*SCRIPT),
        "theme": THEME,
    }
    head, _, tail = engine.get_template("reviews/standalone.html").render(Context(frame | assets)).rpartition("</main>")
    yield head
    for number, page in enumerate(pages, start=1):
        yield engine.get_template("reviews/parts/review.html").render(Context(page | {"anchor": f"call-{number}"}))
    yield f"</main>{tail}"


def content_security_policy() -> str:
    """For serving the file: its own two scripts may run, and it may fetch and send nothing."""
    digests = (base64.b64encode(hashlib.sha256(script.encode()).digest()) for script in (THEME, _asset(*SCRIPT)))
    scripts = " ".join(f"'sha256-{digest.decode()}'" for digest in digests)
    return (
        f"default-src 'none'; script-src {scripts}; style-src 'unsafe-inline'; img-src data:; media-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )


def _asset(package: str, name: str) -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8")


def audio_url(paths: Sequence[Path], caller_channel: CallerChannel) -> str:
    with tempfile.TemporaryDirectory(prefix="voicelab-") as folder:
        copy = Path(folder) / "call.mp3"
        write_playable_copy(paths, copy, caller_channel=caller_channel)
        return f"data:audio/mpeg;base64,{base64.b64encode(copy.read_bytes()).decode()}"
