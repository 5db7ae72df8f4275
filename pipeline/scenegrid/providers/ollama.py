"""Ollama's native API. Unlike its /v1, it leaves a model's own sampling settings alone."""

import re
from typing import Any

from scenegrid.definition.roster import Model
from scenegrid.providers import chat
from scenegrid.providers.exchange import Reply, Request, Stop
from scenegrid.providers.wire import Call, bearer, code_at, count_at, list_at, text_at, usage_of

TAGS = Call("/api/tags", timeout=10)

_STOPS = {"stop": Stop.COMPLETE, "length": Stop.TRUNCATED}

headers = bearer


def path(model: Model) -> str:
    return "/api/chat"


def write(model: Model, request: Request) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": model.model,
        "messages": chat.messages(request),
        "stream": False,
        # Otherwise what doesn't fit the context is dropped without a word, rubric and all.
        "truncate": False,
        "shift": False,
        "options": {"num_predict": request.max_tokens},
    }
    if request.schema:
        body["format"] = request.schema
    return body


def read(body: object) -> Reply:
    """The reply's `model` is a mere echo, so the version comes from `version_in`."""
    reason = code_at(body, "done_reason")
    return Reply(
        stop=_STOPS.get(reason, Stop.UNUSABLE),
        text=text_at(body, "message", "content"),
        reason=reason,
        usage=usage_of(
            input=count_at(body, "prompt_eval_count"),
            output=count_at(body, "eval_count", absent=None),
        ),
    )


def version_in(tags: object, model: Model) -> str | None:
    for entry in list_at(tags, "models"):
        digest = re.match(r"(?:sha256:)?([0-9a-f]{12})", text_at(entry, "digest"))
        names = (_tagged(text_at(entry, key)) for key in ("name", "model"))
        if digest and _tagged(model.model) in names:
            return f"{model.model}@{digest[1]}"
    return None


def _tagged(name: str) -> str:
    return (name if ":" in name.rpartition("/")[2] else f"{name}:latest").lower()
