"""Exact values in games with turns and private cards, against published values and brute force."""

import itertools
import tracemalloc

import numpy as np
import pytest
from games_with_turns import auction, klein, kuhn, leduc, random_cards, random_game, tic_tac_toe

from heaters_lib import dynamics, envs, equilibria, exact, plots
from heaters_lib.envs import MarkovGame

SEEDS = range(8)


def random_policy(game, seed):
    weights = exact.uniform_policy(game).values.copy()
    for own, rows in zip(weights, game.observation_counts, strict=True):
        own[:rows] *= np.random.default_rng(seed).random(own[:rows].shape)
    return weights / np.maximum(weights.sum(axis=2, keepdims=True), 1e-300)


def pure_tables(game, seat):
    rows, padding = np.split(exact.uniform_policy(game).values[seat], [game.observation_counts[seat]])
    for choices in itertools.product(*(np.flatnonzero(row).tolist() or [0] for row in rows)):
        yield np.vstack([np.eye(rows.shape[1])[list(choices)], padding])


def by_hand(game, policy, discount=None):
    """V [agent, state] from the dense arrays, in which a seat that waits plays its action 0."""
    seen = [view.matrix @ own[: len(view.labels)] for view, own in zip(game.views, policy, strict=False)]
    joint = np.ones((game.n_states,))
    for own, legal, count in zip(seen or policy, game.legal, game.action_counts, strict=True):
        own = np.where(legal.any(axis=1, keepdims=True), own, np.eye(1, own.shape[1]))[:, :count]
        joint = np.einsum("s...,sa->s...a", joint, own)
    joint, size = joint.reshape(game.n_states, -1), game.n_states
    p = np.einsum("sj,sjt->st", joint, game.transitions.reshape(size, -1, size))
    r = np.einsum("sj,nsj->sn", joint, game.expected_rewards.reshape(game.n_agents, size, -1))
    return np.linalg.solve(np.eye(size) - (discount or game.discount) * p, r).T


def best_by_hand(game, policy, seat):
    tried = ([*policy[:seat], table, *policy[seat + 1 :]] for table in pure_tables(game, seat))
    return max(by_hand(game, each)[seat] @ game.start for each in tried)


def test_tic_tac_toe_has_the_values_of_openspiel():
    game = tic_tac_toe()
    solution = exact.minimax_iteration(game)
    assert exact.evaluate(game, exact.uniform_policy(game))[0] == pytest.approx(0.296825, abs=1e-6)
    assert solution.value == 0 and not exact.best_response_gain(game, solution.policy).any()
    assert solution.values[game.states.index("xo.......")] == 1
    assert np.array_equal(np.isfinite(solution.q).reshape(4520, -1), game.mask.joint)


def test_kuhn_poker_has_its_known_equilibrium():
    game = kuhn()
    bets = {(0, ""): 0, (1, ""): 0, (2, ""): 0, (1, "pb"): 1 / 3, (0, "p"): 1 / 3, (1, "b"): 1 / 3}

    def rule(seen):
        bet = bets.get(seen, seen[0] == 2)
        return {"b": bet, "p": 1 - bet}

    policy = [exact.strategy(game, rule, seat) for seat in range(2)]
    assert exact.evaluate(game, policy) == pytest.approx([-1 / 18, 1 / 18])
    for steps in (None, 3):
        assert exact.best_response_gain(game, policy, steps).max() < 1e-12
        assert exact.best_response_gain(game, exact.uniform_policy(game), steps).sum() == pytest.approx(
            0.916667
        )
    assert exact.best_response_gain(game, policy, informed=True).sum() == pytest.approx(0.556, abs=1e-3)


def test_leduc_poker_has_the_nash_conv_of_openspiel():
    game = leduc()
    assert exact.best_response_gain(game, exact.uniform_policy(game)).sum() == pytest.approx(4.747222)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("counts", [(3, 2), (2, 2, 3)])
