"""Each language's strings and methodology, checked against the English."""

import hashlib
import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

from babel.localedata import exists

from scenegrid.errors import UserError
from scenegrid.project import Project, bundled
from scenegrid.site.sources import read_text, read_toml, source_files

ENGLISH = "en"

# What a methodology page may ask of the configuration.
BLOCKS = ("formula", "craft_axes", "content_axes")
_NUMBERS = ("words", "beats", "baseline", "prior", "provisional_under", "example")
_FIGURES = {*BLOCKS, *_NUMBERS, "axes_heading", "judges"}
# These depend on the benchmark, and fall back to its own words.
_OPTIONAL = ("axes.", "presets.")

_HEADING = re.compile(r"^##?[ \t]+(.*?)[ \t]*(?:\{#([a-z0-9-]+)\})?[ \t]*$", re.MULTILINE)
_STAMP = re.compile(r"<!--\s*translated from:\s*(\w+)\s*-->")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)

Forms = dict[str, str]
"""A string, by plural category or exact count. Every string has the form "other"."""


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    translated_from: str | None

    @property
    def stamp(self) -> str:
        """Changes with the words, and not with comments or line breaks."""
        words = f"{self.title} {self.text}".split()
        return hashlib.sha256(" ".join(words).encode()).hexdigest()[:8]


@dataclass(frozen=True)
class Language:
    code: str
    strings: dict[str, Forms]
    sections: dict[str, Section]
    methodology: Path

    def is_stale(self, section: str, english: "Language") -> bool:
        ours = self.sections.get(section)
        return self.code != ENGLISH and (
            ours is None or ours.translated_from != english.sections[section].stamp
        )


@dataclass(frozen=True)
class StaleSection:
    language: str
    section: str
    path: Path
    stamp: str

    def __str__(self) -> str:
        return (
            f'{self.path}: section "{self.section}" is behind the English. Once it is up to date, '
            f"put <!-- translated from: {self.stamp} --> under its heading."
        )


def load_languages(project: Project) -> dict[str, Language]:
    """Every language that has a file in locales/, English first. Raises UserError at a mistake."""
    locales = {path.stem: path for path in source_files(project, "locales/*.toml").values()}
    pages = {path.stem: path for path in source_files(project, "methodology/*.md").values()}
    shipped = _read_strings(bundled("site_src") / "locales" / f"{ENGLISH}.toml")
    expected = _read_strings(locales[ENGLISH]) | shipped
    languages: dict[str, Language] = {}
    for code in sorted(locales | pages, key=lambda code: (code != ENGLISH, code)):
        if code not in pages or code not in locales:
            raise UserError(
                f"{(locales | pages)[code]}: a language needs both site_src/locales/{code}.toml "
                f"and site_src/methodology/{code}.md."
            )
        language = Language(
            code, _read_strings(locales[code]), _read_sections(pages[code]), pages[code]
        )
        languages[code] = language
        _check_code(code, locales[code])
        _check_strings(language, expected, locales[code])
        _check_sections(language, languages[ENGLISH])
    return languages


def stale_sections(project: Project) -> list[StaleSection]:
    """Translated sections that are absent, or were made from an earlier English text."""
    languages = load_languages(project)
    english = languages[ENGLISH]
    return [
        StaleSection(language.code, name, language.methodology, section.stamp)
        for language in languages.values()
        for name, section in english.sections.items()
        if language.is_stale(name, english)
    ]


def methodology_sections(project: Project) -> dict[str, str]:
    """The English text of each section, heading included, by id."""
    [path] = source_files(project, f"methodology/{ENGLISH}.md").values()
    return {name: f"{part.title}\n\n{part.text}" for name, part in _read_sections(path).items()}


def _read_strings(path: Path) -> dict[str, Forms]:
    def walk(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, Forms]]:
        for key, value in table.items():
            forms = value if isinstance(value, dict) else {"other": value}
            if not isinstance(forms.get("other", {}), dict):
                if not all(isinstance(form, str) and form.strip() for form in forms.values()):
                    raise UserError(f"{path}: {prefix}{key}: must be text, and not empty.")
                yield prefix + key, forms
            else:
                yield from walk(value, f"{prefix}{key}.")

    return dict(walk(read_toml(path), ""))


def _read_sections(path: Path) -> dict[str, Section]:
    before, *parts = _HEADING.split(read_text(path))
    if not parts or _COMMENT.sub("", before).strip():
        raise UserError(f"{path}: must begin with a heading, as in: # Methodology {{#opening}}")
    sections: dict[str, Section] = {}
    for title, name, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if name is None or name in sections:
            raise UserError(
                f'{path}: end the heading "{title}" with an id of its own, such as {{#my-section}}.'
            )
        stamp = _STAMP.search(text)
        sections[name] = Section(title, _COMMENT.sub("", text).strip(), stamp[1] if stamp else None)
    return sections


def _check_code(code: str, path: Path) -> None:
    if not exists(code.replace("-", "_")):
        raise UserError(f"{path}: name the file by its language's code, such as de or pt-BR.")


def _check_strings(language: Language, expected: dict[str, Forms], path: Path) -> None:
    for key, english in expected.items():
        if key not in language.strings:
            if key.startswith(_OPTIONAL):
                continue
            raise UserError(f'{path}: {key}: is missing. In English: "{english["other"]}"')
        allowed = set(Template(english["other"]).get_identifiers())
        for form, text in language.strings[key].items():
            # "One judge" and the Arabic dual have no need of the number.
            required = allowed if form == "other" else allowed - {"count"}
            _check_placeholders(f"{path}: {key}", text, required, allowed)


def _check_sections(language: Language, english: Language) -> None:
    for name, section in language.sections.items():
        required: set[str] = set()
        if name in english.sections and not language.is_stale(name, english):
            original = english.sections[name]
            required = set(Template(f"{original.title} {original.text}").get_identifiers())
        place = f'{language.methodology}: section "{name}"'
        _check_placeholders(place, f"{section.title} {section.text}", required, _FIGURES)


def _check_placeholders(place: str, text: str, required: Set[str], allowed: Set[str]) -> None:
    template = Template(text)
    if not template.is_valid():
        raise UserError(f"{place}: holds a lone $; write $$ for a dollar sign.")
    used = set(template.get_identifiers())
    if missing := sorted(required - used):
        raise UserError(f"{place}: must hold ${missing[0]}, as the English does.")
    if unknown := sorted(used - allowed):
        raise UserError(f"{place}: ${unknown[0]} means nothing here.")
