import pytest
from nbformat.v4 import new_code_cell, new_notebook

from heaters_report import pairs

IMPORTS = "import numpy as np\nfrom heaters_lib import train"


@pytest.mark.parametrize(
    ("source", "collapsed"),
    [
        ('nb.say(f"{max(x.mean(), 1):.0f} is {gap.in_words()}")', True),
        ('words = "up" if x else "down"\nif y:\n    words += ", ".join(names)\nnb.abstract(words)', True),
        ("from heaters_lib import notebook as nb\nnb.finding()", True),
        ('result = train(game)\nnb.say("Done.")', False),
        ('nb.say(f"{train(game).returns.mean()}")', False),
        ('nb.say(f"{np.median(x)}")', False),
        ('nb.say(f"{mine(x)}")', False),
        ('nb.say(f"{list(map(train, games))}")', False),
        ('r = a @ b if c else ""\nnb.say(r)', False),
        ('gap = a - b\nnb.say(f"{gap}")', False),
        ('nb.table(x, "tab-a", "")\nnb.say("Done.")', False),
        ('%time x = 1\nnb.say("Done.")', False),
        ('x = "nb.say("', False),
    ],
)
def test_only_prose_is_collapsed(source, collapsed):
    notebook = pairs.tidy(new_notebook(cells=[new_code_cell(IMPORTS), new_code_cell(source)]))
    assert ("jupyter" in notebook.cells[1].metadata) == collapsed
