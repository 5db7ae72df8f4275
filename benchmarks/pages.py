"""`build` beside `score`, and how soon `serve` reloads."""

import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx

from scenegrid.project import Project, bundled
from timing import SCENEGRID, report, timed


def compare_build(scratch: Path, label: str, project: Project) -> None:
    ours = timed(SCENEGRID, "-C", project.root, "build", "--out", scratch / "built")
    pages = len(list((scratch / "built").rglob("*.html")))
    score = timed(SCENEGRID, "-C", project.root, "score")
    ratio = f"{ours.seconds / score.seconds:.1f} times as long"
    report(f"`build`, {label}: {pages:,} pages", ours, f"`score`: {score}", ratio)
    shutil.rmtree(scratch / "built")


def time_a_reload(project: Project) -> None:
    page = project.root / "site_src" / "methodology" / "en.md"
    page.parent.mkdir(parents=True)
    shutil.copyfile(bundled("site_src/methodology/en.md"), page)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [SCENEGRID, "-C", project.root, "serve", "--port", str(port)]
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            html = ""
            while not html and server.poll() is None:
                time.sleep(0.5)
                with suppress(httpx.ConnectError):
                    html = client.get("/en/methodology.html").text
            # What the page's own script does: wait for a newer build, then load again.
            epoch, request = re.search(r"livereload\((\d+), (\d+)\)", html).groups()
            start = time.perf_counter()
            page.write_bytes(page.read_bytes() + b"\nA new sentence.\n")
            client.get(f"/livereload/{epoch}/{request}")
            assert "A new sentence." in client.get("/en/methodology.html").text
            report("`serve`: an edit to its reload", f"{time.perf_counter() - start:.1f} s", "", "")
        finally:
            server.send_signal(signal.SIGINT)
    shutil.rmtree(project.root / "site_src")
