"""The demo's site in Chromium. Any console error, or request to another host, fails a test."""

import json
import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from bench import require
from scenegrid.site.addresses import beat_page, model_page, slug

BEAT = beat_page("release-to-service", None)
KINDS = [
    *(f"{name}.html" for name in ("index", "book", "beats", "judges", "methodology")),
    *(f"{name}.html" for name in ("prompts", "changes", "data")),
    model_page("marginalia-latest", None),
    BEAT,
]


@pytest.fixture(scope="module")
def grid(demo_site):
    return json.loads((demo_site / "data/grid.json").read_bytes())


def names_by(grid, axis, key):
    names = {writer["model"]: writer["name"] for writer in grid["writers"]}
    cells = sorted((cell for cell in grid["cells"] if cell["axis"] == axis), key=key)
    return [names[cell["model"]] for cell in cells]


def rows(page, table=".grid"):
    return page.locator(f"{table} tbody tr:visible th a").all_inner_texts()


def test_rows_start_by_rank_and_sort_by_the_figure_in_view(visit, grid):
    page = visit("en/index.html")

    def rank(cell):
        return cell["rank_best"] or 99, cell["rank_worst"] or 99, -cell["levelled"]

    assert rows(page) == names_by(grid, "literary", rank)
    page.get_by_role("button", name="Fidelity").click()
    by_score = names_by(grid, "fidelity", lambda cell: -cell["score"])
    assert rows(page) == by_score
    page.get_by_label("Levelled").check()
    assert rows(page) == names_by(grid, "fidelity", lambda cell: -cell["levelled"]) != by_score
    best = max(cell["levelled"] for cell in grid["cells"] if cell["axis"] == "fidelity")
    expect(page.locator(".grid td").nth(2).locator("b:visible")).to_have_text(f"{best:.1f}")

    page.get_by_role("button", name="Eroticism").dblclick()
    ascending = names_by(grid, "eroticism", lambda cell: cell["levelled"])
    assert rows(page) == [*ascending, "Flyleaf 1"]
    expect(page.locator("[aria-sort=ascending]")).to_have_text("Eroticism")

    page.get_by_label("Provider").select_option("vellacott")
    assert sorted(rows(page)) == ["Colophon 3", "Marginalia"]


@pytest.mark.parametrize(("code", "width"), [("en", 1440), ("ar", 360)])
def test_header_and_model_column_stay_in_view(visit, code, width):
    page = visit(f"{code}/index.html", width=width)
    page.set_viewport_size({"width": width, "height": 380})
    page.locator(".grid td").last.evaluate("cell => cell.scrollIntoView(false)")
    expect(page.locator(".grid td").first).not_to_be_in_viewport()
    expect(page.locator(".grid thead th").last).to_be_in_viewport(ratio=0.9)
    expect(page.locator(".grid tbody th").last).to_be_in_viewport(ratio=0.9)


def test_details_come_by_hover_or_keyboard(visit):
    page = visit("en/index.html")
    first, second = page.locator(".grid td").nth(0), page.locator(".grid td").nth(1)
    expect(first.locator(".tip")).to_be_hidden()
    first.hover()
    assert first.locator(".tip").evaluate("tip => tip.checkVisibility()")
    second.locator("summary").press("Enter")
    expect(second.locator(".tip")).to_contain_text("Rank")
    page.keyboard.press("Tab")
    expect(second.get_by_role("link")).to_be_focused()
    page.keyboard.press("Escape")
    expect(second.locator("summary")).to_be_focused()
    expect(second.get_by_role("link")).to_be_hidden()


@pytest.mark.parametrize("width", [360, 1440])
def test_without_javascript_a_passage_is_two_clicks_away(visit, width):
    page = visit("fa/index.html", width=width, script=False)
    expect(page.locator(".board form")).to_be_hidden()
    name = rows(page)[0]
    page.locator(".grid summary").first.click()
    page.locator(".tip a").first.click()
    expect(page.locator(".draft:target h3")).to_contain_text(name)
    expect(page.locator(".draft:target .prose")).to_be_in_viewport()
    page.locator("[name=blind]").check()
    expect(page.locator(".draft .named:visible")).to_have_count(0)


