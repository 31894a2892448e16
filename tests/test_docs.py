"""The manual's examples run and print what it says, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = ["README.md", "CHANGELOG.md"]
PAGES += sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md"))
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
OUTPUT = re.compile(r"^```output\n(.*?)^```", re.MULTILINE | re.DOTALL)
BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"""(?:\]\(|<img src=")(?!https?:)([^)"#]*)#?([^)"]*)""")


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def links(name):
    """The file and the anchor, which may be empty, of each link that stays in the project."""
    page, prose = ROOT / name, re.sub(r"`[^`]*`", "", BLOCK.sub("", read(name)))
    return [((page.parent / file).resolve() if file else page, at) for file, at in LINK.findall(prose)]


def anchors(name):
    """A linked heading spells out its anchor, since JupyterLab would make another than GitHub."""
    found = re.findall(r'^<a id="(.*?)"></a>\n\n#+ (.*)', BLOCK.sub("", read(name)), re.MULTILINE)
    return [at for at, heading in found if at == re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")]


@pytest.mark.parametrize("name", [name for name in PAGES if EXAMPLE.search(read(name))])
def test_a_pages_examples_run_in_order_and_print_its_output_blocks(name, tmp_path):
    text, script = read(name), ""
    for example in EXAMPLE.finditer(text):  # padded, so that a traceback gives the page's own line numbers
        script += "\n" * (text.count("\n", 0, example.start(1)) - script.count("\n")) + example[1]
    (tmp_path / "page.py").write_text(script, encoding="utf-8")
    environment = os.environ | {"MPLBACKEND": "agg", "HEATERS_PROGRESS": "0", "PYTHONUTF8": "1"}
    done = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    unread = "\n" + done.stdout
    for output in OUTPUT.findall(text):  # whole lines, in the page's order
        assert "\n" + output in unread
        unread = "\n" + unread.partition("\n" + output)[2]


@pytest.mark.parametrize("name", PAGES)
def test_a_pages_links_lead_to_files_and_headings(name):
    assert [file for file, _ in links(name) if not file.exists()] == []
    anchored = [(file, at) for file, at in links(name) if at and file.suffix == ".md"]
    assert [f"{file.name}#{at}" for file, at in anchored if at not in anchors(file)] == []


def test_the_way_in_lists_every_page():
    listed = {file for file, _ in links("docs/README.md")} | {ROOT / "docs/README.md"}
    assert [name for name in PAGES if name.startswith("docs/") and ROOT / name not in listed] == []
