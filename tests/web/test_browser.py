import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from findling import Document, Index
from findling.web.addresses import url
from findling.web.page import render_page

PHONE = {"width": 360, "height": 740}


def titles(page):
    return page.locator(".hit h2")


def test_from_an_empty_index_to_an_open_document(start, files, visit):
    page = visit(start())
    page.get_by_role("link", name="Add your first source").click()
    address = page.get_by_label("Add a folder")
    address.fill("no such thing")
    address.press("Enter")
    assert "full path" in address.evaluate("field => field.validationMessage")
    expect(page.locator("#problem")).to_have_count(0)  # It was not sent.
    address.fill(str(files))
    address.press("Enter")
    expect(page.locator(".source progress")).to_be_visible()
    expect(page.locator(".source")).to_contain_text(re.compile(r"35 documents.*just now", re.S))

    page.get_by_role("searchbox").press_sequentially("river")
    expect(titles(page)).to_have_count(2)
    page.get_by_role("link", name="TXT 1").click()
    expect(titles(page)).to_have_text(["heron.txt"])
    page.get_by_role("searchbox").fill("heron otter")
    expect(page).to_have_url("/search?q=heron+otter&type=txt")
    page.get_by_role("link", name="heron.txt").click()

    marks = page.locator(".text mark")
    expect(marks.first).to_be_in_viewport()
    expect(marks.last).not_to_be_in_viewport()
    page.get_by_role("link", name="Next match").click()
    expect(marks.last).to_be_in_viewport()
    expect(page.locator("#matches")).to_contain_text("Match 2 of 2")
    expect(page.get_by_role("complementary", name="Related")).to_contain_text("River otters")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_bytes() == (files / "heron.txt").read_bytes()


def test_the_keyboard_is_enough_and_back_returns(server, visit):
    page = visit(server)
    box = page.get_by_role("searchbox")
    expect(box).to_be_focused()
    page.keyboard.type("dicti")
    expect(page.get_by_role("list", name="Completions")).to_contain_text("dictionary")
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url("/search?q=dictionary")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#match")).to_have_text("dictionary")
    page.go_back()
    expect(box).to_have_value("dictionary")
    expect(titles(page)).to_have_text(["River otters"])
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("heron")
    expect(titles(page)).to_have_text(["heron.txt"])
    page.go_back()
    expect(titles(page)).to_have_text(["River otters"])
    expect(box).to_have_value("dictionary")
    page.go_back()
    expect(page).to_have_url("/")
    expect(box).to_have_value("")


def test_the_mode_switch_holds_while_typing(start, visit, tmp_path):
    with Index(tmp_path / "index", languages=["english"]) as index:
        index.add([Document("1", "The doctor saw her patients at the clinic.", title="Surgery")])
        index.add([Document("2", "Knead the dough, and bake the loaf.", title="Baking")])
        index.commit()
        index.embed()
    page = visit(start())
    page.get_by_role("searchbox").fill("physician")
    modes = page.get_by_role("region", name="Match by")
    chosen = modes.locator("[aria-current]")
    expect(titles(page)).to_have_text(["Surgery"])
    expect(chosen).to_have_text("Words and meaning")
    modes.get_by_role("link", name="Words", exact=True).click()
    expect(page.get_by_role("heading", name="Nothing found")).to_be_visible()
    modes.get_by_role("link", name="Meaning", exact=True).click()
    expect(titles(page)).to_have_text(["Surgery"])
    page.get_by_role("searchbox").fill("making bread")
    expect(page).to_have_url("/search?q=making+bread&mode=semantic")
    expect(titles(page)).to_have_text(["Baking"])
    expect(chosen).to_have_text("Meaning")


def test_without_javascript(server, visit):
    page = visit(server, java_script_enabled=False)
    page.get_by_role("searchbox").fill("river heron")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="TXT 1").click()
    page.get_by_role("link", name="heron.txt").click()
    page.get_by_role("link", name="Previous match").click()
    expect(page.locator("#matches")).to_contain_text("Match 3 of 3")
    expect(page.locator("#match")).to_be_in_viewport()


def test_on_a_phone_the_filters_fold_away(server, visit):
    page = visit(server, viewport=PHONE, is_mobile=True, has_touch=True)
    page.get_by_role("searchbox").fill("river")
    expect(titles(page).first).to_be_in_viewport()
    expect(page.get_by_role("link", name="MD 1")).to_be_hidden()
    page.get_by_text("Filter and sort").tap()
    page.get_by_role("link", name="MD 1").tap()
    expect(titles(page)).to_have_text(["River otters"])


def test_the_preview_of_a_meta_refresh_stays(server, visit):
    page = visit(server)
    page.goto("/search?q=stoat")
    titles(page).get_by_role("link").click()
    page.wait_for_load_state("networkidle")
    expect(page.locator(".text")).to_contain_text("A stoat stays put.")
    assert "/preview" in page.url


def test_a_result_site_gets_no_referrer(server, pond, visit):
    page = visit(server)
    page.goto("/search?q=swims")
    pond.requests.clear()
    titles(page).get_by_role("link").click()
    expect(page).to_have_title("Newts")
    assert pond.requests[0]["Referer"] is None


def test_a_saved_page_keeps_its_style(server, visit, tmp_path):
    with Index(server.index) as index:
        (tmp_path / "saved.html").write_text(render_page(index.search("river")), encoding="utf-8")
    page = visit(server)
    page.goto((tmp_path / "saved.html").as_uri())
    expect(page.locator(".hits")).to_have_css("display", "grid")


@pytest.mark.parametrize(
    "options",
    [{"color_scheme": "light"}, {"color_scheme": "dark", "viewport": PHONE}],
    ids=["light", "dark phone"],
)
def test_every_page_is_accessible_and_fits_the_window(server, files, visit, options):
    page = visit(server, **options)
    for address in [
        *("/", "/search?q=dictonary+river", "/search?q=qzxwvk", "/sources", "/links", "/about"),
        url("/preview", id=str(files / "otters.md"), q="otter"),
        url("/sources/documents", source=str(files)),
        url("/sources/skipped", source=str(files)),
        url("/sources/remove", source=str(files)),
    ]:
        page.goto(address)
        findings = Axe().run(page).response["violations"]
        serious = [one for one in findings if one["impact"] in ("serious", "critical")]
        assert not [(one["id"], one["nodes"][0]["html"]) for one in serious], address
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address
