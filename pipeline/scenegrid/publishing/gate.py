"""Publishing the site, unless that would replace a good one with a worse."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from scenegrid.definition import load_definition
from scenegrid.errors import UserError, WithheldError
from scenegrid.ledger.append import utc_now
from scenegrid.measure.estimate import estimate
from scenegrid.project import Project
from scenegrid.publishing.pages import TURN_ON, Pages
from scenegrid.publishing.report import Section
from scenegrid.scoring.assemble import take_snapshot
from scenegrid.site.build import build_site

Loss = Literal["none", "final", "any"]
"""When the grid may lose most of its observations. A final loss is one that no run can repair."""


def publish(project: Project, pages: Pages, allowed: Loss) -> Section:
    snapshot, address = take_snapshot(project), pages.address()
    count = snapshot.grid.observations
    with TemporaryDirectory(prefix="scenegrid-") as scratch:
        site = Path(scratch, "site")
        build_site(snapshot, project, site, site_url=snapshot.benchmark.site_url or address)
        if not pages.publish(site, lambda live: check_loss(project, live, count, allowed)):
            return Section("Not published", ["The site of a later commit is up already."])
    return Section("Published", [f"The grid holds {count:,} observations.", address or TURN_ON])


def check_loss(project: Project, live: int, new: int, allowed: Loss) -> None:
    if 2 * new >= live or allowed == "any" or (allowed == "final" and _nothing_is_owed(project)):
        return
    raise WithheldError(
        f"The grid would fall from {live:,} observations to {new:,}, so the last site stays up.\n"
        "A refresh publishes once half are back, or once nothing is left to measure. "
        "To publish now, start the Publish workflow by hand and allow the loss."
    )


def _nothing_is_owed(project: Project) -> bool:
    try:
        owed = estimate(project, load_definition(project), utc_now(), grow=False, batch=True)
    except UserError:
        # A roster that can't be run is a mistake to mend, and no reason to let the site go.
        return False
    return not (owed.calls or owed.open_batches)
