"""Learners remember how they last solved each state. What they play must still follow from their tables."""

import numpy as np
import pytest
from pytest import approx

from heaters_lib import agents, envs, equilibria, train

SIZE = {"episodes": 4, "steps": 150, "runs": 2}


def random_game(opposed=False):
    rng = np.random.default_rng(0)
    transitions, rewards = rng.dirichlet(np.ones(3), (3, 3, 4)), rng.normal(size=(2, 3, 3, 4, 3))
    return envs.MarkovGame.from_arrays(
        transitions, [rewards[0], -rewards[0]] if opposed else rewards, [1, 0, 0]
    )


GAMES = {"room": envs.heaters(), "general-sum": random_game(), "zero-sum": random_game(opposed=True)}
LEARNERS = [
    agents.MinimaxQ(),
    *(agents.NashQ(rule=rule) for rule in ("highest-sum", "selfish", "second")),
    *(agents.CorrelatedQ(rule=rule) for rule in ("utilitarian", "egalitarian", "republican", "libertarian")),
]


def named(learner):
    return getattr(learner, "rule", type(learner).__name__)


def solved_afresh(learner, seat, q):
    if isinstance(learner, agents.CorrelatedQ):
        return equilibria.correlated(
            *q, learner.rule, seat if learner.rule == "libertarian" else None
        ).ravel()
    if isinstance(learner, agents.NashQ):
        return equilibria.nash(*q, learner.rule, seat if learner.rule == "selfish" else None)[seat]
    return equilibria.minimax(q[0].T if seat else q[0])[1]


def largest_error(learner):
    """A probe of the states that have been solved at least once."""

    def probe(seats):
        return max(
            np.abs(getattr(working, "plan", working.pi)[state] - solved_afresh(learner, seat, q)).max()
            if q.any()
            else 0.0
            for seat, working in enumerate(seats)
            for state, q in enumerate(working.joint_q)
        )

    return {"error": probe}


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("learner", LEARNERS, ids=named)
def test_all_through_training_each_state_holds_what_the_solver_gives_afresh(learner, game):
    result = train(GAMES[game], learner, **SIZE, every=7, probes=largest_error(learner))
    assert result.error.max() < 1e-9


@pytest.mark.parametrize("learner", [*LEARNERS[:2], LEARNERS[4], agents.EXORL(beta=1)], ids=named)
def test_plain_python_gives_identical_tables(learner):
    for game in GAMES.values():
        compiled, plain = (train(game, learner, 2, 100, 1, compiled=choice) for choice in (True, False))
        assert compiled.equals(plain)


@pytest.mark.parametrize("memory", ["kept", "missing", "scrambled"])
def test_seats_agree_after_going_on_from_other_rules(memory):
    """Whole numbers tie, so several plans are equally good."""
    game = envs.matrix_game(*np.random.default_rng(2).integers(0, 3, (2, 3, 4)))
    rates = {"alpha": 1, "gamma": 0}  # so that all tables are the game's own
    lineup = [agents.CorrelatedQ(rule=rule, **rates) for rule in ("egalitarian", "libertarian")]
    earlier = train(game, lineup, **SIZE)
    if memory == "missing":
        earlier = earlier.drop_vars("agent0_bases")
    if memory == "scrambled":
        earlier.agent0_bases.values[...] = np.random.default_rng(0).permuted(earlier.agent0_bases, axis=-1)
    result = train(game, agents.CorrelatedQ(**rates), **SIZE, start=earlier)
    plan = equilibria.correlated(*game.expected_rewards[:, 0]).ravel()
    for run in range(SIZE["runs"]):
        assert result.agent0_plan.values[run, 0] == approx(plan, abs=1e-9)
        assert result.agent1_plan.values[run, 0] == approx(plan, abs=1e-9)
