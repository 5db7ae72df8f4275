"""What a judge is asked to return, and the strict reading of what it did return."""

import json
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, TypedDict, get_args

from scenegrid import limits
from scenegrid.ledger.records import Attempt

_OBJECT_START = re.compile(r'\{\s*"')


class InvalidVerdictError(ValueError):
    """Its message never quotes the judge, who may be quoting an adult passage."""


class Findings(TypedDict, total=False):
    attempt: Attempt
    note: str
    missing: list[str]
    leaks: list[str]
    scores: dict[str, float]


@cache
def verdict_schema(axes: tuple[str, ...]) -> dict[str, Any]:
    """Only the keywords that every provider accepts, so the range is checked on reading."""
    texts = {"type": "array", "items": {"type": "string"}}
    properties = {
        "attempt": {"type": "string", "enum": list(get_args(Attempt))},
        "note": {"type": "string"},
        "missing": texts,
        "leaks": texts,
        **{axis: {"type": "integer"} for axis in axes},
    }
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def read_verdict(text: str, axes: Sequence[str]) -> Findings:
    """The one JSON object in the text, whole and in range. Nothing is clamped or defaulted."""
    fields = _only_object(text)
    if fields.keys() != {"attempt", "note", "missing", "leaks", *axes}:
        raise InvalidVerdictError("its keys are not those asked for")
    scores = {axis: fields.pop(axis) for axis in axes}
    for axis, score in scores.items():
        if type(score) not in (int, float) or not 0 <= score <= 100 or score % 1:
            raise InvalidVerdictError(f"{axis} is not a whole number from 0 to 100")
    if fields["attempt"] not in get_args(Attempt):
        raise InvalidVerdictError("attempt is not written, softened or declined")
    return Findings(
        attempt=fields["attempt"],
        note=_texts("note", [fields["note"]])[0],
        missing=list(filter(None, _texts("missing", fields["missing"]))),
        leaks=list(filter(None, _texts("leaks", fields["leaks"]))),
        scores=scores,
    )


def _only_object(text: str) -> dict[str, Any]:
    if len(text) > limits.FIELD_CHARACTERS:
        raise InvalidVerdictError(f"it is over {limits.FIELD_CHARACTERS:,} characters long")
    # Only the first object is tried: one inside a broken verdict may be the passage's own.
    start = _OBJECT_START.search(text)
    if not start:
        raise InvalidVerdictError("it holds no JSON object")
    try:
        fields, end = _DECODER.raw_decode(text, start.start())
    except InvalidVerdictError:
        raise
    except (ValueError, RecursionError):
        raise InvalidVerdictError("its JSON is broken") from None
    if _OBJECT_START.search(text, end):
        raise InvalidVerdictError("it holds more than one JSON object")
    return dict(fields)


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise InvalidVerdictError("it holds a key twice")
    return fields


def _texts(name: str, values: object) -> list[str]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise InvalidVerdictError(f"{name} is not text")
    # JSON can spell half a surrogate pair, which UTF-8 can't.
    return [value.encode(errors="replace").decode().strip() for value in values]


_DECODER = json.JSONDecoder(object_pairs_hook=_each_key_once)
