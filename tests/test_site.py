"""The built book, in headless Chromium."""

import re
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from playwright.sync_api import expect

ROOT = Path(__file__).parents[1]
SITE = ROOT / "_build" / "html"
PAGES = re.findall(r"book/\S+", (ROOT / "_toc.yml").read_text())
PHONE = {"width": 375, "height": 700}
DESKTOP = {"width": 1280, "height": 800}
# Wrapping is switched off, since it would hide a line that does not fit.
CUT_OFF_CODE = """[...document.querySelectorAll('.cell_input pre')]
    .filter(code => (code.style.whiteSpace = 'pre', code.scrollWidth > code.clientWidth))
    .map(code => code.innerText)"""
HIDDEN_ROWS = """[...document.querySelectorAll('.text_html, .pst-scrollable-table-container')]
    .filter(frame => frame.querySelector('table') && frame.scrollHeight > frame.clientHeight + 2).length"""
BROKEN_NAMES = """[...document.querySelectorAll('table.table code')]
    .filter(name => name.getClientRects().length > 1).length"""
CLIPPED_FORMULAS = """[...document.querySelectorAll('article mjx-math')]
    .filter(formula => !formula.closest('div.math, .pst-scrollable-table-container'))
    .filter(formula => formula.getBoundingClientRect().right > innerWidth).map(each => each.innerText)"""
IS_UNCOVERED = """cell => {
    const box = cell.getBoundingClientRect(), y = box.top + box.height / 2;
    return [box.left + 4, box.right - 4].every(x => cell.contains(document.elementFromPoint(x, y)));
}"""

