"""What a call costs, and the most that it can cost, in US dollars."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from scenegrid.definition.roster import Model
from scenegrid.errors import UserError
from scenegrid.providers.exchange import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

FRAMING_TOKENS = 400
"""Room for what a provider wraps round a request: roles, a preamble, notes on the schema."""
XAI_REASONING_TOKENS = 16_000
"""An allowance, not a bound: xAI's token cap leaves reasoning out."""

_BATCH_SHARE = 0.5
_CACHE_WRITE_MARKUP = 1.25
"""What Anthropic and OpenAI charge. A roster's own price doesn't give the rates for a cache."""
_MILLION = 1_000_000
_SELLERS = {"xai": "x-ai"}
_EDITION = re.compile(r"(-(latest|preview|\d{8}|\d{4}-\d\d-\d\d|\d\d-\d\d(\d\d)?|00\d))+$")


@dataclass(frozen=True, slots=True)
class _Rates:
    """Per million tokens, for a request with more than `above` input tokens."""

    above: int
    input: float
    output: float
    cache_read: float
    cache_write: float


_Tariff = tuple[_Rates, ...]
_FREE = (_Rates(-1, 0, 0, 0, 0),)


def is_priced(model: Model, version: str | None, when: datetime) -> bool:
    return _tariff(model, version, when, batch=False) is not None


def has_outgrown_its_price(model: Model, version: str, when: datetime) -> bool:
    """Whether a rolling name now means a model that has no listed price, and may be dearer."""
    if model.price or not model.is_rolling or _tariff(model, None, when, batch=False) == _FREE:
        return False
    return not _listed(model.base_url, model.provider, version, _minute(when), False)


def caches(model: Model) -> bool:
    """Whether a judge's instructions are long enough to be read from its provider's cache."""
    return model.provider in ("anthropic", "openai", "xai")


def hidden_prompt(model: Model) -> int:
    """Tokens of its own that the provider puts before each request, and charges for."""
    return 1208 if model.provider == "xai" else 0


def cost(
    model: Model, version: str | None, usage: Usage, when: datetime, *, batch: bool = False
) -> float:
    rates = _reached(model, version, usage.input, when, batch)[-1]
    return (
        (usage.input - usage.cache_read - usage.cache_write) * rates.input
        + usage.cache_read * rates.cache_read
        + usage.cache_write * rates.cache_write
        + usage.output * rates.output
    ) / _MILLION


def worst_case(
    model: Model,
    version: str | None,
    input_bytes: int,
    max_tokens: int,
    when: datetime,
    *,
    batch: bool = False,
) -> float:
    """`input_bytes` counts the system text, the prompt and the schema. No token is under a byte."""
    sent = input_bytes + FRAMING_TOKENS + hidden_prompt(model)
    written = max_tokens + (XAI_REASONING_TOKENS if "xai" in (model.api, model.provider) else 0)
    return max(
        (sent * max(rates.input, rates.cache_read, rates.cache_write) + written * rates.output)
        / _MILLION
        for rates in _reached(model, version, sent, when, batch)
    )


def _reached(
    model: Model, version: str | None, input_tokens: int, when: datetime, batch: bool
) -> list[_Rates]:
    tariff = _tariff(model, version, when, batch)
    if tariff is None:
        raise UserError(
            f"No price is known for {model.id}. In models.toml, give it "
            "price = { input = ..., output = ... }, in US dollars per million tokens."
        )
    return [rates for rates in tariff if input_tokens > rates.above]


def _tariff(model: Model, version: str | None, when: datetime, batch: bool) -> _Tariff | None:
    if model.price:
        share = _BATCH_SHARE if batch else 1
        sent, written = model.price.input * share, model.price.output * share
        return (_Rates(-1, sent, written, sent, sent * _CACHE_WRITE_MARKUP),)
    keyless = model.key_env is None
    if keyless and model.api == "ollama":
        return _FREE
    minute = _minute(when)
    for name in (version, model.model):
        if name and (listed := _listed(model.base_url, model.provider, name, minute, batch)):
            return listed
    return _FREE if keyless and model.on_this_machine else None


def _minute(when: datetime) -> int:
    return int(when.timestamp() // 60)


@lru_cache(maxsize=1024)
def _listed(base_url: str, maker: str, name: str, minute: int, batch: bool) -> _Tariff | None:
    entry = _entry(base_url, maker, name.lower().removeprefix("models/"))
    if entry is None:
        return None
    from genai_prices.types import TieredPrices

    when = datetime.fromtimestamp(minute * 60, UTC)
    prices = entry.get_prices(when, {"processing": "batch"} if batch else None)
    if prices.input_mtok is None or prices.output_mtok is None:
        return _FREE if name.endswith(":free") else None
    if prices.requests_kcount or prices.output_reasoning_mtok:
        # Charges that we don't count would make the price too low.
        return None
    cached = (prices.cache_read_mtok, prices.cache_write_mtok)
    columns = [
        {-1: price.base} | {tier.start: tier.price for tier in price.tiers}
        if isinstance(price, TieredPrices)
        else {-1: price}
        for price in (
            prices.input_mtok,
            prices.output_mtok,
            *(prices.input_mtok if price is None else price for price in cached),
        )
    ]
    return tuple(
        _Rates(above, *(float(tiers[max(s for s in tiers if s <= above)]) for tiers in columns))
        for above in sorted({start for tiers in columns for start in tiers})
    )


@cache
def _entry(base_url: str, maker: str, name: str) -> "ModelInfo | None":
    """The model in the price list of its host, such as OpenRouter, or else of its maker."""
    from genai_prices.data_snapshot import get_snapshot

    sellers = get_snapshot().providers
    hosts = [seller for seller in sellers if re.match(seller.api_pattern, base_url)]
    makers = [seller for seller in sellers if seller.id == _SELLERS.get(maker, maker)]
    entry = next((seller.find_model(name) for seller in hosts + makers), None)
    if entry is None:
        return None
    # Some entries match by prefix, and would price an unknown "x-pro" as the cheaper "x".
    loose = entry.is_match(f"{name}-?") or entry.is_match(f"?-{name}")
    return entry if not loose or _family(name) == _family(entry.id) else None


def _family(name: str) -> str:
    return _EDITION.sub("", name.lower()).replace(".", "-").removesuffix("-0")