def test_values_and_best_responses_agree_with_brute_force(seed, counts):
    game = random_game(seed, counts)
    policy = random_policy(game, seed)
    values = by_hand(game, policy)
    assert exact.state_values(game, policy, None) == pytest.approx(values)
    gains = exact.best_response_gain(game, policy)
    for seat in range(game.n_agents):
        best = best_by_hand(game, policy, seat)
        assert gains[seat] == pytest.approx(best - values[seat] @ game.start, abs=1e-9)
        assert exact.evaluate(game, exact.best_response(game, policy, seat), None)[seat] == pytest.approx(
            best
        )
        q = exact.reply_values(game, policy, seat)
        assert np.array_equal(np.isfinite(q), game.legal[seat, :, : counts[seat]])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("epsilon", [0, 0.2])
def test_optima_and_pure_equilibria_agree_with_brute_force(seed, epsilon):
    game = random_game(seed)
    tables, uniform = [list(pure_tables(game, seat)) for seat in range(2)], exact.uniform_policy(game).values
    pairs = list(itertools.product(*tables))
    values = np.array([by_hand(game, (1 - epsilon) * np.array(pair) + epsilon * uniform) for pair in pairs])
    if not epsilon:
        best = exact.value_iteration(game, None)
        assert best.value == pytest.approx((values.sum(axis=1) @ game.start).max())
        assert exact.evaluate(game, best.policy).sum() == pytest.approx(best.value)
    square = values.reshape(*map(len, tables), 2, -1)
    stable = [square[:, :, seat] >= square[:, :, seat].max(seat, keepdims=True) - 1e-9 for seat in range(2)]
    wanted = np.flatnonzero((stable[0] & stable[1]).all(axis=-1))
    found = exact.pure_equilibria(game, epsilon)
    assert sorted(own.tobytes() for own in found.policy.values) == sorted(
        (np.array(pairs[index]) * game.legal).tobytes() for index in wanted
    )
    assert found.value.sum("agent").values == pytest.approx(np.sort(values[wanted].sum(axis=1) @ game.start))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_solver_of_equilibria_gives_a_legal_one(seed):
    opposed, game = random_game(seed, (3, 3), 4, signs=(1, -1)), random_game(seed, (3, 3), 4)
    answers = [
        (opposed, exact.minimax_iteration(opposed).policy),
        (opposed, exact.minimax_iteration(opposed, 3).policy),
        (game, exact.stationary_equilibrium(game).policy),
        (game, exact.equilibrium_iteration(game, steps=4).joint_policy),
        (game, exact.equilibrium_iteration(game, equilibria.correlated, steps=4).joint_policy),
        (game, exact.find_equilibria(game, None)),
    ]
    for own, policy in answers:
        assert exact.best_response_gain(own, policy).max() < 1e-6
        exact.evaluate(own, exact.with_exploration(own, policy, 0.5))  # which is refused unless it is legal


def test_exploring_jointly_is_exploring_apart():
    game = random_game(0)
    found = exact.equilibrium_iteration(game, steps=1).joint_policy
    played = exact.with_exploration(game, found, 1)
    assert exact.evaluate(game, played, 5) == pytest.approx(
        exact.evaluate(game, exact.uniform_policy(game), 5)
    )


@pytest.mark.parametrize("seed", range(40))
def test_a_best_response_to_private_cards_agrees_with_brute_force(seed):
    game = random_cards(seed)
    policy = random_policy(game, seed)
    gains, kept = exact.best_response_gain(game, policy), by_hand(game, policy) @ game.start
    assert exact.best_response_gain(game, policy, 3, game.discount) == pytest.approx(gains)
    for seat in range(2):
        assert exact.evaluate(game, exact.best_response(game, policy, seat), None)[seat] == pytest.approx(
            kept[seat] + gains[seat]
        )
        options = np.count_nonzero(policy[seat, : game.observation_counts[seat]], axis=1).clip(1)
        if options.prod(dtype=float) <= 512:
            assert gains[seat] == pytest.approx(best_by_hand(game, policy, seat) - kept[seat], abs=1e-9)
    assert (gains <= exact.best_response_gain(game, policy, informed=True) + 1e-9).all()


