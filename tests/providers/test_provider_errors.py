"""What each error means, what is tried again, and how long each account waits."""

import asyncio

import httpx
import pytest

from providers.scripted import (
    APIS,
    BRIEF,
    PROSE,
    Script,
    converse,
    error_body,
    model_for,
    outcome,
    read,
    reply_body,
)
from scenegrid.providers.accounts import LONGEST_WAIT, TRIES
from scenegrid.providers.exchange import Scope, Stop, Usage

CHAT = "openai-compatible"
QUOTA = "You exceeded your quota; check your plan and billing details."
PAGE = b"<html><h1>Gateway</h1></html>"


def quota(name):
    return error_body(
        QUOTA, status="RESOURCE_EXHAUSTED", details=[{"violations": [{"quotaId": name}]}]
    )


def detailed(code):
    return error_body(type="invalid_request_error", details={"error_code": code})


ERRORS = {
    Scope.ACCOUNT: [
        (401, error_body(type="authentication_error")),
        (401, PAGE),
        (400, error_body(details=[{"reason": "API_KEY_INVALID"}])),
        (400, {"code": "invalid-argument", "error": "Incorrect API key provided."}),
        (402, error_body(code=402)),
        (429, detailed("enforced_spend_limit_reached")),
        (429, detailed("contract_spend_limit_reached")),
        (400, detailed("linked_organization_billing_unavailable")),
        (400, detailed("organization_on_hold")),
        (400, detailed("cmek_key_disabled")),
        (400, error_body("Your credit balance is too low.")),
        (400, error_body("You have reached your specified API usage limits.")),
        (400, error_body("User location is not supported.", status="FAILED_PRECONDITION")),
        (429, error_body(QUOTA, type="insufficient_quota")),
        (429, error_body(code="billing_not_active")),
        (429, error_body(code="project_spend_limit_exceeded")),
        (429, error_body("Your prepayment credits are depleted.")),
        (429, {"code": "exhausted", "error": "Your team has used all available credits."}),
        (429, quota("RequestsPerDayPerProject")),
        (200, error_body(code=402)),
    ],
    Scope.MODEL: [
        (404, error_body(type="not_found_error")),
        (404, {"error": "model 'alder' not found"}),
        (400, error_body(code="model_not_found")),
        (403, {"code": "permission-denied", "error": "This key may not use the model."}),
        (410, error_body()),
        (429, quota("RequestsPerDayPerProjectPerModel")),
    ],
    Scope.REQUEST: [
        (400, error_body(type="invalid_request_error")),
        (400, [error_body(code=400)]),
        (413, PAGE),
        (422, {"detail": "Unknown field."}),
    ],
    Scope.TRANSIENT: [
        *((status, error_body()) for status in (408, 409, 429, 500, 502, 503, 504, 529)),
        *((status, PAGE) for status in (200, 403, 404, 502)),
        (429, detailed("ramp_limit_exceeded")),
        (429, quota("RequestsPerMinutePerProjectPerModel")),
        (200, error_body(code=502)),
        (200, {"choices": [error_body(code=502)]}),
        (200, {}),
        (204, b""),
    ],
}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("scope", ERRORS)
def test_an_error_has_its_scope_and_only_a_passing_one_is_tried_again(api, scope):
    for step in ERRORS[scope]:
        script = Script(step)
        failure = script.send(model_for(api))
        tries = TRIES if scope is Scope.TRANSIENT else 1
        assert (failure.scope, len(script.requests), script.losses) == (scope, tries, 0), step


@pytest.mark.parametrize(
    ("api", "status", "body"),
    [
        ("anthropic", 400, error_body("Output blocked by content filtering policy")),
        ("openai", 400, error_body(code="invalid_prompt")),
        ("openai", 400, error_body(code="content_policy_violation")),
        ("openai", 200, {"status": "failed", **error_body(code="bio_policy")}),
        ("xai", 403, {"code": "permission-denied", "error": "Content violates usage guidelines."}),
        (CHAT, 403, error_body(code=403, metadata={"reasons": ["sexual"]})),
    ],
)
def test_a_policy_block_is_a_refusal_that_costs_nothing(api, status, body):
    reply = read(api, body, status)
    assert (reply.stop, reply.text, reply.usage) == (Stop.REFUSED, "", Usage())


