"""Where a learner comes from, for its help and for the catalogue."""

import dataclasses
import textwrap
from typing import Literal

from heaters_lib.support.checks import public


@dataclasses.dataclass(frozen=True, kw_only=True)
class About:
    """Where a learner comes from and what it promises, for its help and for the catalogue.

    Parameters
    ----------
    title : str
        Its name, as the literature writes it.
    task : {"cooperative", "competitive", "mixed"}
        The kind of rewards that it is made for: shared, opposed, or any.
    dynamic : bool
        Whether it is made for games with states, and not only for repeated matrix games.
    guarantee : str
        What has been proved of it, in a sentence.
    authors : str
        Who published it, as in "Watkins and Dayan (1992)".
    citation : str
        The key of that paper in the bibliography, if it has one.
    departures : str
        How this version differs from the published one.
    checked : {"paper", "secondary source", "reconstructed", "ours"}
        Whether it was checked against the paper, follows a later account, was built without sight of the
        paper, or is an original design.

    Examples
    --------
    >>> from heaters_lib import agents
    >>> class Mine(agents.QLearning):
    ...     about = agents.About(title="My learner", guarantee="None yet.")
    >>> Mine.about.title, agents.QLearning.about.authors
    ('My learner', 'Watkins and Dayan (1992)')
    """

    title: str
    task: Literal["cooperative", "competitive", "mixed"] = "mixed"
    dynamic: bool = True
    guarantee: str
    authors: str = ""
    citation: str | None = ""
    departures: str = ""
    checked: Literal["paper", "secondary source", "reconstructed", "ours"] = "ours"


About.__init__ = public(About.__init__)  # type: ignore[method-assign]
SOURCES = {
    "paper": "checked against the paper",
    "secondary source": "from a secondary source, not checked against the paper",
    "reconstructed": "reconstructed, without sight of the paper",
    "ours": "our own",
}


def references(about: About) -> str:
    """The last section of a learner's help."""
    facts = {"Source": about.authors, "Basis": SOURCES[about.checked]}
    facts |= {"Guarantee": about.guarantee, "Departures and choices": about.departures}
    lines = [f"{name}: {fact.rstrip('.')}." for name, fact in facts.items() if fact]
    return "\n\n".join(textwrap.fill(line, 100, break_on_hyphens=False) for line in lines)
