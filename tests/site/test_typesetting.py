import pytest

from scenegrid.site.typesetting import typeset


def test_emphasis_headings_and_scene_breaks_are_typeset():
    assert typeset("# One\n\n*She* **ran**.\nHe didn't.\n\n* * *\n\nLater.\n---").split("\n") == [
        '<p class="title">One</p>',
        "<p><em>She</em> <strong>ran</strong>.<br>",
        "He didn't.</p>",
        "<hr>",
        "<p>Later.</p>",
        "<hr>",
        "",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x onerror=alert(1)>",
        "<https://example.org>",
        "[a](javascript:b) ![c](d.png)",
        "[a]: https://example.org",
        "- Oui, dit-elle.",
        "1999. The year it rained.",
        "&amp; `so`",
    ],
)
def test_everything_else_stays_text(text):
    html = typeset(f"    {text}")
    assert (html.count("<"), html.striptags()) == (2, text)
