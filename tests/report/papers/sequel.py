# %% [markdown]
# # Later on
#
# Recall [the law](cooling.ipynb#eq-law).
