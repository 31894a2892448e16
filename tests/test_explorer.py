import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import matplotlib.pyplot as plt
import nbformat
import pytest
import xarray as xr
from playwright.sync_api import expect, sync_playwright

from heaters_lib import agents, envs, schedules, train
from heaters_lib.explorer import Explorer

SIZE = {"episodes": 25, "runs": 3}


class Fussy(agents.Fixed):
    patience: schedules.Rate = 0.33

    def check(self):
        if self.patience == 0.5:
            raise ValueError("<b>not</b> a half")


def test_every_control_reaches_the_experiment_and_redraws():
    figures = plt.get_fignums()
    explorer = Explorer(**SIZE)
    first, second = explorer.seats
    pictures = {bytes(explorer.picture.value)}
    room = {"target1": 10, "target2": 13, "decay": 0.96, "noise_sd": 0.5, "reward": "soft"}
    moves = [(explorer.room[name], value) for name, value in room.items()]
    moves += [
        (first.sliders["alpha"], 0.1),
        (second.sliders["epsilon"], 5),
        (second.sliders["delta_win"], 0.01),
    ]
    for control, value in moves:
        control.value = value
        pictures.add(bytes(explorer.picture.value))
    assert len(pictures) == 1 + len(moves)
    learners = [
        agents.QLearning(alpha=0.1, epsilon=schedules.Hyperbolic(scale=1)),
        agents.WoLFPHC(alpha=0.9, delta_win=0.01, epsilon=schedules.Hyperbolic(scale=5)),
    ]
    game = envs.heaters("mixed", "soft", targets=(10, 13), decay=0.96, noise_sd=0.5)
    xr.testing.assert_identical(explorer.result, train(game, learners, trace=24, **SIZE))
    assert plt.get_fignums() == figures


def test_every_learner_on_the_menu_plays():
    explorer = Explorer(**SIZE)
    seat = explorer.seats[0]
    for name in seat.choice.options:
        seat.choice.value = name
        assert explorer.result is not None, explorer.status.value
        assert explorer.result.attrs["learner0"].startswith(f"{name}(")


def test_the_ends_of_the_sliders_draw():
    explorer = Explorer(agents.Fixed(), **SIZE)
    for name, value in [("target1", 14), ("noise_sd", 0), ("target2", 0), ("decay", 0.9), ("target1", 0)]:
        explorer.room[name].value = value
        assert explorer.result is not None, explorer.status.value


def test_an_own_learner_gets_sliders_and_its_error_is_shown_as_text():
    explorer = Explorer({"<i>$_$": Fussy()}, **SIZE)
    slider = explorer.seats[0].sliders["patience"]
    assert slider.value == 0.33 and "&lt;i&gt;$_$" in explorer.scores.value
    slider.value = 0.5
    assert "&lt;b&gt;not" in explorer.status.value
    assert explorer.result is None and explorer.picture.layout.display == "none"
    slider.value = 0.7
    assert explorer.learners[0].patience == 0.7 and explorer.picture.layout.display is None


@pytest.mark.parametrize(
    ("learners", "message"), [(agents.QLearning, "expected learners"), ([Fussy(), Fussy()], "one name")]
)
def test_a_bad_menu_is_refused(learners, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Explorer(learners)


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook that holds the explorer, in a JupyterLab of its own on loopback."""
    cells = [
        "from heaters_lib import envs\nenvs.matrix_game([[1]], [[1]], name='<b>$x$</b>')",
        "from heaters_lib.explorer import Explorer\nExplorer()",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "explore.ipynb")
    token = secrets.token_hex()
    folders = {
        name: str(tmp_path / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    }
    environment = (
        os.environ | folders | {"JUPYTER_RUNTIME_DIR": str(tmp_path / "run"), "JUPYTER_TOKEN": token}
    )
    offline = [
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--ip=127.0.0.1",
        "--port=0",
        "--no-browser",
        "--allow-root",
    ]
    with subprocess.Popen([*command, *offline], cwd=tmp_path, env=environment) as server:
        try:
            record = tmp_path / "run" / f"jpserver-{server.pid}.json"
            for _ in range(600):
                if server.poll() is not None or record.with_name(f"{record.stem}-open.html").exists():
                    break
                time.sleep(0.2)
            yield f"{json.loads(record.read_text())['url']}lab/tree/explore.ipynb?token={token}"
        finally:
            server.terminate()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_it_works_in_jupyterlab(lab, tmp_path):
    expect.set_options(timeout=180_000)
    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[loopback_only])
        page = browser.new_page(viewport={"width": 1400, "height": 1600})
        page.set_default_timeout(180_000)
        page.goto(lab)
        page.get_by_text("| Idle").wait_for()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()

        expect(page.locator(".jp-OutputArea strong")).to_have_text("<b>$x$</b>")
        picture, scores = page.locator("img.widget-image"), page.locator(".widget-html table")
        expect(picture).to_have_js_property("naturalWidth", 1092)
        expect(scores).to_contain_text("QLearning")
        before, source = scores.text_content(), picture.get_attribute("src")

        slider = page.locator(".widget-slider", has_text="Coefficient")
        slider.locator(".noUi-handle").drag_to(slider.locator(".widget-readout"))
        expect(slider.locator(".widget-readout")).to_have_text("0.990")
        expect(scores).not_to_have_text(before)
        expect(picture).not_to_have_attribute("src", source)

        page.get_by_label("Heater 1").select_option("PHC")
        expect(scores).not_to_contain_text("QLearning")
        expect(page.get_by_text("delta", exact=True)).to_be_visible()
        expect(page.locator(".jp-OutputArea img")).to_have_count(1)
        expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
        page.screenshot(path=tmp_path / "explorer.png")
        browser.close()
