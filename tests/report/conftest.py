import re
import shutil
from pathlib import Path

import pytest

from heaters_report import project
from heaters_report.build import refresh

GUIDE = Path(__file__).parents[2] / "docs" / "writing.md"
SECOND = """# %% [markdown]
# # Later on
#
# Recall [the cooling law](01_cooling.ipynb#eq-cooling) and [the curve](01_cooling.ipynb#fig-cooling).
"""


@pytest.fixture(scope="session")
def volume():
    return project.Volume("report", "A title", "A subtitle", "Opening words.", ".")


@pytest.fixture(scope="session")
def refreshed(tmp_path_factory, volume):
    """A small checkout after `make report`. Its first notebook is the example of docs/writing.md."""
    root = tmp_path_factory.mktemp("checkout")
    (root / "notebooks").mkdir()
    example = re.search(r"```python\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)[1]
    (root / "notebooks/01_cooling.py").write_text(example)
    (root / "notebooks/02_later.py").write_text(SECOND)
    shutil.copy(project.NOTEBOOKS / "jupytext.toml", root / "notebooks")
    refresh(volume, root / "notebooks", root / "report", jobs=2)
    return root


@pytest.fixture
def checkout(refreshed, tmp_path):
    """A copy of it that a test may change."""
    return Path(shutil.copytree(refreshed, tmp_path / "a checkout"))


@pytest.fixture
def contents():
    return lambda folder: {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
