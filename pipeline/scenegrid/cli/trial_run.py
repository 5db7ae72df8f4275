"""A trial's calls, as the terminal sees them: the probes, any bridge, and then its round."""

import os

import click

from scenegrid.cli.running import exit_as, print_summary, run_in_terminal
from scenegrid.cli.tables import counted, dollars
from scenegrid.definition import Definition
from scenegrid.ledger.append import utc_now
from scenegrid.ledger.events import Event, begin
from scenegrid.ledger.read import Ledger
from scenegrid.measure.summary import Summary
from scenegrid.planning.estimate import estimate
from scenegrid.planning.owed import Options
from scenegrid.planning.selection import Selection
from scenegrid.scoring.steps import scored
from scenegrid.trial import panel
from scenegrid.trial.folder import Trials


class TrialRun:
    def __init__(
        self, trials: Trials, definition: Definition, name: str, track: str, budget: float
    ) -> None:
        judges = panel.reachable_judges(trials, definition, definition.models[name], os.environ)
        self._project, self._definition = trials.project, panel.seated(definition, judges)
        self._name, self._track, self._budget = name, track, budget
        self._round = Selection([name], tracks=[track], rounds=1)
        self._last: Summary | None = None

    def finish_the_round(self) -> Ledger:
        """Returns the ledger as that leaves it."""
        with begin(self._project, self._definition, "run") as event:
            ledger = scored(event.peek())
            owed = self._state_the_cost(ledger, self._round, f"One round of {self._name}")
            probes = self._run(event, self._round, only_probes=True)
        if probes.problems:
            print_summary(self._definition, probes, err=True)
            self.exit_if_incomplete()
        if probes.new_versions:
            for note in (note for note in probes.notes if note.startswith(f"{self._name} has")):
                click.echo(note, err=True)
            ledger = scored(Ledger(self._project, self._definition))
        judges, to_bridge = panel.choose_panel(ledger, self._track)
        if left_out := [judge.id for judge in self._definition.judges if judge not in judges]:
            reason = "their present versions don't count in this benchmark"
            click.echo(f"Not asking {', '.join(left_out)}: {reason}.", err=True)
        self._definition = panel.seated(self._definition, judges)
        if not (owed or probes.new_versions or to_bridge):
            return ledger
        self._measure(self._definition, self._round)
        if to_bridge and self._last and not self._last.problems:
            bridging, selection = panel.bridge(self._definition, self._track, to_bridge)
            what = f"{judges[0].id} has not rated this benchmark in its present version. A bridge"
            self._state_the_cost(Ledger(self._project, bridging), selection, what)
            self._measure(bridging, selection)
        return scored(Ledger(self._project, self._definition))

    def exit_if_incomplete(self) -> None:
        if self._last:
            exit_as(self._last, stopped_by=None)

    def _state_the_cost(self, ledger: Ledger, selection: Selection, what: str) -> bool:
        owed = estimate(ledger, Options(selection, allowance=panel.ALLOWANCE), utc_now())
        if owed.calls:
            judges = ", ".join(judge.id for judge in ledger.definition.judges)
            more = f" It stops at ${self._budget:,.2f}; see --budget." * (owed.cost > self._budget)
            click.echo(
                f"{what}, judged by {judges}, takes {counted(len(owed.calls), 'call')}, "
                f"likely to cost {dollars(owed.cost)}.{more}",
                err=True,
            )
        return bool(owed.calls)

    def _measure(self, definition: Definition, selection: Selection) -> None:
        with begin(self._project, definition, "run") as event:
            print_summary(definition, self._run(event, selection), err=True)

    def _run(self, event: Event, selection: Selection, only_probes: bool = False) -> Summary:
        options = Options(
            selection, budget=self._budget, allowance=panel.ALLOWANCE, only_probes=only_probes
        )
        self._last, signal = run_in_terminal(event, options)
        self._budget = max(self._budget - self._last.cost, 0)
        if signal:
            print_summary(event.definition, self._last, err=True)
            exit_as(self._last, signal)
        return self._last
