"""The lines of the training loop that let a seat learn from one of its moves to the next.

training/players.py and `overtime` in training/plain_loop.py do the same in plain Python.
"""

import textwrap
from typing import Any

from heaters_lib.compiler.rates import SeatPlan

FADED = 1e-4  # past the cut of an episode, a move is followed until the discounts come to this
LONGEST_OVERTIME = 5000  # or for so many steps
NEVER_ENDS = 200  # or, without a discount, for so many: only what it earned before the cut then counts
LIMITS = {"FADED": FADED, "LONGEST_OVERTIME": LONGEST_OVERTIME, "NEVER_ENDS": NEVER_ENDS}

_NOTE = """\
if turns[state, {i}]:
    run.moved_in[{i}], run.moved_at[{i}], run.weight[{i}], run.is_waiting[{i}] = seen{i}, step, 1.0, True
    {remember}"""

# Once every seat has added up the step, the loop's names are free to describe one seat's last move.
_FINISH = """\
goes_on = not terminal and turns[next_state, {i}]
has_faded = is_cut and (run.weight[{i}] <= FADED or overtime == LONGEST_OVERTIME)
never_ends = overtime == NEVER_ENDS and seat{i}.gamma == 1 and not (goes_on or terminal)
if run.is_waiting[{i}] and (goes_on or terminal or has_faded or never_ends):
    seen{i}, weight, gamma = np.int64(run.moved_in[{i}]), run.weight[{i}] * goes_on, seat{i}.gamma
    next_seen{i} = next_seen{i} if turns[next_state, {i}] else seen{i}
    {recall}
    seat{i}.gamma = run.weight[{i}] if terminal else weight
    lent = seat{i}.gamma
    {learn}
    if seat{i}.gamma != lent:
        raise ValueError("learn changed gamma")
    seat{i}.gamma, run.is_waiting[{i}] = gamma, False"""

_WAIT = """\
{noting}
is_cut, overtime, really = restart and step + 1 == horizon, 0, (next_state, terminal)
{late} = 0.0
while True:
    {adding_up}
    {finishing}
    if not (is_cut and ({any_waits})):
        break
    overtime, state = overtime + 1, next_state
    clock = step + overtime
    {playing_on}
next_state, terminal = really"""


def waiting(seats: tuple[SeatPlan, ...], learning: dict[int, list[str]], playing_on: list[str]) -> list[str]:
    """Statements for the seats that wait, from those by which each learns, and one more step is played."""
    noting, adding_up, finishing = [], [], []
    for i, learn in learning.items():
        acted, paid = (
            range(len(seats)) if sight in seats[i].sees else [i] for sight in ("actions", "rewards")
        )
        remember = [f"run.played[{i}, {k}] = action{k}" for k in acted]
        remember += [f"run.earned[{i}, {k}] = 0" for k in paid]
        noting.append(_filled(_NOTE, i=i, remember=remember))
        adding_up += [f"run.earned[{i}, {k}] += run.weight[{i}] * reward{k}" for k in paid]
        adding_up.append(f"run.weight[{i}] *= seat{i}.gamma")
        recall = [f"action{k} = np.int64(run.played[{i}, {k}])" for k in acted]
        recall += [f"reward{k} = run.earned[{i}, {k}] - never_ends * late{k}" for k in paid]
        finishing.append(_filled(_FINISH, i=i, recall=recall, learn=learn))
    playing_on = playing_on + [f"late{k} += reward{k}" for k in range(len(seats))]
    late = " = ".join(f"late{k}" for k in range(len(seats)))
    any_waits = " or ".join(f"run.is_waiting[{i}]" for i in learning)
    parts = {"adding_up": adding_up, "finishing": finishing, "playing_on": playing_on}
    return [_filled(_WAIT, noting="\n".join(noting), late=late, any_waits=any_waits, **parts)] * bool(
        learning
    )


def _filled(template: str, **parts: Any) -> str:
    """A part that is a list of statements stands at one level of indentation."""
    lists = {name: "\n".join(part) for name, part in parts.items() if isinstance(part, list)}
    return template.format(
        **parts | {name: textwrap.indent(text, "    ").lstrip() for name, text in lists.items()}
    )
