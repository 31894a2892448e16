"""The training loop, written out for one line-up of seats.

Seats hold objects of different types, which a compiled `for` cannot walk cheaply, so lines that mention
`{i}` are repeated for each seat. training/plain_loop.py is the same loop, written to be read.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from heaters_lib.compiler.entries import compile_over_rows
from heaters_lib.compiler.layout import Layout
from heaters_lib.compiler.sampling import alias_draw
from heaters_lib.learner import observation_type
from heaters_lib.support.checks import Array
from heaters_lib.support.randomness import next_bits, uniform

LANES = 5  # runs that a thread interleaves
BY_VISITS = ("state", "visit")  # clocks
TABULATED = 2**22  # a rate is worked out once for each count of visits under this

# All runs of a group act, then all learn: their work is independent, so the processor overlaps it.
TEMPLATE = """
def advance(runs, count, episodes, horizon, budget, traced, pace, game, rates, returns, lengths, trace):
    thresholds, spans, outcomes, start_thresholds, starts = game
    {remembered_rates}
    for first in range(0, len(runs), LANES):
        lanes = range(first, min(first + LANES, len(runs)))
        for _ in range(count):
            ended = 0
            for lane in lanes:
                run = run_at(runs, lane)
                seat{i} = run.seat{i}
                step = run.step
                if step == 0:
                    if run.episode == episodes:
                        ended += 1
                        continue
                    run.state = starts[alias_draw(start_thresholds, None, np.uint64(0), next_bits(run))]
                    {episode_rates}
                state = np.int64(run.state)
                {run_rates}
                {signal}
                {acting_rates}
                action{i} = checked_action(seat{i}._the_act(Now{i}({now})), {actions})
                run.actions[{i}] = action{i}
                row = np.uint64(state * {joint_actions} + {joint})
                run.outcome = alias_draw(thresholds, spans, row, next_bits(run))
            if ended == len(lanes):
                break
            for lane in lanes:
                run = run_at(runs, lane)
                if run.episode == episodes:
                    continue
                seat{i}, action{i} = run.seat{i}, np.int64(run.actions[{i}])
                step, state, outcome = run.step, np.int64(run.state), outcomes[run.outcome]
                joint = {joint}
                next_state, terminal = np.int64(outcome["next_state"]), outcome["terminal"]
                reward{i} = outcome["reward{i}"]
                {learning_rates}
                {strategies}
                seat{i}._the_learn(Step{i}({step}))
                run.returns[{i}] += reward{i}
                run.state, run.step = next_state, step + 1
                if run.episode == traced:
                    trace[lane, step, 0], trace[lane, step + 1, 0] = state, next_state
                    trace[lane, step, 1 + {i}], trace[lane, step, 1 + {agents} + {i}] = action{i}, reward{i}
                if terminal or step + 1 == horizon:
                    returns[lane, run.episode, {i}], run.returns[{i}] = run.returns[{i}], 0.0
                    lengths[lane, run.episode] = step + 1
                    run.earlier_steps += step + 1
                    run.episode, run.step = run.episode + 1, 0
"""


class SeatPlan(NamedTuple):
    """All that the loop's text depends on, for one seat."""

    actions: int
    sees: tuple[str, ...]
    clocks: tuple[tuple[str, str], ...]  # (setting, clock) for each schedule


def tabulated(schedule: Any, table: Array, visits: int) -> float:
    """`schedule.at(visits)`. Threads may share the table, since all would write the same numbers."""
    place = np.uint64(visits)
    if place < TABULATED and table[place] != 0:
        return table[place]
    rate = schedule.at(visits)
    if place < TABULATED:
        table[place] = rate
    return rate


@functools.cache
def build_loop(layout: Layout, seats: tuple[SeatPlan, ...]) -> Callable[..., None]:
    """`advance`, for runs of this layout that lie in rows of bytes."""
    helpers: dict[str, Any] = {
        "alias_draw": alias_draw,
        "next_bits": next_bits,
        "uniform": uniform,
        "tabulated": tabulated,
    }
    for i, seat in enumerate(seats):
        helpers[f"Now{i}"] = observation_type("acting", seat.sees)
        helpers[f"Step{i}"] = observation_type("learning", seat.sees)
    return compile_over_rows(loop_source(seats), layout, helpers | {"LANES": LANES})


