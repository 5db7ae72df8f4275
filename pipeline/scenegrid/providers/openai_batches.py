"""OpenAI's Batch API, which takes a file of requests and gives files of results."""

from contextlib import suppress
from datetime import UTC, datetime
from secrets import token_hex
from urllib.parse import quote

from scenegrid.definition.roster import Model
from scenegrid.providers.batch_wire import (
    WHOLE_BATCH,
    Bodies,
    Fetch,
    Gone,
    Listed,
    Result,
    garbled,
    id_at,
    result_lines,
)
from scenegrid.providers.wire import Call, at, code_at, count_at, decode, encode, first_at, text_at

_ENDPOINT = "/v1/responses"
_ENDED = ("completed", "failed", "expired", "cancelled")
_NAME_KEY = "scenegrid"


async def prepare(fetch: Fetch, model: Model, name: str, bodies: Bodies) -> Call:
    lines = b"".join(
        encode({"custom_id": request_id, "method": "POST", "url": _ENDPOINT, "body": body}) + b"\n"
        for request_id, body in bodies.items()
    )
    batch = {
        "input_file_id": id_at(decode(await fetch(_upload(name, lines))), "id"),
        "endpoint": _ENDPOINT,
        "completion_window": "24h",
        "metadata": {_NAME_KEY: name},
    }
    return Call("/batches", encode(batch))


def _upload(name: str, lines: bytes) -> Call:
    boundary = token_hex(16)
    field = f"--{boundary}\r\nContent-Disposition: form-data; name="
    head = (
        f'{field}"purpose"\r\n\r\nbatch\r\n'
        f'{field}"file"; filename="{name}.jsonl"\r\nContent-Type: application/octet-stream\r\n\r\n'
    )
    form = head.encode() + lines + f"\r\n--{boundary}--\r\n".encode()
    return Call("/files", form, f"multipart/form-data; boundary={boundary}")


def remote_id(batch: object) -> str:
    return id_at(batch, "id")


async def page(fetch: Fetch, cursor: str) -> tuple[list[Listed], str]:
    after = f"&after={cursor}" if cursor else ""
    body = decode(await fetch(Call(f"/batches?limit=100{after}")))
    batches = at(body, "data")
    if not isinstance(batches, list):
        raise garbled("the list of batches")
    listed = [
        Listed(remote_id(batch), text_at(batch, "metadata", _NAME_KEY), created=_created(batch))
        for batch in batches
    ]
    return listed, listed[-1].remote if listed and at(body, "has_more") else ""


async def results(fetch: Fetch, remote: str) -> list[Result] | None:
    batch = decode(await fetch(Call(f"/batches/{quote(remote, safe='')}")))
    status = code_at(batch, "status")
    if not status:
        raise garbled("the batch's status")
    if status not in _ENDED:
        return None
    error = first_at(batch, "errors", "data")
    found = [Result(WHOLE_BATCH, {"error": error})] if error else []
    paid_for = count_at(batch, "request_counts", "completed") or 0
    for file, expected in (("output_file_id", paid_for), ("error_file_id", 0)):
        if at(batch, file):
            with suppress(Gone):
                download = await fetch(Call(f"/files/{id_at(batch, file)}/content"))
                found += map(_result, result_lines(download, expected))
    return found


def _result(line: object) -> Result:
    body = at(line, "response", "body") or {"error": at(line, "error")}
    status = count_at(line, "response", "status_code") or 200
    return Result(text_at(line, "custom_id"), body, status)


def _created(batch: object) -> datetime | None:
    seconds = count_at(batch, "created_at")
    return datetime.fromtimestamp(seconds, UTC) if seconds else None
