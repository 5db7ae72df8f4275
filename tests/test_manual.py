"""The manual keeps up with the program."""

import re

import click

from bench import CHECKOUT
from scenegrid.cli import main
from scenegrid.errors import Exit

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
COMMANDS = (CHECKOUT / "docs" / "commands.md").read_text(encoding="utf-8")


def test_every_command_option_and_exit_code_is_listed():
    context = click.Context(main)
    for name in main.list_commands(context):
        (usage,) = re.findall(rf"^\| `{name}\b(.*?)`", COMMANDS, re.MULTILINE)
        parameters = main.get_command(context, name).params
        options = {p.opts[0] for p in parameters if isinstance(p, click.Option)}
        assert set(re.findall(r"--[\w-]+", usage)) == options, name
    assert [code for code in Exit if f"\n| {code.value} |" not in COMMANDS] == []


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
