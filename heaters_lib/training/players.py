"""A learner in its seat, for the plain loop: it is told what it `sees`, and its rates follow their clocks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from heaters_lib.compiler.rates import SeatPlan
from heaters_lib.compiler.settling import NO_MOVE, greedy_action
from heaters_lib.compiler.turns import FADED, LONGEST_OVERTIME, NEVER_ENDS
from heaters_lib.envs.game import MarkovGame
from heaters_lib.learner import IllegalMove, LearnerError, checked_action, illegal_move, observation_type
from heaters_lib.policies import legal_for
from heaters_lib.support.checks import Array
from heaters_lib.training.protocol import Protocol

CHANGED_GAMMA = "learn may not change self.gamma in a game with turns, where it is the discount of the step"
Info = dict[str, Any]  # fields of `Now` and `Step`, of which each learner gets only those that it `sees`


class Player:
    def __init__(
        self, run: Any, seat: int, plan: SeatPlan, protocol: Protocol, pace: int, game: MarkovGame
    ) -> None:
        self.run, self.seat, self.protocol, self.pace = run, seat, protocol, pace
        self.learner, self.counts = getattr(run, f"seat{seat}"), list(game.action_counts)
        self.n_actions, self.sees, self.clocks, _, self.watched, self.awaited, self.waits = plan
        self.legal, self.labels = legal_for(game, seat) if game.mask else None, game.observations[seat]

    def act(self, state: Any, info: Info) -> Any:
        self._set_acting_rates(state, info["turns"][self.seat] or not self.waits)
        return self.choose(state, info)

    def choose(self, state: Any, info: Info) -> Any:
        """Its action, which counts as 0 if it does not move."""
        if not info["turns"][self.seat]:
            self.run.actions[self.seat] = 0
            return np.int64(0)
        leader_action = np.int64(self.run.actions[0]) if self.seat and "leader" in self.sees else -1
        action = self.learner._the_act(self._told("acting", **info, state=state, leader_action=leader_action))
        try:
            self.run.actions[self.seat] = action = np.int64(checked_action(action, self.n_actions))
            if self.legal is not None and not self.legal[state, action]:
                raise IllegalMove(
                    illegal_move(f"act returned {action}", self.seat, self.labels[state], self.legal[state])
                )
        except ValueError as error:  # `act` has returned, so no traceback would show it
            error.add_note(str(LearnerError.at(self.learner._the_act, f"In {type(self.learner).__name__}:")))
            raise
        return action

    def learn(self, state: Any, action: Any, reward: Any, next_state: Any, terminal: Any, info: Info) -> None:
        own = {"state": state, "action": action, "reward": reward, "next_state": next_state}
        if self.waits:
            if info["turns"][self.seat]:
                self._note_move(state, info["actions"])
            self.wait(info | {"next_state": next_state, "terminal": terminal}, 0, np.zeros(len(self.counts)))
        else:
            self._learn(
                info | own | {"terminal": terminal, "discount": 0.0 if terminal else self.learner.gamma}
            )

    def _learn(self, step: Info) -> None:
        self.learner._the_learn(self._told("learning", **step))
        if self.watched:
            self._watch(step["state"], self.run.earlier_steps + self.run.step + 1)

    def _note_move(self, state: Any, actions: Sequence[int]) -> None:
        run, seat = self.run, self.seat
        run.moved_in[seat], run.moved_at[seat], run.played[seat] = state, run.step, actions
        run.earned[seat], run.weight[seat], run.is_waiting[seat] = 0, 1, True

    def wait(self, step: Info, overtime: int, late: Array) -> None:
        """Add up what its last move earns, and learn from that when it is to move again or the game ends.

        So many steps of `overtime` have been played past the cut of the episode, and have paid `late`.
        """
        run, seat, moves_next = self.run, self.seat, step["next_turns"][self.seat]
        run.earned[seat] += run.weight[seat] * np.array(step["rewards"])
        run.weight[seat] *= self.learner.gamma
        has_faded = self.protocol.cuts(run.step) and (
            run.weight[seat] <= FADED or overtime == LONGEST_OVERTIME
        )
        is_over = moves_next or step["terminal"]
        never_ends = overtime == NEVER_ENDS and self.learner.gamma == 1 and not is_over
        if not (run.is_waiting[seat] and (is_over or has_faded or never_ends)):
            return
        earned = run.earned[seat] - never_ends * late
        state, actions = np.int64(run.moved_in[seat]), list(run.played[seat].astype(np.int64))
        move = _about(actions, self) | {"state": state, "action": actions[seat], "step": run.moved_at[seat]}
        move |= {"reward": earned[seat], "rewards": tuple(earned)}
        move |= {"next_state": step["next_state"] if moves_next else state}
        move |= {"discount": run.weight[seat] * (moves_next and not step["terminal"])}
        self.set_learning_rates(state, actions[seat], move["joint"])
        # Many a learner discounts by self.gamma, so for now that is the discount of the whole wait.
        gamma = self.learner.gamma
        self.learner.gamma = run.weight[seat] if step["terminal"] else move["discount"]
        lent = self.learner.gamma
        self._learn(step | move)
        if self.learner.gamma != lent:
            raise LearnerError.at(self.learner._the_learn, CHANGED_GAMMA)
        self.learner.gamma, run.is_waiting[seat] = gamma, False

    def strategy(self, state: Any) -> Array:
        """The mixed strategy that an opponent may watch."""
        shown = self.learner._the_policy(state)
        if len(shown) != self.n_actions:
            raise ValueError(f"it returned {shown}, not {self.n_actions} probabilities")
        return np.array(shown, float)

    @property
    def _greedy(self) -> Array:
        return getattr(self.run, f"watch{self.seat}").greedy

    def watch_all_states(self) -> None:
        for state in range(len(self._greedy) if self.watched else 0):
            self._watch(np.int64(state), self.run.earlier_steps + self.run.step)

    def _watch(self, state: Any, time: int) -> None:
        """Under `until_stable`, note the time if the greedy action in this state has changed."""
        if (greedy := self._greedy)[state] == NO_MOVE:
            return
        best = greedy_action(getattr(self.learner, f"_the_{self.watched}")(state), self.n_actions)
        if greedy[state] != best:
            greedy[state], self.run.changed = best, max(self.run.changed, time)

    def _set_acting_rates(self, state: Any, is_visit: bool) -> None:
        run = self.run
        for name, clock in self.clocks:
            if clock == "run" and (run.earlier_steps + run.step) & self.pace == 0:
                begun = run.begun[self.seat]
                rate = self._rate(name, begun + (1 - begun) * self.protocol.share_done(run))
                setattr(self.learner, name, rate)
                if name in self.awaited and rate != self._rate(name, 1.0):
                    run.changed = run.earlier_steps + run.step + self.pace + 1  # the time of the next reading
            elif clock == "state" and is_visit:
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
    infos = [info | _about(actions, player) | {"rewards": rewards} for player in players]
    for i, player in enumerate(players):
        if not player.waits:  # first, since a strategy may depend on them
            player.set_learning_rates(states[i], actions[i], infos[i]["joint"])
    for i, player in enumerate(players):
        if "strategies" in player.sees:
            infos[i]["other_strategy"] = players[1 - i].strategy(states[1 - i])
    return infos


def _about(actions: list[Any], player: Player) -> Info:
    counts, seat = player.counts, player.seat
    if "actions" not in player.sees:
        return {"actions": actions, "joint": None}
    others = joint_index(actions[:seat] + actions[seat + 1 :], counts[:seat] + counts[seat + 1 :])
    return {"actions": tuple(actions), "joint": joint_index(actions, counts), "others": others}


def joint_index(actions: Sequence[int], counts: Sequence[int]) -> Any:
    """Several actions as one number, the last changing fastest."""
    index = np.int64(0)
    for action, count in zip(actions, counts, strict=True):
        index = index * count + action
    return index
