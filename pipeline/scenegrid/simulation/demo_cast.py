"""The demo's models, by the part that each plays."""

import tomllib
from importlib.resources import files

from scenegrid.simulation.cast import Actor

_TABLES = tomllib.loads((files(__package__) / "demo_cast.toml").read_text(encoding="utf-8"))
_EVERYONE = _TABLES.pop("everyone")
_PARTS = {part: Actor(**_EVERYONE | fields) for part, fields in _TABLES.items()}

# These three come after the first run.
MOVED_ALIAS = _PARTS.pop("moved_alias")
VARIANT = _PARTS.pop("variant")
NEWCOMER = _PARTS.pop("newcomer")

CAST = list(_PARTS.values())
CARELESS_JUDGE = _PARTS["careless_judge"]
DECLINING_WRITER = _PARTS["declining_writer"]
HARSH_JUDGE = _PARTS["harsh_judge"]
RETIRED_WRITER = _PARTS["retired_writer"]
WEAK_IN_PERSIAN = _PARTS["weak_in_persian"]
