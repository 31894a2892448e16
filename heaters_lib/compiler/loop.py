"""The training loop, written out for one line-up of seats.

Seats hold objects of different types, which a compiled `for` cannot walk cheaply, so lines that mention
`{i}` are repeated for each seat. training/plain_loop.py is the same loop, written to be read.
"""

import functools
import linecache
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit, types
from numba.extending import overload

from heaters_lib.compiler.functions import with_compiled_helpers
from heaters_lib.compiler.layout import Layout
from heaters_lib.compiler.lowering import row_pointer
from heaters_lib.compiler.sampling import alias_draw
from heaters_lib.learner import checked_action, observation_type
from heaters_lib.support.randomness import next_bits, uniform

LOOP_FILE = "<training loop"

# All runs act, then all learn: their work is independent, so the processor overlaps it.
TEMPLATE = """
def advance(runs, count, episodes, horizon, budget, traced, pace, game, returns, lengths, trace):
    thresholds, spans, outcomes, start_thresholds, starts = game
    for _ in range(count):
        for lane in range(len(runs)):
            run = run_at(runs, lane)
            seat{i} = run.seat{i}
            step = run.step
            if step == 0:
                if run.episode == episodes:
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
        for lane in range(len(runs)):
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


@overload(checked_action, jit_options={"forceinline": True})
def _checked_action(action, count):  # type: ignore[no-untyped-def]
    def in_range(action, count):  # type: ignore[no-untyped-def]
        if np.uint64(action) >= np.uint64(count):
            raise ValueError("act returned an action that the seat does not have")
        return np.int64(action)

    return in_range if isinstance(action, types.Integer | types.Boolean) else None


@functools.cache
def build_loop(layout: Layout, seats: tuple[SeatPlan, ...]) -> Callable[..., None]:
    """`advance`, for runs of this layout that lie in rows of bytes."""
    source = loop_source(seats)
    filename = f"{LOOP_FILE} {abs(hash(source)):x}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    scope = {
        "__name__": __name__,
        "np": np,
        "alias_draw": alias_draw,
        "next_bits": next_bits,
        "uniform": uniform,
    }
    for i, seat in enumerate(seats):
        scope[f"Now{i}"] = observation_type("acting", seat.sees)
        scope[f"Step{i}"] = observation_type("learning", seat.sees)
    exec(compile(source, filename, "exec"), scope)
    advance = with_compiled_helpers(scope["advance"], checked=False)  # type: ignore[arg-type]
    advance.__globals__.update(checked_action=checked_action, run_at=row_pointer(layout))
    return njit(nogil=True, error_model="numpy")(advance)


def loop_source(seats: tuple[SeatPlan, ...]) -> str:
    everyone = range(len(seats))
    shared = {
        "agents": len(seats),
        "joint": _number(seats, list(everyone)),
        "joint_actions": math.prod(seat.actions for seat in seats),
    }
    blocks = {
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
    for i, seat in enumerate(seats):
        visit = "[state, joint]" if "actions" in seat.sees else f"[state, action{i}]"
        for name, clock in seat.clocks:
            if clock in clocks:
                ticks = f"seat{i}.{name}_clock" + {"state": "[state]", "visit": visit}.get(clock, "")
                statements += [f"seat{i}.{name} = run.schedule{i}_{name}.at({ticks})", f"{ticks} += 1"]
    return statements
