"""Drawings that explain, and hold no data."""

from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from heaters_lib.plots.style import INK, agent_colour, figure


def interaction_loop() -> Figure:
    """Two agents on either side of the environment that they share."""
    drawing, axes = figure(height=1.55)
    axes.set(xlim=(-5.3, 5.3), ylim=(-1.3, 1.3), aspect="equal")
    axes.axis("off")

    def box(x: float, half_width: float, title: str, formula: str, colour: str) -> None:
        corner, rounded = (x - half_width, -0.65), "round,pad=0,rounding_size=0.15"
        axes.add_patch(FancyBboxPatch(corner, 2 * half_width, 1.3, rounded, ec=colour, fc=(colour, 0.08)))
        axes.text(x, 0.25, title, ha="center", va="center", fontweight="bold", color=colour)
        axes.text(x, -0.25, formula, ha="center", va="center")

    def arrow(start: float, end: float, y: float, words: str, colour: str) -> None:
        axes.annotate("", (end, y), (start, y), arrowprops={"arrowstyle": "-|>", "color": colour, "lw": 1})
        edge = "bottom" if y > 0 else "top"
        axes.text((start + end) / 2, y * 1.35, words, ha="center", va=edge, color=colour)

    box(0, 1.25, "Environment", r"$P(s' \mid s, a^1, a^2)$", INK)
    for agent, side in ((1, -1), (2, 1)):
        colour = agent_colour(agent - 1)
        box(4.3 * side, 0.9, f"Agent {agent}", rf"$\pi^{agent}(a^{agent} \mid s)$", colour)
        arrow(3.4 * side, 1.25 * side, 0.33, f"action $a^{agent}$", colour)
        arrow(1.25 * side, 3.4 * side, -0.33, f"state $s'$, reward $r^{agent}$", INK)
    return drawing
