"""Where the notebooks and templates are, and which of them make up a volume."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from heaters_lib.support.checks import suggestion
from heaters_report.paper import BuildError, FrontMatter

_PACKAGE = Path(__file__).resolve().parent
INSTALLED = (_PACKAGE / "shipped").is_dir()  # a wheel carries notebooks/ and report/ inside the package
ROOT = _PACKAGE / "shipped" if INSTALLED else _PACKAGE.parent
NOTEBOOKS = ROOT / "notebooks"
REPORT = ROOT / "report"
PRESETS = {path.stem: path for path in sorted(REPORT.glob("presets/*.yaml"))}


@dataclass(frozen=True)
class Volume:
    """One PDF: its front matter, and the folder of its numbered notebooks."""

    name: str
    title: str
    subtitle: str
    abstract: str
    folder: str
    also_refreshes: Sequence[str] = ()

    @property
    def front(self) -> FrontMatter:
        references = tuple(sorted(REPORT.glob("references/*.bib")))
        return FrontMatter(
            self.title, self.subtitle, ("The heaters_lib developers",), self.abstract, references
        )

    def notebooks(self, root: Path = NOTEBOOKS) -> list[Path]:
        """The volume's notebooks under `root`, in order."""
        return sorted(path.resolve() for path in (root / self.folder).glob("[0-9]*.py"))


VOLUMES = {
    name: Volume(name, **fields)
    for name, fields in yaml.safe_load((REPORT / "volumes.yaml").read_bytes()).items()
}


def choose(names: Sequence[str], volume: Volume, root: Path) -> list[Path]:
    """The notebooks that `names` pick, each by its path, name or number; all of the volume if none."""
    known = {path.stem: path for path in volume.notebooks(root)}
    if not names and not known:
        raise BuildError(f"There is no numbered .py notebook in {root / volume.folder}")
    chosen = {_find(name, known, volume) for name in names} or set(known.values())
    if len({path.stem for path in chosen}) < len(chosen):
        raise BuildError("Two of the chosen notebooks have the same name")
    return sorted(chosen, key=lambda path: path.name)


def _find(name: str, known: dict[str, Path], volume: Volume) -> Path:
    stem = name.removesuffix(".py").removesuffix(".ipynb")
    if stem != name and Path(f"{stem}.py").is_file():
        return Path(f"{stem}.py").resolve()
    if stem != name and Path(name).is_file():
        raise BuildError(f"{name} has no .py file beside it. Make one with: jupytext --to py:percent {name}")
    for full, path in known.items():
        number, _, words = full.partition("_")
        if stem in (full, words, number, number.lstrip("0")):
            return path
    raise BuildError(f"The {volume.name} has no notebook {name!r}. {suggestion(Path(stem).name, known)}")
