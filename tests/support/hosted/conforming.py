"""Checks JSON against an SDK's own types, more strictly than the SDK would: no unknown field, and no unknown name."""

import inspect
import types
import typing
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cache
from typing import Required

from pydantic import BaseModel
from pydantic.alias_generators import to_camel
from typing_extensions import get_type_hints, is_typeddict


class Nonconforming(AssertionError):
    pass


def check(value, kind, path="body"):
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind in (typing.Any, object):
        return
    if origin in (typing.Annotated, Required):
        check(value, arguments[0], path)
    elif origin in (typing.Union, types.UnionType):
        _check_one_of(value, arguments, path)
    elif origin is typing.Literal:
        _require(value in arguments, path, f"one of {arguments[:8]}")
    elif origin and issubclass(origin, Mapping):
        _require(isinstance(value, dict), path, "an object")
        for name, item in value.items():
            check(item, arguments[1], f"{path}.{name}")
    elif origin and issubclass(origin, Iterable):
        _require(isinstance(value, list), path, "a list")
        for item in value:
            check(item, arguments[0], f"{path}[]")
    elif is_typeddict(kind) or issubclass(kind, BaseModel):
        _check_fields(value, _fields_of(kind), path)
    elif kind is datetime:
        datetime.fromisoformat(value)
    else:
        _require(type(value) in ((int, float) if kind is float else (kind,)), path, kind.__name__)


def check_arguments(body, method, *, camel=False):
    """For an SDK whose request types are the keyword parameters of its methods."""
    fields = {
        to_camel(name) if camel else name: (parameter.annotation, parameter.default is parameter.empty)
        for name, parameter in inspect.signature(method, eval_str=True).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY
    }
    _check_fields(body, fields, "body")


def _check_one_of(value, kinds, path):
    faults = []
    # An SDK adds Any to each list of names, in order to survive new ones.
    for kind in (kind for kind in kinds if kind is not typing.Any or set(kinds) == {typing.Any, types.NoneType}):
        try:
            return check(value, kind, path)
        except Nonconforming as fault:
            faults.append(fault)
    raise max(faults, key=lambda fault: str(fault).count("."))


def _check_fields(value, fields, path):
    _require(isinstance(value, dict), path, "an object")
    for name, (_, is_required) in fields.items():
        _require(name in value or not is_required, f"{path}.{name}", "given")
    for name in sorted(value, key=lambda name: name not in ("provider", "type", "role")):
        _require(name in fields, f"{path}.{name}", "left out")
        check(value[name], fields[name][0], f"{path}.{name}")


@cache
def _fields_of(kind):
    if is_typeddict(kind):
        hints = get_type_hints(kind, include_extras=True)
        return {name: (hint, typing.get_origin(hint) is Required) for name, hint in hints.items()}
    hints = get_type_hints(kind) if "ForwardRef" in repr(kind.model_fields) else {}
    return {
        field.alias or name: (hints.get(name, field.annotation), field.is_required())
        for name, field in kind.model_fields.items()
    }


def _require(holds, path, expected):
    if not holds:
        raise Nonconforming(f"{path} must be {expected}")
