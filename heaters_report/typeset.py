"""Typst's source as a PDF. A failure is traced to its cell by the marks that templates/pdf.lua leaves."""

import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

import matplotlib
import typst

from heaters_report.maths import Maths
from heaters_report.maths_in_pdf import in_typst, write_fonts
from heaters_report.pagination import paginated
from heaters_report.paper import BuildError

MARK = re.compile(r"^// from (.*)$", re.MULTILINE)
FONTS_VARIABLE = "TYPST_FONT_PATHS"


def typeset(source: str, maths: Maths, scratch: Path) -> bytes:
    """The PDF of `source`, whose formulas are in `maths`, and whose pictures are under `scratch`."""
    source = in_typst(source, maths)
    preamble, *rest = MARK.split(source)
    parts = list(zip(rest[::2], rest[1::2], strict=True))
    fonts = _fonts(maths, scratch)
    _check_glyphs(parts, fonts)
    compiler = typst.Compiler(root=scratch, font_paths=fonts)

    def query(draft: str) -> list[dict[str, Any]]:
        (file := scratch / "draft.typ").write_bytes(draft.encode())
        return json.loads(typst.query(file, "<report>", "value", root=scratch, font_paths=fonts))

    try:
        return compiler.compile(paginated(source, query).encode())  # type: ignore[return-value]
    except typst.TypstError as error:
        # Its trace may end in the template, so each part is set alone, without its links to the others.
        for place, text in parts:
            try:
                compiler.compile(f"{preamble}#let link(..words) = none\n{text}".encode())
            except typst.TypstError as own:
                raise BuildError(f"{place}: Typst cannot set this: {own.message}") from None
        raise BuildError(f"Typst cannot set the paper: {error.diagnostic}") from None


def _fonts(maths: Maths, scratch: Path) -> typst.Fonts:
    """Typst's own, MathJax's, DejaVu Sans for other signs and scripts, and the user's: never the system's."""
    folder = scratch / "fonts"
    folder.mkdir(exist_ok=True)
    write_fonts(maths, folder)
    shutil.copy(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), folder)
    own = [Path(name) for name in os.environ.get(FONTS_VARIABLE, "").split(os.pathsep) if name]
    return typst.Fonts(include_system_fonts=False, font_paths=[folder, *own])


def _check_glyphs(parts: list[tuple[str, str]], fonts: typst.Fonts) -> None:
    """Typst draws a box for a character that no font has, and objects only when it writes PDF/A."""
    compiler = typst.Compiler(font_paths=fonts, ignore_system_fonts=True)
    places = {letter: place for place, text in reversed(parts) for letter in re.findall(r"[^\t\n -~]", text)}
    for letter, place in places.items():
        probe = f'#set document(date: datetime(year: 2000, month: 1, day: 1))\n#"a\\u{{{ord(letter):x}}}"'
        try:
            compiler.compile(probe.encode(), pdf_standards="a-2b")
        except typst.TypstError:
            raise BuildError(
                f"{place}: no font of the PDF has the character {letter!r} (U+{ord(letter):04X}). "
                f"Remove it, or set {FONTS_VARIABLE} to a folder with a font that has it."
            ) from None
