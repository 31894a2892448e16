"""The training loop as plain Python: the one to read, and the one that `compiled=False` runs.

The idea is all in `step`. compiler/loop.py writes the same loop out for speed, with identical results.
"""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import numpy as np

from heaters_lib.compiler.rates import SeatPlan
from heaters_lib.compiler.sampling import Sampler, block_of, noisy_observation, observation
from heaters_lib.learner import SIGHTS
from heaters_lib.support.checks import Array
from heaters_lib.support.randomness import next_bits, uniform
from heaters_lib.training.players import Info, Player, joint_index, reveal
from heaters_lib.training.protocol import Protocol

IN_OVERTIME = (
    "While a seat waits for its turn, play goes on past the cut of an episode: act is then called with "
    "now.step at now.horizon or beyond, and no learn follows"
)


def step(env: Environment, players: list[Player]) -> None:
    """One step of one run: every player acts, the game moves, and every player learns."""
    if env.needs_reset():
        env.reset()
    states, info = env.observe()  # `info` holds the extras that a learner may ask for, such as the clock

    actions = [player.act(states[i], info) for i, player in enumerate(players)]
    imagined = [env.counterfactuals(actions, player) for player in players]  # nothing, unless it asks
    next_states, rewards, terminal = env.step(actions)
    info["next_turns"] = env.turns(env.run.state)

    infos = reveal(players, states, actions, rewards, info)  # more extras, such as the others' actions
    for i, player in enumerate(players):
        player.learn(states[i], actions[i], rewards[i], next_states[i], terminal, infos[i] | imagined[i])

    if env.protocol.cuts(env.run.step) and any(player.waits for player in players):
        overtime(env, players)
    env.count_step(rewards, terminal)


def overtime(env: Environment, players: list[Player]) -> None:
    """With turns, play on past the cut of an episode, unrecorded, until every move has been learned from."""
    run, played, late = env.run, 0, np.zeros(len(players))
    kept = run.state, run.seen.copy(), run.actions.copy()
    while run.is_waiting.any():
        states, info = env.observe()
        played += 1
        try:
            actions = [own.choose(states[own.seat], info | {"step": run.step + played}) for own in players]
        except IndexError as error:
            raise IndexError(f"{error}. {IN_OVERTIME}").with_traceback(error.__traceback__) from None
        next_states, rewards, terminal = env.step(actions, is_recorded=False)
        info |= {"rewards": rewards, "terminal": terminal, "next_turns": env.turns(run.state)}
        late += rewards
        for player in filter(lambda player: player.waits, players):
            player.wait(info | {"next_state": next_states[player.seat]}, played, late)
    run.state, run.seen[:], run.actions[:] = kept


def play(runs: list[tuple[Environment, list[Player]]], steps: int) -> None:
    """Play so many more steps in every run that is not over."""
    for _ in range(steps):
        for env, players in runs:
            run, patience = env.run, env.protocol.until_stable
            if run.over:
                continue
            if patience and run.earlier_steps + run.step == 0:
                _steps_since_a_change(run, players)
            step(env, players)
            if patience and run.earlier_steps + run.step - run.changed == patience:
                run.over |= _steps_since_a_change(run, players) == patience


def _steps_since_a_change(run: Any, players: list[Player]) -> int:
    """Read the greedy action in every state, since a learner may change a state that it is not in."""
    for player in players:
        player.watch_all_states()
    return run.earlier_steps + run.step - run.changed


