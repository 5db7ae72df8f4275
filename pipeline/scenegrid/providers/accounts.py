"""What a run has learnt about an account, and the one retry policy."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

import tenacity

from scenegrid.providers.exchange import Failure, Scope
from scenegrid.providers.wire import Postponed

TRIES = 5
LONGEST_WAIT = 300

_BACKOFF = tenacity.wait_exponential(multiplier=0.5) + tenacity.wait_random(0, 0.25)
_WORTH_RETRYING = tenacity.retry_if_exception(
    lambda error: (
        isinstance(error, Failure)
        and error.scope is Scope.TRANSIENT
        and not isinstance(error, Postponed)
    )
)

T = TypeVar("T")


@dataclass(eq=False)
class Account:
    """One key for one maker's models on one server."""

    key: str = field(repr=False)
    failing: set[str] = field(default_factory=set)
    """The ids of the models whose latest attempt failed."""
    _resume_at: float = 0
    _stop: Failure | None = None
    _model_stops: dict[str, Failure] = field(default_factory=dict)

    @property
    def throttled(self) -> bool:
        return self._resume_at > 0 and self._resume_at > asyncio.get_running_loop().time()

    async def wait_out_throttle(self) -> None:
        # Another call may lengthen the wait meanwhile.
        waited_until = 0.0
        while self.throttled and self._resume_at > waited_until:
            if self._stop and self._resume_at == math.inf:
                raise self._stop.with_traceback(None)
            waited_until = self._resume_at
            await asyncio.sleep(waited_until - asyncio.get_running_loop().time())

    def raise_if_stopped(self, model_id: str) -> None:
        if stop := self._stop or self._model_stops.get(model_id):
            raise stop.with_traceback(None)

    def note(self, model_id: str, failure: Failure) -> None:
        """Remember that a paid call failed, and how far that reaches."""
        self.failing.add(model_id)
        if failure.scope is Scope.ACCOUNT:
            self._stop = self._stop or failure
        elif failure.scope is Scope.MODEL:
            self._model_stops.setdefault(model_id, failure)

    async def persist(self, attempt: Callable[[], Awaitable[T]], tries: int = TRIES) -> T:
        """Repeat an attempt while it fails in passing, up to a bound."""

        async def heeding_waits() -> T:
            try:
                return await attempt()
            except Failure as failure:
                if failure.wait:
                    self._throttle(failure, failure.wait)
                raise

        retrying = tenacity.AsyncRetrying(
            sleep=asyncio.sleep,
            stop=tenacity.stop_after_attempt(tries),
            wait=_BACKOFF,
            retry=_WORTH_RETRYING,
            reraise=True,
        )
        return await retrying(heeding_waits)

    def _throttle(self, failure: Failure, wait: float) -> None:
        if wait > LONGEST_WAIT:
            message = f"asked to wait over {LONGEST_WAIT // 60} minutes; run again later: {failure}"
            self._stop = self._stop or Failure(Scope.ACCOUNT, message)
            self._resume_at = math.inf
            raise self._stop
        self._resume_at = max(self._resume_at, asyncio.get_running_loop().time() + wait)
