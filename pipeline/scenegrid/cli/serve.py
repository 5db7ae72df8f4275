"""scenegrid serve"""

import click

from scenegrid.project import Project


@click.command("serve")
@click.option(
    "--port",
    metavar="N",
    type=click.IntRange(1, 65535),
    default=8000,
    show_default=True,
    help="The port to listen on, for this machine only.",
)
@click.pass_obj
def command(project: Project, port: int) -> None:
    """Show the site in a browser, and reload it on every edit."""
    from scenegrid.site.serve import serve_site

    serve_site(project, port)
