"""The plain loop and the generated one are two texts, held to one behaviour."""

import numpy as np
import pytest
import xarray as xr

from heaters_lib import agents, envs, schedules, train
from heaters_lib.learner import SIGHTS
from heaters_lib.testing import contract_games

ROOM = envs.heaters()
PAIR = [agents.QLearning(epsilon=0.2), agents.WoLFPHC(epsilon=0.2)]
THREE_PLAYERS, OBSERVED, _, ENDING = contract_games()[4:]


class Witness(agents.Learner):
    """Folds all that it is told into one number, on which its play depends. It has a rate on every clock."""

    sees = ("actions", "rewards", "clock", "leader", "signal")

    by_episode: schedules.Chance = schedules.Hyperbolic(clock="episode")
    by_step: schedules.Chance = schedules.Hyperbolic(clock="step")
    by_state: schedules.Chance = schedules.Hyperbolic(clock="state")
    by_visit: schedules.Rate = schedules.Hyperbolic(clock="visit")
    by_run: schedules.Chance = schedules.Linear(clock="run", duration=1)

    def start(self, seat):
        self.digest, self.actions = 0.5, seat.actions

    def note(self, value):
        self.digest = (3.7 * self.digest + value) % 1

    def act(self, now):
        self.note(0.11 * now.state + 0.13 * now.step + 0.17 * now.episode + 0.19 * now.horizon)
        self.note(0.23 * now.leader_action + now.signal + self.random())
        self.note(self.by_episode + 2 * self.by_step + 3 * self.by_state + 5 * self.by_run)
        return int(self.digest * self.actions)

    def learn(self, step):
        self.note(0.11 * step.state + 0.13 * step.action + 0.17 * step.next_state + 0.19 * step.terminal)
        self.note(0.11 * step.joint + 0.13 * step.others + 0.17 * step.step + 0.19 * step.episode)
        self.note(step.reward + step.discount + 0.31 * self.gamma + self.by_visit + 0.23 * step.horizon)
        for seat in range(len(step.actions)):
            self.note(step.rewards[seat] + 0.11 * step.actions[seat])

    def policy(self, state):
        return agents.softmax(np.arange(self.actions) * (self.digest + self.by_visit), 1.0)


class Watcher(Witness):
    """Sees strategies in place of actions, so its visits are those of its own action."""

    sees = ("strategies", "clock", "leader", "signal")

    def learn(self, step):
        self.note(step.other_strategy[0] + self.by_visit)


class Dreamer(Witness):
    sees = ("counterfactuals", "clock", "leader", "signal")

    def learn(self, step):
        for action in range(self.actions):
            self.note(step.reward_if[action] + 0.11 * step.next_state_if[action] + step.discount_if[action])


def taking_turns():
    """Seat 2 can never move again from state 4 on. Some next states are drawn afresh, and sight is noisy."""
    movers = [(0,), (1, 2), (2,), (0, 1), (0,), (1,)]

    def step(state, actions):
        played = sum(action or 0 for action in actions)
        yield 0.1, (state + 1) % 6, (played, 1, -state), True
        yield 0.1, 4, (0.5, played, state)
        yield 0.8, {0: 0.3, 1: 0.2, 2: 0.3, 3: 0.2} if state < 4 else 4 + played % 2, (state, -played, played)

    game = envs.MarkovGame.from_step(
        step, 1, [range(2)] * 3, legal=lambda s, seat: [0, 1] * (seat in movers[s])
    )
    return game.observed(
        lambda s, seat: {(seat in movers[s], k): (0.7 if k == s % 2 else 0.3) for k in (0, 1)}
    )


def test_the_witnesses_see_all_that_a_loop_can_tell():
    told = {name for name, sight in SIGHTS.items() if sight.acting or sight.learning}
    assert told == {*Witness.sees, *Watcher.sees, *Dreamer.sees}


@pytest.mark.parametrize(
    "limits", [{"episodes": 9}, {"budget": 2100}, {"episodes": 30, "budget": 101}], ids=str
)
@pytest.mark.parametrize(
    ("game", "learners"),
    [
        (THREE_PLAYERS, Witness()),
        (ENDING, [Witness(), Watcher()]),
        (OBSERVED.with_memory(), [Watcher(), Witness()]),
        (OBSERVED, [Witness(), Dreamer()]),
        (taking_turns(), Witness()),
    ],
    ids=["three players", "strategies", "observed with memory", "counterfactuals", "turns"],
)
def test_both_loops_tell_learners_the_same(game, learners, limits):
    def twice(compiled):
        first = train(game, learners, steps=7, runs=2, trace=1, compiled=compiled, **limits)
        return first, train(game, learners, episodes=4, start=first, compiled=compiled)

    for generated, plain in zip(twice(True), twice(False), strict=True):
        xr.testing.assert_identical(generated, plain)
        assert len(set(generated.agent1_digest.values)) == 2


@pytest.mark.parametrize("game", [ROOM, ENDING], ids=["room", "terminal"])
def test_compiled_equals_plain_python_step_for_step(game):
    options = {"episodes": 4, "steps": 100, "runs": 2, "trace": 2, "every": 1}
    options["probes"] = {
        "tables": lambda seats: np.concatenate([seats[0].q, seats[1].q, seats[1].pi], axis=None)
    }
    compiled = train(game, PAIR, **options)
    xr.testing.assert_identical(compiled, train(game, PAIR, **options, compiled=False))
    assert (compiled.tables.diff("time") != 0).any()
