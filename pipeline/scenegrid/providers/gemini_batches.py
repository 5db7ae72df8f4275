"""Gemini's batches, with requests and results inline."""

from urllib.parse import quote

from scenegrid.definition.roster import Model
from scenegrid.providers import gemini
from scenegrid.providers.batch_wire import (
    WHOLE_BATCH,
    Bodies,
    Fetch,
    Listed,
    Result,
    garbled,
    id_at,
)
from scenegrid.providers.exchange import Failure, Scope
from scenegrid.providers.wire import Call, at, code_at, decode, encode, list_at, text_at

_INLINE_BYTES = 20_000_000
_ENDED = ("SUCCEEDED", "FAILED", "CANCELLED", "EXPIRED")
_INLINED = ("inlinedResponses", "inlinedResponses")


async def prepare(fetch: Fetch, model: Model, name: str, bodies: Bodies) -> Call:
    requests = [
        {"request": body, "metadata": {"key": request_id}} for request_id, body in bodies.items()
    ]
    batch = {"displayName": name, "inputConfig": {"requests": {"requests": requests}}}
    body = encode({"batch": batch})
    if len(body) > _INLINE_BYTES:
        raise Failure(Scope.REQUEST, "the batch is over Gemini's 20 MB; run without --batch")
    return Call(gemini.path(model, "batchGenerateContent"), body)


def remote_id(batch: object) -> str:
    return "batches/" + id_at(text_at(batch, "name").removeprefix("batches/"))


async def page(fetch: Fetch, cursor: str) -> tuple[list[Listed], str]:
    token = f"&pageToken={quote(cursor, safe='', errors='replace')}" if cursor else ""
    body = decode(await fetch(Call(f"/batches?pageSize=100{token}")))
    # An empty list is left out.
    if not isinstance(body, dict) or not isinstance(body.get("operations", []), list):
        raise garbled("the list of batches")
    listed = [
        Listed(remote_id(batch), text_at(batch, "metadata", "displayName"))
        for batch in list_at(body, "operations")
    ]
    return listed, text_at(body, "nextPageToken")


async def results(fetch: Fetch, remote: str) -> list[Result] | None:
    batch = decode(await fetch(Call(f"/batches/{quote(remote.removeprefix('batches/'), safe='')}")))
    if not text_at(batch, "name"):
        raise garbled("the batch's status")
    state = code_at(batch, "metadata", "state").rpartition("_")[2]
    if not at(batch, "done") and state not in _ENDED:
        return None
    items = list_at(batch, "response", *_INLINED) or list_at(batch, "metadata", "output", *_INLINED)
    found = [
        Result(request_id, at(item, "response") or {"error": at(item, "error")})
        for item in items
        if (request_id := code_at(item, "metadata", "key"))
    ]
    if error := at(batch, "error"):
        found.append(Result(WHOLE_BATCH, {"error": error}))
    if state == "SUCCEEDED" and not found:
        raise garbled("the download of a batch's results")
    return found
