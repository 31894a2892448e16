"""Training in games with turns and illegal moves, and with counterfactuals."""

import numpy as np
import pytest
import xarray as xr
from games_with_turns import auction, klein, kuhn, random_cards, random_game, tic_tac_toe

from heaters_lib import agents, dynamics, envs, exact, overview, schedules, self_play, sweep, train
from heaters_lib.envs import MarkovGame

SEEN = []
MEAN = schedules.Hyperbolic(clock="visit", power=0.9)


class Careless(agents.Learner):
    def start(self, seat):
        self.q = np.zeros((seat.states, seat.actions))

    def act(self, now):
        return agents.epsilon_greedy(self.q[now.state], self.random(), 0.5)

    def learn(self, step):
        target = step.reward + step.discount * self.q[step.next_state].max()
        self.q[step.state, step.action] += 0.002 * (target - self.q[step.state, step.action])

    def policy(self, state):
        return agents.greedy(self.q[state])


class Careful(Careless):
    def start(self, seat):
        self.q = np.where(seat.legal, 0.0, -np.inf)


class Listener(agents.Fixed):
    sees = ("actions", "rewards")

    def learn(self, step):
        SEEN.append(step)


class Dreamer(Listener):
    sees = ("counterfactuals",)


def heard(game, learners, *size, **options):
    SEEN.clear()
    train(game, learners, *size, runs=1, compiled=False, **options)
    return list(SEEN)


def rota(movers, ends=False):
    """Seat `movers[t]` moves at the step t, which pays (t + 1, 10). It then repeats the last, or ends."""

    def step(time, actions):
        yield 1.0, min(time + 1, len(movers) - 1), (time + 1, 10), ends and time == len(movers) - 1

    return MarkovGame.from_step(
        step, 0, [["a", "b"]] * 2, 0.5, legal=lambda t, seat: ["b"] * (movers[t] == seat)
    )


def test_a_step_lasts_from_one_move_to_the_next():
    first, last = heard(rota([1, 0, 1, 1, 0, 1], ends=True), [Listener(), agents.Fixed()], 1)
    assert first[:6] == (1, 1, 2 + 3 / 2 + 4 / 4, 4, False, 1 / 8)
    assert (first.actions, first.rewards) == ((1, 0), (4.5, 17.5))
    assert last[:6] == (4, 1, 5 + 6 / 2, 4, True, 0)


@pytest.mark.parametrize(
    ("movers", "steps", "wanted"),
    [
        ([0, 0, 1, 1, 0], 3, [(0, 1, 0.5), (1, 2 + 3 / 2 + 4 / 4, 1 / 8)]),
        ([0, 1, 1, 0], 1, [(0, 1 + 2 / 2 + 3 / 4, 1 / 8)]),
        ([0, 1], 3, [(0, pytest.approx(3, abs=1e-3), 0)]),  # the seat never moves again
    ],
)
def test_a_move_that_an_episodes_cut_interrupts_is_played_out_unrecorded(movers, steps, wanted):
    game, pair = rota(movers), [Listener(), agents.Fixed()]
    assert [(step.state, step.reward, step.discount) for step in heard(game, pair, 2, steps)] == 2 * wanted
    plain, compiled = (train(game, agents.QLearning(), 3, steps, 1, trace=2, compiled=how) for how in (0, 1))
    assert plain.identical(compiled)
    assert plain.returns.values[0, :, 1].tolist() == [10 * steps] * 3
    assert plain.final_state == plain.trace_state[0, -1] == min(steps, len(movers) - 1)


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_short_episodes_teach_the_same_values(steps):
    game = random_game(1, (3, 3), 4)
    result = train(game, [agents.Fixed(), agents.QLearning(epsilon=1)], steps=steps, budget=300_000, runs=20)
    assert result.q.values[:, 1].mean(axis=0) == pytest.approx(
        exact.reply_values(game, exact.uniform_policy(game), 1), abs=0.1
    )


