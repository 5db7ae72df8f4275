"""scenegrid plan"""

import click

from scenegrid.cli import options
from scenegrid.project import Project


@click.command("plan")
@options.grow
@options.batch
@click.pass_obj
def command(project: Project, grow: bool, batch: bool) -> None:
    """Show the calls that `run` would make, and their likely cost. Nothing is sent."""
    from scenegrid.cli.tables import dollars, print_table
    from scenegrid.definition import load_definition
    from scenegrid.ledger.append import utc_now
    from scenegrid.measure.estimate import estimate

    owed = estimate(project, load_definition(project), utc_now(), grow=grow, batch=batch)
    models = [row for row in owed.models if row.passages or row.verdicts or row.controls]
    if models:
        print_table(
            ["model", "usage", "passages", "verdicts", "controls", "likely cost"],
            (
                [
                    row.model.id,
                    "measured" if row.measured else "assumed",
                    *(f"{count:,}" for count in (row.passages, row.verdicts, row.controls)),
                    dollars(row.cost),
                ]
                for row in models
            ),
            text_columns=2,
        )
        click.echo(
            f"\n{owed.calls:,} calls are owed up to round {owed.round}, "
            f"likely to cost {dollars(owed.cost)}."
        )
    else:
        click.echo(f"Nothing is owed up to round {owed.round}, so `run` would send only probes.")
    if owed.open_batches:
        click.echo(f"Open batches, which `run` would collect: {owed.open_batches}.")
    left = max(owed.month_left, 0)
    short = "\nA run stops there, and a later one carries on." if owed.cost > left else ""
    click.echo(f"{dollars(left)} is left of this month's budget.{short}")
