import re
import shutil
from pathlib import Path

import pytest
from pypdf import PdfReader

from heaters_report import project
from heaters_report.cli import main
from heaters_report.volume import Volume

GUIDE = Path(__file__).parents[2] / "docs" / "writing.md"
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
