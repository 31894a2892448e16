"""One PDF and what goes into it, as a paper's file or the command line describes it."""

import glob
import os
import pkgutil
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from heaters_lib.support.checks import suggestion
from heaters_report import settings
from heaters_report.paper import Author, BuildError, FrontMatter, Neighbour, notebook_key

TEXTS = ("title", "subtitle", "abstract", "folder", "check")
LISTS = ("bibliography", "notebooks", "also_refresh", "run_last", "see_also")
PROSE = ("title", "subtitle", "authors", "abstract")


@dataclass(frozen=True)
class Volume:
    """A paper's settings, with every path resolved."""

    name: str
    front: FrontMatter
    home: Path  # where a build in place writes the PDF
    folder: Path  # of the notebooks, and of their references.md
    notebooks: tuple[Path, ...]
    also_refresh: tuple[Path, ...] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    check: Callable[[dict[str, Any], int], Any] | None = None
    run_last: tuple[Path, ...] = ()  # those of the notebooks that read the others' outputs

    @classmethod
    def of(cls, paths: Sequence[Path]) -> "Volume":
        """The paper that consists of these notebooks, and is named after the first."""
        notebooks = tuple(map(source_of, paths))
        folder = Path(os.path.commonpath([path.parent for path in notebooks]))
        return cls(notebooks[0].stem, FrontMatter(), folder, folder, notebooks)

    @classmethod
    def read(cls, path: Path, folder: Path | None = None) -> "Volume":
        """The paper that a file describes. `folder` replaces the one that it names."""
        home = path.resolve().parent
        given = _settings(path)
        try:
            if not given.get("notebooks"):
                raise ValueError("it lists no notebooks. Add a line such as `notebooks: [study.py]`")
            neighbours = tuple(_neighbour(file, folder) for file in _files(given.get("see_also", ()), home))
            folder = (folder or home / given.get("folder", "")).resolve()
            front = FrontMatter(
                **{key: given[key] for key in PROSE if key in given},
                bibliography=_files(given.get("bibliography", ()), home),
                see_also=neighbours,
            )
            notebooks = tuple(map(source_of, _files(given["notebooks"], folder)))
            extras = tuple((folder / name).resolve() for name in given.get("also_refresh", ()))
            last = tuple(map(source_of, _files(given.get("run_last", ()), folder)))
            if outside := [source.name for source in last if source not in notebooks]:
                raise ValueError(f"run_last names {outside[0]}, which is not among its notebooks")
            check = pkgutil.resolve_name(given["check"]) if "check" in given else None
        except (ValueError, ImportError, AttributeError) as error:
            raise BuildError(f"{path}: {error}") from None
        return cls(
            path.stem, front, home, folder, notebooks, extras, given.get("parameters", {}), check, last
        )

    def preset(self, name: str) -> dict[str, Any]:
        """The parameters in presets/`name`.yaml, beside the paper's file."""
        known = {path.stem: path for path in sorted(self.home.glob("presets/*.yaml"))}
        if name not in known:
            file = self.home / "presets" / f"{name}.yaml"
            hint = suggestion(name, known) if known else f"Write its parameters in {file}, or use --set."
            raise BuildError(f"This paper has no preset {name!r}. {hint}")
        return settings.read_file(known[name])

    def find(self, name: str) -> Path:
        """The notebook that has this path, name or number."""
        stem = name.removesuffix(".py").removesuffix(".ipynb")
        if stem != name and Path(name).is_file():
            return source_of(Path(name))
        known = self.notebooks + self.also_refresh
        for path in known:
            number, words = re.split("[_ -]|$", path.stem, maxsplit=1)
            if stem == path.stem or (number.isdigit() and stem in (words, number, str(int(number)))):
                return path
        hint = suggestion(Path(stem).name, [path.stem for path in known])
        raise BuildError(f"There is no file {name!r}, and no such notebook in {self.name}. {hint}")


def source_of(path: Path) -> Path:
    """The file that a build reads: the .py half of a pair, or a lone .ipynb."""
    if path.suffix not in (".py", ".ipynb"):
        raise ValueError(f"{path} is no notebook: a notebook is a .py or .ipynb file")
    return (path.with_suffix(".py") if path.with_suffix(".py").is_file() else path).resolve()


def _settings(path: Path) -> dict[str, Any]:
    given = settings.read_file(path, PROSE)
    try:
        return {key: _checked(key, value) for key, value in given.items() if value not in ("", None)}
    except ValueError as error:
        raise BuildError(f"{path}: {error}") from None


def _neighbour(path: Path, folder: Path | None) -> Neighbour:
    """Its title, and those of its notebooks that exist."""
    given = _settings(path)
    folder = folder or path.parent / given.get("folder", "")
    names = [name for pattern in given.get("notebooks", ()) for name in _matches(pattern, folder)]
    keys = tuple(notebook_key((folder / name).resolve()) for name in names)
    return Neighbour(path.stem, given.get("title", path.stem), keys)


def _matches(pattern: str, folder: Path) -> list[str]:
    return [pattern] if (folder / pattern).is_file() else sorted(glob.glob(pattern, root_dir=folder))


def _checked(key: str, value: Any) -> Any:
    items = value if isinstance(value, list) else [value]
    if key == "authors":
        return tuple(map(_author, items))
    if key in LISTS:
        if not all(isinstance(item, str) for item in items):
            raise ValueError(f"{key} should be a list of text, such as [one, two] (got {value!r})")
        return tuple(items)
    if key in TEXTS and not isinstance(value, str):
        raise ValueError(f"{key} should be text: put it in quotes (got {value!r})")
    if key == "parameters" and not isinstance(value, dict):
        raise ValueError(f"parameters should be indented `name: value` lines (got {value!r})")
    if key not in (known := (*TEXTS, *LISTS, "authors", "parameters")):
        raise ValueError(f"there is no setting {key!r}. {suggestion(key, known)}")
    return value


def _author(given: Any) -> Author:
    fields = given if isinstance(given, dict) else {"name": given}
    if "name" not in fields or fields.keys() - Author._fields or {*map(type, fields.values())} != {str}:
        form = "a name, or `{name: A. Writer, affiliation: A University}` with quotes around any comma"
        raise ValueError(f"each of the authors should be {form} (got {given!r})")
    return Author(**fields)


def _files(patterns: Sequence[str], folder: Path) -> tuple[Path, ...]:
    """The files that the names or patterns stand for, in their order."""
    found = []
    for pattern in patterns:
        if not (names := _matches(pattern, folder)):
            raise ValueError(f"there is no {pattern} in {folder}")
        found += [(folder / name).resolve() for name in names]
    return tuple(dict.fromkeys(found))
