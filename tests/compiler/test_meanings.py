"""A learner does what its Python says, compiled or not, or it is refused by name."""

import functools
import types

import numba
import numpy as np
import pytest

from heaters_lib import agents, envs, train

CELL = """
class Mine(agents.Learner):
    def start(self, seat):
        self.a, self.b, self.whole, self.time = np.arange(3.0), np.full(3, 7.0), np.zeros(3, int), 0
        {start}

    def act(self, now):
        return {act}

    def learn(self, step):
        self.time += 1
        if self.time == {when}:
            {learn}

    def policy(self, state):
        {policy}

    def renew(self):
        self.a = 2 * self.b

    def swap(self, a, b):
        self.a, self.b = b, a

    def mix(self, old):
        self.b = old + 1

    def table(self):
        return self.a
"""
LATE = 70  # after the rehearsal


def learner(start="pass", act="0", learn="pass", policy="return [1, 0]", when=LATE):
    notebook = {"__name__": "__main__", "np": np, "agents": agents, "SHARED": np.zeros((3, 3))}
    exec(CELL.format(start=start, act=act, learn=learn, policy=policy, when=when), notebook)
    return notebook["Mine"]()


def play(mine, **options):
    return train(envs.chicken(), [mine, agents.Fixed()], **{"episodes": 1, "steps": 100, "runs": 1} | options)


@pytest.mark.parametrize(
    ("start", "learn", "words"),
    [
        ("self.row = self.a[1:]", "self.row[0] = 5", "view of another"),
        ("self.row = self.a[1:]", "self.a[1] = self.row[0] + 1", "view of another"),
        ("self.b = self.a", "self.a[0] = self.b[1]", "view of another"),
        ("self.a = SHARED[0]", "self.a[0] = 1", "all runs share"),
        ("pass", "self.b = self.a; self.b *= 0.5", "view of another"),
        ("pass", "self.b = self.table(); agents.exploration.greedy_into(self.b, self.a)", "view of another"),
        ("pass", "self.whole.fill(0.5)", "start it at 0.0"),
        ("pass", "self.whole[:] = self.a / 4", "start it at 0.0"),
        ("pass", "self.whole = self.whole + 0.5", "start it at 0.0"),
        ("pass", "self.a[0] = self.b.flat[10**12]", "out of bounds"),
        ("pass", "self.a += np.ones(2)", "broadcast"),
        ("pass", "self.a[1] = np.nan", r"NaN in self.a\[1\]"),
        ("self.level = 0.0", "self.level = np.nan", "NaN in self.level"),
        ("pass", "agents.sample(self.a, 0.5)", "sum to 1"),
        ("pass", "agents.sample(np.array([1.5, -0.5]), 0.5)", "sum to 1"),
        ("pass", "agents.epsilon_greedy(self.a * np.nan, 0.5, 0.1)", "NaN"),
    ],
)
@pytest.mark.parametrize("compiled", [True, False])
def test_what_the_tables_cannot_do_is_refused_however_late(start, learn, words, compiled):
    with pytest.raises((agents.LearnerError, IndexError, ValueError), match=words) as caught:
        play(learner(start, learn=learn), compiled=compiled)
    assert not compiled or "Mine" in str(caught.value)


@pytest.mark.parametrize(
    ("learn", "a", "b"),
    [
        ("self.a, self.b = self.b, self.a; self.a[0] += 1; self.b[0] += 1", [8, 7, 7], [1, 1, 2]),
        ("old = self.a[1:]; self.renew(); self.b[0] = old[0]", [14, 14, 14], [1, 7, 7]),
        ("old = self.table(); self.a = 2 * self.b; self.b[0] = old[1]", [14, 14, 14], [1, 7, 7]),
        ("old = np.asarray(self.a); self.renew(); self.b[0] = old[1]", [14, 14, 14], [1, 7, 7]),
        ("self.swap(self.a, self.b)", [7, 7, 7], [0, 1, 2]),
        ("old = self.a[1:]; self.a = 2 * self.b; self.b[0] = old[0]", [14, 14, 14], [1, 7, 7]),
    ],
)
def test_a_table_that_is_replaced_keeps_its_numbers_for_whatever_still_names_it(learn, a, b):
    plain = play(learner(learn=learn), compiled=False)
    assert (plain.agent0_a[0].values.tolist(), plain.agent0_b[0].values.tolist()) == (a, b)
    with pytest.raises(agents.LearnerError, match=r"Mine cannot be compiled.*self\.[ab].*\.copy\(\)"):
        play(learner(learn=learn))