def test_a_best_response_to_values_drawn_afresh_agrees_with_brute_force():
    game = auction()
    policy = random_policy(game, 0)
    kept = by_hand(game, policy) @ game.start
    wanted = [best_by_hand(game, policy, seat) - kept[seat] for seat in range(2)]
    assert exact.best_response_gain(game, policy) == pytest.approx(wanted)
    assert exact.best_response_gain(game, policy, one_shot=True) == pytest.approx(0.1 * np.array(wanted))


@pytest.mark.parametrize("steps", [None, 3, 500])
def test_a_seat_need_see_nothing_while_it_waits(steps):
    def observe(state, seat):
        return (state[0][seat], state[1]) if len(state[1]) % 2 == seat else None

    game = kuhn().observed(observe)
    assert exact.best_response_gain(game, exact.uniform_policy(game), steps).sum() == pytest.approx(0.916667)


def test_a_seat_may_forget_what_has_no_effect():
    def step(state, actions):  # the state holds the last action, which nothing depends on
        yield 1.0, actions[0], [actions[0]]

    game = MarkovGame.from_step(step, 0, [[0, 1]], 0.5).observed(lambda state, seat: None)
    assert exact.best_response_gain(game, exact.uniform_policy(game)) == pytest.approx([1])


def test_a_seat_that_forgets_its_card_is_refused_with_both_bounds():
    game = kuhn().observed(lambda state, seat: (state[0][seat] if len(state[1]) < 2 else None, state[1]))
    policy = exact.uniform_policy(game).values
    policy[1, :] = exact.strategy(game, lambda seen: "b" if seen[0] or seen[1] == "p" else "p", 1).values
    low, high = (
        exact.best_response_gain(game, policy, **{how: True})[0] for how in ("memoryless", "informed")
    )
    kept = exact.evaluate(game, policy)[0]
    assert low == pytest.approx(best_by_hand(game, policy, 0) - kept) and low < high - 0.01
    assert exact.evaluate(game, exact.best_response(game, policy, 0, memoryless=True))[0] == pytest.approx(
        kept + low
    )
    message = (
        rf"Agent 0 could use a memory.* see \(None, 'pb'\) after .* at least {low:.4g} .* at most {high:.4g}"
    )
    for refused in (exact.best_response_gain, lambda *given: exact.best_response(*given, 0)):
        with pytest.raises(ValueError, match=message):
            refused(game, policy)


def test_a_hidden_state_that_lasts_is_refused_though_no_action_changes_it():
    def step(coin, guess):
        yield 1.0, coin, [guess[0] == coin]

    game = MarkovGame.from_step(step, {0: 0.5, 1: 0.5}, [[0, 1]])
    game = game.observed(lambda coin, seat: {coin: 0.7, 1 - coin: 0.3})
    with pytest.raises(ValueError, match="could use a memory"):
        exact.best_response_gain(game, exact.uniform_policy(game))


def test_a_hidden_part_that_pays_only_later_must_be_remembered():
    def step(state, actions):  # the first action is kept out of sight, and the third must match it
        time, first = state
        yield 1.0, (time + 1, first if time else actions[0]), [time == 2 and actions[0] == first], time == 2

    game = MarkovGame.from_step(step, (0, None), [[0, 1]]).observed(lambda state, seat: state[0])
    with pytest.raises(ValueError, match="may see 1 after 0 and its action 0, or after 0 and its action 1"):
        exact.reply_values(game, exact.uniform_policy(game), 0)
    assert exact.best_response_gain(game, exact.uniform_policy(game)) == pytest.approx(
        [0.81 / 2]
    )  # bounds meet


def test_a_best_response_follows_the_others_policy_step_by_step():
    game, parts = kuhn(), [random_policy(kuhn(), seed) for seed in range(3)]
    by_step = exact.uniform_policy(game).expand_dims(step=3).copy(data=parts)
    times = [[len(bets) for _, bets in own] for own in game.observations]
    same = np.array(
        [[parts[time][seat, row] for row, time in enumerate(own)] for seat, own in enumerate(times)]
    )
    assert exact.best_response_gain(game, by_step) == pytest.approx(exact.best_response_gain(game, same))


