"""Timing whole processes."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

SCENEGRID = Path(sys.executable).with_name("scenegrid")


class Timing(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def timed(*command: object, cwd: Path | None = None, **variables: str) -> Timing:
    # Without cached bytecode, every start would be spent compiling.
    environ = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | variables
    with TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, cwd=cwd, env=environ
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        if status:
            output.seek(0)
            raise SystemExit(f"{command} failed:\n{output.read().decode()[-2000:]}")
    return Timing(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def median_of(times: int, *command: object) -> Timing:
    return sorted(timed(*command) for _ in range(times))[times // 2]


def report(work: str, ours: object, beside: str, ratio: str) -> None:
    print(f"| {work} | {ours} | {beside} | {ratio} |", flush=True)


@contextmanager
def canned_server(delay: float = 0) -> Iterator[str]:
    command = [sys.executable, Path(__file__).with_name("canned_server.py"), str(delay)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.terminate()
