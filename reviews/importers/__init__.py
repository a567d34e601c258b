"""Reads the JSON that Vapi, Retell, ElevenLabs and LiveKit export."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reviews.importers import elevenlabs, livekit, retell, vapi
from reviews.importers.export import Export, UnreadableExport

__all__ = ["Export", "UnreadableExport", "read_exports"]

MAX_EXPORT_BYTES = 50_000_000
# Where webhooks and list routes put the call, or the calls.
ENVELOPES = ("message", "call", "data", "calls", "items", "results")
MOST_ENVELOPES = 3
_SPACE = re.compile(r"\s*")


def read_exports(path: Path) -> list[Export]:
    """The calls in a file: one, a list, or one a line. Raises UnreadableExport."""
    try:
        if path.stat().st_size > MAX_EXPORT_BYTES:
            raise UnreadableExport(f"the file is over the limit of {MAX_EXPORT_BYTES // 1_000_000} MB")
        data = path.read_bytes()
        exports = [export for value in _values(data.decode(json.detect_encoding(data))) for export in _calls(value)]
    except OSError as error:
        raise UnreadableExport(f"it cannot be read ({error.strerror})") from error
    except UnicodeDecodeError as error:
        raise UnreadableExport("it is not UTF-8 text; export it again, or save it as UTF-8") from error
    except json.JSONDecodeError as error:
        raise UnreadableExport(f"it is not valid JSON: {error.msg} at line {error.lineno}") from error
    except RecursionError as error:
        raise UnreadableExport("its JSON is nested too deeply") from error
    except ValidationError as error:
        fault = error.errors()[0]
        raise UnreadableExport(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error
    if not exports:
        raise UnreadableExport("the file holds no calls")
    return exports


def _values(text: str) -> Iterator[Any]:
    # An integer of thousands of digits is an error to `int`, but merely infinite, and so refused, as a float.
    decoder, position = json.JSONDecoder(parse_int=lambda digits: int(digits) if len(digits) < 30 else float(digits)), 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        value, position = decoder.raw_decode(text, space.end())
        yield value


def _calls(value: Any, depth: int = 0) -> Iterator[Export]:
    if isinstance(value, list) and depth <= MOST_ENVELOPES:
        for item in value:
            yield from _calls(item, depth + 1)
        return
    if isinstance(value, dict) and depth <= MOST_ENVELOPES:
        for reader in (retell, livekit, elevenlabs, vapi):
            if reader.recognises(value):
                yield reader.read(value)
                return
        for envelope in ENVELOPES:
            if isinstance(value.get(envelope), dict | list):
                yield from _calls(value[envelope], depth + 1)
                return
    raise UnreadableExport("it is not a finished call as Vapi, Retell, ElevenLabs or LiveKit exports one")
