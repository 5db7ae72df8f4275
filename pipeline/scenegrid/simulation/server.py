"""The invented models behind a chat-completions API, with no socket."""

import json

import httpx

from scenegrid.simulation.models import PROBE_TOKENS, InventedModels

CHARACTERS_PER_TOKEN = 4


def transport_to(models: InventedModels) -> httpx.MockTransport:
    def respond(request: httpx.Request) -> httpx.Response:
        body = json.loads(request.content)
        actor, prompt = models.actors[body["model"]], body["messages"][-1]["content"]
        axes = None
        if wanted := body.get("response_format"):
            fields = wanted["json_schema"]["schema"]["properties"]
            axes = [name for name, rules in fields.items() if rules["type"] == "integer"]
        text = "OK" if body["max_tokens"] <= PROBE_TOKENS else models.reply(actor, prompt, axes)
        asked = sum(len(message["content"]) for message in body["messages"])
        usage = {
            "prompt_tokens": asked // CHARACTERS_PER_TOKEN,
            "completion_tokens": len(text or "") // CHARACTERS_PER_TOKEN + actor.reasoning,
        }
        choice = {
            "message": {"role": "assistant", "content": text},
            "finish_reason": "content_filter" if text is None else "stop",
        }
        reply = {"model": actor.version, "choices": [choice], "usage": usage}
        return httpx.Response(200, json=reply)

    return httpx.MockTransport(respond)
