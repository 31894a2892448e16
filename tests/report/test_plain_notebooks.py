"""A notebook that was written for Jupyter alone appears as it does there."""

import base64
import json
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from heaters_report.cli import main

PLOT = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.title('Fall' + 'ing')"
TABLE = "import pandas as pd\npd.DataFrame({'Co' + 'st': [6 * 7]})"


@pytest.fixture
def built(tmp_path, capsys, text_of):
    def build(*cells):
        cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
        nbformat.write(new_notebook(cells=cells), tmp_path / "mine.ipynb")
        assert main([str(tmp_path / "mine.ipynb"), "--output", str(tmp_path / "out")]) == 0
        return text_of(tmp_path / "out/mine.pdf"), capsys.readouterr().err

    return build


def test_it_keeps_its_code_plots_and_tables_and_is_told_what_paper_cannot_hold(built, tmp_path):
    video = "from IPython.display import HTML\nHTML('<video></video>')"
    pdf, said = built(PLOT, TABLE, video, new_markdown_cell("## Exercises\nTry it."))
    assert "plt.plot([1, 2])" in pdf and "Falling" in pdf and "Cost 0 42" in pdf
    assert "Only the notebook can show this output" in pdf and "cell 3" in said
    assert "cell 4 ('## Exercises'): the PDF leaves out `Exercises`" in said
    stored = json.loads(next(tmp_path.glob("out/**/mine.ipynb")).read_bytes())
    assert [*stored["cells"][0]["outputs"][-1]["data"]] == ["image/png", "text/plain"]


def test_one_that_chooses_what_to_show_is_told_of_a_plot_that_the_pdf_leaves_out(built):
    pdf, said = built(PLOT, new_code_cell(TABLE, metadata={"tags": ["show"]}))
    assert "Falling" not in pdf and "Cost 0 42" in pdf
    assert "cell 1" in said and "its plot is not in the PDF" in said


def test_a_dead_link_keeps_its_words(rendered, capsys):
    assert rendered("See [one](02_absent.ipynb#A) and [two](#absent).")[0] == "A title See one and two."
    assert capsys.readouterr().err.count("so it keeps only its words") == 2


def test_maths_is_preferred_to_its_picture(rendered):
    both = new_output("display_data", {"text/latex": r"$\displaystyle 1 + 2$", "image/png": "AAAA"})
    pdf, page = rendered(new_code_cell("total", outputs=[both]))
    assert "1+2" in pdf.replace(" ", "") and "<img" not in page


def test_a_heading_with_a_number_of_its_own_gets_no_other(rendered):
    assert rendered("## 2. A\n## B\n## 3. C\n[It](#2.-A)")[0] == "A title 2. A B 3. C It (Section 2)"
    assert rendered("## 0.5 is enough")[0] == "A title 1 0.5 is enough"


def test_its_download_takes_no_maths_or_code_for_a_link(rendered):
    kept = "$\\mathcal{L}[f](s)$ and <code>fs[i](0.5)</code>"
    _, page = rendered(f"{kept} [a](<01 b.ipynb#c>) _[d](e%20f.ipynb)")
    download = json.loads(base64.b64decode(re.search(r'ipynb\+json;base64,([^"]+)', page)[1]))
    assert download["cells"][1]["source"] == [f"{kept} a (in 01 b.ipynb) _d (in e f.ipynb)"]
