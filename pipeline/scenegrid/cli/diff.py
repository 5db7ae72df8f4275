"""scenegrid diff"""

import click

from scenegrid.project import Project


@click.command("diff")
@click.argument("base", default="HEAD")
@click.pass_obj
def command(project: Project, base: str) -> None:
    """Show what your edits do to the site and the bill. Nothing is sent.

    BASE is a git revision, by default HEAD, or the folder of another copy of the benchmark.
    It is an error to have altered or deleted any of its ledger lines.
    """
    from scenegrid.repository.diff import (
        compare,
        earlier_copy,
        or_no_change,
        require_append_only,
    )
    from scenegrid.repository.report import as_text

    with earlier_copy(project, base) as earlier:
        click.echo(as_text(or_no_change(compare(earlier, project))))
        require_append_only(earlier, project)
