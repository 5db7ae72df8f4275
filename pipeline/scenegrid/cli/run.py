"""scenegrid run"""

import click

from scenegrid.cli import options
from scenegrid.errors import Exit
from scenegrid.project import Project

_SIGNAL_EXITS = 128


@click.command("run")
@options.grow
@click.option(
    "--budget", metavar="USD", type=options.Amount(), help="The most to spend in this run."
)
@options.batch
@click.option(
    "--deadline", metavar="MINUTES", type=options.Amount(), help="Stop cleanly after so long."
)
@click.pass_obj
def command(
    project: Project, grow: bool, budget: float | None, batch: bool, deadline: float | None
) -> None:
    """Have the models write and judge what the ledger lacks.

    It never spends past the monthly budget, and can be stopped and started again at any time.
    """
    from scenegrid.cli.running import print_summary, run_in_terminal
    from scenegrid.definition import load_definition
    from scenegrid.measure.run import Options

    definition = load_definition(project)
    summary, signal = run_in_terminal(project, definition, Options(grow, budget, batch, deadline))
    print_summary(project, definition, summary)
    if signal:
        raise SystemExit(_SIGNAL_EXITS + signal)
    if summary.problems:
        raise SystemExit(Exit.INCOMPLETE)