def test_without_a_discount_a_seat_that_never_moves_again_counts_only_the_episode():
    game = rota([0, 1]).replace(discount=1)
    plain, compiled = (
        train(game, agents.QLearning(alpha=1), 2, 10, 1, compiled=how) for how in (False, True)
    )
    assert plain.identical(compiled) and plain.q.values[0, 0, 0, 1] == 1 + 9 * 2
    patient = train(game, agents.QLearning(alpha=1, gamma=1 - 1e-12), 1, 10, 1)
    assert patient.q.values[0, 0, 0, 1] == pytest.approx(1 + 5009 * 2)


def test_the_clock_runs_on_past_the_cut_and_an_index_that_it_breaks_is_explained():
    class Diarist(agents.QLearning):
        sees = ("clock",)

        def start(self, seat):
            super().start(seat)
            self.states = np.zeros(2)

        def act(self, now):
            self.states[now.step] = now.state
            return 1

    game = rota([0, 1, 1, 0])
    with pytest.raises(agents.LearnerError, match="play goes on past the cut") as failure:
        train(game, Diarist(), 1, 2)
    assert "self.states[now.step]" in str(failure.value)
    by_step = exact.uniform_policy(game).expand_dims(step=2)
    assert train(game, [agents.QLearning(), agents.Fixed(by_step)], 1, 2, 1, compiled=False).lengths == 2


@pytest.mark.parametrize("learner", [agents.NashQ, agents.CorrelatedQ])
def test_a_tie_of_the_one_who_decides_is_left_to_the_rule(learner):
    paid = np.array([[0, 0], [0, 1]]).reshape(2, 1, 2, 1, 1)
    game = MarkovGame.from_arrays(np.ones((1, 2, 1, 1)), paid, [1], discount=0, legal=[[[1, 1]], [[0]]])
    assert train(game, learner(), 1, 50, 1, compiled=False).policy.values[0, 0, 0].tolist() == [0, 1]


def test_a_learner_is_told_the_time_of_its_move_and_may_discount_by_gamma():
    class Timed(Listener):
        sees = ("clock",)

        def learn(self, step):
            SEEN.append((step.step, self.gamma))

    assert heard(rota([1, 0, 1, 1, 0, 0]), [Timed(), agents.Fixed()], 1, 5) == [(1, 1 / 8), (4, 1 / 2)]
    assert heard(rota([0, 1], ends=True), [Timed(), agents.Fixed()], 1) == [(0, 1 / 4)]


def test_a_learner_may_not_change_gamma_while_it_is_the_discount_of_a_wait():
    class Annealing(agents.QLearning):
        def learn(self, step):
            self.gamma *= 0.5

    with pytest.raises(agents.LearnerError, match=r"may not change self\.gamma"):
        train(klein(2), Annealing(), 1)


def test_a_mean_over_illegal_actions_is_explained():
    class Averaging(agents.QLearning):
        def learn(self, step):
            self.q[step.state, step.action] += self.q[step.next_state].mean() - self.q[step.state].mean()

    with (
        np.errstate(invalid="ignore"),
        pytest.raises(agents.LearnerError, match="a mean must leave them out"),
    ):
        train(envs.grid_game(off_board="barred"), Averaging(), 1, compiled=False)


def test_training_does_not_go_on_with_other_legal_moves():
    barred = train(envs.grid_game(off_board="barred"), agents.QLearning(), 1, 5, 1, compiled=False)
    with pytest.raises(ValueError, match="start is from a game with other legal moves"):
        train(envs.grid_game(), agents.QLearning(), start=barred)


def test_copies_of_an_action_are_no_ties():
    game = MarkovGame.from_arrays(np.ones((1, 5, 1)), 0, [1], legal=[[[0, 0, 0, 1, 1]]])
    assert train(game, agents.TeamQ(), 1, 9, 1, compiled=False).policy.values.ravel().tolist() == [
        0,
        0,
        0,
        0.5,
        0.5,
    ]
    played = train(game, agents.CentralisedQ(epsilon=0), 1, 1000, 1, trace=0, compiled=False).trace_action
    assert played.mean() == pytest.approx(3.5, abs=0.06)


