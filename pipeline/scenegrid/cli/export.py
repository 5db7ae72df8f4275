"""scenegrid export"""

from pathlib import Path

import click

from scenegrid.project import Project


@click.command("export")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.pass_obj
def command(project: Project, file: Path) -> None:
    """Write the grid's observations to FILE.

    Its name ends in .csv, .parquet or .duckdb.
    """
    from scenegrid.definition import load_definition
    from scenegrid.scoring.exports import export_observations
    from scenegrid.scoring.tally import Tally

    tally = Tally(project, load_definition(project))
    export_observations(tally, file)
    count = tally.value("SELECT count(*) FROM counted")
    click.echo(f"Wrote {count:,} observations to {file}.", err=True)
