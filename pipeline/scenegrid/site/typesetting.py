"""A passage as HTML. Emphasis, headings and scene breaks are typeset, and all else stays text."""

from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

# Only the rules named are on: no HTML, links or images, and no lists, since dialogue may start
# with a dash.
_MARKDOWN = MarkdownIt("zero", {"breaks": True}).enable(
    ["emphasis", "escape", "heading", "hr", "newline"]
)


def _as_paragraph(_renderer: Any, tokens: Any, place: int, *_: Any) -> str:
    """A passage's own title is no part of the page's outline."""
    return '<p class="title">' if tokens[place].nesting > 0 else "</p>\n"


_MARKDOWN.add_render_rule("heading_open", _as_paragraph)
_MARKDOWN.add_render_rule("heading_close", _as_paragraph)


def typeset(passage: str) -> Markup:
    return Markup(_MARKDOWN.render(passage))
