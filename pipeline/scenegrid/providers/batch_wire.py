"""What the three batch APIs have in common."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from scenegrid.definition.roster import Model
from scenegrid.providers.exchange import Failure, Scope
from scenegrid.providers.wire import Call, code_at, decode

Fetch = Callable[[Call], Awaitable[bytes]]
"""Gives the body of a successful answer, or raises Failure."""

Bodies = dict[str, dict[str, Any]]
"""Request bodies in the provider's own format, by our ids."""

WHOLE_BATCH = "*"
"""Stands in for a request's id, beside the reason why a batch failed as a whole."""


@dataclass(frozen=True, slots=True)
class Listed:
    """A batch in a provider's list, with whichever marks that provider keeps."""

    remote: str
    name: str | None = None
    count: int | None = None
    created: datetime | None = None
    """Given only by lists that run from newest to oldest."""


@dataclass(frozen=True, slots=True)
class Result:
    """One request's outcome, shaped like a direct answer."""

    request_id: str
    body: object
    status: int = 200


class BatchAdapter(Protocol):
    """A module that translates to and from one batch API."""

    async def prepare(self, fetch: Fetch, model: Model, name: str, bodies: Bodies) -> Call:
        """The call that creates the batch. Preparing it costs nothing and can be repeated."""

    def remote_id(self, batch: object) -> str: ...

    async def page(self, fetch: Fetch, cursor: str) -> tuple[list[Listed], str]:
        """One page of the account's batches, and the next page's cursor if there is one."""

    async def results(self, fetch: Fetch, remote: str) -> list[Result] | None:
        """None while the batch is running."""


class Gone(Failure):
    """The provider says that it has no such batch or file."""


def garbled(what: str) -> Failure:
    return Failure(Scope.TRANSIENT, f"{what} was garbled")


def id_at(value: object, *path: str) -> str:
    """An id that is safe to put into an address."""
    found = code_at(value, *path)
    if not found.strip("."):
        raise garbled("the id of a batch or file")
    return found


def result_lines(download: bytes, expected: int) -> list[object]:
    """All or nothing, since a batch is closed once its results are filed."""
    lines = [decode(line) for line in download.splitlines() if line.strip()]
    whole = all(isinstance(line, dict) and "custom_id" in line for line in lines)
    if not whole or len(lines) < expected:
        raise garbled("the download of a batch's results")
    return lines