def test_nash_q_counts_only_legal_actions_against_its_limit():
    assert train(klein(12), agents.NashQ(), 1, 4, 1, compiled=False).lengths.item() == 4


def test_a_window_of_endless_play_cuts_no_move():
    steps = heard(klein(2), [Listener(), agents.Fixed()], 10, 3, restart=False)
    assert [step.discount for step in steps] == [0.95**2] * 15


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("make", [random_game, random_cards, lambda seed: random_game(seed).with_memory()])
def test_sampled_returns_agree_with_exact_ones(make, seed):
    game = make(seed)
    policy = exact.with_exploration(game, exact.best_response(game, exact.uniform_policy(game), 0), 0.3)
    result = train(game, agents.Fixed(policy), 300, 6, runs=4, compiled=False, trace=0)
    sampled = result.returns.values.reshape(-1, 2)
    assert (
        abs(sampled.mean(axis=0) - exact.evaluate(game, policy, 6)) < 4 * sampled.std(axis=0) / 1200**0.5
    ).all()
    first = result.isel(step=0)
    assert np.array_equal(
        first.trace_action.notnull(), game.legal.any(axis=2).T[first.trace_state.astype(int)]
    )


@pytest.mark.parametrize(
    "learner",
    [
        agents.QLearning(),
        agents.QLearning(temperature=3),
        agents.WoLFPHC(),
        agents.JAL(),
        Careful(),
        agents.PHC(),
        agents.PDWoLF(),
    ],
)
def test_a_learner_of_its_own_actions_finds_the_exact_values(learner):
    game = random_game(1, (3, 3), 4)
    result = train(game, [agents.Fixed(), learner], budget=2_000_000, runs=1)
    wanted = exact.reply_values(game, exact.uniform_policy(game), 1)
    assert result.q.values[0, 1] == pytest.approx(wanted, abs=0.15)
    assert exact.best_response_gain(game, result).values[0, 1] < 0.02


def test_q_learning_in_kuhn_poker_finds_the_exact_values():
    game = kuhn()
    result = train(game, [agents.QLearning(alpha=MEAN, epsilon=1), agents.Fixed()], 1_000_000, runs=1)
    assert result.q.values[0, 0] == pytest.approx(
        exact.reply_values(game, exact.uniform_policy(game), 0), abs=0.1
    )
    assert overview(game, result).loc[0, "best-response gain"] == "0.000"


@pytest.mark.parametrize(
    "learner",
    [agents.MinimaxQ, agents.NashQ, agents.CorrelatedQ, lambda **rates: agents.NashQ(rule="first", **rates)],
)
def test_a_learner_of_equilibria_finds_the_minimax_values(learner):
    game = random_game(2, (3, 3), 4, signs=(1, -1))
    result = train(game, learner(alpha=MEAN, epsilon=1), budget=300_000, runs=1)
    assert result.agent0_values.values[0, :, 0] == pytest.approx(
        exact.minimax_iteration(game).values, abs=0.1
    )
    assert exact.best_response_gain(game, result).max() < 0.1


@pytest.mark.parametrize("name", ["CentralisedQ", "TeamQ", "FriendQ", "OAL", "AsymmetricQ", "COMA"])
def test_a_team_finds_the_optimum(name):
    game = random_game(3, (3, 3), 4, signs=(1, 1))
    result = train(game, agents.CATALOGUE[name](), budget=300_000, runs=3)
    best, random = (
        exact.team_optimum(game, None),
        exact.evaluate(game, exact.uniform_policy(game), None).sum(),
    )
    assert best - exact.evaluate(game, result, None).sum("agent").max() < 0.05 * (best - random)


def test_a_fixed_seat_plays_a_plain_table_for_each_run():
    game = rota([0, 1, 1])
    tables = exact.uniform_policy(game).values[[0, 0, 0]]
    assert np.array_equal(
        train(game, [agents.Fixed(tables), agents.Fixed()], 1, 3, 3, compiled=False).policy[:, 0], tables
    )


