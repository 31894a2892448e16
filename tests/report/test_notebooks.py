"""The committed notebooks are current, and complete enough for nbval to have something to compare."""

import collections
import os
import re
import subprocess
import sys

import nbformat
import pytest

from heaters_report import chapters, pairs, project, render
from heaters_report.project import NOTEBOOKS, REPORT
from heaters_report.volume import Volume
from heaters_study.ranges import RANGES

VOLUMES = {name: Volume.read(file) for name, file in project.VOLUMES.items()}
NUMBERED = [source for volume in VOLUMES.values() for source in volume.notebooks]
SOURCES = NUMBERED + [source for volume in VOLUMES.values() for source in volume.also_refresh]
SOLUTIONS = sorted((NOTEBOOKS / "solutions").glob("**/*.py"))


def each(paths):
    return pytest.mark.parametrize("source", paths, ids=lambda path: path.stem)


def executed(source):
    return nbformat.read(source.with_suffix(".ipynb"), as_version=4)


def prose(notebook):
    """All Markdown that a reader sees, typed or computed, without its code."""
    typed = [cell.source for cell in notebook.cells if cell.cell_type == "markdown"]
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    computed = [output.get("data", {}).get("text/markdown", "") for output in outputs]
    return re.sub(
        r"(`+).*?\1", lambda code: code[0].replace("](", ""), "\n".join(typed + computed), flags=re.S
    )


@each(SOURCES)
def test_the_executed_notebook_matches_its_source_and_every_cell_ran(source):
    notebook = executed(source)
    assert pairs.fingerprint(notebook) == pairs.fingerprint(pairs.read(source)), (
        "run make report or companion"
    )
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert any(cell.outputs for cell in code)
    assert not any("nbval" in f"{cell.source} {cell.metadata}".lower() for cell in code), (
        "no cell may opt out"
    )


@each(NUMBERED)
def test_the_parameters_come_first_and_are_checked(source):
    notebook = pairs.read(source)
    first, second, *_ = (
        it for it in notebook.cells if it.cell_type == "code" and "jupyter" not in it.metadata
    )
    assert "parameters" in first.metadata.tags
    assert "nb.check_parameters(globals(), ranges.check)" in second.source


def test_a_parameter_has_one_default_one_meaning_and_a_range():
    declared = collections.defaultdict(set)
    for chapter in chapters.load(VOLUMES["report"], NUMBERED, {}):
        for name, parameter in chapter.parameters.items():
            declared[name].add(parameter)
    assert [name for name, found in declared.items() if len(found) > 1 or not found.pop().meaning] == []
    assert set(declared) == set(RANGES)


@each(SOURCES)
def test_every_link_works_in_jupyterlab(source):
    broken = []
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(executed(source))):
        target = source.parent / file if file else source.with_suffix(".ipynb")
        if target.exists() and anchor:
            text = (
                prose(executed(target)) if target.suffix == ".ipynb" else target.read_text(encoding="utf-8")
            )
            headings = re.findall(r"<h6.*?>(.*?)</h6>", text) + [
                re.sub("[`*]", "", words).replace(" ", "-") for words in re.findall(r"(?m)^#+ (.*)", text)
            ]
            # In a notebook that is not yet open, JupyterLab finds only headings.
            if anchor not in headings + re.findall(r'<a id="(.*?)">', "" if file else text):
                broken.append(f"{file}#{anchor}")
        elif not target.exists():
            broken.append(file)
    assert broken == []


def test_the_page_of_references_is_current_and_no_key_is_used_twice():
    entries = "".join(path.read_text(encoding="utf-8") for path in REPORT.glob("references/*.bib"))
    keys = collections.Counter(re.findall(r"(?m)^@\w+\{([^,]+),", entries))
    assert [key for key, count in keys.items() if count > 1] == []
    assert (NOTEBOOKS / "references.md").read_bytes() == render.references(
        VOLUMES["report"].front.bibliography
    ), "run make report"


@each(SOURCES)
def test_each_exercise_leads_to_a_solution_that_asserts(source):
    exercises = source.read_text(encoding="utf-8").partition("# Exercises\n")[2].partition("# %%")[0]
    numbers = re.findall(r"(?m)^# (\d+)\. ", exercises)
    assert len(numbers) >= 2 and re.findall(r"\[Solution\]\(\S+#Exercise-(\d+)\)", exercises) == numbers
    solutions = NOTEBOOKS / "solutions" / source.relative_to(NOTEBOOKS)
    assert pairs.fingerprint(executed(solutions)) == pairs.fingerprint(pairs.read(solutions))
    _, *sections = solutions.read_text(encoding="utf-8").split("# ## Exercise ")
    assert len(sections) == len(numbers) and all("assert" in section for section in sections)


@each(SOURCES)
def test_prose_has_cells_of_its_own(source):
    code = [cell for cell in pairs.read(source).cells if cell.cell_type == "code"]
    speaking = [cell for cell in code if re.search(r"nb\.(say|abstract|finding)\(", cell.source)]
    assert [cell.source for cell in speaking if "jupyter" not in cell.metadata] == []


@each(VOLUMES["companion"].notebooks)
def test_a_companion_notebook_opens_with_its_question_and_finding(source):
    opening, finding, *_ = (
        cell for cell in executed(source).cells if "notebook-only" not in str(cell.metadata)
    )
    assert "?" in opening.source
    assert finding.outputs[0].metadata.heaters_lib.kind == "finding"


@each([path for path in SOLUTIONS if ".ipynb_checkpoints" not in path.parts])
def test_the_solutions_hold(source, tmp_path):
    environment = os.environ | {"MPLBACKEND": "agg", "HEATERS_PROGRESS": "0"}
    done = subprocess.run([sys.executable, source], cwd=tmp_path, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
