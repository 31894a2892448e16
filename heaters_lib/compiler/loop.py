"""The training loop, written out for one line-up of seats.

Seats hold objects of different types, which a compiled `for` cannot walk cheaply, so lines that mention
`{i}` are repeated for each seat. training/plain_loop.py is the same loop, written to be read.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

from heaters_lib.compiler import rates, settling
from heaters_lib.compiler.entries import compile_over_rows
from heaters_lib.compiler.layout import Layout
from heaters_lib.compiler.rates import SeatPlan
from heaters_lib.compiler.sampling import alias_draw, block_of, noisy_observation, observation
from heaters_lib.learner import observation_type
from heaters_lib.support.randomness import next_bits, uniform

LANES = 5  # runs that a thread interleaves

# A group plays in stretches, within which no episode begins or ends and so no books are kept.
# All its runs act, then all learn: their work is independent, so the processor overlaps it.
TEMPLATE = """
def advance(runs, count, limits, game, rates, returns, lengths, trace):
    episodes, horizon, budget, traced, patience, restart, pace = limits
    blocks, thresholds, spans, outcomes, start_thresholds, starts, sights = game
    {remembered_rates}
    for first in range(0, len(runs), LANES):
        lanes, left = range(first, min(first + LANES, len(runs))), count
        while left:
            stretch, playing = left, False
            for lane in lanes:
                run = run_at(runs, lane)
                if run.over:
                    continue
                seat{i} = run.seat{i}
                step, playing = run.step, True
                {first_survey}
                if step == 0:
                    if restart or run.episode == 0:
                        run.state = run.state if run.carried else {first_state}
                        {first_sights}
                    {episode_rates}
                {run_rates}
                stretch = min(stretch, horizon - step)
                if {settles}:
                    stretch = min(stretch, patience - (run.earlier_steps + step - run.changed))
                if run.episode == traced:
                    stretch, trace[lane, step, 0] = 1, run.state
            if not playing:
                break

            taken, ended = 0, False
            while taken < stretch and not ended:
                taken += 1
                for lane in lanes:
                    run = run_at(runs, lane)
                    if {uneven} and run.over:
                        continue
                    seat{i} = run.seat{i}
                    step, state = run.step, np.int64(run.state)
                    seen{i} = {seen}
                    {signal}
                    {acting_rates}
                    action{i} = checked_action(seat{i}._the_act(Now{i}({now})), {actions})
                    run.actions[{i}] = action{i}
                    row = np.uint64(block_of(blocks, state) * {joint_actions} + {joint})
                    run.outcome = alias_draw(thresholds, spans, row, next_bits(run))
                for lane in lanes:
                    run = run_at(runs, lane)
                    if {uneven} and run.over:
                        continue
                    seat{i}, action{i} = run.seat{i}, np.int64(run.actions[{i}])
                    step, state, outcome = run.step, np.int64(run.state), outcomes[run.outcome]
                    joint = {joint}
                    next_state, terminal = np.int64(outcome["next_state"]), {ends} and outcome["terminal"]
                    reward{i} = outcome["reward{i}"]
                    seen{i}, next_seen{i} = {seen}, {next_seen}
                    {next_sights}
                    {learning_rates}
                    {strategies}
                    seat{i}._the_learn(Step{i}({step}))
                    {watching}
                    run.returns[{i}] += reward{i}
                    run.state, ended = next_state, ended | terminal
                    run.step += 1
            left -= taken

            for lane in lanes:
                run = run_at(runs, lane)
                if run.over:
                    continue
                seat{i} = run.seat{i}
                step, outcome = run.step, outcomes[run.outcome]
                if run.episode == traced:
                    trace[lane, step, 0] = run.state
                    trace[lane, step - 1, 1 + {i}] = run.actions[{i}]
                    trace[lane, step - 1, 1 + {agents} + {i}] = outcome["reward{i}"]
                if {ends} and outcome["terminal"] and not restart:
                    run.state = {first_state}
                    {first_sights}
                if (outcome["terminal"] and restart) or step == horizon:
                    returns[lane, run.episode, {i}], run.returns[{i}] = run.returns[{i}], 0.0
                    lengths[lane, run.episode] = step
                    run.earlier_steps += step
                    run.episode, run.step = run.episode + 1, 0
                    run.over = run.episode == episodes
                {stopping}
