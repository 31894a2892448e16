import io
import re

import nbformat
import pypdf
import pytest

from heaters_report import render
from heaters_report.execute import Chapter
from heaters_report.manuscript import manuscript
from heaters_report.project import BuildError

EQUATION = '<a id="eq-a"></a>\n$$a\n+ b$$'


@pytest.fixture
def rendered(tmp_path, volume):
    """The text of the PDF and the body of the page, for one notebook of Markdown cells."""

    def both(*cells, whole=True):
        cells = [nbformat.v4.new_markdown_cell(cell) if isinstance(cell, str) else cell for cell in cells]
        chapter = Chapter(tmp_path / "01_a.py", nbformat.v4.new_notebook(cells=cells), {})
        text = manuscript(volume.front, [chapter], whole=whole)
        pages = pypdf.PdfReader(io.BytesIO(render.pdf(text, tmp_path))).pages
        pdf = " ".join(" ".join(page.extract_text() for page in pages).split())
        return pdf, render.html(text, tmp_path).decode().rpartition("<main>")[2]

    return both


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("[it](#fig-absent)", "#fig-absent leads to no label or heading"),
        ("[it](02_absent.ipynb)", "02_absent.ipynb leads to no notebook"),
        ("[Nobody (1900)](references.md#nobody1900)", "no reference has the key nobody1900"),
        (r"$\mymacro{x}$", "cannot be typeset"),
        (r"$$x \tag{1}$$", "cannot be typeset"),
        (EQUATION, "eq-a is already used in 01_a.py, cell 1"),
        ('<a id="eq-b"></a> No maths.', "no displayed equation follows"),
        ("![A picture](picture.png)", "with nb.figure"),
    ],
)
def test_a_broken_reference_fails_the_build_and_names_the_cell(rendered, cell, reason):
    with pytest.raises(BuildError, match=f"01_a.py, cell 2 .*{reason}"):
        rendered(EQUATION, cell)


def test_a_link_out_of_a_choice_of_notebooks_keeps_its_words(rendered):
    pdf, _ = rendered("See [the later plot](02_absent.ipynb#fig-a).", whole=False)
    assert "See the later plot." in pdf


def test_sections_have_the_same_numbers_in_both_formats(rendered):
    appendix = nbformat.v4.new_markdown_cell("# Proofs", metadata={"tags": ["appendix"]})
    links = "[The section](#Who's-next?), [proofs](#Proofs) and [the equation](#eq-a)."
    pdf, page = rendered(
        "# One", "## Exercises\nTry it.\n# Two\nHeater 1's turn.\n## Who's next?", EQUATION, links, appendix
    )
    sentence = "Section 2.1, proofs (Appendix A) and Equation (1)."
    assert "Heater 1’s turn." in pdf
    assert sentence in pdf and "2.1 Who’s next?" in pdf
    assert sentence in " ".join(re.sub("<.*?>", "", page).split())
    assert "Try it." in page and "Try it." not in pdf


def test_text_stays_text(rendered):
    words = "#let x = 1 @key ]] // and <script>alert(1)</script> cost $5."
    pdf, page = rendered(f"Then {words}", f"| Cell |\n|---|\n| - {words} |", f"# Then {words}")
    assert pdf.count(words) == 4  # the heading is in the contents too
    assert "<script>" not in page and page.count("&lt;script&gt;") == 3


def test_a_long_wide_table_loses_no_row_and_repeats_its_header(rendered):
    rows = [f"| row{number}x | {'A sentence of some length. ' * 4} | b | c | d |" for number in range(60)]
    pdf, _ = rendered("\n".join(["| Name | Remark | B | C | D |", "|--|--|--|--|--|", *rows]))
    assert all(f"row{number}x" in pdf for number in range(60))
    assert pdf.count("Remark") > 1
