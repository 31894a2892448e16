"""The compiled solvers serve a user's compiled code, and explain a wrong argument from Python."""

import numba
import numpy as np
import pytest

from heaters_lib import agents, envs, equilibria, train
from heaters_lib.equilibria import solve_minimax

ROW, COLUMN = np.array([[3.0, 0], [1, 2]]), np.array([[1.0, 2], [4, 0]])


def solve_in_every_way(row, column):
    """One number from each solver, called through its module or by its own name."""
    return (
        solve_minimax(row)[0],
        equilibria.best_nash(row, column, -1)[0][0],
        equilibria.lemke_howson(row, column, False)[1][0],
        equilibria.solve_correlated(row, column, 0)[0, 0],
        1.0 * equilibria.solve_stackelberg(row, column)[0],
        equilibria.maximise(row[1], column, row[1])[0][1],
    )


ANSWERS = [1.5, 0.8, 0.5, 0.4, 1, 0.5]


def test_a_users_njit_function_calls_every_solver():
    assert solve_in_every_way(ROW, COLUMN) == pytest.approx(ANSWERS)
    assert numba.njit(solve_in_every_way)(ROW, COLUMN) == solve_in_every_way(ROW, COLUMN)


class Solving(agents.Learner):
    def start(self, seat):
        self.row, self.column, self.answers = ROW.copy(), COLUMN.copy(), np.zeros(len(ANSWERS))

    def act(self, now):
        return 0

    def learn(self, step):
        for number, answer in enumerate(solve_in_every_way(self.row, self.column)):
            self.answers[number] = answer

    def policy(self, state):
        return np.array([1.0, 0.0])


# Such as a warning that the learner is left to plain Python, but not one about an earlier test's garbage.
@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
@pytest.mark.parametrize("compiled", [True, False])
def test_a_users_learner_calls_every_solver(compiled):
    result = train(envs.chicken(), Solving(), episodes=1, steps=2, runs=1, compiled=compiled)
    assert result.agent0_answers.values[0] == pytest.approx(ANSWERS)


def test_arguments_may_be_named_from_python():
    assert equilibria.solve_stackelberg(follower_payoffs=COLUMN, leader_payoffs=ROW) == (1, 0)


@pytest.mark.parametrize("wrong", [ROW.tolist(), ROW[0], ROW.astype(str)], ids=["list", "vector", "text"])
def test_what_is_no_matrix_is_refused_in_one_line(wrong):
    with pytest.raises(ValueError, match=r"^solve_minimax: payoffs should be a 2-dimensional .*np\.array"):
        equilibria.solve_minimax(wrong)


@pytest.mark.parametrize("rule", [-1, 5])
def test_an_unknown_rule_is_refused(rule):
    with pytest.raises(ValueError, match="rule should be from 0 to 4"):
        equilibria.solve_correlated(ROW, COLUMN, rule)
