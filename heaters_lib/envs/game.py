"""The one game type: how to build one, and how to change one."""

import dataclasses
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from heaters_lib.envs import display, outcomes, remembering
from heaters_lib.envs.stepper import Stepper
from heaters_lib.envs.tables import OUTCOME_FIELDS, GameTables
from heaters_lib.envs.views import Observe, View
from heaters_lib.support.checks import Index, public

_OBSERVED = ", observed"
Memory = Annotated[Index, Field(le=20)]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class MarkovGame(GameTables):
    """For each state and joint action, a list of outcomes. Build one with `from_arrays` or `from_step`."""

    @classmethod
    def from_arrays(
        cls,
        transitions: ArrayLike,
        rewards: ArrayLike,
        start: ArrayLike,
        terminal: ArrayLike | None = None,
        discount: float = 0.9,
        *,
        steps: int | None = None,
        **labels: Any,
    ) -> "MarkovGame":
        """A game from dense arrays.

        `transitions[s, a1, ..., an, s']`; `rewards[agent, s, a1, ..., an, s']`, or broadcastable to it;
        `start[s]`; `terminal[s']`, true where entering a state ends the episode, or broadcastable to
        `transitions`. `steps` is the length of an episode, if that is part of the game. `labels` may give
        `name`, `states`, `actions` and `settings`.
        """
        fields = outcomes.from_arrays(transitions, rewards, start, terminal)
        return cls(**{**fields, **labels}, discount=discount, steps=steps)

    @classmethod
    def from_step(
        cls,
        step: outcomes.StepFunction,
        start: Hashable | Mapping[Any, float],
        actions: Sequence[Sequence[Hashable]],
        discount: float = 0.9,
        *,
        steps: int | None = None,
        states: Iterable[Hashable] = (),
        max_states: int = 100_000,
        **labels: Any,
    ) -> "MarkovGame":
        """A game from a plain Python description of one step.

        `step(state, actions)` yields every outcome as `(probability, next_state, rewards)`, with a fourth
        item `True` if it ends the episode. States are any hashable values; `start` is one, or a dict of
        probabilities. `actions` lists each agent's action labels. States are numbered in the order of
        `states`, then as they are reached from those and from the start. `steps` is the length of an episode,
        if that is part of the game.
        """
        fields = outcomes.from_step(step, start, actions, states, max_states)
        return cls(**{**fields, **labels}, discount=discount, steps=steps)

    def replace(self, **changes: Any) -> "MarkovGame":
        """A copy with some fields changed, such as `start`, `discount` or `steps`."""
        return dataclasses.replace(self, **changes)

    def restarting(self) -> "MarkovGame":
        """The same game, except that a terminal outcome leads back to the start and play goes on."""
        starts = np.flatnonzero(self.start)
        copies = np.where(self.terminal, len(starts), 1)
        fields = {field: np.repeat(getattr(self, field), copies, axis=0) for field in OUTCOME_FIELDS}
        ends, targets = fields["terminal"], np.tile(starts, self.terminal.sum())
        fields["probabilities"][ends] *= self.start[targets]
        fields["next_states"][ends] = targets
        fields |= {"terminal": np.zeros_like(ends), "offsets": np.append(0, copies.cumsum())[self.offsets]}
        return self.replace(**fields, name=f"{self.name}, restarting")

    @public
    def with_memory(self, steps: Memory = 1, past: Literal["empty", "random"] = "empty") -> "MarkovGame":
        """The same game, in which the state also holds the last joint actions, and every seat sees them.

        A state's label is `(state, past)`, or `past` alone if the game had one state. That is a tuple of
        joint actions, the newest last. An episode begins with none, or with a `"random"` one.
        """
        if not steps:
            return self
        labels = {"name": f"{self.name}, memory {steps}", "settings": {**self.settings, "memory": steps}}
        return self.replace(**remembering.fields(self, steps, past == "random"), **labels)

    @public
    def observed(self, observe: Observe) -> "MarkovGame":
        """The same game, in which a seat sees only `observe(state, seat)` of the state's label.

        That is any hashable value or, for noise, `{observation: chance}`. Each seat's noise is drawn afresh
        at every step. Learners and policies then have a row for each of `game.observations[seat]`.
        """
        views = tuple(View.of(observe, self.states, seat) for seat in range(self.n_agents))
        return self.replace(views=views, name=f"{self.name.removesuffix(_OBSERVED)}{_OBSERVED}")

    def fully_observed(self) -> "MarkovGame":
        """The same game, in which every seat sees the state."""
        return self.replace(views=(), name=self.name.removesuffix(_OBSERVED)) if self.views else self

    def env(self, seed: int | None = None) -> Stepper:
        """A `reset`/`step` interface, for a loop of your own."""
        return Stepper(self, seed)

    __repr__, _repr_html_ = display.as_text, display.as_html
