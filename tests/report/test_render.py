import base64
import io
import re
import shutil
import subprocess
from html import unescape

import matplotlib
import pandas as pd
import pypdf
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from PIL import Image
from playwright.sync_api import expect

from heaters_lib import notebook as nb
from heaters_lib.notebook import outputs
from heaters_report import render
from heaters_report.cells import code_parts
from heaters_report.paper import Author, BuildError, FrontMatter, Parameter

EQUATION = '<a id="eq-a"></a>\n$$a\n+ b$$'
TITLED = FrontMatter("A title")
EXPORTED = r"""% Encoding: UTF-8
@String{jmlr = "Journal of Learning"}
@article{DBLP:conf/x/M+94, author = {J{\"{u}}rgen M{\"u}ller}, title = {Cats {\textendash} \& 50\% Dogs},
  journal = jmlr, year = 1994, month = jul, doi = {10.1/a\_b}, file = {:C\:\\a.pdf:PDF}}
@article{stars, author = {Bee, K.}, title = {Stars}, journal = {\aap}, year = 2019}
"""


def shown(*bundles):
    displayed = [new_output("display_data", bundle) for bundle in bundles]
    return new_code_cell("work()", outputs=displayed, metadata={"tags": ["show"]})


def png():
    file = io.BytesIO()
    Image.new("RGB", (3000, 20)).save(file, "png")
    return base64.b64encode(file.getvalue()).decode()


def words_of(page):
    return " ".join(re.sub("(?s)Notebook: [^<]*|<.*?>", "", page).split())


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("[it](#fig-absent)", "#fig-absent leads to no label or heading"),
        ("[it](02_absent.ipynb)", "02_absent.ipynb leads to no notebook"),
        ("[it](nope.ipynb#fig-x)", "nope.ipynb#fig-x leads to no notebook"),
        ("[it](other/nope.py#fig-x)", "nope.py#fig-x leads to no notebook"),
        ("[it](01_a.py#fig-absent)", "leads to no label or heading"),
        ("[Nobody (1900)](references.md#nobody1900)", "no reference has the key nobody1900"),
        (r"$\mymacro{x}$", "cannot be typeset"),
        (r"$$a \tag{\mymacro}$$", "Undefined control sequence"),
        (r"$$a &= b$$", "Misplaced &"),
        (r"$\text{50% of it}$", "Missing close brace"),
        (r"$\href{https://example.invalid}{a}$", "cannot be typeset"),
        (r"$\text{中}$", "no font of the PDF has the character '中'"),
        (r"Some \textbf{words}", "textbf is TeX outside maths"),
        (r"\begin{align} a", "begin is TeX outside maths"),
        (r"$\newcommand{\a}{\a} \a$", "recursive macro"),
        ("$$a^2", "is TeX outside maths"),
        (r"\eqref{absent}", "nothing has the label absent"),
        ("[see @{a} and @{b}]", "put a semicolon before each further work"),
        ("[@nobody]", "no reference has the key nobody"),
        ("In 中文", "no font of the PDF has the character '中'"),
        ('<video src="a.mp4"></video>', "cannot hold <video>"),
        (shown({"image/png": "AAAA"}), "Typst cannot set this"),
        (shown({"text/plain": "<Figure size 640x480 with 1 Axes>"}), "pass it to nb.figure"),
        (shown({"text/html": "<script></script>"}), "cannot hold the output"),
        (EQUATION, "eq-a is already used in 01_a.py, cell 1"),
        ('<a id="eq-b"></a> No maths.', "no displayed equation follows"),
        ("![A picture](picture.png)", "picture.png cannot be read"),
    ],
)
def test_what_cannot_be_set_fails_the_build_and_names_the_cell(rendered, cell, reason):
    with pytest.raises(BuildError, match=f"01_a.py, cell 2 .*{reason}"):
        rendered(EQUATION, cell, shown())


@pytest.mark.parametrize(("whole", "file"), [(False, "02_b.py"), (True, "other volume/02_b.ipynb")])
def test_a_link_to_a_notebook_outside_the_build_keeps_its_words(rendered, tmp_path, whole, file):
    (tmp_path / "other volume").mkdir()
    (tmp_path / file).touch()
    pdf, _ = rendered(f"See [the later plot](<{file.replace('.py', '.ipynb')}#fig-a>).", whole=whole)
    assert "See the later plot." in pdf


