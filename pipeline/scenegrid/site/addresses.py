"""Where pages live. Each language's pages share one folder, so a link is just a file name."""

import re
from functools import cache

from scenegrid.definition.fields import key_of


@cache
def slug(name: str, source: str | None) -> str:
    """Safe as a file name and an id. The hash keeps apart names that differ in case or script."""
    readable = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:48].strip("-")
    return f"{readable}-{key_of(name, source)[:8]}".lstrip("-")


def model_page(model: str, source: str | None) -> str:
    return f"model-{slug(model, source)}.html"


def beat_page(beat: str, source: str | None) -> str:
    return f"beat-{slug(beat, source)}.html"
