"""The one place that speaks HTTP."""

import asyncio
import ssl
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Self
from urllib.request import getproxies, proxy_bypass

import httpx

from scenegrid.definition.roster import Model
from scenegrid.providers import ollama
from scenegrid.providers.accounts import Account
from scenegrid.providers.exchange import Failure, Lost, Reply, Request, Scope
from scenegrid.providers.keys import is_sendable, safe_line
from scenegrid.providers.rejections import Rejection
from scenegrid.providers.replies import ADAPTERS, read_answer
from scenegrid.providers.wire import Answer, Call, Postponed, decode, encode

Transport = httpx.AsyncBaseTransport

_CONNECT_SECONDS = 20
_AT_WORK_SECONDS = 10
"""A connection that drops sooner was turned away; one that drops later had a model at work."""
_DIGEST_TRIES = 3
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS

_url = lru_cache(maxsize=256)(httpx.URL)


class Client:
    def __init__(self, environ: Mapping[str, str], transport: Transport | None = None) -> None:
        self._environ = environ
        self._transport = transport
        self._accounts: dict[tuple[str, str, str], Account] = {}
        self.notes: list[str] = []
        """What was learnt about a server, for the user to read."""
        self._opened: list[Transport] = []
        self._idle: defaultdict[str, list[Transport]] = defaultdict(list)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for connection in self._opened:
            await connection.aclose()

    def missing_key(self, model: Model) -> str | None:
        key = self.account(model).key
        if model.key_env is None or is_sendable(key):
            return None
        if not key:
            return f"set {model.key_env} to your API key"
        return f"{model.key_env} holds a space or a character that no key has; set it again"

    def troubled(self, model: Model) -> bool:
        account = self.account(model)
        return model.id in account.failing or account.throttled

    def account(self, model: Model) -> Account:
        key = self._environ.get(model.key_env, "").strip() if model.key_env else ""
        identity = (model.base_url, model.provider, key)
        if identity not in self._accounts:
            self._accounts[identity] = Account(key)
        return self._accounts[identity]

    async def send(self, model: Model, request: Request, lost: Callable[[], bool]) -> Reply:
        """Get one reply, or raise Failure.

        `lost` is called for each attempt that may have been billed with no reply to show, and
        answers whether another may be made.
        """
        account, adapter = self.account(model), ADAPTERS[model.api]
        account.raise_if_stopped(model.id)
        call = Call(adapter.path(model), encode(adapter.write(model, request)))
        call = replace(call, timeout=request.timeout)
        installed = None
        if model.api == "ollama" and not model.version:
            installed = await self._installed_version(model)

        async def attempt() -> Reply:
            # Here as well as in `fetch`, so that a call cancelled while it waits is not lost.
            await account.wait_out_throttle()
            try:
                answer = await self.fetch(model, call)
                return read_answer(model, answer, account.key, private=request.private)
            except Failure as failure:
                account.note(model.id, failure)
                if isinstance(failure, Lost) and not lost():
                    raise Postponed(str(failure), failure.wait) from failure
                raise
            except asyncio.CancelledError:
                lost()
                raise

        reply = await account.persist(attempt)
        account.failing.discard(model.id)
        return (
            replace(reply, version=installed, answered_as=installed.rpartition("@")[2])
            if installed
            else reply
        )

    async def _installed_version(self, model: Model) -> str | None:
        """Asked before each call, since a name can be created again while a run is under way."""
        account = self.account(model)

        async def attempt() -> str | None:
            answer = await self.fetch(model, ollama.TAGS)
            if answer.status not in (200, 404):
                raise Rejection.of(answer).failure(account.key, private=True)
            tags = decode(answer.body)
            if answer.status == 200 and tags is None:
                raise Failure(Scope.TRANSIENT, "the list of models was garbled")
            return ollama.version_in(tags, model)

        with suppress(Failure):
            return await account.persist(attempt, _DIGEST_TRIES)
        return None

    async def fetch(self, model: Model, call: Call) -> Answer:
        """One HTTP exchange, bounded in time and size. Call it within `Account.persist`."""
        account = self.account(model)
        if problem := self.missing_key(model):
            raise Failure(Scope.ACCOUNT, problem)
        await account.wait_out_throttle()
        # A GET spends nothing: a batch that is paid for can be collected once the credit is gone.
        if call.body is not None:
            account.raise_if_stopped(model.id)
        seconds = min(model.timeout, call.timeout or model.timeout)
        request = _request(model, call, account.key, seconds)
        idle = self._idle[model.base_url]
        connection = self._transport or (idle.pop() if idle else self._open(model, request.url))
        try:
            return await _exchange(connection, request, call.limit, seconds, account.key)
        finally:
            if not self._transport:
                idle.append(connection)

    def _open(self, model: Model, url: httpx.URL) -> Transport:
        """A transport for one call at a time: a pool shared by many slows down as it grows."""
        direct = model.on_this_machine or proxy_bypass(url.netloc.decode())
        proxies = {} if direct else getproxies()
        proxy = proxies.get(url.scheme) or proxies.get("all")
        if proxy and "://" not in proxy:
            proxy = f"http://{proxy}"
        try:
            tls = self._tls if url.scheme == "https" else self._tls_trusting_nobody
            connection = httpx.AsyncHTTPTransport(verify=tls, proxy=proxy)
        except (ValueError, ImportError, OSError, httpx.InvalidURL):
            message = "can't use the proxy or certificates set; check HTTPS_PROXY and SSL_CERT_FILE"
            raise Failure(Scope.ACCOUNT, message) from None
        self._opened.append(connection)
        return connection

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()

    @cached_property
    def _tls_trusting_nobody(self) -> ssl.SSLContext:
        """Plain HTTP needs no certificates, and loading them is slow."""
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _request(model: Model, call: Call, key: str, seconds: float) -> httpx.Request:
    headers = ADAPTERS[model.api].headers(key)
    headers |= {"user-agent": "scenegrid", "accept-encoding": "gzip"}
    if call.body is not None:
        headers["content-type"] = call.content_type
    try:
        return httpx.Request(
            "GET" if call.body is None else "POST",
            _url(model.base_url + call.path),
            headers=headers,
            content=call.body,
            # Connecting and the handshake time out first, so a later timeout means "sent".
            extensions={"timeout": {"connect": min(_CONNECT_SECONDS, seconds / 3)}},
        )
    except (httpx.InvalidURL, UnicodeError):
        raise Failure(Scope.MODEL, "base_url is not a usable address; correct it") from None


