import dataclasses
import io
import re
import sys

import pytest

from heaters_report import cli, files, pairs, project
from heaters_report.paper import FrontMatter


@pytest.fixture
def planned(monkeypatch, tmp_path, unbuilt):
    """Run the command up to the point where work would start; returns the chapters that it would run."""
    monkeypatch.chdir(tmp_path)

    def plan(*arguments):
        calls = []
        monkeypatch.setattr(cli, "build", lambda *arguments, **_: calls.append(arguments))
        status = cli.main([f"--notebooks={unbuilt / 'notebooks'}", *arguments])
        assert status == (0 if calls else 1)
        return calls and calls[0][1]

    return plan


@pytest.mark.parametrize(
    "content",
    [
        b"decay: 0.001\nstart: 10\n",
        b"\xef\xbb\xbfdecay: 1e-3\r\nstart: 1e1\r\n",
        b"# mine\n---\ndecay: .001  # slow\n\nstart: '10'\nworkers:\n",
        b'{"decay": 1E-03, "start": 10.0, "workers": null}',
        "decay: +0.001\nstart: 1_0".encode("utf-16"),
    ],
)
def test_a_file_as_people_save_it(planned, tmp_path, content):
    (tmp_path / "my.yaml").write_bytes(content)
    parameters = planned("--params=my.yaml")[0].parameters
    assert {name: it.value for name, it in parameters.items()} == {"decay": 0.001, "start": 10, "effort": 1}


def test_json_is_read_as_json(planned, tmp_path, capsys):
    (tmp_path / "my.json").write_bytes(b'\xef\xbb\xbf{\r\n\t"decay": 1e-1,\r\n\t"workers": null\r\n}')
    assert planned("--params=my.json")[0].parameters["decay"].value == 0.1
    (tmp_path / "my.json").write_text('{"decay": 0.1, "decay": 0.2}')
    assert not planned("--params=my.json")
    assert "my.json cannot be read as JSON: decay is given twice" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"alpha: 0.1\nseed: 1\nalpha: 0.2", "alpha is given twice, first on line 1"),
        (b"alhpa: 0.1", "no parameter 'alhpa'. Did you mean 'alpha'?"),
        (b"Alpha: 0.1", "Did you mean 'alpha'?"),
        (b"alpha: 0,1", "alpha should be a finite number written like 0.25"),
        (b"alpha: .nan", "alpha should be a finite number"),
        (b"alpha:", "alpha should be a finite number"),
        (b"episodes: 5.000", "episodes is ambiguous: write 5000 or 5"),
        (b"seed: 010", "seed is ambiguous"),
        (b"runs: yes", "runs should be a finite number"),
        (b"runs: [3, 4]", "runs should be a finite number"),
        (b"runs: 3.5", "runs should be a valid integer"),
        (b"runs: 2", "runs should be greater than or equal to 3"),
        (b"targets: [11, 20]", "targets should be less than or equal to 19"),
        (b"targets: [11]", "targets should be two temperatures"),
        (b"delta_lose: 0.01", "should be at least delta_win"),
        (b"team_sizes: [4, 2]", "in rising order"),
        (b"runs: 1e6\nepisodes: 1e9", "runs=1000000 and episodes=1000000000 needs about"),
        (b"alpha = 0.1", "Write one `name: value` a line"),
        (b"alpha:0.1", "with a space after the colon"),
        (b"seed: 1\n\talpha: 0.1", r"line 2 ('\talpha: 0.1')"),
        (b"", "is empty"),
        (b"# caf\xe9\nalpha: 0.1", "Save it as UTF-8"),
    ],
)
def test_a_bad_file_is_refused_before_any_work(planned, tmp_path, capsys, content, reason):
    (tmp_path / "my.yaml").write_bytes(content)
    assert not planned("--params=my.yaml")
    assert reason in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--set=alpha"], "--set takes name=value"),
        (["--set=alpha=0.1", "--set=alpha=0.2"], "alpha is given twice"),
        (["--set", "alpha=0.1", "seed=2"], "Repeat --set before each parameter: --set seed=2"),
        (["--set=alpha=2"], "alpha should be less than or equal to 1"),
        (["--params=absent.yaml"], "absent.yaml"),
        (["01_coolng"], "Did you mean '01_cooling'?"),
        (["--jobs=0"], "--jobs should be at least 1"),
        (["--volume=companion"], "there is no companion/[0-9]*.py"),
        (["1", "--only=2"], "no part of this build"),
        ([f"--output={project.REPORT}"], "holds the committed PDFs"),
        (["--in-place"], "whole volume with the defaults"),
        (["--copy-notebooks=mine"], "only copies"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(planned, capsys, arguments, reason):
    assert not planned(*arguments)
    assert reason in capsys.readouterr().err


@pytest.mark.parametrize("name", ["2", "02", "later", "02_later", "02_later.ipynb"])
def test_a_notebook_is_chosen_by_number_or_name(planned, name):
    assert [chapter.source.name for chapter in planned(name)] == ["02_later.py"]


def test_notebooks_keep_the_order_given(planned):
    assert [chapter.source.stem for chapter in planned("2", "1")] == ["02_later", "01_cooling"]


def test_a_default_edited_in_a_copy_is_checked(checkout, capsys):
    (checkout / "notebooks/02_later.py").write_text('# %% tags=["parameters"]\nalpha = 3')
    assert cli.main([f"--notebooks={checkout / 'notebooks'}"]) == 1
    assert re.search("02_later.py: .* alpha should be less", capsys.readouterr().err)


def test_the_parameters_cell_is_read_as_a_kernel_reads_it(tmp_path, capsys):
    (source := tmp_path / "mine.py").write_text(
        '# %% tags=["parameters"]\n# %matplotlib inline\nhare = 3  # Worth'
    )
    assert cli.main([str(source), "--list-parameters"]) == 0
    assert capsys.readouterr().out.split() == ["hare", "=", "3", "Worth"]
    source.write_text('# %% tags=["parameters"]\nhare = 3\nstag = = 4')
    assert cli.main([str(source)]) == 1
    assert "mine.py: the cell tagged `parameters` has a slip in line 2" in capsys.readouterr().err


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1)])
def test_a_notebook_in_another_encoding_is_named(tmp_path, capsys, encoding, line):
    (tmp_path / "mine.py").write_text("# %% [markdown]\n# Café au lait", encoding=encoding)
    assert cli.main([str(tmp_path / "mine.py")]) == 1
    assert f"mine.py: line {line} is not UTF-8 text. Save it as UTF-8." in capsys.readouterr().err


