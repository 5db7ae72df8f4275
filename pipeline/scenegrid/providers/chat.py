"""Chat completions, as spoken by OpenRouter, vLLM, llama.cpp and many others."""

from typing import Any

from scenegrid.definition.roster import Model
from scenegrid.providers.exchange import Reply, Request, Stop, Usage
from scenegrid.providers.wire import (
    at,
    bearer,
    code_at,
    count_at,
    first_at,
    joined,
    list_at,
    text_at,
    usage_of,
    with_bill,
)

_STOPS = {
    "stop": Stop.COMPLETE,
    "eos": Stop.COMPLETE,
    "length": Stop.TRUNCATED,
    "content_filter": Stop.REFUSED,
    "refusal": Stop.REFUSED,
}

headers = bearer


def path(model: Model) -> str:
    return "/chat/completions"


def messages(request: Request) -> list[dict[str, str]]:
    system = [{"role": "system", "content": request.system}] if request.system else []
    return [*system, {"role": "user", "content": request.prompt}]


def write(model: Model, request: Request) -> dict[str, Any]:
    # OpenAI's own reasoning models reject the older name; Ollama ignores the newer one.
    at_openai = model.base_url.startswith("https://api.openai.com/")
    body: dict[str, Any] = {
        "model": model.model,
        "messages": messages(request),
        "max_completion_tokens" if at_openai else "max_tokens": request.max_tokens,
    }
    if request.schema:
        shape = {"name": "verdict", "strict": True, "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": shape}
    return body


def read(body: object) -> Reply:
    choice = first_at(body, "choices")
    message = at(choice, "message")
    refusal = text_at(message, "refusal")
    reason = "refusal" if refusal else code_at(choice, "finish_reason")
    text = text_at(message, "content") or joined(list_at(message, "content"), "text") or refusal
    counts = at(body, "usage")
    stop = _STOPS.get(reason, Stop.UNUSABLE)
    return Reply(stop, text, reason, text_at(body, "model"), *with_bill(_usage(counts), counts))


def _usage(counts: object) -> Usage | None:
    prompt = count_at(counts, "prompt_tokens", absent=None)
    completion = count_at(counts, "completion_tokens", absent=None)
    everything = count_at(counts, "total_tokens")
    if prompt is None or completion is None or everything is None:
        return None
    return usage_of(
        input=prompt,
        # xAI leaves reasoning out of the completion's count, but not out of the total.
        output=max(completion, everything - prompt),
        cache_read=count_at(counts, "prompt_tokens_details", "cached_tokens"),
        cache_write=count_at(counts, "prompt_tokens_details", "cache_write_tokens"),
        reasoning=count_at(counts, "completion_tokens_details", "reasoning_tokens"),
    )