def test_what_lies_beyond_the_horizon_needs_no_memory():
    game = MarkovGame.from_step(
        lambda coin, guess: [(1.0, coin, [guess[0] == coin])], {0: 0.5, 1: 0.5}, [[0, 1]]
    )
    game = game.observed(lambda coin, seat: {coin: 0.7, 1 - coin: 0.3})
    assert exact.best_response_gain(game, exact.uniform_policy(game), 1) == pytest.approx([0.2])
    assert exact.reply_values(game, exact.uniform_policy(game), 0, 1)[0] == pytest.approx([0.7, 0.3])


def test_an_observation_that_play_never_leads_to_has_no_value():
    game = kuhn()
    passing = [exact.strategy(game, lambda seen: "p", seat) for seat in range(2)]
    q, seen = exact.reply_values(game, passing, 1), game.observations[1]
    assert np.isnan(q[seen.index((0, "b"))]).all() and q[seen.index((0, "p"))].tolist() == [-1, 1]


def leaving(wait, pay=0.0, reached=True):
    """Seat 0 is paid 1 to go. Seat 1 then moves for ever between two states, which `pay` seat 0."""

    def step(state, actions):
        if state == "here":
            yield 1.0, 0, (actions[0] == "go", 0), actions[0] == "stop" or not reached
        else:
            yield from [(wait[state], 0, (pay, 0)), (1 - wait[state], 1, (pay, 0))]

    def legal(state, seat):
        return ["stop", "go"] * ((state == "here") != seat)

    game = MarkovGame.from_step(step, "here", [["stop", "go"]] * 2, 1, legal=legal, states=[0, 1])
    game = game.observed(lambda state, seat: {(state, 0): 0.5, (state, 1): 0.5} if seat == 0 else state)
    return game, [exact.strategy(game, lambda seen: "stop", seat) for seat in range(2)]


@pytest.mark.parametrize("wait", [(0.1, 0.5), (0.3, 0.7), (1, 1)])
def test_a_wait_without_end_has_a_value_unless_play_can_reach_it_and_it_pays(wait):
    assert exact.best_response_gain(*leaving(wait)) == pytest.approx([1, 0])
    assert exact.best_response_gain(*leaving(wait, pay=1, reached=False)) == pytest.approx([1, 0])
    with pytest.raises(ValueError, match="never ends"):
        exact.best_response_gain(*leaving(wait, pay=1))


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("paid", [(1, 1), (1, -1), (0, 1, 0, -1)])
def test_an_endless_wait_is_found_behind_any_way_to_an_observation(first, paid):
    def step(state, actions):
        if state == "root":
            yield 1.0, "safe" if actions[0] == first else "trap", (0, 0)
        elif state in ("safe", "trap"):
            yield 1.0, 0, (0, 0), state == "safe" or actions[0] == 0
        else:
            yield 1.0, (state + 1) % len(paid), (paid[state], 0)

    game = MarkovGame.from_step(
        step, "root", [[0, 1]] * 2, 1, legal=lambda s, seat: [0, 1] * ((s in range(4)) == seat)
    )
    game = game.observed(lambda state, seat: "middle" if state in ("safe", "trap") and not seat else state)
    with pytest.raises(ValueError, match="never ends"):
        exact.best_response_gain(game, [exact.strategy(game, lambda seen: 0, seat) for seat in range(2)])


def test_rounding_over_many_states_is_no_need_for_memory():
    draw = dict.fromkeys(range(50_000), 1 / 50_000)

    def step(state, actions):
        yield (1.0, draw, [0]) if state == "wait" else (1.0, "wait", [1 + actions[0] * (-1) ** state])

    game = MarkovGame.from_step(step, draw, [[0, 1]]).observed(lambda state, seat: state == "wait")
    assert exact.best_response_gain(game, exact.uniform_policy(game)) < 1e-9