def test_a_link_may_name_either_half_of_a_pair(rendered):
    pdf, _ = rendered(EQUATION, "[The equation](01_a.py#eq-a) is [the equation](01_a.ipynb#eq-a).")
    assert "Equation (1) is Equation (1)." in pdf


def test_sections_have_the_same_numbers_in_both_formats(rendered):
    appendix = new_markdown_cell("# Proofs", metadata={"tags": ["appendix"]})
    links = "[The section](#Who's-next?), [proofs](#Proofs) and [the equation](#eq-a)."
    pdf, page = rendered(
        "# One", "## Exercises\nTry it.\n# Two\nHeater 1's turn.\n## Who's next?", EQUATION, links, appendix
    )
    sentence = "Section 2.1, proofs (Appendix A) and Equation (1)."
    assert "Heater 1’s turn." in pdf
    assert sentence in pdf and "2.1 Who’s next?" in pdf
    assert sentence in words_of(page)
    assert "Try it." in page and "Try it." not in pdf


def test_a_comment_or_a_link_may_span_headings(rendered):
    draft = "<!--\n## Exercises\n\n## Old draft\nUnchecked.\n-->"
    pdf, page = rendered(f"See [this][1].\n\n{draft}\n\n## Next\n\n[1]: https://example.invalid")
    assert pdf == words_of(page) == "A title See this. 1 Next"


def test_text_stays_text(rendered):
    words = "#let x = 1 @key ]] // and <script>alert(1)</script> cost $5 if a<b and c>d."
    pdf, page = rendered(f"Then {words}", f"| Cell |\n|---|\n| - {words} |", f"# Then {words}")
    assert pdf.count(words) == 3
    assert "<script>" not in page and page.count("&lt;script&gt;") == 3


def test_a_long_wide_table_loses_no_row_and_repeats_its_header(rendered):
    rows = [f"| row{number}x | {'A sentence of some length. ' * 4} | b | c | d |" for number in range(60)]
    pdf, _ = rendered("\n".join(["| Name | Remark | B | C | D |", "|--|--|--|--|--|", *rows]))
    assert all(f"row{number}x" in pdf for number in range(60))
    assert pdf.count("Remark") > 1


def test_bars_and_dollars_stay_in_their_cells(rendered, monkeypatch):
    cell = new_code_cell("work()")

    def display(bundle, raw, metadata):
        cell.outputs.append(new_output("display_data", bundle, metadata=metadata))

    monkeypatch.setattr(outputs, "display", display)
    row = {"cost ($)": "$P(a | b)$", "n_runs": "$5|$10", "gain ($)": r"$\|x\|$ `a|b`", "last": 41}
    nb.table(pd.DataFrame([row]), "tab-a", "Words.")
    pdf, page = rendered(cell)
    assert "cost ($) n_runs gain ($) last" in pdf and "a|b 41" in pdf
    assert "P(a|b) $5|$10 ∥x∥ a|b 41" in unescape(words_of(page))


def test_a_bare_paper_holds_only_its_own_words(rendered, tmp_path):
    pdf, page = rendered("# Mine\n## Aim\nWords.", front=FrontMatter())
    assert pdf == words_of(page) == "Mine 1 Aim Words."
    metadata = pypdf.PdfReader(tmp_path / "a.pdf").metadata
    assert (metadata.title, metadata.author) == ("Mine", None)
    assert rendered("Words.", front=FrontMatter())[0] == "Words."


def test_front_matter_and_parameters_stay_text(rendered, tmp_path):
    odd = r"""1. & #a $b$ <b> `c` | *d* @e \(f\) "g" it's -- é ] v1.0"""
    front = FrontMatter(odd, odd, (Author(odd), Author("Zoë", odd)))
    parameters = {"a_b_": Parameter(odd, "x", odd)}
    pdf, page = rendered("Words.", front=front, parameters=parameters, whole=False, name="`a` $b$.py")
    assert pdf.lower().replace(" ", "").count(odd.replace(" ", "")) == 7 and "`a` $b$" in pdf
    assert unescape(words_of(page)).count(odd) == 7
    metadata = pypdf.PdfReader(tmp_path / "a.pdf").metadata
    assert (metadata.title, metadata.author) == (odd, f"{odd}, Zoë")


