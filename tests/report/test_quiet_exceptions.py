"""An exception that renders its own traceback is still traced to its cell."""

import pytest

from heaters_report.cli import main

HALT = """# %%
class Halt(Exception):
    def _render_traceback_(self):
        return {}

# %%
raise Halt("too cold")
"""


@pytest.mark.parametrize("traceback", [None, "one line"])
def test_the_cell_is_named_whatever_the_traceback(tmp_path, capsys, traceback):
    (tmp_path / "a.py").write_text(HALT.format(repr(traceback)))
    assert main([str(tmp_path / "a.py"), f"--output={tmp_path / 'out'}"]) == 1
    said = capsys.readouterr().err
    assert "a.py, cell 2" in said and "failed: Halt: too cold" in said
