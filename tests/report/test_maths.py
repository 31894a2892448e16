"""Where the glyphs of a formula land, as read back from the PDF, and what the page holds of it."""

import re
import unicodedata
from typing import NamedTuple

import pypdf
import pytest
from nbformat.v4 import new_markdown_cell

from heaters_report.paper import BuildError, FrontMatter

EM = 0.97 * 10.5


class Glyph(NamedTuple):
    x: float
    y: float
    character: str


@pytest.fixture
def glyphs(rendered, tmp_path):
    """Each glyph of the cells' maths, by its plain letter, with its place in ems."""

    def read(*cells):
        rendered(*cells)
        found = {}

        def note(text, page, line, font, size):
            if text.strip() and "MathJax" in font["/BaseFont"]:
                x, y = line[4] * page[0] + page[4], line[5] * page[3] + page[5]
                found[unicodedata.normalize("NFKC", text.strip())] = Glyph(x / EM, y / EM, text.strip())

        pypdf.PdfReader(tmp_path / "a.pdf").pages[0].extract_text(visitor_text=note)
        return found

    return read


@pytest.mark.parametrize("dollars", ["$", "$$"])
def test_an_index_stands_beside_a_norm(glyphs, dollars):
    at = glyphs(rf"{dollars}\|w\|_7{dollars}")
    assert at["7"].x - at["∥"].x == pytest.approx(0.5, abs=0.05) and 0.1 < at["w"].y - at["7"].y < 0.4


def test_the_columns_of_align_stand_apart_and_its_numbers_beside_their_rows(glyphs):
    at = glyphs(r"""\begin{align} a &= 7 & 8 b &= 4 \cr
        \begin{split} c &= d \\ &= e \label{inner} \end{split} \\
        f &= g % \label{no}
        \tag{B} \end{align}""")
    assert at["8"].x - at["7"].x > 2 and at["a"].y == pytest.approx(at["8"].y)
    assert at["c"].y > at["1"].y > at["e"].y and at["B"].y == pytest.approx(at["f"].y, abs=0.01)
    assert at[")"].x * EM == pytest.approx(18.5 / 2.54 * 72, abs=5) and "2" not in at


def test_old_commands_mean_what_they_do_in_tex(glyphs):
    at = glyphs(r"$$x_{\rm{m}} {1 \over y^{2}} \bm{b} \overrightarrow{AB}$$")
    assert [at[letter].character for letter in "xmb"] == ["\U0001d465", "m", "\U0001d483"]
    assert at["1"].y > at["x"].y > at["y"].y and at["→"].y > at["A"].y


@pytest.mark.parametrize("tex", [r"$$a \\ b \\$$", r"\begin{equation} a \\ b \label{c} \end{equation}"])
def test_two_backslashes_start_a_line_anywhere(glyphs, tex):
    at = glyphs(tex)
    assert at["a"].y - at["b"].y > 1


def test_spaces_have_their_widths(glyphs):
    ems = {"": 0, r"\,": 3 / 18, r"\;": 5 / 18, r"\!": -3 / 18, r"\quad": 1, r"\hspace{1.5em}": 1.5}
    at = glyphs(*(f"$1{space} {letter}$" for space, letter in zip(ems, "abcdef", strict=True)))
    assert [at[letter].x - at["a"].x for letter in "abcdef"] == pytest.approx([*ems.values()], abs=0.01)


def test_a_long_formula_runs_on_to_the_next_line(glyphs):
    at = glyphs("$a" + " + x" * 40 + " = b$")
    assert at["a"].y - at["b"].y > 1 and at["b"].x * EM < 18.5 / 2.54 * 72


def test_a_macro_holds_from_its_definition_even_where_the_pdf_leaves_that_out(glyphs):
    hidden = new_markdown_cell(r"$\newcommand{\it}{p}$", metadata={"tags": ["teaching"]})
    at = glyphs(hidden, r"$\it$ $\renewcommand{\it}{q}$ $\it$")
    assert [*at] == ["p", "q"]


def test_a_heading_keeps_its_maths_in_the_bookmarks(rendered, tmp_path):
    rendered(r"# The rate $\alpha = 1$")
    assert pypdf.PdfReader(tmp_path / "a.pdf").outline[0].title.endswith("The rate α=1")


def test_the_page_draws_each_formula_and_speaks_it_and_takes_no_link_from_it(rendered):
    _, page = rendered(r"""$x < \text{<b>}$ $\mmlToken{mi}[href="https://example.invalid"]{y}$""")
    used = set(re.findall('xlink:href="#(.*?)"', page))
    assert used and used == set(re.findall('<path id="(.*?)"', page))
    assert "<mi>x</mi><mo>&lt;</mo>" in page and "<b>" not in page and "example.invalid" not in page


def test_the_same_maths_gives_the_same_bytes(rendered, tmp_path):
    def built():
        rendered(r"$\sum_i x_i$")
        return (tmp_path / "a.pdf").read_bytes()

    assert built() == built()


def test_a_formula_may_nest_deeply_but_not_without_end(rendered):
    assert rendered("$" + r"\sqrt{" * 30 + "x" + "}" * 30 + "$")[1].count("<msqrt>") == 30
    with pytest.raises(BuildError, match="Nested too deeply"):
        rendered(r"$\def\again{\sqrt{\again}} \again$")


def test_the_heading_that_becomes_the_title_may_hold_maths(rendered):
    assert "function Words" in rendered("# The $Q$ function\nWords.", front=FrontMatter())[0]


def test_no_two_rows_share_a_number(rendered):
    rows = r"\begin{align} a \label{a} \cr b \label{b} \\[1ex] c \label{c} \end{align}"
    assert "(2), (3), (4)." in rendered(rows, r"$$x \tag{1}$$", r"\eqref{a}, \eqref{b}, \eqref{c}.")[0]


def test_an_accent_leaves_no_gap_in_a_word(glyphs):
    at = glyphs(r"$\text{ée}1$", r"$\text{ee}2$")
    assert at["1"].x == pytest.approx(at["2"].x, abs=0.01)
