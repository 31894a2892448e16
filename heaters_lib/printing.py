"""How games, learners and results show in a notebook. Every piece of text is escaped here."""

import html
import inspect
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from heaters_lib import exact, stats
from heaters_lib.description import Description
from heaters_lib.engine import format_1
from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.forms import has_policy
from heaters_lib.support.checks import validated

MOST_LABELS = 8  # of states or actions, in one list
MOST_CHARACTERS = 400  # in one cell


@validated
def overview(game: MarkovGame, result: xr.Dataset, gains: bool = True) -> pd.DataFrame:
    """Each seat's plateau beside the exact return of its final policy and what a best response would add.

    Entries are means over runs, with 95% intervals; a dash means that play depends on history, or that
    no episode was completed.
    The gains take most of the time, and `gains=False` leaves them out.
    """
    old = result.attrs.get("format") == 1
    if not (format_1.is_from(result, game) if old else result.attrs.get("game_digest") == game.digest):
        raise ValueError(f"overview: this is not a result of training in this game ({game.name!r})")
    plateau = stats.plateau(result)
    known = has_policy(result)
    columns = {
        "plateau": plateau,
        "exact return": exact.evaluate(game, result) if known else None,
    }
    if gains:
        columns["best-response gain"] = exact.best_response_gain(game, result) if known else None
    spec = ".1f" if abs(plateau).max() >= 5 else ".3f"

    def entry(values: xr.DataArray | None, seat: int) -> str:
        if values is None or not (runs := values.sel(agent=seat).dropna("run")).size:
            return "–"
        return format(stats.interval(runs) if runs.size > 1 else runs.item(), spec)

    rows = [
        {"learner": result.attrs[f"learner{seat}"].partition("(")[0]}
        | {name: entry(values, seat) for name, values in columns.items()}
        for seat in range(game.n_agents)
    ]
    return pd.DataFrame(rows).rename_axis("seat")


def game_html(game: MarkovGame) -> str:
    kind = "cooperative" if game.is_cooperative else "zero-sum" if game.is_zero_sum else "general-sum"
    facts = {
        "kind": f"{kind}, {'with' if game.terminal.any() else 'without'} terminal outcomes",
        "states": _counted(game.states),
        "start": _listed([game.states[state] for state in np.flatnonzero(game.start)]),
        **{f"actions of agent {agent}": _counted(labels) for agent, labels in enumerate(game.actions)},
        "rewards": f"from {game.rewards.min():zg} to {game.rewards.max():zg}",
        "discount": f"{game.discount:g}",
    }
    if game.settings:
        facts["settings"] = ", ".join(f"{name}={value!r}" for name, value in game.settings.items())
    content = table_html(facts.items(), title=game.name)
    if game.n_states == 1 and game.n_agents == 2 and max(game.action_counts) <= MOST_LABELS:
        payoffs = np.moveaxis(game.expected_rewards[:, 0], 0, -1)
        rows = [
            [label, *(f"{first:zg}, {second:zg}" for first, second in row)]
            for label, row in zip(game.actions[0], payoffs, strict=True)
        ]
        content += table_html(rows, header=["payoffs", *game.actions[1]])
    return content


def description_html(description: Description, settings: Mapping[str, str]) -> str:
    cls = type(description)
    facts: list[tuple[str, str]] = []
    if summary := vars(cls).get("__doc__") or "":
        summary = inspect.cleandoc(summary).partition("\n\n")[0]
    if not summary.startswith(f"{cls.__name__}("):  # a dataclass with no docstring is given its signature
        facts.append(("what", summary))
    if about := vars(cls).get("about"):
        facts += [("by", about.authors), ("guarantee", about.guarantee)]
    if hasattr(description, "sees"):
        facts.append(("sees", ", ".join(["the state", "its own action and reward", *description.sees])))
    return table_html([*(fact for fact in facts if fact[1]), *settings.items()], title=cls.__name__)


def table_html(rows: Iterable[Iterable[Any]], *, title: str = "", header: Iterable[Any] = ()) -> str:
    """A table whose first column names its rows. Jupyter reads none of its text as HTML or as maths."""

    def cell(tag: str, value: Any) -> str:
        text = str(value)
        text = text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…"
        return f'<{tag} style="text-align: left; padding: 0.2em 0.7em">{html.escape(text)}</{tag}>'

    lines = ["".join(cell("th", name) for name in header)]
    lines += [cell("th", first) + "".join(cell("td", value) for value in rest) for first, *rest in rows]
    body = "".join(f"<tr>{line}</tr>" for line in lines if line)
    heading = f"<strong>{html.escape(str(title))}</strong>" if title else ""
    return f'<div class="mathjax_ignore">{heading}<table style="margin-left: 0">{body}</table></div>'


def _listed(labels: Sequence[Any]) -> str:
    if len(labels) <= MOST_LABELS:
        return ", ".join(map(str, labels))
    return f"{', '.join(map(str, labels[:3]))}, …, {labels[-1]}"


def _counted(labels: Sequence[Any]) -> str:
    return f"{_listed(labels)} ({len(labels):,} in all)"