def test_every_observation_has_the_whole_horizon_to_go():
    game = MarkovGame.from_step(
        lambda s, _: [(1, ((s[0] + 1) % 4, s[1]), [1])], {(0, 0): 0.5, (0, 1): 0.5}, [[0]]
    )
    game = game.observed(lambda state, seat: state[0])
    assert exact.reply_values(game, exact.uniform_policy(game), 0, 3).ravel() == pytest.approx([3] * 4)


def test_a_guess_that_never_ends_leaves_a_lower_bound():
    def step(cell, moves):  # Sutton and Barto's short corridor, whose middle cell swaps left and right
        after = max(0, cell + moves[0] * (-1 if cell == 1 else 1))
        yield 1.0, after, [-1], after == 3

    game = MarkovGame.from_step(step, 0, [[-1, 1]], 1).observed(lambda cell, seat: None)
    with pytest.raises(ValueError, match=r"at least 0 .* at most 9 "):
        exact.best_response_gain(game, exact.uniform_policy(game))


def test_a_horizon_that_cuts_a_hand_short_counts():
    game = kuhn()
    policy = random_policy(game, 0)
    returns = [exact.evaluate(game, [table, policy[1]], 2)[0] for table in pure_tables(game, 0)]
    wanted = max(returns) - exact.evaluate(game, policy, 2)[0]
    assert exact.best_response_gain(game, policy, 2)[0] == pytest.approx(wanted)
    assert wanted != pytest.approx(exact.best_response_gain(game, policy)[0])


