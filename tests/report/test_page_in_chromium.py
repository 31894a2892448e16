"""A paper's HTML file, as a reader meets it."""

import shutil

import nbformat
import pandas as pd
import pytest
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
CUT_OFF = """() => [...document.querySelectorAll("main *")]
    .filter(box => box.scrollWidth > box.clientWidth + 2 && getComputedStyle(box).overflowX != "visible")
    .filter(box => !box.closest("svg, mjx-assistive-mml"))
    .map(box => [box.className, box.previousElementSibling?.className])"""


def opened(page, file):
    page.goto(file.as_uri())
    page.evaluate("MathJax.startup.promise")
    return page


@pytest.fixture
def paper(page, interactive):
    return opened(page, interactive / "cooling.html")


@pytest.fixture
def phone(browser, interactive):
    with browser.new_context(**PHONE) as context:
        context.set_default_timeout(180_000)  # which only a failing test waits out
        yield opened(context.new_page(), interactive / "cooling.html")


def test_alone_and_offline_it_holds_its_code_data_notebook_and_solutions(page, interactive, tmp_path):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    page.context.set_offline(True)
    shutil.copy(interactive / "cooling.html", alone := tmp_path / "alone.html")
    opened(page, alone)
    expect(page.locator("#eq-law svg").first).to_be_visible()
    expect(page.locator(".finding")).to_have_text("Finding. The room ends at 0.4 degrees.")

    code = page.locator("details", has_text="Code for Figure 2 and Table 1").locator("pre")
    expect(code).to_be_hidden()
    page.locator("#fig-curve").get_by_role("link", name="Code").click()
    expect(code).to_be_in_viewport()
    with page.expect_download() as data:
        page.locator("#fig-curve").get_by_role("link", name="Data").click()
    assert pd.read_csv(data.value.path()).temperature[1] == 8.1
    with page.expect_download() as notebook:
        page.get_by_role("link", name="Notebook: cooling.ipynb").click()
    assert "def draw" in nbformat.read(notebook.value.path(), 4).cells[2].source
    expect(page.get_by_text("Seven steps.")).to_be_hidden()
    page.get_by_text("Solution", exact=True).click()
    expect(page.get_by_text("Seven steps.")).to_be_visible()

    dangling = "links => links.map(link => link.hash).filter(hash => !document.getElementById(hash.slice(1)))"
    assert page.locator("a[href^='#']").evaluate_all(dangling) == []
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
    assert errors == []


def test_two_papers_link_to_each_other(paper):
    paper.locator("main").get_by_role("link", name="the sequel").click()
    expect(paper).to_have_title("The sequel")
    paper.get_by_role("link", name="the law").click()
    expect(paper.locator("#eq-law")).to_be_in_viewport()


def test_a_reference_previews_its_target(paper):
    preview = paper.locator("#preview")
    for link, part in [("Figure 2", "img"), ("Equation (1)", "svg"), ("Watkins and Dayan", ".csl-entry")]:
        paper.get_by_role("link", name=link).hover()
        expect(preview.locator(part).first).to_be_in_viewport()
        paper.mouse.move(0, 0)
        expect(preview).to_be_hidden()


def test_a_slider_follows_keys_and_fingers(phone):
    slider, picture = phone.get_by_role("slider", name="Share kept"), phone.locator(".slider img:visible")
    expect(picture).to_have_attribute("alt", "Share kept = 0.9")
    slider.press("ArrowRight")
    expect(picture).to_have_attribute("alt", "Share kept = 0.99")
    slider.tap(position={"x": 3, "y": 15})
    expect(picture).to_have_attribute("alt", "Share kept = 0.5")
    expect(phone.locator(".slider output")).to_have_text("0.5")


def test_on_a_phone_what_does_not_fit_says_so_and_a_figure_enlarges(phone):
    expect(phone.locator(".more")).to_have_count(1)
    assert phone.evaluate(CUT_OFF) == [["scrolls", "more"]]
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    phone.locator("#fig-curve img").tap()
    assert phone.locator("#enlarged img").bounding_box()["width"] > 700
    phone.get_by_role("button", name="Close").tap()
    expect(phone.locator("#enlarged")).to_be_hidden()


def test_on_a_laptop_no_line_of_code_scrolls_or_wraps(paper):
    paper.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    assert [box for box, _ in paper.evaluate(CUT_OFF)] == ["scrolls"]
    assert (
        paper.locator("code > span").evaluate_all("lines => Math.max(...lines.map(it => it.offsetHeight))")
        < 26
    )


def test_the_dark_theme_follows_the_system_and_the_button(paper):
    paper.emulate_media(color_scheme="dark")
    expect(paper.locator("body")).to_have_css("background-color", "rgb(26, 26, 26)")
    expect(paper.locator("#fig-curve img")).not_to_have_css("filter", "none")
    paper.get_by_role("button", name="dark theme").click()
    expect(paper.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(paper.locator("#fig-curve img")).to_have_css("filter", "none")
