"""The `heaters-report` command."""

import argparse
import dataclasses
import io
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from heaters_report import chapters, project, settings
from heaters_report.build import build, quoted
from heaters_report.files import copy_notebooks, write_starter
from heaters_report.paper import Author, BuildError
from heaters_report.volume import Volume

FRONT_MATTER = ("title", "subtitle", "authors", "bibliography")
EXAMPLES = """your own paper:
  heaters-report --new mine                          a starter paper, in the folder mine
  heaters-report mine/paper.yaml                     the paper that this file describes
  heaters-report mine/paper.yaml --only results      again, running just one of its notebooks
  heaters-report mine.py --title T --author A --bibliography mine.bib --set hare=2.5

the project's volumes:
  heaters-report --output paper                      the report, at full size
  heaters-report --volume companion --preset quick   the companion, at a small size
  heaters-report 3 4 --set alpha=0.1                 two notebooks, with one change
  heaters-report --copy-notebooks mine               the notebooks, to edit
  heaters-report --notebooks mine                    the report, from those copies
"""


def parser() -> argparse.ArgumentParser:
    """The command's arguments."""
    command = argparse.ArgumentParser(
        prog="heaters-report",
        description="Run the notebooks of a paper with papermill, and set them as PDF and HTML.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = command.add_argument_group("what to build").add_argument
    add("chosen", nargs="*", metavar="FILE", help="a paper's .yaml file; notebooks, by path, name or number")
    add("--volume", choices=project.VOLUMES, help="one of the project's volumes (default: report)")
    add("--notebooks", type=Path, metavar="DIR", help="take its notebooks from your own copy")
    add("--title", help="default: the first heading")
    add("--subtitle")
    add("--author", action="append", dest="authors", metavar="NAME", help="repeat it for each author")
    add("--bibliography", action="append", type=Path, metavar="FILE", help="a BibTeX file; may be repeated")
    add = command.add_argument_group("parameters").add_argument
    add("--preset", metavar="NAME", help="the paper's presets/NAME.yaml; the project's volumes have quick")
    add("--params", type=Path, metavar="FILE", help="a YAML or JSON file of them; overrides the preset")
    add("--set", action="append", metavar="NAME=VALUE", help="one parameter; overrides the file")
    add("--list-parameters", action="store_true", help="only list them, with their values and meanings")
    add = command.add_argument_group("how to build").add_argument
    add("--output", type=Path, metavar="DIR", help="where to write (default: build)")
    add("--in-place", action="store_true", help="write beside the paper's file, and refresh each .ipynb")
    add("--only", action="append", metavar="A,B", help="run just these; take the rest from the last build")
    add("--jobs", type=int, default=2, metavar="N", help="notebooks to run at once (default: 2)")
    add = command.add_argument_group("files to start from (nothing is overwritten)").add_argument
    add("--new", type=Path, metavar="DIR", help="write a starter paper there")
    add("--copy-notebooks", type=Path, metavar="DIR", help="copy the project's notebooks there")
    return command


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows may lack a letter of a folder's name
        sys.stdout.reconfigure(errors="backslashreplace")
    options = parser().parse_intermixed_args(arguments)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if options.new or options.copy_notebooks:
            _start(options)
        else:
            _build(options)
    except (BuildError, ValueError, OSError) as error:
        print(f"heaters-report: {error}\nNo earlier file was changed.", file=sys.stderr)
        return 1
    except KeyboardInterrupt as where:
        print(f"heaters-report: interrupted{where}\nNo earlier file was changed.", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


def _start(options: argparse.Namespace) -> None:
    if sum(bool(value) for name, value in vars(options).items() if name not in ("jobs", "volume")) > 1:
        raise BuildError(
            f"{'--new' if options.new else '--copy-notebooks'} only copies: give it no other option"
        )
    if folder := options.new:
        write_starter(folder)
        print(f"Wrote a starter paper. Build it with: heaters-report {quoted(folder / 'paper.yaml')}")
    else:
        written, kept = map(len, copy_notebooks(folder := options.copy_notebooks))
        print(f"Copied {written} files to {folder}, and left {kept} that were already there as they are.")


def _build(options: argparse.Namespace) -> None:
    if options.jobs < 1:
        raise BuildError(f"--jobs should be at least 1 (got {options.jobs})")
    volume, names = _volume(options)
    volume = _with_front_matter(volume, options)
    ours = volume.home == project.REPORT
    output = _output(options, volume, ours=ours, partial=bool(names))
    sources = list(dict.fromkeys(map(volume.find, names) if names else volume.notebooks))
    sources += volume.also_refresh if options.in_place else ()

    preset = volume.preset(options.preset) if options.preset else {}
    typed = settings.read_file(options.params) if options.params else {}
    typed |= settings.read_overrides(options.set or ())
    loaded = chapters.load(
        volume, sources, {**volume.parameters, **preset, **typed}, min(options.jobs, len(sources))
    )
    related = [volume, *map(Volume.read, project.VOLUMES.values() if ours else ())]
    # Our volumes share their presets, so a name that this build does not use is no slip there.
    chapters.refuse_unknown({**volume.parameters, **({} if ours else preset), **typed}, loaded, related)

    only = [volume.find(name.strip()) for listed in options.only or () for name in listed.split(",")]
    if outside := [source.name for source in only if source not in sources]:
        raise BuildError(f"--only names {outside[0]}, which is no part of this build")
    if options.list_parameters:
        print(chapters.listing(loaded))
    else:
        build(volume, loaded, output, jobs=options.jobs, only=only)


def _volume(options: argparse.Namespace) -> tuple[Volume, list[str]]:
    """The paper that the arguments describe, and the names of the notebooks that they choose from it."""
    for name in options.chosen:
        if "=" in name and name.partition("=")[0].isidentifier() and not Path(name).exists():
            raise BuildError(f"Repeat --set before each parameter: --set {quoted(name)}")
    papers = [name for name in options.chosen if name.lower().endswith((".yaml", ".yml", ".json"))]
    names = [name for name in options.chosen if name not in papers]
    if len(papers) + bool(options.volume) > 1:
        raise BuildError("Name one paper: a .yaml file or a --volume. A file of parameters follows --params.")
    paths = [Path(name) for name in names]
    if paths and all(path.suffix and path.is_file() for path in paths) and not (papers or options.volume):
        if not any(getattr(options, key) for key in FRONT_MATTER) and (ours := project.volume_holding(paths)):
            return ours, names
        if not options.notebooks:
            return Volume.of(paths), []
    file = Path(papers[0]) if papers else project.VOLUMES[options.volume or "report"]
    return Volume.read(file, options.notebooks), names


def _with_front_matter(volume: Volume, options: argparse.Namespace) -> Volume:
    given = {key: value for key in FRONT_MATTER if (value := getattr(options, key)) is not None}
    if options.authors:
        given["authors"] = tuple(map(Author, options.authors))
    if options.bibliography:
        given["bibliography"] = tuple(path.resolve(strict=True) for path in options.bibliography)
    elif not (volume.front.bibliography or options.in_place) and any(map(_cites, volume.notebooks)):
        given["bibliography"] = Volume.read(project.VOLUMES["report"]).front.bibliography
    return dataclasses.replace(volume, front=dataclasses.replace(volume.front, **given))


def _cites(notebook: Path) -> bool:
    return b"references.md#" in notebook.read_bytes()


def _output(options: argparse.Namespace, volume: Volume, *, ours: bool, partial: bool) -> Path | None:
    """The folder to write to, or None for a build in place."""
    if not options.in_place:
        output = options.output or Path("build")
        if output.is_file():
            raise BuildError(f"--output should be a folder, and {output} is a file")
        if output.resolve() == project.REPORT:
            raise BuildError(f"{output} holds the committed PDFs: choose another --output, or use --in-place")
        return output
    if ours and project.INSTALLED:
        raise BuildError("--in-place refreshes the project's volumes only in a checkout; use --output")
    changes = ("preset", "params", "set", "notebooks", "output", *(FRONT_MATTER if ours else ()))
    if partial or volume.parameters or any(getattr(options, key) for key in changes):
        raise BuildError(
            "--in-place builds a whole volume with the defaults of its notebooks. "
            "To run only some of them use --only, and for anything else --output."
        )
    return None
