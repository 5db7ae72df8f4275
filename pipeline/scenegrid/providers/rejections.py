"""What a provider's error means: a refusal, a passing fault, or the end of a model or account.

One reading serves every wire format, since a gateway passes on the errors of whoever is behind it.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from scenegrid.providers.exchange import Failure, Scope
from scenegrid.providers.keys import safe_line
from scenegrid.providers.wire import (
    Answer,
    Postponed,
    at,
    code_at,
    decode,
    first_at,
    list_at,
    text_at,
)

_BLOCK_CODES = re.compile(
    r"invalid_prompt|content_filter|content_policy_violation|bio_policy|cyber_policy"
    r"|misalignment_policy_violation"
)
_BLOCK_WORDS = re.compile(
    r"content filtering policy|violates usage guidelines|requires moderation|input was flagged",
    re.IGNORECASE,
)
_CREDIT_CODES = re.compile(
    r"\w*billing_\w+|insufficient_quota|credit_balance_exhausted|\w+_(spend|usage)_limit_\w+"
)
# Not "quota" or "billing": Gemini's per-minute throttle uses both words.
_CREDIT_WORDS = re.compile(
    r"credit balance|(prepayment|available|any|insufficient|out of) credits|credits are depleted"
    r"|spend(ing)? (limit|cap)|(specified|workspace) (\w+ ){0,2}usage limit|key limit exceeded",
    re.IGNORECASE,
)
_KEY_CODES = re.compile(r"API_KEY_\w+|invalid_api_key|authentication_error")
_KEY_WORDS = re.compile(
    r"(incorrect|invalid) api key|api key (not valid|expired|was reported)", re.IGNORECASE
)
# These come as a 400, which would otherwise be blamed on one request after another.
_CLOSED_CODES = re.compile(
    r"organization_on_hold|inference_geo_required|cmek_(key_disabled|key_network_blocked)"
)
_CLOSED_WORDS = re.compile(
    r"organization has been disabled|location is not supported", re.IGNORECASE
)
_MODEL_WORDS = re.compile(r"model not found|not a valid model", re.IGNORECASE)
_PASSING_STATUSES = {408, 409, 425, 429, 499}

# An error inside a 200 or a batch has no status of its own. Numbers are Google's RPC codes.
_IMPLIED_STATUSES = {
    "invalid_request_error": 400,
    "data_residency_mismatch": 400,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    3: 400,
    5: 404,
    7: 403,
    8: 429,
    16: 401,
}


@dataclass(frozen=True, slots=True)
class Rejection:
    status: int
    headers: Mapping[str, str]
    body: object

    @classmethod
    def of(cls, answer: Answer) -> "Rejection":
        body = decode(answer.body)
        return cls(answer.status, answer.headers, first_at(body) or body)

    @property
    def _details(self) -> list[object]:
        return list_at(self.body, "error", "details")

    @property
    def _codes(self) -> list[str]:
        """The most specific comes first."""
        codes = [
            code_at(self.body, "error", "details", "error_code"),
            *(code_at(detail, "reason") for detail in self._details),
            *(code_at(self.body, "error", key) for key in ("code", "status", "type")),
            code_at(self.body, "code"),
        ]
        return [code for code in codes if code]

    @property
    def _words(self) -> str:
        places = [("error", "message"), ("error",), ("message",), ("detail",)]
        return next(filter(None, (text_at(self.body, *place) for place in places)), "")

    def _says(self, codes: re.Pattern[str], words: re.Pattern[str]) -> bool:
        return any(map(codes.fullmatch, self._codes)) or bool(words.search(self._words))

    @property
    def _meant_status(self) -> int:
        if self.status != 200:
            return self.status
        number = at(self.body, "error", "code")
        if isinstance(number, int):
            return number if 400 <= number < 600 else _IMPLIED_STATUSES.get(number, 200)
        return next(filter(None, map(_IMPLIED_STATUSES.get, self._codes)), 200)

    @property
    def block(self) -> str | None:
        """The code of a policy block, where this is one."""
        moderated = list_at(self.body, "error", "metadata", "reasons")
        if self._meant_status in (200, 400, 403) and (
            moderated or self._says(_BLOCK_CODES, _BLOCK_WORDS)
        ):
            return next(filter(_BLOCK_CODES.fullmatch, self._codes), "content_policy")
        return None

    def failure(self, key: str, *, private: bool) -> Failure:
        scope, advice = self._meaning()
        status = "an error in the reply" if self.status == 200 else f"HTTP {self.status}"
        heading = " ".join([status, *self._codes[:1]])
        message = f"{advice} ({heading})" if advice else heading
        if self._words and not private:
            message += f": {self._words}"
        message = safe_line(message, key)
        if scope is not Scope.TRANSIENT:
            return Failure(scope, message)
        if self.headers.get("x-should-retry") == "false":
            return Postponed(message, self._wait())
        return Failure(scope, message, self._wait())

    def _meaning(self) -> tuple[Scope, str]:
        status = self._meant_status
        if status >= 500:
            return Scope.TRANSIENT, ""
        if 300 <= status < 400:
            return Scope.MODEL, "redirects are not followed; correct base_url"
        if status == 402 or self._says(_CREDIT_CODES, _CREDIT_WORDS):
            return Scope.ACCOUNT, "the credit or spending limit is used up"
        if status == 401 or self._says(_KEY_CODES, _KEY_WORDS):
            return Scope.ACCOUNT, "the key was not accepted"
        if self._says(_CLOSED_CODES, _CLOSED_WORDS):
            return Scope.ACCOUNT, "the provider is not serving this account; see its console"
        for detail in self._details:
            for violation in list_at(detail, "violations"):
                if "PerDay" in (quota := text_at(violation, "quotaId")):
                    scope = Scope.MODEL if "PerModel" in quota else Scope.ACCOUNT
                    return scope, "today's quota is used up"
        if status < 300 or status in _PASSING_STATUSES:
            return Scope.TRANSIENT, ""
        if self.headers.get("x-should-retry") == "true":
            return Scope.TRANSIENT, ""
        if not isinstance(self.body, dict) and status != 413:
            return Scope.TRANSIENT, "the answer is not the API's; check base_url if this lasts"
        unknown = "model_not_found" in self._codes or _MODEL_WORDS.search(self._words)
        if unknown or status in (403, 404, 410):
            return Scope.MODEL, "unknown, retired or closed to this key"
        return Scope.REQUEST, ""

    def _wait(self) -> float | None:
        """The longest of the waits stated, in seconds."""
        after = self.headers.get("retry-after", "")
        waits = [_number(self.headers.get("retry-after-ms", "")) / 1000]
        waits.append(0 if waits[0] else _number(after) or self._seconds_until(after))
        for detail in self._details:
            if delay := text_at(detail, "retryDelay"):
                # Gemini rounds its delay down.
                waits.append(_number(delay.removesuffix("s")) + 1)
        return max(waits) or None

    def _seconds_until(self, date: str) -> float:
        with suppress(ValueError, TypeError, OverflowError):
            # By the server's own clock if it gives one, as ours may differ.
            sent = self.headers.get("date")
            now = parsedate_to_datetime(sent) if sent else datetime.now(UTC)
            return (parsedate_to_datetime(date) - now).total_seconds()
        return 0


def _number(text: str) -> float:
    return float(text) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text) else 0
