"""scenegrid check"""

import click

from scenegrid.project import Project


@click.command("check")
@click.pass_obj
def command(project: Project) -> None:
    """Validate the definition, every line of the ledger, and the translations."""
    from scenegrid.definition import load_definition
    from scenegrid.ledger.lines import read_records
    from scenegrid.ledger.read import ledger_files
    from scenegrid.site.translations import check_translations, stale_sections

    definition = load_definition(project)
    click.echo(
        f"Definition: {len(definition.scenes)} beats, {len(definition.benchmark.axes)} axes, "
        f"{len(definition.writers)} writers, {len(definition.judges)} judges."
    )
    files = ledger_files(project)
    records = sum(1 for path in files for _ in read_records(path))
    click.echo(f"Ledger: {records:,} records in {len(files):,} files.")
    check_translations(project)
    stale = stale_sections(project)
    click.echo(f"Translations: complete; sections behind the English: {len(stale)}.")
    for section in stale:
        click.echo(f"  {section}")