def test_equations_take_labels_tags_and_macros(rendered):
    pdf, page = rendered(
        r"$\newcommand{\half}[1]{\frac{#1}{2}}$",
        r"""\begin{align} a &= \half{b} \label{a} \\[1ex]
        - c &= d \nonumber \\
        e &= f \tag{B} \\
        \end{align}""",
        r"\begin{equation} {\rm g} = \begin{cases} 1 & x \\ 0 & y \end{cases} \label{g} \end{equation}",
        r"By \eqref{a}, $\eqref{g}$ and [the equation](#g).",
    )
    assert all("By (1), (2) and Equation (2)." in text for text in (pdf, words_of(page)))
    assert "(B)" in pdf and "\\" not in pdf and "half" not in page


def test_outputs_come_in_their_order(rendered, tmp_path):
    rates = pd.MultiIndex.from_product([[0.001], ["low", "high"]])
    frame = pd.DataFrame({"score": [7, 8]}, rates)
    cell = shown(
        {"text/markdown": "**First**"},
        {"text/plain": "[<matplotlib.lines.Line2D at 0x7f00>]"},
        {"image/png": png(), "text/plain": "<Figure size 3000x20 with 1 Axes>"},
        {"text/html": frame.to_html()},
        {"text/plain": "\x1b[31mLast\x1b[0m"},
    )
    for text in (both := rendered(cell))[0], words_of(both[1]):
        assert text.startswith("A title work() First score 0.001 low 7 high 8 Last")
    assert len(pypdf.PdfReader(tmp_path / "a.pdf").pages[0].images) == both[1].count("<img") == 1


def test_a_long_printed_line_is_cleaned_in_one_pass():
    line = "x" * 5_000_000  # a search that began again at each letter would run into the suite's time limit
    printed = new_output("stream", text=f"\x1b[31m10%\r20%\r{line}\r\n")
    *_, part = code_parts(new_code_cell("work()", outputs=[printed]), shown=False)
    assert part["text"] == line


def test_pictures_and_simple_html(rendered, tmp_path):
    (tmp_path / "my plot.png").write_bytes(base64.b64decode(png()))
    text = '![](my%20plot.png) ![](attachment:b.png) <img src="my plot.png"> H<sub>2</sub>O <b>is $ x $</b> ✓'
    pdf, page = rendered(new_markdown_cell(text, attachments={"b.png": {"image/png": png()}}))
    assert "<" not in pdf and "✓" in pdf
    assert page.count('src="data:image/png') == 3 and "H<sub>2</sub>O <strong>is <span" in page


@pytest.mark.parametrize("name", ["my room.png", "my%20room.png"])
def test_an_attachment_is_found_under_either_spelling_of_its_name(rendered, name):
    cell = new_markdown_cell("![](attachment:my%20room.png)", attachments={name: {"image/png": png()}})
    assert 'src="data:image/png' in rendered(cell)[1]


def test_accents_in_a_folder_or_at_the_end_of_a_heading_do_no_harm(rendered, tmp_path):
    (home := tmp_path / "Můj účet").mkdir()
    (home / "pokoj č.png").write_bytes(base64.b64decode(png()))
    (home / "další.py").touch()
    pdf, page = rendered("# *Et* voilà", "![](<pokoj č.png>) [Next](další.py#A)", name="Můj účet/a.py")
    assert pdf == "A title 1 Et voilà Next" and "<img" in page


