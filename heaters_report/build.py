"""One build: check everything, run the notebooks, render, and only then replace the previous files."""

import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat

from heaters_lib.notebook.parameters import INJECTED, Parameters, validate
from heaters_report import pairs, render, settings
from heaters_report.execute import execute
from heaters_report.files import replace_together
from heaters_report.manuscript import manuscript
from heaters_report.paper import BuildError, Chapter, Parameter
from heaters_report.project import Volume


def load(source: Path, given: Mapping[str, Any]) -> Chapter:
    """A notebook, ready to run with those of the `given` parameters that it declares."""
    try:
        notebook = pairs.read(source)
        defaults = settings.declared(notebook)
        chosen = validate({**defaults, **given})
    except (ValueError, SyntaxError) as error:
        raise BuildError(f"{source.name}: {error}") from None
    values = {name: getattr(chosen, name) for name in defaults}
    if lines := [f"{name} = {value!r}" for name, value in values.items() if value != defaults[name]]:
        cell = nbformat.v4.new_code_cell(
            INJECTED + "\n".join(lines), metadata={"tags": ["injected-parameters"]}
        )
        last = max(i for i, old in enumerate(notebook.cells) if "parameters" in old.metadata.get("tags", ()))
        notebook.cells.insert(last + 1, cell)
    return Chapter(
        source,
        notebook,
        {
            n: Parameter(v, defaults[n], Parameters.model_fields[n].description or "")
            for n, v in values.items()
        },
    )


def build(volume: Volume, chapters: Sequence[Chapter], output: Path, *, whole: bool, jobs: int) -> None:
    """Write the volume to `output`, with its figures and executed notebooks."""
    for chapter in chapters:
        if pairs.has_own_edits(_paired(chapter), pairs.read(chapter.source)):
            print(f"Warning: the build reads .py files, and {_unsynced(chapter)}", file=sys.stderr)
    files = _run_and_render(volume, chapters, output, whole=whole, jobs=jobs, strict=False)
    executed = output / "executed"
    files[executed / "references.md"] = render.references(volume.front.bibliography)
    for chapter in chapters:
        files[executed / volume.folder / _paired(chapter).name] = pairs.to_bytes(chapter.notebook)
    _publish(files, volume, output)


def refresh(volume: Volume, notebooks: Path, output: Path, *, jobs: int) -> None:
    """Rebuild what a checkout commits: the whole volume with the defaults, and each notebook's .ipynb."""
    chapters = [load(source, {}) for source in volume.notebooks(notebooks)]
    extras = [load(notebooks / name, {}) for name in volume.also_refreshes]
    _protect_edits(chapters + extras)
    files = _run_and_render(volume, chapters, output, whole=True, jobs=jobs, strict=True, extras=extras)
    _protect_edits(chapters + extras)  # again, since someone may have saved a notebook in the meantime
    files[notebooks / "references.md"] = render.references(volume.front.bibliography)
    files |= {_paired(chapter): pairs.to_bytes(chapter.notebook) for chapter in chapters + extras}
    _publish(files, volume, output)


def _run_and_render(
    volume: Volume,
    chapters: Sequence[Chapter],
    output: Path,
    *,
    whole: bool,
    jobs: int,
    strict: bool,
    extras: Sequence[Chapter] = (),
) -> dict[Path, bytes]:
    output.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(
        dir=output
    ).close()  # a folder that cannot be written fails now, not after the work
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        execute([*chapters, *extras], scratch, jobs=jobs, strict=strict)
        text = manuscript(volume.front, chapters, whole=whole)
        files = {
            _figures(volume, output) / path.name: path.read_bytes() for path in scratch.glob("figures/*")
        }
        files[output / f"{volume.name}.pdf"] = render.pdf(text, scratch)
        files[output / f"{volume.name}.html"] = render.html(text, scratch)
    return files


def _publish(files: Mapping[Path, bytes], volume: Volume, output: Path) -> None:
    earlier = [path for kind in ("svg", "csv") for path in _figures(volume, output).glob(f"fig-*.{kind}")]
    replace_together(files, stale=[path for path in earlier if path not in files])
    print(f"Wrote {output / volume.name}.pdf and {output / volume.name}.html")


def _figures(volume: Volume, output: Path) -> Path:
    return output / f"{volume.name}-figures"


def _paired(chapter: Chapter) -> Path:
    return chapter.source.with_suffix(".ipynb")


def _protect_edits(chapters: Sequence[Chapter]) -> None:
    for chapter in chapters:
        if pairs.has_own_edits(_paired(chapter), chapter.notebook):
            raise BuildError(_unsynced(chapter))


def _unsynced(chapter: Chapter) -> str:
    paired = _paired(chapter)
    return (
        f"{paired} has edits that the build did not find in {chapter.source.name}. "
        f"Keep them with `jupytext --to py:percent {paired.name}`, or drop them by deleting {paired.name}."
    )
