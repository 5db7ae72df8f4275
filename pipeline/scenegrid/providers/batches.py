"""Submitting requests in bulk at half price, never twice, and collecting their results."""

from __future__ import annotations

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

from scenegrid import limits
from scenegrid.definition.roster import Api, Model
from scenegrid.providers import anthropic_batches, gemini_batches, openai_batches
from scenegrid.providers.accounts import LONGEST_WAIT, TRIES
from scenegrid.providers.batch_wire import BatchAdapter, Gone, Listed, Result
from scenegrid.providers.exchange import Failure, Reply, Request, Scope
from scenegrid.providers.rejections import Rejection
from scenegrid.providers.replies import ADAPTERS, oversized, read_body
from scenegrid.providers.wire import Answer, Call, Postponed, at, decode, encode

if TYPE_CHECKING:
    # Planning asks `supports_batches`, and needs no httpx.
    from scenegrid.providers.client import Client

RESULTS_BYTES = 100_000_000

_BATCH_ADAPTERS: Mapping[Api, BatchAdapter] = {
    "anthropic": anthropic_batches,
    "openai": openai_batches,
    "gemini": gemini_batches,
}
_CLOCK_SKEW = timedelta(minutes=15)
_SETTLING_SECONDS = 3
"""Time for a batch that was only just created to appear in the provider's list."""
_MOST_PAGES = 200


def supports_batches(model: Model) -> bool:
    return model.api in _BATCH_ADAPTERS


async def submit(
    client: Client,
    model: Model,
    name: str,
    requests: dict[str, Request],
    since: datetime,
    known: Collection[str],
) -> str:
    """Create a batch and give its remote id.

    A TRANSIENT Failure means that the batch may exist; any other, that it surely doesn't.
    """
    account, adapter = client.account(model), _BATCH_ADAPTERS[model.api]
    private = any(request.private for request in requests.values())
    write = ADAPTERS[model.api].write
    bodies = {request_id: write(model, request) for request_id, request in requests.items()}
    fetch = partial(_fetch, client, model)
    may_exist = False

    async def attempt(create: Call) -> str:
        nonlocal may_exist
        if may_exist:
            await asyncio.sleep(_SETTLING_SECONDS)
            if remote := await _search(client, model, name, len(requests), since, known):
                return remote
        answer = None
        try:
            answer = await client.fetch(model, create)
            return adapter.remote_id(decode(_body(answer, account.key, private)))
        except Failure as failure:
            throttled = answer is not None and answer.status == 429
            may_exist |= failure.scope is Scope.TRANSIENT and not throttled
            raise

    try:
        create = await account.persist(partial(adapter.prepare, fetch, model, name, bodies))
        return await account.persist(partial(attempt, create))
    except Failure as failure:
        if failure.scope is Scope.ACCOUNT:
            account.note(model.id, failure)
        if may_exist:
            raise Failure(Scope.TRANSIENT, str(failure)) from None
        raise


async def find(
    client: Client, model: Model, name: str, count: int, since: datetime, known: Collection[str]
) -> str | None:
    """The remote id of the batch that was about to be submitted at `since`, if it ever was."""
    search = partial(_search, client, model, name, count, since, known)
    return await client.account(model).persist(search)


async def collect(client: Client, model: Model, remote: str) -> dict[str, Reply | Failure] | None:
    """Outcomes by our ids, or None while the batch is running. A Failure leaves it open.

    Where the batch failed as a whole, the reason is under WHOLE_BATCH.
    """
    account = client.account(model)
    download = partial(_BATCH_ADAPTERS[model.api].results, partial(_fetch, client, model), remote)
    try:
        results = await account.persist(download)
    except Gone:
        return {}
    if results is None:
        return None
    outcomes: dict[str, Reply | Failure] = {}
    for result in results:
        if not isinstance(outcomes.get(result.request_id), Reply):
            outcomes[result.request_id] = _outcome(model, result, account.key)
    return outcomes


def _outcome(model: Model, result: Result, key: str) -> Reply | Failure:
    if len(encode(result.body)) > limits.REPLY_BYTES:
        return oversized(model)
    try:
        # Which requests were private is no longer known, so all are taken to be.
        return read_body(model, result.body, key, private=True, status=result.status)
    except Failure as failure:
        return failure


async def _search(
    client: Client, model: Model, name: str, count: int, since: datetime, known: Collection[str]
) -> str | None:
    fetch = partial(_fetch, client, model)
    earliest = since - _CLOCK_SKEW
    latest = since + _CLOCK_SKEW + TRIES * timedelta(seconds=model.timeout + LONGEST_WAIT)
    nameless: dict[str, timedelta] = {}
    cursor = ""
    for _ in range(_MOST_PAGES):
        listed, cursor = await _BATCH_ADAPTERS[model.api].page(fetch, cursor)
        for batch in listed:
            if batch.name == name:
                return batch.remote
            fits = batch.count == count and batch.remote not in known
            if fits and batch.created and earliest <= batch.created <= latest:
                nameless[batch.remote] = abs(batch.created - since)
        if not cursor or _all_before(listed, earliest):
            return min(nameless, key=nameless.__getitem__, default=None)
    raise Postponed("the list of batches has no end")


def _all_before(listed: list[Listed], earliest: datetime) -> bool:
    return bool(listed) and all(batch.created and batch.created < earliest for batch in listed)


async def _fetch(client: Client, model: Model, call: Call) -> bytes:
    """Any of an account's batches may hold adult requests, so errors are treated as private."""
    answer = await client.fetch(model, replace(call, limit=RESULTS_BYTES))
    return _body(answer, client.account(model).key, private=True)


def _body(answer: Answer, key: str, private: bool) -> bytes:
    if answer.status == 200:
        if answer.body is None:
            raise Postponed(f"the answer about a batch is over {RESULTS_BYTES // 10**6} MB")
        return answer.body
    rejection = Rejection.of(answer)
    failure = rejection.failure(key, private=private)
    if failure.scope is not Scope.MODEL:
        raise failure
    # A missing batch, or a server with no batches, says nothing about the model.
    missing = answer.status in (404, 410) and at(rejection.body, "error")
    raise (Gone if missing else Failure)(Scope.REQUEST, str(failure))