@dataclasses.dataclass
class Environment:
    """The game as one run plays it, with the record of that run's episodes."""

    game: Sampler
    seats: tuple[SeatPlan, ...]
    protocol: Protocol
    run: Any  # the game's state, the counters and the random stream, which the compiled loop shares
    returns: Array  # [episode, agent]
    lengths: Array  # [episode]
    trace: Array  # [step]: the state, the actions and the rewards

    def needs_reset(self) -> bool:
        return self.run.step == 0 and (self.protocol.restart or self.run.episode == 0)

    def reset(self) -> None:
        """Draw a first state, unless play goes on from where earlier training stopped."""
        self._move_to(self.run.state if self.run.carried else self.game.first_state(next_bits(self.run)))

    def observe(self) -> tuple[Array, Info]:
        """What each player takes for the state, and the clock and any shared random signal."""
        run = self.run
        info = {
            "step": run.step,
            "episode": run.episode,
            "horizon": self.protocol.steps,
            "turns": self.turns(run.state),
        }
        if any("signal" in seat.sees for seat in self.seats):
            info["signal"] = uniform(next_bits(run))
        return np.array(run.seen, np.int64), info

    def step(self, actions: list[Any], is_recorded: bool = True) -> tuple[list[Any], tuple[Any, ...], Any]:
        """Draw the joint action's outcome: each player's next state and reward, and whether play ends."""
        run, (rewards, next_state, terminal) = self.run, self._outcome(actions)
        if is_recorded and run.episode == self.protocol.trace:
            self.trace[run.step], self.trace[run.step + 1, 0] = (run.state, *actions, *rewards), next_state
        return self._move_to(next_state), rewards, terminal

    def turns(self, state: Any) -> Any:
        """For each seat, whether it moves in a state."""
        return [True] * len(self.seats) if self.game.turns is None else self.game.turns[state]

    def counterfactuals(self, actions: list[Any], player: Player) -> Info:
        """What a player would be told after each of its actions, with the random numbers that come next."""
        if "counterfactuals" not in player.sees:
            return {}
        run, seat, told = self.run, player.seat, []
        stream, state = run._stream, np.int64(run.seen[seat])
        for action in range(player.n_actions):
            if player.legal is not None and not player.legal[state, action]:
                told.append((np.nan, state, 0.0))
                continue
            rewards, reached, terminal = self._outcome([*actions[:seat], action, *actions[seat + 1 :]])
            seen = [self._observation(each, reached) for each in range(len(self.seats))][seat]
            seen = seen if self.turns(reached)[seat] else state
            told.append((rewards[seat], seen, 0.0 if terminal else player.learner.gamma))
            run._stream = stream
        return dict(
            zip(SIGHTS["counterfactuals"].learning, map(np.array, zip(*told, strict=True)), strict=True)
        )

    def count_step(self, rewards: tuple[Any, ...], terminal: bool) -> None:
        """Add the rewards to the returns, and store those if the episode is over."""
        run, protocol = self.run, self.protocol
        run.returns += rewards
        run.step += 1
        if terminal and not protocol.restart:  # play without end goes straight back to the start
            self._move_to(self.game.first_state(next_bits(run)))
        if (terminal and protocol.restart) or run.step == protocol.steps:
            self.returns[run.episode], self.lengths[run.episode] = run.returns, run.step
            run.earlier_steps += run.step
            run.episode, run.step, run.returns = run.episode + 1, 0, 0.0
            run.over = run.episode == protocol.episodes

    def _outcome(self, actions: list[Any]) -> tuple[tuple[Any, ...], Any, Any]:
        run, game, counts = self.run, self.game, [seat.actions for seat in self.seats]
        if game.terms is None:
            row = block_of(game.blocks, run.state) * math.prod(counts) + joint_index(actions, counts)
        else:
            row = game.terms[run.state, range(len(actions)), actions].sum()
        rewards, reached, terminal = game.outcome(row, next_bits(run))
        if game.lotteries:
            reached = noisy_observation(game.lotteries, reached, next_bits(run))
        return rewards, reached, terminal

    def _move_to(self, state: Any) -> list[Any]:
        observations = [self._observation(seat, state) for seat in range(len(self.seats))]
        self.run.state, self.run.seen[:] = state, observations
        return observations

    def _observation(self, seat: int, state: Any) -> Any:
        sight = self.seats[seat].sight
        if sight == "noisy_observation":
            return noisy_observation(self.game.sights[seat], state, next_bits(self.run))
        return state if sight == "state" else observation(self.game.sights[seat], state)
