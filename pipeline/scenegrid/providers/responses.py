"""The Responses API of OpenAI and xAI."""

from typing import Any

from scenegrid.definition.roster import Model
from scenegrid.providers.exchange import Reply, Request, Stop
from scenegrid.providers.wire import (
    at,
    bearer,
    code_at,
    count_at,
    joined,
    list_at,
    text_at,
    usage_of,
    with_bill,
)

_STOPS = {
    "completed": Stop.COMPLETE,
    "max_output_tokens": Stop.TRUNCATED,
    "max_messages": Stop.TRUNCATED,
    "reasoning_deadline_exceeded": Stop.TRUNCATED,
    "content_filter": Stop.REFUSED,
    "refusal": Stop.REFUSED,
}

headers = bearer


def path(model: Model) -> str:
    return "/responses"


def write(model: Model, request: Request) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": model.model,
        "input": request.prompt,
        "max_output_tokens": request.max_tokens,
        "store": False,
    }
    if request.system:
        body["instructions"] = request.system
    if request.schema:
        shape = {"type": "json_schema", "name": "verdict", "strict": True, "schema": request.schema}
        body["text"] = {"format": shape}
    return body


def read(body: object) -> Reply:
    parts = [
        part
        for item in list_at(body, "output")
        if at(item, "type") == "message" and at(item, "phase") != "commentary"
        for part in list_at(item, "content")
    ]
    reason = code_at(body, "incomplete_details", "reason") or code_at(body, "status")
    if any(at(part, "type") == "refusal" for part in parts):
        reason = "refusal"
    counts = at(body, "usage")
    usage = usage_of(
        input=count_at(counts, "input_tokens", absent=None),
        output=count_at(counts, "output_tokens", absent=None),
        cache_read=count_at(counts, "input_tokens_details", "cached_tokens"),
        cache_write=count_at(counts, "input_tokens_details", "cache_write_tokens"),
        reasoning=count_at(counts, "output_tokens_details", "reasoning_tokens"),
    )
    text = joined(parts, "output_text") or joined(parts, "refusal", "refusal")
    stop = _STOPS.get(reason, Stop.UNUSABLE)
    return Reply(stop, text, reason, text_at(body, "model"), *with_bill(usage, counts))
