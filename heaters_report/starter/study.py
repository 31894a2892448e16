# %% [markdown]
# # The stag hunt
#
# Two hunters each go after a stag or a hare. A hare is certain, and the stag needs both of them. With a
# partner who hunts the stag with probability $p$, the stag is the better choice if
#
# <a id="eq-trust"></a>
# $$p \cdot \text{stag} > \text{hare}.$$
#
# We ask what two Q-learners ([Watkins and Dayan, 1992](references.md#watkins1992)) make of this.

# %% tags=["parameters"]
stag = 4.0  # What each hunter gets from the stag
hare = 3.0  # What a hare is worth
episodes: int = 200  # Episodes in a run, of ten hunts each
runs: int = 20  # Independent runs
seed: int = 0  # Root of every random stream

# %%
import numpy as np
import pandas as pd

from heaters_lib import agents, envs, exact, plots, stats, train
from heaters_lib import notebook as nb

nb.check_parameters(globals())

# %% [markdown]
# ## The experiment

# %% tags=["show"]
payoffs = np.array([[stag, 0], [hare, hare]])  # [own action, partner's action]
game = envs.matrix_game(payoffs, payoffs.T)
learner = agents.QLearning(alpha=0.1)
result = train(game, learner, episodes=episodes, steps=10, runs=runs, seed=seed)

# %%
optimum = exact.team_optimum(game, steps=10)
figure, axes = plots.figure(height=2.4)
curve = plots.band(axes, result.returns.sum("agent"), color=plots.colour(learner), label="Q-learning")
plots.reference(axes, optimum, "Exact optimum")
axes.set(xlabel="Episode", ylabel="Return of both hunters")
axes.legend()
nb.figure(figure, "fig-returns", f"The mean of {runs} runs, with its 95% interval.", data=curve)

# %%
final = stats.interval(exact.evaluate(game, result, steps=10).sum("agent"))
rows = {"Learned policies": f"{final:.1f}", "Optimum": f"{optimum:.1f}"}
nb.table(pd.DataFrame({"Return": rows}), "tab-final", "Exact returns of both hunters, without exploration.")

# %%
nb.say(f"""With a stag worth {stag:g} and a hare worth {hare:g}, [the equation](#eq-trust)
    {"favours" if stag / 2 > hare else "does not favour"} the stag beside a partner who hunts at random.
    [The figure](#fig-returns) follows the training, and [the table](#tab-final) gives its outcome.""")
nb.abstract(f"They earn {final.estimate:.0f} an episode, of a possible {optimum:.0f}.")

# %% [markdown]
# ## Exercises
#
# 1. How sure of its partner must a hunter be, to go after the stag?
#    <details><summary>Solution</summary>
#
#    By [the equation](#eq-trust), it needs $p > \text{hare} / \text{stag}$.
#
#    </details>
