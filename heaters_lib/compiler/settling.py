"""`until_stable`: notice a change of greedy action, and end a run that has gone long enough without one."""

from heaters_lib.compiler.rates import SeatPlan
from heaters_lib.compiler.vectors import VECTORISED
from heaters_lib.support.checks import Array

NO_MOVE = 2**32 - 1  # the greedy action where it is not a seat's turn

# Without a branch, since early in a run the greedy action changes too often to be predicted.
_WATCH = """\
values{i} = seat{i}._the_{method}({state})
best = {quickly}
best = greedy_action(values{i}, {actions}) if rarely(best < 0) else best
run.changed = max(run.changed, (best != run.watch{i}.greedy[{state}]) * ({played}))
run.watch{i}.greedy[{state}] = best"""


def after_learning(seats: tuple[SeatPlan, ...], i: int, masked: bool) -> list[str]:
    """Statements that read the state in which a seat has just learned, or note it for `after_a_step`."""
    if seats[i].waits:
        return _where_it_moves(i, seats[i], f"seen{i}", "run.earlier_steps + step + 1", masked)
    return [f"run.seen_last[{i}] = seen{i}"] * bool(seats[i].watched)


def after_a_step(seats: tuple[SeatPlan, ...], masked: bool) -> list[str]:
    """Statements that read the noted states. Any sooner, a vector would have to wait for its row."""
    played, lines = "run.earlier_steps + run.step", []
    for i, seat in enumerate(seats):
        if seat.watched and not seat.waits:
            watch = _where_it_moves(i, seat, f"np.int64(run.seen_last[{i}])", played, masked, quickly=True)
            lines += [f"seat{i} = run.seat{i}", *watch]
    each_run = ["for lane in lanes:", "    run = run_at(runs, lane)", "    if not run.over:"]
    return [*each_run, *(f"        {line}" for line in lines)] * bool(lines)


def survey(seats: tuple[SeatPlan, ...]) -> list[str]:
    """The body of an `if`, which reads every state in which a seat moves."""
    lines = []
    for i, seat in enumerate(seats):
        if watch := _where_it_moves(i, seat, "seen", "run.earlier_steps + run.step", masked=True):
            lines += [f"for seen in range(len(run.watch{i}.greedy)):", *(f"    {line}" for line in watch)]
    return [f"    {line}" for line in lines or ["pass"]]


def stopping(seats: tuple[SeatPlan, ...]) -> list[str]:
    """Statements that end a run. They survey first, since a learner may change a state that it is not in."""
    is_stable = "run.earlier_steps + run.step - run.changed == patience"
    return [f"if {is_stable}:", *survey(seats), f"    run.over |= {is_stable}"]


def _where_it_moves(
    i: int, seat: SeatPlan, state: str, played: str, masked: bool, quickly: bool = False
) -> list[str]:
    method = "ranking" if seat.watched == "policy" else seat.watched
    quick = f"greedy_at_once(values{i}, {seat.actions})" if quickly and seat.actions in VECTORISED else -1
    text = _WATCH.format(i=i, method=method, actions=seat.actions, state=state, played=played, quickly=quick)
    test = f"if not {masked} or run.watch{i}.greedy[{state}] != {NO_MOVE}:"
    return [test, *(f"    {line}" for line in text.splitlines())] * bool(seat.watched)


def greedy_action(values: Array, count: int) -> int:
    if len(values) != count:
        raise ValueError("policy returned too many or too few probabilities")
    best, top = 0, values[0]
    for action in range(1, count):
        best, top = action if values[action] > top else best, values[action] if values[action] > top else top
    return best
