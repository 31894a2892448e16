"""A paper's HTML file, as a reader meets it."""

import io
import shutil

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect
from pypdf import PdfReader

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
CUT_OFF = """() => [...document.querySelectorAll("main *")]
    .filter(box => box.scrollWidth > box.clientWidth + 2 && getComputedStyle(box).overflowX != "visible")
    .filter(box => !box.closest("svg, .spoken"))
    .map(box => [box.className, box.previousElementSibling?.className])"""

TOP = "part => Math.round(part.getBoundingClientRect().top)"
FRAMES = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
LEAST_CONTRAST = """parts => Math.min(...parts.map(part => {
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(value => value / 255)
        .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
        .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0.05);
    const ratio = light(getComputedStyle(part).color)
        / light(getComputedStyle(part.closest("pre")).backgroundColor);
    return Math.max(ratio, 1 / ratio);
}))"""


def opened(page, file):
    page.goto(file.as_uri())
    return page


@pytest.fixture
def paper(page, interactive):
    return opened(page, interactive / "cooling.html")


@pytest.fixture
def phone(browser, interactive):
    with browser.new_context(**PHONE) as context:
        context.set_default_timeout(180_000)  # which only a failing test waits out
        yield opened(context.new_page(), interactive / "cooling.html")


@pytest.fixture
def chromium_only(browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("only in Chromium can Playwright touch, print, download and set the system's theme")


@pytest.fixture
def long_paper(page, rendered, tmp_path):
    """Ten sections, each with a fold of code and a link to the first."""
    code = "x = 1\n" * 40
    words = "Words to scroll past.\n\n" * 20
    parts = [(f"# Part {n}", new_code_cell(code), f"{words}[Start](#Part-0)") for n in range(10)]
    rendered(*(cell for part in parts for cell in part), new_code_cell("", metadata={"tags": ["show"]}))
    return opened(page, tmp_path / "a.html")


def swipe(page, x, y, *, up):
    fingers = page.context.new_cdp_session(page)
    for step in range(11):
        touch = {
            "type": "touchMove" if step else "touchStart",
            "touchPoints": [{"x": x, "y": y - up * step / 10}],
        }
        fingers.send("Input.dispatchTouchEvent", touch)
        page.evaluate(FRAMES)
    fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.evaluate(FRAMES)


def go_back(page):
    page.evaluate("new Promise(done => { addEventListener('popstate', () => done()); history.back(); })")
    page.evaluate(FRAMES)


def test_alone_and_offline_it_holds_its_code_and_solutions(page, interactive, tmp_path):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.context.set_offline(True)
    shutil.copy(interactive / "cooling.html", alone := tmp_path / "alone.html")
    opened(page, alone)
    expect(page.locator("#eq-law svg").first).to_be_visible()
    expect(page.locator(".finding")).to_have_text("Finding. The room ends at 0.4 degrees.")

    code = page.locator("details", has_text="Code for Figure 2 and Table 1").locator("pre")
    expect(code).to_be_hidden()
    page.locator("#fig-curve").get_by_role("link", name="Code").click()
    expect(code).to_be_in_viewport()
    expect(page.get_by_text("Seven steps.")).to_be_hidden()
    page.get_by_text("Solution", exact=True).click()
    expect(page.get_by_text("Seven steps.")).to_be_visible()

    dangling = "links => links.map(link => link.hash).filter(hash => !document.getElementById(hash.slice(1)))"
    assert page.locator("a[href^='#']").evaluate_all(dangling) == []
    assert [url for url in requests if not url.startswith(("data:", alone.as_uri()))] == []
    assert errors == []


def test_offline_it_hands_over_its_data_and_its_notebook(chromium_only, paper):
    paper.context.set_offline(True)
    with paper.expect_download() as data:
        paper.locator("#fig-curve").get_by_role("link", name="Data").click()
    assert pd.read_csv(data.value.path()).temperature[1] == 8.1
    with paper.expect_download() as notebook:
        paper.get_by_role("link", name="Notebook: cooling.ipynb").click()
    assert "def draw" in nbformat.read(notebook.value.path(), 4).cells[3].source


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


def test_a_slider_follows_keys_and_fingers(chromium_only, phone):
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
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
    phone.locator("#fig-curve img").click()
    assert phone.locator("#enlarged img").bounding_box()["width"] > 700
    phone.get_by_role("button", name="Close").click()
    expect(phone.locator("#enlarged")).to_be_hidden()


def test_on_a_laptop_no_line_of_code_scrolls_or_wraps(paper):
    paper.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    assert [box for box, _ in paper.evaluate(CUT_OFF)] == ["scrolls"]
    assert (
        paper.locator("code > span").evaluate_all("lines => Math.max(...lines.map(it => it.offsetHeight))")
        < 26
    )


def test_the_dark_theme_follows_the_system_and_the_button(chromium_only, paper):
    paper.emulate_media(color_scheme="dark")
    expect(paper.locator("body")).to_have_css("background-color", "rgb(26, 26, 26)")
    expect(paper.locator("#fig-curve img")).not_to_have_css("filter", "none")
    paper.get_by_role("button", name="dark theme").click()
    expect(paper.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(paper.locator("#fig-curve img")).to_have_css("filter", "none")


def test_back_returns_to_the_figure_whose_code_was_opened(paper):
    link = paper.locator("#fig-curve").get_by_role("link", name="Code")
    link.scroll_into_view_if_needed()
    before = link.evaluate(TOP)
    link.click()
    expect(paper.locator("details[open]")).to_have_count(1)
    go_back(paper)
    assert link.evaluate(TOP) == pytest.approx(before, abs=1)


def test_back_returns_after_any_link_whatever_has_opened_since(long_paper):
    long_paper.set_viewport_size({"width": 1400, "height": 800})
    links = long_paper.locator("main").get_by_role("link", name="Section")
    in_contents = long_paper.locator("nav").get_by_role("link", name="Part 1")
    for number, (place, link) in enumerate([(links.nth(5), links.nth(5)), (links.nth(7), in_contents)] * 2):
        if number > 1:
            link.click()  # so that the link leads to the present address
        place.scroll_into_view_if_needed()
        before = place.evaluate(TOP)
        link.click()
        long_paper.locator("summary").nth(number).click()
        go_back(long_paper)
        assert place.evaluate(TOP) == pytest.approx(before, abs=1)


def test_the_chosen_theme_outlasts_a_reload_and_reaches_the_other_paper(paper):
    theme = paper.locator("html")
    paper.get_by_role("button", name="dark theme").click()
    paper.reload()
    expect(theme).to_have_attribute("data-theme", "dark")
    paper.locator("header").get_by_role("link", name="The sequel").click()
    expect(paper).to_have_title("The sequel")
    expect(theme).to_have_attribute("data-theme", "dark")
    paper.get_by_role("button", name="dark theme").click()
    paper.reload()
    expect(theme).to_have_attribute("data-theme", "light")
    for _ in range(3):  # a link carries the latest choice
        paper.get_by_role("button", name="dark theme").click()
    paper.locator("header").get_by_role("link", name="Cooling").click()
    expect(paper).to_have_title("Cooling")
    expect(theme).to_have_attribute("data-theme", "dark")


def test_scrolling_from_a_sliders_track_leaves_its_value(chromium_only, phone):
    slider = phone.get_by_role("slider")
    box = slider.bounding_box()
    swipe(phone, box["x"] + 10, box["y"] + box["height"] / 2, up=150)
    assert phone.evaluate("scrollY") > 50
    assert slider.input_value() == "1"
    assert phone.locator(".slider img:visible").get_attribute("alt") == "Share kept = 0.9"


def test_a_swipe_on_an_enlarged_figure_leaves_the_page_where_it_is(chromium_only, phone):
    phone.locator("#fig-curve img").tap()
    before = phone.evaluate("scrollY")
    swipe(phone, 200, 600, up=300)
    assert phone.evaluate("scrollY") == before


def test_back_closes_an_enlarged_figure_and_does_nothing_else(paper):
    paper.get_by_role("link", name="Figure 2").click()
    picture, enlarged = paper.locator("main #fig-curve img"), paper.locator("#enlarged")
    picture.click()
    before = picture.evaluate(TOP)
    go_back(paper)
    assert enlarged.is_hidden() and picture.evaluate(TOP) == before

    picture.click()
    paper.keyboard.press("Escape")
    paper.wait_for_function("!history.state?.enlarged")
    go_back(paper)  # closing has left no step of its own
    assert paper.evaluate("location.hash") == ""


@pytest.mark.parametrize("width", [390, 1280, 1400])
def test_the_contents_and_a_link_to_each_heading_are_in_reach(long_paper, width):
    long_paper.set_viewport_size({"width": width, "height": 800})
    long_paper.locator("main h1").last.scroll_into_view_if_needed()
    if width < 1344:
        button = long_paper.get_by_role("button", name="Contents")
        expect(button).to_be_in_viewport()
        button.click()
    long_paper.locator("nav").get_by_role("link", name="Part 3").click()
    expect(long_paper.locator("nav")).to_be_visible(visible=width > 1344)
    heading = long_paper.locator("main h1", has_text="Part 3")
    assert 44 <= heading.evaluate(TOP) < 200  # clear of the bar
    heading.get_by_role("link", name="Link to this heading").click()
    assert long_paper.evaluate("location.hash") == "#nb-01a-Part3"
    assert long_paper.get_by_role("link", name="PDF").count() == 0  # no build has written one


def test_the_pdf_is_in_reach(phone, interactive):
    phone.locator("#eq-law").scroll_into_view_if_needed()
    link = phone.get_by_role("link", name="PDF")
    expect(link).to_be_in_viewport()
    assert link.evaluate("link => link.href") == (interactive / "cooling.pdf").as_uri()


def test_all_code_can_be_read_in_both_themes(page, rendered, tmp_path):
    code = '@d\ndef f(x):  # why\n    """A."""\n    import os\n    assert len(f"{x:.1f}\\n") > 1.5'
    rendered(new_code_cell(code, metadata={"tags": ["show"]}))
    opened(page, tmp_path / "a.html")
    for _ in range(2):
        assert page.locator("code span[class]").evaluate_all(LEAST_CONTRAST) >= 4.5
        page.get_by_role("button", name="dark theme").click()


def test_a_solutions_code_stays_inside_its_exercise(page, rendered, tmp_path):
    (tmp_path / "s.py").write_text(f"# %% [markdown]\n# ## One\n# %%\n{'x = 1; ' * 15}")
    rendered("## Exercises\n1. Why? [Solution](s.py#One)")
    opened(page, tmp_path / "a.html").get_by_text("Solution", exact=True).click()
    code, box = (page.locator(part).bounding_box() for part in (".exercise pre", ".exercise"))
    assert code["x"] + code["width"] < box["x"] + box["width"]


def printed_pages(page):
    return [it.extract_text().strip() for it in PdfReader(io.BytesIO(page.pdf())).pages]


def test_print_leaves_out_closed_folds_and_controls(chromium_only, paper):
    text = " ".join(printed_pages(paper))
    assert "When has it halved?" in text
    assert [word for word in ("Code", "Solution", "PDF", "#") if word in text] == []
    paper.get_by_text("Solution", exact=True).click()
    assert "Seven steps." in " ".join(printed_pages(paper))


def test_print_strands_no_heading_or_caption(chromium_only, paper):
    """Each in turn is pushed over the foot of a page."""
    for selector, first, second in [
        ("main h1", "A cooling room", "Watkins"),
        ("#tab-wide", "Table 1.", "temperature"),
        (".exercise", "Exercises", "When has it halved?"),
    ]:
        part = paper.locator(selector).first
        part.evaluate("part => part.before(document.createElement('div'))")
        for height in range(900, 1060, 20):
            style = f"break-before: page; height: {height}px"
            part.evaluate("(part, style) => part.previousSibling.style = style", style)
            assert [second in text for text in printed_pages(paper) if first in text] == [True], (
                first,
                height,
            )
