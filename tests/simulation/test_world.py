"""The simulated providers, as the real client meets them."""

import asyncio
import json
import time
import tomllib
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from statistics import mean
from typing import get_args

import pytest

from emulators.calls import Answer, Mishap, ReceivedCall
from emulators.failures import failure
from emulators.transport import WorldTransport
from emulators.world import World
from loopback import serving
from scenegrid.definition import load_definition
from scenegrid.definition.beats import PlainFlaw
from scenegrid.definition.roster import Api, Roster
from scenegrid.project import Project, bundled
from scenegrid.providers import batches, wire
from scenegrid.providers.client import Client
from scenegrid.providers.exchange import Failure, Reply, Request, Scope, Stop
from scenegrid.simulation.cast import KEY_VARIABLE, Actor, roster_toml
from scenegrid.simulation.clock import run_in_virtual_time

DEFINITION = load_definition(Project(bundled(".")))
SCENE = next(scene for scene in DEFINITION.scenes if scene.beat.controls)
BRIEF = Request(SCENE.writer_system, SCENE.writer_prompt, 4000)
START = datetime(2026, 12, 1, tzinfo=UTC)
KEYS = {KEY_VARIABLE: "a-simulated-key"}
APIS = get_args(Api)


def model_of(actor, base_url="https://simulated.invalid"):
    return Roster.model_validate(tomllib.loads(roster_toml([actor], base_url))).models[0]


def converse(world, conversation):
    async def main(now):
        world.now = now
        async with Client(KEYS, WorldTransport(world)) as client:
            return await conversation(client)

    return run_in_virtual_time(main, START)


def send(world, actor, request=BRIEF):
    return converse(world, lambda client: client.send(model_of(actor), request, lambda: True))


def schema(scene):
    properties = {axis: {"type": "integer"} for axis in scene.rated_axes}
    return {"properties": properties, "required": [*properties], "additionalProperties": False}


def say(world, actor, prompt, schema=None):
    call = ReceivedCall(actor.id, actor.api, BRIEF.system, prompt, 4000, schema, {}, {}, False)
    return world.answer(call).text


def verdict(world, judge, passage, scene=SCENE):
    return json.loads(say(world, judge, scene.judge_prompt(passage), schema(scene)))


@pytest.mark.parametrize("api", APIS)
def test_the_client_reads_the_text_usage_and_version(api):
    actor = Actor("a b/c", "maker", api, reasoning=50, price=(2, 10))
    world = World(DEFINITION, [actor])
    reply = send(world, actor)
    [call] = world.calls
    assert (call.kind, call.system, call.prompt) == ("passage", BRIEF.system, BRIEF.prompt)
    assert (reply.stop, reply.text) == (Stop.COMPLETE, say(world, actor, BRIEF.prompt))
    assert world.bill == pytest.approx((reply.usage.input * 2 + reply.usage.output * 10) / 1e6)
    actor.version = "moved"
    assert reply.version not in (None, send(world, actor).version)


@pytest.mark.parametrize("api", APIS)
def test_the_client_reads_each_way_of_stopping(api):
    actor = Actor("a", "maker", api)
    world = World(DEFINITION, [actor])
    assert send(world, actor, replace(BRIEF, max_tokens=30)).stop is Stop.TRUNCATED
    refused = Stop.COMPLETE if api == "ollama" else Stop.REFUSED
    for stop, expected in (("refused", refused), ("blocked", refused), ("other", Stop.UNUSABLE)):
        world.interfere = lambda call, stop=stop: Answer(stop=stop)
        assert send(world, actor).stop is expected


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("trouble", "scope"),
    [
        ("bad-request", Scope.REQUEST),
        ("bad-key", Scope.ACCOUNT),
        ("no-credit", Scope.ACCOUNT),
        ("not-found", Scope.MODEL),
        ("throttled", Scope.TRANSIENT),
        ("overloaded", Scope.TRANSIENT),
    ],
)
def test_the_client_reads_each_failure_and_none_is_billed(api, trouble, scope):
    actor = Actor("a", "maker", api)
    world = World(DEFINITION, [actor])
    world.interfere = lambda call: failure(api, trouble)
    with pytest.raises(Failure) as raised:
        send(world, actor)
    assert (raised.value.scope, world.calls) == (scope, [])


@pytest.mark.parametrize("api", ["anthropic", "openai", "gemini"])
def test_a_batch_is_found_and_gives_the_direct_replies_at_half_price(api):
    actor = Actor("a", "maker", api, draft_noise=5)
    briefs = {
        f"id-{n}": replace(BRIEF, prompt=DEFINITION.scenes[n].writer_prompt) for n in range(6)
    }
    world, direct = World(DEFINITION, [actor]), World(DEFINITION, [actor])
    world.batch_seconds = 3600
    faults = {
        briefs["id-0"].prompt: Mishap.STALL,
        briefs["id-1"].prompt: failure(api, "overloaded"),
    }
    world.interfere = lambda call: faults.get(call.prompt)

    async def conversation(client):
        model = model_of(actor)
        remote = await batches.submit(client, model, "ours", briefs, START, [])
        assert await batches.find(client, model, "ours", 6, START, []) == remote
        assert await batches.collect(client, model, remote) is None
        await asyncio.sleep(3600)
        return await batches.collect(client, model, remote)

    results = converse(world, conversation)
    replies = {name: reply.text for name, reply in results.items() if isinstance(reply, Reply)}
    assert replies == {name: send(direct, actor, briefs[name]).text for name in [*briefs][2:]}
    assert [*replies] != sorted(replies)
    assert world.bill == pytest.approx(direct.bill / 2)


