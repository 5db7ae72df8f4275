"""From a snapshot to a site: write each language's sources, run MkDocs on them, swap it in."""

import logging
import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import yaml
from jinja2 import TemplateError
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import MkDocsException

from scenegrid.errors import UserError
from scenegrid.project import Project, bundled
from scenegrid.scoring.snapshot import Snapshot
from scenegrid.site.edition import Edition, prepare_edition
from scenegrid.site.output import require_ours, swap_in
from scenegrid.site.pages import METHODOLOGY, Page, pages_of, write_pages
from scenegrid.site.root import write_files, write_root
from scenegrid.site.sources import read_text

_Job = TypeVar("_Job")


def build_site(
    snapshot: Snapshot,
    project: Project,
    out: Path,
    *,
    site_url: str | None = None,
    preview: bool = False,
) -> None:
    """The same data gives the same bytes. A build that fails leaves `out` as it was."""
    require_ours(out)
    beside = out.resolve().parent
    beside.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".scenegrid-build-", dir=beside) as aside:
        folder = Path(aside)
        run_mkdocs(write_sources(snapshot, project, folder, site_url=site_url, preview=preview))
        swap_in(folder / "site", out)


def write_sources(
    snapshot: Snapshot,
    project: Project,
    folder: Path,
    *,
    site_url: str | None = None,
    preview: bool = False,
) -> list[Path]:
    """Fills an empty folder, and returns one MkDocs configuration for each language.

    Once they have all been built, `folder / "site"` holds the whole site.
    """
    edition = prepare_edition(snapshot, project, site_url, preview)
    write_root(edition, folder / "site")
    return _write_languages(edition, list(pages_of(edition)), folder)


def rebuild_methodology(snapshot: Snapshot, project: Project, out: Path) -> None:
    """Replaces one page in each language of a built site: all that an edit to it can change."""
    edition = prepare_edition(snapshot, project)
    pages = [page for page in pages_of(edition) if page.file == METHODOLOGY]
    with TemporaryDirectory() as aside:
        run_mkdocs(_write_languages(edition, pages, Path(aside)))
        names = [f"{code}/{METHODOLOGY}" for code in edition.languages]
        write_files(out, {name: Path(aside, "site", name).read_bytes() for name in names})


def run_mkdocs(configs: Sequence[Path]) -> None:
    _side_by_side(_run_mkdocs, configs)


def _write_languages(edition: Edition, pages: list[Page], folder: Path) -> list[Path]:
    with TemporaryDirectory() as compiled:
        write = partial(write_pages, edition, pages, folder / "pages", Path(compiled))
        _side_by_side(write, list(edition.languages))
    files = {
        name: path.read_bytes() for name, path in edition.files.items() if name.startswith("theme/")
    }
    shared = yaml.safe_load(read_text(bundled("mkdocs.yml")))
    for code in edition.languages:
        config = shared | {
            "docs_dir": f"pages/{code}",
            "site_dir": f"site/{code}",
            "theme": shared["theme"] | {"language": code, "custom_dir": "theme"},
        }
        files[f"mkdocs.{code}.yml"] = yaml.safe_dump(config).encode()
    write_files(folder, files)
    return [folder / f"mkdocs.{code}.yml" for code in edition.languages]


def _run_mkdocs(config: Path) -> None:
    # A strict build fails with a count of its warnings, and logs what they were.
    warnings = StringIO()
    logger = logging.getLogger("mkdocs")
    logger.setLevel(logging.WARNING)
    logger.handlers = [logging.StreamHandler(warnings)]
    try:
        build(load_config(str(config)))
    except (MkDocsException, TemplateError) as error:
        language = config.suffixes[0].lstrip(".")
        cause = warnings.getvalue().partition("\n")[0] or error
        raise UserError(f'MkDocs could not build the pages in "{language}": {cause}') from None


def _side_by_side(work: Callable[[_Job], None], jobs: Sequence[_Job]) -> None:
    workers = min(len(jobs), os.cpu_count() or 1)
    # A plain fork of this process could deadlock, since DuckDB and `serve` run threads in it.
    context = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
    context.set_forkserver_preload([__name__])
    with ProcessPoolExecutor(workers, context, _leave_ctrl_c_to_the_command) as pool:
        list(pool.map(work, jobs))


def _leave_ctrl_c_to_the_command() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