@pytest.mark.parametrize("drawn", [False, True])
def test_a_hidden_part_that_pays_a_little_while_the_seat_waits_must_be_remembered(drawn):
    def step(state, actions):  # seat 0 moves twice, and is paid for its first action at seat 1's turn
        time, first = state
        after = time + 1, first if time else actions[0]
        yield 1.0, {after: 1} if drawn else after, ((time == 2) * (1 + 1e-6 * first), 0), time == 2

    game = MarkovGame.from_step(
        step, (0, 0), [[0, 1]] * 2, legal=lambda state, seat: [0, 1] * (seat == state[0] // 2)
    )
    game = game.observed(lambda state, seat: state[0])
    with pytest.raises(ValueError, match="could use a memory"):
        exact.reply_values(game, exact.uniform_policy(game), 0)


def bidding_in_turn(values, how=dict):
    draw = {(own, None): 1 / values**2 for own in itertools.product(range(values), repeat=2)}

    def step(state, bids):
        own, first = state
        if first is None:
            yield 1.0, (own, bids[0]), (0, 0)
        else:
            paid = (own[0] - first, 0) if first >= bids[1] else (0, own[1] - bids[1])
            yield from [(1.0, draw, paid)] if how is dict else [(p, new, paid) for new, p in draw.items()]

    game = MarkovGame.from_step(
        step, draw, [[0, 1]] * 2, legal=lambda state, seat: [0, 1] * ((state[1] is None) != seat)
    )
    return game.observed(lambda state, seat: (state[0][seat], state[1]))


def test_values_drawn_afresh_between_turns_have_the_gains_of_their_outcomes():
    games = bidding_in_turn(3), bidding_in_turn(3, list)
    for steps in (None, 5):
        drawn, listed = (exact.best_response_gain(game, random_policy(game, 0), steps) for game in games)
        assert drawn == pytest.approx(listed) and drawn.min() > 0.1


@pytest.mark.parametrize("make", [bidding_in_turn, lambda values: auction(values, 2)])
def test_exact_answers_about_values_drawn_afresh_need_no_table_of_all_pairs_of_draws(make):
    game, small = make(60), make(2)
    exact.best_response_gain(small, exact.uniform_policy(small))  # which compiles
    tracemalloc.start()
    exact.best_response_gain(game, exact.uniform_policy(game))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60**4


def test_a_lone_mover_breaks_ties_for_the_other_and_minds_a_short_horizon():
    def step(time, actions):
        yield 1.0, 1, (time, actions[0] or 0), time == 1

    game = MarkovGame.from_step(step, 0, [[0, 1, 2]] * 2, 1, legal=lambda time, seat: [0, 1] * (seat == time))
    assert exact.equilibrium_iteration(game).value.tolist() == [1, 1]
    assert exact.equilibrium_iteration(game, steps=1).value.tolist() == [0, 1]


@pytest.mark.parametrize("seed", range(4))
def test_a_game_that_always_ends_has_a_stationary_equilibrium_without_a_discount(seed):
    game = random_cards(seed, discount=1).fully_observed()
    assert exact.best_response_gain(game, exact.stationary_equilibrium(game).policy).max() < 1e-6


def test_a_deviation_happens_where_the_agent_moves():
    game = klein(2)
    middle = [exact.strategy(game, lambda state: 0.5, seat) for seat in range(2)]
    response = exact.impulse_response(game, middle, action=0, length=4)
    assert response.gain.values == pytest.approx([-0.125 * (1 + 0.95), -0.125 * (1 + 0.95)])
    assert response.actions.sum("action").sel(course="forced", agent=0).values.tolist() == [1, 0, 1, 0]
    drawn = plots.impulse_response(plots.figure()[1], game, response)
    assert drawn["Agent 0 deviates", "forced"].dropna().to_dict() == {0: 0, 2: 0.5}
    with pytest.raises(ValueError, match=r"agent 0 does not move in state \(1, 0.5\)"):
        exact.impulse_response(game, middle, start=game.states.index((1, 0.5)))


@pytest.mark.parametrize("rule", ["actor-critic", "sarsa", "q-learning"])
@pytest.mark.parametrize("alpha", [0.3, 1])
def test_batch_dynamics_with_barred_actions_are_those_of_the_game_without_them(rule, alpha):
    rng = np.random.default_rng(0)
    moves, paid = rng.dirichlet(np.ones(2), (2, 3, 2)), rng.normal(size=(2, 2, 3, 2, 2)) - 5
    barred = MarkovGame.from_arrays(moves, paid, [1, 0], legal=[[[0, 1, 1]] * 2, [[0, 0]] * 2])
    small = MarkovGame.from_arrays(moves[:, 1:, :1], paid[:, :, 1:, :1], [1, 0])
    first, second = (
        dynamics.batch(game, exact.uniform_policy(game), rule, alpha=alpha, updates=5).values
        for game in (barred, small)
    )
    assert first[:, 0, :, 1:] == pytest.approx(second[:, 0])
    assert not first[:, 0, :, 0].any() and not first[:, 1].any()


DILEMMA = envs.matrix_game([[1, -0.2], [1.5, 0]], [[1, 1.5], [-0.2, 0]]).with_memory(past="random")


@pytest.mark.parametrize(
    ("discount", "grim", "shifting"),
    [(0.375, 0, 0), (0.377, 1, 0), (0.5987, 1, 0), (0.5989, 1, 1), (0.9, 1, 1), (0.902, 0, 1)],
)
def test_exploring_prisoners_have_the_equilibria_of_barfuss_and_meylahn(discount, grim, shifting):
    names = exact.recognise(DILEMMA, exact.pure_equilibria(DILEMMA, 0.1, discount=discount))
    wanted = ["always defect"] + ["grim trigger"] * grim + ["win-stay-lose-shift"] * shifting
    assert names.values.tolist() == [[name] * 2 for name in wanted]


def test_pure_equilibria_of_matrix_games():
    assert exact.pure_equilibria(envs.stag_hunt()).value.values.tolist() == [[3, 3], [4, 4]]
    assert exact.pure_equilibria(envs.matching_pennies()).sizes["equilibrium"] == 0
    assert exact.pure_equilibria(envs.matrix_game(*np.zeros((3, 2, 3, 2)))).sizes["equilibrium"] == 12


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (envs.soccer, "too large for pure_equilibria"),
        (lambda: DILEMMA.replace(discount=1), "needs a discount under 1"),
        (lambda: envs.matrix_game(*np.zeros((2, 2, 2))).with_memory(2, "random"), "too many equally good"),
    ],
)
def test_pure_equilibria_refuses_what_it_cannot_list(game, message):
    with pytest.raises(ValueError, match=message):
        exact.pure_equilibria(game())
