"""The lines of the training loop that keep rates up to date, and work each one out as seldom as they can."""

from collections.abc import Container, Iterator
from typing import Literal, NamedTuple

BY_VISITS = ("state", "visit")  # the clocks whose rates go in a table, which all runs and threads fill alike
TABULATED = 2**22  # visits


class SeatPlan(NamedTuple):
    """All that the loop's text depends on, for one seat."""

    actions: int
    sees: tuple[str, ...]
    clocks: tuple[tuple[str, str], ...]  # (setting, clock) for each schedule
    sight: Literal["state", "observation", "noisy_observation"]
    watched: str | None  # under `until_stable`, the method whose largest entry is the greedy action
    awaited: tuple[str, ...]  # under `until_stable`, the rates on the clock "run", which must first rest
    waits: bool  # whether it learns from one of its moves to the next, with others' turns between


_LOOKED_UP = """\
visits = np.uint64({ticks})
rate = table{own}[visits] if visits < {size} else 0.0
if rarely(rate == 0):
    rate = float(run.schedule{own}.at({ticks}))
    if visits < {size}:
        table{own}[visits] = rate
seat{i}.{name} = rate
{ticks} += 1"""

# The runs of a group are nearly always at one time.
_REMEMBERED = """\
if rarely({ticks} != time{own}):
    time{own}, rate{own} = {ticks}, float(run.schedule{own}.at({ticks}))
seat{i}.{name} = rate{own}
{ticks} += 1"""


def remembered(seats: tuple[SeatPlan, ...]) -> list[str]:
    """Statements that name what `ticking` remembers."""
    tables = [f"table{i}_{name} = rates[{k}]" for k, (i, name, _) in enumerate(_on(seats, *BY_VISITS))]
    return tables + [
        f"time{i}_{name}, rate{i}_{name} = -1, 0.0" for i, name, _ in _on(seats, "episode", "step")
    ]


def ticking(seats: tuple[SeatPlan, ...], clock: str, only: Container[int] | None = None) -> list[str]:
    """Statements that set each rate on this clock to today's value, and tick: `only` in some seats."""
    statements = []
    for i, name, _ in _on(seats, clock):
        if only is not None and i not in only:
            continue
        visit = f"[seen{i}, joint]" if "actions" in seats[i].sees else f"[seen{i}, action{i}]"
        ticks = f"seat{i}.{name}_clock" + {"state": f"[seen{i}]", "visit": visit}.get(clock, "")
        text = _LOOKED_UP if clock in BY_VISITS else _REMEMBERED
        size = f"np.uint64({TABULATED})"
        statements += text.format(i=i, name=name, own=f"{i}_{name}", ticks=ticks, size=size).splitlines()
    return statements


def by_share_done(seats: tuple[SeatPlan, ...]) -> list[str]:
    """Statements that now and then set the rates that follow the share of a seat's training so far."""
    settings = [
        f"    seat{i}.{name} = run.schedule{i}_{name}.at(run.begun[{i}] + (1 - run.begun[{i}]) * done)"
        for i, name, _ in _on(seats, "run")
    ]
    waiting = [
        line
        for i, seat in enumerate(seats)
        for name in seat.awaited
        for line in (
            f"    if seat{i}.{name} != run.schedule{i}_{name}.at(1.0):",
            "        run.changed = run.earlier_steps + step + pace + 1",
        )
    ]
    return [
        "since = (run.earlier_steps + step) & pace",
        "stretch = min(stretch, pace + 1 - since)",
        "if since == 0:",
        "    done = max((run.episode + step / horizon) / episodes, (run.earlier_steps + step) / budget)",
        *settings,
        *waiting,
    ] * bool(settings)


def _on(seats: tuple[SeatPlan, ...], *clocks: str) -> Iterator[tuple[int, str, str]]:
    return (
        (i, name, clock) for i, seat in enumerate(seats) for name, clock in seat.clocks if clock in clocks
    )
