"""Which earlier keys mean the same as today's: after an axis was added, or an edit was kept."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from scenegrid.definition import Definition, Scene
from scenegrid.ledger.records import Keep

if TYPE_CHECKING:
    from scenegrid.ledger.read import Ledger

_EARLIER_AXES = """
    SELECT DISTINCT list_sort(map_keys(scores)) AS axes FROM records
    ANTI JOIN scenes USING (rubric) WHERE rubric IS NOT NULL AND scores IS NOT NULL"""


def rubric_keys(
    ledger: "Ledger", scenes: Iterable[Scene]
) -> dict[tuple[Scene, frozenset[str] | None], str]:
    """Each scene's rubric key, and its key with only the axes that an earlier verdict has."""
    earlier = [frozenset(row["axes"]) for row in ledger.rows(_EARLIER_AXES)]
    keys: dict[tuple[Scene, frozenset[str] | None], str] = {}
    for scene in scenes:
        keys[scene, None] = scene.rubric_key
        for axes in earlier:
            if axes < set(scene.rated_axes):
                keys[scene, axes] = scene.rubric_key_with_only(axes)
    return keys


def edited_keys(ledger: "Ledger", earlier: Definition) -> dict[str, str]:
    """Each key of an earlier definition that differs today, and what it has become."""
    then, now = _named_keys(ledger, earlier), _named_keys(ledger, ledger.definition)
    # A rubric that has gained an axis is matched without it, so that the axis is still filled in.
    then |= {
        (scene.name, frozenset(scene.rated_axes)): scene.rubric_key for scene in earlier.scenes
    }
    become = {key: now[name] for name, key in then.items() if name in now}
    return {old: new for old, new in become.items() if old != new}


def _named_keys(ledger: "Ledger", definition: Definition) -> dict[object, str]:
    """Every key of a definition, under a name that an edit of wording leaves the same."""
    keys: dict[object, str] = {
        (scene.name, axes): key
        for (scene, axes), key in rubric_keys(ledger, definition.scenes).items()
    }
    for scene in definition.scenes:
        keys[scene.name, "prompt"] = scene.prompt_key
        keys |= {(scene.name, control.kind): control.key for control in scene.beat.controls}
    return keys | {m.id: m.writer_settings for m in definition.writers if m.is_variant}


def apply_keeps(ledger: "Ledger") -> None:
    """Gives records today's keys, in place of any that were declared to mean the same."""
    standing = ledger.value("SELECT list(run) FROM records WHERE kind = 'keep' AND NOT retracted")
    if not standing:
        return
    synonyms: dict[str, set[str]] = {}
    for keep in ledger.whole_records(Keep):
        for pair in keep.keys.items() if keep.run in standing else ():
            group = set(pair).union(*(synonyms.get(key, ()) for key in pair))
            synonyms |= dict.fromkeys(group, group)
    today = set(_named_keys(ledger, ledger.definition).values())
    renamed = {old: key for key in sorted(today) for old in synonyms.get(key, set()) - today}
    ledger.put("renamed", "old VARCHAR, new VARCHAR", renamed.items())
    for column in ("prompt", "rubric", "passage", "settings"):
        ledger.execute(f"UPDATE records SET {column} = new FROM renamed WHERE {column} = old")