def test_a_picture_on_the_web_becomes_a_link(rendered, capsys):
    picture, badge = "https://example.invalid/a.png", "[![Run](//example.invalid/b.svg)](https://run.invalid)"
    pdf, page = rendered(f'![A room]({picture}) {badge} <img src="{picture}">')
    assert pdf == words_of(page) == f"A title Picture: A room Picture: Run {picture}"
    assert re.findall('<a href="(https.*?)"', page) == [picture, "https://run.invalid", picture]
    assert capsys.readouterr().err.count("cell 1") == 3


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("[@doe, p. 3]", "(Doe 2001, 3)"),
        ("[see @doe; also @poe,\npp. 3-5]", "(see Doe 2001; also Poe 2015, 3–5)"),
        ("[@doe, if <n>]", "if <n>)"),
        ("[@O'Neil]", "(Neil 2018)"),
        ("[ask *@jack*], [ask @jack *now*]", "[ask @jack], [ask @jack now]"),
        ("[see @doe: p. 3]", "3)"),
        ("[@doe; @poe.]", "Poe 2015.)"),
        ("[@{doe}] a[@*]", "(Doe 2001) a[@*]"),
        ("Doe [-@doe]", "Doe (2001)"),
        ("[@doe, for $n$ rooms]", "rooms)"),
        (r"\cite{doe, poe}", "(Doe 2001; Poe 2015)"),
        (r"\citep[see][p. 3]{doe}", "(see Doe 2001, 3)"),
        (r"\citet[p. 3]{doe}", "Doe (2001, 3)"),
        (
            "[A @ B], [me@doe.org] and [ask @doe](https://example.invalid)",
            "[A @ B], [me@doe.org] and ask @doe",
        ),
    ],
)
def test_a_citation_takes_a_page_and_a_prefix(rendered, tmp_path, typed, printed):
    works = "@book{doe, author={Doe, J.}, title={A}, year=2001}\n"
    works += "@book{poe, author={Poe, A.}, title={B}, year=2015}"
    (tmp_path / "my.bib").write_text(works + "@book{O'Neil, author={Neil, O.}, title={C}, year=2018}")
    pdf, page = rendered(f"So {typed}.", front=FrontMatter("T", bibliography=(tmp_path / "my.bib",)))
    assert f"{printed}." in pdf and f"{printed}." in unescape(words_of(page))


def test_a_name_in_brackets_is_no_citation_and_may_be_a_link(rendered, capsys):
    pdf, _ = rendered("[thanks to @doe], [the @cache]\n\n[the @cache]: https://example.invalid")
    assert pdf == "A title [thanks to @doe], the @cache" and "names no key" in capsys.readouterr().err


def test_a_footnote_is_found_beyond_the_exercises(rendered):
    assert "Its words" in rendered("Mark.[^1]\n\n## Exercises\n\nTry.", "[^1]: Its words.")[0]


def test_a_footnote_is_found_in_any_cell_and_none_is_lost(rendered):
    pdf, page = rendered(
        "One.[^1] <b>Two.</b>[^far] `[^code]`\n\n[^1]: First\nnote.",
        "Three.[^1] Four.[^none]",
        "[^1]: Third.\n[^far]: Second.\n\n    And more.\n\n[^code]: Unmarked.",
    )
    prose = "One.1 Two.2 [^code] Three.3 Four.[^none] [^code]: Unmarked."
    for text in pdf, words_of(page):
        assert prose.replace(" ", "") in text.replace(" ", "")
        assert re.findall("First note|Second. And more|Third", text) == [
            "First note",
            "Second. And more",
            "Third",
        ]


@pytest.mark.parametrize(
    ("result", "kept"),
    [
        ("(42, <Axes: >)", True),
        ("(<Axes: title={'center': 'a'}>, 42)", True),
        ("[<matplotlib.lines.Line2D at 0x42>,\n <matplotlib.lines.Line2D at 0x43>]", False),
        ("array([[<Axes: title={'center': 'a > 42'}>, <Axes: >]], dtype=object)", False),
        ("(array([1., 2.]),\n array([0., 1., 2.]),\n <BarContainer object of 2 artists>)", False),
        ("{'whiskers': [<matplotlib.lines.Line2D at 0x42>], 'means': []}", False),
        ("""<Axes: xlabel="agent's">""", False),
        ("Text(0.42, 1.0, 'Cost (a)')", False),
        ("(<Figure size 420x480 with 1 Axes>, <Axes: >)", False),
    ],
)
def test_only_a_result_that_is_nothing_but_parts_of_a_plot_is_dropped(result, kept):
    assert len([*code_parts(shown({"text/plain": result}), shown=True)]) == 1 + kept


