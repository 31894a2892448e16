"""Average a game over many policies at once.

Each policy has a lane, which is the last axis of every table. The innermost loops run along it, and so are
vectorised, whatever the game's shape. A policy is [agent, state, action, lane].
"""

import math
from typing import NamedTuple, Self

import numpy as np

from heaters_lib.compiler.kernels import in_place, kernel
from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Array

MOST_DENSE = 100  # states, up to which each lane may have a full table of their pairs


class GameArrays(NamedTuple):
    """A game, as compiled code reads it. A link joins a state to one that may follow it."""

    joints: Array  # [joint action, agent]: each agent's action
    blocks: Array  # [state]
    offsets: Array  # [row + 1]
    probabilities: Array  # [outcome]
    continues: Array  # [outcome]: 0 if it is terminal, and else 1
    next_states: Array  # [outcome]
    rewards: Array  # [outcome, agent]
    outcome_links: Array  # [outcome]: which of its state's links it follows
    first_links: Array  # [state + 1]
    link_ends: Array  # [link]

    @classmethod
    def of(cls, game: MarkovGame) -> Self:
        game = game._spelled_out()
        size, block = game.n_states, game.rows // math.prod(game.action_counts)
        pairs, numbers = np.unique(block * size + game.next_states, return_inverse=True)
        firsts = np.searchsorted(pairs, size * np.arange(block[-1] + 2))
        ends = np.split(pairs % size, firsts[1:-1])
        return cls(
            np.indices(game.action_counts).reshape(game.n_agents, -1).T.copy(),
            game.blocks,
            game.offsets,
            game.probabilities,
            1.0 - game.terminal,
            game.next_states,
            game.rewards,
            numbers - firsts[block],
            np.append(0, np.diff(firsts)[game.blocks].cumsum()),
            np.concatenate([ends[own] for own in game.blocks]),
        )


def bytes_per_lane(game: MarkovGame) -> float:
    """A bound on the working tables: the chain, a number for each row, and a few like the policy."""
    by_block = np.diff(game._spelled_out().offsets[:: math.prod(game.action_counts)])
    links = np.minimum(by_block, game.n_states)[game.blocks].sum()
    entries = game.n_agents * max(game.n_states, *game.observation_counts) * max(game.action_counts)
    return 8.0 * (links + len(game.offsets) + 12 * entries + min(game.n_states, MOST_DENSE) ** 2)


@kernel
def markov_chain(arrays: GameArrays, policy: Array) -> tuple[Array, Array]:
    """The transition probabilities [link, lane], and the mean rewards [agent, state, lane]."""
    joints, blocks, offsets, probabilities, continues, _, rewards, outcome_links, first_links, _ = arrays
    agents, states, _, lanes = policy.shape
    transitions, mean_rewards = np.zeros((first_links[-1], lanes)), np.zeros((agents, states, lanes))
    weight = np.empty(lanes)
    for state in range(states):
        for joint in range(len(joints)):
            joint_weight(joints, joint, policy, state, -1, weight)
            row = blocks[state] * len(joints) + joint
            for outcome in range(offsets[row], offsets[row + 1]):
                link = first_links[state] + outcome_links[outcome]
                probability = probabilities[outcome] * continues[outcome]
                for lane in range(lanes):
                    transitions[link, lane] += probability * weight[lane]
            for agent in range(agents):
                reward = 0.0
                for outcome in range(offsets[row], offsets[row + 1]):
                    reward += probabilities[outcome] * rewards[outcome, agent]
                for lane in range(lanes):
                    mean_rewards[agent, state, lane] += reward * weight[lane]
    return transitions, mean_rewards


@kernel
def mean_targets(arrays: GameArrays, policy: Array, agent: int, next_values: Array) -> Array:
    """An agent's mean TD target [state, action, lane]: its reward plus `next_values[next state, lane]`."""
    joints, blocks, offsets, probabilities, continues, next_states, rewards, _, _, _ = arrays
    _, states, actions, lanes = policy.shape
    by_row = np.zeros((len(offsets) - 1, lanes))
    for row in range(len(by_row)):
        for outcome in range(offsets[row], offsets[row + 1]):
            probability, reward = probabilities[outcome], rewards[outcome, agent]
            carries, next_state = continues[outcome], next_states[outcome]
            for lane in range(lanes):
                by_row[row, lane] += probability * (reward + carries * next_values[next_state, lane])
    means, weight = np.zeros((states, actions, lanes)), np.empty(lanes)
    for state in range(states):
        for joint in range(len(joints)):
            joint_weight(joints, joint, policy, state, agent, weight)
            row, action = blocks[state] * len(joints) + joint, joints[joint, agent]
            for lane in range(lanes):
                means[state, action, lane] += weight[lane] * by_row[row, lane]
    return means


@in_place
def joint_weight(joints: Array, joint: int, policy: Array, state: int, without: int, weight: Array) -> None:
    """Write the probability of a joint action into `weight`, leaving out the agent `without`, if not -1."""
    for lane in range(len(weight)):
        weight[lane] = 1.0
    for agent in range(len(policy)):
        if agent != without:
            action = joints[joint, agent]
            for lane in range(len(weight)):
                weight[lane] *= policy[agent, state, action, lane]
