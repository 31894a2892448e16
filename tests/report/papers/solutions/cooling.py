# %% [markdown]
# ## Exercise 1
#
# Seven steps.

# %%
assert 0.9**7 < 0.5 < 0.9**6
