"""The training loop, written out for one line-up of seats.

Seats hold objects of different types, which a compiled `for` cannot walk cheaply, so lines that mention
`{i}` are repeated for each seat. training/plain_loop.py is the same loop, written to be read.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from heaters_lib.compiler import rates, settling, turns
from heaters_lib.compiler.entries import compile_over_rows
from heaters_lib.compiler.layout import Layout
from heaters_lib.compiler.rates import SeatPlan
from heaters_lib.compiler.sampling import alias_draw, block_of, noisy_observation, observation
from heaters_lib.learner import SIGHTS, observation_type
from heaters_lib.support.randomness import next_bits, uniform

LANES = 5  # runs that a thread interleaves

# A group plays in stretches, within which no episode begins or ends and so no books are kept.
# All its runs act, then all learn: their work is independent, so the processor overlaps it.
TEMPLATE = """
def advance(runs, count, limits, game, rates, returns, lengths, trace):
    episodes, horizon, budget, traced, patience, restart, pace = limits
    blocks, thresholds, spans, outcomes, start_thresholds, starts, sights, lotteries, turns, terms = game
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
                    action{i} = checked_action(seat{i}._the_act(Now{i}({now})), {actions}) if {moves} else 0
                    run.actions[{i}] = action{i}
                    row = {row}
                    {before_the_draw}
                    run.outcome = alias_draw(thresholds, spans, np.uint64(row), next_bits(run))
                for lane in lanes:
                    run = run_at(runs, lane)
                    if {uneven} and run.over:
                        continue
                    seat{i}, action{i} = run.seat{i}, np.int64(run.actions[{i}])
                    step, state, outcome = run.step, np.int64(run.state), outcomes[run.outcome]
                    joint = {joint}
                    next_state, terminal = {next_state}, {ends} and outcome["terminal"]
                    reward{i} = outcome["reward{i}"]
                    seen{i}, next_seen{i} = {seen}, {next_seen}
                    {next_sights}
                    {counterfactuals}
                    {learning_rates}
                    {strategies}
                    {learning}
                    run.returns[{i}] += reward{i}
                    {learning_after_a_wait}
                    run.state, ended = next_state, ended | terminal
                    run.step += 1
                {after_a_step}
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

# Each other action meets the same random numbers, so the one that was played gives what really happened.
_IMAGINING = """\
played = action{i}
for action{i} in range({actions}):
    row = {row}
    if row < 0:
        run.reward_if{i}[action{i}], run.discount_if{i}[action{i}] = np.nan, 0.0
        run.next_state_if{i}[action{i}] = seen{i}
        continue
    run._stream = run.rewound
    outcome = outcomes[alias_draw(thresholds, spans, np.uint64(row), next_bits(run))]
    reached = {next_state}
    run.reward_if{i}[action{i}], run.next_state_if{i}[action{i}] = outcome["reward{i}"], ({sights})[{i}]
    run.discount_if{i}[action{i}] = 0.0 if outcome["terminal"] else seat{i}.gamma
    if {stuck}:
        run.next_state_if{i}[action{i}] = seen{i}
action{i} = played"""

_IF_ILLEGAL = 'if row < 0: raise ValueError("act returned an illegal action")'

# One more step after the cut of an episode, which is not recorded.
_PLAYING_ON = """\
seen{i} = next_seen{i}
action{i} = checked_action(seat{i}._the_act(Now{i}({late})), {actions}) if {moves} else 0
row = {row}
{if_illegal}
outcome = outcomes[alias_draw(thresholds, spans, np.uint64(row), next_bits(run))]
next_state, terminal = {next_state}, {ends} and outcome["terminal"]
reward{i}, next_seen{i} = outcome["reward{i}"], {next_seen}"""


class GamePlan(NamedTuple):
    """All that the loop's text depends on, besides the seats."""

    ends: bool  # whether the game has terminal outcomes
    masked: bool  # whether some actions are illegal
    draws: bool  # whether it has lotteries
    settles: bool  # whether training is `until_stable`


@functools.cache
def build_loop(layout: Layout, seats: tuple[SeatPlan, ...], plan: GamePlan) -> Callable[..., None]:
    """`advance`, for runs of this layout that lie in rows of bytes."""
    used = alias_draw, block_of, next_bits, noisy_observation, observation, settling.greedy_action, uniform
    helpers: dict[str, Any] = {helper.__name__: helper for helper in used} | {"LANES": LANES} | turns.LIMITS
    for i, seat in enumerate(seats):
        helpers[f"Now{i}"] = observation_type("acting", seat.sees)
        helpers[f"Step{i}"] = observation_type("learning", seat.sees)
    return compile_over_rows(loop_source(seats, plan), layout, helpers)


