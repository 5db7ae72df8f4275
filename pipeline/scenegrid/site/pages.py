"""One language's pages, as the Markdown files that MkDocs builds.

Only the methodology is written in Markdown. The rest is HTML in a page's front matter, which the
theme prints as it is: text from models never meets a Markdown parser.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from typing import Any

import yaml
from jinja2 import Environment

from scenegrid.errors import UserError
from scenegrid.site.addresses import beat_page
from scenegrid.site.edition import Edition
from scenegrid.site.templates import environment, printable, template_mistakes
from scenegrid.site.translations import ENGLISH

METHODOLOGY = "methodology.html"
_MAIN_PAGES = ("index", "book", "beats", "judges", "methodology", "prompts", "changes", "data")
_MARKDOWN_SIGNS = re.compile(r"[\[\]*_`{}\\]")


@dataclass(frozen=True)
class Page:
    file: str
    template: str
    tab: str
    """The entry of the menu that it belongs under."""
    values: dict[str, object] = field(default_factory=dict)


def pages_of(edition: Edition) -> Iterator[Page]:
    for name in _MAIN_PAGES:
        yield Page(f"{name}.html", f"{name}.html", name)
    for table in edition.tables:
        for row in table.rows:
            if row.page:
                yield Page(row.page, "model.html", "index", {"table": table, "row": row})
    for beat in edition.snapshot.beats:
        yield Page(beat_page(beat.id, beat.source), "beat.html", "beats", {"beat": beat})


def write_pages(
    edition: Edition, pages: list[Page], folder: Path, compiled: Path, code: str
) -> None:
    jinja = environment(edition, code, compiled)
    jinja.globals["tabs"] = _MAIN_PAGES
    folder = folder / code
    folder.mkdir(parents=True)
    with template_mistakes(edition):
        for page in pages:
            markdown, values = "", page.values
            if page.file == METHODOLOGY:
                markdown, headings = _methodology(edition, jinja, code)
                values = {"headings": headings}
            source = f"---\n{_front_matter(jinja, page, values)}---\n{markdown}"
            (folder / page.file).with_suffix(".md").write_bytes(source.encode())
        # Built by itself, the methodology still needs its links to lead somewhere.
        for name in _MAIN_PAGES:
            (folder / f"{name}.md").touch()
        if edition.snapshot.changes:
            feed = jinja.get_template("feed.xml").render()
            (folder / "feed.xml").write_bytes(printable(feed).encode())


def _front_matter(jinja: Environment, page: Page, values: dict[str, object]) -> str:
    body: Any = jinja.get_template(page.template).make_module(values)
    frame: Any = jinja.get_template("parts/frame.html").module
    if not (hasattr(body, "title") and hasattr(body, "description")):
        raise UserError(f"site_src/templates/{page.template}: must set title and description.")
    parts = {
        "head": frame.head(page, body.title, body.description),
        "header": frame.header(page),
        "body": body,
        "footer": frame.footer(),
    }
    texts = {name: printable(part) for name, part in parts.items()}
    return yaml.dump(texts, Dumper=yaml.CSafeDumper, allow_unicode=True, width=2**30)


def _methodology(edition: Edition, jinja: Environment, code: str) -> tuple[str, dict[str, str]]:
    """The text and its headings: the English sections, in this language where it has them."""
    parts: Any = jinja.get_template("parts/methodology.html").module
    figures = {name: _inert(figure) for name, figure in parts.figures.items()}
    language, english = edition.languages[code], edition.languages[ENGLISH]
    blocks, headings = [], {}
    for place, (name, original) in enumerate(english.sections.items()):
        section = language.sections.get(name, original)
        headings[name] = Template(section.title).substitute(figures)
        # The page's template sets the first heading, with the date beneath it.
        if place:
            blocks.append(f"## {headings[name]} {{#{name}}}")
        if language.is_stale(name, english):
            blocks.append(_inert(parts.stale(name, translated=section is not original)))
        text = Template(section.text).substitute(figures)
        untranslated = code != ENGLISH and section is original
        blocks.append(
            f'<div lang="en" dir="ltr" markdown>\n{text}\n</div>' if untranslated else text
        )
    return "\n\n".join(blocks) + "\n", headings


def _inert(html: object) -> str:
    """HTML on one line, in which Markdown finds nothing to act on."""
    line = re.sub(r"\s*\n\s*", " ", printable(html)).strip()
    return _MARKDOWN_SIGNS.sub(lambda sign: f"&#{ord(sign[0])};", line)
