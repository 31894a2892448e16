"""`until_stable`: notice a change of greedy action, and end a run that has gone long enough without one."""

from heaters_lib.compiler.rates import SeatPlan
from heaters_lib.support.checks import Array

NO_MOVE = 2**32 - 1  # the greedy action where it is not a seat's turn

# Without a branch, since early in a run the greedy action changes too often to be predicted.
_WATCH = """\
best = greedy_action(seat{i}._the_{method}({state}), {actions})
run.changed = max(run.changed, (best != run.watch{i}.greedy[{state}]) * ({played}))
run.watch{i}.greedy[{state}] = best"""


def watching(seats: tuple[SeatPlan, ...], i: int, masked: bool) -> list[str]:
    """Statements that read the state in which a seat has just learned."""
    watch = _watch(i, seats[i], f"seen{i}", "run.earlier_steps + step + 1")
    return [
        f"if not {masked} or run.watch{i}.greedy[seen{i}] != {NO_MOVE}:",
        *(f"    {line}" for line in watch),
    ] * bool(watch)


def survey(seats: tuple[SeatPlan, ...]) -> list[str]:
    """The body of an `if`, which reads every state in which a seat moves."""
    lines = []
    for i, seat in enumerate(seats):
        if watch := _watch(i, seat, "seen", "run.earlier_steps + run.step"):
            lines += [f"for seen in range(len(run.watch{i}.greedy)):", f"    if run.watch{i}.greedy[seen] != {NO_MOVE}:"]
            lines += [f"        {line}" for line in watch]
    return [f"    {line}" for line in lines or ["pass"]]


def stopping(seats: tuple[SeatPlan, ...]) -> list[str]:
    """Statements that end a run. They survey first, since a learner may change a state that it is not in."""
    is_stable = "run.earlier_steps + run.step - run.changed == patience"
    return [f"if {is_stable}:", *survey(seats), f"    run.over |= {is_stable}"]


def _watch(i: int, seat: SeatPlan, state: str, played: str) -> list[str]:
    text = _WATCH.format(i=i, method=seat.watched, actions=seat.actions, state=state, played=played)
    return text.splitlines() if seat.watched else []


def greedy_action(values: Array, count: int) -> int:
    if len(values) != count:
        raise ValueError("policy returned too many or too few probabilities")
    best, top = 0, values[0]
    for action in range(1, count):
        best, top = action if values[action] > top else best, values[action] if values[action] > top else top
    return best