def loop_source(seats: tuple[SeatPlan, ...], plan: GamePlan) -> str:
    (ends, masked, draws, settles), everyone = plan, range(len(seats))
    joint, listed = _number(seats, list(everyone)), 'np.int64(outcome["next_state"])'
    row = f"block_of(blocks, state) * {math.prod(seat.actions for seat in seats)} + {joint}"
    shared = {
        "agents": len(seats),
        "ends": ends,
        "first_state": "starts[alias_draw(start_thresholds, None, np.uint64(0), next_bits(run))]",
        "settles": settles,
        "uneven": ends or settles,
        "joint": joint,
        "row": " + ".join(f"np.int64(terms[state, {i}, action{i}])" for i in everyone) if masked else row,
        "next_state": f"noisy_observation(lotteries, {listed}, next_bits(run))" if draws else listed,
    }
    terms = [shared | _seat_terms(seats, i, masked) for i in everyone]
    waiting, prompt = ([i for i in everyone if seats[i].waits == waits] for waits in (True, False))
    imagining = [i for i in everyone if "counterfactuals" in seats[i].sees]

    def learning(i: int) -> list[str]:
        return [
            "seat{i}._the_learn(Step{i}({step}))".format(**terms[i]),
            *settling.after_learning(seats, i, masked),
        ]

    signal = ["signal = uniform(next_bits(run))"] * any("signal" in seat.sees for seat in seats)
    playing_on = signal + _written_out(_PLAYING_ON, {"{if_illegal}": [_IF_ILLEGAL]}, terms)
    later = {i: [f"joint = {joint}", *rates.ticking(seats, "visit", [i]), *learning(i)] for i in waiting}
    acting_rates = [*rates.ticking(seats, "step"), *rates.ticking(seats, "state", prompt)]
    for i in waiting:
        if ticks := rates.ticking(seats, "state", [i]):
            acting_rates += [f"if {terms[i]['moves']}:", *(f"    {line}" for line in ticks)]
    partly = [i for i in everyone if seats[i].sight != "state"]
    blocks = {
        "{after_a_step}": settling.after_a_step(seats, masked),
        "{first_sights}": [f"run.seen[{i}] = {_sight(seats, i, 'run.state')}" for i in partly],
        "{next_sights}": [f"run.seen[{i}] = next_seen{i}" for i in partly],
        "{first_survey}": ["if run.earlier_steps + step == 0:", *settling.survey(seats)] * settles,
        "{before_the_draw}": [_IF_ILLEGAL] * masked + ["run.rewound = run._stream"] * bool(imagining),
        "{counterfactuals}": [_IMAGINING.format(**terms[i]) for i in imagining],
        "{learning}": [line for i in prompt for line in learning(i)],
        "{learning_after_a_wait}": turns.waiting(seats, later, playing_on),
        "{stopping}": settling.stopping(seats) * settles,
        "{remembered_rates}": rates.remembered(seats),
        "{episode_rates}": rates.ticking(seats, "episode"),
        "{run_rates}": rates.by_share_done(seats),
        "{acting_rates}": acting_rates,
        "{learning_rates}": rates.ticking(seats, "visit", prompt),
        "{signal}": signal,
        "{strategies}": [
            line.format(i=i, other=1 - i, count=seats[1 - i].actions)
            for i in everyone
            if "strategies" in seats[i].sees
            for line in _WATCHING.splitlines()
        ],
    }
    return "\n".join(_written_out(TEMPLATE, blocks, terms)) + "\n"


def _written_out(template: str, blocks: dict[str, list[str]], terms: list[dict[str, Any]]) -> list[str]:
    """With each block of statements in its place, and each line that mentions `{i}` once for every seat."""
    lines = []
    for line in template.splitlines():
        if line.strip() in blocks:
            statements = "\n".join(blocks[line.strip()]).splitlines()
            lines += [line.replace(line.strip(), statement) for statement in statements]
        elif "{i}" in line:
            lines += [line.format(**own) for own in terms]
        else:
            lines.append(line.format(**terms[0]))
    return lines


def _number(seats: tuple[SeatPlan, ...], members: list[int]) -> str:
    """The actions of some seats as one number, the last changing fastest."""
    weights = [math.prod(seats[later].actions for later in members[k + 1 :]) for k in range(len(members))]
    return " + ".join(f"action{i} * {weight}" for i, weight in zip(members, weights, strict=True)) or "0"


def _sight(seats: tuple[SeatPlan, ...], i: int, state: str) -> str:
    """What a seat sees of a state."""
    noise = ", next_bits(run)" * (seats[i].sight == "noisy_observation")
    return state if seats[i].sight == "state" else f"{seats[i].sight}(sights[{i}], {state}{noise})"


def _seat_terms(seats: tuple[SeatPlan, ...], i: int, masked: bool) -> dict[str, Any]:
    everyone = range(len(seats))
    expressions = {
        "state": f"seen{i}",
        "next_state": f"next_seen{i}",
        **{field: f"run.{field}{i}" for field in SIGHTS["counterfactuals"].learning},
        "action": f"action{i}",
        "reward": f"reward{i}",
        "discount": "weight" if seats[i].waits else f"(0.0 if terminal else seat{i}.gamma)",
        "actions": "(" + "".join(f"action{k}, " for k in everyone) + ")",
        "rewards": "(" + "".join(f"reward{k}, " for k in everyone) + ")",
        "others": _number(seats, [k for k in everyone if k != i]),
        "other_strategy": f"run.watched{i}",
        "leader_action": "action0" if i else "-1",
        "episode": "run.episode",
    }
    later = expressions | ({"step": f"run.moved_at[{i}]"} if seats[i].waits else {})
    moments = [("acting", expressions), ("acting", expressions | {"step": "clock"}), ("learning", later)]
    now, late, step = (
        ", ".join(own.get(field, field) for field in observation_type(moment, seats[i].sees)._fields)
        for moment, own in moments
    )
    seen = "state" if seats[i].sight == "state" else f"np.int64(run.seen[{i}])"
    sights = {"seen": seen, "next_seen": _sight(seats, i, "next_state")}
    sights["sights"] = "".join(f"{_sight(seats, k, 'reached')}, " for k in everyone)
    turn = {"moves": f"turns[state, {i}]" if masked else True, "stuck": masked and f"not turns[reached, {i}]"}
    return {"i": i, "actions": seats[i].actions, "now": now, "late": late, "step": step} | sights | turn
