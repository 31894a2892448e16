import pytest

from heaters_lib.notebook.parameters import Parameters
from heaters_report import build, cli, files, project


@pytest.fixture
def planned(monkeypatch, tmp_path, refreshed):
    """Run the command up to the point where work would start; returns the chapters that it would run."""
    monkeypatch.chdir(tmp_path)

    def plan(*arguments):
        calls = []
        monkeypatch.setattr(cli, "build", lambda *arguments, **_: calls.append(arguments))
        status = cli.main([f"--notebooks={refreshed / 'notebooks'}", *arguments])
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
    assert planned("--params=my.yaml")[0].parameters == {"decay": 0.001, "start": 10, "effort": 1}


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
        (b"runs: [3, 4]", "runs should be a valid integer"),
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
        (["--set=alpha=0.1", "--set=alpha=0.2"], "gives alpha twice"),
        (["--set=alpha=2"], "alpha should be less than or equal to 1"),
        (["--params=absent.yaml"], "absent.yaml"),
        (["01_coolng"], "Did you mean '01_cooling'?"),
        (["--jobs=0"], "--jobs should be at least 1"),
        (["--volume=companion"], "no numbered .py notebook"),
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


def test_a_default_edited_in_a_copy_is_used_and_checked(tmp_path):
    source = tmp_path / "01_mine.py"
    source.write_text('# %% tags=["parameters"]\nalpha = 0.3\nmy_own = 2')
    assert build.load(source, {"seed": 1}).parameters == {"alpha": 0.3}
    source.write_text('# %% tags=["parameters"]\nalpha = 3')
    with pytest.raises(project.BuildError, match=r"01_mine.py: Parameter alpha should be less"):
        build.load(source, {})


def test_help_lists_every_parameter():
    assert all(f"  {name}=" in cli.parser().format_help() for name in Parameters.model_fields)


def test_copying_never_overwrites_or_shadows_an_edit(monkeypatch, refreshed, tmp_path, contents):
    monkeypatch.setattr(files, "NOTEBOOKS", refreshed / "notebooks")
    assert cli.main([f"--copy-notebooks={tmp_path}"]) == 0
    assert contents(tmp_path) == contents(refreshed / "notebooks")
    (tmp_path / "01_cooling.ipynb").write_text("edited")
    (tmp_path / "01_cooling.py").unlink()
    expected = contents(tmp_path)
    (tmp_path / "references.md").unlink()
    assert cli.main([f"--copy-notebooks={tmp_path}"]) == 0
    assert contents(tmp_path) == expected