def test_a_learner_that_ignores_the_mask_is_told_of_it():
    game = envs.grid_game(off_board="barred")
    message = r"Careless.* legal actions of seat \d in state \(\(\d, \d\), \(\d, \d\)\) are .*seat\.legal"
    with pytest.raises(agents.LearnerError, match=message):
        train(game, Careless(), 10)
    assert train(klein(2), Careless(), 1, runs=1, compiled=False).lengths.item() == 500

    class Boastful(Careful):
        def policy(self, state):
            return np.full(4, 0.25)

    with pytest.raises(
        agents.LearnerError, match=r"Boastful.policy\(0\) gives weight to action 0, but .* seat 0"
    ):
        train(game, Boastful(), 1, 1, compiled=False)


def test_choosing_passes_over_illegal_actions():
    values, draws = np.array([-np.inf, 1, -np.inf, 2, 2, -np.inf]), (np.arange(600) + 0.5) / 600
    for choose in (
        lambda draw: agents.epsilon_greedy(values, draw, 0.3),
        lambda draw: agents.sample(agents.greedy(values), draw, 0.3, np.isfinite(values)),
    ):
        assert np.bincount(list(map(choose, draws)), minlength=6).tolist() == [0, 60, 0, 270, 270, 0]
    assert agents.sample(agents.softmax(values, 1.0) * (1 - 1e-9), 1 - 1e-12) == 4


def test_rates_and_settling_are_the_same_in_both_loops():
    rates = {
        "alpha": schedules.Hyperbolic(clock="state"),
        "epsilon": schedules.Hyperbolic(clock="step", scale=9),
    }
    trio, game = (
        [agents.QLearning(**rates), agents.JAL(epsilon=0.2), agents.FriendQ(**rates)],
        random_game(0, (2, 2, 3), 5),
    )
    plain, compiled = (
        train(game, trio, 90, 7, 2, until_stable=40, trace=1, compiled=how) for how in (False, True)
    )
    xr.testing.assert_allclose(plain, compiled)
    assert plain.settled_at.notnull().all()


def test_kleins_firms_earn_what_his_do():
    game = klein()
    learner = agents.QLearning(
        alpha=0.3, epsilon=schedules.Exponential(clock="step", decay=10 ** (-6 / 500_000))
    )
    result = train(game, learner, 500, 1000, runs=300, restart=False)
    assert result.returns.isel(episode=-1).mean() / 1000 == pytest.approx(0.110, abs=0.003)
    cycle = exact.long_run_shares(game, result, result.final_state)
    at_nash = exact.best_response_gain(game, result, start=cycle).max("agent") < 1e-9
    assert at_nash.mean() == pytest.approx(0.69, abs=0.08)


def test_self_taught_tic_tac_toe_cannot_be_beaten():
    game = tic_tac_toe()
    result = train(game, agents.MinimaxQ(alpha=1, epsilon=1), budget=3_000_000, runs=1)
    assert not exact.best_response_gain(game, result).any()


def test_self_play_in_kuhn_poker_grows_less_exploitable():
    game = kuhn()
    result = self_play(game, agents.QLearning(), generations=60, runs=4)
    nash_conv = (
        exact.best_response_gain(game, result.mixture.sel(generation=[0, 10, 60])).sum("agent").mean("run")
    )
    assert nash_conv[0] == pytest.approx(0.916667) and nash_conv[2] < 0.5 * nash_conv[1] < 0.2


def test_a_result_is_stored_swept_and_trained_on(tmp_path):
    game = klein(2)
    first = train(game, agents.QLearning(), 20, runs=2)
    first.to_netcdf(tmp_path / "result.nc")
    stored = xr.load_dataset(tmp_path / "result.nc")
    assert np.array_equal(np.isfinite(stored.q.values[0]), game.legal)
    assert exact.evaluate(game, stored).equals(exact.evaluate(game, first))
    assert np.isfinite(train(game, agents.QLearning(), 1, start=stored).returns).all()
    warm = [agents.QLearning(initial_q=own, alpha=0) for own in stored.q[0]]
    assert np.array_equal(train(game, warm, 1, runs=1).q[0], stored.q[0])
    swept = sweep(klein, agents.QLearning(), {"k": [2]}, episodes=20, runs=2)
    assert np.array_equal(swept.exact.sel(k=2), exact.evaluate(game, first))


