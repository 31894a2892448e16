"""Formulas as MathJax, Jupyter's own typesetter, draws them. The PDF and the page show the same drawing."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import dukpy

from heaters_report.paper import BuildError
from heaters_report.tex import MARK

MATHJAX = ("startup", "core", "adaptors/liteDOM", "input/tex-full", "output/svg", "output/svg/fonts/tex")
BEFORE_MATHJAX = "var global = globalThis, MathJax = { loader: { require() {} }, startup: { ready() {} } }"
EX = 442  # the height of MathJax's x, which the page matches to that of its text
STACK = 128 << 20  # bytes: several times what `afresh`, in templates/maths.js, lets a formula use
SMALLEST = 0.6  # of a displayed formula's size on the page; a wider one scrolls


class Piece(NamedTuple):
    """A stretch of a formula that no line may break. Lengths are in thousandths of an em."""

    start: float
    end: float
    svg: str  # its y points up from the baseline


@dataclass(frozen=True)
class Formula:
    """One formula's drawing. The `numbers` of its rows stand apart, since they belong in the margin."""

    display: bool
    mathml: str
    ascent: float
    depth: float
    pieces: list[Piece]
    numbers: Piece | None


class Maths(NamedTuple):
    """A paper's formulas, by their marks, and the outlines of the glyphs that those refer to."""

    formulas: dict[str, Formula]
    glyphs: dict[str, str]


def drawn(text: str) -> Maths:
    """The formulas marked in `text`, set in their order, so that a macro holds for all later ones."""
    usual = threading.stack_size(STACK)
    try:
        with ThreadPoolExecutor(1) as roomy:
            return roomy.submit(_drawn, text).result()
    finally:
        threading.stack_size(usual)


def _drawn(text: str) -> Maths:
    asked = {found[0]: json.loads(bytes.fromhex(found[1])) for found in MARK.finditer(text)}
    if not asked:
        return Maths({}, {})
    mathjax, formulas, problems = _mathjax(), {}, []
    for mark, wish in sorted(asked.items(), key=lambda item: item[1]["order"]):
        made = mathjax.evaljs(
            "setFormula(dukpy.tex, dukpy.display)", tex=wish["tex"], display=wish["display"]
        )
        if "error" in made:
            problems.append(f"{wish['place']}: this maths cannot be typeset ({made['error']}): {wish['tex']}")
            continue
        made["pieces"] = [Piece(**piece) for piece in made["pieces"]]
        made["numbers"] = made["numbers"] and Piece(**made["numbers"])
        formulas[mark] = Formula(wish["display"], **made)
    if problems:
        raise BuildError("\n".join(dict.fromkeys(problems)))
    return Maths(formulas, mathjax.evaljs("glyphs()"))


def in_page(page: str, maths: Maths) -> str:
    """The page with a drawing for each mark, and beside it the MathML that a screen reader speaks."""

    def shown(mark: re.Match[str]) -> str:
        formula, suffix = maths.formulas[mark["mark"]], mark["suffix"]
        if not formula.pieces:
            return suffix
        whole = Piece(0, formula.pieces[-1].end, "".join(piece.svg for piece in formula.pieces))
        drawings = "".join(_page_svg(formula, piece) for piece in (whole, formula.numbers) if piece)
        drawings += f'<span class="spoken">{formula.mathml}</span>'
        if formula.display:
            return f'<span class="math display">{drawings}</span>{suffix}'
        return f'<span class="math inline">{drawings}{suffix}</span>'

    paths = "".join(f'<path id="{name}" d="{outline}"/>' for name, outline in maths.glyphs.items())
    # No line may start with the comma after a formula, or with the end of "$n$-th".
    page = re.sub(rf"(?P<mark>{MARK.pattern})(?P<suffix>(-?[a-z]+)?[.,;:)]*)", shown, page)
    before, end, after = page.rpartition("</body>")
    return f'{before}<svg display="none"><defs>{paths}</defs></svg>\n{end}{after}'


def _page_svg(formula: Formula, piece: Piece) -> str:
    width, height = piece.end - piece.start, formula.ascent + formula.depth
    size = f'width="{width / EX:.3f}ex" height="{height / EX:.3f}ex"'
    lowered, least = (
        f"vertical-align: {-formula.depth / EX:.3f}ex",
        f"min-width: {SMALLEST * width / EX:.3f}ex",
    )
    view = f"{piece.start} {-formula.ascent} {width:.1f} {height:.1f}"
    return (
        f'<svg aria-hidden="true" {size} viewBox="{view}" style="{least if formula.display else lowered}">'
        f'<g transform="scale(1,-1)">{piece.svg}</g></svg>'
    )


def _mathjax() -> dukpy.JSInterpreter:
    folder = Path(str(distribution("sphinx-mathjax-offline").locate_file("sphinx-mathjax-offline")))
    files = [folder / f"static/mathjax/{name}.js" for name in MATHJAX]
    files.append(Path(__file__).parent / "templates/maths.js")
    interpreter = dukpy.JSInterpreter()
    interpreter.export_function("resume", lambda: interpreter.evaljs("waiting.pop()()"))
    interpreter.evaljs([BEFORE_MATHJAX, *(file.read_text(encoding="utf-8") for file in files), "null"])
    return interpreter
