"""Publishing the site, unless that would replace a good one with a worse."""

from pathlib import Path
from tempfile import TemporaryDirectory

from scenegrid.errors import WithheldError
from scenegrid.project import Project
from scenegrid.publishing.github import repository_address
from scenegrid.publishing.pages import TURN_ON, Pages
from scenegrid.publishing.report import Section
from scenegrid.scoring.assemble import take_snapshot
from scenegrid.site.build import build_site


def publish(project: Project, pages: Pages, allow_loss: bool) -> Section:
    snapshot, address = take_snapshot(project), pages.address()
    count = snapshot.grid.observations
    with TemporaryDirectory(prefix="scenegrid-") as scratch:
        site = Path(scratch, "site")
        build_site(snapshot, project, site, hosted_at=address, repository=repository_address())
        if not pages.publish(site, lambda live: check_loss(live, count, allow_loss)):
            return Section("Not published", ["The site of a later commit is up already."])
    return Section("Published", [f"The grid holds {count:,} observations.", address or TURN_ON])


def check_loss(live: int, new: int, allow_loss: bool) -> None:
    if 2 * new < live and not allow_loss:
        raise WithheldError(
            f"The grid would fall from {live:,} observations to {new:,}, so the last site stays up "
            "until half are back.\nTo publish now, run the Publish workflow and allow the loss."
        )
