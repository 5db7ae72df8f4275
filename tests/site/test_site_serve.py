import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest

LIVE_RELOAD = re.compile(r"livereload\((\d+), (\d+)\);")


@pytest.fixture
def served(bench, override):
    override(bench.project, "methodology/en.md", r"(\{#measures\}\n)", r"\1\nIt weighs.\n")
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    main = "from scenegrid.cli import main; main()"
    command = [sys.executable, "-c", main, "-C", bench.root, "serve", "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert f"http://127.0.0.1:{port}/" in server.stderr.readline()
            address = f"http://127.0.0.1:{port}"
            with httpx.Client(base_url=address, trust_env=False, timeout=90) as client:
                yield client, server
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait(30) == 0


def test_edits_reload_the_page_and_a_mistake_keeps_the_last_good_site(served, bench, override):
    client, server = served

    def after(edit, page):
        """The page, once the server has told its browser to reload."""
        epoch, request = LIVE_RELOAD.search(client.get(page).text).groups()
        edit()
        assert int(client.get(f"/livereload/{epoch}/{request}").text) > int(epoch)
        return client.get(page).text

    def reword(old, new):
        return lambda: override(bench.project, "methodology/en.md", old, new)

    assert "It tastes" in after(reword("It weighs", "It tastes"), "/en/methodology.html")
    assert "../en/methodology.html#measures" in client.get("/fr/methodology.html").text
    assert "Waiting to be measured" in client.get("/en/index.html").text

    assert "It tastes" in after(reword("It tastes", "[It](nowhere.md)"), "/en/methodology.html")
    assert "nowhere.md" in server.stderr.readline()
    after(reword(r"\[It\]\(nowhere.md\)", "It reads"), "/en/methodology.html")

    page = after(lambda: bench.edit("benchmark.toml", "= 220", "= 345"), "/en/methodology.html")
    assert "It reads" in page
    assert "345 words" in page

    missing = client.get("/en/no/such/page.html")
    assert missing.status_code == 404
    assert '<base href="/">' in missing.text
