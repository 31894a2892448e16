import os

import numpy as np
import pytest

from heaters_lib import agents
from heaters_lib.agents.requirements import one_state
from heaters_lib.testing import check_learner, check_learning, contract_games, masked_games

NEED_EVERY_ACTION = {"Bargainer", "FPD", "HyperQ"}


@pytest.mark.parametrize("name", agents.CATALOGUE)
def test_every_learner_keeps_the_contract(name):
    learner = agents.DistributedQ(initial_q=-99) if name == "DistributedQ" else agents.CATALOGUE[name]()
    verdicts = check_learner(learner, contract_games() + masked_games())
    if agents.CATALOGUE[name].about.dynamic and name not in NEED_EVERY_ACTION:
        assert verdicts["illegal moves"] == "plays"
        assert verdicts["turns and illegal moves"] == "plays" or name == "SynchronousQ"
    assert "plays" in verdicts.values()
    for verdict in set(verdicts.values()) - {"plays"}:
        assert verdict.startswith(f"{name} cannot play") and len(verdict.partition(": ")[2]) > 20


@pytest.mark.parametrize("name", sorted(agents.CATALOGUE.keys() - {"Fixed"}))
def test_every_learner_learns_with_its_defaults(name):
    check_learning(agents.CATALOGUE[name]())


@pytest.mark.parametrize(
    "learner", [agents.Fixed(), agents.QLearning(epsilon=0), agents.HyperQ(**agents.TESAURO_2003)]
)
def test_a_learner_that_misses_the_dominant_action_is_found_out(learner):
    with pytest.raises(AssertionError, match="finds a dominant action in"):
        check_learning(learner)


class Unseeded(agents.QLearning):
    def start(self, seat):
        self.q = np.random.default_rng(list(os.urandom(4))).random((seat.states, seat.actions))


class TwoActionsOnly(agents.QLearning):
    def policy(self, state):
        return [0.5, 0.5]


class Stateless(agents.QLearning):
    def start(self, seat):
        self.q = np.zeros((1, seat.actions))


class Peeking(agents.QLearning):
    def learn(self, step):
        self.q[step.state, step.action] = step.rewards[1]


GOSSIP = np.zeros(2)


class Gossiping(agents.QLearning):
    """Hears its partner's last action through a global."""

    def start(self, seat):
        super().start(seat)
        self.me, GOSSIP[:] = seat.index, 0

    def learn(self, step):
        GOSSIP[self.me % 2] = step.action
        self.q[step.state, step.action] += GOSSIP[1 - self.me % 2]


@pytest.mark.parametrize(
    ("learner", "breach"),
    [
        (Unseeded(), "for the same seed"),
        (TwoActionsOnly(), "not 3 probabilities"),
        (Stateless(), "nor refuses it"),
        (Peeking(), "rewards"),
    ],
)
def test_a_breach_is_named(learner, breach):
    with pytest.raises(AssertionError, match=breach):
        check_learner(learner)


def test_a_learner_that_ignores_the_mask_fails_only_in_games_that_were_asked_for():
    class Unmasked(agents.QLearning):
        def start(self, seat):
            self.q = np.zeros((seat.states, seat.actions))

    verdicts = check_learner(Unmasked())
    assert verdicts["turns"] == "plays" and "seat.legal says which" in verdicts["illegal moves"]
    with pytest.raises(AssertionError, match=r"seat\.legal"):
        check_learner(Unmasked(), masked_games()[-1:])


def test_any_error_in_a_default_game_with_a_mask_counts_as_a_refusal():
    class Insisting(agents.QLearning):
        def start(self, seat):
            super().start(seat)
            if not seat.legal.all():
                raise NotImplementedError

    assert check_learner(Insisting())["turns"].endswith("NotImplementedError")


def test_seats_cannot_talk_through_globals():
    with pytest.raises(agents.LearnerError, match=r"GOSSIP\["):
        check_learner(Gossiping())


@pytest.mark.parametrize("check", [check_learner, check_learning])
def test_a_class_in_place_of_a_learner_is_refused_with_the_remedy(check):
    with pytest.raises(TypeError, match=r"pass QLearning\(\)"):
        check(agents.QLearning)


def test_refusing_everything_is_no_pass():
    class Picky(agents.QLearning):
        requires = (one_state,)

    with pytest.raises(AssertionError, match="refuses every game"):
        check_learner(Picky(), contract_games()[-1:])
