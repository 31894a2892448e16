"""Papers that are not ours, built from a folder of their own."""

import jupytext
import nbformat
import pytest

from heaters_report.cli import main
from heaters_report.paper import Author, FrontMatter
from heaters_report.volume import Volume

HUNT = """# %% [markdown]
# # The hunt
#
# As [Doe (2001)](references.md#doe) says.

# %% tags=["parameters"]
hare = 3  # What a hare is worth
name = "Bond"
start = ("left", 1)
alpha = 5.0

# %% tags=["show"]
import sys
from beside import WORD

print(hare, ascii(name), start, alpha, WORD, open("beside.txt").read())
print("Mind the gap", file=sys.stderr)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "my {paper}"
    folder.mkdir()
    (folder / "hunt.py").write_text(HUNT)
    (folder / "beside.py").write_text("WORD = 'imported'")
    (folder / "beside.txt").write_text("read")
    (folder / "mine.bib").write_text("@book{doe, author={Doe, Jane}, title={Hares}, year=2001}")
    jupytext.write(jupytext.reads("# %% [markdown]\n# # Afterwards", "py:percent"), folder / "after.ipynb")
    return folder


def test_one_command_gives_a_paper_with_nothing_of_ours(folder, tmp_path, text_of, capsys):
    front = ["--title=My title", "--author=A. Writer", f"--bibliography={folder / 'mine.bib'}"]
    values = ["--set=hare=2.5", '--set=name=007 "\\', "--set=start=up,2"]
    assert main([str(folder / "hunt.py"), *front, *values]) == 0
    assert "Mind the gap" in capsys.readouterr().err
    printed = nbformat.read(tmp_path / "build/executed/hunt.ipynb", 4).cells[-1].outputs
    assert [output.text for output in printed] == ["""2.5 '007 "\\\\' ('up', 2) 5.0 imported read\n"""]
    text, page = text_of(tmp_path / "build/hunt.pdf"), (tmp_path / "build/executed/references.md").read_text()
    assert all(words in text for words in ("My title", "A. Writer", "What a hare is worth", "Doe, Jane"))
    assert "doe" in page
    everything = text + page + (tmp_path / "build/hunt.html").read_text(encoding="utf-8")
    assert [
        it for it in ("Berka", "Two Heaters", "lib developers", "choice of notebooks") if it in everything
    ] == []


def test_a_file_describes_a_paper_of_several_notebooks(folder, tmp_path, text_of, contents, capsys):
    paper = folder / "mine.yaml"
    paper.write_text("bibliography: mine.bib\nnotebooks: [hunt.py, after.ipynb]\nparameters:\n  hare: 1e1")
    assert main([str(paper)]) == 0
    text, whole = text_of(tmp_path / "build/mine.pdf"), contents(tmp_path / "build")
    assert text.rindex("10 'Bond'") < text.rindex("Afterwards")
    capsys.readouterr()
    assert main([str(paper), "--only=after"]) == 0
    assert "hunt" not in capsys.readouterr().err and contents(tmp_path / "build") == whole
    assert main([str(paper), "--only=after", "--set=hare=1"]) == 1
    assert "hunt.py last ran with other parameters" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("paper", "options", "reason"),
    [
        ("title: T", [], "mine.yaml: it lists no notebooks"),
        ("notebooks: hunt.py\nauthor: A", [], "no setting 'author'. Did you mean 'authors'?"),
        ("notebooks: hunt.py\ntitle: A: B", [], "line 2"),
        ("notebooks: hunt.py\ntitle: Study #1 of R&D", [], "at the #: put the text in quotes"),
        ("notebooks: hunt.py\nsubtitle: #1 of two", [], "subtitle would lose words"),
        ("notebooks: hunt.py\nauthors:\n- Zoë\n- Team #2", [], "line 4"),
        ("notebooks: hunt.py\nabstract: &c and more", [], "abstract would lose words at the &"),
        ("notebooks: hunt.py\ntitle: [A]", [], "title should be text"),
        ("notebooks: hunt.py\nauthors: [{name: A, affiliation: B, C}]", [], "quotes around any comma"),
        ("notebooks: hunt.py\nauthors:\n- name: A\n  affiliation: Lab #2", [], "line 4"),
        ("notebooks: [{name: A}]", [], "notebooks should be a list of text"),
        ("notebooks: hunt.py\nparameters: hare=2", [], "parameters should be indented"),
        ("notebooks: hunt.py\nbibliography: absent.bib", [], "there is no absent.bib"),
        ("notebooks: hunt.py\ncheck: absent:check", [], "No module named 'absent'"),
        ("notebooks: mine.bib", [], "mine.bib is no notebook"),
        ("notebooks: hunt.py\nparameters: {hair: 2}", [], "no parameter 'hair'. Did you mean 'hare'?"),
        ("notebooks: hunt.py", ["--set=gamma=0.5"], "no parameter 'gamma'"),
        ("notebooks: hunt.py", ["--set=hare=many"], "hunt.py: Parameter hare should be a finite number"),
        ("notebooks: after.ipynb", ["--in-place"], "would overwrite after.ipynb"),
        ("notebooks: hunt.py\nbibliography: mine.bib", ["--in-place"], "which no build wrote"),
    ],
)
def test_a_bad_paper_is_refused_before_any_work(folder, tmp_path, contents, capsys, paper, options, reason):
    (folder / "mine.yaml").write_text(paper)
    (folder / "references.md").write_text("My reading list")
    before = contents(tmp_path)
    assert main([str(folder / "mine.yaml"), *options]) == 1
    assert reason in capsys.readouterr().err and contents(tmp_path) == before


def test_a_comment_that_cuts_no_text_is_fine(folder):
    lines = [
        'title: "Study #1"  # draft',
        "subtitle: C# in R&D",
        "# Who",
        "authors: [A, {name: B, affiliation: 'C, D'}]  # so far",
    ]
    lines += [
        "abstract: >-  # short",
        "  No. #1",
        "notebooks: hunt.py  # one",
        "parameters:",
        "  title: x # y",
    ]
    (folder / "mine.yaml").write_text("\n".join(lines))
    assert Volume.read(folder / "mine.yaml").front == FrontMatter(
        "Study #1", "C# in R&D", (Author("A"), Author("B", "C, D")), "No. #1"
    )


@pytest.mark.parametrize("file", ["mine.yaml", "hunt.py"])
def test_a_preset_belongs_to_its_paper(folder, capsys, file):
    (folder / "mine.yaml").write_text("notebooks: hunt.py")
    command = [str(folder / file), "--preset=quick", "--list-parameters"]
    assert main(command) == 1 and "no preset 'quick'" in capsys.readouterr().err
    (folder / "presets").mkdir()
    (folder / "presets/quick.yaml").write_text("hare: 7")
    assert main(command) == 0 and "hare = 7" in capsys.readouterr().out
    (folder / "presets/quick.yaml").write_text("hair: 7")
    assert main(command) == 1 and "Did you mean 'hare'?" in capsys.readouterr().err


def test_the_starter_builds_and_overwrites_nothing(tmp_path, text_of, contents, capsys):
    assert main([f"--new={tmp_path}"]) == 0
    assert main([str(tmp_path / "paper.yaml"), "--in-place"]) == 0
    assert "of a possible 80" in text_of(tmp_path / "paper.pdf")
    (tmp_path / "study.py").write_text("Mine")
    (tmp_path / "paper.yaml").unlink()
    before = contents(tmp_path)
    assert main([f"--new={tmp_path}"]) == 1
    assert "already has" in capsys.readouterr().err and contents(tmp_path) == before


def test_a_paper_without_a_bibliography_may_cite_the_projects_sources(folder, capsys):
    (folder / "short.py").write_text("# %% [markdown]\n# # Short\n#\n# [Them](references.md#watkins1992)")
    assert main([str(folder / "short.py")]) == 0
    page = (folder.parent / "build/short.html").read_text(encoding="utf-8")
    assert "Watkins" in page and "Berka" not in page
    (folder / "short.py").write_text("# %% [markdown]\n# # Short\n#\n# [Doe](references.md#doe)")
    assert main([str(folder / "short.py")]) == 1 and "the key doe" in capsys.readouterr().err
