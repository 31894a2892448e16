"""The explorer and the line of progress, as a user meets them in Chromium. One notebook serves most tests."""

import re
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from playwright.sync_api import expect

pytest.importorskip("ipywidgets", minversion="8")  # JupyterLab 4 does not show the controls of older ones

MINE = "class Mine(agents.QLearning): alpha: schedules.Rate = 0.9"
CELLS = [
    "import time\nfrom heaters_lib import *\nenvs.matrix_game([[1]], [[1]], name='<b>$x$</b>')",
    MINE,
    "from heaters_lib.explorer import Explorer\nExplorer(Mine(), episodes=25, runs=3)",
    """import ipywidgets
with (box := ipywidgets.Output()):
    sweep(envs.chicken, lambda nap: time.sleep(nap) or agents.Fixed(), {"nap": [1]}, episodes=1, runs=1)
    print("Swept.")
box""",
    """class Slow(agents.Fixed):
    def start(self, seat):
        while True:
            time.sleep(0.05)
train(envs.chicken(), agents.Fixed(), episodes=1, runs=1, compiled=False)
train(envs.heaters(), Slow())""",
]
WORKBENCH = Path(__file__).parents[1] / "notebooks/workbench.ipynb"
WINDOW = {"width": 1400, "height": 2000}


@pytest.fixture(scope="module")
def lab(browser, jupyterlab, tmp_path_factory):
    """The notebook, run until its last cell showed progress, and then interrupted."""
    folder = tmp_path_factory.mktemp("notebooks")
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / "explore.ipynb")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("HEATERS_PROGRESS", raising=False)
        with jupyterlab(folder) as address, browser.new_context(viewport=WINDOW) as context:
            context.set_default_timeout(180_000)  # which only a failing test waits out
            page = context.new_page()
            page.goto(address("explore.ipynb"), wait_until="commit")
            expect(page.get_by_text("| Idle")).to_be_visible()
            choose(page, "Run", "Run All Cells")
            line = re.compile(r"preparing \d\d:\d\d +Slow in heaters, mixed hard \(call 2\)")
            expect(page.get_by_text(line)).to_be_visible()
            choose(page, "Kernel", "Interrupt Kernel")
            expect(page.get_by_text("KeyboardInterrupt").first).to_be_visible()
            yield SimpleNamespace(page=page, folder=folder, address=address)


def choose(page, menu, item):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(".lm-Menu").get_by_text(item, exact=True).click()


def dial(page, title):
    return page.locator(".heaters-dial", has=page.get_by_text(title, exact=True)).first


def enter(page, title, text):
    box = dial(page, title).locator("input")
    box.fill(text)
    box.press("Enter")
    return box


def test_no_line_is_left_in_an_output_widget(lab):
    expect(lab.page.locator(".widget-output")).to_have_text("Swept.", use_inner_text=True)


def test_what_is_typed_is_trained_or_refused(lab):
    page = lab.page
    still = page.locator(".heaters-still")  # hidden, and written after each training
    typed = [("alpha", "0.4", "0.4"), ("Coefficient", "0,96", "0.96"), ("Noise", "0.004", "0.004")]
    for title, text, shown in typed:
        box = enter(page, title, text)
        expect(still).to_contain_text(f"{title}: {shown}")
        expect(box).to_have_value(shown)
    for text in ("25", "<b>warm</b>"):
        box = enter(page, "Target 1", text)
        expect(dial(page, "Target 1").get_by_role("alert")).to_contain_text(f"not '{text}'. It stays 11.")
        expect(box).to_have_value("11")
    expect(page.locator(".heaters-dial [contenteditable]:visible")).to_have_count(0)


def test_a_drag_and_a_choice_redraw_one_picture(lab):
    page, target = lab.page, dial(lab.page, "Target 2")
    expect(page.locator(".jp-OutputArea strong").first).to_have_text("<b>$x$</b>")
    picture = page.locator(".jp-OutputArea img:visible")
    expect(picture).to_have_js_property("naturalWidth", 1092)
    source, end = picture.get_attribute("src"), target.locator("input").bounding_box()
    target.locator(".noUi-handle").hover()
    page.mouse.down()
    page.mouse.move(end["x"] + 20, end["y"] + 10, steps=3)
    expect(target.locator(".widget-readout:visible")).to_have_text("19")
    page.mouse.up()
    expect(target.locator("input:visible")).to_have_value("19")
    expect(picture).not_to_have_attribute("src", source)

    page.get_by_label("Heater 2").select_option("QLearning")
    expect(page.locator(".widget-html table")).not_to_contain_text("WoLFPHC")
    expect(page.get_by_text("delta_win", exact=True)).to_have_count(0)