def test_without_javascript_my_book_gives_the_weights_and_the_figures(visit, grid):
    expect(visit("en/book.html").locator(".without-script")).to_be_hidden()
    page = visit("en/book.html", script=False)
    thriller = page.locator(".without-script .key > div", has_text="Thriller")
    expect(thriller.locator(".tag:visible")).to_contain_text(["Pacing 5", "Conflict 5"])
    shown = page.locator(".without-script td b:visible").all_inner_texts()
    assert sorted(shown) == sorted(f"{c['levelled']:.1f}" for c in grid["cells"] if c["sound"])


def test_the_picker_weighs_levelled_figures_and_its_address_is_shared(visit, grid, hosted):
    page = visit("en/book.html#literary=1&romance=2", hosted)
    page.get_by_label("Dialogue").fill("3")
    page.get_by_label("Fit", exact=True).check()

    names = {writer["name"]: writer["model"] for writer in grid["writers"]}
    cells = {(cell["model"], cell["axis"]): cell for cell in grid["cells"]}
    listed = rows(page, ".choices")
    assert listed == [n for n in names_by(grid, "romance", lambda c: -c["levelled"]) if n in listed]
    for name, row in zip(listed, page.locator(".choices tbody tr:visible").all(), strict=True):
        literary, dialogue = (cells[names[name], a]["levelled"] for a in ("literary", "dialogue"))
        expect(row.locator(".craft b")).to_have_text(f"{(literary + 3 * dialogue) / 4:.1f}")

    fits = [cells[names[name], "romance"] for name in listed]
    margins = [(cell["levelled_high"] - cell["levelled_low"]) / 2 for cell in fits]
    close = [
        fits[i - 1]["levelled"] - fits[i]["levelled"] < (margins[i - 1] + margins[i]) / 2
        for i in range(1, len(fits))
    ]
    marks = page.locator(".choices tbody tr:visible [data-close]").all()
    assert [mark.is_visible() for mark in marks] == [False, *close]
    assert len(set(close)) == 2
    expect(page.locator(".unproven li:visible")).to_contain_text(["Flyleaf 1"])

    shared = visit(page.url.removeprefix(hosted), hosted)
    assert rows(shared, ".choices") == listed
    shared.locator(".languages summary").click()
    shared.get_by_role("link", name="فارسی").click()
    expect(shared.locator("html")).to_have_attribute("lang", "fa")
    expect(shared.locator("[type=range][data-axis=dialogue]")).to_have_value("3")
    expect(shared.locator(".choices tbody tr:visible th a")).to_have_text(listed)

    nonsense = visit("en/book.html#literary=x&dialogue=-4&order-by=<b>")
    expect(nonsense.get_by_text("Give at least one axis")).to_be_visible()


def switch_language(page, name):
    """As a new tab would: from the link's address alone, with no click."""
    address = page.locator(".languages a", has_text=name).evaluate("link => link.href")
    page.goto(address)


def test_the_address_holds_the_grids_sort_filter_and_figure(visit, hosted):
    page = visit("en/index.html", hosted)
    page.get_by_role("button", name="Fidelity").dblclick()
    page.get_by_label("Levelled").check()
    page.get_by_label("Provider").select_option("vellacott")

    def go_and_come_back():
        page.locator(".grid tbody tr:visible th a").first.click()
        page.wait_for_url("**/model-*")
        page.go_back()

    for move in (page.reload, go_and_come_back, lambda: switch_language(page, "فارسی")):
        move()
        assert rows(page) == ["Marginalia", "Colophon 3"]
        expect(page.locator("[aria-sort=ascending]")).to_have_attribute("data-sort", "fidelity")
        expect(page.locator("[value=levelled]")).to_be_checked()
        expect(page.locator(".as-score:visible")).to_have_count(0)

    page.goto(f"{hosted}fa/index.html#sort=<b>&provider=none&figure=x")
    expect(page.locator(".grid tbody tr[hidden], [aria-sort]")).to_have_count(0)
    expect(page.locator("[value=score]")).to_be_checked()


