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
SUMMARIES = [source for volume in VOLUMES.values() for source in volume.run_last]
NUMBERED = [source for volume in VOLUMES.values() for source in volume.notebooks if source not in SUMMARIES]
STANDING_ALONE = [source for source in NUMBERED if source not in VOLUMES["report"].notebooks]
SOURCES = NUMBERED + [source for volume in VOLUMES.values() for source in volume.also_refresh]
SOLUTIONS = [NOTEBOOKS / "solutions" / source.relative_to(NOTEBOOKS) for source in SOURCES]

# Names that mean nothing to a reader who opens only one section.
TERMS = ["Bargainer", "CE-Q", "COMA", "EXORL", "FMQ", "FPD", "GIGA", "JAL", "Minimax-Q", "Nash-Q", "OAL"]
TERMS += ["WoLF-PHC", "exploitability", "plateau", "thermostat", "tug of war", "twin"]

# Each cell starts without any name, as in a fresh kernel. They share a process, so that each compiles once.
RUN_CELLS = """
import contextlib, runpy, sys
for cell in sys.argv[1:]:
    with open(cell + ".out", "w", encoding="utf-8") as out, contextlib.redirect_stdout(out):
        runpy.run_path(cell, run_name="__main__")
"""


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


@each(SOURCES + SUMMARIES)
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


@each(SOURCES + SUMMARIES)
def test_the_traceback_of_a_missing_library_says_how_to_get_it(source):
    """Jupyter shows the two lines above the one that failed."""
    code = "\n".join(cell.source for cell in pairs.read(source).cells if cell.cell_type == "code")
    above = code.partition("from heaters_")[0].splitlines()[-2:]
    assert above[0].startswith("# If this import fails") and "`%pip install --only-binary" in above[1]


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


@each(SOURCES + SUMMARIES)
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
    assert len(numbers) >= (1 if source in VOLUMES["studies"].notebooks else 2)
    assert re.findall(r"\[Solution\]\(\S+#Exercise-(\d+)\)", exercises) == numbers
    solutions = NOTEBOOKS / "solutions" / source.relative_to(NOTEBOOKS)
    _, *sections = solutions.read_text(encoding="utf-8").split("# ## Exercise ")
    assert [section.partition("\n")[0] for section in sections] == numbers
    assert all(re.search(r"(?m)^ *assert ", section) for section in sections)


@each(SOLUTIONS)
def test_the_stored_solutions_are_current_and_show_their_results(source):
    notebook = executed(source)
    assert pairs.fingerprint(notebook) == pairs.fingerprint(pairs.read(source)), (
        "run make report or companion"
    )
    assert all(cell.outputs for cell in notebook.cells if cell.cell_type == "code")


@each(SOURCES)
def test_prose_has_cells_of_its_own(source):
    code = [cell for cell in pairs.read(source).cells if cell.cell_type == "code"]
    speaking = [cell for cell in code if re.search(r"nb\.(say|abstract|finding)\(", cell.source)]
    assert [cell.source for cell in speaking if "jupyter" not in cell.metadata] == []


@each(STANDING_ALONE)
def test_a_notebook_that_stands_alone_opens_with_its_question_and_finding(source):
    opening, finding, *_ = (
        cell for cell in executed(source).cells if "notebook-only" not in str(cell.metadata)
    )
    assert "?" in opening.source
    assert finding.outputs[0].metadata.heaters_lib.kind == "finding"


@each(STANDING_ALONE)
def test_a_section_that_stands_alone_introduces_its_terms_where_the_pdf_shows_them(source):
    """A term is set in italics or bold where it is defined."""
    cells = [
        cell.source
        for cell in pairs.read(source).cells
        if not {"notebook-only", "teaching"} & set(cell.metadata.get("tags", ()))
        if cell.cell_type == "markdown" or "jupyter" in cell.metadata
    ]
    text = " ".join(" ".join(cells).partition("## Exercises")[0].split())
    used = [term for term in TERMS if re.search(rf"\b{term}(?!\.\w)", text)]  # but for variables
    assert [term for term in used if not re.search(rf"\*(The )?{term}s?\*", text)] == []
    assert "envs.heaters(" not in source.read_text(encoding="utf-8") or "paid 1" in text, "say what is played"


@each(SOLUTIONS)
def test_each_solution_runs_alone_prints_its_result_and_holds(source, tmp_path):
    """A link lands on one exercise, so its cell can rely on no other."""
    files = []
    for cell in pairs.read(source).cells:
        if cell.cell_type == "code":
            files.append(tmp_path / f"exercise_{len(files) + 1}.py")
            files[-1].write_text(cell.source, encoding="utf-8")
    environment = os.environ | {"MPLBACKEND": "agg", "HEATERS_PROGRESS": "0"}
    command = [sys.executable, "-c", RUN_CELLS, *files]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    printed = [file.with_suffix(".py.out").read_text(encoding="utf-8") for file in files]
    assert printed and all(map(str.strip, printed))
