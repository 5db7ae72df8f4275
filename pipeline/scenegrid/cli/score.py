"""scenegrid score"""

import click

from scenegrid.project import Project


@click.command("score")
@click.option("--json", "as_json", is_flag=True, help="Print grid.json.")
@click.pass_obj
def command(project: Project, as_json: bool) -> None:
    """Show the grid."""
    from scenegrid.scoring.assemble import score_grid

    grid = score_grid(project)
    if as_json:
        click.echo(grid.to_json().encode(), nl=False)
    else:
        from scenegrid.cli.grid_table import print_grid

        print_grid(grid)