def test_skipping_to_the_content_keeps_the_readers_choices(visit):
    page = visit("en/book.html")
    page.get_by_role("button", name="Thriller").click()
    address, listed = page.url, rows(page, ".choices")
    page.locator(".skip").press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator("[name=preset]").first).to_be_focused()
    assert (page.url, rows(page, ".choices")) == (address, listed)
    switch_language(page, "Français")
    expect(page.locator("[aria-pressed=true]")).to_have_attribute("value", "thriller")

    page.goto(address.partition("book.html")[0] + f"{BEAT}#blind=on")
    page.locator(".skip").press("Enter")
    expect(page.locator("[name=blind]")).to_be_checked()
    assert page.url.endswith("#blind=on")


def test_two_models_side_by_side_named_and_blind(visit):
    page = visit(f"en/{BEAT}")
    page.locator("[name=first]").select_option(label="Pilcrow 7")
    page.locator("[name=second]").select_option(label="Inkhorn 5")
    shown = page.locator(".draft:visible")
    expect(shown.locator("h3 .named")).to_have_text(["Pilcrow 7", "Inkhorn 5"])
    left, right = (draft.bounding_box() for draft in shown.all())
    assert left["y"] == right["y"]

    page.get_by_label("Hide names").check()
    text = page.locator(".drafts").inner_text()
    assert "Passage" in text
    assert "Pilcrow" not in text
    blind = [draft.get_attribute("id") for draft in shown.all()]
    pair = [slug(model, None) for model in ("inkhorn-5", "pilcrow-7")]
    swapped = visit(f"en/{BEAT}#first={pair[0]}&second={pair[1]}&blind=on")
    assert [d.get_attribute("id") for d in swapped.locator(".draft:visible").all()] == blind


@pytest.mark.parametrize("code", ["en", "fr", "it", "es", "fa", "ar"])
def test_no_label_runs_into_its_neighbour_on_a_phone(visit, code):
    page = visit(f"{code}/{model_page('marginalia-latest', None)}", width=360)
    spilling = "cells => cells.filter(c => c.scrollWidth > c.clientWidth).map(c => c.innerText)"
    labels = page.locator(".field th:visible")
    assert labels.count() > 9
    assert labels.evaluate_all(spilling) == []


def test_the_front_door_and_the_language_switch_work_from_disk(visit):
    page = visit("index.html")
    page.get_by_role("link", name="Français").click()
    page.locator(".grid th a").first.click()
    page.wait_for_url("**/fr/model-*")
    french = page.url
    page.locator(".languages summary").click()
    page.get_by_role("link", name="العربية").click()
    expect(page).to_have_url(french.replace("/fr/", "/ar/"))


@pytest.mark.parametrize(
    ("code", "width", "scheme"),
    [("en", 1440, "light"), ("ar", 360, "dark")],
)
def test_every_kind_of_page_is_accessible_and_fits(request, visit, hosted, code, width, scheme):
    axe = Path(os.environ.get("AXE_JS", ""))
    require(axe.is_file(), "AXE_JS does not name axe-core's axe.min.js")
    page = visit("index.html", hosted, width, scheme=scheme)
    request.addfinalizer(page.add_init_script(path=axe).close)
    faults = []
    for path in [f"{code}/{kind}" for kind in KINDS] + ["index.html", "404.html"]:
        page.goto(hosted + path)
        # One of each kind of folded part is enough to show its faults.
        page.evaluate("""() => {
            for (const parent of ["section", "section > div", ".named", "td"])
                document.querySelector(`${parent} > details`)?.setAttribute("open", "")
        }""")
        for fault in page.evaluate(
            "axe.run({resultTypes: ['violations']}).then(r => r.violations)"
        ):
            faults.append((path, fault["id"], fault["nodes"][0]["html"]))
        if page.evaluate("document.body.scrollWidth") > width:
            faults.append((path, "is wider than the screen"))
    assert faults == []
