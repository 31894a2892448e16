"""How a game shows, at the prompt and in a notebook."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from heaters_lib.envs.tables import GameTables
from heaters_lib.support.html import table_html

MOST_LABELS = 8  # of states or actions, in one list


def as_text(game: GameTables) -> str:
    counts = " x ".join(map(str, game.action_counts))
    states = "1 state" if game.n_states == 1 else f"{game.n_states} states"
    if game.views:
        states += f", {' and '.join(map(str, game.observation_counts))} observations"
    summary = f"{game.name}: {game.kind}, {states}, {counts} actions, discount {game.discount:g}"
    summary += f", {game.steps} steps" if game.steps else ""
    return f"<MarkovGame {summary}{'; ' * bool(game.settings)}{_settings(game)}>"


def as_html(game: GameTables) -> str:
    facts = {
        "kind": f"{game.kind}, {'with' if game.terminal.any() else 'without'} terminal outcomes",
        "states": _counted(game.states),
        "start": _listed([game.states[state] for state in np.flatnonzero(game.start)]),
        **{f"observations of agent {agent}": _counted(view.labels) for agent, view in enumerate(game.views)},
        **{f"actions of agent {agent}": _counted(labels) for agent, labels in enumerate(game.actions)},
        "rewards": f"from {game.rewards.min():zg} to {game.rewards.max():zg}",
        "discount": f"{game.discount:g}",
    }
    if game.mask:
        facts["legal"] = (
            f"{game.mask.joint.sum():,} of {game.mask.joint.size:,} pairs of a state and a joint action"
        )
    if game.steps:
        facts["steps"] = f"{game.steps:,} in an episode"
    if game.settings:
        facts["settings"] = _settings(game)
    content = table_html(facts.items(), title=game.name)
    if game.n_states == 1 and game.n_agents == 2 and not game.mask and max(game.action_counts) <= MOST_LABELS:
        payoffs = np.moveaxis(game.expected_rewards[:, 0], 0, -1)
        cells = [[f"{first:zg}, {second:zg}" for first, second in row] for row in payoffs]
        rows = [[label, *row] for label, row in zip(game.actions[0], cells, strict=True)]
        content += table_html(rows, header=["payoffs", *game.actions[1]])
    return content


def _listed(labels: Sequence[Any]) -> str:
    if len(labels) <= MOST_LABELS:
        return ", ".join(map(str, labels))
    return f"{', '.join(map(str, labels[:3]))}, …, {labels[-1]}"


def _counted(labels: Sequence[Any]) -> str:
    return f"{_listed(labels)} ({len(labels):,} in all)"


def _settings(game: GameTables) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in game.settings.items())
