"""Published games with turns, as a user writes them, and random ones."""

import itertools

import numpy as np

from heaters_lib.envs import MarkovGame

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def tic_tac_toe():
    def mover(board):
        return 1 - board.count(".") % 2

    def legal(board, seat):
        return [cell for cell in range(9) if board[cell] == "." and seat == mover(board)]

    def step(board, cells):
        cell, mark = cells[mover(board)], "xo"[mover(board)]
        after = board[:cell] + mark + board[cell + 1 :]
        won = any(all(after[cell] == mark for cell in line) for line in LINES)
        paid = won * (1 if mark == "x" else -1)
        yield 1.0, after, (paid, -paid), won or "." not in after

    return MarkovGame.from_step(step, "." * 9, [range(9)] * 2, discount=1, legal=legal, name="tic-tac-toe")


def klein(k=6):
    """A state is the firm that moves, and its rival's price."""
    prices = [step / k for step in range(k + 1)]

    def step(state, chosen):
        mover, rival = state
        own = chosen[mover]
        profits = [p * (1 - p) * ((p < q) + (p == q) / 2) for p, q in ((own, rival), (rival, own))]
        yield 1.0, (1 - mover, own), profits[:: 1 - 2 * mover]

    start = {(0, price): 1 / len(prices) for price in prices}
    return MarkovGame.from_step(
        step, start, [prices] * 2, 0.95, legal=lambda state, seat: prices if seat == state[0] else []
    )


def kuhn():
    def step(state, actions):
        cards, bets = state
        bets += actions[len(bets) % 2]
        showdown = 1 if cards[0] > cards[1] else -1
        won = {"pp": showdown, "bp": 1, "pbp": -1, "bb": 2 * showdown, "pbb": 2 * showdown}.get(bets, 0)
        yield 1.0, (cards, bets), (won, -won), won != 0

    def legal(state, seat):
        return ["p", "b"] if len(state[1]) % 2 == seat else []

    deals = {(cards, ""): 1 / 6 for cards in itertools.permutations(range(3), 2)}
    game = MarkovGame.from_step(step, deals, [["p", "b"]] * 2, discount=1, legal=legal, name="Kuhn poker")
    return game.observed(lambda state, seat: (state[0][seat], state[1]))


def leduc():
    """A state is the cards, with the public one last, and each round's bets. Card // 2 is its rank."""

    def legal(state, seat):
        bets = state[1][-1]
        allowed = ["f"] * bets.endswith("r") + ["c"] + ["r"] * (bets.count("r") < 2)
        return allowed if len(bets) % 2 == seat else []

    def step(state, actions):
        cards, (*earlier, bets) = state
        mover = len(bets) % 2
        rounds = (*earlier, bets + actions[mover])
        stake = 1 + sum(
            size * own.replace("rf", "").count("r") for size, own in zip((2, 4), rounds, strict=False)
        )
        if actions[mover] == "r" or rounds[-1] == "c":
            yield 1.0, (cards, rounds), (0, 0)
        elif actions[mover] == "c" and not earlier:
            yield from (
                (1 / 4, ((*cards, card), (*rounds, "")), (0, 0)) for card in range(6) if card not in cards
            )
        else:
            first, second = ((card // 2 == cards[-1] // 2, card // 2) for card in cards[:2])
            sign = 2 * mover - 1 if actions[mover] == "f" else (first > second) - (first < second)
            yield 1.0, state, (sign * stake, -sign * stake), True

    deals = {(cards, ("",)): 1 / 30 for cards in itertools.permutations(range(6), 2)}
    game = MarkovGame.from_step(step, deals, [["f", "c", "r"]] * 2, discount=1, legal=legal, name="Leduc")
    return game.observed(lambda state, seat: (state[0][seat], state[0][2:], state[1]))


def auction(values=3, bids=3, how="dict", discount=0.9):
    """First price, with values drawn afresh each round. `how` says in which way `step` describes the draw."""
    draws = dict.fromkeys(itertools.product(range(values), repeat=2), 1 / values**2)

    def step(own, offers):
        paid = [(own[i] - offers[i]) * (np.sign(offers[i] - offers[1 - i]) + 1) / 2 for i in (0, 1)]
        if how == "listed":
            yield from ((probability, drawn, paid) for drawn, probability in draws.items())
        else:
            yield 1.0, draws, paid, how == "once"

    game = MarkovGame.from_step(step, draws, [range(bids)] * 2, discount)
    return game.observed(lambda own, seat: own[seat])


def random_game(seed, counts=(3, 2), states=3, signs=None, discount=0.8):
    """Any seats may move in a state, among any of their actions, and any outcome may end the game."""
    rng = np.random.default_rng(seed)
    transitions = rng.dirichlet(np.ones(states), (states, *counts))
    rewards = rng.normal(size=(len(counts), *transitions.shape))
    rewards = rewards if signs is None else np.multiply.outer(signs, rewards[0])
    legal = [(rng.random((states, count)) < 0.7) & (rng.random((states, 1)) < 0.6) for count in counts]
    for state in range(states):
        mover = legal[state % len(counts)][state]
        mover[rng.permutation(len(mover))[:2]] = True
    legal[-1][0] = False
    terminal = rng.random(transitions.shape) < 0.2
    start = rng.dirichlet(np.ones(states))
    return MarkovGame.from_arrays(transitions, rewards, start, terminal, discount, legal=legal)


def random_cards(seed, discount=0.9):
    """Each seat has a private card. Who moves, and how, depends on the public moves and its own card."""
    rng, actions, drawn = np.random.default_rng(seed), ["a", "b", "c"], {}

    def once(key, draw):
        return drawn[key] if key in drawn else drawn.setdefault(key, draw())

    def legal(state, seat):
        cards, past = state
        movers = once(("movers", past), lambda: [[0], [1], [0], [1], [0, 1]][rng.integers(5)])
        allowed = once(
            (seat, cards[seat], past), lambda: rng.permutation(actions)[: rng.choice([1, 2, 2])].tolist()
        )
        return allowed if seat in movers else []

    def step(state, played):
        cards, past = state
        paid, ending = once((state, played), lambda: (rng.normal(size=2).tolist(), rng.choice([0, 0.3, 1])))
        ending = 1 if len(past) == 2 else ending
        yield ending, state, paid, True
        yield 1 - ending, (cards, (*past, played)), paid

    deals = [(cards, ()) for cards in itertools.product(range(2), repeat=2)]
    start = dict(zip(deals, rng.dirichlet(np.ones(4)), strict=True))
    game = MarkovGame.from_step(step, start, [actions] * 2, discount, legal=legal)
    return game.observed(lambda state, seat: (state[0][seat], state[1]))
