"""`run`: 1,000 passages with three verdicts each, 64 calls at a time."""

import shutil
import sys
from pathlib import Path

import httpx

from scenegrid.simulation.cast import Actor
from synthetic import multiply_beats, write_definition
from timing import SCENEGRID, Timing, canned_server, report, timed

PASSAGES, AT_A_TIME, DELAY = 1000, 64, 0.2


def compare(scratch: Path, inspect_task: Path | None) -> None:
    with canned_server() as url:
        ours, served = sorted((_run(scratch, url) for _ in range(3)), key=lambda run: run[0])[1]
        rate, beside, ratio = served["calls"] / ours.seconds, "not run", ""
        if inspect_task:
            theirs = _inspect(scratch, url, inspect_task)
            their_rate = _served(url)["calls"] / theirs.seconds
            beside = f"Inspect: {their_rate:.0f} calls/s, {theirs.megabytes:.0f} MB"
            ratio = f"{rate / their_rate:.1f} times as fast"
    report("`run`, 4,000 calls", f"{rate:.0f} calls/s, {ours.megabytes:.0f} MB", beside, ratio)
    with canned_server(DELAY) as url:
        _, served = _run(scratch, url)
    rate, ceiling = served["calls"] / served["seconds"], AT_A_TIME / DELAY
    beside = f"the ceiling: {ceiling:.0f} calls/s"
    report("the same, 200 ms of delay", f"{rate:.0f} calls/s", beside, f"{rate / ceiling:.0%}")


def _run(scratch: Path, url: str) -> tuple[Timing, dict]:
    root = scratch / "calls"
    shutil.rmtree(root, ignore_errors=True)
    roles = {"writer": "writer", "judge-a": "judge", "judge-b": "judge", "judge-c": "judge"}
    settings = {"concurrency": AT_A_TIME // len(roles)}
    actors = [Actor(name, name, roles=(role,), settings=settings) for name, role in roles.items()]
    project = write_definition(root, actors, url)
    multiply_beats(project, PASSAGES)
    timing, served = timed(SCENEGRID, "-C", root, "run"), _served(url)
    assert served["calls"] >= 4 * PASSAGES, served
    assert served["most"] <= AT_A_TIME, served
    return timing, served


def _inspect(scratch: Path, url: str, task: Path) -> Timing:
    home = scratch / "inspect"
    timed("uv", "venv", "--python", sys.executable, home)
    timed("uv", "pip", "install", "--compile-bytecode", "--python", home, "inspect-ai", "openai")
    shutil.copyfile(task, home / task.name)
    return timed(
        *(home / "bin" / "inspect", "eval", task.name, "-T", f"n={PASSAGES}"),
        *("--model", "openai-api/mock/writer", "--display", "none"),
        *("--max-connections", AT_A_TIME, "--max-samples", AT_A_TIME),
        cwd=home,
        MOCK_BASE_URL=f"{url}/v1",
        MOCK_API_KEY="mock",
    )


def _served(url: str) -> dict:
    return httpx.get(url, trust_env=False).json()
