"""Turning any answer, direct or from a batch, into a Reply or a Failure."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Protocol

from scenegrid import limits
from scenegrid.definition.roster import Api, Model
from scenegrid.providers import anthropic, chat, gemini, ollama, responses
from scenegrid.providers.exchange import Failure, Lost, Reply, Request, Scope, Stop, Usage
from scenegrid.providers.keys import without_key
from scenegrid.providers.rejections import Rejection
from scenegrid.providers.wire import Answer, at, decode, first_at


class Adapter(Protocol):
    """A module that translates to and from one wire format."""

    def headers(self, key: str) -> dict[str, str]: ...
    def path(self, model: Model) -> str: ...
    def write(self, model: Model, request: Request) -> dict[str, Any]: ...
    def read(self, body: object) -> Reply: ...


ADAPTERS: Mapping[Api, Adapter] = {
    "anthropic": anthropic,
    "openai": responses,
    "xai": responses,
    "gemini": gemini,
    "ollama": ollama,
    "openai-compatible": chat,
}

_THINKING = re.compile(r"(?:\s*+<think>.*?(?:</think>|\Z))++\s*", re.DOTALL | re.IGNORECASE)
# Some chat templates open the section themselves, so the reply holds only its end.
_END_OF_THINKING = re.compile(r"</think>[ \r]*$\s*", re.MULTILINE)


def oversized(model: Model) -> Reply:
    return Reply(Stop.UNUSABLE, reason="too_large", version=model.version)


def read_answer(model: Model, answer: Answer, key: str, *, private: bool) -> Reply:
    if answer.status != 200:
        return _refusal(model, Rejection.of(answer), key, private)
    if answer.body is None:
        return oversized(model)
    body = decode(answer.body)
    if body is None and not answer.body.lstrip().startswith(b"<"):
        raise Lost("the reply broke off or was garbled")
    return read_body(model, body, key, private=private, headers=answer.headers)


def read_body(
    model: Model,
    body: object,
    key: str,
    *,
    private: bool,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
) -> Reply:
    if status != 200:
        return _refusal(model, Rejection(status, {}, body), key, private)
    reply = _tidied(model, ADAPTERS[model.api].read(body), key)
    try:
        return _unless_failed(model, reply, body, key, private, headers or {})
    except Failure as failure:
        begun = reply.text or reply.billed or (reply.usage and reply.usage.output)
        if begun and failure.scope is Scope.TRANSIENT:
            raise Lost(str(failure), failure.wait) from None
        raise


def _unless_failed(
    model: Model, reply: Reply, body: object, key: str, private: bool, headers: Mapping[str, str]
) -> Reply:
    """The status is sent before the model starts, so a 200 can hold an error."""
    for holder in (body, first_at(body, "choices")):
        if at(holder, "error"):
            refusal = _refusal(model, Rejection(200, headers, holder), key, private)
            usage = reply.usage or refusal.usage
            return replace(refusal, version=reply.version, usage=usage, billed=reply.billed)
    if reply.reason in ("error", "failed"):
        raise Failure(Scope.TRANSIENT, "the model failed part-way through its reply")
    if not (reply.text or reply.reason or reply.usage):
        raise Failure(Scope.TRANSIENT, "the answer holds no reply; check base_url if this lasts")
    return reply


def _refusal(model: Model, rejection: Rejection, key: str, private: bool) -> Reply:
    """A policy block is the model's answer, and isn't billed. Any other error is a failure."""
    if code := rejection.block:
        return Reply(Stop.REFUSED, reason=code, version=model.version, usage=Usage())
    raise rejection.failure(key, private=private)


def _tidied(model: Model, reply: Reply, key: str) -> Reply:
    text = without_key(_without_thinking(reply.text), key)
    version = without_key(reply.version or "", key).strip().removeprefix("models/")
    is_name = 0 < len(version) <= limits.NAME_CHARACTERS and version.isprintable()
    return Reply(
        stop=reply.stop,
        # JSON can carry half a surrogate pair, which UTF-8 can't.
        text=text.encode(errors="replace").decode(),
        reason=without_key(reply.reason, key),
        version=model.version or (version if is_name else None),
        usage=reply.usage,
        billed=reply.billed,
        answered_as=version if is_name else None,
    )


def _without_thinking(text: str) -> str:
    thinking = _THINKING.match(text) or ("</think>" in text and _END_OF_THINKING.search(text))
    return text[thinking.end() :] if thinking else text
