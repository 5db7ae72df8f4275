"""The calls that the ledger still lacks. Planning sends nothing and writes nothing."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from scenegrid.definition import Definition
from scenegrid.errors import UserError
from scenegrid.ledger.read import Ledger
from scenegrid.ledger.records import BatchIntent, Item
from scenegrid.ledger.texts import passage_texts
from scenegrid.measure.calls import Call, Calls, subject
from scenegrid.project import Project
from scenegrid.providers import prices
from scenegrid.providers.batches import supports_batches


@dataclass(eq=False)
class OpenBatch:
    name: str
    model: str
    since: datetime
    size: int
    items: dict[str, Item]
    """Those whose results are not yet filed, by call id."""
    remote: str | None
    """None until the provider is known to have it."""


def require_a_panel(project: Project, definition: Definition) -> None:
    roster = project.data / "models.toml"
    if not definition.writers:
        raise UserError(f'{roster} has no model with the role "writer". Add one, and a judge.')
    if not definition.scenes:
        raise UserError(f"{project.data / 'beats'} has no beat to write. Add one.")
    for writer in definition.writers:
        if all(judge.provider == writer.provider for judge in definition.judges):
            raise UserError(
                f'{roster}: model "{writer.id}" has no eligible judge. '
                f'Add a judge whose provider is not "{writer.provider}".'
            )


def require_prices(project: Project, calls: Calls) -> None:
    for model in calls.definition.models.values():
        if not prices.is_priced(model, calls.versions.get(model.id), calls.when):
            raise UserError(
                f'{project.data / "models.toml"}: model "{model.id}": price: is not known. Add '
                "price = { input = 1, output = 5 }, in US dollars per million tokens (0 if free)."
            )


def current_versions(ledger: Ledger) -> dict[str, str]:
    return {row["model"]: row["version"] for row in ledger.rows("FROM current_versions")}


def open_batches(ledger: Ledger) -> list[OpenBatch]:
    unclosed = """FROM records WHERE kind = 'batch-intent'
        AND batch NOT IN (SELECT batch FROM records WHERE kind = 'batch-closed')"""
    fields = dict.fromkeys(("kind", "run", "time", "batch", "model"), "VARCHAR") | {"items": "JSON"}
    found = ledger.rows(f"""
        SELECT DISTINCT batch, to_json(intent) AS line,
            (SELECT min(remote) FROM records WHERE batch = intent.batch) AS remote
        FROM {ledger.scan(fields, among=unclosed)} AS intent
        WHERE kind = 'batch-intent' AND batch IN (SELECT batch {unclosed}) ORDER BY batch""")
    batches = []
    for row in found:
        intent = BatchIntent.model_validate_json(row["line"])
        filed = ledger.rows("SELECT call FROM records WHERE starts_with(call, ?)", intent.batch)
        items = dict(intent.items)
        for record in filed:
            items.pop(record["call"], None)
        batches.append(
            OpenBatch(
                intent.batch, intent.model, intent.time, len(intent.items), items, row["remote"]
            )
        )
    return batches


def awaited(definition: Definition, batches: list[OpenBatch]) -> list[OpenBatch]:
    """Nothing can collect the batch of a model that has left the roster, or its batch API."""
    models = {name for name, model in definition.models.items() if supports_batches(model)}
    return [batch for batch in batches if batch.model in models]


def rounds_begun(ledger: Ledger, batches: list[OpenBatch]) -> int:
    filed = ledger.value("SELECT coalesce(max(round), 1) FROM records WHERE NOT retracted")
    return int(max([filed, *(item.round for b in batches for item in b.items.values())]))


def owed_calls(
    project: Project,
    ledger: Ledger,
    calls: Calls,
    batches: list[OpenBatch],
    newest_rounds: Collection[int],
    unavailable: Collection[str] = (),
) -> list[Call]:
    """What can be sent now. Each draft among them brings its verdicts later."""
    definition = calls.definition
    _find_what_is_owed(ledger, calls, newest_rounds)
    models, scenes = definition.models, {scene.beat.id: scene for scene in definition.scenes}
    owed = [
        calls.draft(
            models[row["model"]],
            scenes[row["beat"]],
            row["round"],
            row["attempts"],
            row["truncations"],
        )
        for row in ledger.rows("FROM owed_drafts ORDER BY ALL")
    ]
    verdicts = [
        row
        for row in ledger.rows("FROM owed_verdicts ORDER BY ALL")
        if row["judge"] not in unavailable
    ]
    texts = passage_texts(project, ledger, {row["passage"] for row in verdicts})
    texts |= {c.key: c.text for scene in definition.scenes for c in scene.beat.controls}
    rows = verdicts + ledger.rows("SELECT *, NULL AS model FROM owed_controls ORDER BY ALL")
    masked = {
        name: calls.blinding.mask(texts[name])
        for name in texts.keys() & {r["passage"] for r in rows}
    }
    being_judged = {item.passage for batch in batches for item in batch.items.values()}
    redrafts = {}
    for row in rows:
        passage, scene, round_ = row["passage"], scenes[row["beat"]], row["round"]
        if passage in masked:
            tries = row["attempts"], row["truncations"]
            judge, text = models[row["judge"]], masked[passage]
            owed.append(calls.verdict(judge, scene, round_, passage, text, row["model"], *tries))
        elif row["redraftable"] and passage not in being_judged:
            # An adult passage whose text is gone.
            tries = row["draft_attempts"], row["draft_truncations"]
            redrafts[passage] = calls.draft(models[row["model"]], scene, round_, *tries)
    pending = {subject(batch.model, item) for batch in batches for item in batch.items.values()}
    return [
        call
        for call in [*owed, *redrafts.values()]
        if call.model.id not in unavailable and subject(call.model.id, call.item) not in pending
    ]


def _find_what_is_owed(ledger: Ledger, calls: Calls, newest_rounds: Collection[int]) -> None:
    definition = calls.definition
    ledger.put(
        "asking",
        {"model": "VARCHAR", "version": "VARCHAR"},
        ((name, calls.versions.get(name, "")) for name in definition.models),
    )
    one_of_each_kind = {scene.beat.adult: scene.beat for scene in definition.scenes}
    ledger.put(
        "panels",
        {"model": "VARCHAR", "adult": "BOOLEAN", "judge": "VARCHAR"},
        (
            (writer.id, adult, judge.id)
            for writer in definition.writers
            for adult, beat in one_of_each_kind.items()
            for judge in definition.panel(writer, beat)
        ),
    )
    ledger.put(
        "rounds",
        {"round": "INTEGER", "newest": "BOOLEAN"},
        ((number, number in newest_rounds) for number in range(1, max(newest_rounds) + 1)),
    )
    ledger.put("judging", {"judge": "VARCHAR"}, ([judge.id] for judge in definition.judges))
    ledger.script(__package__, "owed.sql")
