"""scenegrid diff"""

from pathlib import Path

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
    from contextlib import nullcontext

    from scenegrid.publishing.comparison import (
        at_revision,
        compare,
        or_no_change,
        require_append_only,
    )
    from scenegrid.publishing.report import as_text

    folder = Project(Path(base))
    with nullcontext(folder) if folder.data.is_dir() else at_revision(project, base) as earlier:
        click.echo(as_text(or_no_change(compare(earlier, project))))
        require_append_only(earlier, project)