"""

_WATCHING = """\
shown{i} = seat{other}._the_policy(seen{other})
if len(shown{i}) != {count}:
    raise ValueError("policy returned too many or too few probabilities")
for action in range({count}):
    run.watched{i}[action] = shown{i}[action]"""


@functools.cache
def build_loop(layout: Layout, seats: tuple[SeatPlan, ...], ends: bool, settles: bool) -> Callable[..., None]:
    """`advance`, for runs of this layout that lie in rows of bytes.

    A game `ends` if it has terminal outcomes, and training `settles` under `until_stable`.
    """
    used = alias_draw, block_of, next_bits, noisy_observation, observation, settling.greedy_action, uniform
    helpers: dict[str, Any] = {helper.__name__: helper for helper in used} | {"LANES": LANES}
    for i, seat in enumerate(seats):
        helpers[f"Now{i}"] = observation_type("acting", seat.sees)
        helpers[f"Step{i}"] = observation_type("learning", seat.sees)
    return compile_over_rows(loop_source(seats, ends, settles), layout, helpers)


def loop_source(seats: tuple[SeatPlan, ...], ends: bool, settles: bool) -> str:
    everyone = range(len(seats))
    shared = {
        "agents": len(seats),
        "ends": ends,
        "first_state": "starts[alias_draw(start_thresholds, None, np.uint64(0), next_bits(run))]",
        "settles": settles,
        "uneven": ends or settles,
        "joint": _number(seats, list(everyone)),
        "joint_actions": math.prod(seat.actions for seat in seats),
    }
    partly = [i for i in everyone if seats[i].sight != "state"]
    blocks = {
        "{first_sights}": [f"run.seen[{i}] = {_sight(seats, i, 'run.state')}" for i in partly],
        "{next_sights}": [f"run.seen[{i}] = next_seen{i}" for i in partly],
        "{first_survey}": ["if run.earlier_steps + step == 0:", *settling.survey(seats)] * settles,
        "{watching}": settling.watching(seats),
        "{stopping}": settling.stopping(seats) * settles,
        "{remembered_rates}": rates.remembered(seats),
        "{episode_rates}": rates.ticking(seats, "episode"),
        "{run_rates}": rates.by_share_done(seats),
        "{acting_rates}": rates.ticking(seats, "step", "state"),
        "{learning_rates}": rates.ticking(seats, "visit"),
        "{signal}": ["signal = uniform(next_bits(run))"] * any("signal" in seat.sees for seat in seats),
        "{strategies}": [
            line.format(i=i, other=1 - i, count=seats[1 - i].actions)
            for i in everyone
            if "strategies" in seats[i].sees
            for line in _WATCHING.splitlines()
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


def _sight(seats: tuple[SeatPlan, ...], i: int, state: str) -> str:
    """What a seat sees of a state."""
    noise = ", next_bits(run)" * (seats[i].sight == "noisy_observation")
    return state if seats[i].sight == "state" else f"{seats[i].sight}(sights[{i}], {state}{noise})"


def _seat_terms(seats: tuple[SeatPlan, ...], i: int) -> dict[str, Any]:
    everyone = range(len(seats))
    expressions = {
        "state": f"seen{i}",
        "next_state": f"next_seen{i}",
        "action": f"action{i}",
        "reward": f"reward{i}",
        "discount": f"(0.0 if terminal else seat{i}.gamma)",
        "actions": "(" + "".join(f"action{k}, " for k in everyone) + ")",
        "rewards": "(" + "".join(f"reward{k}, " for k in everyone) + ")",
        "others": _number(seats, [k for k in everyone if k != i]),
        "other_strategy": f"run.watched{i}",
        "leader_action": "action0" if i else "-1",
        "episode": "run.episode",
    }
    now, step = (
        ", ".join(expressions.get(field, field) for field in observation_type(moment, seats[i].sees)._fields)
        for moment in ("acting", "learning")
    )
    seen = "state" if seats[i].sight == "state" else f"np.int64(run.seen[{i}])"
    sights = {"seen": seen, "next_seen": _sight(seats, i, "next_state")}
    return {"i": i, "actions": seats[i].actions, "now": now, "step": step} | sights
