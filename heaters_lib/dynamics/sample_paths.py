"""Follow sample paths of learning through training, in segments that are as long as accuracy allows."""

import numpy as np

from heaters_lib.dynamics.averaging import GameArrays, markov_chain
from heaters_lib.dynamics.markov_chains import later_visits, visits
from heaters_lib.dynamics.noise import draw_counts
from heaters_lib.dynamics.rates import Clocks
from heaters_lib.dynamics.seats import FixedSeat, Segment
from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Array
from heaters_lib.support.progress import Task

MEMORY = 100  # steps for which an unexpected arrival adds to visits, even beyond a short segment
FEWEST_SEGMENTS = 200  # so that schedules are read often enough
SHORTEST_SEGMENT = 50  # steps, once 1000 times as many have passed: this bounds the work at large step sizes


def follow(
    game: MarkovGame, seats: list[FixedSeat], episodes: int, steps: int, streams: Array, task: Task
) -> dict[str, Array]:
    """Train the seats, and give the returns [episode, agent, path] and the lengths [episode, path].

    A segment is a part of an episode, or several whole ones. One that changes the values too much is tried
    again, shorter. `streams` holds a random generator for each path, or is empty for a path without noise.
    """
    arrays, paths, total = GameArrays.of(game), seats[0].table.shape[-1], episodes * steps
    returns, lengths = np.zeros((episodes, game.n_agents, paths)), np.zeros((episodes, paths))
    policy = np.zeros((game.n_agents, game.n_states, max(game.action_counts), paths))
    next_values = np.zeros((game.n_agents, game.n_states, paths))
    here = start = np.repeat(game.start[:, None], paths, axis=1)
    loops = np.flatnonzero(arrays.link_ends == np.arange(game.n_states).repeat(np.diff(arrays.first_links)))
    stays = np.zeros_like(start, float)
    done, played, wanted = 0, 0.0, 1.0  # `done` also counts the steps that a terminal outcome leaves unplayed
    while done < total:
        episode, step = divmod(done, steps)
        shortest = min(SHORTEST_SEGMENT, 1 + done // 1000)
        span = int(max(shortest, min(wanted, total / FEWEST_SEGMENTS, 1 + done / 8)))
        repeats = 1 if step else max(1, min(span // steps, episodes - episode))
        length = -((steps - step) // -max(1, round((steps - step) / span)))  # an even share of what is left
        half = (repeats * length - 1) / 2
        played_halfway = played + half * (played + 1) / (done + 1)
        clocks = Clocks(episode + (repeats - 1) / 2, played_halfway, (done + half) / total)

        for seat, count in zip(seats, game.action_counts, strict=True):
            policy[seat.index, :, :count], next_values[seat.index] = seat.act(clocks), seat.next_values()
        transitions, rewards = markov_chain(arrays, policy)
        stays[arrays.link_ends[loops]] = transitions[loops]
        visited, after = visits(arrays, transitions, here if step else start, length)
        all_visits, drawn, extra_visits = repeats * visited, None, np.zeros_like(visited)
        if len(streams):
            drawn = draw_counts(arrays, policy, transitions, all_visits, next_values, streams)
            horizon = min(steps // 2, max(length, MEMORY))
            extra_visits = later_visits(arrays, transitions, drawn.arrivals, horizon) - drawn.departures
        segment = Segment(clocks, policy, all_visits, stays, next_values, drawn, extra_visits, streams)
        excess = max(seat.propose(arrays, segment) for seat in seats)
        wanted = repeats * length / excess if excess > 0.5 else max(wanted, 2 * repeats * length)
        if excess > 2 and span > shortest:
            continue

        for seat in seats:
            seat.accept()
        returns[episode : episode + repeats] += (rewards * visited).sum(axis=1)
        lengths[episode : episode + repeats] += visited.sum(axis=0)
        here, done, played = after, done + repeats * length, played + all_visits.sum() / paths
        task.update(repeats * length)
    return {"returns": returns, "lengths": lengths}
