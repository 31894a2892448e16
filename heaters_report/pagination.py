"""Where figures and tables go in the PDF: each inside its own subsection, so that the pages are full.

Typst's floats drift under later headings, and flushing them leaves holes. So the paper is first set on one
endless page, to measure it. Then each figure is given a place in the text, and perhaps a smaller size.
"""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

UNIT = re.compile(r"^// unit (\w+)\n", re.MULTILINE)  # templates/pdf.lua puts one before each block
MARKER = "#report-place()\n"
ENDLESS = "#set page(height: auto)\n"
TOP, PAGE = 76.5, 694.5  # points: the top margin, and the height of the text, as in templates/paper.typ
LINE = 13.2
# Each cost is that of a gap of so many lines at the foot of a page, squared.
SHRINKING = {1.0: 0, 0.93: 12, 0.86: 40}
MOVING = {"figure": 3, "table": 12}  # for each block of text that it passes, and thrice that backwards
FURTHEST = 8  # blocks
CLOSE_CALL = 30  # the measures are good to about a line, so a block that only just fits may not


@dataclass
class Unit:
    """One of the paper's outermost blocks."""

    kind: str  # heading, figure, table, text, or sequel: text that must follow the block before it
    source: str
    height: float = 0  # with the space after it
    picture: float = 0  # the part of that which can shrink
    rigid: bool = False
    ends_at: float | None = None  # on a later page, if it turns the page itself


class Plan(NamedTuple):
    cost: float
    y: float
    waiting: float  # the height of the headings that must stay with the next block
    source: tuple[str, ...]


def paginated(source: str, query: Callable[[str], list[dict[str, Any]]]) -> str:
    """The source with its blocks in their best order. `query` sets a source, and returns what it reports."""
    opening, *rest = UNIT.split(source)
    units = [Unit(kind, text) for kind, text in zip(rest[::2], rest[1::2], strict=True)]
    if not any(unit.kind in MOVING for unit in units):
        return source
    endless = opening.replace("// front matter\n", ENDLESS) + MARKER.join(
        ["", *(it.source for it in units), ""]
    )
    plans = [Plan(0, _measure(units, query(endless)), 0, ())]
    starts = [0] + [number for number, unit in enumerate(units) if number and unit.kind == "heading"]
    for start, end in itertools.pairwise([*starts, len(units)]):
        plans = _subsection(plans, units[start:end])
    return opening + "".join(min(plans).source)


def _measure(units: list[Unit], reports: list[dict[str, Any]]) -> float:
    """Fill in the units' sizes, and return where the first one starts."""
    places = [number for number, report in enumerate(reports) if "page" in report]
    for unit, (start, end) in zip(units, itertools.pairwise(places), strict=True):
        first, *inside, last = reports[start : end + 1]
        unit.height = last["y"] - first["y"]
        unit.ends_at = None if last["page"] == first["page"] else (last["y"] - TOP) % PAGE
        unit.picture = sum(report.get("picture", 0) for report in inside)
        unit.rigid = any(report["rigid"] for report in inside) and unit.height < PAGE
    return float(reports[places[0]]["y"] - TOP) % PAGE


def _subsection(plans: list[Plan], units: list[Unit]) -> list[Plan]:
    """The best plans, of all ways to mix the floats into the text that keep the order of each."""
    text = [unit for unit in units if unit.kind not in MOVING]
    floats = [(unit, number) for number, unit in enumerate(units) if unit.kind in MOVING]
    written = [number - passed for passed, (_, number) in enumerate(floats)]  # after so many blocks of text
    best: dict[tuple[int, int], list[Plan]] = {}
    for blocks, placed in itertools.product(range(len(text) + 1), range(len(floats) + 1)):
        found = [] if blocks or placed else list(plans)
        if blocks:
            found += [_after(plan, text[blocks - 1]) for plan in best[blocks - 1, placed]]
        if placed:
            unit, moved = floats[placed - 1][0], blocks - written[placed - 1]
            splits = blocks < len(text) and text[blocks].kind != "text"
            if not moved or (not splits and -FURTHEST * (unit.kind == "figure") <= moved):
                found += [new for plan in best[blocks, placed - 1] for new in _floated(plan, unit, moved)]
        if placed < len(floats) and blocks > written[placed] + FURTHEST:
            found = []
        by_height = {(round(plan.y / 6), plan.waiting): plan for plan in sorted(found, reverse=True)}
        best[blocks, placed] = sorted(by_height.values())[:40]
    return best[len(text), len(floats)]


def _floated(plan: Plan, unit: Unit, moved: int) -> Iterator[Plan]:
    for scale, cost in SHRINKING.items():
        if scale == 1 or unit.kind == "figure":
            source = re.sub(r"(?m)scale: 1(?=\);$)", f"scale: {scale}", unit.source)
            smaller = replace(unit, source=source, height=unit.height - (1 - scale) * unit.picture)
            cost += MOVING[unit.kind] * max(moved, -3 * moved)
            yield _after(plan._replace(cost=plan.cost + cost), smaller)


def _after(plan: Plan, unit: Unit) -> Plan:
    """Where Typst will be after one more block."""
    cost, y, waiting, source = plan
    source += (unit.source,)
    if unit.ends_at is not None:
        return Plan(cost, unit.ends_at, 0, source)
    if unit.kind == "heading":
        return Plan(cost, y, waiting + unit.height, source)
    room, height = PAGE - y + LINE / 2, waiting + unit.height  # no space is kept after a page's last block
    needed = height if unit.rigid else min(height, waiting + 2.5 * LINE)
    if unit.rigid and abs(room - needed) < LINE:
        cost += CLOSE_CALL + (needed / LINE) ** 2 / 8
    if needed > room:
        cost, y = cost + (room / LINE) ** 2, 0
    return Plan(cost, y + height if y + height < PAGE + LINE else (y + height) % PAGE, 0, source)