def test_a_drag_after_an_edit_trains_the_new_code(lab):
    page = lab.page

    def edit_and_drag(body, pixels):
        cell = page.locator(".jp-CodeCell").nth(CELLS.index(MINE))
        count = cell.locator(".jp-InputPrompt").inner_text()
        cell.locator(".cm-content").fill(f"{MINE}; {body}")
        page.keyboard.press("Control+Enter")
        expect(cell.locator(".jp-InputPrompt")).not_to_have_text(count)
        handle = dial(page, "alpha").locator(".noUi-handle")
        handle.hover()
        start = handle.bounding_box()
        page.mouse.down()
        page.mouse.move(start["x"] + pixels, start["y"], steps=3)
        page.mouse.up()

    edit_and_drag("start = lambda self, seat: seat.sates", -200)
    expect(page.locator(".widget-html pre")).to_contain_text("Did you mean 'states'?")
    expect(page.locator(".widget-html pre")).not_to_contain_text("heaters_lib")
    edit_and_drag("extra: schedules.Rate = 0.3", 200)
    still = page.locator(".heaters-still")
    expect(still).to_contain_text(re.compile("alpha: 1, extra: 0.3.*Mine was edited"))
    expect(dial(page, "alpha").locator("input")).to_have_value("1")
    expect(page.locator("img.widget-image")).to_be_visible()


def test_a_saved_notebook_reopens_with_a_still_picture_and_no_bar(lab, page):
    enter(lab.page, "epsilon scale", "7")
    expect(lab.page.locator(".heaters-still")).to_contain_text("epsilon scale: 7")
    with lab.page.expect_response(lambda it: it.request.method == "PUT" and "explore.ipynb" in it.url):
        choose(lab.page, "File", "Save Notebook")
    saved = nbformat.read(lab.folder / "explore.ipynb", 4)
    assert [output.output_type for output in saved.cells[-1].outputs if output.get("data") != {}] == ["error"]

    # Copies have none of the first one's widgets. JupyterLab trusts only the one that it signed.
    (lab.folder / "trusted.ipynb").write_bytes((lab.folder / "explore.ipynb").read_bytes())
    saved.cells[0].source += " "
    nbformat.write(saved, lab.folder / "foreign.ipynb")
    page.set_viewport_size(WINDOW)
    page.goto(lab.address("trusted.ipynb") + "&reset")
    expect_a_still(page, "trusted.ipynb", in_place_of="model not found")
    page.locator(".jp-DirListing-item", has_text="foreign.ipynb").dblclick()
    expect_a_still(page, "foreign.ipynb", in_place_of="<Explorer:")


def expect_a_still(page, name, in_place_of):
    shown = page.get_by_role("tabpanel", name=name).locator(".jp-CodeCell", has_text="Explorer(")
    expect(shown.get_by_text(in_place_of)).to_be_attached()  # JupyterLab has given up on the widget
    expect(shown.get_by_text("epsilon scale: 7")).to_be_visible()
    expect(shown.locator(".jp-OutputArea img:visible")).to_have_js_property("naturalWidth", 1092)
    assert not re.search("Error displaying|Loading widget|display: none", shown.inner_text())


@pytest.mark.parametrize("ending", ["Shut Down Kernel", "Restart Kernel…"])
def test_the_workbenchs_cell_runs_in_a_fresh_kernel_and_its_controls_end_with_it(
    page, jupyterlab, tmp_path, ending
):
    notebook = nbformat.read(WORKBENCH, 4)
    notebook.cells = [cell for cell in notebook.cells if "= Explorer(" in cell.source]
    nbformat.write(notebook, tmp_path / "last.ipynb")
    page.set_viewport_size(WINDOW)
    still, controls = page.get_by_text("For its controls, run this cell").last, page.locator(".heaters-live")
    with jupyterlab(tmp_path) as address:
        page.goto(address("last.ipynb"), wait_until="commit")
        expect(page.get_by_text("| Idle")).to_be_visible()
        expect(still).to_be_visible()
        choose(page, "Run", "Run Selected Cell and Do not Advance")
        expect(controls.locator("img.widget-image")).to_be_visible()
        expect(still).to_be_hidden()

        # Wait for the server's answer, since it never exits if it is stopped in the middle of a restart.
        with page.expect_response(lambda it: "/restart" in it.url or it.request.method == "DELETE"):
            choose(page, "Kernel", ending)
            if ending.endswith("…"):
                page.locator(".jp-Dialog .jp-mod-accept").click()
        expect(controls).to_be_hidden()
        expect(still).to_be_visible()
        expect(page.locator(".jp-OutputArea img:visible")).to_have_js_property("naturalWidth", 1092)
