"""A learner in its seat, for the plain loop: it is told what it `sees`, and its rates follow their clocks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from heaters_lib.compiler.rates import SeatPlan
from heaters_lib.compiler.sampling import Sampler, noisy_observation, observation
from heaters_lib.compiler.settling import greedy_action
from heaters_lib.learner import LearnerError, checked_action, observation_type
from heaters_lib.support.checks import Array
from heaters_lib.support.randomness import next_bits
from heaters_lib.training.protocol import Protocol


def joint_number(actions: Sequence[int], counts: Sequence[int]) -> Any:
    """Several actions as one number, the last changing fastest."""
    number = np.int64(0)
    for action, count in zip(actions, counts, strict=True):
        number = number * count + action
    return number


class Player:
    def __init__(
        self, run: Any, seat: int, plans: tuple[SeatPlan, ...], protocol: Protocol, pace: int
    ) -> None:
        self.run, self.seat, self.protocol, self.pace = run, seat, protocol, pace
        self.learner = getattr(run, f"seat{seat}")
        self.actions, self.sees, self.clocks, self.sight, self.watched, self.awaited = plans[seat]
        self.other_counts = [plan.actions for other, plan in enumerate(plans) if other != seat]

    @property
    def seen(self) -> Any:
        """What the learner takes for the state."""
        return np.int64(self.run.seen[self.seat])

    def observe(self, game: Sampler, state: Any) -> Any:
        if self.sight == "noisy_observation":
            return noisy_observation(game.sights[self.seat], state, next_bits(self.run))
        return state if self.sight == "state" else observation(game.sights[self.seat], state)

    def act(self, facts: dict[str, Any], **own: Any) -> Any:
        now = self._told("acting", facts | own | {"state": self.seen})
        action = self.learner._the_act(now)
        try:
            return np.int64(checked_action(action, self.actions))
        except ValueError as error:  # `act` has returned, so no traceback would show it
            error.add_note(str(LearnerError.at(self.learner._the_act, f"In {type(self.learner).__name__}:")))
            raise

    def learn(self, facts: dict[str, Any], **own: Any) -> None:
        others = list(facts["actions"])
        own |= {"action": others.pop(self.seat), "reward": facts["rewards"][self.seat]}
        own |= {"state": self.seen, "others": joint_number(others, self.other_counts)}
        own |= {"discount": 0.0 if facts["terminal"] else self.learner.gamma}
        self.learner._the_learn(self._told("learning", facts | own))

    def other_strategy(self) -> Array | None:
        if "strategies" not in self.sees:
            return None
        shown = getattr(self.run, f"seat{1 - self.seat}")._the_policy(np.int64(self.run.seen[1 - self.seat]))
        if len(shown) != self.other_counts[0]:
            raise ValueError(f"it returned {shown}, not {self.other_counts[0]} probabilities")
        return np.array(shown, float)

    def watch(self, state: Any) -> None:
        """Under `until_stable`, note the time if the greedy action in this state has changed."""
        if self.watched:
            values = getattr(self.learner, f"_the_{self.watched}")(state)
            greedy = getattr(self.run, f"greedy{self.seat}")
            if greedy[state] != (best := greedy_action(values, self.actions)):
                greedy[state] = best
                self.run.changed = max(self.run.changed, self.run.earlier_steps + self.run.step)

    def survey(self) -> None:
        for state in range(len(getattr(self.run, f"greedy{self.seat}", ()))):
            self.watch(np.int64(state))

    def set_acting_rates(self) -> None:
        run = self.run
        for name, clock in self.clocks:
            if clock == "run" and (run.earlier_steps + run.step) & self.pace == 0:
                begun = run.begun[self.seat]
                self._set(name, begun + (1 - begun) * self.protocol.share_done(run))
                if name in self.awaited and getattr(self.learner, name) != self._rate(name, 1.0):
                    run.changed = run.earlier_steps + run.step + self.pace + 1  # the time of the next reading
            elif clock == "state":
                self._tick(name, self.seen)
            elif clock == "step" or (clock == "episode" and run.step == 0):
                self._tick(name)

    def set_learning_rates(self, actions: tuple[Any, ...], joint: Any) -> None:
        for name, clock in self.clocks:
            if clock == "visit":
                self._tick(name, self.seen, joint if "actions" in self.sees else actions[self.seat])

    def _tick(self, name: str, *place: Any) -> None:
        ticks = np.asarray(getattr(self.learner, f"{name}_clock"))
        self._set(name, ticks[place])
        ticks[place] += 1
        if not place:  # a single number is read as a copy
            setattr(self.learner, f"{name}_clock", ticks)

    def _set(self, name: str, time: Any) -> None:
        setattr(self.learner, name, self._rate(name, time))

    def _rate(self, name: str, time: Any) -> Any:
        return getattr(self.run, f"schedule{self.seat}_{name}").at(time)

    def _told(self, moment: str, facts: dict[str, Any]) -> Any:
        kind = observation_type(moment, self.sees)
        return kind._make([facts[field] for field in kind._fields])