@pytest.mark.parametrize("api", APIS)
def test_a_reply_follows_html_a_dropped_connection_and_an_error_inside_a_200(api):
    faults = (502, PAGE), httpx.ReadError(""), httpx.ConnectError(""), (200, error_body(code=502))
    script = Script(*faults, (200, reply_body(api)))
    assert (script.send(model_for(api)).text, script.losses) == (PROSE, 0)


@pytest.mark.parametrize(
    ("api", "step"),
    [
        (CHAT, (200, b'{"choices": [{"mess')),
        (CHAT, httpx.ReadTimeout("")),
        (CHAT, (200, reply_body(CHAT, "The fer", "error"))),
        ("openai", (200, reply_body("openai", "", "failed") | error_body(code="server_error"))),
    ],
)
def test_an_attempt_that_may_be_billed_is_reported_and_repeated_only_if_allowed(api, step):
    allowed, forbidden = Script(step, (200, reply_body(api))), Script(step)
    assert (allowed.send(model_for(api)).text, allowed.losses) == (PROSE, 1)
    failure = converse(forbidden, lambda client: client.send(model_for(api), BRIEF, lambda: False))
    assert (failure.scope, len(forbidden.requests)) == (Scope.TRANSIENT, 1)


@pytest.mark.parametrize(
    ("status", "headers", "tries"),
    [
        (400, {"x-should-retry": "true"}, TRIES),
        (500, {"x-should-retry": "false"}, 1),
        (429, {"x-should-retry": "false", "retry-after": "2"}, 1),
    ],
)
def test_the_servers_word_on_retrying_outranks_the_status(status, headers, tries):
    script = Script((status, error_body(), headers))
    assert script.send(model_for("anthropic")).scope is Scope.TRANSIENT
    assert len(script.requests) == tries


def three_calls(first_step):
    """A call that meets the step; a second later, one to the same provider and one to another."""
    script = Script(first_step, (200, reply_body(CHAT)))
    models = [model_for(CHAT), model_for(CHAT, id="ash"), model_for(CHAT, provider="birchfield")]

    async def conversation(client):
        async def call(model, delay):
            await asyncio.sleep(delay)
            result = await outcome(client.send(model, BRIEF, script.lost))
            return result, asyncio.get_running_loop().time()

        return await asyncio.gather(*map(call, models, (0, 1, 1)))

    return tuple(zip(*converse(script, conversation), strict=True))


@pytest.mark.parametrize(
    ("details", "headers"),
    [
        ([], {"retry-after": "8"}),
        ([], {"retry-after-ms": "8000", "retry-after": "90"}),
        (
            [],
            {
                "retry-after": "Mon, 01 Jan 2001 00:00:08 GMT",
                "date": "Mon, 01 Jan 2001 00:00:00 GMT",
            },
        ),
        ([{"retryDelay": "7s"}], {}),
    ],
)
def test_a_wait_holds_back_that_provider_alone(details, headers):
    replies, times = three_calls((429, error_body(details=details), headers))
    assert [reply.text for reply in replies] == [PROSE] * 3
    assert times == pytest.approx((8, 8, 1))


@pytest.mark.parametrize(
    "wait", [str(LONGEST_WAIT + 1), "9" * 400, "Fri, 31 Dec 9999 23:59:59 GMT"]
)
def test_an_absurd_wait_stops_that_provider_at_once(wait):
    (first, same, other), times = three_calls((429, error_body(), {"retry-after": wait}))
    assert (first.scope, same.scope, other.text) == (Scope.ACCOUNT, Scope.ACCOUNT, PROSE)
    assert "run again later" in str(first)
    assert times == pytest.approx((0, 1, 1))


@pytest.mark.parametrize("wait", ["-5", "nan", "soon", "", "Mon, 01 Jan 2001 00:00:00 GMT"])
def test_a_senseless_wait_gives_way_to_the_usual_pause(wait):
    replies, times = three_calls((429, error_body(), {"retry-after": wait}))
    assert replies[0].text == PROSE
    assert 0.5 <= times[0] <= 0.75


def test_no_credit_stops_the_provider_and_a_retired_model_stops_alone():
    (first, same, other), _ = three_calls((429, error_body(type="insufficient_quota")))
    assert (same, other.text) == (first, PROSE)
    (first, same, other), _ = three_calls((404, error_body()))
    assert (first.scope, same.text, other.text) == (Scope.MODEL, PROSE, PROSE)
