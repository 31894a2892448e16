"""What a .py notebook holds as a comment stays one, and its magics stay magics."""

import jupytext
import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from heaters_report import pairs

COMMENTS = [
    "# copy the table first",
    "# cd ..",
    "# ls",
    "# rm -rf results",
    "#echo that",
    "# why?",
    "# what is this?",
    "# ? not sure",
    "if True:\n    # really?\n    pass",
    "#!pip install numpy",
    "#%matplotlib qt",
    "# cat and mouse \\\n# play on",
    "cat = 1\n# cat is the category of a room",
]
MAGICS = [
    "%matplotlib inline",
    "%%time\n# copy it\nx = 1",
    "%%bash\nls\n# copy it\necho a",
    "!echo a \\\n  b",
    "! echo a",
    "files = !ls",
    "took = %timeit -o 1",
    "for _ in 'ab':\n    %time 1",
    "# %time 1",
    'text = """\n# copy this\n# %time\n"""',
]


@pytest.fixture
def script(tmp_path):
    return tmp_path / "a.py"


@pytest.mark.parametrize("code", COMMENTS)
def test_a_comment_stays_one_there_and_back(script, code):
    script.write_text(f"# %%\n{code}\nx = 1\n")
    notebook = pairs.read(script)
    assert notebook.cells[0].source == f"{code}\nx = 1"
    jupytext.write(notebook, script, fmt="py:percent")
    assert pairs.read(script).cells == notebook.cells


@pytest.mark.parametrize("code", MAGICS)
def test_a_magic_is_read_as_jupytext_wrote_it(script, code):
    jupytext.write(new_notebook(cells=[new_code_cell(code)]), script, fmt="py:percent")
    assert pairs.read(script).cells[-1].source == code


@pytest.mark.parametrize("first", ["cp = 4.2", "from water import cp"])
def test_code_that_jupytext_commented_out_is_not_dropped_in_silence(script, first):
    jupytext.write(new_notebook(cells=[new_code_cell(f"{first}\ncp *= 1000")]), script, fmt="py:percent")
    with pytest.raises(ValueError, match="Give the variable cp another name"):
        pairs.read(script)


def test_a_pair_that_jupyterlab_only_opened_and_saved_has_no_edits(script):
    script.write_text("# %%\n# copy the table\nx = 1\n")
    opened, paired = jupytext.read(script), script.with_suffix(".ipynb")
    nbformat.write(opened, paired)
    assert not pairs.has_own_edits(paired, pairs.read(script))
    opened.cells[0].source += "\ny = 2"
    nbformat.write(opened, paired)
    assert pairs.has_own_edits(paired, pairs.read(script))