def loop_source(seats: tuple[SeatPlan, ...]) -> str:
    everyone = range(len(seats))
    shared = {
        "agents": len(seats),
        "joint": _number(seats, list(everyone)),
        "joint_actions": math.prod(seat.actions for seat in seats),
    }
    blocks = {
        "{remembered_rates}": [
            f"time{i}_{name}, rate{i}_{name} = -1, 0.0"
            for i, seat in enumerate(seats)
            for name, clock in seat.clocks
            if clock in ("episode", "step")
        ],
        "{episode_rates}": _rates(seats, "episode"),
        "{run_rates}": _run_rates(seats),
        "{acting_rates}": _rates(seats, "step", "state"),
        "{learning_rates}": _rates(seats, "visit"),
        "{signal}": ["signal = uniform(next_bits(run))"] * any("signal" in seat.sees for seat in seats),
        "{strategies}": [
            f"strategy{i} = seat{1 - i}._the_policy(state).copy()"
            for i in everyone
            if "strategies" in seats[i].sees
        ],
    }
    lines = []
    for line in TEMPLATE.splitlines():
        if line.strip() in blocks:
            lines += [line.replace(line.strip(), statement) for statement in blocks[line.strip()]]
        elif "{i}" in line:
            lines += [line.format(**shared, **_seat_terms(seats, i)) for i in everyone]
        else:
            lines.append(line.format(**shared))
    return "\n".join(lines) + "\n"


def _number(seats: tuple[SeatPlan, ...], members: list[int]) -> str:
    """The actions of some seats as one number, the last changing fastest."""
    weights = [math.prod(seats[later].actions for later in members[k + 1 :]) for k in range(len(members))]
    return " + ".join(f"action{i} * {weight}" for i, weight in zip(members, weights, strict=True)) or "0"


def _seat_terms(seats: tuple[SeatPlan, ...], i: int) -> dict[str, Any]:
    everyone = range(len(seats))
    expressions = {
        "action": f"action{i}",
        "reward": f"reward{i}",
        "discount": f"(0.0 if terminal else seat{i}.gamma)",
        "actions": "(" + "".join(f"action{k}, " for k in everyone) + ")",
        "rewards": "(" + "".join(f"reward{k}, " for k in everyone) + ")",
        "others": _number(seats, [k for k in everyone if k != i]),
        "other_strategy": f"strategy{i}",
        "leader_action": "action0" if i else "-1",
        "episode": "run.episode",
    }
    now, step = (
        ", ".join(expressions.get(field, field) for field in observation_type(moment, seats[i].sees)._fields)
        for moment in ("acting", "learning")
    )
    return {"i": i, "actions": seats[i].actions, "now": now, "step": step}


def _run_rates(seats: tuple[SeatPlan, ...]) -> list[str]:
    """Statements that now and then set the rates that follow the share of a seat's training so far."""
    settings = [
        f"    seat{i}.{name} = run.schedule{i}_{name}.at(run.begun[{i}] + (1 - run.begun[{i}]) * done)"
        for i, seat in enumerate(seats)
        for name, clock in seat.clocks
        if clock == "run"
    ]
    done = "    done = max((run.episode + step / horizon) / episodes, (run.earlier_steps + step) / budget)"
    return ["if (run.earlier_steps + step) & pace == 0:", done, *settings] if settings else []


def _rates(seats: tuple[SeatPlan, ...], *clocks: str) -> list[str]:
    """Statements that set each rate on these clocks to today's value, and tick."""
    statements = []
    tables = [(i, name) for i, seat in enumerate(seats) for name, clock in seat.clocks if clock in BY_VISITS]
    for i, seat in enumerate(seats):
        visit = "[state, joint]" if "actions" in seat.sees else f"[state, action{i}]"
        for name, clock in seat.clocks:
            if clock not in clocks:
                continue
            schedule, ticks, own = f"run.schedule{i}_{name}", f"seat{i}.{name}_clock", f"{i}_{name}"
            if clock in BY_VISITS:
                ticks += "[state]" if clock == "state" else visit
                statements += [
                    f"rate{own} = tabulated({schedule}, rates[{tables.index((i, name))}], {ticks})"
                ]
            else:  # the runs of a group are nearly always at one time
                statements += [
                    f"if {ticks} != time{own}:",
                    f"    time{own}, rate{own} = {ticks}, float({schedule}.at({ticks}))",
                ]
            statements += [f"seat{i}.{name} = rate{own}", f"{ticks} += 1"]
    return statements
