"""scenegrid score"""

import click

from scenegrid.project import Project


@click.command("score")
@click.option("--json", "as_json", is_flag=True, help="Print grid.json.")
@click.pass_obj
def command(project: Project, as_json: bool) -> None:
    """Show the grid."""
    from scenegrid.scoring.assemble import grid_of
    from scenegrid.scoring.steps import scored_ledger

    grid = grid_of(scored_ledger(project))
    if as_json:
        click.echo(grid.to_json().encode(), nl=False)
    else:
        from scenegrid.cli.grid_table import print_grid

        print_grid(grid)
