"""scenegrid export"""

from pathlib import Path

import click

from scenegrid.project import Project


@click.command("export")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--track", metavar="ID", help="This track alone, in place of the main track and the imports."
)
@click.pass_obj
def command(project: Project, file: Path, track: str | None) -> None:
    """Write the grid's observations to FILE.

    Its name ends in .csv, .parquet or .duckdb.
    """
    from scenegrid.errors import require_known
    from scenegrid.scoring.exports import export_observations
    from scenegrid.scoring.steps import scored_ledger

    ledger = scored_ledger(project)
    require_known("track", [track] if track else [], ledger.definition.tracks)
    count = export_observations(ledger, file, track)
    click.echo(f"Wrote {count:,} observations to {file}.", err=True)
