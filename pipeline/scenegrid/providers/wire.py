"""What crosses the wire, and ways to read JSON that may have any shape."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from scenegrid import limits
from scenegrid.providers.exchange import Failure, Scope, Usage

_MOST_TOKENS = 2**31 - 1
_MOST_DOLLARS = 1000
_XAI_TICKS_PER_DOLLAR = 1e10
_CODE = re.compile(r"[A-Za-z0-9_.-]{1,100}")


@dataclass(frozen=True, slots=True)
class Call:
    """An HTTP request to a path under a model's base_url: a POST if it has a body, else a GET."""

    path: str
    body: bytes | None = None
    content_type: str = "application/json"
    limit: int = limits.REPLY_BYTES
    timeout: float | None = None
    """Seconds, where the model's own would be too long."""


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    body: bytes | None
    """None where it was over the call's limit."""
    headers: Mapping[str, str] = field(default_factory=dict)


class Postponed(Failure):
    """A passing failure that is not to be tried again at once."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(Scope.TRANSIENT, message, wait)


def encode(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def decode(body: bytes | None) -> object:
    """The JSON value, or None where there is none."""
    try:
        return json.loads(body or b"")
    except (ValueError, RecursionError):
        return None


def at(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *path: str) -> str:
    found = at(value, *path)
    return found if isinstance(found, str) else ""


def code_at(value: object, *path: str) -> str:
    """A short identifier. Free text, which might quote a private passage, counts as none."""
    found = text_at(value, *path)
    return found if _CODE.fullmatch(found) else ""


def list_at(value: object, *path: str) -> list[object]:
    found = at(value, *path)
    return found if isinstance(found, list) else []


def first_at(value: object, *path: str) -> object:
    return next(iter(list_at(value, *path)), None)


def joined(parts: list[object], kind: str, key: str = "text") -> str:
    return "".join(text_at(part, key) for part in parts if at(part, "type") == kind)


def count_at(value: object, *path: str, absent: int | None = 0) -> int | None:
    """A count, or None where it is absurd. Providers leave out many counts that are zero."""
    found = at(value, *path)
    if found is None:
        return absent
    return found if type(found) is int and 0 <= found <= _MOST_TOKENS else None


def total(*counts: int | None) -> int | None:
    return None if None in counts else sum(count or 0 for count in counts)


def usage_of(**counts: Any) -> Usage | None:
    """The counts as a Usage, unless one is unknown or they contradict each other."""
    if None in counts.values() or max(counts.values()) > _MOST_TOKENS:
        return None
    usage = Usage(**counts)
    return usage if usage.cache_read + usage.cache_write <= usage.input else None


def with_bill(usage: Usage | None, stated: object) -> tuple[Usage | None, float | None]:
    """Add the cost that xAI and OpenRouter state. If either part is absurd, neither is believed."""
    amount, per_dollar = at(stated, "cost_in_usd_ticks"), _XAI_TICKS_PER_DOLLAR
    # With the customer's own upstream key, OpenRouter's figure is only its fee.
    if amount is None and not at(stated, "is_byok"):
        amount, per_dollar = at(stated, "cost"), 1
    if usage is None or amount is None or isinstance(amount, dict):
        return usage, None
    if isinstance(amount, bool) or not isinstance(amount, int | float):
        return None, None
    return (
        (usage, amount / per_dollar) if 0 <= amount <= _MOST_DOLLARS * per_dollar else (None, None)
    )


def bearer(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}
