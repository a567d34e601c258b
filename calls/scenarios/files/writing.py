"""Writes scenarios and suites as files."""

import io
import json
import zipfile
from collections.abc import Sequence
from itertools import count
from pathlib import PurePath
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage

from calls.scenarios.files.shapes import Rename, ScenarioShape, SuiteShape
from calls.scenarios.files.yaml_text import as_yaml

SHAPES: dict[str, type[ScenarioShape | SuiteShape]] = {"scenario": ScenarioShape, "suite": SuiteShape}


def text_of(shape: ScenarioShape | SuiteShape) -> str:
    return as_yaml(_without_whole_floats(shape.model_dump(mode="json", exclude_defaults=True)))


def json_schema(kind: str) -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **SHAPES[kind].model_json_schema()}
    return json.dumps(schema | {"title": f"A Voice Lab {kind}"}, indent=2) + "\n"


def files_of(shapes: Sequence[ScenarioShape | SuiteShape]) -> dict[str, bytes]:
    """Of stored rows, by name. A suite's scenarios must be among them."""
    files: dict[str, bytes] = {}

    def copying(stem: str) -> Rename:
        numbers = count(1)

        def copy(stored: str) -> str:
            name = f"{stem}.{next(numbers)}{PurePath(stored).suffix.lower().replace('.y', '.audio-y')}"
            try:
                with default_storage.open(stored) as file:
                    files[name] = file.read()
            except OSError as error:
                raise ValidationError(f"A recording of {stem} is missing from storage. Upload it again.") from error
            return name

        return copy

    for shape in shapes:
        stem = shape.name
        if isinstance(shape, SuiteShape):
            stem += ".suite"
            shape = shape.model_copy(update={"scenarios": tuple(f"{name}.yaml" for name in shape.scenarios)})
        files[f"{stem}.yaml"] = text_of(shape.renamed(copying(stem))).encode()
    return files


def zipped(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def _without_whole_floats(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _without_whole_floats(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_without_whole_floats(value) for value in data]
    return int(data) if isinstance(data, float) and data.is_integer() else data