async def _exchange(
    connection: Transport, request: httpx.Request, limit: int, seconds: float, key: str
) -> Answer:
    clock = asyncio.get_running_loop().time
    started = clock()
    response = None
    try:
        async with asyncio.timeout(seconds):
            response = await connection.handle_async_request(request)
            try:
                return Answer(response.status_code, await _body(response, limit), response.headers)
            finally:
                await response.aclose()
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        message = f"can't connect to {request.url.netloc.decode()}: {str(error) or 'timed out'}"
        raise Failure(Scope.TRANSIENT, safe_line(message, key)) from None
    except (httpx.RequestError, OSError, zlib.error) as error:
        if response is not None and response.status_code != 200:
            return Answer(response.status_code, b"", response.headers)
        if isinstance(error, TimeoutError | httpx.TimeoutException):
            raise Lost(f"no whole reply within {seconds:g} s") from None
        # The error's own text may quote what the server sent.
        message = f"the connection broke off ({type(error).__name__})"
        if response is not None or clock() - started > _AT_WORK_SECONDS:
            raise Lost(message) from None
        raise Failure(Scope.TRANSIENT, message) from None


async def _body(response: httpx.Response, limit: int) -> bytes | None:
    """The body, or None once it is over the limit. httpx would inflate it without a bound."""
    assert isinstance(response.stream, httpx.AsyncByteStream)
    packed = response.headers.get("content-encoding", "").lower() in ("gzip", "deflate")
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB) if packed else None
    body, received = bytearray(), 0
    async for chunk in response.stream:
        received += len(chunk)
        body += inflater.decompress(chunk, limit + 1 - len(body)) if inflater else chunk
        if max(received, len(body)) > limit:
            return None
    if inflater and not inflater.eof:
        raise zlib.error("incomplete")
    return bytes(body)
