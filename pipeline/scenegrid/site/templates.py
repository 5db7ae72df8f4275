"""The Jinja environment: what templates may use. Everything that they print is escaped."""

import re
import shlex
import traceback
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from jinja2 import (
    Environment,
    FileSystemBytecodeCache,
    FileSystemLoader,
    StrictUndefined,
    TemplateError,
    pass_context,
)
from jinja2.debug import rewrite_traceback_stack

from scenegrid.definition.fields import key_of
from scenegrid.definition.prompts import stage
from scenegrid.errors import UserError
from scenegrid.scoring.snapshot import BeatPage, Draft
from scenegrid.site import addresses, book
from scenegrid.site.charts import Scale
from scenegrid.site.edition import Edition
from scenegrid.site.translations import ENGLISH
from scenegrid.site.wording import Wording, in_english, isolated, timestamp

_WORDING_FILTERS = (
    "number",
    "signed",
    "percent",
    "dollars",
    "date",
    "listing",
    "axis_name",
    "axis_rates",
)
# XML forbids these, and they would make a feed unreadable.
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
_TEX = {
    **{character: f"\\{character}" for character in "#$%&_"},
    **{"\\": r"\textbackslash{}", "{": r"\textbraceleft{}", "}": r"\textbraceright{}"},
    **{"~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
}


def environment(edition: Edition, code: str, compiled: Path | None = None) -> Environment:
    """Languages that name the same `compiled` folder share the work of compiling templates."""
    languages = edition.languages
    wordings = {name: Wording(language, languages[ENGLISH]) for name, language in languages.items()}
    words, snapshot = wordings[code], edition.snapshot
    jinja = Environment(
        loader=FileSystemLoader([path / "templates" for path in edition.folders], "utf-8-sig"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=FileSystemBytecodeCache(str(compiled)) if compiled else None,
    )
    jinja.globals.update(
        edition=edition,
        snapshot=snapshot,
        benchmark=snapshot.benchmark,
        grid=snapshot.grid,
        words=words,
        wordings=sorted(wordings.values(), key=lambda other: (other.code != ENGLISH, other.name)),
        t=words.t,
        span=words.span,
        slug=addresses.slug,
        beat_page=addresses.beat_page,
        blind_order=_blind_order,
        stage=stage,
        book=book,
        Scale=Scale,
    )
    jinja.filters.update(
        {name: _at_render_time(getattr(words, name)) for name in _WORDING_FILTERS},
        name=isolated,
        english=in_english,
        timestamp=timestamp,
        shell=shlex.quote,
        tex=lambda text: text.translate(str.maketrans(_TEX)),
        urn=lambda text: uuid.uuid5(uuid.NAMESPACE_URL, text).urn,
    )
    return jinja


def _at_render_time(wording: Callable[..., str]) -> Callable[..., str]:
    """Jinja would work out `70|number` while compiling, and so for one language only."""
    return pass_context(lambda _context, *values: wording(*values))


def _blind_order(beat: BeatPage) -> list[Draft]:
    """An order that differs from beat to beat, and so gives no writer away."""
    return sorted(beat.drafts, key=lambda draft: key_of(beat.id, draft.model))


def printable(text: object) -> str:
    return _CONTROL_CHARACTERS.sub("\ufffd", str(text))


@contextmanager
def template_mistakes(edition: Edition) -> Iterator[None]:
    """Turns a mistake in a template into a message that names its file and line."""
    try:
        yield
    except (TemplateError, KeyError, UnicodeDecodeError) as error:
        templates = {path.resolve() for path in edition.files.values()}
        frames = traceback.extract_tb(rewrite_traceback_stack().__traceback__)
        places = [
            f"{frame.filename}: line {frame.lineno}"
            for frame in frames
            if Path(frame.filename).resolve() in templates
        ]
        place = places[-1] if places else "site_src/templates"
        problem = f"there is no string {error}" if isinstance(error, KeyError) else error
        raise UserError(f"{place}: {problem}") from error
