"""The training loop as plain Python: the one to read, and the one that `compiled=False` runs.

compiler/loop.py writes the same loop out for speed. The two give identical results.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from heaters_lib.compiler.sampling import Sampler, block_of
from heaters_lib.support.checks import Array
from heaters_lib.support.randomness import next_bits, uniform
from heaters_lib.training.players import Player, joint_number
from heaters_lib.training.protocol import Protocol


class Lane(NamedTuple):
    """One run, and where its record is written."""

    run: Any  # its state, its counters and its random stream
    players: list[Player]
    returns: Array  # [episode, agent]
    lengths: Array  # [episode]
    trace: Array  # [step]: the state, the actions and the rewards


def play(game: Sampler, lanes: list[Lane], count: int, protocol: Protocol) -> None:
    """Play `count` more steps in every run that is not over."""
    for _ in range(count):
        for run, players, returns, lengths, trace in lanes:
            if run.over:
                continue
            if protocol.until_stable and run.earlier_steps + run.step == 0:
                for player in players:
                    player.survey()
            if run.step == 0 and (protocol.restart or run.episode == 0):
                _begin(game, run, players, run.state if run.carried else game.first_state(next_bits(run)))
            state, step, episode = np.int64(run.state), run.step, run.episode
            # Each player is told its own view of the state, and those of the facts that its learner `sees`.
            facts = {"step": step, "episode": episode, "horizon": protocol.steps}
            if any("signal" in player.sees for player in players):
                facts["signal"] = uniform(next_bits(run))

            actions: tuple[Any, ...] = ()
            for player in players:
                player.set_acting_rates()
                actions += (player.act(facts, leader_action=actions[0] if actions else -1),)

            run.actions[:] = actions
            action_counts = [player.actions for player in players]
            joint = joint_number(actions, action_counts)
            row = block_of(game.blocks, run.state) * math.prod(action_counts) + joint
            rewards, next_state, terminal = game.outcome(row, next_bits(run))
            facts |= {"actions": actions, "joint": joint, "rewards": rewards, "terminal": terminal}
            next_seen = [player.observe(game, next_state) for player in players]

            for player in players:
                player.set_learning_rates(actions, joint)
            watched = [player.other_strategy() for player in players]  # before either has learned
            for player, seen, strategy in zip(players, next_seen, watched, strict=True):
                player.learn(facts, next_state=seen, other_strategy=strategy)

            run.returns += rewards
            run.state, run.step = next_state, step + 1
            for player, seen in zip(players, next_seen, strict=True):
                player.watch(player.seen)
                run.seen[player.seat] = seen
            if episode == protocol.trace:
                trace[step], trace[step + 1, 0] = (state, *actions, *rewards), next_state
            if terminal and not protocol.restart:
                _begin(game, run, players, game.first_state(next_bits(run)))
            if (terminal and protocol.restart) or run.step == protocol.steps:
                returns[episode], lengths[episode] = run.returns, run.step
                run.earlier_steps += run.step
                run.episode, run.step, run.returns = episode + 1, 0, 0.0
                run.over = run.episode == protocol.episodes
            if _quiet_steps(run) == protocol.until_stable:
                for player in players:  # a learner may have changed a state that it has not been in since
                    player.survey()
                run.over |= _quiet_steps(run) == protocol.until_stable


def _begin(game: Sampler, run: Any, players: list[Player], state: Any) -> None:
    run.state = state
    for player in players:
        run.seen[player.seat] = player.observe(game, state)


def _quiet_steps(run: Any) -> Any:
    """Since a greedy action last changed."""
    return run.earlier_steps + run.step - run.changed
