"""The built book, in headless Chromium."""

import re
import shutil
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[1]
SITE = ROOT / "_build" / "html"
PAGES = re.findall(r"book/\S+", (ROOT / "_toc.yml").read_text())
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
PHONE = {"width": 375, "height": 700}

pytestmark = [
    pytest.mark.skipif(not BROWSER, reason="needs Chromium on the PATH"),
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


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-gpu"])


@pytest.fixture
def page(browser, address):
    """A page that stops every outside request, and fails the test for it or for a missing file."""
    page, faults = browser.new_page(base_url=address), []

    def refuse(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    page.route(re.compile(f"^(?!{re.escape(address)})"), refuse)
    page.on("response", lambda response: response.status >= 400 and faults.append(response.url))
    # The theme declares THEBE_JS_URL twice, which does no harm.
    page.on("pageerror", lambda error: "THEBE_JS_URL" in error.message or faults.append(error.message))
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
    for link in page.evaluate("[...document.links].map(link => link.href)"):
        if link.startswith(address):
            target, fragment = SITE / unquote(urlsplit(link).path[1:]), unquote(urlsplit(link).fragment)
            assert target.is_file(), link
            assert not fragment or fragment in anchors(target), link


def test_search_finds_meanmin(page):
    page.goto("search.html?q=meanmin")
    expect(page.locator("#search-results a[href*='dissimilarity/measures.html']").first).to_be_visible()


def test_the_menu_opens_on_a_phone(page):
    page.set_viewport_size(PHONE)
    page.goto("book/index.html")
    link = page.locator(".bd-docs-nav").get_by_role("link", name="Replication report")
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
        expect(page.locator(".explorer svg:visible")).to_have_count(2)
        expect(page.locator(".explorer input:visible")).to_have_count(0)
