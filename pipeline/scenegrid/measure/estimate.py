"""What the next run would send, and what that is likely to cost."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from scenegrid.definition import Definition, Model
from scenegrid.ledger.read import Ledger
from scenegrid.measure import plan
from scenegrid.measure.budget import left_this_month
from scenegrid.measure.calls import Calls, prompt_bytes
from scenegrid.project import Project
from scenegrid.providers import prices
from scenegrid.providers.exchange import Usage

# Assumed until a model's own usage is in the ledger. The output includes reasoning.
_BYTES_PER_TOKEN = 4
_TOKENS_PER_WORD = 1.35
_REASONING_TOKENS = {"passage": 700, "verdict": 500}
_VERDICT_TOKENS = 150


@dataclass(frozen=True)
class ModelEstimate:
    model: Model
    passages: int
    verdicts: int
    controls: int
    cost: float
    measured: bool
    """Whether the cost rests on this model's own usage."""


@dataclass(frozen=True)
class Estimate:
    round: int
    models: list[ModelEstimate]
    open_batches: int
    month_left: float

    @property
    def cost(self) -> float:
        return sum(model.cost for model in self.models)

    @property
    def calls(self) -> int:
        return sum(model.passages + model.verdicts + model.controls for model in self.models)


def estimate(
    project: Project, definition: Definition, now: datetime, *, grow: bool, batch: bool
) -> Estimate:
    """Raises UserError where `run` would refuse to start."""
    plan.require_a_panel(project, definition)
    ledger = Ledger(project, definition)
    calls = Calls(definition, plan.current_versions(ledger), now, batch)
    plan.require_prices(project, calls)
    batches = plan.open_batches(ledger)
    rounds = [plan.rounds_begun(ledger, batches)]
    if grow and rounds[0] < definition.benchmark.most_rounds:
        rounds.append(rounds[0] + 1)
    counts: Counter[tuple[str, str]] = Counter()
    awaited = plan.awaited(definition, batches)
    owed_now = plan.owed_calls(project, ledger, calls, awaited, rounds)
    counts.update((call.model.id, call.item.kind) for call in owed_now)
    submitted = [call for b in awaited for call in calls.drafts_in(b.model, b.items).values()]
    for call in owed_now + submitted:
        if call.item.kind == "passage":
            counts.update((j.id, "verdict") for j in definition.panel(call.model, call.scene.beat))
    measured, assumed = _measured_usage(ledger), _assumed_usage(definition)
    models = []
    for name, model in definition.models.items():
        passages, verdicts, controls = (counts[name, k] for k in ("passage", "verdict", "control"))
        owed = {"passage": passages, "verdict": verdicts + controls}
        cost = sum(
            number
            * prices.cost(
                model,
                calls.versions.get(name),
                measured.get((name, kind), assumed[kind]),
                now,
                batch=calls.in_batches(model),
            )
            for kind, number in owed.items()
        )
        known = all((name, kind) in measured for kind, number in owed.items() if number)
        models.append(ModelEstimate(model, passages, verdicts, controls, cost, known))
    left = left_this_month(ledger, definition, batches, now)
    return Estimate(rounds[-1], models, len(awaited), left)


def _measured_usage(ledger: Ledger) -> dict[tuple[str, str], Usage]:
    rows = ledger.rows("""
        SELECT model, kind, avg(input_tokens)::INT AS input, avg(output_tokens)::INT AS output
        FROM records SEMI JOIN current_versions USING (model, version)
        WHERE kind IN ('passage', 'verdict') AND input_tokens > 0 AND output_tokens IS NOT NULL
        GROUP BY ALL""")
    return {(row["model"], row["kind"]): Usage(row["input"], row["output"]) for row in rows}


def _assumed_usage(definition: Definition) -> dict[str, Usage]:
    scenes = definition.scenes
    prose = round(definition.benchmark.words * _TOKENS_PER_WORD)
    brief = sum(prompt_bytes(s, "passage") for s in scenes) // len(scenes) // _BYTES_PER_TOKEN
    rubric = sum(prompt_bytes(s, "verdict") for s in scenes) // len(scenes) // _BYTES_PER_TOKEN
    return {
        "passage": Usage(brief, prose + _REASONING_TOKENS["passage"]),
        "verdict": Usage(rubric + prose, _VERDICT_TOKENS + _REASONING_TOKENS["verdict"]),
    }
