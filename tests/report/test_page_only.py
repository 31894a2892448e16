"""What the page has and the PDF has not: teaching, solutions, downloads and links to other papers."""

import base64
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from heaters_lib.notebook.outputs import NOTE
from heaters_report.cli import main
from heaters_report.paper import BuildError, FrontMatter, Neighbour, notebook_key

TEACHING = {"tags": ["teaching"]}
SOLUTIONS = """# %% [markdown]
# # Solutions
# %%
import this_first
# %% [markdown]
# ## Exercise 1
# Seven.
# %%
assert first
# %% [markdown]
# ## Exercise 10
# By [the equation](../01_a.ipynb#eq-a).
# %%
assert tenth
"""


def test_teaching_stays_out_of_the_pdf_and_moves_no_number(rendered):
    aside = '## By hand\n<a id="eq-t"></a>\n$$t$$\nSee [the equation](#eq-t).'
    main = '# Next\n<a id="eq-a"></a>\n$$a$$\nSee [the equation](#eq-a).'
    pdf, page = rendered("# First", new_markdown_cell(aside, metadata=TEACHING), main)
    assert "By hand" not in pdf and "2 Next" in pdf and "Equation (1)" in pdf
    assert all(words in page for words in ("By hand", "Equation\xa0(T1)", "Equation\xa0(1)"))


@pytest.mark.parametrize("link", ["[it](#eq-t)", r"\eqref{eq-t}"])
def test_the_paper_cannot_lean_on_teaching(rendered, link):
    with pytest.raises(BuildError, match=r"cell 2 .* which the PDF leaves out"):
        rendered(new_markdown_cell('<a id="eq-t"></a>\n$$t$$', metadata=TEACHING), link)


@pytest.mark.parametrize("label", ["###### eq-a", '<h6 class="tocSkip" style="font-size: 0">eq-a</h6>\n'])
def test_a_label_may_be_a_heading(rendered, label):
    pdf, page = rendered(f"Words\n{label}\n$$a$$\nSee [the equation](#eq-a).")
    assert "See Equation (1)" in pdf and "eq-a" not in pdf and 'id="eq-a"' in page


def test_an_exercise_holds_its_own_solution_and_the_code_that_it_needs(rendered, tmp_path):
    (tmp_path / "my answers").mkdir()
    (tmp_path / "my answers/a.py").write_text(SOLUTIONS)
    links = [f"{n}. Why? [Solution](my%20answers/a.ipynb#Exercise-{n})" for n in (1, 10)]
    pdf, page = rendered('<a id="eq-a"></a>\n$$a$$', "\n".join(["## Exercises", *links]))
    first, tenth = re.findall(r"(?s)<summary>Solution.*?</details>", page)
    assert "Seven" in first and "this_first" in first and "tenth" not in first
    assert 'href="#eq-a"' in tenth and "this_first" in tenth and "Seven" not in tenth
    assert "Seven" not in pdf
    with pytest.raises(BuildError, match=r"cell 1 .* no such heading"):
        rendered("## Exercises\n1. [Solution](my%20answers/a.py#Exercise-2)")


RESULTS = """# %%
import pandas as pd
from heaters_lib import notebook as nb, plots
# %% [markdown]
# ## Exercise 1
# %%
print("Steps:", 3 + 4)
plots.figure()[1].plot([1, 2])
# %%
nb.figure(plots.figure()[0], "fig-cooling", "Caption" + " of a figure.", data=None)
nb.table(pd.DataFrame({"x": [1 / 8]}), "tab-a", "A table.", digits=3)
pd.DataFrame({"y": [6 * 7]})
"""


@pytest.fixture
def answers(checkout):
    """The file to which an exercise of that checkout links."""
    (checkout / "notebooks/answers").mkdir()
    with (checkout / "notebooks/02_later.py").open("a") as notebook:
        notebook.write("# ## Exercises\n# 1. [Solution](answers/a.ipynb#Exercise-1)\n")
    return checkout / "notebooks/answers/a.py"


def solution_on(page):
    return re.search(r"(?s)<summary>Solution.*?</details>", page.read_text(encoding="utf-8"))[0]


def test_a_solution_shows_its_results_on_the_page_and_in_its_notebook(checkout, refresh, answers):
    answers.write_text(RESULTS)
    assert refresh("--only", "2")[0] == 0
    shown = solution_on(checkout / "report/report.html")
    assert all(words in shown for words in ("Steps: 7", "Caption of a figure.", ">0.125<", ">42<"))
    assert len(re.findall(r'<img[^>]*src="data:image/png', shown)) == 2 and "Line2D" not in shown
    assert nbformat.read(answers.with_suffix(".ipynb"), 4).cells[2].outputs[0].text == "Steps: 7\n"

    status, said = refresh("--only", "1")
    assert status == 0 and "a.py" not in said and solution_on(checkout / "report/report.html") == shown


def test_a_build_in_place_keeps_a_solution_that_was_edited_in_jupyter(refresh, answers):
    answers.write_text("# %% [markdown]\n# ## Exercise 1\n# Seven.")
    worked = nbformat.v4.new_notebook(cells=[new_code_cell("mine = 1")])
    nbformat.write(worked, answers.with_suffix(".ipynb"))
    assert refresh("--only", "2")[0] == 0
    assert nbformat.read(answers.with_suffix(".ipynb"), 4) == worked


def test_a_solution_that_fails_is_shown_without_its_results(checkout, refresh, answers, tmp_path, capsys):
    answers.write_text(SOLUTIONS)
    status, said = refresh("--only", "2")
    assert status == 0 and "a.py, cell 2 ('import this_first') failed" in said
    assert main([str(checkout / "notebooks/02_later.py"), f"--output={tmp_path / 'out'}"]) == 0
    assert "without their results" in capsys.readouterr().err
    assert "Seven" in solution_on(tmp_path / "out/02_later.html")


