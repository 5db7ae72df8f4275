"""Four weekly runs of the real pipeline against an invented cast."""

import re
import shutil
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from scenegrid.definition import load_definition
from scenegrid.errors import UserError
from scenegrid.ledger.events import begin
from scenegrid.ledger.read import ledger_files
from scenegrid.measure.runner import Surroundings, measure
from scenegrid.planning.owed import Options
from scenegrid.planning.selection import Selection
from scenegrid.project import Project, bundled
from scenegrid.scoring.history import record_history
from scenegrid.simulation.cast import Actor, roster_toml
from scenegrid.simulation.clock import run_in_virtual_time
from scenegrid.simulation.demo_cast import CAST, MOVED_ALIAS, NEWCOMER
from scenegrid.simulation.models import InventedModels
from scenegrid.simulation.server import transport_to

_FIRST_RUN = datetime(2026, 11, 23, 6, tzinfo=UTC)
# No name under .invalid resolves, so a real `run` in the demo's project reaches nobody.
_BASE_URL = "https://simulated.invalid"
_SHIPPED = bundled("data")


def simulate(project: Project, source: Path = _SHIPPED) -> None:
    """Fill an empty project, taking benchmark.toml and the beats from `source`."""
    _copy_definition(source, project)
    _write_roster(project, CAST)
    world = InventedModels(load_definition(project), deepcopy(CAST))
    world.beat_noise = 2
    _run(project, world, 0, Options())

    # The alias catches up before the next round opens, so that each of its drafts is a new one.
    world.actors[MOVED_ALIAS.id] = replace(MOVED_ALIAS)
    _run(project, world, 1, Options())

    world.round = 2
    _run(project, world, 2, Options(grow=True))

    world.actors[NEWCOMER.id] = replace(NEWCOMER)
    _write_roster(project, [*CAST, NEWCOMER])
    first = [scene.name for scene in load_definition(project).scenes if not scene.beat.adult][:1]
    _run(project, world, 3, Options(Selection([NEWCOMER.id], first, rounds=1)))


def require_room(kept: Project) -> None:
    """An earlier demo's data may be replaced, unless something else has joined its ledger."""
    names = [path.name for path in ledger_files(kept)]
    if kept.data.exists() and not (names and all("-demo-" in name for name in names)):
        raise UserError(f"{kept.data} holds data that is not the demo's. Choose another --out.")


def keep(project: Project, kept: Project) -> None:
    require_room(kept)
    shutil.rmtree(kept.data, ignore_errors=True)
    shutil.copytree(project.data, kept.data, ignore=shutil.ignore_patterns("private", ".lock"))


def _copy_definition(source: Path, project: Project) -> None:
    shutil.copytree(source / "beats", project.data / "beats", copy_function=shutil.copyfile)
    settings = (source / "benchmark.toml").read_text(encoding="utf-8-sig")
    settings = re.sub(r"(?m)^\s*simulated\s*=.*\n", "", settings)
    (project.data / "benchmark.toml").write_text(f"simulated = true\n\n{settings}", "utf-8")


def _write_roster(project: Project, actors: list[Actor]) -> None:
    heading = "# Simulated: these models and their makers are invented.\n\n"
    (project.data / "models.toml").write_text(heading + roster_toml(actors, _BASE_URL), "utf-8")


def _run(project: Project, world: InventedModels, week: int, options: Options) -> None:
    async def run(now: Callable[[], datetime]) -> None:
        surroundings = Surroundings({}, transport_to(world))
        name = f"{now():%Y%m%dT%H%M%SZ}-demo"
        with begin(project, load_definition(project), "run", now, name) as event:
            await measure(event, options, surroundings)
            record_history(event)

    run_in_virtual_time(run, _FIRST_RUN + timedelta(weeks=week))
