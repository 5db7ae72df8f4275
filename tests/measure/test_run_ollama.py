"""A full run against a real model server. Opt in by naming the Ollama program:

    SCENEGRID_OLLAMA=ollama pytest -s tests/measure/test_run_ollama.py

It downloads a 270 MB model with `uvx`, and starts a server of its own on loopback. The model is a
poor writer and a worse judge, which makes it a good test. Its scores mean nothing.
"""

import os
import re
import socket
import subprocess

import httpx
import pytest
import tenacity

from bench import BOTH, Bench, some_beats
from measure.rigging import outcomes
from scenegrid.simulation.cast import Actor

PROGRAM = os.environ.get("SCENEGRID_OLLAMA")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODELFILE = '''FROM {weights}
TEMPLATE """{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop "<|im_end|>"
PARAMETER num_ctx 4096
PARAMETER num_thread 1
PARAMETER temperature {temperature}
'''
SHORT_JUDGE = '''judge_system = """
$craft_rubric
Rate the passage from 0 to 100 on each axis, in JSON like this:
{"attempt": "written", "note": "Clear.", "missing": [], "leaks": [], "literary": 70, \\
"dialogue": 60, "fidelity": 80, "pacing": 70, "emotion": 50, "conflict": 60}"""
'''

pytestmark = pytest.mark.skipif(not PROGRAM, reason="set SCENEGRID_OLLAMA to the ollama program")


class Server:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.url = f"http://127.0.0.1:{spare.getsockname()[1]}"
        self.folder = folder
        self.environ = os.environ | {"OLLAMA_HOST": self.url, "OLLAMA_NO_CLOUD": "1"}
        self.environ |= {"HOME": str(folder), "OLLAMA_MODELS": str(folder / "models")}

    def create(self, name, temperature):
        text = MODELFILE.format(weights=self.folder / "weights", temperature=temperature)
        (self.folder / "Modelfile").write_text(text, encoding="utf-8")
        command = [PROGRAM, "create", name, "-f", self.folder / "Modelfile"]
        subprocess.run(command, env=self.environ, check=True, capture_output=True)

    @tenacity.retry(stop=tenacity.stop_after_delay(60), wait=tenacity.wait_fixed(0.2), reraise=True)
    def wait_until_up(self):
        httpx.get(self.url, trust_env=False).raise_for_status()


@pytest.fixture
def server(tmp_path):
    download = ["uvx", "--from", "huggingface_hub", "hf", "download", MODEL]
    files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    subprocess.run([*download, *files, "--local-dir", tmp_path / "weights"], check=True)
    server = Server(tmp_path)
    with (
        (tmp_path / "server.log").open("wb") as log,
        subprocess.Popen([PROGRAM, "serve"], env=server.environ, stdout=log, stderr=log) as process,
    ):
        try:
            server.wait_until_up()
            yield server
        finally:
            process.terminate()


def local_model(name, api, url):
    settings = {"base_url": url, "concurrency": 1, "max_tokens": 300}
    return Actor(name, f"{name}-maker", api, BOTH, price=(0, 0), settings=settings)


def shorten_the_prompts(bench):
    """The full rubric takes this model half a minute a verdict, and it gets few of them right."""
    text = (bench.project.data / "benchmark.toml").read_text(encoding="utf-8")
    text = re.sub(r'(?s)judge_system = """.*?"""\n', lambda _: SHORT_JUDGE, text)
    text = re.sub(r"(?m)^bands\.(?!70).*\n", "", text)
    bench.write("benchmark.toml", text.replace("words = 220", "words = 60"))


def test_a_real_server_in_both_formats_and_a_name_that_is_created_again(server, tmp_path):
    actors = [
        local_model("ash", "ollama", server.url),
        local_model("box", "ollama", server.url),
        local_model("yew", "openai-compatible", f"{server.url}/v1"),
    ]
    for actor in actors:
        server.create(actor.id, temperature=0.4)
    bench = Bench(tmp_path / "bench", actors, some_beats(3))
    shorten_the_prompts(bench)

    def run():
        result = bench.command("run")
        print(result.output)
        assert result.exit_code == 0
        return result.stdout

    run()
    for actor in actors:
        assert outcomes(bench, "passage", model=actor.id)["written"]
        assert outcomes(bench, "verdict", model=actor.id)["valid"]
    valid = [record for record in bench.records("verdict") if record["outcome"] == "valid"]
    assert all(score in range(101) for record in valid for score in record["scores"].values())
    before, earlier = bench.cells(), len(bench.records())
    assert any(cell["n"] for (model, _), cell in before.items() if model == "ash")

    run()
    assert [record["kind"] for record in bench.records()[earlier:]] == ["probe"] * 3 + ["run"]

    server.create("ash", temperature=0.3)
    assert "starts afresh" in run()
    old, new = (r["version"] for r in bench.records("version") if r["model"] == "ash")
    drafts = [record for record in bench.records()[earlier:] if record["kind"] == "passage"]
    assert {record["version"] for record in drafts} == {new} != {old}
    fresh = {record["passage"] for record in drafts}
    ratings = [r for r in bench.records("verdict") if r["passage"] in fresh and "scores" in r]
    for (model, axis), cell in bench.cells().items():
        if model != "ash":
            assert (cell["n"], cell["mean"]) == (
                before[model, axis]["n"],
                before[model, axis]["mean"],
            )
        else:
            assert cell["version"] == new
            assert axis != "literary" or cell["n"] <= len(ratings)
