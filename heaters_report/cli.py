"""The `heaters-report` command."""

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from heaters_lib.notebook.parameters import Parameters, require_room, validate
from heaters_report import project, settings
from heaters_report.build import build, load, refresh
from heaters_report.files import copy_notebooks
from heaters_report.project import BuildError, Volume

EXAMPLES = """examples:
  heaters-report --output paper                      the report, at full size
  heaters-report --volume companion --preset quick   the companion, at a small size
  heaters-report 3 4 --set alpha=0.1                 two notebooks, with one change
  heaters-report --copy-notebooks mine               the notebooks, to edit
  heaters-report --notebooks mine                    the report, from those copies
"""


def parser() -> argparse.ArgumentParser:
    """The command's arguments."""
    fields = Parameters.model_fields.items()
    listing = "\n".join(f"  {f'{name}={field.default}':<23}{field.description}" for name, field in fields)
    command = argparse.ArgumentParser(
        prog="heaters-report",
        description="Run the notebooks of a volume, and render them as PDF and HTML.",
        epilog=f"{EXAMPLES}\nparameters, with their defaults:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = command.add_argument
    add(
        "chosen",
        nargs="*",
        metavar="NOTEBOOK",
        help="a number, a name or a path (default: all of the volume)",
    )
    add("--volume", choices=project.VOLUMES, help="what to build (default: report)")
    add("--output", type=Path, metavar="DIR", help="where to write (default: build)")
    add("--preset", choices=project.PRESETS, help="a ready set of parameters")
    add(
        "--params", type=Path, metavar="FILE", help="a YAML file of `name: value` lines; overrides the preset"
    )
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="one parameter; overrides the file")
    add("--notebooks", type=Path, metavar="DIR", help="build from your own copy of the notebooks")
    add("--jobs", type=int, default=2, metavar="N", help="notebooks to run at once (default: 2)")
    add(
        "--copy-notebooks", type=Path, metavar="DIR", help="only copy the notebooks there; overwrites nothing"
    )
    add("--in-place", action="store_true", help="in a checkout, refresh the committed PDF and .ipynb files")
    return command


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = parser().parse_intermixed_args(arguments)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _run(options)
    except (BuildError, ValueError, OSError) as error:
        print(f"heaters-report: {error}\nNo earlier file was changed.", file=sys.stderr)
        return 1
    except KeyboardInterrupt as where:
        print(f"heaters-report: interrupted{where}\nNo earlier file was changed.", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


def _run(options: argparse.Namespace) -> None:
    if options.jobs < 1:
        raise BuildError(f"--jobs should be at least 1 (got {options.jobs})")
    custom = any([options.chosen, options.preset, options.params, options.set, options.notebooks])
    if options.copy_notebooks:
        if custom or options.output or options.in_place:
            raise BuildError("--copy-notebooks only copies: give it no other option")
        _copy(options.copy_notebooks)
    elif options.in_place:
        if project.INSTALLED:
            raise BuildError("--in-place works only in a checkout of the project; use --output")
        if custom or options.output:
            raise BuildError(
                "--in-place builds a whole volume with the defaults; for anything else use --output"
            )
        refresh(_volume(options), project.NOTEBOOKS, project.REPORT, jobs=options.jobs)
    else:
        _build(options)


def _copy(folder: Path) -> None:
    written, kept = copy_notebooks(folder)
    print(
        f"Copied {len(written)} files to {folder}, and left {len(kept)} that were already there as they are."
    )


def _volume(options: argparse.Namespace) -> Volume:
    """The volume that was named, or else the one whose folder holds the chosen paths."""
    folders = {Path(name).resolve().parent.name for name in options.chosen if Path(name).is_file()}
    implied = (name for name, volume in project.VOLUMES.items() if folders == {volume.folder})
    return project.VOLUMES[options.volume or next(implied, "report")]


def _build(options: argparse.Namespace) -> None:
    output = options.output or Path("build")
    if output.is_file():
        raise BuildError(f"--output should be a folder, and {output} is a file")
    if output.resolve() == project.REPORT.resolve():
        raise BuildError(f"{output} holds the committed PDFs: choose another --output, or use --in-place")
    typed: dict[str, Any] = settings.read_file(options.params) if options.params else {}
    typed |= settings.read_overrides(options.set)
    given = (settings.read_file(project.PRESETS[options.preset]) if options.preset else {}) | typed
    parameters = validate(given)
    volume, root = _volume(options), options.notebooks or project.NOTEBOOKS
    sources = project.choose(options.chosen, volume, root)
    require_room(parameters, notebooks=min(options.jobs, len(sources)))
    chapters = [load(source, given) for source in sources]
    if unused := [name for name in typed if all(name not in chapter.parameters for chapter in chapters)]:
        print(f"Warning: no notebook of this build uses {', '.join(unused)}", file=sys.stderr)
    build(volume, chapters, output, whole=sources == volume.notebooks(root), jobs=options.jobs)
