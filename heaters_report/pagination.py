"""Where figures and tables go in the PDF: each inside its own subsection, so that the pages are full.

Typst's floats drift under later headings, and flushing them leaves holes. So the paper is first set on one
endless page, to measure it. Then each figure is given a place in the text, and perhaps a smaller size.
"""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

UNIT = re.compile(r"^// unit (\w+)\n", re.MULTILINE)  # templates/pdf.lua puts one before each block
MARKER = "#report-place()\n"
ENDLESS = "#set page(height: auto)\n"
TOP, PAGE = 76.5, 694.5  # points: the top margin, and the height of the text, as in templates/paper.typ
LINE = 13.2
LARGE_GAP = 8 * LINE
MOST_TRIALS = 8
# Each cost is that of a gap of so many lines at the foot of a page, squared.
SHRINKING = {1.0: 0, 0.93: 12, 0.86: 40}
MOVING = {"figure": 3, "table": 12, "pinned": 0}  # for each block of text that it passes; thrice if backwards
REACH = {"figure": range(-8, 9), "table": range(9), "pinned": range(1)}  # in such blocks
CLOSE_CALL = 30  # the measures are good to about a line, so a block that only just fits may not

Report = dict[str, Any]  # what templates/paper.typ says of a place, or of a block that may be rigid


@dataclass
class Unit:
    """One of the paper's outermost blocks."""

    kind: str  # heading, closing, text, figure or table; a sequel or a pinned float follows the block before
    source: str
    height: float = 0  # with the space after it
    picture: float = 0  # the part of that which can shrink
    rigid: bool = False
    ends_at: float | None = None  # on a later page, if it turns the page itself


@dataclass(order=True)
class Plan:
    cost: float
    y: float
    waiting: float = 0  # the height of the headings that must stay with the next block
    units: tuple[Unit, ...] = field(default=(), compare=False)


class Place(NamedTuple):
    page: int
    y: float


def paginated(source: str, query: Callable[[str], list[Report]]) -> str:
    """The source with its blocks in their best order. `query` sets a source, and returns what it reports."""
    opening, *rest = UNIT.split(source)
    units = [Unit(kind, text) for kind, text in zip(rest[::2], rest[1::2], strict=True)]
    if not any(unit.kind in MOVING for unit in units):
        return source

    def trial(order: Sequence[Unit], opening: str = opening) -> list[Report]:
        return query(opening + MARKER.join(["", *(unit.source for unit in order), ""]))

    reports = trial(units, opening.replace("// front matter\n", ENDLESS))
    _measure(units, reports)
    order = _best(units, _places(reports)[0].y % PAGE)
    # One page that breaks otherwise than foreseen upsets the next, so plan again from just before a gap.
    places, trials = _places(trial(order)), 1
    for start in _starts(units)[1:]:
        if trials < MOST_TRIALS and _gap_is_near(order[start:], places[start:]):
            again = order[:start] + _best(units[start:], places[start].y)
            if again != order:
                order, places, trials = again, _places(trial(again)), trials + 1
    return opening + "".join(unit.source for unit in order)


def _places(reports: list[Report]) -> list[Place]:
    """Where each unit starts, and where the last one ends."""
    return [Place(report["page"], report["y"] - TOP) for report in reports if "page" in report]


def _measure(units: list[Unit], reports: list[Report]) -> None:
    markers = [number for number, report in enumerate(reports) if "page" in report]
    for unit, (start, end) in zip(units, itertools.pairwise(markers), strict=True):
        first, *inside, last = reports[start : end + 1]
        unit.height = last["y"] - first["y"]
        unit.ends_at = None if last["page"] == first["page"] else (last["y"] - TOP) % PAGE
        unit.picture = sum(report.get("picture", 0) for report in inside)
        unit.rigid = any(report["rigid"] for report in inside) and unit.height < PAGE


def _gap_is_near(units: Sequence[Unit], places: Sequence[Place]) -> bool:
    return any(
        here.page < after.page <= places[0].page + 2 and here.y + unit.height < PAGE - LARGE_GAP
        for unit, (here, after) in zip(units, itertools.pairwise(places), strict=True)
    )


def _starts(units: Sequence[Unit]) -> list[int]:
    return [number for number, unit in enumerate(units) if not number or unit.kind in ("heading", "closing")]


def _best(units: Sequence[Unit], y: float) -> tuple[Unit, ...]:
    plans = [Plan(0, y)]
    for start, end in itertools.pairwise([*_starts(units), len(units)]):
        plans = _subsection(plans, units[start:end])
    return min(plans).units


def _subsection(plans: list[Plan], units: Sequence[Unit]) -> list[Plan]:
    """The best plans, of all ways to mix the floats into the text that keep the order of each."""
    text = [unit for unit in units if unit.kind not in MOVING]
    floats = [(unit, number) for number, unit in enumerate(units) if unit.kind in MOVING]
    written = [number - passed for passed, (_, number) in enumerate(floats)]  # after so many blocks of text
    joined = {blocks for blocks, unit in enumerate(text) if unit.kind != "text"}  # where no float may come
    joined |= {1}  # straight under the heading
    joined |= {blocks for blocks, (unit, _) in zip(written, floats, strict=True) if unit.kind == "pinned"}
    best: dict[tuple[int, int], list[Plan]] = {}
    for blocks, placed in itertools.product(range(len(text) + 1), range(len(floats) + 1)):
        found = [] if blocks or placed else list(plans)
        if blocks:
            found += [_after(plan, text[blocks - 1]) for plan in best[blocks - 1, placed]]
        if placed:
            unit, moved = floats[placed - 1][0], blocks - written[placed - 1]
            if not moved or (moved in REACH[unit.kind] and blocks not in joined):
                for sized, cost in _sizes(unit):
                    cost += MOVING[unit.kind] * max(moved, -3 * moved)
                    found += [_after(plan, sized, cost) for plan in best[blocks, placed - 1]]
        if placed < len(floats) and blocks - written[placed] > max(REACH[floats[placed][0].kind]):
            found = []
        by_height = {(round(plan.y / 6), plan.waiting): plan for plan in sorted(found, reverse=True)}
        best[blocks, placed] = sorted(by_height.values())[:40]
    return best[len(text), len(floats)]


def _sizes(unit: Unit) -> Iterator[tuple[Unit, float]]:
    for scale, cost in SHRINKING.items():
        source, can_shrink = re.subn(r"(?m)scale: 1(?=\);$)", f"scale: {scale:g}", unit.source)
        if scale == 1 or can_shrink:
            yield replace(unit, source=source, height=unit.height - (1 - scale) * unit.picture), cost


def _after(plan: Plan, unit: Unit, cost: float = 0) -> Plan:
    """Where Typst will be after one more block."""
    cost, y, units = cost + plan.cost, plan.y, (*plan.units, unit)
    if unit.ends_at is not None:
        return Plan(cost, unit.ends_at, 0, units)
    if unit.kind == "heading" or not unit.height:
        return Plan(cost, y, plan.waiting + unit.height, units)
    room = PAGE - y + LINE / 2  # no space is kept after a page's last block
    height = plan.waiting + unit.height
    needed = height if unit.rigid or unit.height < 4 * LINE else plan.waiting + 2.5 * LINE
    if unit.rigid and abs(room - needed) < LINE:
        cost += CLOSE_CALL + (needed / LINE) ** 2 / 8
    if needed > room:
        cost, y = cost + (room / LINE) ** 2, 0
    return Plan(cost, y + height if y + height < PAGE + LINE else (y + height) % PAGE, 0, units)
