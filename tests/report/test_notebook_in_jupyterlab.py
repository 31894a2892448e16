"""A built notebook, as a reader meets it."""

import base64
import contextlib
import os
import re
import shutil

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect


def trust(page):
    for _ in range(30):  # a notebook that is still opening takes the focus, which closes the palette
        with contextlib.suppress(PlaywrightTimeout):
            page.get_by_role("menuitem", name="View").click()
            page.get_by_role("menuitem", name="Activate Command Palette").click(timeout=5000)
            page.locator(".lm-CommandPalette-input").fill("Trust Notebook", timeout=5000)
            page.get_by_text("Trust Notebook", exact=True).click(timeout=5000)
            break
        page.keyboard.press("Escape")
    page.get_by_role("button", name="Trust").click()


def test_links_work_at_the_first_click_and_sliders_need_no_run(page, jupyterlab, interactive, tmp_path):
    folder = shutil.copytree(interactive, tmp_path / "mine")
    for source in folder.rglob("*.py"):  # as after a build, the .ipynb is the newer of a pair
        os.utime(source, (0, 1e9))
    with jupyterlab(folder) as address:
        page.goto(address("sequel.ipynb"))
        sequel, shown, solutions = map(page.locator(".jp-NotebookPanel").nth, range(3))
        sequel.get_by_role("link", name="the law").click()
        expect(shown.locator("mjx-container").first).to_be_in_viewport()
        expect(shown.locator(".jp-Notebook-ExecutionIndicator")).to_have_attribute("data-status", "idle")

        shown.get_by_role("link", name="Solution").click()
        expect(solutions.get_by_text("Seven steps.").last).to_be_in_viewport()
        expect(solutions.locator(".jp-Notebook-ExecutionIndicator")).to_have_attribute("data-status", "idle")
        expect(page.locator(".lm-TabBar-tab.jp-mod-dirty")).to_have_count(0)  # nothing will ask to be saved

        page.locator(".lm-TabBar-tab[title*='Path: cooling.ipynb']").click()
        shown.locator(".jp-WindowedPanel-outer").evaluate("cells => cells.scrollTo(0, 0)")
        expect(shown.get_by_text("The room ends at 0.4 degrees.").first).to_be_in_viewport()
        expect(shown.locator(".slider img:visible")).to_have_count(3)  # not yet trusted
        trust(page)
        shown.get_by_role("slider", name="Share kept").press("ArrowLeft")
        expect(shown.locator(".slider img:visible")).to_have_attribute("alt", "Share kept = 0.5")

        shown.get_by_role("link", name="the figure", exact=True).click()
        expect(shown.locator(".jp-RenderedImage img")).to_be_in_viewport()
        text = " ".join(shown.locator(".jp-RenderedMarkdown").all_inner_texts())
        assert "Figure. One curve." in text
        assert not any(markup in text for markup in ("<", "](", "$", "**"))
        shown.get_by_role("link", name="Watkins and Dayan").click()
        expect(page.get_by_text("Watkins, Christopher")).to_be_visible()


def test_a_slider_keeps_its_own_keys_and_lets_the_notebook_be_saved(page, jupyterlab, interactive, tmp_path):
    shutil.copy(interactive / "cooling.ipynb", tmp_path)
    with jupyterlab(tmp_path) as address:
        page.goto(address("cooling.ipynb"))
        expect(page.locator(".jp-Notebook-ExecutionIndicator")).to_have_attribute("data-status", "idle")
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        trust(page)
        slider = page.get_by_role("slider", name="Share kept")
        expect(slider).to_be_visible()
        page.locator(".jp-CodeCell .cm-content", has_text="def draw").click()
        page.keyboard.insert_text("MY_EDIT")
        expect(page.locator(".lm-TabBar-tab.jp-mod-dirty")).to_have_count(1)

        slider.drag_to(slider, target_position={"x": 3, "y": 15})
        page.keyboard.press("ArrowUp")
        expect(page.locator(".slider output")).to_have_text("0.9")
        expect(slider).to_be_focused()
        page.keyboard.press("Control+s")
        expect(page.locator(".lm-TabBar-tab.jp-mod-dirty")).to_have_count(0)
    assert "MY_EDIT" in (tmp_path / "cooling.ipynb").read_text(encoding="utf-8")


def test_the_links_of_a_downloaded_notebook_arrive(page, jupyterlab, interactive, tmp_path):
    html = (interactive / "cooling.html").read_text(encoding="utf-8")
    download = re.search(r'base64,([^"]*)" download="cooling.ipynb"', html)[1]
    (tmp_path / "cooling.ipynb").write_bytes(base64.b64decode(download))
    with jupyterlab(tmp_path) as address:
        page.goto(address("cooling.ipynb"))
        expect(page.locator("strong", has_text="To run this notebook")).to_be_in_viewport()
        for link, words in [("Watkins and Dayan", "Watkins, Christopher"), ("Solution", "Seven steps.")]:
            page.get_by_role("link", name=link, exact=True).click()
            expect(page.locator(".jp-RenderedMarkdown p", has_text=words)).to_be_in_viewport()