pytestmark = [
    pytest.mark.browser,
    pytest.mark.skipif(not (SITE / "index.html").exists(), reason="needs the built book: make book"),
]


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def address():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=SITE)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def page(browser, address):
    """A page that stops every outside request, and fails the test for it or for a missing file."""
    page, faults = browser.new_page(base_url=address), []

    def refuse(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    page.route(re.compile(f"^(?!{re.escape(address)})"), refuse)
    page.on("response", lambda response: response.status >= 400 and faults.append(response.url))
    page.on("pageerror", lambda error: faults.append(error.message))
    yield page
    page.close()
    assert not [fault for fault in faults if not fault.endswith("favicon.ico")]


@cache
def anchors(path):
    return set(re.findall(r'\bid="([^"]+)"', path.read_text("utf-8")))


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole(page, address, name):
    page.set_viewport_size(PHONE)
    page.goto(f"{name}.html")
    page.evaluate("window.MathJax?.startup?.promise")
    expect(page.locator("article .math:not(:has(mjx-container))")).to_have_count(0)
    expect(page.locator("mjx-merror")).to_have_count(0)
    assert not re.search(r"\$\$|\\frac|\{glue|\{doc\}|\{eq\}", page.inner_text("article"))
    assert (
        page.evaluate("[...document.images].filter(image => !image.naturalWidth || !image.alt).length") == 0
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.evaluate(HIDDEN_ROWS) == name.endswith("/table") and page.evaluate(BROKEN_NAMES) == 0
    for link in page.evaluate("[...document.links].map(link => link.href)"):
        if link.startswith(address):
            target, fragment = SITE / unquote(urlsplit(link).path[1:]), unquote(urlsplit(link).fragment)
            assert target.is_file(), link
            assert not fragment or fragment in anchors(target), link
    assert page.locator("article img[src*='_images']:not(a[href*='_images'] > img)").count() == 0

    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate(CLIPPED_FORMULAS) == []
    page.set_viewport_size(DESKTOP)
    assert page.evaluate(CUT_OFF_CODE) == []


@pytest.mark.parametrize("words", ["meanmin", "witness rate"])
def test_search_leads_to_the_glossary(page, words):
    page.goto(f"search.html?q={words}")
    expect(page.locator("#search-results li:first-child a[href*='glossary.html']").first).to_be_visible()


def test_the_menu_opens_on_a_phone(page):
    page.set_viewport_size(PHONE)
    page.goto("book/index.html")
    link = page.locator(".bd-docs-nav").get_by_role("link", name="Install and run")
    expect(link).not_to_be_in_viewport()
    page.locator("button.primary-toggle:visible").first.click()
    expect(link).to_be_in_viewport()


def test_the_slider_follows_the_keyboard_and_the_mouse(page):
    page.goto("book/mixture/synthetic.html")
    slider, frame = page.get_by_role("slider"), page.locator("[data-frame]:visible")
    expect(frame).to_contain_text("α = 0.05,")
    slider.press("ArrowRight")
    expect(frame).to_contain_text("α = 0.1,")
    slider.click(position={"x": slider.bounding_box()["width"] - 2, "y": 5})
    expect(frame).to_contain_text("α = 0.9,")


def test_the_directions_follow_the_keyboard_and_the_mouse(page):
    page.goto("book/dissimilarity/direction.html")
    frame = page.locator("[data-frame]:visible")
    expect(frame).to_contain_text("from a positive prototype")
    page.get_by_role("radio", name="from").press("ArrowRight")
    expect(frame).to_contain_text("to a positive prototype")
    page.get_by_role("radio", name="negative").click()
    expect(frame).to_contain_text("to a negative prototype")


@pytest.mark.parametrize("name", ["mixture/synthetic", "dissimilarity/direction"])
def test_without_scripts_one_frame_stays(browser, address, name):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{address}book/{name}.html")
        expect(page.locator(".explorer img:visible")).to_have_count(3 if "synthetic" in name else 2)
        expect(page.locator(".explorer input:visible")).to_have_count(0)


def test_after_back_the_controls_agree_with_the_picture(page):
    page.goto("book/mixture/synthetic.html")
    page.get_by_role("slider").press("End")
    page.goto("book/mixture/paper.html")
    page.go_back()
    page.wait_for_timeout(500)  # a browser restores controls after the page has loaded
    alpha = page.get_by_role("slider").evaluate("slider => slider.dataset.values.split(' ')[slider.value]")
    expect(page.locator("[data-frame]:visible")).to_contain_text(f"α = {alpha},")

    page.goto("book/dissimilarity/direction.html")
    page.get_by_role("radio", name="negative").click()
    page.goto("book/mixture/paper.html")
    page.go_back()
    page.wait_for_timeout(500)
    prototype = "negative" if page.get_by_role("radio", name="negative").is_checked() else "positive"
    expect(page.locator("[data-frame]:visible")).to_contain_text(f"from a {prototype} prototype")


def test_a_cell_of_table_1_shows_with_its_row_and_column_on_a_phone(page):
    page.set_viewport_size(PHONE)
    page.goto("book/dissimilarity/table.html")
    page.evaluate("window.MathJax.startup.promise")
    table = page.locator("table.dataframe").first
    row = table.locator("tr", has_text="SmileyFaceDoll")
    name, cell, heading = row.locator("td").first, row.locator("td").last, table.locator("th").last
    cell.evaluate("cell => cell.scrollIntoView({block: 'center', inline: 'end', behavior: 'instant'})")
    expect(name).to_contain_text("SIVAL")
    assert heading.inner_text().split() == ["avg", "printed"]
    expect(cell).to_have_text("75.7 (1.4)")
    assert [each.evaluate(IS_UNCOVERED) for each in (name, cell, heading)] == [True] * 3
    size = "text => parseFloat(getComputedStyle(text).fontSize)"
    assert cell.locator("small").evaluate(size) < cell.evaluate(size)


def test_a_papers_page_leads_to_an_equation_and_to_its_function(page):
    page.goto("book/mixture/paper.html")
    page.get_by_role("link", name="Eq. 12", exact=True).click()
    page.wait_for_url("**/estimating.html#eq-12")
    page.evaluate("window.MathJax.startup.promise")
    equation = page.locator("#eq-12 ~ div.math").first
    expect(equation).to_contain_text(re.compile(r"Eq\.\s12"))
    expect(equation).to_be_in_viewport(ratio=0.9)
    page.go_back()
    page.get_by_role("link", name="lopu_alpha").click()
    expect(page.locator("[id='milpaper.mixture.lopu.lopu_alpha']")).to_be_in_viewport()


def test_the_api_page_has_the_real_names_of_attributes(page):
    page.goto("book/use/api.html")
    entry = page.locator("dl.py:has(> [id='milpaper.MixtureClassifier'])")
    names = entry.locator(".field-list li > p > strong").all_inner_texts()
    assert {"alpha_", "beta_", "theta_", "classes_", "held_out_posteriors_"} <= set(names)


def test_a_command_is_copied_without_its_output(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("book/use/commands.html")
    page.locator("button.copybtn").first.click()
    assert page.evaluate("navigator.clipboard.readText()").strip() == "milpaper evaluate musk1 --jobs 1"


def test_the_api_page_has_each_rivals_grid_and_attributes(page):
    page.goto("book/use/api.html")
    expect(page.locator("dl.py:has(> [id='milpaper.rivals.alp_svm.ALPSVM'])")).to_contain_text("'C2'")
    expect(page.locator("dl.py:has(> [id='milpaper.rivals.relabel_svm.RelabelSVM'])")).to_contain_text(
        "'gamma'"
    )
    entry = page.locator("dl.py:has(> [id='milpaper.rivals.search.Rival'])")
    assert {"classes_", "pos_label_"} <= set(entry.locator(".field-list li > p > strong").all_inner_texts())


@pytest.mark.parametrize(
    "old", yaml.safe_load((ROOT / "_config.yml").read_text())["sphinx"]["config"]["redirects"]
)
def test_an_old_address_leads_to_a_page(page, old):
    page.goto(f"{old}.html")
    expect(page.locator("article h1")).to_be_visible()


def test_search_finds_a_row_of_table_1(page):
    page.goto("search.html?q=SIVAL+Apple")
    expect(page.locator("#search-results a[href*='dissimilarity/table.html']").first).to_be_visible()


def test_a_citation_opens_at_its_entry(page):
    page.goto("book/mixture/lopu.html")
    page.get_by_role("link", name="Elkan and Noto (2008)").click()
    expect(page.get_by_text("Elkan, C. and Noto")).to_be_in_viewport()


def test_each_source_page_leads_back_to_its_entries():
    sources = "".join(path.read_text("utf-8") for path in (SITE / "_modules").rglob("*.html"))
    targets = set(re.findall(r'api\.html#([^"]+)"', sources))
    assert targets and targets <= anchors(SITE / "book/use/api.html")


def test_print_is_dark_on_white_whatever_the_theme(page):
    page.emulate_media(color_scheme="dark")
    page.goto("book/index.html")
    redness = "() => parseInt(getComputedStyle(document.querySelector('article p')).color.slice(4))"
    assert page.evaluate(redness) > 150
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.evaluate(redness) < 80


def test_the_slider_has_its_numbers_beside_it_and_its_panels_in_a_row(page):
    page.set_viewport_size(DESKTOP)
    page.goto("book/mixture/synthetic.html")
    assert len({each.bounding_box()["y"] for each in page.locator(".explorer img:visible").all()}) == 1
    page.set_viewport_size(PHONE)
    numbers = page.locator("[data-frame]:visible p").bounding_box()
    assert 0 < numbers["y"] - page.get_by_role("slider").bounding_box()["y"] < 80


def test_in_print_no_table_is_cut_short(page):
    page.goto("book/dissimilarity/table.html")
    assert page.evaluate(HIDDEN_ROWS) == 1
    page.emulate_media(media="print")
    assert page.evaluate(HIDDEN_ROWS) == 0


def test_on_a_phone_a_tap_enlarges_a_figure(page):
    page.set_viewport_size(PHONE)
    page.goto("book/dissimilarity/direction.html")
    figure = page.locator("a.full-size img").first
    figure.click()
    assert figure.bounding_box()["width"] > 2 * PHONE["width"]
