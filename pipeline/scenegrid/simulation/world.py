"""The invented providers: requests in, responses out, and a record of what was billed."""

import hashlib
import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from random import Random
from urllib.parse import unquote, urlsplit

from scenegrid.definition import Definition
from scenegrid.definition.prompts import Scene
from scenegrid.definition.roster import Api
from scenegrid.simulation import batches, judging, writing
from scenegrid.simulation.batches.queue import Queue
from scenegrid.simulation.calls import MALFORMED, Answer, Call, Json, Mishap, Request, Response
from scenegrid.simulation.cast import Actor
from scenegrid.simulation.failures import failure
from scenegrid.simulation.formats import FORMATS, render
from scenegrid.simulation.repertoire import Repertoire

_CHARACTERS_PER_TOKEN = 4


class World:
    """A reply depends on the seed, the model, its version, the prompt and `round`.

    It never depends on the order of arrival, unless a judge has a position bias.
    """

    def __init__(
        self,
        definition: Definition,
        actors: Iterable[Actor],
        seed: int = 0,
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self.actors = {actor.id: actor for actor in actors}
        self.seed = seed
        self.now = now
        self.round = 1
        self.beat_noise = 0.0
        """How much harder one beat is than another, for all writers alike."""
        self.delay = 0.0
        """Seconds that each request takes."""
        self.batch_seconds = 0.0
        """How long a batch takes. Its items are answered, and billed, when it is submitted."""
        self.calls: list[Call] = []
        """Every call that was answered."""
        self.interfere: Callable[[Call], Answer | Response | Mishap | None] | None = None
        """May replace the reply to a call. Only an Answer is billed; it is sent uncut.

        In a batch, a Response makes the item fail and a Mishap makes it expire.
        """
        self.intercept: Callable[[Request], Response | Mishap | None] | None = None
        """May replace the response to any request, such as one that submits or polls a batch."""
        self.batches = Queue(self)
        self._arrivals: dict[tuple[str, str, int], dict[str, int]] = defaultdict(dict)
        self.learn(definition)

    def learn(self, definition: Definition) -> None:
        """Follow an edit. Passages for a prompt that the world doesn't know are all ordinary."""
        self._repertoire = Repertoire(definition)

    @property
    def bill(self) -> float:
        return math.fsum(call.billed for call in self.calls)

    def respond(self, request: Request) -> Response | Mishap:
        return (self.intercept(request) if self.intercept else None) or self.route(request)

    def route(self, request: Request) -> Response | Mishap:
        """The response when nothing is intercepted."""
        path = urlsplit(request.url).path
        if request.method == "GET" and path.endswith("/api/tags"):
            return self._tags()
        api = next((api for api, wire in FORMATS.items() if path.endswith(wire.endpoint)), None)
        if request.method != "POST" or api is None:
            return batches.respond(self.batches, request)
        try:
            body = json.loads(request.body)
            in_path = re.search(r"/models/(.+):generateContent$", path)
            model = unquote(in_path[1]) if in_path else body["model"]
        except MALFORMED as mistake:
            return failure(api, "bad-request", repr(mistake))
        return self.call(api, model, body, request, batched=False)

    def answer(self, call: Call) -> Answer:
        """What the actor says when nothing interferes, before the token cap cuts it."""
        if call.kind == "probe":
            return Answer("OK")
        actor, repertoire = self.actors[call.model], self._repertoire
        beat, passage = repertoire.recognise(call.prompt)
        scene = repertoire.scenes.get(beat or "", repertoire.stand_in)
        if call.schema is not None:
            return self._judge(actor, scene, passage or "", call.schema)
        script, ease = repertoire.scripts[scene.prompt_key], self._ease(actor, scene)
        rng = self._random(actor.id, actor.version, self.round, call.prompt)
        return writing.write(actor, scene, script, repertoire.words, ease, rng)

    def call(
        self, api: Api, model: str, body: Json, request: Request, batched: bool
    ) -> Response | Mishap:
        actor = self.actors.get(model)
        if actor is None or FORMATS[actor.api] is not FORMATS[api]:
            return failure(api, "not-found")
        api, headers = actor.api, request.headers
        if not request.has_key_for(api):
            return failure(api, "bad-key")
        if api == "anthropic" and "anthropic-version" not in headers:
            return failure(api, "bad-request", "The anthropic-version header is required.")
        try:
            call = Call(model, api, *FORMATS[api].read(body), body, headers, batched)
        except MALFORMED as mistake:
            return failure(api, "bad-request", repr(mistake))
        call.beat, call.passage = self._repertoire.recognise(call.prompt)
        replacement = self.interfere(call) if self.interfere else None
        outcome = replacement or self.answer(call)
        if not isinstance(outcome, Answer):
            return outcome
        _meter(call, actor, outcome, cut=replacement is None)
        self.calls.append(call)
        return render(call)

    def _judge(self, judge: Actor, scene: Scene, passage: str, schema: Json) -> Answer:
        beat, repertoire = scene.beat, self._repertoire
        axes = [name for name, rules in schema["properties"].items() if rules["type"] == "integer"]
        text, control = judging.as_seen_by(judge, beat, passage)
        rng = self._random(judge.id, judge.version, self.round, scene.rubric_key, text)
        bias = judge.length_bias * (len(text.split()) - repertoire.words) / 100
        if judge.position_bias:
            arrivals = self._arrivals[judge.id, beat.id, self.round]
            bias += judge.position_bias * arrivals.setdefault(text, len(arrivals))
        if control:
            return judging.rate_control(judge, beat, control, axes, bias, rng)
        script = repertoire.scripts[scene.prompt_key]
        return judging.rate_passage(judge, beat, script, text, axes, bias, rng)

    def _ease(self, actor: Actor, scene: Scene) -> dict[str, float]:
        for_all = self._random(scene.beat.id)
        for_actor = self._random(scene.beat.id, actor.id, actor.version)
        return {
            axis: for_all.gauss(0, self.beat_noise) + for_actor.gauss(0, actor.beat_noise)
            for axis in scene.rated_axes
        }

    def _random(self, *causes: object) -> Random:
        return Random("\0".join(map(str, (self.seed, *causes))))

    def _tags(self) -> Response:
        models = []
        for actor in self.actors.values():
            if actor.api == "ollama":
                name = actor.id if ":" in actor.id else f"{actor.id}:latest"
                digest = hashlib.sha256(actor.version.encode()).hexdigest()
                models.append({"name": name, "model": name, "digest": digest})
        return Response(200, body={"models": models})


def _tokens(text: str) -> int:
    return math.ceil(len(text) / _CHARACTERS_PER_TOKEN)


def _meter(call: Call, actor: Actor, answer: Answer, cut: bool) -> None:
    """Work out the answer's usage and cost, first cutting it at the token cap if `cut`."""
    answer = replace(answer, version=answer.version or actor.version)
    # A block that comes as an HTTP error reports no usage, and costs nothing.
    if answer.stop != "blocked" or call.api in ("gemini", "ollama"):
        call.input_tokens = _tokens(call.system + call.prompt)
    if answer.stop != "blocked":
        # xAI's cap bounds the visible text alone.
        bounded = 0 if call.api == "xai" else min(actor.reasoning, call.cap)
        call.reasoning_tokens = actor.reasoning if call.api == "xai" else bounded
        room = call.cap - bounded
        if cut and _tokens(answer.text) > room:
            answer = Answer(
                answer.text[: room * _CHARACTERS_PER_TOKEN], "truncated", answer.version
            )
        call.text_tokens = min(_tokens(answer.text), room)
    call.answer = answer
    list_price = (call.input_tokens * actor.price[0] + call.output_tokens * actor.price[1]) / 1e6
    call.billed = list_price / 2 if call.batched else list_price
