"""The training loop as plain Python: the one to read, and the one that `compiled=False` runs.

compiler/loop.py writes the same loop out for speed. The two give identical results.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from heaters_lib.compiler.sampling import Sampler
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
    """Play `count` more steps in every run that has episodes left."""
    for _ in range(count):
        for run, players, returns, lengths, trace in lanes:
            if run.episode == protocol.episodes:
                continue
            if run.step == 0:
                run.state = game.first_state(next_bits(run))
            state, step, episode = np.int64(run.state), run.step, run.episode
            # Each player is told only those of the facts that its learner `sees`.
            facts = {"state": state, "step": step, "episode": episode, "horizon": protocol.steps}
            if any("signal" in player.sees for player in players):
                facts["signal"] = uniform(next_bits(run))

            actions: tuple[Any, ...] = ()
            for player in players:
                player.set_acting_rates(state)
                actions += (player.act(facts, leader_action=actions[0] if actions else -1),)

            action_counts = [player.actions for player in players]
            joint = joint_number(actions, action_counts)
            row = state * math.prod(action_counts) + joint
            rewards, next_state, terminal = game.outcome(row, next_bits(run))
            facts |= {"actions": actions, "joint": joint, "rewards": rewards}
            facts |= {"next_state": next_state, "terminal": terminal}

            for player in players:
                player.set_learning_rates(state, actions, joint)
            watched = [player.other_strategy(state) for player in players]  # before either has learned
            for player, strategy in zip(players, watched, strict=True):
                player.learn(facts, other_strategy=strategy)

            run.returns += rewards
            run.state, run.step = next_state, step + 1
            if episode == protocol.trace:
                trace[step], trace[step + 1, 0] = (state, *actions, *rewards), next_state
            if terminal or run.step == protocol.steps:
                returns[episode], lengths[episode] = run.returns, run.step
                run.earlier_steps += run.step
                run.episode, run.step, run.returns = episode + 1, 0, 0.0
