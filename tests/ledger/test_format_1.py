"""A ledger of simulated models, frozen in format 1. Never edit it. Its grid follows the method."""

import json
from pathlib import Path

from bench import CHECKOUT, scenegrid
from scenegrid.ledger.records import KINDS

FROZEN = Path(__file__).with_name("format-1")


def within(found, frozen):
    """What was found, less any fields that later releases have added."""
    if isinstance(frozen, dict):
        return {name: within(found[name], value) for name, value in frozen.items()}
    if isinstance(frozen, list):
        return [within(*pair) for pair in zip(found, frozen, strict=True)]
    return found


def test_it_gives_the_frozen_grid():
    frozen = json.loads((FROZEN / "grid.json").read_bytes())
    assert within(json.loads(scenegrid("-C", FROZEN, "score", "--json").stdout), frozen) == frozen


def test_it_holds_every_kind_of_record_and_all_of_them_are_read():
    lines = [line for path in FROZEN.rglob("*.jsonl") for line in path.read_bytes().splitlines()]
    assert {json.loads(line)["kind"] for line in lines} == set(KINDS) - {
        "breakdown",
        "reading",
        "keep",
        "grid",
    }
    assert f"Ledger: {len(lines)} records" in scenegrid("-C", FROZEN, "check").stdout
    assert "Open batches" in scenegrid("-C", FROZEN, "plan").stdout


def test_every_kind_and_field_is_documented():
    page = (CHECKOUT / "docs" / "data-formats.md").read_text(encoding="utf-8")
    names = {*KINDS, *(field for shape in KINDS.values() for field in shape.model_fields)}
    assert {name for name in names if f"`{name}`" not in page} == set()
