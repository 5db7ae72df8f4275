"""The site on this machine, built again whenever what it is made from changes."""

import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from mkdocs.livereload import LiveReloadServer

from scenegrid.errors import UserError
from scenegrid.project import Project
from scenegrid.scoring.assemble import take_snapshot
from scenegrid.site.build import build_site, rebuild_methodology
from scenegrid.site.sources import source_files, source_folders

_POLL_SECONDS = 0.2

_Fingerprint = dict[Path, tuple[int, int]]


def serve_site(project: Project, port: int) -> None:
    """Serves on loopback until interrupted."""
    with TemporaryDirectory(prefix="scenegrid-") as folder:
        site = LiveSite(project, Path(folder, "site"))
        server = _Server(
            site.refresh_or_explain, "127.0.0.1", port, str(site.out), "/", _POLL_SECONDS
        )
        for watched in (project.data, *source_folders(project)):
            server.watch(str(watched))
        server.error_handler = site.error_page
        try:
            with suppress(KeyboardInterrupt):
                server.serve()  # type: ignore[no-untyped-call]
        except OSError as error:
            raise UserError(f"Port {port}: {error.strerror}. Choose another with --port.") from None
        finally:
            server.shutdown()


class _Server(LiveReloadServer):
    def server_activate(self) -> None:
        """The address is given only once the port is ours."""
        super().server_activate()
        print(f"Serving {self.url} until you press Ctrl-C.", file=sys.stderr, flush=True)


class LiveSite:
    """A built site that does only the work that an edit calls for."""

    def __init__(self, project: Project, out: Path) -> None:
        self.project = project
        self.out = out
        self._seen = self._fingerprint()
        self._snapshot = take_snapshot(project)
        build_site(self._snapshot, project, out)

    def refresh(self) -> None:
        now = self._fingerprint()
        changed = {path for path, _ in now.items() ^ self._seen.items()}
        if any(path.is_relative_to(self.project.data) for path in changed):
            self._snapshot = take_snapshot(self.project)
        if all(path.match("site_src/methodology/*.md") for path in changed):
            rebuild_methodology(self._snapshot, self.project, self.out)
        else:
            build_site(self._snapshot, self.project, self.out)
        self._seen = now

    def refresh_or_explain(self) -> None:
        """An error that reached the server would hold up every request until it was mended."""
        try:
            self.refresh()
        except (UserError, OSError) as error:
            print(
                f"Error: {error}\nStill serving the last good build.", file=sys.stderr, flush=True
            )

    def error_page(self, status: int) -> bytes | None:
        """It is served at any depth, so its links need the root as their base."""
        page = (self.out / "404.html").read_bytes().replace(b"<head>", b'<head><base href="/">', 1)
        return page if status == 404 else None

    def _fingerprint(self) -> _Fingerprint:
        data = (self.project.data.rglob(pattern) for pattern in ("*.toml", "*.jsonl"))
        paths = [*source_files(self.project).values(), *(path for each in data for path in each)]
        return {path: (stat.st_mtime_ns, stat.st_size) for path in paths if (stat := path.stat())}
