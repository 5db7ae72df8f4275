"""Where things are: in a benchmark's folder, and among the files shipped with the package."""

from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled(name: str) -> Path:
    """A shipped file or folder, named by its path in the repository."""
    # An editable install has no _bundled folder, and reads the checkout.
    root = _PACKAGE / "_bundled"
    return (root if root.is_dir() else _PACKAGE.parents[1]) / name


@dataclass(frozen=True)
class Project:
    root: Path

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def ledger(self) -> Path:
        return self.data / "ledger"

    @property
    def private(self) -> Path:
        return self.data / "private"
