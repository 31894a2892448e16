"""One look for every figure, and one colour for each learner and each heater."""

import zlib
from typing import Any

import matplotlib.pyplot as plt
from cycler import cycler
from matplotlib.figure import Figure

WIDTH = 6.3  # inches: the width of the report's text

# Okabe and Ito's palette and Paul Tol's muted one, both safe for colour blindness.
BLUE, ORANGE, GREEN, VERMILION, SKY, PINK = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7"
INDIGO, WINE, OLIVE, TEAL, PURPLE, FOREST = "#332288", "#882255", "#999933", "#44AA99", "#AA4499", "#117733"
GREY, INK = "#888888", "#222222"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INDIGO, OLIVE, WINE, TEAL, PINK, FOREST)
AGENT_COLOURS = (TEAL, WINE, OLIVE, INDIGO, SKY, PINK, FOREST, ORANGE)

# For a line that lies on none, one, two or three others: those beneath show through its gaps.
DASHES = ("-", (0, (3, 2.5)), (0, (1, 2)), (2, (1, 5)))

# There are more learners than safe colours, so those that share one never share a figure.
LEARNER_COLOURS = {
    "QLearning": BLUE,
    "PHC": SKY,
    "WoLFPHC": VERMILION,
    "WoLFPHC as printed": PURPLE,
    "PDWoLF": PINK,
    "Fixed": GREY,
    "MinimaxQ": INDIGO,
    "NashQ": PURPLE,
    "FriendQ": GREEN,
    "CorrelatedQ": OLIVE,
    "AsymmetricQ": TEAL,
    "CentralisedQ": FOREST,
    "COMA": PURPLE,
    "JAL": PINK,
    "NSCP": PINK,
    "FMQ": ORANGE,
    "TeamQ": FOREST,
    "DistributedQ": SKY,
    "OAL": INDIGO,
    "FictitiousPlay": OLIVE,
    "MetaStrategy": WINE,
    "IGA": TEAL,
    "WoLFIGA": WINE,
    "GIGA": FOREST,
    "GIGAWoLF": PURPLE,
    "AWESOME": INDIGO,
    "HyperQ": ORANGE,
    "EXORL": TEAL,
    "FPD": ORANGE,
    "Bargainer": GREEN,
}

STYLE: dict[Any, Any] = {
    "font.family": "STIXGeneral",  # ships with matplotlib, so figures are the same everywhere
    "mathtext.fontset": "stix",
    "font.size": 9.5,
    "axes.titlesize": 10,
    "legend.fontsize": 8.5,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.3,
    "axes.prop_cycle": cycler(color=PALETTE),
    "image.cmap": "cividis",
    "figure.constrained_layout.use": True,
}


def figure(
    rows: int = 1, columns: int = 1, *, height: float = 2.6, width: float = WIDTH, **options: Any
) -> tuple[Figure, Any]:
    """`plt.subplots` in the house style, which stays in force for what is drawn afterwards."""
    plt.rcParams.update(STYLE)
    return plt.subplots(rows, columns, figsize=(width, height), **options)


def colour(learner: Any) -> str:
    """The colour of a learner, its class or its class's name. Any other name gets one of its own for good."""
    name = learner if isinstance(learner, str) else getattr(learner, "__name__", type(learner).__name__)
    name += " as printed" * (getattr(learner, "as_printed", False) is True)
    return LEARNER_COLOURS.get(name, PALETTE[zlib.crc32(name.encode()) % len(PALETTE)])


def layered(beneath: int, markersize: float) -> dict[str, Any]:
    """The style of a line that leaves so many equal ones visible: dashes, and rings around their markers."""
    rings = {"markerfacecolor": "none", "markeredgewidth": 0.7} if beneath else {}
    dashes = DASHES[min(beneath, len(DASHES) - 1)]
    return {"linestyle": dashes, "markersize": markersize + 2.5 * beneath, **rings}


def agent_colour(agent: int) -> str:
    """The colour of a seat, such as a heater, counted from 0."""
    return AGENT_COLOURS[agent % len(AGENT_COLOURS)]
