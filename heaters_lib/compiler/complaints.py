"""Read Numba's long account of why it would not compile something."""

import re
from pathlib import Path

from heaters_lib.compiler.guards import READ_ONLY, UNCHECKED

_PLAINER = {
    r"global name 'super'|LOAD_SUPER_ATTR": (  # before Python 3.12, and since
        "compiled methods cannot use super(); give the shared part a name of its own"
    ),
    r"setitem\(readonly": READ_ONLY,
    r"function flat at": UNCHECKED,
}


def complaint(error: Exception) -> tuple[str, list[tuple[str, int]]]:
    """The reason in one line, and the files and lines that it points to."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    places = re.findall(r'File "([^"]+)", line (\d+)', text) + re.findall(r"Raised from (.+) \((\d+)", text)
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("Failed in")]
    known = [words for sign, words in _PLAINER.items() if re.search(sign, text)]
    return [*known, *lines, repr(error)][0].strip(), [(_known_file(file), int(line)) for file, line in places]


def _known_file(file: str) -> str:
    """Numba prints relative paths, and a notebook's cells are cached under absolute ones."""
    return file if file.startswith("<") else str(Path(file).absolute().resolve())
