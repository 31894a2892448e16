"""One build: check everything, run the notebooks, render, and only then replace the previous files."""

import os
import shlex
import sys
import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from heaters_report import pairs, render, stored
from heaters_report.execute import execute
from heaters_report.files import replace_together
from heaters_report.manuscript import manuscript
from heaters_report.paper import BuildError, Chapter
from heaters_report.solutions import paired_solutions, run_solutions
from heaters_report.stored import Executed
from heaters_report.volume import Volume

GENERATED = b"writes this page"  # what a references.md of ours says of itself


def build(
    volume: Volume,
    chapters: Sequence[Chapter],
    output: Path | None,
    *,
    jobs: int,
    only: Collection[Path] = (),
) -> None:
    """Write the volume and its executed notebooks to `output`, or in place if that is None.

    If `only` names any notebooks, the others are taken from the last build into the same place.
    """
    in_place = output is None
    home, folder = (output, output / "executed") if output else (volume.home, volume.folder)
    figures = home / f"{volume.name}-figures"
    places = _places(volume, chapters, None if in_place else folder)
    _protect_edits(chapters, fatal=in_place)
    files = _references(volume, folder / "references.md")
    last = [it for it in chapters if it.source in volume.run_last]
    spared = [it for it in chapters if only and it.source not in (*only, *volume.run_last)]
    kept = _recall(spared, places, figures, only)
    home.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=home).close()  # a folder that cannot be written fails now, not after the work

    to_run = [it for it in chapters if it.source not in kept]
    solutions = run_solutions(chapters, to_run if in_place else [], jobs=jobs, strict=in_place)
    fresh = execute([it for it in to_run if it not in last], jobs=jobs, strict=in_place)
    fresh += execute(last, jobs=jobs, strict=in_place, earlier=[*kept.values(), *fresh])
    _recall([it for it in spared if it.source in kept], places, figures, only)  # a run may write their inputs
    executed = kept | {it.chapter.source: it for it in fresh}
    drawn = _figures(executed.values())
    shown = [
        executed[it.source].chapter for it in chapters if not (in_place and it.source in volume.also_refresh)
    ]
    pdf, html = (home / f"{volume.name}.{kind}" for kind in ("pdf", "html"))
    files[pdf], files[html] = _typeset(volume, shown, drawn, solutions)
    files |= {figures / name: content for name, content in drawn.items()}
    files |= {places[it.chapter.source]: stored.sealed(it) for it in fresh}

    if in_place:
        _protect_edits(chapters, fatal=True)  # again, since someone may have saved a notebook in the meantime
        files |= paired_solutions(chapters, solutions)
    earlier = [path for kind in ("svg", "csv") for path in figures.glob(f"fig-*.{kind}")]
    replace_together(files, stale=[path for path in earlier if path not in files])
    print(f"Wrote {pdf} and {html}")


def quoted(word: str | Path) -> str:
    """One word of a command that the user is to type. cmd.exe knows only double quotes."""
    posix = shlex.quote(str(word))
    return f'"{word}"' if os.name == "nt" and posix != str(word) else posix


def _places(volume: Volume, chapters: Sequence[Chapter], folder: Path | None) -> dict[Path, Path]:
    """Where each source's executed notebook goes: into `folder`, or else beside it."""
    places: dict[Path, Path] = {}
    for source in (chapter.source for chapter in chapters):
        inside = source.relative_to(volume.folder) if source.is_relative_to(volume.folder) else source.name
        place = (folder / inside if folder else source).with_suffix(".ipynb")
        if place in places.values():
            raise BuildError(f"Two of the chosen notebooks have the name {source.stem}")
        if place.resolve() == source:
            raise BuildError(
                f"The build would overwrite {source.name}, which has no .py file beside it. "
                f"Make one with `{_to_script(source)}`, or choose another --output."
            )
        places[source] = place
    return places


def _protect_edits(chapters: Sequence[Chapter], *, fatal: bool) -> None:
    for chapter in chapters:
        paired = chapter.source.with_suffix(".ipynb")
        if pairs.has_own_edits(paired, chapter.notebook):
            problem = f"{paired} has edits that the build did not find in {chapter.source.name}. "
            problem += _rescue(chapter.source, paired)
            if fatal:
                raise BuildError(problem)
            print(f"Warning: the build reads .py files, and {problem}", file=sys.stderr)


def _rescue(source: Path, paired: Path) -> str:
    if pairs.is_as_built(source):  # otherwise converting the .ipynb would overwrite someone's work
        return f"Keep them with `{_to_script(paired)}`, or drop them by deleting {paired.name}."
    compare = f"jupytext --diff --diff-format py:percent {quoted(source)} {quoted(paired)}"
    return (
        f"Both files seem to have been edited, so neither can replace the other. Compare them with "
        f"`{compare}`, copy what you want to keep into {source.name}, and then delete {paired.name}."
    )


def _to_script(notebook: Path) -> str:
    return f"jupytext --to py:percent {quoted(notebook)}"


def _references(volume: Volume, page: Path) -> dict[Path, bytes]:
    if not volume.front.bibliography:
        return {}
    if page.exists() and GENERATED not in page.read_bytes():
        raise BuildError(f"The bibliography would replace {page}, which no build wrote. Rename that file.")
    return {page: render.references(volume.front.bibliography)}


def _recall(
    chapters: Sequence[Chapter], places: Mapping[Path, Path], figures: Path, only: Collection[Path]
) -> dict[Path, Executed]:
    """Those chapters that need not run again."""
    kept, stale = {}, {}
    for chapter in chapters:
        try:
            if earlier := stored.recall(chapter, places[chapter.source], figures):
                kept[chapter.source] = earlier
        except stored.StaleError as reason:
            stale[chapter.source] = str(reason)
    if stale:
        names = ",".join(source.stem for source in [*only, *stale])
        raise BuildError("\n".join([*stale.values(), f"Refresh these too, with --only {quoted(names)}"]))
    if missing := [chapter.source.name for chapter in chapters if chapter.source not in kept]:
        print(f"Also running {', '.join(missing)}, for lack of stored outputs or figures", file=sys.stderr)
    return kept


def _figures(executed: Iterable[Executed]) -> dict[str, bytes]:
    """The files of all notebooks. Numbering alone would miss a label that a left-out cell repeats."""
    files: dict[str, bytes] = {}
    writers: dict[str, str] = {}
    for chapter, figures in executed:
        for name, content in figures.items():
            if name in files:
                raise BuildError(
                    f"Both {writers[name]} and {chapter.source.name} write {name}: change a label"
                )
            files[name], writers[name] = content, chapter.source.name
    return files


def _typeset(
    volume: Volume,
    chapters: Sequence[Chapter],
    figures: Mapping[str, bytes],
    solutions: Mapping[Path, Chapter],
) -> tuple[bytes, bytes]:
    whole = set(volume.notebooks) <= {chapter.source for chapter in chapters}
    text = manuscript(volume.front, chapters, whole=whole, solutions=solutions)
    text["downloads"]["pdf"] = quote(f"{volume.name}.pdf")  # the page links to the PDF beside it
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / "figures").mkdir()
        for name, content in figures.items():
            (scratch / "figures" / name).write_bytes(content)
        return render.paper(text, scratch)