def test_a_solution_that_fails_leaves_the_others_their_results_and_its_notebook_current(
    checkout, refresh, answers
):
    with (checkout / "notebooks/02_later.py").open("a") as notebook:
        notebook.write("# 2. [Solution](answers/b.ipynb#Exercise-1)\n")
    answers.write_text(RESULTS)
    for name in ("first", "second"):
        answers.with_stem("b").write_text(f"# %% [markdown]\n# ## Exercise 1\n# %%\n{name}")
        assert refresh("--only", "2")[0] == 0
        assert nbformat.read(answers.with_name("b.ipynb"), 4).cells[1].source == name
    assert "Steps: 7" in solution_on(checkout / "report/report.html")


def downloaded(page):
    """The cells of the notebook that the page offers."""
    text = base64.b64decode(re.search(r'base64,([^"]*)" download="01_a.ipynb"', page)[1]).decode()
    return [cell.source for cell in nbformat.reads(text, 4).cells]


def test_the_notebook_to_download_holds_nothing_that_the_paper_leaves_out(rendered):
    private = {"tags": ["notebook-only"]}
    cells = new_code_cell("key = 'secret'", metadata=private), new_markdown_cell("secret", metadata=private)
    _, page = rendered("# First<!-- secret -->", new_code_cell("x = 1"), *cells)
    assert downloaded(page)[1:3] == ["# First", "x = 1"]
    assert "secret" not in str(downloaded(page))


@pytest.mark.parametrize(
    ("code", "needed"), [("import numpy", False), ("from heaters_lib import envs", True)]
)
def test_the_notebook_to_download_says_how_to_run_it(rendered, code, needed):
    opening = downloaded(rendered(new_code_cell(code))[1])[0]
    assert "Run All Cells" in opening and ("pip install" in opening) == needed


def test_a_link_in_the_notebook_to_download_arrives_or_becomes_words(rendered, tmp_path):
    (tmp_path / "a.bib").write_text(
        "@book{a_b, title={Cited}, year=2000} @book{c, title={Other}, year=2001} @book{d, title={D}}"
    )
    (tmp_path / "s.py").write_text(SOLUTIONS)
    (tmp_path / "p.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    kept = "[here](#First) [web](https://example.org/a.md) `[code](b.py)`"
    changed = {
        "[A [1]](../references.md#a_b)": "[A [1]](#a_b)",
        "[two\nlines](../b.ipynb)": "two\nlines (in b.ipynb)",
        '<a href="notes.txt">notes</a>': "notes (in notes.txt)",
        "[me](01_a.ipynb#First)": "[me](#First)",
    }
    said = new_output("display_data", {"text/markdown": "[B](references.md#d)"})
    code = new_code_cell('say(f"[{x[0]}](b.ipynb#c) [B](references.md#{key})"); f[0](x.md)', outputs=[said])
    _, page = rendered(
        '# First\n<a id="eq-a"></a>\n$$a$$',
        kept,
        " ".join(changed),
        code,
        '![a](p.svg) <img src="p.svg">',
        "## Exercises\n1. Why? [Solution](s.ipynb#Exercise-1)",
        front=FrontMatter("A title", bibliography=(tmp_path / "a.bib",)),
    )
    _, _, same, links, code, pictures, exercise, solutions, works = downloaded(page)
    assert same == kept and links == " ".join(changed.values())
    assert code == 'say(f"{x[0]} (in b.ipynb) [B](#{key})"); f[0](x.md)'
    assert pictures.count("data:image/svg+xml;base64,") == 2
    assert exercise.endswith("[Solution](#Solution-1)") and "### Solution 1\n\nSeven." in solutions
    assert re.findall("#### (.*)", works) == ["a_b", "d"] and "*Cited*" in works


def test_a_link_into_a_neighbouring_paper_finds_its_place_there(rendered, tmp_path):
    (tmp_path / "02_b.py").touch()
    _, theirs = rendered('# Théirs\n## A part\n<a id="eq-a"></a>\n$$a$$\n<a id="b"></a>', name="02_b.py")
    front = FrontMatter("Mine", see_also=(Neighbour("b & c", "<B>", (notebook_key(tmp_path / "02_b.py"),)),))
    pdf, mine = rendered("[x](02_b.ipynb) [y](02_b.py#A-part) [z](02_b.ipynb#eq-a)[](02_b.py#b)", front=front)
    places = re.findall(r'href="b%20%26%20c.html#(.*?)"', mine)
    assert len(places) == 4 and all(f'id="{place}"' in theirs for place in places)
    assert "&lt;B&gt;" in mine and pdf == "Mine x y z"


def test_a_link_in_a_sentence_keeps_its_word_and_finds_its_own_heading(rendered, tmp_path):
    (tmp_path / "s.py").write_text("# %% [markdown]\n# ## Ex 1.1\n# Wrong.\n# ## Ex 11\n# Right.")
    _, page = rendered("## Exercises\nRead the [solution](s.py#Ex-11) twice.")
    assert "Read the solution twice." in page and "Right." in page and "Wrong." not in page


@pytest.mark.parametrize(
    ("tags", "reason"), [([[], []], "a second"), ([["notebook-only"]], "too, or it would")]
)
def test_the_opening_takes_one_finding_and_none_that_is_hidden(rendered, tags, reason):
    def cell(tags, **note):
        output = new_output("display_data", {"text/markdown": "Found."}, metadata={NOTE: note})
        return new_code_cell("nb.finding()", outputs=[output], metadata={"tags": tags})

    with pytest.raises(BuildError, match=reason):
        rendered(cell([], kind="finding"), *(cell(each, kind="decoration", fills=True) for each in tags))