def test_expected_learning_curves_are_sampled():
    learner = agents.QLearning(alpha=0.01, temperature=0.5)
    predicted = dynamics.expected(klein(2), learner, 3, 20, paths=32)
    uniform = exact.evaluate(klein(2), exact.uniform_policy(klein(2)), 20)  # so hot a learner is all but that
    assert predicted.returns.mean("episode").values == pytest.approx(uniform, abs=0.15)
    with pytest.raises(ValueError, match="turns or illegal moves"):
        dynamics.expected(klein(2), learner, 3, noise=False)


def test_counterfactuals_are_what_each_action_would_have_brought():
    game = envs.prisoners_dilemma().with_memory().replace(discount=0.5)
    (step,) = heard(game, [agents.Fixed([0, 1]), Dreamer([1, 0])], 1, 1)
    assert (step.reward_if.tolist(), step.discount_if.tolist()) == ([0, 1], [0.5, 0.5])
    assert [game.states[state][0] for state in step.next_state_if] == [
        ("defect", "cooperate"),
        ("defect", "defect"),
    ]


def test_counterfactuals_show_only_observations_and_no_second_reading_of_a_state():
    def step(state, actions):
        yield from ((0.25, following, (state, 0)) for following in range(4))

    game = MarkovGame.from_step(step, 0, [range(3)] * 2).observed(
        lambda state, seat: {state > 1: 0.6, state < 2: 0.4}
    )
    steps = heard(game, [agents.Fixed(), Dreamer()], 1, 50)
    assert {step.next_state for step in steps} == {0, 1}
    assert all((step.next_state_if == step.next_state).all() and not step.reward_if.any() for step in steps)


@pytest.mark.parametrize(
    "game", [envs.grid_game(2, "anywhere", off_board="barred"), envs.heaters(thermometer_sd=1), auction()]
)
def test_counterfactuals_are_the_same_in_both_loops_and_change_no_other_draw(game):
    pair = [agents.Fixed(), agents.SynchronousQ(epsilon=1)]
    plain, compiled = (train(game, pair, 4, 30, 2, compiled=how) for how in (False, True))
    xr.testing.assert_allclose(plain, compiled)
    assert plain.returns.equals(
        train(game, [pair[0], agents.QLearning(epsilon=1)], 4, 30, 2, compiled=False).returns
    )


def test_synchronous_q_learns_every_value_without_exploring():
    game = auction()
    result = train(game, [agents.SynchronousQ(epsilon=0), agents.Fixed()], 1000, runs=1)
    assert result.q.values[0, 0] == pytest.approx(
        exact.reply_values(game, exact.uniform_policy(game), 0), abs=0.06
    )


def test_synchronous_firms_undercut_each_other_as_asker_fershtman_and_pakes_found():
    prices = np.linspace(0.01, 10, 100)
    profits = (prices[:, None] - 2) * (np.sign(prices - prices[:, None]) + 1) / 2
    pair = [
        agents.SynchronousQ(alpha=0.1, epsilon=0, initial_q=own)
        for own in np.random.default_rng(0).uniform(10, 20, (2, 100))
    ]
    result = train(envs.matrix_game(profits, profits.T), pair, 1, 5000, runs=1)
    assert prices[result.policy.values.argmax(axis=-1)] == pytest.approx(2.1291, abs=1e-4)


def test_counterfactuals_are_refused_where_the_seat_sits_out_turns():
    with pytest.raises(agents.UnsuitableGame, match=r"SynchronousQ cannot play 'Kuhn.* seat 0 sits out"):
        train(kuhn(), agents.SynchronousQ())