def test_an_exported_bibliography_is_cited(rendered, tmp_path):
    (tmp_path / "my.bib").write_text(EXPORTED, encoding="utf-8-sig")
    front = FrontMatter("T", bibliography=(tmp_path / "my.bib",))
    pdf, _ = rendered("[He](references.md#DBLP:conf/x/M+94) says so [@DBLP:conf/x/M+94].", front=front)
    assert "says so (Müller 1994)" in pdf and "Cats – & 50% Dogs" in pdf and "10.1/a_b" in pdf
    assert "Stars" not in pdf
    with pytest.raises(BuildError, match=r"reference stars.*unknown macro: \\aap"):
        rendered("[@stars]", front=front)


@pytest.mark.parametrize(
    ("citation", "hint"),
    [
        ("[@Star]", "Did you mean 'stars'"),
        ("[It](references.md#stras)", "Did you mean 'stars'"),
        ("[@doe]", "Is"),
    ],
)
def test_an_unknown_key_is_met_with_the_nearest(rendered, tmp_path, citation, hint):
    (tmp_path / "my.bib").write_text(EXPORTED, encoding="utf-8")
    with pytest.raises(BuildError, match=rf"the key \w+\. {hint}"):
        rendered(citation, front=FrontMatter("T", bibliography=(tmp_path / "my.bib",)))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"@book{a, title={A}, year={1}\n@book{b, title={B}}", "not valid BibTeX"),
        (b"@book{a, title={A}}\n@book{a, title={B}}", "key a to a second work"),
        (b"@book{a, title={\xe9}}", "not in UTF-8"),
        (b"TY  - JOUR", "no BibTeX entry"),
    ],
)
def test_a_broken_bibliography_is_named(tmp_path, content, reason):
    (tmp_path / "my.bib").write_bytes(content)
    with pytest.raises(BuildError, match=f"my.bib .*{reason}"):
        render.references([tmp_path / "my.bib"])


WIDE = [
    pd.DataFrame([range(10_000, 10_040)], ["label"]).to_html(),
    f"| a | b |\n|--|--|\n| {'x' * 300} | y |",
    f"```python\n{'a.b(1)' * 50}\n```",
    "$$" + "+".join(f"x_{{{number}}}" for number in range(50)) + "$$",
    "w" * 200,
    shown({"image/png": png()}),
]


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs poppler on the PATH")
def test_nothing_wide_runs_into_the_margin(rendered, tmp_path):
    pdf, _ = rendered(*WIDE)
    assert all(str(number) in pdf for number in range(10_000, 10_040)) and pdf.count("label") > 1
    subprocess.run(["pdftoppm", "-gray", "-r", "50", "a.pdf", "page"], cwd=tmp_path, check=True)
    for page in map(Image.open, tmp_path.glob("page-*")):
        margin = page.crop((page.width * 18.7 // 21, 0, page.width, page.height))
        assert margin.getextrema() == (255, 255)


def test_the_page_keeps_its_width_and_sets_no_maths_in_its_title(rendered, page, tmp_path):
    rendered(*WIDE, front=FrontMatter(r"\(a\)"))
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator("h1")).to_have_text(r"\(a\)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_on_a_phone_a_wide_equation_shrinks_and_its_numbers_stay_beside_their_rows(rendered, page, tmp_path):
    rendered(r"\begin{align} a &= " + "x + " * 9 + r"x \label{a} \\ b &= 1 \label{b} \end{align}")
    page.goto((tmp_path / "a.html").as_uri())
    boxes = "all => all.map(it => it.getBoundingClientRect().toJSON())"
    wide, _ = page.locator(".math > svg").evaluate_all(boxes)
    page.set_viewport_size({"width": 360, "height": 700})
    rows, numbers = page.locator(".math > svg").evaluate_all(boxes)
    assert rows["width"] < wide["width"] and rows["right"] < numbers["left"] < numbers["right"] < 360
    assert (numbers["top"], numbers["bottom"]) == pytest.approx((rows["top"], rows["bottom"]), abs=1)


def test_a_font_of_the_users_own_supplies_a_missing_character(rendered, tmp_path, monkeypatch):
    (own := tmp_path / "own").mkdir()
    shutil.copy(f"{matplotlib.get_data_path()}/fonts/ttf/LastResortHE-Regular.ttf", own)
    monkeypatch.setenv("TYPST_FONT_PATHS", str(own))
    assert "中" in rendered("In 中")[0]