def test_the_parameters_of_a_paper_are_listed(capsys):
    assert cli.main(["3", "--list-parameters", "--set=targets=10,13"]) == 0
    assert re.search(r"(?m)^targets = \(10, 13\) +Targets of the two heaters", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("03_q_learning.py", "Two Heaters"),
        ("companion/01_soccer.ipynb", "Learning"),
        ("workbench.py", "Learning"),
    ],
)
def test_a_path_to_one_of_our_notebooks_keeps_its_volume(monkeypatch, tmp_path, name, title):
    volumes = []
    monkeypatch.setattr(cli, "build", lambda volume, *_, **__: volumes.append(volume))
    assert cli.main([f"--copy-notebooks={tmp_path}"]) == 0
    for root in (project.NOTEBOOKS, tmp_path):
        assert cli.main([str(root / name), "--preset=quick"]) == 0
        assert volumes[-1].front.title.startswith(title) and volumes[-1].folder == root
    assert cli.main([str(tmp_path / name), "--title=Mine"]) == 0
    assert dataclasses.replace(volumes[-1].front, bibliography=()) == FrontMatter("Mine")


def test_every_link_of_a_copy_opens_a_file_inside_it(tmp_path):
    assert cli.main([f"--copy-notebooks={tmp_path}"]) == 0
    targets = {
        (page.parent / file).resolve()
        for page in tmp_path.rglob("*.*")
        if page.suffix in (".md", ".py", ".ipynb") and page.name != "writing.md"  # its links are examples
        for file in re.findall(
            r"(?<!`)\[[^][]*\]\(([\w./-]+\.(?:md|ipynb|py|png))[#)]", page.read_text("utf-8")
        )
    }
    assert tmp_path / "docs/sweeps.md" in targets and pairs.is_as_built(tmp_path / "workbench.py")
    assert [file for file in targets if not (file.exists() and file.is_relative_to(tmp_path))] == []


def test_copying_never_overwrites_or_shadows_an_edit(monkeypatch, refreshed, tmp_path, contents):
    monkeypatch.setattr(files, "NOTEBOOKS", refreshed / "notebooks")
    monkeypatch.setattr(files, "MANUAL", refreshed / "docs")
    assert cli.main([f"--copy-notebooks={tmp_path}"]) == 0
    assert contents(tmp_path) == contents(refreshed / "notebooks")
    (tmp_path / "01_cooling.ipynb").write_text("edited")
    (tmp_path / "01_cooling.py").unlink()
    expected = contents(tmp_path)
    (tmp_path / "references.md").unlink()
    assert cli.main([f"--copy-notebooks={tmp_path}"]) == 0
    assert contents(tmp_path) == expected


def test_a_tag_that_is_nearly_ours_gets_a_warning(tmp_path, capsys):
    (source := tmp_path / "mine.py").write_text(
        '# %% tags=["Teaching", "notebook_only", "slow", "show"]\nx = 1'
    )
    assert cli.main([str(source), "--list-parameters"]) == 0
    assert re.findall("Is it '(.*)'", capsys.readouterr().err) == ["teaching", "notebook-only"]


def test_a_folder_whose_name_the_output_cannot_spell_is_no_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe := io.BytesIO(), "cp1252", write_through=True))
    assert cli.main([f"--new={tmp_path / 'Můj účet'}"]) == 0
    assert b"Build it with: heaters-report" in pipe.getvalue()
