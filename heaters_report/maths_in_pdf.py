"""MathJax's drawings as calls into templates/paper.typ. Their glyphs become fonts, so that they stay text."""

import html
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.boundsPen import BoundsPen
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.svgLib.path import parse_path

from heaters_report.maths import Formula, Maths, Piece
from heaters_report.tex import MARK

GLYPH = re.compile(r'<use xlink:href="#MJX-TEX-([\w-]+)-(\w+)"(?: transform="([^"]*)")?></use>')
# Of the fonts that have a character which the text's font lacks, Typst takes that with the shortest name.
FAMILY = "GlyphsOfMathJaxInTheStyle{}x"
MARGIN = 20_000  # around a drawing, since Typst would cut off what overhangs. paper.typ has it too


def in_typst(source: str, maths: Maths) -> str:
    """The source with a call for each mark."""
    source = re.sub(r"(?<=\ue001)(?=[^\W_])", "\N{WORD JOINER}", source)  # no line ends inside "$i$th"
    return MARK.sub(lambda mark: _call(maths.formulas[mark[0]]), source)


def write_fonts(maths: Maths, folder: Path) -> None:
    """One font for each of MathJax's styles and sizes, with only the glyphs that the paper uses."""
    styles: dict[str, dict[int, str]] = defaultdict(dict)
    for name, outline in maths.glyphs.items():
        style, _, code = name.removeprefix("MJX-TEX-").rpartition("-")
        styles[style][int(code, 16)] = outline
    for style, outlines in styles.items():
        _font(_family(style), outlines).save(folder / f"{style}.otf")


def _call(formula: Formula) -> str:
    if not formula.pieces:
        return ""
    pieces = "".join(f"{_drawing(formula, piece)}, " for piece in formula.pieces)
    sizes = f"{formula.ascent:.1f}, {formula.depth:.1f}"
    if formula.display:
        numbers = _drawing(formula, formula.numbers) if formula.numbers else "none"
        return f"#equation({sizes}, ({pieces}), {numbers});"
    letters = html.unescape(re.sub("<[^>]*>|&#x206[1-4];", "", formula.mathml))
    return f"#formula({sizes}, ({pieces}), {_quoted(letters)});"


def _drawing(formula: Formula, piece: Piece) -> str:
    width = piece.end - piece.start
    corner = f"{piece.start - MARGIN:.1f} {-formula.ascent - MARGIN:.1f}"
    size = f"{width + 2 * MARGIN:.1f} {formula.ascent + formula.depth + 2 * MARGIN:.1f}"
    # MathJax leaves a character that it lacks to the browser's serif font.
    content = GLYPH.sub(_letter, piece.svg).replace(' font-family="serif"', "")
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{corner} {size}">'
        '<g transform="scale(1,-1)" font-family="New Computer Modern" stroke="black" stroke-width="0" '
        f'font-size="1000">{content}</g></svg>'
    )
    return f"(width: {width:.1f}, svg: {_quoted(svg)})"


def _letter(glyph: re.Match[str]) -> str:
    style, code, transform = glyph.groups("")
    return f'<text font-family="{_family(style)}" transform="{transform} scale(1,-1)">&#x{code};</text>'


def _family(style: str) -> str:
    return FAMILY.format(style.replace("-", ""))


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _font(family: str, outlines: Mapping[int, str]) -> FontBuilder:
    names = {code: f"u{code:04X}" for code in outlines}
    strings, metrics = {}, {}
    for name, outline in {".notdef": "", **{names[code]: outlines[code] for code in outlines}}.items():
        parse_path(outline, extent := BoundsPen(None))
        left, _, right, _ = extent.bounds or (0, 0, 250, 0)
        # Each glyph is placed by itself, so its width only tells a PDF's reader where words end.
        width = round(max(0, right + max(0, left)))
        parse_path(outline, pen := T2CharStringPen(width, None))
        strings[name], metrics[name] = pen.getCharString(), (width, round(left))
    font = FontBuilder(1000, isTTF=False)
    font.setupHead(created=0, modified=0)  # so that a PDF's bytes do not depend on the hour
    font.setupGlyphOrder(list(strings))
    font.setupCharacterMap(names)
    font.setupCFF(family, {}, strings, {})
    font.setupHorizontalMetrics(metrics)
    font.setupHorizontalHeader(ascent=750, descent=-250)
    font.setupNameTable({"familyName": family, "styleName": "Regular", "psName": family})
    font.setupOS2(fsType=0, sTypoAscender=750, sTypoDescender=-250)
    font.setupPost()
    return font
