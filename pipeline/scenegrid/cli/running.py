"""A run as the terminal sees it: signals, a progress bar and the closing summary."""

import asyncio
import gc
import signal
from collections import Counter

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from scenegrid.cli.tables import SIMULATED, dollars, print_table
from scenegrid.definition import Definition
from scenegrid.ledger.read import Ledger
from scenegrid.measure.run import Options, Surroundings, measure
from scenegrid.measure.summary import Summary
from scenegrid.project import Project

_KINDS = {"passage": "passages", "verdict": "verdicts", "control": "controls", "probe": "probes"}
_ENDINGS = {
    "finished": "The run ended in round {round}.",
    "budget": "The run reached its budget in round {round}. The next run carries on.",
    "deadline": "The run reached its deadline in round {round}. The next run carries on.",
    "interrupted": "The run was stopped in round {round}. The next run carries on.",
}


def run_in_terminal(
    project: Project, definition: Definition, options: Options
) -> tuple[Summary, int | None]:
    """The summary, and the signal that stopped the run, if one did."""
    console = Console(stderr=True)
    columns = "Calls", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("", total=0)
    received: list[int] = []

    def progress(done: int, expected: int) -> None:
        bar.update(task, advance=done, total=(bar.tasks[0].total or 0) + expected)

    async def run() -> Summary:
        loop, interrupt = asyncio.get_running_loop(), asyncio.Event()

        def stop(number: int, _frame: object) -> None:
            received.append(number)
            loop.call_soon_threadsafe(interrupt.set)

        before = {n: signal.signal(n, stop) for n in (signal.SIGINT, signal.SIGTERM)}
        try:
            surroundings = Surroundings(interrupt=interrupt, progress=progress)
            return await measure(project, definition, options, surroundings)
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    # Collecting garbage after every 700 new objects, the default, slows a fast run by 7%.
    gc.set_threshold(20_000)
    with bar:
        return asyncio.run(run()), next(iter(received), None)


def print_summary(project: Project, definition: Definition, summary: Summary) -> None:
    if definition.benchmark.simulated:
        click.echo(SIMULATED)
    models = [name for name in definition.models if any(name == key[0] for key in summary.outcomes)]
    if models:
        print_table(
            ["model", "outcomes", "cost"],
            ([name, _outcomes(summary, [name]), dollars(summary.costs[name])] for name in models),
            text_columns=2,
        )
        click.echo(f"\nIn all: {'; '.join(_outcomes(summary, models).splitlines())}.")
    ending = _ENDINGS[summary.ending].format(round=summary.round) if models else "Nothing was sent."
    left = dollars(max(summary.month_left, 0))
    click.echo(f"{ending}\nIt cost {dollars(summary.cost)}, and {left} is left this month.")
    if summary.needed:
        click.echo(f"The next call needs {dollars(summary.needed)} free, to cover its worst case.")
    if summary.open_batches:
        click.echo(f"Batches left for a later run to collect: {summary.open_batches}.")
    for line in summary.notes:
        click.echo(line)
    if summary.ending != "interrupted" and any(
        key[1:] == ("control", "valid") for key in summary.outcomes
    ):
        from scenegrid.scoring.controls import warnings

        for line in warnings(Ledger(project, definition)):
            click.echo(f"Flag: {line}")
    for line in summary.problems:
        click.echo(f"Error: {line}", err=True)


def _outcomes(summary: Summary, models: list[str]) -> str:
    """A line for each kind of call."""
    counts = {kind: Counter[str]() for kind in (*_KINDS, "loss")}
    for (model, kind, outcome), count in summary.outcomes.items():
        if model in models:
            counts[kind][outcome] += count
    return "\n".join(
        f"{_KINDS.get(kind, 'replies')} "
        + ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
        for kind, outcomes in counts.items()
        if outcomes
    )
