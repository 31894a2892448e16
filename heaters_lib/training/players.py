"""A learner in its seat, for the plain loop: it is told what it `sees`, and its rates follow their clocks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from heaters_lib.compiler.rates import SeatPlan
from heaters_lib.compiler.settling import greedy_action
from heaters_lib.learner import LearnerError, checked_action, observation_type
from heaters_lib.support.checks import Array
from heaters_lib.training.protocol import Protocol

Info = dict[str, Any]  # fields of `Now` and `Step`, of which each learner gets only those that it `sees`


class Player:
    def __init__(self, run: Any, seat: int, plan: SeatPlan, protocol: Protocol, pace: int) -> None:
        self.run, self.seat, self.protocol, self.pace = run, seat, protocol, pace
        self.learner = getattr(run, f"seat{seat}")
        self.n_actions, self.sees, self.clocks, _, self.watched, self.awaited = plan

    def act(self, state: Any, info: Info) -> Any:
        self._set_acting_rates(state)
        leader_action = np.int64(self.run.actions[0]) if self.seat and "leader" in self.sees else -1
        action = self.learner._the_act(self._told("acting", **info, state=state, leader_action=leader_action))
        try:
            self.run.actions[self.seat] = action = np.int64(checked_action(action, self.n_actions))
        except ValueError as error:  # `act` has returned, so no traceback would show it
            error.add_note(str(LearnerError.at(self.learner._the_act, f"In {type(self.learner).__name__}:")))
            raise
        return action

    def learn(self, state: Any, action: Any, reward: Any, next_state: Any, terminal: Any, info: Info) -> None:
        own = {"state": state, "action": action, "reward": reward, "next_state": next_state}
        discount = 0.0 if terminal else self.learner.gamma
        self.learner._the_learn(self._told("learning", **own, **info, terminal=terminal, discount=discount))
        if self.watched:
            self._watch(state, self.run.earlier_steps + self.run.step + 1)

    def strategy(self, state: Any) -> Array:
        """The mixed strategy that an opponent may watch."""
        shown = self.learner._the_policy(state)
        if len(shown) != self.n_actions:
            raise ValueError(f"it returned {shown}, not {self.n_actions} probabilities")
        return np.array(shown, float)

    def watch_all_states(self) -> None:
        for state in range(len(getattr(self.run, f"greedy{self.seat}", ()))):
            self._watch(np.int64(state), self.run.earlier_steps + self.run.step)

    def _watch(self, state: Any, time: int) -> None:
        """Under `until_stable`, note the time if the greedy action in this state has changed."""
        best = greedy_action(getattr(self.learner, f"_the_{self.watched}")(state), self.n_actions)
        greedy = getattr(self.run, f"greedy{self.seat}")
        if greedy[state] != best:
            greedy[state], self.run.changed = best, max(self.run.changed, time)

    def _set_acting_rates(self, state: Any) -> None:
        run = self.run
        for name, clock in self.clocks:
            if clock == "run" and (run.earlier_steps + run.step) & self.pace == 0:
                begun = run.begun[self.seat]
                rate = self._rate(name, begun + (1 - begun) * self.protocol.share_done(run))
                setattr(self.learner, name, rate)
                if name in self.awaited and rate != self._rate(name, 1.0):
                    run.changed = run.earlier_steps + run.step + self.pace + 1  # the time of the next reading
            elif clock == "state":
                self._tick(name, state)
            elif clock == "step" or (clock == "episode" and run.step == 0):
                self._tick(name)

    def set_learning_rates(self, state: Any, action: Any, joint: Any) -> None:
        for name, clock in self.clocks:
            if clock == "visit":
                self._tick(name, state, joint if "actions" in self.sees else action)

    def _tick(self, name: str, *index: Any) -> None:
        ticks = np.asarray(getattr(self.learner, f"{name}_clock"))
        setattr(self.learner, name, self._rate(name, ticks[index]))
        ticks[index] += 1
        if not index:  # a single number is read as a copy
            setattr(self.learner, f"{name}_clock", ticks)

    def _rate(self, name: str, time: Any) -> Any:
        return getattr(self.run, f"schedule{self.seat}_{name}").at(time)

    def _told(self, moment: str, **fields: Any) -> Any:
        kind = observation_type(moment, self.sees)
        return kind._make([fields[name] for name in kind._fields])


def reveal(players: list[Player], states: Array, actions: list[Any], rewards: Any, info: Info) -> list[Info]:
    """What each player may see of a step. Strategies are read before anyone learns from it."""
    counts = [player.n_actions for player in players]
    joint = joint_index(actions, counts)
    infos = [info | {"actions": tuple(actions), "joint": joint, "rewards": rewards} for _ in players]
    for i, player in enumerate(players):
        player.set_learning_rates(states[i], actions[i], joint)  # first, since a strategy may depend on them
    for i, player in enumerate(players):
        if "actions" in player.sees:
            infos[i]["others"] = joint_index(actions[:i] + actions[i + 1 :], counts[:i] + counts[i + 1 :])
        if "strategies" in player.sees:
            infos[i]["other_strategy"] = players[1 - i].strategy(states[1 - i])
    return infos


def joint_index(actions: Sequence[int], counts: Sequence[int]) -> Any:
    """Several actions as one number, the last changing fastest."""
    index = np.int64(0)
    for action, count in zip(actions, counts, strict=True):
        index = index * count + action
    return index
