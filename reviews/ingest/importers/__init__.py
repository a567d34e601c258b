"""Reads the JSON that Vapi, Retell, ElevenLabs and LiveKit export."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reviews.ingest.importers import elevenlabs, livekit, retell, vapi
from reviews.ingest.importers.export import Export, UnreadableExport

__all__ = ["Export", "UnreadableExport", "read_call", "read_exports"]

MAX_EXPORT_BYTES = 50_000_000
# Where webhooks and list routes put the call, or the calls.
ENVELOPES = ("message", "call", "data", "calls", "items", "results")
MOST_ENVELOPES = 3
MOST_BAD_ITEMS = 10_000
_SPACE = re.compile(r"\s*")
# An integer of thousands of digits is an error to `int`, but merely infinite, and so refused, as a float.
_DECODER = json.JSONDecoder(parse_int=lambda digits: int(digits) if len(digits) < 30 else float(digits))


def read_exports(path: Path) -> list[Export | UnreadableExport]:
    """The calls in a file: one, a list, or one a line. An item that cannot be read leaves its cause in its place.

    Raises UnreadableExport if the file gives no call at all.
    """
    try:
        if path.stat().st_size > MAX_EXPORT_BYTES:
            raise UnreadableExport(f"the file is over the limit of {MAX_EXPORT_BYTES // 1_000_000} MB")
        data = path.read_bytes()
        items = _items(data.decode(json.detect_encoding(data)))
    except OSError as error:
        raise UnreadableExport(f"it cannot be read ({error.strerror})") from error
    except UnicodeDecodeError as error:
        raise UnreadableExport("it is not UTF-8 text; export it again, or save it as UTF-8") from error
    except json.JSONDecodeError as error:
        raise UnreadableExport(f"it is not valid JSON: {error.msg} at line {error.lineno}") from error
    except RecursionError as error:
        raise UnreadableExport("its JSON is nested too deeply") from error
    if not items:
        raise UnreadableExport("the file holds no calls")
    if not any(isinstance(item, Export) for item in items):
        among = f"none of its {len(items)} items can be read; item 1: " if len(items) > 1 else ""
        raise UnreadableExport(f"{among}{items[0]}")
    return items


def read_call(platform: str, call: dict[str, Any]) -> Export:
    """One call, as a hosted platform's API or webhook gives it."""
    read = _read({"vapi": vapi.read, "retell": retell.read, "elevenlabs": elevenlabs.read}[platform], call)
    if isinstance(read, UnreadableExport):
        raise read
    return read


def _items(text: str) -> list[Export | UnreadableExport]:
    values: Iterable[Any]
    try:
        values = list(_values(text))
    except json.JSONDecodeError:
        lines = [line for line in text.split("\n") if line.strip()]
        # With a call a line, a broken line spoils only itself.
        if not any(line.startswith("{") and isinstance(_line_value(line), dict) for line in lines[:2]):
            raise
        values = map(_line_value, lines)
    items: list[Export | UnreadableExport] = []
    bad = 0
    for item in chain.from_iterable(map(_calls, values)):
        items.append(item)
        bad += isinstance(item, UnreadableExport)
        if bad > MOST_BAD_ITEMS:
            raise UnreadableExport(f"over {MOST_BAD_ITEMS:,} of its items are not finished calls")
    return items


def _line_value(line: str) -> Any:
    try:
        return _DECODER.decode(line)
    except json.JSONDecodeError as error:
        return UnreadableExport(f"it is not valid JSON: {error.msg}")


def _values(text: str) -> Iterator[Any]:
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        value, position = _DECODER.raw_decode(text, space.end())
        yield value


def _calls(value: Any, depth: int = 0) -> Iterator[Export | UnreadableExport]:
    if isinstance(value, UnreadableExport):
        yield value
        return
    if isinstance(value, list) and depth <= MOST_ENVELOPES:
        for item in value:
            yield from _calls(item, depth + 1)
        return
    if isinstance(value, dict) and depth <= MOST_ENVELOPES:
        for reader in (retell, livekit, elevenlabs, vapi):
            if reader.recognises(value):
                yield _read(reader.read, value)
                return
        for envelope in ENVELOPES:
            if isinstance(value.get(envelope), dict | list):
                yield from _calls(value[envelope], depth + 1)
                return
    yield UnreadableExport("it is not a finished call as Vapi, Retell, ElevenLabs or LiveKit exports one")


def _read(read: Callable[[dict[str, Any]], Export], value: dict[str, Any]) -> Export | UnreadableExport:
    try:
        return read(value)
    except UnreadableExport as error:
        return error
    except ValidationError as error:
        fault = error.errors()[0]
        return UnreadableExport(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}")