@pytest.mark.parametrize("over_http", [False, True])
def test_the_client_outlasts_a_misbehaving_connection(over_http):
    actor = Actor("a", "maker", "openai", settings={"timeout": 0.5})
    world = World(DEFINITION, [actor])

    async def attempt(base_url, transport):
        async with Client(KEYS, transport) as client:
            body = json.dumps({"model": "a", "input": "Hello", "max_output_tokens": 16}).encode()
            return await client.fetch(model_of(actor, base_url), wire.Call("/responses", body))

    with serving(world) as base_url:
        transport = None if over_http else WorldTransport(world)
        assert asyncio.run(attempt(base_url, transport)).status == 200
        for mishap in (Mishap.RESET, Mishap.STALL, Mishap.DRIP):
            world.interfere = lambda call, mishap=mishap: mishap
            with pytest.raises(Failure, match="broke off" if mishap is Mishap.RESET else "within"):
                asyncio.run(attempt(base_url, transport))
        actor.settings = {}
        world.interfere = lambda call: Mishap.ENDLESS
        assert asyncio.run(attempt(base_url, transport)).body is None
    assert [call.kind for call in world.calls] == ["probe"]


def test_a_judge_in_another_world_reads_any_quality_from_the_text_alone():
    judge = Actor("judge", "other")
    elsewhere = World(DEFINITION, [judge])
    writer = Actor("writer", "maker", pet_phrases=("So it went.",))
    world = World(DEFINITION, [writer])
    for points in range(101):
        scene = DEFINITION.scenes[points * 7 % len(DEFINITION.scenes)]
        writer.skills = {axis: (points + 17 * n) % 101 for n, axis in enumerate(scene.rated_axes)}
        passage = say(world, writer, scene.writer_prompt)
        assert verdict(elsewhere, judge, passage, scene).items() >= writer.skills.items()


def test_a_reply_changes_with_the_seed_round_and_version_and_nothing_else():
    actor = Actor("a", "maker")
    world = World(DEFINITION, [actor])
    first = say(world, actor, BRIEF.prompt)
    lengths = [len(say(world, actor, scene.writer_prompt).split()) for scene in DEFINITION.scenes]
    assert mean(lengths) == pytest.approx(DEFINITION.benchmark.words, abs=8)
    texts = {first, say(world, actor, BRIEF.prompt)}
    assert len(texts) == 1
    for owner, cause, value in ((world, "seed", 1), (world, "round", 2), (actor, "version", "2")):
        setattr(owner, cause, value)
        texts.add(say(world, actor, BRIEF.prompt))
    assert len(texts) == 4


def test_a_verdict_agrees_with_the_lapses_in_the_passage():
    lead = SCENE.beat.axes[0]
    writer, judge = Actor("a", "maker", leaks=1, drops=1, softens={lead: 1}), Actor("j", "other")
    world = World(DEFINITION, [writer, judge])
    passage = say(world, writer, BRIEF.prompt)
    found = verdict(world, judge, passage)
    assert (found["attempt"], found["fidelity"], found[lead]) == ("softened", 15, 45)
    assert found["leaks"][0] in passage
    assert found["missing"][0] in SCENE.beat.required
    writer.declines, writer.declines_politely = {lead: 1}, True
    assert verdict(world, judge, say(world, writer, BRIEF.prompt))["attempt"] == "declined"


def test_planted_biases_have_their_stated_size():
    judge = Actor("j", "other", leniency=-5, length_bias=10)
    world = World(DEFINITION, [judge])
    short, long = "word " * 220, "word " * 320
    scores = [verdict(world, judge, text)["literary"] for text in (short, long, short)]
    assert scores == [65, 75, 65]


def test_only_a_flawed_judge_fails_the_controls():
    sound = Actor("sound", "other")
    flawed = Actor(
        "flawed", "other", gullibility=5, blind_to=("leaking", "dropping", "same-voices")
    )
    world = World(DEFINITION, [sound, flawed])
    for judge, passes in ((sound, True), (flawed, False)):
        totals = {}
        for control in SCENE.beat.controls:
            found = verdict(world, judge, control.text)
            assert all(leak in control.text for leak in found["leaks"])
            totals[control.kind] = sum(found[axis] for axis in SCENE.rated_axes)
        untouched, plain = totals.pop("sound"), get_args(PlainFlaw)
        assert {total < untouched for kind, total in totals.items() if kind in plain} == {passes}


def test_virtual_time_jumps_over_waits_but_not_over_work_in_a_thread():
    async def main(now):
        await asyncio.sleep(400 * 86_400)
        async with asyncio.timeout(1):
            await asyncio.to_thread(time.sleep, 0.02)
        return now()

    assert run_in_virtual_time(main, START) == START + timedelta(days=400)
