"""What the commands show a person at a terminal."""

import socket

import click
import pytest

from bench import scenegrid, three_makers


def test_help_cuts_no_summary_short_and_a_typo_gets_a_suggestion():
    summaries = scenegrid("--help", env={"COLUMNS": "80"}).stdout.partition("Commands:")[2]
    assert "retract" in summaries
    assert "..." not in summaries
    assert "'score'" in scenegrid("scor").stderr


@pytest.mark.parametrize("width", [60, 80])
def test_a_narrow_terminal_breaks_no_name_or_figure(demo_project, width):
    arguments = "-C", demo_project.root, "score"
    wide = scenegrid(*arguments).stdout
    terminal = {"TTY_COMPATIBLE": "1", "COLUMNS": str(width), "TERM": "xterm"}
    narrow = click.unstyle(scenegrid(*arguments, env=terminal).stdout)
    assert max(map(len, wide.splitlines())) > 80 >= max(map(len, narrow.splitlines()))
    whole = {word for word in wide.split() if "─" not in word and len(word) <= width // 4}
    assert whole <= set(narrow.split())
    if width == 80:
        assert narrow.count("inkhorn-5-pocket-001") == 3


def test_check_says_that_one_model_cannot_be_run(bench):
    assert "Not ready" not in bench.command("check").stdout
    bench.cast(three_makers()[:1])
    result = bench.command("check")
    assert result.exit_code == 0
    assert "1 writer, 1 judge." in result.stdout
    assert "no eligible judge" in result.stdout


@pytest.mark.parametrize("command", ["check", "build"])
def test_a_misspelt_axis_in_a_preset_is_refused(bench, override, command):
    override(bench.project, "presets.toml", "pacing = 5", "pasing = 5")
    result = bench.command(command)
    assert result.exit_code == 1
    assert 'thriller: "pasing" is not an axis' in result.stderr


def test_presets_may_weigh_a_shipped_axis_that_was_dropped(bench, override):
    override(bench.project, "presets.toml", "pacing = 5", "tempo = 5")
    bench.edit("benchmark.toml", 'id = "pacing"', 'id = "tempo"')
    assert bench.command("check").exit_code == 0


def test_serve_gives_no_address_when_the_port_is_taken(bench):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = bench.command("serve", "--port", taken.getsockname()[1])
    assert result.exit_code == 1
    assert "--port" in result.stderr
    assert "Serving" not in result.stderr
