import re
import shutil
from pathlib import Path

import pytest
from nbformat.v4 import new_markdown_cell, new_notebook
from pypdf import PdfReader

from heaters_report import project, render
from heaters_report.cli import main
from heaters_report.manuscript import manuscript
from heaters_report.paper import Chapter, FrontMatter
from heaters_report.volume import Volume

GUIDE = Path(__file__).parents[2] / "docs" / "writing.md"
TITLED = FrontMatter("A title")
SECOND = """# %% [markdown]
# # Later on
#
# Recall [the cooling law](01_cooling.ipynb#eq-cooling) and [the curve](01_cooling.ipynb#fig-cooling).
"""
PAPER = """title: A title
subtitle: A subtitle
abstract: Opening words.
bibliography: references/*.bib
folder: ../notebooks
notebooks: "*.py"
"""


@pytest.fixture(scope="session")
def unbuilt(tmp_path_factory):
    """A small checkout. Its first notebook is the example of docs/writing.md."""
    root = tmp_path_factory.mktemp("checkout")
    (root / "notebooks").mkdir()
    example = re.search(r"```python\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)[1]
    (root / "notebooks/01_cooling.py").write_text(example, encoding="utf-8")
    (root / "notebooks/02_later.py").write_text(SECOND)
    shutil.copy(project.NOTEBOOKS / "jupytext.toml", root / "notebooks")
    shutil.copytree(project.REPORT / "references", root / "report/references")
    (root / "report/report.yaml").write_text(PAPER)
    return root


@pytest.fixture(scope="session")
def volume(unbuilt):
    return Volume.read(unbuilt / "report/report.yaml")


@pytest.fixture(scope="session")
def refreshed(unbuilt, tmp_path_factory):
    """The same after `make report`."""
    root = Path(shutil.copytree(unbuilt, tmp_path_factory.mktemp("refreshed"), dirs_exist_ok=True))
    assert main([str(root / "report/report.yaml"), "--in-place"]) == 0
    return root


@pytest.fixture
def checkout(refreshed, tmp_path):
    """A copy of it that a test may change."""
    return Path(shutil.copytree(refreshed, tmp_path / "a checkout"))


@pytest.fixture
def refresh(checkout, capsys):
    """Builds that copy in place, and returns the exit status and what was said."""
    return lambda *options: (
        main([str(checkout / "report/report.yaml"), "--in-place", *options]),
        capsys.readouterr().err,
    )


@pytest.fixture
def contents():
    return lambda folder: {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def text_of():
    return lambda pdf: " ".join(" ".join(page.extract_text() for page in PdfReader(pdf).pages).split())


@pytest.fixture
def rendered(tmp_path):
    """The text of the PDF and the body of the page, for one notebook. Both files stay in `tmp_path`."""

    def both(*cells, whole=True, front=TITLED, parameters=None, name="01_a.py"):
        cells = [new_markdown_cell(cell) if isinstance(cell, str) else cell for cell in cells]
        chapter = Chapter(tmp_path / name, new_notebook(cells=cells), parameters or {})
        text = manuscript(front, [chapter], whole=whole)
        printed, page = render.paper(text, tmp_path)
        (tmp_path / "a.pdf").write_bytes(printed)
        (tmp_path / "a.html").write_bytes(page)
        pages = PdfReader(tmp_path / "a.pdf").pages
        pdf = " ".join(" ".join(page.extract_text() for page in pages).split())
        return pdf, page.decode().rpartition("<body>")[2]

    return both


@pytest.fixture(scope="session")
def interactive(tmp_path_factory):
    """A user's folder, after two papers that link to each other were built in place."""
    root = Path(
        shutil.copytree(Path(__file__).with_name("papers"), tmp_path_factory.mktemp("papers") / "mine")
    )
    shutil.copy(project.NOTEBOOKS / "jupytext.toml", root)
    shutil.copy(project.STARTER / "references.bib", root)
    for paper in ("cooling.yaml", "sequel.yaml"):
        assert main([str(root / paper), "--in-place"]) == 0
    return root
