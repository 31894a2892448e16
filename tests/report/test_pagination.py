import re

import numpy as np
import pypdf
import pytest
from nbformat.v4 import new_code_cell, new_output

from heaters_lib.notebook.outputs import NOTE
from heaters_report.paper import Parameter

SENTENCE = "The room cools a little, and then a heater warms it up again. "
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="450pt" height="{}pt"><path d="M0 0H9V9"/></svg>'


def figure_cell(folder, number, height):
    (folder / "figures").mkdir(exist_ok=True)
    (folder / f"figures/fig-{number}.svg").write_text(PICTURE.format(height))
    note = {"kind": "figure", "label": f"fig-{number}", "caption": f"Caption{number}x"}
    return new_code_cell(
        "draw()", outputs=[new_output("display_data", {"text/plain": ""}, metadata={NOTE: note})]
    )


def heights_of_words(page):
    heights = []
    page.extract_text(visitor_text=lambda text, matrix, *_: text.strip() and heights.append(matrix[5]))
    return heights


@pytest.mark.parametrize("seed", range(2))
def test_figures_stay_in_their_subsections_and_leave_no_large_gap(rendered, tmp_path, seed):
    random, cells = np.random.default_rng(seed), ["# All"]
    for number in range(12):
        figure = figure_cell(tmp_path, number, random.integers(150, 330))
        before, *after = (SENTENCE * random.integers(4, 12) for _ in range(3))
        cells += [f"## Heading{number}x\n{before}", figure, *after]
    text = re.sub(r"\W", "", rendered(*cells)[0])
    places = [text.rindex(f"{word}{number}x") for number in range(12) for word in ("Heading", "Caption")]
    assert places == sorted(places)
    for page in pypdf.PdfReader(tmp_path / "a.pdf").pages[1:-1]:
        assert 70 < min(heights_of_words(page)) < 70 + 694 / 5


def test_a_figure_passes_neither_one_that_was_announced_nor_the_last_section(rendered, tmp_path):
    tall, short, last = (figure_cell(tmp_path, *figure) for figure in enumerate([420, 100, 500]))
    cells = SENTENCE * 55, tall, "Look at this:", short, SENTENCE, last
    text, _ = rendered(*cells, parameters={"n": Parameter(1, 1, "")})
    assert re.search("Caption0x Look at this: Figure 2. Caption1x .*Caption2x A Parameters", text)