@pytest.mark.parametrize(
    ("start", "learn", "b"),
    [
        ("pass", "self.a, self.b = self.b.copy(), self.a.copy()", [0, 1, 2]),
        ("pass", "self.b = self.a; self.a[0] = 9", [0, 1, 2]),
        ("pass", "row = self.b[1:]; self.b *= 2; row[0] += 1", [14, 15, 14]),
        ("pass", "size = len(self.b); self.b = self.b / self.b.sum(); self.b[0] = size", [3, 1 / 3, 1 / 3]),
        ("pass", "top = self.b[self.b > 0]; self.b = self.a + 0; self.b[0] = top.sum()", [21, 1, 2]),
        ("pass", "self.b += self.a; self.b -= self.b[:1]", [0, 1, 2]),
        ("pass", "self.b += self.a; self.b[:] = self.b[::-1]", [9, 8, 7]),
        ("pass", "self.b += self.a; self.b[1:] = self.b[:-1]", [7, 7, 8]),
        ("pass", "self.b[0] = sum([each for each in self.a[::2].flat])", [2, 7, 7]),
        ("pass", "self.mix(self.b)", [8, 8, 8]),
        ("pass", "new = self.b / 7 if self.time else self.b; self.b = new; self.a[0] = new[0]", [1, 1, 1]),
        ("pass", "self.b.flat[-1] = self.a.flat[1]", [7, 7, 1]),
        ("self.flat = np.arange(3.0)", "self.b[:2] = self.flat[1:]", [1, 2, 7]),
        ("self.row = self.a[1:]", "self.b[0] = self.row[1] + self.a[1]", [3, 7, 7]),
        ("self.a, self.b = np.ones((2, 3))", "self.b[0] = self.a[0] + 1", [2, 1, 1]),
        ("pass", "self.b[0] = self.whole.sum() + self.whole.argmax() + (self.whole / 2).max()", [0, 7, 7]),
    ],
)
def test_their_harmless_neighbours_are_played(start, learn, b):
    compiled, plain = (play(learner(start, learn=learn), compiled=way) for way in (True, False))
    assert compiled.identical(plain) and compiled.agent0_b[0].values.tolist() == b


@pytest.mark.parametrize(
    ("learn", "words"),
    [
        ("self.a[0] = (1 + self.time) ** -1", "negative integer powers"),
        (
            "self.a[0] = 2 ** (64 + int(self.time)) > 0",
            r"after step 3, self.a in seat 0 holds 0.0, and not 1.0",
        ),
    ],
)
def test_the_rehearsal_finds_what_else_differs(learn, words):
    with pytest.raises(agents.LearnerError, match=f"(?s)Mine.*{words}"):
        play(learner(learn=learn, when=3))


def test_a_tie_that_rounding_breaks_is_no_difference():
    """NumPy sums long rows in pairs, and Numba from left to right."""
    start = "self.row, self.mean = np.full(15, 0.1), np.full(1, np.full(15, 0.1).mean())"
    mine = learner(start, act="int(self.row.mean() == self.mean[0])")
    assert [play(mine, trace=0, compiled=way).trace_action[0, 0, 0] for way in (True, False)] == [0, 1]


@pytest.mark.parametrize(
    "learn",
    [
        "self.a[0] = self.b[::2].flat[9]",
        "self.a[0] = (self.b.flat, 1)[0][9]",
        "copy = self.a.flat[1:]; copy[0] = 50",
        "self.b.flat[0 if step.action else 1:] = self.a[:2]",
        "items = self.a.flat; self.b[0] = items[1] + sum([each for each in items])",
    ],
)
def test_a_flat_index_that_cannot_be_checked_is_refused(learn):
    with pytest.raises(agents.LearnerError, match="index the table itself"):
        play(learner(learn=learn, when=10**6))


