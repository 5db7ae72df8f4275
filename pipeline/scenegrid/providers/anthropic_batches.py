"""Anthropic's Message Batches. They carry no name, so they are known by time and size."""

from datetime import UTC, datetime
from urllib.parse import quote

from scenegrid.definition.roster import Model
from scenegrid.providers.batch_wire import (
    Bodies,
    Fetch,
    Listed,
    Result,
    garbled,
    id_at,
    result_lines,
)
from scenegrid.providers.wire import Call, at, code_at, count_at, decode, encode, text_at, total

_BATCHES = "/messages/batches"
_STATES = ("processing", "succeeded", "errored", "canceled", "expired")


async def prepare(fetch: Fetch, model: Model, name: str, bodies: Bodies) -> Call:
    requests = [{"custom_id": request_id, "params": body} for request_id, body in bodies.items()]
    return Call(_BATCHES, encode({"requests": requests}))


def remote_id(batch: object) -> str:
    return id_at(batch, "id")


async def page(fetch: Fetch, cursor: str) -> tuple[list[Listed], str]:
    after = f"&after_id={cursor}" if cursor else ""
    body = decode(await fetch(Call(f"{_BATCHES}?limit=100{after}")))
    batches = at(body, "data")
    if not isinstance(batches, list):
        raise garbled("the list of batches")
    listed = [Listed(remote_id(batch), None, _size(batch), _created(batch)) for batch in batches]
    return listed, listed[-1].remote if listed and at(body, "has_more") else ""


async def results(fetch: Fetch, remote: str) -> list[Result] | None:
    path = f"{_BATCHES}/{quote(remote, safe='')}"
    batch = decode(await fetch(Call(path)))
    status = code_at(batch, "processing_status")
    if not status:
        raise garbled("the batch's status")
    if status != "ended":
        return None
    if at(batch, "archived_at"):
        return []
    # Not `results_url`: the key goes to no host but the roster's.
    lines = result_lines(await fetch(Call(f"{path}/results")), _size(batch) or 1)
    return [Result(text_at(line, "custom_id"), _body(at(line, "result"))) for line in lines]


def _body(result: object) -> object:
    kind = text_at(result, "type")
    if kind == "succeeded":
        return at(result, "message")
    return {"error": at(result, "error", "error") or at(result, "error") or {"code": kind}}


def _size(batch: object) -> int | None:
    return total(*(count_at(batch, "request_counts", state) for state in _STATES))


def _created(batch: object) -> datetime:
    try:
        created = datetime.fromisoformat(text_at(batch, "created_at"))
    except ValueError:
        raise garbled("the list of batches") from None
    return created if created.tzinfo else created.replace(tzinfo=UTC)
