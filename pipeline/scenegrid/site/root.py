"""What the languages share: the front door, the sitemap, the assets and the downloads."""

import json
from pathlib import Path

from scenegrid.scoring.grid import Grid
from scenegrid.site.edition import Edition
from scenegrid.site.pages import pages_of
from scenegrid.site.templates import environment, printable, template_mistakes
from scenegrid.site.translations import ENGLISH


def write_root(edition: Edition, site: Path) -> None:
    snapshot = edition.snapshot
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Grid.model_json_schema()}
    if snapshot.grid.simulated:
        schema["$comment"] = "The data published beside this schema is simulated."
    files = {
        ".nojekyll": b"",
        "data/grid.json": edition.grid_json,
        "data/grid.schema.json": json.dumps(schema, indent=1).encode() + b"\n",
        "data/grid.csv": snapshot.grid_csv,
        "data/observations.parquet": snapshot.observations_parquet,
    }
    for name, path in edition.files.items():
        if name.startswith("assets/"):
            files[name] = path.read_bytes()

    rendered = {"index.html": "root.html", "404.html": "404.html"}
    if snapshot.grid.recalibrated:
        rendered["data/citation.bib"] = "citation.bib"
    # A sitemap's addresses must be absolute, and a preview is not to be found.
    if edition.url and not edition.preview:
        rendered["sitemap.xml"] = "sitemap.xml"
    jinja = environment(edition, ENGLISH)
    with template_mistakes(edition):
        for name, template in rendered.items():
            text = jinja.get_template(template).render(pages=pages_of(edition))
            files[name] = f"{printable(text).strip()}\n".encode()
    write_files(site, files)


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
