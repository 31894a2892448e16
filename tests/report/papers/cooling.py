# %% [markdown]
# # A cooling room
#
# See [the figure](#fig-curve), [the equation](#eq-law), [Watkins and Dayan](references.md#watkins1992) and
# [the sequel](sequel.ipynb).

# %%
from heaters_lib import notebook as nb

nb.finding()

# %%
import numpy as np
import pandas as pd

from heaters_lib import plots


def draw(share):
    figure, axes = plots.figure(height=2)
    curve = pd.DataFrame({"temperature": 9 * share ** np.arange(30)}).rename_axis("step")
    axes.plot(curve, label="A line of code that is as long as any of ours, which must fit on a laptop's page")
    return figure, curve


nb.slider(draw, "fig-shares", "Drag it.", {"Share kept": [0.5, 0.9, 0.99]}, default=0.9)

# %%
figure, curve = draw(0.9)
nb.figure(figure, "fig-curve", "One curve.", data=curve)
nb.table(curve.T, "tab-wide", "A table that no phone can hold, under a caption that every phone must.")

# %%
nb.say("Words to scroll past.\n\n" * 60)

# %% [markdown]
# <h6 class="tocSkip" style="font-size: 0; margin: 0">eq-law</h6>
#
# $$Q(s, a) \leftarrow Q(s, a) + \alpha \Big[ r + \gamma \max_{a'} Q(s', a') - Q(s, a) \Big]$$

# %%
nb.finding(f"The room ends at {curve.temperature.iloc[-1]:.1f} degrees.")

# %% [markdown]
# ## Exercises
#
# 1. When has it halved? [Solution](solutions/cooling.ipynb#Exercise-1)