def test_a_slice_of_flat_is_refused_under_a_name_that_a_loop_hands_back():
    loop = "for i in range(3): old = new; new = items; self.b[i] = items[i]"
    lines = ["items = self.a.flat; old = new = self.b", loop, "copy = old[1:]; copy[0] = 50"]
    with pytest.raises(agents.LearnerError, match="Mine cannot be compiled"):
        play(learner(learn=("\n" + 12 * " ").join(lines), when=10**6))


def test_a_global_array_is_never_written_to():
    with pytest.raises(agents.LearnerError, match="global array is read-only"):
        play(learner(learn="np.fill_diagonal(SHARED, 1.0)", when=10**6))


@pytest.mark.parametrize("policy", ["agents.greedy(self.a[:2])", "return self.a", "return self.b[:2]"])
@pytest.mark.parametrize("compiled", [True, False])
def test_a_broken_policy_is_found_before_the_training_is_spent(policy, compiled):
    with pytest.raises(agents.LearnerError, match=r"Mine\.policy\(0\) returned"):
        play(learner(policy=policy, learn="raise KeyError", when=60), compiled=compiled)


@pytest.mark.parametrize("reading", ["shares", "agents.greedy(shares)", "[0, 1 / int(self.whole[1])]"])
def test_a_policy_may_be_undefined_until_its_state_is_met(reading):
    policy = f"shares = self.whole[:2] / self.whole.sum(); return {reading}"
    counting = learner(learn="self.whole[1] += 1", policy=policy)
    assert play(counting).policy[0, 0, 0].values.tolist() == [0, 1]


def test_a_policy_may_be_an_average_that_starts_at_zero():
    averaging = learner(
        "self.mean = np.zeros(2)",
        act="int(self.mean.fill(0.5 - 0.5 * 0.8**self.time) is None)",
        policy="return self.mean",
    )
    assert play(averaging).policy[0, 0, 0].values == pytest.approx(0.5)


def test_methods_that_only_a_comprehension_or_the_engine_calls_are_not_taken_for_slips():
    class Steady(agents.Learner):
        def act(self, now):
            return 1

        def weight(self, action):
            return float(action)

        def greedy_values(self, state):
            return np.arange(2.0)

        def policy(self, state):
            return [self.weight(action) for action in range(2)]

    assert play(Steady(), compiled=False).policy[0, 0, 0].values.tolist() == [0, 1]


def test_the_largest_built_in_learner_passes_the_checks_that_its_subclass_gets():
    class Mine(agents.Bargainer):
        pass

    own, built_in = (train(envs.chicken(), kind(), 30, 100, 1) for kind in (Mine, agents.Bargainer))
    assert own.returns.equals(built_in.returns)


def test_a_wrapper_of_a_public_function_is_compiled_as_its_author_wrote_it():
    @functools.wraps(agents.sample)
    def contrary(policy, draw):
        return 1 - agents.sample(policy, draw)

    class Mine(agents.Fixed):
        def act(self, now):
            return contrary(self.strategy[now.state], self.random())

    assert (train(envs.chicken(), Mine([1, 0]), 1, 5, 1, trace=0).trace_action[0, :5] == 1).all()


def test_an_index_into_flat_may_hold_a_choice():
    class Mine(agents.Fixed):
        def start(self, seat):
            super().start(seat)
            self.counts = np.zeros((1, 2))

        def learn(self, step):
            self.counts.flat[1 if step.action else 0] += 1

    assert train(envs.chicken(), Mine([0, 1]), 1, 5, 1).agent0_counts.values.ravel().tolist() == [0, 5]


def test_a_compiled_helper_may_lie_in_an_enclosed_module():
    helpers = types.ModuleType("helpers")
    helpers.pick = numba.njit(lambda: 1)

    class Mine(agents.Fixed):
        def act(self, now):
            return helpers.pick()

    assert train(envs.chicken(), Mine(), 1, 5, 1, trace=0, compiled=False).trace_action[0, 0, 0] == 1
