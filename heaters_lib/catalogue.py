"""The learners as a table. `python -m heaters_lib.catalogue docs/catalogue.md` writes the look-up page."""

import sys
from pathlib import Path

import pandas as pd

from heaters_lib.agents import CATALOGUE
from heaters_lib.learner import SIGHTS, Learner

SOURCES = {
    "paper": "checked against the paper",
    "secondary source": "from a secondary source, not checked against the paper",
    "reconstructed": "reconstructed, without sight of the paper",
    "ours": "our own",
}
_INTRODUCTION = """# The learners

Written from `agents.CATALOGUE` by `python -m heaters_lib.catalogue docs/catalogue.md`. A static method is
made for repeated matrix games. A dynamic one is made for games with state, and also sees the state.
`print(agents.NAME())` shows a learner's settings.
"""


def observes(learner: Learner) -> str:
    """What a learner observes besides the state, for people."""
    words = [sight.words for name, sight in SIGHTS.items() if name in learner.sees]
    own = [what for what in ("action", "reward") if f"{what}s" not in learner.sees]
    return ", ".join([f"own {' and '.join(own)}"] * bool(own) + words)


def sources(*names: str) -> pd.DataFrame:
    """For these learners, what each sees and how closely it follows its paper."""
    rows = table().loc[list(names)]
    headings = {
        "title": "Learner",
        "observes": "Sees",
        "checked": "Basis",
        "departures": "Departures and choices",
    }
    return rows[list(headings)].rename(columns=headings).reset_index(drop=True)


def table() -> pd.DataFrame:
    """One row per learner, by class name, in the order of task and then of kind."""
    rows = {
        name: vars(learner.about) | {"observes": observes(learner())} for name, learner in CATALOGUE.items()
    }
    frame = pd.DataFrame.from_dict(rows, orient="index")
    frame["task"] = pd.Categorical(frame["task"], ["cooperative", "competitive", "mixed"], ordered=True)
    frame["kind"] = frame["dynamic"].map({False: "static", True: "dynamic"})
    frame["source"] = frame["checked"].map(SOURCES)
    return frame.sort_values(["task", "dynamic"], kind="stable")


def page() -> str:
    header = ["Learner", "Game class", "Observes", "Guarantee", "Reference", "Departures", "Source"]
    rows = [
        [
            f"`{name}`",
            f"{row.task}, {row.kind}",
            *row[["observes", "guarantee", "authors", "departures", "source"]],
        ]
        for name, row in table().iterrows()
    ]
    lines = [f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows]]
    return "\n".join([_INTRODUCTION, *lines, ""])


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(page(), encoding="utf-8", newline="\n")
