"""The learners as a table. `python -m heaters_lib.catalogue docs/catalogue.md` writes the manual's page."""

import sys
from pathlib import Path

import pandas as pd

from heaters_lib.agents import CATALOGUE
from heaters_lib.learner import SIGHTS, SOURCES, Learner

_INTRODUCTION = """# Choosing a learner

Start with `agents.QLearning`, which plays any game. Try `agents.WoLFPHC` if the best policy may be random.
`help(agents.NAME)` gives a learner's settings, its update rule, its guarantee and its source.

- **Made for.** Agents share one reward in a *cooperative* game, have opposite rewards in a *competitive*
  one, and any rewards in a *mixed* one. A *static* method is made for repeated matrix games. A *dynamic*
  one is made for games with states, and also sees the state.
- **Basis.** *Paper* means that our version was checked against the paper, and *secondary source* that it
  follows a later account. A *reconstructed* one was built without sight of the paper, so it may differ
  from the original. *Ours* is our own design.

`python -m heaters_lib.catalogue docs/catalogue.md` writes this page from `agents.CATALOGUE`.

| Learner | What it does | Made for | Sees | Basis |
|---|---|---|---|---|
"""


def observes(learner: Learner) -> str:
    """What a learner observes besides the state, in words."""
    words = [sight.words for name, sight in SIGHTS.items() if name in learner.sees]
    own = [what for what in ("action", "reward") if f"{what}s" not in learner.sees]
    return ", ".join([f"own {' and '.join(own)}"] * bool(own) + words)


def sources(*names: str) -> pd.DataFrame:
    """For these learners, what each sees and how closely it follows its paper."""
    rows = table().loc[list(names), ["title", "observes", "checked", "departures"]]
    rows.columns = ["Learner", "Sees", "Basis", "Departures and choices"]
    return rows.reset_index(drop=True)


def table() -> pd.DataFrame:
    """One row per learner, by class name, in the order of task and then of kind."""
    rows = {name: vars(kind.about) | {"observes": observes(kind())} for name, kind in CATALOGUE.items()}
    frame = pd.DataFrame.from_dict(rows, orient="index")
    frame["task"] = pd.Categorical(frame["task"], ["cooperative", "competitive", "mixed"], ordered=True)
    frame["kind"] = frame["dynamic"].map({False: "static", True: "dynamic"})
    frame["source"] = frame["checked"].map(SOURCES)
    return frame.sort_values(["task", "dynamic"], kind="stable")


def page() -> str:
    """The manual's page, in Markdown."""
    text = _INTRODUCTION
    for name, row in table().iterrows():
        summary = str(CATALOGUE[name].__doc__).splitlines()[0]
        text += f"| `agents.{name}` | {summary} | {row.task}, {row.kind} | {row.observes} | {row.checked} |\n"
    return text


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(page(), encoding="utf-8", newline="\n")
