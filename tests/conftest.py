import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import expect, sync_playwright

# A shell starts background jobs with SIGINT ignored, and the tests of Ctrl-C would then wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)

PATIENCE = 180  # seconds, which only a failing test waits out


@pytest.fixture(scope="module")  # no wider, since Playwright's event loop would block those of other tests
def browser():
    """A Chromium that reaches only files and loopback or, with HEATERS_BROWSER=firefox, such a Firefox."""
    name = os.environ.get("HEATERS_BROWSER", "chromium")
    if not (program := shutil.which(name)):
        pytest.skip(f"needs {name} on the PATH")
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        if "firefox" in name:
            no_names = {"network.dns.disabled": True}
            yield playwright.firefox.launch(
                channel="moz-firefox", executable_path=program, firefox_user_prefs=no_names
            )
        else:
            loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
            yield playwright.chromium.launch(executable_path=program, args=[loopback_only])


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(1000 * PATIENCE)
        yield context.new_page()


@pytest.fixture(scope="session")
def jupyterlab(tmp_path_factory):
    """`with jupyterlab(folder) as address` serves it, with default settings; `address(name)` opens a file."""

    @contextmanager
    def serving(folder):
        home = tmp_path_factory.mktemp("jupyter")
        folders = {f"JUPYTER_{name}_DIR": str(home / name) for name in ("RUNTIME", "CONFIG", "DATA")}
        environment = os.environ | folders | {"IPYTHONDIR": str(home / "ipython")}
        (home / "CONFIG/labconfig").mkdir(parents=True)  # the offer of news would cover a corner of the page
        quiet = {"disabledExtensions": {"@jupyterlab/apputils-extension:announcements": True}}
        (home / "CONFIG/labconfig/page_config.json").write_text(json.dumps(quiet))
        command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
        command += ["--ip=127.0.0.1", "--port=0"]
        command += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
        command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
        with subprocess.Popen(command, cwd=folder, env=environment) as server:
            try:
                deadline = time.monotonic() + PATIENCE
                while not list(home.glob("RUNTIME/jpserver-*-open.html")):
                    assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
                    time.sleep(0.2)
                running = json.loads(next(home.glob("RUNTIME/jpserver-*.json")).read_text())
                yield lambda name: f"{running['url']}lab/tree/{name}?token={running['token']}"
            finally:
                server.terminate()
                with suppress(subprocess.TimeoutExpired):  # it never exits if a kernel is restarting
                    server.wait(PATIENCE / 6)
                server.kill()

    return serving
